//===- Interval.h - Ranges of integers --------------------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_INTERVAL_H
#define LANEWISE_SUPPORT_INTERVAL_H

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <vector>

namespace lanewise {

/// The integers from `low` to `high`.
struct Interval {
  int64_t low = 0, high = 0;

  bool empty() const { return low > high; }
  bool contains(Interval other) const {
    return low <= other.low && other.high <= high;
  }
  bool contains(int64_t x) const { return low <= x && x <= high; }
  Interval operator&(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  /// The shortest interval that holds both.
  Interval operator|(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  Interval operator+(Interval other) const {
    return {low + other.low, high + other.high};
  }
  Interval operator+(int64_t x) const { return {low + x, high + x}; }
  Interval operator*(int64_t x) const {
    return {std::min(low * x, high * x), std::max(low * x, high * x)};
  }
  /// The integers whose product with `x` is in here.
  Interval operator/(int64_t x) const;

  /// Up to `limit` of the integers, from the middle outward.
  std::vector<int64_t> fromMiddle(size_t limit) const;
};

inline constexpr Interval int8Range{INT8_MIN, INT8_MAX};
inline constexpr Interval uint8Range{0, UINT8_MAX};
inline constexpr Interval int16Range{INT16_MIN, INT16_MAX};
/// Stands for all integers, but is small enough that sums and small multiples
/// of its ends do not overflow.
inline constexpr Interval unbounded{-(int64_t(1) << 44), int64_t(1) << 44};

/// The values of an integer type. An unsigned one is narrower than 64 bits.
inline Interval getTypeRange(unsigned width, bool isUnsigned = false) {
  return isUnsigned ? Interval{0, static_cast<int64_t>(llvm::maxUIntN(width))}
                    : Interval{llvm::minIntN(width), llvm::maxIntN(width)};
}

inline Interval Interval::operator/(int64_t x) const {
  if (x == 0)
    return contains(0) ? unbounded : Interval{1, 0};
  return {llvm::divideCeilSigned(x > 0 ? low : high, x),
          llvm::divideFloorSigned(x > 0 ? high : low, x)};
}

inline std::vector<int64_t> Interval::fromMiddle(size_t limit) const {
  std::vector<int64_t> result;
  int64_t middle = (low + high) >> 1;
  for (int64_t i = 0; i <= high - low && result.size() < limit; ++i)
    result.push_back(i % 2 ? middle + (i + 1) / 2 : middle - i / 2);
  return result;
}

} // namespace lanewise

#endif // LANEWISE_SUPPORT_INTERVAL_H
