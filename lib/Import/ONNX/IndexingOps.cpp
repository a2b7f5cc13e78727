//===- IndexingOps.cpp - ONNX's gathers, scatters and running totals ------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

Tensor gather(NodeBuilder &n) {
  Tensor x = n.input(0), indices = n.input(1);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  Size size = x.extent(axis);
  std::optional<Shape> known = indices.getIntegers();
  if (known && !known->empty())
    for (int64_t index :
         {*llvm::max_element(*known), *llvm::min_element(*known)})
      if (!n.requireNonNegative(size - 1 - (index < 0 ? ~index : index)))
        return n.fail("Gather's index " + Twine(index) +
                      " is outside an axis of size " + n.format(size));
  if (!known || indices.rank() != 0 || n.hasFailed())
    return x.apply<lw::GatherOp>(indices, axis);
  // Exporters write `x[:, 0]` as a gather. A slice does the same and moves no
  // data.
  return x.crop(axis, {known->front() + (known->front() < 0 ? size : 0), 1})
      .dropAxis(axis);
}

Tensor gatherElements(NodeBuilder &n) {
  Tensor x = n.input(0), indices = n.input(1);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  if (n.hasFailed() || indices.rank() != x.rank())
    return n.fail("GatherElements needs indices of its data's rank");
  for (int64_t other : llvm::seq(x.rank()))
    if (other != axis &&
        !n.requireNonNegative(x.extent(other) - indices.extent(other)))
      return n.fail("GatherElements has more indices than data along axis " +
                    Twine(other));
  for (int64_t other : llvm::seq(x.rank()))
    if (other != axis)
      x = x.crop(other, {0, indices.extent(other)});
  return lw::pickElements(x, axis, indices);
}

Tensor gatherNd(NodeBuilder &n) {
  return n.input(0).apply<lw::GatherNdOp>(n.input(1),
                                          n.getInt("batch_dims", 0));
}

Tensor reverseSequence(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t time = n.resolveAxis(n.getInt("time_axis", 0), x.rank()),
          batch = n.resolveAxis(n.getInt("batch_axis", 1), x.rank());
  if (n.hasFailed() || time == batch)
    return n.fail("ReverseSequence needs two different axes");
  return lw::reversePrefixes(x, batch, time, n.input(1));
}

