//===- TensorValue.h - The contents of a tensor -----------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_TENSORVALUE_H
#define LANEWISE_SUPPORT_TENSORVALUE_H

#include "mlir/IR/BuiltinTypes.h"

#include <vector>

namespace lanewise {

/// The contents of a tensor, laid out as generated code has them: dense,
/// row-major, quantized elements as their storage integers, `i1` as a byte.
struct TensorValue {
  /// Has no `?` dimension.
  mlir::RankedTensorType type;
  std::vector<char> bytes;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_TENSORVALUE_H
