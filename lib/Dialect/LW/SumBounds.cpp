//===- SumBounds.cpp - How large a contraction's sums can be --------------===//

#include "lanewise/Dialect/LW/SumBounds.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"

using namespace mlir;

namespace lanewise::lw {

/// A splat may stand for more weights than there is time to read.
constexpr int64_t kMaxWeightsRead = int64_t{1} << 28;
/// More channels than this, with one zero point, are bounded all alike.
constexpr int64_t kMaxChannelsRead = int64_t{1} << 20;

static std::optional<ConstantBytes> findStoredValues(Value value) {
  if (auto bitcast = value.getDefiningOp<BitcastOp>())
    value = bitcast.getInput();
  return ConstantBytes::get(value);
}

static bool boundsChannelsAlike(Value weights, unsigned channelAxis) {
  return getShape(weights)[channelAxis] > kMaxChannelsRead &&
         !getQuantizedAxis(weights.getType());
}

/// For each channel, a bound on the sum of the magnitudes of its weights. Their
/// values are read only if the bound from their type is above `sufficient`.
static SmallVector<double> sumMagnitudes(Value weights, unsigned channelAxis,
                                         double sufficient) {
  RankedTensorType type = getTensorType(weights);
  int64_t channels = type.getDimSize(channelAxis);
  int64_t count = boundsChannelsAlike(weights, channelAxis) ? 1 : channels;
  // A convolution sums over all other axes, a matrix product over one.
  ArrayRef<int64_t> shape = type.getShape();
  ArrayRef<int64_t> summed = channelAxis == 0 ? shape : shape.take_back(2);
  if (ShapedType::isDynamicShape(summed))
    return SmallVector<double>(std::max<int64_t>(count, 1), HUGE_VAL);
  int64_t terms = llvm::product_of(summed) / std::max<int64_t>(channels, 1);
  SmallVector<double> sums;
  for (int64_t channel : llvm::seq(count))
    sums.push_back(double(terms) * double(getMagnitude(type, channel)));

  std::optional<ConstantBytes> stored = findStoredValues(weights);
  if (!stored || count != channels || summed.size() != shape.size() ||
      llvm::all_of(sums, [&](double sum) { return sum <= sufficient; }) ||
      type.getNumElements() > kMaxWeightsRead)
    return sums;
  llvm::fill(sums, 0);
  int64_t run = llvm::product_of(shape.drop_front(channelAxis + 1));
  for (int64_t i : llvm::seq(type.getNumElements())) {
    int64_t channel = i / run % channels;
    sums[channel] += double(
        std::abs(stored->getInteger(type, i) - getZeroPoint(type, channel)));
  }
  return sums;
}

SumBounds boundSums(Value input, Value weights, Value bias,
                    unsigned channelAxis) {
  std::optional<ConstantBytes> biases =
      bias && !boundsChannelsAlike(weights, channelAxis)
          ? findStoredValues(bias)
          : std::nullopt;
  auto getBias = [&](int64_t channel) {
    if (!bias)
      return 0.0;
    return std::abs(double(biases ? biases->getInteger(bias.getType(), channel)
                                  : getStorageMin(bias.getType())));
  };
  auto magnitude = double(getMagnitude(input.getType()));
  SumBounds bounds;
  for (auto [channel, sum] : llvm::enumerate(
           sumMagnitudes(weights, channelAxis, INT32_MAX / magnitude))) {
    bounds.products = std::max(bounds.products, sum * magnitude);
    bounds.withBias =
        std::max(bounds.withBias, sum * magnitude + getBias(int64_t(channel)));
  }
  return bounds;
}

} // namespace lanewise::lw
