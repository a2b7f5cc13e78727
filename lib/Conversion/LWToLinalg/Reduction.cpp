//===- Reduction.cpp - Lowers reductions over whole axes ------------------===//

#include "Lowerings.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace lanewise::lw {

Combiner getExtremumCombiner(Extremum extremum, Type type) {
  if (extremum == Extremum::Min)
    return isUnsigned(type) ? Combiner::UMin : Combiner::Min;
  return isUnsigned(type) ? Combiner::UMax : Combiner::Max;
}

unsigned getSumBits(Type type, int64_t count) {
  return getStorageBits(type) + llvm::Log2_64_Ceil(count + 1) < 32 ? 32 : 64;
}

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
    return store(
        mean ? divideSum(sum, multiplier, maximum(terms.toInteger(64), 1))
             : rescale(sum, -int64_t{INT32_MIN}, multiplier),
        to);
  });
}

/// A minimum or maximum of no elements is the far end of the quantized type's
/// range, which may be narrower than its storage.
static Value narrowEmptyExtremes(Builder &builder, ReduceOp op, Value extremes,
                                 Value count) {
  Type type = op.getType();
  int64_t end = op.getKind() == ReduceKind::Min ? getStorageMax(type)
                                                : getStorageMin(type);
  return mapElements(builder, extremes, [&](Scalar extreme) {
    return select(equal(Scalar(extreme.getBuilder(), count), 0), end, extreme);
  });
}

static Value lowerReduce(Builder &builder, ReduceOp op, ValueRange operands) {
  Type type = op.getType(), storage = getStorageType(type);
  ReduceKind kind = op.getKind();
  SmallVector<int64_t> axes = op.getSortedAxes();
  Generic generic = reduceAxes(builder, operands[0], axes);
  Scalar count(builder, arith::ConstantIndexOp::create(builder, 1));
  for (int64_t axis : axes)
    count = count * getSize(builder, operands[0], axis);
  std::optional<int64_t> known = getConstantIntValue(count.getValue());
  if (kind == ReduceKind::Min || kind == ReduceKind::Max) {
    Value extremes = generic.reduce(
        getExtremumCombiner(
            kind == ReduceKind::Min ? Extremum::Min : Extremum::Max, type),
        [](Point x) { return x[0]; });
    if (isQuantized(type) && known.value_or(0) == 0)
      return narrowEmptyExtremes(builder, op, extremes, count);
    if (!isBool(type))
      return extremes;
    return mapElements(builder, extremes,
                       [](Scalar x) { return storeBool(loadBool(x)); });
  }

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
  lowerings.add(lowerReduce);
  lowerings.add(lowerArgReduce);
}

} // namespace lanewise::lw
