//===- Hints.h - What a lowering knows of its values ------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_HINTS_H
#define LANEWISE_DIALECT_KERNEL_HINTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace lanewise::lwk {

/// On a `math.exp`: its operand is never above zero, so it cannot overflow.
inline constexpr llvm::StringLiteral notPositiveAttrName = "not_positive";

/// On a `tensor.extract` or a slice: it lies inside its tensor for any data.
inline constexpr llvm::StringLiteral inBoundsAttrName = "lwk.in_bounds";

inline bool isMarkedInBounds(mlir::Operation *op) {
  return op->hasAttr(inBoundsAttrName);
}

/// Returns the result of `op`.
inline mlir::Value markInBounds(mlir::Operation *op) {
  op->setAttr(inBoundsAttrName, mlir::UnitAttr::get(op->getContext()));
  return op->getResult(0);
}

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_HINTS_H
