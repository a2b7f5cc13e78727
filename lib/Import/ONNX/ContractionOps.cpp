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
  return {x.bitcast(getType(x.element(), 1, -1)),
          w.bitcast(getType(w.element(), 4, getAxis(w))), n.input(8),
          getType(n.input(7).element(), 6, -1)};
}

/// `x - zeroPoint`: in the type if one can say it, else in wider integers.
Tensor center(NodeBuilder &n, Tensor x, Tensor zeroPoint, int64_t axis,
              bool isWeights) {
  if (lw::getStorageBits(x.element()) != 8)
    return n.fail("multiplies 8-bit integers only");
  if (!zeroPoint)
    return x;
  bool isSingle = zeroPoint.size() == 1, isVector = zeroPoint.rank() == 1;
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
  return n
      .make<Op>(operands.result, operands.input, operands.weights,
                operands.bias, getUnlessAll(n, window.strides, 1),
                getUnlessAll(n, window.dilations, 1),
                getUnlessAll(n, window.pads, 0), n.getInt("group", 1),
                lw::Layout::ChannelsFirst, operands.getScaling())
      .bitcast(lw::getPlainType(operands.result));
}

template <Operands (*read)(NodeBuilder &)>
Tensor conv(NodeBuilder &n) {
  Operands operands = read(n);
  return makeConvolution<lw::ConvOp>(
      n, operands, Window::readPadded(n, getSpatialSizes(operands.weights)));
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
  Shape sizes = getSpatialSizes(operands.input);
  for (size_t axis : llvm::seq(rank)) {
    int64_t stride = window.strides[axis];
    int64_t full =
        (sizes[axis] - 1) * stride + window.getSpan(axis) + extra[axis];
    if (!asked.empty() || mode.starts_with("SAME")) {
      // Cells that are asked for beyond the full result come at its end.
      int64_t excess =
          full - (asked.empty() ? sizes[axis] * stride : asked[axis]);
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
      operands.result, isRow ? lhs.reshape({1, lhs.size()}) : lhs,
      isColumn ? rhs.reshape({rhs.size(), 1}) : rhs,
      /*bias=*/nullptr, /*transpose_rhs=*/false, operands.getScaling());
  if (!product)
    return product;
  Shape shape = product.shape();
  if (isRow)
    shape.erase(shape.end() - 2);
  if (isColumn)
    shape.pop_back();
  return product.reshape(shape).bitcast(lw::getPlainType(operands.result));
}

Tensor gemm(NodeBuilder &n) {
  auto [lhs, rhs, addend, type] = readPlain(n);
  if (lhs.rank() != 2 || rhs.rank() != 2 || addend.rank() > 2)
    return n.fail("Gemm takes matrices");
  float alpha = n.getFloat("alpha", 1), beta = n.getFloat("beta", 1);
  if (!lw::isFloat(type) && (alpha != 1 || beta != 1))
    return n.refuse("integers take no 'alpha' or 'beta'");
  bool transposesRhs = n.getInt("transB", 0);
  int64_t columns = rhs.dim(transposesRhs ? 0 : 1);
  if (addend && beta != 1)
    addend = beta == 0 ? Tensor(n, nullptr) : addend * beta;
  bool isBias = addend && alpha == 1 && addend.size() == columns &&
                addend.dim(-1) == columns;

  Tensor product = n.make<lw::MatMulOp>(
      type, n.getInt("transA", 0) ? lhs.transpose({1, 0}) : lhs, rhs,
      isBias ? Value(addend.reshape(columns)) : nullptr, transposesRhs);
  if (alpha != 1)
    product = product * alpha;
  return addend && !isBias ? product + addend : product;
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
