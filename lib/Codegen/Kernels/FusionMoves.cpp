//===- FusionMoves.cpp - Moving one body into another ---------------------===//

#include "FusionMoves.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace lanewise;

std::optional<BufferUses> lanewise::findFewUses(Value root) {
  constexpr size_t maxUses = 1024;
  BufferUses uses(root, maxUses);
  if (!uses.complete)
    return std::nullopt;
  return uses;
}

bool lanewise::isWritten(Value root) {
  return root.getDefiningOp<memref::AllocOp>() != nullptr;
}

std::optional<PointMap> lanewise::findProducingPoint(lwk::StoreOp store,
                                                     lwk::LoadOp load) {
  if (!store.getMap().isPermutation() ||
      failed(restateOn(Access(load), store.getBuffer())))
    return std::nullopt;
  PointMap point(store.getMap().getNumDims());
  for (auto [i, index] : llvm::enumerate(load.getMap().getResults()))
    point[store.getMap().getDimPosition(i)] = index;
  return point;
}

void lanewise::recomputeAt(lwk::StoreOp store, lwk::LoadOp load,
                           const PointMap &point) {
  unsigned numDims = load.getMap().getNumDims();
  ArrayRef<AffineExpr> guard = getGuard(load);
  auto copied = store.getValue().getDefiningOp<lwk::LoadOp>();
  bool sharesFill = copied && (!copied.getGuardAttr() ||
                               copied.getFillAttr() == load.getFillAttr());

  OpBuilder builder(load);
  IRMapping copies;
  for (Operation &op : *store->getBlock()) {
    if (isa<lwk::StoreOp>(op))
      continue;
    Operation *copy = builder.clone(op, copies);
    substituteDims(copy, point, numDims);
    auto inner = dyn_cast<lwk::LoadOp>(copy);
    if (!inner || guard.empty())
      continue;
    // Where the reader sees padding, the producer's own reads are out of range.
    SmallVector<AffineExpr> both(getGuard(inner));
    llvm::append_range(both, guard);
    if (!inner.getGuardAttr())
      inner.setFillAttr(&op == copied ? load.getFillAttr()
                                      : builder.getZeroAttr(inner.getType()));
    inner.setGuardAttr(makeGuard(both, numDims));
  }

  Value value = copies.lookupOrDefault(store.getValue());
  if (!guard.empty() && !sharesFill) {
    Location loc = load.getLoc();
    Value inside = lwk::InsideOp::create(builder, loc, load.getGuardAttr());
    Value fill = arith::ConstantOp::create(builder, loc, load.getFillAttr());
    value = arith::SelectOp::create(builder, loc, inside, value, fill);
  }
  lwk::NestOp reader = Access(load).getNest();
  reader->setLoc(
      builder.getFusedLoc({store->getParentOp()->getLoc(), reader->getLoc()}));
  load.replaceAllUsesWith(value);
  load.erase();
}

static bool runsAtTheSamePoints(lwk::NestOp earlier, lwk::NestOp later,
                                AffineMap point) {
  if (earlier.getRank() != later.getRank() || !point.isPermutation())
    return false;
  return haveEqualSizes(earlier.getExtents(), applyPermutationMap<OpFoldResult>(
                                                  point, later.getExtents()));
}

/// Whether a nest between the two may read what `earlier` writes.
static bool isReadBetween(lwk::NestOp earlier, lwk::NestOp later) {
  return llvm::any_of(earlier.getOps<lwk::StoreOp>(), [&](lwk::StoreOp store) {
    std::optional<BufferUses> uses = findFewUses(Access(store).getRoot());
    return !uses || llvm::any_of(uses->loads, [&](lwk::LoadOp load) {
      return Access(load).getNest()->isBeforeInBlock(later);
    });
  });
}

/// Whether a nest between the two may write what `later` reads.
static bool isWrittenBetween(lwk::NestOp earlier, lwk::NestOp later) {
  return llvm::any_of(getAccesses(later), [&](Access access) {
    if (access.isStore() || !isWritten(access.getRoot()))
      return false;
    std::optional<BufferUses> uses = findFewUses(access.getRoot());
    return !uses || llvm::any_of(uses->stores, [&](lwk::StoreOp store) {
      return earlier->isBeforeInBlock(store->getParentOp());
    });
  });
}

LogicalResult lanewise::mergeNests(lwk::NestOp earlier, lwk::NestOp later,
                                   const PointMap &point) {
  MLIRContext *context = later.getContext();
  AffineMap pointMap = AffineMap::get(later.getRank(), 0, point, context);
  if ((getReduction(earlier) && getReduction(later)) ||
      !runsAtTheSamePoints(earlier, later, pointMap))
    return failure();

  // Whatever passes from one to the other must stay within a point.
  SmallVector<std::pair<lwk::LoadOp, lwk::StoreOp>> forwarded;
  for (lwk::StoreOp store : earlier.getOps<lwk::StoreOp>()) {
    for (Access read : getAccesses(later)) {
      auto load = dyn_cast<lwk::LoadOp>(read.getOperation());
      if (!load || read.getRoot() != Access(store).getRoot())
        continue;
      if (load->getParentOp() != later || load.getGuardAttr() ||
          !load.getIndices().empty() ||
          !haveEqualSizes(getBufferSizes(load.getBuffer()),
                          getBufferSizes(store.getBuffer())) ||
          load.getMap() != store.getMap().compose(pointMap))
        return failure();
      forwarded.emplace_back(load, store);
    }
  }
  if (earlier->getNextNode() != later && isReadBetween(earlier, later)) {
    if (isWrittenBetween(earlier, later))
      return failure();
    // `moveAfter` would have the whole block numbered again.
    later->remove();
    earlier->getBlock()->getOperations().insertAfter(earlier->getIterator(),
                                                     later);
  }

  substituteDims(earlier, point, later.getRank());
  for (auto [load, store] : forwarded) {
    load.replaceAllUsesWith(store.getValue());
    load.erase();
  }
  later.getBody()->getOperations().splice(later.getBody()->begin(),
                                          earlier.getBody()->getOperations());
  later->setLoc(FusedLoc::get(context, {earlier.getLoc(), later.getLoc()}));
  earlier.erase();
  return success();
}

bool lanewise::pruneNest(lwk::NestOp nest) {
  for (lwk::StoreOp store : llvm::to_vector(nest.getOps<lwk::StoreOp>()))
    if (std::optional<BufferUses> uses = findFewUses(Access(store).getRoot());
        uses && uses->loads.empty() && !uses->returned)
      store.erase();
  if (nest.getOps<lwk::StoreOp>().empty()) {
    nest.erase();
    return false;
  }
  simplifyBody(nest);
  return true;
}
