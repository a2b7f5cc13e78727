//===- Ports.h - The caller's tensors, as buffers ---------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_PORTS_H
#define LANEWISE_CODEGEN_KERNELS_PORTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// An argument or a result of a function of nests.
struct PortBuffer {
  /// Null if no nest can reach the tensor.
  mlir::Value root;
  /// With the unit dimensions.
  llvm::SmallVector<mlir::OpFoldResult> shape;
};

/// The arguments and then the results.
llvm::SmallVector<PortBuffer> getPortBuffers(mlir::func::FuncOp function);

/// `lwk.strided` of an argument or a result, numbered likewise, within its
/// rank.
unsigned getStridedAxes(mlir::func::FuncOp function, unsigned port);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_PORTS_H
