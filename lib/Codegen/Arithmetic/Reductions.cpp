//===- Reductions.cpp - The arithmetic that follows a reduction -----------===//

#include "Body.h"
#include "Cone.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using lwk::Combiner;

//===----------------------------------------------------------------------===//
// Maxima and minima
//===----------------------------------------------------------------------===//

/// If `op` never falls as its first operand grows, whether that operand is to
/// be read as unsigned. `isUnsigned` says so for the result.
static std::optional<bool> getMonotoneOrder(Operation *op, bool isUnsigned,
                                            Ranges &ranges) {
  if (op->getNumOperands() == 0 || !op->hasTrait<OpTrait::Elementwise>() ||
      getLaneWidth(op->getOperand(0)) > 32 ||
      getLaneWidth(op->getOperand(0)) < 8 ||
      !llvm::all_of(op->getOperands().drop_front(),
                    [](Value x) { return matchPattern(x, m_Constant()); }))
    return std::nullopt;
  auto when = [](bool holds, bool order) {
    return holds ? std::optional(order) : std::nullopt;
  };
  Value x = op->getOperand(0);
  unsigned width = getLaneWidth(op->getResult(0));
  if (auto narrow = dyn_cast<lwk::NarrowOp>(op))
    return when(narrow.getIsUnsigned() == isUnsigned, false);
  if (isa<arith::TruncIOp>(op))
    return when(ranges.fits(x, width, isUnsigned), false);
  if (isa<arith::MinUIOp, arith::MaxUIOp>(op))
    return when(isUnsigned, true);
  if (isUnsigned)
    return std::nullopt;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return isa<arith::ExtUIOp>(op);
  if (isa<lwk::RescaleOp, lwk::MulHighOp>(op))
    return when(ranges.get(op->getOperand(1)).low >= 0, false);
  if (isa<arith::AddIOp>(op))
    return when(getTypeRange(width).contains(ranges.get(x) +
                                             ranges.get(op->getOperand(1))),
                false);
  if (auto sum = dyn_cast<lwk::AddSatOp>(op))
    return when(!sum.getIsUnsigned(), false);
  return when(isa<arith::MinSIOp, arith::MaxSIOp, arith::ShRSIOp,
                  lwk::ShiftRoundOp, arith::MinimumFOp, arith::MaximumFOp>(op),
              false);
}

static void sinkPastExtremum(Body &body, lwk::ReduceOp reduce) {
  bool isMax =
      llvm::is_contained({Combiner::Max, Combiner::UMax}, reduce.getCombiner());
  bool isMin =
      llvm::is_contained({Combiner::Min, Combiner::UMin}, reduce.getCombiner());
  if ((!isMax && !isMin) || reduce.getNumResults() != 1 || reduce.isOpen() ||
      llvm::product_of(reduce.getExtents()) < 2)
    return;
  OpOperand &term = reduce.getBody()->getTerminator()->getOpOperand(0);
  Value result = reduce.getResult(0);
  while (Operation *op = term.get().getDefiningOp()) {
    bool isUnsigned = llvm::is_contained({Combiner::UMax, Combiner::UMin},
                                         reduce.getCombiner());
    std::optional<bool> order = getMonotoneOrder(op, isUnsigned, body.ranges);
    if (!order || op->getParentOp() != reduce || !op->hasOneUse())
      return;
    reduce.setCombiner(*order ? (isMax ? Combiner::UMax : Combiner::UMin)
                              : (isMax ? Combiner::Max : Combiner::Min));
    term.set(op->getOperand(0));
    result.replaceAllUsesWith(op->getResult(0));
    result.setType(term.get().getType());
    body.ranges.forget(result);
    op->moveAfter(reduce);
    op->setOperand(0, result);
    for (OpOperand &constant : op->getOpOperands().drop_front())
      constant.set(
          OpBuilder(op).clone(*constant.get().getDefiningOp())->getResult(0));
    body.note("extremum first");
  }
}

