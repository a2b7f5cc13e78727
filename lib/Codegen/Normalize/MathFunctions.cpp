//===- MathFunctions.cpp - Functions that kernels lack --------------------===//
//
// Each becomes a formula of functions that kernels have. Upstream's own
// formulas cancel near zero, overflow early, or miss the special cases of C.
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "lanewise/Support/ArcTangent.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"

#include <bit>
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace lanewise;

using Operand = LaneBuilder::Operand;

/// Beyond this, `x² ± 1` is `x²` in f32.
static constexpr double large = 1 << 14;

static Value divide(LaneBuilder &b, Value x, Operand y) {
  return b.binary<arith::DivFOp>(x, y);
}

static Value absolute(LaneBuilder &b, Value x) {
  return b.createOrFold<math::AbsFOp>(x);
}

static Value withSignOf(LaneBuilder &b, Value magnitude, Value x) {
  return b.createOrFold<math::CopySignOp>(magnitude, x);
}

static Value isPositiveAndFinite(LaneBuilder &b, Value x) {
  Value isPositive = b.greater(x, 0);
  return b.bitAnd(isPositive, b.less(x, HUGE_VAL));
}

/// `e^|x| / 2`, from its square root, since `e^|x|` overflows sooner.
static Value buildHalfExponential(LaneBuilder &b, Value x) {
  Value root = b.createOrFold<math::ExpOp>(b.mul(absolute(b, x), 0.5));
  return b.mul(b.mul(root, 0.5), root);
}

static Value buildSinh(LaneBuilder &b, Value x) {
  Value lost = b.createOrFold<math::ExpM1Op>(b.mul(absolute(b, x), -2));
  return withSignOf(b, b.mul(buildHalfExponential(b, x), lost), x);
}

static Value buildCosh(LaneBuilder &b, Value x) {
  Value half = buildHalfExponential(b, x);
  return b.add(half, divide(b, b.get(x.getType(), 0.25), half));
}

/// `log(1 + excess)`, or `log(2 x)` for an `x` so large that `excess` may have
/// overflowed.
static Value buildArea(LaneBuilder &b, Value x, Value excess) {
  Value isLarge = b.greater(x, large);
  Value log =
      b.createOrFold<math::Log1pOp>(b.select(isLarge, b.sub(x, 1), excess));
  return b.select(isLarge, b.add(log, std::numbers::ln2), log);
}

static Value buildAsinh(LaneBuilder &b, Value x) {
  Value size = absolute(b, x), square = b.mul(size, size);
  Value root = b.createOrFold<math::SqrtOp>(b.add(square, 1));
  Value excess = b.add(size, divide(b, square, b.add(root, 1)));
  return withSignOf(b, buildArea(b, size, excess), x);
}

static Value buildAcosh(LaneBuilder &b, Value x) {
  Value below = b.sub(x, 1), low = b.createOrFold<math::SqrtOp>(below);
  Value high = b.createOrFold<math::SqrtOp>(b.add(x, 1));
  return buildArea(b, x, b.add(below, b.mul(low, high)));
}

static Value buildAtanh(LaneBuilder &b, Value x) {
  Value size = absolute(b, x), rest = b.sub(b.get(x.getType(), 1), size);
  Value log = b.createOrFold<math::Log1pOp>(divide(b, b.add(size, size), rest));
  return withSignOf(b, b.mul(log, 0.5), x);
}

