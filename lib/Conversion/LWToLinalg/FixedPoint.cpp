//===- FixedPoint.cpp - Quantized arithmetic in scalar bodies -------------===//

#include "FixedPoint.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::lw {

fixed::Quantization getQuantization(Type type) {
  return {getScale(type), static_cast<int32_t>(getZeroPoint(type)),
          static_cast<int32_t>(getStorageMin(type)),
          static_cast<int32_t>(getStorageMax(type))};
}

Scalar widen(Scalar stored, Type type, unsigned bits) {
  return stored.toInteger(bits, isUnsigned(type));
}

Scalar center(Scalar stored, Type type, Operand zeroPoint) {
  if (stored.getBits() == 32)
    return subSaturating(stored, zeroPoint);
  return widen(stored, type) - zeroPoint;
}

Scalar center(Scalar stored, Type type) {
  return center(stored, type, getZeroPoint(type));
}

Scalar saturate(Scalar value, Type type) {
  unsigned bits = getStorageBits(type);
  bool toUnsigned = isUnsigned(type);
  if (isQuantized(type) &&
      static_cast<uint64_t>(getStorageMax(type) - getStorageMin(type)) !=
          llvm::maxUIntN(bits))
    value = clamp(value, getStorageMin(type), getStorageMax(type));
  if (bits < value.getBits())
    return value.emit<lwk::NarrowOp>(getStorageType(type), value.getValue(),
                                     toUnsigned);
  return (toUnsigned ? maximum(value, 0) : value).toInteger(bits);
}

Scalar saturateTo32(Scalar value) {
  return saturate(value, value.getBuilder().getI32Type());
}

template <typename OpType>
static Scalar emitSaturating(Scalar a, Scalar b, bool isUnsigned) {
  if (matchPattern(b.getValue(), m_Zero()))
    return a;
  return a.emit<OpType>(a.getValue(), b.getValue(), isUnsigned);
}

Scalar addSaturating(Scalar a, Operand b, bool isUnsigned) {
  return emitSaturating<lwk::AddSatOp>(a, a.like(b), isUnsigned);
}

Scalar subSaturating(Scalar a, Operand b, bool isUnsigned) {
  return emitSaturating<lwk::SubSatOp>(a, a.like(b), isUnsigned);
}

Scalar shiftLeftSaturating(Scalar value, Operand count) {
  Scalar wide = value.toInteger(64);
  return saturateTo32(wide << value.like(count).toInteger(64));
}

Scalar multiplyHigh(Scalar a, Operand b) {
  return a.emit<lwk::MulHighOp>(a.getValue(), a.like(b).getValue(),
                                /*rounding=*/true);
}

Scalar shiftRightNearest(Scalar value, Operand count) {
  return value.emit<lwk::ShiftRoundOp>(value.getValue(),
                                       value.like(count).getValue());
}

Scalar shiftRightRounding(Scalar value, Operand count) {
  Scalar shift = value.like(count);
  Scalar nudged = value + (value >> (value.getBits() - 1));
  return shiftRightNearest(select(equal(shift, 0), value, nudged), shift);
}

Scalar reciprocal(Scalar value) {
  // Newton's method from 48/17 - 32/17 * value, with two integer bits.
  auto twice = [](Scalar a) { return addSaturating(a, a); };
  Scalar estimate = multiplyHigh(value, -1010580540) + 1515870810;
  for (int step = 0; step < 3; ++step) {
    Scalar product = multiplyHigh(value, estimate);
    Scalar error = value.like(1 << 29) - product;
    estimate = estimate + twice(twice(multiplyHigh(estimate, error)));
  }
  return twice(estimate);
}

std::pair<Scalar, Scalar> inverseSquareRoot(Scalar x) {
  Scalar trivial = less(x, 2);
  x = maximum(x, 2);
  // Scales by a power of 4 into [2^27, 2^29). Below 0, that shifts right.
  Scalar pairs = ((countLeadingZeros(x) - 1) >> 1) - 1;
  Scalar quartered = x >> 2, raised = x << (maximum(pairs, 0) * 2);
  Scalar half =
      shiftRightNearest(select(less(pairs, 0), quartered, raised) >> 1, 1);

  // Newton's method from 1, with three integer bits.
  Scalar estimate = x.like(1 << 28);
  for (int step = 0; step < 5; ++step) {
    Scalar cube = shiftLeftSaturating(
        multiplyHigh(multiplyHigh(estimate, estimate), estimate), 6);
    Scalar threeHalves = multiplyHigh(estimate, 3 << 27);
    estimate = shiftLeftSaturating(threeHalves - multiplyHigh(half, cube), 3);
  }
  constexpr int32_t kHalfSqrt2 = 1518500250;
  Scalar exponent = pairs - 11;
  Scalar mantissa = multiplyHigh(estimate, kHalfSqrt2);
  mantissa = select(trivial, INT32_MAX, mantissa << maximum(exponent, 0));
  return {mantissa, select(trivial, 0, minimum(exponent, 0))};
}

Scalar store(Steps steps, Type type, Operand zeroPoint) {
  if (steps.large || getStorageBits(type) == 32)
    return saturate(addSaturating(steps.value, zeroPoint), type);
  return saturate(steps.value + zeroPoint, type);
}

Scalar store(Steps steps, Type type) {
  return store(steps, type, getZeroPoint(type));
}

