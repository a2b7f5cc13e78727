//===- Speculation.h - Ops that may run unasked -----------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_SPECULATION_H
#define LANEWISE_DIALECT_KERNEL_SPECULATION_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace lanewise::lwk {

/// Whether the scalar `op` may also run where its result is not wanted, on
/// whatever operands it gets there.
inline bool isSafeToSpeculate(mlir::Operation *op) {
  // Upstream calls a remainder speculatable whatever its divisor.
  if (llvm::isa<mlir::arith::RemSIOp, mlir::arith::RemUIOp>(op))
    return mlir::getConstantIntValue(op->getOperand(1)) > 0;
  return mlir::isPure(op);
}

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_SPECULATION_H
