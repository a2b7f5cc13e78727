//===- Pipeline.h - A core whose loads all hit L1 ---------------*- C++ -*-===//

#ifndef LANEWISE_BENCH_CYCLEMODEL_PIPELINE_H
#define LANEWISE_BENCH_CYCLEMODEL_PIPELINE_H

#include "lanewise/Bench/Board.h"

#include "llvm/Support/Error.h"

#include <memory>

namespace lanewise {

class Pipeline {
public:
  virtual ~Pipeline() = default;

  /// Runs `words` from an empty pipeline, with every branch predicted. Returns
  /// for each the cycles that have passed when the core is done with it.
  virtual llvm::Expected<std::vector<double>>
  schedule(llvm::ArrayRef<uint32_t> words) = 0;
};

std::unique_ptr<Pipeline> createInOrderPipeline(const Board &board);
std::unique_ptr<Pipeline> createOutOfOrderPipeline(const Board &board);

} // namespace lanewise

#endif // LANEWISE_BENCH_CYCLEMODEL_PIPELINE_H
