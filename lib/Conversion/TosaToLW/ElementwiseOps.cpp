//===- ElementwiseOps.cpp - TOSA's arithmetic, logic and conversions ------===//

#include "Operators.h"

using namespace mlir;
using lanewise::lw::Predicate;

namespace lanewise::from_tosa {
namespace {

template <typename Op>
Tensor unary(OpConverter &c) {
  return c.operands[0].apply<Op>();
}

template <typename Op>
Tensor binary(OpConverter &c) {
  return c.operands[0].apply<Op>(c.operands[1]);
}

template <Predicate predicate>
Tensor compare(OpConverter &c) {
  return c.operands[0].compare(predicate, c.operands[1]);
}

Tensor add(OpConverter &c) { return c.operands[0] + c.operands[1]; }
Tensor sub(OpConverter &c) { return c.operands[0] - c.operands[1]; }
Tensor identity(OpConverter &c) { return c.operands[0]; }
Tensor select(OpConverter &c) {
  return c.operands[0].select(c.operands[1], c.operands[2]);
}

Tensor mul(OpConverter &c) {
  Tensor x = c.operands[0], y = c.operands[1];
  if (lw::isFloat(x.element()))
    return x * y;
  int64_t shift = c.getConstant(2, "shift").front();
  if (shift == 0)
    return c.make<lw::MulOp>(c.resultElement, x, y, lw::Overflow::Wrap);
  Tensor product = c.make<lw::MulOp>(c.getI64Type(), x, y, lw::Overflow::Wrap);
  return product
      .apply<lw::ShiftRightOp>(product.scalar(double(shift)), /*round=*/true)
      .cast(c.resultElement);
}

Tensor negate(OpConverter &c) {
  Tensor x = c.operands[0];
  if (lw::isFloat(x.element()))
    return x.apply<lw::NegOp>();
  int64_t offset = c.getZeroPoint(1) + c.getZeroPoint(2);
  Type type = offset == 0 ? x.element() : c.getI16Type();
  return c.make<lw::SubOp>(c.resultElement, c.integers({}, type, offset), x,
                           lw::Overflow::Saturate);
}

template <typename Op>
Tensor extremum(OpConverter &c) {
  Tensor x = c.operands[0], y = c.operands[1], result = x.apply<Op>(y);
  return c.ignoresNaN() ? x.isNaN().select(y, y.isNaN().select(x, result))
                        : result;
}

Tensor clamp(OpConverter &c) {
  auto op = c.as<tosa::ClampOp>();
  Tensor x = c.operands[0];
  if (lw::isFloat(x.element())) {
    double min = cast<FloatAttr>(op.getMinVal()).getValueAsDouble();
    Tensor result =
        x.clamp(min, cast<FloatAttr>(op.getMaxVal()).getValueAsDouble());
    return c.ignoresNaN() ? x.isNaN().select(x.scalar(min), result) : result;
  }
  auto get = [&](Attribute bound) {
    return APSInt(cast<IntegerAttr>(bound).getValue(),
                  lw::isUnsigned(x.element()))
        .getExtValue();
  };
  int64_t min = get(op.getMinVal()), max = get(op.getMaxVal());
  if (lw::getStorageBits(x.element()) < 64)
    return x.clamp(double(min), double(max));
  return x.apply<lw::MaxOp>(c.integers({}, x.element(), min))
      .apply<lw::MinOp>(c.integers({}, x.element(), max));
}

Tensor arithmeticRightShift(OpConverter &c) {
  return c.operands[0].apply<lw::ShiftRightOp>(
      c.operands[1], c.as<tosa::ArithmeticRightShiftOp>().getRound());
}

Tensor shiftRightLogically(Tensor x, Tensor count) {
  Tensor sign =
      x.getBuilder().integers({}, x.element(), lw::getStorageMin(x.element()));
  Tensor signCopies =
      sign.apply<lw::ShiftRightOp>(count).apply<lw::ShiftLeftOp>(x.scalar(1));
  return x.apply<lw::ShiftRightOp>(count).apply<lw::AndOp>(
      signCopies.apply<lw::NotOp>());
}

Tensor logicalRightShift(OpConverter &c) {
  return shiftRightLogically(c.operands[0], c.operands[1]);
}

/// A binary search for the highest bit.
Tensor countLeadingZeros(OpConverter &c) {
  Tensor x = c.operands[0], rest = x;
  unsigned bits = lw::getStorageBits(x.element());
  Tensor zeros = x.scalar(bits);
  for (unsigned step = bits / 2; step > 0; step /= 2) {
    Tensor high = shiftRightLogically(rest, x.scalar(step));
    Tensor hasHigh = high.compare(Predicate::Ne, x.scalar(0));
    zeros = hasHigh.select(zeros - step, zeros);
    rest = hasHigh.select(high, rest);
  }
  return zeros - rest;
}

Tensor convertType(OpConverter &c) {
  bool rounds = lw::isFloat(c.operands[0].element()) &&
                lw::isPlainInteger(c.resultElement);
  return c.operands[0].cast(c.resultElement, rounds ? lw::Rounding::TiesToEven
                                                    : lw::Rounding::TowardZero);
}

Tensor table(OpConverter &c) {
  return c.make<lw::TableOp>(c.resultElement, c.operands[0], c.operands[1]);
}

/// How `tosa.rescale` reads one side's signless integers.
struct RescaledSide {
  RescaledSide(OpConverter &c, Type stored, bool isUnsigned,
               unsigned zeroPointOperand) {
    unsigned bits = lw::getStorageBits(stored);
    type = isUnsigned ? c.getIntegerType(bits, /*isSigned=*/false)
                      : c.getIntegerType(bits);
    APInt pattern = APInt(64, c.getZeroPoint(zeroPointOperand)).trunc(bits);
    zeroPoint =
        isUnsigned ? int64_t(pattern.getZExtValue()) : pattern.getSExtValue();
  }

