//===- FloatEmulation.cpp - Float ops without instructions or libraries ---===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;

static Value magnitude(LaneBuilder &b, Value x) {
  return b.createOrFold<math::AbsFOp>(x);
}

static Value withSignOf(LaneBuilder &b, Value x, Value sign) {
  return b.createOrFold<math::CopySignOp>(x, sign);
}

//===----------------------------------------------------------------------===//
// Half precision
//===----------------------------------------------------------------------===//

static bool isHalf(Type type) { return getElementTypeOrSelf(type).isF16(); }

namespace {
/// Computes in f32 and rounds the result. That is exact for the basic
/// operations, as f32 has more than twice the digits of f16.
struct PromoteHalf : OpTraitRewritePattern<OpTrait::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;
  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
        isa<arith::ExtFOp, arith::TruncFOp, arith::BitcastOp, arith::SelectOp>(
            op))
      return rewriter.notifyMatchFailure(op, "does not compute on floats");
    if (isa<math::FmaOp>(op))
      return rewriter.notifyMatchFailure(op, "would round twice");
    Type type = op->getResult(0).getType();
    if (!isHalf(type) && !isHalf(op->getOperand(0).getType()))
      return rewriter.notifyMatchFailure(op, "is not on f16");

    LaneBuilder b(op, rewriter.getListener());
    IRMapping promoted;
    for (Value operand : op->getOperands())
      if (isHalf(operand.getType()))
        promoted.map(operand, b.resizeFloat(operand, b.getF32Type()));
    Value result = b.clone(*op, promoted)->getResult(0);
    if (isHalf(type)) {
      result.setType(withLaneType(type, b.getF32Type()));
      result = b.resizeFloat(result, b.getF16Type());
    }
    rewriter.replaceOp(op, result);
    return success();
  }
};
} // namespace

/// The difference of the two formats' exponent biases, at its place in an f32.
static constexpr int64_t rebias = (127 - 15) << 23;

static Value expandHalfToFloat(LaneBuilder &b, arith::ExtFOp op) {
  if (!isHalf(op.getIn().getType()))
    return {};
  Value half = b.resize(b.bits(op.getIn()), 32);
  Value unsignedHalf = b.bitAnd(half, 0x7fff);
  Value normal = b.add(b.shl(unsignedHalf, 13), rebias);
  // The f32 values from 0.5 up are spaced as the subnormals of f16 are.
  Value subnormal = b.bits(
      b.sub(b.bitcast(b.bitOr(unsignedHalf, 0x3f000000), b.getF32Type()), 0.5));
  Value finite = b.select(b.less(unsignedHalf, 0x400), subnormal, normal);
  Value bits =
      b.select(b.less(unsignedHalf, 0x7c00), finite, b.add(normal, rebias));
  Value result =
      b.bitcast(b.bitOr(bits, b.bitAnd(half, INT32_MIN)), b.getF32Type());
  return b.resizeFloat(result, getElementTypeOrSelf(op.getType()));
}

static Value expandFloatToHalf(LaneBuilder &b, arith::TruncFOp op) {
  if (!isHalf(op.getType()))
    return {};
  Value x = b.resizeFloat(op.getIn(), b.getF32Type());
  Value size = magnitude(b, x), bits = b.bits(size);
  Value odd = b.bitAnd(b.shr(bits, 13), 1);
  Value normal = b.shr(b.add(b.add(bits, odd), 0xfff - rebias), 13);
  Value subnormal = b.sub(b.bits(b.add(size, 0.5)), 0x3f000000);
  Value number =
      b.select(b.less(size, 0x1p-14), subnormal, b.min(normal, 0x7c00));
  Value half = b.select(b.equal(x, x), number, 0x7e00);
  Value sign = b.bitAnd(b.shr(b.bits(x), 16), 0x8000);
  return b.bitcast(b.resize(b.bitOr(half, sign), 16), b.getF16Type());
}

//===----------------------------------------------------------------------===//
// Rounding
//===----------------------------------------------------------------------===//

