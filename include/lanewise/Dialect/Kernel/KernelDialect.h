//===- KernelDialect.h - The lwk dialect ------------------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_KERNELDIALECT_H
#define LANEWISE_DIALECT_KERNEL_KERNELDIALECT_H

#include "mlir/IR/Dialect.h"

#include "lanewise/Dialect/Kernel/KernelDialect.h.inc"

#endif // LANEWISE_DIALECT_KERNEL_KERNELDIALECT_H
