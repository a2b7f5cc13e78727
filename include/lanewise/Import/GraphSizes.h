//===- GraphSizes.h - A new graph's open sizes ------------------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_GRAPHSIZES_H
#define LANEWISE_IMPORT_GRAPHSIZES_H

#include "lanewise/Dialect/LW/Types.h"
#include "lanewise/Support/SizeValues.h"

namespace lanewise::lw {

/// An element of a small tensor that a model computes from shapes.
struct SymbolicNumber {
  /// A boolean is 0 or 1. Only a float has a denominator other than 1.
  Size numerator;
  int64_t denominator = 1;
  /// The numerators of the float steps that led here. The formula matches the
  /// `f32` arithmetic only if none of them is beyond 2^24.
  Sizes intermediates = {};
};

/// Knows a formula for each `?` of each tensor, and for the elements of the
/// tensors that follow from shapes alone.
class GraphSizes {
public:
  /// The elements of larger tensors are not tracked.
  static constexpr int64_t maxElements = 64;

  explicit GraphSizes(mlir::Block &entry) : entry(entry) {}

  /// Gives each `?` of an argument a symbol. `bounds` has their ranges, by
  /// axis.
  void addInput(mlir::Value argument, llvm::StringRef name,
                const std::map<unsigned, Interval> &bounds);
  /// A size that depends on the data: `index`, clamped between 0 and `limit`.
  Size addCount(mlir::OpBuilder &builder, mlir::Value index, const Size &limit);
  /// Caches the result of `findTrue` for a mask. Tensors that are filtered by
  /// the same mask then share one count, and so have provably equal sizes.
  mlir::Value &getTrueIndices(mlir::Value mask, mlir::Block *block) {
    return trueIndices[{mask, block}];
  }
  bool hasSymbols() const { return facts.countSymbols() > 0; }
  SizeFacts &getFacts() { return facts; }
  std::string format(const Size &size) const { return size.format(names); }

  Sizes getSizes(mlir::Value tensor) const;
  /// Records the sizes of a tensor that `learn` does not see, such as a block
  /// argument or a loop's result.
  void setSizes(mlir::Value tensor, Sizes sizes) {
    shapes[tensor] = std::move(sizes);
  }
  /// The formulas of a tensor's elements. Returns nothing unless they are
  /// integers that follow from shapes and constants.
  std::optional<Sizes> getElements(mlir::Value tensor) const;

  /// Whether the tensor is computed from open sizes, and its elements have
  /// formulas.
  bool followsFromShapes(mlir::Value tensor) const {
    return numbers.contains(tensor);
  }

  /// An `index` that every op of the graph can use.
  mlir::Value build(const Size &size);

  /// Call before verifying `op`. Adds the conditions that its operands' sizes
  /// agree, and makes static each `?` of theirs that has thereby become a
  /// number.
  mlir::LogicalResult reconcile(mlir::Operation *op);
  /// Call after verifying the op. Records the formulas of its result's sizes or
  /// elements. Returns the result, or a replacement with a more static type, or
  /// a constant. Returns null after an error.
  mlir::Value learn(mlir::OpBuilder &builder, mlir::Value result);

  /// Asserts all conditions, at the front of the graph.
  void finish();

private:
  using Numbers = llvm::SmallVector<SymbolicNumber, 0>;

  mlir::OpBuilder getPrologue();
  mlir::Value tightenType(mlir::OpBuilder &builder, mlir::Value tensor,
                          const Sizes &sizes);
  Sizes inferSizes(mlir::Operation *op);
  std::optional<Numbers> getNumbers(mlir::Value tensor) const;
  std::optional<Numbers> inferNumbers(mlir::Operation *op);

  mlir::Block &entry;
  /// A placeholder op near the start of the graph. The ops that compute sizes
  /// are inserted before it, and `finish` erases it.
  mlir::Operation *prologueEnd = nullptr;
  SizeValues facts;
  llvm::SmallVector<std::string> names;
  /// `shapes` covers the tensors that have a `?`, and `numbers` those for which
  /// `followsFromShapes` holds.
  llvm::DenseMap<mlir::Value, Sizes> shapes;
  llvm::DenseMap<mlir::Value, Numbers> numbers;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Block *>, mlir::Value>
      trueIndices;
};

/// `?` for each size that is no constant.
Shape toShape(llvm::ArrayRef<Size> sizes);

/// 1 if `size` is positive, and else 0.
inline Size isPositive(const Size &size) {
  return minimum(maximum(size, 0), 1);
}

} // namespace lanewise::lw

#endif // LANEWISE_IMPORT_GRAPHSIZES_H
