//===- LoopOrder.cpp - The order in which a plan visits its tiles ---------===//

#include "LoopOrder.h"

#include "lanewise/Codegen/Kernels/Access.h"

using namespace mlir;
using namespace lanewise;

/// Only this many innermost loops are reordered, which bounds the search.
static constexpr size_t maxMovedLoops = 3;
/// Moving a loop or adding blocks makes more code, so each must cut the cost to
/// this fraction.
static constexpr double margin = 0.98;

Plan lanewise::reorderLoops(Plan plan, const LoopOrder &order,
                            ArrayRef<int64_t> extents) {
  for (auto [dim, block] : order) {
    Plan::Loop *place = llvm::find_if(
        plan.loops, [&](const Plan::Loop &loop) { return loop.dim == dim; });
    if (place + 1 == plan.loops.end())
      continue;
    Plan::Loop loop = *place;
    int64_t step = block / loop.step * loop.step;
    if (block == 0 ||
        (ShapedType::isStatic(extents[dim]) && block >= extents[dim])) {
      plan.loops.erase(place);
    } else if (step > loop.step) {
      // Blocks never overlap: the last one would repeat many tiles.
      bool overlaps = loop.borders == Borders::Overlapped;
      *place = {dim, step, overlaps ? Borders::Tested : loop.borders};
    } else {
      continue;
    }
    plan.loops.push_back(loop);
  }
  return plan;
}

/// The block lengths to try: 2, 4, 8... tiles, or a few less if that divides
/// the extent. 0 stands for no blocks.
static SmallVector<int64_t> getBlockChoices(int64_t extent, int64_t step) {
  bool isOpen = ShapedType::isDynamic(extent);
  int64_t all = (isOpen ? openExtentGuess : extent) / step;
  SmallVector<int64_t> blocks;
  if (!isOpen)
    blocks.push_back(0);
  for (int64_t tiles = 2; tiles <= (isOpen ? all : all / 2 + 1); tiles *= 2) {
    int64_t even = tiles;
    while (!isOpen && all % even && 4 * even > 3 * tiles && even + 64 > tiles)
      --even;
    blocks.push_back((all % even ? tiles : even) * step);
  }
  return blocks;
}

namespace {
class OrderSearch {
public:
  OrderSearch(const Plan &plan, ArrayRef<int64_t> extents,
              const TrafficModel &traffic, double issueCycles);

  /// Tries `order`, and all that put further loops inside it.
  void extend(LoopOrder order);

  SmallVector<unsigned> movable;
  /// For each innermost dimension, the cheapest order and its cost.
  llvm::SmallMapVector<unsigned, std::pair<double, LoopOrder>, 4> best;

private:
  double getCost(const LoopOrder &order) const;
  double chooseBlocks(LoopOrder &order) const;

  const Plan &plan;
  ArrayRef<int64_t> extents;
  const TrafficModel &traffic;
  double issueCycles;
  SmallVector<SmallVector<int64_t>> blockChoices;
};
} // namespace

OrderSearch::OrderSearch(const Plan &plan, ArrayRef<int64_t> extents,
                         const TrafficModel &traffic, double issueCycles)
    : plan(plan), extents(extents), traffic(traffic), issueCycles(issueCycles) {
  for (auto [loop, extent] : llvm::zip(plan.loops, extents)) {
    blockChoices.push_back(getBlockChoices(extent, loop.step));
    if (!blockChoices.back().empty() &&
        (ShapedType::isDynamic(extent) || extent >= 2 * loop.step))
      movable.push_back(loop.dim);
  }
  if (movable.size() > maxMovedLoops)
    movable.erase(movable.begin(), movable.end() - maxMovedLoops);
  if (!movable.empty())
    best[movable.back()] = {getCost({}), {}};
}

double OrderSearch::getCost(const LoopOrder &order) const {
  double cycles =
      traffic.estimate(reorderLoops(plan, order, extents), issueCycles).cycles;
  for (InnerLoop loop : order)
    cycles /= loop.block ? margin * margin : margin;
  return cycles;
}

double OrderSearch::chooseBlocks(LoopOrder &order) const {
  double lowest = getCost(order);
  // Choose one loop's block at a time, innermost first. A second round revisits
  // each choice once the others are made.
  for (size_t turn = 0; turn < 2 * order.size() - 1; ++turn) {
    InnerLoop &loop = order[order.size() - 1 - turn % order.size()];
    for (int64_t block : blockChoices[loop.dim]) {
      int64_t before = std::exchange(loop.block, block);
      if (double cost = getCost(order); cost < lowest)
        lowest = cost;
      else
        loop.block = before;
    }
  }
  return lowest;
}

void OrderSearch::extend(LoopOrder order) {
  for (unsigned dim : movable) {
    if (llvm::any_of(order, [&](InnerLoop loop) { return loop.dim == dim; }))
      continue;
    LoopOrder longer = order;
    longer.push_back({dim, blockChoices[dim].front()});
    double cost = chooseBlocks(longer);
    if (auto [entry, isNew] = best.try_emplace(dim, cost, longer);
        !isNew && cost < entry->second.first)
      entry->second = {cost, longer};
    extend(longer);
  }
}

SmallVector<std::pair<double, LoopOrder>, 0>
lanewise::proposeLoopOrders(const Plan &plan, ArrayRef<int64_t> extents,
                            const TrafficModel &traffic, double issueCycles) {
  OrderSearch search(plan, extents, traffic, issueCycles);
  search.extend({});
  auto proposals = llvm::to_vector<0>(llvm::make_second_range(search.best));
  llvm::sort(proposals, [](const auto &a, const auto &b) {
    return a.first < b.first ||
           (a.first == b.first && !b.second.empty() &&
            (a.second.empty() || a.second.back().dim > b.second.back().dim));
  });
  return proposals;
}
