//===- MLIRLimits.h - Holds MLIR files to the limits ------------*- C++ -*-===//
//
// MLIR's parser, verifier, printer and inliner recurse without a bound, so
// these checks go before them. Each failure comes with an error.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_IMPORT_MLIRLIMITS_H
#define LANEWISE_IMPORT_MLIRLIMITS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace lanewise {

/// Whether to apply the limit on ops. IR of a later stage has many ops for each
/// of the model's, and so may pass it.
enum class OpLimit { Enforced, Ignored };

/// Returns the part of `file` to give to the parser. Bytecode is returned as it
/// is. Text loses its byte-order mark, and is refused if it is nested too
/// deeply or has too many ops.
mlir::FailureOr<llvm::MemoryBufferRef>
screenMLIR(llvm::MemoryBufferRef file, mlir::MLIRContext &context, OpLimit ops);

/// Checks the depth of regions, attributes, types and locations. `module` need
/// not be valid.
mlir::LogicalResult checkNesting(mlir::ModuleOp module);

/// Checks how many ops `function` would have with its calls inlined. Also fails
/// if a callee is recursive or has no body.
mlir::LogicalResult checkOpCount(mlir::Operation *function);

} // namespace lanewise

#endif // LANEWISE_IMPORT_MLIRLIMITS_H
