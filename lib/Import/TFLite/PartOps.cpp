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
  return n.makeOutputs(
      [&](int64_t index) { return x.slice(axis, index, 1).dropAxis(axis); });
}

static SmallVector<Tensor> convertSplit(Node &n) {
  Tensor x = n.inputs[1];
  int64_t axis = n.getAxis(0, x.rank());
  std::optional<Size> size = n.divideEvenly(x.extent(axis), n.outputCount());
  if (!size)
    n.fail(llvm::formatv("an axis of {0} has no {1} equal parts",
                         n.format(x.extent(axis)), n.outputCount()));
  return n.makeOutputs(
      [&](int64_t index) { return x.crop(axis, {*size * index, *size}); });
}

static SmallVector<Tensor> convertSplitV(Node &n) {
  Tensor x = n.inputs[0];
  int64_t axis = n.getAxis(2, x.rank());
  Sizes sizes = n.getSizes(1, n.outputCount());
  if (auto *open = llvm::find(sizes, Size(-1)); open != sizes.end())
    *open = *open + x.extent(axis) - llvm::sum_of(sizes, Size());
  std::optional<Tensors> parts = x.split(axis, sizes);
  if (!parts)
    n.fail(llvm::formatv("an axis of {0} has no parts of sizes {1}",
                         n.format(x.extent(axis)),
                         StringRef(n.format(sizes)).trim("[]")));
  return n.makeOutputs([&](int64_t index) { return (*parts)[index]; });
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

static Tensor convertSlice(Node &n) {
  Tensor x = n.inputs[0];
  Sizes sizes = n.getSizes(2, x.rank());
  bool startsAreKnown = n.inputs[1].getElements().has_value();
  SmallVector<lw::Run, 0> runs;
  for (auto [size, start, whole] : llvm::zip(
           sizes, startsAreKnown ? n.getSizes(1, x.rank()) : Sizes(x.rank(), 0),
           x.sizes())) {
    if (size == -1 && !startsAreKnown)
      return n.fail("input 1 decides a shape, so it must be a constant or be "
                    "pinned to one with --constant");
    if (size == -1)
      size = whole - start;
    // If all three are numbers, the verifier of `lw.slice` checks them.
    if (!getConstants({size, start, whole}) &&
        (!n.requireNonNegative(start) ||
         !n.requireNonNegative(whole - start - size)))
      return n.fail("its part does not fit an axis of " + n.format(whole));
    runs.push_back({start, size});
  }
  return startsAreKnown ? x.crop(runs)
                        : x.cropAt(n.getStarts(1, x.rank()), sizes);
}

namespace {
/// Builds a slice from the entries of a Python subscript, in order.
class Subscript {
public:
  Subscript(Node &n, ArrayRef<Size> input) : remaining(input), n(n) {}

  /// Of the axes that no entry has covered yet.
  ArrayRef<Size> remaining;
  SmallVector<lw::Run, 0> runs;
  Sizes resultShape;

  void takeWhole() { takeRange(std::nullopt, std::nullopt, 1, false); }

  void takeElement(const Size &given) {
    Size size = remaining.consume_front();
    Size index =
        n.simplify(given + size * n.simplify(lw::isPositive(given * -1)));
    if (!getConstants({index, size}) &&
        (!n.requireNonNegative(index) ||
         !n.requireNonNegative(size - 1 - index)))
      n.fail("its index is outside an axis of " + n.format(size));
    runs.push_back({index, 1});
  }

  void takeRange(const std::optional<Size> &begin, std::optional<Size> end,
                 int64_t stride, bool endIsOffset) {
    Size size = remaining.consume_front();
    if (end && endIsOffset)
      end = *end + n.findRun(size, begin, std::nullopt, stride).start;
    runs.push_back(n.findRun(size, begin, end, stride));
    resultShape.push_back(runs.back().count);
  }

private:
  Node &n;
};
} // namespace

static Tensor convertStridedSlice(Node &n) {
  const auto &options = n.getOptions<schema::StridedSliceOptions>();
  Sizes begins = n.getSizes(1), ends = n.getSizes(2);
  Shape strides = n.getIntegers(3);
  size_t count = begins.size();
  if (ends.size() != count || strides.size() != count || count > 32 ||
      llvm::is_contained(strides, 0))
    return n.fail("it needs as many begins as ends and strides, at most 32, "
                  "and no stride of 0");

  Sizes shape = n.inputs[0].sizes();
  Subscript subscript(n, shape);
  for (size_t i = 0; i < count; ++i) {
    auto isSet = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    auto unlessSet = [&](uint32_t mask, const Size &index) {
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
  return n.inputs[0].crop(subscript.runs).reshapeTo(subscript.resultShape);
}

static Tensor convertReverse(Node &n) {
  Tensor x = n.inputs[0];
  SmallVector<lw::Run, 0> runs = x.getWholeRuns();
  for (int64_t given : n.getIntegers(1)) {
    int64_t axis = n.resolveAxis(given, x.rank());
    if (n.hasFailed())
      return {};
    runs[axis] = n.findRun(x.extent(axis), std::nullopt, std::nullopt, -1);
  }
  return x.crop(runs);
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

    {SLICE, convertSlice, AnyType, {Stored, Start, Shape}, {}, "a start that depends on the data moves to stay inside"},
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
