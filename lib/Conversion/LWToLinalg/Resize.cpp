//===- Resize.cpp - Lowers LiteRT's resizes -------------------------------===//

#include "Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

namespace {
/// The two neighbours of each index of an axis, and the second one's weight.
struct Neighbours {
  SmallVector<int32_t> indices[2];
  SmallVector<float> weights;
  /// The weights in fixed point. `bits` is the fewest fraction bits that hold
  /// them all.
  SmallVector<int32_t> fixedWeights;
  int bits = 0;
};

/// Where the indices of one axis of a resize's result lie in its input.
class ResizedAxis {
public:
  ResizedAxis(ResizeOp op, unsigned axis)
      : from(getShape(op.getInput())[axis]), to(op.getType().getDimSize(axis)),
        alignCorners(op.getAlignCorners()), halfPixel(op.getHalfPixel()),
        shrink(alignCorners && to > 1 ? 1 : 0) {}

  SmallVector<int32_t> getNearest() const {
    return llvm::map_to_vector(llvm::seq(to), [&](int64_t i) {
      float position =
          (static_cast<float>(i) + (halfPixel ? 0.5F : 0)) * step();
      return inside(
          static_cast<int64_t>(alignCorners ? std::round(position) : position));
    });
  }

  Neighbours getNeighbours(bool inFixedPoint) const;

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

Neighbours ResizedAxis::getNeighbours(bool inFixedPoint) const {
  constexpr int64_t kOne = 1 << kWeightBits;
  int64_t fixedStep =
      (kOne * (from - shrink) + (to - shrink) / 2) / (to - shrink);
  Neighbours neighbours;
  auto &[indices, weights, fixedWeights, bits] = neighbours;
  auto &[low, high] = indices;
  for (int64_t i = 0; i < to; ++i) {
    if (inFixedPoint) {
      int64_t position =
          i * fixedStep + (halfPixel ? (fixedStep / 2) - (kOne / 2) : 0);
      low.push_back(inside(position >> kWeightBits));
      // If its weight is 0, any second neighbour will do. Taking the next keeps
      // the indices regular.
      high.push_back(inside((position >> kWeightBits) + 1));
      // Where both neighbours are clamped to one cell, any weight gives the
      // same sum.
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
  int32_t all = kOne;
  for (int32_t weight : fixedWeights)
    all |= weight;
  bits = kWeightBits - llvm::countr_zero(static_cast<uint32_t>(all));
  for (int32_t &weight : fixedWeights)
    weight >>= kWeightBits - bits;
  return neighbours;
}

/// The four neighbours, by row and then by column.
using Corners = std::array<std::array<Scalar, 2>, 2>;

/// The sum is exact, so dropping the weights' trailing zeros changes nothing.
static Scalar blendInFixedPoint(const Corners &corners, Point point,
                                const Neighbours &rows,
                                const Neighbours &columns) {
  unsigned storageBits = corners[0][0].getBits();
  auto getBitsFor = [&](int fractionBits) {
    return std::max(llvm::bit_ceil(storageBits + fractionBits + 1), 16U);
  };
  // Each factor is the extension of the narrowest type that holds it, which
  // gives a widening multiply.
  auto blend = [&](Scalar first, Scalar second, unsigned loop,
                   const Neighbours &axis, unsigned bits) {
    auto rest = llvm::map_to_vector(axis.fixedWeights, [&](int32_t weight) {
      return (1 << axis.bits) - weight;
    });
    unsigned weightBits = std::max(axis.bits < 7 ? 8U : 16U, bits / 2);
    auto weigh = [&](Scalar value, ArrayRef<int32_t> weights) {
      Scalar weight =
          lookUp(point.getIndex(loop).toInteger(32), weights,
                 std::min(first.getBits() < bits ? weightBits : bits, 32U));
      return value.toInteger(bits) * weight.toInteger(bits);
    };
    Scalar part = weigh(first, rest);
    return part + weigh(second, axis.fixedWeights);
  };
  auto blendRow = [&](const std::array<Scalar, 2> &row) {
    return blend(row[0], row[1], 2, columns, getBitsFor(columns.bits));
  };
  Scalar top = blendRow(corners[0]), bottom = blendRow(corners[1]);
  int fractionBits = rows.bits + columns.bits;
  Scalar sum = blend(top, bottom, 1, rows, getBitsFor(fractionBits));
  // The result never saturates, but a saturating narrowing can merge with the
  // shift into one instruction.
  return saturate(shiftRightRounding(sum, fractionBits),
                  sum.getBuilder().getIntegerType(storageBits));
}

/// The weight of neighbour `second` along a loop.
static Scalar getWeight(Point point, unsigned loop, const Neighbours &axis,
                        bool second) {
  return point.lookUp(loop, llvm::map_to_vector(axis.weights, [&](float w) {
                        return second ? w : 1 - w;
                      }));
}

/// Sums the corners in the reference interpreter's order. They have already
/// been multiplied by their rows' weights.
static Scalar blendInFloat(const Corners &weighed, Point point,
                           const Neighbours &columns, Type type) {
  Scalar left = getWeight(point, 2, columns, false);
  Scalar right = getWeight(point, 2, columns, true);
  Scalar sum = weighed[1][0] * left;
  for (auto [row, column] : {std::pair(0, 0), {0, 1}, {1, 1}})
    sum = sum.emit<math::FmaOp>(weighed[row][column].getValue(),
                                (column ? right : left).getValue(),
                                sum.getValue());
  if (isFloat(type))
    return sum.toFloat(getStorageType(type));
  // A blend of bytes needs no saturation.
  return roundToInteger(sum + 0.5, Rounding::TowardZero).value.toInteger(8);
}

static Scalar extract(Point x, Value image, Scalar row, Scalar column) {
  return x.extract(image, {x.getIndex(0), row, column, x.getIndex(3)});
}

static Scalar findNeighbour(Point x, unsigned loop, const Neighbours &axis,
                            bool second) {
  return x.lookUp(loop, axis.indices[second]).toIndex();
}

static Value lowerBilinear(Builder &builder, ResizeOp op, Value input) {
  Type type = op.getType();
  bool inFixedPoint = !isFloat(type) && !isUnsigned(type);
  Neighbours rows = ResizedAxis(op, 1).getNeighbours(inFixedPoint);
  Neighbours columns = ResizedAxis(op, 2).getNeighbours(inFixedPoint);
  auto readRow = [&](Point x, bool second, Scalar column) {
    Scalar value = extract(x, input, findNeighbour(x, 1, rows, second), column);
    if (inFixedPoint)
      return value;
    value = value.toF32(isUnsigned(type));
    return value * getWeight(x, 1, rows, second);
  };

  // If bytes are enlarged, several results read each column. So convert and
  // weigh the columns once, in a pass of their own.
  Shape shape(op.getType().getShape());
  SmallVector<Value, 2> readRows;
  if (isUnsigned(type) && shape[2] >= 2 * getShape(input)[2]) {
    shape[2] = getShape(input)[2];
    for (bool second : {false, true}) {
      Generic generic(builder, shape);
      generic.takeExtents(input);
      readRows.push_back(generic.map(
          [&](Point x) { return readRow(x, second, x.getIndex(2)); }));
    }
  }

  Generic generic(builder, op.getType().getShape());
  generic.takeExtents(input);
  return generic.map([&](Point x) {
    auto read = [&](bool row, bool column) {
      Scalar index = findNeighbour(x, 2, columns, column);
      return readRows.empty() ? readRow(x, row, index)
                              : extract(x, readRows[row], x.getIndex(1), index);
    };
    Corners corners = {{{read(false, false), read(false, true)},
                        {read(true, false), read(true, true)}}};
    return inFixedPoint ? blendInFixedPoint(corners, x, rows, columns)
                        : blendInFloat(corners, x, columns, type);
  });
}

static Value lowerResize(Builder &builder, ResizeOp op, ValueRange operands) {
  Value input = operands[0];
  if (op.getKind() != ResizeKind::Nearest)
    return lowerBilinear(builder, op, input);
  SmallVector<int32_t> rows = ResizedAxis(op, 1).getNearest();
  SmallVector<int32_t> columns = ResizedAxis(op, 2).getNearest();
  Shape repeats = {1, countRepeats(rows, getShape(input)[1]),
                   countRepeats(columns, getShape(input)[2]), 1};
  if (!llvm::is_contained(repeats, 0) && canReshape(input))
    return repeatElements(builder, input, repeats);
  Generic generic(builder, op.getType().getShape());
  generic.takeExtents(input);
  return generic.map([&](Point x) {
    Scalar row = x.lookUp(1, rows).toIndex();
    return extract(x, input, row, x.lookUp(2, columns).toIndex());
  });
}

void addResizeLowerings(Lowerings &lowerings) { lowerings.add(lowerResize); }

} // namespace lanewise::lw
