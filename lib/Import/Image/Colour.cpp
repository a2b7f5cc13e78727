//===- Colour.cpp - From bytes to the levels of a channel -----------------===//

#include "Colour.h"

#include <cmath>

using namespace mlir;

namespace lanewise::image {

static constexpr double maxLevel = 255, neutral = 128;
/// The most units for one level. With more, the difference of two values would
/// not fit 16 bits.
static constexpr double maxUnits = 128;

/// The range of the sum of `factors[i] * byte[i]`.
static Interval getSumRange(ArrayRef<int64_t> factors) {
  Interval range;
  for (int64_t factor : factors)
    range = range + Interval{0, UINT8_MAX} * factor;
  return range;
}

static bool fitsHalfWord(Interval range) {
  return Interval{0, UINT16_MAX}.contains(range) ||
         Interval{INT16_MIN, INT16_MAX}.contains(range);
}

/// Chooses the units for one level. It tries each choice that makes the first
/// factor a whole number, and takes the one at which the others are nearest to
/// whole numbers. For YUV the first is the luma's, so every grey is exact.
Channel::Channel(ArrayRef<double> weights, double offset) {
  double first = *llvm::find_if(weights, [](double w) { return w != 0; });
  double leastError = HUGE_VAL;
  for (auto whole = int64_t(first * maxUnits);
       double(whole) > first * maxUnits * 0.55; --whole) {
    double units = double(whole) / first, error = 0, origin = -offset * units;
    SmallVector<int64_t, 3> rounded;
    for (double weight : weights) {
      rounded.push_back(std::llround(weight * units));
      double excess = double(rounded.back()) - weight * units;
      error += std::abs(excess) / units;
      origin += excess * neutral;
    }
    if (error < leastError && fitsHalfWord(getSumRange(rounded))) {
      leastError = error;
      factors = rounded;
      zero = std::llround(origin);
      span = std::llround(maxLevel * units);
    }
  }
  black = getSumRange(factors).low < 0 ? zero : std::min<int64_t>(zero, 0);
}

SmallVector<Channel, 3> Channel::list(const ImageOptions &options,
                                      int64_t count) {
  LumaWeights shares = options.isBT709 ? bt709Luma : bt601Luma;
  double red = double(shares.red) / LumaWeights::total,
         blue = double(shares.blue) / LumaWeights::total,
         green = 1 - red - blue;
  double luma = options.isFullRange ? 1 : maxLevel / 219,
         chroma = options.isFullRange ? 2 : 2 * maxLevel / 224;
  auto fromYUV = [&](double u, double v) {
    return Channel({luma, chroma * u, chroma * v},
                   (options.isFullRange ? 0 : -16 * luma) -
                       neutral * chroma * (u + v));
  };

  const PixelFormat &format = options.getFormat();
  SmallVector<Channel, 3> channels;
  if (format.components.size() == 1)
    channels.assign(count, Channel({1}, 0));
  else if (count == 1)
    channels = {format.isYUV ? fromYUV(0, 0) : Channel({red, green, blue}, 0)};
  else if (format.isYUV)
    channels = {fromYUV(0, 1 - red),
                fromYUV(-blue * (1 - blue) / green, -red * (1 - red) / green),
                fromYUV(1 - blue, 0)};
  else
    channels = {Channel({1, 0, 0}, 0), Channel({0, 1, 0}, 0),
                Channel({0, 0, 1}, 0)};
  if (options.isBGR)
    std::ranges::reverse(channels);
  return channels;
}

Tensor Channel::convert(ArrayRef<Tensor> components) const {
  lw::GraphBuilder &builder = components.front().getBuilder();
  Interval range = getSumRange(factors);
  Type type = range.low < 0 ? builder.getI16Type()
                            : builder.getIntegerType(16, /*isSigned=*/false);
  Tensor sum;
  for (auto [bytes, factor] : llvm::zip_equal(components, factors)) {
    if (factor == 0)
      continue;
    Tensor term = builder.make<lw::MulOp>(
        type, bytes, bytes.scalar(double(std::abs(factor))),
        lw::Overflow::Wrap);
    sum = !sum ? term : factor < 0 ? sum - term : sum + term;
  }
  if (range.low < 0)
    return sum.clamp(double(zero), double(zero + span));
  // The subtraction saturates, which clamps the low end.
  if (zero > 0)
    sum = sum.apply<lw::SubOp>(sum.scalar(double(zero)));
  if (range.high > zero + span)
    sum = sum.clamp(std::nullopt, double(span + std::min<int64_t>(zero, 0)));
  return sum.bitcast(builder.getI16Type());
}

Tensor multiplyByFraction(Tensor x, Tensor fraction) {
  lw::GraphBuilder &builder = x.getBuilder();
  Tensor product = builder.make<lw::MulOp>(builder.getI32Type(), x, fraction,
                                           lw::Overflow::Wrap);
  return builder.make<lw::RescaleOp>(x.element(), product, ArrayRef{1},
                                     ArrayRef{15});
}

namespace {
/// The linear function from a level to the stored value of the model's input.
struct Line {
  Line(double mean, double deviation, Type element) {
    bool isQuantized = lw::isQuantized(element);
    slope = 1 / deviation / (isQuantized ? lw::getScale(element) : 1);
    start =
        (isQuantized ? double(lw::getZeroPoint(element)) : 0) - mean * slope;
  }
  double getEnd() const { return start + slope * maxLevel; }

