//===- QuantizationOps.cpp - ONNX's quantize and dequantize ---------------===//

#include "Quantization.h"

using namespace mlir;

namespace lanewise::onnx {

static bool isValidScale(float scale) {
  return scale > 0 && std::isfinite(scale);
}

static bool isZero(float scale) { return scale == 0; }

Type readQuantizedType(NodeBuilder &n, Type storage, Tensor scale,
                       Tensor zeroPoint, int64_t axis) {
  SmallVector<float> scales =
      scale ? scale.getFloats().value_or(SmallVector<float>())
            : SmallVector<float>{1};
  Shape zeroPoints = zeroPoint.getIntegers().value_or(Shape{0});
  llvm::transform(scales, scales.begin(), lw::getStandInScale);
  if (scales.size() == 1)
    scales.resize(zeroPoints.size(), scales.front());
  if (zeroPoints.size() == 1)
    zeroPoints.resize(scales.size(), zeroPoints.front());

  if (!lw::isPlainInteger(storage) || lw::getStorageBits(storage) > 32)
    n.fail(llvm::formatv("{0} cannot hold quantized values", storage));
  else if (zeroPoint && zeroPoint.element() != storage)
    n.fail(llvm::formatv("a zero point of {0} does not suit values of {1}",
                         zeroPoint.element(), storage));
  else if (scales.empty() || scales.size() != zeroPoints.size())
    n.fail("needs as many float scales as zero points");
  else if (const auto *wrong = llvm::find_if_not(scales, isValidScale);
           wrong != scales.end())
    n.fail(llvm::formatv("scale {0:e} is not finite", *wrong));
  else if (scales.size() > 1 &&
           (axis < 0 || std::max(scale.rank(), zeroPoint.rank()) > 1))
    n.refuse("only weights may have several scales or zero points, one for "
             "each output channel");
  return n.hasFailed()
             ? storage
             : lw::getQuantizedType(storage, scales, zeroPoints, axis);
}

Tensor roundToStorage(Tensor quotient, Tensor zeroPoint, Type storage) {
  lw::GraphBuilder &builder = quotient.getBuilder();
  Tensor rounded =
      quotient.cast(builder.getI32Type(), lw::Rounding::TiesToEven);
  return builder.make<lw::AddOp>(storage, rounded, zeroPoint,
                                 lw::Overflow::Saturate);
}

namespace {

/// The second and third inputs of QuantizeLinear and DequantizeLinear.
class Parameters {
public:
  explicit Parameters(NodeBuilder &n)
      : n(n), scale(n.input(1)), zeroPoint(n.input(2)) {
    blockSize = n.getInt("block_size", 0);
    if (blockSize != 0 || scale.count() != 1)
      axis = n.resolveAxis(n.getInt("axis", 1), n.input(0).rank());
    if (blockSize < 0 || !lw::isFloat(scale.element()))
      n.refuse(
          "it needs float scales, and a 'block_size' that is not negative");
    else if (blockSize == 0 && scale.count() != 1 &&
             (scale.rank() != 1 ||
              !n.requireEqual(scale.extent(0), n.input(0).extent(axis))))
      n.fail("needs one scale, or one for each index of axis " + Twine(axis));
  }

  /// Whether a quantized type can hold these parameters. It cannot hold blocks,
  /// values that are not constants, or scales that are not positive and finite.
  bool fitInType() const {
    std::optional<SmallVector<float>> scales = scale.getFloats();
    return blockSize == 0 && scales && !scales->empty() &&
           llvm::all_of(*scales, isValidScale) &&
           (!zeroPoint || zeroPoint.getIntegers());
  }
  Type getType(Type storage) const {
    return readQuantizedType(n, storage, scale, zeroPoint, axis);
  }

  /// Replaces each scale of 0 by 1, and returns the first input with its zero
  /// point in those channels. The real values stay 0, and the scales now fit a
  /// type, so the layer can stay in integers.
  Tensor clearDeadChannels() {
    Tensor x = n.input(0);
    if (blockSize != 0 || (zeroPoint && zeroPoint.element() != x.element()) ||
        llvm::none_of(scale.getFloats().value_or(SmallVector<float>()), isZero))
      return x;
    SmallVector<float> scales = *scale.getFloats();
    Tensor isDead = n.integers(
        scale.shape(), n.getI1Type(),
        llvm::to_vector_of<int64_t>(llvm::map_range(scales, isZero)));
    llvm::replace(scales, 0.0F, 1.0F);
    scale = n.numbers(scale.shape(), scale.element(),
                      llvm::to_vector_of<double>(scales));
    return spread(isDead).select(zeroPoint ? spread(zeroPoint) : x.scalar(0),
                                 x);
  }

