//===- FixedPoint.h - LiteRT's fixed-point functions, as lw ops -*- C++ -*-===//
//
// Each gives the bits that LiteRT does. The letters are those of
// docs/numerics.md.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_FIXEDPOINT_H
#define LANEWISE_FIXEDPOINT_H

#include "Node.h"

namespace lanewise::tflite {

/// R: `x / 2^count`, with ties away from zero.
Tensor shiftRightRounding(Tensor x, int count);

/// S: `i32` values times ratios, of which there is one, or one for each index
/// of the last axis. `zeroPoint` is added, and the result saturates to
/// `storage`.
Tensor rescale(Tensor x, llvm::ArrayRef<float> ratios, mlir::Type storage,
               int64_t zeroPoint = 0);

/// The exact products of `i16` values.
Tensor multiplyWide(Tensor x, Tensor y);

/// These take `i16` values with `integerBits`, and give ones with 15 fraction
/// bits.
Tensor computeLogistic(Tensor x, int integerBits);
Tensor computeTanh(Tensor x, int integerBits);

/// The log softmax of 8-bit values along the last axis. The result has scale
/// 1/16, and its zero point is the largest stored value.
Tensor computeLogSoftmax(Tensor x);

} // namespace lanewise::tflite

#endif // LANEWISE_FIXEDPOINT_H
