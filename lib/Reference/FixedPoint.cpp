//===- FixedPoint.cpp - LiteRT's fixed-point arithmetic -------------------===//

#include "FixedPoint.h"

#include "Tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lanewise::reference {

static constexpr int64_t twoTo(int exponent) { return int64_t{1} << exponent; }

int64_t saturate(int64_t value, unsigned bits) {
  int64_t limit = twoTo(int(bits) - 1);
  return std::clamp(value, -limit, limit - 1);
}

int64_t highProduct(int64_t a, int64_t b) {
  return saturate((a * b + twoTo(30)) >> 31, 32);
}

int64_t highProduct16(int64_t a, int64_t b) {
  return saturate((a * b + twoTo(14)) >> 15, 16);
}

int64_t roundingDivide(int64_t value, int64_t divisor) {
  int64_t magnitude = (std::abs(value) + divisor / 2) / divisor;
  return value < 0 ? -magnitude : magnitude;
}

int64_t roundingShift(int64_t value, int count) {
  return roundingDivide(value, twoTo(std::min(count, 62)));
}

Multiplier Multiplier::of(double ratio) {
  if (std::isnan(ratio))
    return {0, 0};
  // Clamping changes no result: a larger ratio also saturates all but zero.
  ratio = std::clamp<double>(ratio, -INT32_MAX, INT32_MAX);
  int exponent = 0;
  int64_t mantissa = std::llround(std::frexp(ratio, &exponent) * 0x1p31);
  if (mantissa == twoTo(31)) {
    mantissa /= 2;
    ++exponent;
  }
  return exponent < -31 ? Multiplier{0, 0} : Multiplier{mantissa, exponent};
}

int64_t Multiplier::shortMantissa() const {
  return saturate((mantissa + twoTo(15)) >> 16, 16);
}

int64_t Multiplier::operator()(int64_t value) const {
  int64_t shifted =
      saturate(saturate(value, 32) * twoTo(std::max(exponent, 0)), 32);
  return roundingShift(highProduct(shifted, mantissa), std::max(-exponent, 0));
}

int64_t Multiplier::applyWide(int64_t value) const {
  Exact product = Exact(saturate(value, 48)) * shortMantissa() * twoTo(17);
  int shift = 32 - exponent;
  return int64_t(std::clamp<Exact>(
      (product + (Exact(1) << (shift - 1))) >> shift, INT64_MIN, INT64_MAX));
}

int64_t reciprocalOfDouble(int64_t half) {
  // Newton's iteration from 48/17 − 32/17·half, with 29 fraction bits.
  int64_t estimate = 1515870810 + highProduct(half, -1010580540);
  for (int step = 0; step < 3; ++step) {
    int64_t error = twoTo(29) - highProduct(half, estimate);
    estimate += saturate(4 * highProduct(estimate, error), 32);
  }
  return saturate(2 * estimate, 32);
}

Multiplier inverseSquareRoot(int64_t value) {
  if (value <= 1)
    return {INT32_MAX, 0};
  int shift = 11;
  for (; value >= twoTo(29); value /= 4)
    ++shift;
  for (; value < twoTo(27); value *= 4)
    --shift;

  // Newton's iteration from 1, with 28 fraction bits.
  int64_t half = roundingShift(value >> 1, 1), estimate = twoTo(28);
  for (int step = 0; step < 5; ++step) {
    int64_t cube = saturate(
        64 * highProduct(highProduct(estimate, estimate), estimate), 32);
    estimate = saturate(
        8 * (highProduct(3 * twoTo(27), estimate) - highProduct(half, cube)),
        32);
  }
  constexpr int64_t rootOfHalf = 1518500250;
  return {highProduct(estimate, rootOfHalf) * twoTo(std::max(-shift, 0)),
          -std::max(shift, 0)};
}

