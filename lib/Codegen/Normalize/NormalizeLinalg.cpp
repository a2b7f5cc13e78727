//===- NormalizeLinalg.cpp - Linalg that others wrote ---------------------===//

#include "lanewise/Codegen/NormalizeLinalg.h"

#include "Rewrites.h"
#include "StorageTypes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace lanewise;

static bool isScalarToRewrite(Operation *op,
                              const DenseSet<OperationName> &mathFunctions) {
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) ||
      op->hasTrait<OpTrait::ConstantLike>())
    return false;
  // Outside a body, scalars are sizes or constants that are yet to be folded.
  if (isa<func::FuncOp>(op->getParentOp()))
    return !op->hasTrait<OpTrait::IsTerminator>();
  return isa<affine::AffineApplyOp, affine::AffineMaxOp, affine::AffineMinOp,
             tensor::DimOp, tosa::ApplyScaleOp>(op) ||
         mathFunctions.contains(op->getName());
}

static void rewriteScalarOps(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  populateMathFunctionPatterns(patterns);
  DenseSet<OperationName> mathFunctions;
  for (const auto &pattern : patterns.getNativePatterns())
    if (std::optional<OperationName> name = pattern->getRootKind())
      mathFunctions.insert(*name);
  populateAffineToStdConversionPatterns(patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  arith::IndexCastOp::getCanonicalizationPatterns(patterns, context);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  rewriteChosen(
      function,
      [&](Operation *op) { return isScalarToRewrite(op, mathFunctions); },
      std::move(patterns));
}

static void rewriteBodies(func::FuncOp function) {
  dropBodyAssertions(function);
  flattenBodies(function);
  clampIndicesFromData(function);
}

namespace {
struct NormalizeLinalg
    : PassWrapper<NormalizeLinalg, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NormalizeLinalg)

  StringRef getArgument() const override { return "lw-normalize-linalg"; }
  StringRef getDescription() const override {
    return "Rewrites linalg from elsewhere into what kernels are formed from";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<affine::AffineDialect, arith::ArithDialect,
                cf::ControlFlowDialect, linalg::LinalgDialect,
                math::MathDialect, scf::SCFDialect, tensor::TensorDialect>();
  }
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    // Folding shows which amounts and indices are constants.
    rewriteScalarOps(function);
    rewriteBodies(function);
    rewriteReductions(function);
    rewriteControlFlow(function);
    rewriteTensorOps(function);
    // Some tensor ops have become bodies and slices.
    rewriteBodies(function);
    rewriteScalarOps(function);
    if (failed(useStorageTypes(function)))
      signalPassFailure();
  }
};
} // namespace

std::unique_ptr<Pass> lanewise::createNormalizeLinalgPass() {
  return std::make_unique<NormalizeLinalg>();
}
