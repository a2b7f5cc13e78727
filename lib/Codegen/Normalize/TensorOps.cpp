//===- TensorOps.cpp - Tensor ops that others can stand for ---------------===//

#include "Rewrites.h"

#include "Bodies.h"
#include "lanewise/Dialect/Kernel/Linearity.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

//===----------------------------------------------------------------------===//
// Tensors from scalars, and scalars from tensors
//===----------------------------------------------------------------------===//

static LogicalResult splatAsFill(tensor::SplatOp op,
                                 PatternRewriter &rewriter) {
  Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                        op.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), empty);
  return success();
}

static LogicalResult generateAsGeneric(tensor::GenerateOp op,
                                       PatternRewriter &rewriter) {
  auto type = cast<RankedTensorType>(op.getType());
  Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), type,
                                        op.getDynamicExtents());
  Block &body = op.getBody().front();
  rewriter.replaceOp(
      op, buildPointwise(rewriter, op.getLoc(), empty,
                         rewriter.getMultiDimIdentityMap(type.getRank()),
                         [&](ValueRange point, ValueRange) {
                           return copyBody(rewriter, body, Values(point));
                         }));
  return success();
}

static LogicalResult elementsAsInserts(tensor::FromElementsOp op,
                                       PatternRewriter &rewriter) {
  Value result = tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                         ValueRange());
  SmallVector<int64_t> strides = computeStrides(op.getType().getShape());
  for (auto [position, element] : llvm::enumerate(op.getElements())) {
    SmallVector<Value> indices;
    for (int64_t index : delinearize(int64_t(position), strides))
      indices.push_back(
          arith::ConstantIndexOp::create(rewriter, op.getLoc(), index));
    result = tensor::InsertOp::create(rewriter, op.getLoc(), element, result,
                                      indices);
  }
  rewriter.replaceOp(op, result);
  return success();
}

static LogicalResult insertAsSlice(tensor::InsertOp op,
                                   PatternRewriter &rewriter) {
  size_t rank = op.getIndices().size();
  SmallVector<OpFoldResult> ones(rank, rewriter.getIndexAttr(1));
  Value one = tensor::SplatOp::create(rewriter, op.getLoc(), op.getScalar(),
                                      SmallVector<int64_t>(rank, 1));
  rewriter.replaceOpWithNewOp<tensor::InsertSliceOp>(
      op, one, op.getDest(), getAsOpFoldResult(op.getIndices()), ones, ones);
  return success();
}

/// Between kernels, only a tensor of one element can be read.
static bool needsSlice(tensor::ExtractOp op) {
  return !isInBody(op) && !llvm::all_of(op.getTensor().getType().getShape(),
                                        [](int64_t size) { return size == 1; });
}

static LogicalResult extractAsSlice(tensor::ExtractOp op,
                                    PatternRewriter &rewriter) {
  if (!needsSlice(op))
    return rewriter.notifyMatchFailure(op, "it can be read as it is");
  SmallVector<OpFoldResult> ones(op.getIndices().size(),
                                 rewriter.getIndexAttr(1));
  Value one = tensor::ExtractSliceOp::create(
      rewriter, op.getLoc(), RankedTensorType::get({}, op.getType()),
      op.getTensor(), getAsOpFoldResult(op.getIndices()), ones, ones);
  rewriter.replaceOpWithNewOp<tensor::ExtractOp>(op, one, ValueRange());
  return success();
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

static bool hasComputedShape(tensor::ReshapeOp op) {
  return op.getType().hasRank() && op.getSource().getType().hasRank() &&
         (!op.getType().hasStaticShape() ||
          !op.getSource().getType().hasStaticShape() ||
          getElementTypeOrSelf(op.getShape()).isIndex());
}

/// Goes through one axis, since `tensor.expand_shape` takes sizes as scalars.
static void reshapeAsExpand(tensor::ReshapeOp op) {
  if (!hasComputedShape(op))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto type = cast<RankedTensorType>(op.getType());
  auto getAllAxes = [](int64_t rank) {
    return SmallVector<ReassociationIndices>(
        rank > 0, llvm::to_vector<2>(llvm::seq(rank)));
  };
  SmallVector<OpFoldResult> sizes;
  for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
    sizes.push_back(builder.getIndexAttr(extent));
    if (ShapedType::isStatic(extent))
      continue;
    Value size = builder.createOrFold<tensor::ExtractOp>(
        op.getShape(), Value(arith::ConstantIndexOp::create(builder, axis)));
    if (!size.getType().isIndex())
      size = builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(),
                                                      size);
    sizes.back() = size;
  }
  Value flat = op.getSource();
  if (int64_t rank = op.getSource().getType().getRank(); rank == 0)
    flat = tensor::ExpandShapeOp::create(builder, type.clone({1}), flat,
                                         getAllAxes(0));
  else if (rank > 1)
    flat = tensor::CollapseShapeOp::create(builder, flat, getAllAxes(rank));
  flat = builder.createOrFold<tensor::CastOp>(
      type.clone({type.hasStaticShape() ? type.getNumElements()
                                        : ShapedType::kDynamic}),
      flat);
  if (type.getRank() == 0)
    flat = tensor::CollapseShapeOp::create(builder, type, flat, getAllAxes(0));
  else if (type.getRank() > 1)
    flat = tensor::ExpandShapeOp::create(builder, type, flat,
                                         getAllAxes(type.getRank()), sizes);
  Operation *shape = op.getShape().getDefiningOp();
  op.replaceAllUsesWith(flat);
  op.erase();
  if (shape && isOpTriviallyDead(shape))
    shape->erase();
}

