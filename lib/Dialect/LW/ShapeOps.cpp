//===- ShapeOps.cpp - Shapes and verifiers of the ops that move data ------===//

#include "Verification.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::lw {

/// Beyond this, an f32 cannot hold half-pixel positions.
constexpr int64_t kMaxResizedAxis = int64_t{1} << 22;

/// For the ops whose result type is part of what they are asked to do.
static FailureOr<Shape> getDeclaredShape(Operation *op) {
  if (!isa<RankedTensorType>(op->getResult(0).getType()))
    return op->emitOpError("needs its result's shape to be given");
  return Shape(getShape(op->getResult(0)));
}

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

static LogicalResult verifyJoinedElements(Operation *op) {
  if (isPerTensor(op->getResult(0).getType()) &&
      llvm::all_of(op->getOperandTypes(), isPerTensor))
    return success();
  return verifyKeepsElements(op, op->getOperands());
}

unsigned StackOp::getPositiveAxis() {
  return wrapAxis(getAxis(), getType().getRank());
}

FailureOr<Shape> StackOp::inferShape() {
  if (getInputs().empty()) // C1
    return emitOpError("needs at least one input");
  Shape shape(getShape(getInputs().front()));
  for (auto [index, input] : llvm::enumerate(getInputs()))
    if (getShape(input) != ArrayRef(shape)) // C1
      return emitOpError() << "needs inputs of one shape, but input #0 has "
                           << formatShape(shape) << " and input #" << index
                           << " has " << formatShape(getShape(input));
  FailureOr<unsigned> axis =
      verifyAxis(*this, getAxis(), std::ssize(shape) + 1); // C2
  if (failed(axis))
    return failure();
  shape.insert(shape.begin() + *axis, getNumOperands());
  return shape;
}

LogicalResult StackOp::verify() { return verifyJoinedElements(*this); }

unsigned ConcatOp::getPositiveAxis() {
  return wrapAxis(getAxis(), getType().getRank());
}

FailureOr<Shape> ConcatOp::inferShape() {
  if (getInputs().empty()) // C1
    return emitOpError("needs at least one input");
  ArrayRef<int64_t> first = getShape(getInputs().front());
  Shape shape(first);
  int64_t total = 0;
  for (auto [index, input] : llvm::enumerate(getInputs())) {
    FailureOr<unsigned> axis =
        verifyAxis(*this, getAxis(), getRank(input)); // C2
    if (failed(axis))
      return failure();
    if (getShape(input).size() == shape.size())
      shape[*axis] = getShape(input)[*axis];
    if (getShape(input) != ArrayRef(shape)) // C1
      return emitOpError() << "needs shapes that differ only along axis "
                           << getAxis() << ", but input #0 has "
                           << formatShape(first) << " and input #" << index
                           << " has " << formatShape(getShape(input));
    // Cap the sum just above the limit: it cannot overflow, and the result's
    // type is still refused.
    total = shape[*axis] =
        ShapedType::isDynamicShape({total, shape[*axis]})
            ? ShapedType::kDynamic
            : std::min(total + shape[*axis], kMaxElements + 1);
  }
  return shape;
}

LogicalResult ConcatOp::verify() { return verifyJoinedElements(*this); }

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

/// Checks that the result has the input's elements, their scales along `axis`.
static LogicalResult verifyMovedScales(Operation *op, unsigned axis) {
  Type expected = withQuantizedAxis(op->getOperand(0).getType(), axis),
       result = getElementTypeOrSelf(op->getResult(0));
  if (!haveSameElements(expected, result))
    return op->emitOpError()
           << "gives " << expected << " elements, not " << result;
  return success();
}

FailureOr<Shape> ReshapeOp::inferShape() { return getDeclaredShape(*this); }

LogicalResult ReshapeOp::verify() {
  RankedTensorType input = getInput().getType(), result = getType();
  size_t open = input.getNumDynamicDims();
  int64_t from = multiplyStaticSizes(input.getShape()),
          to = multiplyStaticSizes(result.getShape());
  bool keepsAxes = differOnlyInUnitAxes(input.getShape(), result.getShape());
  if (!keepsAxes && (open > 1 || open != result.getNumDynamicDims() ||
                     (open ? to == 0 || from % to != 0 : from != to))) // C1
    return emitOpError() << "cannot give the elements of shape "
                         << formatShape(input.getShape()) << " shape "
                         << formatShape(result.getShape());

  std::optional<unsigned> before = getQuantizedAxis(input),
                          after = getQuantizedAxis(result);
  if (before && after &&
      multiplyStaticSizes(input.getShape().drop_front(*before)) !=
          multiplyStaticSizes(result.getShape().drop_front(*after))) // C2
    return emitOpError() << "cannot move the scales from axis " << *before
                         << " to axis " << *after;
  return verifyMovedScales(*this, after.value_or(0));
}

