//===- LinalgToLW.cpp - Raises networks in linalg to lw -------------------===//
//
// torch-mlir writes a quantized layer as floats between two roundings:
//
//   %x = linalg.generic {sitofp(ext(%in) - zero) * scale}
//   %w = linalg.generic {the same, on constant weights}
//   %y = linalg.conv_2d_nchw_fchw ins(%x, %w)
//   %q = linalg.generic {fptosi(clamp(roundeven(%y / scale) + zero))}
//
// As `lw` ops, that is a QDQ group, and is summed in integers as ONNX's are:
//
//   %sums = lw.conv %in, %weights layout = channels_first
//   %q = lw.rescale %sums
//
// The passes on `lw` then choose the layout, and fold the weights.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Conversion/LinalgToLW.h"

#include "Raising.h"
#include "lanewise/Import/ImportedFunction.h"
#include "lanewise/Import/QuantizedGroups.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::from_linalg {

bool isRaisable(Type element) {
  return element.isF32() ||
         (element.isSignlessInteger() &&
          llvm::is_contained({1, 8, 16, 32, 64},
                             element.getIntOrFloatBitWidth()));
}

Tensor reshapeSource(Tensor x, ArrayRef<int64_t> shape) {
  if (!x || x.shape() == shape)
    return x;
  if (auto earlier = Value(x).getDefiningOp<lw::ReshapeOp>();
      earlier && earlier.getInput().getType().hasStaticShape())
    return reshapeSource({x.getBuilder(), earlier.getInput()}, shape);
  return x.reshape(shape);
}

std::optional<double> getSplat(Value value) {
  Attribute number;
  if (!matchPattern(value, m_Constant(&number)))
    return std::nullopt;
  if (auto splat = dyn_cast<SplatElementsAttr>(number))
    number = splat.getSplatValue<Attribute>();
  if (auto real = dyn_cast<FloatAttr>(number))
    return real.getValueAsDouble();
  auto integer = dyn_cast<IntegerAttr>(number);
  if (!integer || integer.getType().isInteger(1) ||
      !integer.getValue().isSignedIntN(32))
    return std::nullopt;
  return double(integer.getValue().getSExtValue());
}

static Tensor raiseFill(GraphBuilder &builder, linalg::FillOp fill) {
  auto type = cast<RankedTensorType>(fill.result().getType());
  Attribute value;
  if (fill.value().getType() != type.getElementType() ||
      !matchPattern(fill.value(), m_Constant(&value)) ||
      !isa<FloatAttr, IntegerAttr>(value))
    return {};
  return builder.make<lw::ConstantOp>(type,
                                      DenseElementsAttr::get(type, value));
}

static Tensor raisePad(GraphBuilder &builder, tensor::PadOp pad) {
  auto low = getConstantIntValues(pad.getMixedLowPad()),
       high = getConstantIntValues(pad.getMixedHighPad());
  Value value = pad.getConstantPaddingValue();
  std::optional<double> fill = value ? getSplat(value) : std::nullopt;
  if (!low || !high || !fill)
    return {};
  Tensor x(builder, pad.getSource());
  low->append(*high);
  return x.apply<lw::PadOp>(x.scalar(*fill), *low);
}

static Tensor raiseSlice(GraphBuilder &builder, tensor::ExtractSliceOp slice) {
  if (slice->getNumOperands() > 1)
    return {};
  return Tensor(builder, slice.getSource())
      .sliceAxes(slice.getStaticOffsets(), slice.getStaticSizes(),
                 slice.getStaticStrides())
      .reshape(slice.getType().getShape());
}

static Tensor raiseStructured(GraphBuilder &builder, linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0)
    return raiseElementwise(builder, op);
  if (!isMemoryEffectFree(op))
    return {};
  Tensor product = raiseContraction(builder, op);
  return product ? product : raiseReduction(builder, op);
}

