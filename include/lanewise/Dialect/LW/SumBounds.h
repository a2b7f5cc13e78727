//===- SumBounds.h - How large a contraction's sums can be ------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_SUMBOUNDS_H
#define LANEWISE_DIALECT_LW_SUMBOUNDS_H

#include "mlir/IR/Value.h"

namespace lanewise::lw {

/// Magnitudes that no sum of a quantized contraction exceeds, on any input.
struct SumBounds {
  /// For the sum of the products, after the zero points are subtracted.
  double products = 0;
  /// For that sum plus the stored bias.
  double withBias = 0;
};

/// `channelAxis` is the axis of `weights` that the result's channels follow.
/// `bias` may be null. Constants are bounded by their values, and other tensors
/// by their types.
SumBounds boundSums(mlir::Value input, mlir::Value weights, mlir::Value bias,
                    unsigned channelAxis);

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_SUMBOUNDS_H
