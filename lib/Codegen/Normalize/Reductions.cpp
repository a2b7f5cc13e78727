//===- Reductions.cpp - Reductions that kernels lack ----------------------===//
//
// A kernel reduces by one op, which joins each accumulator and its term. Any
// other reduction is split into the results that depend on each other, and
// unused ones are dropped. A part that still is no such reduction becomes a
// loop:
//
//   %r = linalg.generic ["parallel", "reduction"] ins(%x) outs(%init) {step}
//
//   %r = scf.for %k ... iter_args(%sofar = %init) {
//     linalg.generic ["parallel"] outs(%sofar) {step on %x[i, %k]}
//   }
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "Bodies.h"
#include "Extrema.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace lanewise;

/// The op that alone joins a result's accumulator and a term, or null.
static Operation *findJoin(linalg::LinalgOp op, unsigned result) {
  Value accumulator = op.getRegionOutputArgs()[result];
  Operation *join = op.getBlock()->back().getOperand(result).getDefiningOp();
  return join && join->hasOneUse() && join->getNumOperands() == 2 &&
                 accumulator.hasOneUse() &&
                 llvm::is_contained(join->getOperands(), accumulator)
             ? join
             : nullptr;
}

static bool isKernelReduction(linalg::LinalgOp op) {
  Operation *first = findJoin(op, 0);
  return isa_and_present<arith::AddFOp, arith::AddIOp, arith::MaximumFOp,
                         arith::MaxNumFOp, arith::MaxSIOp, arith::MaxUIOp,
                         arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp,
                         arith::MinUIOp, arith::MulFOp, arith::MulIOp>(first) &&
         llvm::all_of(llvm::seq(op->getNumResults()), [&](unsigned result) {
           Operation *join = findJoin(op, result);
           return join && join->getName() == first->getName() &&
                  !join->getResult(0).getType().isInteger(1);
         });
}

/// Reduces bytes of 0 or 1 instead, whose lowest bit is the result.
static std::optional<Values> buildOnBytes(OpBuilder &builder,
                                          linalg::LinalgOp op) {
  Operation *join = op->getNumResults() == 1 ? findJoin(op, 0) : nullptr;
  if (!join || !join->getResult(0).getType().isInteger(1))
    return std::nullopt;
  bool isAll =
           isa<arith::AndIOp, arith::MaxSIOp, arith::MinUIOp, arith::MulIOp>(
               join),
       isAny = isa<arith::MaxUIOp, arith::MinSIOp, arith::OrIOp>(join);
  if (!isAll && !isAny && !isa<arith::AddIOp, arith::XOrIOp>(join))
    return std::nullopt;

  Location loc = op.getLoc();
  Value init = op.getDpsInits()[0];
  Type byte = builder.getI8Type();
  Value start = arith::ExtUIOp::create(
      builder, loc, cast<ShapedType>(init.getType()).clone(byte), init);
  op.getBlock()->back().setOperand(
      0, join->getOperand(join->getOperand(0) == op.getRegionOutputArgs()[0]));
  auto bytes = buildOverSameLoops(
      builder, op, start, 0, [&](ValueRange inputs, ValueRange old) -> Values {
        Value term = arith::ExtUIOp::create(
            builder, loc, byte,
            copyBody(builder, *op.getBlock(), Values(inputs))[0]);
        if (isAll)
          return {arith::MinUIOp::create(builder, loc, old[0], term)};
        if (isAny)
          return {arith::MaxUIOp::create(builder, loc, old[0], term)};
        return {arith::AddIOp::create(builder, loc, old[0], term)};
      });
  return Values{arith::TruncIOp::create(builder, loc, init.getType(),
                                        bytes.getResult(0))};
}

static Values buildInOrder(OpBuilder &builder, linalg::LinalgOp op) {
  Location loc = op.getLoc();
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  SmallVector<Range> ranges = op.createLoopRanges(builder, loc);
  Values ends;
  llvm::SmallBitVector isReduced(op.getNumLoops());
  for (unsigned loop : reduced) {
    ends.push_back(
        getValueOrCreateConstantIndexOp(builder, loc, ranges[loop].size));
    isReduced.set(loop);
  }
  SmallVector<AffineMap> maps;
  for (OpResult result : op->getOpResults())
    maps.push_back(
        compressDims(op.getIndexingMapMatchingResult(result), isReduced));

  Values zeros(ends.size(), arith::ConstantIndexOp::create(builder, loc, 0)),
      ones(ends.size(), arith::ConstantIndexOp::create(builder, loc, 1));
  auto takeStep = [&](OpBuilder &, Location, ValueRange steps,
                      ValueRange soFar) {
    return scf::ValueVector(buildPointwise(
        builder, loc, soFar, maps, [&](ValueRange parallel, ValueRange old) {
          Values point = parallel;
          for (auto [loop, step] : llvm::zip(reduced, steps))
            point.insert(point.begin() + loop, step);
          return copyBodyAt(builder, op, point, old);
        }));
  };
  return scf::buildLoopNest(builder, loc, zeros, ends, ones, op.getDpsInits(),
                            takeStep)
      .results;
}

