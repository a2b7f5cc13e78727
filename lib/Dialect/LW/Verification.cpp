//===- Verification.cpp - Checks that several ops share -------------------===//

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace lanewise::lw {

std::string formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(llvm::to_vector(sizes), ", ") + "]";
}

FailureOr<unsigned> verifyAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return op->emitOpError()
           << "axis " << axis << " is out of range: a tensor of rank " << rank
           << " has axes in [" << -rank << ", " << rank << ")";
  return wrapAxis(axis, rank);
}

FailureOr<unsigned> verifyStaticAxis(Operation *op, int64_t axis, Value value) {
  FailureOr<unsigned> positive = verifyAxis(op, axis, getRank(value));
  if (succeeded(positive) && ShapedType::isDynamic(getShape(value)[*positive]))
    return op->emitOpError() << "needs a static size along axis " << axis
                             << " of " << value.getType();
  return positive;
}

LogicalResult verifyCount(Operation *op, StringRef name,
                          ArrayRef<int64_t> values, size_t count) {
  if (values.size() != count)
    return op->emitOpError() << "needs " << count << " entries in " << name
                             << ", but has " << values.size();
  return success();
}

LogicalResult verifyRange(Operation *op, StringRef name,
                          ArrayRef<int64_t> values, int64_t lowest,
                          int64_t highest) {
  for (int64_t value : values)
    if (value < lowest || value > highest)
      return op->emitOpError()
             << "has " << value << " in " << name << ", outside [" << lowest
             << ", " << highest << "]";
  return success();
}

FailureOr<Shape> broadcastShapes(Operation *op, ArrayRef<int64_t> a,
                                 ArrayRef<int64_t> b) {
  Shape result(a.size() >= b.size() ? a : b);
  ArrayRef<int64_t> shorter = a.size() >= b.size() ? b : a;
  for (auto [size, other] :
       llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (size == 1)
      size = other;
    else if (other != 1 && other != size)
      return op->emitOpError() << "shapes " << formatShape(a) << " and "
                               << formatShape(b) << " do not broadcast";
  }
  return result;
}

LogicalResult verifyKeepsElements(Operation *op, ValueRange values) {
  Type result = getElementTypeOrSelf(op->getResult(0));
  for (Type type : values.getTypes())
    if (!haveSameElements(type, result))
      return op->emitOpError() << "cannot turn " << getElementTypeOrSelf(type)
                               << " elements into " << result;
  if (getQuantizedAxis(result))
    return op->emitOpError("does not take types quantized per axis");
  return success();
}

static LogicalResult verifyTensorTypes(Operation *op, StringRef role,
                                       TypeRange types) {
  for (auto [index, type] : llvm::enumerate(types))
    if (failed(verifyTensorType(type, [&] {
          return op->emitOpError() << role << " #" << index << " ";
        })))
      return failure();
  return success();
}

LogicalResult verifySignature(FunctionOpInterface function) {
  return success(succeeded(verifyTensorTypes(function, "argument",
                                             function.getArgumentTypes())) &&
                 succeeded(verifyTensorTypes(function, "result",
                                             function.getResultTypes())));
}

LogicalResult detail::verifyGraphOp(Operation *op) {
  if (failed(verifyTensorTypes(op, "operand", op->getOperandTypes())) ||
      failed(verifyTensorTypes(op, "result", op->getResultTypes())))
    return failure();
  FailureOr<Shape> shape = cast<GraphOp>(op).inferShape();
  if (failed(shape))
    return failure();
  if (ArrayRef<int64_t> declared = getShape(op->getResult(0));
      declared != ArrayRef(*shape))
    return op->emitOpError()
           << "gives shape " << formatShape(*shape) << ", but its result has "
           << formatShape(declared);
  return success();
}

static LogicalResult inferResultType(Operation *op) {
  Value result = op->getResult(0);
  if (isa<ShapedType>(result.getType()))
    return success();
  if (failed(verifyTensorTypes(op, "operand", op->getOperandTypes())))
    return failure();
  FailureOr<Shape> shape = cast<GraphOp>(op).inferShape();
  if (succeeded(shape))
    result.setType(RankedTensorType::get(*shape, result.getType()));
  return shape;
}

FailureOr<Value> detail::inferAndVerify(Operation *op) {
  if (succeeded(inferResultType(op)) && succeeded(mlir::verify(op)))
    return Value(op->getResult(0));
  op->erase();
  return failure();
}

} // namespace lanewise::lw
