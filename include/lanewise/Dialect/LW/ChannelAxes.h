//===- ChannelAxes.h - Where a layer has its channels -----------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_CHANNELAXES_H
#define LANEWISE_DIALECT_LW_CHANNELAXES_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace lanewise::lw {

/// The axis of a contraction's result that its bias follows, and the axis of
/// its weights that matches it.
struct ChannelAxes {
  unsigned result = 0, weights = 0;
};

/// Nothing unless `op` is a convolution, a transposed one or a matrix product.
/// It may be null.
std::optional<ChannelAxes> getChannelAxes(mlir::Operation *op);

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_CHANNELAXES_H
