//===- FuseKernels.cpp - Deciding which nests to join ---------------------===//
//
//   lwk.nest [N] { t[i] = a[i] + b[i] }
//   lwk.nest [N] { y[i] = max(t[i], 0) }
//
// becomes
//
//   lwk.nest [N] { y[i] = max(a[i] + b[i], 0) }
//
// There are two moves, both in FusionMoves.cpp. Merging joins two nests that
// have the same points. Recomputing replaces each load of `t` by a copy of the
// producer's body, and may repeat work. This file decides which pay.
//
//===----------------------------------------------------------------------===//

#include "Contractions/Unpacking.h"
#include "UnrollPieces.h"
#include "lanewise/Codegen/Cost/CostModel.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Codegen/Kernels/FusionMoves.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "lanewise/Dialect/Kernel/Speculation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace lanewise {
#define GEN_PASS_DEF_FUSEKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// The most instructions and accesses at a point. A larger kernel would run out
/// of registers, and fusion would take more than linear time.
static constexpr double maxWork = 256;
static constexpr size_t maxAccesses = 32;
/// The most work that may join a reduction's nest, where it runs on few lanes.
static constexpr double maxEpilogueWork = 32;
/// The most work, for each input, that may follow a contraction of bytes.
static constexpr double maxByteEpilogueWork = 16;
/// A broadcast operand of at most this many elements is computed outside the
/// loops, and stays in registers.
static constexpr int64_t maxResidentElements = 64;
/// If no registers are free, it is computed at every point after all. So it may
/// take at most this many instructions.
static constexpr double maxResidentWork = 4;
/// Nests that write shorter runs than this to one buffer share cache lines, so
/// they are merged.
static constexpr int64_t minSeparateRunBytes = 4 * cacheLineBytes;

/// Erases the nests whose results are unused, as when their reader has folded
/// away or reads only padding.
static void pruneAll(func::FuncOp function) {
  SmallVector<lwk::NestOp> nests = getNests(function);
  for (lwk::NestOp nest : llvm::reverse(nests))
    pruneNest(nest);
}

/// The instructions that compute something at each point, whatever the widths.
static double countWork(lwk::NestOp nest) {
  double work = 0;
  nest.getRegion().walk(
      [&](Operation *op) { work += countWorkPerRegister(op).vector; });
  return work;
}

/// How many extra runs of the body of `producer` cost as much as storing its
/// result and loading it again.
static double countAffordableRepeats(lwk::NestOp producer, Access store,
                                     const CostModel &model) {
  auto width = double(store.getElementBytes());
  // Between a store and its load, the two nests touch the whole buffer, or one
  // strip of it if it is too large for the caches.
  double distance =
      std::min(2 * countPoints(producer.getStaticExtents()) * width,
               model.getOuterCacheBytes() / 2);
  return model.getRoundTripCycles(width, distance) /
         model.getArithmeticCycles(producer);
}

static bool fitTogether(lwk::NestOp a, lwk::NestOp b) {
  return countWork(a) + countWork(b) <= maxWork &&
         getAccesses(a).size() + getAccesses(b).size() <= maxAccesses;
}

static bool gathers(lwk::NestOp nest) {
  return llvm::any_of(getAccesses(nest),
                      [](Access access) { return access.gathers(); });
}

/// The dimension along which `access` moves least, if it moves at all.
static std::optional<unsigned> getFastestDim(Access access) {
  std::optional<unsigned> fastest;
  LinearForm offset = access.getOffset();
  for (auto [dim, step] : llvm::enumerate(offset.dims))
    if (step && (!fastest || std::abs(step) < std::abs(offset.dims[*fastest])))
      fastest = dim;
  return fastest;
}

/// Whether an operand as large as the result is read in another order.
static bool transposes(lwk::NestOp nest) {
  SmallVector<Access> accesses = getAccesses(nest);
  std::optional<unsigned> written = getFastestDim(accesses.back());
  return written && llvm::any_of(accesses, [&](Access access) {
           return access.getOperation()->getParentOp() == nest &&
                  access.getOffset().dims[*written] != 0 &&
                  getFastestDim(access) != written;
         });
}

/// Whether the nest only gathers whole rows, and its readers only gather or
/// copy from the result.
static bool picksRowsForCopies(lwk::NestOp nest) {
  SmallVector<Access> accesses = getAccesses(nest);
  auto store = dyn_cast<lwk::StoreOp>(accesses.back().getOperation());
  auto copied = store ? store.getValue().getDefiningOp<lwk::LoadOp>() : nullptr;
  std::optional<unsigned> dim = getFastestDim(accesses.back());
  if (!copied || !Access(copied).gathers() || !dim || getReduction(nest))
    return false;
  for (Operation &op : *nest.getBody())
    if (auto map = op.getAttrOfType<AffineMapAttr>("map");
        map && &op != copied && &op != store &&
        map.getValue().isFunctionOfDim(*dim))
      return false;
  return llvm::all_of(
      BufferUses(Access(store).getRoot()).loads, [](lwk::LoadOp load) {
        return Access(load).gathers() || countWork(Access(load).getNest()) == 0;
      });
}

