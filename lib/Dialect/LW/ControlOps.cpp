//===- ControlOps.cpp - Verifiers of branches, loops and calls ------------===//

#include "Verification.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise::lw {

static LogicalResult verifyCondition(Operation *op, Value condition) {
  if (!condition || getRank(condition) != 0 || !isBool(condition.getType()))
    return op->emitOpError("needs a tensor<i1> as its condition");
  return success();
}

static LogicalResult verifyYields(Operation *op) {
  for (Region &region : op->getRegions()) {
    auto yield = region.front().empty()
                     ? nullptr
                     : dyn_cast<YieldOp>(region.front().back());
    if (!yield || yield.getOperandTypes() != op->getResultTypes())
      return op->emitOpError("must yield the types of its results");
  }
  return verifyTensorTypes(op, "result", op->getResultTypes());
}

LogicalResult IfOp::verifyRegions() {
  if (failed(verifyCondition(*this, getCondition()))) // C1
    return failure();
  return verifyYields(*this); // C2
}

LogicalResult LoopOp::verifyRegions() {
  SmallVector<Type> arguments{IndexType::get(getContext())};
  llvm::append_range(arguments, getResultTypes());
  if (getInits().getTypes() != getResultTypes() ||
      getBody()->getArgumentTypes() != TypeRange(arguments)) // C1
    return emitOpError("needs inits of its results' types, and a body that "
                       "takes an index and then those");
  if (getConditional() &&
      failed(verifyCondition(
          *this, getInits().empty() ? nullptr : getInits().front()))) // C2
    return failure();
  return verifyYields(*this); // C1
}

LogicalResult CallOp::verify() {
  StringRef name = getFunction();
  if (name.empty() || llvm::isDigit(name.front()) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitOpError("needs a C identifier as its function"); // C1
  if (failed(verifyTensorTypes(*this, "operand", getOperandTypes())) ||
      failed(verifyTensorTypes(*this, "result", getResultTypes())))
    return failure();
  for (TypeRange types : {TypeRange(getInputs()), TypeRange(getResults())})
    for (Type type : types)
      if (!cast<ShapedType>(type).hasStaticShape() || getQuantizedAxis(type))
        return emitOpError() << "takes static shapes and one scale for each "
                                "tensor, not "
                             << type; // C2
  return success();
}

} // namespace lanewise::lw
