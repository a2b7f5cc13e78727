//===- RowSearch.cpp - Formulas in one byte -------------------------------===//

#include "LinearBounds.h"
#include "lanewise/Codegen/Arithmetic/ByteSearch.h"

#include <cstdlib>

using namespace lanewise;
using Kind = RowForm::Kind;

//===----------------------------------------------------------------------===//
// ByteFunction
//===----------------------------------------------------------------------===//

ByteFunction::ByteFunction(Column results, int64_t tolerance)
    : tolerance(tolerance), values(std::move(results)) {
  // Guess the signedness of each byte. Read the wrong way, a smooth function
  // seems to jump where the byte wraps around.
  int64_t signedSteps = 0, unsignedSteps = 0;
  auto addStep = [&](int64_t from, int64_t to) {
    signedSteps += std::abs(to - from);
    unsignedSteps += std::abs((to & 255) - (from & 255));
  };
  for (size_t row = 0; row < getRowCount(); ++row)
    for (int64_t x = 1; x < 256; ++x)
      if (x != 128)
        addStep(at(row, x - 1), at(row, x));
  for (size_t row = 1; row < getRowCount(); ++row)
    if (row != 128)
      addStep(at(row - 1, 64), at(row, 64));
  resultIsUnsigned = unsignedSteps < signedSteps;
  if (resultIsUnsigned)
    for (int64_t &value : values)
      value &= 255;

  int64_t xSeams = 0, ySeams = 0;
  for (size_t row = 0; row < getRowCount(); ++row)
    xSeams += std::abs(at(row, 0) - at(row, 255)) -
              std::abs(at(row, 128) - at(row, 127));
  xIsUnsigned = xSeams > 0;
  for (int64_t x = 0; x < 256 && getRowCount() == 256; ++x)
    ySeams +=
        std::abs(at(0, x) - at(255, x)) - std::abs(at(128, x) - at(127, x));
  yIsUnsigned = ySeams > 0;
  least = std::ranges::min(values);
  greatest = std::ranges::max(values);
}

std::pair<int64_t, int64_t> ByteFunction::getWindow() const {
  auto [low, high] = getTypeRange(8, xIsUnsigned);
  while (low < high && at(0, low + 1) == at(0, low))
    ++low;
  while (low < high && at(0, high - 1) == at(0, high))
    --high;
  return {low, high};
}

std::optional<int64_t> ByteFunction::getLowerBound(int64_t result) const {
  return result - tolerance > least ? std::optional(result - tolerance)
                                    : std::nullopt;
}

