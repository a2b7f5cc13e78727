//===- LinearBounds.cpp - The planes that pass between bounds -------------===//

#include "LinearBounds.h"

#include <cmath>
#include <ranges>

using namespace lanewise;

/// A steeper line would cross all values of a byte in one step.
static constexpr double steepest = 256;
/// Far below the finest slope, and far above the error of a double.
static constexpr double slack = 0x1p-32;
static constexpr unsigned maxCuts = 400;

/// The integers between the least and the greatest of `values`, times `2^bits`.
static Interval spanOf(const std::ranges::range auto &values, unsigned bits) {
  if (values.empty())
    return {1, 0};
  auto [low, high] = std::ranges::minmax(values);
  return {static_cast<int64_t>(std::ceil(std::ldexp(low - slack, bits))),
          static_cast<int64_t>(std::floor(std::ldexp(high + slack, bits)))};
}

Interval SlopeRegion::getFirstSlopes(unsigned bits) const {
  return spanOf(std::views::transform(corners, &Corner::a), bits);
}

Interval SlopeRegion::getAllSecondSlopes(unsigned bits) const {
  return spanOf(std::views::transform(corners, &Corner::b), bits);
}

Interval SlopeRegion::getSecondSlopes(int64_t scaled, unsigned bits) const {
  double a = std::ldexp(scaled, -static_cast<int>(bits));
  std::vector<double> crossings;
  for (size_t i = 0; i < corners.size(); ++i) {
    Corner from = corners[i], to = corners[(i + 1) % corners.size()];
    if (std::fabs(from.a - a) <= slack)
      crossings.push_back(from.b);
    else if ((from.a < a) != (to.a < a))
      crossings.push_back(from.b +
                          (to.b - from.b) * (a - from.a) / (to.a - from.a));
  }
  return spanOf(crossings, bits);
}

void LinearBounds::add(int64_t x, int64_t y, std::optional<int64_t> lower,
                       std::optional<int64_t> upper) {
  auto extendHull = [&](std::vector<Point> &hull, int64_t value, int side) {
    while (hull.size() >= 2 && hull.end()[-2].y == y) {
      Point first = hull.end()[-2], last = hull.back();
      int64_t bulge = (last.value - first.value) * (x - first.x) -
                      (value - first.value) * (last.x - first.x);
      if (bulge * side > 0)
        break;
      hull.pop_back();
    }
    hull.push_back({x, y, value});
  };
  if (lower)
    extendHull(floors, *lower, 1);
  if (upper)
    extendHull(ceilings, *upper + 1, -1);
}

/// Keeps the part of `region` where `a * x + b * y <= limit`.
static void cut(SlopeRegion &region, double x, double y, double limit) {
  std::vector<SlopeRegion::Corner> kept;
  for (size_t i = 0; i < region.corners.size(); ++i) {
    auto from = region.corners[i],
         to = region.corners[(i + 1) % region.corners.size()];
    double before = from.a * x + from.b * y - limit;
    double after = to.a * x + to.b * y - limit;
    if (before <= 0)
      kept.push_back(from);
    if (before * after < 0)
      kept.push_back({std::lerp(from.a, to.a, before / (before - after)),
                      std::lerp(from.b, to.b, before / (before - after))});
  }
  region.corners = std::move(kept);
}

/// Starts from a large square. While no offset fits the slopes at some corner,
/// cuts that corner off by the two points that conflict most.
SlopeRegion LinearBounds::findSlopes() const {
  SlopeRegion region{{{-steepest, -steepest},
                      {steepest, -steepest},
                      {steepest, steepest},
                      {-steepest, steepest}}};
  if (floors.empty() || ceilings.empty())
    return region;
  auto cutOff = [&](SlopeRegion::Corner corner) {
    auto offset = [&](const Point &p) {
      return p.value - corner.a * p.x - corner.b * p.y;
    };
    Point floor = std::ranges::max(floors, {}, offset);
    Point ceiling = std::ranges::min(ceilings, {}, offset);
    if (offset(floor) < offset(ceiling) + 2 * leeway)
      return false;
    cut(region, ceiling.x - floor.x, ceiling.y - floor.y,
        ceiling.value - floor.value + 2 * leeway - slack);
    return true;
  };
  for (unsigned cuts = 0; cuts < maxCuts; ++cuts)
    if (std::ranges::none_of(std::vector(region.corners), cutOff))
      break;
  return region;
}

Interval LinearBounds::findOffsets(int64_t a, int64_t b, unsigned bits) const {
  auto offset = [&](const Point &p) {
    return (p.value << bits) - a * p.x - b * p.y;
  };
  Interval result = unbounded;
  for (const Point &point : floors)
    result.low = std::max(result.low, offset(point));
  for (const Point &point : ceilings)
    result.high = std::min(result.high, offset(point) - 1);
  auto beyond = static_cast<int64_t>(std::ldexp(leeway, int(bits)));
  return result + Interval{-beyond, beyond};
}
