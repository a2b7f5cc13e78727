//===- Evaluate.h - Runs single ops, by family ------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_REFERENCE_EVALUATE_H
#define LANEWISE_LIB_REFERENCE_EVALUATE_H

#include "Tensor.h"
#include "lanewise/Dialect/LW/LWOps.h"

#include <cmath>

namespace lanewise::reference {

/// An op's operands. Those of a pointwise op are already broadcast to the
/// result's shape.
using Operands = llvm::ArrayRef<const Tensor *>;
/// An op's results, already allocated with their types and shapes. At least one
/// is not empty.
using Results = llvm::MutableArrayRef<Tensor>;

Tensor makeTensor(mlir::RankedTensorType type, llvm::ArrayRef<char> bytes);

/// Runs a constant or a `GraphOp`. An `index` operand is an `i64` of rank 0.
mlir::FailureOr<std::vector<Tensor>>
evaluateOp(mlir::Operation *op, llvm::SmallVector<const Tensor *> operands);

/// Checks the constraints of a `Sized` op that depend on run-time sizes.
/// `shape` is its result's.
mlir::LogicalResult checkSizedOp(mlir::Operation *op, Operands operands,
                                 const Index &shape);

/// Each fills `results`, or returns false if `op` is of another family.
bool evaluateUnary(mlir::Operation *op, Operands operands, Results results);
bool evaluateConversion(mlir::Operation *op, Operands operands,
                        Results results);
bool evaluateBinary(mlir::Operation *op, Operands operands, Results results);
bool evaluateShapeOp(mlir::Operation *op, Operands operands, Results results);
bool evaluateSizedOp(mlir::Operation *op, Operands operands, Results results);
bool evaluateReduction(mlir::Operation *op, Operands operands, Results results);
bool evaluateContraction(mlir::Operation *op, Operands operands,
                         Results results);

/// Calls `evaluate` with `op` as whichever of `Ops` it is, if any.
template <typename... Ops>
bool dispatch(mlir::Operation *op, auto evaluate) {
  return ((mlir::isa<Ops>(op) && (evaluate(mlir::cast<Ops>(op)), true)) || ...);
}

/// The larger and the smaller, where NaN wins and -0 is below +0.
inline float maximum(float x, float y) {
  return x > y || x != x || (x == y && std::signbit(y)) ? x : y;
}
inline float minimum(float x, float y) { return -maximum(-x, -y); }

/// Each stores `element(i)` at every position `i`.
void fillReal(Tensor &out, auto element) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setReal(i, element(i));
}
void fillWrapped(Tensor &out, auto element) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setWrapped(i, element(i));
}
void fillSaturated(Tensor &out, auto element) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setSaturated(i, element(i));
}
void fillCentered(Tensor &out, auto element) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.setCentered(i, element(i));
}
void fillInteger(Tensor &out, lw::Overflow overflow, auto element) {
  if (overflow == lw::Overflow::Wrap)
    fillWrapped(out, element);
  else
    fillSaturated(out, element);
}

} // namespace lanewise::reference

#endif // LANEWISE_LIB_REFERENCE_EVALUATE_H
