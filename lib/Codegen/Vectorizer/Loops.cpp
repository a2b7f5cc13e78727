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

void lanewise::emitOpenSteps(CodeBuilder &code, Cursor cursor, unsigned dim,
                             Value begin, Value end, int64_t usualLength,
                             ArrayRef<int64_t> steps, BoxEmitter inner) {
  int64_t extent = cursor.lengths[dim];
  bool open = ShapedType::isDynamic(extent);
  double expected = double(open ? openExtentGuess : usualLength);
  for (int64_t step : steps) {
    Value rest = code.make<arith::RemUIOp>(code.make<arith::SubIOp>(end, begin),
                                           code.number(step));
    Value stop = code.make<arith::SubIOp>(end, rest);
    cursor.lengths[dim] = step;
    double trips = expected / double(step);
    code.loop(
        begin, stop, step, open ? trips : std::floor(trips), {},
        [&](Value index, ValueRange) {
          Cursor inside = cursor;
          inside.loops.push_back(
              {dim, index,
               open ? openExtentBound : std::max<int64_t>(extent - step, 0)});
          return inner(inside, {});
        });
    begin = stop;
    expected = open ? double(step - 1) / 2 : std::fmod(expected, step);
  }
}
