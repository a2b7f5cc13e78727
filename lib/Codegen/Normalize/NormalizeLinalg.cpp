//===- NormalizeLinalg.cpp - Linalg that others wrote ---------------------===//

#include "lanewise/Codegen/NormalizeLinalg.h"

#include "StorageTypes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace lanewise;

//===----------------------------------------------------------------------===//
// Extrema that are written with a select
//===----------------------------------------------------------------------===//

/// The greater or lesser of `accumulator` and `term`, unless `term` is NaN.
static Value buildExtremumOfNumbers(OpBuilder &builder, Value accumulator,
                                    Value term, bool greater) {
  Location loc = term.getLoc();
  auto type = cast<FloatType>(term.getType());
  Value neutral = arith::ConstantFloatOp::create(
      builder, loc, type, APFloat::getInf(type.getFloatSemantics(), greater));
  Value isNaN = arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNO,
                                      term, term);
  term = arith::SelectOp::create(builder, loc, isNaN, neutral, term);
  if (greater)
    return arith::MaximumFOp::create(builder, loc, accumulator, term);
  return arith::MinimumFOp::create(builder, loc, accumulator, term);
}

/// `x != x ? accumulator : max(accumulator, x)` is TOSA's way to ignore NaN,
/// and `x > accumulator ? x : accumulator` is C's.
static Value matchFloatExtremum(OpBuilder &builder, arith::SelectOp select,
                                arith::CmpFOp test, Value accumulator) {
  using Predicate = arith::CmpFPredicate;
  Predicate predicate = test.getPredicate();
  Operation *join = select.getFalseValue().getDefiningOp();
  Value term = test.getLhs();
  if (predicate == Predicate::UNO && test.getRhs() == term &&
      select.getTrueValue() == accumulator &&
      isa_and_present<arith::MaximumFOp, arith::MinimumFOp>(join) &&
      std::ranges::is_permutation(llvm::to_vector(join->getOperands()),
                                  std::array{accumulator, term}))
    return buildExtremumOfNumbers(builder, accumulator, term,
                                  isa<arith::MaximumFOp>(join));
  if ((predicate == Predicate::OGT || predicate == Predicate::OLT) &&
      test.getRhs() == accumulator && select.getTrueValue() == term &&
      select.getFalseValue() == accumulator)
    return buildExtremumOfNumbers(builder, accumulator, term,
                                  predicate == Predicate::OGT);
  return {};
}

static Value matchIntegerExtremum(OpBuilder &builder, arith::SelectOp select,
                                  arith::CmpIOp test) {
  using Predicate = arith::CmpIPredicate;
  Predicate predicate = test.getPredicate();
  Value a = test.getLhs(), b = test.getRhs();
  if (select.getTrueValue() == b && select.getFalseValue() == a)
    predicate = arith::invertPredicate(predicate);
  else if (select.getTrueValue() != a || select.getFalseValue() != b)
    return {};
  switch (predicate) {
  case Predicate::sgt:
  case Predicate::sge:
    return arith::MaxSIOp::create(builder, select.getLoc(), a, b);
  case Predicate::slt:
  case Predicate::sle:
    return arith::MinSIOp::create(builder, select.getLoc(), a, b);
  case Predicate::ugt:
  case Predicate::uge:
    return arith::MaxUIOp::create(builder, select.getLoc(), a, b);
  case Predicate::ult:
  case Predicate::ule:
    return arith::MinUIOp::create(builder, select.getLoc(), a, b);
  default:
    return {};
  }
}

/// A kernel reduces by one op, which joins the accumulator and a term.
static void exposeExtremum(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInits() != 1)
    return;
  auto select = body.back().getOperand(0).getDefiningOp<arith::SelectOp>();
  if (!select || select->getBlock() != &body)
    return;
  OpBuilder builder(select);
  Value extremum;
  if (auto test = select.getCondition().getDefiningOp<arith::CmpIOp>())
    extremum = matchIntegerExtremum(builder, select, test);
  if (auto test = select.getCondition().getDefiningOp<arith::CmpFOp>())
    extremum =
        matchFloatExtremum(builder, select, test, body.getArguments().back());
  if (!extremum)
    return;
  select.replaceAllUsesWith(extremum);
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&inner))
      inner.erase();
}

//===----------------------------------------------------------------------===//
// Ops that others can stand for
//===----------------------------------------------------------------------===//

static LogicalResult splatAsFill(tensor::SplatOp op,
                                 PatternRewriter &rewriter) {
  Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                        op.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), empty);
  return success();
}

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

/// Touches only the chosen ops: those that `lw` is lowered to are final, and
/// must not even be folded.
static void rewrite(func::FuncOp function,
                    function_ref<bool(Operation *)> choose,
                    RewritePatternSet &&patterns) {
  SmallVector<Operation *> ops;
  function.getBody().walk([&](Operation *op) {
    if (choose(op))
      ops.push_back(op);
  });
  // It fails only at a limit on rewrites, and there is none.
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

static void rewriteTensorOps(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  patterns.add(splatAsFill);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  auto choose = [](Operation *op) {
    return isa<tensor::SplatOp>(op) ||
           (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
            OpTrait::hasElementwiseMappableTraits(op));
  };
  rewrite(function, choose, std::move(patterns));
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
  rewrite(function, isScalarToRewrite, std::move(patterns));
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
    registry.insert<arith::ArithDialect, linalg::LinalgDialect,
                    math::MathDialect, tensor::TensorDialect>();
  }
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    rewriteTensorOps(function);
    rewriteScalarOps(function);
    function.walk(exposeExtremum);
    if (failed(useStorageTypes(function)))
      signalPassFailure();
  }
};
} // namespace

std::unique_ptr<Pass> lanewise::createNormalizeLinalgPass() {
  return std::make_unique<NormalizeLinalg>();
}
