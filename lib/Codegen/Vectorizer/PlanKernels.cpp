//===- PlanKernels.cpp - Searching for the best plan of each nest ---------===//

#include "Cost.h"
#include "Cursor.h"
#include "Memory.h"
#include "lanewise/Codegen/Kernels/Access.h"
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

namespace {

/// The choices that a plan follows from.
struct Sketch {
  SmallVector<int64_t> across;
  int64_t lanes = 1, partials = 0;
  /// The tile's length along each dimension of the nest and of the reduction.
  SmallVector<int64_t> steps;
  SmallVector<Borders> borders;
  /// A dimension whose loop runs inside those of the lanes.
  std::optional<unsigned> sunk;
};

/// Starts from each way to lay out the lanes, and then changes one choice at a
/// time while that lowers the estimated cost.
class Planner {
public:
  explicit Planner(lwk::NestOp nest);

  Plan search();

private:
  bool isOpen(unsigned dim) const {
    return ShapedType::isDynamic(extents[dim]);
  }
  int64_t clampStep(unsigned dim, int64_t step) const {
    return isOpen(dim) ? step : std::min(step, extents[dim]);
  }
  bool someAccess(function_ref<bool(ArrayRef<int64_t> strides)> test) const;
  /// The fewest steps along the first of `across` that fill whole vectors.
  int64_t getLaneUnit(const Sketch &sketch) const;

  SmallVector<int64_t> getPartialChoices() const;
  SmallVector<Sketch> getStarts() const;
  void addRegisterTiles(SmallVectorImpl<Sketch> &starts) const;
  Sketch makeStart(ArrayRef<int64_t> across, int64_t partials) const;
  SmallVector<int64_t> getStepChoices(const Sketch &sketch, unsigned dim) const;
  Plan expand(const Sketch &sketch) const;
  double getCost(const Sketch &sketch);
  void improve(Sketch &sketch);

  lwk::NestOp nest;
  lwk::ReduceOp reduce;
  CodegenOptions options;
  unsigned rank;
  int64_t lanes;
  SmallVector<int64_t> extents;
  /// For each access, in elements.
  SmallVector<SmallVector<int64_t>> strides;
  SmallVector<bool> guarded;
  /// Whether the reduction multiplies one operand that the lanes of the last
  /// dimension share by one that the rows share, as a matrix product does.
  bool contracts = false;
  size_t opsMade = 0;
  SmallVector<std::pair<Plan, double>, 0> tried;
};

} // namespace

/// Bounds on a tile: its vectors, the taps of its reduction that are unrolled,
/// and the ops of all the code, beyond which a candidate is abandoned.
static constexpr int64_t maxVectors = 40, maxTaps = 64, maxOps = 2400;
/// The search for one nest ends after so many ops.
static constexpr size_t maxSearchOps = 24000;
/// What a loop may sweep between two visits to the same cache line.
static constexpr int64_t blockBytes = 16384;
/// The partial sums of floats, whose number must not depend on the rest of the
/// kernel.
static constexpr int64_t floatPartials = 16;

Planner::Planner(lwk::NestOp nest)
    : nest(nest), reduce(getReduction(nest)),
      options(CodegenOptions::lookup(nest)), rank(nest.getRank()),
      lanes(registerBytes / getNarrowestWidth(nest)),
      extents(nest.getStaticExtents()) {
  if (reduce)
    llvm::append_range(extents, reduce.getExtents());
  for (Access access : getAccesses(nest)) {
    strides.push_back(access.getOffset().dims);
    strides.back().resize(extents.size());
  }
  if (reduce && rank > 0) {
    SmallVector<Access> operands = getAccesses(reduce);
    auto movesAlongLanes = [&](Access access) {
      return access.getOffset().dims[rank - 1] != 0;
    };
    contracts = llvm::any_of(operands, movesAlongLanes) &&
                !llvm::all_of(operands, movesAlongLanes);
  }
  guarded.resize(extents.size());
  nest.walk([&](Operation *op) {
    for (const LinearForm &form : getGuardForms(op, extents.size()))
      for (auto [dim, slope] : llvm::enumerate(form.dims))
        guarded[dim] = guarded[dim] || slope != 0;
  });
}

