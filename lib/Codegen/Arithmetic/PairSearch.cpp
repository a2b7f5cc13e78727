//===- PairSearch.cpp - Formulas that are linear in two bytes -------------===//

#include "LinearBounds.h"
#include "lanewise/Codegen/Arithmetic/ByteSearch.h"

using namespace lanewise;

/// How many slopes are tried along one axis, and how many offsets.
static constexpr size_t maxSlopes = 16, maxOffsets = 1 << 15;
/// How many candidates of one family are tested.
static constexpr unsigned maxCandidates = 2000;

namespace {
class PairSearch {
public:
  PairSearch(const ByteFunction &function, double leeway);
  bool isPlane() const { return !slopes.corners.empty(); }

  /// The slopes in `count` digits of a byte each.
  std::optional<PairForm> findDigits(unsigned count, unsigned shift) const;
  /// A form of two terms, the first of them scaled by `mul_high`. At most
  /// `maxFactors` of the second term's factors are not zero.
  std::optional<PairForm> findScaled(unsigned shift, unsigned maxFactors) const;

private:
  Interval getRange(const PairTerm &term) const {
    return xs * term.xFactor + ys * term.yFactor + term.offset;
  }
  bool hasByteFactors(const PairTerm &term) const {
    return xFactors.contains(term.xFactor) && yFactors.contains(term.yFactor);
  }
  /// The offsets that fit the bounds, and keep the last sum within 16 bits.
  Interval findOffsets(int64_t a, int64_t b, unsigned shift,
                       unsigned dropped) const;
  std::optional<PairForm> splitDigits(PairTerm whole, unsigned count,
                                      unsigned shift) const;
  std::optional<PairForm> fitScaled(PairTerm inner, int64_t scale,
                                    PairTerm outer, unsigned shift) const;

  Interval xs, ys, xFactors, yFactors;
  LinearBounds bounds;
  SlopeRegion slopes;
};
} // namespace

PairSearch::PairSearch(const ByteFunction &function, double leeway)
    : xs(getTypeRange(8, function.xIsUnsigned)),
      ys(getTypeRange(8, function.yIsUnsigned)),
      xFactors(getFactorRange(function.xIsUnsigned)),
      yFactors(getFactorRange(function.yIsUnsigned)), bounds(leeway) {
  for (int64_t y = ys.low; y <= ys.high; ++y)
    for (int64_t x = xs.low; x <= xs.high; ++x) {
      int64_t result = function.at(y & 255, x);
      bounds.add(x, y, function.getLowerBound(result),
                 function.getUpperBound(result));
    }
  slopes = bounds.findSlopes();
}

Interval PairSearch::findOffsets(int64_t a, int64_t b, unsigned shift,
                                 unsigned dropped) const {
  Interval sums = getRange({a, b}), room = int16Range * (1 << dropped);
  Interval offsets{room.low - sums.low, room.high - sums.high};
  return offsets.empty() ? offsets
                         : offsets & bounds.findOffsets(a, b, shift + dropped);
}

std::optional<PairForm> PairSearch::splitDigits(PairTerm whole, unsigned count,
                                                unsigned shift) const {
  PairForm form{{}, std::nullopt, {shift, true}};
  Interval carry{0, 0};
  while (form.terms.size() + 1 < count) {
    PairTerm digit{static_cast<int8_t>(whole.xFactor),
                   static_cast<int8_t>(whole.yFactor)};
    Interval sums = carry + getRange(digit);
    // An offset that takes two digits at once saves the next one its addition.
    digit.offset = whole.offset % 256 ? static_cast<int16_t>(whole.offset) : 0;
    if (!int16Range.contains(sums + digit.offset))
      digit.offset = static_cast<int8_t>(whole.offset) -
                     (sums.low + sums.high) / 512 * 256;
    sums = sums + digit.offset;
    if (!int16Range.contains(sums))
      return std::nullopt;
    carry = {sums.low >> 8, sums.high >> 8};
    whole = {(whole.xFactor - digit.xFactor) / 256,
             (whole.yFactor - digit.yFactor) / 256,
             (whole.offset - digit.offset) / 256};
    form.terms.push_back(digit);
  }
  form.terms.push_back(whole);
  return hasByteFactors(whole) ? std::optional(form) : std::nullopt;
}

