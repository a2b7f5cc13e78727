//===- NestEmitter.cpp - A whole nest as loops over vectors ---------------===//
//
// Emits the loops of a plan, and straight-line code for each tile in them.
//
//   lwk.nest [22] { y[i] = x[i] + 1 }      // step 8, 4 lanes
//
// becomes
//
//   scf.for %i = 0 to 16 step 8 {
//     y[%i .. +4] = x[%i .. +4] + 1
//     y[%i + 4 .. +4] = x[%i + 4 .. +4] + 1
//   }
//   y[16 .. +4] = x[16 .. +4] + 1
//   y[20 .. +2] = x[20 .. +2] + 1
//
//===----------------------------------------------------------------------===//

#include "NestEmitter.h"

#include "Loops.h"
#include "Reduction.h"
#include "Registers.h"
#include "Routing.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace lanewise;

namespace {

class NestEmitter {
public:
  NestEmitter(CodeBuilder &code, lwk::NestOp nest, const Plan &plan,
              size_t maxOps);

  void emitLevel(unsigned level, const Cursor &cursor);

private:
  bool isRanged(unsigned dim) { return !nest.getRangeOf(dim).empty(); }
  OpenRun getWholeRun(unsigned dim);
  Interval findInterior(unsigned dim, int64_t step, const Cursor &cursor) const;
  SmallVector<Group> dealOut(const Cursor &cursor);
  void emitTile(Cursor cursor);

  CodeBuilder &code;
  lwk::NestOp nest;
  const Plan &plan;
  size_t maxOps;
  SmallVector<lwk::StoreOp> stores;
  SmallVector<AffineExpr> inequalities;
  SmallVector<PositionTable, 0> tables;
  /// Along each open dimension, the block that the code is in.
  llvm::SmallDenseMap<unsigned, OpenRun> blocks;
  bool inPlace, zips;
};

} // namespace

int64_t lanewise::getNarrowestWidth(lwk::NestOp nest) {
  int64_t width = 8;
  for (Access access : getAccesses(nest))
    width = std::min(width, access.getElementBytes());
  nest.walk([&](lwk::LookupOp lookup) {
    if (lookup.getIndex().getType().isInteger(8) && width == 2)
      width = 1;
  });
  return width;
}

NestEmitter::NestEmitter(CodeBuilder &code, lwk::NestOp nest, const Plan &plan,
                         size_t maxOps)
    : code(code), nest(nest), plan(plan), maxOps(maxOps),
      stores(nest.getOps<lwk::StoreOp>()), tables(PositionTable::findAll(nest)),
      inPlace(nest->hasAttr(inPlaceAttrName)),
      zips(!hasFewVectorPipes(getMachine(nest).getCpu())) {
  nest.walk([&](Operation *op) {
    llvm::append_range(inequalities, getGuard(op));
    if (isa<lwk::LoadOp>(op))
      for (lwk::StoreOp store : stores)
        inPlace |= Access(op).getRoot() == Access(store).getRoot();
  });
}

/// The positions along `dim`, from `low` up to but not including `high`, at
/// which the guards that depend on it hold for the whole rest of the box, and
/// at which its tables repeat their pattern every `step`.
Interval NestEmitter::findInterior(unsigned dim, int64_t step,
                                   const Cursor &cursor) const {
  Interval interior{0, cursor.lengths[dim]};
  Cursor first = cursor;
  first.lengths[dim] = 1;
  for (AffineExpr inequality : inequalities) {
    LinearForm form(inequality, cursor.origin.size());
    int64_t slope = form.dims[dim], slack = first.getRange(form).low;
    if (slope > 0)
      interior.low =
          std::max(interior.low, llvm::divideCeilSigned(-slack, slope));
    else if (slope < 0)
      interior.high =
          std::min(interior.high, llvm::divideFloorSigned(slack, -slope) + 1);
  }
  for (const PositionTable &table : tables)
    if (table.getDim() == dim)
      interior =
          interior &
          table.findRegularRun(cursor.origin[dim], cursor.lengths[dim], step)
              .value_or(interior);
  return interior;
}

