//===- Diagnostics.h - Passes errors to the caller's handler ----*- C++ -*-===//

#ifndef LANEWISE_CAPI_DIAGNOSTICS_H
#define LANEWISE_CAPI_DIAGNOSTICS_H

#include "Containment.h"

#include "mlir/IR/MLIRContext.h"

namespace lanewise::capi {

/// Reports an error that has no place in a model. It allocates nothing.
lanewise_compiler_status fail(const lanewise_compiler *compiler,
                              lanewise_compiler_status status,
                              const char *message);

lanewise_compiler_status refuseArgument(const lanewise_compiler *compiler,
                                        const char *message);

/// Gives the outcome's status, and reports its cause if it has one.
lanewise_compiler_status finish(const lanewise_compiler *compiler,
                                const Outcome &outcome);

/// Runs `step`, contained and with a fresh context, and reports its
/// diagnostics.
lanewise_compiler_status
runInContext(const lanewise_compiler &compiler, llvm::StringRef file,
             llvm::function_ref<llvm::LogicalResult(mlir::MLIRContext &)> step);

} // namespace lanewise::capi

#endif // LANEWISE_CAPI_DIAGNOSTICS_H
