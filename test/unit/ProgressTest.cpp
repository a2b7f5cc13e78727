//===- ProgressTest.cpp - The status line on a terminal -------------------===//

#include "lanewise/Support/Progress.h"

#include <gmock/gmock.h>

#include <pty.h>
#include <unistd.h>

TEST(Progress, ShowsTheStepAndClearsItBeforeAnError) {
  int screen, terminal, saved = dup(STDERR_FILENO);
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  dup2(terminal, STDERR_FILENO);
  std::string shown;
  auto readUntil = [&](llvm::StringRef end) {
    for (char c; !shown.ends_with(end) && read(screen, &c, 1) == 1;)
      shown += c;
  };
  {
    mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
    lanewise::Progress progress(context);
    progress.setStep("fusing");
    readUntil("fusing");
    mlir::emitError(mlir::UnknownLoc::get(&context), "bad");
    readUntil("bad");
  }
  dup2(saved, STDERR_FILENO);
  EXPECT_THAT(shown, testing::HasSubstr(" s): fusing\r\x1b[Kerror: bad"));
}
