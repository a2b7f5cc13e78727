//===- PinShapes.h - Applies --shape to a function --------------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_MLIR_PINSHAPES_H
#define LANEWISE_LIB_IMPORT_MLIR_PINSHAPES_H

#include "lanewise/Import/ImportMLIR.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// Gives the arguments of `entry` the shapes and bounds of `options`, and
/// carries them through the graph.
mlir::LogicalResult pinShapes(mlir::ModuleOp module, mlir::func::FuncOp entry,
                              const ImportOptions &options,
                              mlir::Location file);

/// Gives an argument a tighter type, and leaves its users the old one.
void pinBehindReshape(mlir::BlockArgument argument,
                      mlir::RankedTensorType type);

/// Gives `tensor` a type that differs from its own only in what is open.
mlir::Value retype(mlir::OpBuilder &builder, mlir::Value tensor,
                   mlir::RankedTensorType type);

bool holdsTosa(mlir::func::FuncOp entry);

} // namespace lanewise

#endif // LANEWISE_LIB_IMPORT_MLIR_PINSHAPES_H
