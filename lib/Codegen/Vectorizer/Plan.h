//===- Plan.h - How a nest is to be vectorized ------------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_PLAN_H
#define LANEWISE_CODEGEN_VECTORIZER_PLAN_H

#include "lanewise/Codegen/Machine.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"

namespace lanewise {

using lwk::Borders;

/// `#lwk.plan` in a form that is cheap to change. KernelAttrs.td explains the
/// fields.
struct Plan {
  struct Loop {
    unsigned dim = 0;
    int64_t step = 1;
    Borders borders = Borders::Tested;
    bool operator==(const Loop &) const = default;
  };
  struct Prefetch {
    unsigned access = 0;
    int64_t ahead = 0;
    bool operator==(const Prefetch &) const = default;
  };

  llvm::SmallVector<Loop> loops;
  llvm::SmallVector<int64_t> across;
  int64_t lanes = 1;
  llvm::SmallVector<int64_t> reductionSteps;
  int64_t partials = 0;
  llvm::SmallVector<Prefetch, 0> prefetches;

  bool operator==(const Plan &) const = default;

  /// The points along `dim` in a whole tile.
  int64_t getTile(unsigned dim) const;

  void attachTo(lwk::NestOp nest, double cycles) const;
  /// Reports a plan that is missing.
  static mlir::FailureOr<Plan> read(lwk::NestOp nest);
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_PLAN_H
