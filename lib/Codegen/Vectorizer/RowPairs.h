//===- RowPairs.h - Two rows of a tile in one instruction -------*- C++ -*-===//
//
// `smmla` multiplies two rows by two columns. So two vectors of sums, which
// have the same columns and different rows, are kept interleaved during the
// reduction:
//
//   a0 a1 a2 a3   b0 b1 b2 b3    as    a0 a1 b0 b1   a2 a3 b2 b3
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_ROWPAIRS_H
#define LANEWISE_CODEGEN_VECTORIZER_ROWPAIRS_H

#include "BodyEmitter.h"
#include "Loops.h"
#include "Plan.h"

namespace lanewise {

class RowPairs {
public:
  /// Nothing unless the term is an `lwk.dot8` and lanes run across columns. A
  /// group without a partner gets a copy of itself, at the end of `groups`.
  static std::optional<RowPairs> form(lwk::ReduceOp reduce, const Plan &plan,
                                      llvm::SmallVectorImpl<Group> &groups);

  /// `sums` has a vector for each group.
  void interleave(CodeBuilder &code, Carried &sums) const;
  void separate(CodeBuilder &code, Carried &sums) const;

  /// Adds `term` at one tap. `getFrame` gives a group's number in `body` there.
  void accumulate(CodeBuilder &code, BodyEmitter &body, mlir::Value term,
                  llvm::function_ref<size_t(size_t)> getFrame,
                  Carried &sums) const;

private:
  /// Permutes each pair of vectors, in units of two sums. `getSource` gives the
  /// unit that moves to `place`, where the pair has `count` units.
  void move(CodeBuilder &code, Carried &sums,
            llvm::function_ref<int64_t(int64_t place, int64_t count)> getSource)
      const;

  llvm::SmallVector<std::array<size_t, 2>> pairs;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_ROWPAIRS_H
