//===- ReducingOps.cpp - Shapes and verifiers of the ops that reduce ------===//

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

//===----------------------------------------------------------------------===//
// Sliding windows
//===----------------------------------------------------------------------===//

constexpr int64_t kMaxWindowEntry = INT32_MAX;

template <typename OpType>
static LogicalResult verifyWindow(OpType op, ArrayRef<int64_t> sizes,
                                  int64_t lowestPad = 0) {
  auto verifyList = [&](StringRef name, std::optional<ArrayRef<int64_t>> values,
                        size_t count, int64_t lowest) {
    return !values ||
           (succeeded(verifyCount(op, name, *values, count)) &&
            succeeded(verifyRange(op, name, *values, lowest, kMaxWindowEntry)));
  };
  size_t count = sizes.size();
  if (!verifyList("its window", sizes, count, 1) ||
      !verifyList("strides", op.getStrides(), count, 1) ||
      !verifyList("dilations", op.getDilations(), count, 1) ||
      !verifyList("pads", op.getPads(), 2 * count, lowestPad))
    return failure();
  for (const WindowAxis &window : op.getWindowAxes()) {
    if (failed(verifyStaticAxis(op, window.axis, op.getInput())))
      return failure();
    if (window.span() > kMaxWindowEntry)
      return op.emitOpError() << "has a window that spans " << window.span()
                              << " cells; the limit is " << kMaxWindowEntry;
  }
  return success();
}

template <typename OpType>
static SmallVector<WindowAxis> collectWindowAxes(OpType op,
                                                 ArrayRef<int64_t> sizes) {
  auto entry = [](std::optional<ArrayRef<int64_t>> values, size_t index,
                  int64_t fallback) {
    return values ? (*values)[index] : fallback;
  };
  unsigned first = op.getLayout() == Layout::ChannelsFirst ? 2 : 1;
  SmallVector<WindowAxis> axes;
  for (unsigned i = 0; i < sizes.size(); ++i)
    axes.push_back({first + i, sizes[i], entry(op.getStrides(), i, 1),
                    entry(op.getDilations(), i, 1), entry(op.getPads(), i, 0),
                    entry(op.getPads(), sizes.size() + i, 0)});
  return axes;
}

/// Replaces each spatial size by its count of windows.
static FailureOr<Shape> countWindows(Operation *op, Shape shape,
                                     ArrayRef<WindowAxis> windows,
                                     SizeRounding rounding) {
  for (const WindowAxis &window : windows) {
    int64_t size = shape[window.axis];
    int64_t padded = size + window.padBegin + window.padEnd;
    int64_t room = padded - window.span();
    int64_t count = llvm::divideFloorSigned(room, window.stride) + 1;
    if (rounding == SizeRounding::Ceil) {
      count = llvm::divideCeilSigned(room, window.stride) + 1;
      if ((count - 1) * window.stride >= size + window.padBegin)
        --count;
    }
    if (count < 0)
      return op->emitOpError() << "has a window that spans " << window.span()
                               << " cells, but axis " << window.axis << " has "
                               << padded << " with its padding";
    shape[window.axis] = count;
  }
  return shape;
}

SmallVector<WindowAxis> PoolOp::getWindowAxes() {
  return collectWindowAxes(*this, getWindow());
}

FailureOr<Shape> PoolOp::inferShape() {
  int64_t count = std::ssize(getWindow());
  if (count < 1 || count > 3) // C1
    return emitOpError() << "pools over 1 to 3 axes, not " << count;
  if (getRank(getInput()) != count + 2) // C1
    return emitOpError() << "needs an input of rank " << count + 2
                         << " for a window of " << count
                         << " axes, but has rank " << getRank(getInput());
  if (failed(verifyWindow(*this, getWindow()))) // C2, C3
    return failure();
  int64_t cells = 1;
  for (int64_t size : getWindow())
    if (cells *= size; cells > kMaxWindowEntry) // C3
      return emitOpError() << "has a window of more than " << kMaxWindowEntry
                           << " cells";
  return countWindows(*this, Shape(getShape(getInput())), getWindowAxes(),
                      getRounding()); // C4
}

