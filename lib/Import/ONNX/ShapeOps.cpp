//===- ShapeOps.cpp - ONNX's ops that move data ---------------------------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

//===----------------------------------------------------------------------===//
// Reshapes and transposes
//===----------------------------------------------------------------------===//

Tensor reshape(NodeBuilder &n) {
  Tensor x = n.input(0);
  Sizes to = n.getSizes("shape");
  for (auto [axis, size] : llvm::enumerate(to)) {
    if (n.getInt("allowzero", 0) || size == x.extent(int64_t(axis)))
      continue;
    if (size == 0)
      size = x.extent(n.resolveAxis(int64_t(axis), x.rank()));
    // An open size of 0 would mean "copy the input's size", so require it to be
    // positive.
    else if (!size.getConstant() && !n.requireNonNegative(size - 1))
      return n.fail("Reshape's size " + n.format(size) + " is never positive");
  }
  if (auto *open = llvm::find(to, Size(-1)); open != to.end()) {
    *open = 1;
    std::optional<Size> rest = n.divideEvenly(x.count(), multiplyAll(to));
    if (!rest)
      return n.fail("Reshape has no size for its -1 that gives " +
                    n.format(x.count()) + " elements");
    *open = *rest;
  }
  return x.reshapeTo(to);
}

Tensor flatten(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.getInt("axis", 1);
  if (axis != x.rank())
    axis = n.resolveAxis(axis, x.rank());
  Sizes sizes = x.sizes();
  return x.reshapeTo({multiplyAll(ArrayRef(sizes).take_front(axis)),
                      multiplyAll(ArrayRef(sizes).drop_front(axis))});
}

Tensor squeeze(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape axes = n.getAxisSet(x.rank());
  for (int64_t axis : axes)
    if (!n.requireEqual(x.extent(axis), 1))
      return n.fail("Squeeze's axis " + Twine(axis) + " has size " +
                    n.format(x.extent(axis)));
  return x.dropAxes(axes.empty() ? x.findUnitAxes() : axes);
}

Tensor unsqueeze(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t rank = x.rank() + std::ssize(n.getInts("axes"));
  if (!n.has("axes") || rank > lw::kMaxRank)
    return n.fail("Unsqueeze needs 'axes' that keep the rank within " +
                  Twine(lw::kMaxRank));
  Shape axes = n.getAxes(rank, {});
  Sizes to = x.sizes();
  llvm::sort(axes);
  for (int64_t axis : axes)
    to.insert(to.begin() + axis, 1);
  return x.reshapeTo(to);
}

Tensor transpose(NodeBuilder &n) {
  Shape reversed = getAxisRange(0, n.input(0).rank());
  std::reverse(reversed.begin(), reversed.end());
  return n.input(0).transpose(n.getInts("perm", reversed));
}

/// The `blocksize` of a rearrangement of images; 0 after a failure.
int64_t getBlockSize(NodeBuilder &n) {
  int64_t block = n.getInt("blocksize");
  if (n.input(0).rank() != 4 || block < 1 || !llvm::isUInt<16>(block))
    n.fail("needs an input of rank 4, and a 'blocksize' from 1 to 65535");
  return n.hasFailed() ? 0 : block;
}

Tensor depthToSpace(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t block = getBlockSize(n);
  std::optional<Size> depth = n.divideEvenly(x.extent(1), block * block);
  if (!depth)
    return n.fail("DepthToSpace's blocks do not divide " +
                  n.format(x.extent(1)) + " channels");
  Size batch = x.extent(0), height = x.extent(2), width = x.extent(3);
  Tensor moved = n.getString("mode", "DCR") == "DCR"
                     ? x.reshapeTo({batch, block, block, *depth, height, width})
                           .transpose({0, 3, 4, 1, 5, 2})
                     : x.reshapeTo({batch, *depth, block, block, height, width})
                           .transpose({0, 1, 4, 2, 5, 3});
  return moved.reshapeTo({batch, *depth, height * block, width * block});
}

