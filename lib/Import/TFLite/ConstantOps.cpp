//===- ConstantOps.cpp - Rules for TFLite's ops that give constants -------===//

#include "Node.h"

#include "lanewise/Limits.h"

using namespace mlir;

namespace lanewise::tflite {

/// In the result's element type, which must be a plain integer.
static Tensor giveIntegers(Node &n, Tensor values) {
  if (!lw::isPlainInteger(n.resultElement()))
    return n.fail(llvm::formatv("its result must hold integers, not '{0}'",
                                n.resultElement()));
  return n.makeResult<lw::CastOp>(values);
}

static Tensor convertShape(Node &n) {
  return giveIntegers(n, n.fromSizes(n.getI64Type(), n.inputs[0].sizes()));
}

static Tensor convertRank(Node &n) {
  return giveIntegers(n, n.integers({}, n.getI64Type(), n.inputs[0].rank()));
}

static Tensor convertBroadcastArgs(Node &n) {
  Sizes longer = n.getSizes(0), shorter = n.getSizes(1);
  for (const Sizes &sizes : {longer, shorter})
    if (auto shape = getConstants(sizes);
        shape && !n.getTensorType(*shape, n.resultElement()))
      return {};
  std::string problem = "shapes " + n.format(longer) + " and " +
                        n.format(shorter) + " do not broadcast";
  if (longer.size() < shorter.size())
    std::swap(longer, shorter);
  for (auto [size, other] :
       llvm::zip(llvm::reverse(longer), llvm::reverse(shorter))) {
    if (size == 1)
      size = other;
    else if (other != 1 && !n.requireEqual(size, other))
      return n.fail(problem);
  }
  return giveIntegers(n, n.fromSizes(n.getI64Type(), longer));
}

static Tensor convertRange(Node &n) {
  Size start = n.getSizes(0, 1).front(), limit = n.getSizes(1, 1).front();
  int64_t step = n.getIntegers(2, 1).front();
  Size count = step == 0 ? -1
                         : ceilDivide((limit - start) * (step < 0 ? -1 : 1),
                                      std::abs(step));
  auto isHuge = [](const Size &size) {
    return std::abs(size.getConstant().value_or(0)) > lw::kMaxElements;
  };
  if (n.hasFailed() || !n.requireNonNegative(count) ||
      count.getConstant() > lw::kMaxExpandedElements || isHuge(start) ||
      isHuge(limit))
    return n.fail(llvm::formatv("it cannot count from {0} to {1} by {2}",
                                n.format(start), n.format(limit), step));
  // Charge the budget before making the constant. The import goes on after a
  // refused op, so many such ops could otherwise each do the work.
  if (!n.tables.spend(count.getConstant().value_or(0)))
    return n.fail(kTooManyConstants);
  Type wide = n.getI64Type();
  return giveIntegers(n, n.iota(wide, count) * double(step) +
                             n.fromSizes(wide, start, /*isList=*/false));
}

/// A sparse constant has been filled in when it was read.
static Tensor convertDensify(Node &n) { return n.inputs[0]; }

std::vector<Rule> getConstantRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  // clang-format off
  return {
    {SHAPE, convertShape, AnyType, {Other}, Options::Shape},
    {RANK, convertRank, AnyType, {Other}},
    {BROADCAST_ARGS, convertBroadcastArgs, Int, {Shape, Shape}},
    {DENSIFY, convertDensify, Numeric, {Stored}},
    {RANGE, convertRange, Int, {Shape, Shape, Shape}},
  };
  // clang-format on
}

} // namespace lanewise::tflite
