//===- ShapeOps.cpp - Rules for TFLite's ops that rearrange or grow -------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

//===----------------------------------------------------------------------===//
// New shapes for the same elements
//===----------------------------------------------------------------------===//

/// The first input, with another shape.
static Tensor giveShape(Node &n, ArrayRef<Size> sizes) {
  Tensor x = n.inputs[0];
  if (!lw::getQuantizedAxis(x.element()))
    return x.reshapeTo(sizes);
  // Only the file says where a quantized axis ends up.
  Shape shape = llvm::map_to_vector(
      sizes, [&](const Size &size) { return n.getFixed(size); });
  return n.make<lw::ReshapeOp>(n.getTensorType(shape, n.resultElement()), x);
}

static Tensor convertReshape(Node &n) {
  auto shape = llvm::to_vector_of<Size, 4>(
      toIntegers(n.getOptions<schema::ReshapeOptions>().shape()));
  if (n.inputs[1].rank() == 1)
    shape = n.getSizes(1);
  else if (shape == Sizes{0}) // How old converters wrote a scalar's shape.
    shape.clear();
  if (auto *open = llvm::find(shape, Size(-1)); open != shape.end()) {
    // If both shapes have empty axes, LiteRT matches their other axes.
    bool skipsEmpty = llvm::is_contained(shape, Size(0));
    Size count = 1, divisor = 1;
    for (const Size &size : n.inputs[0].sizes())
      count = count * (skipsEmpty && size == 0 ? 1 : size);
    for (const Size &size : shape)
      if (size.getConstant().value_or(1) > 0)
        divisor = divisor * size;
    // If no size fits, any will do: the reshape reports the error.
    *open = n.divideEvenly(count, divisor).value_or(1);
  }
  return giveShape(n, shape);
}

static Tensor convertSqueeze(Node &n) {
  Tensor x = n.inputs[0];
  Shape axes = toIntegers(n.getOptions<schema::SqueezeOptions>().axes());
  for (int64_t &axis : axes)
    axis = n.resolveAxis(axis, x.rank());
  if (axes.empty())
    axes = x.findUnitAxes();
  Sizes shape;
  for (int64_t axis : llvm::seq(x.rank()))
    if (!llvm::is_contained(axes, axis) || !n.requireEqual(x.extent(axis), 1))
      shape.push_back(x.extent(axis));
  if (std::ssize(shape) >
      x.rank() - std::ssize(std::set(axes.begin(), axes.end())))
    return n.fail("it drops an axis whose size is not 1");
  return giveShape(n, shape);
}

static Tensor convertExpandDims(Node &n) {
  Sizes shape = n.inputs[0].sizes();
  shape.insert(shape.begin() + n.getAxis(1, std::ssize(shape) + 1), 1);
  return giveShape(n, shape);
}

static Tensor convertTranspose(Node &n) {
  Shape permutation = n.getIntegers(1);
  for (int64_t &axis : permutation)
    if (axis < 0)
      axis += std::ssize(permutation);
  return n.inputs[0].transpose(permutation);
}

//===----------------------------------------------------------------------===//
// Growing
//===----------------------------------------------------------------------===//

/// Turns a pair for each axis, from `firstAxis` on, into `lw.pad`'s order.
static Sizes spreadPairs(ArrayRef<Size> pairs, size_t rank, size_t firstAxis) {
  Sizes pads(2 * rank, 0);
  for (auto [i, amount] : llvm::enumerate(pairs))
    pads[i % 2 * rank + firstAxis + i / 2] = amount;
  return pads;
}

static Tensor pad(Node &n, Value filler, lw::PadMode mode) {
  size_t rank = n.inputs[0].rank();
  return n.inputs[0].padBy(spreadPairs(n.getSizes(1, 2 * rank), rank, 0), mode,
                           filler);
}

static Tensor convertPad(Node &n) {
  return pad(n, n.inputs[2].reshape({}), lw::PadMode::Constant);
}

static Tensor convertMirrorPad(Node &n) {
  schema::Mirror mode = n.getOptions<schema::MirrorPadOptions>().mode();
  if (mode != schema::Mirror::REFLECT && mode != schema::Mirror::SYMMETRIC)
    return n.fail("mode " + Twine(static_cast<int>(mode)) +
                  " is not understood");
  return pad(n, Value(),
             mode == schema::Mirror::REFLECT ? lw::PadMode::Reflect
                                             : lw::PadMode::Symmetric);
}

static Tensor convertTile(Node &n) {
  return n.inputs[0].tileBy(n.getSizes(1, n.inputs[0].rank()));
}

