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
#include "LoopOrder.h"
#include "Memory.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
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

namespace {

/// The choices that the search varies. `Planner::expand` makes a plan of them.
struct Sketch {
  SmallVector<int64_t> across;
  int64_t lanes = 1, partials = 0;
  /// The tile's length along each dimension of the nest and of the reduction.
  SmallVector<int64_t> steps;
  SmallVector<Borders> borders;
  LoopOrder order;
  /// Whether the search leaves the tile as it is.
  bool isFinal = false;
};

/// A plan and its estimates. The cost is infinite if it was rejected.
struct Trial {
  Plan plan;
  /// For the whole nest: the cycles if all loads hit, and with memory traffic.
  double issueCycles = 0, cycles = 0;
  /// `cycles` plus the penalty for code size.
  double cost = std::numeric_limits<double>::infinity();
  SmallVector<Plan::Prefetch, 0> prefetches;
};

/// Searches for the plan of one nest. It takes a few starting sketches, the
/// starts, and changes one choice at a time while that lowers the cost.
class Planner {
public:
  explicit Planner(lwk::NestOp nest);

  Trial search();

private:
  bool isOpen(unsigned dim) const {
    return ShapedType::isDynamic(extents[dim]);
  }
  bool isSequential(uint64_t dim) const { return sequentialDim == dim; }
  int64_t clampStep(unsigned dim, int64_t step) const {
    if (isSequential(dim))
      return 1;
    return isOpen(dim) ? step : std::min(step, extents[dim]);
  }
  /// A first guess at the block for a loop that moves innermost along `dim`.
  int64_t getBlock(unsigned dim) const;
  bool someAccess(function_ref<bool(ArrayRef<int64_t> strides)> test) const;
  /// The fewest steps along the first of `across` that fill whole vectors.
  int64_t getLaneUnit(const Sketch &sketch) const;

  SmallVector<int64_t> getPartialChoices() const;
  SmallVector<Sketch, 0> getStarts() const;
  void findColumns();
  void findPeriods();
  void addPeriodicTiles(SmallVectorImpl<Sketch> &starts) const;
  void addColumnStrips(SmallVectorImpl<Sketch> &starts) const;
  void addRegisterTiles(SmallVectorImpl<Sketch> &starts) const;
  Sketch makeStart(ArrayRef<int64_t> across, int64_t partials) const;
  SmallVector<int64_t> getStepChoices(const Sketch &sketch, unsigned dim) const;
  Plan expand(const Sketch &sketch) const;
  bool isWithinBounds(const Sketch &sketch) const;
  /// Emits and costs the sketch's plan. Once the search's budget is spent, it
  /// rejects any new sketch that is not essential.
  Trial appraise(const Sketch &sketch, bool isEssential = false);
  double getCost(const Sketch &sketch) { return appraise(sketch).cost; }
  bool improveOrder(Sketch &sketch);
  void improve(Sketch &sketch);

  lwk::NestOp nest;
  lwk::ReduceOp reduce;
  CostModel model;
  TrafficModel traffic;
  std::optional<uint64_t> sequentialDim;
  unsigned rank;
  int64_t lanes;
  /// The extents of the nest and then of the reduction, in one call. A
  /// dimension with a range has the range's usual length.
  SmallVector<int64_t> extents;
  double calls = 1;
  /// For each access, its stride in elements along each dimension.
  SmallVector<SmallVector<int64_t>> strides;
  /// Whether the borders of each dimension differ from its interior.
  SmallVector<bool> guarded;
  /// The steps after which the position tables repeat their pattern.
  SmallVector<int64_t> periods;
  /// Set if the reduction is a contraction, and lanes can run across `columns`.
  std::optional<Contraction> contracts;
  unsigned columns = 0;
  size_t opsMade = 0;
  SmallVector<Trial, 0> tried;
};

} // namespace

/// Bounds on a tile: its vectors, the taps of its reduction that are unrolled,
/// and the ops of all the code, beyond which a candidate is abandoned.
static constexpr int64_t maxVectors = 40, maxTaps = 64, maxOps = 2400;
/// The search for one nest ends after so many ops.
static constexpr size_t maxSearchOps = 24000;
/// The partial sums of a float reduction. They decide the rounding, so their
/// number must not depend on the rest of the kernel.
static constexpr int64_t floatPartials = 16;
/// A start unrolls up to this many points of the reduction: a 3x3 window.
static constexpr int64_t startingTaps = 9;
/// About this many overlapping windows form a tile. More would share little
/// more.
static constexpr int64_t windowsInTile = 9;
/// A vector may span several rows if a row fills at most this many vectors.
static constexpr int64_t shortRowVectors = 6;
/// Bounds a tile's vectors times its taps, as a multiple of `maxVectors`.
static constexpr int64_t maxStepsPerVector = 12;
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
        regular += repeats;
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

