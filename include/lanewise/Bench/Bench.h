//===- Bench.h - The bench subcommand ---------------------------*- C++ -*-===//

#ifndef LANEWISE_BENCH_BENCH_H
#define LANEWISE_BENCH_BENCH_H

#include "lanewise/Driver/Commands.h"

namespace lanewise {

struct BenchArguments {
  static constexpr double defaultGigahertz = 2;

  /// The core to model. Empty means the one that the code is for.
  std::string core;
  std::optional<double> gigahertz;
  bool json = false;
  /// If not empty, a page is written there too.
  std::string htmlPath;
};

/// Reports each kernel's time: measured if the target is the host, and
/// otherwise modelled.
mlir::LogicalResult benchmark(const Command &command,
                              const BenchArguments &arguments,
                              llvm::raw_ostream &out);

} // namespace lanewise

#endif // LANEWISE_BENCH_BENCH_H
