//===- QLinearOps.cpp - ONNX Runtime's quantized ops ----------------------===//
//
// Each is a float op between dequantizing and quantizing, as in a QDQ model,
// and is fused as those are.
//
//===----------------------------------------------------------------------===//

#include "Quantization.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// Dequantizes input `first`. The next two inputs are its scale and zero point.
Tensor dequantize(NodeBuilder &n, size_t first, int64_t axis = -1) {
  Tensor x = n.input(first);
  return n.make<lw::DequantizeOp>(
      n.getF32Type(),
      x.bitcast(readQuantizedType(n, x.element(), n.input(first + 1),
                                  n.input(first + 2), axis)));
}

/// Quantizes `x` with input `scale` and the zero point after it. The result has
/// the zero point's type, or `storage` if there is none.
Tensor quantize(NodeBuilder &n, Tensor x, size_t scale, Type storage) {
  if (Tensor zeroPoint = n.input(scale + 1))
    storage = zeroPoint.element();
  return n
      .make<lw::QuantizeOp>(
          readQuantizedType(n, storage, n.input(scale), n.input(scale + 1), -1),
          x, lw::Rounding::TiesToEven)
      .bitcast(storage);
}

/// Dequantizes `count` inputs, applies the op that the node is named after (Add
/// for QLinearAdd), and quantizes the result.
template <size_t count>
Tensor applyToReals(NodeBuilder &n) {
  Tensors reals;
  for (size_t index : llvm::seq(count))
    reals.push_back(dequantize(n, 3 * index));
  int64_t last = reals.front().rank() - 1,
          channels = n.getInt("channels_last", 0) && last > 0 ? last : 1;
  if (channels != 1)
    reals.front() = reals.front().moveAxis(channels, 1);
  Tensor result = n.convertAs(
      n.getType().drop_front(StringRef("com.microsoft.QLinear").size()), reals);
  return quantize(n, channels == 1 ? result : result.moveAxis(1, channels),
                  3 * count, n.input(0).element());
}

Tensor where(NodeBuilder &n) {
  Tensor onTrue = dequantize(n, 1), onFalse = dequantize(n, 4);
  return quantize(n, n.input(0).select(onTrue, onFalse), 7,
                  n.input(1).element());
}

Tensor concat(NodeBuilder &n) {
  if (n.inputs.size() % 3 != 2)
    return n.fail(
        "QLinearConcat needs a scale and a zero point for each input");
  Tensors parts;
  for (size_t first = 2; first < n.inputs.size(); first += 3)
    parts.push_back(quantize(n, dequantize(n, first), 0, nullptr));
  return n.convertAs("Concat", parts);
}

Tensor gemm(NodeBuilder &n) {
  Tensors reals = {dequantize(n, 0),
                   dequantize(n, 3, n.getInt("transB", 0) ? 0 : 1)};
  if (Tensor bias = n.input(6); bias && !n.hasFailed()) {
    // The bias counts in steps of the sums, so `alpha` scales it too.
    SmallVector<float> steps = *n.input(4).getFloats();
    for (float &step : steps)
      step *= n.input(1).getFloats()->front() * n.getFloat("alpha", 1);
    Tensor scales = n.numbers(std::ssize(steps), n.getF32Type(),
                              llvm::to_vector_of<double>(steps));
    bool fitsInType =
        bias.rank() == 1 &&
        (steps.size() == 1 || bias.count() == std::ssize(steps)) &&
        *llvm::min_element(steps) > 0;
    reals.push_back(fitsInType
                        ? n.make<lw::DequantizeOp>(
                              n.getF32Type(),
                              bias.bitcast(readQuantizedType(
                                  n, bias.element(), scales, {n, nullptr}, 0)))
                        : bias.cast(n.getF32Type()) * scales);
  }
  Tensor result = n.convertAs("Gemm", reals);
  return n.input(7) ? quantize(n, result, 7, n.input(0).element()) : result;
}

Tensor multiplyToFloats(NodeBuilder &n) {
  Tensor sums = n.convertAs("MatMulInteger",
                            {n.input(0), n.input(1), n.input(4), n.input(5)});
  Tensor result = sums.cast(n.getF32Type()) * (n.input(2).cast(n.getF32Type()) *
                                               n.input(3).cast(n.getF32Type()));
  return (n.input(6) ? result + n.input(6).cast(n.getF32Type()) : result)
      .cast(n.input(2).element());
}

Tensor quantizeAndMultiply(NodeBuilder &n) {
  Tensor stored = n.convertAs("DynamicQuantizeLinear", n.input(0));
  if (n.hasFailed())
    return stored;
  Tensors parameters = std::exchange(n.laterOutputs, {});
  return n.convertAs("com.microsoft.MatMulIntegerToFloat",
                     {stored, n.input(1), parameters[0], n.input(2),
                      parameters[1], n.input(3), n.input(4)});
}

Tensor convertAsStandard(NodeBuilder &n) {
  return n.convertAs(n.getType().rsplit('.').second, n.inputs);
}

constexpr StringLiteral kUnary =
    "X X_scale! X_zero_point!? Y_scale! Y_zero_point!?";
constexpr StringLiteral kBinary = "A A_scale! A_zero_point!? B B_scale! "
                                  "B_zero_point!? C_scale! C_zero_point!?";

constexpr Operator kOperators[] = {
    {"com.microsoft.DequantizeLinear", convertAsStandard, Int,
     "x^ x_scale x_zero_point?^", "axis"},
    {"com.microsoft.DynamicQuantizeMatMul", quantizeAndMultiply, F32,
     "A B b_scale b_zero_point? bias?"},
    {"com.microsoft.MatMulIntegerToFloat", multiplyToFloats, Int,
     "A B a_scale b_scale a_zero_point? b_zero_point? bias?"},
    {"com.microsoft.QGemm", gemm, Int,
     "A a_scale! a_zero_point! B b_scale! b_zero_point! C? y_scale!? "
     "y_zero_point!?",
     "alpha transA transB"},
    {"com.microsoft.QLinearAdd", applyToReals<2>, Int, kBinary},
    {"com.microsoft.QLinearAveragePool", applyToReals<1>, Int, kUnary,
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode channels_last "
     "count_include_pad kernel_shape pads strides"},
    {"com.microsoft.QLinearConcat", concat, F32,
     "Y_scale! Y_zero_point! inputs*", "axis"},
    {"com.microsoft.QLinearGlobalAveragePool", applyToReals<1>, Int, kUnary,
     "channels_last"},
    {"com.microsoft.QLinearLeakyRelu", applyToReals<1>, Int, kUnary, "alpha"},
    {"com.microsoft.QLinearMul", applyToReals<2>, Int, kBinary},
    {"com.microsoft.QLinearSigmoid", applyToReals<1>, Int, kUnary},
    {"com.microsoft.QLinearSoftmax", applyToReals<1>, Int, kUnary,
     "axis opset"},
    {"com.microsoft.QLinearWhere", where, Bool,
     "condition X x_scale! x_zero_point! Y y_scale! y_zero_point! z_scale! "
     "z_zero_point!"},
    {"com.microsoft.QuantizeLinear", convertAsStandard, Float,
     "x y_scale y_zero_point?", "axis"},
};

} // namespace

ArrayRef<Operator> getQLinearOperators() { return kOperators; }

} // namespace lanewise::onnx
