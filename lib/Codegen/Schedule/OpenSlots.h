//===- OpenSlots.h - Workspace for buffers of open size ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_SCHEDULE_OPENSLOTS_H
#define LANEWISE_LIB_CODEGEN_SCHEDULE_OPENSLOTS_H

#include "lanewise/Codegen/Kernels/Dependence.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace lanewise {

using OpenBuffer = std::pair<mlir::memref::AllocOp, Liveness::Span>;

/// Gives buffers that are never alive together the same `lwk.slot`.
void assignSlots(mlir::func::FuncOp function,
                 llvm::ArrayRef<OpenBuffer> buffers);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_SCHEDULE_OPENSLOTS_H
