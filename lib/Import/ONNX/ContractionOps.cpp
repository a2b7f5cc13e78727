//===- ContractionOps.cpp - ONNX's convolutions and matrix products -------===//

#include "Quantization.h"
#include "Window.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// What is multiplied and added, and into which element type.
struct Operands {
  Tensor input, weights, bias;
  Type result;
  /// If set, the op gives unscaled sums. `finish` multiplies them by `ratio`,
  /// which has one element or one for each channel, and rounds them.
  Tensor ratio = {}, zeroPoint = {};

  /// The node's output, from the op's result with its channels along `axis`.
  Tensor finish(Tensor sums, int64_t axis) const {
    if (!ratio)
      return sums.bitcast(lw::getPlainType(result));
    return roundToStorage(sums.cast(ratio.element()) *
                              ratio.alongAxis(axis, sums.rank()),
                          zeroPoint.reshape({}), zeroPoint.element());
  }

  lw::Scaling getScaling() const {
    return lw::isQuantized(result) ? lw::Scaling::Float32
                                   : lw::Scaling::FixedPoint;
  }
};

/// The axis of the weights that indexes the result's channels, or a negative
/// number if there is none.
using ChannelAxis = int64_t (*)(Tensor weights);
int64_t firstAxis(Tensor) { return 0; }
int64_t columnAxis(Tensor weights) {
  return weights.rank() < 2 ? -1 : weights.rank() - 1;
}

Operands readPlain(NodeBuilder &n) {
  n.requireOneType();
  return {n.input(0), n.input(1), n.input(2), n.input(0).element()};
}

template <ChannelAxis getAxis>
Operands readQLinear(NodeBuilder &n) {
  auto getType = [&](Type storage, size_t scale, int64_t axis) {
    return readQuantizedType(n, storage, n.input(scale), n.input(scale + 1),
                             axis);
  };
  Tensor x = n.input(0), w = n.input(3);
  Operands operands{x.bitcast(getType(x.element(), 1, -1)),
                    w.bitcast(getType(w.element(), 4, getAxis(w))), n.input(8),
                    getType(n.input(7).element(), 6, -1)};
  // A quantized type holds only a scale's magnitude. If one is negative, take
  // plain sums and scale them afterwards.
  if (!n.hasFailed() && llvm::any_of(ArrayRef<size_t>{1, 4, 6}, [&](size_t i) {
        return *llvm::min_element(*n.input(i).getFloats()) < 0;
      })) {
    auto getScales = [&](size_t i) {
      return n.input(i).cast(n.getF32Type()).reshape(n.input(i).size());
    };
    Tensor step = getScales(1) * getScales(4);
    operands.ratio = step / getScales(6);
    operands.zeroPoint = n.input(7);
    operands.result = n.getI64Type();
  }
  return operands;
}

/// `x - zeroPoint`. The zero point goes into a quantized type if it can, and is
/// otherwise subtracted in 16 bits.
Tensor center(NodeBuilder &n, Tensor x, Tensor zeroPoint, int64_t axis,
              bool isWeights) {
  if (lw::getStorageBits(x.element()) != 8)
    return n.fail("multiplies 8-bit integers only");
  if (!zeroPoint)
    return x;
  bool isSingle = zeroPoint.count() == 1, isVector = zeroPoint.rank() == 1;
  if (zeroPoint.getIntegers() && (isSingle || (isWeights && isVector)))
    return x.bitcast(
        readQuantizedType(n, x.element(), Tensor(n, nullptr), zeroPoint, axis));
  if (isSingle || isVector)
    zeroPoint =
        isSingle ? zeroPoint.reshape({}) : zeroPoint.alongAxis(axis, x.rank());
  return n.make<lw::SubOp>(n.getI16Type(), x, zeroPoint, lw::Overflow::Wrap);
}

