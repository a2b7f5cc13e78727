//===- Windows.cpp - How a linalg op's loops read a tensor ----------------===//

#include "Raising.h"

using namespace mlir;

namespace lanewise::from_linalg {

/// Splits `loop * factor`, or a loop alone.
static std::optional<std::pair<unsigned, int64_t>> matchTerm(AffineExpr term) {
  int64_t factor = 1;
  if (term.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(term);
    auto number = dyn_cast<AffineConstantExpr>(product.getRHS());
    factor = number ? number.getValue() : 0;
    term = product.getLHS();
  }
  auto loop = dyn_cast<AffineDimExpr>(term);
  if (!loop || factor < 1)
    return std::nullopt;
  return std::pair(loop.getPosition(), factor);
}

std::optional<Reading> Reading::get(linalg::LinalgOp op, OpOperand &operand) {
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  Reading reading;
  DenseSet<unsigned> seen;
  for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults()) {
    if (auto loop = dyn_cast<AffineDimExpr>(index)) {
      reading.loops.push_back(loop.getPosition());
    } else if (index.getKind() == AffineExprKind::Add) {
      auto position = matchTerm(cast<AffineBinaryOpExpr>(index).getLHS()),
           offset = matchTerm(cast<AffineBinaryOpExpr>(index).getRHS());
      if (!position || !offset ||
          kinds[position->first] == kinds[offset->first])
        return std::nullopt;
      if (linalg::isReductionIterator(kinds[position->first]))
        std::swap(position, offset);
      if (!seen.insert(offset->first).second)
        return std::nullopt;
      reading.loops.push_back(position->first);
      reading.windows.push_back(
          {position->first, offset->first, position->second, offset->second});
    } else {
      return std::nullopt;
    }
    if (!seen.insert(reading.loops.back()).second)
      return std::nullopt;
  }
  return reading;
}

WindowAttributes::WindowAttributes(ArrayRef<Window> windows,
                                   bool isChannelsFirst)
    : pads(2 * windows.size(), 0),
      layout(isChannelsFirst ? lw::Layout::ChannelsFirst
                             : lw::Layout::ChannelsLast),
      first(isChannelsFirst ? 2 : 1) {
  for (const Window &window : windows) {
    strides.push_back(window.stride);
    dilations.push_back(window.dilation);
  }
}

Tensor WindowAttributes::absorbPad(Tensor x, double fill) {
  auto pad = x ? Value(x).getDefiningOp<lw::PadOp>() : nullptr;
  if (!pad || !pad.getValue() || getSplat(pad.getValue()) != fill)
    return x;
  Shape own;
  for (auto [index, amount] : llvm::enumerate(pad.getPads())) {
    size_t axis = index % x.rank();
    bool hasWindows = axis >= first && axis < first + strides.size();
    if (amount < 0 || (amount > 0 && !hasWindows))
      return x;
    if (hasWindows)
      own.push_back(amount);
  }
  pads = own;
  return {x.getBuilder(), pad.getInput()};
}

} // namespace lanewise::from_linalg
