//===- ConversionOps.cpp - Reference ops that change element types --------===//

#include "Evaluate.h"
#include "FixedPoint.h"

#include <cmath>

using namespace mlir;

namespace lanewise::reference {

static Exact roundToInteger(float value, lw::Rounding rounding) {
  switch (rounding) {
  case lw::Rounding::TiesAway:
    return toInteger(std::round(value));
  case lw::Rounding::TiesToEven:
    return toInteger(std::nearbyint(value));
  case lw::Rounding::TowardZero:
    return toInteger(std::trunc(value));
  }
  llvm_unreachable("every rounding is handled");
}

static void evaluate(lw::QuantizeOp op, const Tensor &x, Tensor &out) {
  lw::Rounding rounding = op.getRounding();
  fillCentered(out, [&](int64_t i) {
    return roundToInteger(x.real(i) / out.scale(i), rounding);
  });
}

static void evaluate(lw::DequantizeOp, const Tensor &x, Tensor &out) {
  fillReal(out, [&](int64_t i) { return x.real(i); });
}

static void evaluate(lw::RequantizeOp, const Tensor &x, Tensor &out) {
  fillCentered(out, [&](int64_t i) {
    return Multiplier::of(double(x.scale(i)) / out.scale(i))(x.centered(i));
  });
}

static void evaluate(lw::CastOp op, const Tensor &x, Tensor &out) {
  lw::Rounding rounding = op.getRounding();
  if (out.isBool())
    fillWrapped(out, [&](int64_t i) { return x.real(i) != 0; });
  else if (out.isFloat())
    fillReal(out, [&](int64_t i) { return x.real(i); });
  else if (x.isFloat())
    fillSaturated(
        out, [&](int64_t i) { return roundToInteger(x.real(i), rounding); });
  else
    fillInteger(out, op.getOverflow(), [&](int64_t i) { return x.stored(i); });
}

static void evaluate(lw::BitcastOp, const Tensor &x, Tensor &out) {
  out.bytes = x.bytes;
}

static void evaluate(lw::RescaleOp op, const Tensor &x, Tensor &out) {
  ArrayRef<int32_t> multipliers = op.getMultipliers(), shifts = op.getShifts();
  auto inputZero = int64_t(op.getInputZeroPoint());
  auto outputZero = int64_t(op.getOutputZeroPoint());
  bool doubleRound = op.getDoubleRound();
  fillSaturated(out, [&](int64_t i) {
    int shift = shifts[i % shifts.size()];
    Exact value = Exact(x.stored(i)) - inputZero;
    Exact sum =
        value * multipliers[i % multipliers.size()] + (Exact(1) << (shift - 1));
    if (doubleRound && shift > 31)
      sum += value >= 0 ? 1 << 30 : -(1 << 30);
    return Exact(outputZero) + (int64_t(sum) >> shift);
  });
}

static void lookUp(const Tensor &x, const Tensor &table, Tensor &out) {
  if (x.bits() == 16)
    return fillWrapped(out, [&](int64_t i) {
      int64_t piece = (x.stored(i) + 32768) >> 7;
      int64_t slope = table.stored(piece + 1) - table.stored(piece);
      return 128 * table.stored(piece) + slope * (x.stored(i) & 127);
    });
  for (int64_t i = 0; i < out.size(); ++i)
    out.copy(i, table, x.stored(i) + (x.element.isUnsigned ? 0 : 128));
}

static void chooseZeroPoints(const Tensor &low, const Tensor &high,
                             Tensor &out) {
  fillSaturated(out, [&](int64_t i) {
    double step = double(high.real(i) - low.real(i)) / 255;
    double below = low.real(i) / step, above = high.real(i) / step;
    bool fromLow = 128 + std::abs(below) < 127 + std::abs(above);
    return toInteger(std::round(fromLow ? -128 - below : 127 - above));
  });
}

bool evaluateConversion(Operation *op, Operands operands, Results results) {
  return dispatch<lw::QuantizeOp, lw::DequantizeOp, lw::RequantizeOp,
                  lw::CastOp, lw::BitcastOp, lw::RescaleOp>(
             op, [&](auto op) { evaluate(op, *operands[0], results[0]); }) ||
         dispatch<lw::ZeroPointOp>(op,
                                   [&](auto) {
                                     chooseZeroPoints(*operands[0],
                                                      *operands[1], results[0]);
                                   }) ||
         dispatch<lw::TableOp>(
             op, [&](auto) { lookUp(*operands[0], *operands[1], results[0]); });
}

} // namespace lanewise::reference
