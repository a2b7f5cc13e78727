//===- Binary.cpp - Bodies of the elementwise ops of several operands -----===//

#include "Lowerings.h"

#include "lanewise/Dialect/LW/Attributes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::lw {
namespace {

/// The lw types of a binary op.
struct Types {
  explicit Types(Operation *op)
      : lhs(op->getOperand(0).getType()), rhs(op->getOperand(1).getType()),
        result(op->getResult(0).getType()) {}

  bool haveByteOperands() const {
    return getStorageBits(lhs) == 8 && getStorageBits(rhs) == 8;
  }

  Type lhs, rhs, result;
};

/// Two quantized operands on one scale, with room for their sum.
struct CommonScale {
  CommonScale(const Types &types, Scalar x, Scalar y, int shift)
      : scale(2.0 * std::max(getScale(types.lhs), getScale(types.rhs))),
        magnitude(std::max(getMagnitude(types.lhs), getMagnitude(types.rhs))
                  << shift),
        lhs(convert(x, types.lhs, shift)), rhs(convert(y, types.rhs, shift)) {}

  Scalar convert(Scalar stored, Type type, int shift) const {
    return rescale(center(stored, type) << shift, magnitude,
                   Multiplier::get(getScale(type) / scale))
        .value;
  }

  /// The common scale, before the operands are shifted left.
  double scale;
  /// Bounds the sum and the difference.
  int64_t magnitude;
  Scalar lhs, rhs;
};

} // namespace

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

/// The bits that a signed integer needs to hold any value of `type`.
static unsigned getSignedBits(Type type) {
  return getStorageBits(type) + (isUnsigned(type) ? 1 : 0);
}

static bool holds(Type type, Type other) {
  return getStorageMin(type) <= getStorageMin(other) &&
         getStorageMax(other) <= getStorageMax(type);
}

static Scalar addIntegers(const Types &types, Overflow overflow, Scalar x,
                          Scalar y, bool subtract) {
  bool direct = overflow == Overflow::Wrap || (holds(types.result, types.lhs) &&
                                               holds(types.result, types.rhs));
  unsigned exactBits =
      std::max(getSignedBits(types.lhs), getSignedBits(types.rhs)) + 1;
  unsigned bits = direct ? getStorageBits(types.result)
                         : std::min(llvm::bit_ceil(exactBits), 64U);
  x = widen(x, types.lhs, bits);
  y = widen(y, types.rhs, bits);

  bool inUnsigned = direct && isUnsigned(types.result);
  bool exact = exactBits <= bits && !(inUnsigned && subtract);
  Scalar sum = x;
  if (exact || overflow == Overflow::Wrap)
    sum = subtract ? x - y : x + y;
  else
    sum = subtract ? subSaturating(x, y, inUnsigned)
                   : addSaturating(x, y, inUnsigned);
  return direct ? sum : saturate(sum, types.result);
}

template <typename OpType>
static Scalar lowerAdditive(OpType op, Scalar x, Scalar y) {
  constexpr bool subtract = std::is_same_v<OpType, SubOp>;
  auto combine = [](Scalar a, Scalar b) { return subtract ? a - b : a + b; };
  Types types(op);
  if (isFloat(types.result))
    return combine(x, y);
  if (!isQuantized(types.result))
    return addIntegers(types, op.getOverflow(), x, y, subtract);

  if (op.getPowerOfTwo()) {
    auto align = [&](Scalar stored, Type type) {
      return shiftRightRounding(widen(stored, type),
                                getScaleExponent(types.result) -
                                    getScaleExponent(type));
    };
    x = align(x, types.lhs);
    return saturate(combine(x, align(y, types.rhs)), types.result);
  }
  int shift = types.haveByteOperands() ? 20 : 15;
  CommonScale common(types, x, y, shift);
  double ratio =
      common.scale / std::ldexp(double{getScale(types.result)}, shift);
  return store(rescale(combine(common.lhs, common.rhs), common.magnitude,
                       Multiplier::get(ratio)),
               types.result);
}

