//===- ControlFlow.cpp - Loops and branches in one form each --------------===//

#include "Rewrites.h"

#include "Bodies.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

/// `for i = a to b step s` becomes `for t = 0 to ceil((b - a) / s)`, in which
/// `i = a + t * s`.
static void countTurns(scf::ForOp op) {
  Value counter = op.getInductionVar();
  Type type = counter.getType();
  if (type.isIndex() && isOneInteger(op.getStep()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto convert = [&](Value value, Type to) -> Value {
    if (value.getType() == to)
      return value;
    return op.getUnsignedCmp()
               ? builder.createOrFold<arith::IndexCastUIOp>(to, value)
               : builder.createOrFold<arith::IndexCastOp>(to, value);
  };
  Type index = builder.getIndexType();
  Value first = convert(op.getLowerBound(), index),
        end = convert(op.getUpperBound(), index),
        step = convert(op.getStep(), index),
        one = arith::ConstantIndexOp::create(builder, 1);
  Value span = builder.createOrFold<arith::AddIOp>(
      builder.createOrFold<arith::SubIOp>(end, first),
      builder.createOrFold<arith::SubIOp>(step, one));
  op.setLowerBound(arith::ConstantIndexOp::create(builder, 0));
  op.setUpperBound(builder.createOrFold<arith::FloorDivSIOp>(span, step));
  op.setStep(one);

  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  counter.setType(index);
  builder.setInsertionPointToStart(op.getBody());
  Value old =
      convert(builder.createOrFold<arith::AddIOp>(
                  builder.createOrFold<arith::MulIOp>(counter, step), first),
              type);
  for (OpOperand *use : uses)
    use->set(old);
  op.setUnsignedCmp(false);
}

/// What the test passes on is computed again, in the body and after the loop.
static void passArgumentsOn(scf::WhileOp op) {
  scf::ConditionOp condition = op.getConditionOp();
  if (llvm::equal(condition.getArgs(), op.getBeforeArguments()) ||
      !llvm::all_of(
          op.getBeforeBody()->without_terminator(),
          [](Operation &inner) { return isMemoryEffectFree(&inner); }))
    return;
  IRRewriter rewriter(op);
  auto loop = scf::WhileOp::create(rewriter, op.getLoc(), op.getOperandTypes(),
                                   op.getInits(), nullptr, nullptr);
  auto copyTest = [&](ValueRange carried) {
    IRMapping copies;
    copies.map(op.getBeforeArguments(), carried);
    for (Operation &inner : op.getBeforeBody()->without_terminator())
      rewriter.clone(inner, copies);
    return llvm::map_to_vector(condition->getOperands(), [&](Value value) {
      return copies.lookupOrDefault(value);
    });
  };
  SmallVector<Value> results = copyTest(loop.getResults());
  rewriter.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(rewriter, condition.getLoc(),
                           copyTest(loop.getBeforeArguments()).front(),
                           loop.getBeforeArguments());
  rewriter.setInsertionPointToEnd(loop.getAfterBody());
  SmallVector<Value> passed = copyTest(loop.getAfterArguments());
  rewriter.mergeBlocks(op.getAfterBody(), loop.getAfterBody(),
                       ArrayRef(passed).drop_front());
  rewriter.replaceOp(op, ArrayRef(results).drop_front());
}

/// Between kernels, a scalar leaves a branch in a tensor of rank 0.
static void giveTensors(scf::IfOp op) {
  if (lanewise::isInBody(op))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  for (OpResult result : op.getResults()) {
    Type type = result.getType();
    if (!type.isIntOrIndexOrFloat())
      continue;
    auto box =
        RankedTensorType::get({}, type.isIndex() ? builder.getI64Type() : type);
    for (scf::YieldOp yield : {op.thenYield(), op.elseYield()}) {
      builder.setInsertionPoint(yield);
      Value scalar = yield.getOperand(result.getResultNumber());
      if (type.isIndex())
        scalar =
            arith::IndexCastOp::create(builder, box.getElementType(), scalar);
      yield.setOperand(result.getResultNumber(),
                       tensor::SplatOp::create(builder, scalar, box));
    }
    result.setType(box);
    builder.setInsertionPointAfter(op);
    auto extract = tensor::ExtractOp::create(builder, result, ValueRange());
    Value scalar = extract;
    if (type.isIndex())
      scalar = arith::IndexCastOp::create(builder, type, scalar);
    result.replaceAllUsesExcept(scalar, extract);
  }
}

void lanewise::rewriteControlFlow(func::FuncOp function) {
  function.walk(countTurns);
  function.walk(passArgumentsOn);
  function.walk(giveTensors);
}