Tensor spaceToDepth(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t block = getBlockSize(n);
  std::optional<Size> height = n.divideEvenly(x.extent(2), block),
                      width = n.divideEvenly(x.extent(3), block);
  if (!height || !width)
    return n.fail("SpaceToDepth's blocks do not divide the image");
  Size batch = x.extent(0), depth = x.extent(1);
  Tensor blocks = x.reshapeTo({batch, depth, *height, block, *width, block});
  if (!blocks)
    return blocks;
  Tensor moved = n.getString("mode", "DCR") == "DCR"
                     ? blocks.transpose({0, 3, 5, 1, 2, 4})
                     : blocks.transpose({0, 1, 3, 5, 2, 4});
  return moved.reshapeTo({batch, depth * block * block, *height, *width});
}

//===----------------------------------------------------------------------===//
// Joining, repeating and cutting
//===----------------------------------------------------------------------===//

Tensor concat(NodeBuilder &n) {
  int64_t axis = n.resolveAxis(n.getInt("axis"), n.input(0).rank());
  return n.make<lw::ConcatOp>(n.input(0).element(),
                              llvm::to_vector_of<Value>(n.inputs), axis);
}

/// Expands an axis for which it is known only at run time whether its size or
/// the `asked` one is 1.
Tensor expandOpenAxis(NodeBuilder &n, Tensor x, int64_t axis,
                      const Size &asked) {
  Size own = x.extent(axis);
  if (!n.requireEqual((own - 1) * (asked - 1) * (own - asked), 0) ||
      (!own.getConstant() &&
       !(n.requireNonNegative(own - 1) && n.requireNonNegative(asked - 1))))
    return n.fail("Expand's input and 'shape' do not broadcast");
  if (own.getConstant())
    return x;
  // A gather clamps its indices, so it repeats an axis of size 1, and copies
  // any other.
  return x.apply<lw::GatherOp>(
      n.iota(n.getI32Type(), asked.getConstant() ? asked : maximum(own, asked)),
      axis);
}

Tensor expand(NodeBuilder &n) {
  Tensor x = n.input(0);
  Sizes to = n.getSizes("shape");
  if (std::ssize(to) < x.rank())
    to.insert(to.begin(), x.rank() - to.size(), 1);
  for (auto [axis, size] : llvm::zip(llvm::seq(x.rank()),
                                     MutableArrayRef(to).take_back(x.rank()))) {
    Size own = x.extent(axis);
    if (own == 1)
      continue;
    if (size != 1 && !n.provesEqual(own, size))
      x = expandOpenAxis(n, x, axis, size);
    size = x.extent(axis);
  }
  return x.broadcastTo(to);
}

Tensor tile(NodeBuilder &n) { return n.input(0).tileBy(n.getSizes("repeats")); }

/// ONNX lets a negative pad crop past the input's far end, into the padding
/// there. `lw.pad` crops only the input, so take the excess off the other pad.
void cropOnlyInput(const Size &size, Size &begin, Size &end) {
  for (auto [crop, other] : {std::tie(begin, end), std::tie(end, begin)}) {
    std::optional<int64_t> excess = (crop + size).getConstant(),
                           padding = other.getConstant();
    if (excess && *excess < 0 && padding > 0 && *excess + *padding >= 0) {
      other = other + *excess;
      crop = size * -1;
    }
  }
}

Tensor pad(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape axes = n.getAxes(x.rank(), getAxisRange(0, x.rank()));
  Sizes amounts = n.getSizes("pads"), pads(2 * x.rank(), 0);
  if (amounts.size() != 2 * axes.size())
    return n.fail("Pad needs two 'pads' for each of " + Twine(axes.size()) +
                  " axes");
  for (auto [i, axis] : llvm::enumerate(axes)) {
    pads[axis] = amounts[i];
    pads[axis + x.rank()] = amounts[i + axes.size()];
  }

  lw::PadMode mode = lw::symbolizePadMode(n.getString("mode", "constant"))
                         .value_or(lw::PadMode::Constant);
  if (mode == lw::PadMode::Constant)
    for (int64_t axis : llvm::seq(x.rank()))
      cropOnlyInput(x.extent(axis), pads[axis], pads[axis + x.rank()]);
  Tensor fill = n.has("value") ? x.scalar(n.getFloat("value", 0)) : n.input(2);
  bool isZero = fill.getFloats() == SmallVector<float>{0} ||
                fill.getIntegers() == Shape{0};
  bool needsFill = fill && !isZero && mode == lw::PadMode::Constant;
  return x.padBy(pads, mode, needsFill ? Value(fill.reshape({})) : nullptr);
}

