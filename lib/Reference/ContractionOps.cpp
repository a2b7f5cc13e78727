//===- ContractionOps.cpp - Reference convolutions and matrix products ----===//

#include "DotProducts.h"
#include "Evaluate.h"
#include "FixedPoint.h"

#include <cmath>

using namespace mlir;

namespace lanewise::reference {

namespace {
/// The operands of a contraction, and the sum for one element of its result.
struct Contraction {
  Contraction(Operands operands, lw::Scaling scaling, Tensor &out)
      : x(*operands[0]), weights(*operands[1]),
        bias(operands.size() > 2 ? operands[2] : nullptr), scaling(scaling),
        out(out), products(x, weights) {}

  /// Stores the sum with its bias, and starts the next.
  void finish(int64_t position, int64_t channel);
  Exact rescale(int64_t sum, int64_t channel) const;

  const Tensor &x, &weights, *bias;
  lw::Scaling scaling;
  Tensor &out;
  DotProducts products;
};
} // namespace

Exact Contraction::rescale(int64_t sum, int64_t channel) const {
  ArrayRef<float> scales = weights.element.scales;
  float weightScale = scales[channel % scales.size()];
  double ratio = double(x.scale()) * weightScale / out.scale();
  double ratioFromF32 = double(x.scale() * weightScale) / out.scale();
  bool isWide =
      x.bits() > 8 || weights.bits() > 8 || (bias && bias->bits() > 32);
  switch (scaling) {
  case lw::Scaling::FixedPoint:
    return Multiplier::of(ratio)(int32_t(sum));
  case lw::Scaling::FixedPointF32:
    return Multiplier::of(ratioFromF32)(int32_t(sum));
  case lw::Scaling::FixedPointWide:
    return Multiplier::of(ratio).applyWide(sum);
  case lw::Scaling::FixedPointWideF32:
    return Multiplier::of(ratioFromF32).applyWide(sum);
  case lw::Scaling::Float64:
    return toInteger(std::round(double(isWide ? sum : int32_t(sum)) * ratio));
  case lw::Scaling::Float32:
    return toInteger(
        std::nearbyint(float(sum) * (x.scale() * weightScale / out.scale())));
  }
  llvm_unreachable("every scaling is handled");
}

void Contraction::finish(int64_t position, int64_t channel) {
  if (out.isFloat()) {
    out.setReal(position, products.floatSum + (bias ? bias->real(channel) : 0));
  } else {
    auto sum = int64_t(Exact(products.integerSum) +
                       (bias ? bias->stored(channel) : 0));
    if (out.isQuantized())
      out.setCentered(position, rescale(sum, channel));
    else
      out.setWrapped(position, sum);
  }
  products.reset();
}

static int64_t strideOf(const Tensor &tensor, unsigned axis) {
  return countElements(ArrayRef(tensor.shape).drop_front(axis + 1));
}

/// The input coordinate that a result coordinate reads with a window's `tap`.
/// It may be outside the input. A transposed convolution skips some taps.
static std::optional<int64_t> findSource(lw::ConvOp, const lw::WindowAxis &axis,
                                         int64_t coordinate, int64_t tap) {
  return coordinate * axis.stride + tap * axis.dilation - axis.padBegin;
}

static std::optional<int64_t> findSource(lw::ConvTransposeOp,
                                         const lw::WindowAxis &axis,
                                         int64_t coordinate, int64_t tap) {
  int64_t strided = coordinate + axis.padBegin - tap * axis.dilation;
  if (strided % axis.stride != 0)
    return std::nullopt;
  return strided / axis.stride;
}

namespace {
/// Where a window's cell starts in the input, and in the weights.
struct Tap {
  /// None in the padding.
  std::optional<int64_t> input;
  int64_t weight;
};
} // namespace

/// The cells for the result at `pixel`, in row-major order.
static SmallVector<Tap> findTaps(auto op, const Contraction &contraction,
                                 ArrayRef<lw::WindowAxis> axes,
                                 const Index &pixel) {
  Index window(pixel.size(), 1), source = pixel;
  for (const lw::WindowAxis &axis : axes)
    window[axis.axis] = axis.size;
  SmallVector<Tap> taps;
  forEachIndex(window, [&](int64_t, const Index &tap) {
    bool inside = true;
    for (const lw::WindowAxis &axis : axes) {
      auto coordinate = findSource(op, axis, pixel[axis.axis], tap[axis.axis]);
      if (!coordinate)
        return;
      source[axis.axis] = *coordinate;
      inside &=
          *coordinate >= 0 && *coordinate < contraction.x.shape[axis.axis];
    }
    taps.push_back({std::nullopt, contraction.weights.positionOf(tap)});
    if (inside)
      taps.back().input = contraction.x.positionOf(source);
  });
  return taps;
}

/// Serves `lw.conv` and `lw.conv_transpose`.
static void evaluate(auto op, Contraction contraction) {
  const Tensor &x = contraction.x, &weights = contraction.weights;
  const Tensor &out = contraction.out;
  SmallVector<lw::WindowAxis> axes = op.getWindowAxes();
  unsigned channelAxis = lw::getChannelAxis(op.getLayout(), x.rank());
  int64_t channels = out.shape[channelAxis], depth = weights.shape[channelAxis];
  int64_t channelsPerGroup = channels / op.getGroups();
  int64_t inputStride = strideOf(x, channelAxis);
  int64_t weightStride = strideOf(weights, channelAxis);
  int64_t filterSize = strideOf(weights, 0);
  int64_t resultStride = strideOf(out, channelAxis);

  Index pixels = out.shape;
  pixels[channelAxis] = 1;
  forEachIndex(pixels, [&](int64_t, const Index &pixel) {
    SmallVector<Tap> taps = findTaps(op, contraction, axes, pixel);
    int64_t first = out.positionOf(pixel);
    for (int64_t channel = 0; channel < channels; ++channel) {
      int64_t group = channel / channelsPerGroup * depth * inputStride;
      for (Tap tap : taps) {
        Run ofWeights{channel * filterSize + tap.weight, weightStride};
        if (tap.input)
          contraction.products.add({group + *tap.input, inputStride}, ofWeights,
                                   depth);
        else
          contraction.products.addPadding(ofWeights, depth);
      }
      contraction.finish(first + channel * resultStride, channel);
    }
  });
}

static void evaluate(lw::MatMulOp op, Contraction contraction) {
  const Tensor &lhs = contraction.x, &rhs = contraction.weights;
  bool transposed = op.getTransposeRhs();
  int64_t depth = lhs.shape.back(), columns = contraction.out.shape.back();
  forEachIndex(contraction.out.shape, [&](int64_t position, Index index) {
    int64_t column = std::exchange(index.back(), 0);
    Run ofLhs{lhs.broadcastPositionOf(index), 1};
    index[index.size() - 2] = 0;
    int64_t matrix = rhs.broadcastPositionOf(index);
    contraction.products.add(ofLhs,
                             transposed ? Run{matrix + column * depth, 1}
                                        : Run{matrix + column, columns},
                             depth);
    contraction.finish(position, column);
  });
}

bool evaluateContraction(Operation *op, Operands operands, Results results) {
  return dispatch<lw::ConvOp, lw::ConvTransposeOp, lw::MatMulOp>(
      op, [&](auto op) {
        evaluate(op, Contraction(operands, op.getScaling(), results[0]));
      });
}

} // namespace lanewise::reference
