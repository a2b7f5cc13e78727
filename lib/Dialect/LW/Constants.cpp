//===- Constants.cpp - Constant tensors as bytes --------------------------===//

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

#include <cstring>

using namespace mlir;

namespace lanewise::lw {

/// Smaller constants stay readable in the IR, and equal ones are shared.
constexpr size_t kMaxDenseBytes = 4096;

ElementsAttr getStorageAttr(RankedTensorType type, ArrayRef<char> bytes) {
  assert(static_cast<int64_t>(bytes.size()) == getByteSize(type));
  RankedTensorType storage = type.clone(getStorageType(type));
  if (bytes.size() <= kMaxDenseBytes)
    return DenseElementsAttr::getFromRawBuffer(storage, bytes);
  return DenseResourceElementsAttr::get(
      storage, "data",
      HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignof(int64_t)));
}

Value createConstant(OpBuilder &builder, Location loc, RankedTensorType type,
                     ArrayRef<char> bytes) {
  return ConstantOp::create(builder, loc, type, getStorageAttr(type, bytes));
}

std::optional<ConstantBytes> ConstantBytes::get(Attribute attribute) {
  auto elements = dyn_cast_if_present<ElementsAttr>(attribute);
  if (!elements || !isa<RankedTensorType>(elements.getType()) ||
      !elements.getElementType().isIntOrFloat())
    return std::nullopt;
  auto type = cast<RankedTensorType>(elements.getType());

  ConstantBytes result;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    result.borrowed = resource.getData();
    if (static_cast<int64_t>(result.borrowed.size()) != getByteSize(type))
      return std::nullopt;
    return result;
  }
  auto dense = dyn_cast<DenseElementsAttr>(attribute);
  if (!dense)
    return std::nullopt;
  if (dense.empty())
    return result;
  if (dense.isSplat())
    result.repeats = dense.size();
  static constexpr char truths[] = {0, 1};
  if (!isBool(type))
    result.borrowed = dense.getRawData();
  else if (dense.isSplat())
    result.borrowed = truths[dense.getSplatValue<bool>()];
  else
    llvm::append_range(result.expanded, dense.getValues<bool>());
  return result;
}

std::optional<ConstantBytes> ConstantBytes::get(Value value) {
  Attribute attribute;
  if (!matchPattern(value, m_Constant(&attribute)))
    return std::nullopt;
  return get(attribute);
}

ArrayRef<char> ConstantBytes::bytes() const {
  if (repeats > 1 && expanded.empty()) {
    expanded.reserve(repeats * borrowed.size());
    for (int64_t count = repeats; count > 0; --count)
      llvm::append_range(expanded, borrowed);
  }
  return expanded.empty() ? borrowed : ArrayRef(expanded);
}

uint64_t ConstantBytes::readBits(Type type, int64_t index) const {
  uint64_t bits = 0;
  unsigned size = getElementBytes(type);
  ArrayRef<char> element =
      repeats > 1 ? borrowed : bytes().slice(index * size, size);
  std::memcpy(&bits, element.data(), size);
  return bits;
}

int64_t ConstantBytes::getInteger(Type type, int64_t index) const {
  uint64_t bits = readBits(type, index);
  return isUnsigned(type) ? static_cast<int64_t>(bits)
                          : llvm::SignExtend64(bits, getStorageBits(type));
}

float ConstantBytes::getFloat(Type type, int64_t index) const {
  APInt bits(getStorageBits(type), readBits(type, index));
  return APFloat(cast<FloatType>(getStorageType(type)).getFloatSemantics(),
                 bits)
      .convertToFloat();
}

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &result) {
  ElementsAttr value;
  if (parser.parseOptionalAttrDict(result.attributes) ||
      parser.parseAttribute(value))
    return failure();
  Type type = value.getType();
  if (succeeded(parser.parseOptionalArrow()) && parser.parseType(type))
    return failure();
  result.getOrAddProperties<Properties>().value = value;
  result.addTypes(type);
  return success();
}

void ConstantOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict((*this)->getAttrs(), {getValueAttrName()});
  printer << ' ' << getValue();
  if (getValue().getType() != getType())
    printer << " -> " << getType();
}

FailureOr<Shape> ConstantOp::inferShape() {
  return Shape(getValue().getShapedType().getShape());
}

LogicalResult ConstantOp::verify() {
  Type type = getValue().getType();
  if (failed(verifyTensorType(type, [&] { return emitOpError("value "); })))
    return failure();
  if (isQuantized(type) || getStorageType(type) != getStorageType(getType()))
    return emitOpError() << "holds " << type << ", but the result is stored as "
                         << getStorageType(getType()); // C1
  if (!getType().hasStaticShape() ||
      (!isa<DenseElementsAttr>(getValue()) && !ConstantBytes::get(getValue())))
    return emitOpError("needs a dense value, or a resource that holds exactly "
                       "the tensor's bytes"); // C2
  return success();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

} // namespace lanewise::lw
