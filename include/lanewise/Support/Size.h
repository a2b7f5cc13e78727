//===- Size.h - An integer that may depend on open sizes --------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_SIZE_H
#define LANEWISE_SUPPORT_SIZE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lanewise {

/// A polynomial in atoms, which are symbols, quotients, minima and maxima. It
/// is kept in one canonical form, so most equal sizes compare equal.
class Size {
public:
  enum class Op : uint8_t { Add, Multiply, Divide, Minimum, Maximum };
  struct Atom;
  using Atoms = std::vector<std::shared_ptr<const Atom>>;
  struct Term {
    int64_t factor;
    Atoms atoms;
  };

  Size(int64_t number = 0);
  explicit Size(Term term);
  /// Stands for a size that is known only at run time, and is never negative.
  static Size symbol(unsigned number);
  /// `Divide` rounds down, and its divisor must be positive.
  static Size apply(Op op, const Size &lhs, const Size &rhs);

  /// False once a number has overflowed or the formula has grown too long.
  /// Whatever is computed from such a size is invalid too.
  bool isValid() const { return length <= maxLength; }
  std::optional<int64_t> getConstant() const;
  std::optional<unsigned> getSymbol() const;
  /// From the highest degree down. None has the factor 0.
  llvm::ArrayRef<Term> getTerms() const { return terms; }

  /// The quotient, if the division of the polynomials leaves no remainder.
  std::optional<Size> divideExactly(const Size &divisor) const;

  /// Evaluates the formula bottom-up with values of type `T`, such as intervals
  /// or MLIR values.
  template <typename T>
  T fold(llvm::function_ref<T(int64_t)> constant,
         llvm::function_ref<T(unsigned)> symbol,
         llvm::function_ref<T(Op, T, T)> combine) const;
  Size substitute(llvm::function_ref<Size(unsigned)> symbol) const;
  /// Nothing if a step overflows, or divides by a number below 1.
  std::optional<int64_t> evaluate(llvm::ArrayRef<int64_t> symbols) const;
  /// For people: "floor((h + 1) / 2)".
  std::string format(llvm::ArrayRef<std::string> symbols) const;

  friend Size operator+(const Size &lhs, const Size &rhs);
  friend Size operator*(const Size &lhs, const Size &rhs);
  friend Size operator-(const Size &lhs, const Size &rhs) {
    return lhs + rhs * -1;
  }
  /// An arbitrary order, for containers. `SizeFacts` compares values.
  static std::strong_ordering compare(const Size &lhs, const Size &rhs);
  friend bool operator==(const Size &lhs, const Size &rhs) {
    return std::is_eq(compare(lhs, rhs));
  }
  struct Order {
    bool operator()(const Size &lhs, const Size &rhs) const {
      return std::is_lt(compare(lhs, rhs));
    }
  };

private:
  static constexpr size_t maxLength = 2000;

  static Size getInvalid();
  static Size sum(std::vector<Term> terms);
  static Size makeAtom(Op op, const Size &lhs, const Size &rhs);
  Size divideByNumber(int64_t divisor) const;

  /// Not a `std::vector`, which may be emptied when it is moved onto itself.
  /// `SmallVector` makes such moves when an empty range is inserted into
  /// `Sizes`.
  llvm::SmallVector<Term, 0> terms;
  /// How many numbers and symbols the formula has when written out.
  size_t length = 0;
};

struct Size::Atom {
  /// Nothing for a symbol. Never `Add` or `Multiply`.
  std::optional<Op> op;
  unsigned symbol = 0;
  Size lhs, rhs;
};

using Sizes = llvm::SmallVector<Size, 4>;

inline Size floorDivide(const Size &lhs, const Size &rhs) {
  return Size::apply(Size::Op::Divide, lhs, rhs);
}
inline Size ceilDivide(const Size &lhs, const Size &rhs) {
  return floorDivide(lhs + rhs - 1, rhs);
}
inline Size minimum(const Size &lhs, const Size &rhs) {
  return Size::apply(Size::Op::Minimum, lhs, rhs);
}
inline Size maximum(const Size &lhs, const Size &rhs) {
  return Size::apply(Size::Op::Maximum, lhs, rhs);
}
Size multiplyAll(llvm::ArrayRef<Size> sizes);

/// The numbers, if all sizes are constants.
std::optional<llvm::SmallVector<int64_t>>
getConstants(llvm::ArrayRef<Size> sizes);

/// A condition on the open sizes: `size == 0` if `isEquality`, and otherwise
/// `size >= 0`.
struct SizeCondition {
  Size size;
  bool isEquality = false;

  bool holds(llvm::ArrayRef<int64_t> symbols) const;
  /// For people: "h >= 3".
  std::string format(llvm::ArrayRef<std::string> symbols) const;
  bool operator==(const SizeCondition &) const = default;
};

template <typename T>
T Size::fold(llvm::function_ref<T(int64_t)> constant,
             llvm::function_ref<T(unsigned)> symbol,
             llvm::function_ref<T(Op, T, T)> combine) const {
  std::optional<T> total;
  for (const Term &term : terms) {
    std::optional<T> product;
    auto multiply = [&](T factor) {
      product = product ? combine(Op::Multiply, *product, factor) : factor;
    };
    for (const std::shared_ptr<const Atom> &atom : term.atoms) {
      if (!atom->op) {
        multiply(symbol(atom->symbol));
        continue;
      }
      T lhs = atom->lhs.fold<T>(constant, symbol, combine);
      multiply(combine(*atom->op, lhs,
                       atom->rhs.fold<T>(constant, symbol, combine)));
    }
    if (term.factor != 1 || !product)
      multiply(constant(term.factor));
    total = total ? combine(Op::Add, *total, *product) : *product;
  }
  return total ? *total : constant(0);
}

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SIZE_H
