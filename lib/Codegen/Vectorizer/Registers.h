//===- Registers.h - What vector code needs of the registers ----*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_REGISTERS_H
#define LANEWISE_CODEGEN_VECTORIZER_REGISTERS_H

#include "lanewise/Codegen/Machine.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <unordered_map>

namespace lanewise {

/// The vector registers that `value` takes: zero for a scalar.
int64_t countRegisters(mlir::Value value);

/// Whether `op` needs no instruction: its result is its operand's registers, or
/// its users can read the operand directly.
bool isAbsorbed(mlir::Operation *op);

/// Counts the vector registers that are alive at once.
class PressureMeter {
public:
  struct Reading {
    /// The most within the loop, its invariants included.
    int64_t registers = 0;
    llvm::SetVector<mlir::Value> invariants;
  };

  const Reading &measure(mlir::scf::ForOp loop);
  /// To be called once the loop's body has changed.
  void forget(mlir::scf::ForOp loop) { readings.erase(loop); }

private:
  /// Nothing if the value's op is absorbed.
  std::optional<int64_t> countOwn(mlir::Value value);
  /// The values whose registers hold `value`.
  void addHolders(mlir::Value value,
                  llvm::SmallVectorImpl<mlir::Value> &holders);

  llvm::DenseMap<mlir::Value, std::optional<int64_t>> counts;
  std::unordered_map<mlir::Operation *, Reading> readings;
};

/// Moves hoisted loads back into the loops that have no registers to hold them.
void reloadWhatWouldSpill(mlir::Block &block, PressureMeter &meter);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_REGISTERS_H
