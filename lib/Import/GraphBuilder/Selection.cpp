//===- Selection.cpp - Finding and ranking elements, as lw ops ------------===//

#include "lanewise/Import/Formulas.h"

#include <cmath>

using namespace mlir;

namespace lanewise::lw {

/// Indices are `i32`, and `bisect` probes up to twice as far as the length.
static constexpr int64_t maxLength = 1 << 30;

static Tensor toWord(GraphBuilder &builder, const Size &size) {
  return builder.fromSizes(builder.getI32Type(), size, /*isList=*/false);
}

/// Splits the last axis into at least one run of `length`, and pads the last
/// run with zeros.
static Tensor cutIntoRuns(Tensor x, int64_t length) {
  Sizes sizes = x.sizes(), pads(2 * sizes.size(), 0);
  Size runs = maximum(ceilDivide(sizes.back(), length), 1);
  pads.back() = runs * length - sizes.back();
  sizes.back() = runs;
  sizes.push_back(length);
  return x.padBy(pads).reshapeTo(sizes);
}

//===----------------------------------------------------------------------===//
// The true elements
//===----------------------------------------------------------------------===//

/// The running sums of a list of `i8`, as `i32`. Padding at the end repeats the
/// total. Within each run, the sums are a product with a triangular matrix of
/// ones, which needs no loop.
static Tensor sumUp(Tensor bytes) {
  constexpr int64_t run = 32;
  GraphBuilder &builder = bytes.getBuilder();
  Shape triangle;
  for (int64_t cell : llvm::seq(run * run))
    triangle.push_back(cell / run <= cell % run);
  Tensor sums = builder.make<MatMulOp>(
      builder.getI32Type(), cutIntoRuns(bytes, run),
      builder.integers({run, run}, bytes.element(), triangle), Value());
  sums = sums + cumulate(sums.slice(1, run - 1, 1), 0, std::plus<Tensor>(), 0,
                         /*isExclusive=*/true, /*isReversed=*/false);
  return sums.reshapeTo(sums.count());
}

/// For each of `ranks`, how many of the sorted `totals` are at most that rank.
static Tensor bisect(Tensor totals, Tensor ranks) {
  GraphBuilder &builder = totals.getBuilder();
  int64_t turns = llvm::Log2_64_Ceil(builder.getGraphSizes()
                                         ->getFacts()
                                         .findUpperBound(totals.count())
                                         .value_or(maxLength));
  Tensors found = builder.repeat(
      Size(turns),
      {ranks.scalar(0).broadcastTo(ranks.sizes()),
       ranks.scalar(std::ldexp(1, int(turns) - 1))},
      [&](Value, Tensors carried) {
        Tensor probe = carried[0] + carried[1];
        return Tensors{totals.apply<GatherOp>(probe - 1, 0)
                           .compare(Predicate::Le, ranks)
                           .select(probe, carried[0]),
                       carried[1].apply<ShiftRightOp>(probe.scalar(1))};
      });
  return builder.hasFailed() ? Tensor(builder, nullptr) : found[0];
}

/// A table with eight entries for each value of a byte: the positions of its
/// set bits, and then zeros.
static Tensor listSetBits(GraphBuilder &builder) {
  Shape places;
  for (int64_t byte : llvm::seq(256)) {
    for (int64_t bit : llvm::seq(8))
      if (byte >> bit & 1)
        places.push_back(bit);
    places.resize(8 * (byte + 1));
  }
  return builder.integers(std::ssize(places), builder.getI8Type(), places);
}

/// Packs the mask into bytes of eight flags, and takes the running sums of
/// their counts. Result `i` is found by a binary search of those sums for its
/// byte, and a table lookup within that byte. So a false element costs only a
/// share of a few vector instructions.
Tensor findTrue(Tensor mask) {
  GraphBuilder &builder = mask.getBuilder();
  if (builder.hasFailed())
    return mask;
  GraphSizes &sizes = *builder.getGraphSizes();
  if (Value known = sizes.getTrueIndices(mask, builder.getBlock()))
    return {builder, known};
  Type word = builder.getI32Type(), byte = builder.getI8Type();
  if (mask.count() == 0)
    return builder.integers(0, word, {});
  if (!builder.requireNonNegative(maxLength - mask.count()))
    return builder.fail("it takes at most 2^30 elements");
  Tensor flags =
      cutIntoRuns(mask.reshapeTo(mask.count()).cast(builder.getI1Type()), 8)
          .cast(byte);
  auto sumEach = [](Tensor runs) {
    return runs.reduce(ReduceKind::Sum, 1).dropAxis(1);
  };
  Tensor counts = sumEach(flags),
         bits = sumEach(
             flags * builder.integers(8, byte, {1, 2, 4, 8, 16, 32, 64, -128}));
  Tensor totals = sumUp(counts);
  Tensor ranks = builder.iota(
      word,
      builder.takeCount(totals.crop(0, {totals.count() - 1, 1}), mask.count()));

  Tensor runs = bisect(totals, ranks);
  auto pick = [&](Tensor list, Tensor at) {
    return list.apply<GatherOp>(at, 0).cast(word);
  };
  Tensor within = ranks - pick(totals, runs) + pick(counts, runs);
  Tensor own = pick(bits.bitcast(builder.getIntegerType(8, false)), runs);
  Tensor places = runs * 8 + pick(listSetBits(builder), own * 8 + within);
  sizes.getTrueIndices(mask, builder.getBlock()) = places;
  return places;
}

Tensor findTrueCoordinates(Tensor mask, int64_t axis) {
  GraphBuilder &builder = mask.getBuilder();
  Tensor rest = findTrue(mask);
  SmallVector<Value> coordinates;
  for (int64_t own = mask.rank() - 1; own > 0; --own) {
    Tensor size = toWord(builder, mask.extent(own)), outer = rest / size;
    coordinates.insert(coordinates.begin(), rest - outer * size);
    rest = outer;
  }
  coordinates.insert(coordinates.begin(), rest);
  return builder.make<StackOp>(rest.element(), coordinates, axis)
      .cast(builder.getI64Type());
}

//===----------------------------------------------------------------------===//
// The largest elements
//===----------------------------------------------------------------------===//

static Tensor findFirstLargest(Tensor x) {
  GraphBuilder &builder = x.getBuilder();
  return builder.make<ArgReduceOp>(builder.getI32Type(), Extremum::Max, x, -1);
}

/// For each row of `x`, the entry at that row's index.
static Tensor pickInRows(Tensor x, Tensor indices) {
  return x.apply<GatherOp>(indices, indices.rank(),
                           /*batch_dims=*/indices.rank());
}

Tensor findBest(Tensor keys, Tensor alive) {
  GraphBuilder &builder = keys.getBuilder();
  Tensor lowest =
      isFloat(keys.element())
          ? keys.scalar(-HUGE_VAL)
          : builder.integers({}, keys.element(), getStorageMin(keys.element()));
  Tensor best = findFirstLargest(alive.select(keys, lowest));
  // A key that is not alive can win only if all that are alive equal `lowest`.
  // The first of those is then the answer.
  return pickInRows(alive, best)
      .select(best, findFirstLargest(alive.cast(builder.getI8Type())));
}

/// Sort keys for `x`: plain values without NaN, of which the largest belongs
/// first.
static Tensor toKeys(Tensor x, bool isLargest) {
  if (isFloat(x.element())) {
    x = x.isNaN().select(x.scalar(HUGE_VAL), x);
    return isLargest ? x : x.apply<NegOp>();
  }
  x = x.bitcast(getPlainType(x.element()));
  return isLargest ? x : x.apply<NotOp>();
}

/// The indices of each row's `count` largest keys, by a tournament. Each row is
/// cut into groups, and the best remaining element of each group is kept. A
/// turn takes the best of those, and then searches only that group again.
static Tensor rankRows(Tensor keys, const Size &count) {
  constexpr int64_t leastGroup = 64;
  GraphBuilder &builder = keys.getBuilder();
  Type word = builder.getI32Type();
  int64_t length = keys.extent(1).getConstant().value_or(0), size = leastGroup;
  while (size * size < length)
    size *= 2;
  if (length > 0 && length < 2 * leastGroup)
    size = length;
  Tensor groups = cutIntoRuns(keys, size),
         end = toWord(builder, keys.extent(1));
  Tensor numbers = builder.iota(word, groups.extent(1)),
         offsets = builder.iota(word, size);

  // Gives each group's winner as three tensors: its key, its index, and whether
  // the group had any element left.
  auto play = [&](Tensor members, Tensor first, Tensor alive) {
    Tensor best = findBest(members, alive);
    return Tensors{pickInRows(members, best), first + best,
                   pickInRows(alive, best)};
  };
  Tensor starts = numbers * double(size);
  Tensors winners = play(groups, starts,
                         (starts.addAxis(1) + offsets)
                             .compare(Predicate::Lt, end)
                             .broadcastTo(groups.sizes()));
  Tensors results = builder.repeat(count, winners, [&](Value, Tensors old) {
    Tensor group = findBest(old[0], old[2]), first = group * double(size);
    Tensor key = pickInRows(old[0], group).addAxis(1),
           index = pickInRows(old[1], group);
    Tensor members = pickInRows(groups, group),
           places = first.addAxis(1) + offsets;
    Tensor isLeft = places.compare(Predicate::Gt, index.addAxis(1))
                        .select(members.compare(Predicate::Le, key),
                                members.compare(Predicate::Lt, key))
                        .apply<AndOp>(places.compare(Predicate::Lt, end));
    Tensor isChosen = numbers.compare(Predicate::Eq, group.addAxis(1));
    Tensors next = play(members, first, isLeft);
    for (auto [fresh, kept] : llvm::zip(next, old))
      fresh = isChosen.select(fresh.addAxis(1), kept);
    next.push_back(index);
    return next;
  });
  return builder.hasFailed() ? Tensor(builder, nullptr)
                             : results.back().transpose({1, 0});
}

Tensor findTop(Tensor x, int64_t axis, const Size &count, bool isLargest) {
  GraphBuilder &builder = x.getBuilder();
  if (!builder.requireNonNegative(count) ||
      !builder.requireNonNegative(x.extent(axis) - count))
    return builder.fail("cannot take " + builder.format(count) +
                        " elements from an axis of " +
                        builder.format(x.extent(axis)));
  if (!builder.requireNonNegative(maxLength - x.extent(axis)))
    return builder.fail("it takes an axis of at most 2^30 elements");
  Tensor keys = toKeys(x, isLargest).moveAxis(axis, x.rank() - 1);
  if (builder.hasFailed())
    return keys;
  Sizes sizes = keys.sizes();
  sizes.back() = count;
  Size rows = multiplyAll(ArrayRef(sizes).drop_back());
  Tensor indices;
  if (count == 0 || rows == 0)
    indices = toWord(builder, 0).broadcastTo(sizes);
  else if (count == 1)
    indices = findFirstLargest(keys);
  else
    indices =
        rankRows(keys.reshapeTo({rows, x.extent(axis)}), maximum(count, 1))
            .crop(1, {0, count});
  return indices.reshapeTo(sizes).moveAxis(x.rank() - 1, axis);
}

} // namespace lanewise::lw
