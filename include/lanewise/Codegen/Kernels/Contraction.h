//===- Contraction.h - A sum of products ------------------------*- C++ -*-===//
//
// Recognizes convolutions and matrix products, for all passes that treat them
// specially. In
//
//   out[b, m, n] = sum over k of data[b, m, k] * weights[b, k, n]
//
// `m` counts rows, `n` columns, `b` the batch and `k` the depth. There may be
// any number of each. A depthwise convolution has channels as its batch, and no
// columns.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTION_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTION_H

#include "lanewise/Codegen/Kernels/Access.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallBitVector.h"

namespace lanewise {

/// One side of a contraction's products.
struct Factor {
  Factor(lwk::ReduceOp reduce, llvm::ArrayRef<mlir::Value> values);

  /// Whether it loads only from constants, by plain indices.
  bool isConstant() const;
  /// Whether all its loads that move along `dim` do so by `elements`.
  bool movesBy(unsigned dim, int64_t elements) const;

  /// One value for each product that a step of the reduction adds.
  llvm::SmallVector<mlir::Value, 1> values;
  /// The ops of the nest that compute them, each after its operands.
  llvm::SetVector<mlir::Operation *> cone;
  llvm::SmallVector<lwk::LoadOp, 2> loads;
  /// The dimensions that it varies along: the nest's, then the reduction's.
  llvm::SmallBitVector dims;
};

struct Contraction {
  /// Nothing unless `reduce` has one sum of products. A float sum matches only
  /// if it came from one op, and not from fusing two. Packing fixes the order
  /// of a sum, and fusion must not change results.
  static std::optional<Contraction> match(lwk::ReduceOp reduce);

  lwk::NestOp getNest() const {
    return llvm::cast<lwk::NestOp>(reduce->getParentOp());
  }
  /// Looks at the IR again, after its dimensions or its loads have changed.
  void update();

  llvm::SmallVector<unsigned> getRows() const;
  llvm::SmallVector<unsigned> getColumns() const;
  /// An open extent counts as a large one.
  double countRows() const;
  double countColumns() const;
  /// Whether each weight serves so many rows that laying the weights out at run
  /// time pays.
  bool reusesWeights() const;
  /// Whether it has no columns, and each result is the product of two long
  /// rows.
  bool multipliesRows() const;

  lwk::ReduceOp reduce;
  /// If only one factor is constant, it is the weights.
  Factor data, weights;
};

/// Whether `term` is a multiplication or a dot product.
bool isProduct(mlir::Value term);
bool sumsProducts(lwk::ReduceOp reduce);

/// If the only use of `sum` is an integer addition, that addition's result and
/// its other operand. Else two nulls.
std::pair<mlir::Value, mlir::Value> matchAddend(mlir::Value sum);

/// Whether `term` is a float product that joins its sum with one rounding.
bool isFusedProduct(mlir::Value term, bool halfPrecision);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTION_H