template <ChannelAxis getAxis>
Operands readInteger(NodeBuilder &n) {
  Tensor x = n.input(0), w = n.input(1);
  return {center(n, x, n.input(2), x.rank() - 2, /*isWeights=*/false),
          center(n, w, n.input(3), getAxis(w), /*isWeights=*/true),
          Tensor(n, nullptr), n.getI32Type()};
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

Shape getSpatialSizes(Tensor x) {
  return llvm::map_to_vector(getAxisRange(2, x.rank()),
                             [&](int64_t axis) { return x.dim(axis); });
}

template <typename Op>
Tensor makeConvolution(NodeBuilder &n, const Operands &operands,
                       const Window &window) {
  Tensor sums = n.make<Op>(operands.result, operands.input, operands.weights,
                           operands.bias, n.getUnlessAll(window.strides, 1),
                           n.getUnlessAll(window.dilations, 1),
                           n.getUnlessAll(window.pads, 0), n.getInt("group", 1),
                           lw::Layout::ChannelsFirst, operands.getScaling());
  return operands.finish(sums, /*axis=*/1);
}

template <Operands (*read)(NodeBuilder &)>
Tensor conv(NodeBuilder &n) {
  Operands operands = read(n);
  Window window = Window::readPadded(n, getSpatialSizes(operands.weights),
                                     operands.input, lw::Border::Zeros);
  return makeConvolution<lw::ConvOp>(n, operands, window);
}

/// From `[I, O/groups, window…]` to `[O, I/groups, window…]`.
Tensor swapChannels(NodeBuilder &n, Tensor weights, int64_t groups) {
  if (groups == 1)
    return weights.moveAxis(1, 0);
  if (groups < 1 || weights.dim(0) == 0 || weights.dim(0) % groups != 0)
    return n.fail("ConvTranspose's 'group' does not divide its channels");
  Shape grouped = weights.shape(), swapped = weights.shape();
  grouped[0] /= groups;
  grouped.insert(grouped.begin(), groups);
  swapped[0] = weights.dim(1) * groups;
  swapped[1] = weights.dim(0) / groups;
  return weights.reshape(grouped).moveAxis(2, 1).reshape(swapped);
}

Tensor convTranspose(NodeBuilder &n) {
  Operands operands = readPlain(n);
  Window window = Window::read(n, getSpatialSizes(operands.weights));
  size_t rank = window.sizes.size();
  Shape extra = n.getInts("output_padding", Shape(rank, 0)),
        asked = n.getInts("output_shape");
  if (asked.size() == rank + 2)
    asked.erase(asked.begin(), asked.begin() + 2);
  if (n.hasFailed() || extra.size() != rank ||
      (!asked.empty() && asked.size() != rank) || !lw::isWithinLimits(extra) ||
      !lw::isWithinLimits(asked))
    return n.fail("ConvTranspose needs a valid 'output_padding' and "
                  "'output_shape' for each spatial axis");

  StringRef mode = n.getString("auto_pad", "NOTSET");
  for (size_t axis : llvm::seq(rank)) {
    int64_t stride = window.strides[axis];
    Size size = operands.input.extent(int64_t(axis) + 2);
    Size full = (size - 1) * stride + window.getSpan(axis) + extra[axis];
    if (!asked.empty() || mode.starts_with("SAME")) {
      // If the requested shape is larger than the full result, the extra cells
      // go at its end.
      int64_t excess =
          n.getFixed(full - (asked.empty() ? size * stride : asked[axis]));
      window.setPadding(axis, std::max<int64_t>(excess, 0),
                        mode == "SAME_UPPER");
      window.pads[axis + rank] += std::min<int64_t>(excess, 0);
    }
    window.pads[axis + rank] -= extra[axis];
  }
  operands.weights = swapChannels(n, operands.weights, n.getInt("group", 1));
  return makeConvolution<lw::ConvTransposeOp>(n, operands, window);
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

template <Operands (*read)(NodeBuilder &)>
Tensor matMul(NodeBuilder &n) {
  Operands operands = read(n);
  Tensor lhs = operands.input, rhs = operands.weights;
  bool isRow = lhs.rank() == 1, isColumn = rhs.rank() == 1;
  Tensor product = n.make<lw::MatMulOp>(
      operands.result, isRow ? lhs.addAxis(0) : lhs,
      isColumn ? rhs.addAxis(1) : rhs,
      /*bias=*/nullptr, /*transpose_rhs=*/false, operands.getScaling());
  if (!product)
    return product;
  Sizes shape = product.sizes();
  if (isRow)
    shape.erase(shape.end() - 2);
  if (isColumn)
    shape.pop_back();
  return operands.finish(product, product.rank() - 1).reshapeTo(shape);
}

/// Whether Gemm's `C` has one value for each column, to be added as it is.
bool addsBias(NodeBuilder &n) {
  Tensor addend = n.input(2);
  Size columns = n.input(1).extent(n.getInt("transB", 0) ? 0 : 1);
  return addend && n.getFloat("alpha", 1) == 1 && columns.getConstant() &&
         addend.count() == columns && addend.extent(-1) == columns;
}

Tensor multiplyAndAdd(NodeBuilder &n) {
  auto [lhs, rhs, addend] = std::tuple(n.input(0), n.input(1), n.input(2));
  float alpha = n.getFloat("alpha", 1), beta = n.getFloat("beta", 1);
  if (addend && beta != 1)
    addend = beta == 0 ? Tensor(n, nullptr) : addend * beta;
  bool isBias = addend && addsBias(n), isRow = lhs.rank() == 1;
  if (isRow)
    lhs = lhs.addAxis(0);
  else if (n.getInt("transA", 0))
    lhs = lhs.moveAxis(lhs.rank() - 1, lhs.rank() - 2);

  Tensor product = n.make<lw::MatMulOp>(
      lhs.element(), lhs, rhs,
      isBias ? Value(addend.reshape(addend.size())) : nullptr,
      n.getInt("transB", 0) != 0);
  if (isRow)
    product = product.dropAxis(0);
  if (alpha != 1)
    product = product * alpha;
  if (!addend || isBias)
    return product;
  Tensor sum = product + addend;
  if (sum.sizes() != product.sizes())
    return n.fail("Gemm's 'C' does not broadcast to the product's shape");
  return sum;
}

Tensor gemm(NodeBuilder &n) {
  n.requireOneType();
  int64_t rank = n.input(0).rank();
  if ((n.opset() < 29 ? rank != 2 : rank < 1) || n.input(1).rank() != 2 ||
      n.input(2).rank() > rank)
    return n.fail("Gemm takes matrices; from opset 29 on, 'A' may have any "
                  "rank but 0");
  bool scales = n.getFloat("alpha", 1) != 1 || n.getFloat("beta", 1) != 1;
  if (scales && !lw::isFloat(n.input(0).element()))
    return n.refuse("integers take no 'alpha' or 'beta'");
  // In f16, a product could overflow before it is scaled or added to.
  bool hasSteps = scales || (n.input(2) && !addsBias(n));
  return hasSteps ? inF32<multiplyAndAdd>(n) : multiplyAndAdd(n);
}

constexpr StringLiteral kConvAttributes =
    "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape "
    "pads strides";
constexpr StringLiteral kSpatialNote = "1 to 3 spatial axes";

constexpr Operator kOperators[] = {
    {"Conv", conv<readPlain>, Float, "X W B?", kConvAttributes, kSpatialNote},
    {"ConvInteger", conv<readInteger<firstAxis>>, Int,
     "x w x_zero_point? w_zero_point?", kConvAttributes, kSpatialNote},
    {"ConvTranspose", convTranspose, Float, "X W B?",
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape "
     "output_padding output_shape pads strides",
     kSpatialNote},
    {"Gemm", gemm, kNumber, "A B C?", "alpha beta transA transB"},
    {"MatMul", matMul<readPlain>, kNumber, "A B"},
    {"MatMulInteger", matMul<readInteger<columnAxis>>, Int,
     "A B a_zero_point? b_zero_point?"},
    {"QLinearConv", conv<readQLinear<firstAxis>>, Int,
     "x x_scale! x_zero_point! w w_scale! w_zero_point! y_scale! y_zero_point! "
     "B?",
     kConvAttributes, kSpatialNote},
    {"QLinearMatMul", matMul<readQLinear<columnAxis>>, Int,
     "a a_scale! a_zero_point! b b_scale! b_zero_point! y_scale! y_zero_point!",
     "", "`a` and `y` have one scale each"},
};

} // namespace

ArrayRef<Operator> getContractionOperators() { return kOperators; }

} // namespace lanewise::onnx
