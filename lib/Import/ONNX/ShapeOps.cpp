//===- ShapeOps.cpp - ONNX's constants, and ops that move data ------------===//

#include "NodeBuilder.h"

#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

int64_t getProduct(ArrayRef<int64_t> sizes) {
  return ShapedType::getNumElements(sizes);
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Tensor constant(NodeBuilder &n) {
  if (n.has("value"))
    return n.getTensor("value");
  if (n.has("value_int"))
    return n.integers({}, n.getI64Type(), n.getInt("value_int"));
  if (n.has("value_float"))
    return n.numbers({}, n.getF32Type(), n.getFloat("value_float", 0));
  if (n.has("value_ints")) {
    Shape values = n.getInts("value_ints");
    return n.integers(std::ssize(values), n.getI64Type(), values);
  }
  if (!n.has("value_floats"))
    return n.fail("Constant has no value");
  auto values = llvm::to_vector_of<double>(n.getFloats("value_floats"));
  return n.numbers(std::ssize(values), n.getF32Type(), values);
}

Tensor constantOfShape(NodeBuilder &n) {
  Tensor value =
      n.has("value") ? n.getTensor("value") : n.numbers({}, n.getF32Type(), 0);
  return value.reshape({}).broadcast(n.getInts("input"));
}

/// 0, 1, … `count - 1`.
Tensor iota(NodeBuilder &n, int64_t count) {
  if (count > lw::kMaxExpandedElements)
    return n.refuse("it would make a table of more than " +
                    Twine(lw::kMaxExpandedElements) + " elements");
  return n.integers(count, n.getI64Type(), getAxisRange(0, count));
}

Tensor range(NodeBuilder &n) {
  n.requireOneType();
  Type type = n.input(0).element();
  auto get = [&](StringRef name) -> long double {
    if (lw::isFloat(type))
      return n.getFloat(name, 1);
    return n.getInt(name);
  };
  long double start = get("start"), limit = get("limit"), delta = get("delta");
  // Runtimes count in f64, which only the largest integers do not fit.
  long double steps = lw::isFloat(type)
                          ? (double(limit) - double(start)) / double(delta)
                          : (limit - start) / delta;
  if (!std::isfinite(steps))
    return n.fail("Range has no end");
  auto count =
      int64_t(std::clamp<long double>(std::ceil(steps), 0, lw::kMaxElements));
  Type wide = type.isF16() ? n.getF32Type() : type;
  Tensor offsets =
      iota(n, count).cast(wide) * n.input(2).reshape({}).cast(wide);
  return (n.input(0).reshape({}).cast(wide) + offsets).cast(type);
}

Tensor shape(NodeBuilder &n) {
  Shape sizes = n.input(0).shape();
  int64_t rank = std::ssize(sizes);
  auto resolve = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = resolve(n.getInt("start", 0));
  int64_t count = std::max<int64_t>(resolve(n.getInt("end", rank)) - start, 0);
  return n.integers(count, n.getI64Type(), ArrayRef(sizes).slice(start, count));
}

Tensor size(NodeBuilder &n) {
  return n.integers({}, n.getI64Type(), n.input(0).size());
}

//===----------------------------------------------------------------------===//
// Reshapes and transposes
//===----------------------------------------------------------------------===//

Tensor reshape(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape to = n.getInts("shape");
  if (!n.getInt("allowzero", 0))
    for (auto [axis, size] : llvm::enumerate(to))
      if (size == 0)
        size = x.dim(n.resolveAxis(int64_t(axis), x.rank()));
  if (auto *open = llvm::find(to, -1); open != to.end()) {
    *open = 1;
    if (!lw::isWithinLimits(to) || getProduct(to) == 0 ||
        x.size() % getProduct(to) != 0)
      return n.fail("Reshape has no size for its -1 that gives " +
                    Twine(x.size()) + " elements");
    *open = x.size() / getProduct(to);
  }
  return x.reshape(to);
}

Tensor flatten(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.getInt("axis", 1);
  if (axis != x.rank())
    axis = n.resolveAxis(axis, x.rank());
  Shape sizes = x.shape();
  return x.reshape({getProduct(ArrayRef(sizes).take_front(axis)),
                    getProduct(ArrayRef(sizes).drop_front(axis))});
}

Tensor squeeze(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape axes = n.getAxisSet(x.rank()), to;
  for (int64_t axis : llvm::seq(x.rank())) {
    bool named = llvm::is_contained(axes, axis);
    if (named && x.dim(axis) != 1)
      return n.fail("Squeeze's axis " + Twine(axis) + " has size " +
                    Twine(x.dim(axis)));
    if (axes.empty() ? x.dim(axis) != 1 : !named)
      to.push_back(x.dim(axis));
  }
  return x.reshape(to);
}

Tensor unsqueeze(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t rank = x.rank() + std::ssize(n.getInts("axes"));
  if (!n.has("axes") || rank > lw::kMaxRank)
    return n.fail("Unsqueeze needs 'axes' that keep the rank within " +
                  Twine(lw::kMaxRank));
  Shape axes = n.getAxes(rank, {}), to = x.shape();
  llvm::sort(axes);
  for (int64_t axis : axes)
    to.insert(to.begin() + axis, 1);
  return x.reshape(to);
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
  if (block == 0 || x.dim(1) % (block * block) != 0)
    return n.fail("DepthToSpace's blocks do not divide " + Twine(x.dim(1)) +
                  " channels");
  int64_t batch = x.dim(0), depth = x.dim(1) / (block * block),
          height = x.dim(2), width = x.dim(3);
  Tensor moved = n.getString("mode", "DCR") == "DCR"
                     ? x.reshape({batch, block, block, depth, height, width})
                           .transpose({0, 3, 4, 1, 5, 2})
                     : x.reshape({batch, depth, block, block, height, width})
                           .transpose({0, 1, 4, 2, 5, 3});
  return moved.reshape({batch, depth, height * block, width * block});
}

Tensor spaceToDepth(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t block = getBlockSize(n);
  if (block == 0 || x.dim(2) % block != 0 || x.dim(3) % block != 0)
    return n.fail("SpaceToDepth's blocks do not divide the image");
  int64_t batch = x.dim(0), depth = x.dim(1), height = x.dim(2) / block,
          width = x.dim(3) / block;
  Tensor blocks = x.reshape({batch, depth, height, block, width, block});
  if (!blocks)
    return blocks;
  Tensor moved = n.getString("mode", "DCR") == "DCR"
                     ? blocks.transpose({0, 3, 5, 1, 2, 4})
                     : blocks.transpose({0, 1, 3, 5, 2, 4});
  return moved.reshape({batch, depth * block * block, height, width});
}

//===----------------------------------------------------------------------===//
// Joining, repeating and cutting
//===----------------------------------------------------------------------===//

Tensor concat(NodeBuilder &n) {
  int64_t axis = n.resolveAxis(n.getInt("axis"), n.input(0).rank());
  return n.make<lw::ConcatOp>(n.input(0).element(),
                              llvm::to_vector_of<Value>(n.inputs), axis);
}

Tensor expand(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape asked = n.getInts("shape"), to;
  if (!n.getTensorType(asked, x.element()) ||
      !OpTrait::util::getBroadcastedShape(x.shape(), asked, to))
    return n.fail("Expand's input and 'shape' do not broadcast");
  return x.broadcast(to);
}

Tensor tile(NodeBuilder &n) { return n.input(0).tile(n.getInts("repeats")); }

/// ONNX lets a crop pass the input's far end and take from the padding there,
/// where `lw.pad` crops only the input.
void cropOnlyInput(int64_t size, int64_t &begin, int64_t &end) {
  for (auto [crop, other] : {std::tie(begin, end), std::tie(end, begin)}) {
    if (crop < -size && other > 0 && crop + other >= -size) {
      other += crop + size;
      crop = -size;
    }
  }
}

Tensor pad(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape axes = n.getAxes(x.rank(), getAxisRange(0, x.rank()));
  Shape amounts = n.getInts("pads"), pads(2 * x.rank(), 0);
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
      cropOnlyInput(x.dim(axis), pads[axis], pads[axis + x.rank()]);
  Tensor fill = n.has("value") ? x.scalar(n.getFloat("value", 0)) : n.input(2);
  bool isZero = fill.getFloats() == SmallVector<float>{0} ||
                fill.getIntegers() == Shape{0};
  bool needsFill = fill && !isZero && mode == lw::PadMode::Constant;
  return x.apply<lw::PadOp>(needsFill ? Value(fill.reshape({})) : nullptr, pads,
                            mode);
}

Tensor slice(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape starts = n.getInts("starts"), ends = n.getInts("ends");
  Shape steps = n.getInts("steps", Shape(starts.size(), 1));
  Shape axes = n.getAxes(x.rank(), getAxisRange(0, std::ssize(starts)));
  if (!llvm::all_equal(
          {starts.size(), ends.size(), steps.size(), axes.size()}) ||
      llvm::is_contained(steps, 0))
    return n.fail(
        "Slice needs a start, an end and a step other than 0 for each axis");

  Shape firsts(x.rank(), 0), sizes = x.shape(), strides(x.rank(), 1);
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps)) {
    int64_t size = x.dim(axis);
    if (size == 0)
      continue;
    int64_t stride = std::clamp(step, -size, size), backward = stride < 0;
    auto resolve = [&](int64_t index, int64_t lowest) {
      return std::clamp(index < 0 ? index + size : index, lowest,
                        size - backward);
    };
    int64_t first = resolve(start, 0), last = resolve(end, -backward);
    sizes[axis] =
        std::max<int64_t>(llvm::divideCeilSigned(last - first, stride), 0);
    firsts[axis] = sizes[axis] == 0 ? 0 : first;
    strides[axis] = sizes[axis] <= 1 ? 1 : stride;
  }
  return x.sliceAxes(firsts, sizes, strides);
}