OpenRun NestEmitter::getWholeRun(unsigned dim) {
  OpFoldResult extent = nest.getExtents()[dim];
  int64_t usual = nest.getUsualExtents()[dim];
  if (ShapedType::isDynamic(nest.getStaticExtents()[dim]))
    usual = guessSizes(extent).front();
  ValueRange range = nest.getRangeOf(dim);
  if (range.empty())
    return {code.number(0), code.number(extent), usual};
  return {code.number(range[0]), code.number(range[1]), usual};
}

void NestEmitter::emitLevel(unsigned level, const Cursor &cursor) {
  if (code.getNumOps() > maxOps)
    return;
  if (level == plan.loops.size())
    return emitTile(cursor);
  auto [dim, step, borders] = plan.loops[level];
  auto inner = [&](const Cursor &box, const Carried &) {
    emitLevel(level + 1, box);
    return Carried();
  };

  int64_t length = cursor.lengths[dim];
  bool firstOfDim = llvm::none_of(ArrayRef(plan.loops).take_front(level),
                                  [&](auto outer) { return outer.dim == dim; });
  bool ranged = firstOfDim && isRanged(dim);
  if (ranged || ShapedType::isDynamic(length)) {
    OpenRun run = firstOfDim ? getWholeRun(dim) : blocks[dim];
    int64_t tile = plan.getTile(dim);
    if (ShapedType::isDynamic(length) && tile < step)
      return emitOpenBlocks(code, run, step, tile, [&](OpenRun block) {
        blocks[dim] = block;
        emitLevel(level + 1, cursor);
        blocks[dim] = run;
      });
    SmallVector<int64_t> steps{step};
    if (tile < step)
      steps.push_back(tile);
    if (llvm::is_contained(plan.across, dim) && plan.lanes < steps.back())
      steps.push_back(plan.lanes);
    if (steps.back() > 1)
      steps.push_back(1);
    run.mayOverlap = !isRanged(dim) && !inPlace && getReduction(nest);
    emitOpenSteps(code, cursor, dim, run, steps, {}, inner);
    return;
  }

  if (borders == Borders::Overlapped && !inPlace && length > step &&
      length % step)
    return emitOverlappingSteps(code, cursor, dim, step, inner);
  if (borders == Borders::Tested || borders == Borders::Overlapped ||
      length <= step) {
    emitSteps(code, cursor, dim, 0, length, step, 1, {}, inner);
    return;
  }
  auto [low, high] = findInterior(dim, step, cursor);
  if (borders == Borders::PeeledTiles)
    low = int64_t(llvm::alignTo(low, step));
  low = std::min(low, length);
  high = low + std::max<int64_t>(high - low, 0) / step * step;
  // In a loop, a guard that differs between lanes would be tested lane by lane.
  int64_t maxUnrolled = llvm::is_contained(plan.across, dim) ? 4 : 1;
  emitSteps(code, cursor, dim, 0, low, step, maxUnrolled, {}, inner);
  emitSteps(code, cursor, dim, low, high - low, step, 1, {}, inner);
  emitSteps(code, cursor, dim, high, length - high, step, maxUnrolled, {},
            inner);
}

