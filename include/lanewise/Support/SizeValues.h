//===- SizeValues.h - Sizes as index arithmetic in a function ---*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_SIZEVALUES_H
#define LANEWISE_SUPPORT_SIZEVALUES_H

#include "lanewise/Support/SizeFacts.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include <map>

namespace lanewise {

/// A size that depends on the data: `value`, held between 0 and the size
/// `bound`. It is an `arith.minsi` with this attribute, of an `arith.maxsi`.
inline constexpr llvm::StringLiteral countAttrName = "lw.count";
mlir::Value createCount(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value value, mlir::Value bound);

/// Translates between `Size` and the `arith` ops on `index` that compute it.
/// Conditions stand in the function as `cf.assert`.
class SizeValues : public SizeFacts {
public:
  SizeValues() = default;
  /// Starts from what is known about symbols that are yet to be bound.
  explicit SizeValues(const SizeFacts &facts) : SizeFacts(facts) {}

  /// Says that `value` holds the next symbol, and returns that.
  Size bindSymbol(mlir::Value value);

  /// Nothing unless `size` is computed from symbols, counts and constants
  /// alone.
  std::optional<Size> read(mlir::OpFoldResult size);
  /// Equal sizes get one value, so `builder` must insert ahead of all users.
  /// What depends on a count is placed just after that instead.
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
  /// For each count, the last of the ops that follow it to compute sizes.
  llvm::DenseMap<unsigned, mlir::Value> lastOfCount;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SIZEVALUES_H
