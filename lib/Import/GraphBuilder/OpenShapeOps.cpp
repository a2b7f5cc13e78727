//===- OpenShapeOps.cpp - Moves data by sizes that may be open ------------===//
//
// Each function takes the simplest lw op that will do. Where all sizes are
// numbers, that is the op which takes them as attributes.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Import/GraphBuilder.h"

#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise::lw {

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

Size GraphBuilder::simplify(const Size &size) const {
  return getOpenSizes() ? sizes->getFacts().simplify(size) : size;
}

bool GraphBuilder::provesNonNegative(const Size &size) const {
  return getOpenSizes() ? sizes->getFacts().provesNonNegative(size)
                        : size.getConstant() >= 0;
}

bool GraphBuilder::provesEqual(const Size &lhs, const Size &rhs) const {
  return lhs == rhs ||
         (getOpenSizes() && sizes->getFacts().provesEqual(lhs, rhs));
}

bool GraphBuilder::requireNonNegative(const Size &size) {
  return getOpenSizes() ? sizes->getFacts().requireNonNegative(size)
                        : size.getConstant() >= 0;
}

bool GraphBuilder::requireEqual(const Size &lhs, const Size &rhs) {
  return getOpenSizes() ? sizes->getFacts().requireEqual(lhs, rhs) : lhs == rhs;
}

std::optional<Size> GraphBuilder::divideEvenly(const Size &size,
                                               const Size &divisor) {
  if (!size.isValid() || !divisor.isValid())
    return std::nullopt;
  if (std::optional<Size> quotient =
          divisor.getConstant() ? std::nullopt : size.divideExactly(divisor))
    return quotient;
  if (!requireNonNegative(divisor - 1))
    return std::nullopt;
  Size quotient = simplify(floorDivide(size, divisor));
  return requireEqual(quotient * divisor, size) ? std::optional(quotient)
                                                : std::nullopt;
}

std::string GraphBuilder::format(const Size &size) const {
  if (!size.isValid())
    return "too much";
  return getOpenSizes() ? sizes->format(size) : size.format({});
}

std::string GraphBuilder::format(ArrayRef<Size> shape) const {
  return "[" +
         llvm::join(llvm::map_range(
                        shape, [&](const Size &size) { return format(size); }),
                    ", ") +
         "]";
}

int64_t GraphBuilder::getFixed(const Size &size) {
  if (std::optional<int64_t> number = simplify(size).getConstant())
    return *number;
  fail(size.isValid() ? "needs a fixed size in the place of " + format(size) +
                            "; pin that with --shape"
                      : "has a size that is too large");
  return 1;
}

Value GraphBuilder::index(const Size &size) {
  if (getOpenSizes() && size.isValid())
    return sizes->build(size);
  return arith::ConstantIndexOp::create(*this, loc, getFixed(size));
}

Tensor GraphBuilder::fromSizes(Type element, ArrayRef<Size> values,
                               bool isList) {
  Shape shape = isList ? Shape{std::ssize(values)} : Shape();
  if (auto known = getConstants(values))
    return integers(shape, element, *known);
  auto scalars = llvm::map_to_vector(values, [&](const Size &value) -> Value {
    return make<IotaOp>(RankedTensorType::get({}, element), index(value),
                        ValueRange());
  });
  return isList ? make<StackOp>(element, scalars, 0)
                : Tensor(*this, scalars.front());
}

Size GraphBuilder::takeCount(Tensor count, const Size &limit) {
  Tensor scalar = count.reshape({});
  if (failed)
    return 0;
  if (std::optional<Sizes> known = scalar.getElements();
      known && getConstants(*known))
    return minimum(maximum(known->front(), 0), limit);
  // Create the op directly. `toIndex` would return the formula of a value that
  // follows from shapes, and the result must be a count even then.
  return sizes->addCount(
      *this, IndexOp::create(*this, loc, getIndexType(), scalar), limit);
}

