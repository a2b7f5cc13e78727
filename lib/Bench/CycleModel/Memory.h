//===- Memory.h - One core's caches, prefetcher and buses -------*- C++ -*-===//
//
// The model is told each access at the time at which a core that always hits
// would make it, and adds the cycles for which a real one would wait. Times are
// in cycles. A line is known by its number, which is its address over its size.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_CYCLEMODEL_MEMORY_H
#define LANEWISE_BENCH_CYCLEMODEL_MEMORY_H

#include "lanewise/Bench/Board.h"

#include <deque>

namespace lanewise {

constexpr int64_t lineBytes = 64;

/// The state of a `MemoryLevel`: its lines, and its bus.
class Cache {
public:
  struct Line {
    uint64_t number = UINT64_MAX;
    /// When its data arrives.
    double ready = 0;
    uint64_t lastUse = 0;
    bool dirty = false;
    /// Whether it was fetched ahead, and has not been used since.
    bool prefetched = false;
  };

  /// `isPhysical` says that it sees pages where the system has scattered them.
  Cache(const MemoryLevel &level, double gigahertz, bool isPhysical);

  bool isDRAM() const { return lines.empty(); }
  /// Counts as a use of the line. Null if it is not here.
  Line *find(uint64_t number);
  /// The line that would make room for `number`.
  Line &chooseVictim(uint64_t number);
  Line &replace(Line &victim, uint64_t number, double ready);

  /// Each moves a line over the bus. A read returns when the line arrives.
  double read(double time) { return occupyBus(time, readCycles) + latency; }
  void write(double time) { occupyBus(time, writeCycles); }

  double getLatency() const { return latency; }
  double getBusyUntil() const { return busyUntil; }
  uint64_t getBytesMoved() const { return bytesMoved; }

private:
  llvm::MutableArrayRef<Line> getSet(uint64_t number);
  double occupyBus(double time, double cycles);

  uint64_t sets, ways;
  bool evictsAtRandom, isPhysical;
  double latency, readCycles, writeCycles;
  std::vector<Line> lines;
  double busyUntil = 0;
  uint64_t bytesMoved = 0, uses = 0, seed = 1;
};

/// Addresses at a constant stride, which the prefetcher follows.
struct PrefetchStream {
  int64_t last = 0, stride = 0;
  /// How many steps have been fetched ahead into L1, and into the next level.
  int64_t nearSteps = 0, farSteps = 0;
  bool confirmed = false;
  uint64_t lastUse = 0;
};

class Memory {
public:
  explicit Memory(const Board &board);

  /// The core reaches instruction number `count`, at `cycles` for each.
  void advance(uint64_t count, double cycles);

  void execute(uint64_t line);
  /// `own` is the state of the instruction's own stride detector.
  void load(uint64_t address, PrefetchStream &own);
  void store(uint64_t line, int64_t bytes);
  void prefetch(uint64_t line, size_t level);

  /// Waits for the loads that are under way.
  void drain();
  /// Lets time pass until all else that is under way has ended.
  void rest();

  double getTime() const { return now; }
  double getStalledCycles() const { return stalled; }
  llvm::ArrayRef<Cache> getLevels() const { return levels; }

private:
  /// The core cannot pass `instruction` before `ready`.
  struct Wait {
    uint64_t instruction;
    double ready;
  };
  /// A line that missed on a store, and of which so many bytes are written.
  struct OpenLine {
    uint64_t number;
    int64_t bytes;
  };

  void moveTo(uint64_t count, double cycles);
  void waitUntil(double time);

  /// Each returns when the line arrives.
  double fetch(size_t level, uint64_t number);
  double miss(uint64_t number);
  Cache::Line &fetchCode(uint64_t number);
  Cache::Line &install(size_t level, uint64_t number, double ready);
  void writeBack(size_t level, uint64_t number);

  void train(int64_t address, PrefetchStream &own);
  void follow(PrefetchStream &stream, int64_t address);

  const Board &board;
  Cache code;
  std::vector<Cache> levels;
  uint64_t instruction = 0;
  double now = 0, stalled = 0;
  std::deque<Wait> waits;
  std::vector<OpenLine> openLines;
  /// When each of the slots for L1 misses is free. They are used in turn.
  std::vector<double> missSlots;
  size_t nextMissSlot = 0;
  std::vector<PrefetchStream> streams;
  uint64_t trainings = 0;
};

} // namespace lanewise

#endif // LANEWISE_BENCH_CYCLEMODEL_MEMORY_H
