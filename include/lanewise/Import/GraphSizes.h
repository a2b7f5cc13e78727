//===- GraphSizes.h - A new graph's open sizes ------------------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_GRAPHSIZES_H
#define LANEWISE_IMPORT_GRAPHSIZES_H

#include "lanewise/Dialect/LW/Types.h"
#include "lanewise/Support/SizeValues.h"

namespace lanewise::lw {

/// An element of a small tensor that a model computes from shapes.
struct SymbolicNumber {
  /// A boolean is 0 or 1. Only a float has another denominator than 1.
  Size numerator;
  int64_t denominator = 1;
  /// The float arithmetic so far was exact if none of these is beyond 2^24.
  Sizes intermediates = {};
};

/// Knows a formula for each `?` of each tensor, and for the elements of the
/// tensors that follow from shapes alone.
class GraphSizes {
public:
  /// Such a tensor has at most so many elements.
  static constexpr int64_t maxElements = 64;

  explicit GraphSizes(mlir::Block &entry) : entry(entry) {}

  /// Gives each `?` of an argument a symbol. `bounds` go by axis.
  void addInput(mlir::Value argument, llvm::StringRef name,
                const std::map<unsigned, Interval> &bounds);
  /// A size that the `index` gives at run time, held between 0 and `limit`.
  Size addCount(mlir::OpBuilder &builder, mlir::Value index, const Size &limit);
  /// Set by whoever finds which elements of a mask are true, so that tensors
  /// which one mask picks from have equal sizes.
  mlir::Value &getTrueIndices(mlir::Value mask, mlir::Block *block) {
    return trueIndices[{mask, block}];
  }
  bool hasSymbols() const { return facts.countSymbols() > 0; }
  SizeFacts &getFacts() { return facts; }
  std::string format(const Size &size) const { return size.format(names); }

  Sizes getSizes(mlir::Value tensor) const;
  /// For a tensor that no `GraphOp` defines.
  void setSizes(mlir::Value tensor, Sizes sizes) {
    shapes[tensor] = std::move(sizes);
  }
  /// Nothing unless they are integers that follow from shapes and constants.
  std::optional<Sizes> getElements(mlir::Value tensor) const;

  /// Whether it is no constant, but follows from shapes and constants.
  bool followsFromShapes(mlir::Value tensor) const {
    return numbers.contains(tensor);
  }

  /// An `index` that every op of the graph can use.
  mlir::Value build(const Size &size);

  /// Ahead of verifying `op`: makes it a condition that its operands' sizes
  /// agree, and gives them types that say so.
  mlir::LogicalResult reconcile(mlir::Operation *op);
  /// After verifying it: learns what follows for its result. Gives the result,
  /// or a stand-in with more of it in its type or its value. Null after an
  /// error.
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
  /// The first op of the graph that computes no size.
  mlir::Operation *prologueEnd = nullptr;
  SizeValues facts;
  llvm::SmallVector<std::string> names;
  /// Only for the tensors that have a `?`, and those that are no constants.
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
