//===- Contraction.cpp - Lowers convolutions and matrix products ----------===//

#include "Lowerings.h"

#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/LW/Attributes.h"
#include "lanewise/Dialect/LW/ChannelAxes.h"
#include "lanewise/Dialect/LW/SumBounds.h"

#include <numeric>

using namespace mlir;

namespace lanewise::lw {

//===----------------------------------------------------------------------===//
// The arithmetic
//===----------------------------------------------------------------------===//

namespace {
/// A sum of products and its epilogue, whatever the loops.
class Contraction {
public:
  /// `operands` are the input, the weights and perhaps a bias. The result's
  /// channels follow the weights' `channelAxis`.
  Contraction(Builder &builder, Operation *op, ValueRange operands,
              Scaling scaling, unsigned channelAxis);

  /// `products` reads the input and then the weights, and `channel` is the
  /// result's channel in terms of its loops.
  Value lower(Generic &products, AffineExpr channel);

private:
  unsigned getAccumulatorBits() const;
  Value sumFloats(Generic &products) const;
  Value sumProducts(Generic &products, AffineExpr channel);
  Scalar addBias(Scalar sum, Scalar addend) const;
  double getRatio(int64_t channel) const;
  bool scalesToHalfWords() const;
  /// Adds the per-channel parameters of `scale` to the inputs of `epilogue`,
  /// and returns their largest exponent.
  int readScaling(Generic &epilogue, AffineExpr channel);
  Steps scale(Scalar sum, Point parameters, unsigned first, int maxExponent);

  template <typename Function>
  Value createChannelList(Function ofChannel) {
    return createList(*builder, ArrayRef(llvm::map_to_vector(
                                    llvm::seq(channels), ofChannel)));
  }

  bool isWide() const {
    return scaling == Scaling::FixedPointWide ||
           scaling == Scaling::FixedPointWideF32;
  }

