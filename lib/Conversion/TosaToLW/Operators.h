//===- Operators.h - The table of TOSA operators ----------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_TOSATOLW_OPERATORS_H
#define LANEWISE_LIB_CONVERSION_TOSATOLW_OPERATORS_H

#include "lanewise/Import/GraphBuilder.h"
#include "lanewise/Import/Import.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace lanewise::from_tosa {

using lw::Shape;
using lw::Tensor;

/// One TOSA op on its way to `lw`. Its tensors hold plain stored values: TOSA's
/// arithmetic reads nothing from a quantized type.
class OpConverter : public lw::GraphBuilder {
public:
  explicit OpConverter(mlir::Operation *op)
      : GraphBuilder(mlir::OpBuilder(op), op->getLoc()), op(op) {}

  template <typename Op>
  Op as() const {
    return llvm::cast<Op>(op);
  }

  Tensor refuse(const llvm::Twine &reason);

  /// The elements of an operand that must be a constant tensor or shape; zeros
  /// after a failure.
  Shape getConstant(unsigned operand, llvm::StringRef name);
  /// 0 for a float, where TOSA allows no other.
  int64_t getZeroPoint(unsigned operand);
  /// Whether `nan_mode` is `IGNORE`, and the first operand can hold NaN.
  bool ignoresNaN() const;

  mlir::Operation *op;
  /// Null for a shape.
  llvm::SmallVector<Tensor> operands;
  mlir::Type resultElement;
  Shape resultShape;
};

constexpr unsigned kNumber = Float | Int;
constexpr unsigned kPlain = kNumber | Bool;

struct Operator {
  /// Without "tosa.".
  llvm::StringRef name;
  Tensor (*convert)(OpConverter &);
  /// The `TypeFamily` bits of the first operand.
  unsigned types;
  /// For the manual.
  llvm::StringRef notes;
};

llvm::ArrayRef<Operator> getElementwiseOperators();
llvm::ArrayRef<Operator> getStructuredOperators();

} // namespace lanewise::from_tosa

#endif // LANEWISE_LIB_CONVERSION_TOSATOLW_OPERATORS_H
