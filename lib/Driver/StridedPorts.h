//===- StridedPorts.h - Which strides the caller chooses --------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_STRIDEDPORTS_H
#define LANEWISE_DRIVER_STRIDEDPORTS_H

#include "lanewise/Driver/Compiler.h"

namespace lanewise {

/// Gives `lwk.strided` to the arguments and results of `entry`, a form of
/// `model`, that `options` ask it for. Fails with an error.
mlir::LogicalResult markStridedPorts(mlir::func::FuncOp entry,
                                     const Model &model,
                                     const CallOptions &options);

} // namespace lanewise

#endif // LANEWISE_DRIVER_STRIDEDPORTS_H
