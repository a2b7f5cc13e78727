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

/// A run of points whose bounds the code computes.
struct OpenRun {
  mlir::Value begin, end;
  /// The length to assume when estimating cycles.
  int64_t usualLength;
  /// Whether points may run twice, so that a last whole step can move back.
  bool mayOverlap = false;
};

/// Runs `inner` with one loop for each of `steps`, the last of which is 1.
Carried emitOpenSteps(CodeBuilder &code, Cursor cursor, unsigned dim,
                      OpenRun run, llvm::ArrayRef<int64_t> steps,
                      Carried carried, BoxEmitter inner);

/// Cuts `run` into blocks of equal length, so that the last is not much shorter
/// than the rest. The length is a multiple of `unit` and at most `block`.
/// `inner` gets each block's run.
void emitOpenBlocks(CodeBuilder &code, OpenRun run, int64_t block, int64_t unit,
                    llvm::function_ref<void(OpenRun)> inner);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_LOOPS_H
