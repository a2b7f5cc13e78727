//===- Dependence.h - The order that memory effects impose ------*- C++ -*-===//
//
// Nests may stand in loops and branches, and beside ops of any other kind. Such
// an op touches what its memory effects say. Without those, as for a call, it
// may read and write every buffer that it takes.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_KERNELS_DEPENDENCE_H
#define LANEWISE_CODEGEN_KERNELS_DEPENDENCE_H

#include "lanewise/Codegen/Kernels/Access.h"

namespace lanewise {

/// The uses of `root`. Nothing if some are unknown, or if there are so many
/// that a pass that asks for each would take quadratic time. The caller must
/// then assume that any op touches the buffer.
std::optional<BufferUses> findFewUses(mlir::Value root);

/// False for an input tensor and for a constant.
bool isWritable(mlir::Value root);

/// Whether two accesses to one root are sure to touch no common element.
bool areDisjoint(Access a, Access b);

/// Whether swapping the two accesses could change a result.
bool conflict(Access a, Access b);

/// Whether `access` must keep its order with some op that stands between
/// `first` and `last`, which are in one block.
bool conflictsBetween(Access access, mlir::Operation *first,
                      mlir::Operation *last);

/// The steps at which each buffer holds something that will be read. A step is
/// a nest, or another op that may touch a buffer.
class Liveness {
public:
  struct Span {
    unsigned first = 0, last = 0;
  };

  explicit Liveness(mlir::Operation *function);

  llvm::ArrayRef<mlir::Operation *> getSteps() const { return steps; }
  /// Nothing if no step touches the allocation.
  std::optional<Span> getSpan(mlir::Value allocation) const;

private:
  llvm::SmallVector<mlir::Operation *> steps;
  /// For each step, and each op that holds steps.
  llvm::DenseMap<mlir::Operation *, Span> spans;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_DEPENDENCE_H
