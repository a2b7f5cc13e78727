//===- FixedPoint.cpp - LiteRT's fixed-point functions, as lw ops ---------===//

#include "FixedPoint.h"

#include "lanewise/Quant/FixedPoint.h"
#include "lanewise/Quant/Tables.h"

using namespace mlir;

namespace lanewise::tflite {

using lw::Predicate;

static int countBits(Tensor x) { return int(lw::getStorageBits(x.element())); }

/// A constant that is given for 32 bits, rounded to the width of `like`.
static Tensor getFraction(Tensor like, int32_t wide) {
  return like.scalar(
      double(fixed::shiftRightRounding(wide, 32 - countBits(like))));
}

static Tensor getOne(Tensor like) {
  return like.scalar(double(lw::getStorageMax(like.element())));
}

static Tensor addSaturating(Tensor x, Tensor y) {
  return x.apply<lw::AddOp>(y, lw::Overflow::Saturate);
}

static Tensor shiftLeftSaturating(Tensor x, int count) {
  return x.apply<lw::MulOp>(x.scalar(std::ldexp(1, count)),
                            lw::Overflow::Saturate);
}

static Tensor shiftRight(Tensor x, int count, bool rounds = false) {
  return x.apply<lw::ShiftRightOp>(x.scalar(count), rounds);
}

Tensor multiplyWide(Tensor x, Tensor y) {
  lw::GraphBuilder &builder = x.getBuilder();
  return builder.make<lw::MulOp>(builder.getIntegerType(2 * countBits(x)), x, y,
                                 lw::Overflow::Wrap);
}

/// H: the high half of twice the product, rounded.
static Tensor multiplyHigh(Tensor x, Tensor y) {
  return x.getBuilder().make<lw::RescaleOp>(
      x.element(), multiplyWide(x, y), ArrayRef<int32_t>{1},
      ArrayRef<int32_t>{countBits(x) - 1});
}

Tensor shiftRightRounding(Tensor x, int count) {
  return shiftRight(addSaturating(x, shiftRight(x, countBits(x) - 1)), count,
                    /*rounds=*/true);
}

Tensor rescale(Tensor x, ArrayRef<float> ratios, Type storage,
               int64_t zeroPoint) {
  lw::GraphBuilder &builder = x.getBuilder();
  if (llvm::all_equal(ratios))
    ratios = ratios.take_front();
  if (ratios.empty() ||
      !llvm::all_of(ratios, [](float ratio) { return std::isnormal(ratio); }))
    return builder.fail("its scales are too far apart");
  Tensor scaled = x.bitcast(lw::getQuantizedType(
      x.element(), ratios, Shape(ratios.size(), 0), x.rank() - 1));
  return builder
      .make<lw::RequantizeOp>(lw::getQuantizedType(storage, 1.0F, zeroPoint),
                              scaled)
      .bitcast(storage);
}

/// `2 / (1 + x)` for `x` from 0 to 1, with 2 integer bits: the steps of RECIP.
static Tensor invertHalfSum(Tensor x) {
  Tensor half = shiftRight(x, 1) + getFraction(x, 1 << 30);
  Tensor guess = getFraction(x, 1515870810) +
                 multiplyHigh(half, getFraction(x, -1010580540));
  for ([[maybe_unused]] int step : llvm::seq(3))
    guess = guess + shiftLeftSaturating(
                        multiplyHigh(guess, getFraction(x, 1 << 29) -
                                                multiplyHigh(half, guess)),
                        2);
  return guess;
}

/// EXP in 16 bits, for a negative `x`.
static Tensor computeExponential(Tensor x, int integerBits) {
  int quarter = 1 << (13 - integerBits);
  Tensor rest = x.apply<lw::AndOp>(x.scalar(quarter - 1)) - quarter;
  Tensor y = rest * std::ldexp(1, integerBits) + (1 << 12);
  Tensor square = multiplyHigh(y, y);
  Tensor higher = shiftRight(multiplyHigh(square, square), 2, /*rounds=*/true) +
                  multiplyHigh(square, y);
  Tensor series =
      y +
      shiftRightRounding(
          multiplyHigh(higher, getFraction(x, fixed::kOneThird)) + square, 1);
  Tensor centre = getFraction(x, fixed::kExpOfMinusEighth);
  Tensor result = addSaturating(centre, multiplyHigh(centre, series)),
         quarters = rest - x;
  for (auto [bit, factor] : llvm::enumerate(
           ArrayRef(fixed::kExpFactors).take_front(integerBits + 2)))
    result = quarters.apply<lw::AndOp>(x.scalar(quarter << bit))
                 .compare(Predicate::Eq, x.scalar(0))
                 .select(result, multiplyHigh(result, getFraction(x, factor)));
  if (integerBits <= 5)
    return result;
  return x.compare(Predicate::Lt, x.scalar(-128 * quarter))
      .select(x.scalar(0), result);
}

static Tensor negateMagnitude(Tensor x) {
  return x.apply<lw::MinOp>(x.scalar(0) - x);
}

Tensor computeLogistic(Tensor x, int integerBits) {
  Tensor upper = shiftLeftSaturating(
      invertHalfSum(computeExponential(negateMagnitude(x), integerBits)), 1);
  return exceeds(x, 0).select(
      upper, isNegative(x).select(getOne(x) - upper, x.scalar(1 << 14)));
}

Tensor computeTanh(Tensor x, int integerBits) {
  // tanh needs the exponential of 2x. Reading `x` with one more integer bit
  // doubles it.
  Tensor upper = shiftLeftSaturating(
      invertHalfSum(computeExponential(negateMagnitude(x), integerBits + 1)) -
          (1 << 13),
      2);
  return exceeds(x, 0).select(upper,
                              isNegative(x).select(x.scalar(0) - upper, x));
}

/// By how much a positive `i32` can shift left.
static Tensor measureHeadroom(Tensor x) {
  Tensor count = x.scalar(0);
  for (int step : {16, 8, 4, 2, 1})
    count =
        exceeds(x.apply<lw::ShiftLeftOp>(count), std::ldexp(1, 31 - step) - 1)
            .select(count, count + step);
  return count;
}

/// `ln x` for `x >= 1`, from 19 fraction bits to 26.
static Tensor computeLogarithm(Tensor x) {
  auto times = [](Tensor a, int32_t b) { return multiplyHigh(a, a.scalar(b)); };
  constexpr int32_t rootOfHalf = 1518500250, fourthRootOfHalf = 1805811301,
                    logOfTwo = 1488522236;
  // `x` is `r` times an odd power of the fourth root of 2, where `r` is near
  // that root's inverse.
  Tensor room = measureHeadroom(x),
         moreRoom = measureHeadroom(times(x, rootOfHalf));
  Tensor shifted = exceeds(moreRoom - room, 0)
                       .select(getOne(x), x.apply<lw::ShiftLeftOp>(moreRoom));
  Tensor r =
      shiftLeftSaturating(times(x.apply<lw::ShiftLeftOp>(room), rootOfHalf), 1)
          .apply<lw::MinOp>(shifted);
  Tensor power = ((x.scalar(11) - room) * 4 + 1)
                     .apply<lw::MaxOp>((x.scalar(12) - moreRoom) * 4 - 1) *
                 (1 << 23);

  // A rational function gives the logarithm of the rest.
  Tensor p = shiftRight(r.cast(x.getBuilder().getI64Type()) + fourthRootOfHalf,
                        1, /*rounds=*/true)
                 .cast(x.element());
  Tensor q = (r - fourthRootOfHalf) * 2, square = multiplyHigh(q, q);
  Tensor numerator =
      multiplyHigh(q, r) + times(multiplyHigh(q, square), 117049297);
  Tensor excess = multiplyHigh(p, q + 1057819769 + times(square, 127690142)) +
                  times(q, 638450708);
  Tensor rest = multiplyHigh(shiftRightRounding(numerator, 6),
                             shiftLeftSaturating(invertHalfSum(excess), 1));
  return shiftLeftSaturating(times(power, logOfTwo) + rest, 1);
}

Tensor computeLogSoftmax(Tensor x) {
  lw::GraphBuilder &builder = x.getBuilder();
  Type wide = builder.getI32Type(), storage = lw::getPlainType(x.element()),
       byte = builder.getIntegerType(8, /*isSigned=*/false);
  float scale = lw::getScale(x.element());
  Shape exponentials, differences;
  for (int32_t exponential : fixed::tabulateSoftmaxExponential(scale, 1))
    exponentials.push_back(fixed::shiftRightRounding(exponential, 12));
  llvm::append_range(differences, fixed::tabulateSoftmaxDifference(scale, 1));
  // Distances beyond the table's end give the lowest result.
  differences.resize(256, INT32_MIN);

  Tensor stored = x.bitcast(storage);
  Tensor distance = builder.make<lw::SubOp>(
      byte, stored.reduce(lw::ReduceKind::Max, x.rank() - 1), stored,
      lw::Overflow::Wrap);
  auto lookUp = [&](ArrayRef<int64_t> table) {
    return builder.make<lw::TableOp>(wide, distance,
                                     builder.integers(256, wide, table));
  };
  Tensor logarithm = computeLogarithm(
      lookUp(exponentials).reduce(lw::ReduceKind::Sum, x.rank() - 1));
  Tensor steps = shiftRightRounding(
      lookUp(differences).apply<lw::SubOp>(logarithm, lw::Overflow::Saturate),
      22);
  return builder.make<lw::AddOp>(
      storage, steps, steps.scalar(double(lw::getStorageMax(storage))),
      lw::Overflow::Saturate);
}

} // namespace lanewise::tflite
