//===- Winograd.cpp - 3x3 convolutions with fewer multiplications ---------===//
//
// A tile of 4x4 results takes 36 products of each input and output channel,
// instead of 144. The convolution becomes ordinary ops:
//
//   [H, W, C]            slices of rows, sums, a stack
//   [H/4, W, 6 C]        the same on columns
//   [H/4, W/4, 36 C]     a 1x1 convolution in 36 groups
//   [H/4, W/4, 36 O]     slices of channels, sums, a stack
//   [H/4, W, 6 O]        the same again
//   [H, W, O]
//
// Fusion makes one kernel of each line.
//
//===----------------------------------------------------------------------===//

#include "GraphRewriting.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "lanewise/Import/GraphBuilder.h"

using namespace mlir;

namespace lanewise::lw {

#define GEN_PASS_DEF_WINOGRADPASS
#include "lanewise/Dialect/LW/Passes.h.inc"

namespace {
/// The algorithm along one axis. It evaluates polynomials at `results + 2`
/// points, multiplies there, and interpolates.
struct Algorithm {
  int64_t getPoints() const { return results + 2; }

  int64_t results;
  Tensors (*transformData)(ArrayRef<Tensor>);
  Tensors (*transformProducts)(ArrayRef<Tensor>);
  /// What each of the three weights adds to each point.
  std::array<std::array<double, 3>, 6> ofWeights;
};
} // namespace

/// At 0, 1, -1 and infinity.
static constexpr Algorithm twoResults{
    2,
    [](ArrayRef<Tensor> d) {
      return Tensors{d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
    },
    [](ArrayRef<Tensor> m) {
      return Tensors{m[0] + (m[1] + m[2]), m[1] - m[2] - m[3]};
    },
    {{{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}}};

/// At 0, 1, -1, 2, -2 and infinity.
static constexpr Algorithm fourResults{
    4,
    [](ArrayRef<Tensor> d) {
      Tensor even = d[4] + d[2] * -4, odd = d[3] + d[1] * -4;
      Tensor farEven = d[4] - d[2], farOdd = d[3] - d[1];
      return Tensors{farEven + (d[0] - d[2]) * 4,
                     even + odd,
                     even - odd,
                     farEven + farOdd * 2,
                     farEven + farOdd * -2,
                     d[5] - d[3] + farOdd * -4};
    },
    [](ArrayRef<Tensor> m) {
      Tensor even = m[1] + m[2], odd = m[1] - m[2], farEven = m[3] + m[4],
             farOdd = m[3] - m[4];
      return Tensors{m[0] + even + farEven, odd + farOdd * 2,
                     even + farEven * 4, odd + farOdd * 8 + m[5]};
    },
    {{{1. / 4, 0, 0},
      {-1. / 6, -1. / 6, -1. / 6},
      {-1. / 6, 1. / 6, -1. / 6},
      {1. / 24, 1. / 12, 1. / 6},
      {1. / 24, -1. / 12, 1. / 6},
      {0, 0, 1}}}};

/// The cheapest algorithm, or null if none is clearly faster than a plain
/// convolution.
static const Algorithm *choose(ConvOp op, bool halfPrecision) {
  // Costs are in multiply-adds. `transformCost` is for both passes of a
  // transform over one value. `fetchCost` is for loading one weight; the
  // transformed weights are several times as many.
  constexpr double transformCost = 8, fetchCost = 4, margin = 0.8;
  ArrayRef<int64_t> result = getShape(op);
  auto inputs = double(getShape(op.getInput()).back()),
       outputs = double(result.back());
  double images = ShapedType::isDynamic(result[0]) ? 1 : double(result[0]);
  double lowest = margin * 9 *
                  (images * double(result[1] * result[2]) + fetchCost) *
                  inputs * outputs;
  const Algorithm *best = nullptr;
  for (const Algorithm *algorithm : {&twoResults, &fourResults}) {
    // The larger one loses about half of the digits of f16.
    if (halfPrecision && algorithm == &fourResults)
      continue;
    double tiles =
        images * double(llvm::divideCeilSigned(result[1], algorithm->results) *
                        llvm::divideCeilSigned(result[2], algorithm->results));
    double cost = std::pow(algorithm->getPoints(), 2) *
                  ((tiles + fetchCost) * inputs * outputs +
                   tiles * transformCost * (inputs + outputs));
    if (cost < lowest)
      std::tie(lowest, best) = std::pair(cost, algorithm);
  }
  return best;
}

static bool isEligible(ConvOp op) {
  // A splat is stored as one number, and its transform would not be.
  if (SplatElementsAttr splat;
      matchPattern(op.getWeights(), m_Constant(&splat)))
    return false;
  return op.getLayout() == Layout::ChannelsLast &&
         op.getType().getRank() == 4 && op.getType().getElementType().isF32() &&
         ShapedType::isStaticShape(getShape(op).drop_front()) &&
         op.getGroups() == 1 && isConstant(op.getWeights()) &&
         (!op.getBias() || isConstant(op.getBias())) &&
         op.getWeights().getType().getNumElements() <= kMaxExpandedElements &&
         !llvm::is_contained(getShape(op.getInput()), 0) &&
         !llvm::is_contained(getShape(op), 0) &&
         llvm::all_of(op.getWindowAxes(), [](const WindowAxis &window) {
           return window.size == 3 && window.stride == 1 &&
                  window.dilation == 1;
         });
}

/// Weights for a 1x1 convolution with one group for each column and row of
/// points.
static Tensor transformWeights(Tensor weights, const Algorithm &algorithm) {
  SmallVector<float> plain = *weights.getFloats();
  int64_t points = algorithm.getPoints(), outputs = weights.dim(0),
          inputs = weights.dim(3);
  std::vector<float> transformed;
  for (int64_t point : llvm::seq(points * points)) {
    for (int64_t pair : llvm::seq(outputs * inputs)) {
      double sum = 0;
      for (int64_t tap : llvm::seq(9))
        sum += algorithm.ofWeights[point % points][tap / 3] *
               algorithm.ofWeights[point / points][tap % 3] *
               plain[(pair / inputs * 9 + tap) * inputs + pair % inputs];
      transformed.push_back(float(sum));
    }
  }
  GraphBuilder &b = weights.getBuilder();
  auto type = RankedTensorType::get({points * points * outputs, 1, 1, inputs},
                                    weights.element());
  return {b, createConstantOf<float>(b, b.getLoc(), type, transformed)};
}

/// The product at the point 1 is added exactly once to every result, so the
/// bias can be added there.
static Value spreadBias(Tensor bias, const Algorithm &algorithm) {
  if (!bias)
    return nullptr;
  int64_t points = algorithm.getPoints();
  SmallVector<double> spread(points * points * bias.size());
  llvm::copy(*bias.getFloats(), spread.begin() + (points + 1) * bias.size());
  return bias.getBuilder().numbers(std::ssize(spread), bias.element(), spread);
}

/// These leave the batch as it is, which may be open.
static Tensor reshapeImages(Tensor x, Shape shape) {
  shape.insert(shape.begin(), x.dim(0));
  return x.getBuilder().make<ReshapeOp>(
      RankedTensorType::get(shape, x.element()), x);
}

static Tensor sliceImages(Tensor x, int64_t axis, int64_t start, int64_t size,
                          int64_t stride = 1) {
  Shape starts(x.rank()), sizes = x.shape(), strides(x.rank(), 1);
  llvm::replace(sizes, ShapedType::kDynamic, int64_t{-1});
  std::tie(starts[axis], sizes[axis], strides[axis]) =
      std::tuple(start, size, stride);
  return x.sliceAxes(starts, sizes, strides);
}

static Tensor stack(ArrayRef<Tensor> parts, int64_t axis) {
  return parts.front().getBuilder().make<StackOp>(
      parts.front().element(), llvm::to_vector_of<Value>(parts), axis);
}

/// Cuts `axis` into tiles, whose points become the outer part of the channels.
static Tensor toPoints(Tensor x, int64_t axis, const Algorithm &algorithm) {
  Tensors cells;
  for (int64_t cell : llvm::seq(algorithm.getPoints()))
    cells.push_back(sliceImages(x, axis, cell,
                                (x.dim(axis) - 2) / algorithm.results,
                                algorithm.results));
  Tensor points = stack(algorithm.transformData(cells), 3);
  return reshapeImages(
      points, {points.dim(1), points.dim(2), points.dim(3) * points.dim(4)});
}

static Tensor fromPoints(Tensor x, int64_t axis, const Algorithm &algorithm) {
  int64_t channels = x.dim(3) / algorithm.getPoints();
  Tensors points;
  for (int64_t point : llvm::seq(algorithm.getPoints()))
    points.push_back(sliceImages(x, 3, point * channels, channels));
  Shape shape{x.dim(1), x.dim(2), channels};
  shape[axis - 1] *= algorithm.results;
  return reshapeImages(stack(algorithm.transformProducts(points), axis + 1),
                       shape);
}

static Tensor convolve(GraphBuilder &b, ConvOp op, const Algorithm &algorithm) {
  ArrayRef<int64_t> shape = getShape(op);
  Shape pads(8);
  for (const WindowAxis &window : op.getWindowAxes()) {
    pads[window.axis] = window.padBegin;
    pads[4 + window.axis] =
        window.padEnd + llvm::mod(-shape[window.axis], algorithm.results);
  }
  Tensor x = Tensor(b, op.getInput()).apply<PadOp>(Value(), pads);
  x = toPoints(toPoints(x, 1, algorithm), 2, algorithm);
  Tensor weights = transformWeights({b, op.getWeights()}, algorithm);
  x = x.apply<ConvOp>(weights, spreadBias({b, op.getBias()}, algorithm),
                      DenseI64ArrayAttr(), DenseI64ArrayAttr(),
                      DenseI64ArrayAttr(),
                      algorithm.getPoints() * algorithm.getPoints());
  x = fromPoints(fromPoints(x, 2, algorithm), 1, algorithm);
  return sliceImages(sliceImages(x, 1, 0, shape[1]), 2, 0, shape[2]);
}

namespace {
struct Winograd : impl::WinogradPassBase<Winograd> {
  void runOnOperation() override {
    CodegenOptions options = CodegenOptions::lookup(getOperation());
    if (!options.fast)
      return;
    WalkResult walked = getOperation()->walk([&](ConvOp op) -> WalkResult {
      const Algorithm *algorithm =
          isEligible(op) ? choose(op, options.halfPrecision) : nullptr;
      if (!algorithm)
        return success();
      GraphBuilder builder(OpBuilder(op), op.getLoc());
      if (Value result = convolve(builder, op, *algorithm))
        op.replaceAllUsesWith(result);
      return failure(builder.hasFailed());
    });
    if (walked.wasInterrupted())
      return signalPassFailure();
    rewriteGraph(getOperation(), {});
  }
};
} // namespace

} // namespace lanewise::lw
