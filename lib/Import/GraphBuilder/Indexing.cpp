//===- Indexing.cpp - Scans, scatters and lookups, as lw ops --------------===//

#include "lanewise/Import/Formulas.h"

#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lanewise::lw {

Tensor cumulate(Tensor x, int64_t axis, Combine combine, double identity,
                bool isExclusive, bool isReversed) {
  GraphBuilder &builder = x.getBuilder();
  if (builder.hasFailed() || x.extent(axis) == 0)
    return x;
  Tensor rows = (isReversed ? x.reverse(axis) : x).moveAxis(axis, 0);
  Sizes row = x.sizes();
  row.erase(row.begin() + axis);
  Tensors results =
      builder.repeat(x.extent(axis), {x.scalar(identity).broadcastTo(row)},
                     [&](Value turn, Tensors before) {
                       Tensor total = combine(before[0], rows.at(0, turn));
                       return Tensors{total, isExclusive ? before[0] : total};
                     });
  if (builder.hasFailed())
    return {builder, nullptr};
  Tensor totals = results[1].moveAxis(0, axis);
  return isReversed ? totals.reverse(axis) : totals;
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

Tensor resolveIndices(Tensor indices, const Size &size) {
  GraphBuilder &builder = indices.getBuilder();
  Tensor wide = indices.cast(builder.getI64Type());
  Tensor length = builder.fromSizes(wide.element(), size, /*isList=*/false);
  return isNegative(wide)
      .select(wide + length, wide)
      .apply<MinOp>(length - 1)
      .clamp(0, std::nullopt);
}

Tensor scatterRows(Tensor data, Tensor rows, Tensor updates, Combine combine) {
  GraphBuilder &builder = data.getBuilder();
  if (rows.count() == 0 || data.count() == 0)
    return data;
  Tensors results =
      builder.repeat(rows.extent(0), {data}, [&](Value turn, Tensors carried) {
        Value row = rows.at(0, turn).toIndex();
        Tensor part = updates.at(0, turn);
        return Tensors{carried[0].update(
            0, row, combine ? combine(carried[0].at(0, row), part) : part)};
      });
  return builder.hasFailed() ? Tensor(builder, nullptr) : results[0];
}

/// If `tuples` list every index of a box in row-major order, returns the box's
/// extents. Each tuple has `width` entries.
static std::optional<Shape> findBox(ArrayRef<int64_t> tuples, size_t width) {
  ArrayRef<int64_t> first = tuples.take_front(width),
                    last = tuples.take_back(width);
  Shape box;
  for (auto [low, high] : llvm::zip(first, last))
    box.push_back(high - low + 1);
  if (*llvm::min_element(box) < 1 ||
      llvm::product_of(box) * width != tuples.size())
    return std::nullopt;
  SmallVector<int64_t> strides = computeStrides(box);
  for (auto [position, index] : llvm::enumerate(tuples))
    if (size_t axis = position % width;
        index !=
        first[axis] + int64_t(position / width) / strides[axis] % box[axis])
      return std::nullopt;
  return box;
}

/// Exporters write an assignment to a slice as a scatter with constant indices.
/// Turns that into one update, or returns null if the indices form no box.
static Tensor assignBox(Tensor data, Shape tuples, size_t width, Tensor updates,
                        Combine combine) {
  GraphBuilder &builder = data.getBuilder();
  Sizes sizes = data.sizes();
  auto extents = getConstants(ArrayRef(sizes).take_front(width));
  if (!extents || tuples.empty())
    return {};
  for (auto [position, index] : llvm::enumerate(tuples))
    index = resolveGatherIndex(index, (*extents)[position % width]);
  std::optional<Shape> box = findBox(tuples, width);
  if (!box)
    return {};
  SmallVector<Run, 0> runs;
  for (auto [axis, size] : llvm::enumerate(sizes))
    runs.push_back(axis < width ? Run{tuples[axis], size = (*box)[axis]}
                                : Run{0, size});
  Tensor part = updates.reshapeTo(sizes);
  return data.apply<DynamicUpdateOp>(
      combine ? combine(data.crop(runs), part) : part,
      llvm::map_to_vector(
          runs, [&](const Run &run) { return builder.index(run.start); }));
}

Tensor scatter(Tensor data, Tensor indices, Tensor updates, Combine combine,
               const std::optional<Shape> &known) {
  GraphBuilder &builder = data.getBuilder();
  int64_t width = indices.dim(-1);
  Sizes sizes = data.sizes(), expected = indices.sizes();
  if (builder.hasFailed() || indices.rank() == 0 || width < 1 ||
      width > data.rank() || !isPlainInteger(indices.element()))
    return builder.fail("needs integer indices whose last axis has 1 to " +
                        Twine(data.rank()) + " entries");
  expected.pop_back();
  Size count = multiplyAll(expected),
       length = multiplyAll(ArrayRef(sizes).drop_front(width));
  llvm::append_range(expected, ArrayRef(sizes).drop_front(width));
  if (!llvm::equal(updates.sizes(), expected,
                   [&](const Size &a, const Size &b) {
                     return builder.requireEqual(a, b);
                   }))
    return builder.fail("needs updates of shape " + builder.format(expected) +
                        ", not " + builder.format(updates.sizes()));
  if (count == 0 || data.count() == 0)
    return data;
  if (Tensor assigned =
          known ? assignBox(data, *known, width, updates, combine) : Tensor())
    return assigned;

  Tensor tuples = indices.reshapeTo({count, width}), rows;
  for (int64_t axis : llvm::seq(width)) {
    Tensor own = resolveIndices(tuples.slice(1, axis, 1), sizes[axis]);
    rows =
        axis == 0
            ? own
            : rows * builder.fromSizes(own.element(), sizes[axis], false) + own;
  }
  return scatterRows(
             data.reshapeTo(
                 {multiplyAll(ArrayRef(sizes).take_front(width)), length}),
             rows.reshapeTo(count), updates.reshapeTo({count, length}), combine)
      .reshapeTo(sizes);
}

//===----------------------------------------------------------------------===//
// Lookups
//===----------------------------------------------------------------------===//

Tensor pickElements(Tensor x, int64_t axis, Tensor indices) {
  int64_t last = x.rank() - 1;
  return x.moveAxis(axis, last)
      .apply<GatherOp>(indices.moveAxis(axis, last), last, /*batch_dims=*/last)
      .moveAxis(last, axis);
}

Tensor reversePrefixes(Tensor x, int64_t batch, int64_t time, Tensor lengths) {
  GraphBuilder &builder = x.getBuilder();
  Tensor steps = builder.iota(builder.getI64Type(), x.extent(time));
  Tensor ends = lengths.cast(steps.element()).reshapeTo({x.extent(batch), 1});
  Tensor sources =
      steps.compare(Predicate::Lt, ends).select(ends - 1 - steps, steps);
  return x.moveAxis(batch, 0)
      .apply<GatherOp>(sources, time < batch ? time + 1 : time,
                       /*batch_dims=*/1)
      .moveAxis(0, batch);
}

Tensor markIndices(Tensor indices, const Size &depth, int64_t axis) {
  return indices.getBuilder()
      .iota(indices.element(), depth)
      .alongAxis(axis, indices.rank() + 1)
      .compare(Predicate::Eq, indices.addAxis(axis));
}

Tensor pickCells(Tensor x, int64_t axis, Tensor cells) {
  // A gather clamps the high end itself.
  return x.apply<GatherOp>(
      cells.clamp(0, std::nullopt).cast(x.getBuilder().getI32Type()), axis);
}

Tensor blendCells(Tensor x, int64_t axis, Tensor positions) {
  Tensor below = positions.apply<FloorOp>();
  Tensor weight = (positions - below).alongAxis(axis, x.rank());
  auto pick = [&](Tensor cells) {
    return pickCells(x, axis, cells).cast(positions.element());
  };
  return pick(below) * (weight.scalar(1) - weight) + pick(below + 1) * weight;
}

} // namespace lanewise::lw
