//===- Registers.h - What vector code needs of the registers ----*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_REGISTERS_H
#define LANEWISE_CODEGEN_VECTORIZER_REGISTERS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace lanewise {

inline constexpr int64_t numVectorRegisters = 32;

/// Zero for a scalar.
int64_t countRegisters(mlir::Value value);

/// Whether `op` becomes no instruction: it only names its operands' registers
/// anew, or its users take its operand directly.
bool isAbsorbed(mlir::Operation *op);

/// The most vector registers that are alive at once within the loop, those that
/// it reads from outside included.
int64_t getRegisterPressure(mlir::scf::ForOp loop);

/// Moves hoisted loads back into the loops that have no registers to hold them.
void reloadWhatWouldSpill(mlir::Block &block);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_REGISTERS_H
