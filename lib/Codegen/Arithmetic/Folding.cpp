//===- Folding.cpp - Simpler integer ops where ranges allow ---------------===//

#include "Body.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// If `value` is `x * 2^count` without overflow, `x` and `count`.
static std::optional<std::pair<Value, int64_t>>
matchShiftedLeft(Value value, Ranges &ranges) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::ShLIOp, arith::MulIOp>(op))
    return std::nullopt;
  int64_t count = matchInteger(op->getOperand(1)).value_or(-1);
  if (isa<arith::MulIOp>(op))
    count = count > 0 && llvm::isPowerOf2_64(count) ? llvm::Log2_64(count) : -1;
  unsigned width = getLaneWidth(value);
  if (count < 0 || count >= width ||
      !ranges.fits(op->getOperand(0), width - count))
    return std::nullopt;
  return std::pair(op->getOperand(0), count);
}

/// `x` shifted right by `count`, if x is a left shift by at least as much, so
/// that nothing is rounded. Otherwise null.
static Value simplifyShiftRound(LaneBuilder &b, Value x, int64_t count,
                                Ranges &ranges) {
  auto shifted = matchShiftedLeft(x, ranges);
  if (shifted && shifted->second >= count)
    return b.shl(shifted->first, shifted->second - count);
  return {};
}

/// A product of two fractions that is rounded back to their width is one
/// instruction in that width, which saturates.
static Value multiplyFractions(LaneBuilder &b, lwk::RescaleOp op,
                               Ranges &ranges) {
  auto product = op.getInput().getDefiningOp<arith::MulIOp>();
  unsigned width = getLaneWidth(op.getType()) / 2;
  auto saturates = [&](Operation *user) {
    if (auto narrow = dyn_cast<lwk::NarrowOp>(user))
      return getLaneWidth(narrow.getType()) +
                 (narrow.getIsUnsigned() ? 1 : 0) <=
             width;
    return isa<arith::MinSIOp>(user) && ranges.fits(user->getResult(0), width);
  };
  if (!product || op.getRounding() != lwk::RescaleRounding::Single ||
      matchInteger(op.getMultiplier()) != 1 ||
      matchInteger(op.getExponent()) != 32 - int64_t(width) ||
      !ranges.fits(product.getLhs(), width) ||
      !ranges.fits(product.getRhs(), width) ||
      !(ranges.fits(op, width) || llvm::all_of(op->getUsers(), saturates)))
    return {};
  return b.resize(b.mulHigh(b.resize(product.getLhs(), width),
                            b.resize(product.getRhs(), width),
                            /*rounding=*/true),
                  2 * width);
}

/// Adds a constant to the term that loops can hoist.
static Value addToBroadcastTerm(LaneBuilder &b, arith::AddIOp op) {
  auto sum = op.getLhs().getDefiningOp<arith::AddIOp>();
  if (!sum || !sum->hasOneUse() || !matchInteger(op.getRhs()) ||
      getLaneWidth(op.getType()) > 16 ||
      getReuse(sum.getRhs(), op) <= getReuse(sum.getLhs(), op))
    return {};
  return b.add(sum.getLhs(), b.add(sum.getRhs(), op.getRhs()));
}

static Value simplify(LaneBuilder &b, Operation *op, Ranges &ranges) {
  Value result = op->getResult(0);
  if (Interval range = ranges.get(result); range.low == range.high)
    return b.get(result.getType(), range.low);
  if (auto rescale = dyn_cast<lwk::RescaleOp>(op))
    return multiplyFractions(b, rescale, ranges);
  if (auto sum = dyn_cast<arith::AddIOp>(op))
    return addToBroadcastTerm(b, sum);
  if (op->getNumOperands() != 2 ||
      op->getOperand(0).getType() != result.getType())
    return {};

  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  unsigned width = getLaneWidth(result);
  Interval left = ranges.get(lhs), right = ranges.get(rhs);
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op) &&
      (left.high <= right.low || right.high <= left.low))
    return (left.high <= right.low) == isa<arith::MinSIOp>(op) ? lhs : rhs;
  if (isa<lwk::ShiftSatOp>(op) && right.low >= 0 && right.high < width &&
      ranges.fits(lhs, width - right.high))
    return b.shl(lhs, rhs);
  if (auto sum = dyn_cast<lwk::AddSatOp>(op);
      sum && !sum.getIsUnsigned() && width < 64 &&
      getTypeRange(width).contains(left + right))
    return b.add(lhs, rhs);
  if (isa<lwk::ShiftRoundOp>(op) && right.low == right.high)
    return simplifyShiftRound(b, lhs, right.low, ranges);
  // Multiplying by one half is a shift.
  if (auto high = dyn_cast<lwk::MulHighOp>(op);
      high && matchInteger(rhs) == int64_t(1) << (width - 2)) {
    Value exact = simplifyShiftRound(b, lhs, 1, ranges);
    return exact                ? exact
           : high.getRounding() ? b.shiftRound(lhs, 1)
                                : b.shr(lhs, 1);
  }
  return {};
}

void lanewise::foldByRanges(Body &body) {
  body.forEach([&](Operation *op) {
    if (!hasIntegerResult(op) || matchPattern(op, m_Constant()))
      return;
    LaneBuilder b(op);
    SmallVector<Value> folded;
    Value simpler = succeeded(b.tryFold(op, folded)) && !folded.empty()
                        ? folded[0]
                        : simplify(b, op, body.ranges);
    if (simpler)
      body.replace(op->getResult(0), simpler);
  });
}
