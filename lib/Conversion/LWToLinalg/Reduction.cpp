//===- Reduction.cpp - Lowers pools and reductions ------------------------===//

#include "Lowerings.h"

#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "lanewise/Dialect/LW/Attributes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace lanewise::lw {

Combiner getExtremumCombiner(Extremum extremum, Type type) {
  if (extremum == Extremum::Min)
    return isUnsigned(type) ? Combiner::UMin : Combiner::Min;
  return isUnsigned(type) ? Combiner::UMax : Combiner::Max;
}

/// 32 if that holds any sum of `count` stored values, and else 64.
static unsigned getSumBits(Type type, int64_t count) {
  return getStorageBits(type) + llvm::Log2_64_Ceil(count + 1) < 32 ? 32 : 64;
}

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

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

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

//===----------------------------------------------------------------------===//
// Whole axes
//===----------------------------------------------------------------------===//

Generic reduceAxes(Builder &builder, Value input, ArrayRef<int64_t> axes) {
  ArrayRef<int64_t> shape = getShape(input);
  Shape kept(shape);
  for (int64_t axis : llvm::reverse(axes))
    kept.erase(kept.begin() + axis);
  Generic generic(builder, kept);
  SmallVector<AffineExpr> indices = generic.getResultLoops();
  for (int64_t axis : axes)
    indices.insert(indices.begin() + axis, generic.addReduction(shape[axis]));
  generic.read(input, indices);
  return generic;
}

/// `Multiplier::dividedBy`, for a count that is known only at run time.
static Steps divideSum(Scalar sum, Multiplier multiplier, Scalar count) {
  Scalar shift = minimum(count.like(63) - countLeadingZeros(count),
                         std::min(32, 31 + multiplier.exponent));
  Scalar mantissa = count.emit<arith::DivUIOp>(
      (count.like(multiplier.mantissa) << shift).getValue(), count.getValue());
  return rescale(sum, -int64_t{INT32_MIN}, mantissa.toInteger(32),
                 (count.like(multiplier.exponent) - shift).toInteger(32),
                 multiplier.exponent);
}

/// `count` is the `index` that says how many terms each sum has.
static Value reduceQuantized(Builder &builder, ReduceOp op, Generic &generic,
                             Value count) {
  Type from = op.getInput().getType(), to = op.getType();
  bool mean = op.getKind() == ReduceKind::Mean;
  auto multiplier = Multiplier::get(double{getScale(from)} / getScale(to));
  std::optional<int64_t> known = getConstantIntValue(count);
  if (mean && known > 0)
    multiplier = multiplier.dividedBy(*known);
  Value sums =
      generic.reduce(Combiner::Add, [&](Point x) { return widen(x[0], from); });
  return mapElements(builder, sums, [&](Scalar sum) {
    if (known)
      return store(rescale(sum - *known * getZeroPoint(from),
                           *known * getMagnitude(from), multiplier),
                   to);
    Scalar terms(sum.getBuilder(), count);
    sum = sum - terms.toInteger(32) * getZeroPoint(from);
    return store(mean ? divideSum(sum, multiplier, terms.toInteger(64))
                      : rescale(sum, -int64_t{INT32_MIN}, multiplier),
                 to);
  });
}

static Value lowerReduce(Builder &builder, ReduceOp op, ValueRange operands) {
  Type type = op.getType(), storage = getStorageType(type);
  ReduceKind kind = op.getKind();
  SmallVector<int64_t> axes = op.getSortedAxes();
  if (isQuantized(type))
    requireElements(builder, operands[0], axes);
  Generic generic = reduceAxes(builder, operands[0], axes);
  if (kind == ReduceKind::Min || kind == ReduceKind::Max) {
    Value extremes = generic.reduce(
        getExtremumCombiner(
            kind == ReduceKind::Min ? Extremum::Min : Extremum::Max, type),
        [](Point x) { return x[0]; });
    // With no elements, the result is the end of the type's range, which may be
    // narrower than its storage.
    if (isQuantized(type) && isEmpty(operands[0]))
      return fill(builder, extremes,
                  kind == ReduceKind::Min ? getStorageMax(type)
                                          : getStorageMin(type));
    if (!isBool(type))
      return extremes;
    return mapElements(builder, extremes,
                       [](Scalar x) { return storeBool(loadBool(x)); });
  }

  Scalar count(builder, arith::ConstantIndexOp::create(builder, 1));
  for (int64_t axis : axes)
    count = count * getSize(builder, operands[0], axis);
  std::optional<int64_t> known = getConstantIntValue(count.getValue());
  if (isQuantized(type))
    return reduceQuantized(builder, op, generic, count);

  bool mean = kind == ReduceKind::Mean;
  unsigned bits = getStorageBits(type);
  unsigned sumBits =
      mean ? getSumBits(type, known.value_or(kMaxElements)) : bits;
  Value totals = generic.reduce(
      kind == ReduceKind::Product ? Combiner::Mul : Combiner::Add,
      [&](Point x) {
        return x[0].isFloat() ? x[0].toF32() : widen(x[0], type, sumBits);
      });
  if (!mean && !storage.isF16())
    return totals;
  return mapElements(builder, totals, [&](Scalar total) {
    auto getTerms = [&] {
      return Scalar(total.getBuilder(), count).toInteger(64);
    };
    if (total.isFloat())
      return (mean ? total / (known ? total.like(*known) : getTerms().toF32())
                   : total)
          .toFloat(storage);
    Scalar divisor = known ? total.like(std::max<int64_t>(*known, 1))
                           : maximum(getTerms(), 1);
    return total.emit<arith::DivSIOp>(total.getValue(), divisor.getValue())
        .toInteger(bits);
  });
}