int64_t exponentialOfNegative(int64_t value) {
  if (value == 0)
    return INT32_MAX;
  // A Taylor series around −1/8 covers the last quarter.
  constexpr int64_t third = 715827883, atCentre = 1895147668;
  int64_t fraction = (value & (twoTo(24) - 1)) - twoTo(24);
  int64_t y = 32 * fraction + twoTo(28);
  int64_t y2 = highProduct(y, y), y3 = highProduct(y2, y);
  int64_t y4 = highProduct(y2, y2);
  int64_t higherTerms =
      roundingShift(highProduct(roundingShift(y4, 2) + y3, third) + y2, 1);
  int64_t result = atCentre + highProduct(atCentre, y + higherTerms);

  // exp(−1/4), exp(−1/2), ... exp(−16)
  constexpr std::array<int64_t, 7> factors = {
      1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
  int64_t quarters = (fraction - value) >> 24;
  for (int64_t factor : factors) {
    if (quarters & 1)
      result = highProduct(result, factor);
    quarters >>= 1;
  }
  return result;
}

/// 65536 times the logistic function of `index`/24, as LiteRT lists it.
static int64_t logisticKnot(int64_t index) {
  constexpr std::array raised = {
      4,  8,  12, 14, 15, 16, 17, 19, 20,  21,  22,  25,  27,  28, 29,
      30, 31, 33, 34, 35, 37, 39, 40, 41,  43,  44,  45,  46,  49, 50,
      54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255};
  return std::llround(65536 / (1 + std::exp(double(-index) / 24))) +
         llvm::is_contained(raised, index);
}

static int64_t interpolateLogistic(int64_t magnitude, int fractionBits,
                                   int64_t beyondTable) {
  int64_t index = magnitude >> fractionBits;
  if (index >= 255)
    return beyondTable;
  int64_t knot = logisticKnot(index);
  return knot * twoTo(fractionBits) +
         magnitude % twoTo(fractionBits) * (logisticKnot(index + 1) - knot);
}

static bool isNearPowerOfTwo(float scale, int exponent) {
  return std::abs(std::log2(scale) - float(exponent)) < 1e-3F;
}

/// Converts to units of 1/12288.
static int64_t scaleForLogistic(int64_t value, float scale) {
  if (isNearPowerOfTwo(scale, -12))
    return 3 * value;
  double ratio = std::min<double>(12288.0 * scale, INT32_MAX);
  int shift = 0;
  for (; ratio <= 16383.5 && shift <= 30; ++shift)
    ratio *= 2;
  return (value * int64_t(ratio) + twoTo(shift) / 2) >> shift;
}

int64_t logistic16(int64_t value, float scale) {
  int64_t v = scaleForLogistic(value, scale);
  int64_t g = interpolateLogistic(std::abs(v), 9, 32767 * twoTo(10));
  return (v >= 0 ? g + 512 : twoTo(25) - g + 511) >> 10;
}

int64_t tanh16(int64_t value, float scale) {
  int64_t v =
      isNearPowerOfTwo(scale, -11) ? 6 * value : scaleForLogistic(value, scale);
  int64_t g = interpolateLogistic(std::abs(v), 8, 65535 * twoTo(8));
  return (v >= 0 ? g - twoTo(23) + 128 : twoTo(23) - g + 127) >> 8;
}

/// `sample` gives the function in steps of the output.
template <typename Real>
void InterpolatedFunction::fit(llvm::function_ref<Real(Real)> sample,
                               Real first, Real last, int64_t zeroPoint) {
  auto toKnot = [&](Real steps) {
    return int64_t(std::clamp<Exact>(toInteger(steps), INT16_MIN - zeroPoint,
                                     INT16_MAX - zeroPoint));
  };
  Real step = (last - first) / 512;
  for (int i = 0; i < 512; ++i) {
    Real start = first + Real(i) * step;
    Real knot = std::round(sample(start));
    // Move the knot by half of the error at the middle of its piece, which
    // spreads that error.
    Real next = sample(first + Real(i + 1) * step);
    Real error =
        std::round((next + knot) / 2) - std::round(sample(start + step / 2));
    knots[i] =
        toKnot(std::isfinite(error) ? knot - std::round(error / 2) : knot);
  }
  knots.back() = toKnot(std::round(sample(last)));
}

InterpolatedFunction::InterpolatedFunction(
    llvm::function_ref<float(float)> function, Quantization input,
    Quantization output) {
  auto real = [](Quantization type, int64_t stored) {
    return type.scale * float(stored - type.zeroPoint);
  };
  float stepsPerUnit =
      65536 / (real(output, INT16_MAX) - real(output, INT16_MIN));
  fit<float>([&](float x) { return function(x) * stepsPerUnit; },
             real(input, INT16_MIN), real(input, INT16_MAX), output.zeroPoint);
}

InterpolatedFunction InterpolatedFunction::reciprocal() {
  InterpolatedFunction table;
  table.fit<double>([](double x) { return 32768 / (1 + x); }, 0, 1, 0);
  return table;
}

int64_t InterpolatedFunction::operator()(int64_t value) const {
  int64_t index = 256 + (value >> 7);
  int64_t slope = knots[index + 1] - knots[index];
  return knots[index] + ((slope * (value & 127) + 64) >> 7);
}

} // namespace lanewise::reference
