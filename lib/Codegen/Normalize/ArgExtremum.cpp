//===- ArgExtremum.cpp - An extremum with its index, in two passes --------===//
//
// Each producer writes an argmax in its own way, as one reduction:
//
//   best, at = step(x[i], i, best, at)       for each i in order
//
// Where `step` only compares and selects, trying it on each order of its
// operands shows what it does. It then becomes:
//
//   m = max of x[i];  p = min of the i with x[i] == m
//   best, at = step(m, p, best, at)
//
// Producers disagree about NaN, so a tensor that holds one takes the steps in
// order after all.
//
//===----------------------------------------------------------------------===//

#include "Extrema.h"

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using lwk::Combiner;

namespace {

/// What a value of the body holds in one trial. A key or an index is -1, 0 or 1
/// as it is below, equal to or above its accumulator.
struct Sample {
  enum Kind : uint8_t { Unknown, Key, Index, Boolean } kind = Unknown;
  int order = 0;
  bool operator==(const Sample &) const = default;
};

struct ArgExtremum {
  static std::optional<ArgExtremum> match(linalg::LinalgOp op, unsigned key);

  /// The key and the index that a step yields.
  std::pair<Sample, Sample> tryStep(int keyOrder, int indexOrder);
  bool findCombiners();

  linalg::LinalgOp op;
  /// Which results are the key and the index, and what a step offers for each.
  unsigned key, index;
  Value newKey, newIndex;
  bool hasUnsignedKeys = false;
  Combiner keyCombiner = Combiner::Max, indexCombiner = Combiner::Min;
};

} // namespace

static Sample compare(Operation *op, Sample a, Sample b, bool isUnsigned) {
  if (auto floats = dyn_cast<arith::CmpFOp>(op))
    return {Sample::Boolean, arith::applyCmpPredicate(floats.getPredicate(),
                                                      APFloat(float(a.order)),
                                                      APFloat(float(b.order)))};
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = cast<arith::CmpIOp>(op).getPredicate();
  // A sample says nothing of the order with the other signedness.
  if (predicate != eq && predicate != ne && (predicate >= ult) != isUnsigned)
    return {};
  return {Sample::Boolean,
          arith::applyCmpPredicate(predicate, APInt(8, a.order + 1),
                                   APInt(8, b.order + 1))};
}

static Sample evaluate(Operation *op, ArrayRef<Sample> operands,
                       bool hasUnsignedKeys) {
  if (operands.size() < 2)
    return {};
  Sample a = operands.drop_back().back(), b = operands.back();
  if (a.kind != b.kind || a.kind == Sample::Unknown)
    return {};
  if (isa<arith::SelectOp>(op) && operands[0].kind == Sample::Boolean)
    return operands[0].order ? a : b;
  if (a.kind == Sample::Boolean)
    return isa<arith::AndIOp>(op)   ? Sample{a.kind, a.order & b.order}
           : isa<arith::OrIOp>(op)  ? Sample{a.kind, a.order | b.order}
           : isa<arith::XOrIOp>(op) ? Sample{a.kind, a.order ^ b.order}
                                    : Sample();
  bool isUnsigned = hasUnsignedKeys && a.kind == Sample::Key;
  if (isa<arith::CmpFOp, arith::CmpIOp>(op))
    return compare(op, a, b, isUnsigned);
  if (isUnsigned ? isa<arith::MaxUIOp>(op)
                 : isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp>(op))
    return {a.kind, std::max(a.order, b.order)};
  if (isUnsigned ? isa<arith::MinUIOp>(op)
                 : isa<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp>(op))
    return {a.kind, std::min(a.order, b.order)};
  return {};
}

