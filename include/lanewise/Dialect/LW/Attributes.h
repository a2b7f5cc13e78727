//===- Attributes.h - Attributes that several lw ops take -------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_ATTRIBUTES_H
#define LANEWISE_DIALECT_LW_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace lanewise::lw {

/// On a quantized `mul`, `abs`, `clamp`, `leaky_relu` or `prelu`: the ratio of
/// scales is taken in f64 instead of f32, as LiteRT 2 does.
inline constexpr llvm::StringLiteral f64RatioAttrName = "lw.f64_ratio";

/// On a float `conv` or `matmul`: each product is rounded, and they are added
/// in row-major order, as LiteRT's reference kernels do.
inline constexpr llvm::StringLiteral orderedAttrName = "lw.ordered";

/// On the last arguments and as many last results of a model's entry: a tensor
/// that one call leaves for the next. On the argument it holds the first value,
/// as `dense` elements of the storage type.
inline constexpr llvm::StringLiteral stateAttrName = "lw.state";

/// On a result of a model's entry: for each axis, the number of the result that
/// holds its length, or -1. Those results are each a `tensor<i64>`, and come
/// after the other outputs and before the state.
inline constexpr llvm::StringLiteral countsAttrName = "lw.counts";

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_ATTRIBUTES_H
