//===- Draw.cpp - Random sizes, types and tensors -------------------------===//

#include "Draw.h"

#include "Case.h"
#include "lanewise/Dialect/LW/Types.h"

#include <bit>
#include <cfloat>
#include <cmath>

using namespace mlir;

namespace lanewise::search {

Draw::Draw(uint64_t seed, MLIRContext &context)
    : random(seed), builder(&context), wildness(among({0.0, 0.03, 0.1, 0.4})),
      allowsEmpty(chance(0.08)) {}

// The standard distributions differ between libraries, so none is used.
int64_t Draw::between(int64_t low, int64_t high) {
  uint64_t count = uint64_t(high) - uint64_t(low) + 1;
  return int64_t(uint64_t(low) + (count ? random() % count : random()));
}

double Draw::real(double low, double high) {
  return low + (high - low) * std::ldexp(double(random() >> 11), -53);
}

void Draw::shuffle(MutableArrayRef<int64_t> values) {
  for (int64_t last = std::ssize(values) - 1; last > 0; --last)
    std::swap(values[last], values[between(0, last)]);
}

int64_t Draw::size(int64_t limit) {
  if (allowsEmpty && chance(0.15))
    return 0;
  if (limit < 8 || chance(0.4))
    return between(1, std::clamp<int64_t>(limit, 1, 7));
  if (chance(0.2))
    return between(1, limit);
  int64_t width = among({4, 8, 8, 16, 16, 16, 32, 64});
  while (width > limit)
    width /= 2;
  width *= between(1, std::min<int64_t>(limit / width, 3));
  return width + among({-1, 0, 0, 1});
}

Type Draw::floatType() {
  return chance(0.7) ? builder.getF32Type() : builder.getF16Type();
}

Type Draw::integerType(unsigned bits) {
  if (!bits)
    bits = among({8, 8, 16, 32, 32, 64});
  return bits < 64 && chance(0.35) ? builder.getIntegerType(bits, false)
                                   : builder.getIntegerType(bits);
}

Type Draw::plainType() {
  if (chance(0.1))
    return boolType();
  return chance(0.5) ? floatType() : integerType();
}

Type Draw::anyType() { return chance(0.45) ? quantizedType() : plainType(); }

Type Draw::quantized(unsigned bits, bool isSigned, double magnitude) {
  int64_t half = int64_t{1} << (bits - 1), middle = isSigned ? 0 : half;
  int64_t min = middle - half, max = middle + half - 1;
  double scale = magnitude * std::exp2(real(-1.5, 1.5)) / double(half);
  if (extreme())
    scale = chance(0.7) ? scale * std::exp2(real(-24, 24))
                        : std::exp2(real(-149, 127));
  if (chance(0.2))
    scale = std::exp2(std::round(std::log2(scale)));
  // LiteRT has sequences of its own for this 16-bit scale.
  if (bits == 16 && chance(0.1))
    scale = 0x1p-15;

  int64_t zero = middle;
  if (chance(bits == 8 ? 0.75 : 0.3))
    zero = chance(0.2) ? min : middle + between(-half / 4, half / 4);
  if (extreme())
    zero = among({min, max, between(min, max)});
  if (chance(0.05))
    ++min;
  if (extreme() && chance(0.3)) {
    min += between(0, half - 2);
    max -= between(0, half - 2);
  }
  return quant::UniformQuantizedType::get(
      isSigned ? quant::QuantizationFlags::Signed : 0,
      builder.getIntegerType(bits), builder.getF32Type(),
      std::clamp<double>(scale, FLT_TRUE_MIN, FLT_MAX), zero, min, max);
}

Type Draw::quantizedType(unsigned bits, double magnitude) {
  if (!bits)
    bits = chance(0.75) ? 8 : 16;
  return quantized(bits, bits == 32 || chance(bits == 8 ? 0.65 : 0.8),
                   magnitude);
}

Type Draw::quantizedLike(Type type, double magnitude) {
  return chance(0.15) ? quantizedType(0, magnitude)
                      : quantized(lw::getStorageBits(type),
                                  !lw::isUnsigned(type), magnitude);
}

Type Draw::perAxis(Type type, unsigned axis, int64_t channels) {
  auto base = cast<quant::UniformQuantizedType>(type);
  if (channels < 1)
    return type;
  int64_t min = base.getStorageTypeMin(), max = base.getStorageTypeMax();
  bool zerosDiffer = chance(0.25);
  SmallVector<double> scales;
  SmallVector<int64_t> zeros;
  while (std::ssize(scales) < channels) {
    double spread = extreme() ? 20 : 1;
    scales.push_back(
        std::clamp<double>(base.getScale() * std::exp2(real(-spread, spread)),
                           FLT_TRUE_MIN, FLT_MAX));
    zeros.push_back(zerosDiffer ? between(min, max) : base.getZeroPoint());
  }
  return quant::UniformQuantizedPerAxisType::get(
      base.getFlags(), base.getStorageType(), base.getExpressedType(), scales,
      zeros, int32_t(axis), min, max);
}

float Draw::anyFloat(bool half) {
  if (chance(0.5))
    return half ? float(real(-1, 1) * std::exp2(real(-24, 16)))
                : std::bit_cast<float>(uint32_t(random()));
  float special =
      half ? among({0x1p-24F, 0x1p-14F, 0x1.8p-20F, 65504.0F, 2048.0F})
           : among({FLT_TRUE_MIN, FLT_MIN, FLT_MIN / 3, FLT_MAX, 0x1p23F,
                    0x1p31F, 0x1p32F, 0x1p63F, 0x1.fffffep-2F, 65520.0F});
  special = among({special, special, 0.0F, INFINITY, NAN});
  return chance(0.5) ? special : -special;
}

float Draw::coefficient() {
  if (extreme())
    return anyFloat(/*half=*/false);
  return chance(0.4) ? among({0.0F, 0.5F, 1.0F, -1.0F, 2.0F, 6.0F})
                     : float(real(-2, 3));
}

TensorValue Draw::floats(RankedTensorType type) {
  bool half = type.getElementType().isF16(), hasTies = chance(0.25);
  double low = among({-4.0, -4.0, -4.0, 0.0, -300.0});
  double high = std::max(-low, 4.0);
  double oddity = chance(2 * wildness) ? among({0.02, 0.2, 1.0}) : 0;
  return makeTensor(type, [&](int64_t) -> double {
    if (chance(oddity))
      return anyFloat(half);
    double value = real(low, high);
    return hasTies ? std::round(4 * value) / 4 : value;
  });
}

TensorValue Draw::integers(RankedTensorType type, int64_t low, int64_t high) {
  int64_t min = lw::getStorageMin(type), max = lw::getStorageMax(type);
  double oddity = among({0.0, 0.05, wildness});
  return makeTensor(type, [&](int64_t) {
    int64_t value =
        chance(oddity)
            ? among<int64_t>({min, min + 1, max - 1, max, -1, 0, 1,
                              lw::getZeroPoint(type), between(min, max)})
            : between(low, high);
    return std::clamp(value, min, max);
  });
}

TensorValue Draw::tensor(RankedTensorType type) {
  if (lw::isFloat(type))
    return floats(type);
  if (lw::isBool(type) && extreme())
    return makeTensor(type, [&](int64_t) { return among({0, 0, 1, 2, 255}); });
  // Stored values need not keep to a narrow range.
  if (lw::isQuantized(type) && extreme())
    return makeTensor(type, [&](int64_t) { return between(0, UINT32_MAX); });
  int64_t low = lw::getStorageMin(type), high = lw::getStorageMax(type);
  if (lw::isPlainInteger(type) && chance(0.6)) {
    high = std::min<int64_t>(high, among({4, 9, 70, 1000, 1 << 20}));
    low = std::max(low, among<int64_t>({-high, -high, 0}));
  }
  return integers(type, low, high);
}

} // namespace lanewise::search
