//===- SizeValues.h - Sizes as index arithmetic in a function ---*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_SIZEVALUES_H
#define LANEWISE_SUPPORT_SIZEVALUES_H

#include "lanewise/Support/SizeFacts.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include <map>

namespace lanewise {

/// Translates between `Size` and the `arith` ops on `index` that compute it.
/// Conditions stand in the function as `cf.assert`.
class SizeValues : public SizeFacts {
public:
  SizeValues() = default;
  /// Starts from what is known about symbols that are yet to be bound.
  explicit SizeValues(const SizeFacts &facts) : SizeFacts(facts) {}

  /// Says that `value` holds the next symbol, and returns that.
  Size bindSymbol(mlir::Value value);

  /// Nothing unless `size` is computed from symbols and constants alone.
  std::optional<Size> read(mlir::OpFoldResult size);
  /// Equal sizes get one value, so `builder` must insert ahead of all users.
  mlir::OpFoldResult build(mlir::OpBuilder &builder, const Size &size);
  mlir::Value buildValue(mlir::OpBuilder &builder, const Size &size);

  /// Adds the condition of a `cf.assert`, or reports why it cannot.
  mlir::LogicalResult assume(mlir::Operation *assertion);
  /// `names` are those of the symbols, for the message.
  void buildAssertion(mlir::OpBuilder &builder, const SizeCondition &condition,
                      llvm::ArrayRef<std::string> names);

private:
  std::optional<Size> readOp(mlir::Operation *op);
  mlir::Value buildAsWritten(mlir::OpBuilder &builder, const Size &size);

  llvm::SmallVector<mlir::Value> symbolValues;
  llvm::DenseMap<mlir::Value, std::optional<Size>> sizes;
  std::map<Size, mlir::Value, Size::Order> values;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_SIZEVALUES_H
