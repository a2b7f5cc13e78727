//===- ShapeArithmetic.cpp - Follows what a model computes from its shapes ===//
//
// Models compute new shapes from old ones with ordinary ops on small tensors.
// Those ops stay in the graph, in case their results are used as data. Beside
// them, each element gets a formula, for the ops that need it as a size.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Import/GraphSizes.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

using namespace mlir;

namespace lanewise::lw {

using Number = SymbolicNumber;
using MaybeNumber = std::optional<Number>;

/// An f32 holds all integers up to this.
constexpr int64_t kLargestExactFloat = int64_t{1} << 24;

/// Whether elements of `type` are tracked. Narrower integers would wrap, and
/// narrower floats round, at usual sizes.
static bool isFollowed(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isF32() || type.isSignlessInteger(1) ||
         type.isSignlessInteger(32) || type.isSignlessInteger(64);
}

/// `value` as a fraction with a power of two below. Returns nothing unless it
/// is a whole number up to 2^24, or has a small numerator.
static MaybeNumber toFraction(double value) {
  // With so small a numerator, the product with a usual size is exact in `f32`.
  constexpr int64_t largestNumerator = 1 << 10;
  for (int64_t denominator = 1; denominator <= kLargestExactFloat;
       denominator *= 2)
    if (double scaled = value * double(denominator);
        scaled == std::floor(scaled) &&
        std::abs(scaled) <=
            (denominator == 1 ? kLargestExactFloat : largestNumerator))
      return Number{int64_t(scaled), denominator};
  return std::nullopt;
}

std::optional<GraphSizes::Numbers> GraphSizes::getNumbers(Value tensor) const {
  if (auto known = numbers.find(tensor); known != numbers.end())
    return known->second;
  RankedTensorType type = getTensorType(tensor);
  std::optional<ConstantBytes> constant = ConstantBytes::get(tensor);
  if (!constant || !isFollowed(type) || type.getNumElements() > maxElements)
    return std::nullopt;
  Numbers elements;
  for (int64_t i : llvm::seq(type.getNumElements())) {
    MaybeNumber element = isFloat(type)
                              ? toFraction(constant->getFloat(type, i))
                              : Number{constant->getInteger(type, i)};
    if (!element)
      return std::nullopt;
    elements.push_back(*element);
  }
  return elements;
}

std::optional<Sizes> GraphSizes::getElements(Value tensor) const {
  std::optional<Numbers> elements = getNumbers(tensor);
  if (!elements || isFloat(tensor.getType()))
    return std::nullopt;
  return llvm::map_to_vector<4>(*elements, [&](const Number &element) {
    return facts.simplify(element.numerator);
  });
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static Size divideTowardZero(const Size &a, const Size &b) {
  return floorDivide(maximum(a, 0), b) - floorDivide(maximum(a * -1, 0), b);
}

static Size compare(Predicate predicate, const Size &excess) {
  switch (predicate) {
  case Predicate::Gt:
    return isPositive(excess);
  case Predicate::Lt:
    return isPositive(excess * -1);
  case Predicate::Ge:
    return isPositive(excess + 1);
  case Predicate::Le:
    return isPositive(1 - excess);
  case Predicate::Ne:
    return isPositive(excess) + isPositive(excess * -1);
  case Predicate::Eq:
    return 1 - compare(Predicate::Ne, excess);
  }
  llvm_unreachable("unknown predicate");
}

/// `a` and `b` are numerators over the same denominator.
static std::optional<Size> combineNumerators(Operation *op, const Size &a,
                                             const Size &b) {
  bool isLogic = isBool(op->getResult(0).getType());
  return llvm::TypeSwitch<Operation *, std::optional<Size>>(op)
      .Case([&](AddOp) { return a + b; })
      .Case([&](SubOp) { return a - b; })
      .Case([&](MinOp) { return minimum(a, b); })
      .Case([&](MaxOp) { return maximum(a, b); })
      .Case([&](CompareOp op) { return compare(op.getPredicate(), a - b); })
      .Case([&](AndOp) {
        return isLogic ? std::optional(minimum(a, b)) : std::nullopt;
      })
      .Case([&](OrOp) {
        return isLogic ? std::optional(maximum(a, b)) : std::nullopt;
      })
      .Default(std::nullopt);
}

static MaybeNumber computeBinary(Operation *op, const Number &a,
                                 const Number &b, SizeFacts &facts) {
  if (isa<MulOp>(op))
    return Number{a.numerator * b.numerator, a.denominator * b.denominator};
  if (!isa<DivOp, FloorDivOp>(op)) {
    int64_t common = std::max(a.denominator, b.denominator);
    std::optional<Size> result =
        combineNumerators(op, a.numerator * (common / a.denominator),
                          b.numerator * (common / b.denominator));
    if (!result)
      return std::nullopt;
    return Number{*result, isa<CompareOp>(op) ? 1 : common};
  }
  if (isFloat(op->getResult(0).getType())) {
    std::optional<int64_t> divisor = b.numerator.getConstant();
    if (isa<FloorDivOp>(op) || divisor <= 0 || divisor > kLargestExactFloat)
      return std::nullopt;
    return Number{a.numerator * b.denominator, a.denominator * *divisor};
  }
  // Other runtimes fail on a division by a size of 0, so it may be required to
  // be positive.
  if (!facts.provesNonNegative(b.numerator) ||
      !facts.requireNonNegative(b.numerator - 1))
    return std::nullopt;
  return Number{isa<DivOp>(op) ? divideTowardZero(a.numerator, b.numerator)
                               : floorDivide(a.numerator, b.numerator)};
}

static MaybeNumber computeUnary(Operation *op, const Number &x) {
  Type result = op->getResult(0).getType();
  const auto &[value, denominator, _] = x;
  return llvm::TypeSwitch<Operation *, MaybeNumber>(op)
      .Case([&](NegOp) { return Number{value * -1, denominator}; })
      .Case([&](AbsOp) {
        return Number{maximum(value, value * -1), denominator};
      })
      .Case([&](NotOp) {
        return isBool(result) ? MaybeNumber({1 - value}) : std::nullopt;
      })
      .Case([&](FloorOp) { return Number{floorDivide(value, denominator)}; })
      .Case([&](CeilOp) { return Number{ceilDivide(value, denominator)}; })
      .Case([&](ClampOp op) -> MaybeNumber {
        Size clamped = value;
        for (auto [bound, limit] : {std::pair(op.getLowerBound(), &maximum),
                                    std::pair(op.getUpperBound(), &minimum)}) {
          MaybeNumber whole = toFraction(bound);
          if (std::isfinite(bound) && (!whole || whole->denominator != 1))
            return std::nullopt;
          if (whole)
            clamped = limit(clamped, whole->numerator * denominator);
        }
        return Number{clamped, denominator};
      })
      .Case([&](CastOp op) -> MaybeNumber {
        if (isBool(result))
          return Number{compare(Predicate::Ne, value)};
        if (denominator != 1 && op.getRounding() != Rounding::TowardZero)
          return std::nullopt;
        return Number{denominator == 1 ? value
                                       : divideTowardZero(value, denominator)};
      })
      .Default(std::nullopt);
}

static MaybeNumber compute(Operation *op, ArrayRef<Number> operands,
                           SizeFacts &facts) {
  // A denominator that is no power of two means that `f32` rounded the
  // quotient. The error cannot carry it past a whole number, so it may still be
  // rounded to one, but no other op can use it.
  if (!isa<FloorOp, CeilOp, CastOp>(op) &&
      llvm::any_of(operands, [](const Number &operand) {
        return !std::has_single_bit(uint64_t(operand.denominator));
      }))
    return std::nullopt;
  MaybeNumber result;
  if (operands.size() == 1)
    result = computeUnary(op, operands[0]);
  else if (operands.size() == 2)
    result = computeBinary(op, operands[0], operands[1], facts);
  else if (isa<SelectOp>(op) &&
           operands[1].denominator == operands[2].denominator)
    result = {operands[2].numerator +
                  operands[0].numerator *
                      (operands[1].numerator - operands[2].numerator),
              operands[1].denominator};
  if (!result || result->denominator > kLargestExactFloat)
    return std::nullopt;

  for (const Number &operand : operands)
    for (const Size &size : operand.intermediates)
      if (!llvm::is_contained(result->intermediates, size))
        result->intermediates.push_back(size);
  if (isFloat(op->getResult(0).getType())) {
    result->intermediates.push_back(result->numerator);
    return result;
  }
  // The result is an integer, and may decide a shape. So require that the float
  // steps before it were exact.
  for (const Size &size : std::exchange(result->intermediates, {}))
    if (!facts.requireNonNegative(kLargestExactFloat - size) ||
        !facts.requireNonNegative(kLargestExactFloat + size))
      return std::nullopt;
  return result;
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// For an op that only moves data, the source of the result's element at
/// `index`: the operand's number, and an index that broadcasts to it.
static std::optional<std::pair<unsigned, Shape>> trace(Operation *op,
                                                       Shape index) {
  using Origin = std::optional<std::pair<unsigned, Shape>>;
  return llvm::TypeSwitch<Operation *, Origin>(op)
      .Case([&](BroadcastOp) { return Origin({0, index}); })
      .Case([&](TransposeOp op) {
        return Origin({0, applyPermutation(index, invertPermutationVector(
                                                      op.getPermutation()))});
      })
      .Case([&](SliceOp op) {
        for (auto [axis, coordinate] : llvm::enumerate(index))
          coordinate = op.getStarts()[axis] + coordinate * op.getStride(axis);
        return Origin({0, index});
      })
      .Case([&](StackOp op) {
        unsigned part = index[op.getPositiveAxis()];
        index.erase(index.begin() + op.getPositiveAxis());
        return Origin({part, index});
      })
      .Case([&](ConcatOp op) {
        unsigned part = 0, axis = op.getPositiveAxis();
        for (; index[axis] >= getShape(op.getOperand(part))[axis]; ++part)
          index[axis] -= getShape(op.getOperand(part))[axis];
        return Origin({part, index});
      })
      .Case([&](GatherOp op) -> Origin {
        std::optional<ConstantBytes> indices =
            ConstantBytes::get(op.getIndices());
        if (!indices || getRank(op.getInput()) != 1)
          return std::nullopt;
        int64_t size = getShape(op.getInput()).front();
        int64_t picked =
            indices->getInteger(op.getIndices().getType(),
                                linearize(index, computeStrides(getShape(op))));
        return Origin({0, {resolveGatherIndex(picked, size)}});
      })
      .Default(std::nullopt);
}

static MaybeNumber reduceAll(ReduceKind kind, ArrayRef<Number> elements) {
  if (elements.empty() || kind == ReduceKind::Mean)
    return std::nullopt;
  Size::Op combiner = kind == ReduceKind::Sum       ? Size::Op::Add
                      : kind == ReduceKind::Product ? Size::Op::Multiply
                      : kind == ReduceKind::Min     ? Size::Op::Minimum
                                                    : Size::Op::Maximum;
  Size total = elements.front().numerator;
  for (const Number &element : elements.drop_front())
    total = Size::apply(combiner, total, element.numerator);
  return Number{total};
}

std::optional<GraphSizes::Numbers> GraphSizes::inferNumbers(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0));
  if (!isFollowed(type))
    return std::nullopt;
  if (auto iota = dyn_cast<IotaOp>(op)) {
    std::optional<Size> start = facts.read(iota.getStart());
    if (!start)
      return std::nullopt;
    return llvm::map_to_vector<0>(
        llvm::seq(type.getNumElements()),
        [&](int64_t i) { return Number{*start + i}; });
  }
  // Ops on constants alone are left to be folded.
  if (llvm::none_of(op->getOperands(),
                    [&](Value v) { return numbers.contains(v); }))
    return std::nullopt;
  SmallVector<Numbers, 0> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Numbers> own =
        isa<TensorType>(operand.getType()) ? getNumbers(operand) : std::nullopt;
    if (!own)
      return std::nullopt;
    operands.push_back(std::move(*own));
  }
  if (isa<ReshapeOp>(op))
    return operands.front();

  auto pick = [&](unsigned operand, ArrayRef<int64_t> index) {
    ArrayRef<int64_t> shape = getShape(op->getOperand(operand));
    int64_t position = 0;
    for (auto [size, coordinate] :
         llvm::zip(shape, index.take_back(shape.size())))
      position = position * size + (size == 1 ? 0 : coordinate);
    return operands[operand][position];
  };
  Numbers elements;
  for (int64_t position : llvm::seq(type.getNumElements())) {
    Shape index(delinearize(position, computeStrides(type.getShape())));
    MaybeNumber element;
    if (auto origin = trace(op, index))
      element = pick(origin->first, origin->second);
    else if (auto reduce = dyn_cast<ReduceOp>(op);
             reduce && type.getNumElements() == 1 && !isFloat(type))
      element = reduceAll(reduce.getKind(), operands.front());
    else if (op->hasTrait<Pointwise>())
      element = compute(
          op,
          llvm::map_to_vector<0>(llvm::seq(op->getNumOperands()),
                                 [&](unsigned i) { return pick(i, index); }),
          facts);
    if (!element)
      return std::nullopt;
    elements.push_back(std::move(*element));
  }
  return elements;
}

} // namespace lanewise::lw
