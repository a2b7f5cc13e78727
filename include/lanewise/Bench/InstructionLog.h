//===- InstructionLog.h - Cycles of any program, if all hits ----*- C++ -*-===//
//
// QEMU's log has no addresses, so this sees only the cycle model's pipeline. It
// serves the `lanewise-cycles` command; `lanewise bench` uses Trace.h.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_INSTRUCTIONLOG_H
#define LANEWISE_BENCH_INSTRUCTIONLOG_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <deque>
#include <string>
#include <vector>

namespace lanewise {

struct ModelledCycles;

/// AArch64 instructions that ran one after the other; only the last may branch.
using Stretch = llvm::ArrayRef<uint32_t>;
/// A part of a program's run.
using Path = llvm::ArrayRef<Stretch>;

uint64_t countInstructions(Path path);

/// What a program executed between each `hint #126` and the next `hint #127`.
struct Trace {
  /// `runEmulator` must run the program under QEMU with the given arguments.
  static llvm::Expected<Trace>
  record(llvm::function_ref<llvm::Error(std::vector<std::string>)> runEmulator);

  Trace() = default;
  Trace(Trace &&) = default;

  /// Never empty.
  std::vector<std::vector<Stretch>> regions;
  /// Owns the instructions.
  std::deque<std::vector<uint32_t>> code;
};

/// Cuts `call`, which is one call of a function, after each return to the call
/// depth `callerDepth`. The last part runs to the end.
std::vector<Path> splitAtCallees(Path call, int callerDepth = 1);

/// Schedules each path on the board nearest to `core`, a CPU name of LLVM's.
/// `sampleSize` is ignored: the model chooses how much of a long path to
/// sample.
llvm::Expected<std::vector<ModelledCycles>>
modelCycles(llvm::ArrayRef<Path> paths, llvm::StringRef core,
            uint64_t sampleSize = UINT64_MAX);

} // namespace lanewise

#endif // LANEWISE_BENCH_INSTRUCTIONLOG_H
