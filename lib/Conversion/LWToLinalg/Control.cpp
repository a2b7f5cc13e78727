//===- Control.cpp - Lowers branches, loops and calls ---------------------===//

#include "Control.h"

#include "Lowerings.h"
#include "lanewise/Support/Storage.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lanewise::lw {

static Scalar readElement(Builder &builder, Value tensor) {
  return {builder, tensor::ExtractOp::create(builder, tensor, ValueRange())};
}

static SmallVector<Type> getStorageTypes(TypeRange types) {
  return llvm::map_to_vector(types, [](Type type) -> Type {
    return cast<ShapedType>(type).clone(getStorageType(type));
  });
}

namespace {

using Rewriter = ConversionPatternRewriter;

/// Calls the `lower` overload for its op.
template <typename OpType>
struct Lower : OpConversionPattern<OpType> {
  using OpConversionPattern<OpType>::OpConversionPattern;

  LogicalResult matchAndRewrite(OpType op, typename OpType::Adaptor operands,
                                Rewriter &rewriter) const override;
};

Operation *lower(tensor::DimOp, tensor::DimOp::Adaptor operands,
                 Builder &builder, Rewriter &) {
  return tensor::DimOp::create(builder, operands.getSource(),
                               operands.getIndex());
}

Operation *lower(IndexOp, IndexOp::Adaptor operands, Builder &builder,
                 Rewriter &) {
  return arith::IndexCastOp::create(builder, builder.getIndexType(),
                                    readElement(builder, operands.getInput()));
}

Operation *lower(IfOp op, IfOp::Adaptor operands, Builder &builder,
                 Rewriter &rewriter) {
  auto branch =
      scf::IfOp::create(builder, getStorageTypes(op.getResultTypes()),
                        loadBool(readElement(builder, operands.getCondition())),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions()))
    rewriter.inlineRegionBefore(from, to, to.end());
  return branch;
}

/// Moves the body, whose arguments take storage types.
void moveBody(LoopOp op, Region &to, Rewriter &rewriter) {
  TypeConverter::SignatureConversion types(op.getBody()->getNumArguments());
  types.addInputs(0, rewriter.getIndexType());
  for (auto [index, type] :
       llvm::enumerate(getStorageTypes(op.getResultTypes())))
    types.addInputs(index + 1, type);
  rewriter.inlineRegionBefore(op.getRegion(), to, to.end());
  rewriter.applySignatureConversion(&to.front(), types);
}

Operation *lower(LoopOp op, LoopOp::Adaptor operands, Builder &builder,
                 Rewriter &rewriter) {
  Scalar count = maximum(Scalar(builder, operands.getCount()), 0);
  if (!op.getConditional()) {
    auto loop = scf::ForOp::create(builder, count.like(0), count, count.like(1),
                                   operands.getInits());
    rewriter.eraseBlock(loop.getBody());
    moveBody(op, loop.getRegion(), rewriter);
    return loop;
  }
  SmallVector<Value> inits{count.like(0)};
  llvm::append_range(inits, operands.getInits());
  TypeRange types = ValueRange(inits).getTypes();
  auto loop = scf::WhileOp::create(builder, types, inits);
  Block *test =
      builder.createBlock(&loop.getBefore(), {}, types,
                          SmallVector<Location>(inits.size(), op.getLoc()));
  Scalar goesOn = less({builder, test->getArgument(0)}, count) &
                  loadBool(readElement(builder, test->getArgument(1)));
  scf::ConditionOp::create(builder, goesOn, test->getArguments());
  moveBody(op, loop.getAfter(), rewriter);
  return loop;
}

Operation *lower(YieldOp op, YieldOp::Adaptor operands, Builder &builder,
                 Rewriter &) {
  SmallVector<Value> values = operands.getValues();
  if (isa<scf::WhileOp>(op->getParentOp()))
    values.insert(values.begin(),
                  Scalar(builder, op->getBlock()->getArgument(0)) + 1);
  return scf::YieldOp::create(builder, values);
}

/// Appends a dense `lanewise_tensor` without an address.
void appendHandle(SmallVectorImpl<int8_t> &bytes, RankedTensorType type) {
  lanewise_tensor handle;
  // Clear the padding between the fields too, since it ends up in the object.
  std::memset(&handle, 0, sizeof handle);
  handle.type = StorageType::lookup(type.getElementType())->code;
  handle.rank = int32_t(type.getRank());
  llvm::copy(type.getShape(), handle.shape);
  llvm::copy(computeSuffixProduct(type.getShape()), handle.strides);
  if (isQuantized(type)) {
    handle.quantization.scale = getScale(type);
    handle.quantization.zero_point = int32_t(getZeroPoint(type));
  }
  llvm::append_range(
      bytes, ArrayRef(reinterpret_cast<int8_t *>(&handle), sizeof handle));
}

Operation *lower(CallOp op, CallOp::Adaptor operands, Builder &builder,
                 Rewriter &) {
  SmallVector<int8_t> handles;
  for (TypeRange types :
       {TypeRange(op.getInputs()), TypeRange(op.getResults())})
    for (Type type : types)
      appendHandle(handles, cast<RankedTensorType>(type));
  return lwk::CallOp::create(builder, getStorageTypes(op.getResultTypes()),
                             op.getFunction(), op.getOptions(), handles,
                             operands.getInputs(), ValueRange());
}

template <typename OpType>
LogicalResult Lower<OpType>::matchAndRewrite(OpType op,
                                             typename OpType::Adaptor operands,
                                             Rewriter &rewriter) const {
  Builder builder(op.getLoc(), rewriter);
  // Drop the first result of an `scf.while`, which is its turn counter.
  rewriter.replaceOp(op, lower(op, operands, builder, rewriter)
                             ->getResults()
                             .take_back(op->getNumResults()));
  return success();
}

} // namespace

void addControlPatterns(const TypeConverter &converter,
                        RewritePatternSet &patterns) {
  patterns.add<Lower<tensor::DimOp>, Lower<IndexOp>, Lower<IfOp>, Lower<LoopOp>,
               Lower<YieldOp>, Lower<CallOp>>(converter, patterns.getContext());
}

} // namespace lanewise::lw
