//===- LWToLinalg.cpp - The pass that lowers lw to linalg -----------------===//
//
// Each op becomes its formula on whole tensors of storage types. In outline,
// with `!q` a quantized type that is stored as i8,
//
//   %y = lw.clamp %x min = 0.0 : (tensor<8x!q>) -> tensor<8x!q>
//
// becomes
//
//   %y = linalg.generic ins(%x : tensor<8xi8>) {
//     %raised = arith.maxsi %element, %zeroPoint
//     linalg.yield %raised
//   }
//
// Scales and zero points leave the types, and become constants of the bodies.
// This file has the pass; `Lowerings` collects the formulas from the others.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Conversion/LWToLinalg.h"
#include "Control.h"
#include "Lowerings.h"
#include "lanewise/Dialect/Kernel/KernelDialect.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Func/Transforms/FuncConversions.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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
    Generic generic(builder, getShape(op->getResult(0)));
    for (Value operand : operands)
      generic.read(operand);
    return Results{generic.map([&](Point point) { return body(op, point); })};
  };
}

Lowerings::Results Lowerings::lower(Builder &builder, Operation *op,
                                    ValueRange operands) const {
  if (llvm::all_of(op->getResults(), isEmpty))
    return llvm::map_to_vector<1>(op->getResults(), [&](OpResult result) {
      return lowerToEmpty(builder, result, operands);
    });
  return table.at(op->getName().getTypeID())(builder, op, operands);
}

/// Converts a tensor between its lw type and its storage type, where a lowered
/// op meets an op of another dialect.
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

/// Checks quantized ports before lowering drops their scales. No op's verifier
/// has seen an unused argument.
static LogicalResult verifyQuantizedPorts(func::FuncOp function) {
  for (auto [role, types] : {std::pair{"argument", function.getArgumentTypes()},
                             std::pair{"result", function.getResultTypes()}})
    for (auto [index, type] : llvm::enumerate(types))
      if (isa<TensorType>(type) && isQuantized(type) &&
          failed(verifyTensorType(type, [&] {
            return function.emitOpError() << role << " #" << index << " ";
          })))
        return failure();
  return success();
}

namespace {
/// The functions whose signatures change: those that hold an lw op, or nothing
/// but constants and calls of other such functions.
class GraphFunctions {
public:
  explicit GraphFunctions(ModuleOp module) {
    // Only `func.call` is rewritten, so a function that anything else refers to
    // must keep its signature.
    module.walk([&](Operation *op) {
      if (!isa<func::CallOp>(op))
        op->getAttrDictionary().walk([&](SymbolRefAttr reference) {
          referenced.insert(reference.getLeafReference());
        });
    });
    module.walk([&](func::FuncOp function) { classify(function); });
    module.walk(
        [&](func::CallOp call) { known[call] = contains(getCallee(call)); });
  }

  /// `op` is a function or a call of one.
  bool contains(Operation *op) const { return known.lookup(op); }

private:
  func::FuncOp getCallee(func::CallOp call) {
    return symbols.lookupNearestSymbolFrom<func::FuncOp>(call,
                                                         call.getCalleeAttr());
  }

  bool classify(func::FuncOp function) {
    if (auto [entry, isNew] = known.try_emplace(function, false); !isNew)
      return entry->second;
    if (function.isExternal() || referenced.contains(function.getNameAttr()))
      return false;
    bool holdsLW = false, holdsOthers = false;
    function.getBody().walk([&](Operation *op) {
      if (isLW(op))
        holdsLW = true;
      else if (auto call = dyn_cast<func::CallOp>(op))
        holdsOthers |= !classify(getCallee(call));
      else
        holdsOthers |=
            !isa<arith::ConstantOp, func::ReturnOp>(op) && !computesSizes(op);
    });
    return known[function] = holdsLW || !holdsOthers;
  }

