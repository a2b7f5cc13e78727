//===- Gathers.cpp - Reads that stay inside their tensors -----------------===//
//
// torch-mlir asserts that an index from the data is in range, and IREE leaves
// it unchecked. Generated code cannot stop half way, so
//
//   cf.assert %inRange;  tensor.extract %table[%row]
//
// becomes a read that is safe for any data, as `lw.gather` is:
//
//   tensor.extract %table[max(min(%row, rows - 1), 0)]
//
// A slice whose offset comes from the data is clamped in the same way.
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "lanewise/Dialect/Kernel/Hints.h"
#include "lanewise/Support/SizeValues.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

using namespace mlir;
using namespace lanewise;

namespace {
/// The values that the integers of a body can have, whatever the data.
class Ranges {
public:
  /// Must see each op after those that give its operands.
  void infer(Operation *op);
  bool liesInside(Value index, int64_t size) const;

private:
  IntegerValueRange get(Value value) const;

  DenseMap<Value, IntegerValueRange> known;
};
} // namespace

IntegerValueRange Ranges::get(Value value) const {
  if (APInt number; matchPattern(value, m_ConstantInt(&number)))
    return ConstantIntRanges::constant(number);
  auto found = known.find(value);
  return found != known.end() ? found->second
                              : IntegerValueRange::getMaxRange(value);
}

void Ranges::infer(Operation *op) {
  // For other ops, upstream assumes that nothing overflows or divides by zero.
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (!isa<arith::AddIOp, arith::AndIOp, arith::ExtSIOp, arith::ExtUIOp,
           arith::IndexCastOp, arith::IndexCastUIOp, arith::MaxSIOp,
           arith::MaxUIOp, arith::MinSIOp, arith::MinUIOp, arith::SubIOp>(op) ||
      (flags && (flags.hasNoSignedWrap() || flags.hasNoUnsignedWrap())))
    return;
  auto inference = cast<InferIntRangeInterface>(op);
  inference.inferResultRangesFromOptional(
      llvm::map_to_vector(op->getOperands(), [&](Value v) { return get(v); }),
      [&](Value result, const IntegerValueRange &range) {
        known[result] = range;
      });
}

bool Ranges::liesInside(Value index, int64_t size) const {
  IntegerValueRange range = get(index);
  return ShapedType::isStatic(size) && !range.isUninitialized() &&
         range.getValue().umax().ult(size);
}

/// Whether `index` follows from more than constants, sizes and loop counters.
static bool comesFromData(Value index) {
  llvm::SetVector<Value> sources;
  sources.insert(index);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op ? !scf::getForInductionVarOwner(sources[i])
            : isa<tensor::ExtractOp>(op) || op->getNumRegions() > 0)
      return true;
    if (op && !isa<tensor::DimOp>(op) && !op->hasAttr(countAttrName))
      sources.insert_range(op->getOperands());
  }
  return false;
}

static Value clamp(ImplicitLocOpBuilder &builder, Value index, Value last) {
  Value limited = arith::MinSIOp::create(builder, index, last);
  return arith::MaxSIOp::create(builder, limited,
                                arith::ConstantIndexOp::create(builder, 0));
}

/// Makes it a condition that `size` is not 0, unless `op` has no point.
static void requireElement(ImplicitLocOpBuilder &builder, linalg::LinalgOp op,
                           Value size) {
  Value least = arith::ConstantIndexOp::create(builder, 1);
  for (Range loop : op.createLoopRanges(builder, op.getLoc()))
    least = builder.createOrFold<arith::MinSIOp>(
        getValueOrCreateConstantIndexOp(builder, op.getLoc(), loop.size),
        least);
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, size, least),
      "a gather has elements to pick");
}

void lanewise::clampIndex(tensor::ExtractOp extract, unsigned axis) {
  auto op = extract->getParentOfType<linalg::LinalgOp>();
  // A body cannot ask for a size.
  ImplicitLocOpBuilder builder(extract.getLoc(), op);
  Value size = builder.createOrFold<tensor::DimOp>(extract.getTensor(), axis);
  if (!getConstantIntValue(size))
    requireElement(builder, op, size);
  Value last = builder.createOrFold<arith::SubIOp>(
      size, arith::ConstantIndexOp::create(builder, 1));
  builder.setInsertionPoint(extract);
  OpOperand &index = extract.getIndicesMutable()[axis];
  index.set(clamp(builder, index.get(), last));
}

static void clampReads(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  Ranges ranges;
  for (Operation &inner : body) {
    ranges.infer(&inner);
    auto extract = dyn_cast<tensor::ExtractOp>(inner);
    if (!extract || extract.getTensor().getParentBlock() == &body ||
        lwk::isMarkedInBounds(extract))
      continue;
    lwk::markInBounds(extract);
    for (auto [axis, size] :
         llvm::enumerate(extract.getTensor().getType().getShape()))
      if (Value index = extract.getIndices()[axis];
          !ranges.liesInside(index, size) && comesFromData(index))
        clampIndex(extract, axis);
  }
}

/// Moves the slice of `whole` back inside it, as `lw.dynamic_slice` does.
template <typename Slice>
static void clampOffsets(Slice slice, Value whole) {
  if (llvm::none_of(slice.getOffsets(), comesFromData) ||
      lwk::isMarkedInBounds(slice))
    return;
  lwk::markInBounds(slice);
  ImplicitLocOpBuilder builder(slice.getLoc(), slice);
  auto offset = slice.getOffsetsMutable().begin();
  for (auto [axis, size, stride] :
       llvm::enumerate(slice.getMixedSizes(), slice.getMixedStrides())) {
    if (!slice.isDynamicOffset(axis))
      continue;
    OpOperand &own = *offset++;
    if (!comesFromData(own.get()))
      continue;
    AffineExpr extent, count, step;
    bindSymbols(builder.getContext(), extent, count, step);
    OpFoldResult last = affine::makeComposedFoldedAffineApply(
        builder, slice.getLoc(), extent - 1 - (count - 1) * step,
        {tensor::getMixedSize(builder, slice.getLoc(), whole, axis), size,
         stride});
    own.set(
        clamp(builder, own.get(),
              getValueOrCreateConstantIndexOp(builder, slice.getLoc(), last)));
  }
}

void lanewise::dropBodyAssertions(func::FuncOp function) {
  function.walk([](linalg::LinalgOp op) {
    Block &body = *op.getBlock();
    bool hadAssertion = false;
    body.walk([&](cf::AssertOp assertion) {
      assertion.erase();
      hadAssertion = true;
    });
    for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
      if (hadAssertion && isOpTriviallyDead(&inner))
        inner.erase();
  });
}

void lanewise::clampIndicesFromData(func::FuncOp function) {
  function.walk(clampReads);
  function.walk([](tensor::ExtractSliceOp slice) {
    clampOffsets(slice, slice.getSource());
  });
  function.walk([](tensor::InsertSliceOp slice) {
    clampOffsets(slice, slice.getDest());
  });
}
