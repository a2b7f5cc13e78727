//===- ShapeOps.cpp - Rules for TFLite's ops that move data ---------------===//

#include "Node.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace lanewise::tflite {

/// The axis that an input of one element names.
static FailureOr<int64_t> readAxis(const Node &node, unsigned input,
                                   int64_t rank) {
  FailureOr<lw::Shape> axis = node.getIntegers(input, 1);
  if (failed(axis))
    return failure();
  return node.resolveAxis(axis->front(), rank);
}

//===----------------------------------------------------------------------===//
// New shapes for the same elements
//===----------------------------------------------------------------------===//

static Result convertReshape(const Node &node) {
  lw::Shape shape =
      toIntegers(node.getOptions<schema::ReshapeOptions>().shape());
  if (node.inputs[1] && shapeOf(node.inputs[1]).size() == 1)
    shape = node.getIntegers(1);
  else if (shape == lw::Shape{0}) // How old converters wrote a scalar's shape.
    shape.clear();
  if (auto *open = llvm::find(shape, -1); open != shape.end()) {
    *open = llvm::product_of(shapeOf(node.inputs[0]));
    for (const int64_t &size : shape)
      if (&size != open && size > 0)
        *open /= size;
  }
  return node.reshape(node.inputs[0], shape);
}

static Result convertSqueeze(const Node &node) {
  ArrayRef<int64_t> input = shapeOf(node.inputs[0]);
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
  lw::Shape shape(shapeOf(node.inputs[0]));
  FailureOr<int64_t> axis = readAxis(node, 1, std::ssize(shape) + 1);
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
// Joining and parting
//===----------------------------------------------------------------------===//

static LogicalResult checkCount(const Node &node, int64_t declared,
                                int64_t actual) {
  if (declared != actual)
    return node.refuse() << "it has " << actual << " parts, but should have "
                         << declared;
  return success();
}

static Result convertPack(const Node &node) {
  const auto &options = node.getOptions<schema::PackOptions>();
  if (failed(checkCount(node, options.count(), std::ssize(node.inputs))))
    return failure();
  return node.create<lw::StackOp>(node.resultElement, ValueRange(node.inputs),
                                  options.axis());
}

static Result convertConcatenation(const Node &node) {
  const auto &options = node.getOptions<schema::ConcatOptions>();
  SmallVector<Value> inputs;
  for (Value input : node.inputs) {
    // LiteRT rescales only 8-bit inputs, and joins scalars as vectors.
    Result part = getTypeFamily(node.resultElement) & Quantized8
                      ? input
                      : node.relabel(input, node.resultElement);
    if (shapeOf(input).empty())
      part = node.reshape(part, 1);
    if (failed(part))
      return failure();
    inputs.push_back(*part);
  }
  return node.activate(node.create<lw::ConcatOp>(node.resultElement,
                                                 ValueRange(inputs),
                                                 options.axis()),
                       options.activation());
}

static Result sliceAxis(const Node &node, Value input, int64_t axis,
                        int64_t start, int64_t size) {
  lw::Shape sizes(shapeOf(input)), starts(sizes.size(), 0);
  starts[axis] = start;
  sizes[axis] = size;
  return node.slice(input, starts, sizes);
}

static Result convertUnpack(const Node &node) {
  lw::Shape shape(shapeOf(node.inputs[0]));
  FailureOr<int64_t> axis = node.resolveAxis(
      node.getOptions<schema::PackOptions>().axis(), std::ssize(shape));
  if (failed(axis) || failed(checkCount(node, shape[*axis], node.resultCount)))
    return failure();
  shape.erase(shape.begin() + *axis);
  return node.reshape(
      sliceAxis(node, node.inputs[0], *axis, node.resultIndex, 1), shape);
}

static Result convertSplit(const Node &node) {
  ArrayRef<int64_t> shape = shapeOf(node.inputs[1]);
  FailureOr<int64_t> axis = readAxis(node, 0, std::ssize(shape));
  if (failed(axis))
    return failure();
  if (shape[*axis] % node.resultCount != 0)
    return node.refuse() << "an axis of " << shape[*axis] << " has no "
                         << node.resultCount << " equal parts";
  int64_t size = shape[*axis] / node.resultCount;
  return sliceAxis(node, node.inputs[1], *axis, node.resultIndex * size, size);
}

static Result convertSplitV(const Node &node) {
  ArrayRef<int64_t> shape = shapeOf(node.inputs[0]);
  FailureOr<int64_t> axis = readAxis(node, 2, std::ssize(shape));
  if (failed(axis))
    return failure();
  FailureOr<lw::Shape> sizes = node.getIntegers(1, node.resultCount);
  if (failed(sizes))
    return failure();
  if (auto *open = llvm::find(*sizes, -1); open != sizes->end())
    *open += shape[*axis] - llvm::sum_of(*sizes);
  if (llvm::sum_of(*sizes) != shape[*axis] || *llvm::min_element(*sizes) < 0)
    return node.refuse() << "an axis of " << shape[*axis]
                         << " has no parts of sizes " << *sizes;
  int64_t start = llvm::sum_of(ArrayRef(*sizes).take_front(node.resultIndex));
  return sliceAxis(node, node.inputs[0], *axis, start,
                   (*sizes)[node.resultIndex]);
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

static Result convertSlice(const Node &node) {
  ArrayRef<int64_t> shape = shapeOf(node.inputs[0]);
  FailureOr<lw::Shape> starts = node.getIntegers(1, shape.size());
  if (failed(starts))
    return failure();
  FailureOr<lw::Shape> sizes = node.getIntegers(2, shape.size());
  if (failed(sizes))
    return failure();
  for (auto [size, start, whole] : llvm::zip(*sizes, *starts, shape))
    if (size == -1)
      size = whole - start;
  return node.slice(node.inputs[0], *starts, *sizes);
}

namespace {
/// Builds a slice from the entries of a Python subscript, in order.
class Subscript {
public:
  explicit Subscript(ArrayRef<int64_t> input) : remaining(input) {}

  /// Of the axes that no entry has covered yet.
  ArrayRef<int64_t> remaining;
  lw::Shape starts, sizes, strides, resultShape;

  void takeWhole() { takeRange(std::nullopt, std::nullopt, 1, false); }

  void takeElement(int64_t index) {
    take(index < 0 ? index + remaining.front() : index, 1, 1);
  }

  void takeRange(std::optional<int64_t> begin, std::optional<int64_t> end,
                 int64_t stride, bool endIsOffset) {
    int64_t size = remaining.front();
    int64_t low = stride > 0 ? 0 : -1, high = low + size;
    auto resolve = [&](int64_t index) {
      return std::clamp(index < 0 ? index + size : index, low, high);
    };
    int64_t start = stride > 0 ? low : high, stop = stride > 0 ? high : low;
    if (begin)
      start = resolve(*begin);
    if (end)
      stop = resolve(endIsOffset ? start + *end : *end);
    int64_t count =
        std::max<int64_t>(llvm::divideCeilSigned(stop - start, stride), 0);
    take(count == 0 ? 0 : start, count, count > 1 ? stride : 1);
    resultShape.push_back(count);
  }

private:
  void take(int64_t start, int64_t size, int64_t stride) {
    starts.push_back(start);
    sizes.push_back(size);
    strides.push_back(stride);
    remaining = remaining.drop_front();
  }
};
} // namespace

static Result convertStridedSlice(const Node &node) {
  const auto &options = node.getOptions<schema::StridedSliceOptions>();
  lw::Shape begins = node.getIntegers(1), ends = node.getIntegers(2);
  lw::Shape strides = node.getIntegers(3);
  size_t count = begins.size();
  if (ends.size() != count || strides.size() != count || count > 32 ||
      llvm::is_contained(strides, 0))
    return node.refuse() << "it needs as many begins as ends and strides, at "
                            "most 32, and no stride of 0";

  Subscript subscript(shapeOf(node.inputs[0]));
  for (size_t i = 0; i < count; ++i) {
    auto isSet = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    auto unlessSet = [&](uint32_t mask, int64_t index) {
      return isSet(mask) ? std::nullopt : std::optional(index);
    };
    if (isSet(options.ellipsis_mask())) {
      size_t later = llvm::count_if(llvm::seq(i + 1, count), [&](size_t entry) {
        return (options.new_axis_mask() >> entry & 1) == 0;
      });
      while (subscript.remaining.size() > later)
        subscript.takeWhole();
    } else if (isSet(options.new_axis_mask())) {
      subscript.resultShape.push_back(1);
    } else if (subscript.remaining.empty()) {
      return node.refuse() << "it slices more axes than its input has";
    } else if (isSet(options.shrink_mask())) {
      subscript.takeElement(isSet(options.begin_mask()) ? 0 : begins[i]);
    } else {
      subscript.takeRange(unlessSet(options.begin_mask(), begins[i]),
                          unlessSet(options.end_mask(), ends[i]), strides[i],
                          options.end_is_offset());
    }
  }
  while (!subscript.remaining.empty())
    subscript.takeWhole();
  return node.reshape(node.slice(node.inputs[0], subscript.starts,
                                 subscript.sizes, subscript.strides),
                      subscript.resultShape);
}

static Result convertReverse(const Node &node) {
  ArrayRef<int64_t> shape = shapeOf(node.inputs[0]);
  lw::Shape starts(shape.size(), 0), strides(shape.size(), 1);
  for (int64_t given : node.getIntegers(1)) {
    FailureOr<int64_t> axis = node.resolveAxis(given, std::ssize(shape));
    if (failed(axis))
      return failure();
    starts[*axis] = std::max<int64_t>(shape[*axis] - 1, 0);
    strides[*axis] = -1;
  }
  return node.slice(node.inputs[0], starts, shape, strides);
}

static Result convertGather(const Node &node) {
  const auto &options = node.getOptions<schema::GatherOptions>();
  int64_t batchRank = options.batch_rank();
  if (batchRank < 0)
    batchRank += std::ssize(shapeOf(node.inputs[1]));
  return node.create<lw::GatherOp>(node.resultElement, node.inputs[0],
                                   node.inputs[1], options.axis(), batchRank);
}

static Result convertGatherNd(const Node &node) {
  return node.create<lw::GatherNdOp>(node.resultElement, node.inputs[0],
                                     node.inputs[1]);
}

static Result convertEmbeddingLookup(const Node &node) {
  return node.create<lw::GatherOp>(node.resultElement, node.inputs[1],
                                   node.inputs[0], 0);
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
  size_t rank = shapeOf(node.inputs[0]).size();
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
  ArrayRef<int64_t> input = shapeOf(node.inputs[0]);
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
      shapeOf(node.inputs[0]));
}

template <typename Table, lw::ResizeKind kind>
static Result convertResize(const Node &node) {
  const auto &options = node.getOptions<Table>();
  FailureOr<lw::Shape> size = node.getIntegers(1, 2);
  if (failed(size) || failed(node.checkRank(0, 4)))
    return failure();
  lw::Shape shape(shapeOf(node.inputs[0]));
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
  ArrayRef<int64_t> sizes = shapeOf(*value);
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
  ArrayRef<int64_t> shape = shapeOf(node.inputs[0]);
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
  ArrayRef<int64_t> shape = shapeOf(*value);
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

//===----------------------------------------------------------------------===//
// Shapes as values
//===----------------------------------------------------------------------===//

static Result convertShape(const Node &node) {
  ArrayRef<int64_t> shape = shapeOf(node.inputs[0]);
  return node.createIntegers(std::ssize(shape), shape);
}

static Result convertRank(const Node &node) {
  return node.createIntegers({}, std::ssize(shapeOf(node.inputs[0])));
}

static Result convertBroadcastArgs(const Node &node) {
  lw::Shape a = node.getIntegers(0), b = node.getIntegers(1), shape;
  if (failed(node.makeType(a, node.resultElement)) ||
      failed(node.makeType(b, node.resultElement)))
    return failure();
  if (!OpTrait::util::getBroadcastedShape(a, b, shape))
    return node.refuse() << "shapes [" << a << "] and [" << b
                         << "] do not broadcast";
  return node.createIntegers(std::ssize(shape), shape);
}

static Result convertRange(const Node &node) {
  lw::Shape bounds;
  for (unsigned input : {0, 1, 2}) {
    FailureOr<lw::Shape> bound = node.getIntegers(input, 1);
    if (failed(bound))
      return failure();
    bounds.append(*bound);
  }
  int64_t start = bounds[0], limit = bounds[1], step = bounds[2];
  int64_t count = step == 0 ? -1 : llvm::divideCeilSigned(limit - start, step);
  if (count < 0 || count > lw::kMaxExpandedElements ||
      std::max(std::abs(start), std::abs(limit)) > lw::kMaxElements)
    return node.refuse() << "it cannot count from " << start << " to " << limit
                         << " by " << step;
  // Before the work is done, since a refused op does not end the import.
  if (!node.tables.spend(count))
    return node.refuse() << kTooManyConstants;
  lw::Shape values;
  for (int64_t i : llvm::seq(count))
    values.push_back(start + i * step);
  return node.createIntegers(count, values);
}

std::vector<Rule> getShapeRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  constexpr StringLiteral clamped = "indices outside the axis are clamped";
  // clang-format off
  return {
    {RESHAPE, convertReshape, AnyType, {Stored, Shape}, Options::Reshape, "", Last::Optional},
    {SQUEEZE, convertSqueeze, AnyType, {Stored}, Options::Squeeze},
    {EXPAND_DIMS, convertExpandDims, AnyType, {Stored, Shape}},
    {TRANSPOSE, convertTranspose, AnyType, {Stored, Shape}},

    {PACK, convertPack, AnyType, {Data}, Options::Pack, "", Last::Repeated},
    {CONCATENATION, convertConcatenation, AnyType, {Data}, Options::Concat, "", Last::Repeated},
    {UNPACK, convertUnpack, AnyType, {Stored}, Options::Unpack},
    {SPLIT, convertSplit, AnyType, {Shape, Stored}, Options::Split},
    {SPLIT_V, convertSplitV, AnyType, {Stored, Shape, Shape}, Options::SplitV},

    {SLICE, convertSlice, AnyType, {Stored, Shape, Shape}},
    {STRIDED_SLICE, convertStridedSlice, AnyType, {Stored, Shape, Shape, Shape}, Options::StridedSlice},
    {REVERSE_V2, convertReverse, AnyType, {Stored, Shape}},
    {GATHER, convertGather, AnyType, {Stored, Other}, Options::Gather, clamped},
    {GATHER_ND, convertGatherNd, AnyType, {Stored, Other}, {}, clamped},
    {EMBEDDING_LOOKUP, convertEmbeddingLookup, Numeric, {Other, Stored}, {}, clamped},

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

    {SHAPE, convertShape, AnyType, {Other}, Options::Shape},
    {RANK, convertRank, AnyType, {Other}},
    {BROADCAST_ARGS, convertBroadcastArgs, Int, {Shape, Shape}},
    {RANGE, convertRange, Int, {Shape, Shape, Shape}},
  };
  // clang-format on
}

} // namespace lanewise::tflite
