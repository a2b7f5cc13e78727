//===- LayerOps.cpp - Rules for TFLite's pools and products ---------------===//

#include "Node.h"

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

/// The beginnings, then the ends, for images of shape `image`.
static FailureOr<lw::Shape> getPads(const Node &node, const Window &window,
                                    ArrayRef<int64_t> image) {
  if (window.padding != schema::Padding::SAME &&
      window.padding != schema::Padding::VALID)
    return node.refuse() << "padding " << static_cast<int>(window.padding)
                         << " is not understood";
  lw::Shape pads(4, 0);
  for (unsigned axis : {0, 1}) {
    int64_t stride = window.strides[axis], size = image[axis + 1];
    for (int64_t value : {window.sizes[axis], stride, window.dilations[axis]})
      if (value < 1 || value > INT32_MAX)
        return node.refuse() << "a window's size, stride and dilation must be "
                                "positive 32-bit numbers, not "
                             << value;
    if (window.padding == schema::Padding::VALID)
      continue;
    int64_t span = (window.sizes[axis] - 1) * window.dilations[axis] + 1;
    int64_t reach = (llvm::divideCeilSigned(size, stride) - 1) * stride + span;
    int64_t total = std::max<int64_t>(reach - size, 0);
    pads[axis] = total / 2;
    pads[axis + 2] = total - total / 2;
  }
  return pads;
}

/// Null if every entry is the default.
static DenseI64ArrayAttr toAttr(const Node &node, ArrayRef<int64_t> values,
                                int64_t defaultValue) {
  if (llvm::count(values, defaultValue) == std::ssize(values))
    return nullptr;
  return node.builder.getDenseI64ArrayAttr(values);
}

