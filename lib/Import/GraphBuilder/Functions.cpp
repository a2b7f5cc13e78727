//===- Functions.cpp - Functions that are formulas of lw ops --------------===//

#include "lanewise/Import/Formulas.h"

#include "lanewise/Support/ArcTangent.h"

#include <numbers>

using namespace mlir;

namespace lanewise::lw {

Tensor sign(Tensor x) {
  return exceeds(x, 0).select(x.scalar(1),
                              isNegative(x).select(x.scalar(-1), x));
}

/// Unlike `isNegative`, this holds for -0 too.
static Tensor hasSignBit(Tensor x) {
  return isNegative(x + x.apply<ReciprocalOp>());
}

Tensor withSignOf(Tensor magnitude, Tensor x) {
  return isNegative(x).select(magnitude.apply<NegOp>(), magnitude);
}

Tensor floorModulo(Tensor x, Tensor y) {
  if (!isFloat(x.element()))
    return x - x.apply<FloorDivOp>(y) * y;
  Tensor rest = x.apply<RemOp>(y);
  Tensor crosses = isNegative(rest).apply<XorOp>(isNegative(y));
  return rest.compare(Predicate::Eq, x.scalar(0))
      .select(rest, crosses.select(rest + y, rest));
}

Tensor logOfOnePlus(Tensor x) {
  // The quotient corrects for the part of `x` that the sum rounds away.
  Tensor sum = x + 1, kept = sum - 1, log = sum.apply<LogOp>();
  return kept.compare(Predicate::Eq, x.scalar(0))
      .select(x, kept.compare(Predicate::Eq, x).select(log, log * (x / kept)));
}

Tensor expMinusOne(Tensor x) {
  // `lw.elu` is this function for negative operands, and e^x - 1 = -e^x (e^-x -
  // 1).
  Tensor below = x.apply<AbsOp>().apply<NegOp>().apply<EluOp>(APFloat(1.0F));
  return withSignOf(
      exceeds(x, 0).select(x.apply<ExpOp>() * below, below).apply<AbsOp>(), x);
}

Tensor logSoftmax(Tensor x, int64_t axis) {
  Tensor shifted = x - x.reduce(ReduceKind::Max, axis);
  // Sum the maximum's term, which is 1, apart: small terms would be rounded
  // away against it.
  Tensor zero = x.scalar(0), isMax = shifted.compare(Predicate::Eq, zero);
  Tensor ties = isMax.cast(x.element()).reduce(ReduceKind::Sum, axis) - 1;
  Tensor lesser =
      isMax.select(zero, shifted.apply<ExpOp>()).reduce(ReduceKind::Sum, axis);
  return shifted - logOfOnePlus(lesser + ties);
}

Tensor arcTangent(Tensor y, Tensor x) {
  Tensor rise = y.apply<AbsOp>(), run = x.apply<AbsOp>();
  Tensor small = rise.apply<MinOp>(run), large = rise.apply<MaxOp>(run);
  // Two zeros give 0, and two infinities 1.
  Tensor t = small.compare(Predicate::Eq, large)
                 .select(exceeds(large, 0).cast(x.element()), small / large);
  Tensor square = t * t, sum = x.scalar(arcTangentCoefficients[0]);
  for (double coefficient : llvm::drop_begin(arcTangentCoefficients))
    sum = sum * square + coefficient;
  Tensor angle = t + t * square * sum;
  angle = rise.compare(Predicate::Gt, run)
              .select(x.scalar(std::numbers::pi / 2) - angle, angle);
  angle = hasSignBit(x).select(x.scalar(std::numbers::pi) - angle, angle);
  return hasSignBit(y).select(angle.apply<NegOp>(), angle);
}

} // namespace lanewise::lw
