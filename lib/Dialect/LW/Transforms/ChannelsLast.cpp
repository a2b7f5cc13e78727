//===- ChannelsLast.cpp - Turns graphs channels-last ----------------------===//
//
// Each pattern rebuilds one op on channels-last operands, which is called
// turning it, and transposes its result back. In outline,
//
//   %y = lw.conv %x, %w                  // channels first
//   %z = lw.clamp %y
//
// becomes
//
//   %y = lw.conv (lw.transpose %x), (lw.transpose %w)
//   %z = lw.transpose (lw.clamp %y)
//
// Convolutions are always turned. Other ops are turned only if an operand is
// already transposed back, so that the transpose sinks below them. It cancels
// when it meets the next convolution's.
//
//===----------------------------------------------------------------------===//

#include "GraphRewriting.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace lanewise::lw {

#define GEN_PASS_DEF_CHANNELSLASTPASS
#include "lanewise/Dialect/LW/Passes.h.inc"

/// The permutation that moves axis 1 to the end.
static Shape getToLast(int64_t rank) {
  Shape order = llvm::to_vector(llvm::seq(rank));
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

static Shape getToFirst(int64_t rank) {
  return invertPermutationVector(getToLast(rank));
}

static RankedTensorType permute(RankedTensorType type,
                                ArrayRef<int64_t> order) {
  int64_t scaledAxis =
      invertPermutationVector(order)[getQuantizedAxis(type).value_or(0)];
  return RankedTensorType::get(applyPermutation(type.getShape(), order),
                               withQuantizedAxis(type, scaledAxis));
}

static Value transpose(PatternRewriter &rewriter, Location loc, Value value,
                       ArrayRef<int64_t> order) {
  return rewriter.createOrFold<TransposeOp>(
      loc, permute(getTensorType(value), order), value, order);
}

/// Whether `value` is a channels-last tensor of rank `rank`, transposed.
static bool comesFromLast(Value value, int64_t rank) {
  auto producer = value.getDefiningOp<TransposeOp>();
  return producer && rank >= 3 &&
         producer.getPermutation() == ArrayRef(getToFirst(rank));
}

static bool hasOneLongAxisAtMost(Value value) {
  return llvm::count_if(getTensorType(value).getShape(),
                        [](int64_t n) { return n != 1; }) <= 1;
}

/// `value`, given rank `rank` as broadcasting would, with its channels last.
static Value toLast(PatternRewriter &rewriter, Location loc, Value value,
                    int64_t rank) {
  RankedTensorType type = getTensorType(value);
  if (type.getRank() < rank) {
    Shape shape(rank - type.getRank(), 1);
    llvm::append_range(shape, type.getShape());
    value = ReshapeOp::create(rewriter, loc, type.clone(shape), value);
  }
  // Use a reshape where no data moves. A new transpose could be mistaken for
  // one to sink, and the rewriting would not end.
  if (!comesFromLast(value, rank) && hasOneLongAxisAtMost(value) &&
      !getQuantizedAxis(type))
    return rewriter.createOrFold<ReshapeOp>(
        loc, permute(getTensorType(value), getToLast(rank)), value);
  return transpose(rewriter, loc, value, getToLast(rank));
}

/// Whether `toLast` of `value` costs nothing at run time.
static bool turnsFreely(Value value, int64_t rank) {
  return comesFromLast(value, rank) || isConstant(value) ||
         hasOneLongAxisAtMost(value);
}

/// Whether turning the first `count` operands removes transposes and adds none.
static LogicalResult matchTurnable(Operation *op, size_t count, int64_t rank,
                                   PatternRewriter &rewriter) {
  OperandRange operands = op->getOperands().take_front(count);
  // Ignore the transpose of a constant, which folds anyway.
  if (llvm::none_of(operands, [&](Value v) {
        return comesFromLast(v, rank) &&
               !isConstant(v.getDefiningOp()->getOperand(0));
      }))
    return rewriter.notifyMatchFailure(op, "no operand is transposed");
  if (!llvm::all_of(operands, [&](Value v) { return turnsFreely(v, rank); }))
    return rewriter.notifyMatchFailure(op, "an operand would need a transpose");
  return success();
}

/// Rebuilds `op` with its first `count` operands turned. `adjust` rewrites the
/// copy's attributes. `dropped` are the sorted axes that the result lacks.
template <typename OpType>
static LogicalResult
turn(OpType op, size_t count, int64_t rank, PatternRewriter &rewriter,
     std::type_identity_t<function_ref<void(OpType)>> adjust,
     ArrayRef<int64_t> dropped = {}) {
  Location loc = op->getLoc();
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : MutableArrayRef(operands).take_front(count))
    operand = toLast(rewriter, loc, operand, rank);

  Shape order;
  for (int64_t axis : getToLast(rank))
    if (!llvm::is_contained(dropped, axis))
      order.push_back(axis -
                      (llvm::lower_bound(dropped, axis) - dropped.begin()));
  Operation *turned = rewriter.clone(*op);
  turned->setOperands(operands);
  adjust(cast<OpType>(turned));
  Value result = turned->getResult(0);
  if (!isIdentityPermutation(order)) {
    result.setType(permute(getTensorType(result), order));
    result = transpose(rewriter, loc, result, invertPermutationVector(order));
  }
  rewriter.replaceOp(op, result);
  return success();
}

