//===- ScalarOps.h - Fixed-point ops of kernel bodies -----------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_SCALAROPS_H
#define LANEWISE_DIALECT_KERNEL_SCALAROPS_H

#include "lanewise/Dialect/Kernel/KernelDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "lanewise/Dialect/Kernel/ScalarOpsEnums.h.inc"

#define GET_OP_CLASSES
#include "lanewise/Dialect/Kernel/ScalarOps.h.inc"

namespace lanewise::lwk {

/// The most entries of a position table (see PositionTable.h). More would make
/// the time to compile grow with the tensor.
inline constexpr int64_t maxTabledPositions = 1 << 13;

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_SCALAROPS_H
