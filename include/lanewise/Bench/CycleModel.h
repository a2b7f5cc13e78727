//===- CycleModel.h - Schedules a trace on a model of a core ----*- C++ -*-===//
//
// The model is llvm-mca's: every load hits L1, every branch is predicted, and
// no load waits for a store. See docs/performance.md.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_CYCLEMODEL_H
#define LANEWISE_BENCH_CYCLEMODEL_H

#include "lanewise/Bench/Trace.h"

namespace lanewise {

struct ModelledCycles {
  uint64_t instructions = 0;
  uint64_t cycles = 0;
  /// Whether `cycles` was scaled up from a part of the instructions.
  bool sampled = false;
};

/// Schedules the paths one after the other on `core`, a CPU name of LLVM's. Of
/// a path with more than `sampleSize` instructions, about so many are taken.
llvm::Expected<std::vector<ModelledCycles>>
modelCycles(llvm::ArrayRef<Path> paths, llvm::StringRef core,
            uint64_t sampleSize = UINT64_MAX);

} // namespace lanewise

#endif // LANEWISE_BENCH_CYCLEMODEL_H
