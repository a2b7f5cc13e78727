//===- SizeValues.h - Sizes as index arithmetic in a function ---*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_SIZEVALUES_H
#define LANEWISE_SUPPORT_SIZEVALUES_H

#include "lanewise/Support/SizeFacts.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include <map>

namespace lanewise {

/// Marks a count, which is a size that depends on the data. `createCount`
/// clamps `value` between 0 and the size `bound`:
///
///   %raised = arith.maxsi %value, %c0
///   %count = arith.minsi %raised, %bound {lw.count}
inline constexpr llvm::StringLiteral countAttrName = "lw.count";
mlir::Value createCount(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value value, mlir::Value bound);

/// Translates between `Size` and the `arith` ops on `index` that compute it.
/// Conditions stand in the function as `cf.assert`.
class SizeValues : public SizeFacts {
public:
  SizeValues() = default;
  /// Starts from known facts. Their symbols get values through `bindSymbol`.
  explicit SizeValues(const SizeFacts &facts) : SizeFacts(facts) {}

  /// Records that `value` holds the next symbol, and returns that symbol.
  Size bindSymbol(mlir::Value value);

  /// The formula for `size`. Returns nothing unless it is computed from
  /// symbols, counts and constants alone.
  std::optional<Size> read(mlir::OpFoldResult size);
  /// Emits the ops that compute `size`. Equal sizes share one value, so
  /// `builder` must insert ahead of all users. Ops that depend on a count are
  /// placed just after that count instead.
  mlir::OpFoldResult build(mlir::OpBuilder &builder, const Size &size);
  mlir::Value buildValue(mlir::OpBuilder &builder, const Size &size);

  /// Adds the condition of a `cf.assert`, or reports why it cannot.
  mlir::LogicalResult assume(mlir::Operation *assertion);
  /// `names` are those of the symbols, for the message.
  void buildAssertion(mlir::OpBuilder &builder, const SizeCondition &condition,
                      llvm::ArrayRef<std::string> names);

private:
  std::optional<Size> readOp(mlir::Operation *op);
  std::optional<Size> readCount(mlir::Operation *op);
  mlir::Value buildAsWritten(mlir::OpBuilder &builder, const Size &size);

  llvm::SmallVector<mlir::Value> symbolValues;
  llvm::DenseMap<mlir::Value, std::optional<Size>> sizes;
  std::map<Size, mlir::Value, Size::Order> values;
  /// For each count, the last op built so far that depends on it. The next such
  /// op is inserted after this one.
  llvm::DenseMap<unsigned, mlir::Value> lastOfCount;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SIZEVALUES_H