FailureOr<Shape> TransposeOp::inferShape() {
  ArrayRef<int64_t> shape = getShape(getInput()), order = getPermutation();
  Shape sorted(order);
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(std::ssize(shape)))) // C1
    return emitOpError() << "[" << order << "] is not a permutation of the "
                         << shape.size() << " axes";
  return applyPermutation(shape, order);
}

LogicalResult TransposeOp::verify() {
  std::optional<unsigned> axis = getQuantizedAxis(getInput().getType());
  return verifyMovedScales(
      *this, axis ? invertPermutationVector(getPermutation())[*axis] : 0); // C2
}

FailureOr<Shape> BroadcastOp::inferShape() { return getDeclaredShape(*this); }

LogicalResult BroadcastOp::verify() {
  RankedTensorType input = getInput().getType(), result = getType();
  FailureOr<Shape> shape =
      broadcastShapes(*this, input.getShape(), result.getShape());
  if (failed(shape))
    return failure();
  if (result.getShape() != ArrayRef(*shape) ||
      input.getNumDynamicDims() != result.getNumDynamicDims()) // C1
    return emitOpError() << "cannot broadcast " << formatShape(input.getShape())
                         << " to " << formatShape(result.getShape());
  return verifyKeepsElements(*this, getInput()); // C2
}

//===----------------------------------------------------------------------===//
// Slicing and padding
//===----------------------------------------------------------------------===//

int64_t SliceOp::getStride(unsigned axis) {
  return getStrides() ? (*getStrides())[axis] : 1;
}

static bool isInside(int64_t start, int64_t size, int64_t stride,
                     int64_t extent) {
  if (ShapedType::isDynamic(extent)) // C3
    return start == 0 && size == -1 && stride == 1;
  if (size <= 0 || stride == 0) // C2
    return size == 0 && stride != 0;
  int64_t last = 0;
  return !llvm::MulOverflow(size - 1, stride, last) &&
         !llvm::AddOverflow(start, last, last) && std::min(start, last) >= 0 &&
         std::max(start, last) < extent;
}

FailureOr<Shape> SliceOp::inferShape() {
  Shape shape(getShape(getInput()));
  if (failed(verifyCount(*this, "starts", getStarts(), shape.size())) ||
      failed(verifyCount(*this, "sizes", getSizes(), shape.size())) ||
      (getStrides() &&
       failed(verifyCount(*this, "strides", *getStrides(), shape.size()))))
    return failure(); // C1
  for (auto [axis, extent, start, size] :
       llvm::enumerate(shape, getStarts(), getSizes())) {
    if (!isInside(start, size, getStride(axis), extent))
      return emitOpError() << "cannot take " << size << " elements from index "
                           << start << " with stride " << getStride(axis)
                           << " along axis " << axis << " of "
                           << formatShape(getShape(getInput()));
    if (ShapedType::isStatic(extent))
      extent = size;
  }
  return shape;
}

LogicalResult SliceOp::verify() {
  return verifyKeepsElements(*this, getInput()); // C4
}

FailureOr<Shape> PadOp::inferShape() {
  Shape shape(getShape(getInput()));
  if (failed(verifyCount(*this, "pads", getPads(), 2 * shape.size())) ||
      failed(verifyRange(*this, "pads", getPads(), -kMaxElements))) // C1
    return failure();
  for (auto [axis, size] : llvm::enumerate(shape)) {
    int64_t begin = getPads()[axis], end = getPads()[shape.size() + axis];
    if ((begin == 0 && end == 0) ||
        (ShapedType::isDynamic(size) && getMode() == PadMode::Constant &&
         std::min(begin, end) >= 0))
      continue;
    if (failed(verifyStaticAxis(*this, axis, getInput()))) // C1
      return failure();
    int64_t kept =
        size + std::min<int64_t>(begin, 0) + std::min<int64_t>(end, 0);
    if (kept < 0) // C2
      return emitOpError() << "crops " << size - kept << " elements from axis "
                           << axis << ", which has " << size;
    size += begin + end;
    if (kept == 0 && size > 0 && getMode() != PadMode::Constant) // C2
      return emitOpError() << "has nothing to repeat along axis " << axis;
  }
  return shape;
}

