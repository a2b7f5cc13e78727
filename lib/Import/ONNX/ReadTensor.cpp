//===- ReadTensor.cpp - Stored tensors and element types ------------------===//

#include "Model.h"

#include "lanewise/Import/SourceGraph.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <set>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::onnx;
using llvm::createStringError;
using llvm::Expected;
using ::onnx::TensorProto;

static_assert(std::endian::native == std::endian::little,
              "ONNX's bytes are used as they are");

Type lanewise::onnx::getElementType(int64_t code, MLIRContext &context) {
  Builder builder(&context);
  switch (code) {
  case TensorProto::FLOAT:
    return builder.getF32Type();
  case TensorProto::FLOAT16:
    return builder.getF16Type();
  case TensorProto::BOOL:
    return builder.getI1Type();
  case TensorProto::UINT8:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case TensorProto::UINT16:
    return builder.getIntegerType(16, /*isSigned=*/false);
  case TensorProto::UINT32:
    return builder.getIntegerType(32, /*isSigned=*/false);
  case TensorProto::INT8:
    return builder.getI8Type();
  case TensorProto::INT16:
    return builder.getI16Type();
  case TensorProto::INT32:
    return builder.getI32Type();
  case TensorProto::INT64:
    return builder.getI64Type();
  default:
    return nullptr;
  }
}

std::string lanewise::onnx::getElementTypeName(int64_t code) {
  static constexpr std::array names = {
      "undefined",      "float",        "uint8",          "int8",
      "uint16",         "int16",        "int32",          "int64",
      "string",         "bool",         "float16",        "double",
      "uint32",         "uint64",       "complex64",      "complex128",
      "bfloat16",       "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
      "float8e5m2fnuz", "uint4",        "int4",           "float4e2m1",
      "float8e8m0",     "uint2",        "int2",           "float6e2m3",
      "float6e3m2"};
  if (code < 0 || code >= std::ssize(names))
    return "number " + std::to_string(code);
  return names[code];
}

/// Debian's ONNX is older than these element types.
enum : int64_t { kUInt4 = 21, kInt4 = 22, kUInt2 = 25, kInt2 = 26 };

unsigned StoredTensor::getPackedBits() const {
  if (elementType == kUInt4 || elementType == kInt4)
    return 4;
  return elementType == kUInt2 || elementType == kInt2 ? 2 : 0;
}

/// Hugging Face's cache keeps all the files of a model in a folder `blobs`, and
/// links to them under their own names.
static bool sharesBlobFolder(StringRef modelPath, StringRef realFile) {
  namespace path = llvm::sys::path;
  SmallString<256> realModel;
  StringRef folder = path::parent_path(realFile);
  return path::filename(folder) == "blobs" &&
         !llvm::sys::fs::real_path(modelPath, realModel) &&
         path::parent_path(realModel) == folder;
}

/// Finds `location` in the model's folder. Neither `..` nor a link may lead out
/// of it, unless the link leads to where the model itself really is.
static Expected<std::string> resolveInside(StringRef modelPath,
                                           StringRef location) {
  namespace path = llvm::sys::path;
  StringRef folder = path::parent_path(modelPath);
  auto outside = [&] {
    return createStringError("external data " + quoteName(location) +
                             " lies outside the model's folder");
  };
  SmallString<256> relative(location);
  path::remove_dots(relative, /*remove_dot_dot=*/true);
  if (path::is_absolute(relative) || relative == ".." ||
      relative.starts_with("../"))
    return outside();

  SmallString<256> root, file;
  std::error_code error =
      llvm::sys::fs::real_path(folder.empty() ? "." : folder, root);
  if (!root.ends_with("/"))
    root += '/';
  if (!error)
    error = llvm::sys::fs::real_path(root + relative, file);
  if (error)
    return createStringError("cannot open external data " +
                             quoteName(location) + ": " + error.message());
  if (!llvm::sys::fs::is_regular_file(file))
    return createStringError("external data " + quoteName(location) +
                             " is not a file");
  if (!file.starts_with(root) && !sharesBlobFolder(modelPath, file))
    return outside();
  return std::string(file);
}

llvm::SmallVector<int64_t> lanewise::onnx::getStoredShape(StoredTensor tensor) {
  return llvm::to_vector(tensor.proto->dims());
}

int64_t lanewise::onnx::measureExternalData(const Model &model) {
  std::set<StringRef> locations;
  auto collect = [&](StoredTensor tensor) {
    for (const auto &entry : tensor.proto->external_data())
      if (entry.key() == "location")
        locations.insert(entry.value());
  };
  llvm::for_each(llvm::make_second_range(model.initializers), collect);
  for (const Node &node : model.nodes)
    for (const auto &[name, value] : node.attributes)
      if (const auto *tensor = std::get_if<StoredTensor>(&value))
        collect(*tensor);

  std::set<llvm::sys::fs::UniqueID> seen;
  int64_t bytes = 0;
  for (StringRef location : locations) {
    // Ignore a bad file here. Its error is reported if a tensor is read from
    // it.
    auto file = llvm::expectedToOptional(resolveInside(model.path, location));
    llvm::sys::fs::file_status status;
    if (file && !llvm::sys::fs::status(*file, status) &&
        seen.insert(status.getUniqueID()).second)
      bytes += int64_t(status.getSize());
  }
  return bytes;
}

