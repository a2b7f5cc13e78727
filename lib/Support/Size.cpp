//===- Size.cpp - An integer that may depend on open sizes ----------------===//

#include "lanewise/Support/Size.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;

namespace lanewise {

using AtomPointer = std::shared_ptr<const Size::Atom>;

//===----------------------------------------------------------------------===//
// The canonical form
//===----------------------------------------------------------------------===//

static std::strong_ordering compareAtoms(const AtomPointer &a,
                                         const AtomPointer &b) {
  if (a == b)
    return std::strong_ordering::equal;
  std::strong_ordering order =
      std::tie(a->op, a->symbol) <=> std::tie(b->op, b->symbol);
  if (std::is_eq(order))
    order = Size::compare(a->lhs, b->lhs);
  return std::is_eq(order) ? Size::compare(a->rhs, b->rhs) : order;
}

static bool precedes(const AtomPointer &a, const AtomPointer &b) {
  return std::is_lt(compareAtoms(a, b));
}

/// Higher degrees come first. Multiplying both by one atom keeps the order,
/// which long division relies on.
static std::strong_ordering compareProducts(const Size::Atoms &a,
                                            const Size::Atoms &b) {
  if (a.size() != b.size())
    return b.size() <=> a.size();
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(),
                                                b.end(), compareAtoms);
}

std::strong_ordering Size::compare(const Size &lhs, const Size &rhs) {
  if (lhs.length != rhs.length)
    return lhs.length <=> rhs.length;
  return std::lexicographical_compare_three_way(
      lhs.terms.begin(), lhs.terms.end(), rhs.terms.begin(), rhs.terms.end(),
      [](const Term &a, const Term &b) {
        std::strong_ordering order = compareProducts(a.atoms, b.atoms);
        return std::is_eq(order) ? a.factor <=> b.factor : order;
      });
}

Size::Size(int64_t number) : Size(Term{number, {}}) {}

Size::Size(Term term) {
  if (term.factor == 0)
    return;
  length = 1;
  for (const AtomPointer &atom : term.atoms)
    length += 1 + atom->lhs.length + atom->rhs.length;
  if (isValid())
    terms.push_back(std::move(term));
}

Size Size::getInvalid() {
  Size invalid;
  invalid.length = maxLength + 1;
  return invalid;
}

Size Size::symbol(unsigned number) {
  return Size(Term{1, {std::make_shared<Atom>(Atom{std::nullopt, number})}});
}

Size Size::makeAtom(Op op, const Size &lhs, const Size &rhs) {
  return Size(Term{1, {std::make_shared<Atom>(Atom{op, 0, lhs, rhs})}});
}

Size Size::sum(std::vector<Term> terms) {
  llvm::sort(terms, [](const Term &a, const Term &b) {
    return std::is_lt(compareProducts(a.atoms, b.atoms));
  });
  Size total;
  for (size_t i = 0; i < terms.size();) {
    Term term = std::move(terms[i]);
    for (++i; i < terms.size() &&
              std::is_eq(compareProducts(term.atoms, terms[i].atoms));
         ++i)
      if (AddOverflow(term.factor, terms[i].factor, term.factor))
        return getInvalid();
    Size part(std::move(term));
    total.length += part.length;
    llvm::move(part.terms, std::back_inserter(total.terms));
  }
  if (!total.isValid())
    return getInvalid();
  return total;
}

std::optional<int64_t> Size::getConstant() const {
  if (length > 1)
    return std::nullopt;
  return terms.empty() ? 0 : terms.front().factor;
}