Tensor GraphBuilder::fromIndex(Value index) {
  if (std::optional<int64_t> known = getConstantIntValue(index))
    return integers({}, getI64Type(), *known);
  return make<IotaOp>(RankedTensorType::get({}, getI64Type()), index,
                      ValueRange());
}

namespace {
/// A type, and a value for each of its `?`.
struct SizedType {
  RankedTensorType type;
  SmallVector<Value> sizes;
};
} // namespace

/// The type is null, after an error, if a size is negative or too large.
static SizedType getSizedType(GraphBuilder &builder, ArrayRef<Size> sizes,
                              Type element) {
  if (auto shape = getConstants(sizes))
    return {builder.getTensorType(*shape, element), {}};
  Shape shape = toShape(sizes);
  SmallVector<Value> open;
  for (const Size &size : sizes) {
    if (!mayBeWithinLimits(shape) || !builder.requireNonNegative(size)) {
      builder.fail("shape " + builder.format(sizes) +
                   " is negative or too large");
      return {};
    }
    if (!size.getConstant())
      open.push_back(builder.index(size));
  }
  return {RankedTensorType::get(shape, element), open};
}

static Sizes simplifyAll(const GraphBuilder &builder, ArrayRef<Size> sizes) {
  return llvm::map_to_vector<4>(
      sizes, [&](const Size &size) { return builder.simplify(size); });
}

Tensor GraphBuilder::iota(Type element, const Size &count) {
  // A short list is a constant, so that what follows from it folds.
  if (std::optional<int64_t> known = simplify(count).getConstant();
      known >= 0 && known <= kMaxExpandedElements)
    return integers(*known, element, llvm::to_vector(llvm::seq(*known)));
  auto [type, open] = getSizedType(*this, simplify(count), element);
  return make<IotaOp>(type, index(0), open);
}

Tensor GraphBuilder::concatenate(ArrayRef<Tensor> parts, int64_t axis) {
  if (parts.size() == 1)
    return parts.front();
  return make<ConcatOp>(parts.front().element(),
                        llvm::to_vector_of<Value>(parts), axis);
}

//===----------------------------------------------------------------------===//
// New shapes
//===----------------------------------------------------------------------===//

/// Whether `lw.reshape` gives the right sizes, if the counts of elements agree.
static bool isPlainReshape(Value input, ArrayRef<Size> from,
                           ArrayRef<Size> to) {
  Shape shape = toShape(to);
  ArrayRef<int64_t> declared = getShape(input);
  auto isLong = [](const Size &size) { return size != 1; };
  if (declared != ArrayRef(toShape(from)))
    return false;
  if (differOnlyInUnitAxes(declared, shape))
    return llvm::equal(llvm::make_filter_range(from, isLong),
                       llvm::make_filter_range(to, isLong));
  int64_t divisor = multiplyStaticSizes(shape);
  return llvm::count(declared, ShapedType::kDynamic) == 1 &&
         llvm::count(shape, ShapedType::kDynamic) == 1 && divisor > 0 &&
         multiplyStaticSizes(declared) % divisor == 0 &&
         multiplyAll(from) == multiplyAll(to);
}

Tensor Tensor::reshapeTo(ArrayRef<Size> given) const {
  if (!value)
    return *this;
  Sizes from = sizes(), to = simplifyAll(*builder, given);
  if (to == from && getShape(value) == ArrayRef(toShape(to)))
    return *this;
  if (getConstants(to) &&
      (getTensorType(value).hasStaticShape() || !builder->getOpenSizes()))
    return builder->make<ReshapeOp>(
        builder->getTensorType(toShape(to), element()), value);
  if (!builder->requireEqual(multiplyAll(from), multiplyAll(to)))
    return builder->fail("cannot give the elements of shape " +
                         builder->format(from) + " shape " +
                         builder->format(to));
  to = simplifyAll(*builder, to);
  auto [type, open] = getSizedType(*builder, to, element());
  if (!builder->hasFailed() && isPlainReshape(value, sizes(), to))
    return builder->make<ReshapeOp>(type, value);
  return builder->make<DynamicReshapeOp>(type, value, open);
}

