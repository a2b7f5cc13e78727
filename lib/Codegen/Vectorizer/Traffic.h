//===- Traffic.h - What a plan's loops cost in memory -----------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_TRAFFIC_H
#define LANEWISE_CODEGEN_VECTORIZER_TRAFFIC_H

#include "Plan.h"
#include "lanewise/Codegen/Cost/CostModel.h"

namespace lanewise {

/// Counts the cache lines that a nest moves under a plan, and the waits for
/// them, from the shape of its accesses alone. It needs no code, so it can try
/// many orders of loops.
class TrafficModel {
public:
  TrafficModel(lwk::NestOp nest, const CostModel &model);

  struct Estimate {
    /// The cycles of the whole nest, instructions included.
    double cycles = 0;
    /// The prefetches that save more waiting than they cost.
    llvm::SmallVector<Plan::Prefetch, 0> prefetches;
  };

  /// `issueCycles` is what the plan's code takes if all loads hit.
  Estimate estimate(const Plan &plan, double issueCycles) const;

  /// Whether some data comes from beyond the first cache, whatever the plan.
  bool leavesFirstCache() const;

  /// Accesses to one buffer that move together, at even distances.
  struct Group {
    llvm::SmallVector<unsigned> accesses;
    bool isStore = false, isGather = false;
    /// In bytes, along each dimension of the nest and of its reduction.
    llvm::SmallVector<int64_t> strides;
    /// Whether each stride is known. One that is guessed, as for a view, cannot
    /// be used to prefetch.
    llvm::SmallVector<bool> isExact;
    int64_t width = 1, spacing = 0, count = 1;
    /// The bytes touched since its data was last used, before the nest began.
    double firstDistance = 0;
  };

private:
  const CostModel &model;
  llvm::SmallVector<Group, 0> groups;
  /// The points of all calls, and of one, along each dimension.
  llvm::SmallVector<int64_t> allExtents, callExtents;
  unsigned rank;
  /// What the other nests of a strip touch between two calls of this one.
  double stripBytes = 0;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_TRAFFIC_H
