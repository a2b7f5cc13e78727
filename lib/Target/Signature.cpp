//===- Signature.cpp - A model's inputs and outputs -----------------------===//

#include "lanewise/Target/Signature.h"

#include "lanewise/Dialect/LW/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;

namespace lanewise {

static constexpr StorageType storageTypes[] = {
    {LANEWISE_FLOAT32, 'f', 4, "float32", "float"},
    // Neither C11 nor C++ has a half type on every compiler.
    {LANEWISE_FLOAT16, 'f', 2, "float16", "uint16_t"},
    {LANEWISE_FLOAT64, 'f', 8, "float64", "double"},
    {LANEWISE_INT8, 'i', 1, "int8", "int8_t"},
    {LANEWISE_INT16, 'i', 2, "int16", "int16_t"},
    {LANEWISE_INT32, 'i', 4, "int32", "int32_t"},
    {LANEWISE_INT64, 'i', 8, "int64", "int64_t"},
    {LANEWISE_UINT8, 'u', 1, "uint8", "uint8_t"},
    {LANEWISE_UINT16, 'u', 2, "uint16", "uint16_t"},
    {LANEWISE_UINT32, 'u', 4, "uint32", "uint32_t"},
    {LANEWISE_UINT64, 'u', 8, "uint64", "uint64_t"},
    {LANEWISE_BOOL, 'b', 1, "bool", "uint8_t"},
};

const StorageType *StorageType::lookup(char kind, unsigned bytes) {
  for (const StorageType &storage : storageTypes)
    if (storage.kind == kind && storage.bytes == bytes)
      return &storage;
  return nullptr;
}

const StorageType *StorageType::lookup(Type type) {
  auto findInteger = [](bool isSigned, unsigned bits) {
    return bits % 8 ? nullptr : lookup(isSigned ? 'i' : 'u', bits / 8);
  };
  if (isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType>(
          type)) {
    auto quantized = cast<quant::QuantizedType>(type);
    return findInteger(quantized.isSigned(),
                       quantized.getStorageTypeIntegralWidth());
  }
  if (type.isInteger(1))
    return lookup('b', 1);
  if (auto integer = dyn_cast<IntegerType>(type))
    return findInteger(!integer.isUnsigned(), integer.getWidth());
  if (isa<Float16Type, Float32Type, Float64Type>(type))
    return lookup('f', type.getIntOrFloatBitWidth() / 8);
  return nullptr;
}

Type StorageType::getElementType(MLIRContext *context) const {
  Builder builder(context);
  if (kind == 'f')
    return bytes == 2   ? builder.getF16Type()
           : bytes == 4 ? builder.getF32Type()
                        : builder.getF64Type();
  if (kind == 'u')
    return builder.getIntegerType(8 * bytes, /*isSigned=*/false);
  return builder.getIntegerType(kind == 'b' ? 1 : 8 * bytes);
}

std::optional<int64_t> getTensorBytes(ArrayRef<int64_t> shape,
                                      unsigned elementBytes) {
  // Zeros are left out, so that an empty tensor's strides fit as well.
  int64_t bytes = elementBytes;
  for (int64_t extent : shape)
    if (extent > 0 &&
        (llvm::MulOverflow(bytes, extent, bytes) || bytes > maxTensorBytes))
      return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

std::string formatFloat(float value) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

const StorageType &Port::getStorage() const {
  return *StorageType::lookup(type.getElementType());
}

Quantization Port::getQuantization() const {
  Type element = type.getElementType();
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element))
    return {{float(uniform.getScale())}, {int32_t(uniform.getZeroPoint())}};
  if (auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
    return {{perAxis.getScales().begin(), perAxis.getScales().end()},
            {perAxis.getZeroPoints().begin(), perAxis.getZeroPoints().end()},
            perAxis.getQuantizedDimension()};
  return {};
}

std::string Port::describeType() const {
  std::string text = getStorage().name.str() + formatShape(type.getShape());
  Quantization quantization = getQuantization();
  if (quantization.axis)
    text += llvm::formatv(", quantized along axis {0}", *quantization.axis);
  else if (!quantization.scales.empty())
    text += llvm::formatv(", scale {0}, zero point {1}",
                          formatFloat(quantization.scales[0]),
                          quantization.zeroPoints[0]);
  return text;
}

std::vector<std::string> getNames(ArrayRef<Port> ports) {
  std::vector<std::string> names;
  for (const Port &port : ports)
    names.push_back(port.name);
  return names;
}

static_assert(LANEWISE_MAX_RANK == lw::kMaxRank);

static FailureOr<std::vector<Port>>
readPorts(StringRef role, TypeRange types, ArrayAttr attrs, Location location) {
  std::vector<Port> ports;
  for (auto [index, type] : llvm::enumerate(types)) {
    StringAttr given;
    if (attrs)
      given = cast<DictionaryAttr>(attrs[index])
                  .getAs<StringAttr>(Signature::nameAttr);
    std::string name =
        given && !given.empty() ? given.str() : (role + Twine(index)).str();
    if (failed(lw::verifyTensorType(type, [&] {
          return emitError(location) << role << " '" << name << "': ";
        })))
      return failure();
    ports.push_back({name, cast<RankedTensorType>(type)});
  }
  return ports;
}

FailureOr<Signature> Signature::read(func::FuncOp function) {
  auto inputs = readPorts("input", function.getArgumentTypes(),
                          function.getArgAttrsAttr(), function.getLoc());
  if (failed(inputs))
    return failure();
  auto outputs = readPorts("output", function.getResultTypes(),
                           function.getResAttrsAttr(), function.getLoc());
  if (failed(outputs))
    return failure();
  return Signature{std::move(*inputs), std::move(*outputs)};
}

} // namespace lanewise
