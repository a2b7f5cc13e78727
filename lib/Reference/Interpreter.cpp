//===- Interpreter.cpp - Runs functions of lw ops, one op at a time -------===//

#include "lanewise/Reference/Interpreter.h"

#include "Evaluate.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/State.h"
#include "lanewise/Dialect/LW/Values.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise {
using namespace reference;
using lw::getTensorType;

using Tensors = std::vector<Tensor>;

/// Holds an `index`, or the `i1` of a comparison of two.
static Tensor makeNumber(Exact value) {
  Tensor number({},
                {ElementType::Kind::Integer, 64, false, INT64_MIN, INT64_MAX});
  number.setWrapped(0, value);
  return number;
}

static FailureOr<Tensors> evaluateSizeOp(Operation *op, Operands operands) {
  if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    if (operands[0]->stored(0) == 0)
      return emitError(op->getLoc())
             << "the inputs' sizes break the condition " << assertion.getMsg();
    return Tensors();
  }
  if (isa<arith::ConstantOp>(op))
    return Tensors{makeNumber(*getConstantIntValue(op->getResult(0)))};
  int64_t b = operands.back()->stored(0);
  if (isa<lw::IndexOp>(op))
    return Tensors{makeNumber(b)};
  if (isa<tensor::DimOp>(op)) {
    if (b < 0 || b >= operands[0]->rank())
      return op->emitOpError("must name one of the tensor's dimensions");
    return Tensors{makeNumber(operands[0]->shape[b])};
  }
  if (isa<arith::FloorDivSIOp>(op) && b < 1)
    return op->emitOpError() << "divides a size by " << b;
  int64_t a = operands[0]->stored(0);
  return Tensors{
      makeNumber(llvm::TypeSwitch<Operation *, Exact>(op)
                     .Case([&](arith::AddIOp) { return Exact{a} + b; })
                     .Case([&](arith::SubIOp) { return Exact{a} - b; })
                     .Case([&](arith::MulIOp) { return Exact{a} * b; })
                     .Case([&](arith::MinSIOp) { return std::min(a, b); })
                     .Case([&](arith::MaxSIOp) { return std::max(a, b); })
                     .Case([&](arith::CmpIOp test) {
                       return arith::applyCmpPredicate(
                           test.getPredicate(), APInt(64, a), APInt(64, b));
                     })
                     .Default([&](Operation *) {
                       return llvm::divideFloorSigned(a, b);
                     }))};
}

namespace {
class Interpreter {
public:
  /// Returns the operands of the block's terminator. `observer` sees only the
  /// block's own ops, not nested ones.
  FailureOr<Tensors> run(Block &block, Tensors arguments,
                         ResultObserver observer = nullptr);

private:
  FailureOr<Tensors> run(Operation *op);
  FailureOr<Tensors> runLoop(lw::LoopOp loop);
  const Tensor &get(Value value) const { return live.find(value)->second; }
  Tensors getAll(ValueRange values) const;

  DenseMap<Value, Tensor> live;
};
} // namespace

Tensors Interpreter::getAll(ValueRange values) const {
  Tensors tensors;
  for (Value value : values)
    tensors.push_back(get(value));
  return tensors;
}

FailureOr<Tensors> Interpreter::runLoop(lw::LoopOp loop) {
  Tensors carried = getAll(loop.getInits());
  for (int64_t turn = 0, count = get(loop.getCount()).stored(0);
       turn < count && (!loop.getConditional() || carried.front().stored(0));
       ++turn) {
    carried.insert(carried.begin(), makeNumber(turn));
    FailureOr<Tensors> next = run(*loop.getBody(), std::move(carried));
    if (failed(next))
      return failure();
    carried = std::move(*next);
    for (auto [tensor, init] : llvm::zip_equal(carried, loop.getInits()))
      if (tensor.shape != get(init).shape)
        return loop.emitOpError()
               << "changes shape " << lw::formatShape(get(init).shape) << " to "
               << lw::formatShape(tensor.shape);
  }
  return carried;
}

