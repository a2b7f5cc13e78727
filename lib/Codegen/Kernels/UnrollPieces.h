//===- UnrollPieces.h - Narrow pieces of a concatenation --------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_UNROLLPIECES_H
#define LANEWISE_CODEGEN_KERNELS_UNROLLPIECES_H

#include "mlir/IR/Operation.h"

namespace lanewise {

/// Unrolls the last dimension of nests that each write a few elements of a
/// buffer's short rows, as when RGB is joined with alpha. The nests then have
/// the same points, one for each row, and can merge.
void unrollNarrowPieces(mlir::Operation *function);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_UNROLLPIECES_H
