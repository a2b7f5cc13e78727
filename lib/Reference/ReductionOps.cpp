//===- ReductionOps.cpp - Reference pools, reductions and normalizations --===//

#include "Evaluate.h"
#include "FixedPoint.h"

#include <bit>
#include <cmath>

using namespace mlir;

namespace lanewise::reference {

/// The positions of the elements that make one result, in row-major order.
using Cells = ArrayRef<int64_t>;

static float foldReals(const Tensor &x, Cells cells, float result,
                       auto combine) {
  for (int64_t cell : cells)
    result = combine(result, x.real(cell));
  return result;
}

static Exact foldStored(const Tensor &x, Cells cells, Exact result,
                        auto combine) {
  for (int64_t cell : cells)
    result = combine(result, Exact(x.stored(cell)));
  return result;
}

/// Adds in `f32` and in order, as LiteRT does. But a long sum of floats would
/// drift too far to check another against, so its pieces are added in `f64`.
static float sumTerms(const Tensor &x, Cells cells, auto term) {
  size_t pieceSize = x.isFloat() ? 256 : cells.size();
  double total = 0;
  for (size_t start = 0; start < cells.size(); start += pieceSize)
    total += foldReals(x, cells.drop_front(start).take_front(pieceSize), 0,
                       [&](float sum, float v) { return sum + term(v); });
  return float(total);
}

static float sumReals(const Tensor &x, Cells cells) {
  return sumTerms(x, cells, std::identity());
}

static float sumSquares(const Tensor &x, Cells cells) {
  return sumTerms(x, cells, [](float v) { return v * v; });
}

static float largestReal(const Tensor &x, Cells cells) {
  return foldReals(x, cells, -HUGE_VALF, maximum);
}

static int64_t sumStored(const Tensor &x, Cells cells) {
  return int64_t(foldStored(x, cells, 0, std::plus()));
}

static int64_t largestStored(const Tensor &x, Cells cells) {
  return int64_t(foldStored(x, cells, cells.empty() ? x.element.min : INT64_MIN,
                            std::ranges::max));
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

namespace {
struct Window {
  SmallVector<int64_t> cells;
  /// How many of the window's cells lie inside the input or its padding.
  int64_t paddedCount = 1;
};
} // namespace

/// The window of the result at `index`.
static Window findWindow(const Tensor &x, ArrayRef<lw::WindowAxis> axes,
                         Index index) {
  Window window;
  Index first = index, counts;
  for (const lw::WindowAxis &axis : axes) {
    int64_t start = index[axis.axis] * axis.stride - axis.padBegin;
    auto countBefore = [&](int64_t limit) {
      return std::clamp<int64_t>(
          llvm::divideCeilSigned(limit - start, axis.dilation), 0, axis.size);
    };
    first[axis.axis] = start + countBefore(0) * axis.dilation;
    counts.push_back(countBefore(x.shape[axis.axis]) - countBefore(0));
    window.paddedCount *= countBefore(x.shape[axis.axis] + axis.padEnd);
  }
  forEachIndex(counts, [&](int64_t, const Index &cell) {
    for (unsigned i = 0; i < axes.size(); ++i)
      index[axes[i].axis] = first[axes[i].axis] + cell[i] * axes[i].dilation;
    window.cells.push_back(x.positionOf(index));
  });
  return window;
}

static float poolReals(lw::PoolKind kind, const Tensor &x, Cells cells,
                       int64_t count) {
  switch (kind) {
  case lw::PoolKind::Max:
    return largestReal(x, cells);
  case lw::PoolKind::Average:
    return sumReals(x, cells) / float(count);
  case lw::PoolKind::L2:
    return std::sqrt(sumSquares(x, cells) / float(count));
  case lw::PoolKind::Sum:
    return sumReals(x, cells);
  }
  llvm_unreachable("every kind is handled");
}

static int64_t poolStored(lw::PoolKind kind, const Tensor &x, Cells cells,
                          int64_t count) {
  if (kind == lw::PoolKind::Max)
    return largestStored(x, cells);
  int64_t padding = (count - std::ssize(cells)) * x.zeroPoint();
  return roundingDivide(sumStored(x, cells) + padding, count);
}

static void evaluate(lw::PoolOp op, const Tensor &x, Tensor &out) {
  SmallVector<lw::WindowAxis> axes = op.getWindowAxes();
  lw::PoolKind kind = op.getKind();
  bool countPadding = op.getCountPadding();
  bool inFloat =
      x.isFloat() || kind == lw::PoolKind::L2 || x.element != out.element;
  forEachIndex(out.shape, [&](int64_t position, const Index &index) {
    auto [cells, paddedCount] = findWindow(x, axes, index);
    int64_t count = countPadding ? paddedCount : std::ssize(cells);
    if (inFloat)
      out.setReal(position,
                  cells.empty() ? 0 : poolReals(kind, x, cells, count));
    else if (cells.empty())
      out.setRealZero(position);
    else
      out.setWrapped(position, poolStored(kind, x, cells, count));
  });
}

//===----------------------------------------------------------------------===//
// Whole axes
//===----------------------------------------------------------------------===//

/// Visits, in order, each group of elements that differ only along `axes`.
static void forEachGroup(const Tensor &x, ArrayRef<int64_t> axes,
                         function_ref<void(int64_t, Cells)> visit) {
  Index outer = x.shape, inner(x.rank(), 1);
  for (int64_t axis : axes)
    std::swap(outer[axis], inner[axis]);
  forEachIndex(outer, [&](int64_t group, const Index &first) {
    SmallVector<int64_t> cells;
    int64_t start = x.positionOf(first);
    forEachIndex(inner, [&](int64_t, const Index &offset) {
      cells.push_back(start + x.positionOf(offset));
    });
    visit(group, cells);
  });
}

static float reduceReals(lw::ReduceKind kind, const Tensor &x, Cells cells) {
  switch (kind) {
  case lw::ReduceKind::Sum:
    return sumReals(x, cells);
  case lw::ReduceKind::Mean:
    return sumReals(x, cells) / float(cells.size());
  case lw::ReduceKind::Min:
    return foldReals(x, cells, HUGE_VALF, minimum);
  case lw::ReduceKind::Max:
    return largestReal(x, cells);
  case lw::ReduceKind::Product:
    return foldReals(x, cells, 1, std::multiplies());
  }
  llvm_unreachable("every kind is handled");
}

static Exact reduceStored(lw::ReduceKind kind, const Tensor &x, Cells cells) {
  switch (kind) {
  case lw::ReduceKind::Sum:
    return sumStored(x, cells);
  case lw::ReduceKind::Mean:
    return cells.empty() ? 0 : sumStored(x, cells) / std::ssize(cells);
  case lw::ReduceKind::Min:
    return foldStored(x, cells, cells.empty() ? x.element.max : INT64_MAX,
                      std::ranges::min);
  case lw::ReduceKind::Max:
    return largestStored(x, cells);
  case lw::ReduceKind::Product:
    return foldStored(x, cells, 1,
                      [](uint64_t product, uint64_t v) { return product * v; });
  }
  llvm_unreachable("every kind is handled");
}

/// The sum divided by `divisor`, in steps of `scale`.
static int64_t sumQuantized(const Tensor &x, Cells cells, int64_t divisor,
                            float scale) {
  if (cells.empty())
    return 0;
  auto ratio = Multiplier::of(double(x.scale()) / scale);
  int shift = std::min({int(llvm::Log2_64(divisor)), 32, 31 + ratio.exponent});
  Multiplier divided{(ratio.mantissa << shift) / divisor,
                     ratio.exponent - shift};
  return divided(
      int32_t(sumStored(x, cells) - std::ssize(cells) * x.zeroPoint()));
}

static void evaluate(lw::ReduceOp op, const Tensor &x, Tensor &out) {
  lw::ReduceKind kind = op.getKind();
  forEachGroup(x, op.getSortedAxes(), [&](int64_t group, Cells cells) {
    if (x.isFloat())
      out.setReal(group, reduceReals(kind, x, cells));
    else if (x.isQuantized() && kind == lw::ReduceKind::Sum)
      out.setCentered(group, sumQuantized(x, cells, 1, out.scale()));
    else if (x.isQuantized() && kind == lw::ReduceKind::Mean)
      out.setCentered(group,
                      sumQuantized(x, cells, std::ssize(cells), out.scale()));
    else
      out.setWrapped(group, reduceStored(kind, x, cells));
  });
}

static void evaluate(lw::ArgReduceOp op, const Tensor &x, Tensor &out) {
  bool findsMax = op.getKind() == lw::Extremum::Max, last = op.getLast();
  auto beats = [&](int64_t a, int64_t b) {
    if (!x.isFloat())
      return findsMax ? x.stored(a) > x.stored(b) : x.stored(a) < x.stored(b);
    if (std::isnan(x.real(a)))
      return !std::isnan(x.real(b));
    return findsMax ? x.real(a) > x.real(b) : x.real(a) < x.real(b);
  };
  forEachGroup(x, op.getPositiveAxis(), [&](int64_t group, Cells cells) {
    size_t best = 0;
    for (size_t i = 1; i < cells.size(); ++i)
      if (last ? !beats(cells[best], cells[i]) : beats(cells[i], cells[best]))
        best = i;
    out.setWrapped(group, best);
  });
}

//===----------------------------------------------------------------------===//
// Normalizations
//===----------------------------------------------------------------------===//

static void softmaxFloat(const Tensor &x, Cells row, float beta, Tensor &out) {
  float largest = largestReal(x, row), sum = 0;
  auto exponential = [&](int64_t cell) {
    return float(std::exp(double((x.real(cell) - largest) * beta)));
  };
  for (int64_t cell : row)
    sum += exponential(cell);
  for (int64_t cell : row)
    out.setReal(cell, exponential(cell) / sum);
}

/// A positive sum's leading 31 bits, and its leading zeros in 32 bits. Those
/// are negative for rows so long that LiteRT's sum overflows.
static std::pair<int64_t, int> normalizeSum(int64_t sum) {
  int zeros = std::countl_zero(uint64_t(sum));
  return {sum << (zeros - 1) >> 32, zeros - 32};
}

static void softmax8(const Tensor &x, Cells row, float beta, Tensor &out) {
  auto rescale = Multiplier::of(double(beta) * x.scale() * 0x1p26);
  int64_t largest = largestStored(x, row), sum = 0;
  int64_t radius = (int64_t{31} << 26) >> std::max(rescale.exponent, 0);
  auto exponential = [&](int64_t cell) {
    int64_t difference = x.stored(cell) - largest;
    return difference < -radius ? 0
                                : exponentialOfNegative(rescale(difference));
  };
  for (int64_t cell : row)
    sum += roundingShift(exponential(cell), 12);
  auto [leading, zeros] = normalizeSum(sum);
  int64_t reciprocal = reciprocalOfDouble(leading);
  int64_t lowest = out.element.isUnsigned ? 0 : llvm::minIntN(out.bits());
  for (int64_t cell : row)
    out.setSaturated(
        cell, lowest + roundingShift(highProduct(reciprocal, exponential(cell)),
                                     43 - zeros - int(out.bits())));
}

static void softmax16(const Tensor &x, Cells row, float beta, Tensor &out) {
  // Over [−10, 0] and [0, 1].
  static const InterpolatedFunction exponentialTable(
      [](float v) { return float(std::exp(double(v))); },
      {10.0F / 65535, INT16_MAX}, {2.0F / 65535, 0});
  static const auto reciprocalTable = InterpolatedFunction::reciprocal();

  auto rescale = Multiplier::of(x.scale() * beta / (10.0 / 65535));
  int64_t largest = largestStored(x, row), sum = 0;
  auto exponential = [&](int64_t cell) {
    return exponentialTable(
        saturate(rescale(x.stored(cell) - largest) + INT16_MAX, 16));
  };
  for (int64_t cell : row)
    sum += exponential(cell);
  auto [leading, zeros] = normalizeSum(sum);
  int64_t normalized = roundingShift(leading, 14);
  int64_t reciprocal = reciprocalTable(saturate(normalized - (3 << 15), 16));
  for (int64_t cell : row)
    out.setSaturated(cell,
                     roundingShift(exponential(cell) * reciprocal, 31 - zeros));
}

static void evaluate(lw::SoftmaxOp op, const Tensor &x, Tensor &out) {
  auto *softmax = x.bits() == 8 ? softmax8 : softmax16;
  if (x.isFloat())
    softmax = softmaxFloat;
  float beta = op.getBeta().convertToFloat();
  forEachGroup(x, op.getPositiveAxis(),
               [&](int64_t, Cells row) { softmax(x, row, beta, out); });
}

static void normalizeQuantized(const Tensor &x, Cells row, Tensor &out) {
  int64_t squares = 0;
  for (int64_t cell : row)
    squares += x.centered(cell) * x.centered(cell);
  Multiplier inverse = inverseSquareRoot(int32_t(squares));
  Multiplier inSteps{inverse.mantissa, inverse.exponent + 7};
  for (int64_t cell : row)
    out.setCentered(cell, out.element.isUnsigned
                              ? inverse(128 * x.centered(cell))
                              : inSteps(x.centered(cell)));
}

static void evaluate(lw::L2NormalizeOp op, const Tensor &x, Tensor &out) {
  float epsilon = op.getEpsilon().convertToFloat();
  forEachGroup(x, op.getPositiveAxis(), [&](int64_t, Cells row) {
    if (x.isQuantized())
      return normalizeQuantized(x, row, out);
    float length = maximum(std::sqrt(sumSquares(x, row)), epsilon);
    for (int64_t cell : row)
      out.setReal(cell, x.real(cell) / length);
  });
}

bool evaluateReduction(Operation *op, Operands operands, Results results) {
  return dispatch<lw::PoolOp, lw::ReduceOp, lw::ArgReduceOp, lw::SoftmaxOp,
                  lw::L2NormalizeOp>(
      op, [&](auto op) { evaluate(op, *operands[0], results[0]); });
}

} // namespace lanewise::reference
