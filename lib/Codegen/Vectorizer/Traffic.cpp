//===- Traffic.cpp - What a plan's loops cost in memory -------------------===//
//
// Each loop cuts a box of points into smaller ones. If the small boxes together
// touch more lines than the large one, the difference is used again from one
// turn of the loop to the next. It is still in a cache if all that one turn
// touches fits there.
//
// For a 3x3 window over rows of 10 KB, one turn of the loop over rows touches
// 40 KB. Two rows in three are used again, and miss a cache of 32 KB. Blocks of
// half a row would keep them.
//
//===----------------------------------------------------------------------===//

#include "Traffic.h"

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace lanewise;

using Group = TrafficModel::Group;

/// A core merges stores into so many lines at once. Any other line that is not
/// written whole must first be read.
static constexpr double mergingLines = 4;
/// A core's prefetcher follows runs with gaps of up to so many lines.
static constexpr double streamReach = 4;
/// The lines that miss before the core's prefetcher catches up: in a run of
/// neighbouring lines, and for a load with a long stride.
static constexpr double runStart = 6, jumpStart = 24;
/// On any core, this many of a tile's loads are close enough for their misses
/// to overlap.
static constexpr double closeLoads = 2;
/// Lines that are fetched again come in bursts, so this share of their time on
/// the bus also holds the core up.
static constexpr double burstShare = 0.5;
/// Prefetches and the core's queues even out a burst of so many lines.
static constexpr double shortBurst = 64;
/// A prefetch makes more code, so it must save this share of the cycles.
static constexpr double leastSaving = 0.005;
/// Computing and memory traffic overlap, except for this share of the shorter.
static constexpr double unhidden = 0.3;
/// Prefetches run ahead by the latency and half as much again, for the queue.
static constexpr double prefetchLead = 1.5;
/// A prefetch along an inner loop is good enough if it covers this share.
static constexpr double ampleCoverage = 0.9;
/// When a burst of prefetches fills the queue of misses, the core stalls for
/// this share of the time that the queue takes.
static constexpr double queuedShare = 0.1;
/// Setting up a loop's pointers and its count, and leaving it.
static constexpr Work loopEntry{.scalar = 8};

namespace {

/// What a group touches in a box of points: some runs of bytes.
struct Footprint {
  double runs = 1, runBytes = 0, lines = 0;
  /// Whether each run begins and ends with a line.
  bool isAligned = false;
  /// The bytes of the first cache that it takes up. That can exceed its size:
  /// runs that lie a large power of two apart compete for a few sets.
  double occupancy = 0;
};

/// A box of points, and the loop that cuts it into the next.
struct Box {
  SmallVector<int64_t, 8> lengths;
  /// How many boxes like it there are, and the sum of their occupancies.
  double count = 1, occupancy = 0;
  unsigned dim = 0;
  int64_t step = 0;
  double trips = 1;
  SmallVector<Footprint, 4> footprints;
};

/// Counts the misses and waits of one plan. `boxes` holds all calls, one call,
/// and then one turn of each loop, outermost first.
class Traversal {
public:
  Traversal(ArrayRef<Group> groups, ArrayRef<Box> boxes, const CostModel &model)
      : groups(groups), boxes(boxes), model(model),
        levels(model.getMemory().getLevels()) {}

  /// The lines of a group that a cache lacks when they are first used, and when
  /// they are used again.
  double countFirstMisses(unsigned group, size_t cache) const;
  double countRepeatedMisses(unsigned group, size_t cache) const;
  /// The share of a group's first misses that come in long bursts. A walk down
  /// a narrow column misses every line, and the next few walks miss none.
  double getFirstBurstShare(unsigned group) const;
  /// The share of a group's missed lines that must be read.
  double getReadShare(unsigned group) const;
  /// What the core's own prefetcher sees of a group: runs of `length` lines
  /// along the loop of box `loop`. The length is 0 if it sees none.
  struct Streams {
    double length = 0;
    size_t loop = 0;
    bool isStrided = false;
  };
  /// `concurrent` is how many runs all groups read at once.
  Streams findStreams(unsigned group, double concurrent) const;
  /// The lines that the prefetcher brings into `cache` in vain, from beyond the
  /// end of each stream, as a share of the useful ones.
  double getOverrunShare(Streams streams, size_t cache) const;
  /// The cycles that the core would wait for all of `misses`.
  double countWaits(unsigned group, ArrayRef<double> misses,
                    double issueCycles) const;

