//===- Hints.h - What a lowering knows of its values ------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_HINTS_H
#define LANEWISE_DIALECT_KERNEL_HINTS_H

#include "llvm/ADT/StringRef.h"

namespace lanewise::lwk {

/// On a `math.exp`: its operand is never above zero, so it cannot overflow.
inline constexpr llvm::StringLiteral notPositiveAttrName = "not_positive";

/// On a `tensor.extract` or a slice: it lies inside its tensor for any data.
inline constexpr llvm::StringLiteral inBoundsAttrName = "lwk.in_bounds";

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_HINTS_H
