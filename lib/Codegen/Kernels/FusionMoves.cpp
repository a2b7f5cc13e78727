//===- FusionMoves.cpp - Moving one body into another ---------------------===//

#include "lanewise/Codegen/Kernels/FusionMoves.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace lanewise;

/// Whether the nest uses its point only in the maps of plain loads and stores.
/// Only those can take a gather's indices in its place.
static bool takesIndices(lwk::NestOp nest) {
  return llvm::all_of(*nest.getBody(), [](Operation &op) {
    auto load = dyn_cast<lwk::LoadOp>(op);
    return load ? !load.getGuardAttr() && load.getIndices().empty()
                : !isa<lwk::IndexOp, lwk::InsideOp>(op);
  });
}

std::optional<PointMap> lanewise::findProducingPoint(lwk::StoreOp store,
                                                     lwk::LoadOp load) {
  // A store may replace just a part of a state.
  if (!store.getMap().isPermutation() ||
      (!Access(store).getRoot().getDefiningOp<memref::AllocOp>() &&
       !haveEqualSizes(
           getBufferSizes(store.getBuffer()),
           applyPermutationMap<OpFoldResult>(
               store.getMap(), Access(store).getNest().getExtents()))))
    return std::nullopt;
  if (load.getIndices().empty()
          ? failed(restateOn(Access(load), store.getBuffer()))
          : !takesIndices(Access(store).getNest()) ||
                !haveEqualSizes(getBufferSizes(load.getBuffer()),
                                getBufferSizes(store.getBuffer())))
    return std::nullopt;
  PointMap point(store.getMap().getNumDims());
  for (auto [i, index] : llvm::enumerate(load.getMap().getResults()))
    point[store.getMap().getDimPosition(i)] = index;
  return point;
}

static bool canJoin(lwk::NestOp earlier, lwk::NestOp later) {
  return earlier->getBlock() == later->getBlock() &&
         earlier->isBeforeInBlock(later) && isUnconstrained(earlier) &&
         isUnconstrained(later);
}

/// Whether `access` must keep its order with a store of `nest`.
static bool conflictsWithStores(Access access, lwk::NestOp nest) {
  return llvm::any_of(nest.getOps<lwk::StoreOp>(), [&](lwk::StoreOp store) {
    return conflict(access, Access(store));
  });
}

bool lanewise::canRecomputeIn(lwk::NestOp producer, lwk::NestOp reader) {
  return canJoin(producer, reader) &&
         llvm::none_of(producer.getOps<lwk::LoadOp>(), [&](lwk::LoadOp load) {
           return conflictsBetween(Access(load), producer, reader) ||
                  conflictsWithStores(Access(load), producer) ||
                  conflictsWithStores(Access(load), reader);
         });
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
    auto inner = dyn_cast<lwk::LoadOp>(copy);
    if (inner && !load.getIndices().empty()) {
      AffineMap map = inner.getMap();
      inner.setMap(AffineMap::get(map.getNumDims(), load.getIndices().size(),
                                  map.getResults(), map.getContext()));
      inner.getIndicesMutable().assign(load.getIndices());
    }
    substituteDims(copy, point, numDims);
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

/// Whether `nest`, which is `earlier` or `later`, can move up to the other.
static bool canCross(lwk::NestOp nest, lwk::NestOp earlier, lwk::NestOp later) {
  return llvm::none_of(getAccesses(nest), [&](Access access) {
    return conflictsBetween(access, earlier, later);
  });
}

/// Whether all values that `later` uses are there at `earlier`.
static bool hasOperandsAt(lwk::NestOp later, lwk::NestOp earlier) {
  llvm::SetVector<Value> used(later->operand_begin(), later->operand_end());
  getUsedValuesDefinedAbove(later.getRegion(), used);
  return llvm::none_of(used, [&](Value value) {
    Operation *source = value.getDefiningOp();
    return source && source->getBlock() == earlier->getBlock() &&
           earlier->isBeforeInBlock(source);
  });
}

LogicalResult lanewise::mergeNests(lwk::NestOp earlier, lwk::NestOp later,
                                   const PointMap &point) {
  MLIRContext *context = later.getContext();
  AffineMap pointMap = AffineMap::get(later.getRank(), 0, point, context);
  if (!canJoin(earlier, later) ||
      (getReduction(earlier) && getReduction(later)) ||
      !runsAtTheSamePoints(earlier, later, pointMap) ||
      llvm::any_of(getAccesses(earlier), [&](Access access) {
        return conflictsWithStores(access, later);
      }))
    return failure();

  // Whatever passes from one to the other must stay within a point.
  SmallVector<std::pair<lwk::LoadOp, lwk::StoreOp>> forwarded;
  for (lwk::StoreOp store : earlier.getOps<lwk::StoreOp>()) {
    for (Access read : getAccesses(later)) {
      auto load = dyn_cast<lwk::LoadOp>(read.getOperation());
      if (!load || lwk::getStorage(read.getBuffer()) !=
                       lwk::getStorage(store.getBuffer()))
        continue;
      if (read.getRoot() != Access(store).getRoot() ||
          load->getParentOp() != later || load.getGuardAttr() ||
          !load.getIndices().empty() || !store.getIndices().empty() ||
          !haveEqualSizes(getBufferSizes(load.getBuffer()),
                          getBufferSizes(store.getBuffer())) ||
          load.getMap() != store.getMap().compose(pointMap))
        return failure();
      forwarded.emplace_back(load, store);
    }
  }
  if (!canCross(earlier, earlier, later)) {
    if (!canCross(later, earlier, later) || !hasOperandsAt(later, earlier))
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
        uses && uses->loads.empty() && uses->others.empty() && !uses->returned)
      store.erase();
  if (nest.getOps<lwk::StoreOp>().empty()) {
    nest.erase();
    return false;
  }
  simplifyBody(nest);
  return true;
}
