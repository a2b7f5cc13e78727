//===- Resize.cpp - Lowers LiteRT's resizes -------------------------------===//

#include "Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

namespace {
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
          i * fixedStep + (halfPixel ? (fixedStep / 2) - (kOne / 2) : 0);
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
  return saturate(roundToInteger(sum + 0.5, Rounding::TowardZero).value,
                  sum.getBuilder().getIntegerType(8, /*isSigned=*/false));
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
    Shape repeats = {1, countRepeats(row, getShape(input)[1]),
                     countRepeats(column, getShape(input)[2]), 1};
    if (!llvm::is_contained(repeats, 0) && canReshape(input))
      return repeatElements(builder, input, repeats);
    generic.takeExtents(input);
    generic.read(createList(builder, row), generic.getLoop(1));
    generic.read(createList(builder, column), generic.getLoop(2));
    return generic.map([&](Point x) { return extract(x, x[0], x[1]); });
  }

  bool inFixedPoint = !isFloat(op.getType()) && !isUnsigned(op.getType());
  generic.takeExtents(input);
  rows.readNeighbours(builder, generic, 1, inFixedPoint);
  columns.readNeighbours(builder, generic, 2, inFixedPoint);
  return generic.map([&](Point x) {
    Corners corners = {{{extract(x, x[0], x[3]), extract(x, x[0], x[4])},
                        {extract(x, x[1], x[3]), extract(x, x[1], x[4])}}};
    return inFixedPoint ? blendInFixedPoint(corners, x[2], x[5])
                        : blendInFloat(corners, x[2], x[5], op.getType());
  });
}

void addResizeLowerings(Lowerings &lowerings) { lowerings.add(lowerResize); }

} // namespace lanewise::lw
