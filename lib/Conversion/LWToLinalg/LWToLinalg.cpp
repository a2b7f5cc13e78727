//===- LWToLinalg.cpp - The pass that lowers lw to linalg -----------------===//

#include "lanewise/Conversion/LWToLinalg.h"
#include "Lowerings.h"
#include "lanewise/Dialect/Kernel/KernelDialect.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

namespace lanewise {
#define GEN_PASS_DEF_CONVERTLWTOLINALGPASS
#define GEN_PASS_REGISTRATION
#include "lanewise/Conversion/LWToLinalg.h.inc"
} // namespace lanewise

namespace lanewise::lw {

void Lowerings::addPointwise(TypeID id,
                             std::function<Scalar(Operation *, Point)> body) {
  table[id] = [body = std::move(body)](Builder &builder, Operation *op,
                                       ValueRange operands) {
    Generic generic(builder, getShapeOf(op->getResult(0)));
    for (Value operand : operands)
      generic.read(operand);
    return generic.map([&](Point point) { return body(op, point); });
  };
}

/// Its `?` sizes are those of an operand with as many, such as the batch.
static Value createEmptyResult(Builder &builder, RankedTensorType type,
                               ValueRange operands) {
  SmallVector<Value> sizes;
  for (Value operand : operands)
    if (sizes.size() != type.getNumDynamicDims())
      sizes =
          tensor::createDynamicDimValues(builder, builder.getLoc(), operand);
  if (sizes.size() != type.getNumDynamicDims())
    sizes.assign(type.getNumDynamicDims(),
                 arith::ConstantIndexOp::create(builder, 0));
  return tensor::EmptyOp::create(builder, type.getShape(), getStorageType(type),
                                 sizes);
}

Value Lowerings::lower(Builder &builder, Operation *op,
                       ValueRange operands) const {
  Value result = op->getResult(0);
  if (isEmpty(result))
    return createEmptyResult(builder, cast<RankedTensorType>(result.getType()),
                             operands);
  return table.at(op->getName().getTypeID())(builder, op, operands);
}

/// Joins the lowered ops to those of other dialects, which keep their types.
static Value convertForNeighbour(OpBuilder &outer, RankedTensorType type,
                                 ValueRange inputs, Location loc) {
  Builder builder(loc, outer);
  Value input = inputs.front();
  if (isBool(type))
    return mapElements(builder, input, loadBool);
  if (isBool(input.getType()))
    return mapElements(builder, input, storeBool);
  if (isQuantized(type) || isQuantized(input.getType()))
    return quant::StorageCastOp::create(builder, type, input);
  return tensor::BitcastOp::create(builder, type, input);
}

namespace {
class StorageConverter : public TypeConverter {
public:
  StorageConverter() {
    addConversion([](Type type) { return type; });
    addConversion([](RankedTensorType type) -> Type {
      return type.clone(getStorageType(type));
    });
    addSourceMaterialization(convertForNeighbour);
    addTargetMaterialization(convertForNeighbour);
  }
};

class LowerGraphOp : public OpInterfaceConversionPattern<GraphOp> {
public:
  LowerGraphOp(const TypeConverter &converter, MLIRContext *context)
      : OpInterfaceConversionPattern(converter, context) {
    addBinaryLowerings(lowerings);
    addContractionLowerings(lowerings);
    addConversionLowerings(lowerings);
    addGatherLowerings(lowerings);
    addNormalizationLowerings(lowerings);
    addReductionLowerings(lowerings);
    addShapeLowerings(lowerings);
    addUnaryLowerings(lowerings);
  }

  LogicalResult
  matchAndRewrite(GraphOp op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    Builder builder(op.getLoc(), rewriter);
    rewriter.replaceOp(op, lowerings.lower(builder, op, operands));
    return success();
  }

private:
  Lowerings lowerings;
};

struct ConvertLWToLinalg
    : lanewise::impl::ConvertLWToLinalgPassBase<ConvertLWToLinalg> {
  void runOnOperation() override {
    // No op verifies an unused argument, and its scale is about to be lost.
    for (auto function : getOperation().getOps<func::FuncOp>())
      if ((llvm::any_of(function.getArgumentTypes(), isQuantized) ||
           llvm::any_of(function.getResultTypes(), isQuantized)) &&
          failed(verifySignature(function)))
        return signalPassFailure();

    StorageConverter converter;
    ConversionTarget target(getContext());
    target.addIllegalDialect<LWDialect>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    target.addDynamicallyLegalOp<func::FuncOp>([&](func::FuncOp function) {
      return converter.isSignatureLegal(function.getFunctionType());
    });
    target.addDynamicallyLegalOp<func::CallOp, func::ReturnOp>(
        [&](Operation *op) { return converter.isLegal(op); });

    RewritePatternSet patterns(&getContext());
    patterns.add<LowerGraphOp>(converter, &getContext());
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    // A folder would hand the lowering constants and types that it has not
    // seen.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
} // namespace lanewise::lw

void lanewise::buildLinalgPipeline(OpPassManager &pm) {
  // The layout follows what is constant, and then leaves constants to fold.
  pm.addPass(lw::createSimplifyPass());
  pm.addPass(lw::createChannelsLastPass());
  pm.addPass(lw::createSimplifyPass());
  pm.addPass(createConvertLWToLinalgPass());
}

void lanewise::registerConversionPasses() {
  lw::registerLWPasses();
  registerLWToLinalgPasses();
  PassPipelineRegistration<>("lw-to-linalg",
                             "Simplifies lw ops and lowers them to linalg",
                             buildLinalgPipeline);
}
