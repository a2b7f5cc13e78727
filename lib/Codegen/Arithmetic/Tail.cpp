//===- Tail.cpp - The offset, clamp and narrowing that end an op ----------===//

#include "Tail.h"

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Dialect/Kernel/ScalarSemantics.h"

using namespace mlir;
using namespace lanewise;

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Adds `op`, the one user of the tail's result, if it keeps the tail's form.
static bool extend(Tail &tail, Operation *op) {
  if (op->getNumResults() != 1 || op->getOperand(0) != tail.result ||
      op->getBlock() != tail.result.getParentBlock() ||
      !op->getResult(0).getType().isInteger())
    return false;
  unsigned from = getLaneWidth(tail.result),
           to = getLaneWidth(op->getResult(0));
  auto holds = [&](unsigned width, bool isUnsigned) {
    return (width < 64 || !isUnsigned) &&
           getTypeRange(width, isUnsigned).contains(tail.limits);
  };
  auto clampTo = [&](Interval bounds) {
    tail.limits = {std::clamp(tail.limits.low, bounds.low, bounds.high),
                   std::clamp(tail.limits.high, bounds.low, bounds.high)};
    return true;
  };
  if (isa<arith::TruncIOp>(op))
    return holds(to, false) || holds(to, true);
  bool readsUnsigned = isa<arith::ExtUIOp, arith::MinUIOp, arith::MaxUIOp>(op);
  if (!holds(from, readsUnsigned))
    return false;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return true;
  if (auto narrow = dyn_cast<lwk::NarrowOp>(op))
    return clampTo(getTypeRange(to, narrow.getIsUnsigned()));

  std::optional<int64_t> constant = op->getNumOperands() == 2
                                        ? matchInteger(op->getOperand(1))
                                        : std::nullopt;
  if (!constant)
    return false;
  int64_t c =
      readsUnsigned ? lwk::scalar::asUnsigned(*constant, from) : *constant;
  if (isa<arith::MinSIOp, arith::MinUIOp>(op))
    return clampTo({INT64_MIN, c});
  if (isa<arith::MaxSIOp, arith::MaxUIOp>(op))
    return clampTo({c, INT64_MAX});

  auto saturating = dyn_cast<lwk::AddSatOp>(op);
  if ((saturating ? saturating.getIsUnsigned()
                  : !isa<arith::AddIOp, arith::SubIOp>(op)) ||
      !unbounded.contains(c) || !unbounded.contains(tail.limits))
    return false;
  c = isa<arith::SubIOp>(op) ? -c : c;
  tail.offset += c;
  tail.limits = tail.limits + c;
  return saturating ? clampTo(getTypeRange(to)) : holds(to, false);
}

std::optional<Tail> Tail::follow(Value source, Ranges &ranges) {
  if (!source.getType().isSignlessInteger())
    return std::nullopt;
  Tail tail;
  tail.source = tail.result = source;
  tail.sources = tail.limits = ranges.get(source);
  tail.offset = 0;
  std::optional<Tail> longest;
  while (tail.result.hasOneUse() && extend(tail, *tail.result.user_begin())) {
    tail.result = tail.result.user_begin()->getResult(0);
    unsigned width = getLaneWidth(tail.result);
    if (width < getLaneWidth(source) && width >= 8 &&
        llvm::isPowerOf2_32(width))
      longest = tail;
  }
  return longest;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

bool Tail::isUnsigned() const {
  return !getTypeRange(getLaneWidth(result)).contains(limits);
}

/// Adds the clamps that saturating to the result's type has not done.
Value Tail::clampSaturated(LaneBuilder &b, Value saturated) const {
  Interval type = getTypeRange(getLaneWidth(result), isUnsigned());
  if (limits.low > type.low && sources.low < limits.low - offset)
    saturated = b.max(saturated, limits.low, isUnsigned());
  if (limits.high < type.high && sources.high > limits.high - offset)
    saturated = b.min(saturated, limits.high, isUnsigned());
  return saturated;
}

bool Tail::endsInByte() const {
  Interval nineBits = getTypeRange(9);
  return getLaneWidth(result) == 8 && nineBits.contains(offset) &&
         nineBits.contains(getDistinctSources());
}

/// Whether the offset is the one that turns a signed result into an unsigned
/// one or back, which a single instruction does after narrowing.
static bool flipsSign(int64_t offset, unsigned width, bool isUnsigned) {
  return offset == (isUnsigned ? -llvm::minIntN(width) : llvm::minIntN(width));
}

Value Tail::buildFromFixedPoint(LaneBuilder &b, Value fixed,
                                unsigned fractionBits) const {
  // Taking the upper halves of two registers is one instruction, on any pipe.
  Value upper = b.resize(b.shr(fixed, 16), 16);
  unsigned bits = fractionBits - 16;
  if (flipsSign(offset, 8, isUnsigned()))
    return clampSaturated(
        b, b.bitXor(b.narrow(b.shiftRound(upper, bits), 8, !isUnsigned()),
                    offset));
  Value sum = b.addSat(upper, offset << bits);
  return clampSaturated(b, b.narrow(b.shiftRound(sum, bits), 8, isUnsigned()));
}

/// Saturates `wide`, without widening first where it is a sum or difference of
/// values that fit.
static Value saturate(LaneBuilder &b, Ranges &ranges, Value wide,
                      unsigned width, bool isUnsigned) {
  Operation *op = wide.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return isa_and_present<arith::ExtSIOp, arith::ExtUIOp,
                               arith::ConstantOp>(operand.getDefiningOp()) &&
               ranges.fits(operand, width, isUnsigned);
      }))
    return b.narrow(wide, width, isUnsigned);
  Value lhs = b.resize(op->getOperand(0), width),
        rhs = b.resize(op->getOperand(1), width);
  return isa<arith::AddIOp>(op) ? b.binary<lwk::AddSatOp>(lhs, rhs, isUnsigned)
                                : b.binary<lwk::SubSatOp>(lhs, rhs, isUnsigned);
}

