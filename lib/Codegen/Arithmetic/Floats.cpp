//===- Floats.cpp - Quantizing without division, and contraction ----------===//

#include "Cone.h"
#include "Tail.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace lanewise;

/// How many floats on each side of a step are tried, and how many in all.
static constexpr int64_t neighbours = 3, maxProbes = 1 << 21;

static float asFloat(int64_t bits) {
  return std::bit_cast<float>(static_cast<int32_t>(bits));
}
static int64_t asBits(float x) { return std::bit_cast<int32_t>(x); }

namespace {
/// `lwk.round` of `x / scale`, which a tail then saturates.
struct Quantization {
  lwk::RoundOp op;
  Value x;
  Tail tail;
  Channels channels;
  Column scales;

  /// A float for each channel, from its scale.
  Value buildFromScale(LaneBuilder &b,
                       function_ref<float(double)> compute) const {
    Column values;
    for (int64_t scale : scales)
      values.push_back(asBits(compute(asFloat(scale))));
    return channels.build(b, values, b.getF32Type());
  }
};
} // namespace

static std::optional<Quantization> matchQuantization(lwk::RoundOp op,
                                                     Ranges &ranges) {
  auto division = op.getInput().getDefiningOp<arith::DivFOp>();
  if (!division || !division.getType().isF32())
    return std::nullopt;
  std::optional<Tail> tail = Tail::follow(op, ranges);
  std::optional<Cone> scale = Cone::of(division.getRhs(), {});
  if (!tail || !scale)
    return std::nullopt;
  Column scales = scale->evaluate(scale->getChannels(), {});
  // Within these bounds, every part of a reciprocal is a normal number.
  if (!llvm::all_of(scales, [](int64_t bits) {
        return asFloat(bits) > 0x1p-60F && asFloat(bits) < 0x1p60F;
      }))
    return std::nullopt;
  return Quantization{op, division.getLhs(), *tail, scale->getChannels(),
                      scales};
}

/// Whether `candidate` rounds as the division does, for all floats. Both are
/// odd and monotone. So it is enough to compare them on a few floats around
/// each step of the result, up to where the tail saturates.
static bool roundsAlike(Quantization &quantization, Value candidate) {
  Interval distinct = quantization.tail.getDistinctSources();
  int64_t steps = std::max(-distinct.low, distinct.high),
          run = 2 * neighbours + 1;
  if (steps < 1 ||
      steps * run * static_cast<int64_t>(quantization.scales.size()) >
          maxProbes)
    return false;
  Column probes;
  for (int64_t scale : quantization.scales)
    for (int64_t step = 0; step < steps; ++step)
      for (int64_t i = -neighbours; i <= neighbours; ++i)
        probes.push_back(asBits((step + 0.5) * asFloat(scale)) + i);
  Column expected = evaluate(quantization.op, quantization.x, {probes},
                             quantization.channels);
  for (size_t first = 0; first < probes.size(); first += run)
    if (int64_t step = first / run % steps;
        expected[first] != step || expected[first + run - 1] != step + 1)
      return false;
  return evaluate(candidate, quantization.x, {probes}, quantization.channels) ==
         expected;
}

static void rewriteQuantization(Body &body, lwk::RoundOp op) {
  std::optional<Quantization> match = matchQuantization(op, body.ranges);
  if (!match)
    return;
  LaneBuilder b(op);
  auto round = [&](Value x) -> Value {
    return lwk::RoundOp::create(b, op.getType(), op.getTies(), x);
  };
  auto timesReciprocal = [&](double numerator) {
    return b.mul(match->x, match->buildFromScale(b, [&](double scale) {
      return numerator / scale;
    }));
  };

  // Two roundings move a quotient of 16 bits by far less than a step.
  if (body.options.fast && getLaneWidth(match->tail.result) <= 16) {
    body.note("reciprocal");
    body.note("within one step");
    if (!match->tail.endsInByte())
      return body.replace(op, round(timesReciprocal(1)));
    constexpr unsigned bits = Tail::maxFractionBits;
    return body.replace(match->tail.result,
                        match->tail.buildFromFixedPoint(
                            b, round(timesReciprocal(1 << bits)), bits));
  }

  if (Value candidate = round(timesReciprocal(1));
      roundsAlike(*match, candidate)) {
    body.note("reciprocal");
    return body.replace(op, candidate);
  }
  // Other hosts may have no fused multiply-add.
  if (!body.options.neon)
    return;
  // Split the reciprocal into two positive terms. The sum is then monotone, and
  // an infinite x does not give NaN.
  auto leading = [](double scale) {
    float nearest = 1 / scale;
    return nearest * scale < 1 ? nearest : std::nextafter(nearest, 0.0F);
  };
  Value rest = b.mul(match->x, match->buildFromScale(b, [&](double scale) {
    return (1 - leading(scale) * scale) / scale;
  }));
  Value candidate = round(math::FmaOp::create(
      b, match->x, match->buildFromScale(b, leading), rest));
  if (roundsAlike(*match, candidate)) {
    body.note("two-term reciprocal");
    body.replace(op, candidate);
  }
}

/// Dividing by a power of two is multiplying by its reciprocal.
static void rewriteDivision(Body &body, arith::DivFOp op) {
  APFloat divisor(0.0), reciprocal(0.0);
  if (!matchPattern(op.getRhs(), m_ConstantFloat(&divisor)) ||
      !divisor.getExactInverse(&reciprocal))
    return;
  LaneBuilder b(op);
  body.replace(op, b.mul(op.getLhs(), reciprocal.convertToDouble()));
}

static void contract(Body &body, Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp>(op))
    return;
  for (unsigned side : {0, 1}) {
    auto product = op->getOperand(side).getDefiningOp<arith::MulFOp>();
    // A product that loops can hoist is better left apart.
    if (!product || !product->hasOneUse() ||
        getReuse(product, op) > getReuse(op->getResult(0), op))
      continue;
    LaneBuilder b(op);
    Value factor = product.getRhs(), addend = op->getOperand(1 - side);
    if (isa<arith::SubFOp>(op)) {
      Value &subtracted = side == 0 ? addend : factor;
      subtracted = b.neg(subtracted);
    }
    body.note("fused multiply-add");
    return body.replace(
        op->getResult(0),
        math::FmaOp::create(b, product.getLhs(), factor, addend));
  }
}

void lanewise::rewriteFloats(Body &body) {
  body.forEachOf(rewriteQuantization);
  body.forEachOf(rewriteDivision);
  if (body.options.fast && body.options.neon)
    body.forEach([&](Operation *op) { contract(body, op); });
}
