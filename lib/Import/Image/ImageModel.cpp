//===- ImageModel.cpp - A frame as a model's input, in lw ops -------------===//
//
// For each of the four neighbours that a pixel of the input blends:
//
//   %rows = lw.gather %plane, %top axis = 0          // for each plane
//   %y = lw.gather %rows, %left axis = 1
//   %red = lw.clamp (lw.add (lw.mul %y, 81), (lw.mul %v, 111))
//
// The neighbours are blended, normalized and joined. Fusion makes one kernel of
// it all, which reads nothing else of the frame.
//
//===----------------------------------------------------------------------===//

#include "Sampling.h"

#include "lanewise/Import/ImportedFunction.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Limits.h"
#include "lanewise/Reference/ConstantBudget.h"

using namespace mlir;

namespace lanewise::image {
namespace {

using lw::Framing;
using Layout = ImageOptions::Layout;

class ImageBuilder : public lw::GraphBuilder {
public:
  ImageBuilder(const OpBuilder &position, Location loc,
               ImportedFunction &function, const ImageOptions &options)
      : GraphBuilder(position, loc, &function.getSizes()), function(function),
        options(options), format(options.getFormat()) {}

  /// A batch of one picture, with its channels last.
  Tensor build(int64_t channelCount, Type element);

protected:
  Value finishOp(Value result) override { return budget.fold(*this, result); }

private:
  void addInputs();
  /// A tensor for each channel, from the frame's pixels at these rows and
  /// columns.
  Tensors read(Tensor rows, Tensor columns);
  Tensors averageAreas(const Sampling &sampling);

  ImportedFunction &function;
  const ImageOptions &options;
  const PixelFormat &format;
  ConstantBudget budget{lw::kMaxExpandedElements};
  /// Each plane of the frame, as a matrix of bytes.
  Tensors planes;
  Tensor region;
  Size height, width;
  SmallVector<Channel, 3> channels;
};

} // namespace

void ImageBuilder::addInputs() {
  Tensors inputs;
  for (const ModelInput &input : options.listInputs(*getContext()))
    inputs.emplace_back(*this,
                        function.addInput(input.name, input.type, getLoc()));
  if (options.framing.region != Framing::Region::None)
    region = inputs.pop_back_val();
  height = inputs[0].extent(0);
  width = options.stride ? options.framing.frameWidth : inputs[0].extent(1);
  auto requireWithin = [&](const Size &side, Interval range) {
    return requireNonNegative(side - range.low) &&
           requireNonNegative(range.high - side);
  };
  bool isPossible =
      requireWithin(height, options.height) &&
      requireWithin(width, options.width) &&
      divideEvenly(width, format.components.back().columns).has_value();
  for (auto [input, plane] : llvm::zip(inputs, format.planes)) {
    isPossible &= requireEqual(input.extent(0) * plane.block, height) &&
                  (options.stride ||
                   requireEqual(input.extent(1) * plane.block, width)) &&
                  requireNonNegative(input.extent(0) - 1) &&
                  requireNonNegative(input.extent(1) - 1);
    planes.push_back(
        input.reshapeTo({input.extent(0), input.extent(1) * input.extent(2)}));
  }
  if (!isPossible)
    fail("no frame of that format has such a size");
}

Tensors ImageBuilder::read(Tensor rows, Tensor columns) {
  auto share = [](Tensor pixels, int64_t block) {
    return block > 1 ? pixels.apply<lw::ShiftRightOp>(pixels.scalar(1))
                     : pixels;
  };
  Tensors components;
  for (auto [index, offset, step, sharing] : format.components) {
    Tensor plane = planes[index], own = share(rows, format.planes[index].block),
           bytes = share(columns, sharing) * double(step) + double(offset);
    components.push_back(
        options.framing.region == Framing::Region::Affine
            ? plane.reshapeTo(plane.count())
                  .apply<lw::GatherOp>(own * fromSizes(own.element(),
                                                       plane.extent(1),
                                                       /*isList=*/false) +
                                           bytes,
                                       0)
            : plane.apply<lw::GatherOp>(own, 0).apply<lw::GatherOp>(bytes, 1));
  }
  return llvm::map_to_vector<3>(channels, [&](const Channel &channel) {
    return channel.convert(components);
  });
}

/// The taps' weighted sum, for each channel. It is computed as the first tap
/// plus weighted differences from it, so an area of one colour stays exact.
static Tensors blend(ArrayRef<Tap> taps, int64_t axis,
                     function_ref<Tensors(Tensor pixels)> read) {
  Tensors first = read(taps.front().pixels), sums = first;
  for (auto [pixels, weights] : taps.drop_front()) {
    Tensors own = read(pixels);
    Tensor spread = weights.rank() == 1 ? weights.alongAxis(axis, 2) : weights;
    for (auto [sum, value, base] : llvm::zip(sums, own, first))
      sum = sum.apply<lw::AddOp>(multiplyByFraction(value - base, spread));
  }
  return sums;
}

/// The area filter reads every pixel. So it first sums whole rows, which needs
/// no gather along a row, and then blends the columns of those sums.
Tensors ImageBuilder::averageAreas(const Sampling &sampling) {
  ArrayRef<Tap> columnTaps = sampling[1].taps;
  Size first = 0, end = width;
  if (auto low = columnTaps.front().pixels.getIntegers()) {
    first = *llvm::min_element(*low);
    end = *llvm::max_element(*columnTaps.back().pixels.getIntegers()) + 1;
  }
  Tensor start = fromSizes(getI32Type(), first, /*isList=*/false);
  Tensor columns = iota(getI32Type(), end - first) + start;
  Tensors lines = blend(sampling[0].taps, 0,
                        [&](Tensor rows) { return read(rows, columns); });
  return blend(columnTaps, 1, [&](Tensor pixels) {
    return llvm::map_to_vector<3>(lines, [&](Tensor line) {
      return line.apply<lw::GatherOp>(pixels - start, 1);
    });
  });
}

static double getEntry(ArrayRef<double> numbers, size_t channel, double usual) {
  return numbers.empty() ? usual : numbers[channel % numbers.size()];
}

Tensor ImageBuilder::build(int64_t channelCount, Type element) {
  channels = Channel::list(options, channelCount);
  addInputs();
  Sampling sampling = findSampling(*this, options, height, width, region);
  if (hasFailed())
    return {};
  // Only the pixels that are blended are converted.
  Tensors values =
      options.averagesAreas
          ? averageAreas(sampling)
          : blend(sampling[0].taps, 0, [&](Tensor rows) {
              return blend(sampling[1].taps, 1,
                           [&](Tensor columns) { return read(rows, columns); });
            });

  double leastRange = 1;
  for (auto [index, x, channel] : llvm::enumerate(values, channels)) {
    if (channel.black != 0)
      x = x - double(channel.black);
    for (auto [axis, own] : llvm::enumerate(sampling))
      if (own.isInside)
        x = own.isInside.alongAxis(int64_t(axis), 2)
                .select(x, x.scalar(std::round(options.pad / 255 *
                                               double(channel.span))));
    double mean = getEntry(options.normalization.means, index, 0),
           deviation = getEntry(options.normalization.deviations, index, 1);
    leastRange = std::min(leastRange, measureRange(mean, deviation, element));
    x = normalize(x, channel.span, mean, deviation, element);
    x = (options.framing.transposes() ? x.transpose({1, 0}) : x)
            .addAxis(2)
            .addAxis(0);
  }
  if (leastRange < 0.6)
    emitWarning(getLoc()) << "only " << std::lround(100 * leastRange)
                          << "% of the levels from 0 to 255 fit the input's "
                             "type; give the model's mean and std";
  return concatenate(values, 3);
}

/// The input's shape without a batch, and whether its channels come first.
static std::optional<std::pair<lw::Shape, bool>>
findLayout(ArrayRef<int64_t> given, Layout layout) {
  lw::Shape shape(given);
  if (shape.size() == 4 && shape.front() == 1)
    shape.erase(shape.begin());
  if (shape.size() == 2)
    return {{{shape[0], shape[1], 1}, false}};
  if (shape.size() != 3)
    return std::nullopt;
  // Three channels are likelier than one.
  for (int64_t count : {3, 1})
    for (bool isFirst : {false, true})
      if ((isFirst ? shape.front() : shape.back()) == count &&
          layout != (isFirst ? Layout::ChannelsLast : Layout::ChannelsFirst))
        return {{shape, isFirst}};
  return std::nullopt;
}

} // namespace lanewise::image

