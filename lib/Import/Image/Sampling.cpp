//===- Sampling.cpp - Which pixels make each of the input -----------------===//
//
// Positions are whole numbers, so that every target reads the same pixels. They
// are written as lw ops, which fold to constants unless the frame's size is
// open or it has a region.
//
//===----------------------------------------------------------------------===//

#include "Sampling.h"

#include "lanewise/Import/Formulas.h"

using namespace mlir;

namespace lanewise::image {

using lw::Framing;
using lw::Predicate;

/// The weight 1, with 15 fraction bits.
static constexpr double whole = 1 << 15;
/// A box's edges are rounded to 1 / `boxUnits` of a pixel, and are clamped to
/// `farthest` pixels from the frame's corner.
static constexpr double boxUnits = 1 << 12, farthest = 1 << 20;
/// More taps would round the weights too coarsely.
static constexpr int64_t maxShrinking = 64;

namespace {
/// One axis of the frame, and the axis of the input that it becomes. The
/// tensors are `i64` scalars.
struct Axis {
  /// The part of the frame that is shown. A pixel is `units` long.
  Tensor start, length;
  double units = 1;
  /// The first and the last pixel that may be read.
  Tensor first, last;
  /// The input has `total` positions. Of those, `count` show the part, after
  /// `before` positions of a letterbox's bar.
  int64_t total = 0;
  Tensor before, count;
  bool flips = false;
};
} // namespace

static Tensor divide(Tensor x, Tensor y) { return x.apply<lw::FloorDivOp>(y); }
static Tensor halve(Tensor x) { return divide(x, x.scalar(2)); }
static Tensor divideRounding(Tensor x, Tensor y) {
  return divide(x * 2 + y, y * 2);
}
static Tensor limit(Tensor x, Tensor low, Tensor high) {
  return x.apply<lw::MinOp>(high).apply<lw::MaxOp>(low);
}

/// Letterboxing: keeps the frame's aspect ratio by using fewer of the input's
/// positions along `axis`.
static void addBars(Axis &axis, const Axis &other) {
  Tensor total = axis.count;
  axis.count = limit(divideRounding(axis.length * double(other.total),
                                    other.length.clamp(1, std::nullopt)),
                     total.scalar(1), total);
  axis.before = halve(total - axis.count);
}

/// Cropping: keeps the aspect ratio by showing less of the frame along `axis`.
static void cropCentre(Axis &axis, const Axis &other) {
  Tensor kept =
      limit(divideRounding(other.length * double(axis.total), other.count),
            axis.length.scalar(1), axis.length);
  axis.start = axis.start + halve(axis.length - kept + double(axis.flips));
  axis.length = kept;
}

static Tensor toWeights(Tensor fractions) {
  return fractions.clamp(0, whole - 1)
      .cast(fractions.getBuilder().getI16Type());
}

static Tensor toPixels(Tensor pixels, const Axis &axis) {
  return limit(pixels, axis.first, axis.last)
      .cast(pixels.getBuilder().getI32Type());
}

/// The two taps of a bilinear filter. `positions` have 15 fraction bits, and
/// are whole at the pixels' centres.
static SmallVector<Tap, 2> findNeighbours(Tensor positions, const Axis &axis) {
  Tensor below = positions.apply<lw::ShiftRightOp>(positions.scalar(15));
  return {{toPixels(below, axis), {}},
          {toPixels(below + 1, axis), toWeights(positions - below * whole)}};
}

/// The taps of the area filter. With a pixel `axis.count` long, position `i` of
/// `steps` covers the range from `i * axis.length` to `(i + 1) * axis.length`.
static SmallVector<Tap, 2> findCovered(Tensor steps, const Axis &axis,
                                       int64_t taps) {
  Tensor begin = steps * axis.length, first = divide(begin, axis.count);
  // Rounding the running sums keeps the errors from adding up.
  auto weighBefore = [&](int64_t tap) {
    Tensor covered = (first + double(tap)) * axis.count - begin;
    return divideRounding(covered.apply<lw::MinOp>(axis.length) * whole,
                          axis.length);
  };
  SmallVector<Tap, 2> all{{toPixels(first + axis.start, axis), {}}};
  for (int64_t tap = 1; tap < taps; ++tap)
    all.push_back({toPixels(first + axis.start + double(tap), axis),
                   toWeights(weighBefore(tap + 1) - weighBefore(tap))});
  return all;
}

static bool isAll(Tensor x, int64_t value) {
  std::optional<SmallVector<int64_t>> known = x.getIntegers();
  return known && llvm::count(*known, value) == std::ssize(*known);
}

/// `areaTaps` is 0 for the bilinear filter.
static AxisSampling sampleAxis(const Axis &axis, int64_t areaTaps) {
  lw::GraphBuilder &builder = axis.start.getBuilder();
  Tensor places = builder.iota(builder.getI64Type(), axis.total) - axis.before;
  Tensor steps = limit(places, places.scalar(0), axis.count - 1);
  AxisSampling sampling{{}, steps.compare(Predicate::Eq, places)};
  if (isAll(sampling.isInside, 1))
    sampling.isInside = {};
  if (axis.flips)
    steps = axis.count - 1 - steps;
  if (areaTaps) {
    sampling.taps = findCovered(steps, axis, areaTaps);
  } else {
    double finer = whole / axis.units;
    Tensor centres =
        divideRounding((steps * 2 + 1) * axis.length * finer, axis.count * 2);
    sampling.taps =
        findNeighbours(centres + axis.start * finer - whole / 2, axis);
  }
  llvm::erase_if(sampling.taps, [](const Tap &tap) {
    return tap.weights && isAll(tap.weights, 0);
  });
  return sampling;
}

/// The most pixels along `axis` that one position covers. An open frame may be
/// as large as `longest`.
static int64_t countAreaTaps(const Axis &axis, const ImageOptions &options,
                             int64_t longest) {
  const Framing &framing = options.framing;
  std::optional<SmallVector<int64_t>> length = axis.length.getIntegers(),
                                      count = axis.count.getIntegers();
  double shrinking = double(longest) / double(axis.total);
  if (length && count) {
    shrinking = double(length->front()) / double(count->front());
  } else if (framing.fit == Framing::Fit::Letterbox) {
    // Both axes shrink alike, but for the rounding of one's count.
    int64_t across =
                framing.transposes() ? framing.inputHeight : framing.inputWidth,
            down = framing.inputWidth + framing.inputHeight - across;
    shrinking = 1.5 * std::max(double(options.width.high) / double(across),
                               double(options.height.high) / double(down));
  }
  if (shrinking <= maxShrinking)
    return int64_t(std::ceil(shrinking)) + 1;
  axis.start.getBuilder().fail(
      "filter=area shrinks a frame at most " + Twine(maxShrinking) + " times" +
      (length && count ? ""
                       : "; give each open side a range, such as 320..1920"));
  return 1;
}

/// NaN becomes 0.
static Tensor toFixedPoint(Tensor pixels, double units) {
  return (pixels.clamp(-farthest, farthest) * units)
      .cast(pixels.getBuilder().getI64Type(), lw::Rounding::TiesToEven);
}

/// `row` is the row of the affine matrix that gives this axis of the frame.
static AxisSampling sampleAffinely(const Axis &axis, Tensor row,
                                   const Framing &framing) {
  lw::GraphBuilder &builder = row.getBuilder();
  auto count = [&](int64_t side) {
    return builder.iota(builder.getI32Type(), side).cast(row.element());
  };
  Tensor positions =
      count(framing.inputWidth) * row.slice(0, 0, 1) +
      (count(framing.inputHeight) * row.slice(0, 1, 1) + row.slice(0, 2, 1))
          .addAxis(1);
  // Each pixel of the input has its own position, so compute in 32 bits, which
  // is cheaper than 64.
  Type word = builder.getI32Type();
  Axis narrow{.first = axis.first.cast(word), .last = axis.last.cast(word)};
  return {findNeighbours((positions.clamp(-1, Framing::maxSide) * whole)
                             .cast(word, lw::Rounding::TiesToEven),
                         narrow)};
}

Sampling findSampling(lw::GraphBuilder &builder, const ImageOptions &options,
                      const Size &height, const Size &width, Tensor region) {
  const Framing &framing = options.framing;
  auto number = [&](const Size &size) {
    return builder.fromSizes(builder.getI64Type(), size, /*isList=*/false);
  };
  std::array<Axis, 2> axes;
  for (auto [index, axis] : llvm::enumerate(axes)) {
    bool givesRows = (index == 0) != framing.transposes();
    axis.first = axis.start = axis.before = number(0);
    axis.length = number(index == 0 ? height : width);
    axis.last = axis.length - 1;
    axis.total = givesRows ? framing.inputHeight : framing.inputWidth;
    axis.count = number(axis.total);
    axis.flips = givesRows ? framing.flipsRows() : framing.flipsColumns();
    if (framing.region != Framing::Region::Box)
      continue;
    auto getEdge = [&](size_t entry) {
      return toFixedPoint(region.slice(0, int64_t(entry), 1).reshape({}),
                          boxUnits);
    };
    axis.units = boxUnits;
    axis.start = getEdge(1 - index);
    axis.length = (getEdge(3 - index) - axis.start).clamp(1, std::nullopt);
  }
  if (framing.region == Framing::Region::Affine)
    return {sampleAffinely(axes[0], region.slice(0, 1, 1).reshape(3), framing),
            sampleAffinely(axes[1], region.slice(0, 0, 1).reshape(3), framing)};

  Sampling sampling;
  for (auto [index, own] : llvm::enumerate(sampling)) {
    Axis axis = axes[index];
    if (framing.fit == Framing::Fit::Letterbox)
      addBars(axis, axes[1 - index]);
    if (framing.fit == Framing::Fit::Crop)
      cropCentre(axis, axes[1 - index]);
    if (!region) {
      axis.first = axis.start;
      axis.last = axis.start + axis.length - 1;
    }
    int64_t longest = (index == 0 ? options.height : options.width).high;
    own = sampleAxis(axis, options.averagesAreas
                               ? countAreaTaps(axis, options, longest)
                               : 0);
  }
  return sampling;
}

} // namespace lanewise::image