static Tensor convertBroadcastTo(Node &n) {
  return n.inputs[0].broadcastTo(n.getSizes(1));
}

static Tensor convertFill(Node &n) {
  return n.inputs[1].broadcastTo(n.getSizes(0));
}

static Tensor convertZerosLike(Node &n) {
  return n.inputs[0].scalar(0).broadcastTo(n.inputs[0].sizes());
}

/// LiteRT's formulas in `f32`, for an axis of which a size is open.
static Tensor resizeOpenAxis(Node &n, Tensor x, int64_t axis, const Size &to,
                             bool isNearest, bool alignsCorners,
                             bool isHalfPixel) {
  Size from = x.extent(axis);
  if (!n.requireNonNegative(from - 1))
    return n.fail("its input is empty");
  double offset = isHalfPixel ? 0.5 : 0;
  // With other factors, rounding errors would decide which cell is picked, so
  // the taps would not repeat exactly.
  if (int64_t factor =
          to.divideExactly(from).value_or(0).getConstant().value_or(0);
      llvm::is_contained({1, 2, 4, 8}, factor) && !alignsCorners) {
    SmallVector<SmallVector<lw::Tap>> phases;
    for (int64_t phase : llvm::seq(factor)) {
      double position = (double(phase) + offset) / double(factor) - offset,
             below = std::floor(position);
      phases.push_back(isNearest ? SmallVector<lw::Tap>{{0, 1}}
                                 : SmallVector<lw::Tap>{
                                       {int64_t(below), 1 - (position - below)},
                                       {int64_t(below) + 1, position - below}});
    }
    return enlargeByPhases(x, axis, phases);
  }
  Tensor scale = alignsCorners ? n.floatFromSize(from - 1) /
                                     n.floatFromSize(maximum(to - 1, 1))
                               : n.floatFromSize(from) / n.floatFromSize(to);
  Tensor positions =
      (n.iota(n.getI32Type(), to).cast(n.getF32Type()) + offset) * scale;
  if (!isNearest)
    return blendCells(x, axis, positions - offset);
  return pickCells(x, axis,
                   alignsCorners
                       ? positions.cast(n.getI32Type(), lw::Rounding::TiesAway)
                             .cast(n.getF32Type())
                       : positions);
}

