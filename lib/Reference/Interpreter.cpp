//===- Interpreter.cpp - Runs functions of lw ops, one op at a time -------===//

#include "lanewise/Reference/Interpreter.h"

#include "Evaluate.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Limits.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <deque>

using namespace mlir;

namespace lanewise {
using namespace reference;
using lw::getTensorType;

/// A larger tensor is refused rather than left to exhaust the memory.
constexpr int64_t maxTensorBytes = int64_t{1} << 32;
/// Folding may make a constant of this many elements out of fewer.
constexpr int64_t smallConstantElements = 4096;

static ElementType describeElements(RankedTensorType type) {
  using Kind = ElementType::Kind;
  if (lw::isFloat(type))
    return {Kind::Float, lw::getStorageBits(type), false};
  ElementType element{lw::isBool(type) ? Kind::Bool : Kind::Integer,
                      lw::getStorageBits(type), lw::isUnsigned(type),
                      lw::getStorageMin(type), lw::getStorageMax(type)};
  if (!lw::isQuantized(type))
    return element;
  std::optional<unsigned> axis = lw::getQuantizedAxis(type);
  element.kind = Kind::Quantized;
  element.quantizedAxis = axis.value_or(0);
  element.scales.clear();
  element.zeroPoints.clear();
  for (int64_t channel : llvm::seq(axis ? type.getDimSize(*axis) : 1)) {
    element.scales.push_back(lw::getScale(type, channel));
    element.zeroPoints.push_back(lw::getZeroPoint(type, channel));
  }
  return element;
}

static Tensor makeTensor(RankedTensorType type, ArrayRef<char> bytes) {
  Tensor tensor(type.getShape(), describeElements(type));
  llvm::copy(bytes, tensor.bytes.begin());
  return tensor;
}

//===----------------------------------------------------------------------===//
// Open dimensions
//===----------------------------------------------------------------------===//

/// Aligns the operands' last axes with the result's. A `?` never broadcasts.
static FailureOr<Index> alignShapes(Operation *op, Operands operands) {
  Index shape(getTensorType(op->getResult(0)).getShape());
  for (auto [value, operand] : llvm::zip(op->getOperands(), operands)) {
    for (auto [size, declared, actual] :
         llvm::zip(llvm::reverse(shape),
                   llvm::reverse(getTensorType(value).getShape()),
                   llvm::reverse(operand->shape))) {
      if (ShapedType::isStatic(declared))
        continue;
      if (ShapedType::isStatic(size) && size != actual)
        return op->emitOpError() << "needs a dimension of " << size
                                 << " where a '?' turns out to be " << actual;
      size = actual;
    }
  }
  return shape;
}

static Index inferReshape(lw::ReshapeOp op, const Tensor &input) {
  Index shape(op.getType().getShape());
  int64_t &open = *llvm::find(shape, ShapedType::kDynamic);
  open = 1;
  open = input.size() / countElements(shape);
  return shape;
}

/// One for each result.
using Shapes = SmallVector<Index, 1>;

/// Asks the dialect, on a copy of `op` whose operands have their actual shapes.
static FailureOr<Shapes> inferFromCopy(Operation *op, Operands operands) {
  Block block;
  for (auto [value, operand] : llvm::zip(op->getOperands(), operands))
    block.addArgument(getTensorType(value).clone(operand->shape), op->getLoc());
  block.push_back(op->clone());
  block.front().setOperands(block.getArguments());
  return cast<lw::GraphOp>(block.front()).inferShapes();
}

static FailureOr<Shapes> resolveShapes(Operation *op, Operands operands) {
  if (llvm::all_of(op->getOperands(), [](Value operand) {
        return getTensorType(operand).hasStaticShape();
      }))
    return llvm::map_to_vector<1>(op->getResults(), [](Value result) {
      return Index(lw::getShape(result));
    });
  if (op->hasTrait<lw::Pointwise>() ||
      isa<lw::BroadcastOp, lw::SliceOp, lw::ResizeOp>(op)) {
    FailureOr<Index> shape = alignShapes(op, operands);
    if (failed(shape))
      return failure();
    return Shapes(op->getNumResults(), *shape);
  }
  if (auto reshape = dyn_cast<lw::ReshapeOp>(op))
    return Shapes{inferReshape(reshape, *operands[0])};
  return inferFromCopy(op, operands);
}

//===----------------------------------------------------------------------===//
// Ops and functions
//===----------------------------------------------------------------------===//

static FailureOr<std::vector<Tensor>> makeResults(Operation *op,
                                                  Operands operands) {
  FailureOr<Shapes> shapes = resolveShapes(op, operands);
  if (failed(shapes))
    return failure();
  std::vector<Tensor> results;
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes)) {
    RankedTensorType type = getTensorType(result).clone(shape);
    if (failed(lw::verifyTensorType(type, [&] { return op->emitOpError(); })))
      return failure();
    if (lw::getByteSize(type) > maxTensorBytes)
      return op->emitOpError()
             << "has a result of " << lw::getByteSize(type)
             << " bytes, too large for the reference interpreter";
    results.emplace_back(shape, describeElements(type));
  }
  return results;
}

