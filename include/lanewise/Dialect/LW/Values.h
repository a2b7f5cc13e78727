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

/// Whether adding and dropping axes of size 1 turns one shape into the other.
inline bool differOnlyInUnitAxes(llvm::ArrayRef<int64_t> a,
                                 llvm::ArrayRef<int64_t> b) {
  auto isLong = [](int64_t size) { return size != 1; };
  return llvm::equal(llvm::make_filter_range(a, isLong),
                     llvm::make_filter_range(b, isLong));
}

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_VALUES_H
