//===- ContractionOps.cpp - Shapes and verifiers of sums of products ------===//

#include "Windows.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::lw {

static LogicalResult verifyBiasShape(Operation *op, Value bias, int64_t size) {
  if (bias && getShape(bias) != ArrayRef(size))
    return op->emitOpError() << "needs a bias of shape [" << size << "], not "
                             << formatShape(getShape(bias));
  return success();
}

/// `channelAxis` is the axis of the weights that the result's channels follow.
static LogicalResult verifyContractionElements(Operation *op, Value bias,
                                               unsigned channelAxis) {
  Type input = op->getOperand(0).getType(),
       weights = op->getOperand(1).getType(),
       result = op->getResult(0).getType();
  if (isFloat(result) || llvm::any_of(op->getOperandTypes(), isFloat))
    return verifyKeepsElements(op, op->getOperands());
  for (Type type : {input, weights, result})
    if (isBool(type) || (isQuantized(result) &&
                         (!isQuantized(type) || getStorageBits(type) > 16)))
      return op->emitOpError()
             << "cannot take " << getElementTypeOrSelf(type)
             << " in a product that gives " << getElementTypeOrSelf(result);
  if (getQuantizedAxis(input) || getQuantizedAxis(result) ||
      getQuantizedAxis(weights).value_or(channelAxis) != channelAxis)
    return op->emitOpError()
           << "takes scales per axis only along its weights' axis "
           << channelAxis;
  if (bias &&
      (getStorageBits(bias.getType()) < 32 || isUnsigned(bias.getType())))
    return op->emitOpError() << "needs a bias stored as i32 or i64, not "
                             << getElementTypeOrSelf(bias);
  return success();
}

template <typename OpType>
static ArrayRef<int64_t> getKernelSizes(OpType op) {
  ArrayRef<int64_t> weights = getShape(op.getWeights());
  return weights.slice(op.getLayout() == Layout::ChannelsFirst ? 2 : 1,
                       weights.size() - 2);
}

/// The input's shape with the result's channels.
template <typename OpType>
static FailureOr<Shape> inferChannels(OpType op, int64_t lowestPad) {
  Shape shape(getShape(op.getInput()));
  RankedTensorType weights = op.getWeights().getType();
  if (shape.size() < 3 || shape.size() > 5 ||
      weights.getRank() != std::ssize(shape) || !weights.hasStaticShape()) // C1
    return op.emitOpError()
           << "needs an input and static weights of one rank from 3 to 5, not "
           << formatShape(shape) << " and " << formatShape(weights.getShape());
  unsigned axis = getChannelAxis(op.getLayout(), shape.size());
  if (failed(verifyStaticAxis(op, axis, op.getInput())) ||
      failed(verifyWindow(op, getKernelSizes(op), lowestPad))) // C1, C2
    return failure();
  int64_t groups = op.getGroups(), outputs = weights.getDimSize(0);
  if (groups < 1 || outputs % groups != 0 || shape[axis] % groups != 0 ||
      shape[axis] / groups != weights.getDimSize(axis)) // C3
    return op.emitOpError()
           << "cannot apply weights of shape "
           << formatShape(weights.getShape()) << " to " << shape[axis]
           << " channels in " << groups << " groups";
  if (failed(verifyBiasShape(op, op.getBias(), outputs))) // C4
    return failure();
  shape[axis] = outputs;
  return shape;
}

SmallVector<WindowAxis> ConvOp::getWindowAxes() {
  return collectWindowAxes(*this, getKernelSizes(*this));
}

FailureOr<Shape> ConvOp::inferShape() {
  FailureOr<Shape> shape = inferChannels(*this, 0);
  if (failed(shape))
    return failure();
  return countWindows(*this, *shape, getWindowAxes(), SizeRounding::Floor);
}

LogicalResult ConvOp::verify() {
  return verifyContractionElements(*this, getBias(), 0);
}

SmallVector<WindowAxis> ConvTransposeOp::getWindowAxes() {
  return collectWindowAxes(*this, getKernelSizes(*this));
}

FailureOr<Shape> ConvTransposeOp::inferShape() {
  FailureOr<Shape> shape = inferChannels(*this, -kMaxWindowEntry);
  if (failed(shape))
    return failure();
  for (const WindowAxis &window : getWindowAxes()) {
    int64_t &size = (*shape)[window.axis];
    if (ShapedType::isDynamic(size))
      continue;
    if (failed(
            verifyRange(*this, "its input's size", size, 1, kMaxWindowEntry)))
      return failure();
    size = window.spread(size);
    if (size < 0)
      return emitOpError() << "has pads that crop more than all of axis "
                           << window.axis;
  }
  return shape;
}

LogicalResult ConvTransposeOp::verify() {
  return verifyContractionElements(*this, getBias(), 0);
}

FailureOr<Shape> MatMulOp::inferShape() {
  ArrayRef<int64_t> lhs = getShape(getLhs()), rhs = getShape(getRhs());
  if (failed(verifyAxis(*this, -2, std::ssize(rhs))) ||
      failed(verifyAxis(*this, -2, std::ssize(lhs)))) // C1
    return failure();
  int64_t depth = rhs[rhs.size() - 2], columns = rhs.back();
  if (getTransposeRhs())
    std::swap(depth, columns);
  if ((getBias() || isQuantized((*this)->getResultTypes().front())) &&
      failed(verifyStaticAxis(*this, getTransposeRhs() ? -2 : -1, getRhs())))
    return failure();      // C1
  if (lhs.back() != depth) // C1
    return emitOpError() << "cannot multiply " << formatShape(lhs) << " by "
                         << (getTransposeRhs() ? "transposed " : "")
                         << formatShape(rhs);
  FailureOr<Shape> shape =
      broadcastShapes(*this, lhs.drop_back(2), rhs.drop_back(2));
  if (failed(shape) || failed(verifyBiasShape(*this, getBias(), columns)))
    return failure(); // C1, C2
  shape->append({lhs[lhs.size() - 2], columns});
  return shape;
}

LogicalResult MatMulOp::verify() { // C3, C4
  return verifyContractionElements(
      *this, getBias(), getRank(getRhs()) - (getTransposeRhs() ? 2 : 1));
}

} // namespace lanewise::lw