  SymbolTableCollection symbols;
  DenseSet<StringAttr> referenced;
  DenseMap<Operation *, bool> known;
};

class StorageConverter : public TypeConverter {
public:
  StorageConverter() {
    addConversion([](Type type) { return type; });
    addConversion([](RankedTensorType type) -> Type {
      // No lw op takes these, so they can only be another dialect's.
      if (type.getEncoding() ||
          (isPlainInteger(type) && type.getElementTypeBitWidth() < 8))
        return type;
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
    addPoolLowerings(lowerings);
    addReductionLowerings(lowerings);
    addResizeLowerings(lowerings);
    addShapeLowerings(lowerings);
    addSizedLowerings(lowerings);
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
    GraphFunctions graphs(getOperation());
    WalkResult verified =
        getOperation().walk([&](func::FuncOp function) -> WalkResult {
          return graphs.contains(function) ? verifyQuantizedPorts(function)
                                           : success();
        });
    if (verified.wasInterrupted())
      return signalPassFailure();

    StorageConverter converter;
    ConversionTarget target(getContext());
    target.addIllegalDialect<LWDialect>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    target.addDynamicallyLegalOp<func::FuncOp>([&](func::FuncOp function) {
      return !graphs.contains(function) ||
             converter.isSignatureLegal(function.getFunctionType());
    });
    target.addDynamicallyLegalOp<func::CallOp>([&](Operation *call) {
      return !graphs.contains(call) || converter.isLegal(call);
    });
    target.addDynamicallyLegalOp<func::ReturnOp>([&](Operation *exit) {
      return !graphs.contains(exit->getParentOp()) || converter.isLegal(exit);
    });

    target.addDynamicallyLegalOp<tensor::DimOp>([&](Operation *dim) {
      return !graphs.contains(dim->getParentOfType<func::FuncOp>()) ||
             converter.isLegal(dim);
    });

    RewritePatternSet patterns(&getContext());
    addControlPatterns(converter, patterns);
    patterns.add<LowerGraphOp>(converter, &getContext());
    populateFunctionOpInterfaceTypeConversionPattern<func::FuncOp>(patterns,
                                                                   converter);
    populateCallOpTypeConversionPattern(patterns, converter);
    populateReturnOpTypeConversionPattern(patterns, converter);
    // Do not fold during the conversion: that would give the lowerings
    // constants and types which the lw ops did not have.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)))
      signalPassFailure();
  }
};

struct ReportForeignOps : PassWrapper<ReportForeignOps, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReportForeignOps)

  StringRef getArgument() const override { return "lw-report-foreign-ops"; }
  StringRef getDescription() const override {
    return "Remarks on each op that the lowering to linalg leaves";
  }
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([](Operation *op) {
      if (isLW(op) || isa<ModuleOp, func::FuncOp, arith::ConstantOp>(op) ||
          op->hasTrait<OpTrait::IsTerminator>())
        return WalkResult::advance();
      emitRemark(op->getLoc()) << "left '" << op->getName() << "'";
      // Do not report the ops inside an op that has no lw op in it.
      bool holdsLW = op->walk([](GraphOp) {
                         return WalkResult::interrupt();
                       }).wasInterrupted();
      return holdsLW ? WalkResult::advance() : WalkResult::skip();
    });
    markAllAnalysesPreserved();
  }
};
} // namespace
} // namespace lanewise::lw

std::unique_ptr<Pass> lanewise::createReportForeignOpsPass() {
  return std::make_unique<lw::ReportForeignOps>();
}

void lanewise::buildLinalgPipeline(OpPassManager &pm) {
  // Simplify twice: the choice of layout depends on what is constant, and it
  // leaves transposed constants to fold.
  pm.addPass(lw::createSimplifyPass());
  pm.addPass(lw::createChannelsLastPass());
  pm.addPass(lw::createSimplifyPass());
  pm.addPass(lw::createFormRingsPass());
  pm.addPass(lw::createWinogradPass());
  pm.addPass(lw::createLowerPrecisionPass());
  pm.addPass(lw::createTieWeightsPass());
  pm.addPass(createConvertLWToLinalgPass());
}

void lanewise::registerConversionPasses() {
  lw::registerLWPasses();
  registerLWToLinalgPasses();
  registerPass(createReportForeignOpsPass);
  PassPipelineRegistration<LinalgPipelineOptions>(
      "lw-to-linalg", "Simplifies lw ops and lowers them to linalg",
      [](OpPassManager &pm, const LinalgPipelineOptions &options) {
        if (options.report)
          pm.addPass(createReportForeignOpsPass());
        buildLinalgPipeline(pm);
      });
}
