//===- UnrollPieces.cpp - Narrow pieces of a concatenation ----------------===//

#include "UnrollPieces.h"

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Machine.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace lanewise;

/// Longer rows are stored efficiently as they are, and the copies of a longer
/// body would be too large to merge.
static constexpr int64_t maxRowElements = 8, maxBodyOps = 32;

/// The length of the last dimension, if it runs along the buffer's last.
static int64_t getPieceLength(Access store) {
  lwk::NestOp nest = store.getNest();
  return nest.getRank() > 0 && store.getOffset().dims.back() == 1
             ? nest.getStaticExtents().back()
             : 1;
}

static void unrollLastDim(lwk::NestOp nest) {
  unsigned rank = nest.getRank() - 1;
  SmallVector<Operation *> body(llvm::make_pointer_range(*nest.getBody()));
  auto builder = OpBuilder::atBlockEnd(nest.getBody());
  for (int64_t position : llvm::seq(nest.getStaticExtents().back())) {
    SmallVector<AffineExpr> point = getDimExprs(rank, nest.getContext());
    point.push_back(builder.getAffineConstantExpr(position));
    IRMapping copies;
    for (Operation *op : body)
      substituteDims(builder.clone(*op, copies), point, rank);
  }
  for (Operation *op : llvm::reverse(body))
    op->erase();
  nest.setExtents(ArrayRef(nest.getExtents()).drop_back());
  simplifyBody(nest);
}

void lanewise::unrollNarrowPieces(Operation *function) {
  llvm::MapVector<Value, SmallVector<Access>> pieces;
  for (lwk::NestOp nest : getNests(function)) {
    if (getReduction(nest) || !isUnconstrained(nest) ||
        !llvm::hasSingleElement(nest.getOps<lwk::StoreOp>()) ||
        !llvm::hasNItemsOrLess(*nest.getBody(), maxBodyOps))
      continue;
    Access store(*nest.getOps<lwk::StoreOp>().begin());
    ArrayRef<int64_t> shape = store.getType().getShape();
    if (shape.size() > 1 && ShapedType::isStatic(shape.back()) &&
        shape.back() <= maxRowElements &&
        shape.back() * store.getElementBytes() <= registerBytes)
      pieces[store.getRoot()].push_back(store);
  }
  for (ArrayRef<Access> stores : llvm::make_second_range(pieces)) {
    // Equal pieces merge as they are.
    if (llvm::all_equal(llvm::map_range(stores, getPieceLength)))
      continue;
    for (Access store : stores)
      if (Interval{2, maxRowElements}.contains(getPieceLength(store)))
        unrollLastDim(store.getNest());
  }
}
