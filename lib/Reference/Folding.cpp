//===- Folding.cpp - Evaluates ops on constants while compiling -----------===//

#include "lanewise/Reference/Interpreter.h"

#include "Evaluate.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Limits.h"
#include "mlir/IR/Matchers.h"

#include <deque>

using namespace mlir;

namespace lanewise {
using namespace reference;
using lw::getTensorType;

/// Folding may make a constant of this many elements out of fewer.
constexpr int64_t smallConstantElements = 4096;

/// Whether `value` is a constant, other than a splat that is too large.
static bool canWriteOut(Value value) {
  SplatElementsAttr splat;
  return matchPattern(value, m_Constant(&splat))
             ? splat.size() <= lw::kMaxExpandedElements
             : lw::ConstantBytes::get(value).has_value();
}

static std::optional<Tensor> evaluateConstant(Value value, int &budget) {
  auto op = value.getDefiningOp<lw::GraphOp>();
  if (!op || --budget < 0 || op->getNumResults() != 1 ||
      !getTensorType(value).hasStaticShape() ||
      getTensorType(value).getNumElements() > lw::kMaxExpandedElements ||
      isa<lw::PoolOp, lw::ConvOp, lw::ConvTransposeOp, lw::MatMulOp>(op))
    return std::nullopt;
  std::deque<Tensor> constants;
  SmallVector<const Tensor *> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Tensor> known = evaluateConstant(operand, budget);
    if (!known)
      return std::nullopt;
    operands.push_back(&constants.emplace_back(std::move(*known)));
  }
  FailureOr<std::vector<Tensor>> results = evaluateOp(op, operands);
  if (failed(results))
    return std::nullopt;
  return std::move(results->front());
}

std::optional<TensorValue> evaluateConstant(Value value) {
  int ops = 64;
  std::optional<Tensor> tensor = evaluateConstant(value, ops);
  if (!tensor)
    return std::nullopt;
  return TensorValue{getTensorType(value), std::move(tensor->bytes)};
}

Value foldWithInterpreter(OpBuilder &builder, Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<lw::GraphOp>(op) || isa<lw::ConstantOp>(op) ||
      op->getNumResults() != 1 || !llvm::all_of(op->getOperands(), canWriteOut))
    return value;
  int64_t elements = 0;
  for (Value operand : op->getOperands())
    elements += getTensorType(operand).getNumElements();
  RankedTensorType type = getTensorType(value);
  if (type.getNumElements() > std::max(elements, smallConstantElements))
    return value;

  std::deque<Tensor> constants;
  SmallVector<const Tensor *> operands;
  for (Value operand : op->getOperands())
    operands.push_back(&constants.emplace_back(makeTensor(
        getTensorType(operand), lw::ConstantBytes::get(operand)->bytes())));
  FailureOr<std::vector<Tensor>> results = evaluateOp(op, operands);
  if (failed(results))
    return value;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op);
  Value constant =
      lw::createConstant(builder, op->getLoc(), type, results->front().bytes);
  value.replaceAllUsesWith(constant);
  op->erase();
  return constant;
}

} // namespace lanewise
