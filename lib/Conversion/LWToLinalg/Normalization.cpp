//===- Normalization.cpp - Lowers softmax and L2 normalization ------------===//

#include "Lowerings.h"
#include "lanewise/Dialect/Kernel/Hints.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

/// A generic over `tensor` that also reads `rows`, which have one value for
/// each of its rows along `axis`.
static Generic readWithRows(Builder &builder, Value tensor, unsigned axis,
                            ValueRange rows) {
  Generic generic(builder, getShape(tensor));
  generic.read(tensor);
  SmallVector<AffineExpr> row = generic.getResultLoops();
  row.erase(row.begin() + axis);
  for (Value values : rows)
    generic.read(values, row);
  return generic;
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

namespace {
/// What the three kinds of softmax differ in.
struct SoftmaxSteps {
  /// Takes an element and its row's maximum.
  function_ref<Scalar(Scalar, Scalar)> exponential;
  /// What an exponential adds to its row's sum.
  function_ref<Scalar(Scalar)> term;
  /// Computed once for each row, from its sum.
  SmallVector<function_ref<Scalar(Scalar)>> rowValues;
  /// Takes an exponential, and then its row's values, and gives the result.
  function_ref<Scalar(Point)> normalize;
  /// The exponential of the maximum itself, if that has a shorter form.
  function_ref<Scalar(Scalar)> exponentialOfMaximum = nullptr;
};
} // namespace

/// Rows of up to this many classes are unrolled. The vector lanes then run
/// across rows, and all steps fuse.
constexpr int64_t kUnrolledClasses = 4;

static Value buildShortSoftmax(Builder &builder, SoftmaxOp op, Value input,
                               const SoftmaxSteps &steps) {
  int64_t axis = op.getPositiveAxis();
  Shape rows(getShape(input)), starts(rows.size()), strides(rows.size(), 1);
  rows[axis] = 1;
  auto combine = [&](ValueRange tensors, function_ref<Scalar(Point)> body) {
    Generic generic(builder, rows);
    for (Value tensor : tensors)
      generic.read(tensor);
    return generic.map(body);
  };
  SmallVector<Value> classes;
  for (; starts[axis] < getShape(input)[axis]; ++starts[axis])
    classes.push_back(slice(builder, input, starts, rows, strides));

  bool hasNoSign = isUnsigned(op.getInput().getType());
  Value maxima = combine(classes, [&](Point x) {
    Scalar largest = x[0];
    for (size_t i = 1; i < classes.size(); ++i)
      largest = maximum(largest, x[i], hasNoSign);
    return largest;
  });
  // Of two classes, only the lesser needs an exponential.
  SmallVector<Value> unsorted;
  if (classes.size() == 2) {
    unsorted = classes;
    classes = {maxima, combine(unsorted, [&](Point x) {
                 return minimum(x[0], x[1], hasNoSign);
               })};
  }
  for (Value &values : classes)
    values = combine({values, maxima}, [&](Point x) {
      if (values != maxima)
        return steps.exponential(x[0], x[1]);
      return steps.exponentialOfMaximum ? steps.exponentialOfMaximum(x[1])
                                        : steps.exponential(x[1], x[1]);
    });
  Value sums = combine(classes, [&](Point x) {
    Scalar sum = steps.term(x[0]);
    for (size_t i = 1; i < classes.size(); ++i)
      sum = sum + steps.term(x[i]);
    return sum;
  });
  SmallVector<Value> operands(1);
  for (function_ref<Scalar(Scalar)> rowValue : steps.rowValues)
    operands.push_back(mapElements(builder, sums, rowValue));
  for (Value &values : classes) {
    operands.front() = values;
    values = combine(operands, steps.normalize);
  }
  if (!unsorted.empty()) {
    Value greater = classes[0], lesser = classes[1];
    auto choose = [&](Value ifFirstIsLess, Value otherwise) {
      return combine({unsorted[0], unsorted[1], ifFirstIsLess, otherwise},
                     [&](Point x) {
                       return select(less(x[0], x[1], hasNoSign), x[2], x[3]);
                     });
    };
    classes = {choose(lesser, greater), choose(greater, lesser)};
  }
  return concatenate(builder, classes, axis);
}

static Value buildSoftmax(Builder &builder, SoftmaxOp op, Value input,
                          const SoftmaxSteps &steps) {
  int64_t axis = op.getPositiveAxis();
  if (int64_t classes = getShape(input)[axis];
      classes > 0 && classes <= kUnrolledClasses)
    return buildShortSoftmax(builder, op, input, steps);
  Value maxima =
      reduceAxes(builder, input, axis)
          .reduce(getExtremumCombiner(Extremum::Max, op.getInput().getType()),
                  [](Point x) { return x[0]; });
  Value exponentials =
      readWithRows(builder, input, axis, maxima).map([&](Point x) {
        return steps.exponential(x[0], x[1]);
      });
  Value sums =
      reduceAxes(builder, exponentials, axis)
          .reduce(Combiner::Add, [&](Point x) { return steps.term(x[0]); });
  SmallVector<Value> rows;
  for (function_ref<Scalar(Scalar)> rowValue : steps.rowValues)
    rows.push_back(mapElements(builder, sums, rowValue));
  return readWithRows(builder, exponentials, axis, rows).map(steps.normalize);
}

static Value lowerFloatSoftmax(Builder &builder, SoftmaxOp op, Value input) {
  float beta = op.getBeta().convertToFloat();
  auto getExponent = [&](Scalar x, Scalar largest) {
    x = x.toF32();
    return (x - largest.toF32()) * beta;
  };
  // The maximum's exponent is 0, or NaN if it is not finite. Either way, adding
  // 1 gives its exponential.
  auto ofMaximum = [&](Scalar x) { return getExponent(x, x) + 1; };
  auto exponential = [&](Scalar x, Scalar largest) {
    Scalar exponent = getExponent(x, largest);
    // Nothing magnifies this exponential's error, so `afn` allows the cheapest
    // approximation.
    auto power = math::ExpOp::create(x.getBuilder(), exponent.getValue(),
                                     arith::FastMathFlags::afn);
    if (beta > 0)
      power->setDiscardableAttr(lwk::notPositiveAttrName,
                                builder.getUnitAttr());
    return x.like(power);
  };
  auto identity = [](Scalar x) { return x; };
  auto invert = [](Scalar sum) { return sum.like(1) / sum; };
  auto normalize = [&](Point x) {
    return (x[0] * x[1]).toFloat(getStorageType(op.getType()));
  };
  return buildSoftmax(builder, op, input,
                      {exponential, identity, {invert}, normalize, ofMaximum});
}

/// The width for a row's sum of terms up to 2^`termBits`.
static unsigned getRowSumBits(SoftmaxOp op, unsigned termBits) {
  int64_t length = op.getType().getDimSize(op.getPositiveAxis());
  return ShapedType::isDynamic(length) || length << termBits > INT32_MAX ? 64
                                                                         : 32;
}

/// A positive sum's count of significant bits, as an i32.
static Scalar countBits(Scalar sum) {
  return (sum.like(sum.getBits()) - countLeadingZeros(sum)).toInteger(32);
}

/// A positive sum's leading 31 bits, as an i32.
static Scalar getLeadingBits(Scalar sum) {
  Scalar aligned = sum << (countLeadingZeros(sum) - 1);
  return (aligned >> (sum.getBits() - 32)).toInteger(32);
}

static Value lowerByteSoftmax(Builder &builder, SoftmaxOp op, Value input) {
  Type result = op.getType();
  int bits = static_cast<int>(getStorageBits(result));
  auto exponential = [&](Scalar x, Scalar largest) {
    return lookUp(
        largest - x,
        fixed::tabulateSoftmaxExponential(getScale(op.getInput().getType()),
                                          op.getBeta().convertToFloat()),
        32);
  };
  auto term = [&](Scalar e) {
    return shiftRightNearest(e, 12).toInteger(getRowSumBits(op, 19));
  };
  auto getShift = [&](Scalar sum) { return countBits(sum) + (11 - bits); };
  auto limitShift = [&](Scalar sum) { return minimum(getShift(sum), 31); };
  // A shift by more than 31 bits gives 0. The shift stops at 31, so get that
  // result from a factor of 0.
  auto invert = [&](Scalar sum) {
    Scalar inverse = reciprocal(getLeadingBits(sum));
    return select(greater(getShift(sum), 31), 0, inverse);
  };
  auto normalize = [&](Point x) {
    Scalar share = shiftRightNearest(multiplyHigh(x[0], x[1]), x[2]);
    // The share is at most 2^bits. Truncating it shows that the zero point can
    // be added in narrow lanes.
    return store({share.toInteger(2 * bits).toInteger(32)}, result,
                 isUnsigned(result) ? 0 : llvm::minIntN(bits));
  };
  return buildSoftmax(builder, op, input,
                      {exponential, term, {invert, limitShift}, normalize});
}

static Value lowerInt16Softmax(Builder &builder, SoftmaxOp op, Value input) {
  // One table covers exp on [-10, 0], and one 1 / (1 + x) on [0, 1].
  fixed::Table exponentials = fixed::tabulateSegments(
      [](float v) { return static_cast<float>(std::exp(double{v})); },
      {10.0F / 65535, INT16_MAX, INT16_MIN, INT16_MAX},
      {2.0F / 65535, 0, INT16_MIN, INT16_MAX});
  auto exponential = [&](Scalar x, Scalar largest) {
    float scale =
        getScale(op.getInput().getType()) * op.getBeta().convertToFloat();
    x = x.toInteger(32);
    Steps steps = rescale(x - largest.toInteger(32), UINT16_MAX,
                          Multiplier::get(scale / (10.0 / 65535)));
    return interpolate(maximum(steps.value + UINT16_MAX, 0), exponentials);
  };
  auto term = [&](Scalar e) { return e.toInteger(getRowSumBits(op, 15)); };
  auto invert = [&](Scalar sum) {
    Scalar position = shiftRightNearest(getLeadingBits(sum), 14) - (1 << 16);
    return interpolate(minimum(position, UINT16_MAX),
                       fixed::getReciprocalTable());
  };
  auto getShift = [](Scalar sum) { return minimum(countBits(sum) - 1, 31); };
  auto normalize = [&](Point x) {
    return saturate(shiftRightNearest(x[0] * x[1], x[2]), op.getType());
  };
  return buildSoftmax(builder, op, input,
                      {exponential, term, {invert, getShift}, normalize});
}

static Value lowerSoftmax(Builder &builder, SoftmaxOp op, ValueRange operands) {
  if (isFloat(op.getType()))
    return lowerFloatSoftmax(builder, op, operands[0]);
  if (getStorageBits(op.getInput().getType()) == 8)
    return lowerByteSoftmax(builder, op, operands[0]);
  return lowerInt16Softmax(builder, op, operands[0]);
}

//===----------------------------------------------------------------------===//
// L2 normalization
//===----------------------------------------------------------------------===//

static Value lowerL2Normalize(Builder &builder, L2NormalizeOp op,
                              ValueRange operands) {
  Type from = op.getInput().getType(), to = op.getType();
  int64_t axis = op.getPositiveAxis();
  auto load = [&](Scalar x) {
    return x.isFloat() ? x.toF32() : center(x, from);
  };
  Value sums = reduceAxes(builder, operands[0], axis)
                   .reduce(Combiner::Add, [&](Point x) {
                     Scalar value = load(x[0]);
                     return value * value;
                   });

  if (isFloat(to)) {
    Value lengths = mapElements(builder, sums, [&](Scalar sum) {
      return maximum(sum.apply<math::SqrtOp>(),
                     op.getEpsilon().convertToFloat());
    });
    return readWithRows(builder, operands[0], axis, lengths).map([&](Point x) {
      return (load(x[0]) / x[1]).toFloat(getStorageType(to));
    });
  }
  Value mantissas = mapElements(
      builder, sums, [](Scalar sum) { return inverseSquareRoot(sum).first; });
  Value exponents = mapElements(
      builder, sums, [](Scalar sum) { return inverseSquareRoot(sum).second; });
  return readWithRows(builder, operands[0], axis, {mantissas, exponents})
      .map([&](Point x) {
        int early = isUnsigned(to) ? 7 : 0;
        Scalar value = load(x[0]) << early;
        return store(rescale(value, getMagnitude(from) << early, x[1],
                             x[2] + (7 - early), 7 - early),
                     to);
      });
}

void addNormalizationLowerings(Lowerings &lowerings) {
  lowerings.add(lowerSoftmax);
  lowerings.add(lowerL2Normalize);
}

} // namespace lanewise::lw