static FailureOr<std::vector<Tensor>>
evaluate(Operation *op, SmallVector<const Tensor *> operands) {
  auto refuse = [&] {
    return op->emitOpError("is not supported by the reference interpreter");
  };
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return refuse();
  auto constant = lw::ConstantBytes::get(op->getResult(0));
  if (!constant && !isa<lw::GraphOp>(op))
    return refuse();

  FailureOr<std::vector<Tensor>> results = makeResults(op, operands);
  if (failed(results) || llvm::all_of(*results, [](const Tensor &result) {
        return result.size() == 0;
      }))
    return results;
  Tensor &first = results->front();
  if (constant) {
    llvm::copy(constant->bytes(), first.bytes.begin());
    return results;
  }

  std::deque<Tensor> broadcasts;
  if (op->hasTrait<lw::Pointwise>())
    for (const Tensor *&operand : operands)
      if (operand->shape != first.shape)
        operand = &broadcasts.emplace_back(operand->broadcastTo(first.shape));
  for (auto *family : {evaluateUnary, evaluateConversion, evaluateBinary,
                       evaluateShapeOp, evaluateReduction, evaluateContraction})
    if (family(op, operands, *results))
      return results;
  return refuse();
}

static LogicalResult checkInputs(func::FuncOp function,
                                 ArrayRef<TensorValue> inputs) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("the reference interpreter needs a function of "
                              "exactly one block");
  if (failed(lw::verifySignature(function)))
    return failure();
  if (inputs.size() != function.getNumArguments())
    return function.emitError() << "expected " << function.getNumArguments()
                                << " inputs, but got " << inputs.size();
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

FailureOr<std::vector<TensorValue>> interpret(func::FuncOp function,
                                              ArrayRef<TensorValue> inputs,
                                              ResultObserver observer) {
  if (failed(checkInputs(function, inputs)))
    return failure();
  DenseMap<Value, Tensor> live;
  DenseMap<Value, unsigned> readsSoFar;
  auto tensorOf = [&](Value value) { return &live.find(value)->second; };
  auto exportValue = [&](Value value) {
    const Tensor *tensor = tensorOf(value);
    return TensorValue{getTensorType(value).clone(tensor->shape),
                       tensor->bytes};
  };

  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs))
    live.try_emplace(argument, makeTensor(input.type, input.bytes));
  for (Operation &op : function.front().without_terminator()) {
    FailureOr<std::vector<Tensor>> tensors =
        evaluate(&op, SmallVector<const Tensor *>(
                          llvm::map_range(op.getOperands(), tensorOf)));
    if (failed(tensors))
      return failure();
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), *tensors)) {
      live.try_emplace(result, std::move(tensor));
      if (observer)
        observer(result, exportValue(result));
    }
    for (Value operand : op.getOperands())
      if (operand.hasNUses(++readsSoFar[operand]))
        live.erase(operand);
  }

  std::vector<TensorValue> results;
  for (Value value : function.front().getTerminator()->getOperands())
    results.push_back(exportValue(value));
  return results;
}

/// Whether `value` is a constant, other than a splat that is too large.
static bool canWriteOut(Value value) {
  SplatElementsAttr splat;
  return matchPattern(value, m_Constant(&splat))
             ? splat.size() <= lw::kMaxExpandedElements
             : lw::ConstantBytes::get(value).has_value();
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
  FailureOr<std::vector<Tensor>> results = evaluate(op, operands);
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