void lanewise::sinkMonotoneOps(Body &body) { body.forEachOf(sinkPastExtremum); }

//===----------------------------------------------------------------------===//
// Averages
//===----------------------------------------------------------------------===//

static Value getTerm(Value value) {
  auto reduce = value.getDefiningOp<lwk::ReduceOp>();
  if (!reduce || reduce.getCombiner() != Combiner::Add)
    return {};
  return reduce.getBody()->getTerminator()->getOperand(
      cast<OpResult>(value).getResultNumber());
}

/// The set outside of which `term` is zero, if there is one.
static IntegerSetAttr getSupport(Value term) {
  Operation *op = term.getDefiningOp();
  if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op))
    return getSupport(op->getOperand(0));
  if (auto load = dyn_cast_if_present<lwk::LoadOp>(op))
    return load.getGuard() && matchPattern(load.getFillAttr(), m_Zero())
               ? load.getGuardAttr()
               : nullptr;
  if (auto select = dyn_cast_if_present<arith::SelectOp>(op);
      select && matchInteger(select.getFalseValue()) == 0)
    op = select.getCondition().getDefiningOp();
  auto inside = dyn_cast_if_present<lwk::InsideOp>(op);
  return inside ? inside.getGuardAttr() : nullptr;
}

/// The range of the terms, if the divisor counts all those that are not zero.
static std::optional<Interval> getTermsIfCounted(lwk::DivRoundOp op,
                                                 Ranges &ranges) {
  Value term = getTerm(op.getLhs()), count = getTerm(op.getRhs());
  if (!term || !count ||
      op.getLhs().getDefiningOp() != op.getRhs().getDefiningOp() ||
      !getSupport(term) || getSupport(term) != getSupport(count))
    return std::nullopt;
  auto select = count.getDefiningOp<arith::SelectOp>();
  auto extension = count.getDefiningOp<arith::ExtUIOp>();
  if (select ? matchInteger(select.getTrueValue()) != 1
             : !extension || !extension.getIn().getDefiningOp<lwk::InsideOp>())
    return std::nullopt;
  return ranges.get(term);
}

/// The least value of `count`, a sum of the taps outside the padding, or 0 if
/// that is unknown.
static int64_t getLeastCount(Value count) {
  Operation *inside =
      getTerm(count).getDefiningOp()->getOperand(0).getDefiningOp();
  SmallVector<int64_t> domain = lwk::getDomain(inside);
  unsigned rank = inside->getParentOfType<lwk::NestOp>().getRank();
  if (ShapedType::isDynamicShape(ArrayRef(domain).drop_front(rank)))
    return 0;
  int64_t least = 1;
  size_t seen = 0;
  for (unsigned tap = rank; tap < domain.size(); ++tap) {
    auto own = llvm::filter_to_vector(
        getGuard(inside), [&](AffineExpr e) { return e.isFunctionOfDim(tap); });
    seen += own.size();
    if (own.empty()) {
      least *= domain[tap];
      continue;
    }
    unsigned dim = 0;
    while (dim < rank && !own.front().isFunctionOfDim(dim))
      ++dim;
    SmallVector<int64_t> counts;
    if (dim < rank)
      counts = countTapsInside(inside, dim, tap);
    least *= counts.empty() ? 0 : *llvm::min_element(counts);
  }
  return seen == getGuard(inside).size() ? least : 0;
}

/// A 16-bit reciprocal with as many extra bits as each divisor allows. The
/// divisors are above 2.
static Value multiplyByScaledReciprocal(LaneBuilder &b, lwk::DivRoundOp op) {
  Value divisor = b.resize(op.getRhs(), 32);
  Value zeros = b.createOrFold<math::CountLeadingZerosOp>(b.sub(divisor, 1));
  Value extraBits = b.sub(b.get(b.getI32Type(), 31), zeros);
  Value floored = b.binary<arith::DivUIOp>(
      b.shl(b.get(b.getI32Type(), 1 << 15), extraBits), divisor);
  Value product =
      b.mulHigh(b.resize(op.getLhs(), 16), b.resize(b.add(floored, 1), 16),
                /*rounding=*/false);
  return b.shiftRound(product, b.resize(extraBits, 16));
}