LogicalResult PadOp::verify() {
  if (getValue() &&
      (getRank(getValue()) != 0 || getMode() != PadMode::Constant)) // C3
    return emitOpError("takes a value only of rank 0, and in constant mode");
  return verifyKeepsElements(*this, getOperands()); // C4
}

//===----------------------------------------------------------------------===//
// Gathering
//===----------------------------------------------------------------------===//

static LogicalResult verifyBatchAxes(Operation *op, int64_t count,
                                     int64_t limit) {
  if (failed(verifyRange(op, "batch_dims", count, 0, limit)))
    return failure();
  ArrayRef<int64_t> input = getShape(op->getOperand(0)).take_front(count),
                    indices = getShape(op->getOperand(1)).take_front(count);
  if (input != indices)
    return op->emitOpError()
           << "has batch axes " << formatShape(input) << " in its input, but "
           << formatShape(indices) << " in its indices";
  return success();
}

/// Checks a gather along the input's axes from `first` to before `end`.
static LogicalResult verifyGather(Operation *op, int64_t first, int64_t end) {
  Value input = op->getOperand(0);
  for (int64_t axis = first; axis < end; ++axis) {
    if (getShape(input)[axis] == 0 &&
        !llvm::is_contained(getShape(op->getResult(0)), 0))
      return op->emitOpError() << "cannot pick from empty axis " << axis;
  }
  if (Type index = getElementTypeOrSelf(op->getOperand(1));
      !isPlainInteger(index))
    return op->emitOpError() << "needs integer indices, not " << index;
  return verifyKeepsElements(op, input);
}

unsigned GatherOp::getPositiveAxis() {
  return wrapAxis(getAxis(), getRank(getInput()));
}

FailureOr<Shape> GatherOp::inferShape() {
  ArrayRef<int64_t> input = getShape(getInput());
  FailureOr<unsigned> axis = verifyAxis(*this, getAxis(), std::ssize(input));
  if (failed(axis) || failed(verifyBatchAxes(*this, getBatchDims(), *axis)))
    return failure(); // C1, C2
  Shape shape(input.take_front(*axis));
  llvm::append_range(shape, getShape(getIndices()).drop_front(getBatchDims()));
  llvm::append_range(shape, input.drop_front(*axis + 1));
  return shape;
}

LogicalResult GatherOp::verify() {
  return verifyGather(*this, getPositiveAxis(), getPositiveAxis() + 1);
}

FailureOr<Shape> GatherNdOp::inferShape() {
  ArrayRef<int64_t> input = getShape(getInput()),
                    indices = getShape(getIndices());
  if (failed(verifyStaticAxis(*this, -1, getIndices())) ||
      failed(verifyBatchAxes(*this, getBatchDims(), std::ssize(indices) - 1)))
    return failure(); // C1, C2
  ArrayRef<int64_t> indexed = input.drop_front(getBatchDims());
  if (indices.back() > std::ssize(indexed)) // C1
    return emitOpError() << "has tuples of " << indices.back()
                         << " indices for " << indexed.size() << " axes";
  Shape shape(indices.drop_back());
  llvm::append_range(shape, indexed.drop_front(indices.back()));
  return shape;
}

LogicalResult GatherNdOp::verify() {
  return verifyGather(*this, getBatchDims(),
                      getBatchDims() + getShape(getIndices()).back());
}

FailureOr<Shape> ResizeOp::inferShape() { return getDeclaredShape(*this); }

LogicalResult ResizeOp::verify() {
  ArrayRef<int64_t> from = getShape(getInput()), to = getType().getShape();
  if (from.size() != 4 || to.size() != 4 || from[0] != to[0] ||
      from[3] != to[3] || std::min({from[1], from[2], to[1], to[2]}) <= 0 ||
      std::max({from[1], from[2], to[1], to[2]}) > kMaxResizedAxis) // C1
    return emitOpError() << "cannot resize " << formatShape(from) << " to "
                         << formatShape(to)
                         << ": only axes 1 and 2 of 4 change, within [1, "
                         << kMaxResizedAxis << "]";
  if (getKind() == ResizeKind::Bilinear) { // C3
    if (getAlignCorners() && getHalfPixel())
      return emitOpError("bilinear takes only one of align_corners and "
                         "half_pixel");
    if (!isFloat(getType()) &&
        (isBool(getType()) ||
         getStorageBits(getType()) > (isUnsigned(getType()) ? 8 : 16)))
      return emitOpError() << "cannot interpolate "
                           << getType().getElementType();
  }
  return verifyKeepsElements(*this, getInput()); // C2
}

} // namespace lanewise::lw