bool Planner::someAccess(function_ref<bool(ArrayRef<int64_t>)> test) const {
  return llvm::any_of(strides, test);
}

int64_t Planner::getLaneUnit(const Sketch &sketch) const {
  int64_t inner = 1;
  for (int64_t dim : llvm::drop_begin(sketch.across))
    inner *= extents[dim];
  return sketch.lanes / std::gcd(sketch.lanes, inner);
}

SmallVector<int64_t> Planner::getPartialChoices() const {
  if (!reduce)
    return {0};
  size_t last = extents.size() - 1;
  bool dense = !guarded[last] && !reduce->hasAttr(orderedAttrName);
  int64_t narrowest = 8;
  for (Access access : getAccesses(reduce)) {
    dense &= std::abs(access.getOffset().dims[last]) <=
             (isOrderSensitive(reduce) ? 3 : 8);
    narrowest = std::min(narrowest, access.getElementBytes());
  }
  if (isOrderSensitive(reduce))
    return {dense && extents[last] >= floatPartials ? floatPartials : 0};
  int64_t partials = registerBytes / narrowest;
  if (!dense || 2 * extents[last] < partials)
    return {0};
  if (extents[last] >= 16 * partials && narrowest > 1)
    return {0, 4 * partials};
  return {0, extents[last] < partials ? partials / 2 : partials};
}

Sketch Planner::makeStart(ArrayRef<int64_t> across, int64_t partials) const {
  Sketch sketch{llvm::to_vector(across), lanes, partials};
  sketch.steps.assign(extents.size(), 1);
  sketch.borders.assign(rank, Borders::Tested);
  for (int64_t dim : across) {
    sketch.steps[dim] = dim != across.front() ? extents[dim]
                        : partials ? clampStep(dim, 4)
                                   : clampStep(dim, getLaneUnit(sketch));
    if (guarded[dim])
      sketch.borders[dim] = Borders::PeeledTiles;
    else if (reduce && !partials && across.size() == 1 &&
             extents[dim] > 2 * lanes)
      sketch.borders[dim] = Borders::Overlapped;
  }
  // Whatever lies between the lanes in memory belongs in the same tile.
  for (unsigned dim = 0; dim < extents.size() && !across.empty(); ++dim) {
    if (!llvm::is_contained(across, dim) &&
        someAccess([&](ArrayRef<int64_t> own) {
          return std::abs(own[dim]) == 1 && std::abs(own[across.back()]) > 1;
        }))
      sketch.steps[dim] = clampStep(dim, partials ? maxInterleave : lanes);
  }
  int64_t taps = 1;
  for (size_t dim = extents.size(); dim-- > rank;) {
    if (partials && dim == extents.size() - 1)
      sketch.steps[dim] = partials;
    else if (taps *= extents[dim]; taps <= 9)
      sketch.steps[dim] = extents[dim];
  }
  return sketch;
}

/// One change at a time would not find these: rows of accumulators and a run of
/// the reduction pay only together.
void Planner::addRegisterTiles(SmallVectorImpl<Sketch> &starts) const {
  constexpr int64_t accumulators = 16, lanesPerAccumulator = 4;
  Sketch sketch = makeStart({rank - 1}, 0);
  std::fill(sketch.steps.begin(), sketch.steps.end(), 1);
  sketch.steps[rank - 1] = clampStep(rank - 1, accumulators);
  // A register of the shared operand serves a step of the reduction for each of
  // its lanes.
  int64_t run = 1;
  for (Access access : getAccesses(reduce))
    if (LinearForm offset = access.getOffset();
        offset.dims[rank - 1] == 0 && offset.dims.back() != 0)
      run = std::max(run, registerBytes / std::abs(offset.dims.back() *
                                                   access.getElementBytes()));
  sketch.steps.back() =
      clampStep(extents.size() - 1, std::min<int64_t>(run, 8));

  int64_t rows = accumulators * lanesPerAccumulator /
                 std::max<int64_t>(sketch.steps[rank - 1], 8);
  for (unsigned dim = rank - 1; dim-- > 0;) {
    if (llvm::any_of(getAccesses(reduce), [&](Access access) {
          LinearForm offset = access.getOffset();
          return offset.dims[rank - 1] != 0 && offset.dims[dim] != 0;
        }))
      continue;
    sketch.steps[dim] = clampStep(dim, rows);
    rows /= sketch.steps[dim];
  }
  for (Borders borders : {Borders::Tested, Borders::Peeled}) {
    for (unsigned dim = 0; dim < rank; ++dim)
      if (guarded[dim] && sketch.steps[dim] > 1)
        sketch.borders[dim] = borders;
    starts.push_back(sketch);
  }
}