/// Turns `op` if that removes transposes and adds none.
template <typename OpType>
static LogicalResult
sink(OpType op, size_t count, PatternRewriter &rewriter,
     std::type_identity_t<function_ref<void(OpType)>> adjust,
     ArrayRef<int64_t> dropped = {}) {
  int64_t rank =
      getTensorType(op->getResult(0)).getRank() + std::ssize(dropped);
  if (failed(matchTurnable(op, count, rank, rewriter)))
    return failure();
  return turn(op, count, rank, rewriter, adjust, dropped);
}

/// Where `axis` of `op`'s first operand goes.
static int64_t turnAxis(Operation *op, int64_t axis) {
  return getToFirst(getTensorType(op->getOperand(0)).getRank())[axis];
}

static Shape turnList(ArrayRef<int64_t> values) {
  return applyPermutation(values, getToLast(std::ssize(values)));
}

template <typename OpType>
static LogicalResult turnConvolution(OpType op, PatternRewriter &rewriter) {
  if (op.getLayout() == Layout::ChannelsLast)
    return rewriter.notifyMatchFailure(op, "already channels-last");
  return turn(op, 2, op.getType().getRank(), rewriter,
              [](OpType turned) { turned.setLayout(Layout::ChannelsLast); });
}

static LogicalResult sinkPool(PoolOp op, PatternRewriter &rewriter) {
  if (op.getLayout() == Layout::ChannelsLast)
    return rewriter.notifyMatchFailure(op, "already channels-last");
  return sink(op, 1, rewriter,
              [](PoolOp turned) { turned.setLayout(Layout::ChannelsLast); });
}

static LogicalResult sinkPad(PadOp op, PatternRewriter &rewriter) {
  return sink(op, 1, rewriter, [&](PadOp turned) {
    size_t rank = op.getPads().size() / 2;
    Shape pads = turnList(op.getPads().take_front(rank));
    pads.append(turnList(op.getPads().take_back(rank)));
    turned.setPads(pads);
  });
}

static LogicalResult sinkSlice(SliceOp op, PatternRewriter &rewriter) {
  return sink(op, 1, rewriter, [&](SliceOp turned) {
    turned.setStarts(turnList(op.getStarts()));
    turned.setSizes(turnList(op.getSizes()));
    if (op.getStrides())
      turned.setStrides(turnList(*op.getStrides()));
  });
}

template <typename OpType>
static LogicalResult sinkAlongAxis(OpType op, PatternRewriter &rewriter) {
  size_t count = std::is_same_v<OpType, ConcatOp> ? op->getNumOperands() : 1;
  int64_t axis = op.getPositiveAxis();
  Shape dropped;
  if constexpr (std::is_same_v<OpType, ArgReduceOp>)
    dropped.push_back(axis);
  if constexpr (std::is_same_v<OpType, GatherOp>)
    if (op.getBatchDims() != 0 || op.getIndices().getType().getRank() != 1)
      return rewriter.notifyMatchFailure(op, "indices are not a list");
  return sink(
      op, count, rewriter,
      [&](OpType turned) { turned.setAxis(turnAxis(op, axis)); }, dropped);
}

/// Permutes a list that has a value for each axis, or for each `?` axis of
/// `type`.
static void turnOperands(MutableOperandRange list, RankedTensorType type) {
  SmallVector<Value> values;
  auto next = OperandRange(list).begin();
  for (int64_t size : type.getShape())
    values.push_back(
        list.size() == type.getRank() || ShapedType::isDynamic(size) ? *next++
                                                                     : Value());
  values = applyPermutation(values, getToLast(type.getRank()));
  llvm::erase(values, Value());
  list.assign(values);
}

static LogicalResult sinkDynamicSlice(DynamicSliceOp op,
                                      PatternRewriter &rewriter) {
  return sink(op, 1, rewriter, [&](DynamicSliceOp turned) {
    turnOperands(turned.getStartsMutable(), op.getType());
    turnOperands(turned.getSizesMutable(), op.getType());
    if (op.getStrides())
      turned.setStrides(turnList(*op.getStrides()));
  });
}

