//===- LinearBounds.h - The planes that pass between bounds -----*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_ARITHMETIC_LINEARBOUNDS_H
#define LANEWISE_LIB_CODEGEN_ARITHMETIC_LINEARBOUNDS_H

#include "lanewise/Support/Interval.h"

#include <optional>
#include <vector>

namespace lanewise {

/// A 16-bit `mul_high` drops this many bits.
inline constexpr unsigned highBits = 15;

/// The factors that a widening multiply of bytes can have. An unsigned one can
/// be negative, by the instruction that subtracts.
inline Interval getFactorRange(bool isUnsigned) {
  return isUnsigned ? Interval{-UINT8_MAX, UINT8_MAX} : int8Range;
}

/// The convex set of slopes (a, b) for which some offset fits.
class SlopeRegion {
public:
  struct Corner {
    double a, b;
  };
  /// The values of `a`, times `2^bits`.
  Interval getFirstSlopes(unsigned bits) const;
  /// The values of `b`, for any `a`, times `2^bits`.
  Interval getAllSecondSlopes(unsigned bits) const;
  /// The values of `b` that go with `a`, both times `2^bits`.
  Interval getSecondSlopes(int64_t a, unsigned bits) const;

  std::vector<Corner> corners;
};

/// Asks that floor(a * x + b * y + offset) lie between bounds at given points.
class LinearBounds {
public:
  /// With `leeway`, the plane may pass so far beyond each bound.
  explicit LinearBounds(double leeway = 0) : leeway(leeway) {}

  /// Points must be added one `y` after the other, each in the order of `x`.
  void add(int64_t x, int64_t y, std::optional<int64_t> lower,
           std::optional<int64_t> upper);

  /// It has no corners if no plane fits.
  SlopeRegion findSlopes() const;

  /// The offsets that fit. They and the slopes are times `2^bits`.
  Interval findOffsets(int64_t a, int64_t b, unsigned bits) const;

private:
  struct Point {
    int64_t x, y, value;
  };
  /// The plane passes on or above `floors` and below `ceilings`. Of each `y`,
  /// only the points of the convex hull are kept.
  std::vector<Point> floors, ceilings;
  double leeway;
};

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_ARITHMETIC_LINEARBOUNDS_H
