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
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "lanewise/Dialect/Kernel/Hints.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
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
  auto inference = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!inference || !llvm::all_of(op->getOperandTypes(), isInteger))
    return;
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

void lanewise::clampIndex(tensor::ExtractOp extract, unsigned axis) {
  ImplicitLocOpBuilder builder(extract.getLoc(), extract);
  // A body cannot ask for a size.
  ImplicitLocOpBuilder outside(extract.getLoc(),
                               extract->getParentOfType<linalg::LinalgOp>());
  Value size = outside.createOrFold<tensor::DimOp>(extract.getTensor(), axis);
  Value last = outside.createOrFold<arith::SubIOp>(
      size, arith::ConstantIndexOp::create(outside, 1));
  OpOperand &index = extract.getIndicesMutable()[axis];
  Value limited = arith::MinSIOp::create(builder, index.get(), last);
  index.set(arith::MaxSIOp::create(builder, limited,
                                   arith::ConstantIndexOp::create(outside, 0)));
}

static void clampIndicesFromData(Block &body) {
  DenseSet<Value> fromData(llvm::from_range, body.getArguments());
  Ranges ranges;
  for (Operation &inner : llvm::make_early_inc_range(body)) {
    ranges.infer(&inner);
    auto extract = dyn_cast<tensor::ExtractOp>(inner);
    if (extract || llvm::any_of(inner.getOperands(), [&](Value operand) {
          return fromData.contains(operand);
        }))
      fromData.insert_range(inner.getResults());
    if (!extract || extract->hasAttr(lwk::inBoundsAttrName) ||
        extract.getTensor().getParentBlock() == &body)
      continue;
    for (auto [axis, size] :
         llvm::enumerate(extract.getTensor().getType().getShape()))
      if (Value index = extract.getIndices()[axis];
          fromData.contains(index) && !ranges.liesInside(index, size))
        clampIndex(extract, axis);
    extract->setAttr(lwk::inBoundsAttrName, UnitAttr::get(inner.getContext()));
  }
}

static void dropAssertions(Block &body) {
  if (body.getOps<cf::AssertOp>().empty())
    return;
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isa<cf::AssertOp>(inner) || isOpTriviallyDead(&inner))
      inner.erase();
}

void lanewise::makeGathersSafe(func::FuncOp function) {
  function.walk([](linalg::LinalgOp op) {
    clampIndicesFromData(*op.getBlock());
    dropAssertions(*op.getBlock());
  });
}
