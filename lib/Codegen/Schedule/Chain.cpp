//===- Chain.cpp - Nests that can run strip by strip ----------------------===//

#include "Chain.h"

#include "lanewise/Codegen/Kernels/Dependence.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "llvm/ADT/SmallBitVector.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;

/// The factor k for which each nonzero slope of `guard`, times k, is that of
/// `offset`. It is 0 if there is none.
static int64_t findProportion(const LinearForm &offset,
                              const LinearForm &guard) {
  int64_t factor = 0;
  for (auto [step, slope] : llvm::zip(offset.dims, guard.dims)) {
    if (slope == 0)
      continue;
    if (step == 0 || step % slope || (factor && factor != step / slope))
      return 0;
    factor = step / slope;
  }
  return factor;
}

/// The offsets that an access touches with its first `fixed` dimensions at 0.
/// Padding along the other dimensions is left out, or a window would seem to
/// reach into one more row.
static Interval findReach(Access access, unsigned fixed) {
  SmallVector<int64_t> domain = lwk::getDomain(access.getOperation());
  std::fill_n(domain.begin(), fixed, 1);
  LinearForm offset = access.getOffset();
  Interval reach = offset.over(domain);
  // Two guards on the same dimensions would cut the same elements off twice.
  llvm::SmallBitVector cutLow(domain.size()), cutHigh(domain.size());
  for (AffineExpr inequality : getGuard(access.getOperation())) {
    LinearForm guard(inequality, domain.size());
    llvm::SmallBitVector dims(domain.size());
    for (auto [dim, slope] : llvm::enumerate(guard.dims))
      dims[dim] = slope != 0;
    int64_t factor = findProportion(offset, guard);
    llvm::SmallBitVector &cut = factor > 0 ? cutLow : cutHigh;
    if (factor == 0 || dims.find_first() < int(fixed) || cut.anyCommon(dims))
      continue;
    cut |= dims;
    (factor > 0 ? reach.low : reach.high) -=
        factor * std::min<int64_t>(guard.over(domain).low, 0);
  }
  return reach;
}

/// What a gather's indices add to its offset, if they come from tables that do
/// not depend on the first `fixed` dimensions.
static std::optional<Interval> findGatheredReach(Access access,
                                                 unsigned fixed) {
  Interval reach;
  LinearForm offset = access.getOffset();
  for (auto [symbol, stride] : llvm::enumerate(offset.symbols)) {
    auto load = cast<lwk::LoadOp>(access.getOperation());
    std::optional<PositionTable> table =
        PositionTable::of(load.getIndices()[symbol]);
    if (!table || !(table->getDim() >= fixed) || load.getGuardAttr())
      return std::nullopt;
    reach = reach + table->getRange() * stride;
  }
  return reach;
}

NestSweeps::NestSweeps(lwk::NestOp nest) : nest(nest) {
  for (Access access : getAccesses(nest)) {
    for (unsigned dim : llvm::seq(std::min(nest.getRank(), 2U))) {
      std::optional<Interval> gathered = findGatheredReach(access, dim + 1);
      along[dim].push_back(
          {access, access.getRoot(), access.isFlat() && gathered,
           access.getOffset().dims[dim],
           findReach(access, dim + 1) + gathered.value_or(Interval())});
    }
    for (AffineExpr inequality : getGuard(access.getOperation()))
      guardsFirstDim |= inequality.isFunctionOfDim(0);
  }
}

int64_t Link::getElements() const {
  return cast<MemRefType>(root.getType()).getNumElements();
}

/// Chooses the dimension that strips cut. The nest's first dimension must be
/// the batch, or a multiple of it.
static std::optional<ChainStage> makeStage(const NestSweeps &sweeps,
                                           int64_t batch) {
  ArrayRef<int64_t> extents = lwk::NestOp(sweeps.nest).getStaticExtents();
  if (extents[0] % batch || (batch > 1 && sweeps.guardsFirstDim))
    return std::nullopt;
  if (batch > 1 && extents[0] == batch && extents.size() > 1)
    return ChainStage{&sweeps, 1, extents[1]};
  return ChainStage{&sweeps, 0, extents[0] / batch};
}

/// Whether each image of the batch has its own equal share of the buffer. Then
/// no access reaches into a neighbour's share. One that did would leave the
/// buffer in the first or the last image, since there is no guard on the batch.
static bool keepsPartsApart(const Chain &chain, const Link &link) {
  return llvm::all_of(link.sweeps, [&](auto entry) {
    const ChainStage &stage = chain.stages[entry.first];
    int64_t stride =
        stage.sweeps->along[0][entry.second - stage.getSweeps().data()].stride;
    return stride * stage.getNest().getStaticExtents()[0] == link.getElements();
  });
}

