//===- PointwiseOps.cpp - Verifiers of the elementwise ops ----------------===//

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

FailureOr<Shape> detail::inferBroadcastShape(Operation *op) {
  FailureOr<Shape> shape = Shape();
  for (Value operand : op->getOperands())
    if (shape = broadcastShapes(op, *shape, getShape(operand)); failed(shape))
      break;
  return shape;
}

/// 0 for the quantized types that only conversions and contractions take.
static unsigned getKind(Type type) {
  if (isQuantized(type)) {
    if (getQuantizedAxis(type) || getStorageBits(type) > 16)
      return 0;
    return getStorageBits(type) == 8 ? Quantized8 : Quantized16;
  }
  if (isFloat(type))
    return Float;
  return isBool(type) ? Bool : Integer;
}

static std::string describeKinds(unsigned kinds) {
  SmallVector<StringRef> names;
  if (kinds & Float)
    names.push_back("floats");
  if (kinds & Integer)
    names.push_back("integers");
  if (kinds & Bool)
    names.push_back("i1");
  if (kinds & Quantized)
    names.push_back(kinds & Quantized16
                        ? "8- and 16-bit types quantized per tensor"
                        : "8-bit types quantized per tensor");
  return llvm::join(names, ", ");
}

LogicalResult detail::verifyElementKinds(Operation *op, unsigned domain,
                                         unsigned mixed) {
  Type result = getElementTypeOrSelf(op->getResult(0));
  SmallVector<Type> types(op->getOperandTypes());
  types.push_back(result);
  for (Type type : types)
    if (!(getKind(type) & domain))
      return op->emitOpError() << "does not take " << getElementTypeOrSelf(type)
                               << "; it takes " << describeKinds(domain);
  for (Type type : types) {
    bool sameKind = getKind(type) == getKind(result) ||
                    (isQuantized(type) && isQuantized(result));
    if (!haveSameElements(type, result) &&
        !(sameKind && (getKind(type) & mixed)))
      return op->emitOpError() << "cannot turn " << getElementTypeOrSelf(type)
                               << " elements into " << result;
  }
  return success();
}

static LogicalResult verifyAdditive(Operation *op, bool powerOfTwo) {
  if (failed(detail::verifyElementKinds(op, Float | Integer | Quantized,
                                        Integer | Quantized)))
    return failure();
  if (!powerOfTwo)
    return success();
  Type result = op->getResult(0).getType();
  for (Type type : op->getOperandTypes()) { // C1
    if (!isQuantized(type) || getZeroPoint(type) || getZeroPoint(result))
      return op->emitOpError(
          "power_of_two needs quantized types with zero points of 0");
    if (int shift = getScaleExponent(result) - getScaleExponent(type);
        shift < 0 || shift > 31)
      return op->emitOpError() << "power_of_two would shift right by " << shift
                               << ", outside [0, 31]";
  }
  return success();
}

LogicalResult AddOp::verify() { return verifyAdditive(*this, getPowerOfTwo()); }

LogicalResult SubOp::verify() { return verifyAdditive(*this, getPowerOfTwo()); }

LogicalResult CompareOp::verify() {
  Type lhs = getLhs().getType(), rhs = getRhs().getType();
  if (!(isPerTensor(lhs) && isPerTensor(rhs)) &&
      (isQuantized(lhs) || !haveSameElements(lhs, rhs))) // C1
    return emitOpError() << "cannot compare " << getElementTypeOrSelf(lhs)
                         << " with " << getElementTypeOrSelf(rhs);
  if (!isBool(getType())) // C2
    return emitOpError() << "gives i1, not " << getType().getElementType();
  return success();
}

LogicalResult SelectOp::verify() {
  if (!isBool(getCondition().getType())) // C1
    return emitOpError() << "needs a condition of i1, not "
                         << getElementTypeOrSelf(getCondition());
  return verifyKeepsElements(*this, {getOnTrue(), getOnFalse()}); // C2
}

LogicalResult ClampOp::verify() {
  if (double low = getLowerBound(), high = getUpperBound();
      std::isnan(low) || std::isnan(high) || low > high) // C1
    return emitOpError() << "needs min <= max, but has " << low << " and "
                         << high;
  return detail::verifyElementKinds(*this, Float | Integer | Quantized,
                                    Quantized);
}

double ClampOp::getLowerBound() {
  return getMinAttr() ? getMinAttr().getValueAsDouble() : -HUGE_VAL;
}