Tensor centerCropPad(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape axes = n.getAxes(x.rank(), getAxisRange(0, x.rank()));
  Sizes asked = n.getSizes("shape"), pads(2 * x.rank(), 0);
  if (asked.size() != axes.size())
    return n.fail("CenterCropPad needs a size for each of " +
                  Twine(axes.size()) + " axes");
  for (auto [axis, size] : llvm::zip(axes, asked)) {
    Size growth = size - x.extent(axis);
    pads[axis] = floorDivide(maximum(growth, 0), 2) -
                 floorDivide(maximum(growth * -1, 0), 2);
    pads[axis + x.rank()] = growth - pads[axis];
  }
  return x.padBy(pads);
}

Tensor slice(NodeBuilder &n) {
  Tensor x = n.input(0);
  Sizes starts = n.getSizes("starts"), ends = n.getSizes("ends");
  Shape steps = n.getInts("steps", Shape(starts.size(), 1));
  Shape axes = n.getAxes(x.rank(), getAxisRange(0, std::ssize(starts)));
  if (!llvm::all_equal(
          {starts.size(), ends.size(), steps.size(), axes.size()}) ||
      llvm::is_contained(steps, 0))
    return n.fail(
        "Slice needs a start, an end and a step other than 0 for each axis");

  SmallVector<lw::Run, 0> runs = x.getWholeRuns();
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps))
    runs[axis] =
        n.findRun(x.extent(axis), start, end, step, /*keepsFirst=*/true);
  return x.crop(runs);
}

Tensor split(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  auto count = int64_t(n.outputCount());
  Sizes sizes = n.getSizes("split");
  if (sizes.empty() && count > 0) {
    // Only with `num_outputs` may the last part be smaller.
    sizes.assign(count, ceilDivide(x.extent(axis), count));
    if (n.has("num_outputs"))
      sizes.back() = x.extent(axis) - sizes.front() * (count - 1);
  }
  std::optional<Tensors> parts;
  if (count > 0 && n.getInt("num_outputs", count) == count &&
      std::ssize(sizes) == count)
    parts = x.split(axis, sizes);
  if (!parts)
    return n.fail("Split's parts do not make " + Twine(count) +
                  " outputs from an axis of size " + n.format(x.extent(axis)));
  return n.giveAll(*parts);
}

constexpr Operator kOperators[] = {
    {"CenterCropPad", centerCropPad, kPlain, "input_data shape!", "axes"},
    {"Concat", concat, kPlain, "inputs*", "axis"},
    {"DepthToSpace", depthToSpace, kPlain, "input", "blocksize mode=DCR|CRD"},
    {"Expand", expand, kPlain, "input shape!"},
    {"Flatten", flatten, kPlain, "input", "axis"},
    {"Pad", pad, kPlain, "data", "mode=constant|reflect|edge pads value", "",
     2},
    {"Pad", pad, kPlain, "data pads! constant_value? axes!?",
     "mode=constant|reflect|edge|wrap", "", 11},
    {"Reshape", reshape, kPlain, "data shape!", "allowzero"},
    {"Slice", slice, kPlain, "data", "starts ends axes"},
    {"Slice", slice, kPlain, "data starts! ends! axes!? steps!?", "", "", 10},
    {"SpaceToDepth", spaceToDepth, kPlain, "input", "blocksize mode=DCR|CRD"},
    {"Split", split, kPlain, "input split!?", "axis split num_outputs", "", 2},
    {"Squeeze", squeeze, kPlain, "data axes!?", "axes"},
    {"Tile", tile, kPlain, "input repeats!"},
    {"Transpose", transpose, kPlain, "data", "perm"},
    {"Unsqueeze", unsqueeze, kPlain, "data axes!?", "axes"},
};

} // namespace

ArrayRef<Operator> getShapeOperators() { return kOperators; }

} // namespace lanewise::onnx
