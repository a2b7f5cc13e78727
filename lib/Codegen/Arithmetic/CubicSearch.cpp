//===- CubicSearch.cpp - Cubics that follow a function of f16 -------------===//

#include "lanewise/Codegen/Arithmetic/CubicSearch.h"

#include "lanewise/Codegen/Arithmetic/Half.h"

using namespace lanewise;

/// One `tbl` on two registers can look up a byte for this many pieces.
static constexpr int maxPieces = 32;
static constexpr int terms = 4;
using Cubic = std::array<double, terms>;

/// The position of the nearest f16 in the ordered list of all, with 0 at zero.
static int getRank(double x) {
  int magnitude = toHalf(std::abs(x));
  return x < 0 ? -magnitude : magnitude;
}

static double fromRank(int rank) {
  return std::copysign(fromHalf(std::abs(rank)), rank);
}

static double getResult(const Column &results, double x) {
  return fromHalf(results[uint16_t(toHalf(x))]);
}

/// Fits a cubic by least squares, with errors counted in steps of f16.
static Cubic approximate(const Column &results, double middle, double width) {
  constexpr int points = 64;
  std::array<std::array<double, terms + 1>, terms> rows{};
  for (int point = 0; point <= points; ++point) {
    double x =
        fromHalf(toHalf(middle + (double(point) / points - 0.5) * width));
    double y = getResult(results, x), t = x - middle;
    double step = std::max(std::abs(y), 0x1p-14);
    std::array<double, terms + 1> values{1, t, t * t, t * t * t, y};
    for (int row = 0; row < terms; ++row)
      for (int column = 0; column <= terms; ++column)
        rows[row][column] += values[row] * values[column] / (step * step);
  }
  for (int pivot = 0; pivot < terms; ++pivot)
    for (int row = 0; row < terms; ++row)
      for (int column = terms; row != pivot && column >= pivot; --column)
        rows[row][column] -=
            rows[pivot][column] * rows[row][pivot] / rows[pivot][pivot];
  Cubic cubic;
  for (int row = 0; row < terms; ++row)
    cubic[row] = rows[row][terms] / rows[row][row];
  return cubic;
}

namespace {
/// An input as its offset from the middle of its piece, the bits of its result,
/// and by how many steps those may be missed.
struct Sample {
  double offset;
  int result, slack;
};
} // namespace

static bool holds(const Cubic &cubic, const Sample &sample) {
  int16_t sum = toHalf(cubic.back());
  for (int power = terms - 2; power >= 0; --power)
    sum = toHalf(fromHalf(sum) * sample.offset + cubic[power]);
  return std::abs(sum - sample.result) <= sample.slack;
}

/// Tries the f16 coefficients around `guess`.
static std::optional<Cubic> findNearby(const Cubic &guess,
                                       std::vector<Sample> &samples) {
  constexpr int choices = 7, candidates = choices * choices * choices * choices;
  for (int candidate = 0; candidate < candidates; ++candidate) {
    Cubic cubic = guess;
    int digits = candidate;
    for (double &coefficient : cubic) {
      int choice = digits % choices;
      digits /= choices;
      coefficient = fromRank(getRank(coefficient) +
                             (choice % 2 ? (choice + 1) / 2 : -choice / 2));
    }
    auto miss = std::ranges::find_if_not(
        samples, [&](const Sample &sample) { return holds(cubic, sample); });
    if (miss == samples.end())
      return cubic;
    // What fails one candidate is likely to fail the next.
    std::rotate(samples.begin(), miss, miss + 1);
  }
  return std::nullopt;
}

std::optional<CubicPieces> lanewise::findCubicPieces(const Column &results) {
  auto expect = [&](int rank) {
    return int(results[uint16_t(toHalf(fromRank(rank)))]);
  };
  CubicPieces found;
  found.isOdd = getResult(results, -1) == -getResult(results, 1);
  int end = halfInfinity - 1, begin = found.isOdd ? 0 : -end;
  while (begin < end && expect(begin + 1) == expect(begin))
    ++begin;
  while (begin < end && expect(end - 1) == expect(end))
    --end;
  if (begin == end)
    return std::nullopt;
  found.low = fromRank(begin);
  found.high = fromRank(end);
  // Both ends may lie in the middle of a piece.
  double width = found.width =
      std::ldexp(2, std::ilogb((found.high - found.low) / (maxPieces - 2)));
  auto getPiece = [&](double x) { return int(std::nearbyint(x / width)); };
  found.first = getPiece(found.low);

  for (int rank = begin, piece = found.first; rank <= end; ++piece) {
    std::vector<Sample> samples;
    for (; rank <= end && getPiece(fromRank(rank)) == piece; ++rank)
      samples.push_back({fromRank(rank) - piece * width, expect(rank),
                         rank != 0 && rank != begin && rank != end});
    std::optional<Cubic> cubic =
        findNearby(approximate(results, piece * width, width), samples);
    if (!cubic)
      return std::nullopt;
    for (int power = 0; power < terms; ++power)
      found.coefficients[power].push_back(toHalf((*cubic)[power]));
  }
  return found;
}
