//===- FormRegions.cpp - Buffers for branches, loops and state ------------===//
//
//   %r = scf.for ... iter_args(%c = %init) { %n = f(%c); scf.yield %n }
//
// gives each carried tensor one buffer, which a copy fills at the end of a
// turn:
//
//   copy %init to %c;  scf.for ... { nest: %n = f(%c);  nest: copy %n to %c }
//
// Fusion then joins most copies to their producers. The results of a branch,
// and the state that a model keeps, are written in the same way.
//
//===----------------------------------------------------------------------===//

#include "FunctionFormer.h"
#include "lanewise/Codegen/Kernels/Ports.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace lanewise;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

LogicalResult FunctionFormer::assign(Operation *op, ValueRange tensors,
                                     ArrayRef<StoredTensor> targets) {
  DenseSet<Value> overwritten;
  for (const StoredTensor &target : targets)
    overwritten.insert(lwk::getStorage(target.buffer));
  SmallVector<std::pair<StoredTensor, const StoredTensor *>, 0> copies;
  for (auto [tensor, target] : llvm::zip_equal(tensors, targets)) {
    StoredTensor source = table.lookup(tensor);
    for (auto [size, other] : llvm::zip_equal(source.shape, target.shape))
      if (failed(table.equate(op, size, other)))
        return failure();
    if (source.buffer &&
        lwk::getRootBuffer(source.buffer) == lwk::getRootBuffer(target.buffer))
      continue;
    if (source.buffer && overwritten.contains(lwk::getStorage(source.buffer)))
      source = duplicate(op, source);
    copies.emplace_back(source, &target);
  }
  for (const auto &[source, target] : copies)
    copy(op, source, *target);
  return success();
}

