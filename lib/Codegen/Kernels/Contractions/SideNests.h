//===- SideNests.h - Nests that prepare operands ----------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_SIDENESTS_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_SIDENESTS_H

#include "lanewise/Codegen/Kernels/Contraction.h"

namespace lanewise {

/// Computes the values of `factor` in a nest before the contraction, which then
/// loads them. The buffer has the dimensions of `layout`. One more, second to
/// last, counts the factor's values.
void computeAhead(lwk::ReduceOp reduce, const Factor &factor,
                  llvm::ArrayRef<unsigned> layout);

/// Sums `term`, which is in the body of `reduce`, in a nest before. Gives the
/// load of that sum, which stands before `reduce`.
mlir::Value sumAhead(lwk::ReduceOp reduce, mlir::Value term);

/// Whether the reduction's last dimension runs over whole rows of the buffer of
/// `load`, and moves nothing else.
bool readsWholeRows(lwk::LoadOp load);

/// Makes such a load read a copy whose rows are filled up to `length`.
void padRows(lwk::LoadOp load, int64_t length, int8_t fill);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_SIDENESTS_H
