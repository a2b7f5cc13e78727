//===- Linearity.h - The indices that a nest can have -----------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_LINEARITY_H
#define LANEWISE_DIALECT_KERNEL_LINEARITY_H

#include "mlir/IR/AffineExpr.h"

namespace lanewise::lwk {

/// Whether `expr` is made of sums and constant multiples only.
inline bool isLinear(mlir::AffineExpr expr) {
  auto binary = llvm::dyn_cast<mlir::AffineBinaryOpExpr>(expr);
  if (!binary)
    return true;
  bool linear =
      expr.getKind() == mlir::AffineExprKind::Add ||
      (expr.getKind() == mlir::AffineExprKind::Mul && expr.isPureAffine());
  return linear && isLinear(binary.getLHS()) && isLinear(binary.getRHS());
}

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_LINEARITY_H
