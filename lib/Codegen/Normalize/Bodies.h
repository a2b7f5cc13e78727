//===- Bodies.h - Builds linalg ops from others' bodies ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NORMALIZE_BODIES_H
#define LANEWISE_LIB_CODEGEN_NORMALIZE_BODIES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lanewise {

using Values = llvm::SmallVector<mlir::Value>;

/// Whether `op` runs once for each element of a tensor, not between kernels.
bool isInBody(mlir::Operation *op);

/// Whether `op` has no inputs, and computes each element of its one result from
/// that element's indices.
bool computesFromIndices(mlir::linalg::LinalgOp op);

/// Copies the ops of `body` that lead to the chosen operands of its terminator,
/// or to all of them, and returns those. `point` stands for `linalg.index`, if
/// it is given. An argument that is not needed may be null.
Values copyBody(mlir::OpBuilder &builder, mlir::Block &body,
                llvm::ArrayRef<mlir::Value> arguments,
                mlir::ValueRange point = {},
                llvm::ArrayRef<unsigned> chosen = {});

/// What `op` yields at `point`, which has an index for each of its loops, if
/// its results hold `old` there.
Values copyBodyAt(mlir::OpBuilder &builder, mlir::linalg::LinalgOp op,
                  mlir::ValueRange point, mlir::ValueRange old);

/// A generic of parallel loops without inputs. `compute` runs with `builder` in
/// the body, and gets the loops' indices and the elements of `inits`.
mlir::ValueRange buildPointwise(
    mlir::OpBuilder &builder, mlir::Location loc, mlir::ValueRange inits,
    llvm::ArrayRef<mlir::AffineMap> maps,
    llvm::function_ref<Values(mlir::ValueRange point, mlir::ValueRange old)>
        compute);

/// A generic with the loops and inputs of `op`. Each of `inits` is indexed as
/// the result of `op` that `like` names. `compute` gets the body's arguments.
mlir::linalg::GenericOp buildOverSameLoops(
    mlir::OpBuilder &builder, mlir::linalg::LinalgOp op, mlir::ValueRange inits,
    llvm::ArrayRef<unsigned> like,
    llvm::function_ref<Values(mlir::ValueRange inputs, mlir::ValueRange old)>
        compute);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_NORMALIZE_BODIES_H
