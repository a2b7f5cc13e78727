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

/// On a kernel's argument that is an open size: its value in a typical call.
inline constexpr llvm::StringLiteral usualSizeAttrName = "lwk.usual";

/// On a `memref.alloc` of open size: which of the workspace's slots it lies in.
/// Each slot is as large as the largest buffer in it.
inline constexpr llvm::StringLiteral workspaceSlotAttrName = "lwk.slot";

/// On an argument with open dimensions: for each dimension its extent, or `~n`
/// if it equals run-time size number `n`.
inline constexpr llvm::StringLiteral argumentSizesAttrName = "lwk.sizes";

/// On the last arguments: the tensor is kept between calls, and starts as this.
inline constexpr llvm::StringLiteral stateAttrName = "lw.state";

/// On a linalg op or an `lwk.reduce`: a float sum must add in row-major order.
inline constexpr llvm::StringLiteral orderedAttrName = "lw.ordered";

/// On an `lwk.reduce`: the instruction that sums its products, by its name in
/// Tiles.cpp.
inline constexpr llvm::StringLiteral tileAttrName = "lwk.tile";

/// On an argument or a result: how many of its first axes have strides that the
/// caller chooses.
inline constexpr llvm::StringLiteral stridedAttrName = "lwk.strided";

/// On a result: the arguments whose place it may take.
inline constexpr llvm::StringLiteral mayAliasAttrName = "lwk.may_alias";

/// On a nest, and then its kernel: a buffer that it writes may be one that it
/// reads.
inline constexpr llvm::StringLiteral inPlaceAttrName = "lwk.in_place";

/// On a kernel: if two of its stores to one buffer overlap, they write the same
/// bytes.
inline constexpr llvm::StringLiteral unorderedStoresAttrName =
    "lwk.unordered_stores";

/// On a kernel with ranges: the step of its loop over the last range. A range
/// whose length is a multiple of this has no remainder.
inline constexpr llvm::StringLiteral rangeStepAttrName = "lwk.range_step";

/// On an `lwk.window`, and then on the kernel's argument: the bytes that all
/// the nests of its strip touch.
inline constexpr llvm::StringLiteral workingSetAttrName = "lwk.working_set";

/// On a kernel call: its name for a profiler, if not the kernel's.
inline constexpr llvm::StringLiteral eventAttrName = "lwk.event";

#define GEN_PASS_DECL
#include "lanewise/Codegen/Passes.h.inc"

} // namespace lanewise

#endif // LANEWISE_CODEGEN_PASSES_H