double ClampOp::getUpperBound() {
  return getMaxAttr() ? getMaxAttr().getValueAsDouble() : HUGE_VAL;
}

static LogicalResult verifyConversion(Operation *op, bool (*isInput)(Type),
                                      bool (*isResult)(Type), StringRef rule) {
  Type input = getElementTypeOrSelf(op->getOperand(0)),
       result = getElementTypeOrSelf(op->getResult(0));
  if (!isInput(input) || !isResult(result))
    return op->emitOpError()
           << "turns " << rule << ", not " << input << " into " << result;
  return success();
}

LogicalResult QuantizeOp::verify() {
  return verifyConversion(*this, isFloat, isQuantized,
                          "floats into quantized values");
}

LogicalResult DequantizeOp::verify() {
  return verifyConversion(*this, isQuantized, isFloat,
                          "quantized values into floats");
}

LogicalResult RequantizeOp::verify() {
  std::optional<unsigned> from = getQuantizedAxis(getInput().getType()),
                          to = getQuantizedAxis(getType());
  if (from && to && from != to) // C2
    return emitOpError() << "cannot move the scales from axis " << *from
                         << " to axis " << *to;
  return verifyConversion(*this, isQuantized, isQuantized,
                          "quantized values into quantized values");
}

LogicalResult CastOp::verify() {
  auto isPlain = [](Type type) { return !isQuantized(type); };
  return verifyConversion(*this, isPlain, isPlain,
                          "plain values into plain values");
}

static bool isStoredInteger(Type type) {
  return isQuantized(type) || isPlainInteger(type);
}

LogicalResult BitcastOp::verify() {
  if (unsigned from = getStorageBits(getInput().getType()),
      to = getStorageBits(getType());
      from != to)
    return emitOpError() << "cannot read " << from << " bits as " << to;
  return verifyConversion(*this, isStoredInteger, isStoredInteger,
                          "stored integers into stored integers");
}

LogicalResult ZeroPointOp::verify() {
  if (!getElementTypeOrSelf(getLow()).isF32() ||
      !getElementTypeOrSelf(getHigh()).isF32() ||
      !getType().getElementType().isSignlessInteger(8)) // C1
    return emitOpError("turns two ends of f32 into a zero point of i8");
  return success();
}

LogicalResult RescaleOp::verify() {
  Type input = getInput().getType();
  if (failed(verifyConversion(*this, isPlainInteger, isPlainInteger,
                              "plain integers into plain integers")) ||
      failed(verifyRange(*this, "input_zero_point", getInputZeroPoint(),
                         getStorageMin(input), getStorageMax(input))) ||
      failed(verifyRange(*this, "output_zero_point", getOutputZeroPoint(),
                         getStorageMin(getType()),
                         getStorageMax(getType())))) // C1
    return failure();
  Shape multipliers(getMultipliers()), shifts(getShifts());
  ArrayRef<int64_t> shape = getType().getShape();
  if (multipliers.size() != 1 &&
      (shape.empty() || shape.back() != std::ssize(multipliers))) // C2
    return emitOpError() << "has " << multipliers.size()
                         << " multipliers for shape " << formatShape(shape)
                         << "; it needs one, or one per index of the last axis";
  return success(
      succeeded(verifyCount(*this, "shifts", shifts, multipliers.size())) &&
      succeeded(verifyRange(*this, "multipliers", multipliers, 0, INT32_MAX)) &&
      succeeded(verifyRange(*this, "shifts", shifts, 1, 62))); // C3
}

FailureOr<Shape> TableOp::inferShape() { return Shape(getShape(getInput())); }

LogicalResult TableOp::verify() {
  RankedTensorType input = getInput().getType(), table = getTable().getType();
  unsigned bits = getStorageBits(input);
  if (!isStoredInteger(input) ||
      (bits != 8 && (bits != 16 || isUnsigned(input)))) // C1
    return emitOpError() << "looks up 8-bit or i16 storage, not "
                         << input.getElementType();
  if (int64_t size = bits == 8 ? 256 : 513; table.getShape() != ArrayRef(size))
    return emitOpError() << "needs a table of shape [" << size << "], not "
                         << formatShape(table.getShape());
  if (bits == 8) // C2
    return verifyKeepsElements(*this, getTable());
  if (!table.getElementType().isSignlessInteger(16) ||
      !getType().getElementType().isSignlessInteger(32)) // C3
    return emitOpError("interpolates a table of i16 into a result of i32");
  return success();
}

} // namespace lanewise::lw