template <lw::PoolKind kind>
static Result convertPool(const Node &node) {
  const auto &options = node.getOptions<schema::PoolOptions>();
  Window window{options.padding(),
                {options.window_height(), options.window_width()},
                {options.stride_height(), options.stride_width()}};
  if (failed(node.checkRank(0, 4)))
    return failure();
  FailureOr<lw::Shape> pads = getPads(node, window, getShape(node.inputs[0]));
  if (failed(pads))
    return failure();
  return node.activate(
      node.create<lw::PoolOp>(node.resultElement, kind, node.inputs[0],
                              ArrayRef<int64_t>(window.sizes),
                              toAttr(node, window.strides, 1),
                              DenseI64ArrayAttr(), toAttr(node, *pads, 0)),
      options.activation());
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Dynamic-range weights become floats. LiteRT quantizes the other operand
/// instead, as it runs, so the results are close but not the same.
static Result getWeights(const Node &node) {
  Value weights = node.inputs[1];
  if (!lw::isFloat(node.resultElement) ||
      getTypeFamily(elementOf(weights)) != QInt8)
    return weights;
  if (!node.importOptions.fast)
    return node.refuse() << "dynamic-range weights cannot match LiteRT "
                            "exactly; allow them with --numerics fast";
  return node.dequantize(1);
}

/// LiteRT looks only at how many elements a bias has. Null if there is none.
static Result getBias(const Node &node) {
  Value bias = node.inputs.back();
  return bias ? node.reshape(bias, llvm::product_of(getShape(bias))) : bias;
}

/// Whether LiteRT sums in 64 bits. `biasType` is the op's option.
static bool sumsWide(const Node &node, Value bias,
                     schema::ElementType biasType) {
  bool narrowBias = bias ? lw::getStorageBits(bias.getType()) == 32
                         : biasType == schema::ElementType::INT32;
  return getTypeFamily(node.resultElement) == QInt16 && !narrowBias;
}

/// `wasInF32` says whether TensorFlow Lite 2.19 multiplies the operands' scales
/// in f32. LiteRT 2 never does.
static lw::Scaling getScaling(const Node &node, bool isWide, bool wasInF32) {
  using enum lw::Scaling;
  if (!lw::isQuantized(node.resultElement))
    return FixedPoint;
  if (wasInF32 && node.importOptions.match == MatchedRuntime::TFLite219)
    return isWide ? FixedPointWideF32 : FixedPointF32;
  return isWide ? FixedPointWide : FixedPoint;
}

namespace {
struct Convolution {
  Value input;
  /// `[O, height, width, I/groups]`.
  Result weights;
  schema::ElementType biasType;
};
} // namespace

template <typename Op>
static Result createConvolution(const Node &node, const Convolution &conv,
                                const Window &window, ArrayRef<int64_t> pads) {
  Result weights = conv.weights, bias = getBias(node);
  if (failed(weights) || failed(bias))
    return failure();
  int64_t groups = getShape(conv.input).back() /
                   std::max<int64_t>(getShape(*weights).back(), 1);
  return node.create<Op>(
      node.resultElement, conv.input, *weights, *bias,
      toAttr(node, window.strides, 1), toAttr(node, window.dilations, 1),
      toAttr(node, pads, 0), groups, lw::Layout::ChannelsLast,
      getScaling(node, sumsWide(node, *bias, conv.biasType),
                 getTypeFamily(node.resultElement) == QUInt8));
}

template <typename Table>
static Result convertConv(const Node &node) {
  const auto &options = node.getOptions<Table>();
  if (failed(node.checkRank(0, 4)) || failed(node.checkRank(1, 4)))
    return failure();
  ArrayRef<int64_t> filter = getShape(node.inputs[1]);
  Window window{options.padding(),
                {filter[1], filter[2]},
                {options.stride_height(), options.stride_width()},
                {options.dilation_height(), options.dilation_width()}};
  FailureOr<lw::Shape> pads = getPads(node, window, getShape(node.inputs[0]));
  if (failed(pads))
    return failure();
  Convolution conv{node.inputs[0], getWeights(node)};
  if constexpr (std::is_same_v<Table, schema::DepthwiseOptions>)
    conv.weights = node.transpose(conv.weights, {3, 1, 2, 0});
  else
    conv.biasType = options.bias_type();
  return node.activate(createConvolution<lw::ConvOp>(node, conv, window, *pads),
                       options.activation());
}

static Result convertTransposedConv(const Node &node) {
  const auto &options = node.getOptions<schema::TransposedConvOptions>();
  FailureOr<lw::Shape> shape = node.getIntegers(0, 4);
  if (failed(shape) || failed(node.checkRank(1, 4)) ||
      failed(node.checkRank(2, 4)))
    return failure();
  ArrayRef<int64_t> filter = getShape(node.inputs[1]);
  ArrayRef<int64_t> image = getShape(node.inputs[2]);
  Window window{options.padding(),
                {filter[1], filter[2]},
                {options.stride_height(), options.stride_width()}};
  // It begins as the convolution that it undoes, and ends where it is told to.
  FailureOr<lw::Shape> pads = getPads(node, window, *shape);
  if (failed(pads))
    return failure();
  for (unsigned axis : {0, 1}) {
    int64_t reach = 0;
    if (llvm::MulOverflow(image[axis + 1] - 1, window.strides[axis], reach) ||
        reach > lw::kMaxElements)
      return node.refuse() << "its result is too large";
    (*pads)[axis + 2] =
        reach + window.sizes[axis] - (*pads)[axis] - (*shape)[axis + 1];
  }
  Convolution conv{node.inputs[2], getWeights(node), options.bias_type()};
  return node.activate(
      createConvolution<lw::ConvTransposeOp>(node, conv, window, *pads),
      options.activation());
}

static Result convertFullyConnected(const Node &node) {
  const auto &options = node.getOptions<schema::FullyConnectedOptions>();
  if (options.weights_format() != 0)
    return node.refuse() << "shuffled weights are not understood";
  Result weights = getWeights(node), bias = getBias(node);
  if (failed(weights) || failed(bias) || failed(node.checkRank(1, 2)))
    return failure();
  Value input = node.inputs[0];
  int64_t width = getShape(*weights)[0], depth = getShape(*weights)[1];
  int64_t rows =
      llvm::product_of(getShape(input)) / std::max<int64_t>(depth, 1);
  Result matrix = node.reshape(input, {rows, depth});
  if (failed(matrix))
    return failure();

  // 16-bit weights have a kernel of their own, which LiteRT 2 has kept.
  bool wideWeights = getTypeFamily(elementOf(*weights)) == QInt16;
  lw::Scaling scaling = getScaling(
      node, wideWeights || sumsWide(node, *bias, options.bias_type()),
      !lw::getQuantizedAxis(elementOf(*weights)));
  if (lw::isQuantized(node.resultElement) && !wideWeights &&
      node.importOptions.match == MatchedRuntime::LiteRT2)
    scaling = lw::Scaling::Float64;
  Result result =
      node.activate(node.create<lw::MatMulOp>(node.resultElement, *matrix,
                                              *weights, *bias, true, scaling),
                    options.activation());
  if (!options.keep_rank() || getShape(input).empty())
    return result;
  lw::Shape shape(getShape(input));
  shape.back() = width;
  return node.reshape(result, shape);
}

static Result convertBatchMatMul(const Node &node) {
  const auto &options = node.getOptions<schema::MatMulOptions>();
  Result lhs = node.inputs[0], rhs = getWeights(node);
  auto order = llvm::to_vector(llvm::seq<int64_t>(getShape(*lhs).size()));
  if (options.transpose_lhs() && order.size() >= 2) {
    std::swap(order[order.size() - 2], order.back());
    lhs = node.transpose(lhs, order);
  }
  if (failed(lhs) || failed(rhs))
    return failure();
  return node.create<lw::MatMulOp>(
      node.resultElement, *lhs, *rhs, Value(), options.transpose_rhs(),
      getScaling(node, sumsWide(node, nullptr, {}), /*wasInF32=*/true));
}

std::vector<Rule> getLayerRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  constexpr unsigned real = Float | Quantized;
  constexpr StringLiteral weights =
      "dynamic-range weights need `--numerics fast`";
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
     "`--match` decides the rounding; dynamic-range weights need `--numerics fast`", Last::Optional},
    {BATCH_MATMUL, convertBatchMatMul, Numeric, {Data, Data}, Options::MatMul, weights},
  };
  // clang-format on
}

} // namespace lanewise::tflite
