//===- ByteSearch.h - Cheap formulas for functions of bytes -----*- C++ -*-===//
//
// These searches only propose constants. What is built from them is proven
// afterwards, by evaluating it.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_BYTESEARCH_H
#define LANEWISE_CODEGEN_ARITHMETIC_BYTESEARCH_H

#include "lanewise/Codegen/Arithmetic/Program.h"

#include <array>
#include <optional>

namespace lanewise {

/// A byte that is a function of a byte `x` and of a row. A row stands for a
/// channel, or for a value of a second byte `y`.
class ByteFunction {
public:
  /// `results` has 256 values for each row, in the order of the bits of `x`.
  /// Each byte is read as signed or unsigned, whichever leaves fewer jumps.
  ByteFunction(Column results, int64_t tolerance);

  size_t getRowCount() const { return values.size() / 256; }
  /// The result for the low eight bits of `x`.
  int64_t at(size_t row, int64_t x) const {
    return values[row * 256 + (x & 255)];
  }

  /// The bounds on a value that, clamped to [least, greatest], is close enough
  /// to `result`. Nothing stands for no bound.
  std::optional<int64_t> getLowerBound(int64_t result) const;
  std::optional<int64_t> getUpperBound(int64_t result) const;

  /// The range of x outside of which the first row's result no longer changes.
  std::pair<int64_t, int64_t> getWindow() const;

  bool xIsUnsigned, yIsUnsigned = false, resultIsUnsigned;
  int64_t least, greatest, tolerance;

private:
  Column values;
};

/// How a 16-bit sum becomes the result: shifted right, narrowed and clamped.
struct Narrowing {
  unsigned shift;
  /// Whether the shifted sum saturates to a byte. If not, it is truncated.
  bool saturates;
};

/// `clamp(x, low, high) + offset`.
struct OffsetForm {
  int64_t low, high, offset;
};
std::optional<OffsetForm> findOffsetForm(const ByteFunction &function);

/// A line in `x`, with constants for each row. An unsigned `x` is first made
/// signed by taking 128 from it, except in a `Product`.
struct RowForm {
  enum class Kind {
    /// x * factor + offset
    Product,
    /// mul_high(join(x, fine), slope) + offset
    Slope,
    /// mul_high(x * factor + fine, slope) + offset
    FineSlope,
  } kind;
  Narrowing narrowing;
  /// Whether `mul_high` rounds.
  bool rounding;
  /// `fine` is an unsigned byte.
  Column factor, slope, fine, fineBelow, offset;
};
/// With a `pivot`, `fineBelow` takes the place of `fine` where x is below it.
/// That follows a rounding which depends on the sign. With `sharesSlope`, rows
/// differ only in their offsets.
std::optional<RowForm> findRowForm(const ByteFunction &function,
                                   RowForm::Kind kind,
                                   std::optional<int64_t> pivot = std::nullopt,
                                   bool sharesSlope = false);

/// x * xFactor + y * yFactor + offset, in 16 bits.
struct PairTerm {
  int64_t xFactor = 0, yFactor = 0, offset = 0;
};

/// A plane in `x` and `y`. Each term is added to the sum of those before it,
/// once that has been through `mul_high` by `scale`, or, without a scale, has
/// been shifted right by eight bits.
struct PairForm {
  std::vector<PairTerm> terms;
  std::optional<int64_t> scale;
  Narrowing narrowing;
};
/// The cheapest form with at most `maxTerms` terms. `function` has 256 rows.
/// The plane may miss each bound by `leeway` steps. A few results near a tie
/// can then be wrong, and the caller must correct them.
std::optional<PairForm> findPairForm(const ByteFunction &function,
                                     unsigned maxTerms, double leeway = 0);

/// `round(factor * top / bottom) + offset`, clamped.
struct RatioForm {
  double factor;
  int64_t offset;
};
/// The form that gives the most `results`, if it misses only a few.
std::optional<RatioForm>
findRatioForm(const Column &tops, const Column &bottoms, const Column &results);

/// A curve as 32 lines of 8 points. With s = x >> 3 and i = x & 7, it is
/// base[s] + ((i * slope[s] + start[s]) >> shift) + an excess, in bytes that
/// wrap. The shift is unsigned. Bit k of the excess is bit 7 - i of
/// excess[k][s].
struct SegmentForm {
  using Table = std::array<int8_t, 32>;
  unsigned shift;
  std::vector<Table> excess;
  Table base, slope, start;
};
/// The form is exact, whatever the tolerance. `function` must have one row.
std::optional<SegmentForm> findSegmentForm(const ByteFunction &function,
                                           unsigned excessBits);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_BYTESEARCH_H
