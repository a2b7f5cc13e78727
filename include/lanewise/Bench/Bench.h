//===- Bench.h - The bench subcommand ---------------------------*- C++ -*-===//

#ifndef LANEWISE_BENCH_BENCH_H
#define LANEWISE_BENCH_BENCH_H

#include "lanewise/Driver/Commands.h"

namespace lanewise {

struct BenchArguments {
  /// For callers that want one clock for all cores.
  static constexpr double defaultGigahertz = 2;

  /// The core to model. Empty means the one that the code is for.
  std::string core;
  /// None means the board's.
  std::optional<double> gigahertz;
  bool json = false;
  /// If not empty, a page is written there too.
  std::string htmlPath;
  /// None means seeded random inputs.
  std::vector<std::string> inputFiles;
  /// If there are any, the results of the timed call are written there.
  std::vector<std::string> outputFiles;
};

/// Reports each kernel's time: measured if the target is the host, and
/// otherwise modelled.
mlir::LogicalResult benchmark(const Command &command,
                              const BenchArguments &arguments,
                              llvm::raw_ostream &out);

} // namespace lanewise

#endif // LANEWISE_BENCH_BENCH_H
