//===- Planner.h - The search for the plan of one nest ----------*- C++ -*-===//
//
// PlanStarts.cpp proposes the sketches that the search starts from, and
// PlanKernels.cpp improves on them.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_PLANNER_H
#define LANEWISE_CODEGEN_VECTORIZER_PLANNER_H

#include "LoopOrder.h"
#include "lanewise/Codegen/Kernels/Contraction.h"

#include <limits>

namespace lanewise {

/// The choices that the search varies. `Planner::expand` makes a plan of them.
struct Sketch {
  llvm::SmallVector<int64_t> across;
  int64_t lanes = 1, partials = 0;
  /// The tile's length along each dimension of the nest and of the reduction.
  llvm::SmallVector<int64_t> steps;
  llvm::SmallVector<Borders> borders;
  LoopOrder order;
  /// Whether the search leaves the tile as it is.
  bool isFinal = false;
};

/// A plan and its estimates. The cost is infinite if it was rejected.
struct Trial {
  Plan plan;
  /// For the whole nest: the cycles if all loads hit, and with memory traffic.
  double issueCycles = 0, cycles = 0;
  /// `cycles` plus the penalty for code size.
  double cost = std::numeric_limits<double>::infinity();
  llvm::SmallVector<Plan::Prefetch, 0> prefetches;
};

/// Searches for the plan of one nest. It takes a few starting sketches, the
/// starts, and changes one choice at a time while that lowers the cost.
class Planner {
public:
  explicit Planner(lwk::NestOp nest);

  Trial search();

private:
  /// Bounds on a tile: its vectors, and its unrolled taps of the reduction.
  static constexpr int64_t maxVectors = 40, maxTaps = 64;
  /// Bounds a tile's vectors times its taps, as a multiple of `maxVectors`.
  static constexpr int64_t maxStepsPerVector = 12;

  bool isOpen(unsigned dim) const {
    return mlir::ShapedType::isDynamic(extents[dim]);
  }
  bool isSequential(uint64_t dim) const { return sequentialDim == dim; }
  int64_t clampStep(unsigned dim, int64_t step) const {
    if (isSequential(dim))
      return 1;
    return isOpen(dim) ? step : std::min(step, extents[dim]);
  }
  /// A first guess at the block for a loop that moves innermost along `dim`.
  int64_t getBlock(unsigned dim) const;
  bool someAccess(
      llvm::function_ref<bool(llvm::ArrayRef<int64_t> strides)> test) const;
  /// The fewest steps along the first of `across` that fill whole vectors.
  int64_t getLaneUnit(const Sketch &sketch) const;

  // PlanStarts.cpp
  llvm::SmallVector<int64_t> getPartialChoices() const;
  llvm::SmallVector<Sketch, 0> getStarts() const;
  void addPeriodicTiles(llvm::SmallVectorImpl<Sketch> &starts) const;
  void addColumnStrips(llvm::SmallVectorImpl<Sketch> &starts) const;
  void addRegisterTiles(llvm::SmallVectorImpl<Sketch> &starts) const;
  void addCacheLineTile(llvm::SmallVectorImpl<Sketch> &starts) const;
  void addWindowRows(llvm::SmallVectorImpl<Sketch> &starts) const;
  void addChannelTile(llvm::SmallVectorImpl<Sketch> &starts) const;
  Sketch makeStart(llvm::ArrayRef<int64_t> across, int64_t partials) const;

  // PlanKernels.cpp
  void findColumns();
  void findPeriods();
  llvm::SmallVector<int64_t> getStepChoices(const Sketch &sketch,
                                            unsigned dim) const;
  Plan expand(const Sketch &sketch) const;
  bool isWithinBounds(const Sketch &sketch) const;
  /// Emits and costs the sketch's plan. Once the search's budget is spent, it
  /// rejects any new sketch that is not essential.
  Trial appraise(const Sketch &sketch, bool isEssential = false);
  double getCost(const Sketch &sketch) { return appraise(sketch).cost; }
  bool improveOrder(Sketch &sketch);
  void improve(Sketch &sketch);

  lwk::NestOp nest;
  lwk::ReduceOp reduce;
  CostModel model;
  TrafficModel traffic;
  std::optional<uint64_t> sequentialDim;
  unsigned rank;
  int64_t lanes;
  /// The extents of the nest and then of the reduction, in one call. A
  /// dimension with a range has the range's usual length.
  llvm::SmallVector<int64_t> extents;
  double calls = 1;
  /// For each access, its stride in elements along each dimension.
  llvm::SmallVector<llvm::SmallVector<int64_t>> strides;
  /// Whether the borders of each dimension differ from its interior.
  llvm::SmallVector<bool> guarded;
  /// The steps after which the position tables repeat their pattern.
  llvm::SmallVector<int64_t> periods;
  /// Set if the reduction is a contraction, and lanes can run across `columns`.
  std::optional<Contraction> contracts;
  unsigned columns = 0;
  size_t opsMade = 0;
  llvm::SmallVector<Trial, 0> tried;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_PLANNER_H