/// Padding by run-time amounts is an update of a broadcast scalar. Turns both
/// ops.
static LogicalResult sinkDynamicPad(DynamicUpdateOp op,
                                    PatternRewriter &rewriter) {
  auto fill = op.getInput().getDefiningOp<DynamicBroadcastOp>();
  int64_t rank = op.getType().getRank();
  if (!fill || getRank(fill.getInput()) != 0 ||
      !comesFromLast(op.getPart(), rank))
    return rewriter.notifyMatchFailure(op,
                                       "not the padding of a transposed part");
  auto turnedFill = cast<DynamicBroadcastOp>(rewriter.clone(*fill));
  turnOperands(turnedFill.getSizesMutable(), op.getType());
  turnedFill.getResult().setType(permute(op.getType(), getToLast(rank)));
  Value turned = DynamicUpdateOp::create(
      rewriter, op.getLoc(), turnedFill.getType(), turnedFill,
      toLast(rewriter, op.getLoc(), op.getPart(), rank),
      applyPermutation(SmallVector<Value>(op.getStarts()), getToLast(rank)));
  rewriter.replaceOp(
      op, transpose(rewriter, op.getLoc(), turned, getToFirst(rank)));
  return success();
}

static LogicalResult sinkReduce(ReduceOp op, PatternRewriter &rewriter) {
  Shape axes = op.getSortedAxes();
  return sink(
      op, 1, rewriter,
      [&](ReduceOp turned) {
        turned.setAxes(llvm::map_to_vector(
            axes, [&](int64_t axis) { return turnAxis(op, axis); }));
      },
      axes);
}

static LogicalResult sinkTable(TableOp op, PatternRewriter &rewriter) {
  return sink(op, 1, rewriter, [](TableOp) {});
}

/// Rewrites `transpose(concat(planes))`, where the planes are joined along the
/// last axis, as `concat(transpose(planes))` along axis 1. The planes are then
/// not interleaved only to be taken apart again.
static LogicalResult joinPlanes(TransposeOp op, PatternRewriter &rewriter) {
  auto concat = op.getInput().getDefiningOp<ConcatOp>();
  int64_t rank = op.getType().getRank();
  if (!concat || !concat->hasOneUse() || !comesFromLast(op, rank) ||
      concat.getPositiveAxis() != rank - 1 ||
      llvm::any_of(concat.getInputs(),
                   [](Value plane) { return getShape(plane).back() != 1; }))
    return rewriter.notifyMatchFailure(op, "not of interleaved planes");
  auto planes = llvm::map_to_vector(concat.getInputs(), [&](Value plane) {
    return transpose(rewriter, op.getLoc(), plane, op.getPermutation());
  });
  rewriter.replaceOpWithNewOp<ConcatOp>(op, op.getType(), planes, 1);
  return success();
}

namespace {
struct SinkPointwise : OpInterfaceRewritePattern<GraphOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(GraphOp op,
                                PatternRewriter &rewriter) const override {
    if (!op->hasTrait<Pointwise>())
      return rewriter.notifyMatchFailure(op, "not elementwise");
    if (auto rescale = dyn_cast<RescaleOp>(op.getOperation());
        rescale && rescale.getMultipliers().size() != 1)
      return rewriter.notifyMatchFailure(op, "tied to the last axis");
    return sink(op, op->getNumOperands(), rewriter, [](GraphOp) {});
  }
};

struct ChannelsLast : impl::ChannelsLastPassBase<ChannelsLast> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(turnConvolution<ConvOp>);
    patterns.add(turnConvolution<ConvTransposeOp>);
    patterns.add<SinkPointwise>(&getContext());
    patterns.add(sinkPool);
    patterns.add(sinkPad);
    patterns.add(sinkSlice);
    patterns.add(sinkDynamicSlice);
    patterns.add(sinkDynamicPad);
    patterns.add(sinkReduce);
    patterns.add(sinkTable);
    patterns.add(sinkAlongAxis<ArgReduceOp>);
    patterns.add(sinkAlongAxis<ConcatOp>);
    patterns.add(sinkAlongAxis<GatherOp>);
    patterns.add(sinkAlongAxis<L2NormalizeOp>);
    patterns.add(sinkAlongAxis<SoftmaxOp>);
    rewriteGraph(getOperation(), std::move(patterns));

    // `joinPlanes` is the reverse of sinking through a concatenation, so it
    // runs on its own afterwards.
    RewritePatternSet last(&getContext());
    last.add(joinPlanes);
    rewriteGraph(getOperation(), std::move(last));
  }
};
} // namespace

} // namespace lanewise::lw