template <typename Table, lw::ResizeKind kind>
static Tensor convertResize(Node &n) {
  const auto &options = n.getOptions<Table>();
  Tensor x = n.inputs[0];
  Sizes size = n.getSizes(1, 2);
  n.requireRank(0, 4);
  bool isNearest = kind == lw::ResizeKind::Nearest;
  if (!getConstants({size[0], size[1], x.extent(1), x.extent(2)}) &&
      (isNearest || lw::isFloat(x.element()))) {
    for (int64_t axis : {2, 1})
      x = resizeOpenAxis(n, x, axis, size[axis - 1], isNearest,
                         options.align_corners(), options.half_pixel());
    return x.cast(n.resultElement());
  }
  // Quantized values are interpolated only between fixed sizes.
  x = x.reshapeTo({x.extent(0), x.dim(1), x.dim(2), x.dim(3)});
  RankedTensorType sample = n.getTensorType(
      {1, n.getFixed(size[0]), n.getFixed(size[1]), x.dim(3)}, x.element());
  if (n.hasFailed())
    return {};
  return n.make<lw::ResizeOp>(
      sample.clone({lw::toShape(x.extent(0)).front(), sample.getDimSize(1),
                    sample.getDimSize(2), x.dim(3)}),
      kind, x, options.align_corners(), options.half_pixel());
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

/// Reshapes to `split`, transposes by `order`, and then merges neighbouring
/// axes in groups of the sizes `merged`.
static Tensor rearrange(Tensor x, ArrayRef<Size> split, ArrayRef<int64_t> order,
                        ArrayRef<unsigned> merged) {
  x = x.reshapeTo(split).transpose(order);
  Sizes shape;
  int64_t axis = 0;
  for (unsigned count : merged) {
    shape.push_back(1);
    for (int64_t end = axis + count; axis < end; ++axis)
      shape.back() = shape.back() * x.extent(axis);
  }
  return x.reshapeTo(shape);
}

/// If there is a remainder, the reshape that follows reports the error.
static Size divide(Node &n, const Size &size, const Size &block) {
  return n.divideEvenly(size, block).value_or(1);
}

static void requireBlock(Node &n, ArrayRef<int64_t> block) {
  if (llvm::any_of(block, [](int64_t size) { return size < 1; }))
    n.fail(llvm::formatv("block sizes must be positive, not {0}",
                         llvm::iterator_range(block)));
}

template <bool toDepth>
static Tensor convertDepthAndSpace(Node &n) {
  int64_t block = n.getOptions<schema::BlockOptions>().size();
  n.requireRank(0, 4);
  requireBlock(n, block);
  if (n.hasFailed())
    return {};
  Tensor x = n.inputs[0];
  Size batch = x.extent(0), h = x.extent(1), w = x.extent(2), c = x.extent(3);
  if (toDepth)
    return rearrange(
        x, {batch, divide(n, h, block), block, divide(n, w, block), block, c},
        {0, 1, 3, 2, 4, 5}, {1, 1, 1, 3});
  return rearrange(x, {batch, h, w, block, block, divide(n, c, block * block)},
                   {0, 1, 3, 2, 4, 5}, {1, 2, 2, 1});
}

/// With one spatial axis, the rank is 3.
template <bool toBatch>
static Tensor convertBatchAndSpace(Node &n) {
  int64_t rank = n.inputs[1].size() == 1 ? 3 : 4;
  n.requireRank(0, rank);
  Shape block = n.getIntegers(1, rank - 2);
  requireBlock(n, block);
  Sizes pads = spreadPairs(n.getSizes(2, 2 * block.size()), rank, 1);
  if (n.hasFailed())
    return {};

  Tensor x = toBatch ? n.inputs[0].padBy(pads) : n.inputs[0];
  Size batch = x.extent(0), h = x.extent(1), w = rank == 4 ? x.extent(2) : 1,
       c = x.extent(-1);
  int64_t blockH = block[0], blockW = rank == 4 ? block[1] : 1;
  if (toBatch)
    return rearrange(
        x,
        {batch, divide(n, h, blockH), blockH, divide(n, w, blockW), blockW, c},
        {2, 4, 0, 1, 3, 5},
        rank == 4 ? ArrayRef<unsigned>{3, 1, 1, 1}
                  : ArrayRef<unsigned>{3, 2, 1});
  x = rearrange(
      x, {blockH, blockW, divide(n, batch, Size(blockH) * blockW), h, w, c},
      {2, 3, 0, 4, 1, 5},
      rank == 4 ? ArrayRef<unsigned>{1, 2, 2, 1} : ArrayRef<unsigned>{1, 4, 1});
  for (Size &crop : pads)
    crop = crop * -1;
  return x.padBy(pads);
}

std::vector<Rule> getShapeRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  // clang-format off
  return {
    {RESHAPE, convertReshape, AnyType, {Stored, Shape}, Options::Reshape, "", Last::Optional},
    {SQUEEZE, convertSqueeze, AnyType, {Stored}, Options::Squeeze},
    {EXPAND_DIMS, convertExpandDims, AnyType, {Stored, Shape}},
    {TRANSPOSE, convertTranspose, AnyType, {Stored, Shape}},

    {PAD, convertPad, AnyType, {Stored, Shape, Stored}, {}, "", Last::Optional},
    {PADV2, convertPad, AnyType, {Stored, Shape, Stored}, {}, "", Last::Optional},
    {MIRROR_PAD, convertMirrorPad, AnyType, {Stored, Shape}, Options::MirrorPad},
    {TILE, convertTile, AnyType, {Stored, Shape}},
    {BROADCAST_TO, convertBroadcastTo, AnyType, {Stored, Shape}},
    {FILL, convertFill, AnyType, {Shape, Stored}},
    {ZEROS_LIKE, convertZerosLike, Float | Int, {Data}},
    {RESIZE_BILINEAR, convertResize<schema::BilinearOptions, lw::ResizeKind::Bilinear>,
     Float | Quantized, {Stored, Shape}, Options::Bilinear},
    {RESIZE_NEAREST_NEIGHBOR, convertResize<schema::NearestOptions, lw::ResizeKind::Nearest>,
     AnyType, {Stored, Shape}, Options::Nearest},

    {SPACE_TO_DEPTH, convertDepthAndSpace<true>, AnyType, {Stored}, Options::SpaceToDepth},
    {DEPTH_TO_SPACE, convertDepthAndSpace<false>, AnyType, {Stored}, Options::DepthToSpace},
    {SPACE_TO_BATCH_ND, convertBatchAndSpace<true>, AnyType, {Stored, Shape, Shape}},
    {BATCH_TO_SPACE_ND, convertBatchAndSpace<false>, AnyType, {Stored, Shape, Shape}},
  };
  // clang-format on
}

} // namespace lanewise::tflite
