//===- Ranges.cpp - The values that a body's integers can take ------------===//

#include "Ranges.h"

#include "Cone.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"

using namespace mlir;
using namespace lanewise;

/// The range of `values`, which are signed numbers of any width, or all of
/// `width` bits if one does not fit.
static ConstantIntRanges spanOf(ArrayRef<APInt> values, unsigned width) {
  auto less = [](const APInt &a, const APInt &b) { return a.slt(b); };
  APInt low = *llvm::min_element(values, less),
        high = *llvm::max_element(values, less);
  if (!low.isSignedIntN(width) || !high.isSignedIntN(width))
    return ConstantIntRanges::maxRange(width);
  return ConstantIntRanges::fromSigned(low.sextOrTrunc(width),
                                       high.sextOrTrunc(width));
}

static ConstantIntRanges spanOf(Interval range, unsigned width) {
  return spanOf({APInt(64, range.low, true), APInt(64, range.high, true)},
                width);
}

static ConstantIntRanges spanOf(const Column &values, unsigned width) {
  auto [low, high] = std::ranges::minmax(values);
  return spanOf(Interval{low, high}, width);
}

Interval Ranges::get(Value value) {
  ConstantIntRanges range = lookup(value);
  return {range.smin().getSExtValue(), range.smax().getSExtValue()};
}

void Ranges::assume(Value value, Interval range) {
  known.insert_or_assign(value, spanOf(range, getLaneWidth(value)));
}

ConstantIntRanges Ranges::lookup(Value value) {
  if (auto entry = known.find(value); entry != known.end())
    return entry->second;
  ConstantIntRanges range = infer(value);
  known.try_emplace(value, range);
  return range;
}

/// Whether `op` is monotone in each operand while the others stay as they are,
/// so that its extremes are at the corners of their ranges.
static bool isMonotoneInEach(Operation *op) {
  if (isa<lwk::RescaleOp>(op))
    return getLaneWidth(op->getResult(0)) == 32;
  return isa<lwk::MulHighOp, lwk::ShiftRoundOp, lwk::ShiftSatOp,
             lwk::DivRoundOp, lwk::NarrowOp, lwk::AddSatOp, lwk::SubSatOp>(
             op) &&
         !op->getInherentAttr("isUnsigned").value_or(nullptr);
}

ConstantIntRanges Ranges::infer(Value value) {
  unsigned width = getLaneWidth(value);
  ConstantIntRanges range = ConstantIntRanges::maxRange(width);
  Operation *op = value.getDefiningOp();
  if (!op || !value.getType().isSignlessInteger())
    return range;

  if (auto load = dyn_cast<lwk::LoadOp>(op)) {
    std::optional<Channels> channels = Channels::of(load);
    return channels ? spanOf(channels->read(load), width) : range;
  }
  if (auto reduce = dyn_cast<lwk::ReduceOp>(op)) {
    if (reduce.getCombiner() == lwk::Combiner::Mul || reduce.isOpen() ||
        llvm::is_contained(reduce.getExtents(), 0))
      return range;
    ConstantIntRanges term =
        lookup(reduce.getBody()->getTerminator()->getOperand(
            cast<OpResult>(value).getResultNumber()));
    if (reduce.getCombiner() != lwk::Combiner::Add)
      return term;
    APInt count(128, llvm::product_of(reduce.getExtents()));
    return spanOf(
        {term.smin().sext(128) * count, term.smax().sext(128) * count}, width);
  }
  if (auto table = dyn_cast<lwk::LookupOp>(op)) {
    Column entries = toColumn(cast<DenseElementsAttr>(table.getTable()));
    if (lookup(table.getIndex()).umax().uge(entries.size()))
      entries.push_back(0);
    return spanOf(entries, width);
  }
  if (auto dot = dyn_cast<lwk::Dot4Op>(op);
      dot && dot.getSigns() == lwk::ByteSigns::Signed)
    return spanOf(get(dot.getAccumulator()) + int8Range * INT8_MIN * 4, width);

  if (isMonotoneInEach(op)) {
    SmallVector<APInt> corners;
    for (unsigned corner = 0; corner < 1U << op->getNumOperands(); ++corner) {
      SmallVector<Attribute> operands;
      for (auto [number, operand] : llvm::enumerate(op->getOperands())) {
        Interval limits = get(operand);
        operands.push_back(
            IntegerAttr::get(operand.getType(),
                             corner >> number & 1 ? limits.high : limits.low));
      }
      SmallVector<OpFoldResult> folded;
      if (failed(op->fold(operands, folded)) || folded.empty())
        return range;
      // If one of these ops folds to an operand, it is the first.
      Attribute result =
          isa<Value>(folded[0]) ? operands[0] : cast<Attribute>(folded[0]);
      corners.push_back(cast<IntegerAttr>(result).getValue());
    }
    return spanOf(corners, width);
  }

  auto inference = dyn_cast<InferIntRangeInterface>(op);
  if (!inference ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    return range;
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return IntegerValueRange(lookup(operand));
  });
  inference.inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &inferred) {
        if (result == value && !inferred.isUninitialized())
          range = inferred.getValue();
      });
  return range;
}
