//===- Unary.cpp - Bodies of the elementwise ops of one operand -----------===//

#include "Lowerings.h"

#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/LW/Attributes.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace lanewise::lw {

//===----------------------------------------------------------------------===//
// Quantized functions
//===----------------------------------------------------------------------===//

/// Tables cover the whole storage, even of a type with a narrow range.
static fixed::Quantization getTableDomain(Type type) {
  fixed::Quantization domain = getQuantization(type);
  int32_t count = 1 << getStorageBits(type);
  domain.lowest = isUnsigned(type) ? 0 : -count / 2;
  domain.highest = domain.lowest + count - 1;
  return domain;
}

/// Looks `x` up in a table that starts at its lowest value.
static Scalar lookUpStored(Operation *op, Scalar x, fixed::Table table) {
  // lwk.lookup reads its index as unsigned.
  if (!isUnsigned(op->getOperand(0).getType()))
    std::ranges::rotate(table, table.begin() + std::ssize(table) / 2);
  return lookUp(x, table, getStorageBits(op->getResult(0).getType()));
}

static Scalar applyTable(Operation *op, Scalar x,
                         const fixed::RealFunction &function) {
  Type input = op->getOperand(0).getType(), result = op->getResult(0).getType();
  fixed::Quantization from = getTableDomain(input);
  if (getStorageBits(input) == 8 || getStorageBits(result) == 8)
    return lookUpStored(
        op, x, fixed::tabulate(function, from, getQuantization(result)));
  fixed::Table knots =
      fixed::tabulateSegments(function, from, getTableDomain(result));
  return saturate(interpolate(x, knots, isUnsigned(result),
                              /*hasSignedPosition=*/!isUnsigned(input)),
                  result);
}

static bool takesLogisticTable(Operation *op) {
  auto isSymmetric16 = [](Type type) {
    return isQuantized(type) && getStorageBits(type) == 16 &&
           !isUnsigned(type) && getZeroPoint(type) == 0;
  };
  Type result = op->getResult(0).getType();
  return isSymmetric16(op->getOperand(0).getType()) && isSymmetric16(result) &&
         getScale(result) == 0x1p-15F;
}