/// The float just below the maximum `top`, or infinity if that is NaN. "Not
/// less or equal" with it then finds both the maximum and a NaN.
static Scalar findRunnerUp(Scalar top) {
  Type type = top.getValue().getType();
  unsigned width = type.getIntOrFloatBitWidth();
  Scalar bits = top.emit<arith::BitcastOp>(
      IntegerType::get(type.getContext(), width), top.getValue());
  // For minus infinity this gives a NaN, so that every element matches.
  Scalar below =
      select(greater(top, 0), bits - 1, (bits | llvm::minIntN(width)) + 1);
  return select(isNaN(top), std::numeric_limits<double>::infinity(),
                top.emit<arith::BitcastOp>(type, below.getValue()));
}

static Value lowerArgReduce(Builder &builder, ArgReduceOp op,
                            ValueRange operands) {
  Type type = op.getInput().getType();
  int64_t axis = op.getPositiveAxis();
  requireElements(builder, operands[0], axis);
  Scalar length = getSize(builder, operands[0], axis);
  requireAtLeast(length.like(INT32_MAX), length, "each index fits 32 bits");
  auto load = [&](Scalar x) {
    return isBool(type) ? storeBool(loadBool(x)) : x;
  };
  Value extremes = reduceAxes(builder, operands[0], axis)
                       .reduce(getExtremumCombiner(op.getKind(), type),
                               [&](Point x) { return load(x[0]); });
  bool isMax = getExtremumCombiner(op.getKind(), type) == Combiner::Max;
  if (isFloat(type))
    extremes = mapElements(builder, extremes, [&](Scalar extreme) {
      return isMax ? findRunnerUp(extreme) : -findRunnerUp(-extreme);
    });

  Combiner combiner = op.getLast() ? Combiner::Max : Combiner::UMin;
  // Use indices as narrow as the elements where they fit, so that the mask of
  // the comparison need not be widened.
  unsigned bits = std::min(getStorageBits(type), 32U);
  while (bits < 32 &&
         (bits < 8 || !llvm::isIntN(bits, getShape(operands[0])[axis])))
    bits *= 2;
  Value indices =
      reduceAxes(builder, operands[0], axis)
          .read(extremes)
          .reduce(combiner, [&](Point x) {
            Scalar differs = !isFloat(type) ? notEqual(load(x[0]), x[1])
                             : isMax        ? lessOrEqual(x[0], x[1])
                                            : lessOrEqual(x[1], x[0]);
            // An `or` with the sign-extended mask makes the index -1 where the
            // element differs. Both the signed maximum and the unsigned minimum
            // ignore that.
            Scalar index = x.getIndex(op.getType().getRank()).toInteger(bits);
            return index | differs.toInteger(bits);
          });
  unsigned resultBits = getStorageBits(op.getType());
  if (resultBits == bits && !isFloat(type))
    return indices;
  return mapElements(builder, indices, [&](Scalar index) {
    // If the CPU flushes subnormals, a maximum of 0 equals the float below it,
    // and no element matches. Give 0 then, not -1.
    return (isFloat(type) ? maximum(index, 0) : index).toInteger(resultBits);
  });
}

void addReductionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerPool);
  lowerings.add(lowerReduce);
  lowerings.add(lowerArgReduce);
}

} // namespace lanewise::lw
