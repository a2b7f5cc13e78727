//===- SizeFacts.h - What is known about open sizes -------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_SIZEFACTS_H
#define LANEWISE_SUPPORT_SIZEFACTS_H

#include "lanewise/Support/Interval.h"
#include "lanewise/Support/Size.h"

namespace lanewise {

/// The conditions that a model puts on its open sizes, and what follows from
/// them. Every answer holds for all sizes that meet the conditions. A question
/// that is too hard is answered with "not proven".
class SizeFacts {
public:
  /// No tensor has a longer axis.
  static constexpr int64_t largest = int64_t{1} << 40;

  Size addSymbol();
  /// A symbol that depends on the data, from 0 to `limit`. No caller can vouch
  /// for it, so a condition must hold for all of its values.
  Size addCount(const Size &limit);
  bool dependsOnData(const Size &size) const {
    return findLastCount(size).has_value();
  }
  /// A formula without counts that `size` never exceeds.
  Size getMost(Size size) const;
  unsigned countSymbols() const { return symbols.size(); }

  /// Replaces the symbols that equal a number or an earlier symbol, and each
  /// minimum or maximum whose winner is known.
  Size simplify(const Size &size) const;
  bool provesNonNegative(const Size &size) const;
  bool provesEqual(const Size &lhs, const Size &rhs) const;
  /// A number that `size` never exceeds, if its symbols all have bounds.
  std::optional<int64_t> findUpperBound(const Size &size) const;
  Interval getRange(unsigned symbol) const { return symbols[symbol].range; }

  /// Each adds a condition, unless it follows from the others. They return
  /// false if it can never hold.
  [[nodiscard]] bool requireNonNegative(const Size &size);
  [[nodiscard]] bool requireEqual(const Size &lhs, const Size &rhs);

  /// A divisor is required to be positive before any condition divides by it.
  std::vector<SizeCondition> listConditions() const;

  /// The same as `requireNonNegative`, but for a copy that reasons about one
  /// case. So it may single out some values of a count.
  bool supposeNonNegative(const Size &size);

protected:
  std::optional<unsigned> findLastCount(const Size &size) const;

private:
  struct Symbol {
    /// Itself, an earlier symbol or a number.
    Size value;
    Interval range{0, largest};
    /// Set for a count.
    std::optional<Size> limit;
  };

  Size resolve(unsigned symbol) const;
  bool prove(const Size &size, int &budget) const;
  bool proveByCases(const Size &size, int &budget) const;
  bool provePolynomial(const Size &size) const;
  std::optional<Interval> bound(const Size &size) const;
  /// The least and the most that `size` can be over all values of a count.
  std::pair<Size, Size> boundOver(const Size &size, unsigned count) const;
  bool narrow(unsigned symbol, Interval range);

  std::vector<Symbol> symbols;
  /// Those that are neither a symbol's range nor its value.
  std::vector<SizeCondition> relations;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SIZEFACTS_H
