//===- Evaluate.cpp - Runs one op on tensors of known shapes --------------===//

#include "Evaluate.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Values.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

using namespace mlir;

namespace lanewise::reference {
using lw::getTensorType;

/// A larger tensor is refused rather than left to exhaust the memory.
constexpr int64_t maxTensorBytes = int64_t{1} << 32;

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

Tensor makeTensor(RankedTensorType type, ArrayRef<char> bytes) {
  Tensor tensor(type.getShape(), describeElements(type));
  llvm::copy(bytes, tensor.bytes.begin());
  return tensor;
}

//===----------------------------------------------------------------------===//
// Open dimensions
//===----------------------------------------------------------------------===//

/// The result's shape for an op whose `?` axes are those of its operands,
/// aligned at the last axis. A `?` never broadcasts.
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
  ArrayRef<int64_t> declared = lw::getShape(op.getInput());
  if (lw::differOnlyInUnitAxes(declared, shape)) {
    int64_t *open = shape.begin();
    for (auto [size, actual] : llvm::zip(declared, input.shape))
      if (ShapedType::isDynamic(size))
        *(open = std::find(open, shape.end(), size)) = actual;
    return shape;
  }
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
    block.addArgument(value.getType().isIndex()
                          ? value.getType()
                          : getTensorType(value).clone(operand->shape),
                      op->getLoc());
  block.push_back(op->clone());
  block.front().setOperands(block.getArguments());
  Operation *copy = &block.front();
  FailureOr<Shapes> shapes = cast<lw::GraphOp>(copy).inferShapes();
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(copy->getResults(), *shapes))
    result.setType(getTensorType(result).clone(shape));
  if (failed(verify(copy)))
    return failure();
  return shapes;
}

/// Gives the result the sizes that the last operands hold, and checks the op.
static FailureOr<Shapes> takeSizes(Operation *op, Operands operands) {
  RankedTensorType type = getTensorType(op->getResult(0));
  Index shape(type.getShape());
  const Tensor *const *next = operands.end() - type.getNumDynamicDims();
  for (int64_t &size : shape)
    if (ShapedType::isDynamic(size) && (size = (*next++)->stored(0)) < 0)
      return op->emitOpError() << "has the negative size " << size;
  if (failed(lw::verifyTensorType(type.clone(shape),
                                  [&] { return op->emitOpError(); })) ||
      failed(checkSizedOp(op, operands, shape)))
    return failure();
  return Shapes{shape};
}

/// Windows slide along a static axis of size 0, but not along an open one.
static LogicalResult checkSpatialSizes(Operation *op, Operands operands) {
  auto windows = llvm::TypeSwitch<Operation *, SmallVector<lw::WindowAxis>>(op)
                     .Case<lw::ConvOp, lw::ConvTransposeOp, lw::PoolOp>(
                         [](auto windowed) { return windowed.getWindowAxes(); })
                     .Default(SmallVector<lw::WindowAxis>());
  for (const lw::WindowAxis &window : windows)
    if (getTensorType(op->getOperand(0)).isDynamicDim(window.axis) &&
        operands[0]->shape[window.axis] == 0)
      return op->emitOpError() << "needs the open size of axis " << window.axis
                               << " to be at least 1";
  return success();
}

static FailureOr<Shapes> resolveShapes(Operation *op, Operands operands) {
  if (failed(checkSpatialSizes(op, operands)))
    return failure();
  if (op->hasTrait<lw::Sized>())
    return takeSizes(op, operands);
  if (llvm::all_of(op->getOperands(), [](Value operand) {
        return operand.getType().isIndex() ||
               getTensorType(operand).hasStaticShape();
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
// Ops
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

FailureOr<std::vector<Tensor>>
evaluateOp(Operation *op, SmallVector<const Tensor *> operands) {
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
  for (auto *family :
       {evaluateUnary, evaluateConversion, evaluateBinary, evaluateShapeOp,
        evaluateSizedOp, evaluateReduction, evaluateContraction})
    if (family(op, operands, *results))
      return results;
  return refuse();
}

} // namespace lanewise::reference
