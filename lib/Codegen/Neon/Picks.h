//===- Picks.h - Picks of bytes as tbl and tbx ------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NEON_PICKS_H
#define LANEWISE_LIB_CODEGEN_NEON_PICKS_H

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"

namespace lanewise::neon {

mlir::Value selectPick(LaneBuilder &b, lwk::PickOp op);

/// A `tbx`, if `op` fills the gaps that other picks have left. Otherwise null.
mlir::Value selectMergingPick(LaneBuilder &b, mlir::arith::OrIOp op);

/// Zero-extends eight bytes to 16 bits. If they come from a pick of one or two
/// registers whose positions are defined outside the loop, a new pick inserts
/// the zeros, and no extension is needed.
mlir::Value extendBytes(LaneBuilder &b, mlir::Value bytes);

} // namespace lanewise::neon

#endif // LANEWISE_LIB_CODEGEN_NEON_PICKS_H
