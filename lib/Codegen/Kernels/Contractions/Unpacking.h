//===- Unpacking.h - Weights that are computed from constants ---*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_UNPACKING_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_UNPACKING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// Moves the nests that dequantize or rearrange constants into the contractions
/// that read them. The packer then sees the constants as they are stored.
void absorbUnpacking(mlir::func::FuncOp function);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_UNPACKING_H
