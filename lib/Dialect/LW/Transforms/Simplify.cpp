//===- Simplify.cpp - Folds constants, and absorbs ops into others --------===//
//
// Folds constants with the reference interpreter, and rewrites:
//
//   transpose of unit axes only           ->  reshape
//   gather at evenly spaced constants     ->  slice
//   conv(pad(x))                          ->  conv(x) with more pads
//   conv(x, w) + c                        ->  conv(x, w, bias = c)
//   conv(x, w, b) * c                     ->  conv(x, w * c, b * c)
//
// The last two also apply to matrix products, and to `-` and `/`. Where they
// would round differently, they need `--numerics fast`.
//
//===----------------------------------------------------------------------===//

#include "GraphRewriting.h"
#include "QuantizedWeights.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/LW/ChannelAxes.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "lanewise/Reference/ConstantBudget.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace lanewise::lw {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include "lanewise/Dialect/LW/Passes.h.inc"

/// Whether the interpreter and compiled code agree on every bit of `op`.
static bool isExact(Operation *op) {
  return llvm::none_of(op->getResultTypes(), isFloat) ||
         cast<GraphOp>(op).hasExactFloats();
}

/// A splat stores one element, however many it has.
static int64_t countStoredElements(Operation *root) {
  int64_t count = 0;
  root->walk([&](Operation *op) {
    if (ElementsAttr value; matchPattern(op, m_Constant(&value)))
      count += isa<SplatElementsAttr>(value) ? 1 : value.getNumElements();
  });
  return count;
}

/// Returns whether anything folded.
static bool foldConstants(Operation *root, bool fast, ConstantBudget &budget) {
  OpBuilder builder(root->getContext());
  bool changed = false;
  for (Operation *op : collectGraphOps(root))
    if (Value result = op->getResult(0); fast || isExact(op))
      changed |= budget.fold(builder, result) != result;
  return changed;
}

/// A transpose that keeps the order of all axes longer than 1 moves no data.
static LogicalResult transposeAsReshape(TransposeOp op,
                                        PatternRewriter &rewriter) {
  RankedTensorType input = op.getInput().getType();
  auto moved = llvm::make_filter_range(op.getPermutation(), [&](int64_t axis) {
    return input.getDimSize(axis) != 1;
  });
  if (!llvm::is_sorted(llvm::to_vector(moved)))
    return rewriter.notifyMatchFailure(op, "elements change order");
  if (getQuantizedAxis(input) || llvm::is_contained(input.getShape(), 0))
    return rewriter.notifyMatchFailure(op, "a reshape may not take this type");
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), op.getInput());
  return success();
}

/// Evenly spaced constant indices need no gather.
static LogicalResult gatherAsSlice(GatherOp op, PatternRewriter &rewriter) {
  RankedTensorType input = op.getInput().getType(),
                   indexType = op.getIndices().getType();
  std::optional<ConstantBytes> indices = ConstantBytes::get(op.getIndices());
  if (!indices || op.getBatchDims() != 0 || input.getNumDynamicDims() > 1 ||
      input.isDynamicDim(op.getPositiveAxis()) ||
      llvm::is_contained(op.getType().getShape(), 0))
    return rewriter.notifyMatchFailure(op, "not a plain list of indices");
  unsigned axis = op.getPositiveAxis();
  int64_t size = input.getDimSize(axis), count = indexType.getNumElements();
  auto getIndex = [&](int64_t position) {
    return resolveGatherIndex(indices->getInteger(indexType, position), size);
  };
  int64_t stride = count > 1 ? getIndex(1) - getIndex(0) : 1;
  if (stride == 0 || llvm::any_of(llvm::seq(count - 1), [&](int64_t i) {
        return getIndex(i + 1) - getIndex(i) != stride;
      }))
    return rewriter.notifyMatchFailure(op, "indices are not evenly spaced");

  Shape shape(input.getShape()), starts(shape.size()), strides(shape.size(), 1);
  shape[axis] = count;
  starts[axis] = getIndex(0);
  strides[axis] = stride;
  Shape sizes = shape;
  llvm::replace(sizes, ShapedType::kDynamic, int64_t{-1});
  Value slice =
      SliceOp::create(rewriter, op.getLoc(), input.clone(shape), op.getInput(),
                      starts, sizes, rewriter.getDenseI64ArrayAttr(strides));
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), slice);
  return success();
}

/// Whether `op` pads with real zero.
static bool padsWithZero(PadOp op) {
  if (op.getMode() != PadMode::Constant)
    return false;
  if (!op.getValue())
    return true;
  std::optional<ConstantBytes> value = ConstantBytes::get(op.getValue());
  return value && (isFloat(op.getType()) ? value->getFloat(op.getType(), 0) == 0
                                         : value->getInteger(op.getType(), 0) ==
                                               getZeroPoint(op.getType()));
}

