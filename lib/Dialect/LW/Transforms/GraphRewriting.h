//===- GraphRewriting.h - Applies patterns to lw ops alone ------*- C++ -*-===//

#ifndef LANEWISE_LIB_DIALECT_LW_TRANSFORMS_GRAPHREWRITING_H
#define LANEWISE_LIB_DIALECT_LW_TRANSFORMS_GRAPHREWRITING_H

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace lanewise::lw {

inline bool isConstant(mlir::Value value) {
  return mlir::matchPattern(value, mlir::m_Constant());
}

/// Whether a few ops compute `value` from constants, as is the case for weights
/// that are stored quantized.
inline bool comesFromConstants(mlir::Value value, int depth = 6) {
  auto op = value.getDefiningOp<GraphOp>();
  return isConstant(value) ||
         (op && depth > 0 &&
          llvm::all_of(op->getOperands(), [&](mlir::Value operand) {
            return comesFromConstants(operand, depth - 1);
          }));
}

inline llvm::SmallVector<mlir::Operation *>
collectGraphOps(mlir::Operation *root) {
  llvm::SmallVector<mlir::Operation *> ops;
  root->walk([&](GraphOp op) { ops.push_back(op); });
  return ops;
}

/// Applies `patterns` to the lw ops under `root`. Also folds those ops, and
/// erases the unused ones.
inline void rewriteGraph(mlir::Operation *root,
                         const mlir::FrozenRewritePatternSet &patterns) {
  // The greedy driver takes ops from the back of the list, so reverse it to
  // visit producers first.
  llvm::SmallVector<mlir::Operation *> ops = collectGraphOps(root);
  std::ranges::reverse(ops);
  // It fails only at a limit on rewrites, and there is none.
  (void)mlir::applyOpPatternsGreedily(
      ops, patterns,
      mlir::GreedyRewriteConfig().setStrictness(
          mlir::GreedyRewriteStrictness::ExistingAndNewOps));
}

} // namespace lanewise::lw

#endif // LANEWISE_LIB_DIALECT_LW_TRANSFORMS_GRAPHREWRITING_H
