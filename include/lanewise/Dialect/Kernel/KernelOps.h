//===- KernelOps.h - The kernel form ----------------------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_KERNELOPS_H
#define LANEWISE_DIALECT_KERNEL_KERNELOPS_H

#include "lanewise/Dialect/Kernel/KernelDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include <vector>

#include "lanewise/Dialect/Kernel/KernelOpsEnums.h.inc"

#define GET_OP_CLASSES
#include "lanewise/Dialect/Kernel/KernelOps.h.inc"

namespace lanewise::lwk {

/// The buffer that `buffer` is a view of, or itself.
mlir::Value getRootBuffer(mlir::Value buffer);

/// The allocation, argument or constant that holds the elements of `buffer`.
/// Unlike the root, it is found through parts and windows too.
mlir::Value getStorage(mlir::Value buffer);

/// False if `buffer` is chosen at run time, as by a select or a loop.
bool hasOnePlace(mlir::Value buffer);

/// The value that a reduction starts from.
mlir::TypedAttr getIdentity(Combiner combiner, mlir::Type type);

/// The name of the arith op that joins two values of element type `type`.
llvm::StringRef getCombiningOpName(Combiner combiner, mlir::Type type);

/// The extents of the dimensions that the maps of `op`, an op in a nest, range
/// over: the nest's, then those of an enclosing reduction.
llvm::SmallVector<int64_t> getDomain(mlir::Operation *op);

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_KERNELOPS_H
