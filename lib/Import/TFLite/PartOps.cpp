//===- PartOps.cpp - Rules for TFLite's ops that join or take parts -------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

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
    if (getShape(input).empty())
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
  lw::Shape sizes(getShape(input)), starts(sizes.size(), 0);
  starts[axis] = start;
  sizes[axis] = size;
  return node.slice(input, starts, sizes);
}

static Result convertUnpack(const Node &node) {
  lw::Shape shape(getShape(node.inputs[0]));
  FailureOr<int64_t> axis = node.resolveAxis(
      node.getOptions<schema::PackOptions>().axis(), std::ssize(shape));
  if (failed(axis) || failed(checkCount(node, shape[*axis], node.resultCount)))
    return failure();
  shape.erase(shape.begin() + *axis);
  return node.reshape(
      sliceAxis(node, node.inputs[0], *axis, node.resultIndex, 1), shape);
}

static Result convertSplit(const Node &node) {
  ArrayRef<int64_t> shape = getShape(node.inputs[1]);
  FailureOr<int64_t> axis = node.getAxis(0, std::ssize(shape));
  if (failed(axis))
    return failure();
  if (shape[*axis] % node.resultCount != 0)
    return node.refuse() << "an axis of " << shape[*axis] << " has no "
                         << node.resultCount << " equal parts";
  int64_t size = shape[*axis] / node.resultCount;
  return sliceAxis(node, node.inputs[1], *axis, node.resultIndex * size, size);
}

static Result convertSplitV(const Node &node) {
  ArrayRef<int64_t> shape = getShape(node.inputs[0]);
  FailureOr<int64_t> axis = node.getAxis(2, std::ssize(shape));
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
  ArrayRef<int64_t> shape = getShape(node.inputs[0]);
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

  Subscript subscript(getShape(node.inputs[0]));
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
  ArrayRef<int64_t> shape = getShape(node.inputs[0]);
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

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

static Result convertGather(const Node &node) {
  const auto &options = node.getOptions<schema::GatherOptions>();
  int64_t batchRank = options.batch_rank();
  if (batchRank < 0)
    batchRank += std::ssize(getShape(node.inputs[1]));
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

std::vector<Rule> getPartRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  constexpr StringLiteral clamped = "indices outside the axis are clamped";
  // clang-format off
  return {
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
  };
  // clang-format on
}

} // namespace lanewise::tflite