  Builder *builder;
  Operation *op;
  Type input, weights, result;
  Value bias;
  Scaling scaling;
  /// The number of output channels, or 1 if all have the same parameters.
  int64_t channels;
  /// Known only for a quantized result.
  SumBounds bounds;
};
} // namespace

Contraction::Contraction(Builder &builder, Operation *op, ValueRange operands,
                         Scaling scaling, unsigned channelAxis)
    : builder(&builder), op(op), input(op->getOperand(0).getType()),
      weights(op->getOperand(1).getType()), result(op->getResult(0).getType()),
      bias(operands.size() == 3 ? operands[2] : nullptr), scaling(scaling),
      channels(getQuantizedAxis(weights)
                   ? std::max<int64_t>(getShape(operands[1])[channelAxis], 1)
                   : 1) {
  if (isQuantized(result))
    bounds = boundSums(op->getOperand(0), op->getOperand(1),
                       bias ? op->getOperand(2) : nullptr, channelAxis);
}

unsigned Contraction::getAccumulatorBits() const {
  if (!isQuantized(result))
    return std::max(getStorageBits(result), 32U);
  if (scaling == Scaling::FixedPoint || scaling == Scaling::FixedPointF32)
    return 32;
  bool hasWideOperand = getStorageBits(input) > 8 ||
                        getStorageBits(weights) > 8 ||
                        (bias && getStorageBits(bias.getType()) == 64);
  bool mayOverflow = scaling == Scaling::Float32 && bounds.products > INT32_MAX;
  return isWide() || hasWideOperand || mayOverflow ? 64 : 32;
}

Value Contraction::sumFloats(Generic &products) const {
  // On a core without f16 arithmetic, summing in f16 is slower, and serves only
  // to give the same bits as other cores. So `fast` sums in f32 there.
  CodegenOptions options = CodegenOptions::lookup(op);
  bool staysNarrow =
      options.halfPrecision && (options.halfFloat || !options.fast);
  Type type = staysNarrow ? getStorageType(result) : builder->getF32Type();
  Value sums = products.reduce(Combiner::Add, [&](Point x) {
    Scalar value = x[0].toFloat(type);
    return value * x[1].toFloat(type);
  });
  if (Attribute ordered = op->getAttr(orderedAttrName);
      ordered && !options.fast && !options.halfPrecision)
    sums.getDefiningOp()->setAttr(orderedAttrName, ordered);
  return sums;
}

Value Contraction::sumProducts(Generic &products, AffineExpr channel) {
  if (isFloat(result))
    return sumFloats(products);

  bool zeroPointVaries = llvm::any_of(llvm::seq(channels), [&](int64_t c) {
    return getZeroPoint(weights, c) != getZeroPoint(weights);
  });
  if (zeroPointVaries)
    products.read(createChannelList([&](int64_t c) {
                    return static_cast<int32_t>(getZeroPoint(weights, c));
                  }),
                  channel);
  unsigned bits = getAccumulatorBits();
  // NEON multiplies at most 32-bit lanes, so products widen only if they must.
  unsigned productBits =
      getStorageBits(input) + getStorageBits(weights) <= 24 ? 32 : bits;
  return products.reduce(Combiner::Add, [&](Point x) {
    Scalar value = widen(x[0], input, productBits) - getZeroPoint(input);
    Scalar weight = widen(x[1], weights, productBits);
    weight = zeroPointVaries ? weight - x[2].toInteger(productBits)
                             : weight - getZeroPoint(weights);
    return (value * weight).toInteger(bits);
  });
}

Scalar Contraction::addBias(Scalar sum, Scalar addend) const {
  if (sum.isFloat())
    return sum + addend.toFloat(sum.getType());
  if (scaling != Scaling::Float32 || sum.getBits() == 64 ||
      bounds.withBias <= INT32_MAX)
    return sum + addend.toInteger(sum.getBits());
  // Quantizers give a nearly dead channel a bias at the end of its range, so
  // adding it may overflow 32 bits. An f64 holds the sum exactly and, unlike an
  // i64, has a vector instruction that rounds it to f32.
  Type f64 = builder->getF64Type();
  sum = sum.toFloat(f64);
  return sum + addend.toFloat(f64);
}

double Contraction::getRatio(int64_t channel) const {
  float from = getScale(input), weight = getScale(weights, channel),
        to = getScale(result);
  if (scaling == Scaling::Float32)
    return from * weight / to;
  if (scaling == Scaling::FixedPointF32 ||
      scaling == Scaling::FixedPointWideF32)
    return double{from * weight} / to;
  return double{from} * weight / to;
}

int Contraction::readScaling(Generic &epilogue, AffineExpr channel) {
  auto read = [&](auto ofChannel) {
    epilogue.read(createChannelList(ofChannel),
                  channels > 1 ? channel : builder->getAffineConstantExpr(0));
  };
  int maxExponent = INT_MIN;
  if (scaling == Scaling::Float32) {
    read([&](int64_t c) { return static_cast<float>(getRatio(c)); });
  } else if (scaling == Scaling::Float64) {
    read([&](int64_t c) { return getRatio(c); });
  } else {
    read([&](int64_t c) {
      auto multiplier = Multiplier::get(getRatio(c));
      return isWide() ? multiplier.getShortMantissa() : multiplier.mantissa;
    });
    read([&](int64_t c) {
      int32_t exponent = Multiplier::get(getRatio(c)).exponent;
      maxExponent = std::max(maxExponent, exponent);
      return exponent;
    });
  }
  return maxExponent;
}

Steps Contraction::scale(Scalar sum, Point parameters, unsigned first,
                         int maxExponent) {
  Scalar factor = parameters[first];
  if (factor.isFloat())
    return roundToInteger(sum.toFloat(factor.getType()) * factor,
                          scaling == Scaling::Float32 ? Rounding::TiesToEven
                                                      : Rounding::TiesAway);
  Scalar exponent = parameters[first + 1];
  if (!isWide())
    return rescale(sum, -int64_t{INT32_MIN}, factor, exponent, maxExponent);
  if (constexpr int64_t limit = (int64_t{1} << 47) - 1; bounds.withBias > limit)
    sum = clamp(sum, ~limit, limit);
  // With a ratio of 2^14 or more, the right shift below would be less than 1.
  // Shift the sum left by the excess first.
  if (maxExponent > 14) {
    Scalar excess = maximum(exponent - 14, 0);
    sum = clamp(sum, INT32_MIN >> 2, INT32_MAX >> 2) << excess.toInteger(64);
    exponent = exponent - excess;
  }
  return {saturateTo32(rescaleOnce(sum, factor, exponent.like(15) - exponent)),
          /*large=*/true};
}

/// Whether every scaled sum, with its zero point, fits 16 bits, as
/// `storeThroughHalfWord` needs.
bool Contraction::scalesToHalfWords() const {
  return scaling == Scaling::Float32 && getStorageBits(result) == 8 &&
         llvm::all_of(llvm::seq(channels), [&](int64_t channel) {
           return bounds.withBias * getRatio(channel) <
                  INT16_MAX - 2 * UINT8_MAX;
         });
}

/// Floats from 2^23 on are whole numbers. So adding 1.5 * 2^23 rounds with ties
/// to even, and leaves the integer in the low bits. That is faster than a
/// conversion and a saturating narrowing. The even part of the zero point is
/// added at the same time, since it changes no tie.
static Scalar storeThroughHalfWord(Scalar steps, Type type) {
  int64_t zeroPoint = getZeroPoint(type), odd = zeroPoint & 1;
  Scalar whole = steps + (0x1.8p23 + double(zeroPoint - odd));
  Scalar bits = steps.emit<arith::BitcastOp>(steps.getBuilder().getI32Type(),
                                             whole.getValue());
  return store({bits.toInteger(16)}, type, odd);
}

Value Contraction::lower(Generic &products, AffineExpr channel) {
  Value sums = sumProducts(products, channel);
  Type storage = getStorageType(result);
  if (!bias && !isQuantized(result) &&
      getStorageType(sums.getType()) == storage)
    return sums;

  Generic epilogue(*builder, getShape(sums));
  epilogue.read(sums);
  if (bias)
    epilogue.read(bias, channel);
  int maxExponent = isQuantized(result) ? readScaling(epilogue, channel) : 0;
  return epilogue.map([&](Point x) {
    Scalar sum = bias ? addBias(x[0], x[1]) : x[0];
    if (isQuantized(result) && scalesToHalfWords())
      return storeThroughHalfWord(sum.toF32() * x[bias ? 2 : 1], result);
    if (isQuantized(result))
      return store(scale(sum, x, bias ? 2 : 1, maxExponent), result);
    return sum.isFloat() ? sum.toFloat(storage)
                         : sum.toInteger(getStorageBits(result));
  });
}

static Value lowerMatMul(Builder &builder, MatMulOp op, ValueRange operands) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  unsigned batchRank = shape.size() - 2;
  Generic products(builder, shape);
  AffineExpr row = products.getLoop(batchRank),
             column = products.getLoop(batchRank + 1),
             depth = products.addReduction(getShape(operands[0]).back());
  auto read = [&](Value matrices, AffineExpr first, AffineExpr second) {
    SmallVector<AffineExpr> indices = products.getBroadcastIndices(
        getShape(matrices).drop_back(2), batchRank);
    indices.append({first, second});
    products.read(matrices, indices);
  };
  read(operands[0], row, depth);
  if (op.getTransposeRhs())
    read(operands[1], column, depth);
  else
    read(operands[1], depth, column);
  return Contraction(builder, op, operands, op.getScaling(),
                     getChannelAxes(op)->weights)
      .lower(products, column);
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

namespace {
/// How one spatial axis of a convolution is walked. At position `p` and phase
/// `r` of the result, tap `t` multiplies input `p * inputStride + t * inputStep
/// + inputOffset` by weight `firstWeight + r + t * weightStep`.
struct Walk {
  int64_t positions, taps;
  int64_t inputStride = 1, inputStep = 1, inputOffset = 0;
  int64_t firstWeight = 0, weightStep = 1;
  /// Only a transposed convolution has phases, as an axis after the positions.
  std::optional<int64_t> phases;
  /// The number of positions as an `index`, if `positions` is `?`.
  Value openPositions;
};
} // namespace

/// The result has two channel axes if there are groups of several channels.
template <typename OpType>
static Value convolve(Builder &builder, OpType op, ValueRange operands,
                      Value paddedInput, ArrayRef<Walk> walks) {
  ArrayRef<int64_t> weightShape = getShape(operands[1]);
  unsigned channelAxis = getChannelAxis(op.getLayout(), weightShape.size());
  int64_t groups = op.getGroups(), channels = weightShape[0],
          outputsPerGroup = channels / groups,
          inputsPerGroup = weightShape[channelAxis];

  Shape shape;
  auto addAxis = [&](int64_t size) {
    shape.push_back(size);
    return builder.getAffineDimExpr(shape.size() - 1);
  };
  AffineExpr zero = builder.getAffineConstantExpr(0), group = zero, channel;
  auto addChannelAxes = [&] {
    if (groups > 1)
      group = addAxis(groups);
    channel =
        group * outputsPerGroup +
        (groups == 1 || outputsPerGroup > 1 ? addAxis(outputsPerGroup) : zero);
  };
  SmallVector<AffineExpr> input = {addAxis(op.getType().getDimSize(0))}, weight;
  if (op.getLayout() == Layout::ChannelsFirst)
    addChannelAxes();
  SmallVector<Value> sizes;
  if (op.getType().isDynamicDim(0))
    sizes.push_back(getSize(builder, paddedInput, 0));
  for (const Walk &walk : walks) {
    if (walk.openPositions)
      sizes.push_back(walk.openPositions);
    input.push_back(addAxis(walk.positions) * walk.inputStride +
                    walk.inputOffset);
    weight.push_back((walk.phases ? addAxis(*walk.phases) : zero) +
                     walk.firstWeight);
  }
  if (op.getLayout() == Layout::ChannelsLast)
    addChannelAxes();

  Generic products(builder, shape, sizes);
  for (auto [axis, walk] : llvm::enumerate(walks)) {
    AffineExpr tap = products.addReduction(walk.taps);
    input[axis + 1] = input[axis + 1] + tap * walk.inputStep;
    weight[axis] = weight[axis] + tap * walk.weightStep;
  }
  AffineExpr member =
      inputsPerGroup == 1 ? zero : products.addReduction(inputsPerGroup);
  input.insert(input.begin() + channelAxis, group * inputsPerGroup + member);
  weight.insert(weight.begin(), channel);
  weight.insert(weight.begin() + channelAxis, member);
  products.read(paddedInput, input).read(operands[1], weight);
  return Contraction(builder, op, operands, op.getScaling(), /*channelAxis=*/0)
      .lower(products, channel);
}

static Value lowerConv(Builder &builder, ConvOp op, ValueRange operands) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  SmallVector<WindowAxis> windows = op.getWindowAxes();
  requireCells(builder, operands[0], windows);
  SmallVector<Value> open =
      getResultSizes(builder, op->getOpResult(0), operands);
  SmallVector<OpFoldResult> sizes = getMixedValues(shape, open, builder);
  SmallVector<Walk> walks;
  for (const WindowAxis &window : windows)
    walks.push_back({.positions = shape[window.axis],
                     .taps = window.size,
                     .inputStride = window.stride,
                     .inputStep = window.dilation,
                     .openPositions = dyn_cast<Value>(sizes[window.axis])});
  Value padded = pad(builder, operands[0],
                     getWindowPadding(windows, getShape(operands[0]), shape),
                     getZeroPoint(op.getInput().getType()));
  Value sums = convolve(builder, op, operands, padded, walks);
  return getShape(sums) == shape ? sums : reshape(builder, sums, shape, open);
}