  /// The cycles that `misses` take if as many as possible are under way at
  /// once.
  double countQueueCycles(ArrayRef<double> misses) const;
  struct Prefetch {
    int64_t ahead = 0;
    /// The share of the lines that it asks for in time.
    double coverage = 0;
  };
  Prefetch choosePrefetch(unsigned group, double latency, double cycles) const;
  double countPrefetches(unsigned group) const;

  const Footprint &getTile(unsigned group) const {
    return boxes.back().footprints[group];
  }

private:
  /// How much of a cache one box fills.
  double getDistance(size_t box, size_t cache) const;
  /// The bytes by which one turn of a box's loop moves the group.
  int64_t getAdvance(unsigned group, const Box &box) const {
    return box.trips > 1 ? box.step * groups[group].strides[box.dim] : 0;
  }

  ArrayRef<Group> groups;
  ArrayRef<Box> boxes;
  const CostModel &model;
  ArrayRef<lwk::LevelAttr> levels;
};

} // namespace

static Footprint measure(const Group &group, ArrayRef<int64_t> lengths,
                         int64_t wayBytes) {
  SmallVector<std::pair<int64_t, int64_t>, 8> repeats;
  if (group.count > 1)
    repeats.emplace_back(group.spacing, group.count);
  for (auto [stride, length] : llvm::zip(group.strides, lengths))
    if (stride && length > 1)
      repeats.emplace_back(std::abs(stride), length);
  llvm::sort(repeats);

  Footprint footprint{.runBytes = double(group.width)};
  int64_t pitch = 0;
  double atPitch = 1;
  // The number of distinct offsets within a way of the first cache at which
  // runs begin. All are multiples of `spread`.
  double places = 1;
  int64_t spread = wayBytes;
  auto placesAtPitch = [&] {
    return std::min(atPitch,
                    double(wayBytes) / double(std::gcd(pitch, wayBytes)));
  };
  for (auto [stride, count] : repeats) {
    if (!pitch && double(stride) < footprint.runBytes + cacheLineBytes) {
      footprint.runBytes += double(stride) * double(count - 1);
    } else if (pitch && stride % pitch == 0 &&
               double(stride) / double(pitch) <= atPitch) {
      // Windows overlap, so each further one adds only its own rows.
      atPitch += double(stride) / double(pitch) * double(count - 1);
    } else {
      places *= placesAtPitch();
      footprint.runs *= std::exchange(atPitch, double(count));
      pitch = stride;
      spread = std::gcd(spread, pitch);
    }
  }
  footprint.runs *= atPitch;

  // A run begins at some multiple of this, and so may reach into a line more.
  int64_t alignment =
      std::gcd(cacheLineBytes, int64_t(std::fmod(footprint.runBytes, 0x1p32)));
  for (int64_t stride : group.strides)
    if (double(std::abs(stride)) >= footprint.runBytes)
      alignment = std::gcd(alignment, stride);
  double runLines = (footprint.runBytes + double(cacheLineBytes - alignment)) /
                    cacheLineBytes;
  footprint.isAligned = alignment == cacheLineBytes;
  footprint.lines = footprint.runs * runLines;
  double ways = footprint.runs / std::min(places * placesAtPitch(),
                                          double(wayBytes) / double(spread));
  footprint.occupancy = std::max(footprint.lines * cacheLineBytes,
                                 ways >= 2 ? ways * double(wayBytes) : 0);
  return footprint;
}

double Traversal::getDistance(size_t box, size_t cache) const {
  if (cache == 0 || box == 1)
    return boxes[box].occupancy;
  // The outer caches see pages that the system has scattered over their sets.
  double lines = 0;
  for (const Footprint &footprint : boxes[box].footprints)
    lines += footprint.lines;
  return lines * cacheLineBytes;
}

double Traversal::countFirstMisses(unsigned group, size_t cache) const {
  return boxes.front().footprints[group].lines *
         CostModel::getMissShare(levels[cache], groups[group].firstDistance);
}

