//===- ConstantOps.cpp - Rules for TFLite's ops that give constants -------===//

#include "Node.h"

#include "lanewise/Limits.h"

#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace lanewise::tflite {

/// A constant of the result's element type, which must be a plain integer.
static Tensor giveIntegers(Node &n, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> values) {
  if (!lw::isPlainInteger(n.resultElement()))
    return n.fail(llvm::formatv("its result must hold integers, not '{0}'",
                                n.resultElement()));
  return n.makeResult<lw::CastOp>(n.integers(shape, n.getI64Type(), values));
}

static Tensor convertShape(Node &n) {
  return giveIntegers(n, n.inputs[0].rank(), n.inputs[0].shape());
}

static Tensor convertRank(Node &n) {
  return giveIntegers(n, {}, n.inputs[0].rank());
}

static Tensor convertBroadcastArgs(Node &n) {
  Shape a = n.getIntegers(0), b = n.getIntegers(1), shape;
  if (!n.getTensorType(a, n.resultElement()) ||
      !n.getTensorType(b, n.resultElement()) ||
      !OpTrait::util::getBroadcastedShape(a, b, shape))
    return n.fail("shapes " + lw::formatShape(a) + " and " +
                  lw::formatShape(b) + " do not broadcast");
  return giveIntegers(n, std::ssize(shape), shape);
}

static Tensor convertRange(Node &n) {
  int64_t start = n.getIntegers(0, 1).front(),
          limit = n.getIntegers(1, 1).front(),
          step = n.getIntegers(2, 1).front();
  int64_t count = step == 0 ? -1 : llvm::divideCeilSigned(limit - start, step);
  if (n.hasFailed() || count < 0 || count > lw::kMaxExpandedElements ||
      std::max(std::abs(start), std::abs(limit)) > lw::kMaxElements)
    return n.fail(llvm::formatv("it cannot count from {0} to {1} by {2}", start,
                                limit, step));
  // Before the work is done, since a refused op does not end the import.
  if (!n.tables.spend(count))
    return n.fail(kTooManyConstants);
  Shape values;
  for (int64_t i : llvm::seq(count))
    values.push_back(start + i * step);
  return giveIntegers(n, count, values);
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
