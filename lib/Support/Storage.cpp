//===- Storage.cpp - Tensors outside the compiler -------------------------===//

#include "lanewise/Support/Storage.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Builders.h"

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

} // namespace lanewise