double Traversal::countRepeatedMisses(unsigned group, size_t cache) const {
  double lines = 0;
  for (size_t inner = 1; inner < boxes.size(); ++inner) {
    const Box &outer = boxes[inner - 1];
    double again = boxes[inner].count * boxes[inner].footprints[group].lines -
                   outer.count * outer.footprints[group].lines;
    lines += std::max(again, 0.0) *
             CostModel::getMissShare(levels[cache], getDistance(inner, cache));
  }
  return lines;
}

double Traversal::getFirstBurstShare(unsigned group) const {
  double share = 0;
  for (size_t index = 1; index + 1 < boxes.size(); ++index) {
    auto advance = double(std::abs(getAdvance(group, boxes[index])));
    const Footprint &turn = boxes[index + 1].footprints[group];
    if (advance > 0 && advance < cacheLineBytes &&
        turn.runBytes < cacheLineBytes && turn.runs > shortBurst)
      share = std::max(share, (1 - advance / cacheLineBytes) *
                                  (1 - shortBurst / turn.runs));
  }
  return share;
}

double Traversal::getReadShare(unsigned group) const {
  if (!groups[group].isStore)
    return 1;
  // The largest box whose lines are all merged at once.
  const Footprint *merged = &getTile(group);
  for (const Box &box : llvm::drop_begin(llvm::reverse(boxes))) {
    if (std::max(merged->runs, box.footprints[group].runs) > mergingLines)
      break;
    merged = &box.footprints[group];
  }
  return merged->isAligned ? 0
                           : std::min(2 * merged->runs / merged->lines, 1.0);
}

Traversal::Streams Traversal::findStreams(unsigned group,
                                          double concurrent) const {
  if (groups[group].isStore)
    return {};
  lwk::MemoryAttr memory = model.getMemory();
  size_t loop = boxes.size() - 1;
  while (loop > 0 && !getAdvance(group, boxes[loop]))
    --loop;
  auto advance = double(std::abs(getAdvance(group, boxes[loop])));
  bool hasRoom = concurrent <= double(memory.getStreams());
  bool jumps = advance >= getTile(group).runBytes + cacheLineBytes;
  if (jumps && !groups[group].isGather &&
      (advance > streamReach * cacheLineBytes
           ? memory.getLongStrides()
           : hasRoom && getTile(group).lines <= 1))
    return {boxes[loop].trips, loop, /*isStrided=*/true};
  if (!hasRoom)
    return {};

  // A stream lasts for as long as the loops only make its run longer.
  const Footprint *followed = &getTile(group);
  for (size_t outer = boxes.size() - 1; outer-- > 0;) {
    const Footprint &next = boxes[outer].footprints[group];
    if (next.runs > followed->runs ||
        (next.runs < followed->runs && followed->runBytes > cacheLineBytes))
      break;
    if (next.lines > followed->lines)
      loop = outer;
    followed = &next;
  }
  return {followed->lines / followed->runs, loop};
}

double Traversal::getOverrunShare(Streams streams, size_t cache) const {
  // The prefetcher starts after two steps, and runs ahead far enough to hide
  // the main memory's latency.
  double depth =
      cache == 0 ? streamReach
                 : double(levels.back().getLatency()) /
                       double(std::max<int64_t>(levels.back().getRead(), 1));
  double share = std::clamp(streams.length - 2, 0.0, depth) /
                 std::max(streams.length, 1.0);
  // The next block needs those lines, if they last until then.
  for (size_t outer = streams.loop; outer-- > 1;)
    if (boxes[outer].dim == boxes[streams.loop].dim)
      return share * CostModel::getMissShare(levels[cache],
                                             getDistance(outer + 1, cache));
  return share;
}

