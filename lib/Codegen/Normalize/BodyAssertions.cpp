//===- BodyAssertions.cpp - Assertions in a linalg op's body --------------===//
//
// Generated code cannot stop half way, so
//
//   cf.assert %inRange;  tensor.extract %table[%row]
//
// becomes a read that is safe for any data, as `lw.gather` is:
//
//   tensor.extract %table[max(min(%row, rows - 1), 0)]
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

static void clampIndices(tensor::ExtractOp extract,
                         const DenseSet<Value> &fromData) {
  ImplicitLocOpBuilder builder(extract.getLoc(), extract);
  for (auto [axis, index] : llvm::enumerate(extract.getIndicesMutable())) {
    if (!fromData.contains(index.get()))
      continue;
    // A body cannot ask for a size.
    ImplicitLocOpBuilder outside(extract.getLoc(), extract->getParentOp());
    Value last = outside.createOrFold<arith::SubIOp>(
        outside.createOrFold<tensor::DimOp>(extract.getTensor(), axis),
        arith::ConstantIndexOp::create(outside, 1));
    index.set(arith::MaxSIOp::create(
        builder, arith::MinSIOp::create(builder, index.get(), last),
        arith::ConstantIndexOp::create(outside, 0)));
  }
}

static void dropAssertions(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  if (body.getOps<cf::AssertOp>().empty())
    return;
  DenseSet<Value> fromData(llvm::from_range, body.getArguments());
  for (Operation &inner : llvm::make_early_inc_range(body)) {
    auto extract = dyn_cast<tensor::ExtractOp>(inner);
    if (extract && extract.getTensor().getParentBlock() != &body)
      clampIndices(extract, fromData);
    if (extract || llvm::any_of(inner.getOperands(), [&](Value operand) {
          return fromData.contains(operand);
        }))
      fromData.insert_range(inner.getResults());
  }
  for (Operation &inner : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isa<cf::AssertOp>(inner) || isOpTriviallyDead(&inner))
      inner.erase();
}

void lanewise::dropBodyAssertions(func::FuncOp function) {
  function.walk(dropAssertions);
}