/// LiteRT's 16-bit sigmoid and tanh. LiteRT interpolates a table at |x|, and
/// mirrors the result for a negative input. Here negative inputs have table
/// segments of their own, and the mirroring is a bitwise complement.
static Scalar applyLogisticTable(Operation *op, Scalar x, bool isTanh) {
  auto [multiplier, shift] =
      fixed::getLogisticScaling(getScale(op->getOperand(0).getType()), isTanh);
  fixed::Table knots = fixed::getLogisticTable();
  // Past the end, a sigmoid stays a step lower, which changes nothing in the
  // last segment.
  knots.back() -= isTanh ? 0 : 1;
  int bits = isTanh ? 8 : 9;
  int64_t end = std::ssize(knots) << bits;
  int64_t factor = std::min<int64_t>(multiplier, end << shift);
  // Flat segments extend the table to twice its length. The input needs a clamp
  // only if it can reach beyond that.
  int64_t largest = 1 << 15;
  if (largest * factor >> shift >= (2 * end) - 1) {
    largest = llvm::divideCeilSigned(end << shift, factor);
    x = clamp(x, -largest, largest);
  }
  auto reach =
      int64_t(llvm::NextPowerOf2(((largest * factor >> shift) + 1) >> bits));
  auto getKnot = [&](int64_t index) {
    return knots[std::min(std::abs(index), std::ssize(knots) - 1)];
  };
  // A tanh is centred on zero. A sigmoid is halved at the end, with rounding.
  int32_t offset = isTanh ? -(1 << 15) : 1, mirroredOffset = isTanh ? -1 : -2;
  fixed::Table begins, rises;
  for (int64_t entry = 0; entry < 2 * reach; ++entry) {
    int64_t index = entry < reach ? entry : entry - (2 * reach);
    begins.push_back(getKnot(index) + offset +
                     (index < 0 ? mirroredOffset : 0));
    rises.push_back(getKnot(index + 1) - getKnot(index));
  }

  Builder &builder = x.getBuilder();
  Scalar position = shiftRightNearest(x.toInteger(32) * factor, shift);
  Scalar segment = (position >> bits).toInteger(16);
  auto [begin, rise] =
      lookUpSegment(segment & ((2 * reach) - 1), begins, rises);
  Scalar fraction = (position.toInteger(16) << (15 - bits)) & INT16_MAX;
  Scalar result =
      (begin + x.like(builder.mulHigh(rise, fraction, /*rounding=*/isTanh))) ^
      builder.signMask(segment);
  return saturate(isTanh ? result
                         : x.like(builder.shr(result, 1, /*isUnsigned=*/true)),
                  op->getResult(0).getType());
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// A function with `formula` for floats, which is given an f32, and `exact` for
/// the tables of quantized types.
static Scalar lowerFunction(Operation *op, Scalar x,
                            function_ref<Scalar(Scalar)> formula,
                            function_ref<double(double)> exact) {
  if (x.isFloat())
    return formula(x.toF32()).toFloat(x.getType());
  return applyTable(
      op, x, [&](float real) { return static_cast<float>(exact(real)); });
}

template <typename OpType, typename MathOp, double (*exact)(double)>
static Scalar lowerMath(OpType op, Scalar x) {
  return lowerFunction(
      op, x, [](Scalar v) { return v.apply<MathOp>(); }, exact);
}

/// For functions that round correctly in any float type.
template <typename OpType, typename MathOp, double (*exact)(double)>
static Scalar lowerExactMath(OpType op, Scalar x) {
  return x.isFloat() ? x.apply<MathOp>()
                     : lowerMath<OpType, MathOp, exact>(op, x);
}

static Scalar lowerReciprocal(ReciprocalOp op, Scalar x) {
  if (x.isFloat())
    return x.like(1) / x;
  return applyTable(op, x, [](float real) { return 1 / real; });
}

static Scalar lowerSqrt(SqrtOp op, Scalar x) {
  if (x.isFloat())
    return x.apply<math::SqrtOp>();
  Scalar root = dequantize(x, op.getInput().getType()).apply<math::SqrtOp>();
  return store(
      roundToInteger(root / getScale(op.getType()), Rounding::TowardZero),
      op.getType());
}

static float getReal(int64_t stored, Type type) {
  return getScale(type) * static_cast<float>(stored - getZeroPoint(type));
}

static Scalar lowerRsqrt(RsqrtOp op, Scalar x) {
  if (x.isFloat()) {
    Scalar root = x.apply<math::SqrtOp>();
    return x.like(1) / root;
  }
  Type input = op.getInput().getType(), result = op.getType();
  if (getStorageBits(input) > 8 || getStorageBits(result) > 8)
    return applyTable(op, x, [&](float real) {
      return real > 0 ? 1 / std::sqrt(real)
                      : getReal(getStorageMax(result), result);
    });

  constexpr int kFractionBits = 20;
  x = center(x, input);
  auto [mantissa, exponent] = inverseSquareRoot(x);
  Scalar inverse =
      rescale(x.like(1), 1, mantissa, exponent + kFractionBits, kFractionBits)
          .value;
  auto toResult =
      Multiplier::get(1.0 / (std::sqrt(getScale(input)) * getScale(result)));
  toResult.exponent -= kFractionBits;
  if (toResult.exponent < -31)
    toResult = {};
  Scalar stored = store(rescale(inverse, 1 << kFractionBits, toResult), result);
  return select(lessOrEqual(x, 0), getStorageMax(result), stored);
}

static Scalar lowerExp(ExpOp op, Scalar x) {
  // Nothing magnifies this exponential's error, so `afn` allows the cheapest
  // approximation.
  auto formula = [](Scalar v) {
    return v.emit<math::ExpOp>(v.getValue(), arith::FastMathFlags::afn);
  };
  return lowerFunction(op, x, formula, [](double v) { return std::exp(v); });
}

static Scalar lowerLog(LogOp op, Scalar x) {
  return lowerFunction(
      op, x, [](Scalar v) { return v.apply<math::LogOp>(); },
      [&](double v) {
        return v > 0 ? std::log(v)
                     : getReal(getStorageMin(op.getType()), op.getType());
      });
}

/// The flag lets the code generator merge the exponential with the division.
static Scalar divideByOnePlusExp(Operand numerator, Scalar x) {
  Scalar divisor = x.apply<math::ExpOp>() + 1;
  return x.emit<arith::DivFOp>(x.like(numerator).getValue(), divisor.getValue(),
                               arith::FastMathFlags::afn);
}

static Scalar lowerSigmoid(SigmoidOp op, Scalar x) {
  if (takesLogisticTable(op))
    return applyLogisticTable(op, x, /*isTanh=*/false);
  if (!x.isFloat())
    return applyTable(op, x, [](float real) {
      return 1 / (1 + static_cast<float>(std::exp(double{-real})));
    });
  return divideByOnePlusExp(1, -x.toF32()).toFloat(x.getType());
}

static Scalar lowerTanh(TanhOp op, Scalar x) {
  if (takesLogisticTable(op))
    return applyLogisticTable(op, x, /*isTanh=*/true);
  return lowerMath<TanhOp, math::TanhOp, std::tanh>(op, x);
}

static Scalar lowerElu(EluOp op, Scalar x) {
  float alpha = op.getAlpha().convertToFloat();
  return lowerFunction(
      op, x,
      [&](Scalar v) {
        Scalar curve = v.apply<math::ExpM1Op>();
        // The expansion of `expm1` drops a subnormal's last bit, which a large
        // `alpha` would magnify. For so small a value, it is the value itself.
        if (std::abs(alpha) > 4)
          curve = select(greater(v, -0x1p-100), v, curve);
        curve = curve * alpha;
        return select(less(v, 0), curve, v);
      },
      [&](double v) { return v < 0 ? alpha * std::expm1(v) : v; });
}

/// GELU is max(x, 0) less a bump, which is |x| times the probability that a
/// normal variable exceeds |x|. The eighth root of that probability is smooth
/// enough for a polynomial.
static Scalar approximateGelu(Scalar x, bool fast) {
  // These coefficients minimize the error in the bump, to 1.1e-7 and 1.5e-6.
  // |x| is clamped where the bump is below 1e-9.
  static constexpr double fine[] = {
      -0x1.39e772p-22, 0x1.f24b68p-18, -0x1.f69d78p-15,
      0x1.1634bcp-15,  0x1.8aeb5ep-10, -0x1.6183a2p-11,
      -0x1.058b22p-5,  -0x1.769c78p-4, 0x1.d5818ep-1};
  static constexpr double coarse[] = {-0x1.9088dcp-13, 0x1.fca95ap-10,
                                      -0x1.236fbcp-10, -0x1.03ce34p-5,
                                      -0x1.76c58ap-4,  0x1.d581b4p-1};
  ArrayRef<double> coefficients = fast ? ArrayRef(coarse) : ArrayRef(fine);
  auto multiplyAdd = [&](Scalar a, Scalar b, Scalar c) {
    return x.emit<math::FmaOp>(a.getValue(), b.getValue(), c.getValue());
  };
  Scalar size = minimum(absolute(x), fast ? 6 : 6.5),
         tail = x.like(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    tail = multiplyAdd(tail, size, x.like(coefficient));
  for (int power = 1; power < 8; power *= 2)
    tail = tail * tail;
  Scalar negated = -size;
  // Computing max(x, 0) as |x| / 2 + x / 2 gives NaN for minus infinity, as the
  // product in GELU's definition does.
  Scalar ramp =
      fast ? maximum(x, 0) : multiplyAdd(absolute(x), x.like(0.5), x * 0.5);
  return multiplyAdd(negated, tail, ramp);
}

/// The tables round each step to f32, as LiteRT's do.
static Scalar lowerGelu(GeluOp op, Scalar x) {
  using namespace std::numbers;
  if (!op.getApproximate())
    return lowerFunction(
        op, x,
        [&](Scalar v) {
          return approximateGelu(v, CodegenOptions::lookup(op).fast);
        },
        [](double v) {
          auto x = static_cast<float>(v);
          return double{
              x / 2 *
              static_cast<float>(std::erfc(double{x * (-sqrt2_v<float> / 2)}))};
        });
  // (1 + tanh(u)) / 2 is the sigmoid of 2u, which does not cancel.
  constexpr double kLinear = -2 * sqrt2 * inv_sqrtpi,
                   kCubic = kLinear * 0.044715;
  return lowerFunction(
      op, x,
      [](Scalar v) {
        return divideByOnePlusExp(v, (v * v * kCubic + kLinear) * v);
      },
      [](double v) {
        auto x = static_cast<float>(v);
        float u = static_cast<float>(sqrt2 * inv_sqrtpi) *
                  (x + 0.044715F * x * x * x);
        return double{x / 2 * (1 + static_cast<float>(std::tanh(double{u})))};
      });
}

static Scalar lowerHardSwish(HardSwishOp op, Scalar x) {
  if (x.isFloat())
    return x * clamp(x + 3, 0, 6) / 6;
  Type input = op.getInput().getType();
  fixed::Quantization from = getTableDomain(input),
                      to = getQuantization(op.getType());
  if (getStorageBits(input) == 8 && getStorageBits(op.getType()) == 8 &&
      fixed::hasFixedPointHardSwish(from, to))
    return lookUpStored(op, x, fixed::tabulateHardSwish(from, to));
  return applyTable(op, x, [](float real) {
    return real * std::clamp(real + 3, 0.0F, 6.0F) / 6;
  });
}

//===----------------------------------------------------------------------===//
// Piecewise linear ops
//===----------------------------------------------------------------------===//

/// Multiplies a centered input by `slope`, and rescales it to the result's
/// scale.
static Steps rescaleToResult(Operation *op, Scalar centered, float slope = 1) {
  Type input = op->getOperand(0).getType();
  float from = getScale(input), to = getScale(op->getResult(0).getType());
  return rescale(centered, getMagnitude(input),
                 Multiplier::get(op->hasAttr(f64RatioAttrName)
                                     ? double{from} * slope / to
                                     : from * slope / to));
}

static Scalar lowerAbs(AbsOp op, Scalar x) {
  Type input = op.getInput().getType();
  if (!isQuantized(input))
    return isUnsigned(input) ? x : absolute(x);
  return store(rescaleToResult(op, absolute(center(x, input))), op.getType());
}

static Scalar lowerNeg(NegOp op, Scalar x) {
  Type input = op.getInput().getType();
  if (!isQuantized(input))
    return -x;
  return store(rescaleToResult(op, -center(x, input)), op.getType());
}

static Scalar lowerNot(NotOp op, Scalar x) {
  return isBool(op.getType()) ? storeBool(equal(x, 0)) : x ^ -1;
}

static Scalar lowerLeakyRelu(LeakyReluOp op, Scalar x) {
  float alpha = op.getAlpha().convertToFloat();
  if (x.isFloat()) {
    Scalar scaled = x * alpha;
    return select(greater(x, 0), x, scaled);
  }
  x = center(x, op.getInput().getType());
  bool negate = op.getNegateLast() && alpha < 0;
  Steps positive = rescaleToResult(op, x);
  Steps negative = rescaleToResult(op, x, negate ? -alpha : alpha);
  if (negate)
    negative.value = -negative.value;
  return store({select(less(x, 0), negative.value, positive.value),
                positive.large || negative.large},
               op.getType());
}

/// The stored value of a clamp's bound, which is whole if `type` is plain.
static int64_t getStoredBound(double bound, Type type) {
  if (isQuantized(type))
    return getQuantization(type).store(static_cast<float>(bound) /
                                       getScale(type));
  if (bound >= static_cast<double>(getStorageMax(type)))
    return getStorageMax(type);
  return static_cast<int64_t>(
      std::max(bound, static_cast<double>(getStorageMin(type))));
}

static Value lowerClamp(Builder &builder, ClampOp op, ValueRange operands) {
  Type input = op.getInput().getType(), result = op.getType();
  double low = op.getLowerBound(), high = op.getUpperBound();
  if (isFloat(result))
    return mapElements(builder, operands[0],
                       [&](Scalar x) { return clamp(x, low, high); });
  int64_t lowest = getStoredBound(isQuantized(result) ? low : std::ceil(low),
                                  result),
          highest = getStoredBound(
              isQuantized(result) ? high : std::floor(high), result);
  bool rescales = !haveSameElements(input, result);
  // Most quantized activations do no more than their producer's saturation.
  // Bounds with no integer between them come out crossed.
  if (!rescales && lowest <= highest &&
      static_cast<uint64_t>(highest) - lowest ==
          llvm::maxUIntN(getStorageBits(result)))
    return operands[0];
  return mapElements(builder, operands[0], [&](Scalar x) {
    if (rescales)
      x = store(rescaleToResult(op, center(x, input)), result);
    x = maximum(x, lowest, isUnsigned(result));
    return minimum(x, highest, isUnsigned(result));
  });
}

void addUnaryLowerings(Lowerings &lowerings) {
  lowerings.add(lowerSqrt);
  lowerings.add(lowerExactMath<FloorOp, math::FloorOp, std::floor>);
  lowerings.add(lowerExactMath<CeilOp, math::CeilOp, std::ceil>);
  lowerings.add(lowerExactMath<RoundOp, math::RoundEvenOp, std::nearbyint>);
  lowerings.add(lowerExp);
  lowerings.add(lowerLog);
  lowerings.add(lowerMath<ErfOp, math::ErfOp, std::erf>);
  lowerings.add(lowerMath<SinOp, math::SinOp, std::sin>);
  lowerings.add(lowerMath<CosOp, math::CosOp, std::cos>);
  lowerings.add(lowerReciprocal);
  lowerings.add(lowerRsqrt);
  lowerings.add(lowerSigmoid);
  lowerings.add(lowerTanh);
  lowerings.add(lowerElu);
  lowerings.add(lowerGelu);
  lowerings.add(lowerHardSwish);
  lowerings.add(lowerAbs);
  lowerings.add(lowerNeg);
  lowerings.add(lowerNot);
  lowerings.add(lowerLeakyRelu);
  lowerings.add(lowerClamp);
}

} // namespace lanewise::lw
