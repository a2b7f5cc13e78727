//===- FusionMoves.h - Moving one body into another -------------*- C++ -*-===//
//
// The mechanics and the legality of fusion. FuseKernels.cpp decides what pays.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_KERNELS_FUSIONMOVES_H
#define LANEWISE_CODEGEN_KERNELS_FUSIONMOVES_H

#include "lanewise/Codegen/Kernels/Dependence.h"

namespace lanewise {

/// A point of one nest in terms of the dimensions of another, and of the
/// indices of a gather there.
using PointMap = llvm::SmallVector<mlir::AffineExpr>;

/// The point at which `store` writes what `load` reads, if that is linear.
/// Where they see the buffer under different shapes, the load is first
/// restated, which may split dimensions of its nest.
std::optional<PointMap> findProducingPoint(lwk::StoreOp store,
                                           lwk::LoadOp load);

/// Whether `producer` can be recomputed in `reader`, a later nest: nothing
/// overwrites what it loads before `reader` has finished.
bool canRecomputeIn(lwk::NestOp producer, lwk::NestOp reader);

/// Replaces `load` by the computation of what `store` writes at `point`.
void recomputeAt(lwk::StoreOp store, lwk::LoadOp load, const PointMap &point);

/// Runs the body of `earlier` at `point` as part of `later`, and erases it.
/// Fails, changing nothing, unless the nests have the same points and no other
/// dependence.
mlir::LogicalResult mergeNests(lwk::NestOp earlier, lwk::NestOp later,
                               const PointMap &point);

/// Erases the stores of `nest` that nothing reads, and the nest if none is
/// left. Returns whether the nest remains.
bool pruneNest(lwk::NestOp nest);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_FUSIONMOVES_H