/// How often `load` runs, once what is invariant has left the inner loops.
static double countReads(lwk::LoadOp load, double work) {
  SmallVector<int64_t> domain = lwk::getDomain(load);
  LinearForm offset = Access(load).getOffset();
  unsigned rank = Access(load).getNest().getRank();
  if (rank == domain.size() && load.getIndices().empty()) {
    if (work <= maxResidentWork &&
        countPoints(Access(load).getType().getShape()) <= maxResidentElements)
      return 0;
    while (!domain.empty() && offset.dims[domain.size() - 1] == 0)
      domain.pop_back();
  }
  return countPoints(domain);
}

/// The order of a float sum follows from how its loads move, so a producer may
/// join it only if its own loads move alike.
static bool keepsOrderOfSum(lwk::StoreOp store, lwk::LoadOp load,
                            const PointMap &point) {
  auto reduce = load->getParentOfType<lwk::ReduceOp>();
  if (!reduce || !isOrderSensitive(reduce))
    return true;
  if (!load.getIndices().empty())
    return false;
  unsigned rank = Access(load).getNest().getRank();
  SmallVector<int64_t> steps(
      llvm::drop_begin(Access(load).getOffset().dims, rank));
  bool moves = false;
  for (lwk::LoadOp inner : store->getBlock()->getOps<lwk::LoadOp>()) {
    LinearForm offset(
        Access(inner).getOffset().toExpr(load.getContext()).replaceDims(point),
        load.getMap().getNumDims(), inner.getIndices().size());
    ArrayRef<int64_t> own = ArrayRef(offset.dims).drop_front(rank);
    bool alike = own == ArrayRef(steps);
    if (inner.getGuardAttr() || !inner.getIndices().empty() ||
        !(alike || llvm::all_of(own, [](int64_t step) { return step == 0; })))
      return false;
    moves |= alike;
  }
  return moves && store->getBlock()->getOps<lwk::InsideOp>().empty() &&
         store->getBlock()->getOps<lwk::IndexOp>().empty();
}

/// Whether the body is safe for any operands. Recomputed under a guarded load,
/// it also runs in the padding, where its own loads give zeros.
static bool takesAnyOperands(lwk::NestOp nest) {
  return llvm::all_of(*nest.getBody(), [](Operation &op) {
    return !isa<arith::ArithDialect>(op.getDialect()) ||
           lwk::isSafeToSpeculate(&op);
  });
}

/// Recomputes what `producer` stores in all of its readers, or in none.
static bool recomputeInReaders(lwk::NestOp producer, const CostModel &model) {
  if (getReduction(producer) ||
      !llvm::hasSingleElement(producer.getOps<lwk::StoreOp>()))
    return false;
  lwk::StoreOp store = *producer.getOps<lwk::StoreOp>().begin();
  // Reject the pieces of a concatenation early. Listing the buffer's uses for
  // each of them would take quadratic time.
  if (!store.getMap().isPermutation())
    return false;
  BufferUses uses(Access(store).getRoot());
  double work = countWork(producer);
  if (!uses.complete || uses.stores.size() != 1 ||
      ((uses.returned || !uses.others.empty()) && work > 0) ||
      llvm::any_of(uses.others, std::mem_fn(&BufferUses::Other::writes)))
    return false;

  // `findProducingPoint` may split a reader's dimensions, which changes the
  // points of its other loads. So call it for all loads before using any
  // result.
  double reads = 0;
  for (lwk::LoadOp load : uses.loads) {
    if ((load.getGuardAttr() && !takesAnyOperands(producer)) ||
        !canRecomputeIn(producer, Access(load).getNest()) ||
        !findProducingPoint(store, load))
      return false;
    reads += countReads(load, work);
  }
  double repeats = reads / countPoints(producer.getStaticExtents()) - 1;
  if (!picksRowsForCopies(producer) &&
      ((work > 0 &&
        repeats > countAffordableRepeats(producer, Access(store), model)) ||
       ((transposes(producer) || gathers(producer)) && repeats > 0)))
    return false;
  llvm::SetVector<lwk::NestOp> readers;
  for (lwk::LoadOp load : uses.loads) {
    lwk::NestOp reader = Access(load).getNest();
    if ((transposes(producer) || gathers(producer)) && getReduction(reader))
      return false;
    if (work > 0 &&
        (!fitTogether(producer, reader) ||
         !keepsOrderOfSum(store, load, *findProducingPoint(store, load))))
      return false;
    readers.insert(reader);
  }

  for (lwk::LoadOp load : uses.loads)
    recomputeAt(store, load, *findProducingPoint(store, load));
  for (lwk::NestOp reader : readers)
    simplifyBody(reader);
  pruneNest(producer);
  return !readers.empty();
}

