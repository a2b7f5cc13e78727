//===- FixedPoint.h - LiteRT's fixed-point primitives -----------*- C++ -*-===//
//
// The letters are those of docs/numerics.md.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_QUANT_FIXEDPOINT_H
#define LANEWISE_QUANT_FIXEDPOINT_H

#include <cstdint>

namespace lanewise::fixed {

/// The ratio `mantissa * 2^(exponent - 31)`.
struct Multiplier {
  int32_t mantissa = 0;
  int32_t exponent = 0;

  /// QM: the nearest multiplier to `ratio`. The ratio is clamped to 2^31 - 1,
  /// which already saturates every product.
  static Multiplier get(double ratio);

  /// The multiplier that turns a sum of `count` terms into their scaled mean.
  Multiplier dividedBy(int64_t count) const;

  /// m16: the mantissa rounded to 15 fraction bits.
  int32_t getShortMantissa() const;

  bool operator==(const Multiplier &) const = default;
};

/// H: twice the product's high half, with ties up.
int32_t multiplyHigh(int32_t a, int32_t b);

/// R: `value / 2^count`, with ties away from zero.
int64_t shiftRightRounding(int64_t value, int count);

/// The constants of EXP, with 31 fraction bits. The factors are exp(-1/4),
/// exp(-1/2), ..., exp(-16).
inline constexpr int32_t kOneThird = 715827883, kExpOfMinusEighth = 1895147668;
inline constexpr int32_t kExpFactors[] = {
    1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};

/// EXP: e to the power of `value`, which is not positive and has 26 fraction
/// bits. The result has 31.
int32_t exponential(int32_t value);

} // namespace lanewise::fixed

#endif // LANEWISE_QUANT_FIXEDPOINT_H
