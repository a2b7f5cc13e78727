//===- WarpOps.cpp - ONNX's ops that sample at given places ---------------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// A cell along one axis, for each place that is sampled.
struct Cell {
  /// Whole `f32` numbers inside the axis, or NaN.
  Tensor index;
  /// A null `weight` means 1, and a null `isInside` means true.
  Tensor weight, isInside;
};

Tensor limit(Tensor x, Tensor last) {
  return x.apply<lw::MinOp>(last).clamp(0, std::nullopt);
}

/// Joins the cells of two axes, the second of which is `size` long. The index
/// of the result is an `i32`.
Cell join(const Cell &outer, const Cell &inner, Tensor size) {
  Type word = size.getBuilder().getI32Type();
  return {outer.index.cast(word) * size.cast(word) + inner.index.cast(word),
          outer.weight ? outer.weight * inner.weight : outer.weight,
          outer.isInside ? outer.isInside.apply<lw::AndOp>(inner.isInside)
                         : outer.isInside};
}

/// Keys' cubic convolution, with a = -0.75.
Tensor weighCubic(Tensor distance, bool isNear) {
  return isNear ? (distance * 1.25 - 2.25) * distance * distance + 1
                : ((distance * -0.75 + 3.75) * distance - 6) * distance + 3;
}

SmallVector<Cell> findGridCells(NodeBuilder &n, Tensor places, Tensor size) {
  StringRef mode = n.getString("mode", "linear"),
            padding = n.getString("padding_mode", "zeros");
  bool alignsCorners = n.getInt("align_corners", 0);
  Tensor last = size - 1;
  places =
      alignsCorners ? (places + 1) / 2 * last : ((places + 1) * size - 1) / 2;
  Tensor below = places.apply<lw::FloorOp>(), part = places - below,
         rest = part.scalar(1) - part;
  SmallVector<Cell> cells;
  if (mode == "nearest")
    cells = {{places.apply<lw::RoundOp>()}};
  else if (mode.ends_with("linear"))
    cells = {{below, rest}, {below + 1, part}};
  else
    cells = {{below - 1, weighCubic(part + 1, false)},
             {below, weighCubic(part, true)},
             {below + 1, weighCubic(rest, true)},
             {below + 2, weighCubic(rest + 1, false)}};
  for (Cell &cell : cells) {
    Tensor wanted = cell.index;
    if (padding == "reflection") {
      Tensor period = (alignsCorners ? last * 2 : size * 2).clamp(1, {});
      wanted = wanted - (wanted / period).apply<lw::FloorOp>() * period;
      wanted =
          wanted.apply<lw::MinOp>(period - double(!alignsCorners) - wanted);
    }
    cell.index = limit(wanted, last);
    if (padding == "zeros")
      cell.isInside = cell.index.compare(lw::Predicate::Eq, wanted);
  }
  return cells;
}

Tensor gridSample(NodeBuilder &n) {
  // From this many channels on, gather with the channels last, so that each
  // cell is loaded as whole vectors.
  constexpr int64_t manyChannels = 8;
  Tensor x = n.input(0), grid = n.input(1).cast(n.getF32Type());
  int64_t rank = x.rank(), axes = rank - 2;
  if (axes < 1 || axes > 3 || grid.rank() != rank ||
      !n.requireEqual(grid.extent(-1), axes) ||
      !n.requireEqual(grid.extent(0), x.extent(0)))
    return n.fail(
        "needs an input of rank 3 to 5, and a grid of that rank whose "
        "last axis has an entry for each spatial axis");
  Size area = multiplyAll(ArrayRef(x.sizes()).drop_front(2));
  if (area.getConstant() > INT32_MAX)
    return n.refuse("an image has more than 2^31 cells");
  SmallVector<Cell> cells;
  for (int64_t axis : llvm::seq(axes)) {
    Tensor size = n.floatFromSize(x.extent(2 + axis));
    SmallVector<Cell> own = findGridCells(
        n, grid.slice(rank - 1, axes - 1 - axis, 1).dropAxis(rank - 1), size);
    SmallVector<Cell> joined;
    for (const Cell &outer : cells)
      for (const Cell &inner : own)
        joined.push_back(join(outer, inner, size));
    cells = axis == 0 ? own : joined;
  }

  bool isLast = x.extent(1).getConstant() >= manyChannels;
  int64_t channelAxis = isLast ? rank - 1 : 1;
  Tensor flat = x.reshapeTo({x.extent(0), x.extent(1), area})
                    .moveAxis(1, isLast ? 2 : 1),
         sum;
  for (auto [index, weight, isInside] : cells) {
    Tensor term = flat.apply<lw::GatherOp>(index.cast(n.getI32Type()),
                                           isLast ? 1 : 2, /*batch_dims=*/1);
    if (isInside)
      term = isInside.addAxis(channelAxis).select(term, term.scalar(0));
    if (weight)
      term = term * weight.addAxis(channelAxis);
    sum = sum ? sum + term : term;
  }
  return sum.moveAxis(channelAxis, 1);
}

