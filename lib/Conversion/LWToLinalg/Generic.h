//===- Generic.h - Builds one linalg.generic --------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_LWTOLINALG_GENERIC_H
#define LANEWISE_LIB_CONVERSION_LWTOLINALG_GENERIC_H

#include "Scalar.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"

namespace lanewise::lw {

using lwk::Combiner;

/// What a body sees at one point of the iteration space.
class Point {
public:
  Point(Builder &builder, llvm::ArrayRef<Scalar> elements)
      : builder(&builder), elements(elements) {}

  /// The element of the `position`th tensor that the generic reads.
  Scalar operator[](size_t position) const { return elements[position]; }
  /// A scalar from outside the body, such as a size.
  Scalar use(mlir::Value outer) const { return {*builder, outer}; }
  /// The coordinate along a loop.
  Scalar getIndex(unsigned loop) const;
  /// The entry of `table` at that coordinate. Unlike with `extract`, the code
  /// generator knows these values, and can turn them into fixed shuffles.
  Scalar lookUp(unsigned loop, llvm::ArrayRef<int32_t> table) const;
  Scalar lookUp(unsigned loop, llvm::ArrayRef<float> table) const;
  /// Reads any tensor, at indices that are inside it.
  Scalar extract(mlir::Value tensor, llvm::ArrayRef<Scalar> indices) const;

private:
  Builder *builder;
  llvm::ArrayRef<Scalar> elements;
};

/// The first loops are the result's axes; reductions follow. Element types are
/// those that the body gives.
class Generic {
public:
  Generic(Builder &builder, llvm::ArrayRef<int64_t> resultShape);
  /// `sizes` has one value for each `?`.
  Generic(Builder &builder, llvm::ArrayRef<int64_t> resultShape,
          mlir::ValueRange sizes);

  mlir::AffineExpr getLoop(unsigned loop) const;
  /// The loops over the result's axes.
  llvm::SmallVector<mlir::AffineExpr> getResultLoops() const;
  mlir::AffineExpr addReduction(int64_t extent);

  Generic &read(mlir::Value tensor, llvm::ArrayRef<mlir::AffineExpr> indices);
  /// Reads a tensor that broadcasts to the result.
  Generic &read(mlir::Value tensor);
  /// The indices of axes of `shape` that broadcast to those before `end`.
  llvm::SmallVector<mlir::AffineExpr>
  getBroadcastIndices(llvm::ArrayRef<int64_t> shape, unsigned end) const;

  /// Gives a `?` loop the extent of `tensor`'s `axis`. `read` does this by
  /// itself for each index that is just a loop.
  void takeExtent(unsigned loop, mlir::Value tensor, unsigned axis);
  void setExtent(unsigned loop, mlir::Value size) {
    dynamicExtents[loop] = size;
  }
  /// `takeExtent` for each axis of a tensor that has the result's `?` axes.
  void takeExtents(mlir::Value tensor);

  mlir::Value map(llvm::function_ref<Scalar(Point)> body);

  /// Combines the terms that `body` gives, each into a result of its own.
  llvm::SmallVector<mlir::Value>
  reduceAll(Combiner combiner,
            llvm::function_ref<llvm::SmallVector<Scalar>(Point)> body);
  mlir::Value reduce(Combiner combiner, llvm::function_ref<Scalar(Point)> body);

private:
  struct Access {
    mlir::Value tensor;
    llvm::SmallVector<mlir::AffineExpr> indices;
  };

  mlir::Value createResult(mlir::Type elementType);
  void readWindow();
  mlir::ValueRange create(std::unique_ptr<mlir::Block> body,
                          mlir::ValueRange results);

  Builder *builder;
  unsigned rank;
  llvm::SmallVector<int64_t> extents;
  llvm::SmallVector<mlir::Value> dynamicExtents;
  llvm::SmallVector<Access> accesses;
};

/// Applies `body` to each element of one tensor.
mlir::Value mapElements(Builder &builder, mlir::Value tensor,
                        llvm::function_ref<Scalar(Scalar)> body);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_CONVERSION_LWTOLINALG_GENERIC_H
