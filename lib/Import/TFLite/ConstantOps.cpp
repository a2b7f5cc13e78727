//===- ConstantOps.cpp - Rules for TFLite's ops that give constants -------===//

#include "Node.h"

#include "lanewise/Limits.h"

#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace lanewise::tflite {

static Result convertShape(const Node &node) {
  ArrayRef<int64_t> shape = getShape(node.inputs[0]);
  return node.createIntegers(std::ssize(shape), shape);
}

static Result convertRank(const Node &node) {
  return node.createIntegers({}, std::ssize(getShape(node.inputs[0])));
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

std::vector<Rule> getConstantRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  // clang-format off
  return {
    {SHAPE, convertShape, AnyType, {Other}, Options::Shape},
    {RANK, convertRank, AnyType, {Other}},
    {BROADCAST_ARGS, convertBroadcastArgs, Int, {Shape, Shape}},
    {RANGE, convertRange, Int, {Shape, Shape, Shape}},
  };
  // clang-format on
}

} // namespace lanewise::tflite
