//===- SelectionOps.cpp - Rules for ops that pick elements by value -------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

static Tensors convertTopK(Node &n) {
  Tensor x = n.inputs[0];
  if (x.rank() == 0 || n.outputCount() != 2)
    return {n.fail("it needs an input with an axis, and two outputs")};
  Tensor indices = findTop(x, x.rank() - 1, n.getSizes(1, 1).front());
  return {pickElements(x, x.rank() - 1, indices),
          indices.cast(n.getOutputElement(1))};
}

static Tensor convertWhere(Node &n) {
  Tensor x = n.inputs[0];
  return findTrueCoordinates(x.bitcast(lw::getPlainType(x.element())), 1);
}

static Tensors convertSuppression(Node &n) {
  Tensor boxes = getQuantizedSource(n.inputs[0]),
         scores = getQuantizedSource(n.inputs[1]);
  bool givesScores = n.inputs.size() == 6;
  int64_t most = n.getIntegers(2, 1).front();
  if (boxes.rank() != 2 || scores.rank() != 1 || most < 0 ||
      !n.requireEqual(boxes.extent(1), 4) ||
      !n.requireEqual(boxes.extent(0), scores.extent(0)))
    return {
        n.fail("it needs boxes of shape [count, 4], a score for each, and a "
               "limit that is not negative")};
  if (givesScores && n.inputs[5].getFloats() != SmallVector<float>{0})
    return {n.fail("soft suppression is not supported, so its sigma must be a "
                   "constant 0")};
  lw::Suppression suppression{std::max<int64_t>(most, 1),
                              getRealValues(n.inputs[3].reshape({})),
                              getRealValues(n.inputs[4].reshape({})),
                              lw::Predicate::Gt, lw::Predicate::Ge};
  auto [indices, count] = suppression.apply(
      scores, [&](Tensor passed) { return pickCorners(boxes, passed); });
  indices = indices.slice(0, 0, most);
  count = count.clamp(std::nullopt, double(most));
  if (!givesScores)
    return {indices, count};
  Tensor kept = getRealValues(scores.apply<lw::GatherOp>(indices, 0));
  return {indices,
          n.iota(count.element(), most)
              .compare(lw::Predicate::Lt, count)
              .select(kept, kept.scalar(0)),
          count};
}

std::vector<Rule> getSelectionRules() {
  using enum schema::Opcode;
  using enum Role;
  // clang-format off
  return {
    {TOPK_V2, convertTopK, Numeric, {Stored, Shape}},
    {WHERE, convertWhere, AnyType, {Data}, {}, "the result has a [count](c-interface.md#counts)"},
    {NON_MAX_SUPPRESSION_V4, convertSuppression, F32, {Data, Data, Shape, Data, Data}, {}, "a box without area is kept once, where LiteRT repeats it"},
    {NON_MAX_SUPPRESSION_V5, convertSuppression, F32, {Data, Data, Shape, Data, Data, Data}, {}, "the same, and a sigma of 0"},
  };
  // clang-format on
}

} // namespace lanewise::tflite