/// The results whose accumulators `result` needs, itself among them.
static SmallVector<unsigned> findNeeds(linalg::LinalgOp op, unsigned result) {
  Block &body = *op.getBlock();
  llvm::SetVector<Value> needed;
  needed.insert(op.getRegionOutputArgs()[result]);
  SmallVector<unsigned> results;
  for (size_t i = 0; i < needed.size(); ++i) {
    Value value = needed[i];
    if (value.getParentBlock() != &body)
      continue;
    if (Operation *source = value.getDefiningOp()) {
      source->walk(
          [&](Operation *inner) { needed.insert_range(inner->getOperands()); });
    } else if (int64_t own = cast<BlockArgument>(value).getArgNumber() -
                             op.getNumDpsInputs();
               own >= 0) {
      results.push_back(own);
      needed.insert(body.back().getOperand(own));
    }
  }
  llvm::sort(results);
  return results;
}

/// Copies of `op` that between them give its results that are in use.
static SmallVector<linalg::LinalgOp> split(linalg::LinalgOp op) {
  SmallVector<SmallVector<unsigned>> groups;
  for (OpResult result : op->getOpResults())
    if (!result.use_empty())
      groups.push_back(findNeeds(op, result.getResultNumber()));
  // A large group may give the results of a small one too.
  llvm::sort(groups, [](auto &a, auto &b) {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  });
  OpBuilder builder(op);
  SmallVector<linalg::LinalgOp> parts;
  for (ArrayRef<unsigned> group : groups) {
    if (llvm::all_of(group,
                     [&](unsigned i) { return op->getResult(i).use_empty(); }))
      continue;
    Values inits = llvm::map_to_vector(
        group, [&](unsigned i) { return op.getDpsInits()[i]; });
    parts.push_back(buildOverSameLoops(
        builder, op, inits, group, [&](ValueRange inputs, ValueRange old) {
          Values arguments = inputs;
          arguments.resize(op->getNumOperands());
          for (auto [result, accumulator] : llvm::zip(group, old))
            arguments[inputs.size() + result] = accumulator;
          return copyBody(builder, *op.getBlock(), arguments, {}, group);
        }));
    for (auto [result, own] : llvm::zip(group, parts.back()->getResults()))
      op->getResult(result).replaceAllUsesWith(own);
  }
  op->erase();
  return parts;
}

/// Forming kernels reports what is wrong with any other op.
static bool isWellFormedReduction(linalg::LinalgOp op) {
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  return op.hasPureTensorSemantics() && op.getNumReductionLoops() > 0 &&
         op->getNumResults() > 0 && isMemoryEffectFree(op) &&
         llvm::all_of(op->getOpResults(), [&](OpResult result) {
           AffineMap map = op.getIndexingMapMatchingResult(result);
           return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
                  llvm::all_of(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
                    return map.isFunctionOfDim(loop) ==
                           llvm::is_contained(parallel, loop);
                  });
         });
}

/// Computes in the body those inputs that follow from the indices alone, such
/// as the positions that JAX gives an argmax. They then need no memory.
static void inlineIndexTensors(linalg::LinalgOp op) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto source = input->get().getDefiningOp<linalg::GenericOp>();
    AffineMap map = op.getMatchingIndexingMap(input);
    if (!source || !computesFromIndices(source) ||
        !map.isProjectedPermutation() ||
        !llvm::all_of(*source.getBlock(),
                      llvm::IsaPred<arith::IndexCastOp, linalg::IndexOp,
                                    linalg::YieldOp>))
      continue;
    auto builder = OpBuilder::atBlockBegin(op.getBlock());
    Values point;
    for (unsigned axis : llvm::seq(map.getNumResults()))
      point.push_back(linalg::IndexOp::create(builder, op.getLoc(),
                                              map.getDimPosition(axis)));
    op.getMatchingBlockArgument(input).replaceAllUsesWith(
        copyBody(builder, *source.getBlock(), {Value()}, point)[0]);
  }
}

static void rewriteReduction(linalg::LinalgOp whole) {
  if (!isWellFormedReduction(whole) || isKernelReduction(whole))
    return;
  inlineIndexTensors(whole);
  for (linalg::LinalgOp op : split(whole)) {
    exposeExtremum(op);
    if (isKernelReduction(op))
      continue;
    IRRewriter rewriter(op);
    auto inOrder = [&] { return buildInOrder(rewriter, op); };
    std::optional<Values> results = buildOnBytes(rewriter, op);
    if (!results)
      results = buildArgExtremum(rewriter, op, inOrder);
    rewriter.replaceOp(op, results ? *results : inOrder());
  }
}

void lanewise::rewriteReductions(func::FuncOp function) {
  function.walk(rewriteReduction);
}
