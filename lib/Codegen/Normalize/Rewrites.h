//===- Rewrites.h - The steps of lw-normalize-linalg ------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NORMALIZE_REWRITES_H
#define LANEWISE_LIB_CODEGEN_NORMALIZE_REWRITES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace lanewise {

/// Takes branches and `tensor.dim` out of linalg bodies.
void flattenBodies(mlir::func::FuncOp function);

/// Removes each `cf.assert` from linalg bodies.
void dropBodyAssertions(mlir::func::FuncOp function);

/// Keeps each read and slice whose index comes from the data inside its tensor.
void clampIndicesFromData(mlir::func::FuncOp function);

/// Keeps one index of a read in a linalg body inside its tensor.
void clampIndex(mlir::tensor::ExtractOp extract, unsigned axis);

/// Leaves only reductions by one combiner that kernels have.
void rewriteReductions(mlir::func::FuncOp function);

/// Makes each `scf.for` count an index by 1, each `scf.while` pass its
/// arguments on, and each `scf.if` give tensors.
void rewriteControlFlow(mlir::func::FuncOp function);

/// Writes the tensor ops that kernels lack in terms of those that they have.
void rewriteTensorOps(mlir::func::FuncOp function);

/// Writes the scalar functions that kernels lack in terms of those that they
/// have.
void populateMathFunctionPatterns(mlir::RewritePatternSet &patterns);

/// Touches only the chosen ops: those that `lw` is lowered to are final, and
/// must not even be folded.
inline void rewriteChosen(mlir::func::FuncOp function,
                          llvm::function_ref<bool(mlir::Operation *)> choose,
                          mlir::RewritePatternSet &&patterns) {
  llvm::SmallVector<mlir::Operation *> ops;
  function.getBody().walk([&](mlir::Operation *op) {
    if (choose(op))
      ops.push_back(op);
  });
  // It fails only at a limit on rewrites, and there is none.
  (void)mlir::applyOpPatternsGreedily(
      ops, std::move(patterns),
      mlir::GreedyRewriteConfig().setStrictness(
          mlir::GreedyRewriteStrictness::ExistingAndNewOps));
}

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_NORMALIZE_REWRITES_H