Tensor split(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  auto count = int64_t(n.outputCount());
  Shape sizes = n.getInts("split");
  if (sizes.empty() && count > 0) {
    // Only with `num_outputs` may the last part be smaller.
    sizes.assign(count, llvm::divideCeilSigned(x.dim(axis), count));
    if (n.has("num_outputs"))
      sizes.back() = x.dim(axis) - sizes.front() * (count - 1);
  }
  auto isPart = [&](int64_t size) { return size >= 0 && size <= x.dim(axis); };
  if (count == 0 || n.getInt("num_outputs", count) != count ||
      std::ssize(sizes) != count || !llvm::all_of(sizes, isPart) ||
      llvm::sum_of(sizes) != x.dim(axis))
    return n.fail("Split's parts do not make " + Twine(count) +
                  " outputs from an axis of size " + Twine(x.dim(axis)));
  if (n.hasFailed())
    return {};

  int64_t start = sizes.front();
  for (int64_t size : llvm::drop_begin(sizes)) {
    n.laterOutputs.push_back(x.slice(axis, size == 0 ? 0 : start, size));
    start += size;
  }
  return x.slice(axis, 0, sizes.front());
}

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

Tensor gather(NodeBuilder &n) {
  Tensor x = n.input(0), indices = n.input(1);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  std::optional<Shape> known = indices.getIntegers();
  for (int64_t index : known.value_or(Shape()))
    if (index < -x.dim(axis) || index >= x.dim(axis))
      return n.fail("Gather's index " + Twine(index) +
                    " is outside an axis of size " + Twine(x.dim(axis)));
  if (!known || indices.rank() != 0 || n.hasFailed())
    return x.apply<lw::GatherOp>(indices, axis);
  // Exporters write `x[:, 0]` so, and a slice moves no data.
  Shape rest = x.shape();
  rest.erase(rest.begin() + axis);
  return x.slice(axis, llvm::mod(known->front(), x.dim(axis)), 1).reshape(rest);
}

