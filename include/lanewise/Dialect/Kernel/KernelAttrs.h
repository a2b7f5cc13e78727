//===- KernelAttrs.h - The machine and the plan -----------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_KERNELATTRS_H
#define LANEWISE_DIALECT_KERNEL_KERNELATTRS_H

#include "lanewise/Dialect/Kernel/KernelDialect.h"
#include "mlir/IR/OpImplementation.h"

#include "lanewise/Dialect/Kernel/KernelAttrsEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "lanewise/Dialect/Kernel/KernelAttrs.h.inc"

namespace lanewise::lwk {

/// The names under which the attributes stand on an op. The options are a
/// dictionary of flags.
inline constexpr llvm::StringLiteral machineAttrName = "lwk.machine",
                                     optionsAttrName = "lwk.options",
                                     planAttrName = "lwk.plan";

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_KERNELATTRS_H
