//===- Tensors.cpp - The types and contents of a file's tensors -----------===//

#include "ModelFile.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Types.h"
#include "lanewise/Import/GraphBuilder.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace lanewise::tflite {

/// The tensor type for a shape from the file, or an error if it is invalid.
static FailureOr<RankedTensorType>
getCheckedType(ArrayRef<int64_t> shape, Type elementType,
               function_ref<InFlightDiagnostic()> emitError) {
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    return emitError() << "shape [" << shape << "] has a negative size";
  auto type = RankedTensorType::get(shape, elementType);
  if (failed(lw::verifyTensorType(type, emitError)))
    return failure();
  return type;
}

InFlightDiagnostic ModelFile::emitTensorError(unsigned tensor,
                                              Location loc) const {
  return emitError(loc) << "tensor " << quoteName(graph.tensorNames[tensor])
                        << ": ";
}

/// 2 or 4 if several integers share a byte, and else 0. They get a byte each.
static unsigned getPackedBits(schema::ElementType type) {
  using enum schema::ElementType;
  return type == INT2 ? 2 : type == INT4 || type == UINT4 ? 4 : 0;
}

/// Null if there is none.
static Type getPlainType(schema::ElementType type, Builder builder) {
  switch (type) {
  case schema::ElementType::FLOAT32:
    return builder.getF32Type();
  case schema::ElementType::FLOAT16:
    return builder.getF16Type();
  case schema::ElementType::BOOL:
    return builder.getI1Type();
  case schema::ElementType::INT2:
  case schema::ElementType::INT4:
  case schema::ElementType::INT8:
    return builder.getI8Type();
  case schema::ElementType::UINT4:
  case schema::ElementType::UINT8:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case schema::ElementType::INT16:
    return builder.getI16Type();
  case schema::ElementType::UINT16:
    return builder.getIntegerType(16, /*isSigned=*/false);
  case schema::ElementType::UINT32:
    return builder.getIntegerType(32, /*isSigned=*/false);
  case schema::ElementType::INT32:
    return builder.getI32Type();
  case schema::ElementType::INT64:
    return builder.getI64Type();
  default:
    return nullptr;
  }
}

/// Biases and indices often have scales, not always valid, that LiteRT ignores.
bool ModelFile::usesScale(unsigned tensor, IntegerType type) const {
  if (type.getWidth() != 32)
    return type.getWidth() == 8 || type.getWidth() == 16;
  return converted.contains(tensor);
}

SmallVector<float> ModelFile::getScales(unsigned tensor) const {
  const schema::Quantization *parameters = getTensor(tensor).quantization();
  if (!parameters || !parameters->scales())
    return {};
  return {parameters->scales()->begin(), parameters->scales()->end()};
}

FailureOr<Type> ModelFile::quantize(unsigned tensor, IntegerType type,
                                    Location loc) const {
  auto error = [&] { return emitTensorError(tensor, loc); };
  const schema::Quantization &parameters = *getTensor(tensor).quantization();
  SmallVector<double> scales;
  for (float scale : getScales(tensor)) {
    if (!std::isfinite(scale) || (scale < 0 && computedWith.contains(tensor)))
      return error() << "scale " << scale << " is not positive and finite";
    scales.push_back(lw::getStandInScale(scale));
  }
  SmallVector<int64_t> zeroPoints = toIntegers(parameters.zero_points());
  if (zeroPoints.size() <= 1)
    zeroPoints.resize(scales.size(), zeroPoints.empty() ? 0 : zeroPoints[0]);

  bool isSigned = !type.isUnsigned();
  unsigned flags = isSigned ? quant::QuantizationFlags::Signed : 0;
  Builder builder(loc.getContext());
  Type storage = builder.getIntegerType(type.getWidth());
  int64_t min = lw::getStorageMin(type), max = lw::getStorageMax(type);
  Type quantized;
  if (scales.size() == 1) {
    quantized = quant::UniformQuantizedType::getChecked(
        error, flags, storage, builder.getF32Type(), scales[0], zeroPoints[0],
        min, max);
  } else {
    quantized = quant::UniformQuantizedPerAxisType::getChecked(
        error, flags, storage, builder.getF32Type(), scales, zeroPoints,
        parameters.axis(), min, max);
  }
  if (!quantized)
    return failure();
  return quantized;
}

FailureOr<Type> ModelFile::getElementType(unsigned tensor, Location loc) const {
  const schema::Tensor &source = getTensor(tensor);
  Type type = getPlainType(source.type(), Builder(loc.getContext()));
  if (!type || (getPackedBits(source.type()) && contents[tensor].empty())) {
    StringRef name = schema::EnumNameElementType(source.type());
    return emitTensorError(tensor, loc)
           << "elements of type " << (name.empty() ? "unknown" : name)
           << (type ? " are supported only in constants"
                    : " are not supported");
  }
  const schema::Quantization *parameters = source.quantization();
  if (hasBlocks(tensor) && !contents[tensor].empty())
    return type;
  if (parameters && parameters->scheme_type() != schema::Scheme::NONE)
    return emitTensorError(tensor, loc)
           << "its scheme of quantization is not supported; only constants may "
              "have blocks";
  auto integer = dyn_cast<IntegerType>(type);
  if (integer && parameters &&
      flatbuffers::VectorLength(parameters->scales()) &&
      usesScale(tensor, integer))
    return quantize(tensor, integer, loc);
  return type;
}

