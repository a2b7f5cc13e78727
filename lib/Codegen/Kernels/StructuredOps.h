//===- StructuredOps.h - From a linalg op to a nest -------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_STRUCTUREDOPS_H
#define LANEWISE_CODEGEN_KERNELS_STRUCTUREDOPS_H

#include "TensorTable.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace lanewise {

/// Puts a nest before `op` that computes its results, and binds them.
mlir::LogicalResult formStructuredOp(mlir::linalg::LinalgOp op,
                                     TensorTable &table);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_STRUCTUREDOPS_H