/// Whether `nest` applies a costly function to the bytes that a contraction
/// stores. Its table or its constants would take registers from the
/// contraction's tile, while storing and loading bytes is cheap.
static bool wouldShrinkTile(Access store, lwk::NestOp nest) {
  // Allow more work for each further input: left unfused, a residual addition
  // would also need a buffer of its own.
  auto inputs = double(llvm::range_size(nest.getOps<lwk::LoadOp>()));
  return store.getElementBytes() == 1 &&
         Contraction::match(getReduction(store.getNest())) &&
         (countWork(nest) > maxByteEpilogueWork * inputs ||
          llvm::any_of(nest.getOps<lwk::LookupOp>(), [](lwk::LookupOp lookup) {
            return lookup.getTable().getNumElements() > 4 * registerBytes;
          }));
}

/// Merges one of the nests that write what `nest` reads into it. Returns
/// whether there may be more to merge.
static bool mergeProducer(lwk::NestOp nest, const CostModel &model) {
  if (!isUnconstrained(nest))
    return false;
  for (lwk::LoadOp load : nest.getOps<lwk::LoadOp>()) {
    Value root = Access(load).getRoot();
    std::optional<BufferUses> uses =
        isWritable(root) ? findFewUses(root) : std::nullopt;
    if (!uses || uses->stores.size() != 1 || !load.getIndices().empty())
      continue;
    Access store(uses->stores.front());
    lwk::NestOp producer = store.getNest();
    // Merged with one of several readers, a cheap value would still be stored.
    if (uses->loads.size() > 1 &&
        (countWork(producer) == 0 ||
         countAffordableRepeats(producer, store, model) >= 1) &&
        recomputeInReaders(producer, model))
      return true;
    if (!fitTogether(producer, nest) || wouldShrinkTile(store, nest) ||
        (getReduction(producer) && (gathers(nest) || transposes(nest))))
      continue;
    if (getReduction(nest) && countWork(producer) > maxEpilogueWork)
      continue;
    std::optional<PointMap> point =
        findProducingPoint(uses->stores.front(), load);
    if (point && succeeded(mergeNests(producer, nest, *point)))
      return pruneNest(nest);
  }
  return false;
}

static bool writesShortRuns(Access store) {
  LinearForm offset = store.getOffset();
  ArrayRef<int64_t> extents = store.getNest().getStaticExtents();
  int64_t run = 1;
  for (size_t dim = extents.size(); dim-- > 0;) {
    if (offset.dims[dim] != run)
      break;
    if (ShapedType::isDynamic(extents[dim]))
      return false;
    run *= extents[dim];
  }
  return run * store.getElementBytes() < minSeparateRunBytes;
}

/// Merges nests that read the same elements, or write neighbouring ones.
static void mergeSiblings(func::FuncOp function) {
  // The last nest to touch a buffer. Merging erases the earlier of two nests.
  DenseMap<Value, lwk::NestOp> latest;
  for (lwk::NestOp nest : getNests(function)) {
    if (getReduction(nest))
      continue;
    auto getShared = [](lwk::NestOp owner) {
      SmallVector<Value> roots;
      for (Access access : getAccesses(owner))
        if (access.isStore() ? writesShortRuns(access)
                             : !llvm::is_contained(access.getOffset().dims, 0))
          roots.push_back(access.getRoot());
      return roots;
    };
    for (Value root : getShared(nest)) {
      lwk::NestOp sibling = latest.lookup(root);
      if (!sibling || !fitTogether(sibling, nest))
        continue;
      SmallVector<Value> roots = getShared(sibling);
      if (failed(mergeNests(sibling, nest,
                            getDimExprs(nest.getRank(), nest.getContext()))))
        continue;
      for (Value stale : roots)
        if (latest.lookup(stale) == sibling)
          latest.erase(stale);
      simplifyBody(nest);
    }
    for (Value root : getShared(nest))
      if (lwk::NestOp &entry = latest[root];
          !entry || entry->getBlock() != nest->getBlock() ||
          entry->isBeforeInBlock(nest))
        entry = nest;
  }
}

namespace {
struct FuseKernelsPass : lanewise::impl::FuseKernelsPassBase<FuseKernelsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    CostModel model(function);
    pruneAll(function);
    for (lwk::NestOp nest : getNests(function))
      if (countWork(nest) == 0 || picksRowsForCopies(nest))
        recomputeInReaders(nest, model);
    pruneAll(function);
    absorbUnpacking(function);
    pruneAll(function);
    if (!CodegenOptions::lookup(function).fusion)
      return;

    // Epilogues join their reductions first: the accumulators are the widest
    // values, and so the last that should pass through memory.
    for (lwk::NestOp nest : getNests(function))
      while (mergeProducer(nest, model))
        continue;
    auto nests = getNests(function);
    for (lwk::NestOp nest : llvm::reverse(nests))
      if (countWork(nest) > 0)
        recomputeInReaders(nest, model);
    unrollNarrowPieces(function);
    mergeSiblings(function);
    pruneAll(function);
  }
};
} // namespace