Steps rescale(Scalar value, int64_t magnitude, Operand mantissa,
              Operand exponent, int maxExponent) {
  double reach = std::ldexp(static_cast<double>(magnitude), maxExponent);
  Scalar multiplier = value.like(mantissa), shift = value.like(exponent);
  if (maxExponent > 0 && reach > INT32_MAX) {
    // The left shift of lwk.rescale wraps.
    value = shiftLeftSaturating(value, maximum(shift, 0));
    shift = minimum(shift, 0);
  }
  return {value.emit<lwk::RescaleOp>(lwk::RescaleRounding::Double,
                                     value.getValue(), multiplier.getValue(),
                                     shift.getValue()),
          maxExponent >= 0 && reach > INT32_MAX - UINT16_MAX};
}

Steps rescale(Scalar value, int64_t magnitude, Multiplier multiplier) {
  if (multiplier == Multiplier::get(1))
    return {value, magnitude > INT32_MAX - UINT16_MAX};
  return rescale(value, magnitude, multiplier.mantissa, multiplier.exponent,
                 multiplier.exponent);
}

Scalar rescaleOnce(Scalar value, Operand multiplier, Scalar shift) {
  Scalar exponent = (shift.like(31) - shift).toInteger(value.getBits());
  return value.emit<lwk::RescaleOp>(
      lwk::RescaleRounding::Single, value.getValue(),
      value.like(multiplier).toInteger(value.getBits()).getValue(),
      exponent.getValue());
}

Steps roundToInteger(Scalar value, Rounding rounding) {
  if (rounding == Rounding::TowardZero)
    value = value.apply<math::TruncOp>();
  return {value.emit<lwk::RoundOp>(value.getBuilder().getI32Type(),
                                   rounding == Rounding::TiesAway
                                       ? lwk::Ties::Away
                                       : lwk::Ties::Even,
                                   value.getValue()),
          /*large=*/true};
}

Scalar roundToInteger64(Scalar x, Rounding rounding) {
  if (rounding == Rounding::TiesAway)
    x = x.apply<math::RoundOp>();
  else if (rounding == Rounding::TiesToEven)
    x = x.apply<math::RoundEvenOp>();
  constexpr float kLargest = 0x1.fffffep62F;
  Scalar inRange = clamp(select(isNaN(x), 0, x), -0x1p63, kLargest);
  Scalar integer =
      x.emit<arith::FPToSIOp>(x.getBuilder().getI64Type(), inRange.getValue());
  return select(greater(x, kLargest), INT64_MAX, integer);
}

Scalar storeRounded(Scalar steps, Rounding rounding, Type type,
                    Operand zeroPoint) {
  if (getStorageBits(type) < 32)
    return store(roundToInteger(steps, rounding), type, zeroPoint);
  Scalar zero =
      steps.like(steps.getBuilder().get(getStorageType(type), zeroPoint));
  if (matchPattern(zero.getValue(), m_Zero()))
    return saturate(roundToInteger(steps, rounding).value, type);
  // A value may be up to 2^32 steps from the zero point.
  return saturate(
      addSaturating(roundToInteger64(steps, rounding), zero.toInteger(64)),
      type);
}

Scalar dequantize(Scalar stored, Type type) {
  return center(stored, type).toF32() * getScale(type);
}

Scalar quantize(Scalar real, Type type) {
  return storeRounded(real / getScale(type), Rounding::TiesAway, type,
                      getZeroPoint(type));
}

Scalar lookUp(Scalar index, ArrayRef<int32_t> table, unsigned bits) {
  Type type = index.getBuilder().getIntegerType(bits);
  auto entries = llvm::map_to_vector(table, [&](int32_t entry) {
    return APInt(32, entry, /*isSigned=*/true).trunc(bits);
  });
  return index.emit<lwk::LookupOp>(
      type, index.getValue(),
      DenseElementsAttr::get(RankedTensorType::get(std::ssize(table), type),
                             entries));
}

std::pair<Scalar, Scalar> lookUpSegment(Scalar index, ArrayRef<int32_t> begins,
                                        ArrayRef<int32_t> rises) {
  // Pack both into one table, because a second lookup costs more than
  // unpacking.
  fixed::Table segments;
  for (auto [begin, rise] : llvm::zip_equal(begins, rises))
    segments.push_back(static_cast<int32_t>(static_cast<uint32_t>(rise) << 16 |
                                            (begin & UINT16_MAX)));
  Scalar segment = lookUp(index, segments, 32);
  return {segment.toInteger(16), (segment >> 16).toInteger(16)};
}

Scalar interpolate(Scalar position, ArrayRef<int32_t> table, bool isUnsigned,
                   bool hasSignedPosition) {
  fixed::Table begins(table.begin(), std::prev(table.end())), rises;
  for (auto [begin, end] : llvm::zip(table, table.drop_front()))
    rises.push_back(end - begin);
  // The index is read as unsigned, so the negative half comes last.
  if (hasSignedPosition)
    for (fixed::Table *halves : {&begins, &rises})
      std::ranges::rotate(*halves, halves->begin() + std::ssize(*halves) / 2);
  Builder &builder = position.getBuilder();
  position = position.toInteger(16);
  auto [begin, rise] = lookUpSegment(
      position.like(builder.shr(position, 7, /*isUnsigned=*/true)), begins,
      rises);
  Scalar fraction = position & 127;
  if (llvm::all_of(rises, llvm::isInt<16>)) {
    Scalar part = multiplyHigh(rise, fraction << 8);
    // The sum never saturates, but a saturating add can merge with the product
    // into one instruction.
    return (isUnsigned ? begin + part : begin.like(builder.addSat(begin, part)))
        .toInteger(32, isUnsigned);
  }
  Scalar end = (begin + rise).toInteger(32, isUnsigned);
  begin = begin.toInteger(32, isUnsigned);
  return begin + shiftRightNearest((end - begin) * fraction.toInteger(32), 7);
}

} // namespace lanewise::lw
