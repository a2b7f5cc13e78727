//===- Check.h - Compiles, runs and judges a case ---------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_CHECK_H
#define LANEWISE_TEST_RANDOMGRAPHS_CHECK_H

#include "Bounds.h"

namespace lanewise::search {

/// Which of the flags for the checked call the code is compiled with.
enum class CallFlags { None, Threads, Strided, InPlace, All };

struct Configuration {
  llvm::StringLiteral name, target, cpu;
  bool fusion;
  CallFlags call = CallFlags::None;
  /// Whether the core is said to have caches of a few lines, so that even small
  /// tensors run in strips and blocks.
  bool tinyCaches = false;
  /// `--numerics fast`.
  bool fast = false;
};

llvm::ArrayRef<Configuration> getConfigurations();

struct Verdict {
  /// The values are a child process's exit status.
  enum Kind : uint8_t {
    Passed = 0,
    Crashed = 1,
    Refused,
    Wasteful,
    Faulted,
    Differs
  };
  Kind kind = Passed;
  /// If the case passed, a line for each of `mechanisms` that its code has.
  std::string message;
};

inline constexpr llvm::StringLiteral mechanisms[] = {
    "strips", "carried rows", "blocks", "prefetches", "padded rows",
    "outputs in place",
    // The tiles of contractions.
    "fmla", "smmla", "usmmla", "ummla", "sdot", "usdot", "udot", "smull",
    "smlal"};

Verdict check(const Case &graph, const Configuration &configuration,
              const Bounds &exactBounds);

/// Calls `job` in a child process, so that a crash or a hang is a verdict too.
Verdict isolate(llvm::function_ref<Verdict()> job);

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_CHECK_H
