//===- SizedOps.cpp - Verifiers of the ops that take sizes at run time ----===//

#include "Verification.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace lanewise::lw {

bool computesSizes(Operation *op) {
  if (isa<arith::ConstantOp>(op))
    return op->getResult(0).getType().isIndex() ||
           op->getResult(0).getType().isInteger(1);
  return isa<tensor::DimOp, cf::AssertOp>(op) ||
         (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::FloorDivSIOp,
              arith::MinSIOp, arith::MaxSIOp, arith::CmpIOp>(op) &&
          op->getOperand(0).getType().isIndex());
}

FailureOr<Shape> detail::inferSizedShape(Operation *op, size_t sizes) {
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!type)
    return op->emitOpError("needs its result's shape to be given");
  if (type.getNumDynamicDims() != sizes) // C1
    return op->emitOpError()
           << "needs a size for each '?' of " << type << ", but has " << sizes;
  return Shape(type.getShape());
}

LogicalResult DynamicReshapeOp::verify() {
  RankedTensorType input = getInput().getType();
  if (input.hasStaticShape() && getType().hasStaticShape() &&
      input.getNumElements() != getType().getNumElements()) // C2
    return emitOpError() << "cannot give the elements of shape "
                         << formatShape(input.getShape()) << " shape "
                         << formatShape(getType().getShape());
  return verifyKeepsElements(*this, getInput()); // C3
}

LogicalResult DynamicBroadcastOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput()), result = getType().getShape();
  FailureOr<Shape> shape = broadcastShapes(*this, input, result);
  if (failed(shape))
    return failure();
  if (result != ArrayRef(*shape)) // C2
    return emitOpError() << "cannot broadcast " << formatShape(input) << " to "
                         << formatShape(result);
  return verifyKeepsElements(*this, getInput()); // C3
}

/// Checks what can be seen of a box within `whole` before the sizes are known.
static LogicalResult verifyPart(Operation *op, ArrayRef<int64_t> whole,
                                ArrayRef<int64_t> part, size_t starts,
                                function_ref<int64_t(unsigned)> getStride) {
  if (part.size() != whole.size() || starts != whole.size())
    return op->emitOpError() << "needs a part of rank " << whole.size()
                             << ", and a start for each axis";
  for (auto [axis, extent, size] : llvm::enumerate(whole, part)) {
    int64_t stride = getStride(axis);
    if (stride == 0 || stride < -kMaxElements || stride > kMaxElements)
      return op->emitOpError() << "cannot take stride " << stride;
    if (ShapedType::isStatic(extent) &&
        size > llvm::divideCeilSigned(extent, std::abs(stride)))
      return op->emitOpError() << "cannot fit " << formatShape(part) << " into "
                               << formatShape(whole);
  }
  return success();
}

int64_t DynamicSliceOp::getStride(unsigned axis) {
  return getStrides() ? (*getStrides())[axis] : 1;
}

LogicalResult DynamicSliceOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  if ((getStrides() &&
       failed(verifyCount(*this, "strides", *getStrides(), input.size()))) ||
      failed(verifyPart(*this, input, getType().getShape(), getStarts().size(),
                        [&](unsigned axis) { return getStride(axis); })))
    return failure();                            // C1, C2, C3
  return verifyKeepsElements(*this, getInput()); // C4
}

FailureOr<Shape> DynamicUpdateOp::inferShape() {
  if (failed(verifyPart(*this, getShape(getInput()), getShape(getPart()),
                        getStarts().size(), [](unsigned) { return 1; })))
    return failure(); // C1, C2
  return Shape(getShape(getInput()));
}

LogicalResult DynamicUpdateOp::verify() {
  return verifyKeepsElements(*this, {getInput(), getPart()}); // C3
}

static bool holdsIndices(RankedTensorType type, int64_t highestRank) {
  Type element = type.getElementType();
  return type.getRank() <= highestRank &&
         (element.isSignlessInteger(32) || element.isSignlessInteger(64));
}

LogicalResult IotaOp::verify() {
  if (!holdsIndices(getType(), 1)) // C2
    return emitOpError() << "gives i32 or i64 of rank 0 or 1, not "
                         << getType();
  return success();
}

LogicalResult IndexOp::verify() {
  if (!holdsIndices(getInput().getType(), 0)) // C1
    return emitOpError() << "takes an i32 or i64 of rank 0, not "
                         << getInput().getType();
  return success();
}

} // namespace lanewise::lw