std::optional<PairForm> PairSearch::findDigits(unsigned count,
                                               unsigned shift) const {
  unsigned dropped = 8 * (count - 1), bits = shift + dropped;
  for (int64_t a : slopes.getFirstSlopes(bits).fromMiddle(maxSlopes))
    for (int64_t b : slopes.getSecondSlopes(a, bits).fromMiddle(maxSlopes))
      for (int64_t offset : findOffsets(a, b, shift, dropped).fromMiddle(1))
        if (auto form = splitDigits({a, b, offset}, count, shift))
          return form;
  return std::nullopt;
}

std::optional<PairForm> PairSearch::fitScaled(PairTerm inner, int64_t scale,
                                              PairTerm outer,
                                              unsigned shift) const {
  Interval wanted = findOffsets(
      (outer.xFactor << highBits) + inner.xFactor * scale,
      (outer.yFactor << highBits) + inner.yFactor * scale, shift, highBits);
  if (wanted.empty())
    return std::nullopt;
  Interval sums = getRange(inner);
  Interval room{INT16_MIN - sums.low, INT16_MAX - sums.high};
  // Where the inner offset does it all, the outer one is not added.
  std::vector<int64_t> offsets = (room & wanted / scale).fromMiddle(1);
  if (offsets.empty())
    offsets = room.fromMiddle(maxOffsets);
  for (int64_t offset : offsets) {
    Interval rest = (wanted + -offset * scale) / (1 << highBits);
    if (rest.empty())
      continue;
    inner.offset = offset;
    outer.offset = rest.contains(0) ? 0 : (rest.low + rest.high) / 2;
    return PairForm{{inner, outer}, scale, {shift, true}};
  }
  return std::nullopt;
}

/// For given inner and outer factors of x, few scales give its slope. Each of
/// those is tried with every inner factor of y.
std::optional<PairForm> PairSearch::findScaled(unsigned shift,
                                               unsigned maxFactors) const {
  constexpr int64_t one = 1 << highBits;
  unsigned bits = shift + highBits, candidates = 0;
  // A slope out of reach gives no candidates, so their limit would not end the
  // loops below.
  Interval reach = yFactors * one + int16Range * 256;
  if ((reach & slopes.getAllSecondSlopes(bits)).empty())
    return std::nullopt;
  Interval as = slopes.getFirstSlopes(bits);
  for (int64_t p = 1; p <= xFactors.high; ++p) {
    Interval outers = xFactors & (as + int16Range * p) / one;
    for (int64_t outerX = outers.low; outerX <= outers.high; ++outerX) {
      if (outerX != 0 && maxFactors == 0)
        continue;
      Interval scales =
          Interval{-INT16_MAX, INT16_MAX} & (as + -outerX * one) / p;
      for (int64_t scale : scales.fromMiddle(maxSlopes)) {
        Interval bs = slopes.getSecondSlopes(outerX * one + p * scale, bits);
        if (bs.empty())
          continue;
        // The inner factor must give what the outer one cannot reach.
        bool mayUseOuterY = maxFactors > (outerX != 0 ? 1U : 0U);
        Interval rest = mayUseOuterY ? bs + yFactors * -one : bs;
        Interval qs = yFactors & Interval{p - 256, 256 - p} & rest / scale;
        for (int64_t q = qs.low; q <= qs.high; ++q) {
          Interval outerYs = yFactors & (bs + -q * scale) / one;
          if (outerYs.empty())
            continue;
          if (++candidates > maxCandidates)
            return std::nullopt;
          int64_t outerY = std::clamp<int64_t>(0, outerYs.low, outerYs.high);
          if (auto form = fitScaled({p, q}, scale, {outerX, outerY}, shift))
            return form;
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<PairForm> lanewise::findPairForm(const ByteFunction &function,
                                               unsigned maxTerms,
                                               double leeway) {
  PairSearch search(function, leeway);
  if (!search.isPlane())
    return std::nullopt;
  struct Family {
    unsigned terms;
    std::optional<unsigned> outerFactors;
  };
  // Cheapest first: 16 results take 8, 12, 14, 14, 16, 22 and 28 instructions.
  static constexpr Family families[] = {{1},    {2, 0}, {2}, {2, 1},
                                        {2, 2}, {3},    {4}};
  for (Family family : families)
    for (unsigned shift = 8; shift >= 1 && family.terms <= maxTerms; --shift)
      if (auto form = family.outerFactors
                          ? search.findScaled(shift, *family.outerFactors)
                          : search.findDigits(family.terms, shift))
        return form;
  return std::nullopt;
}
