//===- StridedPorts.h - Which strides the caller chooses --------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_STRIDEDPORTS_H
#define LANEWISE_DRIVER_STRIDEDPORTS_H

#include "lanewise/Driver/Compiler.h"

namespace lanewise {

/// Sets `lwk.strided` on the arguments and results of `entry` as `options` ask.
/// `entry` is a lowered copy of `model`. A failure comes with an error.
mlir::LogicalResult markStridedPorts(mlir::func::FuncOp entry,
                                     const Model &model,
                                     const CallOptions &options);

} // namespace lanewise

#endif // LANEWISE_DRIVER_STRIDEDPORTS_H
