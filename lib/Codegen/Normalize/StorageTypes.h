//===- StorageTypes.h - Tensors of signless storage integers ----*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NORMALIZE_STORAGETYPES_H
#define LANEWISE_LIB_CODEGEN_NORMALIZE_STORAGETYPES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// Retypes the tensors of booleans, of signed or unsigned integers and of
/// quantized elements, and removes the casts between them. A function that
/// holds such a tensor in an op that no kernel could take stays as it is, and
/// gets an error.
mlir::LogicalResult useStorageTypes(mlir::func::FuncOp function);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_NORMALIZE_STORAGETYPES_H
