//===- Sizes.h - Sizes that are known only at run time ----------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_SIZES_H
#define LANEWISE_CODEGEN_KERNELS_SIZES_H

#include "lanewise/Support/SizeValues.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace lanewise {

/// A size as a constant times values that are no products themselves.
struct Factors {
  explicit Factors(llvm::ArrayRef<mlir::OpFoldResult> sizes);

  bool operator==(const Factors &other) const;
  mlir::OpFoldResult build(mlir::OpBuilder &builder, mlir::Location loc) const;

  int64_t constant = 1;
  llvm::SmallVector<mlir::Value> values;
};

/// What a function's sizes are in a typical call, for estimates. An argument's
/// open dimensions count as some hundreds, and an image's batch as 1, or the
/// nearest that their bounds allow.
class UsualSizes {
public:
  /// `inputs`, if given, are the types of that call's arguments.
  explicit UsualSizes(mlir::func::FuncOp function,
                      llvm::ArrayRef<mlir::RankedTensorType> inputs = {});

  /// At least 1.
  int64_t get(mlir::OpFoldResult size);

private:
  SizeValues sizes;
  llvm::SmallVector<int64_t> symbols;
};

/// The size if it is constant, or its `lwk.usual` if it is a kernel's argument.
std::optional<int64_t> findUsualSize(mlir::OpFoldResult size);

/// `findUsualSize` of each, with `openExtentGuess` where that has none.
llvm::SmallVector<int64_t> guessSizes(llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// The extents of an allocation, a view, or a buffer of constant shape.
llvm::SmallVector<mlir::OpFoldResult> getBufferSizes(mlir::Value buffer);

/// The strides, in elements, of the first dimensions. The others are dense.
mlir::ValueRange getOuterStrides(mlir::Value buffer);

/// The root of `buffer` with other extents.
mlir::Value createView(mlir::OpBuilder &builder, mlir::Value buffer,
                       llvm::ArrayRef<mlir::OpFoldResult> sizes,
                       mlir::ValueRange outerStrides = {});

bool haveEqualSizes(llvm::ArrayRef<mlir::OpFoldResult> a,
                    llvm::ArrayRef<mlir::OpFoldResult> b);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_SIZES_H