Tensor gatherElements(NodeBuilder &n) {
  Tensor x = n.input(0), indices = n.input(1);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank()),
          last = x.rank() - 1;
  if (n.hasFailed() || indices.rank() != x.rank())
    return n.fail("GatherElements needs indices of its data's rank");
  for (int64_t other : llvm::seq(x.rank()))
    if (other != axis)
      x = x.slice(other, 0, indices.dim(other));
  return x.moveAxis(axis, last)
      .apply<lw::GatherOp>(indices.moveAxis(axis, last), last,
                           /*batch_dims=*/last)
      .moveAxis(last, axis);
}

Tensor gatherNd(NodeBuilder &n) {
  return n.input(0).apply<lw::GatherNdOp>(n.input(1),
                                          n.getInt("batch_dims", 0));
}

Tensor trilu(NodeBuilder &n) {
  Tensor x = n.input(0);
  if (x.rank() < 2)
    return n.fail("Trilu needs an input of rank 2 or more");
  Tensor diagonal = iota(n, x.dim(-1)) - iota(n, x.dim(-2)).alongAxis(0, 2);
  Tensor offset = n.input(1) ? n.input(1).reshape({}) : diagonal.scalar(0);
  return diagonal
      .compare(n.getInt("upper", 1) ? lw::Predicate::Ge : lw::Predicate::Le,
               offset)
      .select(x, x.scalar(0));
}

