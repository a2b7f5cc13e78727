//===- FixedPoint.h - Quantized arithmetic in scalar bodies -----*- C++ -*-===//
//
// The capital names, such as H, R and S, are defined in docs/numerics.md. A
// `type` is an lw type, which says how to read a stored value.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_CONVERSION_LWTOLINALG_FIXEDPOINT_H
#define LANEWISE_LIB_CONVERSION_LWTOLINALG_FIXEDPOINT_H

#include "Scalar.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Quant/FixedPoint.h"
#include "lanewise/Quant/Tables.h"

namespace lanewise::lw {

using fixed::Multiplier;

fixed::Quantization getQuantization(mlir::Type type);

/// A stored integer as a signed one of `bits` bits.
Scalar widen(Scalar stored, mlir::Type type, unsigned bits = 32);

/// A stored value less its zero point, in 32 bits, or in 16 for a byte.
Scalar center(Scalar stored, mlir::Type type, Operand zeroPoint);
Scalar center(Scalar stored, mlir::Type type);

/// Saturates a signed integer to the stored values of `type`.
Scalar saturate(Scalar value, mlir::Type type);
/// Saturates a signed integer to i32.
Scalar saturateTo32(Scalar value);

Scalar addSaturating(Scalar a, Operand b, bool isUnsigned = false);
Scalar subSaturating(Scalar a, Operand b, bool isUnsigned = false);
/// `value * 2^count` in 32 bits.
Scalar shiftLeftSaturating(Scalar value, Operand count);
/// H: the high half of twice the product, with ties up.
Scalar multiplyHigh(Scalar a, Operand b);
/// `value / 2^count`, with ties up. The count is below the width.
Scalar shiftRightNearest(Scalar value, Operand count);
/// R: `value / 2^count`, with ties away from zero. The value is above its
/// type's lowest, and the count below the width.
Scalar shiftRightRounding(Scalar value, Operand count);
/// RECIP: `1 / (2 * value)` with 31 fraction bits, for a value in [2^30, 2^31).
Scalar reciprocal(Scalar value);
/// RSQRT: the mantissa and the exponent of one over the square root.
std::pair<Scalar, Scalar> inverseSquareRoot(Scalar x);

/// A count of steps from a zero point, in 32 bits.
struct Steps {
  Scalar value;
  /// Whether adding a 16-bit zero point could overflow.
  bool large = false;
};

/// Adds the zero point, and saturates to `type`.
Scalar store(Steps steps, mlir::Type type, Operand zeroPoint);
Scalar store(Steps steps, mlir::Type type);

/// S: multiplies by `mantissa * 2^(exponent - 31)`, rounding as LiteRT does.
/// The caller promises that |value| <= `magnitude`, and that the exponent is at
/// most `maxExponent`.
Steps rescale(Scalar value, int64_t magnitude, Operand mantissa,
              Operand exponent, int maxExponent);
Steps rescale(Scalar value, int64_t magnitude, Multiplier multiplier);

/// `(value * multiplier + 2^(shift - 1)) >> shift`, saturated to its type.
Scalar rescaleOnce(Scalar value, Operand multiplier, Scalar shift);

/// Rounds an f32 or f64 to an i32. It saturates, and NaN gives 0.
Steps roundToInteger(Scalar value, Rounding rounding);
/// The same, from an f32 to an i64.
Scalar roundToInteger64(Scalar x, Rounding rounding);

/// Rounds an f32, adds the zero point, and saturates to `type`.
Scalar storeRounded(Scalar steps, Rounding rounding, mlir::Type type,
                    Operand zeroPoint);

/// The f32 that a stored value stands for, and the reverse, with ties away.
Scalar dequantize(Scalar stored, mlir::Type type);
Scalar quantize(Scalar real, mlir::Type type);

/// Entry `index`, which is unsigned, as an integer of `bits` bits.
Scalar lookUp(Scalar index, llvm::ArrayRef<int32_t> table, unsigned bits);

/// Entry `index` of both tables, each wrapped to 16 bits.
std::pair<Scalar, Scalar> lookUpSegment(Scalar index,
                                        llvm::ArrayRef<int32_t> begins,
                                        llvm::ArrayRef<int32_t> rises);

/// A table of `fixed::tabulateSegments` at `position`, which runs from 0 to
/// 65535, or from -32768 to 32767 if it is signed.
Scalar interpolate(Scalar position, llvm::ArrayRef<int32_t> table,
                   bool isUnsigned = false, bool hasSignedPosition = false);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_CONVERSION_LWTOLINALG_FIXEDPOINT_H
