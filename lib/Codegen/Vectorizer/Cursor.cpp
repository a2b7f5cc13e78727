//===- Cursor.cpp - Where in a nest the code under construction is --------===//

#include "Cursor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace lanewise;

Value Cursor::getMovingPart(CodeBuilder &code, const LinearForm &form) const {
  Value sum = code.number(0);
  for (const OpenLoop &loop : loops)
    if (loop.dim < form.dims.size() && form.dims[loop.dim])
      sum = code.make<arith::AddIOp>(
          sum, code.make<arith::MulIOp>(loop.index,
                                        code.number(form.dims[loop.dim])));
  return sum;
}

Interval Cursor::getMovingRange(const LinearForm &form) const {
  Interval range;
  for (const OpenLoop &loop : loops)
    if (loop.dim < form.dims.size())
      (form.dims[loop.dim] < 0 ? range.low : range.high) +=
          form.dims[loop.dim] * loop.last;
  return range;
}

Interval Cursor::getRange(const LinearForm &form) const {
  Interval moving = getMovingRange(form), box = form.over(lengths);
  int64_t start = form.at(origin) - form.constant;
  return {start + moving.low + box.low, start + moving.high + box.high};
}

Verdict Cursor::test(CodeBuilder &code, ArrayRef<LinearForm> guard,
                     const Point &point) const {
  for (const LinearForm &form : guard)
    if (form.at(point) + getMovingRange(form).high < 0)
      return {false, nullptr};
  Verdict verdict;
  for (const LinearForm &form : guard) {
    if (form.at(point) + getMovingRange(form).low >= 0)
      continue;
    Value holds = code.make<arith::CmpIOp>(arith::CmpIPredicate::sge,
                                           getMovingPart(code, form),
                                           code.number(-form.at(point)));
    verdict.condition = verdict.condition
                            ? code.make<arith::AndIOp>(verdict.condition, holds)
                            : holds;
  }
  return verdict;
}

SmallVector<Point, 0> Cursor::enumerate(const Point &start,
                                        ArrayRef<int64_t> dims) const {
  SmallVector<Point, 0> points{start};
  for (int64_t dim : dims) {
    SmallVector<Point, 0> longer;
    longer.reserve(points.size() * lengths[dim]);
    for (const Point &point : points)
      for (int64_t i = 0; i < lengths[dim]; ++i)
        longer.emplace_back(point)[dim] += i;
    points = std::move(longer);
  }
  return points;
}

SmallVector<LinearForm> lanewise::getGuardForms(Operation *op,
                                                unsigned numDims) {
  SmallVector<LinearForm> forms;
  for (AffineExpr inequality : getGuard(op))
    forms.emplace_back(inequality, numDims);
  return forms;
}