std::pair<Sample, Sample> ArgExtremum::tryStep(int keyOrder, int indexOrder) {
  DenseMap<Value, Sample> samples = {
      {op.getRegionOutputArgs()[key], {Sample::Key, 0}},
      {op.getRegionOutputArgs()[index], {Sample::Index, 0}},
      {newKey, {Sample::Key, keyOrder}},
      {newIndex, {Sample::Index, indexOrder}}};
  auto lookUp = [&](Value value) -> Sample {
    if (APInt bit; value.getType().isInteger(1) &&
                   matchPattern(value, m_ConstantInt(&bit)))
      return {Sample::Boolean, bit.getBoolValue()};
    return samples.lookup(value);
  };
  Block &body = *op.getBlock();
  for (Operation &inner : body.without_terminator())
    if (inner.getNumResults() == 1)
      samples.try_emplace(
          inner.getResult(0),
          evaluate(&inner, llvm::map_to_vector(inner.getOperands(), lookUp),
                   hasUnsignedKeys));
  return {lookUp(body.back().getOperand(key)),
          lookUp(body.back().getOperand(index))};
}

/// Whether `value` counts the steps of the one reduction loop.
static bool countsSteps(linalg::LinalgOp op, Value value) {
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  auto loop = cast ? cast.getIn().getDefiningOp<linalg::IndexOp>() : nullptr;
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  if (!loop || loops.size() != 1 || loop.getDim() != loops[0])
    return false;
  unsigned bits = value.getType().getIntOrFloatBitWidth();
  int64_t extent = op.getStaticLoopRanges()[loops[0]];
  return bits == 64 ||
         (ShapedType::isStatic(extent) && llvm::isIntN(bits, extent));
}

bool ArgExtremum::findCombiners() {
  int wins = tryStep(1, 0).first.order == 1 ? 1 : -1;
  if (hasUnsignedKeys)
    keyCombiner = wins == 1 ? Combiner::UMax : Combiner::UMin;
  else
    keyCombiner = wins == 1 ? Combiner::Max : Combiner::Min;
  auto gives = [&](int keyOrder, int indexOrder, int best, int at) {
    return tryStep(keyOrder, indexOrder) ==
           std::pair(Sample{Sample::Key, best}, Sample{Sample::Index, at});
  };
  for (int order : {-1, 0, 1})
    if (!gives(wins, order, wins, order) || !gives(-wins, order, 0, 0))
      return false;

  // Of equal keys, it keeps the lower, the higher, the first or the last index.
  bool takesLower = gives(0, -1, 0, -1), takesHigher = gives(0, 1, 0, 1);
  indexCombiner = takesHigher ? Combiner::Max : Combiner::Min;
  return gives(0, 0, 0, 0) && (takesLower || gives(0, -1, 0, 0)) &&
         (takesHigher || gives(0, 1, 0, 0)) &&
         (takesLower != takesHigher || countsSteps(op, newIndex));
}

/// The values that the accumulators meet, but that do not depend on them.
static llvm::SetVector<Value> findTerms(linalg::LinalgOp op) {
  DenseSet<Value> carried(llvm::from_range, op.getRegionOutputArgs());
  llvm::SetVector<Value> terms;
  for (Operation &inner : op.getBlock()->without_terminator()) {
    auto isCarried = [&](Value value) { return carried.contains(value); };
    if (llvm::none_of(inner.getOperands(), isCarried))
      continue;
    carried.insert_range(inner.getResults());
    for (Value operand : inner.getOperands())
      if (!isCarried(operand) && !operand.getType().isInteger(1))
        terms.insert(operand);
  }
  return terms;
}