Tensor Tensor::addAxis(int64_t axis) const {
  Sizes to = sizes();
  to.insert(to.begin() + std::min(axis, rank()), 1);
  return reshapeTo(to);
}

Tensor Tensor::dropAxes(ArrayRef<int64_t> axes) const {
  Sizes kept;
  for (auto [axis, size] : llvm::enumerate(sizes()))
    if (!llvm::is_contained(axes, int64_t(axis)))
      kept.push_back(size);
  return reshapeTo(kept);
}

Shape Tensor::findUnitAxes() const {
  Shape axes;
  for (auto [axis, size] : llvm::enumerate(sizes())) {
    if (builder->requireNonNegative(size - 2) || builder->provesEqual(size, 0))
      continue;
    // An axis whose size is a count can be required neither to be 1 nor to be
    // longer. The result's rank would then depend on the data.
    if (!builder->requireEqual(size, 1))
      builder->fail(
          "whether axis " + Twine(axis) +
          " has size 1 depends on the data; name the axes to squeeze");
    axes.push_back(int64_t(axis));
  }
  return axes;
}

Tensor Tensor::broadcastTo(ArrayRef<Size> given) const {
  if (!value)
    return *this;
  Sizes own = sizes();
  for (auto [from, to] : llvm::zip(llvm::reverse(own), llvm::reverse(given)))
    if (from != 1 && !(from.getConstant() && to.getConstant()) &&
        !builder->requireEqual(from, to))
      return builder->fail("cannot broadcast " + builder->format(own) + " to " +
                           builder->format(given));
  Tensor x = reshapeTo(own);
  Sizes to = simplifyAll(*builder, given);
  if (!x || to == x.sizes())
    return x;
  auto [type, open] = getSizedType(*builder, to, element());
  if (open.size() == getTensorType(x).getNumDynamicDims())
    return builder->make<BroadcastOp>(type, x);
  return builder->make<DynamicBroadcastOp>(type, x, open);
}