double Traversal::countWaits(unsigned group, ArrayRef<double> misses,
                             double issueCycles) const {
  // After a miss, the core goes on for a window of instructions. Further misses
  // within the window overlap with the first.
  lwk::MemoryAttr memory = model.getMemory();
  auto window = double(memory.getWindow());
  double hidden = model.getCycles({.scalar = window});
  double atOnce =
      std::clamp(std::max(hidden * misses.front() / issueCycles,
                          std::min(getTile(group).lines, closeLoads)),
                 1.0, double(memory.getMisses()));
  if (groups[group].isStore)
    atOnce = double(memory.getMisses());
  double waits = 0;
  for (auto [index, level] : llvm::enumerate(levels.drop_front())) {
    double served =
        misses[index] - (index + 1 < misses.size() ? misses[index + 1] : 0);
    waits += served * std::max(double(level.getLatency()) - hidden, 0.0);
  }
  return waits / atOnce;
}

double Traversal::countQueueCycles(ArrayRef<double> misses) const {
  double cycles = 0, before = 0;
  for (auto [lines, level] : llvm::zip(misses, levels.drop_front())) {
    auto latency = double(level.getLatency());
    cycles += lines * (latency - std::exchange(before, latency));
  }
  return cycles / double(model.getMemory().getMisses());
}

Traversal::Prefetch Traversal::choosePrefetch(unsigned group, double latency,
                                              double cycles) const {
  Prefetch best;
  for (size_t index = boxes.size() - 1; index-- > 1;) {
    const Box &box = boxes[index], &turn = boxes[index + 1];
    int64_t advance = getAdvance(group, box);
    if (!advance || !groups[group].isExact[box.dim])
      continue;
    double turns =
        std::max(std::ceil(prefetchLead * latency * turn.count / cycles),
                 std::ceil(cacheLineBytes / double(std::abs(advance))));
    // The last turns ask for what lies beyond the loop's end, which is right if
    // the loops around it go on from there.
    double trips = box.trips;
    for (const Box &outer : llvm::reverse(boxes.take_front(index))) {
      auto next = double(getAdvance(group, outer));
      if (std::abs(next - trips * double(advance)) < 1)
        trips *= outer.trips;
      else if (outer.trips > 1)
        break;
    }
    // The next strip gathers the rows that follow this one's.
    if (groups[group].isGather && index == 1)
      trips = double(boxes.front().lengths[box.dim]) / double(box.step);
    double coverage =
        std::max(1 - turns / trips, 0.0) *
        (1 - CostModel::getMissShare(levels.front(), turns * turn.occupancy));
    if (coverage > best.coverage)
      // An instruction can hold a long distance only in multiples of 8.
      best = {int64_t(turns) * advance / 8 * 8, coverage};
    // No prefetcher of the core finds the next row of a gather.
    if (best.coverage >= ampleCoverage && !groups[group].isGather)
      break;
  }
  return best;
}

double Traversal::countPrefetches(unsigned group) const {
  // Prefetches are hoisted out of the inner loops that do not move the group.
  size_t index = boxes.size() - 1;
  while (index > 0 && !getAdvance(group, boxes[index - 1]))
    --index;
  const Footprint &tile = getTile(group);
  return boxes[index].count * tile.runs *
         std::ceil(tile.runBytes / cacheLineBytes);
}

/// For each index of a gather, its table if it has one.
static SmallVector<std::optional<PositionTable>, 0> getTables(Access access) {
  return llvm::map_to_vector<0>(access.getIndices(), PositionTable::of);
}

static Group makeGroup(Access access, unsigned numDims) {
  Group group{.isStore = access.isStore(), .width = access.getElementBytes()};
  AffineMap map = access.getMap();
  group.isGather = map.getNumSymbols() > 0;
  LinearForm offset = access.getOffset();
  auto tables = getTables(access);
  bool isTabled =
      llvm::all_of(tables, [](const auto &table) { return bool(table); });
  for (auto [dim, step] : llvm::enumerate(offset.dims)) {
    // Indices from a table move by its mean slope.
    auto stride = double(step);
    for (auto [table, factor] : llvm::zip(tables, offset.symbols))
      if (table && dim < table->getPosition().dims.size())
        stride += double(table->getPosition().dims[dim] * factor) *
                  table->getMeanSlope();
    group.strides.push_back(std::llround(stride * double(group.width)));
    group.isExact.push_back(
        isTabled &&
        (access.isFlat() ||
         (access.getType().isLastDimUnitStride() &&
          llvm::none_of(map.getResults().drop_back(), [&](AffineExpr index) {
            return index.isFunctionOfDim(dim);
          }))));
  }
  group.strides.resize(numDims);
  group.isExact.resize(numDims);
  return group;
}