std::optional<unsigned> Size::getSymbol() const {
  if (length != 2 || terms.size() != 1 || terms.front().factor != 1)
    return std::nullopt;
  return terms.front().atoms.front()->symbol;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Size operator+(const Size &lhs, const Size &rhs) {
  if (!lhs.isValid() || !rhs.isValid())
    return Size::getInvalid();
  std::vector<Size::Term> terms(lhs.terms.begin(), lhs.terms.end());
  append_range(terms, rhs.terms);
  return Size::sum(std::move(terms));
}

Size operator*(const Size &lhs, const Size &rhs) {
  if (!lhs.isValid() || !rhs.isValid() ||
      lhs.terms.size() * rhs.terms.size() > Size::maxLength)
    return Size::getInvalid();
  std::vector<Size::Term> terms;
  for (const Size::Term &a : lhs.terms) {
    for (const Size::Term &b : rhs.terms) {
      Size::Term &product = terms.emplace_back();
      if (MulOverflow(a.factor, b.factor, product.factor))
        return Size::getInvalid();
      std::ranges::merge(a.atoms, b.atoms, std::back_inserter(product.atoms),
                         precedes);
    }
  }
  return Size::sum(std::move(terms));
}

std::optional<Size> Size::divideExactly(const Size &divisor) const {
  if (divisor.terms.empty() || divisor.terms.front().factor < 0)
    return std::nullopt;
  const Term &lead = divisor.terms.front();
  Size quotient, rest = *this;
  while (!rest.terms.empty() && quotient.isValid()) {
    const Term &next = rest.terms.front();
    if (next.factor % lead.factor != 0 ||
        !std::ranges::includes(next.atoms, lead.atoms, precedes))
      return std::nullopt;
    Term step{next.factor / lead.factor, {}};
    std::ranges::set_difference(next.atoms, lead.atoms,
                                std::back_inserter(step.atoms), precedes);
    quotient = quotient + Size(step);
    rest = rest - Size(step) * divisor;
  }
  if (!rest.isValid() || !quotient.isValid())
    return std::nullopt;
  return quotient;
}

Size Size::divideByNumber(int64_t divisor) const {
  // Move whole multiples of the divisor out of the quotient, and cancel common
  // factors: (4x + 2y + 5) / 4 is x + 1 + y / 2.
  Size whole, rest;
  int64_t remainder = 0, common = divisor;
  for (const Term &term : terms) {
    if (term.atoms.empty()) {
      whole = whole + divideFloorSigned(term.factor, divisor);
      remainder = mod(term.factor, divisor);
    } else if (term.factor % divisor == 0) {
      whole = whole + Size(Term{term.factor / divisor, term.atoms});
    } else {
      rest = rest + Size(term);
      common = std::gcd(common, term.factor % divisor);
    }
  }
  if (rest.terms.empty())
    return whole;
  for (Term &term : rest.terms)
    term.factor /= common;
  rest = rest + remainder / common;
  divisor /= common;

  // Merge nested quotients, as a chain of strided layers makes them: (a / b +
  // c) / d is (a + c * b) / (b * d).
  for (const Term &term : rest.terms)
    if (term.factor == 1 && term.atoms.size() == 1)
      if (const Atom &inner = *term.atoms.front();
          inner.op == Op::Divide && inner.rhs.getConstant())
        return whole + floorDivide(inner.lhs + (rest - Size(term)) * inner.rhs,
                                   inner.rhs * divisor);
  return whole + makeAtom(Op::Divide, rest, divisor);
}

Size Size::apply(Op op, const Size &lhs, const Size &rhs) {
  if (!lhs.isValid() || !rhs.isValid())
    return getInvalid();
  if (op == Op::Add)
    return lhs + rhs;
  if (op == Op::Multiply)
    return lhs * rhs;
  if (op == Op::Divide) {
    if (std::optional<int64_t> divisor = rhs.getConstant())
      return *divisor > 0 ? lhs.divideByNumber(*divisor) : getInvalid();
    return lhs.divideExactly(rhs).value_or(makeAtom(op, lhs, rhs));
  }
  std::optional<int64_t> a = lhs.getConstant(), b = rhs.getConstant();
  if (a && b)
    return op == Op::Minimum ? std::min(*a, *b) : std::max(*a, *b);
  if (std::optional<int64_t> excess = (lhs - rhs).getConstant())
    return (*excess < 0) == (op == Op::Minimum) ? lhs : rhs;
  return Order()(lhs, rhs) ? makeAtom(op, rhs, lhs) : makeAtom(op, lhs, rhs);
}

Size multiplyAll(ArrayRef<Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1),
                         std::multiplies<>());
}

std::optional<SmallVector<int64_t>> getConstants(ArrayRef<Size> sizes) {
  SmallVector<int64_t> numbers;
  for (const Size &size : sizes) {
    std::optional<int64_t> number = size.getConstant();
    if (!number)
      return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

Size Size::substitute(function_ref<Size(unsigned)> symbol) const {
  if (!isValid())
    return *this;
  return fold<Size>([](int64_t number) { return Size(number); }, symbol, apply);
}

std::optional<int64_t> Size::evaluate(ArrayRef<int64_t> symbols) const {
  return substitute([&](unsigned number) { return Size(symbols[number]); })
      .getConstant();
}

bool SizeCondition::holds(ArrayRef<int64_t> symbols) const {
  std::optional<int64_t> value = size.evaluate(symbols);
  return isEquality ? value == 0 : value >= 0;
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static std::string formatAtom(const Size::Atom &atom,
                              ArrayRef<std::string> symbols) {
  if (!atom.op)
    return symbols[atom.symbol];
  if (atom.op != Size::Op::Divide)
    return (atom.op == Size::Op::Minimum ? "min(" : "max(") +
           atom.lhs.format(symbols) + ", " + atom.rhs.format(symbols) + ")";
  auto enclose = [&](const Size &size) {
    return size.getConstant() || size.getSymbol()
               ? size.format(symbols)
               : "(" + size.format(symbols) + ")";
  };
  return "floor(" + enclose(atom.lhs) + " / " + enclose(atom.rhs) + ")";
}

std::string Size::format(ArrayRef<std::string> symbols) const {
  std::string text;
  for (const Term &term : terms) {
    SmallVector<std::string> factors;
    if (uint64_t magnitude = AbsoluteValue(term.factor);
        magnitude != 1 || term.atoms.empty())
      factors.push_back(utostr(magnitude));
    for (const AtomPointer &atom : term.atoms)
      factors.push_back(formatAtom(*atom, symbols));
    if (term.factor < 0)
      text += text.empty() ? "-" : " - ";
    else if (!text.empty())
      text += " + ";
    text += join(factors, " * ");
  }
  return text.empty() ? "0" : text;
}

std::string SizeCondition::format(ArrayRef<std::string> symbols) const {
  Size left;
  for (const Size::Term &term : size.getTerms())
    if (term.factor > 0)
      left = left + Size(term);
  Size right = left - size;
  if (left.getConstant())
    return right.format(symbols) + (isEquality ? " == " : " <= ") +
           left.format(symbols);
  return left.format(symbols) + (isEquality ? " == " : " >= ") +
         right.format(symbols);
}

} // namespace lanewise
