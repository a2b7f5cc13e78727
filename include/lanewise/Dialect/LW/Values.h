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

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_VALUES_H
