//===- Half.h - The values of f16 as doubles --------------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_HALF_H
#define LANEWISE_CODEGEN_ARITHMETIC_HALF_H

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace lanewise {

inline constexpr int halfSignBit = 0x8000, halfInfinity = 0x7C00;

/// The value of the low 16 bits. `APFloat` is too slow to try every input.
inline double fromHalf(int64_t bits) {
  int magnitude = int(bits & (halfSignBit - 1));
  int binade = std::max((magnitude >> 10) - 1, 0);
  double size =
      magnitude > halfInfinity ? NAN
      : magnitude == halfInfinity
          ? HUGE_VAL
          : double(int64_t(magnitude - (binade << 10)) << binade) * 0x1p-24;
  return bits & halfSignBit ? -size : size;
}

/// The bits of the nearest f16.
inline int16_t toHalf(double x) {
  constexpr int quietNaN = 0x7E00;
  if (std::isnan(x))
    return quietNaN;
  double size = std::min(std::abs(x), 0x1p16);
  int binade = std::max(int(std::bit_cast<int64_t>(size) >> 52) - 1023 + 14, 0);
  int steps = int(std::nearbyint(size * 0x1p24 / double(1 << binade)));
  return int16_t(((binade << 10) + steps) |
                 (std::signbit(x) ? halfSignBit : 0));
}

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_HALF_H
