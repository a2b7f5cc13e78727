//===- Bodies.cpp - Builds linalg ops from others' bodies -----------------===//

#include "Bodies.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace lanewise;

bool lanewise::isInBody(Operation *op) {
  return op->getParentOfType<linalg::LinalgOp>() ||
         op->getParentOfType<tensor::GenerateOp>() ||
         op->getParentOfType<tensor::PadOp>();
}

bool lanewise::computesFromIndices(linalg::LinalgOp op) {
  return op.hasPureTensorSemantics() && op->getNumOperands() == 1 &&
         op->getNumResults() == 1 && op.getNumReductionLoops() == 0 &&
         op.getIndexingMapsArray()[0].isIdentity() &&
         op.getBlock()->getArgument(0).use_empty();
}

Values lanewise::copyBody(OpBuilder &builder, Block &body,
                          ArrayRef<Value> arguments, ValueRange point,
                          ArrayRef<unsigned> chosen) {
  Values yielded = body.back().getOperands();
  if (!chosen.empty())
    yielded =
        llvm::map_to_vector(chosen, [&](unsigned i) { return yielded[i]; });
  DenseSet<Value> needed(llvm::from_range, yielded);
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    if (isMemoryEffectFree(&op) && llvm::none_of(op.getResults(), [&](Value v) {
          return needed.contains(v);
        }))
      continue;
    ops.push_back(&op);
    op.walk(
        [&](Operation *inner) { needed.insert_range(inner->getOperands()); });
  }

  IRMapping copies;
  copies.map(body.getArguments(), arguments);
  for (Operation *op : llvm::reverse(ops)) {
    if (auto index = dyn_cast<linalg::IndexOp>(op); index && !point.empty())
      copies.map(index.getResult(), point[index.getDim()]);
    else
      builder.clone(*op, copies);
  }
  for (Value &value : yielded)
    value = copies.lookupOrDefault(value);
  return yielded;
}

Values lanewise::copyBodyAt(OpBuilder &builder, linalg::LinalgOp op,
                            ValueRange point, ValueRange old) {
  Values arguments;
  for (OpOperand *input : op.getDpsInputOperands()) {
    arguments.push_back(input->get());
    if (isa<TensorType>(input->get().getType()))
      arguments.back() = tensor::ExtractOp::create(
          builder, op.getLoc(), input->get(),
          *affine::expandAffineMap(builder, op.getLoc(),
                                   op.getMatchingIndexingMap(input), point));
  }
  llvm::append_range(arguments, old);
  return copyBody(builder, *op.getBlock(), arguments, point);
}

ValueRange
lanewise::buildPointwise(OpBuilder &builder, Location loc, ValueRange inits,
                         ArrayRef<AffineMap> maps,
                         function_ref<Values(ValueRange, ValueRange)> compute) {
  unsigned rank = maps.front().getNumDims();
  return linalg::GenericOp::create(
             builder, loc, inits.getTypes(), ValueRange(), inits, maps,
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &, Location, ValueRange old) {
               Values point;
               for (unsigned loop : llvm::seq(rank))
                 point.push_back(linalg::IndexOp::create(builder, loc, loop));
               linalg::YieldOp::create(builder, loc, compute(point, old));
             })
      .getResults();
}

linalg::GenericOp lanewise::buildOverSameLoops(
    OpBuilder &builder, linalg::LinalgOp op, ValueRange inits,
    ArrayRef<unsigned> like,
    function_ref<Values(ValueRange, ValueRange)> compute) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.truncate(op.getNumDpsInputs());
  for (unsigned result : like)
    maps.push_back(op.getIndexingMapMatchingResult(op->getOpResult(result)));
  return linalg::GenericOp::create(
      builder, op.getLoc(), inits.getTypes(), op.getDpsInputs(), inits, maps,
      op.getIteratorTypesArray(),
      [&](OpBuilder &, Location loc, ValueRange arguments) {
        linalg::YieldOp::create(builder, loc,
                                compute(arguments.drop_back(inits.size()),
                                        arguments.take_back(inits.size())));
      });
}
