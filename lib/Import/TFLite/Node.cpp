//===- Node.cpp - What the rules for TFLite ops build with ----------------===//

#include "Node.h"

#include "lanewise/Conversion/GraphBuilder.h"
#include "lanewise/Dialect/LW/Constants.h"

using namespace mlir;

namespace lanewise::tflite {

const void *Node::getEmptyTable() {
  static const flatbuffers::DetachedBuffer buffer = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(schema::CreateOpaque(builder));
    return builder.Release();
  }();
  return flatbuffers::GetRoot<schema::Opaque>(buffer.data());
}

lw::Shape Node::getIntegers(unsigned input) const {
  // No valid size is this large, and sums of such numbers cannot overflow.
  constexpr int64_t limit = 2 * lw::kMaxElements;
  RankedTensorType type = lw::getTensorType(inputs[input]);
  lw::Shape integers;
  if (auto constant = lw::ConstantBytes::get(inputs[input]))
    for (int64_t i : llvm::seq(type.getNumElements()))
      integers.push_back(
          std::clamp(constant->getInteger(type, i), -limit, limit));
  return integers;
}

FailureOr<lw::Shape> Node::getIntegers(unsigned input, size_t count) const {
  lw::Shape integers = getIntegers(input);
  if (integers.size() != count)
    return refuse() << "input " << input << " has " << integers.size()
                    << " elements, but needs " << count;
  return integers;
}

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) const {
  if (axis < -rank || axis >= rank)
    return refuse() << "axis " << axis << " is outside [" << -rank << ", "
                    << rank << ")";
  return axis < 0 ? axis + rank : axis;
}

FailureOr<int64_t> Node::getAxis(unsigned input, int64_t rank) const {
  FailureOr<lw::Shape> axis = getIntegers(input, 1);
  if (failed(axis))
    return failure();
  return resolveAxis(axis->front(), rank);
}

FailureOr<RankedTensorType> Node::makeType(ArrayRef<int64_t> shape,
                                           Type element) const {
  return getCheckedType(shape, element, [&] { return refuse(); });
}

LogicalResult Node::checkRank(unsigned input, size_t rank) const {
  if (getShape(inputs[input]).size() != rank)
    return refuse() << "input " << input << " has rank "
                    << getShape(inputs[input]).size() << ", but needs " << rank;
  return success();
}

Result Node::createIntegers(ArrayRef<int64_t> shape,
                            ArrayRef<int64_t> values) const {
  if (!lw::isPlainInteger(resultElement))
    return refuse() << "its result must hold integers, not " << resultElement;
  auto type = RankedTensorType::get(shape, builder.getI64Type());
  return create<lw::CastOp>(resultElement,
                            lw::createConstantOf(builder, loc, type, values));
}

Result Node::relabel(Value value, Type element) const {
  Type own = elementOf(value);
  if (own == element || lw::getQuantizedAxis(own))
    return value;
  if (lw::getStorageType(own) != lw::getStorageType(element) ||
      lw::isUnsigned(own) != lw::isUnsigned(element))
    return refuse() << "it cannot turn " << own << " into " << element;
  return create<lw::BitcastOp>(element, value);
}

Result Node::dequantize(unsigned input) const {
  Result real = create<lw::DequantizeOp>(resultElement, inputs[input]);
  ArrayRef<float> scales = fileScales[input];
  if (failed(real) || llvm::all_of(scales, [](float s) { return s > 0; }))
    return real;
  // The input's type has stand-ins for the scales that are not positive.
  auto signs = llvm::map_to_vector(scales, [](float scale) {
    return scale == 0 ? 0.0 : std::copysign(1.0, scale);
  });
  lw::Shape shape(getShape(*real).size(), 1);
  if (auto axis = lw::getQuantizedAxis(inputs[input].getType()))
    shape[*axis] = std::ssize(signs);
  lw::GraphBuilder constants(builder, loc);
  return create<lw::MulOp>(
      resultElement, *real,
      Value(constants.numbers(shape, resultElement, signs)));
}

Result Node::clamp(Result value, std::optional<double> min,
                   std::optional<double> max) const {
  if (failed(value))
    return failure();
  auto toAttr = [&](std::optional<double> bound) {
    return bound ? builder.getF64FloatAttr(*bound) : nullptr;
  };
  return create<lw::ClampOp>(resultElement, *value, toAttr(min), toAttr(max));
}

Result Node::activate(Result value, schema::Activation activation) const {
  if (failed(value))
    return failure();
  switch (activation) {
  case schema::Activation::NONE:
    return value;
  case schema::Activation::RELU:
    return clamp(value, 0, std::nullopt);
  case schema::Activation::RELU_N1_TO_1:
    return clamp(value, -1, 1);
  case schema::Activation::RELU6:
    return clamp(value, 0, 6);
  default:
    return refuse() << "fused activation " << static_cast<int>(activation)
                    << " " << quoteName(schema::EnumNameActivation(activation))
                    << " is not understood";
  }
}

Result Node::reshape(Result value, ArrayRef<int64_t> shape) const {
  if (failed(value) || getShape(*value) == shape)
    return value;
  // Only the file says where a quantized axis ends up.
  Type element = elementOf(*value);
  auto type =
      makeType(shape, lw::getQuantizedAxis(element) ? resultElement : element);
  if (failed(type))
    return failure();
  return create<lw::ReshapeOp>(*type, *value);
}

Result Node::broadcast(Result value, ArrayRef<int64_t> shape) const {
  if (failed(value))
    return failure();
  auto type = makeType(shape, elementOf(*value));
  if (failed(type))
    return failure();
  return create<lw::BroadcastOp>(*type, *value);
}

Result Node::transpose(Result value, ArrayRef<int64_t> permutation) const {
  if (failed(value))
    return failure();
  Type element = elementOf(*value);
  if (std::optional<unsigned> axis = lw::getQuantizedAxis(element))
    element = lw::withQuantizedAxis(element, llvm::find(permutation, *axis) -
                                                 permutation.begin());
  return create<lw::TransposeOp>(element, *value, permutation);
}

Result Node::slice(Result value, ArrayRef<int64_t> starts,
                   ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) const {
  if (failed(value))
    return failure();
  return create<lw::SliceOp>(
      elementOf(*value), *value, starts, sizes,
      strides.empty() ? nullptr : builder.getDenseI64ArrayAttr(strides));
}

} // namespace lanewise::tflite
