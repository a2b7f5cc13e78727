//===- Tensors.h - Whole tensors of storage types ---------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_LWTOLINALG_TENSORS_H
#define LANEWISE_LIB_CONVERSION_LWTOLINALG_TENSORS_H

#include "Scalar.h"
#include "lanewise/Dialect/LW/Values.h"

namespace lanewise::lw {

inline bool isEmpty(mlir::Value tensor) {
  return llvm::is_contained(getShape(tensor), 0);
}

/// An `index`, also for a static axis.
Scalar getSize(Builder &builder, mlir::Value tensor, unsigned axis);
llvm::SmallVector<mlir::OpFoldResult> getMixedSizes(Builder &builder,
                                                    mlir::Value tensor);
/// The sizes of the `?` axes.
llvm::SmallVector<mlir::Value> getOpenSizes(Builder &builder,
                                            mlir::Value tensor);

/// Makes it a condition of the model that `size` is at least `least`.
void requireAtLeast(Scalar size, Operand least, llvm::StringRef reason);
/// The same with 1, for each of `axes` that is `?`.
void requireElements(Builder &builder, mlir::Value tensor,
                     llvm::ArrayRef<int64_t> axes);

/// The one value of all elements of a constant, or null.
mlir::TypedAttr getSplat(mlir::Value tensor);

/// A constant of rank 1.
mlir::Value createList(Builder &builder, llvm::ArrayRef<int32_t> values);
mlir::Value createList(Builder &builder, llvm::ArrayRef<float> values);
mlir::Value createList(Builder &builder, llvm::ArrayRef<double> values);

/// A tensor like `tensor` with `value` everywhere.
mlir::Value fill(Builder &builder, mlir::Value tensor, Operand value);

/// A new tensor with `value` everywhere.
mlir::Value fill(Builder &builder, llvm::ArrayRef<mlir::OpFoldResult> shape,
                 mlir::Type elementType, Operand value);

/// Amounts before and after each axis. Negative ones crop.
struct Padding {
  explicit Padding(size_t rank) : begin(rank), end(rank) {}
  llvm::SmallVector<int64_t> begin, end;
};

/// Applies only the negative amounts.
mlir::Value crop(Builder &builder, mlir::Value tensor, const Padding &padding);
mlir::Value pad(Builder &builder, mlir::Value tensor, const Padding &padding,
                Operand value);

/// A `?` axis is taken whole. Strides are positive.
mlir::Value slice(Builder &builder, mlir::Value tensor,
                  llvm::ArrayRef<int64_t> starts, llvm::ArrayRef<int64_t> sizes,
                  llvm::ArrayRef<int64_t> strides);

inline bool canReshape(mlir::Value tensor) {
  return getTensorType(tensor).getNumDynamicDims() <= 1;
}
/// Each shape may have at most one `?`.
mlir::Value reshape(Builder &builder, mlir::Value tensor,
                    llvm::ArrayRef<int64_t> shape);
/// Any shapes. `sizes` has one value for each `?`.
mlir::Value reshape(Builder &builder, mlir::Value tensor,
                    llvm::ArrayRef<int64_t> shape, mlir::ValueRange sizes);

mlir::Value insertUnitAxis(Builder &builder, mlir::Value tensor, unsigned axis);

/// Leaves out empty parts. At least one must not be empty.
mlir::Value concatenate(Builder &builder, mlir::ValueRange parts,
                        unsigned axis);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_CONVERSION_LWTOLINALG_TENSORS_H
