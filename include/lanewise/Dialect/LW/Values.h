//===- Values.h - Queries on values that are ranked tensors -----*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_VALUES_H
#define LANEWISE_DIALECT_LW_VALUES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace lanewise::lw {

inline mlir::RankedTensorType getTensorType(mlir::Value value) {
  return mlir::cast<mlir::RankedTensorType>(value.getType());
}

inline llvm::ArrayRef<int64_t> getShape(mlir::Value value) {
  return getTensorType(value).getShape();
}

inline int64_t getRank(mlir::Value value) {
  return getTensorType(value).getRank();
}

/// The product of the sizes that are not `?`.
inline int64_t multiplyStaticSizes(llvm::ArrayRef<int64_t> shape) {
  return llvm::product_of(
      llvm::make_filter_range(shape, mlir::ShapedType::isStatic));
}

/// The element that `lw.gather` reads at `index` along an axis of `size`. A
/// negative index counts from the end, and one outside the axis is clamped.
inline int64_t resolveGatherIndex(int64_t index, int64_t size) {
  return std::max<int64_t>(std::min(index < 0 ? index + size : index, size - 1),
                           0);
}

/// Whether adding and dropping axes of size 1 turns one shape into the other.
inline bool differOnlyInUnitAxes(llvm::ArrayRef<int64_t> a,
                                 llvm::ArrayRef<int64_t> b) {
  auto isLong = [](int64_t size) { return size != 1; };
  return llvm::equal(llvm::make_filter_range(a, isLong),
                     llvm::make_filter_range(b, isLong));
}

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_VALUES_H