/// The constant part of an access's offset, in bytes. A table that selects
/// whole rows adds its mean.
static int64_t getStart(Access access) {
  LinearForm offset = access.getOffset();
  int64_t width = access.getElementBytes(), start = offset.constant;
  for (auto [table, factor] : llvm::zip(getTables(access), offset.symbols))
    if (table && std::abs(factor) * width >= cacheLineBytes)
      start += std::llround(table->getMean()) * factor;
  return start * width;
}

/// Whether two groups have the same strides. Those of gathers need only be
/// close, since the tables of neighbouring taps differ a little at their ends.
static bool moveAlike(const Group &a, const Group &b) {
  constexpr double slack = 0.05;
  return llvm::equal(a.strides, b.strides, [&](int64_t x, int64_t y) {
    return x == y || (a.isGather && b.isGather &&
                      double(std::abs(x - y)) <= slack * double(std::abs(x)));
  });
}

/// If `root` is a buffer between nests that run in strips, the bytes that one
/// strip touches. Otherwise 0.
static double getWorkingSet(Value root) {
  IntegerAttr bytes;
  if (auto argument = dyn_cast<BlockArgument>(root)) {
    if (auto kernel =
            dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp()))
      bytes = kernel.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(),
                                                   workingSetAttrName);
  } else {
    bytes =
        root.getDefiningOp()->getAttrOfType<IntegerAttr>(workingSetAttrName);
  }
  return bytes ? double(bytes.getInt()) : 0;
}

TrafficModel::TrafficModel(lwk::NestOp nest, const CostModel &model)
    : model(model), allExtents(guessSizes(getAllExtents(nest))),
      callExtents(allExtents), rank(nest.getRank()) {
  for (auto [dim, length] :
       llvm::zip(nest.getRangeDims(), nest.getUsualLengths()))
    if (ShapedType::isStatic(length))
      callExtents[dim] = std::min(length, allExtents[dim]);
  double allBytes = llvm::sum_of(llvm::make_second_range(getFootprints(nest)));

  SmallVector<Access> accesses = getAccesses(nest);
  auto constants = llvm::map_to_vector(accesses, getStart);
  auto order = llvm::to_vector(llvm::seq<unsigned>(accesses.size()));
  llvm::sort(order, [&](unsigned a, unsigned b) {
    return std::pair(constants[a], a) < std::pair(constants[b], b);
  });
  for (unsigned index : order) {
    Value root = accesses[index].getRoot();
    Group own = makeGroup(accesses[index], allExtents.size());
    auto getGap = [&](const Group &group) {
      return constants[index] - constants[group.accesses.back()];
    };
    Group *group = llvm::find_if(groups, [&](const Group &other) {
      return accesses[other.accesses.front()].getRoot() == root &&
             other.isStore == own.isStore && moveAlike(other, own) &&
             (other.count == 1 || getGap(other) == 0 ||
              getGap(other) == other.spacing);
    });
    if (group == groups.end()) {
      double rolling = getWorkingSet(root);
      stripBytes = std::max(stripBytes, rolling);
      own.firstDistance = rolling > 0 ? rolling : allBytes;
      group = &groups.emplace_back(std::move(own));
    } else if (int64_t gap = getGap(*group)) {
      group->spacing = gap;
      ++group->count;
    }
    group->accesses.push_back(index);
  }
}

bool TrafficModel::leavesFirstCache() const {
  return llvm::any_of(groups, [&](const Group &group) {
    return group.firstDistance > model.getNearCacheBytes();
  });
}

