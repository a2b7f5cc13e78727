//===- Npy.h - NumPy's file format ------------------------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_NPY_H
#define LANEWISE_SUPPORT_NPY_H

#include "lanewise/Support/TensorValue.h"

#include "llvm/Support/Error.h"

namespace lanewise {

/// Reads format versions 1 to 3, in either byte order and either axis order.
/// The result's elements are a `StorageType`'s.
llvm::Expected<TensorValue> parseNpy(llvm::StringRef bytes,
                                     mlir::MLIRContext &context);

/// Quantized elements are written as their storage integers.
std::string formatNpy(const TensorValue &tensor);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_NPY_H