static Scalar multiplyIntegers(const Types &types, Overflow overflow, Scalar x,
                               Scalar y) {
  bool oneUnsigned = isUnsigned(types.lhs) != isUnsigned(types.rhs);
  unsigned exactBits = getSignedBits(types.lhs) + getSignedBits(types.rhs) -
                       (oneUnsigned ? 1 : 0);
  unsigned bits = overflow == Overflow::Wrap
                      ? getStorageBits(types.result)
                      : std::min(llvm::bit_ceil(exactBits), 64U);
  x = widen(x, types.lhs, bits);
  y = widen(y, types.rhs, bits);
  if (overflow == Overflow::Wrap)
    return x * y;
  if (exactBits <= bits)
    return saturate(x * y, types.result);

  // Detect overflow without a wider integer. A product from 2^63 to 2^64 wraps
  // to the wrong sign, and an estimate in f64 finds the larger ones.
  Type f64 = x.getBuilder().getF64Type();
  Scalar wrapped = x * y, estimate = x.toFloat(f64);
  estimate = estimate * y.toFloat(f64);
  Scalar negative = less(estimate, 0), flipped = negative ^ less(wrapped, 0);
  Scalar overflows = flipped | greater(absolute(estimate), 0x1.8p63);
  Scalar end = select(negative, INT64_MIN, x.like(INT64_MAX));
  return saturate(select(overflows, end, wrapped), types.result);
}

/// Rescales the product of two centered values. The product saturates to 32
/// bits first.
static Steps rescaleProduct(Scalar x, Scalar y, int64_t magnitude,
                            double ratio) {
  Scalar product = x;
  if (magnitude <= INT32_MAX) {
    product = x * y;
  } else {
    x = x.toInteger(64);
    product = saturateTo32(x * y.toInteger(64));
  }
  return rescale(product, magnitude, Multiplier::get(ratio));
}

static Steps multiplyQuantized(const Types &types, Scalar x, Scalar y,
                               bool f64Ratio = false) {
  float lhs = getScale(types.lhs), rhs = getScale(types.rhs),
        to = getScale(types.result);
  return rescaleProduct(x, y, getMagnitude(types.lhs) * getMagnitude(types.rhs),
                        f64Ratio ? double{lhs} * rhs / to : lhs * rhs / to);
}

static Scalar lowerMul(MulOp op, Scalar x, Scalar y) {
  Types types(op);
  if (isFloat(types.result))
    return x * y;
  if (!isQuantized(types.result))
    return multiplyIntegers(types, op.getOverflow(), x, y);
  x = center(x, types.lhs);
  return store(multiplyQuantized(types, x, center(y, types.rhs),
                                 op->hasAttr(f64RatioAttrName)),
               types.result);
}

static Scalar lowerSquaredDifference(SquaredDifferenceOp op, Scalar x,
                                     Scalar y) {
  Types types(op);
  if (!isQuantized(types.result)) {
    Scalar difference = x - y;
    return difference * difference;
  }
  int shift = types.haveByteOperands() ? 7 : 0;
  CommonScale common(types, x, y, shift);
  Scalar difference = common.lhs - common.rhs;
  // Each operand may have been rounded up by half a step.
  int64_t magnitude = common.magnitude + 1;
  return store(
      rescaleProduct(difference, difference, magnitude * magnitude,
                     common.scale * common.scale /
                         std::ldexp(double{getScale(types.result)}, 2 * shift)),
      types.result);
}

static Scalar lowerPRelu(PReluOp op, Scalar x, Scalar y) {
  Types types(op);
  if (!isQuantized(types.result)) {
    if (isUnsigned(types.result))
      return x;
    Scalar scaled = x * y;
    return select(less(x, 0), scaled, x);
  }
  x = center(x, types.lhs);
  bool f64Ratio = op->hasAttr(f64RatioAttrName);
  float from = getScale(types.lhs), to = getScale(types.result);
  Steps positive =
      rescale(x, getMagnitude(types.lhs),
              Multiplier::get(f64Ratio ? double{from} / to : from / to));
  Steps negative = multiplyQuantized(types, x, center(y, types.rhs), f64Ratio);
  // For bytes, narrow each side before the select. Each is then a whole
  // fixed-point op, which can be replaced by a cheaper sequence.
  if (getStorageBits(types.result) == 8) {
    Scalar below = store(negative, types.result);
    return select(less(x, 0), below, store(positive, types.result));
  }
  return store({select(less(x, 0), negative.value, positive.value),
                positive.large || negative.large},
               types.result);
}

//===----------------------------------------------------------------------===//
// Quotients and powers
//===----------------------------------------------------------------------===//

/// Rounds toward zero. The divisor is neither 0 nor a signed -1.
static Scalar divideSafely(Scalar x, Scalar y, bool inUnsigned) {
  Value dividend = x.getValue(), divisor = y.getValue();
  if (x.getBits() == 64 || matchPattern(divisor, m_Constant()))
    return inUnsigned ? x.emit<arith::DivUIOp>(dividend, divisor)
                      : x.emit<arith::DivSIOp>(dividend, divisor);
  // Divide in floats, since vector units have no integer division. This is done
  // here and not in `lw-select-neon`, so that every target gains. A float with
  // more bits than the integers never rounds their quotient up to a whole
  // number.
  Builder &builder = x.getBuilder();
  Type type = x.getBits() == 32 ? builder.getF64Type() : builder.getF32Type();
  Scalar real = x.toFloat(type, inUnsigned);
  Value quotient = (real / y.toFloat(type, inUnsigned)).getValue();
  return inUnsigned ? x.emit<arith::FPToUIOp>(x.getType(), quotient)
                    : x.emit<arith::FPToSIOp>(x.getType(), quotient);
}

