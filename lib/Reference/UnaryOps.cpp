//===- UnaryOps.cpp - Reference elementwise ops of one operand ------------===//

#include "Evaluate.h"

#include "FixedPoint.h"
#include "lanewise/Dialect/LW/Attributes.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace lanewise::reference {

static bool hasWords(const Tensor &x, const Tensor &out) {
  return x.isQuantized() && x.bits() == 16 && out.bits() == 16;
}

/// Applies a real function: to floats directly, and to quantized values as
/// LiteRT's tables do. Working in f64 keeps the host's libm out of the result.
static void applyFunction(const Tensor &x, Tensor &out,
                          function_ref<double(double)> exact) {
  auto function = [&](float value) { return float(exact(value)); };
  if (out.isFloat())
    return fillReal(out, [&](int64_t i) { return function(x.real(i)); });
  if (hasWords(x, out)) {
    // The table takes signed storage.
    int64_t from = x.element.isUnsigned ? 32768 : 0;
    int64_t to = out.element.isUnsigned ? 32768 : 0;
    InterpolatedFunction table(function, {x.scale(), x.zeroPoint() - from},
                               {out.scale(), out.zeroPoint() - to});
    return fillCentered(out,
                        [&](int64_t i) { return table(x.stored(i) - from); });
  }
  float stepsPerUnit = 1 / out.scale();
  fillCentered(out, [&](int64_t i) {
    return toInteger(std::round(function(x.real(i)) * stepsPerUnit));
  });
}

static void evaluate(lw::ReciprocalOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return 1 / v; });
}

static void evaluate(lw::SqrtOp, const Tensor &x, Tensor &out) {
  if (out.isFloat())
    return fillReal(out, [&](int64_t i) { return std::sqrt(x.real(i)); });
  fillCentered(out, [&](int64_t i) {
    return toInteger(std::trunc(std::sqrt(x.real(i)) / out.scale()));
  });
}

static float dequantize(const Tensor &tensor, int64_t stored) {
  return tensor.scale() * float(stored - tensor.zeroPoint());
}

static void inverseSquareRoot8(const Tensor &x, Tensor &out) {
  constexpr int fractionBits = 20;
  auto rescale = Multiplier::of(1.0 / (std::sqrt(x.scale()) * out.scale()));
  rescale.exponent -= fractionBits;
  fillSaturated(out, [&](int64_t i) {
    if (x.centered(i) <= 0)
      return out.element.max;
    Multiplier inverse = inverseSquareRoot(x.centered(i));
    inverse.exponent += fractionBits;
    return out.zeroPoint() + rescale(inverse(1));
  });
}

static void evaluate(lw::RsqrtOp, const Tensor &x, Tensor &out) {
  if (x.bits() == 8 && out.bits() == 8)
    return inverseSquareRoot8(x, out);
  applyFunction(x, out, [&](double v) {
    if (out.isQuantized() && v <= 0)
      return dequantize(out, out.element.max);
    return 1 / out.roundToElement(float(std::sqrt(v)));
  });
}

static void evaluate(lw::FloorOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::floor(v); });
}

static void evaluate(lw::CeilOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::ceil(v); });
}

static void evaluate(lw::RoundOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::nearbyint(v); });
}

static void evaluate(lw::ExpOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::exp(v); });
}

static void evaluate(lw::LogOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [&](double v) {
    return out.isQuantized() && v <= 0 ? dequantize(out, out.element.min)
                                       : std::log(v);
  });
}

static void evaluate(lw::ErfOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::erf(v); });
}

static void evaluate(lw::SinOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::sin(v); });
}

static void evaluate(lw::CosOp, const Tensor &x, Tensor &out) {
  applyFunction(x, out, [](double v) { return std::cos(v); });
}

/// Whether the types are those of LiteRT's 16-bit LOGISTIC and TANH.
static bool usesLogisticTable(const Tensor &x, const Tensor &out) {
  return hasWords(x, out) && !x.element.isUnsigned && !out.element.isUnsigned &&
         x.zeroPoint() == 0 && out.zeroPoint() == 0 && out.scale() == 0x1p-15F;
}

static void evaluate(lw::SigmoidOp, const Tensor &x, Tensor &out) {
  if (usesLogisticTable(x, out))
    return fillCentered(
        out, [&](int64_t i) { return logistic16(x.stored(i), x.scale()); });
  applyFunction(x, out, [&](double v) {
    // LiteRT's tables round after each step.
    return out.isFloat() ? 1 / (1 + std::exp(-v))
                         : 1 / (1 + float(std::exp(-v)));
  });
}

static void evaluate(lw::TanhOp, const Tensor &x, Tensor &out) {
  if (usesLogisticTable(x, out))
    return fillCentered(
        out, [&](int64_t i) { return tanh16(x.stored(i), x.scale()); });
  applyFunction(x, out, [](double v) { return std::tanh(v); });
}

static void evaluate(lw::EluOp op, const Tensor &x, Tensor &out) {
  double alpha = op.getAlpha().convertToFloat();
  applyFunction(x, out,
                [&](double v) { return v < 0 ? alpha * std::expm1(v) : v; });
}

/// Each step rounds to `Real`.
template <typename Real>
static double gelu(Real v, bool approximate) {
  if (!approximate)
    return v / 2 * Real(std::erfc(double(v * Real(-1 / std::numbers::sqrt2))));
  Real cubic = v + Real(0.044715) * v * v * v;
  return v / 2 *
         (1 + Real(std::tanh(
                  double(Real(std::sqrt(2 / std::numbers::pi)) * cubic))));
}

