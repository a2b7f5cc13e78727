//===- Stopwatch.h - Times each kernel on this machine ----------*- C++ -*-===//

#ifndef LANEWISE_BENCH_STOPWATCH_H
#define LANEWISE_BENCH_STOPWATCH_H

#include "lanewise/Bench/Report.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// Clock readings, in memory shared with the child process that runs a model.
class Stopwatch {
public:
  /// `kernelCount` is at least one.
  static llvm::Expected<Stopwatch> create(size_t kernelCount);

  /// Makes `entry` repeat for a while, and read the clock before each call of
  /// a kernel. The code must not outlive the stopwatch.
  void instrument(mlir::func::FuncOp entry) const;

  /// Fills in the times and the calls, once the instrumented code has run.
  void read(Report &report) const;

private:
  struct Readings;
  explicit Stopwatch(std::shared_ptr<Readings> readings)
      : readings(std::move(readings)) {}

  std::shared_ptr<Readings> readings;
};

} // namespace lanewise

#endif // LANEWISE_BENCH_STOPWATCH_H
