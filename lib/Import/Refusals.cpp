//===- Refusals.cpp - Says why a file or a type cannot be imported --------===//

#include "lanewise/Import/SourceGraph.h"

#include "OtherFormats.h"
#include "lanewise/Support/Diagnostics.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise {

std::string escapeControlCharacters(StringRef text) {
  std::string escaped;
  for (char character : text) {
    if (llvm::isASCII(character) && !llvm::isPrint(character))
      escaped += "\\x" + llvm::toHex(StringRef(&character, 1));
    else
      escaped += character;
  }
  return escaped;
}

std::string quoteName(StringRef name) {
  SmallVector<StringRef> pieces;
  name.split(pieces, '\'');
  return "'" + escapeControlCharacters(llvm::join(pieces, "'\\''")) + "'";
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

Location getFileLocation(llvm::MemoryBufferRef file, MLIRContext &context) {
  return getPathLocation(file.getBufferIdentifier(), context);
}

LogicalResult checkIsDownloaded(llvm::MemoryBufferRef file, Location location) {
  StringRef bytes = file.getBuffer();
  if (bytes.empty())
    return emitError(location, "the file is empty");
  if (bytes.starts_with("version https://git-lfs."))
    return emitError(location, "the file is a Git LFS pointer, not a model; "
                               "fetch the model with 'git lfs pull'");
  if (bytes.ltrim().starts_with_insensitive("<!doctype html") ||
      bytes.ltrim().starts_with_insensitive("<html"))
    return emitError(location, "the file is a web page, not a model; download "
                               "the raw file");
  if (StringRef format = describeOtherFormat(file); !format.empty())
    return emitError(location) << "the file is " << format;
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1f\x8b\x08"))
    return emitError(location,
                     "the file is an archive, not a model; unpack it first");
  return success();
}

LogicalResult checkFileCount(size_t count, int64_t limit, StringRef things,
                             Location location) {
  if (count > size_t(limit))
    return emitError(location)
           << "the model has more than " << limit << " " << things;
  return success();
}

InFlightDiagnostic emitDamagedFile(StringRef format, Location location) {
  return emitError(location) << "not a valid " << format
                             << " model: the file is truncated or damaged";
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

unsigned getTypeFamily(Type elementType) {
  if (elementType.isF32())
    return F32;
  if (elementType.isF16())
    return F16;
  if (elementType.isInteger())
    return elementType.isInteger(1) ? Bool : Int;
  auto quantized = dyn_cast<quant::QuantizedType>(elementType);
  if (!quantized)
    return 0;
  switch (quantized.getStorageTypeIntegralWidth()) {
  case 8:
    return quantized.isSigned() ? QInt8 : QUInt8;
  case 16:
    return QInt16;
  default:
    return 0;
  }
}

std::string describeTypeFamilies(unsigned families) {
  static constexpr std::pair<TypeFamily, StringLiteral> names[] = {
      {F32, "f32"},
      {F16, "f16"},
      {Bool, "bool"},
      {Int, "integers"},
      {QInt8, "quantized int8"},
      {QUInt8, "quantized uint8"},
      {QInt16, "quantized int16"}};
  SmallVector<StringRef> listed;
  for (auto [family, name] : names)
    if (families & family)
      listed.push_back(name);
  return llvm::join(listed, ", ");
}

} // namespace lanewise
