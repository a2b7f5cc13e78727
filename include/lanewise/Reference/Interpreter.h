//===- Interpreter.h - The reference interpreter of lw ----------*- C++ -*-===//
//
// Plain scalar code that says what each op means. It shares no arithmetic with
// the compiler, whose results are checked against it.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_REFERENCE_INTERPRETER_H
#define LANEWISE_REFERENCE_INTERPRETER_H

#include "lanewise/Support/TensorValue.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace lanewise {

/// Is shown each result of each op, in the order of the function's body.
using ResultObserver =
    llvm::function_ref<void(mlir::OpResult, const TensorValue &)>;

/// Runs a verified function of `lw` ops and constants. `inputs` decide the `?`
/// dimensions. Failure comes with an error at the op or argument to blame.
mlir::FailureOr<std::vector<TensorValue>>
interpret(mlir::func::FuncOp function, llvm::ArrayRef<TensorValue> inputs,
          ResultObserver observer = nullptr);

/// The same, as one of several calls: `state` is what the call before has left,
/// or empty before the first.
mlir::FailureOr<std::vector<TensorValue>>
interpretCall(mlir::func::FuncOp function, llvm::ArrayRef<TensorValue> inputs,
              std::vector<TensorValue> &state,
              ResultObserver observer = nullptr);

/// Evaluates a tensor that a few ops compute from constants, even if those ops
/// were not folded because their results are large.
std::optional<TensorValue> evaluateConstant(mlir::Value value);

/// Replaces the op that defines `value` by an `lw.constant`, if it has one
/// result, its operands are constants, and the result is small or no larger
/// than they are together. Returns the constant, or else `value`.
mlir::Value foldWithInterpreter(mlir::OpBuilder &builder, mlir::Value value);

} // namespace lanewise

#endif // LANEWISE_REFERENCE_INTERPRETER_H