static Value buildAtan2(LaneBuilder &b, Value y, Value x) {
  Value rise = absolute(b, y), run = absolute(b, x),
        isSteep = b.greater(rise, run);
  Value small = b.select(isSteep, run, rise),
        big = b.select(isSteep, rise, run);
  // Two zeros have the slope 0, and two infinities 1.
  Value slope = divide(b, small, big);
  Value tie = b.select(b.greater(big, 0), b.get(x.getType(), 1), big);
  Value t = b.select(b.equal(small, big), tie, slope), square = b.mul(t, t);
  Value series = b.get(x.getType(), arcTangentCoefficients[0]);
  for (double coefficient : llvm::drop_begin(arcTangentCoefficients))
    series = b.add(b.mul(series, square), coefficient);
  Value angle = b.add(t, b.mul(b.mul(t, square), series));
  auto mirrorIf = [&](Value condition, double sum) {
    angle = b.select(condition, b.sub(b.get(x.getType(), sum), angle), angle);
  };
  mirrorIf(isSteep, std::numbers::pi / 2);
  mirrorIf(b.less(b.bits(x), 0), std::numbers::pi);
  return withSignOf(b, angle, y);
}

static Value buildAtan(LaneBuilder &b, Value x) {
  return buildAtan2(b, x, b.get(x.getType(), 1));
}

/// `sqrt(1 - x²)`.
static Value buildOtherLeg(LaneBuilder &b, Value x) {
  Value rest = b.sub(b.get(x.getType(), 1), x);
  return b.createOrFold<math::SqrtOp>(b.mul(rest, b.add(x, 1)));
}

static Value buildAsin(LaneBuilder &b, Value x) {
  return buildAtan2(b, x, buildOtherLeg(b, x));
}

static Value buildAcos(LaneBuilder &b, Value x) {
  return buildAtan2(b, buildOtherLeg(b, x), x);
}

static Value buildTan(LaneBuilder &b, Value x) {
  Value sine = b.createOrFold<math::SinOp>(x);
  return divide(b, sine, b.createOrFold<math::CosOp>(x));
}

/// A step of Newton's method removes the error of `exp(log(x) / 3)`.
static Value buildCbrt(LaneBuilder &b, Value x) {
  Value size = absolute(b, x);
  Value guess = b.createOrFold<math::ExpOp>(
      b.mul(b.createOrFold<math::LogOp>(size), 1.0 / 3));
  Value error = b.sub(divide(b, size, b.mul(guess, guess)), guess);
  Value root = withSignOf(b, b.add(guess, b.mul(error, 1.0 / 3)), x);
  return b.select(isPositiveAndFinite(b, size), root, x);
}

/// Exact for whole numbers.
static Value buildExp2(LaneBuilder &b, Value x) {
  x = b.binary<arith::MinimumFOp>(b.binary<arith::MaximumFOp>(x, -160), 160);
  Value whole = b.createOrFold<math::RoundEvenOp>(x);
  Value power =
      b.createOrFold<math::ExpOp>(b.mul(b.sub(x, whole), std::numbers::ln2));
  // Two to the whole part may be no normal number, but two to half of it is.
  Value half = b.createOrFold<math::RoundEvenOp>(b.mul(whole, 0.5));
  for (Value part : {half, b.sub(whole, half)}) {
    // The sum has the exponent field in its low bits.
    Value field = b.bits(b.add(part, 0x1.8p23 + 127));
    power = b.mul(power, b.bitcast(b.shl(field, 23), x.getType()));
  }
  return power;
}

/// Exact for powers of two: x = m 2^e, with m in [sqrt(1/2), sqrt(2)).
static Value buildLog2(LaneBuilder &b, Value x) {
  Value isSubnormal = b.less(x, 0x1p-126);
  Value bits = b.bits(b.select(isSubnormal, b.mul(x, 0x1p24), x));
  Value e = b.shr(
      b.sub(bits, std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2)),
      23);
  Value m = b.bitcast(b.sub(bits, b.shl(e, 23)), x.getType());
  Value log =
      b.createOrFold<math::LogOp>(b.select(isPositiveAndFinite(b, x), m, x));
  Value whole = b.createOrFold<arith::SIToFPOp>(
      x.getType(), b.select(isSubnormal, b.sub(e, 24), e));
  return b.add(b.mul(log, std::numbers::log2e), whole);
}

static Value buildLog10(LaneBuilder &b, Value x) {
  return b.mul(b.createOrFold<math::LogOp>(x), std::numbers::log10e);
}