/// If `value` is a rounding shift of `width` bits, adds `offset` ahead of it,
/// so that the narrowing can absorb the shift.
static Value addBeforeShift(LaneBuilder &b, Ranges &ranges, Value value,
                            int64_t offset, unsigned width) {
  auto shift = value.getDefiningOp<lwk::ShiftRoundOp>();
  std::optional<int64_t> count =
      shift ? matchInteger(shift.getRhs()) : std::nullopt;
  if (!count || getLaneWidth(value) != width || width > 32 || *count < 0 ||
      *count > width / 2 ||
      !getTypeRange(width).contains(ranges.get(shift.getLhs()) +
                                    (offset << *count)))
    return {};
  return b.shiftRound(b.add(shift.getLhs(), offset << *count), *count);
}

Value Tail::build(LaneBuilder &b, Ranges &ranges) const {
  unsigned width = getLaneWidth(result);
  Interval type = getTypeRange(width, isUnsigned());
  if (offset == 0
          ? type.contains(sources)
          : unbounded.contains(sources) && type.contains(sources + offset))
    return clampSaturated(b, b.add(b.resize(source, width), offset));
  if (offset == 0)
    return clampSaturated(b, saturate(b, ranges, source, width, isUnsigned()));
  if (!isUnsigned() && type.contains(sources) && type.contains(offset))
    return clampSaturated(b, b.addSat(b.resize(source, width), offset));
  if (flipsSign(offset, width, isUnsigned()))
    return clampSaturated(
        b, b.bitXor(b.narrow(source, width, !isUnsigned()), offset));

  // The offset is added at twice the result's width, if that holds what
  // matters.
  Interval twice = getTypeRange(2 * width);
  if (!twice.contains(offset) || !twice.contains(getDistinctSources()))
    return result;
  Value sum = addBeforeShift(b, ranges, source, offset, 2 * width);
  if (!sum)
    sum = b.addSat(b.narrow(source, 2 * width), offset);
  return clampSaturated(b, b.narrow(sum, width, isUnsigned()));
}

void lanewise::rewriteTails(Body &body) {
  body.forEach([&](Operation *op) {
    SmallVector<Tail> tails;
    for (Value source : op->getResults())
      if (std::optional<Tail> tail = Tail::follow(source, body.ranges))
        tails.push_back(*tail);
    for (const Tail &tail : tails) {
      LaneBuilder b(tail.result.getDefiningOp());
      body.replace(tail.result, tail.build(b, body.ranges));
    }
  });
}

//===----------------------------------------------------------------------===//
// Rescales
//===----------------------------------------------------------------------===//

/// A `single` rescale without its final rounding shift, or null. The product
/// may be floored if that shift drops at least one more bit. Where the exponent
/// is too large for that, the input is shifted left first.
static Value buildSingleProduct(LaneBuilder &b, lwk::RescaleOp op,
                                Ranges &ranges) {
  Interval exponents = ranges.get(op.getExponent());
  int64_t left = std::max<int64_t>(exponents.high + 1, 0);
  if (!Interval{-31, 30}.contains(exponents) ||
      ranges.get(op.getMultiplier()).low == INT32_MIN ||
      !ranges.fits(op.getInput(), 32 - left))
    return {};
  Value shifted = b.shl(op.getInput(), b.max(b.add(op.getExponent(), 1), 0));
  return b.mulHigh(shifted, op.getMultiplier(), /*rounding=*/false);
}

static void splitRescale(Body &body, lwk::RescaleOp op) {
  if (!op.getType().isInteger(32))
    return;
  Ranges &ranges = body.ranges;
  LaneBuilder b(op);
  std::optional<Tail> tail = Tail::follow(op, ranges);
  bool isDouble = op.getRounding() == lwk::RescaleRounding::Double;
  // A negative tie rounds to zero or less either way. That makes no difference
  // if the tail clamps all such values to one result.
  bool tiesMatter =
      tail ? tail->getDistinctSources().low < 0 && !body.options.fast
           : ranges.get(op).low < 0;
  Value product = isDouble ? buildRescaleProduct(b, op, tiesMatter)
                           : buildSingleProduct(b, op, ranges);
  if (!product)
    return;
  body.note(isDouble && tiesMatter ? "rescale" : "rescale without tie fix");

  Value count = b.neg(b.min(op.getExponent(), isDouble ? 0 : -1));
  Interval counts = ranges.get(count);
  // The narrowing instruction absorbs a constant shift of up to 16 bits. Other
  // shifts go through a fixed-point form.
  if (tail && tail->endsInByte() &&
      (counts.low != counts.high || counts.low >= Tail::minFractionBits)) {
    int64_t bits = std::clamp<int64_t>(counts.low, Tail::minFractionBits,
                                       Tail::maxFractionBits);
    Value fixed =
        b.shiftSat(product, b.sub(b.get(count.getType(), bits), count));
    return body.replace(tail->result,
                        tail->buildFromFixedPoint(b, fixed, bits));
  }
  body.replace(op, b.shiftRound(product, count));
}

void lanewise::splitRescales(Body &body) { body.forEachOf(splitRescale); }
