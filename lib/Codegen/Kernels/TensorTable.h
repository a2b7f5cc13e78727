//===- TensorTable.h - Where a function's tensors are stored ----*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_TENSORTABLE_H
#define LANEWISE_CODEGEN_KERNELS_TENSORTABLE_H

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// A tensor's elements: a buffer without the unit dimensions, or one value.
struct StoredTensor {
  llvm::SmallVector<mlir::OpFoldResult> shape;
  mlir::Value buffer;
  mlir::TypedAttr splat;

  bool isEmpty() const;

  /// `indices` has one expression for each dimension, unit ones included.
  /// Outside `guard` the result is `fill`.
  mlir::Value load(mlir::OpBuilder &builder, mlir::Location loc,
                   mlir::AffineMap indices, mlir::ValueRange symbols = {},
                   mlir::IntegerSetAttr guard = nullptr,
                   mlir::TypedAttr fill = nullptr) const;
  void store(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value,
             mlir::AffineMap indices) const;
};

/// A nest under construction. Loops of extent 1 are left out of it.
struct NestBuilder {
  /// The loops in `parallel` become the nest's, in that order; the others are
  /// for a reduction.
  NestBuilder(mlir::Operation *before,
              llvm::ArrayRef<mlir::OpFoldResult> extents,
              llvm::ArrayRef<unsigned> parallel);
  NestBuilder(mlir::Operation *before,
              llvm::ArrayRef<mlir::OpFoldResult> extents);

  /// Inserts into the body.
  mlir::OpBuilder builder;
  lwk::NestOp nest;
  llvm::SmallVector<int64_t> reductionExtents;
  /// Each loop's index at a point of the reduction, and at a point of the nest.
  mlir::AffineMap innerLoops, outerLoops;
};

/// The storage of every tensor so far, and which open dimensions are equal.
/// Buffers and sizes are all defined ahead of the first nest.
class TensorTable {
public:
  explicit TensorTable(mlir::func::FuncOp function);

  /// Inserts ahead of the first nest.
  mlir::OpBuilder &getPrologue() { return prologue; }

  StoredTensor lookup(mlir::Value tensor) const { return tensors.at(tensor); }
  void bind(mlir::Value tensor, StoredTensor stored);

  StoredTensor allocate(mlir::Location loc,
                        llvm::ArrayRef<mlir::OpFoldResult> shape,
                        mlir::Type element);
  StoredTensor reshape(StoredTensor stored,
                       llvm::ArrayRef<mlir::OpFoldResult> shape);

  /// `size` in terms of the arguments' dimensions, which it must be a product
  /// of. Errors are reported on `user`.
  mlir::FailureOr<mlir::OpFoldResult> resolve(mlir::Operation *user,
                                              mlir::OpFoldResult size);
  /// Makes two resolved sizes one, preferring a constant.
  mlir::FailureOr<mlir::OpFoldResult>
  equate(mlir::Operation *user, mlir::OpFoldResult a, mlir::OpFoldResult b);

  /// Applies the equalities and records them on the arguments.
  void finish();

private:
  mlir::OpFoldResult getLeader(mlir::OpFoldResult size) const;
  mlir::OpFoldResult normalize(mlir::OpFoldResult size);

  mlir::func::FuncOp function;
  mlir::OpBuilder prologue;
  llvm::DenseMap<mlir::Value, StoredTensor> tensors;
  /// Each open dimension of an argument, and the earlier size that it equals.
  llvm::MapVector<mlir::Value, mlir::OpFoldResult> leaders;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_TENSORTABLE_H