OwningOpRef<ModuleOp> lanewise::buildImageModel(const ImageOptions &given,
                                                RankedTensorType input,
                                                Location model) {
  using namespace image;
  auto refuse = [&](const Twine &reason) {
    emitError(model) << "--image: input " << quoteName(given.input) << " "
                     << reason;
    return nullptr;
  };
  Type element = input.getElementType();
  auto layout = findLayout(input.getShape(), given.layout);
  if (!input.hasStaticShape())
    return refuse("has open sizes; pin them with --shape");
  if (!layout || !llvm::all_of(layout->first, [](int64_t side) {
        return Interval{1, Framing::maxSide}.contains(side);
      }))
    return refuse("has shape " + lw::formatShape(input.getShape()) +
                  ", which is not one picture of 1 or 3 channels");
  if (lw::isBool(element) || lw::getQuantizedAxis(element))
    return refuse("holds booleans, or is quantized per axis");

  auto [shape, isChannelsFirst] = *layout;
  int64_t channels = isChannelsFirst ? shape.front() : shape.back();
  ImageOptions options = given;
  options.framing.inputHeight = shape[isChannelsFirst];
  options.framing.inputWidth = shape[isChannelsFirst + 1];
  for (ArrayRef<double> numbers : {ArrayRef(options.normalization.means),
                                   ArrayRef(options.normalization.deviations)})
    if (std::ssize(numbers) > channels)
      return refuse("has one channel, and so one mean and one std");

  MLIRContext *context = model.getContext();
  context->loadDialect<lw::LWDialect, func::FuncDialect>();
  OpBuilder position(context);
  ImportedFunction function(position, model);
  ImageBuilder builder(position,
                       NameLoc::get(position.getStringAttr("--image"), model),
                       function, options);
  Tensor picture = builder.build(channels, element);
  if (builder.hasFailed())
    return nullptr;
  // If a convolution follows, `lw-channels-last` adds the opposite transpose,
  // and the two cancel.
  if (isChannelsFirst)
    picture = picture.moveAxis(3, 1);
  function.addOutput(options.input, picture.reshape(input.getShape()));
  OwningOpRef<ModuleOp> module = function.finish();
  module->lookupSymbol<func::FuncOp>("main").setArgAttr(
      0, Framing::attrName, options.framing.toAttr(context));
  return module;
}