LogicalResult FunctionFormer::form(func::ReturnOp op) {
  unsigned states = countStates(function),
           outputs = op.getNumOperands() - states;
  SmallVector<StoredTensor> results;
  DenseSet<Value> returned;
  for (Value output : op.getOperands().take_front(outputs)) {
    StoredTensor stored = table.lookup(output);
    if (table.dependsOnData(stored.shape))
      return op.emitOpError("gives a tensor whose size depends on the data; "
                            "give it at its bound, and its count beside it");
    Value root = stored.buffer ? lwk::getRootBuffer(stored.buffer) : nullptr;
    bool isOwn = root && root.getDefiningOp<memref::AllocOp>() &&
                 returned.insert(root).second;
    results.push_back(isOwn ? stored : duplicate(op, stored));
  }
  for (Value state : function.getArguments().take_back(states))
    results.push_back(table.lookup(state));
  if (failed(assign(op, op.getOperands().take_back(states),
                    ArrayRef(results).take_back(states))))
    return failure();

  OpBuilder builder(op);
  for (auto [operand, stored] : llvm::zip_equal(op->getOpOperands(), results)) {
    auto type = cast<RankedTensorType>(operand.get().getType());
    for (auto [size, extent] : llvm::zip(stored.shape, type.getShape()))
      size = ShapedType::isStatic(extent)
                 ? OpFoldResult(builder.getIndexAttr(extent))
                 : getValueOrCreateConstantIndexOp(table.getPrologue(),
                                                   op.getLoc(), size);
    operand.set(bufferization::ToTensorOp::create(
        builder, op.getLoc(), type,
        createView(table.getPrologue(), stored.buffer, stored.shape),
        /*restrict=*/true));
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Branches and loops
//===----------------------------------------------------------------------===//

/// Computes those of `values` that are not tensors, outside of any nest.
FailureOr<SmallVector<Value>> FunctionFormer::getScalars(Operation *op,
                                                         ValueRange values) {
  SmallVector<Value> scalars;
  for (Value value : llvm::make_filter_range(values, std::not_fn(isTensor)))
    if (!scalars.emplace_back(table.getScalar(value)))
      return op->emitOpError(
          "takes a scalar that cannot be computed ahead of a kernel");
  return scalars;
}

FailureOr<Operation *> FunctionFormer::adopt(Block &from, Block &to,
                                             ArrayRef<StoredTensor> buffers) {
  SmallVector<Operation *> ops(llvm::make_pointer_range(from));
  auto builder = OpBuilder::atBlockEnd(&to);
  const BlockArgument *scalar = to.args_begin();
  for (BlockArgument argument : from.getArguments()) {
    if (!isTensor(argument)) {
      argument.replaceAllUsesWith(*scalar++);
      continue;
    }
    // A placeholder op replaces the tensor argument, so that the table sees the
    // tensor as defined in the new block.
    auto standIn = UnrealizedConversionCastOp::create(
        builder, argument.getLoc(), argument.getType(), ValueRange());
    obsolete.push_back(standIn);
    argument.replaceAllUsesWith(standIn.getResult(0));
    table.vacate(buffers.front());
    table.bind(standIn.getResult(0), buffers.consume_front());
  }
  to.getOperations().splice(to.end(), from.getOperations());
  if (failed(convertAll(ArrayRef(ops).drop_back())))
    return failure();
  obsolete.push_back(ops.back());
  return ops.back();
}

LogicalResult FunctionFormer::endTurn(Operation *yield,
                                      ArrayRef<StoredTensor> buffers) {
  FailureOr<SmallVector<Value>> scalars =
      getScalars(yield, yield->getOperands());
  if (failed(scalars) ||
      failed(assign(yield,
                    llvm::filter_to_vector(yield->getOperands(), isTensor),
                    buffers)))
    return failure();
  auto builder = OpBuilder::atBlockEnd(yield->getBlock());
  scf::YieldOp::create(builder, yield->getLoc(), *scalars);
  return success();
}

void FunctionFormer::bindResults(Operation *op, ArrayRef<StoredTensor> buffers,
                                 ValueRange scalars) {
  auto scalar = scalars.begin();
  for (Value result : op->getResults()) {
    if (!isTensor(result)) {
      table.bindScalar(result, *scalar++);
      continue;
    }
    table.vacate(buffers.front());
    table.bind(result, buffers.consume_front());
  }
}

LogicalResult FunctionFormer::form(scf::IfOp op) {
  FailureOr<SmallVector<Value>> condition = getScalars(op, op.getCondition());
  if (failed(condition))
    return failure();
  if (op.getNumResults() == 0 || !llvm::all_of(op.getResults(), isTensor))
    return op.emitOpError("must give tensors");
  OpBuilder builder(op);
  auto branch =
      scf::IfOp::create(builder, op.getLoc(), TypeRange(), condition->front(),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  SmallVector<StoredTensor> results;
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
    FailureOr<Operation *> yield = adopt(from.front(), to.front(), {});
    if (failed(yield))
      return failure();
    for (Value tensor : (*yield)->getOperands().drop_front(results.size()))
      results.push_back(table.allocate(op, table.lookup(tensor).shape,
                                       getElementTypeOrSelf(tensor)));
    if (failed(endTurn(*yield, results)))
      return failure();
  }
  bindResults(op, results, {});
  return success();
}

FailureOr<FunctionFormer::Carried>
FunctionFormer::start(Operation *loop, MutableArrayRef<OpOperand> inits) {
  Carried carried;
  for (OpOperand &init : inits) {
    if (isTensor(init.get())) {
      StoredTensor stored = table.lookup(init.get());
      carried.buffers.push_back(table.takeOver(init) ? stored
                                                     : duplicate(loop, stored));
      continue;
    }
    FailureOr<SmallVector<Value>> scalar = getScalars(loop, init.get());
    if (failed(scalar))
      return failure();
    carried.scalars.push_back(scalar->front());
  }
  return carried;
}

LogicalResult FunctionFormer::finishLoop(Block &from, Block &to,
                                         ArrayRef<StoredTensor> buffers) {
  FailureOr<Operation *> yield = adopt(from, to, buffers);
  if (failed(yield) || failed(endTurn(*yield, buffers)))
    return failure();
  bindResults(from.getParentOp(), buffers, to.getParentOp()->getResults());
  return success();
}

LogicalResult FunctionFormer::form(scf::ForOp op) {
  if (!op.getInductionVar().getType().isIndex() || !isOneInteger(op.getStep()))
    return op.emitOpError("must count an index in steps of 1");
  auto bounds =
      getScalars(op, op->getOperands().take_front(op.getNumControlOperands()));
  FailureOr<Carried> carried = succeeded(bounds)
                                   ? start(op, op.getInitArgsMutable())
                                   : FailureOr<Carried>();
  if (failed(carried))
    return failure();
  OpBuilder builder(op);
  // Later passes count the turns down to exactly 0.
  Value end = builder.createOrFold<arith::MaxSIOp>(op.getLoc(), (*bounds)[1],
                                                   (*bounds)[0]);
  auto loop = scf::ForOp::create(
      builder, op.getLoc(), (*bounds)[0], end, (*bounds)[2], carried->scalars,
      [](OpBuilder &, Location, Value, ValueRange) {});
  return finishLoop(*op.getBody(), *loop.getBody(), carried->buffers);
}

LogicalResult FunctionFormer::form(scf::WhileOp op) {
  if (!llvm::equal(op.getConditionOp().getArgs(), op.getBeforeArguments()))
    return op.emitOpError("must pass its arguments on as they are");
  FailureOr<Carried> carried = start(op, op.getInitsMutable());
  if (failed(carried))
    return failure();
  OpBuilder builder(op);
  auto loop = scf::WhileOp::create(builder, op.getLoc(),
                                   ValueRange(carried->scalars).getTypes(),
                                   carried->scalars, nullptr, nullptr);
  FailureOr<Operation *> test =
      adopt(*op.getBeforeBody(), *loop.getBeforeBody(), carried->buffers);
  if (failed(test))
    return failure();
  FailureOr<SmallVector<Value>> goesOn = getScalars(op, (*test)->getOperand(0));
  if (failed(goesOn))
    return failure();
  builder.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(builder, op.getLoc(), goesOn->front(),
                           loop.getBeforeArguments());
  return finishLoop(*op.getAfterBody(), *loop.getAfterBody(), carried->buffers);
}
