//===- Loops.h - Cutting one dimension into steps ---------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_LOOPS_H
#define LANEWISE_CODEGEN_VECTORIZER_LOOPS_H

#include "Cursor.h"

namespace lanewise {

using Carried = llvm::SmallVector<mlir::Value>;

/// Emits the points of a box, and updates the values that the loops carry.
using BoxEmitter = llvm::function_ref<Carried(const Cursor &, Carried)>;

/// Runs `inner` on `count` points along `dim`, from `first` within the box, a
/// step at a time and then on what is left. Up to `maxUnrolled` steps need no
/// loop.
Carried emitSteps(CodeBuilder &code, Cursor cursor, unsigned dim, int64_t first,
                  int64_t count, int64_t step, int64_t maxUnrolled,
                  Carried carried, BoxEmitter inner);

/// Runs `inner` on whole steps only, the last of which ends with the box.
void emitOverlappingSteps(CodeBuilder &code, Cursor cursor, unsigned dim,
                          int64_t step, BoxEmitter inner);

/// Runs `inner` between bounds that the code computes: one loop for each of
/// `steps`, the last of which is 1. The bounds are usually `usualLength` apart,
/// which may be open too.
void emitOpenSteps(CodeBuilder &code, Cursor cursor, unsigned dim,
                   mlir::Value begin, mlir::Value end, int64_t usualLength,
                   llvm::ArrayRef<int64_t> steps, BoxEmitter inner);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_LOOPS_H
