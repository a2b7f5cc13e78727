//===- ScalarSemantics.h - What the fixed-point ops compute -----*- C++ -*-===//
//
// The folders and the evaluator share these. An integer of `width` bits is held
// sign-extended in an int64_t.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DIALECT_KERNEL_SCALARSEMANTICS_H
#define LANEWISE_DIALECT_KERNEL_SCALARSEMANTICS_H

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace lanewise::lwk::scalar {

inline int64_t signedMax(unsigned width) { return INT64_MAX >> (64 - width); }
inline int64_t signedMin(unsigned width) { return -signedMax(width) - 1; }

inline int64_t wrap(uint64_t bits, unsigned width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

inline uint64_t asUnsigned(int64_t x, unsigned width) {
  return static_cast<uint64_t>(x) & (UINT64_MAX >> (64 - width));
}

inline int64_t narrow(int64_t x, unsigned width, bool isUnsigned = false) {
  if (isUnsigned)
    return wrap(std::clamp<int64_t>(x, 0, 2 * signedMax(width) + 1), width);
  return std::clamp(x, signedMin(width), signedMax(width));
}

inline int64_t mulHigh(int64_t a, int64_t b, unsigned width, bool rounding) {
  int64_t half = static_cast<int64_t>(rounding) << (width - 2);
  return std::min((a * b + half) >> (width - 1), signedMax(width));
}

inline int64_t shiftRound(int64_t x, int64_t count) {
  count &= 63;
  return count == 0 ? x : (x >> count) + ((x >> (count - 1)) & 1);
}

inline int64_t shiftSat(int64_t x, int64_t count, unsigned width) {
  return count < 0 ? x >> (-count & 31) : narrow(x << (count & 31), width);
}

/// `width` is the result's.
inline int64_t join(int64_t high, int64_t low, unsigned width) {
  return (high << (width / 2)) | asUnsigned(low, width / 2);
}

inline int64_t rescaleDouble(int64_t x, int64_t multiplier, int64_t exponent) {
  int64_t left = std::clamp<int64_t>(exponent, 0, 31);
  int64_t right = std::clamp<int64_t>(-exponent, 0, 31);
  int64_t high = mulHigh(narrow(x << left, 32), multiplier, 32, true);
  return shiftRound(high - static_cast<int64_t>(high < 0 && right > 0), right);
}

inline int64_t rescaleSingle(int64_t x, int64_t multiplier, int64_t exponent,
                             unsigned width) {
  int64_t product = wrap(static_cast<uint64_t>(x) * multiplier, 64);
  return narrow(shiftRound(product, 31 - (exponent % 64)), width);
}

inline int64_t divRound(int64_t x, int64_t divisor) {
  uint64_t n = std::max<int64_t>(divisor, 1);
  uint64_t magnitude = x < 0 ? -static_cast<uint64_t>(x) : x;
  uint64_t quotient = (magnitude + n / 2) / n;
  return wrap(x < 0 ? -quotient : quotient, 64);
}

inline int64_t roundToInt32(double x, bool tiesEven) {
  if (std::isnan(x))
    return 0;
  x = std::clamp<double>(x, INT32_MIN, INT32_MAX);
  return static_cast<int64_t>(tiesEven ? std::nearbyint(x) : std::round(x));
}

inline int64_t addSat(int64_t a, int64_t b, unsigned width, bool isUnsigned) {
  if (isUnsigned) {
    uint64_t room = asUnsigned(~a, width);
    return wrap(a + std::min(asUnsigned(b, width), room), width);
  }
  return b > 0 ? std::min(a, signedMax(width) - b) + b
               : std::max(a, signedMin(width) - b) + b;
}

inline int64_t subSat(int64_t a, int64_t b, unsigned width, bool isUnsigned) {
  return ~addSat(~a, b, width, isUnsigned);
}

inline int64_t absDiff(int64_t a, int64_t b, unsigned width, bool isUnsigned) {
  bool less = isUnsigned ? asUnsigned(a, width) < asUnsigned(b, width) : a < b;
  uint64_t difference = static_cast<uint64_t>(a) - b;
  return wrap(less ? -difference : difference, width);
}

inline int64_t dot4(int64_t sum, int64_t a, int64_t b, bool aIsUnsigned = false,
                    bool bIsUnsigned = false) {
  auto getByte = [](int64_t bits, bool isUnsigned) {
    return isUnsigned ? bits & 0xFF : wrap(bits, 8);
  };
  for (unsigned shift = 0; shift < 32; shift += 8)
    sum += getByte(a >> shift, aIsUnsigned) * getByte(b >> shift, bIsUnsigned);
  return wrap(sum, 32);
}

} // namespace lanewise::lwk::scalar

#endif // LANEWISE_DIALECT_KERNEL_SCALARSEMANTICS_H
