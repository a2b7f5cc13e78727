//===- Windows.cpp - Pads and enlarges axes that may be open --------------===//

#include "lanewise/Import/Formulas.h"

using namespace mlir;

namespace lanewise::lw {

static Tensor padAxis(Tensor x, int64_t axis, const Size &before,
                      const Size &after, PadMode mode, Value fill = nullptr) {
  if (!x || (before == 0 && after == 0))
    return x;
  Sizes amounts(2 * x.rank(), 0);
  amounts[axis] = before;
  amounts[x.rank() + axis] = after;
  return x.padBy(amounts, mode, fill);
}

std::pair<int64_t, int64_t> padToSame(Tensor &x, int64_t axis, int64_t span,
                                      int64_t stride, bool isUpper,
                                      Border border) {
  GraphBuilder &builder = x.getBuilder();
  Size size = x.extent(axis);
  auto getFront = [&](const Size &total) {
    return builder.simplify(
        floorDivide(maximum(total, 0) + (isUpper ? 0 : 1), 2));
  };
  Size total = builder.simplify(
      maximum((ceilDivide(size, stride) - 1) * stride + span - size, 0));
  Size front = getFront(total);
  if (total.getConstant())
    return {builder.getFixed(front), builder.getFixed(total - front)};
  // If the front pad is the same at every size, use the largest end pad. Cells
  // that no window reaches do no harm.
  if (Size least = getFront(span - stride); least == getFront(span - 1))
    return {builder.getFixed(least), builder.getFixed(span - 1 - least)};
  if (border == Border::Ignored)
    return {builder.getFixed(size), 0};
  Value fill;
  if (border == Border::Lowest)
    fill = isFloat(x.element())
               ? x.scalar(-std::numeric_limits<double>::infinity())
               : builder.integers({}, x.element(), getStorageMin(x.element()));
  x = padAxis(x, axis, front, span - 1 - front, PadMode::Constant, fill);
  return {0, 0};
}

Tensor enlargeByPhases(Tensor x, int64_t axis,
                       ArrayRef<SmallVector<Tap>> phases) {
  GraphBuilder &builder = x.getBuilder();
  if (builder.hasFailed())
    return x;
  int64_t before = 0, after = 0;
  for (ArrayRef<Tap> taps : phases)
    for (Tap tap : taps) {
      before = std::max(before, -tap.offset);
      after = std::max(after, tap.offset);
    }
  Size size = x.extent(axis);
  Sizes enlarged = x.sizes(), repeated = enlarged;
  enlarged[axis] = size * std::ssize(phases);
  repeated.insert(repeated.begin() + axis + 1, std::ssize(phases));
  if (before == 0 && after == 0)
    return x.addAxis(axis + 1).broadcastTo(repeated).reshapeTo(enlarged);

  Tensor padded = padAxis(x, axis, before, after, PadMode::Edge);
  SmallVector<Value> parts;
  for (ArrayRef<Tap> taps : phases) {
    Tensor sum;
    for (Tap tap : taps) {
      Tensor term = padded.crop(axis, {before + tap.offset, size});
      if (taps.size() > 1)
        term = term.cast(builder.getF32Type()) * tap.weight;
      sum = sum ? sum + term : term;
    }
    parts.push_back(sum);
  }
  return builder
      .make<StackOp>(Tensor(builder, parts.front()).element(), parts, axis + 1)
      .reshapeTo(enlarged);
}

} // namespace lanewise::lw