static Expected<std::unique_ptr<llvm::MemoryBuffer>>
readExternalData(const TensorProto &tensor, StringRef modelPath,
                 uint64_t size) {
  StringRef location;
  uint64_t offset = 0, length = size;
  for (const auto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" && value.getAsInteger(10, offset)) ||
             (key == "length" && value.getAsInteger(10, length)))
      return createStringError("external data has " + key + " " +
                               quoteName(value));
  }
  if (length != size)
    return createStringError("external data has " + Twine(length) +
                             " bytes, but the shape needs " + Twine(size));
  Expected<std::string> file = resolveInside(modelPath, location);
  if (!file)
    return file.takeError();

  uint64_t fileSize = 0;
  if (llvm::sys::fs::file_size(*file, fileSize) || offset > fileSize ||
      size > fileSize - offset)
    return createStringError("external data " + quoteName(location) +
                             " is truncated: it has " + Twine(fileSize) +
                             " bytes, but the tensor takes " + Twine(size) +
                             " from byte " + Twine(offset));
  auto buffer = llvm::MemoryBuffer::getFileSlice(*file, size, offset);
  if (!buffer)
    return createStringError("cannot read external data " +
                             quoteName(location) + ": " +
                             buffer.getError().message());
  return std::move(*buffer);
}

/// The bytes of a tensor that is stored as a list of numbers.
static std::string packTypedData(const TensorProto &tensor, size_t width) {
  std::string bytes;
  auto pack = [&](const auto &values) {
    for (const auto &value : values)
      bytes.append(reinterpret_cast<const char *>(&value), width);
  };
  if (tensor.data_type() == TensorProto::FLOAT)
    pack(tensor.float_data());
  else if (tensor.data_type() == TensorProto::DOUBLE)
    pack(tensor.double_data());
  else if (tensor.data_type() == TensorProto::INT64)
    pack(tensor.int64_data());
  else if (tensor.data_type() == TensorProto::UINT32)
    pack(tensor.uint64_data());
  else
    pack(tensor.int32_data());
  return bytes;
}

Expected<lw::Tensor>
lanewise::onnx::readTensor(StoredTensor stored, StringRef modelPath,
                           lw::GraphBuilder &builder,
                           SmallVector<double> *unrounded) {
  const TensorProto &tensor = *stored.proto;
  if (tensor.has_segment())
    return createStringError("it is stored in segments");
  auto shape = llvm::to_vector_of<int64_t>(tensor.dims());
  if (!lw::isWithinLimits(shape))
    return createStringError("its shape is negative or too large");
  Type element = getElementType(stored.elementType, *builder.getContext());
  unsigned bits = stored.getPackedBits();
  bool isSigned = stored.elementType == kInt4 || stored.elementType == kInt2;
  if (bits)
    element = isSigned ? builder.getI8Type() : builder.getIntegerType(8, false);
  size_t width =
      stored.holdsDoubles() ? sizeof(double) : lw::getElementBytes(element);
  int64_t count = ShapedType::getNumElements(shape);
  size_t size = bits ? llvm::divideCeil(count * bits, 8) : width * count;

  auto decode = [&](StringRef bytes) -> Expected<lw::Tensor> {
    if (bytes.size() != size)
      return createStringError("it holds " + Twine(bytes.size()) +
                               " bytes, but its shape needs " + Twine(size));
    if (stored.holdsDoubles()) {
      SmallVector<double> values(size / width);
      llvm::copy(bytes, reinterpret_cast<char *>(values.data()));
      if (unrounded)
        *unrounded = values;
      return builder.numbers(shape, builder.getF32Type(), values);
    }
    if (bits)
      return builder.constant(shape, element,
                              lw::unpackIntegers(bytes, count, bits, isSigned));
    if (!lw::isBool(element))
      return builder.constant(shape, element, {bytes.begin(), bytes.end()});
    auto normalize = [](char byte) { return char(byte != 0); };
    return builder.constant(shape, element,
                            llvm::map_to_vector(bytes, normalize));
  };
  if (tensor.data_location() == TensorProto::EXTERNAL) {
    auto buffer = readExternalData(tensor, modelPath, size);
    if (!buffer)
      return buffer.takeError();
    return decode((*buffer)->getBuffer());
  }
  if (tensor.has_raw_data())
    return decode(tensor.raw_data());
  return decode(packTypedData(tensor, width));
}