static Tensor raise(GraphBuilder &builder, Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  return llvm::TypeSwitch<Operation *, Tensor>(op)
      .Case([&](arith::ConstantOp constant) {
        return builder.make<lw::ConstantOp>(
            type, cast<ElementsAttr>(constant.getValue()));
      })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
          [&](auto) {
            return reshapeSource({builder, op->getOperand(0)}, type.getShape());
          })
      .Case([&](tensor::ConcatOp concat) {
        return builder.make<lw::ConcatOp>(type, concat.getInputs(),
                                          concat.getDim());
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        return raiseSlice(builder, slice);
      })
      .Case([&](tensor::PadOp pad) { return raisePad(builder, pad); })
      .Case([&](linalg::FillOp fill) { return raiseFill(builder, fill); })
      .Case([&](linalg::LinalgOp structured) {
        return raiseStructured(builder, structured);
      })
      .Default(Tensor());
}

static bool isCandidate(Operation &op) {
  auto fits = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor ? tensor.hasStaticShape() && !tensor.getEncoding() &&
                        lw::isWithinLimits(tensor.getShape()) &&
                        !llvm::is_contained(tensor.getShape(), 0) &&
                        isRaisable(tensor.getElementType())
                  : !isa<ShapedType>(type);
  };
  return op.getNumResults() == 1 &&
         isa<RankedTensorType>(op.getResult(0).getType()) &&
         fits(op.getResult(0).getType()) &&
         llvm::all_of(op.getOperandTypes(), fits);
}

static void raiseOrLeave(Operation *op) {
  Operation *previous = op->getPrevNode();
  GraphBuilder builder(OpBuilder(op), op->getLoc());
  Value result;
  if (builder.attempt([&] { result = raise(builder, op); }) && result &&
      result.getType() == op->getResult(0).getType()) {
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
    return;
  }
  while (op->getPrevNode() != previous)
    op->getPrevNode()->erase();
}

/// Readers that each dequantize for themselves share bytes, and not floats.
static void dequantizeAtEachUse(Block &body) {
  for (auto op : llvm::to_vector(body.getOps<lw::DequantizeOp>()))
    while (op.getResult().hasNUsesOrMore(2))
      op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
}

/// Other functions have nothing to gain.
static bool isNetwork(Block &body) {
  bool hasConvolution = false, hasProduct = false, hasBytes = false;
  for (auto op : body.getOps<linalg::LinalgOp>()) {
    bool multiplies = op.getNumReductionLoops() > 0 &&
                      llvm::any_of(*op.getBlock(),
                                   llvm::IsaPred<arith::MulFOp, arith::MulIOp>);
    hasProduct |= multiplies;
    hasConvolution |= multiplies && !op.hasOnlyProjectedPermutations();
    hasBytes |= llvm::any_of(op.getDpsInputs(), [](Value input) {
      return getElementTypeOrSelf(input).isInteger(8);
    });
  }
  return hasConvolution || (hasProduct && hasBytes);
}

namespace {
struct RaiseLinalg : PassWrapper<RaiseLinalg, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RaiseLinalg)

  StringRef getArgument() const override { return "lw-raise-linalg"; }
  StringRef getDescription() const override {
    return "Raises the layers of a network in linalg to lw ops";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<lw::LWDialect>();
  }
  void runOnOperation() override {
    Region &region = getOperation().getBody();
    if (!region.hasOneBlock() || !isNetwork(region.front()))
      return;
    joinConversions(region.front());
    for (Operation &op : llvm::make_early_inc_range(region.front()))
      if (isCandidate(op))
        raiseOrLeave(&op);
    fuseQuantizedGroups(region.front());
    quantizeSumsInIntegers(region.front());
    eraseUnusedOps(region.front());
    dequantizeAtEachUse(region.front());
  }
};
} // namespace
} // namespace lanewise::from_linalg

std::unique_ptr<Pass> lanewise::createRaiseLinalgPass() {
  return std::make_unique<from_linalg::RaiseLinalg>();
}
