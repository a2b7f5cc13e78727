//===- Verification.h - Checks that several ops share -----------*- C++ -*-===//

#ifndef LANEWISE_LIB_DIALECT_LW_VERIFICATION_H
#define LANEWISE_LIB_DIALECT_LW_VERIFICATION_H

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"

namespace lanewise::lw {

/// An axis that may count from the end, counted from the front.
inline unsigned wrapAxis(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + rank : axis;
}

/// `wrapAxis`, or an error if `axis` is out of range.
mlir::FailureOr<unsigned> verifyAxis(mlir::Operation *op, int64_t axis,
                                     int64_t rank);
/// `verifyAxis` for an axis of `value` that may not be `?`.
mlir::FailureOr<unsigned> verifyStaticAxis(mlir::Operation *op, int64_t axis,
                                           mlir::Value value);

/// `role`, such as "operand", is for the error. A `GraphOp`'s `index` operands
/// are skipped.
mlir::LogicalResult verifyTensorTypes(mlir::Operation *op, llvm::StringRef role,
                                      mlir::TypeRange types);

mlir::LogicalResult verifyCount(mlir::Operation *op, llvm::StringRef name,
                                llvm::ArrayRef<int64_t> values, size_t count);

/// Checks that each value is in [lowest, highest].
mlir::LogicalResult verifyRange(mlir::Operation *op, llvm::StringRef name,
                                llvm::ArrayRef<int64_t> values, int64_t lowest,
                                int64_t highest = kMaxElements);

mlir::FailureOr<Shape> broadcastShapes(mlir::Operation *op,
                                       llvm::ArrayRef<int64_t> a,
                                       llvm::ArrayRef<int64_t> b);

inline bool isPerTensor(mlir::Type type) {
  return isQuantized(type) && !getQuantizedAxis(type);
}

/// Checks that `values` have the result's element type, not quantized per axis.
mlir::LogicalResult verifyKeepsElements(mlir::Operation *op,
                                        mlir::ValueRange values);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_DIALECT_LW_VERIFICATION_H
