//===- TensorTable.h - Where a function's tensors are stored ----*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_TENSORTABLE_H
#define LANEWISE_CODEGEN_KERNELS_TENSORTABLE_H

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Support/SizeValues.h"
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
             mlir::AffineMap indices, mlir::ValueRange symbols = {}) const;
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
  llvm::SmallVector<mlir::OpFoldResult> reductionExtents;
  /// Each loop's index at a point of the reduction, and at a point of the nest.
  mlir::AffineMap innerLoops, outerLoops;
};

/// The storage of every tensor so far, and what is known about open sizes.
/// Sizes are defined ahead of the first nest, and buffers ahead of the first in
/// their block.
class TensorTable {
public:
  /// `known` is what an earlier pass over the same function has found out.
  TensorTable(mlir::func::FuncOp function, const SizeFacts &known);

  /// Inserts ahead of the first nest.
  mlir::OpBuilder &getPrologue() { return prologue; }
  SizeValues &getSizes() { return sizes; }

  StoredTensor lookup(mlir::Value tensor) const { return tensors.at(tensor); }
  void bind(mlir::Value tensor, StoredTensor stored);

  bool dependsOnData(llvm::ArrayRef<mlir::OpFoldResult> shape);
  /// The buffer belongs to the block of `user`.
  StoredTensor allocate(mlir::Operation *user,
                        llvm::ArrayRef<mlir::OpFoldResult> shape,
                        mlir::Type element);
  StoredTensor reshape(StoredTensor stored,
                       llvm::ArrayRef<mlir::OpFoldResult> shape);

  /// Whether the owner of `use` may overwrite that tensor's buffer, as nothing
  /// reads it afterwards. If so, the buffer no longer holds any tensor.
  bool takeOver(mlir::OpOperand &use);
  /// Says that a buffer is about to be given another tensor.
  void vacate(const StoredTensor &stored) {
    tenants.erase(lwk::getStorage(stored.buffer));
  }

  /// The formula of a size that this table has given out.
  Size read(mlir::OpFoldResult size) { return *sizes.read(size); }
  /// These report their errors on `user`. It becomes a condition of the model
  /// that the size is not negative.
  mlir::FailureOr<mlir::OpFoldResult> build(mlir::Operation *user,
                                            const Size &size);
  mlir::FailureOr<mlir::OpFoldResult> resolve(mlir::Operation *user,
                                              mlir::OpFoldResult size);
  /// Makes it a condition that two resolved sizes are equal. Returns one of
  /// them, a constant if possible.
  mlir::FailureOr<mlir::OpFoldResult>
  equate(mlir::Operation *user, mlir::OpFoldResult a, mlir::OpFoldResult b);

  /// Computes a scalar outside of any nest, from sizes, loop counters and
  /// tensors of one element. Null if it needs more than that.
  mlir::Value getScalar(mlir::Value scalar);

  void bindScalar(mlir::Value scalar, mlir::Value value) {
    scalars[scalar] = value;
  }

  /// Records which dimensions of the arguments are equal, and asserts the other
  /// conditions.
  void finish();

private:
  mlir::func::FuncOp function;
  mlir::OpBuilder prologue;
  SizeValues sizes;
  llvm::DenseMap<mlir::Value, StoredTensor> tensors;
  /// The tensors that lie in each buffer.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 1>> tenants;
  llvm::DenseMap<mlir::Value, mlir::Value> scalars;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_TENSORTABLE_H
