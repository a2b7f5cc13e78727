//===- PinShapes.cpp - Applies --shape to a function ----------------------===//

#include "PinShapes.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/GraphSizes.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Target/Signature.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace lanewise {

/// Gives a value a static type. Ops that cannot infer theirs see the old one.
static void refine(Value value, RankedTensorType type) {
  Type old = value.getType();
  value.setType(type);
  auto keepsOld = [](OpOperand &use) {
    return !isa<lw::GraphOp, func::ReturnOp, tosa::TosaOp>(use.getOwner());
  };
  if (old == type || llvm::none_of(value.getUses(), keepsOld))
    return;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto cast = tensor::CastOp::create(builder, value.getLoc(), old, value);
  value.replaceUsesWithIf(cast, [&](OpOperand &use) {
    return use.getOwner() != cast && keepsOld(use);
  });
}

bool holdsTosa(func::FuncOp entry) {
  return !entry.getOps<tosa::TosaOp>().empty();
}

static void updateType(func::FuncOp entry) {
  Block &body = entry.front();
  entry.setType(FunctionType::get(entry.getContext(), body.getArgumentTypes(),
                                  body.getTerminator()->getOperandTypes()));
}

/// Fills in the sizes that `op` states as open, now that its input has them.
static void pinStatedSizes(Operation *op) {
  if (!isa<lw::BroadcastOp, lw::ReshapeOp, lw::ResizeOp, lw::SliceOp>(op))
    return;
  auto input = cast<RankedTensorType>(op->getOperand(0).getType());
  auto result = cast<RankedTensorType>(op->getResult(0).getType());
  lw::Shape shape(result.getShape());
  if (auto slice = dyn_cast<lw::SliceOp>(op)) {
    shape.assign(slice.getSizes());
    for (auto [size, extent] : llvm::zip(shape, input.getShape()))
      if (size == -1 && ShapedType::isStatic(extent))
        size = extent;
    slice.setSizes(shape);
    return;
  }
  if (!isa<lw::ReshapeOp>(op)) {
    for (auto [size, extent] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(input.getShape())))
      if (ShapedType::isDynamic(size))
        size = extent;
  } else if (input.hasStaticShape() && !result.hasStaticShape()) {
    int64_t &open = *llvm::find(shape, ShapedType::kDynamic);
    open = 1;
    open = input.getNumElements() / ShapedType::getNumElements(shape);
  }
  refine(op->getResult(0), result.clone(shape));
}

/// Carries the arguments' shapes through the graph.
static LogicalResult propagateShapes(ModuleOp module, func::FuncOp entry) {
  for (auto op : entry.getOps<lw::GraphOp>()) {
    pinStatedSizes(op);
    auto shapes = op.inferShapes();
    if (failed(shapes))
      return failure();
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
      if (auto type = cast<RankedTensorType>(result.getType());
          !type.hasStaticShape())
        refine(result, type.clone(shape));
  }
  updateType(entry);
  if (failed(verify(module)))
    return failure();

  // Upstream's ops absorb casts, and push them toward the results.
  PassManager passes(module.getContext());
  if (holdsTosa(entry))
    passes.addNestedPass<func::FuncOp>(tosa::createTosaInferShapesPass());
  if (!entry.getOps<tensor::CastOp>().empty())
    passes.addPass(createCanonicalizerPass());
  if (failed(passes.run(module)))
    return failure();
  for (OpOperand &result : entry.front().getTerminator()->getOpOperands()) {
    auto cast = result.get().getDefiningOp<tensor::CastOp>();
    if (!tensor::canFoldIntoConsumerOp(cast))
      continue;
    result.set(cast.getSource());
    if (cast.use_empty())
      cast.erase();
  }
  updateType(entry);
  return success();
}

/// Whether the graph has sizes that no shape of an operand gives.
static bool statesOwnSizes(func::FuncOp entry) {
  return llvm::any_of(entry.getOps(), [](Operation &op) {
    return op.hasTrait<lw::Sized>() || isa<lw::IfOp, lw::LoopOp>(op);
  });
}

Value retype(OpBuilder &builder, Value tensor, RankedTensorType type) {
  if (tensor.getType() == type)
    return tensor;
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      sizes.push_back(
          builder.createOrFold<tensor::DimOp>(tensor.getLoc(), tensor, axis));
  return lw::DynamicReshapeOp::create(builder, tensor.getLoc(), type, tensor,
                                      sizes);
}

void pinBehindReshape(BlockArgument argument, RankedTensorType type) {
  RankedTensorType old = lw::getTensorType(argument);
  auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
  argument.setType(type);
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  Value loose = retype(builder, argument, old);
  for (OpOperand *use : uses)
    use->set(loose);
}

LogicalResult pinShapes(ModuleOp module, func::FuncOp entry,
                        const ImportOptions &options, Location file) {
  FailureOr<Signature> signature = Signature::read(entry);
  if (failed(signature))
    return failure();
  std::vector<std::string> names = getNames(signature->inputs);
  module.getContext()->loadDialect<lw::LWDialect>();
  bool keepsTypes = statesOwnSizes(entry);
  for (const std::string &name : llvm::make_first_range(options.shapes)) {
    size_t index = llvm::find(names, name) - names.begin();
    if (index == names.size())
      return emitError(file)
             << "--shape names '" << name
             << "', but the inputs are: " << llvm::join(names, ", ");
    auto type =
        pinInputType(name, signature->inputs[index].type, options, file);
    if (failed(type) || failed(lw::verifyTensorType(*type, [&] {
          return emitError(file) << "input '" << name << "': ";
        })))
      return failure();
    if (keepsTypes)
      pinBehindReshape(entry.getArgument(index), *type);
    else
      refine(entry.getArgument(index), *type);
  }
  updateType(entry);
  if (!keepsTypes && failed(propagateShapes(module, entry)))
    return failure();
  lw::GraphSizes sizes(entry.front());
  for (const auto &[name, bounds] : options.bounds)
    sizes.addInput(entry.getArgument(llvm::find(names, name) - names.begin()),
                   name, bounds);
  sizes.finish();
  return success();
}

} // namespace lanewise
