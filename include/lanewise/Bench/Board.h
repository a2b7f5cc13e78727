//===- Board.h - The machines that the cycle model knows --------*- C++ -*-===//
//
// These facts are kept apart from the code generator's on purpose: a mistake
// there must show in the model's figures, and not cancel out.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_BOARD_H
#define LANEWISE_BENCH_BOARD_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/JSON.h"

#include <vector>

namespace lanewise {

/// A cache, or the DRAM, and the bus that leads from it toward the core.
struct MemoryLevel {
  llvm::StringRef name;
  /// Zero for the DRAM.
  uint64_t kibibytes = 0;
  unsigned ways = 1;
  /// Otherwise the line that was used least recently goes.
  bool evictsAtRandom = false;
  /// How much longer a hit takes here than in L1.
  double nanoseconds = 0;
  /// Per second. Reads and writes share the bus.
  double readGigabytes = 0, writeGigabytes = 0;
};

/// The hardware prefetcher, which follows loads at a constant stride.
struct Prefetcher {
  /// How many streams it tells apart by address. Their strides are short.
  unsigned streams = 0;
  /// Whether each load instruction also has a detector for longer strides.
  bool followsInstructions = false;
  /// How many steps it runs ahead into L1, and into the next level.
  int nearSteps = 0, farSteps = 0;
};

/// One core of a particular chip, running alone.
struct Board {
  enum class Pipeline { CortexA53, CortexA55, OutOfOrder };

  /// The most that the core can do in a cycle. A vector pipe does 4
  /// multiply-adds with `fmla`, 8 with `smlal`, 16 with `sdot` and 32 with
  /// `smmla`.
  struct Peak {
    unsigned loadedBytes, storedBytes, floatMultiplyAdds, byteMultiplyAdds;
  };

  /// The core, as `--core` spells it.
  llvm::StringRef core;
  llvm::StringRef name;
  double gigahertz = 0;
  Peak peak = {};

  Pipeline pipeline = Pipeline::OutOfOrder;
  /// For a core that runs out of order: the CPU whose scheduling model in LLVM
  /// stands for it, and the instructions that it dispatches in a cycle.
  llvm::StringRef schedulingModel;
  unsigned width = 0;

  MemoryLevel instructionCache;
  /// The L1 data cache first, and the DRAM last.
  std::vector<MemoryLevel> levels;
  /// The instructions that can follow a load before the core waits for it.
  unsigned loadWindow = 0;
  /// The L1 misses that can be under way at once, prefetches apart.
  unsigned openMisses = 0;
  Prefetcher prefetcher;
};

/// Its names, its clock, and the size and buses of each level.
llvm::json::Value toJSON(const Board &board);

llvm::ArrayRef<Board> getBoards();

/// The board with this core, or else the one whose core is most like it. `cpu`
/// must be an AArch64 CPU name of LLVM's.
const Board &getNearestBoard(llvm::StringRef cpu);

} // namespace lanewise

#endif // LANEWISE_BENCH_BOARD_H
