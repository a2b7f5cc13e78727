//===- Progress.h - A status line for compiles that last --------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_PROGRESS_H
#define LANEWISE_SUPPORT_PROGRESS_H

#include "mlir/IR/Diagnostics.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace lanewise {

/// While it lives, and once a second has passed, shows the current step and the
/// time on standard error, if that is a terminal.
class Progress {
public:
  explicit Progress(mlir::MLIRContext &context);
  ~Progress() { stop(); }

  void setStep(llvm::StringRef text);

private:
  void show();
  void stop();

  /// Clears the line before a diagnostic is printed.
  mlir::ScopedDiagnosticHandler stopper;
  std::mutex mutex;
  std::condition_variable stopping;
  bool stopped = false;
  std::string step;
  std::thread thread;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_PROGRESS_H
