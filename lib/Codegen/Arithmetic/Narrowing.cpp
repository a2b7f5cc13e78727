//===- Narrowing.cpp - Integer ops in fewer bits --------------------------===//

#include "Body.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// Whether the low bits of the result depend only on those of the operands.
static bool isModular(Operation *op) {
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                         arith::SelectOp>(op);
}

/// The operands that have the width that `op` computes in.
static OperandRange getData(Operation *op) {
  return op->getOperands().drop_front(isa<arith::SelectOp>(op) ? 1 : 0);
}

/// Whether `value` is a constant, or an extension from at most `width` bits.
/// Its low `width` bits then need no truncation.
static bool isAtHand(Value value, unsigned width) {
  Operation *op = value.getDefiningOp();
  return matchInteger(value) ||
         (isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op) &&
          getLaneWidth(op->getOperand(0)) <= width);
}

/// `op` on operands that `truncate` has brought to `width` bits.
static Value cloneNarrow(LaneBuilder &b, Operation *op, unsigned width,
                         function_ref<Value(Value)> truncate) {
  IRMapping operands;
  for (Value operand : getData(op))
    operands.map(operand, truncate(operand));
  Operation *clone = b.clone(*op, operands);
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(clone))
    clone->setAttr(flagged.getIntegerOverflowAttrName(),
                   b.getAttr<arith::IntegerOverflowFlagsAttr>(
                       arith::IntegerOverflowFlags::none));
  if (!isa<arith::CmpIOp>(op))
    clone->getResult(0).setType(b.getIntegerType(width));
  return clone->getResult(0);
}

/// Computes `op` in fewer bits and extends the result, if that is the same.
static Value narrowOp(LaneBuilder &b, Operation *op, Ranges &ranges) {
  bool isOrdered =
      isa<arith::MinSIOp, arith::MaxSIOp, arith::CmpIOp, math::AbsIOp>(op);
  if ((!isModular(op) && !isOrdered) ||
      !getData(op).front().getType().isInteger())
    return {};
  Value result = op->getResult(0);
  for (unsigned width = 8; width < getLaneWidth(getData(op).front());
       width *= 2) {
    bool isUnsigned = !ranges.fits(result, width);
    if ((isUnsigned &&
         (isOrdered || !ranges.fits(result, width, /*isUnsigned=*/true))) ||
        llvm::all_of(getData(op), matchInteger) ||
        !llvm::all_of(getData(op), [&](Value operand) {
          return isAtHand(operand, width) &&
                 (!isOrdered || ranges.fits(operand, width));
        }))
      continue;
    Value narrow =
        cloneNarrow(b, op, width, [&](Value x) { return b.resize(x, width); });
    return b.resize(narrow, getLaneWidth(result), isUnsigned);
  }
  return {};
}

/// Whether `value` can be computed in `width` bits, if only those are used.
static bool canWrapAt(Value value, unsigned width, Ranges &ranges) {
  Operation *op = value.getDefiningOp();
  bool shiftsWithin =
      isa_and_present<arith::ShLIOp>(op) &&
      Interval{0, width - 1}.contains(ranges.get(op->getOperand(1)));
  return isAtHand(value, width) ||
         ((isModular(op) || shiftsWithin) && value.hasOneUse() &&
          llvm::all_of(getData(op), [&](Value operand) {
            return canWrapAt(operand, width, ranges);
          }));
}

static Value buildWrapped(LaneBuilder &b, Value value, unsigned width) {
  if (isAtHand(value, width))
    return b.resize(value, width);
  return cloneNarrow(b, value.getDefiningOp(), width,
                     [&](Value x) { return buildWrapped(b, x, width); });
}

static Value narrowTruncation(LaneBuilder &b, arith::TruncIOp op,
                              Ranges &ranges) {
  unsigned width = getLaneWidth(op.getType());
  Operation *source = op.getIn().getDefiningOp();
  Value value = isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(source)
                    ? source->getOperand(0)
                    : op.getIn();
  if (getLaneWidth(value) <= width)
    return b.resize(op.getIn(), width);
  return width >= 8 && canWrapAt(value, width, ranges)
             ? buildWrapped(b, value, width)
             : Value();
}

/// Sums in the narrowest type that holds the total.
static void narrowSums(Body &body, lwk::ReduceOp reduce) {
  if (reduce.getCombiner() != lwk::Combiner::Add)
    return;
  Operation *yield = reduce.getBody()->getTerminator();
  for (auto [sum, term] :
       llvm::zip(reduce.getResults(), yield->getOpOperands())) {
    if (!sum.getType().isInteger() || matchInteger(term.get()))
      continue;
    unsigned wide = getLaneWidth(sum);
    for (unsigned width = 16; width < wide; width *= 2) {
      bool isUnsigned = !body.ranges.fits(sum, width);
      if (!isAtHand(term.get(), width) ||
          !body.ranges.fits(sum, width, isUnsigned))
        continue;
      LaneBuilder inside(yield), after(reduce->getNextNode());
      term.set(inside.resize(term.get(), width));
      sum.setType(term.get().getType());
      body.ranges.forget(sum);
      Value extended = after.resize(sum, wide, isUnsigned);
      sum.replaceAllUsesExcept(extended, extended.getDefiningOp());
      body.note(width == 16 ? "16-bit sum" : "32-bit sum");
      break;
    }
  }
}

/// Moves a constant term to the constant that the sum is compared with. What
/// is left may be narrower.
static Value compareWithoutOffset(LaneBuilder &b, arith::CmpIOp op,
                                  Ranges &ranges) {
  using arith::CmpIPredicate;
  Operation *sum = op.getLhs().getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(sum) ||
      getLaneWidth(op.getLhs()) > 32 || op.getPredicate() >= CmpIPredicate::ult)
    return {};
  auto bound = matchInteger(op.getRhs()),
       offset = matchInteger(sum->getOperand(1));
  if (!bound || !offset)
    return {};
  int64_t term = isa<arith::SubIOp>(sum) ? -*offset : *offset;
  Interval all = getTypeRange(getLaneWidth(op.getLhs()));
  Value x = sum->getOperand(0);
  if (!all.contains(ranges.get(x) + term) ||
      !all.contains({*bound - term, *bound - term}))
    return {};
  return arith::CmpIOp::create(b, op.getPredicate(), x,
                               b.get(x.getType(), *bound - term));
}

static void dropOffset(Body &body, arith::CmpIOp op) {
  LaneBuilder b(op);
  if (Value simpler = compareWithoutOffset(b, op, body.ranges))
    body.replace(op, simpler);
}

void lanewise::narrowIntegers(Body &body) {
  body.forEachOf(dropOffset);
  body.forEach([&](Operation *op) {
    if (auto reduce = dyn_cast<lwk::ReduceOp>(op))
      return narrowSums(body, reduce);
    if (!hasIntegerResult(op))
      return;
    LaneBuilder b(op);
    auto truncation = dyn_cast<arith::TruncIOp>(op);
    if (Value narrow = truncation ? narrowTruncation(b, truncation, body.ranges)
                                  : narrowOp(b, op, body.ranges))
      body.replace(op->getResult(0), narrow);
  });
}
