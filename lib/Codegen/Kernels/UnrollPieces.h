//===- UnrollPieces.h - Narrow pieces of a concatenation --------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_UNROLLPIECES_H
#define LANEWISE_CODEGEN_KERNELS_UNROLLPIECES_H

#include "mlir/IR/Operation.h"

namespace lanewise {

/// Where nests write a few elements each of a buffer's short rows, as when RGB
/// is joined with alpha, makes each point write a whole piece. The nests then
/// have the same points, and can merge.
void unrollNarrowPieces(mlir::Operation *function);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_UNROLLPIECES_H
