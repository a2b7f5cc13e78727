//===- Types.h - Queries on the lw dialect's types --------------*- C++ -*-===//
//
// Each query on elements takes an element type, or a tensor of it.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DIALECT_LW_TYPES_H
#define LANEWISE_DIALECT_LW_TYPES_H

#include "lanewise/Limits.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"

#include <cstdint>
#include <optional>

namespace lanewise::lw {

using Shape = llvm::SmallVector<int64_t>;

/// Checks that `type` is a ranked tensor within the limits, of a supported
/// element type with valid scales and zero points. The queries below assume so.
mlir::LogicalResult
verifyTensorType(mlir::Type type,
                 llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

bool isFloat(mlir::Type type);
bool isBool(mlir::Type type);
/// Neither quantized nor `i1`.
bool isPlainInteger(mlir::Type type);
/// Per tensor or per axis.
bool isQuantized(mlir::Type type);
/// Whether stored integers are read as unsigned. `i1` is.
bool isUnsigned(mlir::Type type);

/// The float or signless integer in memory: `i8` for `i1`, `ui8` and the like.
mlir::Type getStorageType(mlir::Type type);
unsigned getStorageBits(mlir::Type type);
inline unsigned getElementBytes(mlir::Type type) {
  return getStorageBits(type) / 8;
}
/// The size of a tensor of static shape.
int64_t getByteSize(mlir::RankedTensorType type);

/// The ends of an integer or quantized type's stored values.
int64_t getStorageMin(mlir::Type type);
int64_t getStorageMax(mlir::Type type);

/// The axis of a type quantized per axis.
std::optional<unsigned> getQuantizedAxis(mlir::Type type);
/// Rounded to f32; 1 if not quantized. `channel` matters only for a type
/// quantized per axis.
float getScale(mlir::Type type, int64_t channel = 0);
/// The exponent of the power of two nearest to the scale.
int getScaleExponent(mlir::Type type);
/// 0 if not quantized. `channel` matters only for a type quantized per axis.
int64_t getZeroPoint(mlir::Type type, int64_t channel = 0);
/// The largest distance of a stored value from the zero point, for up to 32
/// bits. Inputs need not keep to a narrow range, so the whole storage counts.
int64_t getMagnitude(mlir::Type type, int64_t channel = 0);

/// As in "[2, ?, 3]".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// Whether the element types are equal once scales are rounded to f32.
bool haveSameElements(mlir::Type a, mlir::Type b);

/// The element type with its quantized axis, if it has one, set to `axis`.
mlir::Type withQuantizedAxis(mlir::Type type, unsigned axis);

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_TYPES_H
