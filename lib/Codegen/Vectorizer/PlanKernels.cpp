//===- PlanKernels.cpp - Searching for the best plan of each nest ---------===//
//
//   lwk.nest [14400, 64] { a transpose of floats }
//
// gains a plan, here tiles of 4 by 16 points in blocks of 32 rows:
//
//   #lwk.plan<loops = [<dim = 0, step = 32>, <dim = 1, step = 16>,
//                      <dim = 0, step = 4>], across = [1], lanes = 4, ...>
//
// Each candidate is really vectorized, so its instructions are counted and not
// guessed. Traffic.cpp adds what its order of loops costs in memory.
//
//===----------------------------------------------------------------------===//

#include "Cost.h"
#include "Cursor.h"
#include "Planner.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

namespace lanewise {
#define GEN_PASS_DEF_PLANKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// A candidate whose code has more ops than this is abandoned.
static constexpr int64_t maxOps = 2400;
/// The search for one nest ends after so many ops.
static constexpr size_t maxSearchOps = 24000;
/// An open reduction is planned as a long one that no step divides.
static constexpr int64_t openDepth = 4099;
/// A change must cut the cost to this fraction. Smaller gains only grow the
/// code.
static constexpr double margin = 0.997;

Planner::Planner(lwk::NestOp nest)
    : nest(nest), reduce(getReduction(nest)), model(nest), traffic(nest, model),
      sequentialDim(nest.getSequentialDim()), rank(nest.getRank()),
      lanes(registerBytes / getNarrowestWidth(nest)),
      extents(nest.getUsualExtents()) {
  for (int64_t dim : nest.getRangeDims())
    if (ShapedType::isDynamic(nest.getStaticExtents()[dim]))
      extents[dim] = ShapedType::kDynamic;
  calls = countPoints(nest.getStaticExtents()) / countPoints(extents);
  if (reduce)
    for (int64_t extent : reduce.getExtents())
      extents.push_back(ShapedType::isDynamic(extent) ? openDepth : extent);
  for (Access access : getAccesses(nest)) {
    strides.push_back(access.getOffset().dims);
    strides.back().resize(extents.size());
  }
  findColumns();
  guarded.resize(extents.size());
  nest.walk([&](Operation *op) {
    for (const LinearForm &form : getGuardForms(op, extents.size()))
      for (auto [dim, slope] : llvm::enumerate(form.dims))
        guarded[dim] = guarded[dim] || slope != 0;
  });
  findPeriods();
}

/// Finds the dimension that the lanes of a contraction run across. Prefers one
/// along which a factor is dense, and otherwise takes the last.
void Planner::findColumns() {
  std::optional<Contraction> found = Contraction::match(reduce);
  if (!found || sequentialDim)
    return;
  for (unsigned dim = rank; dim-- > 0;) {
    if (found->data.dims[dim] == found->weights.dims[dim])
      continue;
    if (found->data.dims[dim])
      std::swap(found->data, found->weights);
    bool isDense = found->weights.movesBy(dim, 1);
    if (dim + 1 == rank || (isDense && !found->getRows().empty()))
      std::tie(contracts, columns) = std::pair(found, dim);
    if (isDense)
      return;
  }
}

/// For each dimension, finds the shortest step after which most of its position
/// tables repeat their pattern. All tables of indices must.
void Planner::findPeriods() {
  constexpr int64_t maxPeriod = 8;
  SmallVector<PositionTable, 0> tables = PositionTable::findAll(nest);
  periods.assign(extents.size(), 1);
  for (unsigned dim = 0; dim < rank; ++dim) {
    auto own =
        llvm::filter_to_vector<0>(tables, [&](const PositionTable &table) {
          return table.getDim() == dim;
        });
    if (own.empty() || !nest.getRangeOf(dim).empty())
      continue;
    // Weights may have no pattern where indices have one.
    size_t most = 0;
    for (int64_t period = 1; period <= maxPeriod; ++period) {
      size_t regular = 0;
      bool indicesRepeat = true;
      for (const PositionTable &table : own) {
        bool repeats =
            table.findRegularRun(0, extents[dim], period).has_value();
        if (repeats)
          ++regular;
        indicesRepeat &= repeats || !table.isIndex();
      }
      if (indicesRepeat && regular > most) {
        most = regular;
        periods[dim] = period;
        guarded[dim] = true;
      }
    }
  }
}

bool Planner::someAccess(function_ref<bool(ArrayRef<int64_t>)> test) const {
  return llvm::any_of(strides, test);
}

int64_t Planner::getBlock(unsigned dim) const {
  int64_t touched = 1;
  for (auto [access, own] : llvm::zip(getAccesses(nest), strides))
    touched += std::min(std::abs(own[dim]) * access.getElementBytes(),
                        2 * cacheLineBytes);
  int64_t block = int64_t(model.getNearCacheBytes()) / 2 / touched + 1;
  return isOpen(dim) || (extents[dim] > 2 * block && !guarded[dim]) ? block : 0;
}

int64_t Planner::getLaneUnit(const Sketch &sketch) const {
  int64_t inner = 1;
  for (int64_t dim : llvm::drop_begin(sketch.across))
    inner *= extents[dim];
  return sketch.lanes / std::gcd(sketch.lanes, inner);
}

SmallVector<int64_t> Planner::getStepChoices(const Sketch &sketch,
                                             unsigned dim) const {
  int64_t unit = 1;
  SmallVector<int64_t> factors{1, 2, 4, 8, 16};
  if (isSequential(dim) ||
      (llvm::is_contained(sketch.across, dim) && dim != sketch.across.front()))
    return {};
  if (sketch.partials && dim == extents.size() - 1) {
    unit = sketch.partials;
    factors = {1, 2, 4};
  } else if (!sketch.partials && llvm::is_contained(sketch.across, dim)) {
    unit = getLaneUnit(sketch);
  } else if (dim < rank && reduce) {
    factors = {1, 2, 3, 4, 5, 6, 8};
  }
  if (sketch.steps[dim] % periods[dim] == 0)
    unit = std::lcm(unit, periods[dim]);
  SmallVector<int64_t> choices;
  for (int64_t factor : factors)
    choices.push_back(clampStep(dim, factor * unit));
  // Steps that leave no remainder, or no loop.
  for (int64_t factor : {3, 7})
    if (!isOpen(dim) && extents[dim] % (factor * unit) == 0)
      choices.push_back(factor * unit);
  if (!isOpen(dim) && extents[dim] <= maxVectors * unit)
    choices.push_back(extents[dim]);
  llvm::sort(choices);
  choices.erase(llvm::unique(choices), choices.end());
  return choices;
}

Plan Planner::expand(const Sketch &sketch) const {
  Plan plan;
  plan.across = sketch.across;
  plan.lanes = sketch.lanes;
  plan.partials = sketch.partials;
  plan.reductionSteps.assign(sketch.steps.begin() + rank, sketch.steps.end());
  for (unsigned dim = 0; dim < rank; ++dim) {
    int64_t step = sketch.steps[dim];
    // Without a remainder nothing overlaps, so the plan need not be tried
    // twice.
    bool moot =
        sketch.borders[dim] == Borders::Overlapped && extents[dim] % step == 0;
    plan.loops.push_back(
        {dim, step, moot ? Borders::Tested : sketch.borders[dim]});
  }
  return reorderLoops(std::move(plan), sketch.order, extents);
}

bool Planner::isWithinBounds(const Sketch &sketch) const {
  ArrayRef<int64_t> steps = sketch.steps;
  int64_t points = llvm::product_of(steps.take_front(rank));
  int64_t taps = llvm::product_of(steps.drop_front(rank));
  if (points > maxVectors * (sketch.partials ? 1 : sketch.lanes) ||
      taps > maxTaps * std::max<int64_t>(sketch.partials, 1) ||
      points * taps > maxStepsPerVector * maxVectors * sketch.lanes)
    return false;
  // Float sums keep their order: only the last loop of several may be unrolled
  // in part, or else a later term would overtake an earlier one.
  if (reduce && isOrderSensitive(reduce))
    for (unsigned dim = rank; dim + 1 < extents.size(); ++dim)
      if (steps[dim] > 1 && steps[dim + 1] < extents[dim + 1])
        return false;
  return true;
}

Trial Planner::appraise(const Sketch &sketch, bool isEssential) {
  Trial trial{expand(sketch)};
  if (!isWithinBounds(sketch))
    return trial;
  for (const Trial &known : tried)
    if (known.plan == trial.plan)
      return known;
  if (opsMade > maxSearchOps && !isEssential)
    return trial;
  VectorCode code(nest, trial.plan, maxOps);
  opsMade += code.numOps;
  if (code.complete) {
    auto [cycles, instructions] = estimateCode(code, model);
    trial.issueCycles = cycles * calls;
    TrafficModel::Estimate whole =
        traffic.estimate(trial.plan, trial.issueCycles);
    trial.cycles = whole.cycles;
    trial.prefetches = std::move(whole.prefetches);
    trial.cost = chargeForSize(whole.cycles, instructions,
                               reduce && sumsProducts(reduce));
  }
  return tried.emplace_back(std::move(trial));
}

/// Reorders the loops of `sketch` if that saves enough memory traffic. Returns
/// whether it did.
bool Planner::improveOrder(Sketch &sketch) {
  // The search is worth its time only if memory takes a part of the cycles.
  constexpr double memoryShare = 1.04;
  Trial current = appraise(sketch);
  if (current.cycles <= current.issueCycles * memoryShare)
    return false;
  Sketch other = sketch;
  other.order.clear();
  bool changed = false;
  for (auto &[cycles, order] :
       proposeLoopOrders(expand(other), ArrayRef(extents).take_front(rank),
                         traffic, current.issueCycles)) {
    if (cycles >= current.cycles * margin)
      break;
    other.order = std::move(order);
    if (Trial trial = appraise(other, /*isEssential=*/true);
        trial.cost < current.cost * margin) {
      std::tie(sketch, current) = std::pair(other, trial);
      changed = true;
    }
  }
  return changed;
}

void Planner::improve(Sketch &sketch) {
  constexpr int maxRounds = 3;
  // A longer step that costs this much more ends the search for longer ones.
  constexpr double hopeless = 1.1;
  // A tile whose instructions alone cost more than this share of the best so
  // far is not worth a search for its order.
  constexpr double promising = 0.9;
  bool changed = true;
  auto attempt = [&](function_ref<void(Sketch &)> change) {
    Sketch other = sketch;
    change(other);
    double before = getCost(sketch);
    // Another tile may need another order of loops to show what it is worth.
    if (Trial trial = appraise(other); other.steps != sketch.steps &&
                                       trial.issueCycles > 0 &&
                                       trial.issueCycles < before * promising)
      improveOrder(other);
    double after = getCost(other);
    if (after < before * margin) {
      sketch = other;
      changed = true;
    }
    return after / before;
  };
  for (int round = 0; round < maxRounds && changed; ++round) {
    changed = false;
    for (unsigned dim = rank; dim-- > 0;) {
      if (guarded[dim] && !llvm::is_contained(sketch.across, dim))
        for (Borders borders :
             {Borders::Peeled, Borders::PeeledTiles, Borders::Tested})
          attempt([&](Sketch &other) { other.borders[dim] = borders; });
      if (!guarded[dim] && !isOpen(dim) && reduce)
        attempt([&](Sketch &other) {
          other.borders[dim] = other.borders[dim] == Borders::Tested
                                   ? Borders::Overlapped
                                   : Borders::Tested;
        });
      // Running a dimension innermost pays if an operand then stays put.
      if (dim + 1 < rank && dim + 3 >= rank &&
          someAccess([&](ArrayRef<int64_t> own) {
            return own[dim] == 0 && own[rank - 1] != 0;
          }))
        attempt([&](Sketch &other) {
          bool isInnermost =
              !other.order.empty() && other.order.back().dim == dim;
          other.order.clear();
          if (!isInnermost)
            other.order.push_back({dim, getBlock(dim)});
        });
    }
    for (size_t dim = extents.size(); dim-- > 0;) {
      // Try longer steps until two have cost more. If none was taken, try the
      // next shorter one.
      SmallVector<int64_t> choices = getStepChoices(sketch, dim);
      int64_t before = sketch.steps[dim];
      int misses = 0;
      for (int64_t *step = llvm::upper_bound(choices, before);
           step != choices.end() && misses < 2; ++step) {
        double ratio =
            attempt([&](Sketch &other) { other.steps[dim] = *step; });
        if (ratio > hopeless)
          break;
        if (ratio > 1)
          ++misses;
      }
      if (int64_t *same = llvm::lower_bound(choices, before);
          sketch.steps[dim] == before && same != choices.begin())
        attempt([&](Sketch &other) { other.steps[dim] = *std::prev(same); });
    }
    if (sketch.lanes == lanes && lanes > 4 && reduce && !contracts &&
        !sketch.partials && sketch.across.size() == 1)
      attempt([&](Sketch &other) {
        other.lanes /= 2;
        other.steps[other.across.front()] =
            clampStep(other.across.front(), other.lanes);
      });
    changed |= improveOrder(sketch);
  }
}

Trial Planner::search() {
  // How much more than the best a start may cost, and still be improved on. A
  // contraction's starts are nearly final.
  double reach = contracts ? 1.05 : 2;
  SmallVector<Sketch, 0> starts = getStarts();
  // The smallest tile is the last resort: it makes the least code.
  Sketch best = makeStart(ArrayRef(starts.front().across).take_back(),
                          starts.front().partials);
  for (auto [dim, step] : llvm::enumerate(best.steps))
    if (!llvm::is_contained(best.across, dim) &&
        !(best.partials && dim + 1 == extents.size()))
      step = 1;
  if (llvm::none_of(starts, [&](const Sketch &start) {
        return std::isfinite(getCost(start));
      }))
    starts = {best};

  // Improve the cheapest start first, while the search still has budget.
  SmallVector<std::pair<double, size_t>> ranking;
  for (auto [i, start] : llvm::enumerate(starts)) {
    if (std::isfinite(getCost(start)))
      improveOrder(start);
    ranking.emplace_back(getCost(start), i);
  }
  llvm::sort(ranking);
  double lowest = std::numeric_limits<double>::infinity();
  for (auto [cost, i] : ranking) {
    if (cost > ranking.front().first * reach)
      break;
    if (!starts[i].isFinal)
      improve(starts[i]);
    if (double improved = getCost(starts[i]); improved < lowest)
      std::tie(lowest, best) = std::pair(improved, starts[i]);
  }
  return appraise(best);
}

namespace {
struct PlanKernelsPass : lanewise::impl::PlanKernelsPassBase<PlanKernelsPass> {
  void runOnOperation() override {
    getOperation().walk([](lwk::NestOp nest) {
      if (nest->hasAttr(lwk::planAttrName))
        return;
      Trial best = Planner(nest).search();
      best.plan.prefetches = best.prefetches;
      best.plan.attachTo(nest, best.cycles);
    });
  }
};
} // namespace