  double slope, start;
};
} // namespace

double measureRange(double mean, double deviation, Type element) {
  if (lw::isFloat(element))
    return 1;
  Line line(mean, deviation, element);
  auto saturate = [&](double value) {
    return std::clamp(value, double(lw::getStorageMin(element)),
                      double(lw::getStorageMax(element)));
  };
  return (saturate(line.getEnd()) - saturate(line.start)) /
         (line.slope * maxLevel);
}

/// How many fraction bits let 16-bit fixed point compute `line` to a tenth of a
/// level. Returns nothing if no number does.
static std::optional<int> findFractionBits(const Line &line, int64_t span) {
  constexpr double leastUnits = 16;
  for (int bits = 8; bits >= 1; --bits) {
    double units = std::ldexp(std::abs(line.slope), bits),
           farthest = std::max(std::abs(line.start), std::abs(line.getEnd()));
    if (units >= leastUnits && units * maxLevel < double(span) - 1 &&
        std::ldexp(farthest + 1, bits) < INT16_MAX)
      return bits;
  }
  return std::nullopt;
}

Tensor normalize(Tensor x, int64_t span, double mean, double deviation,
                 Type element) {
  lw::GraphBuilder &builder = x.getBuilder();
  Line line(mean, deviation, element);
  double slope = line.slope * maxLevel / double(span);
  std::optional<int> bits;
  if (!lw::isFloat(element) && lw::getStorageBits(element) == 8)
    bits = findFractionBits(line, span);
  if (bits) {
    x = multiplyByFraction(x,
                           x.scalar(std::round(std::ldexp(slope, *bits + 15))));
    x = x + std::round(std::ldexp(line.start + 0.5, *bits));
    x = builder.make<lw::CastOp>(lw::getPlainType(element),
                                 x.apply<lw::ShiftRightOp>(x.scalar(*bits)));
  } else {
    x = x.bitcast(builder.getIntegerType(16, /*isSigned=*/false))
            .cast(builder.getF32Type()) *
        slope;
    x = line.start == 0 ? x : x + line.start;
    if (lw::isFloat(element))
      return x.cast(element);
    x = x.cast(lw::getPlainType(element), lw::Rounding::TiesAway);
  }
  // A quantized type may leave out the ends of its storage.
  if (lw::getStorageMin(element) > lw::getStorageMin(x.element()) ||
      lw::getStorageMax(element) < lw::getStorageMax(x.element()))
    x = x.clamp(double(lw::getStorageMin(element)),
                double(lw::getStorageMax(element)));
  return x.bitcast(element);
}

} // namespace lanewise::image
