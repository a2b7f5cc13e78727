//===- SizeFacts.cpp - What is known about open sizes ---------------------===//

#include "lanewise/Support/SizeFacts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace llvm;

namespace lanewise {

using Op = Size::Op;

/// How many cases one proof may look at.
static constexpr int proofBudget = 200;

static Size toSize(const std::shared_ptr<const Size::Atom> &atom) {
  return Size(Size::Term{1, {atom}});
}

Size SizeFacts::addSymbol() {
  symbols.push_back({Size::symbol(symbols.size())});
  forgetAnswers();
  return symbols.back().value;
}

Size SizeFacts::addCount(const Size &limit) {
  Interval range{0, findUpperBound(limit).value_or(largest)};
  symbols.push_back({Size::symbol(symbols.size()), range, limit});
  forgetAnswers();
  return symbols.back().value;
}

std::optional<unsigned> SizeFacts::findLastCount(const Size &size) const {
  using Count = std::optional<unsigned>;
  if (!size.isValid() || symbols.empty() || !symbols.back().limit)
    return std::nullopt;
  return size.fold<Count>(
      [](int64_t) { return Count(); },
      [&](unsigned symbol) { return symbols[symbol].limit ? symbol : Count(); },
      [](Op, Count lhs, Count rhs) { return std::max(lhs, rhs); });
}

std::pair<Size, Size> SizeFacts::boundOver(const Size &size,
                                           unsigned count) const {
  using Ends = std::pair<Size, Size>;
  return size.fold<Ends>(
      [](int64_t number) { return Ends(number, number); },
      [&](unsigned symbol) {
        return symbol == count
                   ? Ends(symbols[count].range.low, *symbols[count].limit)
                   : Ends(Size::symbol(symbol), Size::symbol(symbol));
      },
      [&](Op op, const Ends &lhs, Ends rhs) -> Ends {
        if (op != Op::Multiply && op != Op::Divide)
          return {Size::apply(op, lhs.first, rhs.first),
                  Size::apply(op, lhs.second, rhs.second)};
        if (op == Op::Divide && rhs.first != rhs.second)
          rhs = {maximum(rhs.first, 1), maximum(rhs.second, 1)};
        // These are monotonic in each operand, so the corners decide.
        Size corner = Size::apply(op, lhs.first, rhs.first);
        Ends ends(corner, corner);
        for (const Size &a : {lhs.first, lhs.second}) {
          for (const Size &b : {rhs.first, rhs.second}) {
            corner = Size::apply(op, a, b);
            ends = {simplify(minimum(ends.first, corner)),
                    simplify(maximum(ends.second, corner))};
          }
        }
        return ends;
      });
}

Size SizeFacts::getMost(Size size) const {
  while (std::optional<unsigned> count = findLastCount(size))
    size = simplify(boundOver(size, *count).second);
  return size;
}

Size SizeFacts::resolve(unsigned symbol) const {
  const Size &value = symbols[symbol].value;
  std::optional<unsigned> earlier = value.getSymbol();
  return earlier && *earlier != symbol ? resolve(*earlier) : value;
}

Size SizeFacts::simplify(const Size &size) const {
  if (!size.isValid() || size.getConstant())
    return size;
  return size.fold<Size>([](int64_t number) { return Size(number); },
                         [&](unsigned symbol) { return resolve(symbol); },
                         [&](Op op, const Size &lhs, const Size &rhs) {
                           if (op == Op::Minimum || op == Op::Maximum)
                             for (auto [low, high] :
                                  {std::tie(lhs, rhs), std::tie(rhs, lhs)})
                               if (proveOrRecall(high - low))
                                 return op == Op::Minimum ? low : high;
                           return Size::apply(op, lhs, rhs);
                         });
}

//===----------------------------------------------------------------------===//
// Proofs
//===----------------------------------------------------------------------===//

/// Nothing if it overflows. Proofs spend most of their time here, so this makes
/// no `Size`. A divisor must be positive.
static std::optional<int64_t> applyToNumbers(Op op, int64_t a, int64_t b) {
  if (op == Op::Add)
    return checkedAdd(a, b);
  if (op == Op::Multiply)
    return checkedMul(a, b);
  if (op == Op::Divide)
    return divideFloorSigned(a, b);
  return op == Op::Minimum ? std::min(a, b) : std::max(a, b);
}

/// Interval arithmetic. Nothing if a number overflows.
std::optional<Interval> SizeFacts::bound(const Size &size) const {
  using Range = std::optional<Interval>;
  if (!size.isValid())
    return std::nullopt;
  return size.fold<Range>(
      [](int64_t number) { return Interval{number, number}; },
      [&](unsigned symbol) { return symbols[symbol].range; },
      [](Op op, Range lhs, Range rhs) -> Range {
        if (!lhs || !rhs)
          return std::nullopt;
        if (op == Op::Divide)
          rhs = {std::max<int64_t>(rhs->low, 1),
                 std::max<int64_t>(rhs->high, 1)};
        // Each op is monotonic in each operand, so the corners decide.
        Interval corners{INT64_MAX, INT64_MIN};
        for (int64_t a : {lhs->low, lhs->high}) {
          for (int64_t b : {rhs->low, rhs->high}) {
            std::optional<int64_t> corner = applyToNumbers(op, a, b);
            if (!corner)
              return std::nullopt;
            corners = corners | Interval{*corner, *corner};
          }
        }
        return corners;
      });
}

/// Writes each symbol as its least value plus a number that is not negative. If
/// all factors are then positive, the polynomial is never negative.
bool SizeFacts::provePolynomial(const Size &size) const {
  for (const Size::Term &term : size.getTerms())
    if (any_of(term.atoms, [](const auto &atom) { return atom->op; }))
      return false;
  Size shifted = size.substitute([&](unsigned symbol) {
    return Size::symbol(symbol) + symbols[symbol].range.low;
  });
  return shifted.isValid() &&
         all_of(shifted.getTerms(),
                [](const Size::Term &term) { return term.factor > 0; });
}

/// Picks a quotient, minimum or maximum, writes `size` as `weight * atom +
/// rest`, and tries the proof with bounds of the atom in its place.
bool SizeFacts::proveByCases(const Size &size, int &budget) const {
  std::shared_ptr<const Size::Atom> atom;
  // Take the longest atom. It is an outer one, so the atoms inside it may
  // cancel against `rest` afterwards.
  for (const Size::Term &term : size.getTerms())
    for (const auto &other : term.atoms)
      if (other->op && (!atom || Size::Order()(toSize(atom), toSize(other))))
        atom = other;
  if (!atom)
    return false;
  Size weight, rest;
  for (const Size::Term &term : size.getTerms()) {
    if (std::optional<Size> part = Size(term).divideExactly(toSize(atom)))
      weight = weight + *part;
    else
      rest = rest + Size(term);
  }
  auto holdsWith = [&](const Size &value) {
    return prove(weight * value + rest, budget);
  };
  bool rises = prove(weight, budget);
  if (!rises && !prove(weight * -1, budget))
    return atom->op != Op::Divide && holdsWith(atom->lhs) &&
           holdsWith(atom->rhs);
  if (atom->op == Op::Divide) {
    // Multiply through by `rhs`: `atom * rhs` lies between `lhs - slack` and
    // `lhs`. Adding `slack` once more is sound, since an integer above -1 is
    // not negative.
    Size slack = atom->rhs - 1;
    return prove(weight * (rises ? atom->lhs - slack : atom->lhs) +
                     rest * atom->rhs + slack,
                 budget) ||
           (rises && prove(atom->lhs, budget) && holdsWith(0));
  }
  if (rises == (atom->op == Op::Maximum))
    return holdsWith(atom->lhs) || holdsWith(atom->rhs);
  return holdsWith(atom->lhs) && holdsWith(atom->rhs);
}

bool SizeFacts::prove(const Size &size, int &budget) const {
  if (std::optional<int64_t> number = size.getConstant())
    return *number >= 0;
  if (!size.isValid() || --budget < 0)
    return false;
  if (std::optional<Interval> range = bound(size);
      range && (range->low >= 0 || range->high < 0))
    return range->low >= 0;
  for (const SizeCondition &known : relations)
    if ((size - known.size).getConstant() >= 0 ||
        (known.isEquality && (size + known.size).getConstant() >= 0))
      return true;
  if (provePolynomial(size) || proveByCases(size, budget))
    return true;
  std::optional<unsigned> count = findLastCount(size);
  if (!count)
    return false;
  if (prove(boundOver(size, *count).first, budget))
    return true;
  // Many sizes depend only on whether the count is zero. So prove the count's
  // least value apart from all larger ones.
  return all_of(
      ArrayRef<Size>{symbols[*count].range.low, Size::symbol(*count) + 1},
      [&](const Size &value) {
        Size part = size.substitute([&](unsigned symbol) {
          return symbol == *count ? value : Size::symbol(symbol);
        });
        return prove(boundOver(simplify(part), *count).first, budget);
      });
}

bool SizeFacts::proveOrRecall(const Size &size) const {
  if (!size.isValid())
    return false;
  if (auto known = answers->find(size); known != answers->end())
    return known->second;
  int budget = proofBudget;
  return answers->emplace(size, prove(size, budget)).first->second;
}

bool SizeFacts::provesNonNegative(const Size &size) const {
  return proveOrRecall(simplify(size));
}

bool SizeFacts::provesEqual(const Size &lhs, const Size &rhs) const {
  return provesNonNegative(lhs - rhs) && provesNonNegative(rhs - lhs);
}

std::optional<int64_t> SizeFacts::findUpperBound(const Size &size) const {
  bool isBounded = true;
  Size simple = simplify(size).substitute([&](unsigned symbol) {
    isBounded &= symbols[symbol].range.high < largest;
    return Size::symbol(symbol);
  });
  std::optional<Interval> range = bound(simple);
  if (!isBounded || !range)
    return std::nullopt;
  return range->high;
}

//===----------------------------------------------------------------------===//
// Conditions
//===----------------------------------------------------------------------===//

bool SizeFacts::narrow(unsigned symbol, Interval range) {
  range = range & symbols[symbol].range;
  if (range.empty())
    return false;
  symbols[symbol].range = range;
  if (range.low == range.high)
    symbols[symbol].value = range.low;
  forgetAnswers();
  return true;
}

void SizeFacts::addRelation(SizeCondition relation) {
  relations.push_back(std::move(relation));
  forgetAnswers();
}

bool SizeFacts::requireNonNegative(const Size &given) {
  Size size = simplify(given);
  if (provesNonNegative(size))
    return true;
  if (!size.isValid() || provesNonNegative(size * -1 - 1))
    return false;
  // A condition on a count must hold for all of its values.
  if (std::optional<unsigned> count = findLastCount(size))
    return requireNonNegative(boundOver(size, *count).first);

  // `factor * atom + offset >= 0` bounds the atom. Turn that into a symbol's
  // range, or into conditions on the atom's operands.
  ArrayRef<Size::Term> terms = size.getTerms();
  int64_t offset = terms.back().atoms.empty() ? terms.back().factor : 0;
  if (terms.size() == (offset ? 2 : 1) && terms.front().atoms.size() == 1 &&
      offset != INT64_MIN) {
    const Size::Atom &atom = *terms.front().atoms.front();
    int64_t factor = terms.front().factor;
    bool rises = factor > 0;
    int64_t limit = rises ? divideCeilSigned(-offset, factor)
                          : divideFloorSigned(-offset, factor);
    auto getMargin = [&](const Size &value) {
      return rises ? value - limit : limit - value;
    };
    if (!atom.op)
      return narrow(atom.symbol,
                    rises ? Interval{limit, largest} : Interval{0, limit});
    if (atom.op == Op::Divide)
      return requireNonNegative(rises ? atom.lhs - atom.rhs * limit
                                      : atom.rhs * limit + atom.rhs - 1 -
                                            atom.lhs);
    if (rises == (atom.op == Op::Minimum))
      return requireNonNegative(getMargin(atom.lhs)) &&
             requireNonNegative(getMargin(atom.rhs));
    for (auto [one, other] :
         {std::tie(atom.lhs, atom.rhs), std::tie(atom.rhs, atom.lhs)})
      if (provesNonNegative(getMargin(one) * -1 - 1))
        return requireNonNegative(getMargin(other));
  }
  addRelation({size});
  return true;
}

bool SizeFacts::supposeNonNegative(const Size &given) {
  Size size = simplify(given);
  std::optional<unsigned> count = findLastCount(size);
  if (!count)
    return requireNonNegative(size);
  // Bisect for the count's first values at which the size is negative, and drop
  // them from its range.
  Interval range = symbols[*count].range;
  int64_t least = range.low;
  for (int64_t end = range.high + 1; least < end;) {
    int64_t middle = std::midpoint(least, end);
    SizeFacts few = *this;
    few.narrow(*count, {range.low, middle});
    if (few.provesNonNegative(size * -1 - 1))
      least = middle + 1;
    else
      end = middle;
  }
  return narrow(*count, {least, range.high}) &&
         supposeNonNegative(*symbols[*count].limit - least);
}

bool SizeFacts::requireEqual(const Size &lhs, const Size &rhs) {
  Size difference = simplify(lhs - rhs);
  if (provesEqual(difference, 0))
    return true;
  ArrayRef<Size::Term> terms = difference.getTerms();
  if (!difference.isValid() || dependsOnData(difference) ||
      provesNonNegative(difference - 1) ||
      provesNonNegative(difference * -1 - 1))
    return false;
  if (terms.size() == 2 && terms[0].factor == -terms[1].factor) {
    std::optional<unsigned> first = Size({1, terms[0].atoms}).getSymbol(),
                            second = Size({1, terms[1].atoms}).getSymbol();
    if (first && second) {
      symbols[*second].value = Size::symbol(*first);
      forgetAnswers();
      return narrow(*first, symbols[*second].range);
    }
  }
  // State an equation in a single atom as two inequalities, which
  // `requireNonNegative` can turn into ranges of symbols.
  if (terms.front().atoms.size() == 1 &&
      (terms.size() == 1 || terms[1].atoms.empty()))
    return requireNonNegative(difference) &&
           requireNonNegative(difference * -1);
  addRelation({difference, /*isEquality=*/true});
  return true;
}

std::vector<SizeCondition> SizeFacts::listConditions() const {
  std::vector<SizeCondition> conditions;
  for (auto [number, symbol] : enumerate(symbols)) {
    if (symbol.limit)
      continue;
    Size own = Size::symbol(number), value = resolve(number);
    if (value != own) {
      conditions.push_back({own - value, /*isEquality=*/true});
      continue;
    }
    if (symbol.range.low > 0)
      conditions.push_back({own - symbol.range.low});
    if (symbol.range.high < largest)
      conditions.push_back({symbol.range.high - own});
  }
  append_range(conditions, relations);
  return conditions;
}

} // namespace lanewise
