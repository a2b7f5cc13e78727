//===- Elements.cpp - The types and numbers of a .tosa file ---------------===//

#include "Elements.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Import/GraphBuilder.h"
#include "llvm/ADT/STLForwardCompat.h"

using namespace mlir;

namespace lanewise::tosa_file {

StringRef getBytes(const flatbuffers::Vector<uint8_t> *bytes) {
  return bytes ? llvm::toStringRef(ArrayRef(bytes->data(), bytes->size())) : "";
}

FailureOr<Type> readElementType(schema::ElementType type, Location loc) {
  using enum schema::ElementType;
  Builder builder(loc.getContext());
  for (auto [integer, bits] : {std::pair{BOOL, 1},
                               {INT4, 4},
                               {INT8, 8},
                               {INT16, 16},
                               {INT32, 32},
                               {INT48, 48},
                               {INT64, 64}})
    if (type == integer)
      return Type(builder.getIntegerType(bits));
  if (type == FP32 || type == FP16)
    return Type(type == FP32 ? builder.getF32Type() : builder.getF16Type());
  StringRef name = schema::EnumNameElementType(type);
  return emitError(loc) << "the element type "
                        << (name.empty()
                                ? llvm::utostr(llvm::to_underlying(type))
                                : name.str())
                        << " is not supported";
}

FailureOr<ElementsAttr> readElements(RankedTensorType type, StringRef bytes,
                                     Location loc) {
  unsigned bits = type.getElementType().isIndex()
                      ? IndexType::kInternalStorageBitWidth
                      : type.getElementTypeBitWidth();
  int64_t count = type.getNumElements();
  size_t size = llvm::divideCeil(count * (bits == 1 ? 8 : bits), 8);
  if (bytes.size() < size)
    return emitError(loc) << "a constant of type " << type << " needs " << size
                          << " bytes, but has " << bytes.size();
  if (bits != 1 && bits != 4 && bits != 48 && !type.getElementType().isIndex())
    return lw::getStorageAttr(
        type, llvm::arrayRefFromStringRef<char>(bytes.take_front(size)));

  SmallVector<APInt> values;
  if (bits == 4) {
    for (char nibble : lw::unpackIntegers(bytes, count, 4, /*isSigned=*/false))
      values.emplace_back(bits, nibble);
  } else {
    size_t width = llvm::divideCeil(bits, 8);
    for (int64_t index : llvm::seq(count)) {
      uint64_t value = 0;
      std::memcpy(&value, bytes.data() + index * width, width);
      values.emplace_back(bits, bits == 1 ? value != 0 : value);
    }
  }
  return ElementsAttr(DenseElementsAttr::get(type, values));
}

} // namespace lanewise::tosa_file
