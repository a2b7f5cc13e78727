//===- ConstantBudget.h - Bounds the constants that are made ----*- C++ -*-===//

#ifndef LANEWISE_REFERENCE_CONSTANTBUDGET_H
#define LANEWISE_REFERENCE_CONSTANTBUDGET_H

#include "mlir/IR/Builders.h"

namespace lanewise {

/// A few ops can describe constants of any size, each twice the last. This
/// keeps the elements that the compiler makes in proportion to those stored.
class ConstantBudget {
public:
  explicit ConstantBudget(int64_t storedElements);

  /// Takes `elements` from the budget, if it has so many.
  bool spend(int64_t elements);

  /// `foldWithInterpreter`, unless that would cost more than is left, or widen
  /// quantized weights. The op then stays, and runs with the model.
  mlir::Value fold(mlir::OpBuilder &builder, mlir::Value value);

private:
  int64_t remaining;
};

} // namespace lanewise

#endif // LANEWISE_REFERENCE_CONSTANTBUDGET_H
