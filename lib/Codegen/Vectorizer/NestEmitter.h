//===- NestEmitter.h - A whole nest as loops over vectors -------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_NESTEMITTER_H
#define LANEWISE_CODEGEN_VECTORIZER_NESTEMITTER_H

#include "Plan.h"

namespace lanewise {

/// The code for a nest under one plan, in a block of its own.
struct VectorCode {
  VectorCode(lwk::NestOp nest, const Plan &plan,
             size_t maxOps = std::numeric_limits<size_t>::max());

  mlir::Block block;
  /// How often each loop is expected to run.
  llvm::DenseMap<mlir::Operation *, double> trips;
  /// How many ops were made, a measure of the time that it took.
  size_t numOps = 0;
  /// False if the code outgrew `maxOps` and was abandoned.
  bool complete = true;
};

/// The fewest bytes in an element that the nest loads or stores. A nest of
/// 16-bit elements that indexes a table by bytes counts as one of bytes, so
/// that its look-ups fill whole registers.
int64_t getNarrowestWidth(lwk::NestOp nest);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_NESTEMITTER_H
