//===- Limit.h - The fewest cycles that any code could take -----*- C++ -*-===//

#ifndef LANEWISE_BENCH_LIMIT_H
#define LANEWISE_BENCH_LIMIT_H

#include "lanewise/Bench/Board.h"

namespace lanewise {

/// The work that any code for a kernel or a model must do.
struct Demand {
  uint64_t bytesRead = 0, bytesWritten = 0;
  uint64_t floatMultiplyAdds = 0, integerMultiplyAdds = 0;
};

struct Limit {
  uint64_t cycles = 0;
  /// "loads", "stores", "multiply-adds", or the level whose bus decides.
  llvm::StringRef cause;
};

/// The fewest cycles in which `board` could meet `demand`. With `crossesBuses`,
/// whatever the nearer caches cannot hold must cross each level's bus. That is
/// false for a kernel that runs in strips.
Limit findLimit(const Board &board, const Demand &demand, bool crossesBuses);

} // namespace lanewise

#endif // LANEWISE_BENCH_LIMIT_H
