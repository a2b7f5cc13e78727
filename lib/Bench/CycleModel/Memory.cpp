//===- Memory.cpp - One core's caches, prefetcher and buses ---------------===//

#include "Memory.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace lanewise {

static constexpr uint64_t linesPerPage = 64;
/// Lines that stores may be filling at once, without their being read first.
static constexpr size_t mostOpenLines = 4;
/// The longest stride, in lines, of a stream that is found by its addresses.
static constexpr int64_t streamReach = 4;
static constexpr uint64_t codeLinesAhead = 2;

static double getCyclesPerLine(double gigabytes, double gigahertz) {
  return gigabytes ? lineBytes * gigahertz / gigabytes : 0;
}

Cache::Cache(const MemoryLevel &level, double gigahertz, bool isPhysical)
    : sets(level.kibibytes * 1024 / lineBytes / level.ways), ways(level.ways),
      evictsAtRandom(level.evictsAtRandom), isPhysical(isPhysical),
      latency(level.nanoseconds * gigahertz),
      readCycles(getCyclesPerLine(level.readGigabytes, gigahertz)),
      writeCycles(getCyclesPerLine(level.writeGigabytes, gigahertz)),
      lines(sets * ways) {
  assert((isDRAM() || isPowerOf2_64(sets)) && "a set is chosen by a mask");
}

MutableArrayRef<Cache::Line> Cache::getSet(uint64_t number) {
  if (isPhysical) // A multiplicative hash stands for the page table.
    number += (number / linesPerPage * 0x9E3779B97F4A7C15 >> 40) * linesPerPage;
  return {&lines[(number & (sets - 1)) * ways], ways};
}

Cache::Line *Cache::find(uint64_t number) {
  for (Line &line : getSet(number)) {
    if (line.number == number) {
      line.lastUse = ++uses;
      return &line;
    }
  }
  return nullptr;
}

Cache::Line &Cache::chooseVictim(uint64_t number) {
  MutableArrayRef<Line> set = getSet(number);
  Line &oldest = *std::ranges::min_element(set, {}, &Line::lastUse);
  if (!evictsAtRandom || !oldest.lastUse)
    return oldest;
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return set[(seed >> 33) % ways];
}

Cache::Line &Cache::replace(Line &victim, uint64_t number, double ready) {
  return victim = {number, ready, ++uses};
}

double Cache::occupyBus(double time, double cycles) {
  double start = std::max(time, busyUntil);
  busyUntil = start + cycles;
  bytesMoved += lineBytes;
  return start;
}

Memory::Memory(const Board &board)
    : board(board),
      code(board.instructionCache, board.gigahertz, /*isPhysical=*/false),
      missSlots(board.openMisses), streams(board.prefetcher.streams) {
  for (auto [index, level] : enumerate(board.levels))
    levels.emplace_back(level, board.gigahertz, /*isPhysical=*/index > 0);
}

void Memory::moveTo(uint64_t count, double cycles) {
  now += double(count - instruction) * cycles;
  instruction = count;
}

void Memory::waitUntil(double time) {
  if (time > now) {
    stalled += time - now;
    now = time;
  }
}

void Memory::advance(uint64_t count, double cycles) {
  for (; !waits.empty() && waits.front().instruction <= count;
       waits.pop_front()) {
    moveTo(waits.front().instruction, cycles);
    waitUntil(waits.front().ready);
  }
  moveTo(count, cycles);
}

void Memory::drain() {
  for (; !waits.empty(); waits.pop_front())
    waitUntil(waits.front().ready);
}

void Memory::rest() {
  drain();
  for (const Cache &level : levels)
    now = std::max(now, level.getBusyUntil() + level.getLatency());
  now = std::max(now, *max_element(missSlots));
}

void Memory::execute(uint64_t number) {
  Cache::Line *line = code.find(number);
  if (line && !line->prefetched)
    return;
  if (!line)
    line = &fetchCode(number);
  line->prefetched = false;
  double ready = line->ready;
  for (uint64_t next = number + 1; next <= number + codeLinesAhead; ++next)
    if (!code.find(next))
      fetchCode(next).prefetched = true;
  waitUntil(ready);
}

void Memory::load(uint64_t address, PrefetchStream &own) {
  uint64_t number = address / lineBytes;
  Cache::Line *line = levels.front().find(number);
  bool trains = !line || line->prefetched;
  if (!line)
    line = &install(0, number, miss(number));
  line->prefetched = false;
  if (line->ready > now)
    waits.push_back({instruction + board.loadWindow, line->ready});
  if (trains)
    train(address, own);
}