static Value expandRoundEven(LaneBuilder &b, math::RoundEvenOp op) {
  Value x = op.getOperand();
  if (isHalf(x.getType()))
    return {};
  // Floats of at least this magnitude are whole numbers.
  double whole = getLaneWidth(x) == 32 ? 0x1p23 : 0x1p52;
  Value size = magnitude(b, x);
  Value rounded = withSignOf(b, b.sub(b.add(size, whole), whole), x);
  return b.select(b.less(size, whole), rounded, x);
}

static Value expandFloor(LaneBuilder &b, math::FloorOp op) {
  Value nearest = b.createOrFold<math::RoundEvenOp>(op.getOperand());
  return b.select(b.greater(nearest, op.getOperand()), b.sub(nearest, 1),
                  nearest);
}

static Value expandCeil(LaneBuilder &b, math::CeilOp op) {
  return b.neg(b.createOrFold<math::FloorOp>(b.neg(op.getOperand())));
}

static Value expandTrunc(LaneBuilder &b, math::TruncOp op) {
  Value x = op.getOperand();
  return withSignOf(b, b.createOrFold<math::FloorOp>(magnitude(b, x)), x);
}

static Value expandRoundAway(LaneBuilder &b, math::RoundOp op) {
  Value size = magnitude(b, op.getOperand());
  Value below = b.createOrFold<math::FloorOp>(size);
  Value rounded =
      b.select(b.less(b.sub(size, below), 0.5), below, b.add(below, 1));
  return withSignOf(b, rounded, op.getOperand());
}

//===----------------------------------------------------------------------===//
// Fused multiply-adds
//===----------------------------------------------------------------------===//

/// Upstream lowers `vector.fma` to `llvm.fmuladd`, which LLVM may split.
static Value insistOnFusing(LaneBuilder &b, vector::FMAOp op) {
  return math::FmaOp::create(b, op.getLhs(), op.getRhs(), op.getAcc());
}

/// The product is exact in `wide`. Rounding the sum to odd there keeps the
/// second rounding from seeing a false tie.
static Value emulateFma(LaneBuilder &b, math::FmaOp op, Type wide) {
  auto widen = [&](Value x) { return b.resizeFloat(x, wide); };
  Value factor = widen(op.getA());
  Value product = b.mul(factor, widen(op.getB())), addend = widen(op.getC());
  Value sum = b.add(product, addend);
  Value addendPart = b.sub(sum, product);
  Value productError = b.sub(product, b.sub(sum, addendPart));
  Value error = b.add(productError, b.sub(addend, addendPart));

  Value bits = b.bits(sum);
  Value towardZero = b.add(bits, b.signMask(b.bitXor(bits, b.bits(error))));
  Value odd = b.bitcast(b.bitOr(towardZero, 1), wide);
  Value inexact = b.greater(magnitude(b, error), 0.0);
  return b.resizeFloat(b.select(inexact, odd, sum),
                       getElementTypeOrSelf(op.getType()));
}

static Value expandHalfFma(LaneBuilder &b, math::FmaOp op) {
  return isHalf(op.getType()) ? emulateFma(b, op, b.getF32Type()) : Value();
}

static Value expandFloatFma(LaneBuilder &b, math::FmaOp op) {
  return getLaneWidth(op.getType()) == 32 ? emulateFma(b, op, b.getF64Type())
                                          : Value();
}

void lanewise::populateFloatEmulation(RewritePatternSet &patterns,
                                      const CodegenOptions &options) {
  addRewrite(patterns, insistOnFusing);
  if (!options.neon || !options.halfFloat) {
    patterns.add<PromoteHalf>(patterns.getContext(), /*benefit=*/2);
    addRewrite(patterns, expandHalfFma);
  }
  if (options.neon)
    return;
  addRewrite(patterns, expandHalfToFloat);
  addRewrite(patterns, expandFloatToHalf);
  addRewrite(patterns, expandRoundEven);
  addRewrite(patterns, expandFloor);
  addRewrite(patterns, expandCeil);
  addRewrite(patterns, expandTrunc);
  addRewrite(patterns, expandRoundAway);
  if (!options.hostFMA)
    addRewrite(patterns, expandFloatFma);
}