std::optional<ArgExtremum> ArgExtremum::match(linalg::LinalgOp op,
                                              unsigned key) {
  llvm::SetVector<Value> terms = findTerms(op);
  if (terms.size() != 2)
    return std::nullopt;
  for (unsigned first : {0, 1}) {
    Value newKey = terms[first], newIndex = terms[1 - first];
    if (!newKey.getType().isIntOrFloat() || !newIndex.getType().isInteger())
      continue;
    for (bool isUnsigned : {false, true})
      if (ArgExtremum found{op, key, 1 - key, newKey, newIndex, isUnsigned};
          (!isUnsigned || newKey.getType().isInteger()) &&
          found.findCombiners())
        return found;
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

namespace {
class TwoPasses {
public:
  TwoPasses(OpBuilder &builder, ArgExtremum found)
      : builder(builder), op(found.op), found(found), loc(op.getLoc()) {}

  Value findKeys();
  Value findsNaN(Value keys);
  Values finish(Value keys);

private:
  /// Copies the body's ops, as far as `values` has their operands.
  void copyOps(IRMapping &values);
  Value reduce(Combiner combiner, Value like,
               function_ref<Value(IRMapping &)> getTerm);
  Value getIdentity(Combiner combiner, Type type) {
    return arith::ConstantOp::create(builder, loc,
                                     lwk::getIdentity(combiner, type));
  }
  Value combine(Combiner combiner, Value a, Value b) {
    return builder
        .create(loc,
                builder.getStringAttr(
                    lwk::getCombiningOpName(combiner, a.getType())),
                {a, b}, a.getType())
        ->getResult(0);
  }

  OpBuilder &builder;
  linalg::LinalgOp op;
  ArgExtremum found;
  Location loc;
};
} // namespace

void TwoPasses::copyOps(IRMapping &values) {
  Block &body = *op.getBlock();
  auto isThere = [&](Value value) {
    return value.getParentBlock() != &body || values.contains(value);
  };
  // The last step is given its index, and has no reduction loop to ask for.
  bool isLastStep = values.contains(op.getRegionOutputArgs().front());
  for (Operation &inner : body.without_terminator())
    if (llvm::all_of(inner.getOperands(), isThere) &&
        !llvm::all_of(inner.getResults(), isThere) &&
        !(isLastStep && isa<linalg::IndexOp>(inner)))
      builder.clone(inner, values);
}

Value TwoPasses::reduce(Combiner combiner, Value like,
                        function_ref<Value(IRMapping &)> getTerm) {
  Value start =
      linalg::FillOp::create(
          builder, loc, getIdentity(combiner, getElementTypeOrSelf(like)), like)
          .getResult(0);
  return buildOverSameLoops(builder, op, start, found.key,
                            [&](ValueRange inputs, ValueRange old) {
                              IRMapping values;
                              values.map(op.getRegionInputArgs(), inputs);
                              copyOps(values);
                              return Values{
                                  combine(combiner, old[0], getTerm(values))};
                            })
      .getResult(0);
}

Value TwoPasses::findKeys() {
  return reduce(
      found.keyCombiner, op.getDpsInits()[found.key],
      [&](IRMapping &values) { return values.lookupOrDefault(found.newKey); });
}

/// An extremum is NaN if one of its terms is.
Value TwoPasses::findsNaN(Value keys) {
  Type byte = builder.getI8Type();
  Value start =
      tensor::SplatOp::create(builder, loc, getIdentity(Combiner::UMax, byte),
                              RankedTensorType::get({}, byte));
  int64_t rank = cast<RankedTensorType>(keys.getType()).getRank();
  auto any = linalg::ReduceOp::create(
      builder, loc, keys, start, llvm::to_vector(llvm::seq(rank)),
      [&](OpBuilder &, Location, ValueRange pair) {
        Value isNaN = arith::CmpFOp::create(
            builder, loc, arith::CmpFPredicate::UNO, pair[0], pair[0]);
        Value term = arith::ExtUIOp::create(builder, loc, byte, isNaN);
        linalg::YieldOp::create(builder, loc,
                                combine(Combiner::UMax, term, pair[1]));
      });
  return arith::TruncIOp::create(
      builder, loc, builder.getI1Type(),
      tensor::ExtractOp::create(builder, loc, any.getResult(0), ValueRange()));
}

Values TwoPasses::finish(Value keys) {
  AffineMap map = op.getIndexingMapMatchingResult(op->getOpResult(0));
  Value indices = reduce(
      found.indexCombiner, op.getDpsInits()[found.index],
      [&](IRMapping &values) {
        Values point;
        for (AffineExpr index : map.getResults())
          point.push_back(
              isa<AffineDimExpr>(index)
                  ? Value(linalg::IndexOp::create(
                        builder, loc, cast<AffineDimExpr>(index).getPosition()))
                  : arith::ConstantIndexOp::create(builder, loc, 0));
        Value best = tensor::ExtractOp::create(builder, loc, keys, point);
        Value key = values.lookupOrDefault(found.newKey);
        Value isBest =
            isa<FloatType>(key.getType())
                ? Value(arith::CmpFOp::create(
                      builder, loc, arith::CmpFPredicate::OEQ, key, best))
                : arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq,
                                        key, best);
        return arith::SelectOp::create(
            builder, loc, isBest, values.lookupOrDefault(found.newIndex),
            getIdentity(found.indexCombiner, found.newIndex.getType()));
      });

  AffineMap same = builder.getMultiDimIdentityMap(map.getNumResults());
  return buildPointwise(
      builder, loc, op.getDpsInits(), {same, same},
      [&](ValueRange point, ValueRange old) {
        IRMapping values;
        values.map(op.getRegionOutputArgs(), old);
        values.map(found.newKey,
                   tensor::ExtractOp::create(builder, loc, keys, point));
        values.map(found.newIndex,
                   tensor::ExtractOp::create(builder, loc, indices, point));
        copyOps(values);
        return llvm::map_to_vector(
            op.getBlock()->back().getOperands(),
            [&](Value value) { return values.lookup(value); });
      });
}

/// A start that is NaN decides the result in a way of its own.
static bool startsWithNumber(Value init) {
  auto fill = init.getDefiningOp<linalg::FillOp>();
  APFloat start(0.0);
  return matchPattern(fill ? fill.value() : init, m_ConstantFloat(&start)) &&
         !start.isNaN();
}

std::optional<Values>
lanewise::buildArgExtremum(OpBuilder &builder, linalg::LinalgOp op,
                           function_ref<Values()> buildInOrder) {
  if (op->getNumResults() != 2 ||
      !llvm::all_equal(
          ArrayRef<AffineMap>(op.getIndexingMapsArray()).take_back(2)))
    return std::nullopt;
  std::optional<ArgExtremum> found = ArgExtremum::match(op, 0);
  if (!found)
    found = ArgExtremum::match(op, 1);
  bool isFloat = found && isa<FloatType>(found->newKey.getType());
  if (!found || (isFloat && !startsWithNumber(op.getDpsInits()[found->key])))
    return std::nullopt;

  Location loc = op.getLoc();
  TwoPasses passes(builder, *found);
  Value keys = passes.findKeys();
  Value isUnusual = isFloat ? passes.findsNaN(keys)
                            : arith::ConstantIntOp::create(builder, loc, 0, 1);
  // Without a term there is no last step to take.
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  SmallVector<Range> ranges = op.createLoopRanges(builder, loc);
  for (unsigned loop : loops)
    isUnusual = builder.createOrFold<arith::OrIOp>(
        loc, isUnusual,
        builder.createOrFold<arith::CmpIOp>(
            loc, arith::CmpIPredicate::eq,
            getValueOrCreateConstantIndexOp(builder, loc, ranges[loop].size),
            arith::ConstantIndexOp::create(builder, loc, 0)));
  if (isZeroInteger(isUnusual))
    return passes.finish(keys);
  return Values(scf::IfOp::create(
                    builder, loc, isUnusual,
                    [&](OpBuilder &, Location) {
                      scf::YieldOp::create(builder, loc, buildInOrder());
                    },
                    [&](OpBuilder &, Location) {
                      scf::YieldOp::create(builder, loc, passes.finish(keys));
                    })
                    .getResults());
}