TrafficModel::Estimate TrafficModel::estimate(const Plan &plan,
                                              double issueCycles) const {
  ArrayRef<lwk::LevelAttr> levels = model.getMemory().getLevels();
  int64_t wayBytes = std::max<int64_t>(
      levels.front().getBytes() / levels.front().getWays(), 1);

  // All calls, one call, and then one turn of each loop.
  SmallVector<Box, 8> boxes(2);
  boxes[0].lengths.assign(allExtents);
  boxes[1].lengths.assign(callExtents);
  boxes[1].count = countPoints(allExtents) / countPoints(callExtents);
  auto cut = [&](unsigned dim, int64_t step) {
    Box &box = boxes.back();
    if (step >= box.lengths[dim])
      return;
    box.dim = dim;
    box.step = step;
    box.trips = double(box.lengths[dim]) / double(step);
    Box turn{box.lengths, box.count * box.trips};
    turn.lengths[dim] = step;
    // `issueCycles` covers the turns of this loop, but not entering it.
    if (dim < rank)
      issueCycles += model.getCycles(loopEntry) * box.count;
    boxes.push_back(std::move(turn));
  };
  for (const Plan::Loop &loop : plan.loops)
    cut(loop.dim, loop.step);
  for (auto [index, step] : llvm::enumerate(plan.reductionSteps))
    cut(rank + index, step);
  for (Box &box : boxes) {
    for (const Group &group : groups) {
      box.footprints.push_back(measure(group, box.lengths, wayBytes));
      box.occupancy += box.footprints.back().occupancy;
    }
  }
  boxes[1].occupancy = std::max(boxes[1].occupancy, stripBytes);
  Traversal traversal(groups, boxes, model);

  // What is nearly always in the first cache leaves the prefetcher alone.
  constexpr double rarely = 0.01;
  double concurrent = 0;
  for (auto [index, group] : llvm::enumerate(groups))
    if (!group.isStore && traversal.countFirstMisses(index, 0) +
                                  traversal.countRepeatedMisses(index, 0) >
                              rarely * traversal.countPrefetches(index))
      concurrent += traversal.getTile(index).runs;

  SmallVector<SmallVector<double, 4>> reads(groups.size());
  SmallVector<Traversal::Streams> streams;
  SmallVector<double> buses(levels.size() - 1);
  double waits = 0;
  for (auto [index, group] : llvm::enumerate(groups)) {
    streams.push_back(traversal.findStreams(index, concurrent));
    double readShare = traversal.getReadShare(index);
    for (auto [cache, bus, level] :
         llvm::enumerate(buses, levels.drop_front())) {
      double again = traversal.countRepeatedMisses(index, cache);
      double first = traversal.countFirstMisses(index, cache);
      double lines = first + again;
      double perLine = readShare * double(level.getRead()) +
                       (group.isStore ? double(level.getWrite()) : 0);
      bus += lines * perLine *
             (1 + traversal.getOverrunShare(streams.back(), cache));
      waits += burstShare * perLine *
               (again + first * traversal.getFirstBurstShare(index));
      reads[index].push_back(lines * readShare);
    }
  }

  double bus = *llvm::max_element(buses);
  Estimate result;
  double unprefetched = std::max({issueCycles, bus, 1.0});
  for (auto [index, group, lines] : llvm::enumerate(groups, reads)) {
    double start = streams[index].isStrided ? jumpStart : runStart;
    double own = start / std::max(streams[index].length, start) *
                 traversal.countWaits(index, lines, std::max(issueCycles, 1.0));
    double price =
        model.getCycles({.halfLoads = traversal.countPrefetches(index)});
    double worthwhile = price + leastSaving * unprefetched;
    if (own > worthwhile) {
      // The furthest level that serves a tenth of the lines sets the pace.
      size_t level = 1;
      while (level < lines.size() && 10 * lines[level] > lines.front())
        ++level;
      auto [ahead, coverage] = traversal.choosePrefetch(
          index, double(levels[level].getLatency()), unprefetched);
      if (own * coverage > worthwhile) {
        own *= 1 - coverage;
        // A tile that asks for many lines at once fills the queue of misses.
        if (group.isStore && traversal.getTile(index).runs > mergingLines)
          own += queuedShare * traversal.countQueueCycles(lines);
        issueCycles += price;
        for (unsigned access : group.accesses)
          result.prefetches.push_back({access, ahead});
      }
    }
    waits += own;
  }
  // The core's waits overlap with the time on the bus.
  double busy = issueCycles + waits;
  result.cycles = std::max(busy, bus) + unhidden * std::min(issueCycles, bus);
  return result;
}