static void evaluate(lw::GeluOp op, const Tensor &x, Tensor &out) {
  // LiteRT fills its tables in f32.
  applyFunction(x, out, [&](double v) {
    return out.isQuantized() ? gelu(float(v), op.getApproximate())
                             : gelu(v, op.getApproximate());
  });
}

static Multiplier getRatio(mlir::Operation *op, const Tensor &x,
                           const Tensor &out, float slope = 1) {
  if (op->hasAttr(lw::f64RatioAttrName))
    return Multiplier::of(double{x.scale()} * slope / out.scale());
  return Multiplier::of(x.scale() * slope / out.scale());
}

/// Applies a function that commutes with a change of scale.
static void applyHomogeneous(mlir::Operation *op, const Tensor &x, Tensor &out,
                             auto function) {
  if (out.isFloat())
    return fillReal(out, [&](int64_t i) { return function(x.real(i)); });
  if (!out.isQuantized())
    return fillWrapped(out,
                       [&](int64_t i) { return function(Exact(x.stored(i))); });
  auto rescale = getRatio(op, x, out);
  fillCentered(out,
               [&](int64_t i) { return rescale(function(x.centered(i))); });
}

static void evaluate(lw::AbsOp op, const Tensor &x, Tensor &out) {
  applyHomogeneous(op, x, out, [](auto v) { return v <= 0 ? 0 - v : v; });
}

static void evaluate(lw::NegOp op, const Tensor &x, Tensor &out) {
  applyHomogeneous(op, x, out, std::negate());
}

static void evaluate(lw::NotOp, const Tensor &x, Tensor &out) {
  fillWrapped(out, [&](int64_t i) { return ~x.stored(i); });
}

static void evaluate(lw::ClampOp op, const Tensor &x, Tensor &out) {
  double low = op.getMin() ? op.getMin()->convertToDouble() : -HUGE_VAL;
  double high = op.getMax() ? op.getMax()->convertToDouble() : HUGE_VAL;
  if (out.isFloat())
    return fillReal(out, [&](int64_t i) {
      return minimum(maximum(x.real(i), float(low)), float(high));
    });
  auto clampTo = [](Exact value, double min, double max) {
    return std::min(std::max(value, toInteger(min)), toInteger(max));
  };
  if (!out.isQuantized())
    return fillSaturated(out, [&](int64_t i) {
      return clampTo(x.stored(i), std::ceil(low), std::floor(high));
    });
  auto rescale = getRatio(op, x, out);
  float min = std::round(float(low) / out.scale());
  float max = std::round(float(high) / out.scale());
  fillCentered(out, [&](int64_t i) {
    return clampTo(rescale(x.centered(i)), min, max);
  });
}

static void evaluate(lw::LeakyReluOp op, const Tensor &x, Tensor &out) {
  float alpha = op.getAlpha().convertToFloat();
  if (out.isFloat())
    return fillReal(out, [&](int64_t i) {
      return x.real(i) > 0 ? x.real(i) : x.real(i) * out.roundToElement(alpha);
    });
  int sign = op.getNegateLast() && alpha < 0 ? -1 : 1;
  auto positive = getRatio(op, x, out);
  auto negative = getRatio(op, x, out, float(sign) * alpha);
  fillCentered(out, [&](int64_t i) {
    int64_t value = x.centered(i);
    return value >= 0 ? positive(value) : sign * negative(value);
  });
}

/// `toResult` and `toGate` take 128 times the input to the result's scale, and
/// to one in which 3 is 32768.
static int64_t hardSwish8(int64_t centered, Multiplier toResult,
                          Multiplier toGate) {
  int64_t value = 128 * centered, gate = 0;
  if (toGate.exponent > 0) {
    int64_t shifted = saturate(value << (toGate.exponent - 1), 16);
    gate = saturate(2 * highProduct16(shifted, toGate.shortMantissa()), 16);
  } else {
    gate = roundingShift(highProduct16(value, toGate.shortMantissa()),
                         -toGate.exponent);
  }
  int64_t linear = highProduct16(value, toResult.shortMantissa());
  return roundingShift(((gate + 32768) >> 1) * linear / 32768,
                       -toResult.exponent);
}

static void evaluate(lw::HardSwishOp, const Tensor &x, Tensor &out) {
  float fineScale = x.scale() / 128;
  if (x.bits() == 8 && out.bits() == 8 && fineScale < out.scale()) {
    auto toResult = Multiplier::of(fineScale / out.scale());
    auto toGate = Multiplier::of(fineScale / (3.0F / 32768));
    return fillCentered(out, [&](int64_t i) {
      return hardSwish8(x.centered(i), toResult, toGate);
    });
  }
  applyFunction(x, out, [&](double wide) {
    auto v = float(wide);
    float gate = minimum(6, maximum(0, out.roundToElement(v + 3)));
    return out.roundToElement(v * gate) / 6;
  });
}

bool evaluateUnary(Operation *op, Operands operands, Results results) {
  return dispatch<lw::ReciprocalOp, lw::SqrtOp, lw::RsqrtOp, lw::FloorOp,
                  lw::CeilOp, lw::RoundOp, lw::ExpOp, lw::LogOp, lw::ErfOp,
                  lw::SinOp, lw::CosOp, lw::SigmoidOp, lw::TanhOp, lw::EluOp,
                  lw::GeluOp, lw::AbsOp, lw::NegOp, lw::NotOp, lw::ClampOp,
                  lw::LeakyReluOp, lw::HardSwishOp>(
      op, [&](auto op) { evaluate(op, *operands[0], results[0]); });
}

} // namespace lanewise::reference
