//===- ShapeOps.cpp - Rules for TFLite's ops that rearrange or grow -------===//

#include "Node.h"

#include "lanewise/Dialect/LW/Constants.h"

using namespace mlir;

namespace lanewise::tflite {

//===----------------------------------------------------------------------===//
// New shapes for the same elements
//===----------------------------------------------------------------------===//

static Result convertReshape(const Node &node) {
  lw::Shape shape =
      toIntegers(node.getOptions<schema::ReshapeOptions>().shape());
  if (node.inputs[1] && getShape(node.inputs[1]).size() == 1)
    shape = node.getIntegers(1);
  else if (shape == lw::Shape{0}) // How old converters wrote a scalar's shape.
    shape.clear();
  if (auto *open = llvm::find(shape, -1); open != shape.end()) {
    // If both shapes have empty axes, LiteRT matches their other axes.
    bool skipsEmpty = llvm::is_contained(shape, 0);
    *open = 1;
    for (int64_t size : getShape(node.inputs[0]))
      *open *= skipsEmpty && size == 0 ? 1 : size;
    for (const int64_t &size : shape)
      if (&size != open && size > 0)
        *open /= size;
  }
  return node.reshape(node.inputs[0], shape);
}

static Result convertSqueeze(const Node &node) {
  ArrayRef<int64_t> input = getShape(node.inputs[0]);
  lw::Shape axes = toIntegers(node.getOptions<schema::SqueezeOptions>().axes());
  for (int64_t &axis : axes) {
    FailureOr<int64_t> resolved = node.resolveAxis(axis, std::ssize(input));
    if (failed(resolved))
      return failure();
    axis = *resolved;
  }
  lw::Shape shape;
  for (auto [axis, size] : llvm::enumerate(input))
    if (axes.empty() ? size != 1 : !llvm::is_contained(axes, int64_t(axis)))
      shape.push_back(size);
  return node.reshape(node.inputs[0], shape);
}

static Result convertExpandDims(const Node &node) {
  lw::Shape shape(getShape(node.inputs[0]));
  FailureOr<int64_t> axis = node.getAxis(1, std::ssize(shape) + 1);
  if (failed(axis))
    return failure();
  shape.insert(shape.begin() + *axis, 1);
  return node.reshape(node.inputs[0], shape);
}

static Result convertTranspose(const Node &node) {
  lw::Shape permutation = node.getIntegers(1);
  for (int64_t &axis : permutation)
    if (axis < 0)
      axis += std::ssize(permutation);
  return node.transpose(node.inputs[0], permutation);
}

//===----------------------------------------------------------------------===//
// Growing
//===----------------------------------------------------------------------===//

/// Turns a pair for each axis, from `firstAxis` on, into `lw.pad`'s order.
static lw::Shape spreadPairs(ArrayRef<int64_t> pairs, size_t rank,
                             size_t firstAxis) {
  lw::Shape pads(2 * rank, 0);
  for (auto [i, amount] : llvm::enumerate(pairs))
    pads[i % 2 * rank + firstAxis + i / 2] = amount;
  return pads;
}

static Result pad(const Node &node, Result filler, lw::PadMode mode) {
  if (failed(filler))
    return failure();
  size_t rank = getShape(node.inputs[0]).size();
  FailureOr<lw::Shape> pairs = node.getIntegers(1, 2 * rank);
  if (failed(pairs))
    return failure();
  return node.create<lw::PadOp>(node.resultElement, node.inputs[0], *filler,
                                spreadPairs(*pairs, rank, 0), mode);
}

static Result convertPad(const Node &node) {
  Value filler = node.inputs[2];
  return pad(node, filler ? node.reshape(filler, {}) : filler,
             lw::PadMode::Constant);
}

static Result convertMirrorPad(const Node &node) {
  schema::Mirror mode = node.getOptions<schema::MirrorPadOptions>().mode();
  if (mode != schema::Mirror::REFLECT && mode != schema::Mirror::SYMMETRIC)
    return node.refuse() << "mode " << static_cast<int>(mode)
                         << " is not understood";
  return pad(node, Value(),
             mode == schema::Mirror::REFLECT ? lw::PadMode::Reflect
                                             : lw::PadMode::Symmetric);
}

static Result convertTile(const Node &node) {
  ArrayRef<int64_t> input = getShape(node.inputs[0]);
  FailureOr<lw::Shape> counts = node.getIntegers(1, input.size());
  if (failed(counts))
    return failure();
  lw::Shape single, repeated;
  for (auto [count, size] : llvm::zip(*counts, input)) {
    single.append({1, size});
    repeated.append({count, size});
  }
  Result tiles = node.broadcast(node.reshape(node.inputs[0], single), repeated);
  if (failed(tiles))
    return failure();
  for (auto [count, size] : llvm::zip(*counts, input))
    count *= size;
  return node.reshape(tiles, *counts);
}

static Result convertBroadcastTo(const Node &node) {
  return node.broadcast(node.inputs[0], node.getIntegers(1));
}

static Result convertFill(const Node &node) {
  return node.broadcast(node.inputs[1], node.getIntegers(0));
}

static Result convertZerosLike(const Node &node) {
  auto scalar = node.makeType({}, node.resultElement);
  if (failed(scalar))
    return failure();
  SmallVector<char> zero(lw::getByteSize(*scalar), 0);
  return node.broadcast(
      lw::createConstant(node.builder, node.loc, *scalar, zero),
      getShape(node.inputs[0]));
}

template <typename Table, lw::ResizeKind kind>
static Result convertResize(const Node &node) {
  const auto &options = node.getOptions<Table>();
  FailureOr<lw::Shape> size = node.getIntegers(1, 2);
  if (failed(size) || failed(node.checkRank(0, 4)))
    return failure();
  lw::Shape shape(getShape(node.inputs[0]));
  llvm::copy(*size, shape.begin() + 1);
  auto type = node.makeType(shape, node.resultElement);
  if (failed(type))
    return failure();
  return node.create<lw::ResizeOp>(*type, kind, node.inputs[0],
                                   options.align_corners(),
                                   options.half_pixel());
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

/// Splits axes, reorders them, and merges neighbours, so many at a time.
static Result rearrange(const Node &node, Result value, ArrayRef<int64_t> split,
                        ArrayRef<int64_t> order, ArrayRef<unsigned> merged) {
  value = node.transpose(node.reshape(value, split), order);
  if (failed(value))
    return failure();
  ArrayRef<int64_t> sizes = getShape(*value);
  lw::Shape shape;
  for (unsigned count : merged) {
    shape.push_back(llvm::product_of(sizes.take_front(count)));
    sizes = sizes.drop_front(count);
  }
  return node.reshape(value, shape);
}

static LogicalResult checkBlock(const Node &node, ArrayRef<int64_t> block) {
  if (llvm::any_of(block, [](int64_t size) { return size < 1; }))
    return node.refuse() << "block sizes must be positive, not " << block;
  return success();
}

template <bool toDepth>
static Result convertDepthAndSpace(const Node &node) {
  int64_t block = node.getOptions<schema::BlockOptions>().size();
  if (failed(node.checkRank(0, 4)) || failed(checkBlock(node, block)))
    return failure();
  ArrayRef<int64_t> shape = getShape(node.inputs[0]);
  int64_t n = shape[0], h = shape[1], w = shape[2], c = shape[3];
  if (toDepth)
    return rearrange(node, node.inputs[0],
                     {n, h / block, block, w / block, block, c},
                     {0, 1, 3, 2, 4, 5}, {1, 1, 1, 3});
  return rearrange(node, node.inputs[0],
                   {n, h, w, block, block, c / block / block},
                   {0, 1, 3, 2, 4, 5}, {1, 2, 2, 1});
}

/// With one spatial axis, the rank is 3.
template <bool toBatch>
static Result convertBatchAndSpace(const Node &node) {
  lw::Shape block = node.getIntegers(1);
  size_t rank = block.size() == 1 ? 3 : 4;
  if (failed(node.checkRank(0, rank)) ||
      failed(node.getIntegers(1, rank - 2)) || failed(checkBlock(node, block)))
    return failure();
  FailureOr<lw::Shape> margins = node.getIntegers(2, 2 * block.size());
  if (failed(margins))
    return failure();
  lw::Shape pads = spreadPairs(*margins, rank, 1);
  auto padImages = [&](Value images) {
    return node.create<lw::PadOp>(node.resultElement, images, Value(), pads);
  };

  Result value = toBatch ? padImages(node.inputs[0]) : node.inputs[0];
  if (failed(value))
    return failure();
  ArrayRef<int64_t> shape = getShape(*value);
  int64_t n = shape[0], h = shape[1], w = rank == 4 ? shape[2] : 1;
  int64_t c = shape.back(), blockH = block[0],
          blockW = rank == 4 ? block[1] : 1;
  if (toBatch)
    return rearrange(node, value,
                     {n, h / blockH, blockH, w / blockW, blockW, c},
                     {2, 4, 0, 1, 3, 5},
                     rank == 4 ? ArrayRef<unsigned>{3, 1, 1, 1}
                               : ArrayRef<unsigned>{3, 2, 1});
  value = rearrange(node, value, {blockH, blockW, n / blockH / blockW, h, w, c},
                    {2, 3, 0, 4, 1, 5},
                    rank == 4 ? ArrayRef<unsigned>{1, 2, 2, 1}
                              : ArrayRef<unsigned>{1, 4, 1});
  for (int64_t &crop : pads)
    crop = -crop;
  return failed(value) ? value : padImages(*value);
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
