//===- ReductionOps.cpp - Shapes and verifiers of pools and reductions ----===//

#include "Windows.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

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
    if (failed(verifyAxis(*this, axis, getRank(getInput()))))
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
  FailureOr<unsigned> axis = verifyAxis(*this, getAxis(), getRank(getInput()));
  Shape shape(getShape(getInput()));
  if (failed(axis) || (ShapedType::isStatic(shape[*axis]) &&
                       failed(verifyRange(*this, "the axis's size",
                                          shape[*axis], 1, INT32_MAX))))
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
  if (failed(verifyAxis(op, axis, getRank(op->getOperand(0)))))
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

} // namespace lanewise::lw
