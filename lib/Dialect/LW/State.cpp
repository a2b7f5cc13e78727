//===- State.cpp - The tensors that a model keeps between calls -----------===//

#include "lanewise/Dialect/LW/State.h"

#include "lanewise/Dialect/LW/Types.h"

using namespace mlir;

LogicalResult lanewise::lw::verifyStates(FunctionOpInterface function) {
  unsigned count = countStates(function);
  unsigned inputs = function.getNumArguments() - count,
           outputs = function.getNumResults() - count;
  if (llvm::any_of(llvm::seq(inputs),
                   [&](unsigned i) {
                     return function.getArgAttr(i, stateAttrName) != nullptr;
                   }) ||
      llvm::any_of(llvm::seq(function.getNumResults()), [&](unsigned i) {
        return bool(function.getResultAttr(i, stateAttrName)) != (i >= outputs);
      }))
    return emitError(function.getLoc())
           << "'lw.state' must be on the last arguments, and on as many last "
              "results";
  for (unsigned i : llvm::seq(count)) {
    Type declared = function.getArgumentTypes()[inputs + i];
    auto error = [&] {
      return emitError(function.getLoc()) << "state #" << i << " ";
    };
    if (failed(verifyTensorType(declared, error)))
      return failure();
    auto type = cast<RankedTensorType>(declared);
    if (!type.hasStaticShape() ||
        type != function.getResultTypes()[outputs + i])
      return error() << "needs one static type as argument and as result";
    DenseElementsAttr first = getInitialState(function, inputs + i);
    if (!first || first.getType().getShape() != type.getShape() ||
        failed(verifyTensorType(first.getType(), error)) ||
        getStorageType(first.getType()) != getStorageType(type))
      return error() << "needs a first value of its shape and storage type, as "
                        "in {lw.state = dense<0.0> : tensor<4xf32>}";
  }
  return success();
}
