//===- Case.h - A graph together with its inputs ----------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_CASE_H
#define LANEWISE_TEST_RANDOMGRAPHS_CASE_H

#include "lanewise/Reference/Interpreter.h"

namespace lanewise::search {

struct Case {
  /// Holds nothing but `@main`.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<TensorValue> inputs;

  static Case createEmpty(mlir::MLIRContext &context);
  /// Reads what `print` wrote.
  static mlir::FailureOr<Case> read(llvm::StringRef path,
                                    mlir::MLIRContext &context);
  /// Writes a model whose arguments carry their values as attributes.
  void print(llvm::raw_ostream &out) const;
  Case clone() const { return {module.get().clone(), inputs}; }

  mlir::func::FuncOp getEntry() const;
  /// In order, constants too.
  llvm::SmallVector<mlir::Operation *> getOps() const;
  llvm::SmallVector<mlir::Value> getResults() const;

  mlir::Value addInput(mlir::Type type, TensorValue value);
  /// Also brings the function's type up to date.
  void setResults(mlir::ValueRange results);
  /// Erases the ops and inputs that no result needs.
  void prune();
};

/// Interprets one op.
mlir::FailureOr<TensorValue> evaluateOp(mlir::Operation *op,
                                        llvm::ArrayRef<TensorValue> operands);

/// `getStored` gives each element's stored value. Floats round to nearest.
TensorValue makeTensor(mlir::RankedTensorType type,
                       llvm::function_ref<long double(int64_t)> getStored);

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_CASE_H
