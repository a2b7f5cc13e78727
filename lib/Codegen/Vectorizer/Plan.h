//===- Plan.h - How a nest is to be vectorized ------------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_PLAN_H
#define LANEWISE_CODEGEN_VECTORIZER_PLAN_H

#include "lanewise/Dialect/Kernel/KernelOps.h"

#include <compare>

namespace lanewise {

inline constexpr int64_t registerBytes = 16;

/// What a loop does about the points whose windows reach into padding.
enum class Borders : uint8_t {
  /// One loop, which tests the guards as it runs.
  Tested,
  /// The border points run before and after a loop that is free of guards.
  Peeled,
  /// Likewise, but the first border is rounded up to whole steps.
  PeeledTiles,
  /// Like `Tested`, but the last step moves back to be a whole one, and repeats
  /// some points. A nest that works in place cannot do that.
  Overlapped,
};

/// The loops cut the points into tiles. A tile is straight-line code, whose
/// points are dealt out to the lanes of vectors.
struct Plan {
  struct Loop {
    unsigned dim = 0;
    int64_t step = 1;
    Borders borders = Borders::Tested;
    bool operator==(const Loop &) const = default;
  };

  /// Outermost first. Each dimension of the nest has a loop; a second one runs
  /// within a step of the first.
  llvm::SmallVector<Loop> loops;
  /// The dimensions that lanes run across, the fastest last.
  llvm::SmallVector<int64_t> across;
  int64_t lanes = 1;
  /// The step of each dimension of the reduction.
  llvm::SmallVector<int64_t> reductionSteps;
  /// If not zero, the reduction's lanes run across its own last dimension
  /// instead, and hold so many partial results for each point.
  int64_t partials = 0;

  bool operator==(const Plan &) const = default;

  /// The points along `dim` in a whole tile.
  int64_t getTile(unsigned dim) const;

  static constexpr llvm::StringLiteral attrName = "lwk.plan";
  void attachTo(lwk::NestOp nest) const;
  /// Reports a plan that is missing or does not fit the nest.
  static mlir::FailureOr<Plan> read(lwk::NestOp nest);
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_PLAN_H
