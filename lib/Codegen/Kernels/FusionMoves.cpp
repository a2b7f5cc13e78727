//===- FusionMoves.cpp - Moving one body into another ---------------------===//

#include "lanewise/Codegen/Kernels/FusionMoves.h"

#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace lanewise;

/// Whether `nest` can be recomputed at a gather's indices. It cannot if it has
/// guards, since those take only coordinates.
static bool takesIndices(lwk::NestOp nest) {
  return llvm::all_of(*nest.getBody(),
                      [](Operation &op) { return getGuard(&op).empty(); });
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

/// Moves a copy of a producer's load to `point`, whose symbols are `indices`.
static void moveUnderGather(lwk::LoadOp load, const PointMap &point,
                            unsigned numDims, ValueRange indices) {
  MLIRContext *context = load.getContext();
  SmallVector<Value> all(indices);
  llvm::append_range(all, load.getIndices());
  AffineMap own = load.getMap().shiftSymbols(indices.size());
  auto results = llvm::map_to_vector(own.getResults(), [&](AffineExpr expr) {
    return LinearForm(expr.replaceDims(point), numDims, all.size())
        .toExpr(context);
  });
  AffineMap map = AffineMap::get(numDims, all.size(), results, context);
  llvm::SmallBitVector unused = getUnusedSymbolsBitVector(map);
  SmallVector<Value> used;
  for (auto [symbol, index] : llvm::enumerate(all))
    if (!unused[symbol])
      used.push_back(index);
  load.setMap(compressSymbols(map, unused));
  load.getIndicesMutable().assign(used);
}

/// Computes `index` at `point`, whose symbols are `indices`, as a sum.
static Value computeUnderGather(OpBuilder &builder, lwk::IndexOp index,
                                const PointMap &point, unsigned numDims,
                                ValueRange indices) {
  Location loc = index.getLoc();
  LinearForm form(index.getMap().getResult(0).replaceDims(point), numDims,
                  indices.size());
  SmallVector<int64_t> factors = std::exchange(form.symbols, {});
  AffineExpr rest = form.toExpr(builder.getContext());
  Value sum = arith::ConstantIndexOp::create(builder, loc, form.constant);
  if (!isa<AffineConstantExpr>(rest))
    sum = lwk::IndexOp::create(builder, loc, builder.getIndexType(),
                               AffineMap::get(numDims, 0, rest));
  for (auto [factor, value] : llvm::zip(factors, indices))
    sum = builder.createOrFold<arith::AddIOp>(
        loc, sum,
        builder.createOrFold<arith::MulIOp>(
            loc, value, arith::ConstantIndexOp::create(builder, loc, factor)));
  return sum;
}

/// If `outer` is indexed by a position table, folds the two tables into one.
static void composeTables(lwk::LookupOp outer) {
  auto cast = outer.getIndex().getDefiningOp<arith::IndexCastOp>();
  std::optional<PositionTable> inner =
      cast ? PositionTable::of(cast.getIn()) : std::nullopt;
  if (!inner ||
      !Interval{0, outer.getTable().size() - 1}.contains(inner->getRange()))
    return;
  auto source = cast.getIn()
                    .getDefiningOp()
                    ->getOperand(0)
                    .getDefiningOp<lwk::LookupOp>();
  if (!source)
    return;
  auto old = outer.getTable().getValues<Attribute>();
  auto entries = llvm::map_to_vector(
      llvm::seq(inner->size()),
      [&](int64_t place) -> Attribute { return old[inner->at(place)]; });
  outer.setTableAttr(DenseElementsAttr::get(
      RankedTensorType::get(inner->size(), outer.getType()), entries));
  outer.getIndexMutable().assign(source.getIndex());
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
    ValueRange indices = load.getIndices();
    if (auto index = dyn_cast<lwk::IndexOp>(op); index && !indices.empty()) {
      copies.map(index,
                 computeUnderGather(builder, index, point, numDims, indices));
      continue;
    }
    Operation *copy = builder.clone(op, copies);
    auto inner = dyn_cast<lwk::LoadOp>(copy);
    if (indices.empty())
      substituteDims(copy, point, numDims);
    else if (inner)
      moveUnderGather(inner, point, numDims, indices);
    else if (auto lookup = dyn_cast<lwk::LookupOp>(copy))
      composeTables(lookup);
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
