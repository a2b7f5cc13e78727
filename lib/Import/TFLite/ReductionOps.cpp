//===- ReductionOps.cpp - Rules for TFLite's ops over whole axes ----------===//

#include "FixedPoint.h"

using namespace mlir;

namespace lanewise::tflite {

template <lw::ReduceKind kind>
static Tensor convertReduce(Node &n) {
  Tensor x = n.inputs[0];
  Shape axes;
  Sizes kept = x.sizes();
  // LiteRT does not look at a scalar's axes.
  for (int64_t given : x.rank() == 0 ? Shape() : n.getIntegers(1)) {
    int64_t axis = n.resolveAxis(given, x.rank());
    if (!llvm::is_contained(axes, axis))
      axes.push_back(axis);
    kept[axis] = 1;
  }
  Tensor result = n.makeResult<lw::ReduceOp>(kind, x, axes);
  return n.getOptions<schema::ReduceOptions>().keep_rank()
             ? result.reshapeTo(kept)
             : result;
}

template <lw::Extremum kind>
static Tensor convertArgReduce(Node &n) {
  return n.makeResult<lw::ArgReduceOp>(kind, n.inputs[0],
                                       n.getIntegers(1, 1).front());
}

static Tensor convertSoftmax(Node &n) {
  return n.makeResult<lw::SoftmaxOp>(
      n.inputs[0], -1, APFloat(n.getOptions<schema::SoftmaxOptions>().beta()));
}

static Tensor convertLogSoftmax(Node &n) {
  Tensor x = n.inputs[0];
  int64_t axis = n.resolveAxis(-1, x.rank());
  if (lw::isQuantized(x.element()))
    return n.hasFailed() || lw::getQuantizedAxis(x.element())
               ? n.fail("its input needs one scale")
               : n.relabel(computeLogSoftmax(x), n.resultElement());
  Tensor shifted = x - x.reduce(lw::ReduceKind::Max, axis);
  return shifted - shifted.apply<lw::ExpOp>()
                       .reduce(lw::ReduceKind::Sum, axis)
                       .apply<lw::LogOp>();
}

static Tensor convertL2Normalization(Node &n) {
  return n.activate(
      n.makeResult<lw::L2NormalizeOp>(n.inputs[0], -1, APFloat(1e-6F)),
      n.getOptions<schema::ActivationOptions>().activation());
}

std::vector<Rule> getReductionRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  using Kind = lw::ReduceKind;
  // clang-format off
  return {
    {SUM, convertReduce<Kind::Sum>, Numeric, {Data, Shape}, Options::Reduce},
    {MEAN, convertReduce<Kind::Mean>, Numeric, {Data, Shape}, Options::Reduce},
    {REDUCE_PROD, convertReduce<Kind::Product>, Float | Int, {Data, Shape}, Options::Reduce},
    {REDUCE_MIN, convertReduce<Kind::Min>, Numeric, {Stored, Shape}, Options::Reduce},
    {REDUCE_MAX, convertReduce<Kind::Max>, Numeric, {Stored, Shape}, Options::Reduce},
    {REDUCE_ALL, convertReduce<Kind::Min>, Bool, {Data, Shape}, Options::Reduce},
    {REDUCE_ANY, convertReduce<Kind::Max>, Bool, {Data, Shape}, Options::Reduce},
    {ARG_MIN, convertArgReduce<lw::Extremum::Min>, AnyType, {Data, Shape}, Options::ArgMin},
    {ARG_MAX, convertArgReduce<lw::Extremum::Max>, AnyType, {Data, Shape}, Options::ArgMax},
    {SOFTMAX, convertSoftmax, Float | Quantized, {Data}, Options::Softmax},
    {LOG_SOFTMAX, convertLogSoftmax, Float | Quantized8, {Data}},
    {L2_NORMALIZATION, convertL2Normalization, Float | Quantized8, {Data}, Options::L2Norm},
  };
  // clang-format on
}

} // namespace lanewise::tflite
