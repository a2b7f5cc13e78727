//===- Gather.cpp - Lowers the ops that read at computed indices ----------===//

#include "Lowerings.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

static void appendIndices(SmallVectorImpl<Scalar> &indices, Point point,
                          size_t firstLoop, size_t endLoop) {
  for (size_t loop = firstLoop; loop < endLoop; ++loop)
    indices.push_back(point.getIndex(loop));
}

/// For a generic that has the `?` axes of a tensor which it does not `read`.
static void takeExtents(Generic &generic, Value tensor) {
  for (unsigned axis : llvm::seq(getShapeOf(tensor).size()))
    generic.takeExtent(axis, tensor, axis);
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

/// How often `indices` repeats each index below `size`, in order; or else 0.
static int64_t countRepeats(ArrayRef<int32_t> indices, int64_t size) {
  int64_t repeats = std::ssize(indices) / size;
  if (repeats * size != std::ssize(indices))
    return 0;
  for (auto [position, index] : llvm::enumerate(indices))
    if (index != static_cast<int64_t>(position) / repeats)
      return 0;
  return repeats;
}

/// Repeats each element along each axis, as upsampling does, with no gather.
static Value repeatElements(Builder &builder, Value tensor,
                            ArrayRef<int64_t> repeats) {
  Shape expanded, merged;
  SmallVector<AffineExpr> indices;
  for (auto [size, count] : llvm::zip(getShapeOf(tensor), repeats)) {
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

static bool canReshape(Value tensor) {
  return llvm::count(getShapeOf(tensor), ShapedType::kDynamic) <= 1;
}

/// An index of type `type` into an axis of `size`, wrapped and clamped.
static Scalar resolveIndex(Scalar index, Type type, int64_t size) {
  bool fits32 = getStorageMax(type) <= INT32_MAX && size <= INT32_MAX;
  index = widen(index, type, fits32 ? 32 : 64);
  Scalar fromEnd = index + size;
  return clamp(select(less(index, 0), fromEnd, index), 0, size - 1).toIndex();
}

/// Gathers along `count` axes from `axis`. The indices' leading axes, which
/// `count` tuple entries follow if `hasTuples`, replace those.
static Value gather(Builder &builder, Operation *op, ValueRange operands,
                    unsigned batch, unsigned axis, unsigned count,
                    bool hasTuples) {
  Value input = operands[0], indices = operands[1];
  ArrayRef<int64_t> shape = getShapeOf(op->getResult(0));
  unsigned tail = getShapeOf(input).size() - axis - count;
  unsigned firstTailLoop = shape.size() - tail;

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
      source.push_back(resolveIndex(x[entry], op->getOperand(1).getType(),
                                    getShapeOf(input)[axis + entry]));
    appendIndices(source, x, firstTailLoop, shape.size());
    return x.extract(input, source);
  });
}

/// `countRepeats` of a gather's indices, if they are a constant list.
static int64_t countRepeats(GatherOp op, Value indices) {
  std::optional<ConstantBytes> constant = ConstantBytes::get(indices);
  if (!constant || getShapeOf(indices).size() != 1 || op.getBatchDims() != 0 ||
      getShapeOf(indices)[0] > kMaxExpandedElements)
    return 0;
  SmallVector<int32_t> list;
  for (int64_t i : llvm::seq(getShapeOf(indices)[0]))
    list.push_back(static_cast<int32_t>(std::clamp<int64_t>(
        constant->getInteger(op.getIndices().getType(), i), -1, INT32_MAX)));
  return countRepeats(list, getShapeOf(op.getInput())[op.getPositiveAxis()]);
}

static Value lowerGather(Builder &builder, GatherOp op, ValueRange operands) {
  unsigned axis = op.getPositiveAxis();
  if (int64_t count = countRepeats(op, operands[1]);
      count > 0 && canReshape(operands[0])) {
    Shape repeats(op.getType().getRank(), 1);
    repeats[axis] = count;
    return repeatElements(builder, operands[0], repeats);
  }
  return gather(builder, op, operands, op.getBatchDims(), axis, 1,
                /*hasTuples=*/false);
}

static Value lowerGatherNd(Builder &builder, GatherNdOp op,
                           ValueRange operands) {
  return gather(builder, op, operands, op.getBatchDims(), op.getBatchDims(),
                getShapeOf(operands[1]).back(), /*hasTuples=*/true);
}

//===----------------------------------------------------------------------===//
// Padding that repeats the tensor
//===----------------------------------------------------------------------===//

/// The index in [0, size) that `index + offset` repeats.
static Scalar foldIndex(Scalar index, int64_t offset, int64_t size,
                        PadMode mode) {
  if (mode == PadMode::Edge || size == 1)
    return clamp(index + offset, 0, size - 1);
  int64_t period = size;
  if (mode != PadMode::Wrap)
    period = mode == PadMode::Reflect ? 2 * size - 2 : 2 * size;
  index = index + llvm::mod(offset, period);
  Scalar phase = index.emit<arith::RemUIOp>(index.getValue(),
                                            index.like(period).getValue());
  if (mode == PadMode::Wrap)
    return phase;
  return minimum(phase,
                 phase.like(mode == PadMode::Reflect ? period : period - 1) -
                     phase);
}

Value padByRepeating(Builder &builder, Value tensor, const Padding &padding,
                     PadMode mode) {
  tensor = crop(builder, tensor, padding);
  ArrayRef<int64_t> source = getShapeOf(tensor);
  Shape shape(source), offsets;
  for (auto [size, begin, end] : llvm::zip(shape, padding.begin, padding.end)) {
    offsets.push_back(-std::max<int64_t>(begin, 0));
    size += std::max<int64_t>(end, 0) - offsets.back();
  }
  if (source == ArrayRef(shape))
    return tensor;

  // The last axis goes in three parts, so that its middle is read contiguously.
  int64_t before = -offsets.back(), kept = source.back();
  int64_t after = shape.back() - kept - before;
  SmallVector<Value> parts;
  for (auto [offset, length] :
       {std::pair(-before, before), {0, kept}, {kept, after}}) {
    if (length == 0)
      continue;
    offsets.back() = offset;
    shape.back() = length;
    Generic generic(builder, shape);
    takeExtents(generic, tensor);
    parts.push_back(generic.map([&](Point x) {
      SmallVector<Scalar> indices;
      appendIndices(indices, x, 0, shape.size());
      for (auto [index, size, from, start] :
           llvm::zip(indices, shape, source, offsets))
        if (size != from || start != 0)
          index = foldIndex(index, start, from, mode);
      return x.extract(tensor, indices);
    }));
  }
  return concatenate(builder, parts, shape.size() - 1);
}

//===----------------------------------------------------------------------===//
// Resizing
//===----------------------------------------------------------------------===//

namespace {
/// Where the indices of one axis of a resize's result lie in its input.
class ResizedAxis {
public:
  ResizedAxis(ResizeOp op, unsigned axis)
      : from(getShapeOf(op.getInput())[axis]),
        to(op.getType().getDimSize(axis)), alignCorners(op.getAlignCorners()),
        halfPixel(op.getHalfPixel()), shrink(alignCorners && to > 1 ? 1 : 0) {}

  SmallVector<int32_t> getNearest() const {
    return llvm::map_to_vector(llvm::seq(to), [&](int64_t i) {
      float position =
          (static_cast<float>(i) + (halfPixel ? 0.5F : 0)) * step();
      return inside(
          static_cast<int64_t>(alignCorners ? std::round(position) : position));
    });
  }

  /// Makes `generic` read each index's two neighbours and the second's weight.
  void readNeighbours(Builder &builder, Generic &generic, unsigned loop,
                      bool inFixedPoint) const;

private:
  float step() const {
    return static_cast<float>(from - shrink) / static_cast<float>(to - shrink);
  }
  int32_t inside(int64_t index) const {
    return static_cast<int32_t>(std::clamp<int64_t>(index, 0, from - 1));
  }

  int64_t from, to;
  bool alignCorners, halfPixel;
  int64_t shrink;
};
} // namespace

constexpr int kWeightBits = 10;

void ResizedAxis::readNeighbours(Builder &builder, Generic &generic,
                                 unsigned loop, bool inFixedPoint) const {
  constexpr int64_t kOne = 1 << kWeightBits;
  int64_t fixedStep =
      (kOne * (from - shrink) + (to - shrink) / 2) / (to - shrink);
  SmallVector<int32_t> low, high, fixedWeights;
  SmallVector<float> weights;
  for (int64_t i = 0; i < to; ++i) {
    if (inFixedPoint) {
      int64_t position =
          i * fixedStep + (halfPixel ? (fixedStep / 2) - 512 : 0);
      low.push_back(inside(position >> kWeightBits));
      high.push_back(inside((position + kOne - 1) >> kWeightBits));
      // Between equal neighbours, any weight gives the same sum.
      fixedWeights.push_back(static_cast<int32_t>(position & (kOne - 1)));
      continue;
    }
    auto index = static_cast<float>(i);
    float position =
        halfPixel ? std::fma(index + 0.5F, step(), -0.5F) : index * step();
    low.push_back(inside(static_cast<int64_t>(std::floor(position))));
    high.push_back(inside(static_cast<int64_t>(std::ceil(position))));
    weights.push_back(position - static_cast<float>(low.back()));
  }
  for (Value list : {createList(builder, low), createList(builder, high),
                     inFixedPoint ? createList(builder, fixedWeights)
                                  : createList(builder, weights)})
    generic.read(list, generic.getLoop(loop));
}

/// The four neighbours, by row and then by column.
using Corners = std::array<std::array<Scalar, 2>, 2>;

static Scalar blendInFixedPoint(const Corners &corners, Scalar down,
                                Scalar right) {
  auto blend = [](Scalar first, Scalar second, Scalar weight) {
    Scalar rise = (second - first) * weight;
    return (first << kWeightBits) + rise;
  };
  unsigned storageBits = corners[0][0].getBits();
  unsigned bits = storageBits == 8 ? 32 : 64;
  auto blendRow = [&](const std::array<Scalar, 2> &row) {
    Scalar first = row[0].toInteger(32);
    return blend(first, row[1].toInteger(32), right).toInteger(bits);
  };
  Scalar top = blendRow(corners[0]), bottom = blendRow(corners[1]);
  return shiftRightRounding(blend(top, bottom, down.toInteger(bits)),
                            2 * kWeightBits)
      .toInteger(storageBits);
}

static Scalar blendInFloat(const Corners &corners, Scalar down, Scalar right,
                           Type type) {
  Scalar up = down.like(1) - down, left = right.like(1) - right;
  auto weigh = [&](int row, int column) {
    return corners[row][column].toF32(isUnsigned(type)) * (row ? down : up);
  };
  Scalar sum = weigh(1, 0) * left;
  for (auto [row, column] : {std::pair(0, 0), {0, 1}, {1, 1}})
    sum = sum.emit<math::FmaOp>(weigh(row, column).getValue(),
                                (column ? right : left).getValue(),
                                sum.getValue());
  if (isFloat(type))
    return sum.toFloat(getStorageType(type));
  return saturate(roundToInteger(sum + 0.5, Rounding::TowardZero).value, type);
}

static Value lowerResize(Builder &builder, ResizeOp op, ValueRange operands) {
  Value input = operands[0];
  ResizedAxis rows(op, 1), columns(op, 2);
  Generic generic(builder, op.getType().getShape());
  auto extract = [&](Point x, Scalar row, Scalar column) {
    return x.extract(
        input, {x.getIndex(0), row.toIndex(), column.toIndex(), x.getIndex(3)});
  };

  if (op.getKind() == ResizeKind::Nearest) {
    SmallVector<int32_t> row = rows.getNearest(), column = columns.getNearest();
    Shape repeats = {1, countRepeats(row, getShapeOf(input)[1]),
                     countRepeats(column, getShapeOf(input)[2]), 1};
    if (!llvm::is_contained(repeats, 0) && canReshape(input))
      return repeatElements(builder, input, repeats);
    takeExtents(generic, input);
    generic.read(createList(builder, row), generic.getLoop(1));
    generic.read(createList(builder, column), generic.getLoop(2));
    return generic.map([&](Point x) { return extract(x, x[0], x[1]); });
  }

  bool inFixedPoint = !isFloat(op.getType()) && !isUnsigned(op.getType());
  takeExtents(generic, input);
  rows.readNeighbours(builder, generic, 1, inFixedPoint);
  columns.readNeighbours(builder, generic, 2, inFixedPoint);
  return generic.map([&](Point x) {
    Corners corners = {{{extract(x, x[0], x[3]), extract(x, x[0], x[4])},
                        {extract(x, x[1], x[3]), extract(x, x[1], x[4])}}};
    return inFixedPoint ? blendInFixedPoint(corners, x[2], x[5])
                        : blendInFloat(corners, x[2], x[5], op.getType());
  });
}

void addGatherLowerings(Lowerings &lowerings) {
  lowerings.add(lowerGather);
  lowerings.add(lowerGatherNd);
  lowerings.add(lowerResize);
}

} // namespace lanewise::lw
