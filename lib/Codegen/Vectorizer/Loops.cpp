//===- Loops.cpp - Cutting one dimension into steps -----------------------===//

#include "Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace lanewise;

Carried lanewise::emitSteps(CodeBuilder &code, Cursor cursor, unsigned dim,
                            int64_t first, int64_t count, int64_t step,
                            int64_t maxUnrolled, Carried carried,
                            BoxEmitter inner) {
  cursor.origin[dim] += first;
  if (int64_t trips = count / step; trips > maxUnrolled) {
    cursor.lengths[dim] = step;
    carried = code.loop(
        code.number(0), code.number(trips * step), step, double(trips), carried,
        [&](Value index, ValueRange values) {
          Cursor inside = cursor;
          inside.loops.push_back({dim, index, (trips - 1) * step, step});
          return inner(inside, values);
        });
    cursor.origin[dim] += trips * step;
    count -= trips * step;
  }
  for (; count > 0; count -= step, cursor.origin[dim] += step) {
    cursor.lengths[dim] = std::min(step, count);
    carried = inner(cursor, std::move(carried));
  }
  return carried;
}

void lanewise::emitOverlappingSteps(CodeBuilder &code, Cursor cursor,
                                    unsigned dim, int64_t step,
                                    BoxEmitter inner) {
  int64_t length = std::exchange(cursor.lengths[dim], step);
  int64_t trips = llvm::divideCeilSigned(length, step), last = length - step;
  code.loop(code.number(0), code.number(trips * step), step, double(trips), {},
            [&](Value index, ValueRange) {
              cursor.loops.push_back(
                  {dim, code.make<arith::MinSIOp>(index, code.number(last)),
                   last, std::gcd(step, last)});
              return inner(cursor, {});
            });
}

Carried lanewise::emitOpenSteps(CodeBuilder &code, Cursor cursor, unsigned dim,
                                OpenRun run, ArrayRef<int64_t> steps,
                                Carried carried, BoxEmitter inner) {
  int64_t extent = cursor.lengths[dim];
  bool open = ShapedType::isDynamic(extent);
  auto expected = double(run.usualLength);
  Value begin = run.begin, end = run.end;
  for (int64_t step : steps) {
    Value length = code.make<arith::SubIOp>(end, begin);
    Value rest = code.make<arith::RemUIOp>(length, code.number(step));
    Value stop = code.make<arith::SubIOp>(end, rest), last;
    // A whole step costs about as much as a third of its points one by one. So
    // a longer remainder runs as one more step, which overlaps the last.
    if (constexpr int64_t gain = 3;
        run.mayOverlap && step == steps.front() && step >= gain) {
      auto isAtLeast = [&](Value value, int64_t least) {
        return code.make<arith::CmpIOp>(arith::CmpIPredicate::sge, value,
                                        code.number(least));
      };
      Value overlaps = code.make<arith::AndIOp>(
          isAtLeast(length, step), isAtLeast(rest, step / gain + 1));
      stop = code.make<arith::SelectOp>(
          overlaps, code.make<arith::AddIOp>(stop, code.number(step)), stop);
      last = code.make<arith::SubIOp>(end, code.number(step));
    }
    cursor.lengths[dim] = step;
    // Of an open extent, any remainder is as likely as another.
    double left = open ? std::min(expected, double(step - 1) / 2)
                       : std::fmod(expected, step);
    double trips = (expected - left) / double(step);
    carried = code.loop(
        begin, stop, step, trips, carried, [&](Value index, ValueRange values) {
          Cursor inside = cursor;
          inside.loops.push_back(
              {dim, last ? code.make<arith::MinSIOp>(index, last) : index,
               open ? openExtentBound : std::max<int64_t>(extent - step, 0)});
          return inner(inside, values);
        });
    begin = last ? code.make<arith::MinSIOp>(stop, end) : stop;
    expected = left;
  }
  return carried;
}

void lanewise::emitOpenBlocks(CodeBuilder &code, OpenRun run, int64_t block,
                              int64_t unit, function_ref<void(OpenRun)> inner) {
  Value zero = code.number(0);
  Value length = code.make<arith::SubIOp>(run.end, run.begin);
  Value count = code.make<arith::CeilDivUIOp>(length, code.number(block));
  Value units = code.make<arith::CeilDivUIOp>(length, code.number(unit));
  Value each = code.make<arith::MulIOp>(
      code.make<arith::CeilDivUIOp>(
          units, code.make<arith::MaxSIOp>(count, code.number(1))),
      code.number(unit));
  int64_t trips = llvm::divideCeilSigned(run.usualLength, block);
  code.loop(zero, count, 1, double(trips), {}, [&](Value index, ValueRange) {
    Value begin = code.make<arith::AddIOp>(
        run.begin, code.make<arith::MulIOp>(index, each));
    Value end = code.make<arith::MinSIOp>(code.make<arith::AddIOp>(begin, each),
                                          run.end);
    inner({begin, end, run.usualLength / trips});
    return Carried();
  });
}
