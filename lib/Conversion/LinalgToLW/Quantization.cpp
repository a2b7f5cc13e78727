//===- Quantization.cpp - Bodies that quantize, dequantize or rescale -----===//
//
// Each of these is several scalar ops, which are matched together.
//
//===----------------------------------------------------------------------===//

#include "BodyRaiser.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

namespace lanewise::from_linalg {

/// Takes one bound from above and one from below.
Clamped BodyRaiser::peelBounds(Value scalar) {
  Clamped clamped{scalar};
  while (Operation *bound = clamped.inner.getDefiningOp()) {
    bool isLow = isa<arith::MaximumFOp, arith::MaxSIOp>(bound);
    if (!isLow && !isa<arith::MinimumFOp, arith::MinSIOp>(bound))
      break;
    Value variable = bound->getOperand(0), limit = bound->getOperand(1);
    if (getSplat(variable))
      std::swap(variable, limit);
    std::optional<double> number = getNumber(limit);
    double &end = isLow ? clamped.low : clamped.high;
    if (!number || !std::isinf(end) || *number < clamped.low ||
        *number > clamped.high)
      break;
    end = *number;
    clamped.inner = variable;
  }
  return clamped;
}

template <typename Op>
Numbers BodyRaiser::peelOffset(Value &scalar) {
  auto sum = scalar.getDefiningOp<Op>();
  std::optional<Numbers> offset = sum ? getNumbers(sum.getRhs()) : std::nullopt;
  if (!offset)
    return {{0}};
  scalar = sum.getLhs();
  return *offset;
}

Tensor BodyRaiser::raiseNarrow(Value wide) {
  Operation *extension = wide.getDefiningOp();
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(extension) ||
      extension->getOperand(0).getType().isInteger(1))
    return raise(wide);
  Value narrow = extension->getOperand(0);
  if (isa<arith::ExtSIOp>(extension))
    return raise(narrow);
  return raise(narrow).bitcast(builder.getIntegerType(
      narrow.getType().getIntOrFloatBitWidth(), /*isSigned=*/false));
}

static bool holds(Type storage, double number) {
  return number == std::trunc(number) &&
         number >= double(lw::getStorageMin(storage)) &&
         number <= double(lw::getStorageMax(storage));
}

/// Null unless the parameters make a type.
static Type makeQuantizedType(Type storage, Numbers scales,
                              Numbers zeroPoints) {
  size_t count = std::max(scales.values.size(), zeroPoints.values.size());
  int64_t axis = scales.values.size() > 1 ? scales.axis : zeroPoints.axis;
  if (!lw::isPlainInteger(storage) || lw::getStorageBits(storage) > 32 ||
      (zeroPoints.values.size() > 1 && zeroPoints.axis != axis) ||
      !llvm::all_of(
          scales.values,
          [](double s) { return s > 0 && std::isnormal(float(s)); }) ||
      !llvm::all_of(zeroPoints.values,
                    [&](double z) { return holds(storage, z); }))
    return nullptr;
  scales.values.resize(count, scales.values[0]);
  zeroPoints.values.resize(count, zeroPoints.values[0]);
  return lw::getQuantizedType(storage, llvm::to_vector_of<float>(scales.values),
                              llvm::to_vector_of<int64_t>(zeroPoints.values),
                              axis);
}

/// `sitofp(ext(x) - zeroPoint) * scale`.
Tensor BodyRaiser::raiseDequantize(arith::MulFOp product) {
  Value steps = product.getLhs(), scale = product.getRhs();
  if (scale.getDefiningOp<arith::SIToFPOp>())
    std::swap(steps, scale);
  auto conversion = steps.getDefiningOp<arith::SIToFPOp>();
  std::optional<Numbers> scales = conversion ? getNumbers(scale) : std::nullopt;
  if (!scales || !product.getType().isF32())
    return {};
  Value wide = conversion.getIn();
  Numbers zeroPoints = peelOffset<arith::SubIOp>(wide);
  Tensor stored = raiseNarrow(wide);
  // The difference must not wrap.
  if (!stored || (wide != conversion.getIn() &&
                  lw::getStorageBits(stored.element()) ==
                      wide.getType().getIntOrFloatBitWidth()))
    return {};
  Type type = makeQuantizedType(stored.element(), *scales, zeroPoints);
  if (!type || (lw::getQuantizedAxis(type) && stored.shape() != shape))
    return {};
  return builder.make<lw::DequantizeOp>(product.getType(),
                                        stored.bitcast(type));
}