/// Deals the points of a tile out to vectors. A last vector that would not be
/// full is made narrower, and repeats points of the one before.
SmallVector<Group> NestEmitter::dealOut(const Cursor &cursor) {
  SmallVector<int64_t> unrolled;
  for (int64_t dim = 0; dim < nest.getRank(); ++dim)
    if (!llvm::is_contained(plan.across, dim))
      unrolled.push_back(dim);
  int64_t fewest =
      std::clamp<int64_t>(registerBytes / 2 / getNarrowestWidth(nest),
                          std::min<int64_t>(2, plan.lanes), plan.lanes);

  SmallVector<Group> groups;
  for (const Point &start : cursor.enumerate(cursor.origin, unrolled)) {
    SmallVector<Point, 0> points = cursor.enumerate(start, plan.across);
    auto count = int64_t(points.size());
    for (int64_t done = 0; done < count;) {
      int64_t lanes = std::clamp<int64_t>(
          int64_t(llvm::PowerOf2Ceil(count - done)), fewest, plan.lanes);
      // Two overlapping halves are loaded and stored more cheaply than a part.
      if (lanes > count && lanes > fewest)
        lanes /= 2;
      int64_t first = std::max<int64_t>(std::min(done, count - lanes), 0);
      groups.push_back(
          {llvm::to_vector<0>(
               ArrayRef(points).drop_front(first).take_front(lanes)),
           lanes});
      done += lanes;
    }
  }
  return groups;
}

void NestEmitter::emitTile(Cursor cursor) {
  // If the last tile does not fill a vector, extend it back into the tile
  // before.
  if (plan.across.size() == 1 && !inPlace && !plan.partials &&
      !isRanged(plan.across.front())) {
    int64_t &origin = cursor.origin[plan.across.front()];
    int64_t &length = cursor.lengths[plan.across.front()];
    int64_t whole =
        std::max<int64_t>(llvm::PowerOf2Ceil(length), plan.lanes / 2);
    if (length < plan.lanes && whole - length <= origin) {
      origin -= whole - length;
      length = whole;
    }
  }
  SmallVector<Group> groups = dealOut(cursor);
  auto values = llvm::map_to_vector(
      stores, [](lwk::StoreOp store) -> Value { return store.getValue(); });
  BodyEmitter body(code, cursor, groups, values);
  if (lwk::ReduceOp reduce = getReduction(nest))
    emitReduction(code, reduce, plan, cursor, groups, body);

  StreamTable streams(code, cursor);
  SmallVector<SmallVector<Place>> places;
  for (const Group &group : groups)
    for (lwk::StoreOp store : stores)
      places.push_back(streams.locate(Access(store), group.points, nullptr));
  streams.emitPrefetches();
  // Overlapping vectors compute some points twice. In place, both loads must
  // come before the first store, so the stores wait until the end.
  Storer storer(code, body.getLoader(), /*eager=*/!inPlace, zips);
  for (auto [i, own] : llvm::enumerate(places)) {
    Value value = values[i % values.size()];
    size_t group = i / values.size();
    storer.add(body.emitVector(value, group), own,
               body.getOrigins(value, group));
  }
  storer.flush();
}

static void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      eraseUnused(*loop.getBody());
    else if (op.getNumResults() == 1 && op.use_empty())
      op.erase();
  }
}

VectorCode::VectorCode(lwk::NestOp nest, const Plan &plan, size_t maxOps) {
  CodeBuilder code(block, nest.getLoc());
  Cursor cursor;
  llvm::append_range(cursor.lengths, nest.getStaticExtents());
  if (lwk::ReduceOp reduce = getReduction(nest))
    llvm::append_range(cursor.lengths, reduce.getExtents());
  cursor.origin.resize(cursor.lengths.size());
  SmallVector<Access> accesses = getAccesses(nest);
  DenseMap<Operation *, int64_t> distances;
  for (auto [access, ahead] : plan.prefetches)
    distances[accesses[access].getOperation()] = ahead;
  cursor.prefetchDistances = &distances;
  if (nest.getSequentialDim())
    for (lwk::StoreOp store : nest.getOps<lwk::StoreOp>())
      code.keepLoadsInOrder(Access(store).getRoot());
  NestEmitter(code, nest, plan, maxOps).emitLevel(0, cursor);
  numOps = code.getNumOps();
  complete = numOps <= maxOps;
  if (!complete)
    return;
  trips = code.getTrips();
  eraseUnused(block);
  routePicks(block, getMachine(nest).getInOrder());
  eraseUnused(block);
  PressureMeter meter;
  reloadWhatWouldSpill(block, meter);
  eraseUnused(block);
}
