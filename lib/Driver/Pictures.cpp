//===- Pictures.cpp - Reads PNG and JPEG files ----------------------------===//

#include "Pictures.h"

#include "lanewise/Import/Image.h"

#include "llvm/ADT/ScopeExit.h"

#include <png.h>
#include <turbojpeg.h>

using namespace mlir;

namespace lanewise {

static constexpr llvm::StringLiteral pngMark = "\x89PNG", jpegMark = "\xff\xd8";
static constexpr int64_t maxPixels = int64_t{1} << 28;

bool isPicture(StringRef file) {
  return file.starts_with(pngMark) || file.starts_with(jpegMark);
}

namespace {
struct Picture {
  /// Fails if the file claims more pixels than is sensible.
  llvm::Error allocate() {
    if (width * height > maxPixels)
      return llvm::createStringError("the picture has more than 2^28 pixels");
    rgba.resize(4 * width * height);
    return llvm::Error::success();
  }

  int64_t width = 0, height = 0;
  std::vector<unsigned char> rgba;
};
} // namespace

static llvm::Error refuse(const char *cause) {
  return llvm::createStringError("cannot read the picture: " + Twine(cause));
}

static llvm::Error decodePNG(StringRef file, Picture &picture) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  llvm::scope_exit close([&] { png_image_free(&png); });
  if (!png_image_begin_read_from_memory(&png, file.data(), file.size()))
    return refuse(png.message);
  picture = {png.width, png.height};
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  if (llvm::Error error = picture.allocate())
    return error;
  if (!png_image_finish_read(&png, nullptr, picture.rgba.data(), 0, nullptr))
    return refuse(png.message);
  return llvm::Error::success();
}

static llvm::Error decodeJPEG(StringRef file, Picture &picture) {
  std::unique_ptr<void, int (*)(tjhandle)> jpeg(tjInitDecompress(), tjDestroy);
  int width = 0, height = 0, subsampling = 0, colours = 0;
  if (tjDecompressHeader3(jpeg.get(), file.bytes_begin(), file.size(), &width,
                          &height, &subsampling, &colours))
    return refuse(tjGetErrorStr2(jpeg.get()));
  picture = {width, height};
  if (llvm::Error error = picture.allocate())
    return error;
  if (tjDecompress2(jpeg.get(), file.bytes_begin(), file.size(),
                    picture.rgba.data(), width, 0, height, TJPF_RGBA,
                    TJFLAG_ACCURATEDCT))
    return refuse(tjGetErrorStr2(jpeg.get()));
  return llvm::Error::success();
}

static unsigned char toGrey(int red, int green, int blue) {
  int sum =
      bt601Luma.red * red + bt601Luma.green * green + bt601Luma.blue * blue;
  return (sum + LumaWeights::total / 2) / LumaWeights::total;
}

llvm::Expected<TensorValue> decodePicture(StringRef file, const Port &port) {
  SmallVector<int64_t> shape(port.type.getShape());
  size_t rank = shape.size();
  int64_t channels = rank > 2 ? shape.back() : 1;
  const PixelFormat *format =
      port.framing ? PixelFormat::find(port.framing->format) : nullptr;
  if (port.getStorage().code != LANEWISE_UINT8 || rank < 2 ||
      !llvm::is_contained({1, 3, 4}, channels))
    return llvm::createStringError(
        "a picture is rows of pixels as bytes, but '" + port.name + "' is " +
        port.describeType() + "; --image " + port.name +
        "=rgb converts and resizes it");

  Picture picture;
  if (llvm::Error error =
          (file.starts_with(pngMark) ? decodePNG : decodeJPEG)(file, picture))
    return error;
  shape.assign(rank, 1);
  shape.back() = channels;
  size_t rows = rank > 2 ? rank - 3 : 0;
  std::tie(shape[rows], shape[rows + 1]) =
      std::pair(picture.height, picture.width);
  TensorValue value{port.type.clone(shape), {}};
  bool isBGR = format && format->components.front().offset != 0;
  for (size_t pixel = 0; pixel < picture.rgba.size(); pixel += 4) {
    unsigned char *own = &picture.rgba[pixel];
    if (channels == 1)
      own[0] = toGrey(own[0], own[1], own[2]);
    else if (isBGR)
      std::swap(own[0], own[2]);
    value.bytes.insert(value.bytes.end(), own, own + channels);
  }
  return value;
}

} // namespace lanewise
