//===- CycleModel.cpp - The cycles that a call takes on a board -----------===//

#include "lanewise/Bench/CycleModel.h"

#include "Memory.h"
#include "Sampler.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;

namespace lanewise {

ModelledCycles &ModelledCycles::operator+=(const ModelledCycles &other) {
  instructions += other.instructions;
  cycles += other.cycles;
  stalledCycles += other.stalledCycles;
  bytesMoved.resize(other.bytesMoved.size());
  for (auto [sum, bytes] : zip_equal(bytesMoved, other.bytesMoved))
    sum += bytes;
  sampled |= other.sampled;
  return *this;
}

struct CycleModel::State {
  struct BlockState {
    /// For each instruction, if every load hits. Unknown if no sample held it.
    std::optional<double> cycles;
    /// Each instruction's stride detector.
    std::vector<PrefetchStream> streams;
  };
  /// Accesses of one kind that follow each other in a line count as one.
  struct Access {
    unsigned index;
    uint64_t address, bytes;
    bool isStore;
  };

  State(const Board &board, size_t parts)
      : board(board), memory(board), samplers(parts), costs(parts),
        partCycles(parts, 1), charged(readCounters()) {}

  BlockState &getState(uint32_t block) {
    if (block >= blocks.size())
      blocks.resize(block + 1);
    return blocks[block];
  }
  void advanceTo(unsigned index) { memory.advance(executed + index, cycles); }
  void access(unsigned index, uint64_t address, uint64_t bytes, bool isStore);
  void flushAccess();
  void endBlock();
  ModelledCycles readCounters() const;
  void chargePart();

  const Board &board;
  Memory memory;
  bool isRehearsal = true;
  std::vector<BlockState> blocks;

  size_t part = 0;
  std::vector<Sampler> samplers;
  std::vector<ModelledCycles> costs;
  /// The mean cycles of an instruction in each part.
  std::vector<double> partCycles;

  const CodeBlock *running = nullptr;
  /// The instructions before the running block, and its cycles for each.
  uint64_t executed = 0;
  double cycles = 1;
  std::optional<Access> held;
  /// The counters when a part was last charged.
  ModelledCycles charged;
};

void CycleModel::State::flushAccess() {
  if (!held)
    return;
  advanceTo(held->index);
  if (held->isStore)
    memory.store(held->address / lineBytes, held->bytes);
  else
    memory.load(held->address, blocks[running->number].streams[held->index]);
  held.reset();
}

void CycleModel::State::access(unsigned index, uint64_t address, uint64_t bytes,
                               bool isStore) {
  while (bytes) {
    uint64_t inLine = std::min(bytes, lineBytes - address % lineBytes);
    if (!held || held->isStore != isStore ||
        held->address / lineBytes != address / lineBytes) {
      flushAccess();
      held = {index, address, 0, isStore};
    }
    held->bytes += inLine;
    address += inLine;
    bytes -= inLine;
  }
}

void CycleModel::State::endBlock() {
  if (!running)
    return;
  flushAccess();
  advanceTo(running->words.size());
  executed += running->words.size();
  running = nullptr;
}

ModelledCycles CycleModel::State::readCounters() const {
  ModelledCycles counters;
  counters.instructions = executed;
  counters.cycles = std::llround(memory.getTime());
  counters.stalledCycles = std::llround(memory.getStalledCycles());
  for (const Cache &level : memory.getLevels().drop_front())
    counters.bytesMoved.push_back(level.getBytesMoved());
  return counters;
}

void CycleModel::State::chargePart() {
  ModelledCycles since = readCounters();
  ModelledCycles before = std::exchange(charged, since);
  since.instructions -= before.instructions;
  since.cycles -= before.cycles;
  since.stalledCycles -= before.stalledCycles;
  for (auto [bytes, earlier] : zip_equal(since.bytesMoved, before.bytesMoved))
    bytes -= earlier;
  costs[part] += since;
}

CycleModel::CycleModel(const Board &board, size_t parts)
    : state(std::make_unique<State>(board, parts)) {}

CycleModel::~CycleModel() = default;

void CycleModel::enterPart(size_t part) {
  state->endBlock();
  state->chargePart();
  state->part = part;
}

void CycleModel::run(const CodeBlock &block) {
  bool isRepeated = state->running == &block;
  state->endBlock();
  state->running = &block;
  if (state->isRehearsal)
    state->samplers[state->part].add(block);
  if (isRepeated)
    return;

  State::BlockState &known = state->getState(block.number);
  known.streams.resize(block.words.size());
  state->cycles = known.cycles.value_or(state->partCycles[state->part]);
  uint64_t end = block.address + sizeof(uint32_t) * block.words.size();
  for (uint64_t line = block.address / lineBytes; line * lineBytes < end;
       ++line)
    state->memory.execute(line);
}

void CycleModel::load(unsigned index, uint64_t address, uint64_t bytes) {
  state->access(index, address, bytes, /*isStore=*/false);
}

void CycleModel::store(unsigned index, uint64_t address, uint64_t bytes) {
  state->access(index, address, bytes, /*isStore=*/true);
}

void CycleModel::prefetch(unsigned index, uint64_t address, unsigned level) {
  state->flushAccess();
  state->advanceTo(index);
  state->memory.prefetch(address / lineBytes, level);
}

/// What the caches hold does not depend on the time of an access, so it does
/// not matter that the rehearsal ran before the blocks' speeds were known.
Error CycleModel::endRehearsal() {
  state->endBlock();
  std::unique_ptr<Pipeline> pipeline =
      state->board.pipeline == Board::Pipeline::OutOfOrder
          ? createOutOfOrderPipeline(state->board)
          : createInOrderPipeline(state->board);
  BlockTallies tallies;
  for (auto [sampler, cost] : zip_equal(state->samplers, state->costs)) {
    cost = {.bytesMoved = std::vector<uint64_t>(state->board.levels.size() - 1),
            .sampled = !sampler.isShort(state->samplers.size())};
    if (Error error = cost.sampled ? sampler.scheduleSamples(
                                         *pipeline, state->executed, tallies)
                                   : sampler.scheduleWhole(*pipeline, tallies))
      return error;
  }
  for (auto [number, tally] : tallies.blocks)
    state->getState(number).cycles = tally.getCyclesPerInstruction();
  for (auto [cycles, tally] : zip_equal(state->partCycles, tallies.parts))
    cycles = tally.getCyclesPerInstruction();

  state->samplers.clear();
  state->isRehearsal = false;
  state->memory.rest();
  state->charged = state->readCounters();
  state->part = 0;
  return Error::success();
}

std::vector<ModelledCycles> CycleModel::finish() {
  state->endBlock();
  state->memory.drain();
  state->chargePart();
  return state->costs;
}

} // namespace lanewise
