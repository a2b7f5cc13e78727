//===- NormalizeLinalg.cpp - Linalg that others wrote ---------------------===//

#include "lanewise/Codegen/NormalizeLinalg.h"

#include "Rewrites.h"
#include "StorageTypes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace lanewise;

/// Upstream writes the first in terms of functions that kernels have, and has
/// polynomials for the second.
static constexpr StringRef compositeFunctions[] = {"acosh",  "asinh", "atanh",
                                                   "clampf", "cosh",  "exp2",
                                                   "fpowi",  "sinh",  "tan"};
static bool hasPolynomial(StringRef name) {
  return llvm::is_contained({"math.acos", "math.asin", "math.atan",
                             "math.atan2", "math.cbrt", "math.log2"},
                            name);
}

static bool isScalarToRewrite(Operation *op) {
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>) ||
      op->hasTrait<OpTrait::ConstantLike>())
    return false;
  // Outside a body, scalars are sizes or constants that are yet to be folded.
  if (isa<func::FuncOp>(op->getParentOp()))
    return !op->hasTrait<OpTrait::IsTerminator>();
  return isa<affine::AffineApplyOp, affine::AffineMaxOp, affine::AffineMinOp,
             tensor::DimOp, tosa::ApplyScaleOp>(op) ||
         hasPolynomial(op->getName().getStringRef()) ||
         (isa_and_present<math::MathDialect>(op->getDialect()) &&
          llvm::is_contained(compositeFunctions, op->getName().stripDialect()));
}

static void rewriteScalarOps(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  math::populateExpansionPatterns(patterns, compositeFunctions);
  populateMathF32ExpansionPatterns(patterns, hasPolynomial);
  populateMathPolynomialApproximationPatterns(patterns, hasPolynomial);
  arith::IndexCastOp::getCanonicalizationPatterns(patterns, context);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  rewriteChosen(function, isScalarToRewrite, std::move(patterns));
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
    registry.insert<affine::AffineDialect, arith::ArithDialect,
                    linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                    tensor::TensorDialect>();
  }
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    // Folding shows which amounts and indices are constants.
    rewriteScalarOps(function);
    dropBodyAssertions(function);
    rewriteReductions(function);
    rewriteControlFlow(function);
    rewriteTensorOps(function);
    rewriteScalarOps(function);
    if (failed(useStorageTypes(function)))
      signalPassFailure();
  }
};
} // namespace

std::unique_ptr<Pass> lanewise::createNormalizeLinalgPass() {
  return std::make_unique<NormalizeLinalg>();
}
