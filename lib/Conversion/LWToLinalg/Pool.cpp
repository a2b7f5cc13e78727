//===- Pool.cpp - Lowers pools --------------------------------------------===//

#include "Lowerings.h"

#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "lanewise/Dialect/LW/Attributes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace lanewise::lw {

Padding getWindowPadding(ArrayRef<WindowAxis> windows, ArrayRef<int64_t> input,
                         ArrayRef<int64_t> result, SizeRounding rounding) {
  Padding padding(input.size());
  for (const WindowAxis &window : windows) {
    if (ShapedType::isDynamic(input[window.axis])) {
      padding.begin[window.axis] = window.padBegin;
      padding.end[window.axis] =
          window.padEnd +
          (rounding == SizeRounding::Ceil ? window.stride - 1 : 0);
      continue;
    }
    int64_t reach = (result[window.axis] - 1) * window.stride + window.span();
    padding.begin[window.axis] = window.padBegin;
    padding.end[window.axis] =
        std::max<int64_t>(reach - window.padBegin - input[window.axis], 0);
  }
  return padding;
}

void requireCells(Builder &builder, Value input, ArrayRef<WindowAxis> windows) {
  for (const WindowAxis &window : windows)
    requireElements(builder, input, int64_t{window.axis});
}

namespace {
class Pool {
public:
  Pool(Builder &builder, PoolOp op, Value input);

  Value lowerMax();
  Value lowerIntegerAverage();
  Value lowerInFloat();

private:
  bool mayHaveEmptyWindows() const;
  bool countVaries() const;
  bool sumsByAxis() const;
  SmallVector<float> countCells(const WindowAxis &window);
  Value sumAlong(Value tensor, const WindowAxis &window,
                 function_ref<Scalar(Scalar)> term);
  Value createCountedCells(Type type, bool countPadding);

  /// Combines `term` of each cell. With a `countType`, also combines a 1 for
  /// each cell that counts, and gives that as a second result.
  SmallVector<Value> reduce(Combiner combiner, Operand padValue,
                            function_ref<Scalar(Scalar)> term, Type countType);
  /// Maps each result of `reduce` and its count.
  Value finish(ValueRange reduced, function_ref<Scalar(Scalar, Scalar)> body);

  Builder *builder;
  PoolOp op;
  Value input;
  Type inputType, resultType;
  SmallVector<WindowAxis> windows;
  Padding padding;
  int64_t cells;
};
} // namespace

Pool::Pool(Builder &builder, PoolOp op, Value input)
    : builder(&builder), op(op), input(input),
      inputType(op.getInput().getType()), resultType(op.getType()),
      windows(op.getWindowAxes()),
      padding(getWindowPadding(windows, getShape(input),
                               op.getType().getShape(), op.getRounding())),
      cells(llvm::product_of(op.getWindow())) {
  requireCells(builder, input, windows);
}

bool Pool::mayHaveEmptyWindows() const {
  return llvm::any_of(windows, [&](const WindowAxis &window) {
    return std::max(window.padBegin, padding.end[window.axis]) >=
               window.span() ||
           window.dilation >
               std::max<int64_t>(getShape(input)[window.axis], 1) ||
           getShape(input)[window.axis] == 0;
  });
}

bool Pool::countVaries() const {
  PoolOp pool = op;
  return llvm::any_of(windows, [&](const WindowAxis &window) {
    int64_t end = padding.end[window.axis];
    return pool.getCountPadding() ? end > window.padEnd
                                  : window.padBegin + end > 0;
  });
}

/// Whether a float sum is taken along one axis after the other. That changes
/// its order of additions, so unlike `lw-separate-windows` this choice must
/// depend on the op alone.
bool Pool::sumsByAxis() const {
  constexpr int64_t kCellsPerStep = 4;
  return !isQuantized(resultType) && windows.size() > 1 &&
         !mayHaveEmptyWindows() &&
         llvm::all_of(windows, [&](const WindowAxis &window) {
           return window.size > kCellsPerStep * window.stride &&
                  ShapedType::isStatic(getShape(input)[window.axis]) &&
                  getShape(input)[window.axis] + window.padBegin +
                          window.padEnd <=
                      lwk::maxTabledPositions;
         });
}