  bool hasBlocks() const { return blockSize != 0; }
  Tensor dequantizeBlocks(Tensor x) const {
    return lw::dequantizeBlocks(x, scale, zeroPoint, axis, blockSize);
  }

  /// These broadcast against the first input.
  Tensor getScale() const { return spread(scale); }
  Tensor getZeroPoint() const {
    return zeroPoint ? spread(zeroPoint) : n.integers({}, n.getI32Type(), 0);
  }

private:
  Tensor spread(Tensor values) const {
    Tensor x = n.input(0);
    if (blockSize == 0)
      return values.count() == 1 ? values.reshape({})
                                 : values.alongAxis(axis, x.rank());
    Sizes blocks = x.sizes();
    if (!n.hasFailed())
      blocks[axis] = llvm::divideCeilSigned(x.dim(axis), blockSize);
    if (values.sizes() != blocks || x.dim(axis) > lw::kMaxExpandedElements)
      return n.fail("needs a scale and a zero point for each block");
    return values.gather(
        axis, llvm::map_to_vector(llvm::seq(x.dim(axis)),
                                  [&](int64_t i) { return i / blockSize; }));
  }

  NodeBuilder &n;
  Tensor scale, zeroPoint;
  int64_t axis = 0, blockSize;
};

Tensor quantizeLinear(NodeBuilder &n) {
  Parameters parameters(n);
  Type usual = n.input(2) ? n.input(2).element()
                          : n.getIntegerType(8, /*isSigned=*/false);
  Type storage = n.getElementType("output_dtype", usual);
  Type precision = n.getElementType("precision", n.input(1).element());
  if (!lw::isFloat(precision) || !lw::isPlainInteger(storage))
    return n.fail("QuantizeLinear divides floats, and makes integers");
  Tensor x = n.input(0).cast(precision);
  if (!precision.isF32() || !parameters.fitInType())
    return roundToStorage(x / parameters.getScale().cast(precision),
                          parameters.getZeroPoint(), storage);
  return n
      .make<lw::QuantizeOp>(parameters.getType(storage), x,
                            lw::Rounding::TiesToEven)
      .bitcast(storage);
}

Tensor dequantizeLinear(NodeBuilder &n) {
  Parameters parameters(n);
  Tensor x = parameters.clearDeadChannels();
  Type result = n.getElementType("output_dtype", n.input(1).element());
  if (parameters.fitInType())
    return n.make<lw::DequantizeOp>(result,
                                    x.bitcast(parameters.getType(x.element())));
  if (parameters.hasBlocks())
    return parameters.dequantizeBlocks(x).cast(result);
  Tensor centered = n.make<lw::SubOp>(
      n.getI32Type(), x, parameters.getZeroPoint(), lw::Overflow::Wrap);
  return (centered.cast(n.getF32Type()) *
          parameters.getScale().cast(n.getF32Type()))
      .cast(result);
}

Tensor dynamicQuantizeLinear(NodeBuilder &n) {
  Tensor x = n.input(0);
  Type storage = n.getIntegerType(8, /*isSigned=*/false);
  Shape axes = getAxisRange(0, x.rank());
  Tensor min =
      x.reduce(lw::ReduceKind::Min, axes).reshape({}).clamp(std::nullopt, 0);
  Tensor max =
      x.reduce(lw::ReduceKind::Max, axes).reshape({}).clamp(0, std::nullopt);
  Tensor scale = max.compare(lw::Predicate::Eq, min)
                     .select(x.scalar(1), (max - min) / 255);
  Tensor zeroPoint =
      (min / scale).apply<lw::NegOp>().cast(storage, lw::Rounding::TiesToEven);
  n.laterOutputs = {scale, zeroPoint};
  return roundToStorage(x / scale, zeroPoint, storage);
}

constexpr Operator kOperators[] = {
    {"DequantizeLinear", dequantizeLinear, Int, "x^ x_scale x_zero_point?^",
     "axis block_size output_dtype",
     "per tensor, axis or block; constants may have 2 or 4 bits"},
    {"DynamicQuantizeLinear", dynamicQuantizeLinear, F32, "x"},
    // `saturate` concerns 8-bit floats alone.
    {"QuantizeLinear", quantizeLinear, kNumber, "x y_scale y_zero_point?",
     "axis block_size output_dtype precision saturate",
     "per tensor, axis or block"},
};

} // namespace

ArrayRef<Operator> getQuantizationOperators() { return kOperators; }

} // namespace lanewise::onnx
