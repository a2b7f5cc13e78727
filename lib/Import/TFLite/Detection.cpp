//===- Detection.cpp - The op that ends an SSD detector -------------------===//

#include "Node.h"

#include "lanewise/Limits.h"

#include <flatbuffers/flexbuffers.h>

#include <cmath>

using namespace mlir;

namespace lanewise::tflite {
namespace {

class Detector {
public:
  Detector(Node &n, const flexbuffers::Map &options);

  Tensors build();

private:
  /// The detections, with one entry for each slot of the outputs.
  struct Detections {
    Tensor anchors, classes, scores, isUsed, count;
  };

  lw::Suppression::Corners decode(Tensor indices) const;
  lw::Suppression::Kept suppress(Tensor list, int64_t limit) const;
  Tensor markUsed(Tensor count, int64_t places) const;
  Detections suppressTogether() const;
  Detections suppressByClass() const;

  Node &n;
  const flexbuffers::Map &options;
  int64_t most, classesEach, classes, mostOfClass;
  /// A row for each anchor. These may be quantized.
  Tensor encodings, scores, anchors;
};

} // namespace

Detector::Detector(Node &n, const flexbuffers::Map &options)
    : n(n), options(options), most(options["max_detections"].AsInt32()),
      classesEach(options["max_classes_per_detection"].AsInt32()),
      classes(options["num_classes"].AsInt32()),
      mostOfClass(options["detections_per_class"].IsNull()
                      ? 100
                      : options["detections_per_class"].AsInt32()),
      encodings(getQuantizedSource(n.inputs[0])),
      scores(getQuantizedSource(n.inputs[1])),
      anchors(getQuantizedSource(n.inputs[2])) {}

/// Top, left, bottom and right.
lw::Suppression::Corners Detector::decode(Tensor indices) const {
  auto pick = [&](Tensor rows, int64_t column) {
    return getRealValues(
        rows.slice(1, column, 1).dropAxis(1).apply<lw::GatherOp>(indices, 0));
  };
  lw::Suppression::Corners corners;
  for (int64_t axis : {0, 1}) {
    Tensor side = pick(anchors, axis + 2);
    Tensor centre = pick(encodings, axis) /
                        options[axis ? "x_scale" : "y_scale"].AsFloat() * side +
                    pick(anchors, axis);
    Tensor half = (pick(encodings, axis + 2) /
                   options[axis ? "w_scale" : "h_scale"].AsFloat())
                      .apply<lw::ExpOp>() *
                  0.5 * side;
    corners[axis] = centre - half;
    corners[axis + 2] = centre + half;
  }
  return corners;
}

lw::Suppression::Kept Detector::suppress(Tensor list, int64_t limit) const {
  auto getThreshold = [&](const char *name) {
    return n.numbers({}, n.getF32Type(), options[name].AsFloat());
  };
  return lw::Suppression{limit, getThreshold("nms_iou_threshold"),
                         getThreshold("nms_score_threshold"), lw::Predicate::Ge}
      .apply(list, [&](Tensor indices) { return decode(indices); });
}

Tensor Detector::markUsed(Tensor count, int64_t places) const {
  return n.iota(count.element(), places).compare(lw::Predicate::Lt, count);
}

/// Suppresses all classes at once, by each anchor's best score. Each anchor
/// that is kept then lists its best classes.
Detector::Detections Detector::suppressTogether() const {
  auto [kept, count] =
      suppress(scores.reduce(lw::ReduceKind::Max, 1).dropAxis(1), most);
  int64_t listed = std::min(classesEach, classes);
  Tensor rows = scores.apply<lw::GatherOp>(kept, 0),
         best = findTop(rows, 1, listed);
  auto spread = [&](Tensor x) {
    return x.broadcast({most, listed})
        .padBy({0, 0, 0, classesEach - listed})
        .reshape(most * classesEach);
  };
  return {spread(kept.addAxis(1)), spread(best),
          spread(getRealValues(pickElements(rows, 1, best))),
          spread(markUsed(count, most).addAxis(1)), count};
}

/// Each class is suppressed alone, and the best of all that are left win.
Detector::Detections Detector::suppressByClass() const {
  int64_t each = std::min(mostOfClass, most);
  Tensor lists = scores.transpose({1, 0});
  Tensors found = n.repeat(Size(classes), {}, [&](Value turn, const Tensors &) {
    Tensor list = lists.at(0, turn);
    auto [kept, count] = suppress(list, each);
    Tensor own = getRealValues(list.apply<lw::GatherOp>(kept, 0));
    return Tensors{
        kept, markUsed(count, each).select(own, own.scalar(-HUGE_VAL)), count};
  });
  if (n.hasFailed())
    return {};
  int64_t places = most * classesEach, ranked = std::min(most, classes * each);
  Tensor all = found[1].reshape(classes * each);
  Tensor best = findTop(all, 0, ranked).padBy({0, places - ranked});
  Tensor count =
      found[2].reduce(lw::ReduceKind::Sum, 0).clamp(std::nullopt, double(most));
  return {found[0].reshape(classes * each).apply<lw::GatherOp>(best, 0),
          best / double(each), all.apply<lw::GatherOp>(best, 0),
          markUsed(count, places), count};
}

Tensors Detector::build() {
  bool isByClass = options["use_regular_nms"].AsBool();
  if (encodings.rank() != 3 || scores.rank() != 3 || anchors.rank() != 2 ||
      encodings.dim(0) != 1 || scores.dim(0) != 1 || encodings.dim(2) < 4 ||
      anchors.dim(1) != 4 || scores.dim(1) != encodings.dim(1) ||
      anchors.dim(0) < encodings.dim(1) || encodings.dim(1) == 0)
    return {n.fail("it needs one image's boxes and scores, and an anchor for "
                   "each box")};
  // The first class may be the background.
  int64_t first = scores.dim(2) - classes;
  if (classes < 1 || (first != 0 && first != 1))
    return {n.fail("its num_classes is " + Twine(classes) + ", but there are " +
                   Twine(scores.dim(2)) + " scores for each box")};
  if (most < 1 || classesEach < 1 || (isByClass && mostOfClass < 1))
    return {n.fail("its limits on detections and classes must be positive")};
  if (most * classesEach > lw::kMaxExpandedElements)
    return {n.fail("its outputs have too many places")};
  encodings = encodings.dropAxis(0);
  scores = scores.dropAxis(0).slice(1, first, classes);

  Detections found = isByClass ? suppressByClass() : suppressTogether();
  if (n.hasFailed())
    return {n.abandon()};
  Type real = n.getF32Type();
  auto finish = [&](Tensor x) {
    return found.isUsed.select(x.cast(real), n.numbers({}, real, 0)).addAxis(0);
  };
  auto edges =
      llvm::map_to_vector(decode(found.anchors),
                          [&](Tensor edge) -> Value { return finish(edge); });
  return {n.make<lw::StackOp>(real, edges, 2), finish(found.classes),
          finish(found.scores), found.count.cast(real).reshape(1)};
}

Tensors convertDetection(Node &n) {
  // A copy, since the options need not be aligned.
  StringRef given = n.file.getCustomOptions(n.number);
  std::vector<uint8_t> bytes(given.begin(), given.end());
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size()) ||
      !flexbuffers::GetRoot(bytes).IsMap())
    return {n.fail("its options are damaged")};
  if (n.inputs.size() != 3 || n.outputCount() != 4 ||
      !llvm::all_of(n.inputs, [](Tensor input) {
        return input && (lw::isFloat(input.element()) ||
                         lw::isQuantized(input.element()));
      }))
    return {
        n.fail("it needs three float or quantized inputs, and four outputs")};
  flexbuffers::Map options = flexbuffers::GetRoot(bytes).AsMap();
  return Detector(n, options).build();
}

} // namespace lanewise::tflite