Tensor oneHot(NodeBuilder &n) {
  Tensor indices = n.input(0).cast(n.getI64Type()), values = n.input(2);
  int64_t axis = n.resolveAxis(n.getInt("axis", -1), indices.rank() + 1);
  Sizes depth =
      lw::isFloat(n.input(1).element())
          ? Sizes{int64_t(std::fmin(std::fmax(n.getFloat("depth", 1), 0),
                                    float(lw::kMaxElements)))}
          : n.getSizes("depth");
  if (depth.size() != 1 || values.sizes() != Sizes{2})
    return n.fail("OneHot needs one 'depth' and two 'values'");
  if (n.opset() >= 11)
    indices = isNegative(indices).select(
        indices + n.fromSizes(indices.element(), depth, /*isList=*/false),
        indices);
  return markIndices(indices, depth.front(), axis)
      .select(values.slice(0, 1, 1), values.slice(0, 0, 1));
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

/// Null if an update replaces what is there.
lw::Combine getReduction(NodeBuilder &n) {
  using Function = Tensor (*)(Tensor, Tensor);
  static const std::map<StringRef, Function> functions = {
      {"add",
       [](Tensor a, Tensor b) {
         return lw::isBool(a.element()) ? a.apply<lw::OrOp>(b) : a + b;
       }},
      {"mul",
       [](Tensor a, Tensor b) {
         return lw::isBool(a.element()) ? a.apply<lw::AndOp>(b) : a * b;
       }},
      {"max", [](Tensor a, Tensor b) { return a.apply<lw::MaxOp>(b); }},
      {"min", [](Tensor a, Tensor b) { return a.apply<lw::MinOp>(b); }}};
  auto found = functions.find(n.getString("reduction", "none"));
  return found == functions.end() ? lw::Combine() : found->second;
}

Tensor scatterNd(NodeBuilder &n) {
  return scatter(n.input(0), n.input(1), n.input(2), getReduction(n),
                 n.evaluateIntegers(n.input(1)));
}

Tensor scatterElements(NodeBuilder &n) {
  Tensor x = n.input(0), indices = n.input(1), updates = n.input(2);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  if (n.hasFailed() || indices.rank() != x.rank() ||
      updates.rank() != x.rank() || !lw::isPlainInteger(indices.element()))
    return n.fail("needs integer indices and updates of its data's rank");
  Tensor positions = n.integers({}, n.getI64Type(), 0);
  for (int64_t other : llvm::seq(x.rank())) {
    if (!n.requireEqual(indices.extent(other), updates.extent(other)) ||
        (other != axis &&
         !n.requireNonNegative(x.extent(other) - indices.extent(other))))
      return n.fail("its indices, updates and data do not fit along axis " +
                    Twine(other));
    positions = positions * n.fromSizes(n.getI64Type(), x.extent(other),
                                        /*isList=*/false) +
                (other == axis ? resolveIndices(indices, x.extent(axis))
                               : n.iota(n.getI64Type(), indices.extent(other))
                                     .alongAxis(other, x.rank()));
  }
  return scatterRows(x.reshapeTo(x.count()),
                     positions.reshapeTo(indices.count()),
                     updates.reshapeTo(indices.count()), getReduction(n))
      .reshapeTo(x.sizes());
}

/// Writes each sample's new rows into its cache.
Tensor tensorScatter(NodeBuilder &n) {
  Tensor cache = n.input(0), rows = n.input(1);
  int64_t axis = n.resolveAxis(n.getInt("axis", -2), cache.rank());
  if (n.hasFailed() || axis == 0 || rows.rank() != cache.rank())
    return n.fail("TensorScatter needs an update of its cache's rank, and an "
                  "axis after the first");
  for (int64_t other : llvm::seq(cache.rank()))
    if (other == axis
            ? !n.requireNonNegative(cache.extent(axis) - rows.extent(axis))
            : !n.requireEqual(cache.extent(other), rows.extent(other)))
      return n.fail(
          "TensorScatter's update does not fit its cache along axis " +
          Twine(other));
  if (Tensor starts = n.input(2);
      starts && (starts.rank() != 1 ||
                 !n.requireEqual(starts.extent(0), cache.extent(0))))
    return n.fail("TensorScatter needs one of 'write_indices' for each sample");
  bool wraps = n.getString("mode", "linear") == "circular";
  Size pieces = wraps ? rows.extent(axis) : 1;
  auto write = [&](Tensor to, Value sample, Tensor part, Tensor start) {
    SmallVector<Value> starts(cache.rank(), n.index(0));
    starts.front() = sample;
    starts[axis] = start.toIndex();
    return Tensors{to.apply<lw::DynamicUpdateOp>(part.addAxis(0), starts)};
  };
  return n.giveAll(
      n.repeat(cache.extent(0), {cache}, [&](Value sample, Tensors carried) {
        Tensor start = n.input(2)
                           ? n.input(2).at(0, sample).cast(n.getI64Type())
                           : n.integers({}, n.getI64Type(), 0);
        Tensor own = rows.at(0, sample);
        if (!wraps)
          return write(carried[0], sample, own, start);
        Tensor length =
            n.fromSizes(start.element(), cache.extent(axis), /*isList=*/false);
        return n.repeat(pieces, carried, [&](Value row, Tensors inner) {
          return write(inner[0], sample,
                       own.at(axis - 1, row).addAxis(axis - 1),
                       floorModulo(start + n.fromIndex(row), length));
        });
      }));
}

//===----------------------------------------------------------------------===//
// Running totals
//===----------------------------------------------------------------------===//

template <typename Combine, int identity>
Tensor runningTotal(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis"), x.rank());
  return cumulate(x, axis, Combine(), identity, n.getInt("exclusive", 0),
                  n.getInt("reverse", 0));
}

constexpr StringLiteral kIndexNote = "an index outside the axis is clamped";
constexpr StringLiteral kScatterNote =
    "an index outside the axis is clamped; no `mean`";

constexpr Operator kOperators[] = {
    {"CumProd", inF32<runningTotal<std::multiplies<Tensor>, 1>>, kNumber,
     "x axis!", "exclusive reverse"},
    {"CumSum", inF32<runningTotal<std::plus<Tensor>, 0>>, kNumber, "x axis!",
     "exclusive reverse"},
    {"Gather", gather, kPlain, "data indices", "axis", kIndexNote},
    {"GatherElements", gatherElements, kPlain, "data indices", "axis",
     kIndexNote},
    {"GatherND", gatherNd, kPlain, "data indices", "batch_dims", kIndexNote},
    {"OneHot", oneHot, kNumber, "indices depth! values", "axis"},
    {"ReverseSequence", reverseSequence, kPlain, "input sequence_lens",
     "batch_axis time_axis"},
    {"Scatter", scatterElements, kPlain, "data indices updates", "axis",
     kIndexNote},
    {"ScatterElements", scatterElements, kPlain, "data indices updates",
     "axis reduction=none|add|mul|max|min", kScatterNote},
    {"ScatterND", scatterNd, kPlain, "data indices updates",
     "reduction=none|add|mul|max|min", kScatterNote},
    {"TensorScatter", tensorScatter, kPlain, "past_cache update write_indices?",
     "axis mode=linear|circular", "rows that would leave the cache move back"},
};

} // namespace

ArrayRef<Operator> getIndexingOperators() { return kOperators; }

} // namespace lanewise::onnx
