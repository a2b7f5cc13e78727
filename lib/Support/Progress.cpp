//===- Progress.cpp - A status line for compiles that last ----------------===//

#include "lanewise/Support/Progress.h"

#include "llvm/Support/Process.h"

using namespace std::chrono_literals;

namespace lanewise {

static constexpr llvm::StringLiteral clearLine = "\r\x1b[K";

Progress::Progress(mlir::MLIRContext &context)
    : stopper(&context, [this](mlir::Diagnostic &) {
        stop();
        return mlir::failure();
      }) {
  if (llvm::sys::Process::StandardErrIsDisplayed())
    thread = std::thread([this] { show(); });
}

void Progress::setStep(llvm::StringRef text) {
  std::lock_guard lock(mutex);
  step = text;
}

void Progress::show() {
  std::unique_lock lock(mutex);
  unsigned seconds = 0;
  while (!stopping.wait_for(lock, 1s, [this] { return stopped; }))
    llvm::errs() << clearLine << "compiling (" << ++seconds << " s): " << step;
  if (seconds)
    llvm::errs() << clearLine;
}

void Progress::stop() {
  if (!thread.joinable())
    return;
  {
    std::lock_guard lock(mutex);
    stopped = true;
  }
  stopping.notify_one();
  thread.join();
}

} // namespace lanewise
