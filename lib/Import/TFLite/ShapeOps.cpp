//===- ShapeOps.cpp - Rules for TFLite's ops that rearrange or grow -------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

//===----------------------------------------------------------------------===//
// New shapes for the same elements
//===----------------------------------------------------------------------===//

/// The first input, with another shape.
static Tensor giveShape(Node &n, ArrayRef<int64_t> shape) {
  Tensor x = n.inputs[0];
  if (!lw::getQuantizedAxis(x.element()))
    return x.reshape(shape);
  // Only the file says where a quantized axis ends up.
  return n.make<lw::ReshapeOp>(n.getTensorType(shape, n.resultElement()), x);
}

static Tensor convertReshape(Node &n) {
  Shape shape = toIntegers(n.getOptions<schema::ReshapeOptions>().shape());
  if (n.inputs[1].rank() == 1)
    shape = n.getIntegers(1);
  else if (shape == Shape{0}) // How old converters wrote a scalar's shape.
    shape.clear();
  if (auto *open = llvm::find(shape, -1); open != shape.end()) {
    // If both shapes have empty axes, LiteRT matches their other axes.
    bool skipsEmpty = llvm::is_contained(shape, 0);
    *open = 1;
    for (int64_t size : n.inputs[0].shape())
      *open *= skipsEmpty && size == 0 ? 1 : size;
    for (const int64_t &size : shape)
      if (&size != open && size > 0)
        *open /= size;
  }
  return giveShape(n, shape);
}

static Tensor convertSqueeze(Node &n) {
  Tensor x = n.inputs[0];
  Shape axes = toIntegers(n.getOptions<schema::SqueezeOptions>().axes()), shape;
  for (int64_t &axis : axes)
    axis = n.resolveAxis(axis, x.rank());
  for (int64_t axis : llvm::seq(x.rank()))
    if (axes.empty() ? x.dim(axis) != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(x.dim(axis));
  return giveShape(n, shape);
}

static Tensor convertExpandDims(Node &n) {
  Shape shape = n.inputs[0].shape();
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
static Shape spreadPairs(ArrayRef<int64_t> pairs, size_t rank,
                         size_t firstAxis) {
  Shape pads(2 * rank, 0);
  for (auto [i, amount] : llvm::enumerate(pairs))
    pads[i % 2 * rank + firstAxis + i / 2] = amount;
  return pads;
}

static Tensor pad(Node &n, Value filler, lw::PadMode mode) {
  size_t rank = n.inputs[0].rank();
  return n.inputs[0].apply<lw::PadOp>(
      filler, spreadPairs(n.getIntegers(1, 2 * rank), rank, 0), mode);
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
  return n.inputs[0].tile(n.getIntegers(1, n.inputs[0].rank()));
}

static Tensor convertBroadcastTo(Node &n) {
  return n.inputs[0].broadcast(n.getIntegers(1));
}

static Tensor convertFill(Node &n) {
  return n.inputs[1].broadcast(n.getIntegers(0));
}

static Tensor convertZerosLike(Node &n) {
  return n.inputs[0].scalar(0).broadcast(n.inputs[0].shape());
}

template <typename Table, lw::ResizeKind kind>
static Tensor convertResize(Node &n) {
  const auto &options = n.getOptions<Table>();
  Tensor x = n.inputs[0];
  Shape size = n.getIntegers(1, 2);
  n.requireRank(0, 4);
  return n.make<lw::ResizeOp>(
      n.getTensorType({x.dim(0), size[0], size[1], x.dim(3)}, x.element()),
      kind, x, options.align_corners(), options.half_pixel());
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

/// Splits axes, reorders them, and merges neighbours, so many at a time.
static Tensor rearrange(Tensor x, ArrayRef<int64_t> split,
                        ArrayRef<int64_t> order, ArrayRef<unsigned> merged) {
  x = x.reshape(split).transpose(order);
  Shape shape;
  int64_t axis = 0;
  for (unsigned count : merged) {
    shape.push_back(1);
    for (int64_t end = axis + count; axis < end; ++axis)
      shape.back() *= x.dim(axis);
  }
  return x.reshape(shape);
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
  int64_t batch = x.dim(0), h = x.dim(1), w = x.dim(2), c = x.dim(3);
  if (toDepth)
    return rearrange(x, {batch, h / block, block, w / block, block, c},
                     {0, 1, 3, 2, 4, 5}, {1, 1, 1, 3});
  return rearrange(x, {batch, h, w, block, block, c / block / block},
                   {0, 1, 3, 2, 4, 5}, {1, 2, 2, 1});
}

/// With one spatial axis, the rank is 3.
template <bool toBatch>
static Tensor convertBatchAndSpace(Node &n) {
  int64_t rank = n.inputs[1].size() == 1 ? 3 : 4;
  n.requireRank(0, rank);
  Shape block = n.getIntegers(1, rank - 2);
  requireBlock(n, block);
  Shape pads = spreadPairs(n.getIntegers(2, 2 * block.size()), rank, 1);
  if (n.hasFailed())
    return {};

  Tensor x =
      toBatch ? n.inputs[0].apply<lw::PadOp>(Value(), pads) : n.inputs[0];
  int64_t batch = x.dim(0), h = x.dim(1), w = rank == 4 ? x.dim(2) : 1;
  int64_t c = x.dim(-1), blockH = block[0], blockW = rank == 4 ? block[1] : 1;
  if (toBatch)
    return rearrange(x, {batch, h / blockH, blockH, w / blockW, blockW, c},
                     {2, 4, 0, 1, 3, 5},
                     rank == 4 ? ArrayRef<unsigned>{3, 1, 1, 1}
                               : ArrayRef<unsigned>{3, 2, 1});
  x = rearrange(
      x, {blockH, blockW, batch / blockH / blockW, h, w, c}, {2, 3, 0, 4, 1, 5},
      rank == 4 ? ArrayRef<unsigned>{1, 2, 2, 1} : ArrayRef<unsigned>{1, 4, 1});
  for (int64_t &crop : pads)
    crop = -crop;
  return x.apply<lw::PadOp>(Value(), pads);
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