/// The numbers of partial results to try. With 0, lanes do not run along the
/// reduction.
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
  if (extents[last] >= 16 * partials)
    return narrowest > 1 ? SmallVector<int64_t>{0, 4 * partials}
                         : SmallVector<int64_t>{0, partials, 2 * partials};
  return {0, extents[last] < partials ? partials / 2 : partials};
}

/// A small tile whose lanes run along the dimensions `across`.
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
    else if (taps *= extents[dim]; taps <= startingTaps)
      sketch.steps[dim] = extents[dim];
  }
  return sketch;
}

/// Adds the usual tile of a matrix product: several rows of accumulators, and
/// an unrolled reduction. The search would not find it one change at a time,
/// since the two pay only together.
void Planner::addRegisterTiles(SmallVectorImpl<Sketch> &starts) const {
  constexpr int64_t accumulators = 16, panelColumns = 16;
  // Without rows to share them, weights take as many registers as the sums.
  constexpr int64_t rowsPerPanel = 2;
  Sketch sketch = makeStart({columns}, 0);
  std::fill(sketch.steps.begin(), sketch.steps.end(), 1);
  sketch.steps[columns] = clampStep(columns, panelColumns);
  // Unroll the reduction far enough to use all lanes of a register of data.
  int64_t run = 1;
  for (lwk::LoadOp load : contracts->data.loads)
    if (LinearForm offset = Access(load).getOffset();
        offset.dims.size() > rank && offset.dims.back() != 0)
      run = std::max(run,
                     registerBytes / std::abs(offset.dims.back() *
                                              Access(load).getElementBytes()));
  sketch.steps.back() =
      clampStep(extents.size() - 1, std::min<int64_t>(run, 8));

  int64_t vectors = accumulators * registerBytes /
                    getByteWidth(reduce->getResult(0).getType()) /
                    std::max<int64_t>(sketch.steps[columns], 8);
  for (unsigned dim : llvm::reverse(contracts->getRows())) {
    sketch.steps[dim] = clampStep(dim, vectors);
    vectors /= sketch.steps[dim];
  }
  for (unsigned dim : llvm::reverse(contracts->getColumns()))
    if (dim != columns && vectors >= 2 * rowsPerPanel)
      sketch.steps[dim] =
          clampStep(dim, std::exchange(vectors, 1) / rowsPerPanel);
  for (Borders borders : {Borders::Tested, Borders::Peeled}) {
    for (unsigned dim = 0; dim < rank; ++dim)
      if (guarded[dim] && sketch.steps[dim] > 1)
        sketch.borders[dim] = borders;
    starts.push_back(sketch);
  }
}

/// Adds a copy of each start whose tile spans whole periods of the position
/// tables. Its weights and shuffles are then constants.
void Planner::addPeriodicTiles(SmallVectorImpl<Sketch> &starts) const {
  if (llvm::all_of(periods, [](int64_t period) { return period == 1; }))
    return;
  for (size_t index = 0, count = starts.size(); index < count; ++index) {
    Sketch sketch = starts[index];
    for (unsigned dim = 0; dim < rank; ++dim) {
      if (periods[dim] == 1)
        continue;
      sketch.steps[dim] =
          clampStep(dim, std::lcm(sketch.steps[dim], periods[dim]));
      sketch.borders[dim] = Borders::Peeled;
    }
    starts.push_back(sketch);
  }
}

/// Adds a narrow tile that runs down the rows, for tables indexed by the
/// column. Their entries then stay in registers.
void Planner::addColumnStrips(SmallVectorImpl<Sketch> &starts) const {
  if (reduce || rank < 3 || isOpen(rank - 1) || 2 * extents[rank - 1] > lanes ||
      lanes % extents[rank - 1] == 0 ||
      llvm::none_of(PositionTable::findAll(nest),
                    [&](const PositionTable &table) {
                      return table.getDim() == rank - 2;
                    }))
    return;
  Sketch strip = makeStart({rank - 2, rank - 1}, 0);
  strip.borders[rank - 2] = Borders::Tested;
  // Each pass down the rows touches the cache lines of the pass before, so the
  // tensors must fit the cache.
  if (llvm::sum_of(llvm::make_second_range(getFootprints(nest))) <=
      model.getOuterCacheBytes() / 4) {
    strip.order = {{rank - 3, 0}};
    // A second row would spill, which an in-order core cannot hide.
    strip.isFinal = model.isInOrder();
    strip.steps[rank - 2] = clampStep(rank - 2, lanes / extents[rank - 1]);
    starts.push_back(strip);
  } else if (!model.isInOrder()) {
    return;
  }
  // Half vectors also leave more registers free along a row.
  strip.lanes /= 2;
  strip.steps[rank - 2] = clampStep(rank - 2, getLaneUnit(strip));
  starts.push_back(strip);
}

