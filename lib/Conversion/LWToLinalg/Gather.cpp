//===- Gather.cpp - Lowers the ops that read at computed indices ----------===//

#include "Lowerings.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace lanewise::lw {

static void appendIndices(SmallVectorImpl<Scalar> &indices, Point point,
                          size_t firstLoop, size_t endLoop) {
  for (size_t loop = firstLoop; loop < endLoop; ++loop)
    indices.push_back(point.getIndex(loop));
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

int64_t countRepeats(ArrayRef<int32_t> indices, int64_t size) {
  int64_t repeats = std::ssize(indices) / size;
  if (repeats * size != std::ssize(indices))
    return 0;
  for (auto [position, index] : llvm::enumerate(indices))
    if (index != static_cast<int64_t>(position) / repeats)
      return 0;
  return repeats;
}

Value repeatElements(Builder &builder, Value tensor,
                     ArrayRef<int64_t> repeats) {
  Shape expanded, merged;
  SmallVector<AffineExpr> indices;
  for (auto [size, count] : llvm::zip(getShape(tensor), repeats)) {
    indices.push_back(builder.getAffineDimExpr(expanded.size()));
    expanded.push_back(size);
    if (count > 1)
      expanded.push_back(count);
    merged.push_back(size * count);
  }
  Value repeated =
      Generic(builder, expanded).read(tensor, indices).map([](Point x) {
        return x[0];
      });
  return reshape(builder, repeated, merged);
}

/// An index of type `type` into an axis, wrapped and clamped. `open` is the
/// axis's size if `size` is `?`.
static Scalar resolveIndex(Scalar index, Type type, int64_t size, Value open) {
  bool fits32 = getStorageMax(type) <= INT32_MAX && !open && size <= INT32_MAX;
  index = widen(index, type, fits32 ? 32 : 64);
  Scalar length =
      open ? Scalar(index.getBuilder(), open).toInteger(64) : index.like(size);
  Scalar fromEnd = index + length;
  return clamp(select(less(index, 0), fromEnd, index), 0, length - 1);
}

/// The size of a `?` axis that is picked from, which must not be empty unless
/// the result is. Null for a static axis.
static Value getPickedSize(Builder &builder, Value input, unsigned axis,
                           ArrayRef<Value> resultSizes) {
  if (ShapedType::isStatic(getShape(input)[axis]))
    return nullptr;
  Scalar size = getSize(builder, input, axis), least = size.like(1);
  for (Value count : resultSizes)
    least = minimum(least, count);
  requireAtLeast(size, least, "a gather has elements to pick");
  return size;
}

/// Gathers along `count` axes of the input, starting at `axis`. The indices'
/// axes after `batch` replace those in the result. If `hasTuples`, the last
/// axis of the indices instead holds one coordinate for each gathered axis.
static Value gather(Builder &builder, Operation *op, ValueRange operands,
                    unsigned batch, unsigned axis, unsigned count,
                    bool hasTuples) {
  Value input = operands[0], indices = operands[1];
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  unsigned tail = getShape(input).size() - axis - count;
  unsigned firstTailLoop = shape.size() - tail;

  SmallVector<Value> resultSizes = getOpenSizes(builder, indices);
  for (auto [kept, size] : llvm::enumerate(getShape(input)))
    if (ShapedType::isDynamic(size) && (kept < axis || kept >= axis + count))
      resultSizes.push_back(getSize(builder, input, kept));
  auto open = llvm::map_to_vector(llvm::seq(count), [&](unsigned entry) {
    return getPickedSize(builder, input, axis + entry, resultSizes);
  });
  auto resolve = [&](Scalar index, unsigned entry) {
    return resolveIndex(index, op->getOperand(1).getType(),
                        getShape(input)[axis + entry], open[entry]);
  };
  // Indices that serve many rows are wrapped and clamped only once.
  bool areResolved = llvm::any_of(shape.slice(batch, axis - batch),
                                  [](int64_t extent) { return extent != 1; });
  if (areResolved)
    indices = mapElements(builder, indices,
                          [&](Scalar index) { return resolve(index, 0); });

  Generic generic(builder, shape);
  SmallVector<AffineExpr> position = generic.getResultLoops();
  position.truncate(firstTailLoop);
  position.erase(position.begin() + batch, position.begin() + axis);
  for (unsigned entry = 0; entry < count; ++entry) {
    SmallVector<AffineExpr> entryPosition = position;
    if (hasTuples)
      entryPosition.push_back(builder.getAffineConstantExpr(entry));
    generic.read(indices, entryPosition);
  }
  for (auto [indexAxis, loop] : llvm::enumerate(position))
    generic.takeExtent(cast<AffineDimExpr>(loop).getPosition(), indices,
                       indexAxis);
  for (unsigned i = 0; i < axis; ++i)
    generic.takeExtent(i, input, i);
  for (unsigned i = 0; i < tail; ++i)
    generic.takeExtent(firstTailLoop + i, input, axis + count + i);

  return generic.map([&](Point x) {
    SmallVector<Scalar> source;
    appendIndices(source, x, 0, axis);
    for (unsigned entry = 0; entry < count; ++entry)
      source.push_back(
          (areResolved ? x[entry] : resolve(x[entry], entry)).toIndex());
    appendIndices(source, x, firstTailLoop, shape.size());
    return x.extract(input, source);
  });
}

/// A gather's indices, wrapped and clamped, if they are a constant list.
static SmallVector<int32_t> getIndexList(GatherOp op, Value indices) {
  std::optional<ConstantBytes> constant = ConstantBytes::get(indices);
  int64_t size = getShape(op.getInput())[op.getPositiveAxis()];
  if (!constant || getShape(indices).size() != 1 || op.getBatchDims() != 0 ||
      getShape(indices)[0] > kMaxExpandedElements || size < 1 ||
      size > INT32_MAX)
    return {};
  return llvm::map_to_vector(llvm::seq(getShape(indices)[0]), [&](int64_t i) {
    int64_t index = constant->getInteger(op.getIndices().getType(), i);
    return static_cast<int32_t>(resolveGatherIndex(index, size));
  });
}

static Value lowerGather(Builder &builder, GatherOp op, ValueRange operands) {
  unsigned axis = op.getPositiveAxis();
  SmallVector<int32_t> list = getIndexList(op, operands[1]);
  if (int64_t count =
          list.empty() ? 0 : countRepeats(list, getShape(operands[0])[axis]);
      count > 0 && canReshape(operands[0])) {
    Shape repeats(op.getType().getRank(), 1);
    repeats[axis] = count;
    return repeatElements(builder, operands[0], repeats);
  }
  if (list.empty() || std::ssize(list) > lwk::maxTabledPositions)
    return gather(builder, op, operands, op.getBatchDims(), axis, 1,
                  /*hasTuples=*/false);
  Generic generic(builder, op.getType().getShape());
  generic.takeExtents(operands[0]);
  return generic.map([&](Point x) {
    SmallVector<Scalar> indices;
    appendIndices(indices, x, 0, op.getType().getRank());
    indices[axis] = x.lookUp(axis, list).toIndex();
    return x.extract(operands[0], indices);
  });
}

static Value lowerGatherNd(Builder &builder, GatherNdOp op,
                           ValueRange operands) {
  return gather(builder, op, operands, op.getBatchDims(), op.getBatchDims(),
                getShape(operands[1]).back(), /*hasTuples=*/true);
}

//===----------------------------------------------------------------------===//
// Padding that repeats the tensor
//===----------------------------------------------------------------------===//

static int64_t minimum(int64_t a, int64_t b) { return std::min(a, b); }
static int64_t maximum(int64_t a, int64_t b) { return std::max(a, b); }
static Scalar operator%(Scalar a, int64_t b) {
  return a.like(a.getBuilder().binary<arith::RemUIOp>(a, b));
}

/// The index in [0, size) whose element the padding repeats at `index +
/// offset`. `Index` is a number, or a `Scalar` that computes one.
template <typename Index>
static Index foldIndex(Index index, int64_t offset, int64_t size,
                       PadMode mode) {
  if (mode == PadMode::Edge || size == 1)
    return minimum(maximum(index + offset, 0), size - 1);
  int64_t period = size;
  if (mode != PadMode::Wrap)
    period = mode == PadMode::Reflect ? 2 * size - 2 : 2 * size;
  Index phase = (index + llvm::mod(offset, period)) % period;
  if (mode == PadMode::Wrap)
    return phase;
  return minimum(phase,
                 -phase + (mode == PadMode::Reflect ? period : period - 1));
}

/// The same for the coordinate along a loop of `extent`.
static Scalar foldLoop(Point point, unsigned loop, int64_t extent,
                       int64_t offset, int64_t size, PadMode mode) {
  if (extent > lwk::maxTabledPositions || size > INT32_MAX)
    return foldIndex(point.getIndex(loop), offset, size, mode);
  auto indices = llvm::map_to_vector(llvm::seq(extent), [&](int64_t index) {
    return static_cast<int32_t>(foldIndex(index, offset, size, mode));
  });
  return point.lookUp(loop, indices).toIndex();
}

Value padByRepeating(Builder &builder, Value tensor, const Padding &padding,
                     PadMode mode) {
  tensor = crop(builder, tensor, padding);
  ArrayRef<int64_t> source = getShape(tensor);
  Shape shape(source), offsets;
  for (auto [size, begin, end] : llvm::zip(shape, padding.begin, padding.end)) {
    offsets.push_back(-std::max<int64_t>(begin, 0));
    size += std::max<int64_t>(end, 0) - offsets.back();
  }
  if (source == ArrayRef(shape))
    return tensor;

  // If the last axis is too long for a table of indices, build its two borders
  // and its middle apart, so that the middle is read contiguously.
  int64_t before = -offsets.back(), kept = source.back();
  SmallVector<std::pair<int64_t, int64_t>> ranges{{-before, shape.back()}};
  if (shape.back() > lwk::maxTabledPositions)
    ranges = {
        {-before, before}, {0, kept}, {kept, shape.back() - kept - before}};
  SmallVector<Value> parts;
  for (auto [offset, length] : ranges) {
    if (length == 0)
      continue;
    offsets.back() = offset;
    shape.back() = length;
    Generic generic(builder, shape);
    generic.takeExtents(tensor);
    parts.push_back(generic.map([&](Point x) {
      SmallVector<Scalar> indices;
      appendIndices(indices, x, 0, shape.size());
      for (auto [loop, index, size, from, start] :
           llvm::enumerate(indices, shape, source, offsets))
        if (size != from || start != 0)
          index = foldLoop(x, loop, size, start, from, mode);
      return x.extract(tensor, indices);
    }));
  }
  return concatenate(builder, parts, shape.size() - 1);
}

void addGatherLowerings(Lowerings &lowerings) {
  lowerings.add(lowerGather);
  lowerings.add(lowerGatherNd);
}

} // namespace lanewise::lw
