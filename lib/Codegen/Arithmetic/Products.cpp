//===- Products.cpp - Rescaled products with a broadcast factor -----------===//

#include "Cone.h"
#include "Tail.h"

using namespace mlir;
using namespace lanewise;

/// Preparing the broadcast factor pays if it is used for this many times more
/// points than the other.
static constexpr int64_t minReuse = 4;
/// The factor times the multiplier is found with this many bits of fraction,
/// and kept with those that a 16-bit `mul_high` takes.
static constexpr int64_t foundBits = 22, keptBits = 15;

/// `op` on `x * factor` in 16 bits. The factor and the multiplier become one
/// slope, whose last bit is rounded up from `threshold` on. With `halved`, the
/// product loses its last bit early, which makes room for any two bytes.
static Value buildWithSlope(LaneBuilder &b, lwk::RescaleOp op, Value x,
                            Value factor, Interval xs, Interval factors,
                            int64_t threshold, bool halved) {
  int lostBits = halved ? 1 : 0;
  Value found = b.mulHigh(b.shl(factor, foundBits), op.getMultiplier(),
                          /*rounding=*/false);
  Value slope = b.shr(b.add(found, (1 << (foundBits - keptBits)) - threshold),
                      foundBits - keptBits);
  Value whole =
      b.shr(b.add(slope, 1 << (keptBits - 1 + lostBits)), keptBits + lostBits);
  // That leaves a fraction in [-1, 1), which is the low bits read as signed.
  Value fraction =
      b.resize(b.sub(slope, b.shl(whole, keptBits + lostBits)), 16);

  x = b.resize(x, 16);
  // Ties round away from zero, so a negative product has 1 subtracted below.
  Value sign = factors.low >= 0
                   ? x
                   : b.bitXor(b.resize(factor, 16),
                              xs.high < 0 ? b.get(x.getType(), -1) : x);
  Value low = b.mulHigh(x, fraction, /*rounding=*/true);
  Value high = b.mul(x, b.resize(whole, 16));
  Value sum = xs.high < 0 && !halved
                  ? b.add(b.add(low, high), b.signMask(sign))
                  : b.add(b.shr(b.add(low, b.signMask(sign)), lostBits), high);
  return b.shiftRound(sum, -*matchInteger(op.getExponent()) - lostBits);
}

/// The values of `x` for which `result` is used, where a comparison of `x`
/// chooses it, as in a PReLU.
static Interval getUsedRange(Value x, Value result, Ranges &ranges) {
  for (; result.hasOneUse() && result.user_begin()->getNumResults() == 1;
       result = result.user_begin()->getResult(0)) {
    auto select = dyn_cast<arith::SelectOp>(*result.user_begin());
    auto test =
        select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    if (test && select.getTrueValue() == result && test.getLhs() == x &&
        test.getPredicate() == arith::CmpIPredicate::slt)
      if (std::optional<int64_t> bound = matchInteger(test.getRhs());
          bound && *bound > ranges.get(x).low)
        return ranges.get(x) & Interval{INT32_MIN, *bound - 1};
  }
  return ranges.get(x);
}

static void rewriteProduct(Body &body, lwk::RescaleOp op) {
  auto product = op.getInput().getDefiningOp<arith::MulIOp>();
  std::optional<int64_t> exponent = matchInteger(op.getExponent());
  if (!product || !op.getType().isInteger(32) ||
      !matchInteger(op.getMultiplier()) || !exponent ||
      !Interval{-15, -2}.contains(*exponent))
    return;
  Value x = product.getLhs(), factor = product.getRhs();
  if (getReuse(x, op) > getReuse(factor, op))
    std::swap(x, factor);
  Interval xs = getUsedRange(x, op, body.ranges),
           factors = body.ranges.get(factor),
           centredBytes{-UINT8_MAX, UINT8_MAX};
  if (getReuse(factor, op) < minReuse * getReuse(x, op) ||
      !centredBytes.contains(xs) || !centredBytes.contains(factors))
    return;

  Column allXs = xs.fromMiddle(SIZE_MAX),
         allFactors = factors.fromMiddle(SIZE_MAX);
  std::vector<Column> inputs{repeat(allXs, 1, allFactors.size()),
                             repeat(allFactors, allXs.size(), 1)};
  std::optional<Tail> tail = Tail::follow(op, body.ranges);
  Interval distinct = tail ? tail->getDistinctSources() : unbounded;
  auto getResults = [&](Value value) {
    Column results = evaluate(value, {x, factor}, inputs);
    for (int64_t &result : results)
      result = std::clamp(result, distinct.low, distinct.high);
    return results;
  };
  Column expected = getResults(op);

  LaneBuilder b(op);
  int64_t reach =
      std::max(-xs.low, xs.high) * std::max(-factors.low, factors.high);
  // The slope's whole part may be rounded up, and the fraction adds to that.
  bool halved = (reach * std::abs(*matchInteger(op.getMultiplier())) >> 31) +
                    2 * UINT8_MAX >
                INT16_MAX;
  for (int64_t threshold : {64, 48, 80, 32, 96, 16, 112, 1, 128}) {
    Value candidate =
        buildWithSlope(b, op, x, factor, xs, factors, threshold, halved);
    if (getResults(candidate) == expected) {
      body.note("slope from a broadcast factor");
      return body.replace(op, b.resize(candidate, 32));
    }
  }
}

void lanewise::rewriteProducts(Body &body) { body.forEachOf(rewriteProduct); }
