//===- Verification.cpp - Checks that several ops share -------------------===//

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace lanewise::lw {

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

LogicalResult verifyTensorTypes(Operation *op, StringRef role,
                                TypeRange types) {
  for (auto [index, type] : llvm::enumerate(types))
    if (!(type.isIndex() && isa<GraphOp>(op)) &&
        failed(verifyTensorType(type, [&] {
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
  auto shapes = cast<GraphOp>(op).inferShapes();
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
    if (getShape(result) != ArrayRef(shape))
      return op->emitOpError()
             << "gives shape " << formatShape(shape) << ", but its result has "
             << formatShape(getShape(result));
  return success();
}

/// Completes the results that have only an element type.
static LogicalResult inferResultTypes(Operation *op) {
  if (llvm::all_of(op->getResultTypes(), llvm::IsaPred<ShapedType>))
    return success();
  if (failed(verifyTensorTypes(op, "operand", op->getOperandTypes())))
    return failure();
  auto shapes = cast<GraphOp>(op).inferShapes();
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
    if (!isa<ShapedType>(result.getType()))
      result.setType(RankedTensorType::get(shape, result.getType()));
  return success();
}

FailureOr<Value> detail::inferAndVerify(Operation *op) {
  if (succeeded(inferResultTypes(op)) && succeeded(mlir::verify(op)))
    return Value(op->getResult(0));
  op->erase();
  return failure();
}

} // namespace lanewise::lw
