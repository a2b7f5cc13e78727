//===- Extrema.h - Extrema that are written with selects --------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NORMALIZE_EXTREMA_H
#define LANEWISE_LIB_CODEGEN_NORMALIZE_EXTREMA_H

#include "Bodies.h"

namespace lanewise {

/// Rewrites a body that selects the greater or lesser of its accumulator and a
/// term, so that one op joins the two.
void exposeExtremum(mlir::linalg::LinalgOp op);

/// If `op` finds an extremum and its index, computes its results by reductions
/// that kernels have. `buildInOrder` must compute them one step at a time,
/// which is needed where there is a NaN.
std::optional<Values>
buildArgExtremum(mlir::OpBuilder &builder, mlir::linalg::LinalgOp op,
                 llvm::function_ref<Values()> buildInOrder);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_NORMALIZE_EXTREMA_H
