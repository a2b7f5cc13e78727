//===- ReductionOps.cpp - Rules for TFLite's ops over whole axes ----------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

static Result reduce(const Node &node, lw::ReduceKind kind, Value input,
                     ArrayRef<int64_t> axes, bool keepRank) {
  Result result =
      node.create<lw::ReduceOp>(node.resultElement, kind, input, axes);
  if (!keepRank)
    return result;
  lw::Shape shape(getShape(input));
  for (int64_t axis : axes)
    shape[axis] = 1;
  return node.reshape(result, shape);
}

template <lw::ReduceKind kind>
static Result convertReduce(const Node &node) {
  auto rank = std::ssize(getShape(node.inputs[0]));
  lw::Shape axes;
  // LiteRT does not look at a scalar's axes.
  for (int64_t given : rank == 0 ? lw::Shape() : node.getIntegers(1)) {
    FailureOr<int64_t> axis = node.resolveAxis(given, rank);
    if (failed(axis))
      return failure();
    if (!llvm::is_contained(axes, *axis))
      axes.push_back(*axis);
  }
  return reduce(node, kind, node.inputs[0], axes,
                node.getOptions<schema::ReduceOptions>().keep_rank());
}

template <lw::Extremum kind>
static Result convertArgReduce(const Node &node) {
  FailureOr<lw::Shape> axis = node.getIntegers(1, 1);
  if (failed(axis))
    return failure();
  return node.create<lw::ArgReduceOp>(node.resultElement, kind, node.inputs[0],
                                      axis->front());
}

static Result convertSoftmax(const Node &node) {
  return node.create<lw::SoftmaxOp>(
      node.resultElement, node.inputs[0], -1,
      APFloat(node.getOptions<schema::SoftmaxOptions>().beta()));
}

static Result convertLogSoftmax(const Node &node) {
  Value x = node.inputs[0];
  Type type = node.resultElement;
  FailureOr<int64_t> axis = node.resolveAxis(-1, std::ssize(getShape(x)));
  if (failed(axis))
    return failure();
  Result largest = reduce(node, lw::ReduceKind::Max, x, *axis, true);
  if (failed(largest))
    return failure();
  // The types are settled by now, so nothing below can fail.
  Value shifted = *node.create<lw::SubOp>(type, x, *largest);
  Value sum = *reduce(node, lw::ReduceKind::Sum,
                      *node.create<lw::ExpOp>(type, shifted), *axis, true);
  return node.create<lw::SubOp>(type, shifted,
                                *node.create<lw::LogOp>(type, sum));
}

static Result convertL2Normalization(const Node &node) {
  return node.activate(
      node.create<lw::L2NormalizeOp>(node.resultElement, node.inputs[0], -1,
                                     APFloat(1e-6F)),
      node.getOptions<schema::ActivationOptions>().activation());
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
    {LOG_SOFTMAX, convertLogSoftmax, Float, {Data}},
    {L2_NORMALIZATION, convertL2Normalization, Float | Quantized8, {Data}, Options::L2Norm},
  };
  // clang-format on
}

} // namespace lanewise::tflite