FailureOr<Tensors> Interpreter::run(Operation *op) {
  if (auto loop = dyn_cast<lw::LoopOp>(op))
    return runLoop(loop);
  if (auto branch = dyn_cast<lw::IfOp>(op))
    return run(get(branch.getCondition()).stored(0)
                   ? branch.getThenRegion().front()
                   : branch.getElseRegion().front(),
               {});
  if (auto call = dyn_cast<lw::CallOp>(op))
    return emitError(op->getLoc())
           << "only a program that defines '" << call.getFunction()
           << "' can run this custom op";
  auto operands = llvm::map_to_vector<6>(op->getOperands(),
                                         [&](Value v) { return &get(v); });
  if (lw::computesSizes(op) || isa<lw::IndexOp>(op))
    return evaluateSizeOp(op, operands);
  return evaluateOp(op, operands);
}

FailureOr<Tensors> Interpreter::run(Block &block, Tensors arguments,
                                    ResultObserver observer) {
  for (auto [argument, tensor] :
       llvm::zip_equal(block.getArguments(), arguments))
    live.insert_or_assign(argument, std::move(tensor));
  DenseMap<Value, unsigned> readsSoFar;
  for (Operation &op : block.without_terminator()) {
    FailureOr<Tensors> tensors = run(&op);
    if (failed(tensors))
      return failure();
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), *tensors)) {
      if (observer && isa<TensorType>(result.getType()))
        observer(result,
                 {getTensorType(result).clone(tensor.shape), tensor.bytes});
      live.insert_or_assign(result, std::move(tensor));
    }
    for (Value operand : op.getOperands())
      if (operand.getParentBlock() == &block &&
          operand.hasNUses(++readsSoFar[operand]))
        live.erase(operand);
  }
  return getAll(block.getTerminator()->getOperands());
}

static LogicalResult checkInputs(func::FuncOp function,
                                 ArrayRef<TensorValue> inputs) {
  if (size_t count = function.getNumArguments() - lw::countStates(function);
      inputs.size() != count)
    return function.emitError()
           << "expected " << count << " inputs, but got " << inputs.size();
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs)) {
    RankedTensorType type = getTensorType(argument);
    if (!lw::haveSameElements(type, input.type) ||
        failed(verifyCompatibleShape(type, input.type)) ||
        lw::getByteSize(input.type) != std::ssize(input.bytes))
      return emitError(argument.getLoc())
             << "input " << argument.getArgNumber() << " must be a " << type
             << ", but is a " << input.type << " of " << input.bytes.size()
             << " bytes";
  }
  return success();
}

FailureOr<std::vector<TensorValue>>
interpretCall(func::FuncOp function, ArrayRef<TensorValue> inputs,
              std::vector<TensorValue> &state, ResultObserver observer) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("the reference interpreter needs a function of "
                              "exactly one block");
  if (failed(lw::verifySignature(function)) ||
      failed(lw::verifyStates(function)) ||
      failed(checkInputs(function, inputs)))
    return failure();
  if (state.empty())
    for (BlockArgument argument :
         function.getArguments().drop_front(inputs.size()))
      state.push_back(
          {getTensorType(argument),
           lw::ConstantBytes::get(
               lw::getInitialState(function, argument.getArgNumber()))
               ->bytes()});
  Tensors arguments;
  for (ArrayRef<TensorValue> values : {inputs, ArrayRef(state)})
    for (const TensorValue &value : values)
      arguments.push_back(makeTensor(value.type, value.bytes));
  FailureOr<Tensors> tensors =
      Interpreter().run(function.front(), std::move(arguments), observer);
  if (failed(tensors))
    return failure();

  std::vector<TensorValue> results;
  for (auto [type, tensor] :
       llvm::zip_equal(function.getResultTypes(), *tensors))
    results.push_back({cast<RankedTensorType>(type).clone(tensor.shape),
                       std::move(tensor.bytes)});
  std::move(results.end() - std::ssize(state), results.end(), state.begin());
  results.resize(results.size() - state.size());
  return results;
}

FailureOr<std::vector<TensorValue>> interpret(func::FuncOp function,
                                              ArrayRef<TensorValue> inputs,
                                              ResultObserver observer) {
  std::vector<TensorValue> state;
  return interpretCall(function, inputs, state, observer);
}

} // namespace lanewise