static Scalar divideIntegers(Scalar x, Scalar y, bool inUnsigned, bool floor) {
  Scalar byZero = equal(y, 0);
  if (inUnsigned)
    return select(byZero, 0, divideSafely(x, select(byZero, 1, y), true));
  // Division by 0 is defined to give 0. So for 0 and -1, where `arith` may
  // trap, the quotient is the product.
  Scalar special = byZero | equal(y, -1);
  Scalar divisor = select(special, 1, y);
  Scalar quotient = divideSafely(x, divisor, false);
  if (floor) {
    Scalar remainder = x - quotient * divisor;
    Scalar inexact = notEqual(remainder, 0);
    Scalar roundedUp = inexact & less(remainder ^ divisor, 0);
    quotient = quotient + roundedUp.toInteger(x.getBits());
  }
  return select(special, x * y, quotient);
}

static Scalar divideQuantized(const Types &types, Scalar x, Scalar y) {
  x = center(x, types.lhs);
  y = center(y, types.rhs);
  Scalar negated = -x;
  x = select(less(y, 0), negated, x);
  Scalar divisor = maximum(absolute(y), 1);

  Scalar zeros = countLeadingZeros(divisor);
  Scalar headroom = countLeadingZeros(x ^ (x >> 31)) - 1;
  Scalar inverse = reciprocal(divisor << (zeros - 1));
  auto [mantissa, exponent] = Multiplier::get(
      getScale(types.lhs) / (getScale(types.rhs) * getScale(types.result)));
  Scalar scaled = multiplyHigh(multiplyHigh(x << headroom, inverse), mantissa);
  Scalar shift = maximum(headroom - zeros + (31 - exponent), 0);
  Scalar rounded = shiftRightRounding(scaled, minimum(shift, 31));
  rounded = select(greater(shift, 31), 0, rounded);
  Scalar beyondAnyEnd = x << 16;
  return store({select(equal(y, 0), beyondAnyEnd, rounded), /*large=*/true},
               types.result);
}

static Scalar lowerDiv(DivOp op, Scalar x, Scalar y) {
  if (isQuantized(op.getType()))
    return divideQuantized(Types(op), x, y);
  if (x.isFloat())
    return x / y;
  return divideIntegers(x, y, isUnsigned(op.getType()), /*floor=*/false);
}

static Scalar lowerFloorDiv(FloorDivOp op, Scalar x, Scalar y) {
  if (!x.isFloat())
    return divideIntegers(x, y, isUnsigned(op.getType()), /*floor=*/true);
  // Divide in f64. In the operands' type, a quotient just below a whole number
  // could round up to it.
  Type f64 = x.getBuilder().getF64Type();
  Scalar dividend = x.toF32().toFloat(f64);
  Scalar quotient = dividend / y.toF32().toFloat(f64);
  return quotient.apply<math::FloorOp>().toF32().toFloat(x.getType());
}

static Scalar lowerRem(RemOp, Scalar x, Scalar y) {
  return x.emit<arith::RemFOp>(x.getValue(), y.getValue());
}

static Scalar raiseInteger(Scalar x, Scalar y, bool inUnsigned) {
  Scalar power = x.like(1), square = x;
  for (unsigned bit = 0; bit < x.getBits(); ++bit) {
    Scalar product = power * square;
    power = select(equal((y >> bit) & 1, 0), power, product);
    square = square * square;
  }
  if (inUnsigned)
    return power;
  // The powers of 1 and -1 depend only on the exponent's lowest bit.
  Scalar negative = less(y, 0);
  return select(negative & notEqual(absolute(x), 1), 0, power);
}

static Scalar lowerPow(PowOp op, Scalar x, Scalar y) {
  if (!x.isFloat())
    return raiseInteger(x, y, isUnsigned(op.getType()));
  Scalar base = x.toF32(), exponent = y.toF32();
  APFloat constant(0.0F);
  bool known = matchPattern(exponent.getValue(), m_ConstantFloat(&constant));
  // Exported models spell squares, cubes and roots as powers.
  if (known && constant.isExactlyValue(2))
    return x * x;
  if (known && constant.isExactlyValue(3))
    return (base * base * base).toFloat(x.getType());
  if (known && abs(constant).isExactlyValue(0.5)) {
    // Unlike sqrt, pow ignores the sign of zero and of infinity.
    Scalar root = absolute(base.apply<math::SqrtOp>());
    root = select(equal(base, -HUGE_VAL), HUGE_VAL, root);
    return (constant.isNegative() ? root.like(1) / root : root)
        .toFloat(x.getType());
  }
  return base.emit<math::PowFOp>(base.getValue(), exponent.getValue())
      .toFloat(x.getType());
}