/// Limits stored values to bounds that lie inside their type.
static Tensor narrow(Tensor stored, const Clamped &clamped) {
  Type type = stored.element();
  if (!stored || (clamped.low == double(lw::getStorageMin(type)) &&
                  clamped.high == double(lw::getStorageMax(type))))
    return stored;
  return stored.clamp(clamped.low, clamped.high);
}

/// `fptosi(clamp(roundeven(x / scale) + zeroPoint))`.
Tensor BodyRaiser::raiseQuantize(Operation *conversion) {
  Type result = conversion->getResult(0).getType();
  unsigned bits = result.getIntOrFloatBitWidth();
  if (bits != 8 && bits != 16)
    return refuse();
  Type storage = isa<arith::FPToUIOp>(conversion)
                     ? builder.getIntegerType(bits, /*isSigned=*/false)
                     : result;
  Clamped clamped = peelBounds(conversion->getOperand(0));
  Numbers zeroPoint = peelOffset<arith::AddFOp>(clamped.inner), scale{{1}};
  auto rounding = clamped.inner.getDefiningOp<math::RoundEvenOp>();
  if (!rounding || !rounding.getType().isF32() ||
      !holds(storage, clamped.low) || !holds(storage, clamped.high))
    return refuse();
  Value real = rounding.getOperand();
  if (Numbers divisor = peelOffset<arith::DivFOp>(real);
      real != rounding.getOperand())
    scale = divisor;
  Type type = makeQuantizedType(storage, scale, zeroPoint);
  if (!type)
    return refuse();
  Tensor x = raise(real).broadcast(shape);
  return narrow(builder.make<lw::QuantizeOp>(type, x, lw::Rounding::TiesToEven)
                    .bitcast(storage),
                clamped)
      .bitcast(result);
}

/// `clamp(apply_scale(ext(x) - zeroPoint, multiplier, shift) + zeroPoint)`, as
/// the signed type `to`.
Tensor BodyRaiser::raiseRescale(Value scaled, Type to) {
  Clamped clamped = peelBounds(scaled);
  Numbers after = peelOffset<arith::AddIOp>(clamped.inner);
  auto scaling = clamped.inner.getDefiningOp<tosa::ApplyScaleOp>();
  if (clamped.inner == scaled && to == scaled.getType())
    clamped = {scaled, INT32_MIN, INT32_MAX};
  if (!scaling || !scaled.getType().isInteger(32) || after.values.size() != 1 ||
      !holds(to, after.values[0]) || !holds(to, clamped.low) ||
      !holds(to, clamped.high))
    return {};
  auto multipliers = getNumbers(scaling.getMultiplier()),
       shifts = getNumbers(scaling.getShift());
  auto isByChannel = [&](const std::optional<Numbers> &numbers) {
    return numbers && (numbers->values.size() == 1 ||
                       numbers->axis == std::ssize(shape) - 1);
  };
  if (!isByChannel(multipliers) || !isByChannel(shifts))
    return {};
  size_t count = std::max(multipliers->values.size(), shifts->values.size());
  multipliers->values.resize(count, multipliers->values[0]);
  shifts->values.resize(count, shifts->values[0]);

  Value wide = scaling.getValue();
  Numbers before = peelOffset<arith::SubIOp>(wide);
  Tensor x = raiseNarrow(wide);
  if (!x || before.values.size() != 1 ||
      !holds(x.element(), before.values[0]) ||
      lw::getStorageBits(x.element()) > 16) {
    x = raise(scaling.getValue());
    before = {{0}};
  }
  return narrow(
      builder.make<lw::RescaleOp>(
          to, x.broadcast(shape),
          llvm::to_vector_of<int32_t>(multipliers->values),
          llvm::to_vector_of<int32_t>(shifts->values),
          int64_t(before.values[0]), int64_t(after.values[0]),
          scaling.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND),
      clamped);
}

} // namespace lanewise::from_linalg
