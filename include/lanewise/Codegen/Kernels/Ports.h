//===- Ports.h - The caller's tensors, as buffers ---------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_PORTS_H
#define LANEWISE_CODEGEN_KERNELS_PORTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// The extents of a function's argument, if its type or `lwk.sizes` gives them.
/// `openSizes` holds the run-time sizes of the arguments before it, and gains
/// what `addSize` makes of each axis that has a new one.
std::optional<llvm::SmallVector<mlir::OpFoldResult>>
getArgumentShape(mlir::BlockArgument argument,
                 llvm::SmallVectorImpl<mlir::Value> &openSizes,
                 llvm::function_ref<mlir::Value(int64_t axis)> addSize);

/// How many of the last arguments and results are state. Each such pair shares
/// one buffer.
unsigned countStates(mlir::func::FuncOp function);
bool isState(mlir::func::FuncOp function, unsigned argument);
/// What the state holds before the first call.
mlir::DenseElementsAttr getInitialState(mlir::func::FuncOp function,
                                        unsigned argument);

/// An argument or a result of a function of nests.
struct PortBuffer {
  /// Null if no nest can reach the tensor.
  mlir::Value root;
  /// The tensor's shape, including the unit dimensions that buffers drop.
  llvm::SmallVector<mlir::OpFoldResult> shape;
};

/// The arguments and then the results.
llvm::SmallVector<PortBuffer> getPortBuffers(mlir::func::FuncOp function);

/// How many outer axes of a port have strides from the caller (`lwk.strided`),
/// at most its rank. Ports are numbered as in `getPortBuffers`.
unsigned getStridedAxes(mlir::func::FuncOp function, unsigned port);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_PORTS_H
