//===- Sampler.h - Finds each block's speed from samples --------*- C++ -*-===//
//
// Scheduling takes microseconds an instruction, and a model has up to 10^9. So
// the instructions are cut into windows, a few of which are scheduled. A block
// gets the mean speed that it had in them.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_CYCLEMODEL_SAMPLER_H
#define LANEWISE_BENCH_CYCLEMODEL_SAMPLER_H

#include "Pipeline.h"
#include "lanewise/Bench/CycleModel.h"

#include "llvm/ADT/DenseMap.h"

#include <random>

namespace lanewise {

/// Cycles and the instructions that took them, both scaled to the whole call.
struct Tally {
  double cycles = 0, instructions = 0;

  double getCyclesPerInstruction() const {
    return instructions ? cycles / instructions : 1;
  }
};

struct BlockTallies {
  /// By the block's number.
  llvm::DenseMap<uint32_t, Tally> blocks;
  /// Of each part of the call, for its blocks that no sample holds.
  std::vector<Tally> parts;
};

/// Keeps evenly spread windows of the instructions of one part of a call.
class Sampler {
public:
  void add(const CodeBlock &block);

  /// Whether it is short enough to schedule whole, as one of `parts` parts.
  bool isShort(size_t parts) const;
  /// Each schedules instructions, and appends one part to `tallies`. The
  /// samples are this part's share of those for `callInstructions`.
  llvm::Error scheduleWhole(Pipeline &pipeline, BlockTallies &tallies) const;
  llvm::Error scheduleSamples(Pipeline &pipeline, uint64_t callInstructions,
                              BlockTallies &tallies) const;

  using Window = std::vector<const CodeBlock *>;

private:
  void startWindow();

  std::vector<Window> windows;
  uint64_t instructions = 0;
  /// Of each `period` windows the one at `drawn` is kept. It is drawn at random
  /// so as not to fall in step with a loop, but the same in every run.
  uint64_t period = 1, position = 0, drawn = 0;
  std::minstd_rand random;
  bool isKept = false;
  uint64_t leftInWindow = 0;
};

} // namespace lanewise

#endif // LANEWISE_BENCH_CYCLEMODEL_SAMPLER_H
