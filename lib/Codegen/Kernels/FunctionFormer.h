//===- FunctionFormer.h - From tensor ops to nests over buffers -*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_KERNELS_FUNCTIONFORMER_H
#define LANEWISE_LIB_CODEGEN_KERNELS_FUNCTIONFORMER_H

#include "TensorTable.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace lanewise {

/// Converts a function on tensors. It inserts the nests for each op just before
/// that op, and erases the old ops at the end.
class FunctionFormer {
public:
  FunctionFormer(mlir::func::FuncOp function, const SizeFacts &known);

  mlir::LogicalResult run();
  const SizeFacts &getFacts() { return table.getSizes(); }

private:
  using Shape = llvm::SmallVector<mlir::OpFoldResult>;
  using Indices = llvm::ArrayRef<mlir::OpFoldResult>;

  // FormKernels.cpp
  mlir::LogicalResult convertAll(llvm::ArrayRef<mlir::Operation *> ops);
  mlir::LogicalResult convert(mlir::Operation *op);
  mlir::LogicalResult form(mlir::arith::ConstantOp op);
  mlir::LogicalResult form(lwk::CallOp op);
  mlir::LogicalResult form(mlir::tensor::CastOp op);
  mlir::LogicalResult form(mlir::tensor::CollapseShapeOp op);
  mlir::LogicalResult form(mlir::tensor::DimOp op);
  mlir::LogicalResult form(mlir::tensor::EmptyOp op);
  mlir::LogicalResult form(mlir::tensor::ExpandShapeOp op);
  mlir::LogicalResult form(mlir::tensor::ReshapeOp op);
  mlir::LogicalResult formCount(mlir::Operation *op);
  mlir::LogicalResult formLinalg(mlir::linalg::LinalgOp op);
  mlir::FailureOr<Shape> resolveAll(mlir::Operation *op, Indices sizes);
  Size countElements(Indices shape);
  /// Binds the result of `op` to its first operand under `shape`.
  void bindReshaped(mlir::Operation *op, Indices shape);

  // FormPieces.cpp
  mlir::LogicalResult form(mlir::tensor::ConcatOp op);
  mlir::LogicalResult form(mlir::tensor::ExtractSliceOp op);
  mlir::LogicalResult form(mlir::tensor::InsertSliceOp op);
  mlir::LogicalResult form(mlir::tensor::PadOp op);
  struct Slice {
    Shape starts, shape;
  };
  mlir::FailureOr<Slice> locate(mlir::OffsetSizeAndStrideOpInterface op,
                                Indices whole);
  mlir::Value findWindow(mlir::Operation *op, const StoredTensor &source,
                         Indices starts, Indices shape);
  /// Copies `part` to `starts` in a new buffer that holds `fill` elsewhere.
  mlir::LogicalResult surround(mlir::Operation *op, const StoredTensor &part,
                               Indices starts, Indices shape,
                               mlir::TypedAttr fill);
  /// No `starts` means the first element of `to`, and no `strides` steps of 1.
  static void copy(mlir::Operation *op, const StoredTensor &from,
                   const StoredTensor &to, Indices starts = {},
                   llvm::ArrayRef<int64_t> strides = {});
  StoredTensor duplicate(mlir::Operation *op, const StoredTensor &from);

  // FormRegions.cpp
  mlir::LogicalResult form(mlir::func::ReturnOp op);
  mlir::LogicalResult form(mlir::scf::ForOp op);
  mlir::LogicalResult form(mlir::scf::IfOp op);
  mlir::LogicalResult form(mlir::scf::WhileOp op);
  /// The values that a loop carries: tensors in buffers, and scalars as they
  /// are.
  struct Carried {
    llvm::SmallVector<StoredTensor> buffers;
    llvm::SmallVector<mlir::Value> scalars;
  };
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  getScalars(mlir::Operation *op, mlir::ValueRange values);
  /// Gives each carried tensor a buffer that the loop may overwrite.
  mlir::FailureOr<Carried> start(mlir::Operation *loop,
                                 llvm::MutableArrayRef<mlir::OpOperand> inits);
  /// Moves the ops of `from` and converts them, all but the terminator, which
  /// it returns.
  mlir::FailureOr<mlir::Operation *>
  adopt(mlir::Block &from, mlir::Block &to,
        llvm::ArrayRef<StoredTensor> buffers);
  /// Copies the yielded tensors to `buffers`, and yields only the scalars.
  mlir::LogicalResult endTurn(mlir::Operation *yield,
                              llvm::ArrayRef<StoredTensor> buffers);
  void bindResults(mlir::Operation *op, llvm::ArrayRef<StoredTensor> buffers,
                   mlir::ValueRange scalars);
  /// Converts the body `from` of a loop into the body `to` of its replacement,
  /// and binds the loop's results.
  mlir::LogicalResult finishLoop(mlir::Block &from, mlir::Block &to,
                                 llvm::ArrayRef<StoredTensor> buffers);
  /// Copies each tensor to its target, as if all at once.
  mlir::LogicalResult assign(mlir::Operation *op, mlir::ValueRange tensors,
                             llvm::ArrayRef<StoredTensor> targets);

  mlir::func::FuncOp function;
  /// Declared first, since the table adds ops to the function.
  llvm::SmallVector<mlir::Operation *> body;
  TensorTable table;
  /// The ops to erase at the end, each after the ops whose results it uses.
  llvm::SmallVector<mlir::Operation *> obsolete;
};

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_KERNELS_FUNCTIONFORMER_H
