//===- CostModel.h - What instructions and bytes cost -----------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_COST_COSTMODEL_H
#define LANEWISE_CODEGEN_COST_COSTMODEL_H

#include "lanewise/Codegen/Machine.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"

namespace lanewise {

/// Counts of instructions.
struct Work {
  double vector = 0, tables = 0, loads = 0, halfLoads = 0, stores = 0;
  double scalar = 0;

  Work &operator+=(const Work &other);
  Work operator*(double times) const;
  double total() const {
    return vector + tables + loads + halfLoads + stores + scalar;
  }
};

/// The instructions that an op of a nest's body takes for each register of its
/// widest value.
Work countWorkPerRegister(mlir::Operation *op);

/// The product of `extents`, with `openExtentGuess` for each open one.
double countPoints(llvm::ArrayRef<int64_t> extents);

/// Turns instructions and bytes into cycles, for the machine that an op is
/// compiled for. Fusion, strips, threads and plans are all chosen by it.
///
/// Memory is priced by *distance*: the bytes that the program touches between
/// two uses of the same data. That says which cache still holds it.
class CostModel {
public:
  explicit CostModel(mlir::Operation *op);

  bool isInOrder() const { return machine.getInOrder(); }
  lwk::IssueAttr getIssue() const { return machine.getIssue(); }
  lwk::MemoryAttr getMemory() const { return machine.getMemory(); }
  /// The bytes of the first cache, and of the one behind it. Without a second,
  /// both are the first's.
  double getNearCacheBytes() const;
  double getOuterCacheBytes() const;

  double getCycles(const Work &work) const;
  double getCallCycles() const;
  /// The share of uses at `distance` that do not find their data in `cache`.
  static double getMissShare(lwk::LevelAttr cache, double distance);
  /// The cycles that reading or writing `bytes` adds to a kernel, beyond what
  /// its computing hides. `distance` says which level has them.
  double getReadCycles(double bytes, double distance) const;
  double getWriteCycles(double bytes, double distance) const;
  /// Storing `bytes` and loading them again, with the instructions.
  double getRoundTripCycles(double bytes, double distance) const;

  /// The cycles of the ops that compute one point of a nest, as a share of
  /// whole vectors. Loads and stores are left out.
  double getArithmeticCycles(lwk::NestOp nest) const;
  /// The cycles of all points of a nest that has no plan yet.
  double estimateNest(lwk::NestOp nest) const;

  /// The least work that pays for waking a thread: some ten microseconds.
  static constexpr double taskCycles = 20000;

private:
  double getTransferCycles(double bytes, double distance, bool isWrite) const;

  lwk::MachineAttr machine;
};

/// The bytes that all points of a nest touch of each root buffer.
llvm::SmallMapVector<mlir::Value, double, 4> getFootprints(lwk::NestOp nest);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_COST_COSTMODEL_H