//===----------------------------------------------------------------------===//
// Order and bits
//===----------------------------------------------------------------------===//

static Scalar lowerMin(MinOp op, Scalar x, Scalar y) {
  return minimum(x, y, isUnsigned(op.getType()));
}

static Scalar lowerMax(MaxOp op, Scalar x, Scalar y) {
  return maximum(x, y, isUnsigned(op.getType()));
}

static Scalar lowerCompare(CompareOp op, Scalar x, Scalar y) {
  Types types(op);
  auto toComparable = [&](Scalar stored, Type type) {
    if (!isQuantized(type))
      return isBool(type) ? storeBool(loadBool(stored)) : stored;
    if (!types.haveByteOperands())
      return dequantize(stored, type);
    return rescale(center(stored, type) << 8, getMagnitude(type) << 8,
                   Multiplier::get(getScale(type)))
        .value;
  };
  x = toComparable(x, types.lhs);
  y = toComparable(y, types.rhs);
  bool inUnsigned = !isQuantized(types.lhs) && isUnsigned(types.lhs);
  switch (op.getPredicate()) {
  case Predicate::Eq:
    return storeBool(equal(x, y));
  case Predicate::Ne:
    return storeBool(notEqual(x, y));
  case Predicate::Lt:
    return storeBool(less(x, y, inUnsigned));
  case Predicate::Le:
    return storeBool(lessOrEqual(x, y, inUnsigned));
  case Predicate::Gt:
    return storeBool(less(y, x, inUnsigned));
  case Predicate::Ge:
    return storeBool(lessOrEqual(y, x, inUnsigned));
  }
  llvm_unreachable("unknown predicate");
}

static Scalar lowerSelect(SelectOp, Scalar condition, Scalar x, Scalar y) {
  return select(loadBool(condition), x, y);
}

template <typename OpType, typename BitwiseOp>
static Scalar lowerBitwise(OpType op, Scalar x, Scalar y) {
  if (!isBool(op.getType()))
    return x.emit<BitwiseOp>(x.getValue(), y.getValue());
  x = loadBool(x);
  return storeBool(x.emit<BitwiseOp>(x.getValue(), loadBool(y).getValue()));
}

/// Shifts by an unsigned count of any size. `arith`'s shifts give poison from
/// the width on.
template <typename ShiftOp>
static Scalar shift(Scalar x, Scalar count) {
  Scalar limited = minimum(count, x.getBits() - 1, /*isUnsigned=*/true);
  Scalar shifted = x.emit<ShiftOp>(x.getValue(), limited.getValue());
  if (std::is_same_v<ShiftOp, arith::ShRSIOp>)
    return shifted;
  return select(notEqual(count, limited), 0, shifted);
}

static Scalar lowerShiftLeft(ShiftLeftOp, Scalar x, Scalar y) {
  return shift<arith::ShLIOp>(x, y);
}

static Scalar lowerShiftRight(ShiftRightOp op, Scalar x, Scalar y) {
  auto *shiftRight =
      isUnsigned(op.getType()) ? shift<arith::ShRUIOp> : shift<arith::ShRSIOp>;
  Scalar shifted = shiftRight(x, y);
  if (!op.getRound())
    return shifted;
  Scalar half = shiftRight(x, y - 1) & 1;
  return shifted + select(equal(y, 0), 0, half);
}

void addBinaryLowerings(Lowerings &lowerings) {
  lowerings.add(lowerAdditive<AddOp>);
  lowerings.add(lowerAdditive<SubOp>);
  lowerings.add(lowerMul);
  lowerings.add(lowerSquaredDifference);
  lowerings.add(lowerPRelu);
  lowerings.add(lowerDiv);
  lowerings.add(lowerFloorDiv);
  lowerings.add(lowerRem);
  lowerings.add(lowerPow);
  lowerings.add(lowerMin);
  lowerings.add(lowerMax);
  lowerings.add(lowerCompare);
  lowerings.add(lowerSelect);
  lowerings.add(lowerBitwise<AndOp, arith::AndIOp>);
  lowerings.add(lowerBitwise<OrOp, arith::OrIOp>);
  lowerings.add(lowerBitwise<XorOp, arith::XOrIOp>);
  lowerings.add(lowerShiftLeft);
  lowerings.add(lowerShiftRight);
}

} // namespace lanewise::lw
