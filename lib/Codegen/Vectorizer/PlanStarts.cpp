//===- PlanStarts.cpp - Where the search for a plan starts ----------------===//
//
// The search changes one choice at a time, so it misses a tile that pays only
// when several choices are made together. Such tiles are proposed here, beside
// a small tile for each way to lay out the lanes.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Planner.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Passes.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;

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
  auto rowDims = contracts->getRows(), columnDims = contracts->getColumns();
  for (unsigned dim : llvm::reverse(rowDims)) {
    sketch.steps[dim] = clampStep(dim, vectors);
    vectors /= sketch.steps[dim];
  }
  for (unsigned dim : llvm::reverse(columnDims))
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

/// Adds a tile of windows that takes a whole cache line of each pixel.
void Planner::addCacheLineTile(SmallVectorImpl<Sketch> &starts) const {
  if (!reduce || contracts || rank < 2 || getPartialChoices().front() != 0 ||
      extents[rank - 1] < 2 * lanes || !traffic.leavesFirstCache())
    return;
  Sketch lines = makeStart({rank - 1}, 0);
  lines.steps[rank - 1] =
      clampStep(rank - 1, lanes * cacheLineBytes / registerBytes);
  lines.steps[rank - 2] = clampStep(rank - 2, 2);
  if (guarded[rank - 2])
    lines.borders[rank - 2] = Borders::Peeled;
  starts.push_back(lines);
}

/// Adds a row of overlapping windows, which share their columns.
void Planner::addWindowRows(SmallVectorImpl<Sketch> &starts) const {
  if (!reduce || contracts || rank < 2 || getPartialChoices().front() != 0 ||
      extents[rank - 1] < lanes / 2 || !someAccess([&](ArrayRef<int64_t> own) {
        return own.back() != 0 && own[rank - 2] % own.back() == 0 &&
               own[rank - 2] / own.back() < extents.back();
      }))
    return;
  Sketch windows = makeStart({rank - 1}, 0);
  // A long window of one dimension is shared only if it is unrolled.
  if (extents.size() == rank + 1 && extents.back() <= maxTaps)
    windows.steps.back() = extents.back();
  int64_t most =
      std::clamp(maxStepsPerVector * maxVectors / windows.steps.back(),
                 int64_t(1), std::max(windowsInTile, windows.steps.back() + 1));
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
      windows.borders[rank - 2] = guarded[rank - 2] ? borders : Borders::Tested;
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

/// Adds a tile of a few channels, whose broadcast operands all fit the
/// registers.
void Planner::addChannelTile(SmallVectorImpl<Sketch> &starts) const {
  if (reduce || rank < 2 || isOpen(rank - 1) ||
      extents[rank - 1] <= 2 * lanes || !someAccess([&](ArrayRef<int64_t> own) {
        return own[rank - 2] == 0 && own[rank - 1] != 0;
      }))
    return;
  Sketch channels = makeStart({rank - 1}, 0);
  channels.steps[rank - 1] = 2 * lanes;
  channels.steps[rank - 2] = clampStep(rank - 2, 2);
  channels.order = {{rank - 2, getBlock(rank - 2)}};
  starts.push_back(channels);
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
  addCacheLineTile(starts);
  addWindowRows(starts);
  addChannelTile(starts);
  return starts;
}
