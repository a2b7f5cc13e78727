//===- Blends.cpp - Sums of a value and a fraction of another -------------===//

#include "Body.h"
#include "lanewise/Codegen/Arithmetic/Passes.h"

using namespace mlir;
using namespace lanewise;

/// If `half` is `(other - base) / 2`, with ties up and no overflow, `other`.
static Value matchHalfDifference(Value half, Value base, Ranges &ranges) {
  auto shift = half.getDefiningOp<lwk::ShiftRoundOp>();
  auto difference =
      shift ? shift.getLhs().getDefiningOp<arith::SubIOp>() : nullptr;
  if (!difference || matchInteger(shift.getRhs()) != 1 ||
      difference.getRhs() != base || getLaneWidth(base) > 32 ||
      !getTypeRange(getLaneWidth(base))
           .contains(ranges.get(difference.getLhs()) + ranges.get(base) * -1))
    return {};
  return difference.getLhs();
}

static void rewriteSum(Body &body, Operation *sum, Value base, Value term) {
  Ranges &ranges = body.ranges;
  LaneBuilder b(sum);
  Value result = sum->getResult(0);
  if (Value other = matchHalfDifference(term, base, ranges)) {
    // LLVM knows this form as `srhadd`.
    Value either = b.bitOr(base, other);
    Value average = b.sub(either, b.shr(b.bitXor(base, other), 1));
    ranges.assume(average, ranges.get(base) | ranges.get(other));
    body.note("average");
    return body.replace(result, average);
  }

  auto product = term.getDefiningOp<lwk::MulHighOp>();
  if (!product || !product.getRounding() || !product->hasOneUse())
    return;
  // `ssra` and `mla` add to a shift or a product at no cost.
  if (isa<arith::AddIOp>(sum) &&
      isa_and_present<arith::ShRSIOp, arith::ShRUIOp, arith::MulIOp>(
          base.getDefiningOp()))
    return;
  Interval all = getTypeRange(getLaneWidth(result));
  if (ranges.get(product.getLhs()).low == all.low &&
      ranges.get(product.getRhs()).low == all.low)
    return;
  Interval range = ranges.get(base) + ranges.get(term);
  if (isa<arith::AddIOp>(sum) && !all.contains(range))
    return;
  product->setDiscardableAttr(neverSaturatesAttrName, b.getUnitAttr());
  if (isa<arith::AddIOp>(sum))
    body.replace(result, b.addSat(base, term));
}

void lanewise::rewriteBlends(Body &body) {
  body.forEach([&](Operation *op) {
    auto saturating = dyn_cast<lwk::AddSatOp>(op);
    if (saturating ? saturating.getIsUnsigned() : !isa<arith::AddIOp>(op))
      return;
    Value base = op->getOperand(0), term = op->getOperand(1);
    if (!isa_and_present<lwk::MulHighOp, lwk::ShiftRoundOp>(
            term.getDefiningOp()))
      std::swap(base, term);
    if (base.getType().isInteger())
      rewriteSum(body, op, base, term);
  });
}