/// Multiplies by a little more than the reciprocal, so that ties round away
/// from zero. `extraBits` refine it, and are shifted out afterwards.
static Value multiplyByReciprocal(LaneBuilder &b, lwk::DivRoundOp op,
                                  unsigned width, unsigned extraBits) {
  unsigned bits = width - 1 + extraBits;
  Value divisor = b.resize(b.max(op.getRhs(), 1), bits < 32 ? 32 : 64);
  Value floored = b.binary<arith::DivUIOp>(
      b.get(divisor.getType(), int64_t(1) << bits), divisor);
  Value factor =
      b.min(b.add(floored, 1), llvm::maxIntN(width), /*isUnsigned=*/true);
  Value product =
      b.mulHigh(b.resize(op.getLhs(), width), b.resize(factor, width),
                /*rounding=*/extraBits == 0);
  return b.shiftRound(product, extraBits);
}

static void rewriteAverage(Body &body, lwk::DivRoundOp op) {
  Ranges &ranges = body.ranges;
  Value sum = op.getLhs(), divisor = op.getRhs();
  if (!ranges.fits(sum, 30) || !ranges.fits(divisor, 30) ||
      getLaneWidth(sum) < 32)
    return;
  Interval sums = ranges.get(sum), divisors = ranges.get(divisor);
  divisors = {std::max<int64_t>(divisors.low, 1),
              std::max<int64_t>(divisors.high, 1)};
  std::optional<Interval> terms = getTermsIfCounted(op, ranges);
  if (terms)
    divisors.low = std::max(divisors.low, getLeastCount(divisor));
  Interval quotients = terms.value_or(ranges.get(op));
  // The factor must stay below one for the least divisor.
  unsigned extraBits = divisors.low > 2 ? llvm::Log2_64(divisors.low - 1) : 0;

  LaneBuilder b(op);
  auto accept = [&](Value quotient, StringRef name) {
    ranges.assume(quotient, quotients);
    body.note(name);
    body.replace(op, b.resize(quotient, getLaneWidth(sum)));
  };

  // Sums of 16 bits are few enough to try them all, with each divisor.
  constexpr int64_t maxDivisors = 64;
  if (int16Range.contains(sums) && divisors.high - divisors.low < maxDivisors) {
    std::vector<Column> inputs(2);
    for (int64_t n = divisors.low; n <= divisors.high; ++n) {
      Interval possible = terms ? sums & *terms * n : sums;
      for (int64_t t = possible.low; t <= possible.high; ++t) {
        inputs[0].push_back(t);
        inputs[1].push_back(n);
      }
    }
    Column expected = evaluate(op, {sum, divisor}, inputs);
    Value shifted = b.shiftRound(b.resize(sum, 16),
                                 std::min(llvm::Log2_64(divisors.low), 15U));
    for (Value candidate :
         {shifted, multiplyByReciprocal(b, op, 16, 0),
          multiplyByReciprocal(b, op, 16, std::min(extraBits, 15U))})
      if (evaluate(candidate, {sum, divisor}, inputs) == expected)
        return accept(candidate, "16-bit average");
    if (divisors.low > 2)
      if (Value candidate = multiplyByScaledReciprocal(b, op);
          evaluate(candidate, {sum, divisor}, inputs) == expected)
        return accept(candidate, "16-bit average");
  }

  // The factor is too large by at most one unit. If `error` is small enough,
  // that cannot move a quotient across a tie.
  int64_t error = std::max(-sums.low, sums.high) * divisors.high;
  for (unsigned bits : {0U, extraBits})
    if (error >> bits < 1 << 30)
      return accept(multiplyByReciprocal(b, op, 32, bits), "32-bit average");
}

void lanewise::rewriteAverages(Body &body) { body.forEachOf(rewriteAverage); }
