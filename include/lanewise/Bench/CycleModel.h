//===- CycleModel.h - The cycles that a call takes on a board ---*- C++ -*-===//
//
// The model is shown the same call twice: each block of instructions as it
// runs, and each address that the block touches.
//
// 1. The rehearsal warms the caches. Samples of its instructions are scheduled
//    on the core's pipeline, which gives each block a speed if all loads hit.
// 2. The second call is timed. Each block takes its time, and the caches, the
//    prefetcher and the buses add the cycles for which the core waits.
//
// docs/performance.md says what is left out.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_CYCLEMODEL_H
#define LANEWISE_BENCH_CYCLEMODEL_H

#include "lanewise/Bench/Board.h"
#include "lanewise/Bench/InstructionLog.h"

#include "llvm/Support/Error.h"

#include <memory>

namespace lanewise {

/// AArch64 instructions that run one after the other; only the last may branch.
struct CodeBlock {
  /// The blocks of a program are numbered from zero.
  uint32_t number = 0;
  uint64_t address = 0;
  std::vector<uint32_t> words;
};

struct ModelledCycles {
  uint64_t instructions = 0;
  uint64_t cycles = 0;
  /// Those of `cycles` in which the core waits for memory.
  uint64_t stalledCycles = 0;
  /// Read from or written to each of the board's levels after L1.
  std::vector<uint64_t> bytesMoved;
  /// Whether the pipeline saw only samples of the instructions.
  bool sampled = false;

  ModelledCycles &operator+=(const ModelledCycles &other);
};

class CycleModel {
public:
  /// The call is accounted for in `parts` parts, and begins in the first.
  explicit CycleModel(const Board &board, size_t parts = 1);
  ~CycleModel();

  /// What follows counts toward `part`, which may have been entered before.
  void enterPart(size_t part);
  /// `block` must live until the rehearsal or the call has ended.
  void run(const CodeBlock &block);

  /// An access by instruction `index` of the block that was last passed to
  /// `run`.
  void load(unsigned index, uint64_t address, uint64_t bytes);
  void store(unsigned index, uint64_t address, uint64_t bytes);
  /// `level` is 0 for L1.
  void prefetch(unsigned index, uint64_t address, unsigned level);

  /// Fails on an instruction that the core's model lacks.
  llvm::Error endRehearsal();
  /// Ends the timed call, and returns the cost of each part.
  std::vector<ModelledCycles> finish();

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace lanewise

#endif // LANEWISE_BENCH_CYCLEMODEL_H
