//===- TermCombiner.h - Combining the terms of a reduction ------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_TERMCOMBINER_H
#define LANEWISE_CODEGEN_VECTORIZER_TERMCOMBINER_H

#include "CodeBuilder.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"

namespace lanewise {

/// Builds the sums, products, maxima or minima of a reduction, grouped so that
/// they take few instructions.
class TermCombiner {
public:
  TermCombiner(CodeBuilder &code, lwk::Combiner kind)
      : code(code), kind(kind) {}

  /// Either may be a scalar or a vector. An identity is dropped.
  mlir::Value combine(mlir::Value a, mlir::Value b);
  /// Combines `values` as a tree of pairs, so that overlapping windows can
  /// share pairs. If the previous window has already built the first or the
  /// second pair, the pairs line up with that. Otherwise they line up with the
  /// end, which the next window overlaps.
  mlir::Value combineSharing(llvm::ArrayRef<mlir::Value> values);
  /// Combines the values before `cut` backwards and the rest forwards, and then
  /// the two results. Sliding windows that cut at the same element share both
  /// chains, so each window costs three steps, whatever its length.
  mlir::Value combineAround(llvm::ArrayRef<mlir::Value> values, size_t cut);

private:
  mlir::Value combineBeforeUnzip(mlir::Value a, mlir::Value b);
  mlir::Value addBeforePairing(mlir::Value a, mlir::Value b);

  CodeBuilder &code;
  lwk::Combiner kind;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_TERMCOMBINER_H
