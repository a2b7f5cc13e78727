//===- Npy.cpp - NumPy's file format --------------------------------------===//

#include "lanewise/Support/Npy.h"

#include "lanewise/Limits.h"
#include "lanewise/Support/Storage.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace lanewise {

static constexpr StringLiteral magic = "\x93NUMPY";

namespace {

/// The Python dictionary at the start of a file.
struct NpyHeader {
  std::optional<StringRef> descr;
  std::optional<bool> fortranOrder;
  std::optional<SmallVector<int64_t>> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : text(text) {}

  /// Whether the text is a dictionary with the three keys, and no other.
  bool parse(NpyHeader &header) {
    return consume("{") && parseList("}", [&] { return parseEntry(header); }) &&
           text.trim().empty() && header.descr && header.fortranOrder &&
           header.shape;
  }

private:
  bool consume(StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  }

  bool parseList(StringRef end, function_ref<bool()> parseItem) {
    while (!consume(end)) {
      if (!parseItem())
        return false;
      if (!consume(","))
        return consume(end);
    }
    return true;
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (!consume(quote))
        continue;
      StringRef contents;
      std::tie(contents, text) = text.split(quote);
      return contents;
    }
    return std::nullopt;
  }

  bool parseExtent(SmallVector<int64_t> &shape) {
    if (text.consumeInteger(10, shape.emplace_back()))
      return false;
    consume("L"); // Python 2's suffix.
    return shape.back() >= 0;
  }

  bool parseEntry(NpyHeader &header) {
    std::optional<StringRef> key = parseString();
    if (!consume(":"))
      return false;
    if (key == "descr")
      return (header.descr = parseString()).has_value();
    if (key == "fortran_order")
      return *(header.fortranOrder = consume("True")) || consume("False");
    SmallVector<int64_t> &shape = header.shape.emplace();
    return key == "shape" && consume("(") &&
           parseList(")", [&] { return parseExtent(shape); });
  }

  StringRef text;
};

} // namespace

/// Parses the header, and advances `bytes` to the data.
static Expected<NpyHeader> takeHeader(StringRef &bytes) {
  if (bytes.empty())
    return createStringError("the file is empty");
  if (bytes.starts_with("version https://git-lfs."))
    return createStringError("the file is a Git LFS pointer, not a .npy file; "
                             "fetch it with 'git lfs pull'");
  if (bytes.starts_with("PK\x03\x04"))
    return createStringError("the file is an archive such as .npz, not a .npy "
                             "file; save each array with numpy.save");
  if (!magic.starts_with(bytes.take_front(magic.size())))
    return createStringError("not a .npy file: it lacks NumPy's magic number");

  auto truncated = [] {
    return createStringError("the .npy file is truncated within its header");
  };
  constexpr size_t longestPrefix = 12;
  if (bytes.size() < longestPrefix)
    return truncated();
  unsigned version = uint8_t(bytes[6]);
  if (version < 1 || version > 3)
    return createStringError("the .npy format version " + Twine(version) +
                             " is not supported");
  size_t length = version == 1 ? support::endian::read16le(bytes.data() + 8)
                               : support::endian::read32le(bytes.data() + 8);
  bytes = bytes.drop_front(version == 1 ? 10 : longestPrefix);
  if (bytes.size() < length)
    return truncated();

  NpyHeader header;
  StringRef text = bytes.take_front(length);
  if (!HeaderParser(text).parse(header))
    return createStringError(text.contains("[(")
                                 ? "structured element types are not supported"
                                 : "the .npy file's header is damaged");
  bytes = bytes.drop_front(length);
  return header;
}

static const StorageType *parseElementType(StringRef descr) {
  if (!descr.empty() && StringRef("<>|=").contains(descr.front()))
    descr = descr.drop_front();
  unsigned bytes;
  if (descr.empty() || descr.drop_front().getAsInteger(10, bytes))
    return nullptr;
  return StorageType::lookup(descr.front(), bytes);
}

static std::vector<char> toRowMajor(StringRef columnMajor,
                                    ArrayRef<int64_t> shape, size_t width) {
  std::vector<char> rowMajor(columnMajor.size());
  for (size_t from = 0; from < columnMajor.size() / width; ++from) {
    size_t to = 0, rest = from;
    for (int64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    copy(columnMajor.substr(from * width, width), &rowMajor[to * width]);
  }
  return rowMajor;
}

Expected<TensorValue> parseNpy(StringRef bytes, mlir::MLIRContext &context) {
  Expected<NpyHeader> header = takeHeader(bytes);
  if (!header)
    return header.takeError();
  const StorageType *storage = parseElementType(*header->descr);
  if (!storage)
    return createStringError("the element type '" + *header->descr +
                             "' is not supported");
  ArrayRef<int64_t> shape = *header->shape;
  if (std::ssize(shape) > lw::kMaxRank)
    return createStringError(formatv("the array has rank {0}; the limit is {1}",
                                     shape.size(), lw::kMaxRank));
  std::string shapeText = "[" + join(map_range(shape, itostr), ", ") + "]";
  std::optional<int64_t> size = getTensorBytes(shape, storage->bytes);
  if (!size)
    return createStringError("the shape " + shapeText + " is too large");
  if (bytes.size() != size_t(*size))
    return createStringError(formatv(
        "the .npy file is {0}: {1}{2} takes {3} bytes, but {4} follow the "
        "header",
        bytes.size() < size_t(*size) ? "truncated" : "damaged", storage->name,
        shapeText, *size, bytes.size()));

  std::vector<char> data = *header->fortranOrder
                               ? toRowMajor(bytes, shape, storage->bytes)
                               : std::vector<char>(bytes.begin(), bytes.end());
  if (header->descr->starts_with(">"))
    for (auto at = data.begin(); at != data.end(); at += storage->bytes)
      std::reverse(at, at + storage->bytes);
  if (storage->code == LANEWISE_BOOL)
    for (char &element : data)
      element = element != 0;
  return TensorValue{
      mlir::RankedTensorType::get(shape, storage->getElementType(&context)),
      std::move(data)};
}

std::string formatNpy(const TensorValue &tensor) {
  const StorageType &storage =
      *StorageType::lookup(tensor.type.getElementType());
  std::string header =
      "{'descr': '" +
      std::string{storage.bytes == 1 ? '|' : '<', storage.kind} +
      utostr(storage.bytes) + "', 'fortran_order': False, 'shape': (" +
      join(map_range(tensor.type.getShape(), itostr), ", ") +
      (tensor.type.getRank() == 1 ? ",), }" : "), }");
  // The data begins at a multiple of 64 bytes.
  constexpr size_t prefix = 10;
  header.resize(alignTo(prefix + header.size() + 1, 64) - prefix, ' ');
  header.back() = '\n';
  std::string file =
      magic.str() +
      std::string{1, 0, char(header.size()), char(header.size() >> 8)} + header;
  file.append(tensor.bytes.begin(), tensor.bytes.end());
  return file;
}

} // namespace lanewise
