//===- ImageOptions.cpp - The formats of frames, and the flag -------------===//

#include "lanewise/Import/Image.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <cmath>

using namespace mlir;

namespace lanewise {

using lw::Framing;

static ArrayRef<PixelFormat> getFormats() {
  // clang-format off
  static const PixelFormat formats[] = {
    {"nv12", true, {{"_y"}, {"_uv", 2, 2}}, {{}, {1, 0, 2, 2}, {1, 1, 2, 2}}},
    {"nv21", true, {{"_y"}, {"_vu", 2, 2}}, {{}, {1, 1, 2, 2}, {1, 0, 2, 2}}},
    {"i420", true, {{"_y"}, {"_u", 1, 2}, {"_v", 1, 2}}, {{}, {1, 0, 1, 2}, {2, 0, 1, 2}}},
    {"yuyv", true, {{"", 2}}, {{0, 0, 2}, {0, 1, 4, 2}, {0, 3, 4, 2}}},
    {"rgb", false, {{"", 3}}, {{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}},
    {"bgr", false, {{"", 3}}, {{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}},
    {"rgba", false, {{"", 4}}, {{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}},
    {"bgra", false, {{"", 4}}, {{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}},
    {"grey", false, {{""}}, {{}}},
  };
  // clang-format on
  return formats;
}

const PixelFormat *PixelFormat::find(StringRef name) {
  for (const PixelFormat &format : getFormats())
    if (format.name == (name == "gray" ? "grey" : name))
      return &format;
  return nullptr;
}

std::vector<ModelInput> ImageOptions::listInputs(MLIRContext &context) const {
  Type byte = IntegerType::get(&context, 8, IntegerType::Unsigned),
       real = Float32Type::get(&context);
  std::vector<ModelInput> inputs;
  for (auto [suffix, cellBytes, block] : getFormat().planes) {
    auto countCells = [&](int64_t side) {
      return side ? side / block : ShapedType::kDynamic;
    };
    SmallVector<int64_t> shape{countCells(framing.frameHeight),
                               countCells(framing.frameWidth)};
    if (stride)
      shape.back() = block > 1 ? stride / block * cellBytes : stride;
    else if (cellBytes > 1)
      shape.push_back(cellBytes);
    inputs.push_back(
        {input + suffix.str(), RankedTensorType::get(shape, byte)});
  }
  if (framing.region == Framing::Region::Box)
    inputs.push_back({input + "_box", RankedTensorType::get({4}, real)});
  if (framing.region == Framing::Region::Affine)
    inputs.push_back({input + "_matrix", RankedTensorType::get({2, 3}, real)});
  return inputs;
}

namespace {

class FlagParser {
public:
  FlagParser(StringRef argument, Location model)
      : argument(argument), model(model) {}

  FailureOr<ImageOptions> parse();

private:
  InFlightDiagnostic refuse() const {
    return emitError(model) << "--image " << argument << ": ";
  }
  LogicalResult parseSide(StringRef text, Interval &range, int64_t &fixed);
  LogicalResult parseSetting(StringRef key, StringRef value);
  template <typename Choice>
  LogicalResult choose(StringRef key, StringRef value, Choice &field,
                       ArrayRef<llvm::StringLiteral> names);
  LogicalResult parseNumbers(StringRef key, StringRef value,
                             SmallVectorImpl<double> &numbers);
  LogicalResult checkSides();
  LogicalResult checkSettings();

  StringRef argument;
  Location model;
  ImageOptions options;
  llvm::StringSet<> keys;
};

} // namespace

LogicalResult FlagParser::parseSide(StringRef text, Interval &range,
                                    int64_t &fixed) {
  if (text == "?")
    return success();
  auto [low, high] = text.split("..");
  if (!llvm::to_integer(low, range.low, 10) ||
      !llvm::to_integer(text.contains("..") ? high : low, range.high, 10))
    return refuse() << "the size must have the form 1280x720, where a side may "
                       "also be ? or a range such as 320..1920";
  if (range.empty())
    return refuse() << "a range must begin with its smaller end";
  if (!Interval{1, Framing::maxSide}.contains(range))
    return refuse() << "a side must be from 1 to " << Framing::maxSide;
  fixed = range.low == range.high ? range.low : 0;
  return success();
}

template <typename Choice>
LogicalResult FlagParser::choose(StringRef key, StringRef value, Choice &field,
                                 ArrayRef<llvm::StringLiteral> names) {
  const auto *found = llvm::find(names, value);
  if (found == names.end())
    return refuse() << key << " must be one of: " << llvm::join(names, ", ");
  field = Choice(found - names.begin());
  return success();
}

LogicalResult FlagParser::parseNumbers(StringRef key, StringRef value,
                                       SmallVectorImpl<double> &numbers) {
  bool isValid = llvm::all_of(llvm::split(value, '/'), [&](StringRef word) {
    return !word.empty() && llvm::to_float(word, numbers.emplace_back()) &&
           std::isfinite(numbers.back());
  });
  if (!isValid || (numbers.size() != 1 && numbers.size() != 3))
    return refuse() << key << " must be one number, or three joined by /";
  return success();
}

LogicalResult FlagParser::parseSetting(StringRef key, StringRef value) {
  Framing &framing = options.framing;
  if (!keys.insert(key).second)
    return refuse() << "it sets " << key << " twice";
  if (key == "fit")
    return choose(key, value, framing.fit, Framing::fitNames);
  if (key == "region")
    return choose(key, value, framing.region, Framing::regionNames);
  if (key == "rotate")
    return choose(key, value, framing.quarterTurns, {"0", "90", "180", "270"});
  if (key == "mirror")
    return choose(key, value.empty() ? "true" : value, framing.mirrors,
                  {"false", "true"});
  if (key == "order")
    return choose(key, value, options.isBGR, {"rgb", "bgr"});
  if (key == "matrix")
    return choose(key, value, options.isBT709, {"bt601", "bt709"});
  if (key == "range")
    return choose(key, value, options.isFullRange, {"limited", "full"});
  if (key == "filter")
    return choose(key, value, options.averagesAreas, {"bilinear", "area"});
  if (key == "layout")
    return choose(key, value, options.layout, {"auto", "nhwc", "nchw"});
  if (key == "mean")
    return parseNumbers(key, value, options.normalization.means);
  if (key == "std")
    return parseNumbers(key, value, options.normalization.deviations);
  if (key == "pad") {
    if (value.empty() || !llvm::to_float(value, options.pad) ||
        std::isnan(options.pad) || options.pad < 0 || options.pad > 255)
      return refuse() << "pad must be a level from 0 to 255";
    return success();
  }
  if (key == "stride") {
    if (!llvm::to_integer(value, options.stride, 10) || options.stride < 1 ||
        options.stride > 8 * Framing::maxSide)
      return refuse() << "stride must be the bytes from one row to the next";
    return success();
  }
  return refuse() << "'" << key
                  << "' is not one of: filter, fit, layout, matrix, mean, "
                     "mirror, order, pad, range, region, rotate, std, stride";
}

LogicalResult FlagParser::checkSides() {
  const PixelFormat &format = options.getFormat();
  const Framing &framing = options.framing;
  int64_t rows = format.planes.back().block;
  if (framing.frameWidth % format.components.back().columns ||
      framing.frameHeight % rows)
    return refuse() << "neighbouring pixels of " << format.name
                    << " share their colour, so its width "
                    << (rows > 1 ? "and its height " : "") << "must be even";
  if (!options.stride)
    return success();
  if (!framing.frameWidth)
    return refuse() << "a stride needs a fixed width; --strided lets each call "
                       "give its own";
  int64_t rowBytes = framing.frameWidth * format.planes.front().cellBytes;
  if (options.stride < rowBytes)
    return refuse() << "the stride is less than the " << rowBytes
                    << " bytes of a row";
  if (options.stride % rows)
    return refuse() << "the stride of " << format.name << " must be even";
  return success();
}

LogicalResult FlagParser::checkSettings() {
  const Framing &framing = options.framing;
  if (llvm::is_contained(options.normalization.deviations, 0))
    return refuse() << "std must not be 0";
  if (!options.getFormat().isYUV && keys.contains("range"))
    return refuse() << "range is for the YUV formats";
  if (framing.fit != Framing::Fit::Letterbox && keys.contains("pad"))
    return refuse() << "pad is for fit=letterbox";
  if (framing.region == Framing::Region::Affine &&
      (framing.fit != Framing::Fit::Stretch || framing.quarterTurns ||
       framing.mirrors))
    return refuse() << "an affine region takes no fit, rotate or mirror, since "
                       "its matrix says all that";
  if (options.averagesAreas && framing.region != Framing::Region::None)
    return refuse() << "filter=area takes no region";
  return success();
}

FailureOr<ImageOptions> FlagParser::parse() {
  auto [name, rest] = argument.split('=');
  auto [frame, settings] = rest.split(',');
  auto [formatName, size] = frame.split(':');
  const PixelFormat *format = PixelFormat::find(formatName.lower());
  if (name.empty() || !format)
    return refuse() << "it must have the form NAME=FORMAT:WIDTHxHEIGHT, where "
                       "the format is one of: "
                    << llvm::join(llvm::map_range(getFormats(),
                                                  [](const PixelFormat &known) {
                                                    return known.name;
                                                  }),
                                  ", ");
  options.input = name;
  options.framing.format = format->name;
  auto [width, height] = size.split('x');
  if (frame.contains(':') &&
      (failed(parseSide(width, options.width, options.framing.frameWidth)) ||
       failed(parseSide(height, options.height, options.framing.frameHeight))))
    return failure();
  if (rest.contains(','))
    for (StringRef setting : llvm::split(settings, ','))
      if (auto [key, value] = setting.split('=');
          failed(parseSetting(key, value)))
        return failure();
  if (failed(checkSides()) || failed(checkSettings()))
    return failure();
  return options;
}

FailureOr<ImageOptions> ImageOptions::parse(StringRef argument,
                                            Location model) {
  return FlagParser(argument, model).parse();
}

} // namespace lanewise
