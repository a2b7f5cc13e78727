//===- Tables.cpp - Quantized functions as tables -------------------------===//

#include "lanewise/Quant/Tables.h"
#include "lanewise/Quant/FixedPoint.h"

#include <algorithm>
#include <cmath>

namespace lanewise::fixed {

int32_t Quantization::store(float steps) const {
  double value = std::isnan(steps) ? 0 : std::round(steps);
  return static_cast<int32_t>(
      std::clamp<double>(value + zeroPoint, lowest, highest));
}

static float dequantize(Quantization type, int32_t value) {
  return type.scale * static_cast<float>(value - type.zeroPoint);
}

Table tabulate(const RealFunction &function, Quantization input,
               Quantization output) {
  float inverse = 1 / output.scale;
  Table table;
  for (int32_t value = input.lowest; value <= input.highest; ++value)
    table.push_back(output.store(function(dequantize(input, value)) * inverse));
  return table;
}

/// Every operation rounds to `Real`.
template <typename Real, typename Function>
static Table tabulateSegmentsIn(const Function &function, Real first, Real last,
                                Real outputWidth, Quantization output) {
  constexpr int kSegments = 512;
  Real step = (last - first) / kSegments, inverse = 65536 / outputWidth;
  Table table;
  for (int i = 0; i < kSegments; ++i) {
    Real begin = first + static_cast<Real>(i) * step,
         end = first + static_cast<Real>(i + 1) * step;
    Real sample = std::round(function(begin) * inverse);
    Real interpolated = std::round((function(end) * inverse + sample) / 2);
    Real middle = std::round(function(begin + step / 2) * inverse);
    Real bias = std::round((interpolated - middle) / 2);
    table.push_back(output.store(
        static_cast<float>(std::isfinite(bias) ? sample - bias : sample)));
  }
  table.push_back(output.store(static_cast<float>(function(last) * inverse)));
  return table;
}

Table tabulateSegments(const RealFunction &function, Quantization input,
                       Quantization output) {
  return tabulateSegmentsIn(function, dequantize(input, input.lowest),
                            dequantize(input, input.highest),
                            dequantize(output, output.highest) -
                                dequantize(output, output.lowest),
                            output);
}

Table getReciprocalTable() {
  return tabulateSegmentsIn([](double x) { return 1 / (1 + x); }, 0.0, 1.0, 2.0,
                            {2.0F / 65535, 0, INT16_MIN, INT16_MAX});
}

static int32_t saturate16(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT16_MIN, INT16_MAX));
}

static int32_t multiplyHigh16(int32_t a, int32_t b) {
  return saturate16((int64_t{a} * b + (1 << 14)) >> 15);
}

/// Hard swish gives its input 7 more bits.
static float getFineScale(Quantization input) { return input.scale / 128; }

bool hasFixedPointHardSwish(Quantization input, Quantization output) {
  return Multiplier::get(getFineScale(input) / output.scale).exponent <= 0;
}

Table tabulateHardSwish(Quantization input, Quantization output) {
  auto toOutput = Multiplier::get(getFineScale(input) / output.scale);
  auto toGate = Multiplier::get(getFineScale(input) / (3.0F / 32768));
  // The input's place in [-3, 3], as a fraction of 15 bits.
  auto gateOf = [&](int32_t fine) -> int64_t {
    int32_t mantissa = toGate.getShortMantissa();
    if (toGate.exponent <= 0)
      return shiftRightRounding(multiplyHigh16(fine, mantissa),
                                -toGate.exponent);
    int32_t shifted = saturate16(int64_t{fine} << (toGate.exponent - 1));
    return saturate16(int64_t{2} * multiplyHigh16(shifted, mantissa));
  };
  Table table;
  for (int32_t value = input.lowest; value <= input.highest; ++value) {
    int32_t fine = 128 * (value - input.zeroPoint);
    int64_t product = ((gateOf(fine) + 32768) >> 1) *
                      multiplyHigh16(fine, toOutput.getShortMantissa()) / 32768;
    table.push_back(output.store(
        static_cast<float>(shiftRightRounding(product, -toOutput.exponent))));
  }
  return table;
}

Table getLogisticTable() {
  Table table;
  for (int i = 0; i < 256; ++i)
    table.push_back(
        static_cast<int32_t>(std::lround(65536 / (1 + std::exp(-i / 24.0)))));
  for (int i : {4,  8,  12, 14, 15, 16, 17, 19, 20,  21,  22,  25,  27,  28, 29,
                30, 31, 33, 34, 35, 37, 39, 40, 41,  43,  44,  45,  46,  49, 50,
                54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255})
    ++table[i];
  return table;
}

LogisticScaling getLogisticScaling(float inputScale, bool isTanh) {
  float log2 = std::log(inputScale) * (1 / std::log(2.0F));
  auto isNear = [&](float power) { return std::abs(log2 - power) < 1e-3F; };
  if (isNear(-12))
    return {3, 0};
  if (isTanh && isNear(-11))
    return {6, 0};
  double ratio = 12288.0 * inputScale;
  int32_t shift = 0;
  for (; ratio <= 16383.5 && shift <= 30; ++shift)
    ratio *= 2;
  // From 2^17 up, any input but zero is past the table's end.
  return {static_cast<int32_t>(std::min(ratio, 0x1p17)), shift};
}

Table tabulateSoftmaxDifference(float inputScale, float beta) {
  auto [mantissa, exponent] = Multiplier::get(
      std::min<double>(double{beta} * inputScale * 0x1p26, INT32_MAX));
  int left = std::max(exponent, 0), right = std::max(-exponent, 0);
  Table table;
  for (int32_t distance = 0; distance <= std::min(255, (31 << 26) >> left);
       ++distance)
    table.push_back(static_cast<int32_t>(
        shiftRightRounding(multiplyHigh(-distance << left, mantissa), right)));
  return table;
}

Table tabulateSoftmaxExponential(float inputScale, float beta) {
  Table table = tabulateSoftmaxDifference(inputScale, beta);
  std::ranges::transform(table, table.begin(), exponential);
  table.resize(256);
  return table;
}

} // namespace lanewise::fixed
