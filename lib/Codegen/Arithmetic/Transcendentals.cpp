//===- Transcendentals.cpp - Transcendental functions as polynomials ------===//
//
// Upstream's polynomials serve where they are accurate and short. The bounds
// are in docs/numerics.md.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Dialect/Kernel/Hints.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"

#include <bit>
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace lanewise;

using Operand = LaneBuilder::Operand;

/// Fused in f32. No target but AArch64 is known to fuse f64.
static Value multiplyAdd(LaneBuilder &b, Value x, Operand y, Operand z) {
  if (getLaneWidth(x) == 64)
    return b.add(b.mul(x, y), z);
  Value factor = b.get(x.getType(), y);
  return b.createOrFold<math::FmaOp>(x, factor, b.get(x.getType(), z));
}

/// The coefficients start with the highest power's.
static Value evaluate(LaneBuilder &b, Value x, ArrayRef<double> coefficients) {
  Value sum = b.get(x.getType(), coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = multiplyAdd(b, sum, x, coefficient);
  return sum;
}

static Value nearestWhole(LaneBuilder &b, Value x) {
  return b.createOrFold<math::RoundEvenOp>(x);
}

/// NaN propagates.
static Value limit(LaneBuilder &b, Value x, double low, double high) {
  return b.binary<arith::MinimumFOp>(b.binary<arith::MaximumFOp>(x, low), high);
}

static Value expandRsqrt(LaneBuilder &b, math::RsqrtOp op) {
  Value root = b.createOrFold<math::SqrtOp>(op.getOperand());
  return b.binary<arith::DivFOp>(b.get(op.getType(), 1), root);
}

/// Adding this to a small f32 rounds it, and leaves in the low bits the
/// exponent field of two to that power.
static constexpr double wholeRounder = 0x1.8p23 + 127;

static Value toPowerOfTwo(LaneBuilder &b, Value rounded) {
  return b.bitcast(b.shl(b.bits(rounded), 23), b.getF32Type());
}

/// Splits x into n ln 2 + r, where n is nearest to `guide` / ln 2. Returns 2^n
/// and r. With `halved` it is 2^n / 2, which is finite wherever exp(x) is.
static std::pair<Value, Value> reduceExponent(LaneBuilder &b, Value x,
                                              Value guide, bool halved = true) {
  double rounder = halved ? wholeRounder - 1 : wholeRounder;
  constexpr double ln2High = static_cast<float>(std::numbers::ln2);
  Value shifted = multiplyAdd(b, guide, std::numbers::log2e, rounder);
  Value n = b.sub(shifted, rounder);
  Value r = multiplyAdd(b, n, ln2High - std::numbers::ln2,
                        multiplyAdd(b, n, -ln2High, x));
  return {toPowerOfTwo(b, shifted), r};
}

/// With x = n ln 2 + r, it is 2^n expm1(r) + (2^n - 1).
static Value expandExpM1(LaneBuilder &b, math::ExpM1Op op) {
  if (getLaneWidth(op.getType()) != 32)
    return {};
  Value x = limit(b, op.getOperand(), -20, 89);
  auto [halfScale, r] = reduceExponent(b, x, x);
  Value higher = evaluate(
      b, r, {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2});
  Value series = multiplyAdd(b, b.mul(r, r), higher, r);
  Value half = multiplyAdd(b, halfScale, series, b.sub(halfScale, 0.5));
  return b.add(half, half);
}

/// exp(x) for x <= 0, where nothing overflows: 2^n + 2^n r q(r).
static Value buildDecay(LaneBuilder &b, Value x) {
  // At -88, n is -127, whose power of two comes out as zero.
  x = b.binary<arith::MaximumFOp>(x, -88);
  auto [scale, r] = reduceExponent(b, x, x, /*halved=*/false);
  // The least relative error on [-ln 2 / 2, ln 2 / 2], 9.3e-08.
  Value square = b.mul(r, r);
  Value high = multiplyAdd(b, square, 0x1.0fa7fep-7,
                           evaluate(b, r, {0x1.573ab6p-5, 0x1.555a6cp-3}));
  Value q = multiplyAdd(b, high, square,
                        evaluate(b, r, {0x1.fffdc4p-2, 0x1.fffff6p-1}));
  return multiplyAdd(b, b.mul(scale, r), q, scale);
}

/// With x = n ln 2 + r, it is 2^(n - 1) times 2 exp(r). That is shorter than
/// upstream's, but too coarse for the functions that are built on it, so the op
/// must allow an approximation.
static Value expandExp(LaneBuilder &b, math::ExpOp op) {
  if (getLaneWidth(op.getType()) != 32 ||
      !arith::bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
    return {};
  if (op->hasAttr(lwk::notPositiveAttrName))
    return buildDecay(b, op.getOperand());
  // n is nearly rounded up. So 2^(n - 1) is zero only for a result that is
  // about subnormal, and infinite only for one that is too.
  constexpr double bias = 0.48 * std::numbers::ln2;
  Value x = limit(b, op.getOperand(), -87.5, 89);
  auto [halfScale, r] = reduceExponent(b, x, b.add(x, bias));
  // The least relative error on [-0.98 ln 2, 0.02 ln 2], 7.7e-8, in pairs of
  // terms that do not wait for each other.
  Value square = b.mul(r, r);
  Value high = evaluate(b, r, {0x1.864556p-7, 0x1.4759cep-4});
  Value middle = evaluate(b, r, {0x1.54270ep-2, 0x1.ffe94ep-1});
  Value low = evaluate(b, r, {0x1.ffff7p+0, 2});
  Value rest = multiplyAdd(b, high, square, middle);
  return b.mul(multiplyAdd(b, rest, square, low), halfScale);
}

/// y / (exp(x) + 1), with one division. The exponential of the remainder is a
/// Pade quotient p / q, so the whole is y q / (2^n p + q).
static Value expandLogistic(LaneBuilder &b, arith::DivFOp op) {
  auto sum = op.getRhs().getDefiningOp<arith::AddFOp>();
  auto power = sum ? sum.getLhs().getDefiningOp<math::ExpOp>() : nullptr;
  if (!power || matchFloat(sum.getRhs()) != 1 ||
      getLaneWidth(op.getType()) != 32 ||
      !arith::bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
    return {};
  Value x = limit(b, power.getOperand(), -87, 89);
  auto [scale, r] = reduceExponent(b, x, x, /*halved=*/false);
  // This keeps p and q high between 1 and 2, where rounding costs least.
  constexpr double size = 1.625;
  Value square = b.mul(r, r);
  Value even = evaluate(b, square, {size / 10, size});
  Value odd = b.mul(evaluate(b, square, {size / 120, size / 2}), r);
  Value q = b.sub(even, odd);
  return b.mul(
      b.binary<arith::DivFOp>(q, multiplyAdd(b, b.add(even, odd), scale, q)),
      op.getLhs());
}

/// The sine of x + 2 pi `turns`, for any f32.
static Value buildSine(LaneBuilder &b, Value x, double turns) {
  if (getLaneWidth(x) != 32)
    return {};
  // 1 / (2 pi) in pieces of 29 bits, whose products with an f32 are exact in
  // f64. Whole turns drop out of each before they can cost precision.
  Value wide = b.resizeFloat(x, b.getF64Type());
  Value sum = b.get(wide.getType(), turns);
  for (double piece : {0x145F306Dp-31, 0x19391054p-60, 0x14FE13ABp-89,
                       0x1D1F534Dp-118, 0x1B81B6C5p-147, 0x5664F10p-176}) {
    Value product = b.mul(wide, piece);
    sum = b.add(sum, b.sub(product, nearestWhole(b, product)));
  }
  sum = b.sub(sum, nearestWhole(b, sum));
  // Mirrors [-1/2, 1/2] into [-1/4, 1/4].
  Value inner = limit(b, sum, -0.25, 0.25);
  Value mirrored = b.sub(inner, b.sub(sum, inner));
  Value r =
      b.resizeFloat(b.mul(mirrored, 2 * std::numbers::pi), b.getF32Type());
  Value square = b.mul(r, r);
  Value higher = evaluate(b, square,
                          {1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880,
                           -1.0 / 5040, 1.0 / 120, -1.0 / 6});
  return limit(b, multiplyAdd(b, b.mul(square, r), higher, r), -1, 1);
}

static Value expandSin(LaneBuilder &b, math::SinOp op) {
  return buildSine(b, op.getOperand(), 0);
}

static Value expandCos(LaneBuilder &b, math::CosOp op) {
  return buildSine(b, op.getOperand(), 0.25);
}

/// The logarithm of a positive, finite f32, as an f64 of about 35 good bits.
static Value buildWideLog(LaneBuilder &b, Value x) {
  // x = m 2^e with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(s).
  Value bits = b.bits(b.resizeFloat(x, b.getF64Type()));
  Value e =
      b.shr(b.sub(bits, std::bit_cast<int64_t>(std::numbers::sqrt2 / 2)), 52);
  Value m = b.bitcast(b.sub(bits, b.shl(e, 52)), b.getF64Type());
  Value below = b.sub(m, 1);
  Value s = b.binary<arith::DivFOp>(below, b.add(m, 1));
  Value series = evaluate(b, b.mul(s, s),
                          {2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2});
  Value exponent =
      b.createOrFold<arith::SIToFPOp>(m.getType(), b.resize(e, 32));
  return multiplyAdd(b, exponent, std::numbers::ln2, b.mul(s, series));
}

/// exp(y log x) for x >= 0. The exponential magnifies the product's error up
/// to 88 times, so the product needs more than an f32.
static Value buildPositivePower(LaneBuilder &b, Value x, Value y) {
  Value product = b.mul(buildWideLog(b, x), b.resizeFloat(y, b.getF64Type()));
  product = limit(b, product, -200, 200);
  Value high = b.resizeFloat(product, b.getF32Type());
  Value low = b.resizeFloat(b.sub(product, b.resizeFloat(high, b.getF64Type())),
                            b.getF32Type());
  // For 0, infinity and NaN, this is the logarithm.
  Value extreme = b.mul(b.sub(x, 1), HUGE_VAL);
  Value isOrdinary = b.bitAnd(b.greater(x, 0), b.less(x, HUGE_VAL));
  Value power = b.createOrFold<math::ExpOp>(
      b.select(isOrdinary, high, b.mul(extreme, y)));
  return b.mul(power, b.add(low, 1));
}

/// The special cases are those of C's pow.
static Value expandPower(LaneBuilder &b, math::PowFOp op) {
  Value x = b.resizeFloat(op.getLhs(), b.getF32Type());
  Value y = b.resizeFloat(op.getRhs(), b.getF32Type());
  auto isWhole = [&](Value v) { return b.equal(nearestWhole(b, v), v); };
  Value size = b.createOrFold<math::AbsFOp>(x);
  Value power = buildPositivePower(b, size, y);
  Value isZeroPower = b.equal(y, 0);
  power = b.select(b.bitOr(b.equal(size, 1), isZeroPower),
                   b.get(x.getType(), 1), power);

  Value odd = b.createOrFold<math::CopySignOp>(power, x);
  Value whole = b.select(isWhole(b.mul(y, 0.5)), power, odd);
  Value isNegative = b.less(x, 0);
  Value undefined = b.bitAnd(isNegative, b.greater(x, -HUGE_VAL));
  Value fractional = b.select(undefined, b.get(x.getType(), NAN), power);
  return b.resizeFloat(b.select(isWhole(y), whole, fractional),
                       getElementTypeOrSelf(op.getType()));
}

/// Upstream's polynomial takes a subnormal for the least normal number.
static void normalizeArgument(math::LogOp op) {
  if (getLaneWidth(op.getType()) != 32)
    return;
  LaneBuilder b(op);
  Value x = op.getOperand(), subnormal = b.less(x, 0x1p-126);
  Value log =
      b.createOrFold<math::LogOp>(b.select(subnormal, b.mul(x, 0x1p24), x));
  op.replaceAllUsesWith(
      b.select(subnormal, b.sub(log, 24 * std::numbers::ln2), log));
  op.erase();
}

static bool isTranscendental(StringRef name) {
  return llvm::is_contained({"math.exp", "math.expm1", "math.log", "math.log1p",
                             "math.tanh", "math.erf", "math.erfc", "math.sin",
                             "math.cos", "math.powf", "math.rsqrt"},
                            name);
}

void lanewise::expandTranscendentals(Operation *root) {
  WalkResult found = root->walk([](Operation *op) {
    return isTranscendental(op->getName().getStringRef())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (!found.wasInterrupted())
    return;

  RewritePatternSet simple(root->getContext());
  populateMathAlgebraicSimplificationPatterns(simple);
  applyRewrites(root, std::move(simple));

  RewritePatternSet composite(root->getContext());
  addRewrite(composite, expandExp);
  addRewrite(composite, expandLogistic);
  addRewrite(composite, expandExpM1);
  addRewrite(composite, expandSin);
  addRewrite(composite, expandCos);
  addRewrite(composite, expandPower);
  addRewrite(composite, expandRsqrt);
  populateMathF32ExpansionPatterns(composite, isTranscendental);
  applyRewrites(root, std::move(composite));
  root->walk(normalizeArgument);

  RewritePatternSet polynomials(root->getContext());
  populateMathPolynomialApproximationPatterns(polynomials, isTranscendental);
  applyRewrites(root, std::move(polynomials));
}
