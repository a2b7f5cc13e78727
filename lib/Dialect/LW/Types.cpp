//===- Types.cpp - Queries on the lw dialect's types ----------------------===//

#include "lanewise/Dialect/LW/Types.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

using quant::QuantizedType;
using PerAxisType = quant::UniformQuantizedPerAxisType;
using PerTensorType = quant::UniformQuantizedType;
using ErrorEmitter = function_ref<InFlightDiagnostic()>;

template <typename T>
static T getElementAs(Type type) {
  return dyn_cast<T>(getElementTypeOrSelf(type));
}

static int64_t countChannels(Type type) {
  auto perAxis = getElementAs<PerAxisType>(type);
  return perAxis ? static_cast<int64_t>(perAxis.getScales().size()) : 1;
}

static LogicalResult verifyShape(RankedTensorType type, ErrorEmitter error) {
  if (type.getRank() > kMaxRank)
    return error() << "has rank " << type.getRank() << "; the limit is "
                   << kMaxRank;
  if (type.getEncoding())
    return error() << "has an encoding, but only dense tensors are supported";
  // Skip zeros, so that the product of an empty tensor's other axes is within
  // the limit too.
  int64_t count = 1;
  for (int64_t size : type.getShape())
    if (size > 1 &&
        (llvm::MulOverflow(count, size, count) || count > kMaxElements))
      return error() << "is too large: " << type
                     << " has more than 2^40 elements";
  return success();
}

static LogicalResult verifyQuantization(RankedTensorType type,
                                        ErrorEmitter error) {
  auto element = cast<QuantizedType>(type.getElementType());
  unsigned bits = element.getStorageTypeIntegralWidth();
  if (bits != 8 && bits != 16 && (bits != 32 || !element.isSigned()))
    return error() << "has storage " << (element.isSigned() ? "i" : "u") << bits
                   << "; use i8, u8, i16, u16 or i32";
  if (std::optional<unsigned> axis = getQuantizedAxis(type);
      axis && (*axis >= type.getRank() ||
               type.getDimSize(*axis) != countChannels(type)))
    return error() << "has " << countChannels(type) << " scales along axis "
                   << *axis << ", which is not an axis of that size";

  int64_t lowest = QuantizedType::getDefaultMinimumForInteger(
              element.isSigned(), bits),
          highest = QuantizedType::getDefaultMaximumForInteger(
              element.isSigned(), bits);
  for (int64_t channel = 0; channel < countChannels(type); ++channel) {
    if (float scale = getScale(type, channel);
        !std::isfinite(scale) || scale <= 0)
      return error() << "has scale " << scale
                     << ", but a scale must be positive and finite as an f32";
    if (int64_t zero = getZeroPoint(type, channel);
        zero < lowest || zero > highest)
      return error() << "has zero point " << zero << ", outside its storage ["
                     << lowest << ", " << highest << "]";
  }
  return success();
}

static bool isSupportedInteger(Type type) {
  for (unsigned bits : {8, 16, 32})
    if (type.isSignlessInteger(bits) || type.isUnsignedInteger(bits))
      return true;
  return type.isSignlessInteger(1) || type.isSignlessInteger(64);
}

LogicalResult verifyTensorType(Type type, ErrorEmitter emitError) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return emitError() << "must be a ranked tensor, not " << type;
  if (failed(verifyShape(tensor, emitError)))
    return failure();
  Type element = tensor.getElementType();
  if (isa<PerTensorType, PerAxisType>(element))
    return verifyQuantization(tensor, emitError);
  if (element.isF32() || element.isF16() || isSupportedInteger(element))
    return success();
  return emitError() << "has unsupported element type " << element
                     << "; use f32, f16, i1, i8, ui8, i16, ui16, i32, ui32, "
                        "i64 or !quant.uniform";
}

bool isFloat(Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); }

bool isBool(Type type) { return getElementTypeOrSelf(type).isInteger(1); }

