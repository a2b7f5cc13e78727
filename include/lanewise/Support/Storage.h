//===- Storage.h - Tensors outside the compiler -----------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_STORAGE_H
#define LANEWISE_SUPPORT_STORAGE_H

#include "lanewise/runtime.h"

#include "mlir/IR/BuiltinTypes.h"

#include <optional>

namespace lanewise {

/// How elements are stored outside the compiler.
struct StorageType {
  lanewise_type code;
  /// NumPy's letter: 'f', 'i', 'u' or 'b'.
  char kind;
  unsigned bytes;
  /// NumPy's name, which messages use too.
  llvm::StringLiteral name;
  llvm::StringLiteral cType;

  /// Each gives null if there is no such type.
  static const StorageType *lookup(mlir::Type elementType);
  static const StorageType *lookup(char kind, unsigned bytes);

  mlir::Type getElementType(mlir::MLIRContext *context) const;
};

/// The most bytes that a tensor may have: all that AArch64 can address.
constexpr int64_t maxTensorBytes = int64_t(1) << 48;

/// The size of a tensor, or nothing if it passes `maxTensorBytes`. Open
/// dimensions count as 1.
std::optional<int64_t> getTensorBytes(llvm::ArrayRef<int64_t> shape,
                                      unsigned elementBytes);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_STORAGE_H
