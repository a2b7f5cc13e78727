//===- FixedPoint.cpp - LiteRT's fixed-point primitives -------------------===//

#include "lanewise/Quant/FixedPoint.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lanewise::fixed {

Multiplier Multiplier::get(double ratio) {
  // A ratio of scales that was taken in f32 may be infinite or NaN.
  if (std::isnan(ratio))
    return {};
  int exponent = 0;
  double fraction =
      std::frexp(std::clamp<double>(ratio, -INT32_MAX, INT32_MAX), &exponent);
  int64_t mantissa = std::llround(std::ldexp(fraction, 31));
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    ++exponent;
  }
  if (exponent < -31)
    return {};
  return {static_cast<int32_t>(mantissa), exponent};
}

Multiplier Multiplier::dividedBy(int64_t count) const {
  int log2 = 63 - std::countl_zero(static_cast<uint64_t>(count));
  int shift = std::min({log2, 32, 31 + exponent});
  return {static_cast<int32_t>((int64_t{mantissa} << shift) / count),
          exponent - shift};
}

int32_t Multiplier::getShortMantissa() const {
  return static_cast<int32_t>(
      std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, INT16_MAX));
}

int32_t multiplyHigh(int32_t a, int32_t b) {
  return static_cast<int32_t>(
      std::min<int64_t>((int64_t{a} * b + (1 << 30)) >> 31, INT32_MAX));
}

int64_t shiftRightRounding(int64_t value, int count) {
  if (count == 0)
    return value;
  return (value + (int64_t{1} << (count - 1)) - (value < 0 ? 1 : 0)) >> count;
}

int32_t exponential(int32_t value) {
  constexpr int32_t kQuarter = 1 << 24;
  if (value == 0)
    return INT32_MAX;

  // A Taylor series around -1/8 covers [-1/4, 0).
  int32_t fraction = (value & (kQuarter - 1)) - kQuarter;
  int32_t y = 32 * fraction + (1 << 28);
  int32_t square = multiplyHigh(y, y);
  auto higherTerms =
      static_cast<int32_t>(shiftRightRounding(multiplyHigh(square, square), 2) +
                           multiplyHigh(square, y));
  auto series = static_cast<int32_t>(
      y + shiftRightRounding(multiplyHigh(higherTerms, kOneThird) + square, 1));
  int32_t result = kExpOfMinusEighth + multiplyHigh(kExpOfMinusEighth, series);

  int64_t quarters = (int64_t{fraction} - value) / kQuarter;
  for (int32_t factor : kExpFactors) {
    if (quarters & 1)
      result = multiplyHigh(result, factor);
    quarters >>= 1;
  }
  return result;
}

} // namespace lanewise::fixed
