//===- DynamicRange.cpp - Layers with float data and quantized weights ----===//

#include "DynamicRange.h"

using namespace mlir;

namespace lanewise::tflite {

namespace {
struct Quantized {
  /// The quantized values, with the zero point already subtracted.
  Tensor values;
  Tensor scales;
};
} // namespace

static Tensor roundTo(Type type, Tensor x) {
  return x.cast(type, lw::Rounding::TiesAway);
}

static Quantized quantizeAroundZero(Node &n, Tensor x, ArrayRef<int64_t> axes) {
  Tensor reach = x.apply<lw::AbsOp>().reduce(lw::ReduceKind::Max, axes);
  reach = reach.compare(lw::Predicate::Eq, x.scalar(0))
              .select(x.scalar(INT8_MAX), reach);
  Tensor scaled = x * (x.scalar(INT8_MAX) / reach);
  return {roundTo(n.getI8Type(), scaled.clamp(-INT8_MAX, std::nullopt)),
          reach / INT8_MAX};
}

static Quantized quantizeWithZeroPoint(Node &n, Tensor x,
                                       ArrayRef<int64_t> axes) {
  Tensor low = x.reduce(lw::ReduceKind::Min, axes).clamp(std::nullopt, 0);
  Tensor high = x.reduce(lw::ReduceKind::Max, axes).clamp(0, std::nullopt);
  Tensor scales = low.compare(lw::Predicate::Eq, high)
                      .select(x.scalar(1), (high - low) / UINT8_MAX);
  Tensor zeroPoints = n.make<lw::ZeroPointOp>(n.getI8Type(), low, high);
  Tensor steps = roundTo(n.getI16Type(), x * (x.scalar(1) / scales));
  Tensor stored = n.make<lw::AddOp>(n.getI8Type(), steps, zeroPoints,
                                    lw::Overflow::Saturate);
  return {
      n.make<lw::SubOp>(n.getI16Type(), stored, zeroPoints, lw::Overflow::Wrap),
      scales};
}

Tensor getDynamicWeights(Node &n, int64_t axis, unsigned input) {
  Type element = n.inputs[input].element();
  if (lw::isFloat(element))
    return n.inputs[input];
  if (!lw::isQuantized(element) || lw::getStorageBits(element) != 8)
    return n.fail(
        "beside floats, its weights must be quantized, with 8 bits or fewer");
  if (lw::getQuantizedAxis(element).value_or(axis) != axis)
    return n.fail("its weights need one scale, or one for each index of axis " +
                  Twine(axis));
  if (llvm::any_of(llvm::seq(std::ssize(n.fileScales[input])), [&](int64_t i) {
        return lw::getZeroPoint(element, i) != 0;
      }))
    return n.fail("beside floats, its weights must have zero point 0");
  return n.inputs[input].bitcast(n.getI8Type());
}

Tensor getDynamicScales(Node &n, unsigned input) {
  return n.numbers(std::ssize(n.fileScales[input]), n.getF32Type(),
                   llvm::to_vector_of<double>(n.fileScales[input]));
}

Tensor
multiplyDynamically(Node &n, Tensor x, Tensor weights, Tensor bias,
                    DynamicRange kind,
                    function_ref<Tensor(Type, Tensor, Tensor)> multiply) {
  if (n.hasFailed() || !x.element().isF32())
    return n.fail("its data must be f32, as its result is");
  bool hasBlocks = lw::isFloat(weights.element());
  auto axes = llvm::to_vector(
      llvm::seq(std::max<int64_t>(kind.firstSharedAxis, 0), x.rank()));
  auto [values, scales] = kind.hasZeroPoint || hasBlocks
                              ? quantizeWithZeroPoint(n, x, axes)
                              : quantizeAroundZero(n, x, axes);
  Tensor result;
  if (hasBlocks) {
    result = multiply(x.element(), values.cast(x.element()), weights) * scales;
  } else {
    Tensor sums = multiply(n.getI32Type(), values, weights).cast(x.element());
    Tensor ofWeights =
        kind.weightScales ? kind.weightScales : getDynamicScales(n);
    result = kind.scalesTwice ? sums * ofWeights * scales
                              : sums * (ofWeights * scales);
  }
  if (bias && bias.size() != result.dim(-1))
    return n.fail("its bias needs one value for each output channel");
  return bias ? result + bias : result;
}

} // namespace lanewise::tflite