/// How many cells count in each window along one axis.
SmallVector<float> Pool::countCells(const WindowAxis &window) {
  int64_t begin = 0, end = getShape(input)[window.axis];
  if (op.getCountPadding()) {
    begin -= window.padBegin;
    end += window.padEnd;
  }
  return llvm::map_to_vector(
      llvm::seq(op.getType().getDimSize(window.axis)), [&](int64_t position) {
        int64_t first = position * window.stride - window.padBegin;
        auto countBelow = [&](int64_t bound) {
          return std::clamp<int64_t>(
              llvm::divideCeilSigned(bound - first, window.dilation), 0,
              window.size);
        };
        return static_cast<float>(countBelow(end) - countBelow(begin));
      });
}

Value Pool::sumAlong(Value tensor, const WindowAxis &window,
                     function_ref<Scalar(Scalar)> term) {
  Shape shape(getShape(tensor));
  shape[window.axis] = op.getType().getDimSize(window.axis);
  Padding own(shape.size());
  own.begin[window.axis] = padding.begin[window.axis];
  own.end[window.axis] = padding.end[window.axis];
  Generic generic(*builder, shape);
  SmallVector<AffineExpr> indices = generic.getResultLoops();
  AffineExpr &index = indices[window.axis];
  index = index * window.stride +
          generic.addReduction(window.size) * window.dilation;
  return generic.read(pad(*builder, tensor, own, 0), indices)
      .reduce(Combiner::Add, [&](Point x) { return term(x[0]); });
}

/// A mask over the spatial axes of the padded input: 1 for a cell that counts,
/// and otherwise 0.
Value Pool::createCountedCells(Type type, bool countPadding) {
  SmallVector<OpFoldResult> shape;
  Padding uncounted(windows.size());
  for (auto [window, begin, end] :
       llvm::zip(windows, uncounted.begin, uncounted.end)) {
    Scalar size = getSize(*builder, input, window.axis);
    begin = window.padBegin;
    end = padding.end[window.axis];
    if (countPadding) {
      int64_t declared = std::min(end, window.padEnd);
      size = size + (std::exchange(begin, 0) + declared);
      end -= declared;
    }
    shape.push_back(getAsOpFoldResult(size));
  }
  return pad(*builder, fill(*builder, shape, type, 1), uncounted, 0);
}

SmallVector<Value> Pool::reduce(Combiner combiner, Operand padValue,
                                function_ref<Scalar(Scalar)> term,
                                Type countType) {
  Generic generic(*builder, op.getType().getShape(),
                  getResultSizes(*builder, op->getOpResult(0), input));
  SmallVector<AffineExpr> indices = generic.getResultLoops(), spatial;
  for (const WindowAxis &window : windows) {
    AffineExpr &index = indices[window.axis];
    index = index * window.stride +
            generic.addReduction(window.size) * window.dilation;
    spatial.push_back(index);
  }
  generic.read(pad(*builder, input, padding, padValue), indices);
  if (countType)
    generic.read(createCountedCells(countType, op.getCountPadding() &&
                                                   combiner == Combiner::Add),
                 spatial);
  return generic.reduceAll(combiner, [&](Point x) {
    SmallVector<Scalar> terms = {term(x[0])};
    if (countType)
      terms.push_back(x[1]);
    return terms;
  });
}

Value Pool::finish(ValueRange reduced,
                   function_ref<Scalar(Scalar, Scalar)> body) {
  Generic generic(*builder, op.getType().getShape());
  for (Value tensor : reduced)
    generic.read(tensor);
  return generic.map([&](Point x) {
    return body(x[0], reduced.size() == 2 ? x[1] : x[0].like(cells));
  });
}