Tensor Tensor::tileBy(ArrayRef<Size> repeats) const {
  if (std::ssize(repeats) != rank() || !mayBeWithinLimits(toShape(repeats)))
    return builder->fail("needs a valid count of repeats for each of " +
                         Twine(rank()) + " axes");
  Sizes spread, repeated, tiled;
  for (auto [size, count] : llvm::zip(sizes(), repeats)) {
    if (count != 1) {
      spread.push_back(1);
      repeated.push_back(count);
    }
    spread.push_back(size);
    repeated.push_back(size);
    tiled.push_back(size * count);
  }
  return reshapeTo(spread).broadcastTo(repeated).reshapeTo(tiled);
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

Run GraphBuilder::findRun(const Size &size, const std::optional<Size> &begin,
                          const std::optional<Size> &end, int64_t step,
                          bool keepsFirst) const {
  step = std::clamp(step, -kMaxElements, kMaxElements);
  int64_t low = step > 0 ? 0 : -1;
  Size high = size + low;
  auto resolve = [&](const Size &given, int64_t lowest) {
    // Models write the largest numbers for "to the end".
    std::optional<int64_t> number = given.getConstant();
    if (number >= kMaxElements)
      return high;
    Size index = number && *number < -kMaxElements
                     ? Size(lowest)
                     : given + size * simplify(isPositive(given * -1));
    return simplify(minimum(simplify(maximum(index, lowest)), high));
  };
  Size first = begin      ? resolve(*begin, keepsFirst ? 0 : low)
               : step > 0 ? Size(low)
                          : high;
  Size last = end ? resolve(*end, low) : step > 0 ? high : Size(low);
  Size count = simplify(maximum(
      ceilDivide(step > 0 ? last - first : first - last, std::abs(step)), 0));
  return {count == 0 ? 0 : first, count, count == 0 || count == 1 ? 1 : step};
}

Tensor Tensor::crop(ArrayRef<Run> runs) const {
  if (!value)
    return *this;
  Shape starts, counts, strides;
  Sizes result;
  bool isPlain = true, isWhole = true;
  for (auto [run, size, declared] :
       llvm::zip_equal(runs, sizes(), getShape(value))) {
    Size start = builder->simplify(run.start);
    result.push_back(builder->simplify(run.count));
    strides.push_back(run.stride);
    bool takesAll = start == 0 && result.back() == size && run.stride == 1;
    isWhole &= takesAll;
    isPlain &= takesAll || (ShapedType::isStatic(declared) &&
                            start.getConstant() && result.back().getConstant());
    starts.push_back(start.getConstant().value_or(0));
    counts.push_back(ShapedType::isStatic(declared)
                         ? result.back().getConstant().value_or(0)
                         : -1);
  }
  if (isWhole)
    return *this;
  if (isPlain)
    return sliceAxes(starts, counts, strides);
  auto [type, open] = getSizedType(*builder, result, element());
  return builder->make<DynamicSliceOp>(
      type, value,
      llvm::map_to_vector(
          runs, [&](const Run &run) { return builder->index(run.start); }),
      open, builder->getUnlessAll(strides, 1));
}

SmallVector<Run, 0> Tensor::getWholeRuns() const {
  return llvm::map_to_vector<0>(sizes(),
                                [](const Size &size) { return Run{0, size}; });
}

Tensor Tensor::crop(int64_t axis, const Run &run) const {
  if (!value)
    return *this;
  if (!requireAxis(axis))
    return {*builder, nullptr};
  SmallVector<Run, 0> runs = getWholeRuns();
  runs[axis] = run;
  // `lw.dynamic_slice` would shift a run that does not fit, which no format
  // asks for. So require that it fits.
  Size last = run.start + (run.count - 1) * run.stride;
  if (builder->getOpenSizes() && builder->provesNonNegative(run.count - 1))
    for (const Size &index : {run.start, last})
      if (!builder->requireNonNegative(index) ||
          !builder->requireNonNegative(extent(axis) - 1 - index))
        return builder->fail("cannot take index " + builder->format(index) +
                             " of an axis of size " +
                             builder->format(extent(axis)));
  return crop(runs);
}

std::optional<Tensors> Tensor::split(int64_t axis, ArrayRef<Size> parts) const {
  if (!llvm::all_of(parts,
                    [&](const Size &part) {
                      return builder->requireNonNegative(part);
                    }) ||
      !builder->requireEqual(llvm::sum_of(parts, Size()), extent(axis)))
    return std::nullopt;
  Size end;
  return llvm::map_to_vector(parts, [&](const Size &part) {
    end = end + part;
    return crop(axis, {part == 0 ? 0 : end - part, part});
  });
}

Tensor Tensor::reverse(int64_t axis) const {
  return crop(axis,
              builder->findRun(extent(axis), std::nullopt, std::nullopt, -1));
}

Tensor Tensor::cropAt(ValueRange starts, ArrayRef<Size> part) const {
  auto [type, open] = getSizedType(*builder, part, element());
  return builder->make<DynamicSliceOp>(type, value, starts, open, nullptr);
}

Tensor Tensor::at(int64_t axis, Value index) const {
  if (std::optional<int64_t> known = getConstantIntValue(index);
      known >= 0 && known < extent(axis).getConstant())
    return slice(axis, *known, 1).dropAxis(axis);
  if (builder->hasFailed() || !requireAxis(axis))
    return {*builder, nullptr};
  Sizes part = sizes();
  part[axis] = 1;
  SmallVector<Value> starts(rank(), builder->index(0));
  starts[axis] = index;
  return cropAt(starts, part).dropAxis(axis);
}

Tensor Tensor::update(int64_t axis, Value index, Tensor part) const {
  if (builder->hasFailed() || !requireAxis(axis))
    return {*builder, nullptr};
  SmallVector<Value> starts(rank(), builder->index(0));
  starts[axis] = index;
  return apply<DynamicUpdateOp>(part.addAxis(axis), starts);
}

Value Tensor::toIndex() const {
  if (std::optional<Sizes> known = count() == 1 ? getElements() : std::nullopt)
    return builder->index(known->front());
  if (value && !isPlainInteger(element()))
    builder->fail(
        llvm::formatv("needs an integer as an index, not {0}", element()));
  Tensor scalar = reshape({});
  if (!element().isSignlessInteger(32))
    scalar = scalar.cast(builder->getI64Type());
  if (builder->hasFailed())
    return builder->index(0);
  return IndexOp::create(*builder, builder->getLoc(), builder->getIndexType(),
                         scalar);
}

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

/// Pads `axis` by concatenating copies of its ends. Except in edge mode, the
/// axis must be long enough for them.
static Tensor padWithParts(Tensor x, int64_t axis, const Size &before,
                           const Size &after, PadMode mode) {
  GraphBuilder &builder = x.getBuilder();
  Size size = x.extent(axis);
  int64_t skipped = mode == PadMode::Reflect ? 1 : 0;
  auto getBorder = [&](const Size &amount, bool isFront) {
    if (mode == PadMode::Edge) {
      Sizes to = x.sizes();
      to[axis] = amount;
      return x.crop(axis, {isFront ? 0 : size - 1, 1}).broadcastTo(to);
    }
    if (!builder.requireNonNegative(size - skipped - amount))
      return builder.fail("pads by more than an axis of size " +
                          builder.format(size) + " has");
    if (mode == PadMode::Wrap)
      return x.crop(axis, {isFront ? size - amount : 0, amount});
    return x.crop(axis, {isFront ? amount - 1 + skipped : size - 1 - skipped,
                         amount, -1});
  };
  SmallVector<Tensor> parts{x};
  if (before != 0)
    parts.insert(parts.begin(), getBorder(before, true));
  if (after != 0)
    parts.push_back(getBorder(after, false));
  return builder.concatenate(parts, axis);
}

Tensor Tensor::padBy(ArrayRef<Size> given, PadMode mode, Value fill) const {
  Sizes amounts = simplifyAll(*builder, given), own = sizes();
  auto isPlain = [&](int64_t axis) {
    auto pair = getConstants({amounts[axis], amounts[rank() + axis]});
    return pair &&
           (ShapedType::isStatic(getShape(value)[axis]) ||
            *pair == Shape{0, 0} ||
            (mode == PadMode::Constant && *llvm::min_element(*pair) >= 0));
  };
  if (!llvm::all_of(amounts, std::mem_fn(&Size::isValid)))
    return builder->fail("pads by too much");
  if (!value || llvm::all_of(llvm::seq(rank()), isPlain))
    return apply<PadOp>(fill, toShape(amounts), mode);

  SmallVector<Run, 0> kept;
  Sizes padded;
  for (auto [axis, size] : llvm::enumerate(own)) {
    Size &before = amounts[axis], &after = amounts[rank() + axis];
    padded.push_back(size + before + after);
    kept.push_back({maximum(before * -1, 0),
                    size + minimum(before, 0) + minimum(after, 0)});
    before = builder->simplify(maximum(before, 0));
    after = builder->simplify(maximum(after, 0));
  }
  Tensor x = crop(kept);
  if (mode != PadMode::Constant) {
    for (int64_t axis : llvm::seq(rank())) {
      Sizes one(amounts.size(), 0);
      for (int64_t end : {axis, rank() + axis})
        one[end] = amounts[end];
      x = getConstants(one) && x.extent(axis).getConstant()
              ? x.apply<PadOp>(Value(), toShape(one), mode)
              : padWithParts(x, axis, amounts[axis], amounts[rank() + axis],
                             mode);
    }
    return x;
  }
  if (getConstants(amounts))
    return x.apply<PadOp>(fill, toShape(amounts), mode);
  Tensor filler =
      fill ? Tensor(*builder, fill)
           : builder->integers({}, element(), getZeroPoint(element()));
  return filler.broadcastTo(padded).apply<DynamicUpdateOp>(
      x, llvm::map_to_vector(
             ArrayRef(amounts).take_front(rank()),
             [&](const Size &start) { return builder->index(start); }));
}

} // namespace lanewise::lw
