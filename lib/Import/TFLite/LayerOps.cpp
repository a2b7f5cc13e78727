//===- LayerOps.cpp - Rules for TFLite's pools and products ---------------===//

#include "DynamicRange.h"

using namespace mlir;

namespace lanewise::tflite {

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

namespace {
/// Each pair is the height's, then the width's.
struct Window {
  schema::Padding padding;
  std::array<int64_t, 2> sizes, strides, dilations = {1, 1};
};
} // namespace

static void checkWindow(Node &n, const Window &window) {
  if (window.padding != schema::Padding::SAME &&
      window.padding != schema::Padding::VALID)
    n.fail("padding " + Twine(static_cast<int>(window.padding)) +
           " is not understood");
  for (unsigned axis : {0, 1})
    for (int64_t value :
         {window.sizes[axis], window.strides[axis], window.dilations[axis]})
      if (value < 1 || value > INT32_MAX)
        n.fail("a window's size, stride and dilation must be positive 32-bit "
               "numbers, not " +
               Twine(value));
}

/// The beginnings, then the ends. `images` and `border` are as for
/// `lw::padToSame`.
static Shape getPads(Node &n, const Window &window, Tensor &images,
                     lw::Border border) {
  checkWindow(n, window);
  Shape pads(4, 0);
  if (n.hasFailed() || window.padding == schema::Padding::VALID)
    return pads;
  for (unsigned axis : {0, 1}) {
    int64_t span = (window.sizes[axis] - 1) * window.dilations[axis] + 1;
    std::tie(pads[axis], pads[axis + 2]) = padToSame(
        images, axis + 1, span, window.strides[axis], /*isUpper=*/true, border);
  }
  return pads;
}

/// The height and width of filters.
static std::array<int64_t, 2> getExtent(Tensor x) {
  return {x.dim(1), x.dim(2)};
}

template <lw::PoolKind kind>
static Tensor convertPool(Node &n) {
  const auto &options = n.getOptions<schema::PoolOptions>();
  Window window{options.padding(),
                {options.window_height(), options.window_width()},
                {options.stride_height(), options.stride_width()}};
  n.requireRank(0, 4);
  Shape pads = getPads(n, window, n.inputs[0],
                       kind == lw::PoolKind::Max ? lw::Border::Lowest
                                                 : lw::Border::Ignored);
  return n.activate(n.makeResult<lw::PoolOp>(
                        kind, n.inputs[0], ArrayRef<int64_t>(window.sizes),
                        n.getUnlessAll(window.strides, 1), DenseI64ArrayAttr(),
                        n.getUnlessAll(pads, 0)),
                    options.activation());
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// `axis` is that of the output channels.
static Tensor getWeights(Node &n, int64_t axis = 0) {
  return n.isDynamicRange ? getDynamicWeights(n, axis) : n.inputs[1];
}

/// LiteRT looks only at how many elements a bias has. Null if there is none.
static Tensor getBias(const Node &n) {
  Tensor bias = n.inputs.back();
  return bias ? bias.reshape(bias.size()) : bias;
}

/// Whether LiteRT sums in 64 bits. `biasType` is the op's option.
static bool sumsWide(const Node &n, Value bias, schema::ElementType biasType) {
  bool narrowBias = bias ? lw::getStorageBits(bias.getType()) == 32
                         : biasType == schema::ElementType::INT32;
  return getTypeFamily(n.resultElement()) == QInt16 && !narrowBias;
}

/// `wasInF32` says whether TensorFlow Lite 2.19 multiplies the operands' scales
/// in f32. LiteRT 2 never does.
static lw::Scaling getScaling(const Node &n, bool isWide, bool wasInF32) {
  using enum lw::Scaling;
  if (!lw::isQuantized(n.resultElement()))
    return FixedPoint;
  if (wasInF32 && n.importOptions.match == MatchedRuntime::TFLite219)
    return isWide ? FixedPointWideF32 : FixedPointF32;
  return isWide ? FixedPointWide : FixedPoint;
}

namespace {
struct Convolution {
  Tensor input;
  /// `[O, height, width, I/groups]`.
  Tensor weights;
  schema::ElementType biasType;
  /// Whether it is a CONV_2D, and neither depthwise nor transposed.
  bool isPlain = false;
};
} // namespace

template <typename Op>
static Tensor makeConvolution(Node &n, const Convolution &conv,
                              const Window &window, ArrayRef<int64_t> pads) {
  Tensor bias = getBias(n);
  int64_t groups =
      conv.input.dim(-1) / std::max<int64_t>(conv.weights.dim(-1), 1);
  auto convolve = [&](Type result, Tensor input, Tensor weights, Value addend) {
    return n.make<Op>(result, input, weights, addend,
                      n.getUnlessAll(window.strides, 1),
                      n.getUnlessAll(window.dilations, 1),
                      n.getUnlessAll(pads, 0), groups, lw::Layout::ChannelsLast,
                      getScaling(n, sumsWide(n, bias, conv.biasType),
                                 getTypeFamily(n.resultElement()) == QUInt8));
  };
  if (!n.isDynamicRange)
    return convolve(n.resultElement(), conv.input, conv.weights, bias);
  // LiteRT has another kernel for a plain convolution whose scales are all
  // equal.
  bool hasZeroPoint =
      !conv.isPlain || groups > 1 || !llvm::all_equal(n.fileScales[1]);
  return multiplyDynamically(n, conv.input, conv.weights, bias,
                             {.firstSharedAxis = 1,
                              .hasZeroPoint = hasZeroPoint,
                              .scalesTwice = conv.isPlain && hasZeroPoint},
                             [&](Type sums, Tensor input, Tensor weights) {
                               return convolve(sums, input, weights, nullptr);
                             });
}

template <typename Table>
static Tensor convertConv(Node &n) {
  const auto &options = n.getOptions<Table>();
  n.requireRank(0, 4);
  n.requireRank(1, 4);
  Window window{options.padding(),
                getExtent(n.inputs[1]),
                {options.stride_height(), options.stride_width()},
                {options.dilation_height(), options.dilation_width()}};
  Shape pads = getPads(n, window, n.inputs[0], lw::Border::Zeros);
  constexpr bool isDepthwise = std::is_same_v<Table, schema::DepthwiseOptions>;
  Convolution conv{n.inputs[0], getWeights(n, isDepthwise ? 3 : 0)};
  if constexpr (isDepthwise)
    conv.weights = conv.weights.transpose({3, 1, 2, 0});
  else
    conv = {conv.input, conv.weights, options.bias_type(), /*isPlain=*/true};
  return n.activate(makeConvolution<lw::ConvOp>(n, conv, window, pads),
                    options.activation());
}

static Tensor convertTransposedConv(Node &n) {
  const auto &options = n.getOptions<schema::TransposedConvOptions>();
  Sizes shape = n.getSizes(0, 4);
  n.requireRank(1, 4);
  n.requireRank(2, 4);
  Window window{options.padding(),
                getExtent(n.inputs[1]),
                {options.stride_height(), options.stride_width()}};
  Shape pads(4, 0);
  checkWindow(n, window);
  for (unsigned axis : {0, 1}) {
    const Size &to = shape[axis + 1];
    Size from = n.inputs[2].extent(axis + 1);
    int64_t stride = window.strides[axis];
    Size reach = (from - 1) * stride;
    if (n.hasFailed() || !reach.isValid() ||
        reach.getConstant() > lw::kMaxElements)
      return n.fail("its result is too large");
    // The front pad is that of the convolution which this one reverses. The end
    // pad is whatever gives the requested size.
    if (window.padding == schema::Padding::SAME)
      pads[axis] =
          std::max<int64_t>(n.getFixed((ceilDivide(to, stride) - 1) * stride +
                                       window.sizes[axis] - to),
                            0) /
          2;
    pads[axis + 2] = n.getFixed(reach + window.sizes[axis] - pads[axis] - to);
  }
  Convolution conv{n.inputs[2], getWeights(n), options.bias_type()};
  return n.activate(makeConvolution<lw::ConvTransposeOp>(n, conv, window, pads),
                    options.activation());
}

Tensor convertTransposedConvWithBias(Node &n) {
  // The options are a C struct: the padding, which is 1 for SAME, and two
  // strides.
  std::array<int32_t, 3> options{};
  StringRef bytes = n.file.getCustomOptions(n.number);
  if (bytes.size() < sizeof(options) || n.inputs.size() != 3 || !n.inputs[0] ||
      !n.inputs[1] || !n.resultElement().isF32())
    return n.fail(
        "it needs floats: data, weights and a bias, and 12 bytes of options");
  std::memcpy(options.data(), bytes.data(), sizeof(options));
  n.requireRank(0, 4);
  n.requireRank(1, 4);
  Window window{options[0] == 1 ? schema::Padding::SAME
                                : schema::Padding::VALID,
                getExtent(n.inputs[1]),
                {options[2], options[1]}};
  checkWindow(n, window);
  Shape pads(4, 0);
  for (unsigned axis = 0;
       axis < 2 && window.padding == schema::Padding::SAME && !n.hasFailed();
       ++axis) {
    int64_t total = std::max<int64_t>(window.sizes[axis] - 1 -
                                          (n.inputs[0].dim(axis + 1) - 1) %
                                              window.strides[axis],
                                      0);
    pads[axis] = total / 2;
    pads[axis + 2] = total - total / 2;
  }
  return makeConvolution<lw::ConvTransposeOp>(n, {n.inputs[0], n.inputs[1], {}},
                                              window, pads);
}

/// Each row of `x` gets its own scale.
static Tensor multiplyRowsDynamically(Node &n, Tensor x, Tensor weights,
                                      Tensor bias, bool hasZeroPoint,
                                      bool transposed) {
  return multiplyDynamically(n, x, weights, bias, {x.rank() - 1, hasZeroPoint},
                             [&](Type sums, Tensor lhs, Tensor rhs) {
                               return n.make<lw::MatMulOp>(sums, lhs, rhs,
                                                           Value(), transposed);
                             });
}

static Tensor convertFullyConnected(Node &n) {
  const auto &options = n.getOptions<schema::FullyConnectedOptions>();
  if (options.weights_format() != 0)
    return n.fail("shuffled weights are not understood");
  n.requireRank(1, 2);
  Tensor x = n.inputs[0], weights = getWeights(n), bias = getBias(n);
  int64_t depth = weights.dim(1);
  Tensor matrix =
      x.reshapeTo({floorDivide(x.count(), std::max<int64_t>(depth, 1)), depth});

  // 16-bit weights have a kernel of their own, which LiteRT 2 has kept.
  bool wideWeights = getTypeFamily(weights.element()) == QInt16;
  lw::Scaling scaling =
      getScaling(n, wideWeights || sumsWide(n, bias, options.bias_type()),
                 !lw::getQuantizedAxis(weights.element()));
  if (lw::isQuantized(n.resultElement()) && !wideWeights &&
      n.importOptions.match == MatchedRuntime::LiteRT2)
    scaling = lw::Scaling::Float64;
  Tensor result = n.activate(
      n.isDynamicRange
          ? multiplyRowsDynamically(n, matrix, weights, bias,
                                    options.asymmetric_inputs(),
                                    /*transposed=*/true)
          : n.makeResult<lw::MatMulOp>(matrix, weights, bias,
                                       /*transpose_rhs=*/true, scaling),
      options.activation());
  if (!options.keep_rank() || x.rank() == 0)
    return result;
  Sizes shape = x.sizes();
  shape.back() = weights.dim(0);
  return result.reshapeTo(shape);
}

static Tensor convertBatchMatMul(Node &n) {
  const auto &options = n.getOptions<schema::MatMulOptions>();
  Tensor lhs = n.inputs[0];
  Tensor rhs =
      getWeights(n, n.inputs[1].rank() - (options.transpose_rhs() ? 2 : 1));
  if (options.transpose_lhs() && lhs.rank() >= 2)
    lhs = lhs.moveAxis(lhs.rank() - 1, lhs.rank() - 2);
  if (n.isDynamicRange)
    return multiplyRowsDynamically(n, lhs, rhs, {n, nullptr},
                                   options.asymmetric_inputs(),
                                   options.transpose_rhs());
  return n.makeResult<lw::MatMulOp>(
      lhs, rhs, Value(), options.transpose_rhs(),
      getScaling(n, sumsWide(n, nullptr, {}), /*wasInF32=*/true));
}

std::vector<Rule> getLayerRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  constexpr unsigned real = Float | Quantized;
  constexpr StringLiteral weights = "also dynamic-range and 4-bit weights";
  // clang-format off
  return {
    {AVERAGE_POOL_2D, convertPool<lw::PoolKind::Average>, real, {Stored}, Options::Pool},
    {MAX_POOL_2D, convertPool<lw::PoolKind::Max>, Numeric, {Stored}, Options::Pool},
    {L2_POOL_2D, convertPool<lw::PoolKind::L2>, real, {Data}, Options::Pool},

    {CONV_2D, convertConv<schema::ConvOptions>, real, {Data, Data, Other},
     Options::Conv, weights, Last::Optional},
    {DEPTHWISE_CONV_2D, convertConv<schema::DepthwiseOptions>, real, {Data, Data, Other},
     Options::Depthwise, weights, Last::Optional},
    {TRANSPOSE_CONV, convertTransposedConv, real, {Shape, Data, Data, Other},
     Options::TransposedConv, weights, Last::Optional},
    {FULLY_CONNECTED, convertFullyConnected, real, {Data, Data, Other}, Options::FullyConnected,
     "`--match` decides the rounding; also dynamic-range and 4-bit weights, by channel or block", Last::Optional},
    {BATCH_MATMUL, convertBatchMatMul, Numeric, {Data, Data}, Options::MatMul, weights},
  };
  // clang-format on
}

} // namespace lanewise::tflite
