//===- IndexingOps.cpp - Rules for TFLite's scatters and running sums -----===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

static Tensor convertCumulativeSum(Node &n) {
  const auto &options = n.getOptions<schema::CumsumOptions>();
  return cumulate(n.inputs[0], n.getAxis(1, n.inputs[0].rank()),
                  std::plus<Tensor>(), 0, options.exclusive(),
                  options.reverse());
}

static Tensor convertScatter(Node &n) {
  Tensor updates = n.inputs[1];
  auto add = [](Tensor a, Tensor b) {
    return lw::isBool(a.element()) ? a.apply<lw::OrOp>(b) : a + b;
  };
  return scatter(updates.scalar(0).broadcastTo(n.getSizes(2)), n.inputs[0],
                 updates, add, n.inputs[0].getIntegers());
}

static Tensor convertOneHot(Node &n) {
  Tensor indices = n.inputs[0];
  int64_t axis = n.resolveAxis(n.getOptions<schema::OneHotOptions>().axis(),
                               indices.rank() + 1);
  return markIndices(indices.cast(n.getI64Type()), n.getSizes(1, 1).front(),
                     axis)
      .select(n.inputs[2].reshape({}), n.inputs[3].reshape({}));
}

static Tensor convertUpdateSlice(Node &n) {
  return n.inputs[0].apply<lw::DynamicUpdateOp>(
      n.inputs[1], n.getStarts(2, n.inputs[0].rank()));
}

static Tensor convertReverseSequence(Node &n) {
  const auto &options = n.getOptions<schema::ReverseSequenceOptions>();
  Tensor x = n.inputs[0];
  int64_t batch = n.resolveAxis(options.batch_axis(), x.rank()),
          time = n.resolveAxis(options.time_axis(), x.rank());
  if (n.hasFailed() || batch == time)
    return n.fail("it needs two different axes");
  return reversePrefixes(x, batch, time, n.inputs[1]);
}

std::vector<Rule> getIndexingRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  // clang-format off
  return {
    {CUMSUM, convertCumulativeSum, Float | Int, {Data, Shape}, Options::Cumsum},
    {SCATTER_ND, convertScatter, Float | Int | Bool, {Other, Data, Shape}, {}, "indices outside the axis are clamped"},
    {ONE_HOT, convertOneHot, AnyType, {Other, Shape, Stored, Stored}, Options::OneHot},
    {DYNAMIC_UPDATE_SLICE, convertUpdateSlice, AnyType, {Stored, Stored, Other}},
    {REVERSE_SEQUENCE, convertReverseSequence, AnyType, {Stored, Other}, Options::ReverseSequence},
  };
  // clang-format on
}

} // namespace lanewise::tflite