SmallVector<Sketch> Planner::getStarts() const {
  SmallVector<SmallVector<int64_t>> layouts;
  // The last dimension, and with it those before while the rows are short.
  SmallVector<int64_t> across;
  int64_t row = 1;
  for (int64_t dim = rank; dim-- > 0;) {
    across.insert(across.begin(), dim);
    layouts.push_back(across);
    if (isOpen(dim) || (row *= extents[dim]) > 6 * lanes || row % lanes == 0)
      break;
  }
  // Any other dimension along which something is nearly contiguous.
  for (int64_t dim = 0; dim + 1 < rank; ++dim)
    if (someAccess([&](ArrayRef<int64_t> own) {
          return own[dim] && std::abs(own[dim]) < std::max<int64_t>(lanes, 5);
        }))
      layouts.push_back({dim});
  if (layouts.empty())
    layouts.emplace_back();

  SmallVector<Sketch> starts;
  for (int64_t partials : getPartialChoices()) {
    if (contracts && !partials)
      addRegisterTiles(starts);
    for (const SmallVector<int64_t> &layout : layouts)
      starts.push_back(makeStart(layout, partials));
  }
  // A row of overlapping windows, which share their columns.
  if (reduce && !contracts && rank > 1 && getPartialChoices().front() == 0 &&
      extents[rank - 1] >= lanes / 2 && someAccess([&](ArrayRef<int64_t> own) {
        return own.back() != 0 && own[rank - 2] % own.back() == 0 &&
               own[rank - 2] / own.back() < extents.back();
      })) {
    Sketch windows = makeStart({rank - 1}, 0);
    int64_t tiles =
        isOpen(rank - 2) ? 0 : llvm::divideCeilSigned(extents[rank - 2], 9);
    windows.steps[rank - 2] =
        tiles ? llvm::divideCeilSigned(extents[rank - 2], tiles) : 4;
    for (Borders borders : {Borders::Tested, Borders::PeeledTiles}) {
      windows.borders[rank - 2] = guarded[rank - 2] ? borders : Borders::Tested;
      starts.push_back(windows);
    }
  }
  // Strips of channels, whose broadcast operands all fit the registers.
  if (!reduce && rank > 1 && !isOpen(rank - 1) &&
      extents[rank - 1] > 2 * lanes && someAccess([&](ArrayRef<int64_t> own) {
        return own[rank - 2] == 0 && own[rank - 1] != 0;
      })) {
    Sketch strips = makeStart({rank - 1}, 0);
    strips.steps[rank - 1] = 2 * lanes;
    strips.steps[rank - 2] = clampStep(rank - 2, 2);
    strips.sunk = rank - 2;
    starts.push_back(strips);
  }
  return starts;
}

SmallVector<int64_t> Planner::getStepChoices(const Sketch &sketch,
                                             unsigned dim) const {
  int64_t unit = 1;
  SmallVector<int64_t> factors{1, 2, 4, 8, 16};
  if (llvm::is_contained(sketch.across, dim) && dim != sketch.across.front())
    return {};
  if (sketch.partials && dim == extents.size() - 1) {
    unit = sketch.partials;
    factors = {1, 2, 4};
  } else if (!sketch.partials && llvm::is_contained(sketch.across, dim)) {
    unit = getLaneUnit(sketch);
  } else if (dim < rank && reduce) {
    factors = {1, 2, 3, 4, 5, 6, 8};
  }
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
    // Without a remainder, the two plans are one.
    bool moot =
        sketch.borders[dim] == Borders::Overlapped && extents[dim] % step == 0;
    plan.loops.push_back(
        {dim, step, moot ? Borders::Tested : sketch.borders[dim]});
  }
  if (!sketch.sunk)
    return plan;

  // The sunk loop crosses rows, so it runs in blocks that stay in the cache.
  unsigned dim = *sketch.sunk;
  plan.loops.push_back(plan.loops[dim]);
  int64_t touched = 0;
  for (auto [access, own] : llvm::zip(getAccesses(nest), strides))
    touched += std::min(std::abs(own[dim]) * access.getElementBytes(),
                        2 * cacheLineBytes);
  int64_t step = sketch.steps[dim];
  int64_t block =
      std::max<int64_t>(blockBytes / std::max<int64_t>(touched, 1) / step, 1) *
      step;
  if (isOpen(dim) || (extents[dim] > 2 * block && !guarded[dim]))
    plan.loops[dim] = {dim, block};
  else
    plan.loops.erase(plan.loops.begin() + dim);
  return plan;
}