Tensor affineGrid(NodeBuilder &n) {
  Tensor theta = n.input(0);
  Sizes size = n.getSizes("size");
  int64_t axes = std::ssize(size) - 2;
  if ((axes != 2 && axes != 3) || theta.rank() != 3 ||
      !n.requireEqual(theta.extent(1), axes) ||
      !n.requireEqual(theta.extent(2), axes + 1) ||
      !llvm::all_of(
          size, [&](const Size &side) { return n.requireNonNegative(side); }))
    return n.fail(
        "needs a 'size' of 4 or 5 entries, and a matrix of 2x3 or 3x4 "
        "for each image");
  Sizes column(axes + 2, 1);
  std::tie(column.front(), column.back()) = std::pair(theta.extent(0), axes);
  Tensor grid = theta.slice(2, axes, 1).reshapeTo(column);
  for (int64_t axis : llvm::seq(axes)) {
    Tensor count = n.floatFromSize(size[2 + axis]),
           steps = n.iota(n.getI32Type(), size[2 + axis]).cast(count.element());
    Tensor places = n.getInt("align_corners", 0)
                        ? steps * 2 / (count - 1).clamp(1, {}) - 1
                        : (steps * 2 + 1) / count - 1;
    grid = grid + places.alongAxis(1 + axis, axes + 2) *
                      theta.slice(2, axes - 1 - axis, 1).reshapeTo(column);
  }
  return grid;
}

/// One axis of one region of interest.
class RegionAxis {
public:
  /// `axis` is 0 for rows, and `region` holds x1, y1, x2 and y2.
  RegionAxis(NodeBuilder &n, Tensor region, int64_t axis)
      : size(n.floatFromSize(n.input(0).extent(2 + axis))) {
    // More samples than this in a bin would be nearly all outside the image.
    constexpr double maxSamplesPerCell = 2;
    bool isHalfPixel =
        n.getString("coordinate_transformation_mode",
                    n.opset() < 16 ? "" : "half_pixel") == "half_pixel";
    auto getEdge = [&](int64_t entry) {
      return region.slice(0, entry, 1).reshape({}) *
                 n.getFloat("spatial_scale", 1) -
             (isHalfPixel ? 0.5 : 0);
    };
    Tensor start = getEdge(1 - axis), length = getEdge(3 - axis) - start;
    int64_t bins = n.getInt(axis == 0 ? "output_height" : "output_width", 1),
            ratio = n.getInt("sampling_ratio", 0);
    bin = (isHalfPixel ? length : length.clamp(1, {})) / double(bins);
    samples = ratio > 0
                  ? bin.scalar(double(ratio))
                  : limit(bin.apply<lw::CeilOp>(), size * maxSamplesPerCell);
    starts = (start + n.iota(n.getI32Type(), bins).cast(bin.element()) * bin)
                 .alongAxis(axis, 2);
  }

  /// For each bin, the two cells on either side of its sample number `sample`.
  std::array<Cell, 2> findCells(Tensor sample) const {
    Tensor places = starts + (sample.cast(bin.element()) + 0.5) * bin / samples;
    Tensor isInside =
        places.compare(lw::Predicate::Ge, places.scalar(-1))
            .apply<lw::AndOp>(places.compare(lw::Predicate::Le, size));
    places = limit(places, size - 1);
    Tensor below = places.apply<lw::FloorOp>(), part = places - below;
    return {Cell{below, part.scalar(1) - part, isInside},
            Cell{limit(below + 1, size - 1), part, isInside}};
  }

