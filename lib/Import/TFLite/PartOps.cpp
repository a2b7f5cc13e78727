//===- PartOps.cpp - Rules for TFLite's ops that join or take parts -------===//

#include "DynamicRange.h"

using namespace mlir;

namespace lanewise::tflite {

//===----------------------------------------------------------------------===//
// Joining and parting
//===----------------------------------------------------------------------===//

static void requireCount(Node &n, int64_t declared, int64_t actual) {
  if (declared != actual)
    n.fail(llvm::formatv("it has {0} parts, but should have {1}", actual,
                         declared));
}

static Tensor convertPack(Node &n) {
  const auto &options = n.getOptions<schema::PackOptions>();
  requireCount(n, options.count(), std::ssize(n.inputs));
  return n.makeResult<lw::StackOp>(llvm::to_vector_of<Value>(n.inputs),
                                   options.axis());
}

static Tensor convertConcatenation(Node &n) {
  const auto &options = n.getOptions<schema::ConcatOptions>();
  SmallVector<Value> parts;
  for (Tensor part : n.inputs) {
    // LiteRT rescales only 8-bit inputs, and joins scalars as vectors.
    if (!(getTypeFamily(n.resultElement()) & Quantized8))
      part = n.relabel(part, n.resultElement());
    parts.push_back(part.rank() == 0 ? part.reshape(1) : part);
  }
  return n.activate(n.makeResult<lw::ConcatOp>(parts, options.axis()),
                    options.activation());
}

static SmallVector<Tensor> convertUnpack(Node &n) {
  Tensor x = n.inputs[0];
  int64_t axis =
      n.resolveAxis(n.getOptions<schema::PackOptions>().axis(), x.rank());
  requireCount(n, x.dim(axis), n.outputCount());
  return n.makeOutputs([&](int64_t index) {
    Shape shape = x.shape();
    shape.erase(shape.begin() + axis);
    return x.slice(axis, index, 1).reshape(shape);
  });
}

static SmallVector<Tensor> convertSplit(Node &n) {
  Tensor x = n.inputs[1];
  int64_t axis = n.getAxis(0, x.rank()), size = x.dim(axis) / n.outputCount();
  if (x.dim(axis) % n.outputCount() != 0)
    n.fail(llvm::formatv("an axis of {0} has no {1} equal parts", x.dim(axis),
                         n.outputCount()));
  return n.makeOutputs(
      [&](int64_t index) { return x.slice(axis, index * size, size); });
}

static SmallVector<Tensor> convertSplitV(Node &n) {
  Tensor x = n.inputs[0];
  int64_t axis = n.getAxis(2, x.rank()), end = 0;
  Shape sizes = n.getIntegers(1, n.outputCount());
  if (auto *open = llvm::find(sizes, -1); open != sizes.end())
    *open += x.dim(axis) - llvm::sum_of(sizes);
  if (llvm::sum_of(sizes) != x.dim(axis) || *llvm::min_element(sizes) < 0)
    n.fail(llvm::formatv("an axis of {0} has no parts of sizes {1}",
                         x.dim(axis), llvm::iterator_range(sizes)));
  return n.makeOutputs([&](int64_t index) {
    return x.slice(axis, std::exchange(end, end + sizes[index]), sizes[index]);
  });
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

static Tensor convertSlice(Node &n) {
  Shape shape = n.inputs[0].shape();
  Shape starts = n.getIntegers(1, shape.size());
  Shape sizes = n.getIntegers(2, shape.size());
  for (auto [size, start, whole] : llvm::zip(sizes, starts, shape))
    if (size == -1)
      size = whole - start;
  return n.inputs[0].sliceAxes(starts, sizes);
}

namespace {
/// Builds a slice from the entries of a Python subscript, in order.
class Subscript {
public:
  explicit Subscript(ArrayRef<int64_t> input) : remaining(input) {}

  /// Of the axes that no entry has covered yet.
  ArrayRef<int64_t> remaining;
  Shape starts, sizes, strides, resultShape;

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

static Tensor convertStridedSlice(Node &n) {
  const auto &options = n.getOptions<schema::StridedSliceOptions>();
  Shape begins = n.getIntegers(1), ends = n.getIntegers(2);
  Shape strides = n.getIntegers(3);
  size_t count = begins.size();
  if (ends.size() != count || strides.size() != count || count > 32 ||
      llvm::is_contained(strides, 0))
    return n.fail("it needs as many begins as ends and strides, at most 32, "
                  "and no stride of 0");

  Shape shape = n.inputs[0].shape();
  Subscript subscript(shape);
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
      return n.fail("it slices more axes than its input has");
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
  return n.inputs[0]
      .sliceAxes(subscript.starts, subscript.sizes, subscript.strides)
      .reshape(subscript.resultShape);
}

static Tensor convertReverse(Node &n) {
  Tensor x = n.inputs[0];
  Shape starts(x.rank(), 0), strides(x.rank(), 1);
  for (int64_t given : n.getIntegers(1)) {
    int64_t axis = n.resolveAxis(given, x.rank());
    if (n.hasFailed())
      return {};
    starts[axis] = std::max<int64_t>(x.dim(axis) - 1, 0);
    strides[axis] = -1;
  }
  return x.sliceAxes(starts, x.shape(), strides);
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

static Tensor convertGather(Node &n) {
  const auto &options = n.getOptions<schema::GatherOptions>();
  int64_t batchRank = options.batch_rank();
  if (batchRank < 0)
    batchRank += n.inputs[1].rank();
  return n.inputs[0].apply<lw::GatherOp>(n.inputs[1], options.axis(),
                                         batchRank);
}

static Tensor convertGatherNd(Node &n) {
  return n.inputs[0].apply<lw::GatherNdOp>(n.inputs[1]);
}

static Tensor convertEmbeddingLookup(Node &n) {
  auto lookUp = [&](Tensor table) {
    return table.apply<lw::GatherOp>(n.inputs[0], 0);
  };
  if (!lw::isFloat(n.resultElement()))
    return lookUp(n.relabel(n.inputs[1], n.resultElement()));
  if (lw::isFloat(n.inputs[1].element()))
    return lookUp(n.inputs[1]).cast(n.resultElement());
  Tensor rows = lookUp(getDynamicWeights(n, 0)).cast(n.getF32Type());
  Tensor scales = getDynamicScales(n).alongAxis(0, n.inputs[1].rank());
  return (rows * (scales.size() > 1 ? lookUp(scales) : scales))
      .cast(n.resultElement());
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
    {EMBEDDING_LOOKUP, convertEmbeddingLookup, Numeric, {Other, Data}, {},
     "indices outside the axis are clamped; a quantized table may give floats"},
  };
  // clang-format on
}

} // namespace lanewise::tflite
