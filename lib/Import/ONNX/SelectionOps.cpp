//===- SelectionOps.cpp - ONNX's ops that pick elements by value ----------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

Tensor topK(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis", -1), x.rank());
  Sizes count = n.getSizes(n.opset() < 10 ? "k" : "K");
  if (n.hasFailed() || count.size() != 1)
    return n.fail("needs one number for 'K'");
  Tensor indices = findTop(x, axis, count.front(), n.getInt("largest", 1));
  return n.giveAll(
      {pickElements(x, axis, indices), indices.cast(n.getI64Type())});
}

Tensor nonZero(NodeBuilder &n) { return findTrueCoordinates(n.input(0), 0); }

Tensor compress(NodeBuilder &n) {
  Tensor x = n.input(0), condition = n.input(1);
  if (!n.has("axis"))
    x = x.reshapeTo(x.count());
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  if (condition.rank() != 1)
    return n.fail("needs a 'condition' of rank 1");
  // What lies beyond the end of either is not picked.
  Size length = minimum(condition.extent(0), x.extent(axis));
  return x.apply<lw::GatherOp>(findTrue(condition.crop(0, {0, length})), axis);
}

/// The rows of `boxes` at `indices`, which hold a centre and two sides.
lw::Suppression::Corners pickCentred(Tensor boxes, Tensor indices) {
  Tensor rows = getRealValues(boxes.apply<lw::GatherOp>(indices, 0));
  auto get = [&](int64_t column) {
    return rows.slice(1, column, 1).dropAxis(1);
  };
  return {get(0) - get(2) / 2, get(1) - get(3) / 2, get(0) + get(2) / 2,
          get(1) + get(3) / 2};
}

/// Loops over each class of each image, and appends the kept boxes to one list.
Tensor suppress(NodeBuilder &n) {
  Tensor boxes = getQuantizedSource(n.input(0)),
         scores = getQuantizedSource(n.input(1));
  if (boxes.rank() != 3 || scores.rank() != 3 ||
      !n.requireEqual(boxes.extent(2), 4) ||
      !n.requireEqual(boxes.extent(0), scores.extent(0)) ||
      !n.requireEqual(boxes.extent(1), scores.extent(2)))
    return n.fail(
        "needs boxes of shape [images, count, 4], and scores of shape "
        "[images, classes, count]");
  Type wide = n.getI64Type();
  int64_t most =
      std::min(n.getInt("max_output_boxes_per_class", 0), lw::kMaxElements);
  Size lists = scores.extent(0) * scores.extent(1), count = scores.extent(2);
  if (most <= 0 || lists == 0 || count == 0)
    return n.integers({0, 3}, wide, {});
  Size found = lists * minimum(count, most);
  // If the number of boxes may be 0, add one whose score, NaN, passes no
  // threshold.
  if (Size missing = n.simplify(maximum(count, 1) - count); missing != 0) {
    scores = getRealValues(scores);
    scores = scores.padBy({0, 0, 0, 0, 0, missing}, lw::PadMode::Constant,
                          scores.scalar(NAN));
    boxes = boxes.padBy({0, 0, 0, 0, missing, 0});
    count = count + missing;
  }

  auto getThreshold = [&](size_t input) {
    return n.input(input) ? n.input(input).reshape({}).cast(n.getF32Type())
                          : Tensor();
  };
  lw::Suppression suppression{minimum(count, most), getThreshold(3),
                              getThreshold(4)};
  if (!suppression.overlapThreshold)
    suppression.overlapThreshold = n.numbers({}, n.getF32Type(), 0);
  Tensor zero = n.integers({}, wide, 0),
         classes = n.fromSizes(wide, scores.extent(1), /*isList=*/false);
  scores = scores.reshapeTo({lists, count});
  Size bound = lists * suppression.limit;
  Tensors results = n.repeat(
      lists, {zero.broadcastTo({bound, 3}), zero},
      [&](Value turn, Tensors carried) {
        Tensor list = n.fromIndex(turn), image = list / classes;
        Tensor own = boxes.at(0, image.toIndex());
        auto [indices, kept] =
            suppression.apply(scores.at(0, turn), [&](Tensor passed) {
              return (n.getInt("center_point_box", 0)
                          ? pickCentred
                          : lw::pickCorners)(own, passed);
            });
        Tensor rows = n.make<lw::StackOp>(
            wide,
            ValueRange{image.broadcastTo(suppression.limit),
                       (list - image * classes).broadcastTo(suppression.limit),
                       indices.cast(wide)},
            1);
        return Tensors{carried[0].apply<lw::DynamicUpdateOp>(
                           rows, ValueRange{carried[1].toIndex(), n.index(0)}),
                       carried[1] + kept.cast(wide)};
      });
  if (n.hasFailed())
    return n.abandon();
  return results[0].crop(0, {0, n.takeCount(results[1], found)});
}

constexpr StringLiteral kCounted =
    "the result has a [count](c-interface.md#counts)";

constexpr Operator kOperators[] = {
    {"Compress", compress, kPlain, "input condition", "axis", kCounted, 9},
    {"NonMaxSuppression", suppress, Float,
     "boxes scores max_output_boxes_per_class!? iou_threshold? "
     "score_threshold?",
     "center_point_box", kCounted, 10},
    {"NonZero", nonZero, kPlain, "X", "", kCounted, 9},
    {"TopK", topK, kNumber, "X", "axis k", "", 1},
    {"TopK", topK, kNumber, "X K!", "axis largest sorted",
     "the result is always sorted", 10},
};

} // namespace

ArrayRef<Operator> getSelectionOperators() { return kOperators; }

} // namespace lanewise::onnx