FailureOr<RankedTensorType> ModelFile::getType(unsigned tensor,
                                               Location loc) const {
  FailureOr<Type> element = getElementType(tensor, loc);
  if (failed(element))
    return failure();
  return getCheckedType(toIntegers(getTensor(tensor).shape()), *element,
                        [&] { return emitTensorError(tensor, loc); });
}

FailureOr<RankedTensorType> ModelFile::getDeclaredType(unsigned tensor,
                                                       Location loc) const {
  FailureOr<RankedTensorType> type = getType(tensor, loc);
  if (failed(type))
    return failure();
  lw::Shape shape(type->getShape());
  lw::Shape signature = toIntegers(getTensor(tensor).shape_signature());
  for (auto [size, declared] : llvm::zip(shape, signature))
    if (declared == -1)
      size = ShapedType::kDynamic;
  return type->clone(shape);
}

FailureOr<Value> ModelFile::createConstant(unsigned tensor, OpBuilder &builder,
                                           ConstantBudget &budget,
                                           Location loc) const {
  FailureOr<RankedTensorType> type = getType(tensor, loc);
  if (failed(type))
    return failure();
  if (getTensor(tensor).external_buffer() != 0)
    return emitTensorError(tensor, loc)
           << "constants in other files are not supported";
  StringRef data = contents[tensor];
  unsigned bits = getPackedBits(getTensor(tensor).type());
  if (const schema::Sparsity *sparsity = getTensor(tensor).sparsity()) {
    if (!budget.spend(type->getNumElements()))
      return emitTensorError(tensor, loc) << kTooManyConstants;
    auto dense = bits ? std::nullopt
                      : densify(*sparsity, type->getShape(), data,
                                lw::getElementBytes(*type));
    if (!dense)
      return emitTensorError(tensor, loc)
             << "its sparse layout does not fit its shape and data";
    return lw::createConstant(builder, loc, *type, *dense);
  }
  int64_t size = bits ? llvm::divideCeilSigned(type->getNumElements() * bits, 8)
                      : lw::getByteSize(*type);
  // Some writers pad buffers.
  if (std::ssize(data) < size)
    return emitTensorError(tensor, loc)
           << "it needs " << size << " bytes, but the file holds "
           << data.size();
  // Charge the budget, since any number of tensors may share one buffer, and
  // each gets a copy.
  if (!budget.spend(type->getNumElements()))
    return emitTensorError(tensor, loc) << kTooManyConstants;
  if (bits)
    return lw::createConstant(builder, loc, *type,
                              lw::unpackIntegers(data, type->getNumElements(),
                                                 bits, !lw::isUnsigned(*type)));
  return lw::createConstant(
      builder, loc, *type,
      llvm::arrayRefFromStringRef<char>(data.take_front(size)));
}

bool ModelFile::hasBlocks(unsigned tensor) const {
  const schema::Quantization *parameters = getTensor(tensor).quantization();
  return parameters && parameters->scheme_as_Blockwise();
}

FailureOr<Value> ModelFile::dequantizeBlocks(unsigned tensor, Value stored,
                                             OpBuilder &builder,
                                             ConstantBudget &budget,
                                             Location loc) const {
  const schema::Blockwise &blocks =
      *getTensor(tensor).quantization()->scheme_as_Blockwise();
  lw::GraphBuilder graph(builder, loc);
  lw::Tensor x(graph, stored);
  if (blocks.scales() < 0 || blocks.scales() >= std::ssize(contents) ||
      blocks.block_size() < 1 || x.rank() == 0 ||
      flatbuffers::VectorLength(blocks.block_shape()))
    return emitTensorError(tensor, loc)
           << "its blocks need scales, and a size along the last axis";
  if (blocks.zero_points() >= 0 &&
      blocks.zero_points() < std::ssize(contents) &&
      llvm::any_of(contents[blocks.zero_points()], std::identity()))
    return emitTensorError(tensor, loc) << "its blocks must have zero point 0";
  FailureOr<Value> scales =
      createConstant(blocks.scales(), builder, budget, loc);
  if (failed(scales))
    return failure();
  lw::Shape shape = x.shape();
  shape.back() = llvm::divideCeilSigned(shape.back(), blocks.block_size());
  lw::Tensor flat(graph, *scales);
  if (flat.size() != llvm::product_of(shape))
    return emitTensorError(tensor, loc) << "it needs one scale for each block";
  Value real = lw::dequantizeBlocks(x, flat.reshape(shape), {graph, nullptr},
                                    x.rank() - 1, blocks.block_size());
  if (graph.hasFailed())
    return failure();
  return real;
}

} // namespace lanewise::tflite