bool isPlainInteger(Type type) {
  return getElementAs<IntegerType>(type) && !isBool(type);
}

bool isQuantized(Type type) {
  return isa<QuantizedType>(getElementTypeOrSelf(type));
}

bool isUnsigned(Type type) {
  if (auto quantized = getElementAs<QuantizedType>(type))
    return !quantized.isSigned();
  return isBool(type) || getElementTypeOrSelf(type).isUnsignedInteger();
}

Type getStorageType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (auto quantized = dyn_cast<QuantizedType>(element))
    element = quantized.getStorageType();
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(type.getContext(),
                            std::max(integer.getWidth(), 8U));
  return element;
}

unsigned getStorageBits(Type type) {
  return getStorageType(type).getIntOrFloatBitWidth();
}

int64_t getByteSize(RankedTensorType type) {
  return type.getNumElements() * getElementBytes(type);
}

int64_t getStorageMin(Type type) {
  if (auto quantized = getElementAs<QuantizedType>(type))
    return quantized.getStorageTypeMin();
  return isUnsigned(type) ? 0 : llvm::minIntN(getStorageBits(type));
}

int64_t getStorageMax(Type type) {
  if (auto quantized = getElementAs<QuantizedType>(type))
    return quantized.getStorageTypeMax();
  if (isBool(type))
    return 1;
  return llvm::maxIntN(getStorageBits(type) + (isUnsigned(type) ? 1 : 0));
}

std::optional<unsigned> getQuantizedAxis(Type type) {
  if (auto perAxis = getElementAs<PerAxisType>(type))
    return perAxis.getQuantizedDimension();
  return std::nullopt;
}

float getScale(Type type, int64_t channel) {
  if (auto perTensor = getElementAs<PerTensorType>(type))
    return static_cast<float>(perTensor.getScale());
  if (auto perAxis = getElementAs<PerAxisType>(type))
    return static_cast<float>(perAxis.getScales()[channel]);
  return 1;
}

int getScaleExponent(Type type) {
  return static_cast<int>(std::lround(std::log2(double{getScale(type)})));
}

int64_t getZeroPoint(Type type, int64_t channel) {
  if (auto perTensor = getElementAs<PerTensorType>(type))
    return perTensor.getZeroPoint();
  if (auto perAxis = getElementAs<PerAxisType>(type))
    return perAxis.getZeroPoints()[channel];
  return 0;
}

int64_t getMagnitude(Type type, int64_t channel) {
  int64_t count = int64_t{1} << getStorageBits(type);
  int64_t offset =
      getZeroPoint(type, channel) + (isUnsigned(type) ? 0 : count / 2);
  return std::max(offset, count - 1 - offset);
}

std::string formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  });
  return "[" + llvm::join(llvm::to_vector(sizes), ", ") + "]";
}

bool haveSameElements(Type a, Type b) {
  if (getElementTypeOrSelf(a) == getElementTypeOrSelf(b))
    return true;
  auto describe = [](Type type) {
    return std::tuple(getStorageBits(type), getStorageMin(type),
                      getStorageMax(type), getQuantizedAxis(type),
                      countChannels(type));
  };
  if (!isQuantized(a) || !isQuantized(b) || describe(a) != describe(b))
    return false;
  return llvm::all_of(llvm::seq(countChannels(a)), [&](int64_t channel) {
    return getScale(a, channel) == getScale(b, channel) &&
           getZeroPoint(a, channel) == getZeroPoint(b, channel);
  });
}

Type withQuantizedAxis(Type type, unsigned axis) {
  auto perAxis = getElementAs<PerAxisType>(type);
  if (!perAxis)
    return getElementTypeOrSelf(type);
  return PerAxisType::get(
      perAxis.getFlags(), perAxis.getStorageType(), perAxis.getExpressedType(),
      perAxis.getScales(), perAxis.getZeroPoints(), static_cast<int32_t>(axis),
      perAxis.getStorageTypeMin(), perAxis.getStorageTypeMax());
}

} // namespace lanewise::lw
