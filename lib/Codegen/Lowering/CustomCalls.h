//===- CustomCalls.h - Calling the C function of a custom op ----*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_LOWERING_CUSTOMCALLS_H
#define LANEWISE_LIB_CODEGEN_LOWERING_CUSTOMCALLS_H

#include "lanewise/Dialect/Kernel/KernelOps.h"

namespace lanewise {

/// Emits the call ahead of `call`. `addresses` are those of its buffers. In the
/// module the function's name has a prefix, which `nameCustomFunctions` takes
/// off.
void lowerCustomCall(lwk::CallOp call, mlir::ValueRange addresses);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_LOWERING_CUSTOMCALLS_H
