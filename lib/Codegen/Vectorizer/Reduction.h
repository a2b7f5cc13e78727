//===- Reduction.h - The reduction of one tile ------------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_REDUCTION_H
#define LANEWISE_CODEGEN_VECTORIZER_REDUCTION_H

#include "BodyEmitter.h"
#include "Plan.h"

namespace lanewise {

/// Emits `reduce` for the groups of a tile, and binds its results in
/// `epilogue`.
void emitReduction(CodeBuilder &code, lwk::ReduceOp reduce, const Plan &plan,
                   const Cursor &cursor, llvm::ArrayRef<Group> groups,
                   BodyEmitter &epilogue);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_REDUCTION_H
