//===- QuantizedWeights.cpp - Keeps work on weights in bytes --------------===//
//
// With a zero point `z` that is computed at run time,
//
//   matmul(x - z, w)
//
// would multiply 16-bit values. It becomes a product of bytes and a correction,
// whose second product folds if `w` is constant:
//
//   matmul(x, w) - z * matmul(ones, w)
//
//===----------------------------------------------------------------------===//

#include "QuantizedWeights.h"

#include "GraphRewriting.h"
#include "lanewise/Import/GraphBuilder.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::lw {

/// Matches `value` as `bytes - zeroPoint`, where the zero point does not vary
/// along any of `axes`. Those are negative, and count from the end.
static SubOp matchCentering(Value value, ArrayRef<int64_t> axes) {
  auto sub = value.getDefiningOp<SubOp>();
  if (!sub || !isPlainInteger(sub.getType()) || isUnsigned(sub.getType()) ||
      getStorageBits(sub.getType()) < 16 ||
      getShape(sub.getLhs()) != getShape(sub) ||
      getStorageBits(sub.getLhs().getType()) != 8 ||
      getElementTypeOrSelf(sub.getLhs()) != getElementTypeOrSelf(sub.getRhs()))
    return nullptr;
  ArrayRef<int64_t> shape = getShape(sub.getRhs());
  return llvm::all_of(axes,
                      [&](int64_t axis) {
                        return -axis > std::ssize(shape) ||
                               shape.end()[axis] == 1;
                      })
             ? sub
             : nullptr;
}

static bool givesPlainSums(Operation *op) {
  return getElementTypeOrSelf(op->getResult(0)).isSignlessInteger(32) &&
         llvm::none_of(op->getOperands(), [](Value operand) {
           return llvm::is_contained(getShape(operand), 0);
         });
}

static Tensor createOnes(GraphBuilder &builder, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, builder.getI8Type());
  return {builder, ConstantOp::create(builder, builder.getLoc(), type,
                                      DenseElementsAttr::get(type, int8_t(1)))};
}

static LogicalResult centerAfterMatMul(MatMulOp op, PatternRewriter &rewriter) {
  SubOp lhs = matchCentering(op.getLhs(), -1);
  SubOp rhs = op.getTransposeRhs() ? matchCentering(op.getRhs(), {-2, -1})
                                   : matchCentering(op.getRhs(), -2);
  if (!givesPlainSums(op) || !(lhs || rhs))
    return rewriter.notifyMatchFailure(op, "no zero point to move");
  GraphBuilder b(rewriter, op.getLoc());
  Type i32 = b.getI32Type();
  auto multiply = [&](Value x, Value y, Value bias, bool transposed) {
    return b.make<MatMulOp>(i32, x, y, bias, transposed);
  };
  int64_t depth = getShape(op.getLhs()).back();
  Tensor sums = multiply(lhs ? lhs.getLhs() : op.getLhs(),
                         lhs ? op.getRhs() : rhs.getLhs(), op.getBias(),
                         op.getTransposeRhs());
  Tensor others =
      lhs ? multiply(createOnes(b, {1, depth}), op.getRhs(), nullptr,
                     op.getTransposeRhs())
          : multiply(op.getLhs(), createOnes(b, {depth, 1}), nullptr, false);
  rewriter.replaceOp(
      op,
      Value(sums - Tensor(b, (lhs ? lhs : rhs).getRhs()).cast(i32) * others));
  return success();
}

static LogicalResult centerAfterConv(ConvOp op, PatternRewriter &rewriter) {
  int64_t rank = op.getType().getRank();
  SubOp input = matchCentering(
      op.getInput(), llvm::to_vector(llvm::seq<int64_t>(1 - rank, 0)));
  if (!givesPlainSums(op) || !input)
    return rewriter.notifyMatchFailure(op, "no zero point to move");
  GraphBuilder b(rewriter, op.getLoc());
  Tensor x(b, input.getLhs()), zeroPoint(b, input.getRhs());
  Shape pads(2 * rank), window = x.shape();
  window.front() = 1;
  for (const WindowAxis &axis : op.getWindowAxes()) {
    pads[axis.axis] = axis.padBegin;
    pads[rank + axis.axis] = axis.padEnd;
    window[axis.axis] = axis.span();
  }
  // Each image must be padded with its own zero point. So subtract that, pad
  // with 0, and add it again. The bytes wrap both times, and so are restored.
  if (llvm::any_of(pads, std::identity()))
    x = (x - zeroPoint).apply<PadOp>(Value(), pads) + zeroPoint;
  auto convolve = [&](Value images, Value bias) {
    return b.make<ConvOp>(b.getI32Type(), images, op.getWeights(), bias,
                          op.getStridesAttr(), op.getDilationsAttr(),
                          DenseI64ArrayAttr(), op.getGroups(), op.getLayout());
  };
  Tensor sums = convolve(x, op.getBias()),
         ofWeights = convolve(createOnes(b, window), nullptr);
  rewriter.replaceOp(op,
                     Value(sums - zeroPoint.cast(b.getI32Type()) * ofWeights));
  return success();
}

/// Rewrites `gather(reshape(table))` as `reshape(gather(table))`. A table that
/// is dequantized in blocks has extra axes until that reshape. With the gather
/// ahead of it, fusion dequantizes only the gathered rows.
static LogicalResult gatherBeforeReshape(GatherOp op,
                                         PatternRewriter &rewriter) {
  auto reshape = op.getInput().getDefiningOp<ReshapeOp>();
  if (!reshape || op.getPositiveAxis() != 0 || op.getBatchDims() != 0 ||
      !comesFromConstants(reshape) || getQuantizedAxis(op.getType()) ||
      getRank(reshape.getInput()) <= getRank(reshape) ||
      getRank(reshape.getInput()) + getRank(op.getIndices()) > kMaxRank ||
      getShape(reshape.getInput()).front() != getShape(reshape).front() ||
      op.getType().getNumDynamicDims() > 1 ||
      llvm::is_contained(getShape(op), 0))
    return rewriter.notifyMatchFailure(op, "not rows of reshaped constants");
  GraphBuilder b(rewriter, op.getLoc());
  Tensor rows =
      Tensor(b, reshape.getInput()).apply<GatherOp>(op.getIndices(), 0);
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), rows);
  return success();
}

/// Rewrites `cast(reshape(weights))` as `reshape(cast(weights))`. Weights in
/// blocks are dequantized in f32, and a cast to f16 after their reshape would
/// keep that from fusing into the op that reads them.
static LogicalResult castBeforeReshape(CastOp op, PatternRewriter &rewriter) {
  auto reshape = op.getInput().getDefiningOp<ReshapeOp>();
  if (!reshape || !isFloat(reshape.getType()) || !isFloat(op.getType()) ||
      !reshape->hasOneUse() || !comesFromConstants(reshape))
    return rewriter.notifyMatchFailure(op, "not floats of reshaped constants");
  GraphBuilder b(rewriter, op.getLoc());
  Tensor narrow =
      Tensor(b, reshape.getInput()).cast(op.getType().getElementType());
  rewriter.replaceOpWithNewOp<ReshapeOp>(op, op.getType(), narrow);
  return success();
}

void addQuantizedWeightPatterns(RewritePatternSet &patterns) {
  patterns.add(centerAfterMatMul);
  patterns.add(centerAfterConv);
  patterns.add(castBeforeReshape);
  patterns.add(gatherBeforeReshape);
}

} // namespace lanewise::lw