double Planner::getCost(const Sketch &sketch) {
  constexpr double never = std::numeric_limits<double>::infinity();
  ArrayRef<int64_t> steps = sketch.steps;
  int64_t points = llvm::product_of(steps.take_front(rank));
  int64_t taps = llvm::product_of(steps.drop_front(rank));
  if (points > maxVectors * (sketch.partials ? 1 : sketch.lanes) ||
      taps > maxTaps * std::max<int64_t>(sketch.partials, 1) ||
      points * taps > 12 * maxVectors * sketch.lanes)
    return never;
  // Float sums keep their order: only the last loop of several may be unrolled
  // in part, or else a later term would overtake an earlier one.
  if (reduce && isOrderSensitive(reduce))
    for (unsigned dim = rank; dim + 1 < extents.size(); ++dim)
      if (steps[dim] > 1 && steps[dim + 1] < extents[dim + 1])
        return never;

  Plan plan = expand(sketch);
  for (auto &[known, cost] : tried)
    if (known == plan)
      return cost;
  if (opsMade > maxSearchOps)
    return never;
  VectorCode code(nest, plan, maxOps);
  opsMade += code.numOps;
  double cost = estimateCost(code, options);
  tried.emplace_back(plan, cost);
  return cost;
}

void Planner::improve(Sketch &sketch) {
  constexpr int maxRounds = 3;
  // A change must gain something real, or the code only grows.
  constexpr double margin = 0.997;
  bool changed = true;
  auto attempt = [&](function_ref<void(Sketch &)> change) {
    Sketch other = sketch;
    change(other);
    double before = getCost(sketch), after = getCost(other);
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
          other.sunk = other.sunk == dim ? std::nullopt : std::optional(dim);
        });
    }
    for (size_t dim = extents.size(); dim-- > 0;) {
      // Longer steps until they have twice stopped paying, then a shorter one.
      SmallVector<int64_t> choices = getStepChoices(sketch, dim);
      int64_t before = sketch.steps[dim];
      int misses = 0;
      for (int64_t *step = llvm::upper_bound(choices, before);
           step != choices.end() && misses < 2; ++step) {
        double ratio =
            attempt([&](Sketch &other) { other.steps[dim] = *step; });
        misses += (ratio > 1) + !(ratio < 1.1);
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
  }
}

Plan Planner::search() {
  SmallVector<Sketch> starts = getStarts();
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

  // The most promising start has the first call on the search's budget.
  SmallVector<std::pair<double, size_t>> ranking;
  for (auto [i, start] : llvm::enumerate(starts))
    ranking.emplace_back(getCost(start), i);
  llvm::sort(ranking);
  double lowest = std::numeric_limits<double>::infinity();
  for (auto [cost, i] : ranking) {
    if (cost > ranking.front().first * (contracts ? 1.05 : 2))
      break;
    improve(starts[i]);
    if (double improved = getCost(starts[i]); improved < lowest)
      std::tie(lowest, best) = std::pair(improved, starts[i]);
  }
  return expand(best);
}

namespace {
struct PlanKernelsPass : lanewise::impl::PlanKernelsPassBase<PlanKernelsPass> {
  void runOnOperation() override {
    getOperation().walk([](lwk::NestOp nest) {
      if (!nest->hasAttr(lwk::planAttrName))
        Planner(nest).search().attachTo(nest, 0);
    });
  }
};
} // namespace