/// Finds the buffers between the stages. Fails if taking turns could change
/// what a stage reads or what a buffer ends up holding.
static LogicalResult findLinks(Chain &chain) {
  llvm::SmallMapVector<Value, Link, 16> buffers;
  for (auto [index, stage] : llvm::enumerate(chain.stages))
    for (const Sweep &sweep : stage.getSweeps())
      buffers[lwk::getStorage(sweep.root)].sweeps.emplace_back(index, &sweep);

  for (auto &[root, link] : buffers) {
    link.root = root;
    auto isStore = [](auto entry) { return entry.second->access.isStore(); };
    auto stores = llvm::filter_to_vector(link.sweeps, isStore);
    if (stores.empty()) {
      // A later stage that works in place could overwrite this input before the
      // next strip has read it.
      if (root.getDefiningOp<bufferization::ToBufferOp>() &&
          llvm::any_of(
              ArrayRef(chain.stages).drop_front(link.sweeps.front().first + 1),
              [](const ChainStage &later) {
                return later.getNest()->hasAttr(inPlaceAttrName);
              }))
        return failure();
      continue;
    }
    for (auto [index, store] : llvm::enumerate(stores))
      for (auto [stage, earlier] : ArrayRef(stores).take_front(index))
        if (stage != store.first &&
            conflict(earlier->access, store.second->access))
          return failure();
    if (stores.size() == link.sweeps.size())
      continue;

    for (auto [stage, sweep] : link.sweeps)
      if (!sweep->isLinear || sweep->stride <= 0 || sweep->root != root ||
          (!sweep->access.isStore() && stage <= stores.back().first))
        return failure();
    if (!cast<MemRefType>(root.getType()).hasStaticShape() ||
        (chain.batch > 1 && !keepsPartsApart(chain, link)))
      return failure();
    std::optional<BufferUses> uses = findFewUses(root);
    link.isPrivate =
        uses && !uses->returned && uses->others.empty() &&
        root.getParentBlock() == chain.stages[0].getNest()->getBlock() &&
        uses->loads.size() + uses->stores.size() == link.sweeps.size();
    chain.links.push_back(std::move(link));
  }
  return success();
}

/// Gives the stages the least steps at which all sweeps through a link advance
/// alike. Fails if there are none, or if some stage is linked to no other.
static LogicalResult findSteps(Chain &chain) {
  chain.stages.back().step = 1;
  for (bool spreading = true; std::exchange(spreading, false);) {
    for (Link &link : llvm::reverse(chain.links)) {
      const auto *known = llvm::find_if(link.sweeps, [&](auto entry) {
        return chain.stages[entry.first].step != 0;
      });
      if (known == link.sweeps.end())
        continue;
      for (auto [index, sweep] : link.sweeps) {
        int64_t advance =
            chain.stages[known->first].step * known->second->stride;
        if (int64_t step = chain.stages[index].step) {
          if (step * sweep->stride != advance)
            return failure();
          continue;
        }
        int64_t common = std::gcd(advance, sweep->stride);
        chain.stages[index].step = advance / common;
        if (advance / common >= chain.stages[index].extent)
          return failure();
        for (auto [other, stage] : llvm::enumerate(chain.stages)) {
          if (other == index)
            continue;
          if (stage.step > (stage.extent - 1) / (sweep->stride / common))
            return failure();
          stage.step *= sweep->stride / common;
        }
        spreading = true;
      }
    }
  }
  return success(llvm::all_of(chain.stages, std::mem_fn(&ChainStage::step)));
}

/// Sets each stage's lead: a writer runs just far enough ahead that its readers
/// find all that they need.
static void findLeads(Chain &chain) {
  for (size_t index = chain.stages.size(); index-- > 0;) {
    std::optional<int64_t> lead;
    for (const Link &link : chain.links) {
      for (auto [writer, store] : link.sweeps) {
        if (writer != index || !store->access.isStore())
          continue;
        for (auto [reader, load] : link.sweeps) {
          if (load->access.isStore())
            continue;
          int64_t lastRead =
              load->stride * (chain.stages[reader].lead - 1) + load->reach.high;
          int64_t needed = llvm::divideCeilSigned(
              lastRead + 1 - store->reach.low, store->stride);
          lead = std::max(lead.value_or(needed), needed);
        }
      }
    }
    chain.stages[index].lead = lead.value_or(0);
  }

  // The first strip must not begin after any stage's first position.
  int64_t shift = std::numeric_limits<int64_t>::min();
  for (const ChainStage &stage : chain.stages)
    shift = std::max(shift, llvm::divideCeilSigned(stage.lead, stage.step));
  for (ChainStage &stage : chain.stages)
    stage.lead -= shift * stage.step;
}

static void measureLinks(Chain &chain) {
  for (Link &link : chain.links) {
    int64_t end = std::numeric_limits<int64_t>::min();
    link.base = std::numeric_limits<int64_t>::max();
    for (auto [index, sweep] : link.sweeps) {
      const ChainStage &stage = chain.stages[index];
      int64_t first = sweep->stride * stage.lead;
      link.advance = sweep->stride * stage.step;
      link.base = std::min(link.base, first + sweep->reach.low);
      end = std::max(end, first + link.advance - sweep->stride +
                              sweep->reach.high + 1);
    }
    link.carry = std::max<int64_t>(end - link.base - link.advance, 0);
  }
}

std::optional<Chain> Chain::form(ArrayRef<NestSweeps> nests, int64_t batch) {
  Chain chain{batch};
  for (const NestSweeps &sweeps : nests) {
    std::optional<ChainStage> stage = makeStage(sweeps, batch);
    if (!stage)
      return std::nullopt;
    chain.stages.push_back(*stage);
  }
  if (failed(findLinks(chain)) || failed(findSteps(chain)))
    return std::nullopt;
  findLeads(chain);
  measureLinks(chain);
  return chain;
}

void Chain::doubleSteps() {
  for (ChainStage &stage : stages)
    stage.step *= 2;
  for (Link &link : links)
    link.advance *= 2;
}

int64_t Chain::countStrips() const {
  int64_t strips = 0;
  for (const ChainStage &stage : stages)
    strips = std::max(
        strips, llvm::divideCeilSigned(stage.extent - stage.lead, stage.step));
  return strips;
}
