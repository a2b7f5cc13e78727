//===- Fourier.cpp - The Fourier transform as small matrix products -------===//
//
// A length a·b is split as Cooley and Tukey do: transforms of length a, a
// factor for each element, and transforms of length b. The short transforms are
// matrix products, which keep the multipliers busier than butterflies would.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Import/Formulas.h"

#include "lanewise/Limits.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace lanewise::lw {

/// Up to this length, one matrix is cheaper than two and the pass between them.
constexpr int64_t kLongestDirect = 64;

/// `e^(∓2πi·row·column/period)` for each row and column.
static Complex tabulateRoots(GraphBuilder &builder, int64_t rows,
                             int64_t columns, int64_t period, bool isInverse) {
  if (rows * columns > kMaxExpandedElements) {
    Tensor none = builder.fail("a Fourier transform of length " +
                               Twine(period) + " needs too large a table");
    return {none, none};
  }
  SmallVector<double> cosines, sines;
  for (int64_t row : llvm::seq(rows)) {
    for (int64_t column : llvm::seq(columns)) {
      int64_t step = row * column % period;
      double angle = (isInverse ? 2 : -2) * std::numbers::pi * double(step) /
                     double(period);
      // Make the values at quarter turns exactly 0 or ±1.
      auto snap = [&](double value) {
        return 4 * step % period ? value : std::round(value);
      };
      cosines.push_back(snap(std::cos(angle)));
      sines.push_back(snap(std::sin(angle)));
    }
  }
  Type type = builder.getF32Type();
  return {builder.numbers({rows, columns}, type, cosines),
          builder.numbers({rows, columns}, type, sines)};
}

static Complex multiply(Complex x, Complex roots, Combine times) {
  Complex product{times(x.real, roots.real), times(x.real, roots.imaginary)};
  if (!x.imaginary)
    return product;
  return {product.real - times(x.imaginary, roots.imaginary),
          product.imaginary + times(x.imaginary, roots.real)};
}

/// Transforms each row of a matrix.
static Complex transformRows(Complex x, int64_t count, bool isInverse) {
  GraphBuilder &builder = x.real.getBuilder();
  Size rows = x.real.extent(0);
  int64_t length = x.real.dim(1), outer = 1;
  for (int64_t factor = 2; length > kLongestDirect && factor * factor <= length;
       ++factor)
    if (length % factor == 0)
      outer = factor;
  if (outer == 1)
    return multiply(
        x, tabulateRoots(builder, length, count, length, isInverse),
        [](Tensor a, Tensor b) { return a.apply<MatMulOp>(b, Value()); });

  int64_t inner = length / outer, bins = llvm::divideCeilSigned(count, outer);
  // Views each row as a `before` by `last` matrix and transposes it, so that
  // the axis to transform next comes last.
  auto turn = [&](int64_t before, int64_t last, const Sizes &to) {
    return [=](Tensor t) {
      return t.reshapeTo({rows, before, last})
          .transpose({0, 2, 1})
          .reshapeTo(to);
    };
  };
  x = transformRows(x.map(turn(outer, inner, {rows * inner, outer})), outer,
                    isInverse);
  x = multiply(
      x.map([&](Tensor t) { return t.reshapeTo({rows, inner, outer}); }),
      tabulateRoots(builder, inner, outer, length, isInverse),
      std::multiplies<Tensor>());
  x = transformRows(x.map(turn(inner, outer, {rows * outer, inner})), bins,
                    isInverse);
  x = x.map(turn(outer, bins, {rows, bins * outer}));
  return x.map([&](Tensor t) { return t.slice(1, 0, count); });
}

Complex transformFourier(Complex x, int64_t count, bool isInverse) {
  GraphBuilder &builder = x.real.getBuilder();
  int64_t length = x.real.dim(-1);
  if (builder.hasFailed() || x.real.rank() == 0 || length < 1 ||
      length > kMaxExpandedElements) {
    Tensor none =
        builder.fail("a Fourier transform cannot have length " + Twine(length));
    return {none, none};
  }
  Sizes sizes = x.real.sizes();
  Size rows = multiplyAll(ArrayRef(sizes).drop_back());
  x = x.map([&](Tensor t) {
    return t.cast(builder.getF32Type()).reshapeTo({rows, length});
  });
  sizes.back() = count;
  return transformRows(x, count, isInverse).map([&](Tensor t) {
    return t.reshapeTo(sizes);
  });
}

Tensor fitLength(Tensor x, int64_t axis, const Size &length) {
  if (!x || x.extent(axis) == length)
    return x;
  Sizes amounts(2 * x.rank(), 0);
  amounts[x.rank() + axis] = length - x.extent(axis);
  return x.padBy(amounts);
}

} // namespace lanewise::lw
