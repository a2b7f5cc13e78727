//===- SizeFacts.h - What is known about open sizes -------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_SIZEFACTS_H
#define LANEWISE_SUPPORT_SIZEFACTS_H

#include "lanewise/Support/Interval.h"
#include "lanewise/Support/Size.h"

#include <map>
#include <memory>

namespace lanewise {

/// The conditions that a model puts on its open sizes, and what follows from
/// them. Every answer holds for all sizes that meet the conditions. The proofs
/// are incomplete: false from a `proves...` method means only "not proven".
class SizeFacts {
public:
  /// No tensor has a longer axis.
  static constexpr int64_t largest = int64_t{1} << 40;

  Size addSymbol();
  /// Adds a count: a symbol from 0 to `limit` whose value depends on the data,
  /// such as the number of boxes that a detector finds. The caller cannot check
  /// a condition on it before the call, so one must hold for all of its values.
  Size addCount(const Size &limit);
  bool dependsOnData(const Size &size) const {
    return findLastCount(size).has_value();
  }
  /// A formula without counts that `size` never exceeds.
  Size getMost(Size size) const;
  unsigned countSymbols() const { return symbols.size(); }

  /// Replaces each symbol that is known to equal a number or an earlier symbol,
  /// and each minimum or maximum of which it is known which operand it takes.
  Size simplify(const Size &size) const;
  bool provesNonNegative(const Size &size) const;
  bool provesEqual(const Size &lhs, const Size &rhs) const;
  /// A number that `size` never exceeds, if its symbols all have bounds.
  std::optional<int64_t> findUpperBound(const Size &size) const;
  Interval getRange(unsigned symbol) const { return symbols[symbol].range; }

  /// Each adds a condition, unless it follows from the others. They return
  /// false if the condition is found to be impossible, if a size is invalid, or
  /// if some value of a count may break it. True does not prove that it can be
  /// met.
  [[nodiscard]] bool requireNonNegative(const Size &size);
  [[nodiscard]] bool requireEqual(const Size &lhs, const Size &rhs);

  /// The conditions so far. The one that makes a divisor positive comes before
  /// any that divides by it, so they can be tested in order.
  std::vector<SizeCondition> listConditions() const;

  /// Like `requireNonNegative`, but for a copy of the facts that reasons about
  /// one case. It may therefore raise the least value of a count.
  bool supposeNonNegative(const Size &size);

protected:
  std::optional<unsigned> findLastCount(const Size &size) const;

private:
  struct Symbol {
    /// What the symbol is known to equal: itself, an earlier symbol or a
    /// number.
    Size value;
    Interval range{0, largest};
    /// The upper bound of a count. Other symbols have none.
    std::optional<Size> limit;
  };

  Size resolve(unsigned symbol) const;
  /// Proves with a new budget, or recalls the answer.
  bool proveOrRecall(const Size &size) const;
  bool prove(const Size &size, int &budget) const;
  bool proveByCases(const Size &size, int &budget) const;
  bool provePolynomial(const Size &size) const;
  std::optional<Interval> bound(const Size &size) const;
  /// The least and the most that `size` can be over all values of a count.
  std::pair<Size, Size> boundOver(const Size &size, unsigned count) const;
  bool narrow(unsigned symbol, Interval range);
  void addRelation(SizeCondition relation);
  /// Whatever changes `symbols` or `relations` must call this.
  void forgetAnswers() { answers = std::make_shared<Answers>(); }

  std::vector<Symbol> symbols;
  /// The conditions that a symbol's `range` or `value` cannot express.
  std::vector<SizeCondition> relations;
  /// Proofs nest, and ask the same few questions again and again. A copy of the
  /// facts shares the answers until one of the two changes.
  using Answers = std::map<Size, bool, Size::Order>;
  std::shared_ptr<Answers> answers = std::make_shared<Answers>();
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SIZEFACTS_H