SmallVector<Sketch, 0> Planner::getStarts() const {
  SmallVector<SmallVector<int64_t>> layouts;
  // The last dimension, and with it those before while the rows are short.
  SmallVector<int64_t> across;
  int64_t row = 1;
  for (auto dim = int64_t(rank) - 1; dim >= 0 && !isSequential(dim); --dim) {
    across.insert(across.begin(), dim);
    layouts.push_back(across);
    if (isOpen(dim) || !lwk::NestOp(nest).getRangeOf(dim).empty() ||
        (row *= extents[dim]) > shortRowVectors * lanes || row % lanes == 0)
      break;
  }
  // Any other dimension along which something is nearly contiguous.
  for (int64_t dim = 0; dim + 1 < rank; ++dim)
    if (!isSequential(dim) && someAccess([&](ArrayRef<int64_t> own) {
          return own[dim] &&
                 std::abs(own[dim]) < std::max(lanes, maxInterleave + 1);
        }))
      layouts.push_back({dim});
  if (layouts.empty())
    layouts.emplace_back();

  SmallVector<Sketch, 0> starts;
  for (int64_t partials : getPartialChoices()) {
    if (contracts && !partials)
      addRegisterTiles(starts);
    for (const SmallVector<int64_t> &layout : layouts)
      starts.push_back(makeStart(layout, partials));
  }
  if (sequentialDim)
    return starts;
  addPeriodicTiles(starts);
  addColumnStrips(starts);
  // Windows that take a whole cache line of each pixel.
  if (reduce && !contracts && rank > 1 && getPartialChoices().front() == 0 &&
      extents[rank - 1] >= 2 * lanes && traffic.leavesFirstCache()) {
    Sketch lines = makeStart({rank - 1}, 0);
    lines.steps[rank - 1] =
        clampStep(rank - 1, lanes * cacheLineBytes / registerBytes);
    lines.steps[rank - 2] = clampStep(rank - 2, 2);
    if (guarded[rank - 2])
      lines.borders[rank - 2] = Borders::Peeled;
    starts.push_back(lines);
  }
  // A row of overlapping windows, which share their columns.
  if (reduce && !contracts && rank > 1 && getPartialChoices().front() == 0 &&
      extents[rank - 1] >= lanes / 2 && someAccess([&](ArrayRef<int64_t> own) {
        return own.back() != 0 && own[rank - 2] % own.back() == 0 &&
               own[rank - 2] / own.back() < extents.back();
      })) {
    Sketch windows = makeStart({rank - 1}, 0);
    // A long window of one dimension is shared only if it is unrolled.
    if (extents.size() == rank + 1 && extents.back() <= maxTaps)
      windows.steps.back() = extents.back();
    int64_t most = std::clamp(
        maxStepsPerVector * maxVectors / windows.steps.back(), int64_t(1),
        std::max(windowsInTile, windows.steps.back() + 1));
    // Two rows that read the same window belong in one tile.
    if (rank > 2 && extents[rank - 3] == 2 && sumsProducts(reduce)) {
      windows.steps[rank - 3] = 2;
      most = llvm::divideCeilSigned(most, 2);
    }
    int64_t tiles =
        isOpen(rank - 2) ? 0 : llvm::divideCeilSigned(extents[rank - 2], most);
    windows.steps[rank - 2] =
        tiles ? llvm::divideCeilSigned(extents[rank - 2], tiles) : 4;
    auto addWindows = [&] {
      for (Borders borders : {Borders::Tested, Borders::PeeledTiles}) {
        windows.borders[rank - 2] =
            guarded[rank - 2] ? borders : Borders::Tested;
        starts.push_back(windows);
      }
    };
    addWindows();
    // Half a register of bytes leaves room for twice as many windows.
    if (lanes == registerBytes && sumsProducts(reduce)) {
      windows.lanes /= 2;
      windows.steps[rank - 1] = clampStep(rank - 1, windows.lanes);
      addWindows();
    }
  }
  // A few channels at a time, whose broadcast operands all fit the registers.
  if (!reduce && rank > 1 && !isOpen(rank - 1) &&
      extents[rank - 1] > 2 * lanes && someAccess([&](ArrayRef<int64_t> own) {
        return own[rank - 2] == 0 && own[rank - 1] != 0;
      })) {
    Sketch channels = makeStart({rank - 1}, 0);
    channels.steps[rank - 1] = 2 * lanes;
    channels.steps[rank - 2] = clampStep(rank - 2, 2);
    channels.order = {{rank - 2, getBlock(rank - 2)}};
    starts.push_back(channels);
  }
  return starts;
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