std::optional<int64_t> ByteFunction::getUpperBound(int64_t result) const {
  return result + tolerance < greatest ? std::optional(result + tolerance)
                                       : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Offsets
//===----------------------------------------------------------------------===//

std::optional<OffsetForm>
lanewise::findOffsetForm(const ByteFunction &function) {
  Interval xs = getTypeRange(8, function.xIsUnsigned);
  auto [low, high] = function.getWindow();
  OffsetForm form{low, high, function.least - low};
  for (size_t row = 0; row < function.getRowCount(); ++row)
    for (int64_t x = xs.low; x <= xs.high; ++x)
      if (function.at(row, x) !=
          std::clamp(x, form.low, form.high) + form.offset)
        return std::nullopt;
  return form;
}

//===----------------------------------------------------------------------===//
// Lines
//===----------------------------------------------------------------------===//

static constexpr size_t maxSlopes = 16, maxOffsets = 512;

namespace {
/// What one row asks of its line: one set of bounds, or one for each side of
/// the pivot, the upper first.
struct Row {
  std::vector<LinearBounds> sides;
  /// The slopes that fit, times `2^slopeBits`.
  Interval slopes;
};

} // namespace

static constexpr unsigned slopeBits = 8 + highBits;

static std::vector<Row> describeRows(const ByteFunction &function, Kind kind,
                                     std::optional<int64_t> pivot,
                                     bool saturates) {
  Interval xs = getTypeRange(8, function.xIsUnsigned);
  Interval results = getTypeRange(8, function.resultIsUnsigned);
  int64_t origin = function.xIsUnsigned && kind != Kind::Product ? 128 : 0;
  std::vector<Row> rows(function.getRowCount());
  for (size_t number = 0; number < rows.size(); ++number) {
    Row &row = rows[number];
    row.sides.resize(pivot ? 2 : 1);
    for (int64_t x = xs.low; x <= xs.high; ++x) {
      auto lower = function.getLowerBound(function.at(number, x));
      auto upper = function.getUpperBound(function.at(number, x));
      row.sides[pivot && x < *pivot ? 1 : 0].add(
          x - origin, 0, saturates ? lower : lower.value_or(results.low),
          saturates ? upper : upper.value_or(results.high));
    }
    row.slopes = {INT64_MIN, INT64_MAX};
    for (const LinearBounds &side : row.sides)
      row.slopes = row.slopes & side.findSlopes().getFirstSlopes(slopeBits);
    if (row.slopes.empty())
      return {};
  }
  return rows;
}

/// Adds a line for `row` to `form`, if its real offset can be split between
/// `fine` and `offset`.
static bool appendLine(RowForm &form, const Row &row, int64_t factor,
                       int64_t slope) {
  Interval fines = form.kind == Kind::Product ? Interval{0, 0} : uint8Range;
  Interval offsets = form.narrowing.saturates ? int16Range : int16Range * 4;
  std::vector<Interval> wanted;
  for (const LinearBounds &side : row.sides) {
    wanted.push_back(
        side.findOffsets(factor * slope, 0, form.narrowing.shift + highBits) +
        (form.rounding ? -(1 << (highBits - 1)) : 0));
    if (wanted.back().empty())
      return false;
    offsets = offsets & (wanted.back() + fines * -slope) / (1 << highBits);
  }
  for (int64_t offset : offsets.fromMiddle(maxOffsets)) {
    Interval above = fines & (wanted.front() + -(offset << highBits)) / slope;
    Interval below = fines & (wanted.back() + -(offset << highBits)) / slope;
    if (above.empty() || below.empty())
      continue;
    form.factor.push_back(factor);
    form.slope.push_back(slope);
    form.fine.push_back((above.low + above.high) / 2);
    form.fineBelow.push_back((below.low + below.high) / 2);
    form.offset.push_back(offset);
    return true;
  }
  return false;
}

/// Tries lines with a slope in `slopes` until `accept` takes one.
template <typename Accept>
static bool searchSlopes(const ByteFunction &function, const RowForm &form,
                         Interval slopes, Accept accept) {
  Narrowing narrowing = form.narrowing;
  Interval products = slopes / (1 << (8 - narrowing.shift));
  auto trySlopes = [&](int64_t factor) {
    return std::ranges::any_of(
        (products / factor & Interval{-INT16_MAX, INT16_MAX})
            .fromMiddle(maxSlopes),
        [&](int64_t slope) { return accept(factor, slope); });
  };
  if (form.kind == Kind::Product) {
    // A product that is added with saturation must not have wrapped.
    Interval factors =
        products / (1 << highBits) &
        (narrowing.saturates ? int8Range
                             : getFactorRange(function.xIsUnsigned));
    return std::ranges::any_of(
        factors.fromMiddle(maxSlopes),
        [&](int64_t factor) { return accept(factor, 1 << highBits); });
  }
  if (form.kind == Kind::Slope)
    return trySlopes(256);
  for (int64_t factor = INT8_MAX; factor > 0; --factor)
    if (trySlopes(factor))
      return true;
  return false;
}

/// Completes `blank`, a form without constants, with a line for each row.
static std::optional<RowForm> fitRows(const ByteFunction &function,
                                      const RowForm &blank,
                                      const std::vector<Row> &rows,
                                      bool sharesSlope) {
  // A slope that all rows share needs no table.
  Interval shared = rows.front().slopes;
  for (const Row &row : rows)
    shared = shared & row.slopes;
  RowForm form = blank;
  if (searchSlopes(function, blank, shared, [&](int64_t factor, int64_t slope) {
        form = blank;
        return std::ranges::all_of(rows, [&](const Row &row) {
          return appendLine(form, row, factor, slope);
        });
      }))
    return form;
  if (sharesSlope)
    return std::nullopt;

  form = blank;
  for (const Row &row : rows)
    if (!searchSlopes(function, blank, row.slopes,
                      [&](int64_t factor, int64_t slope) {
                        return appendLine(form, row, factor, slope);
                      }))
      return std::nullopt;
  return form;
}

std::optional<RowForm> lanewise::findRowForm(const ByteFunction &function,
                                             Kind kind,
                                             std::optional<int64_t> pivot,
                                             bool sharesSlope) {
  for (bool saturates : {false, true}) {
    std::vector<Row> rows = describeRows(function, kind, pivot, saturates);
    // A saturated sum must still reach the greatest result.
    unsigned shift = saturates && function.resultIsUnsigned ? 7 : 8;
    for (; !rows.empty() && shift >= (saturates ? 1 : 8); --shift) {
      for (bool rounding : {false, true}) {
        // A `Product` has no `mul_high` that could round.
        if (rounding && kind == Kind::Product)
          continue;
        if (auto form = fitRows(function, {kind, {shift, saturates}, rounding},
                                rows, sharesSlope))
          return form;
      }
    }
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Segments
//===----------------------------------------------------------------------===//

static bool fitSegment(const ByteFunction &function, unsigned segment,
                       SegmentForm &form) {
  auto at = [&](int64_t i) { return function.at(0, 8 * segment + i); };
  int64_t one = 1 << form.shift, estimate = (at(7) - at(0)) * one / 7;
  for (int64_t slope : Interval{estimate - 3, estimate + 3}.fromMiddle(7)) {
    // A falling line starts high enough to stay unsigned.
    int64_t lift = slope < 0 ? (-7 * slope + one - 1) / one * one : 0;
    for (int64_t start = lift; start < lift + one; ++start) {
      if (!uint8Range.contains(Interval{0, 7} * slope + start))
        continue;
      std::array<int64_t, 8> rest;
      for (int64_t i = 0; i < 8; ++i)
        rest[i] = at(i) - ((i * slope + start) >> form.shift);
      auto [base, top] = std::ranges::minmax(rest);
      if (top - base >= 1 << form.excess.size())
        continue;
      for (size_t bit = 0; bit < form.excess.size(); ++bit)
        for (int64_t i = 0; i < 8; ++i)
          form.excess[bit][segment] |= ((rest[i] - base) >> bit & 1) << (7 - i);
      form.base[segment] = base;
      form.slope[segment] = slope;
      form.start[segment] = start;

      return true;
    }
  }
  return false;
}

std::optional<SegmentForm>
lanewise::findSegmentForm(const ByteFunction &function, unsigned excessBits) {
  for (unsigned shift = 0; shift <= 5; ++shift) {
    SegmentForm form{shift, std::vector<SegmentForm::Table>(excessBits)};
    unsigned segment = 0;
    while (segment < 32 && fitSegment(function, segment, form))
      ++segment;
    if (segment == 32)
      return form;
  }
  return std::nullopt;
}
