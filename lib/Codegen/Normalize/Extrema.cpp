//===- Extrema.cpp - Extrema that are written with a select ---------------===//

#include "Extrema.h"

using namespace mlir;

/// The greater or lesser of `accumulator` and `term`, unless `term` is NaN.
static Value buildExtremumOfNumbers(OpBuilder &builder, Value accumulator,
                                    Value term, bool greater) {
  Location loc = term.getLoc();
  auto type = cast<FloatType>(term.getType());
  Value neutral = arith::ConstantFloatOp::create(
      builder, loc, type, APFloat::getInf(type.getFloatSemantics(), greater));
  Value isNaN = arith::CmpFOp::create(builder, loc, arith::CmpFPredicate::UNO,
                                      term, term);
  term = arith::SelectOp::create(builder, loc, isNaN, neutral, term);
  if (greater)
    return arith::MaximumFOp::create(builder, loc, accumulator, term);
  return arith::MinimumFOp::create(builder, loc, accumulator, term);
}

/// `x != x ? accumulator : max(accumulator, x)` is TOSA's way to ignore NaN,
/// and `x > accumulator ? x : accumulator` is C's.
static Value matchFloatExtremum(OpBuilder &builder, arith::SelectOp select,
                                arith::CmpFOp test, Value accumulator) {
  using Predicate = arith::CmpFPredicate;
  Predicate predicate = test.getPredicate();
  Operation *join = select.getFalseValue().getDefiningOp();
  Value term = test.getLhs();
  if (predicate == Predicate::UNO && test.getRhs() == term &&
      select.getTrueValue() == accumulator &&
      isa_and_present<arith::MaximumFOp, arith::MinimumFOp>(join) &&
      std::ranges::is_permutation(llvm::to_vector(join->getOperands()),
                                  std::array{accumulator, term}))
    return buildExtremumOfNumbers(builder, accumulator, term,
                                  isa<arith::MaximumFOp>(join));
  if ((predicate == Predicate::OGT || predicate == Predicate::OLT) &&
      test.getRhs() == accumulator && select.getTrueValue() == term &&
      select.getFalseValue() == accumulator)
    return buildExtremumOfNumbers(builder, accumulator, term,
                                  predicate == Predicate::OGT);
  return {};
}

static Value matchIntegerExtremum(OpBuilder &builder, arith::SelectOp select,
                                  arith::CmpIOp test) {
  using Predicate = arith::CmpIPredicate;
  Predicate predicate = test.getPredicate();
  Value a = test.getLhs(), b = test.getRhs();
  if (select.getTrueValue() == b && select.getFalseValue() == a)
    predicate = arith::invertPredicate(predicate);
  else if (select.getTrueValue() != a || select.getFalseValue() != b)
    return {};
  switch (predicate) {
  case Predicate::sgt:
  case Predicate::sge:
    return arith::MaxSIOp::create(builder, select.getLoc(), a, b);
  case Predicate::slt:
  case Predicate::sle:
    return arith::MinSIOp::create(builder, select.getLoc(), a, b);
  case Predicate::ugt:
  case Predicate::uge:
    return arith::MaxUIOp::create(builder, select.getLoc(), a, b);
  case Predicate::ult:
  case Predicate::ule:
    return arith::MinUIOp::create(builder, select.getLoc(), a, b);
  default:
    return {};
  }
}

void lanewise::exposeExtremum(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInits() != 1)
    return;
  auto select = body.back().getOperand(0).getDefiningOp<arith::SelectOp>();
  if (!select || select->getBlock() != &body)
    return;
  OpBuilder builder(select);
  Value extremum;
  if (auto test = select.getCondition().getDefiningOp<arith::CmpIOp>())
    extremum = matchIntegerExtremum(builder, select, test);
  if (auto test = select.getCondition().getDefiningOp<arith::CmpFOp>())
    extremum =
        matchFloatExtremum(builder, select, test, body.getArguments().back());
  if (!extremum)
    return;
  select.replaceAllUsesWith(extremum);
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&inner))
      inner.erase();
}
