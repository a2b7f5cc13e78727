//===- ChannelAxes.cpp - Where a layer has its channels -------------------===//

#include "lanewise/Dialect/LW/ChannelAxes.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"

using namespace mlir;

namespace lanewise::lw {

std::optional<ChannelAxes> getChannelAxes(Operation *op) {
  if (!isa_and_present<ConvOp, ConvTransposeOp, MatMulOp>(op))
    return std::nullopt;
  unsigned rank = getRank(op->getResult(0));
  if (auto product = dyn_cast<MatMulOp>(op)) {
    unsigned weightsRank = getRank(product.getRhs());
    return ChannelAxes{rank - 1,
                       weightsRank - (product.getTransposeRhs() ? 2 : 1)};
  }
  Layout layout = isa<ConvOp>(op) ? cast<ConvOp>(op).getLayout()
                                  : cast<ConvTransposeOp>(op).getLayout();
  return ChannelAxes{getChannelAxis(layout, rank), 0};
}

} // namespace lanewise::lw