Value Pool::lowerMax() {
  Type storage = getStorageType(inputType);
  Combiner combiner = getExtremumCombiner(Extremum::Max, inputType);
  bool checked = mayHaveEmptyWindows();
  bool converted = !haveSameElements(inputType, resultType);
  SmallVector<Value> reduced =
      reduce(combiner, getIdentity(combiner, storage), std::identity(),
             checked ? storage : Type());
  if (!checked && !converted)
    return reduced.front();
  return finish(reduced, [&](Scalar largest, Scalar any) {
    if (checked)
      largest = select(equal(any, 0), getZeroPoint(inputType), largest);
    // Converting is monotonic, so it may come after the maximum.
    return converted ? quantize(dequantize(largest, inputType), resultType)
                     : largest;
  });
}

Value Pool::lowerIntegerAverage() {
  unsigned storageBits = getStorageBits(inputType);
  unsigned bits = getSumBits(inputType, cells);
  int64_t zeroPoint = getZeroPoint(inputType);
  int64_t padValue = op.getCountPadding() ? zeroPoint : 0;
  SmallVector<Value> reduced = reduce(
      Combiner::Add, padValue,
      [&](Scalar x) { return widen(x, inputType, bits); },
      countVaries() ? builder->getIntegerType(bits) : Type());
  return finish(reduced, [&](Scalar sum, Scalar count) {
    // Take out the pad values of the cells that do not count, which lie beyond
    // the declared padding.
    sum = sum + (count - cells) * padValue;
    Scalar average =
        sum.emit<lwk::DivRoundOp>(sum.getValue(), count.getValue());
    if (mayHaveEmptyWindows())
      average = select(equal(count, 0), zeroPoint, average);
    return average.toInteger(storageBits);
  });
}

Value Pool::lowerInFloat() {
  PoolKind kind = op.getKind();
  auto term = [&](Scalar x) {
    x = isQuantized(inputType) ? dequantize(x, inputType) : x.toF32();
    return kind == PoolKind::L2 ? x * x : x;
  };
  auto store = [&](Scalar mean) {
    if (kind == PoolKind::L2)
      mean = mean.apply<math::SqrtOp>();
    return isQuantized(resultType) ? quantize(mean, resultType)
                                   : mean.toFloat(getStorageType(resultType));
  };
  if (sumsByAxis()) {
    Value sums = sumAlong(input, windows.front(), term);
    for (const WindowAxis &window : llvm::drop_begin(windows))
      sums = sumAlong(sums, window, std::identity());
    return Generic(*builder, getShape(sums)).read(sums).map([&](Point x) {
      Scalar count = x[0].like(countVaries() ? 1 : cells);
      for (const WindowAxis &window : windows)
        if (countVaries())
          count = count * x.lookUp(window.axis, countCells(window));
      // Multiply by the reciprocal. The shorter sums leave room in the error
      // bound for that extra rounding.
      return store(kind == PoolKind::Sum ? x[0]
                                         : x[0] * (count.like(1) / count));
    });
  }

  SmallVector<Value> reduced = reduce(
      Combiner::Add, getZeroPoint(inputType), term,
      kind != PoolKind::Sum && countVaries() ? builder->getF32Type() : Type());
  // A quantized result is exact, so the code generator must keep this order.
  if (isQuantized(resultType))
    reduced.front().getDefiningOp()->setAttr(orderedAttrName,
                                             builder->getUnitAttr());
  return finish(reduced, [&](Scalar value, Scalar count) {
    if (kind != PoolKind::Sum)
      value = value / (mayHaveEmptyWindows() ? maximum(count, 1) : count);
    return store(value);
  });
}

static Value lowerPool(Builder &builder, PoolOp op, ValueRange operands) {
  Pool pool(builder, op, operands[0]);
  if (op.getKind() == PoolKind::Max)
    return pool.lowerMax();
  if (op.getKind() == PoolKind::Average && !isFloat(op.getType()) &&
      haveSameElements(op.getInput().getType(), op.getType()))
    return pool.lowerIntegerAverage();
  return pool.lowerInFloat();
}

void addPoolLowerings(Lowerings &lowerings) { lowerings.add(lowerPool); }

} // namespace lanewise::lw
