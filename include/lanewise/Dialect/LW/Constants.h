//===- Constants.h - Constant tensors as bytes ------------------*- C++ -*-===//
//
// Bytes are dense, row-major and little-endian, with one byte for each `i1`.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DIALECT_LW_CONSTANTS_H
#define LANEWISE_DIALECT_LW_CONSTANTS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinAttributes.h"

#include <optional>

namespace lanewise::lw {

/// An attribute of `type`'s shape and storage type. `bytes` must be the whole
/// tensor. Large ones are copied once, into a resource, and never hashed.
mlir::ElementsAttr getStorageAttr(mlir::RankedTensorType type,
                                  llvm::ArrayRef<char> bytes);

/// An `lw.constant` that holds `getStorageAttr(type, bytes)`.
mlir::Value createConstant(mlir::OpBuilder &builder, mlir::Location loc,
                           mlir::RankedTensorType type,
                           llvm::ArrayRef<char> bytes);

/// The same, from values of the storage type.
template <typename T>
mlir::Value createConstantOf(mlir::OpBuilder &builder, mlir::Location loc,
                             mlir::RankedTensorType type,
                             llvm::ArrayRef<T> values) {
  return createConstant(builder, loc, type,
                        {reinterpret_cast<const char *>(values.data()),
                         values.size() * sizeof(T)});
}

/// A constant's bytes. They are copied only if it is of `i1`.
class ConstantBytes {
public:
  /// Fails unless `attribute` is dense, or a resource of the right size.
  static std::optional<ConstantBytes> get(mlir::Attribute attribute);
  /// Fails unless an `lw.constant` or `arith.constant` defines `value`.
  static std::optional<ConstantBytes> get(mlir::Value value);

  /// Expands a splat to its full size, so check that size first. The other
  /// methods never do.
  llvm::ArrayRef<char> bytes() const;

  /// Element `index` of an integer or quantized constant of type `type`.
  int64_t getInteger(mlir::Type type, int64_t index) const;
  /// Element `index` of a float constant of type `type`.
  float getFloat(mlir::Type type, int64_t index) const;

private:
  uint64_t readBits(mlir::Type type, int64_t index) const;

  llvm::ArrayRef<char> borrowed;
  mutable llvm::SmallVector<char, 0> expanded;
  /// For a splat, whose one element is `borrowed`, the count of elements.
  int64_t repeats = 1;
};

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_CONSTANTS_H
