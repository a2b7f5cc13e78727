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

/// A model's later stages have many ops for each of its own.
enum class OpLimit { Enforced, Ignored };

/// What the parser may be given of `file`: bytecode as it is, and text without
/// its byte-order mark, if it is neither nested too deeply nor far too long.
mlir::FailureOr<llvm::MemoryBufferRef>
screenMLIR(llvm::MemoryBufferRef file, mlir::MLIRContext &context, OpLimit ops);

/// Checks the depth of regions, attributes, types and locations. `module` need
/// not be valid.
mlir::LogicalResult checkNesting(mlir::ModuleOp module);

/// Checks the count of ops that `function` has once its calls are inlined,
/// which must be possible.
mlir::LogicalResult checkOpCount(mlir::Operation *function);

} // namespace lanewise

#endif // LANEWISE_IMPORT_MLIRLIMITS_H