constexpr StringLiteral kIndexNote = "an index outside the axis is clamped";

constexpr Operator kOperators[] = {
    {"Concat", concat, kPlain, "inputs*", "axis"},
    {"Constant", constant, kPlain, "",
     "value value_float value_floats value_int value_ints", "not sparse"},
    {"ConstantOfShape", constantOfShape, kPlain, "input!", "value"},
    {"DepthToSpace", depthToSpace, kPlain, "input", "blocksize mode=DCR|CRD"},
    {"Expand", expand, kPlain, "input shape!"},
    {"Flatten", flatten, kPlain, "input", "axis"},
    {"Gather", gather, kPlain, "data indices", "axis", kIndexNote},
    {"GatherElements", gatherElements, kPlain, "data indices", "axis",
     kIndexNote},
    {"GatherND", gatherNd, kPlain, "data indices", "batch_dims", kIndexNote},
    {"Pad", pad, kPlain, "data", "mode=constant|reflect|edge pads value", "",
     2},
    {"Pad", pad, kPlain, "data pads! constant_value? axes!?",
     "mode=constant|reflect|edge|wrap", "", 11},
    {"Range", range, kNumber, "start! limit! delta!", "stash_type=1"},
    {"Reshape", reshape, kPlain, "data shape!", "allowzero"},
    {"Shape", shape, kPlain, "data", "start end"},
    {"Size", size, kPlain, "data"},
    {"Slice", slice, kPlain, "data", "starts ends axes"},
    {"Slice", slice, kPlain, "data starts! ends! axes!? steps!?", "", "", 10},
    {"SpaceToDepth", spaceToDepth, kPlain, "input", "blocksize mode=DCR|CRD"},
    {"Split", split, kPlain, "input split!?", "axis split num_outputs", "", 2},
    {"Squeeze", squeeze, kPlain, "data axes!?", "axes"},
    {"Tile", tile, kPlain, "input repeats!"},
    {"Transpose", transpose, kPlain, "data", "perm"},
    {"Trilu", trilu, kPlain, "input k?", "upper"},
    {"Unsqueeze", unsqueeze, kPlain, "data axes!?", "axes"},
};

} // namespace

ArrayRef<Operator> getShapeOperators() { return kOperators; }

} // namespace lanewise::onnx
