//===- ConstantBudget.h - Bounds the constants that are made ----*- C++ -*-===//

#ifndef LANEWISE_REFERENCE_CONSTANTBUDGET_H
#define LANEWISE_REFERENCE_CONSTANTBUDGET_H

#include "mlir/IR/Builders.h"

namespace lanewise {

/// Limits the constants that the compiler creates, in proportion to those that
/// the file stores. Without it, a few ops that each double a constant could
/// exhaust the memory.
class ConstantBudget {
public:
  explicit ConstantBudget(int64_t storedElements);

  bool holds(int64_t elements) const { return elements <= remaining; }
  /// Takes `elements` from the budget, if it has so many.
  bool spend(int64_t elements);

  /// Calls `foldWithInterpreter`, unless that would cost more than is left or
  /// would widen quantized weights. In those cases the op stays, and runs with
  /// the model.
  mlir::Value fold(mlir::OpBuilder &builder, mlir::Value value);

private:
  int64_t remaining;
};

} // namespace lanewise

#endif // LANEWISE_REFERENCE_CONSTANTBUDGET_H
