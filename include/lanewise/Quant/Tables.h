//===- Tables.h - Quantized functions as tables -----------------*- C++ -*-===//
//
// Each table is indexed from the input's lowest stored value, unless it says
// otherwise. docs/numerics.md has the formulas.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_QUANT_TABLES_H
#define LANEWISE_QUANT_TABLES_H

#include <cstdint>
#include <functional>
#include <vector>

namespace lanewise::fixed {

/// How stored integers stand for real values.
struct Quantization {
  float scale;
  int32_t zeroPoint;
  int32_t lowest, highest;

  /// Rounds `steps`, adds the zero point and saturates. NaN counts as 0 steps.
  int32_t store(float steps) const;
};

using Table = std::vector<int32_t>;
using RealFunction = std::function<float(float)>;

/// An entry for each input value.
Table tabulate(const RealFunction &function, Quantization input,
               Quantization output);

/// 513 entries for a 16-bit input, each biased to halve the error that linear
/// interpolation makes in the middle of its segment.
Table tabulateSegments(const RealFunction &function, Quantization input,
                       Quantization output);

/// Such a table of 1 / (1 + x) on [0, 1], for softmax. LiteRT makes this one in
/// f64, which changes two entries.
Table getReciprocalTable();

/// Whether LiteRT's 16-bit sequence for hard swish accepts these scales.
bool hasFixedPointHardSwish(Quantization input, Quantization output);
/// That sequence's result for each 8-bit value.
Table tabulateHardSwish(Quantization input, Quantization output);

/// 65536 / (1 + exp(-i / 24)) for i below 256, as LiteRT has it.
Table getLogisticTable();

/// A multiplier and a right shift that turn an i16 into a position in
/// `getLogisticTable`.
struct LogisticScaling {
  int32_t multiplier, shift;
};
LogisticScaling getLogisticScaling(float inputScale, bool isTanh);

/// The real difference, with 26 fraction bits, for each distance of an 8-bit
/// value below its row's maximum. It ends where LiteRT takes the exponential to
/// be 0.
Table tabulateSoftmaxDifference(float inputScale, float beta);
/// Its exponentials, with 31 fraction bits, for all 256 distances.
Table tabulateSoftmaxExponential(float inputScale, float beta);

} // namespace lanewise::fixed

#endif // LANEWISE_QUANT_TABLES_H
