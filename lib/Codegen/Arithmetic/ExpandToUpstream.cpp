//===- ExpandToUpstream.cpp - The lwk ops in upstream's dialects ----------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Codegen/Arithmetic/Upstream.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace lanewise;

static Value lookUpInTensor(LaneBuilder &b, lwk::LookupOp op) {
  // A linalg body should hold scalars only.
  Operation *parent = op->getParentOp();
  OpBuilder outside(isa<DestinationStyleOpInterface>(parent) ? parent : op);
  Value table = arith::ConstantOp::create(outside, op.getLoc(), op.getTable());
  return expandLookup(b, op, [&](Value index) -> Value {
    index = arith::IndexCastUIOp::create(b, b.getIndexType(), index);
    return tensor::ExtractOp::create(b, table, index);
  });
}

static Value expandData(LaneBuilder &b, lwk::DataOp op) {
  return bufferization::ToBufferOp::create(
      b, op.getType(), arith::ConstantOp::create(b, op.getValue()),
      /*read_only=*/true);
}

static Value expandView(LaneBuilder &b, lwk::ViewOp op) {
  SmallVector<OpFoldResult> sizes =
      getMixedValues(op.getType().getShape(), op.getDynamicSizes(), b);
  SmallVector<OpFoldResult> strides(sizes.size());
  Value dense = arith::ConstantIndexOp::create(b, 1);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    strides[dim] = getAsOpFoldResult(
        dim < op.getStrides().size() ? Value(op.getStrides()[dim]) : dense);
    dense = b.mul(dense,
                  getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[dim]));
  }
  return memref::ReinterpretCastOp::create(b, op.getType(), op.getSource(),
                                           b.getIndexAttr(0), sizes, strides);
}

/// Upstream shifts a buffer without changing its layout only if it is a view of
/// bytes, so the allocation becomes one.
static Value viewBytes(LaneBuilder &b, ViewLikeOpInterface op, Value elements) {
  auto type = cast<MemRefType>(op.getViewDest().getType());
  int64_t width = type.getElementTypeBitWidth() / 8;
  auto alloc =
      lwk::getStorage(op.getViewSource()).getDefiningOp<memref::AllocOp>();
  Value bytes = alloc;
  if (!alloc.getType().getElementType().isInteger(8)) {
    LaneBuilder early(alloc);
    bytes = memref::AllocOp::create(
        early, MemRefType::get(alloc.getType().getNumElements() * width,
                               b.getI8Type()));
    Value whole =
        memref::ViewOp::create(early, alloc.getType(), bytes,
                               early.get(b.getIndexType(), 0), ValueRange());
    alloc.replaceAllUsesWith(whole);
  }
  return memref::ViewOp::create(b, type, bytes, b.mul(elements, width),
                                ValueRange());
}

static Value expandWindow(LaneBuilder &b, lwk::WindowOp op) {
  return viewBytes(b, op, b.neg(op.getOrigin()));
}

static Value expandPart(LaneBuilder &b, lwk::PartOp op) {
  return viewBytes(b, op, b.get(b.getIndexType(), op.getOffset()));
}

static bool hasUpstreamForm(Operation *op) {
  if (!isa<lwk::WindowOp, lwk::PartOp>(op))
    return op->hasTrait<OpTrait::Elementwise>() ||
           isa<lwk::DataOp, lwk::ViewOp, lwk::PickOp>(op);
  auto alloc = op->getOperand(0).getDefiningOp<memref::AllocOp>();
  return alloc && alloc.getType().hasStaticShape() &&
         alloc.getType().getRank() == 1;
}

static DictionaryAttr dropOwnAttributes(DictionaryAttr attributes) {
  return DictionaryAttr::get(
      attributes.getContext(),
      llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
        StringRef name = attribute.getName();
        return !name.starts_with("lw.") && !name.starts_with("lwk.");
      }));
}

static void dropOwnAttributes(Operation *op) {
  op->setDiscardableAttrs(
      dropOwnAttributes(op->getDiscardableAttrDictionary()));
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return;
  for (unsigned i : llvm::seq(function.getNumArguments()))
    if (DictionaryAttr attributes = function.getArgAttrDict(i))
      function.setArgAttrs(i, dropOwnAttributes(attributes));
  for (unsigned i : llvm::seq(function.getNumResults()))
    if (DictionaryAttr attributes = function.getResultAttrDict(i))
      function.setResultAttrs(i, dropOwnAttributes(attributes));
}

namespace {
struct ExpandToUpstream : PassWrapper<ExpandToUpstream, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandToUpstream)

  StringRef getArgument() const override { return "lw-expand-to-upstream"; }
  StringRef getDescription() const override {
    return "Writes linalg bodies or vector code with upstream's dialects only";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, bufferization::BufferizationDialect,
                    LLVM::LLVMDialect, memref::MemRefDialect, math::MathDialect,
                    tensor::TensorDialect, vector::VectorDialect>();
  }
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      dropOwnAttributes(op);
      if (!isa_and_present<lwk::KernelDialect>(op->getDialect()))
        return success();
      ops.push_back(op);
      if (!hasUpstreamForm(op))
        return op->emitOpError("has no form in upstream's dialects");
      return success();
    });
    if (result.wasInterrupted())
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    populateScalarExpansions(patterns);
    addRewrite(patterns, lookUpInTensor);
    addRewrite(patterns, expandData);
    addRewrite(patterns, expandView);
    addRewrite(patterns, expandWindow);
    addRewrite(patterns, expandPart);
    // It fails only at a limit on rewrites, and there is none.
    (void)applyOpPatternsGreedily(
        ops, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }
};
} // namespace

std::unique_ptr<Pass> lanewise::createExpandToUpstreamPass() {
  return std::make_unique<ExpandToUpstream>();
}
