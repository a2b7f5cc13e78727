//===- Reductions.cpp - Linalg's pools and reductions as lw ops -----------===//

#include "Raising.h"

using namespace mlir;

namespace lanewise::from_linalg {

Operation *matchJoin(linalg::LinalgOp op, Value &term) {
  Value accumulator = op.getRegionOutputArgs().front();
  Operation *join = op.getBlock()->back().getOperand(0).getDefiningOp();
  if (!join || join->getNumOperands() != 2 || !accumulator.hasOneUse() ||
      !llvm::is_contained(join->getOperands(), accumulator))
    return nullptr;
  term = join->getOperand(join->getOperand(0) == accumulator);
  return join;
}

static Tensor raisePool(Tensor x, linalg::LinalgOp op, const Reading &reading,
                        bool isMax, double identity) {
  std::optional<Reading> result = Reading::get(op, *op.getDpsInitOperand(0));
  size_t count = reading.windows.size();
  if (!result || result->loops != reading.loops ||
      reading.loops.size() != count + 2 || op.getNumReductionLoops() != count)
    return {};
  WindowAttributes attributes(reading.windows,
                              reading.loops[1] != reading.windows[0].position);
  Shape extents = op.getStaticLoopRanges(), sizes;
  for (auto [axis, window] : llvm::enumerate(reading.windows)) {
    if (reading.loops[attributes.first + axis] != window.position)
      return {};
    sizes.push_back(extents[window.offset]);
  }

  // `lw` gives zero for a window that lies in the padding alone.
  WindowAttributes padded = attributes;
  Tensor bare = padded.absorbPad(x, identity);
  if (llvm::all_of(llvm::enumerate(padded.pads), [&](auto pad) {
        size_t axis = pad.index() % count;
        return pad.value() < sizes[axis] && padded.dilations[axis] == 1;
      })) {
    attributes = padded;
    x = bare;
  }
  GraphBuilder &builder = x.getBuilder();
  return builder.make<lw::PoolOp>(
      x.element(), isMax ? lw::PoolKind::Max : lw::PoolKind::Sum, x, sizes,
      builder.getUnlessAll(attributes.strides, 1),
      builder.getUnlessAll(attributes.dilations, 1),
      builder.getUnlessAll(attributes.pads, 0), attributes.layout);
}

static Tensor raiseWholeAxes(Tensor x, linalg::LinalgOp op,
                             const Reading &reading, lw::ReduceKind kind) {
  OpOperand *init = op.getDpsInitOperand(0);
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  SmallVector<AffineExpr> kept,
      written(op.getMatchingIndexingMap(init).getResults());
  Shape axes;
  for (auto [axis, loop] : llvm::enumerate(reading.loops)) {
    if (linalg::isReductionIterator(kinds[loop]))
      axes.push_back(int64_t(axis));
    else
      kept.push_back(getAffineDimExpr(loop, op.getContext()));
  }
  llvm::erase_if(written, [](AffineExpr index) { return index == 0; });
  if (reading.loops.size() != op.getNumLoops() || kept != written)
    return {};
  return reshapeSource(x.reduce(kind, axes), op.getShape(init));
}

Tensor raiseReduction(GraphBuilder &builder, linalg::LinalgOp op) {
  Value term;
  Operation *join = matchJoin(op, term);
  if (!isa_and_present<arith::AddFOp, arith::MaximumFOp, arith::MaxSIOp>(
          join) ||
      !llvm::is_contained(op.getRegionInputArgs(), term))
    return {};
  OpOperand *input = op.getMatchingOpOperand(cast<BlockArgument>(term));
  std::optional<Reading> reading = Reading::get(op, *input);
  if (!reading || reading->loops.empty())
    return {};

  Tensor x(builder, input->get());
  bool isMax = !isa<arith::AddFOp>(join);
  double identity = !isMax ? 0
                    : lw::isFloat(x.element())
                        ? -HUGE_VAL
                        : double(lw::getStorageMin(x.element()));
  if (getSplat(op.getDpsInits()[0]) != identity)
    return {};
  if (!reading->windows.empty())
    return raisePool(x, op, *reading, isMax, identity);
  return raiseWholeAxes(x, op, *reading,
                        isMax ? lw::ReduceKind::Max : lw::ReduceKind::Sum);
}

} // namespace lanewise::from_linalg