  Type type;
  int64_t zeroPoint;
};

Tensor rescale(OpConverter &c) {
  auto op = c.as<tosa::RescaleOp>();
  auto multipliers =
      llvm::to_vector_of<int32_t>(c.getConstant(1, "multiplier"));
  auto shifts = llvm::to_vector_of<int32_t>(c.getConstant(2, "shift"));
  RescaledSide from(c, c.operands[0].element(), op.getInputUnsigned(), 3);
  RescaledSide to(c, c.resultElement, op.getOutputUnsigned(), 4);
  // INEXACT_ROUND allows the single rounding.
  return c
      .make<lw::RescaleOp>(to.type, c.operands[0].bitcast(from.type),
                           multipliers, shifts, from.zeroPoint, to.zeroPoint,
                           op.getRoundingMode() ==
                               tosa::RoundingMode::DOUBLE_ROUND)
      .bitcast(c.resultElement);
}

constexpr Operator kOperators[] = {
    {"abs", unary<lw::AbsOp>, kNumber},
    {"add", add, kNumber},
    {"arithmetic_right_shift", arithmeticRightShift, Int},
    {"bitwise_and", binary<lw::AndOp>, Int},
    {"bitwise_not", unary<lw::NotOp>, Int},
    {"bitwise_or", binary<lw::OrOp>, Int},
    {"bitwise_xor", binary<lw::XorOp>, Int},
    {"cast", convertType, kPlain},
    {"ceil", unary<lw::CeilOp>, Float},
    {"clamp", clamp, kNumber},
    {"clz", countLeadingZeros, Int},
    {"cos", unary<lw::CosOp>, Float},
    {"equal", compare<Predicate::Eq>, kPlain},
    {"erf", unary<lw::ErfOp>, Float},
    {"exp", unary<lw::ExpOp>, Float},
    {"floor", unary<lw::FloorOp>, Float},
    {"greater", compare<Predicate::Gt>, kNumber},
    {"greater_equal", compare<Predicate::Ge>, kNumber},
    {"identity", identity, kPlain},
    {"intdiv", binary<lw::DivOp>, Int},
    {"log", unary<lw::LogOp>, Float},
    {"logical_and", binary<lw::AndOp>, Bool},
    {"logical_left_shift", binary<lw::ShiftLeftOp>, Int},
    {"logical_not", unary<lw::NotOp>, Bool},
    {"logical_or", binary<lw::OrOp>, Bool},
    {"logical_right_shift", logicalRightShift, Int},
    {"logical_xor", binary<lw::XorOp>, Bool},
    {"maximum", extremum<lw::MaxOp>, kNumber},
    {"minimum", extremum<lw::MinOp>, kNumber},
    {"mul", mul, kNumber, "constant `shift`"},
    {"negate", negate, kNumber},
    {"pow", binary<lw::PowOp>, Float},
    {"reciprocal", unary<lw::ReciprocalOp>, Float},
    {"rescale", rescale, Int, "constant `multiplier` and `shift`"},
    {"rsqrt", unary<lw::RsqrtOp>, Float},
    {"select", select, kPlain},
    {"sigmoid", unary<lw::SigmoidOp>, Float},
    {"sin", unary<lw::SinOp>, Float},
    {"sub", sub, kNumber},
    {"table", table, Int},
    {"tanh", unary<lw::TanhOp>, Float},
};

} // namespace

ArrayRef<Operator> getElementwiseOperators() { return kOperators; }

} // namespace lanewise::from_tosa