/// A line that is written whole, soon after its first store, is never read.
void Memory::store(uint64_t number, int64_t bytes) {
  Cache::Line *line = levels.front().find(number);
  if (!line) {
    line = &install(0, number, now);
    openLines.push_back({number, 0});
    // The write buffers hold as much as moves during one trip to the DRAM.
    for (const Cache &level : levels)
      waitUntil(level.getBusyUntil() - levels.back().getLatency());
  }
  line->dirty = true;

  auto open = std::ranges::find(openLines, number, &OpenLine::number);
  if (open != openLines.end() && (open->bytes += bytes) >= lineBytes)
    openLines.erase(open);
  if (openLines.size() > mostOpenLines) {
    waits.push_back({instruction + board.loadWindow, missSlots[nextMissSlot]});
    miss(openLines.front().number);
    openLines.erase(openLines.begin());
  }
}

void Memory::prefetch(uint64_t number, size_t level) {
  level = std::min(level, levels.size() - 2);
  if (!levels[level].find(number))
    install(level, number, fetch(level + 1, number)).prefetched = true;
}

double Memory::fetch(size_t level, uint64_t number) {
  Cache &cache = levels[level];
  double ready = cache.read(now);
  if (cache.isDRAM())
    return ready;
  Cache::Line *line = cache.find(number);
  if (!line)
    line = &install(level, number, fetch(level + 1, number));
  return std::max(ready, line->ready);
}

/// As `fetch` for L1, where a miss must wait for a slot.
double Memory::miss(uint64_t number) {
  Cache *holder = &levels[1];
  while (!holder->isDRAM() && !holder->find(number))
    ++holder;
  double &slot = missSlots[nextMissSlot];
  nextMissSlot = (nextMissSlot + 1) % missSlots.size();
  return slot = std::max(fetch(1, number), slot + holder->getLatency());
}

Cache::Line &Memory::fetchCode(uint64_t number) {
  return code.replace(code.chooseVictim(number), number, fetch(1, number));
}

Cache::Line &Memory::install(size_t level, uint64_t number, double ready) {
  Cache::Line &victim = levels[level].chooseVictim(number);
  if (victim.dirty)
    writeBack(level + 1, victim.number);
  return levels[level].replace(victim, number, ready);
}

void Memory::writeBack(size_t level, uint64_t number) {
  Cache &cache = levels[level];
  cache.write(now);
  if (cache.isDRAM())
    return;
  Cache::Line *line = cache.find(number);
  (line ? *line : install(level, number, now)).dirty = true;
}

/// Gives the address to the instruction's own detector if the stride is long,
/// and otherwise to the stream that it continues best, or to a new one.
void Memory::train(int64_t address, PrefetchStream &own) {
  constexpr int64_t reach = streamReach * lineBytes;
  if (board.prefetcher.followsInstructions &&
      std::abs(address - own.last) > reach) {
    follow(own, address);
    if (own.confirmed)
      return;
  }
  own.last = address;
  address -= address % lineBytes;

  auto getSurprise = [&](const PrefetchStream &stream) {
    return std::abs(address - stream.last - stream.stride);
  };
  PrefetchStream *best = nullptr;
  for (PrefetchStream &stream : streams)
    if (std::abs(address - stream.last) <= reach &&
        (!best || getSurprise(stream) < getSurprise(*best)))
      best = &stream;
  if (best) {
    follow(*best, address);
  } else {
    best = &*std::ranges::min_element(streams, {}, &PrefetchStream::lastUse);
    *best = {address};
  }
  best->lastUse = ++trainings;
}

/// Two equal strides confirm a stream. The prefetcher then gets one step
/// further ahead with each access, up to its limit.
void Memory::follow(PrefetchStream &stream, int64_t address) {
  int64_t delta = address - stream.last;
  if (delta == 0)
    return;
  int64_t steps =
      stream.stride && delta % stream.stride == 0 ? delta / stream.stride : 0;
  if (steps < 1 || steps > (stream.confirmed ? streamReach : 1)) {
    stream = {address, delta};
    return;
  }
  stream.last = address;
  stream.confirmed = true;

  auto runAhead = [&](int64_t &ahead, int64_t most, size_t level) {
    for (int64_t i = 0; i <= steps && ahead < most; ++i)
      prefetch((address + ++ahead * stream.stride) / lineBytes, level);
  };
  stream.nearSteps = std::max<int64_t>(stream.nearSteps - steps, 0);
  runAhead(stream.nearSteps, board.prefetcher.nearSteps, 0);
  stream.farSteps = std::max(stream.farSteps - steps, stream.nearSteps);
  runAhead(stream.farSteps, board.prefetcher.farSteps, 1);
}

} // namespace lanewise
