//===- Instrument.h - Makes a program write its own trace -------*- C++ -*-===//
//
// The program gets a copy of each function, in which every block first records
// its number, and every load, store and prefetch its address. So the trace
// needs nothing of QEMU but to run the program: no log, and no plugin.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_INSTRUMENT_H
#define LANEWISE_BENCH_INSTRUMENT_H

#include "lanewise/Bench/CycleModel.h"
#include "lanewise/Runner/Linker.h"

namespace lanewise {

struct TracedAccess {
  enum class Kind { Load, Store, Prefetch };

  Kind kind;
  /// Of the instruction, within its block.
  unsigned index;
  /// What must be added to the address in the trace.
  int64_t offset = 0;
  unsigned bytes = 0;
  /// The cache that a prefetch fills; 0 is L1.
  unsigned level = 0;
};

/// A block of the original code. Each time that it runs, the trace gets a
/// 64-bit word with its number, and then one for each of its accesses.
struct TracedBlock {
  CodeBlock code;
  /// The part of the call that a marker before the block begins.
  std::optional<size_t> part;
  std::vector<TracedAccess> accesses;
};

/// How much deeper the instrumented code takes the stack.
constexpr uint64_t instrumentStackBytes = 48;

/// Makes the call of the function `entry` write its trace to the descriptor
/// `file`, and returns the blocks by their numbers.
llvm::Expected<std::vector<TracedBlock>>
instrument(ProgramImage &program, llvm::StringRef entry, int file);

} // namespace lanewise

#endif // LANEWISE_BENCH_INSTRUMENT_H