/// Index `p * stride + r` of a transposed convolution's uncropped result uses
/// only the weights whose offset is `r` modulo the stride. So each phase `r` is
/// an ordinary convolution. Returns the phases in order, grouped into runs that
/// one loop nest can compute.
static SmallVector<Walk> splitIntoPhases(const WindowAxis &window,
                                         int64_t positions) {
  int64_t common = std::gcd(window.stride, window.dilation);
  int64_t period = window.stride / common, step = window.dilation / common;
  auto getPhase = [&](int64_t k) {
    return k * window.dilation % window.stride;
  };
  auto firstWeights = llvm::to_vector(llvm::seq(std::min(period, window.size)));
  llvm::sort(firstWeights,
             [&](int64_t a, int64_t b) { return getPhase(a) < getPhase(b); });

  SmallVector<Walk> walks;
  int64_t covered = 0;
  auto skipTo = [&](int64_t phase) {
    if (phase > covered)
      walks.push_back(
          {.positions = positions, .taps = 0, .phases = phase - covered});
    covered = phase + 1;
  };
  for (int64_t first : firstWeights) {
    skipTo(getPhase(first));
    // The last weight comes first, so that the input is read forward.
    int64_t taps = llvm::divideCeilSigned(window.size - first, period);
    int64_t last = first + (taps - 1) * period;
    int64_t offset = -(last * window.dilation / window.stride);
    if (Walk *run = walks.empty() ? nullptr : &walks.back();
        run && run->taps == taps && run->inputOffset == offset &&
        run->firstWeight + *run->phases == last)
      ++*run->phases;
    else
      walks.push_back({positions, taps, 1, step, offset, last, -period, 1});
  }
  skipTo(window.stride);
  return walks;
}

