//===- Suppression.cpp - Non-maximum suppression, as lw ops ---------------===//

#include "lanewise/Import/Formulas.h"

using namespace mlir;

namespace lanewise::lw {

Tensor getQuantizedSource(Tensor x) {
  auto op = x ? Value(x).getDefiningOp<DequantizeOp>() : nullptr;
  if (!op || !x.element().isF32() ||
      getQuantizedAxis(op.getInput().getType()) ||
      getStorageBits(op.getInput().getType()) > 16)
    return x;
  return {x.getBuilder(), op.getInput()};
}

Tensor getRealValues(Tensor x) {
  GraphBuilder &builder = x.getBuilder();
  return isQuantized(x.element())
             ? builder.make<DequantizeOp>(builder.getF32Type(), x)
             : x.cast(builder.getF32Type());
}

Suppression::Corners pickCorners(Tensor boxes, Tensor indices) {
  auto pick = [&](int64_t column) {
    return getRealValues(
        boxes.slice(1, column, 1).dropAxis(1).apply<GatherOp>(indices, 0));
  };
  Suppression::Corners given{pick(0), pick(1), pick(2), pick(3)};
  return {given[0].apply<MinOp>(given[2]), given[1].apply<MinOp>(given[3]),
          given[0].apply<MaxOp>(given[2]), given[1].apply<MaxOp>(given[3])};
}

/// Which scores pass the threshold. Quantized scores are compared as stored
/// integers if the threshold is a constant.
static Tensor findPassing(Tensor scores, Predicate passes, Tensor threshold) {
  Type type = scores.element();
  if (!threshold)
    return getRealValues(scores).isNaN().apply<NotOp>();
  std::optional<SmallVector<float>> known = threshold.getFloats();
  if (!known || !isQuantized(type))
    return getRealValues(scores).compare(passes, threshold);
  Tensor stored = scores.bitcast(getPlainType(type));
  int64_t most = getStorageMax(stored.element());
  for (int64_t value = getStorageMin(stored.element()); value <= most; ++value)
    if (float real = float(value - getZeroPoint(type)) * getScale(type);
        passes == Predicate::Ge ? real >= known->front()
                                : real > known->front())
      return stored.compare(Predicate::Ge, stored.scalar(double(value)));
  return stored.compare(Predicate::Gt, stored.scalar(double(most)));
}

static Tensor getArea(const Suppression::Corners &box) {
  return (box[2] - box[0]) * (box[3] - box[1]);
}

/// The intersection over the union, which is 0 if a box has no area.
static Tensor getOverlap(const Suppression::Corners &a,
                         const Suppression::Corners &b) {
  auto getShared = [&](size_t axis) {
    return (a[axis + 2].apply<MinOp>(b[axis + 2]) -
            a[axis].apply<MaxOp>(b[axis]))
        .clamp(0, std::nullopt);
  };
  Tensor shared = getShared(0) * getShared(1), first = getArea(a),
         second = getArea(b);
  return exceeds(first.apply<MinOp>(second), 0)
      .select(shared / (first + second - shared), shared.scalar(0));
}

static Tensor isAny(Tensor flags) {
  return flags.reduce(ReduceKind::Max, 0).reshape({});
}

/// Each turn keeps the best box that is left, and drops those that overlap it.
Suppression::Kept Suppression::applyAmong(Tensor mask, Tensor allKeys,
                                          Decoder decode) const {
  GraphBuilder &builder = mask.getBuilder();
  Type word = builder.getI32Type();
  Tensor zero = builder.integers({}, word, 0), passed = findTrue(mask);
  // The ops in the loop need at least one element. If no box passes, add a
  // dummy that is not alive.
  Size count = passed.count();
  Tensor candidates = passed.padBy({0, maximum(count, 1) - count});
  Tensor numbers = builder.iota(word, candidates.count());
  Tensor alive = numbers.compare(
      Predicate::Lt, builder.fromSizes(word, count, /*isList=*/false));
  Tensor keys = allKeys.apply<GatherOp>(candidates, 0);
  Corners boxes = decode(candidates);

  Tensors results = builder.repeat(
      limit, {isAny(alive), alive, zero.broadcastTo(limit), zero},
      [&](Value turn, Tensors carried) {
        Tensor best = findBest(keys, carried[1]);
        Corners kept = boxes;
        for (Tensor &edge : kept)
          edge = edge.apply<GatherOp>(best, 0);
        Tensor isDropped =
            getOverlap(kept, boxes)
                .compare(suppresses, overlapThreshold)
                .apply<OrOp>(numbers.compare(Predicate::Eq, best));
        Tensor left = carried[1].apply<AndOp>(isDropped.apply<NotOp>());
        return Tensors{
            isAny(left), left,
            carried[2].update(0, turn, candidates.apply<GatherOp>(best, 0)),
            carried[3] + 1};
      },
      /*isConditional=*/true);
  if (builder.hasFailed())
    return {{builder, nullptr}, {builder, nullptr}};
  return {results[2], results[3]};
}

/// Many detectors have a threshold that every box passes. But the best boxes
/// alone usually fill the limit, and then the others change nothing. So first
/// try only the boxes that reach a bar: the scores are dealt into groups, and
/// the bar is the lowest of the groups' maxima. If too few of those are kept, a
/// second turn tries all boxes.
Suppression::Kept Suppression::apply(Tensor scores, Decoder decode) const {
  constexpr int64_t groupsPerKept = 4, leastGroupSize = 16;
  GraphBuilder &builder = scores.getBuilder();
  Tensor zero = builder.integers({}, builder.getI32Type(), 0);
  if (scores.count() == 0)
    return {zero.broadcastTo(limit), zero};
  Tensor mask = findPassing(scores, passes, scoreThreshold),
         keys = scores.bitcast(getPlainType(scores.element()));
  int64_t groups = groupsPerKept * limit.getConstant().value_or(0) + 1,
          size = scores.count().getConstant().value_or(0) / groups;
  if (!limit.getConstant() || size < leastGroupSize)
    return applyAmong(mask, keys, decode);

  Tensor bar = keys.slice(0, 0, size * groups)
                   .reshape({size, groups})
                   .reduce(ReduceKind::Max, 0)
                   .reduce(ReduceKind::Min, 1)
                   .reshape({});
  Tensor isHigh = keys.compare(Predicate::Ge, bar);
  Tensor hasOthers = isAny(mask.apply<AndOp>(isHigh.apply<NotOp>()));
  Tensors results = builder.repeat(
      Size(2),
      {builder.integers({}, mask.element(), 1), zero.broadcastTo(limit), zero},
      [&](Value turn, const Tensors &) {
        Tensor isRetry = exceeds(builder.fromIndex(turn), 0);
        auto [indices, count] = applyAmong(
            mask.apply<AndOp>(isHigh.apply<OrOp>(isRetry)), keys, decode);
        Tensor hasRoom = count.compare(
            Predicate::Lt, count.scalar(double(*limit.getConstant())));
        return Tensors{hasRoom.apply<AndOp>(hasOthers), indices, count};
      },
      /*isConditional=*/true);
  if (builder.hasFailed())
    return {{builder, nullptr}, {builder, nullptr}};
  return {results[1], results[2]};
}

} // namespace lanewise::lw
