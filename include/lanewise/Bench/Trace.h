//===- Trace.h - Runs a model under the cycle model -------------*- C++ -*-===//

#ifndef LANEWISE_BENCH_TRACE_H
#define LANEWISE_BENCH_TRACE_H

#include "lanewise/Bench/CycleModel.h"
#include "lanewise/Runner/Runner.h"

namespace lanewise {

/// An instruction that does nothing and costs nothing. What runs after it
/// counts toward `part`.
uint32_t getPartMarker(size_t part);

struct TracedCall {
  struct Part {
    ModelledCycles cost;
    /// How often its marker ran.
    uint64_t entries = 0;
  };

  std::vector<Part> parts;
  std::vector<TensorValue> outputs;
};

/// 256 MiB.
constexpr size_t defaultTraceWords = size_t(1) << 25;

/// Models a warm call of `model`, which is for AArch64 Linux, and has markers
/// for no more than `parts` parts. It runs under QEMU: once, or twice if its
/// trace has more than `keptWords` words.
llvm::Expected<TracedCall> traceCall(const CompiledModel &model,
                                     const Target &target,
                                     llvm::ArrayRef<TensorValue> inputs,
                                     const Board &board, size_t parts,
                                     size_t keptWords = defaultTraceWords);

} // namespace lanewise

#endif // LANEWISE_BENCH_TRACE_H