/// A kernel's guard has constant bounds and a constant value.
static bool isComputed(tensor::PadOp op) {
  Value value = op.getConstantPaddingValue();
  return !value || !matchPattern(value, m_Constant()) ||
         !getConstantIntValues(op.getMixedLowPad()) ||
         !getConstantIntValues(op.getMixedHighPad());
}

static LogicalResult padAsInsert(tensor::PadOp op, PatternRewriter &rewriter) {
  if (!isComputed(op))
    return rewriter.notifyMatchFailure(op, "it can become a guard");
  return linalg::DecomposePadOpPattern(op.getContext())
      .matchAndRewrite(op, rewriter);
}

//===----------------------------------------------------------------------===//
// Linalg
//===----------------------------------------------------------------------===//

static LogicalResult decomposePack(linalg::PackOp op,
                                   PatternRewriter &rewriter) {
  return linalg::lowerPack(rewriter, op,
                           /*lowerPadLikeWithInsertSlice=*/false);
}

static LogicalResult decomposeUnpack(linalg::UnPackOp op,
                                     PatternRewriter &rewriter) {
  return linalg::lowerUnPack(rewriter, op,
                             /*lowerUnpadLikeWithExtractSlice=*/false);
}

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

/// Upstream's fusion of reshapes leaves quotients and remainders in maps.
static bool readsThroughDivision(linalg::GenericOp op) {
  auto isLinear = [&](OpOperand &operand) {
    return llvm::all_of(op.getMatchingIndexingMap(&operand).getResults(),
                        lwk::isLinear);
  };
  return op.hasPureTensorSemantics() && op.getNumReductionLoops() == 0 &&
         !llvm::all_of(op->getOpOperands(), isLinear) &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           return op.getMatchingIndexingMap(&init).isPermutation();
         });
}

static LogicalResult divisionAsGather(linalg::GenericOp op,
                                      PatternRewriter &rewriter) {
  if (!readsThroughDivision(op))
    return rewriter.notifyMatchFailure(op, "its maps can be a kernel's");
  rewriter.replaceOp(
      op, buildPointwise(rewriter, op.getLoc(), op.getDpsInits(),
                         ArrayRef<AffineMap>(op.getIndexingMapsArray())
                             .drop_front(op.getNumDpsInputs()),
                         [&](ValueRange point, ValueRange old) {
                           return copyBodyAt(rewriter, op, point, old);
                         }));
  return success();
}

static bool isToRewrite(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tensor::FromElementsOp, tensor::GenerateOp, tensor::InsertOp,
            tensor::SplatOp>([](auto) { return true; })
      .Case<linalg::PackOp, linalg::UnPackOp>(
          [](auto known) { return known.hasPureTensorSemantics(); })
      .Case([](linalg::SoftmaxOp softmax) {
        Type element = softmax.getInputOperandType().getElementType();
        return softmax.hasPureTensorSemantics() && isa<FloatType>(element) &&
               softmax.getOutputOperandType().getElementType() == element;
      })
      .Case(needsSlice)
      .Case(isComputed)
      .Case(readsThroughDivision)
      .Default([](Operation *other) {
        return llvm::any_of(other->getResultTypes(),
                            llvm::IsaPred<TensorType>) &&
               OpTrait::hasElementwiseMappableTraits(other);
      });
}

void lanewise::rewriteTensorOps(func::FuncOp function) {
  // A reshape looks into the `tensor.from_elements` that gives its shape.
  function.walk(reshapeAsExpand);

  RewritePatternSet patterns(function.getContext());
  patterns.add(splatAsFill);
  patterns.add(generateAsGeneric);
  patterns.add(elementsAsInserts);
  patterns.add(insertAsSlice);
  patterns.add(extractAsSlice);
  patterns.add(padAsInsert);
  patterns.add(decomposePack);
  patterns.add(decomposeUnpack);
  patterns.add(decomposeSoftmax);
  patterns.add(divisionAsGather);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  rewriteChosen(function, isToRewrite, std::move(patterns));
}