LogicalResult PoolOp::verify() { // C5
  unsigned domain = Float;
  if (getKind() != PoolKind::Sum)
    domain |= Quantized;
  if (getKind() == PoolKind::Max || getKind() == PoolKind::Average)
    domain |= Integer;
  if (getKind() == PoolKind::Average && getStorageBits(getType()) > 32)
    return emitOpError("cannot average integers of more than 32 bits");
  return detail::verifyElementKinds(*this, domain, Quantized);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

SmallVector<int64_t> ReduceOp::getSortedAxes() {
  SmallVector<int64_t> axes;
  for (int64_t axis : getAxes())
    axes.push_back(wrapAxis(axis, getRank(getInput())));
  llvm::sort(axes);
  return axes;
}

FailureOr<Shape> ReduceOp::inferShape() { // C1
  for (int64_t axis : getAxes())
    if (failed(verifyStaticAxis(*this, axis, getInput())))
      return failure();
  SmallVector<int64_t> axes = getSortedAxes();
  if (auto *repeated = llvm::adjacent_find(axes); repeated != axes.end())
    return emitOpError() << "lists axis " << *repeated << " twice";
  Shape shape(getShape(getInput()));
  for (int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return shape;
}

LogicalResult ReduceOp::verify() { // C2, C3
  if (getKind() == ReduceKind::Product)
    return detail::verifyElementKinds(*this, Float | Integer, 0);
  if (getKind() == ReduceKind::Min || getKind() == ReduceKind::Max)
    return verifyKeepsElements(*this, getInput());
  return detail::verifyElementKinds(*this, Float | Integer | Quantized,
                                    Quantized);
}

unsigned ArgReduceOp::getPositiveAxis() {
  return wrapAxis(getAxis(), getRank(getInput()));
}

FailureOr<Shape> ArgReduceOp::inferShape() { // C1
  FailureOr<unsigned> axis = verifyStaticAxis(*this, getAxis(), getInput());
  Shape shape(getShape(getInput()));
  if (failed(axis) ||
      failed(verifyRange(*this, "the axis's size", shape[*axis], 1, INT32_MAX)))
    return failure();
  shape.erase(shape.begin() + *axis);
  return shape;
}

LogicalResult ArgReduceOp::verify() { // C2
  if (getQuantizedAxis(getInput().getType()))
    return emitOpError("does not take types quantized per axis");
  if (Type index = getType().getElementType();
      !index.isSignlessInteger(32) && !index.isSignlessInteger(64))
    return emitOpError() << "gives i32 or i64, not " << index;
  return success();
}

static FailureOr<Shape> inferNormalizedShape(Operation *op, int64_t axis) {
  if (failed(verifyStaticAxis(op, axis, op->getOperand(0))))
    return failure();
  return Shape(getShape(op->getOperand(0)));
}

unsigned SoftmaxOp::getPositiveAxis() {
  return wrapAxis(getAxis(), getType().getRank());
}

FailureOr<Shape> SoftmaxOp::inferShape() {
  return inferNormalizedShape(*this, getAxis()); // C1
}

LogicalResult SoftmaxOp::verify() {
  Type input = getInput().getType();
  if (float beta = getBeta().convertToFloat();
      !std::isfinite(beta) || (isQuantized(input) && beta <= 0)) // C2
    return emitOpError() << "cannot take beta = " << beta;
  auto isInt16 = [](Type type) {
    return getStorageBits(type) == 16 && !isUnsigned(type);
  };
  if (isQuantized(input) && getStorageBits(input) == 16 &&
      !(isInt16(input) && isInt16(getType()))) // C3
    return emitOpError("takes 16-bit storage only from i16 to i16");
  return detail::verifyElementKinds(*this, Float | Quantized, Quantized);
}

unsigned L2NormalizeOp::getPositiveAxis() {
  return wrapAxis(getAxis(), getType().getRank());
}

FailureOr<Shape> L2NormalizeOp::inferShape() {
  return inferNormalizedShape(*this, getAxis()); // C1
}

LogicalResult L2NormalizeOp::verify() {
  return detail::verifyElementKinds(*this, Float | Quantized8, Quantized); // C2
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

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
    if (failed(
            verifyRange(*this, "its input's size", size, 1, kMaxWindowEntry)))
      return failure();
    size = (size - 1) * window.stride + window.span() - window.padBegin -
           window.padEnd;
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
  if (failed(verifyStaticAxis(*this, -1, getRhs())) ||
      failed(verifyStaticAxis(*this, -2, getRhs())) ||
      failed(verifyAxis(*this, -2, std::ssize(lhs)))) // C1
    return failure();
  int64_t depth = rhs[rhs.size() - 2], columns = rhs.back();
  if (getTransposeRhs())
    std::swap(depth, columns);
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