  Tensor size, bin, samples, starts;
};

/// `image` is a list of cells with their channels. One turn takes one sample of
/// every bin.
Tensor poolRegion(NodeBuilder &n, Tensor image, Tensor region) {
  RegionAxis rows(n, region, 0), columns(n, region, 1);
  bool isMax = n.getString("mode", "avg") == "max";
  auto combine = [&](Tensor a, Tensor b) {
    return isMax ? a.apply<lw::MaxOp>(b) : a + b;
  };
  Tensor across = columns.samples.cast(n.getI64Type()),
         count = rows.samples.cast(n.getI64Type()) * across;
  Tensor first = image.scalar(isMax ? -HUGE_VAL : 0)
                     .broadcastTo({rows.starts.count(), columns.starts.count(),
                                   image.extent(1)});
  Tensors results =
      n.repeat(count.toIndex(), {first}, [&](Value turn, Tensors carried) {
        Tensor number = n.fromIndex(turn), row = number / across, sample;
        for (const Cell &outer : rows.findCells(row)) {
          for (const Cell &inner : columns.findCells(number - row * across)) {
            Cell cell = join(outer, inner, columns.size);
            Tensor term =
                image.apply<lw::GatherOp>(cell.index, 0) *
                cell.isInside.select(cell.weight, image.scalar(0)).addAxis(2);
            sample = sample ? combine(sample, term) : term;
          }
        }
        return Tensors{combine(carried[0], sample)};
      });
  if (n.hasFailed())
    return n.abandon();
  return isMax ? exceeds(count, 0).select(results[0], image.scalar(0))
               : results[0] / count.clamp(1, {}).cast(image.element());
}

Tensor roiAlign(NodeBuilder &n) {
  constexpr int64_t maxSide = 1 << 12;
  Tensor x = n.input(0), regions = n.input(1), images = n.input(2);
  Size count = regions.extent(0);
  if (x.rank() != 4 || regions.rank() != 2 || images.rank() != 1 ||
      !n.requireEqual(regions.extent(1), 4) ||
      !n.requireEqual(images.extent(0), count))
    return n.fail("needs images of rank 4, and for each region four edges and "
                  "one image's index");
  if (!Interval{1, maxSide}.contains(n.getInt("output_height", 1)) ||
      !Interval{1, maxSide}.contains(n.getInt("output_width", 1)) ||
      !Interval{0, maxSide}.contains(n.getInt("sampling_ratio", 0)))
    return n.fail("its output's sides and its sampling ratio must be at most " +
                  Twine(maxSide) + ", and the sides at least 1");
  Tensor cells = x.moveAxis(1, 3).reshapeTo(
      {x.extent(0), x.extent(2) * x.extent(3), x.extent(1)});
  // A loop that stacks its results needs at least one turn.
  Size turns = maximum(count, 1);
  regions = regions.padBy({0, 0, turns - count, 0});
  images = images.padBy({0, turns - count});
  Tensors pooled = n.repeat(turns, {}, [&](Value turn, const Tensors &) {
    return Tensors{poolRegion(n, cells.at(0, images.at(0, turn).toIndex()),
                              regions.at(0, turn))};
  });
  if (n.hasFailed())
    return n.abandon();
  return pooled[0].crop(0, {0, count}).moveAxis(3, 1);
}

constexpr Operator kOperators[] = {
    {"AffineGrid", inF32<affineGrid>, Float, "theta size!", "align_corners", "",
     20},
    {"GridSample", inF32<gridSample>, Float, "X grid",
     "align_corners mode=linear|bilinear|nearest|cubic|bicubic "
     "padding_mode=zeros|border|reflection",
     "", 16},
    {"RoiAlign", inF32<roiAlign>, Float, "X rois batch_indices",
     "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg|max "
     "output_height output_width sampling_ratio spatial_scale",
     "along an axis, a bin has at most twice as many samples as the image has "
     "cells",
     10},
};

} // namespace

ArrayRef<Operator> getWarpOperators() { return kOperators; }

} // namespace lanewise::onnx