/// Merges a pad with real zero into the convolution's own padding. A pool does
/// not read its padding as zero, so it has no such pattern.
static LogicalResult absorbPad(ConvOp op, PatternRewriter &rewriter) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || !padsWithZero(pad))
    return rewriter.notifyMatchFailure(op, "input is not padded with zero");
  size_t rank = pad.getType().getRank();
  Shape rest(pad.getPads()), pads, ends;
  for (const WindowAxis &window : op.getWindowAxes()) {
    int64_t begin = std::exchange(rest[window.axis], 0),
            end = std::exchange(rest[rank + window.axis], 0);
    pads.push_back(window.padBegin + begin);
    ends.push_back(window.padEnd + end);
    if (std::min(begin, end) < 0 ||
        std::max(pads.back(), ends.back()) > INT32_MAX)
      return rewriter.notifyMatchFailure(op, "amounts are out of range");
  }
  if (llvm::any_of(rest, [](int64_t amount) { return amount != 0; }))
    return rewriter.notifyMatchFailure(op, "batch or channels are padded");
  pads.append(ends);
  rewriter.modifyOpInPlace(op, [&] {
    op.setPads(pads);
    op.getInputMutable().assign(pad.getInput());
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Scales and shifts after a contraction
//===----------------------------------------------------------------------===//

namespace {
/// An f32 contraction, whose operands are the input, the
/// weights and perhaps a bias.
struct Layer {
  static std::optional<Layer> get(Value result);

  Operation *op;
  ChannelAxes axes;
};

/// Folds `layer <op> constant`, with a constant for each channel.
template <typename OpType>
class FoldIntoLayer : public OpRewritePattern<OpType> {
public:
  FoldIntoLayer(MLIRContext *context, bool fast)
      : OpRewritePattern<OpType>(context), fast(fast) {}

  LogicalResult matchAndRewrite(OpType op,
                                PatternRewriter &rewriter) const override;

private:
  bool fast;
};
} // namespace

std::optional<Layer> Layer::get(Value result) {
  Operation *op = result.getDefiningOp();
  std::optional<ChannelAxes> axes = getChannelAxes(op);
  if (!axes || !result.hasOneUse() ||
      !getTensorType(result).getElementType().isF32())
    return std::nullopt;
  return Layer{op, *axes};
}

/// Whether `value` broadcasts to `result` as one number for each channel.
static bool variesOnlyAlong(Value value, RankedTensorType result,
                            unsigned axis) {
  ArrayRef<int64_t> shape = getTensorType(value).getShape();
  return llvm::all_of(llvm::enumerate(shape), [&](auto size) {
    return size.value() == 1 ||
           result.getRank() - shape.size() + size.index() == axis;
  });
}

template <typename OpType>
LogicalResult
FoldIntoLayer<OpType>::matchAndRewrite(OpType op,
                                       PatternRewriter &rewriter) const {
  constexpr bool scales = llvm::is_one_of<OpType, MulOp, DivOp>::value;
  Value value = op.getLhs(), constant = op.getRhs();
  if (llvm::is_one_of<OpType, AddOp, MulOp>::value && isConstant(value))
    std::swap(value, constant);
  std::optional<Layer> layer = Layer::get(value);
  if (!layer || value.getType() != op.getType() ||
      op.getType().isDynamicDim(layer->axes.result) || !isConstant(constant) ||
      !variesOnlyAlong(constant, op.getType(), layer->axes.result))
    return rewriter.notifyMatchFailure(op, "not a layer and channel constants");
  SmallVector<Value> operands = layer->op->getOperands();
  bool hasBias = operands.size() == 3;
  if (!fast && (scales || hasBias))
    return rewriter.notifyMatchFailure(op, "would round differently");

  Location loc = layer->op->getLoc();
  RankedTensorType constantType = getTensorType(constant);
  auto reshape = [&](size_t trailingAxes) -> Value {
    Shape shape(trailingAxes + 1, 1);
    shape.front() = constantType.getNumElements();
    return ReshapeOp::create(rewriter, loc, constantType.clone(shape),
                             constant);
  };
  auto apply = [&](Value &operand, size_t trailingAxes) {
    operand = OpType::create(rewriter, loc, operand.getType(), operand,
                             reshape(trailingAxes));
  };
  if (scales) {
    if (!llvm::all_of(ArrayRef(operands).drop_front(), isConstant))
      return rewriter.notifyMatchFailure(op, "weights are not constant");
    apply(operands[1],
          getTensorType(operands[1]).getRank() - layer->axes.weights - 1);
  } else if (!hasBias) {
    auto biasType =
        constantType.clone(op.getType().getDimSize(layer->axes.result));
    operands.push_back(ConstantOp::create(
        rewriter, loc, biasType, DenseElementsAttr::get(biasType, 0.0F)));
  }
  if (operands.size() == 3)
    apply(operands[2], 0);
  Operation *folded = rewriter.clone(*layer->op);
  folded->setOperands(operands);
  rewriter.replaceOp(op, folded);
  return success();
}

namespace {
struct Simplify : impl::SimplifyPassBase<Simplify> {
  void runOnOperation() override {
    Operation *root = getOperation();
    bool fast = CodegenOptions::lookup(root).fast;
    RewritePatternSet patterns(&getContext());
    patterns.add(transposeAsReshape);
    patterns.add(gatherAsSlice);
    patterns.add(absorbPad);
    addQuantizedWeightPatterns(patterns);
    patterns.add<FoldIntoLayer<AddOp>, FoldIntoLayer<SubOp>,
                 FoldIntoLayer<MulOp>, FoldIntoLayer<DivOp>>(&getContext(),
                                                             fast);
    FrozenRewritePatternSet frozen(std::move(patterns));
    ConstantBudget budget(countStoredElements(root));

    // Alternate the two: scaled weights must be folded to a constant before the
    // next scale can be merged into them.
    foldConstants(root, fast, budget);
    do {
      rewriteGraph(root, frozen);
    } while (foldConstants(root, fast, budget));
  }
};
} // namespace

} // namespace lanewise::lw