/// Computes one convolution for each combination of runs, one from each axis,
/// and concatenates them. `chosen` has the runs of the axes decided so far.
static Value convolvePhases(Builder &builder, ConvTransposeOp op,
                            ValueRange operands, Value paddedInput,
                            ArrayRef<SmallVector<Walk>> runs,
                            SmallVector<Walk> chosen = {}) {
  if (chosen.size() == runs.size())
    return convolve(builder, op, operands, paddedInput, chosen);
  SmallVector<Value> parts;
  for (const Walk &run : runs[chosen.size()]) {
    chosen.push_back(run);
    parts.push_back(
        convolvePhases(builder, op, operands, paddedInput, runs, chosen));
    chosen.pop_back();
  }
  size_t firstSpatial = op.getLayout() == Layout::ChannelsLast
                            ? 1
                            : getShape(parts[0]).size() - 2 * runs.size();
  return concatenate(builder, parts, firstSpatial + 2 * chosen.size() + 1);
}

static Value lowerConvTranspose(Builder &builder, ConvTransposeOp op,
                                ValueRange operands) {
  Shape shape(op.getType().getShape());
  Padding inputPadding(shape.size()), surplus(shape.size());
  SmallVector<SmallVector<Walk>> runs;
  requireCells(builder, operands[0], op.getWindowAxes());
  SmallVector<OpFoldResult> sizes = getMixedSizes(builder, operands[0]);
  for (const WindowAxis &window : op.getWindowAxes()) {
    // For an open axis, compute with length 0, and add the real length to the
    // positions below.
    auto open = dyn_cast<Value>(sizes[window.axis]);
    int64_t length = open ? 0 : getShape(operands[0])[window.axis];
    // Compute all phases of each position that overlaps the result. `surplus`
    // crops the rest afterwards.
    int64_t end = window.padBegin + window.spread(length);
    int64_t firstPosition =
                llvm::divideFloorSigned(window.padBegin, window.stride),
            endPosition = llvm::divideCeilSigned(end, window.stride);
    surplus.begin[window.axis] =
        firstPosition * window.stride - window.padBegin;
    surplus.end[window.axis] = end - endPosition * window.stride;
    int64_t positions = endPosition - firstPosition;
    if (open) {
      Scalar all = Scalar(builder, open) +
                   std::exchange(positions, ShapedType::kDynamic);
      open = all;
      sizes[window.axis] = (all * window.stride).getValue();
    } else {
      shape[window.axis] = positions * window.stride;
    }

    int64_t reachBack = (window.span() - 1) / window.stride;
    int64_t &before = inputPadding.begin[window.axis];
    before = std::max<int64_t>(reachBack - firstPosition, 0);
    inputPadding.end[window.axis] = std::max<int64_t>(endPosition - length, 0);
    runs.push_back(splitIntoPhases(window, positions));
    for (Walk &run : runs.back()) {
      run.inputOffset += firstPosition + before;
      run.openPositions = open;
    }
  }
  Value padded = pad(builder, operands[0], inputPadding,
                     getZeroPoint(op.getInput().getType()));
  Value phases = convolvePhases(builder, op, operands, padded, runs);
  return crop(
      builder,
      reshape(builder, phases, shape, decomposeMixedValues(sizes).second),
      surplus);
}

void addContractionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerMatMul);
  lowerings.add(lowerConv);
  lowerings.add(lowerConvTranspose);
}

} // namespace lanewise::lw
