//===- Passes.h - The code generator's structural passes --------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_PASSES_H
#define LANEWISE_CODEGEN_PASSES_H

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

/// On a `memref.alloc`: where it lies in the workspace, in bytes.
inline constexpr llvm::StringLiteral workspaceOffsetAttrName = "lwk.offset";

/// On an argument with open dimensions: for each dimension its extent, or the
/// complement of the number of the run-time size that it equals.
inline constexpr llvm::StringLiteral argumentSizesAttrName = "lwk.sizes";

/// On a linalg op or an `lwk.reduce`: a float sum must add in row-major order.
inline constexpr llvm::StringLiteral orderedAttrName = "lw.ordered";

#define GEN_PASS_DECL
#include "lanewise/Codegen/Passes.h.inc"

} // namespace lanewise

#endif // LANEWISE_CODEGEN_PASSES_H