/// Long division: each round subtracts a multiple of `y * 2^shift`. Such a
/// multiple has at most 24 + 29 bits, so in f64 every step is exact.
static Value expandRemainder(LaneBuilder &b, arith::RemFOp op) {
  constexpr int bitsPerRound = 28;
  constexpr double rounder = 0x1.8p52;
  if (!op.getType().isF16() && !op.getType().isF32())
    return {};
  const llvm::fltSemantics &format =
      cast<FloatType>(op.getType()).getFloatSemantics();
  APFloat least = APFloat::getSmallest(format);
  if (auto known = matchFloat(op.getRhs()); known && std::isnormal(*known))
    least = APFloat(*known);
  int quotientBits = APFloat::semanticsMaxExponent(format) + 1 - ilogb(least);

  Type f32 = b.getF32Type(), f64 = b.getF64Type();
  Value x = b.resizeFloat(op.getLhs(), f32), xSize = absolute(b, x);
  Value rest = b.resizeFloat(xSize, f64);
  Value ySize = absolute(b, b.resizeFloat(op.getRhs(), f32));
  Value divisor = b.resizeFloat(ySize, f64);
  Value inverse = divide(b, b.get(f64, 1), divisor);
  for (int shift = (quotientBits - 1) / bitsPerRound * bitsPerRound; shift >= 0;
       shift -= bitsPerRound) {
    Value quotient = b.mul(rest, b.mul(inverse, std::ldexp(1.0, -shift)));
    quotient = b.sub(b.add(quotient, rounder), rounder);
    rest = b.sub(rest, b.mul(quotient, b.mul(divisor, std::ldexp(1.0, shift))));
  }
  Value isNegative = b.less(rest, 0);
  rest = b.select(isNegative, b.add(rest, divisor), rest);
  Value remainder = withSignOf(b, b.resizeFloat(rest, f32), x);
  // A small dividend passes through, also when the divisor is infinite.
  return b.resizeFloat(b.select(b.less(xSize, ySize), x, remainder),
                       op.getType());
}

/// Computes an `Op` of f16 or f32 by `formula`, in f32.
template <typename Op, typename... Values>
static void addFormula(RewritePatternSet &patterns,
                       Value (*formula)(LaneBuilder &, Values...)) {
  addRewrite<Op>(patterns, [formula](LaneBuilder &b, Op op) -> Value {
    if (!op.getType().isF16() && !op.getType().isF32())
      return {};
    std::array<Value, sizeof...(Values)> operands;
    for (auto [wide, own] : llvm::zip_equal(operands, op->getOperands()))
      wide = b.resizeFloat(own, b.getF32Type());
    return b.resizeFloat(
        std::apply([&](auto... all) { return formula(b, all...); }, operands),
        op.getType());
  });
}

void lanewise::populateMathFunctionPatterns(RewritePatternSet &patterns) {
  addFormula<math::AcosOp>(patterns, buildAcos);
  addFormula<math::AcoshOp>(patterns, buildAcosh);
  addFormula<math::AsinOp>(patterns, buildAsin);
  addFormula<math::AsinhOp>(patterns, buildAsinh);
  addFormula<math::AtanOp>(patterns, buildAtan);
  addFormula<math::Atan2Op>(patterns, buildAtan2);
  addFormula<math::AtanhOp>(patterns, buildAtanh);
  addFormula<math::CbrtOp>(patterns, buildCbrt);
  addFormula<math::CoshOp>(patterns, buildCosh);
  addFormula<math::Exp2Op>(patterns, buildExp2);
  addFormula<math::Log10Op>(patterns, buildLog10);
  addFormula<math::Log2Op>(patterns, buildLog2);
  addFormula<math::SinhOp>(patterns, buildSinh);
  addFormula<math::TanOp>(patterns, buildTan);
  addRewrite(patterns, expandRemainder);
  math::populateExpansionPatterns(patterns, {"clampf", "fpowi"});
}
