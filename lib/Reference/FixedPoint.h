//===- FixedPoint.h - LiteRT's fixed-point arithmetic -----------*- C++ -*-===//
//
// The capital names are those of docs/numerics.md. This repeats lib/Quant on
// purpose: a fault that both shared could not be found by comparing them.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_REFERENCE_FIXEDPOINT_H
#define LANEWISE_LIB_REFERENCE_FIXEDPOINT_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cstdint>

namespace lanewise::reference {

/// Clamps to the range of a signed integer of `bits` bits.
int64_t saturate(int64_t value, unsigned bits);
/// H: the high half of twice the product, with ties up.
int64_t highProduct(int64_t a, int64_t b);
/// H₁₆: the same for 16 bits.
int64_t highProduct16(int64_t a, int64_t b);
/// R: divides by 2^`count`, with ties away from zero.
int64_t roundingShift(int64_t value, int count);
/// Divides by a positive number, with ties away from zero.
int64_t roundingDivide(int64_t value, int64_t divisor);

/// The number `mantissa`·2^(`exponent` − 31).
struct Multiplier {
  int64_t mantissa;
  int exponent;

  /// QM: the nearest multiplier to `ratio`.
  static Multiplier of(double ratio);
  /// m₁₆: the mantissa rounded to 15 fraction bits.
  int64_t shortMantissa() const;
  /// S: multiplies a 32-bit value, rounding twice as LiteRT does.
  int64_t operator()(int64_t value) const;
  /// S₆₄: multiplies a 48-bit value by the short mantissa, rounding once.
  int64_t applyWide(int64_t value) const;
};

/// RECIP: 1/(2·`half`) for ½ <= `half` < 1, both with 31 fraction bits.
int64_t reciprocalOfDouble(int64_t half);
/// RSQRT: one over the square root, as a multiplier.
Multiplier inverseSquareRoot(int64_t value);
/// EXP: from 26 fraction bits to 31, for `value` <= 0.
int64_t exponentialOfNegative(int64_t value);

/// LiteRT's 16-bit logistic function and tanh, for inputs of scale `scale`.
int64_t logistic16(int64_t value, float scale);
int64_t tanh16(int64_t value, float scale);

/// A function from 16 bits to 16 bits, as 512 straight pieces.
class InterpolatedFunction {
public:
  struct Quantization {
    float scale;
    int64_t zeroPoint;
  };

  InterpolatedFunction(llvm::function_ref<float(float)> function,
                       Quantization input, Quantization output);
  /// 1 / (1 + x) on [0, 1], whose knots LiteRT finds in f64.
  static InterpolatedFunction reciprocal();
  int64_t operator()(int64_t value) const;

private:
  InterpolatedFunction() = default;
  template <typename Real>
  void fit(llvm::function_ref<Real(Real)> sample, Real first, Real last,
           int64_t zeroPoint);

  std::array<int64_t, 513> knots{};
};

} // namespace lanewise::reference

#endif // LANEWISE_LIB_REFERENCE_FIXEDPOINT_H
