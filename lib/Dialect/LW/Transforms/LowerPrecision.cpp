//===- LowerPrecision.cpp - Runs a float graph in f16 ---------------------===//
//
// Each op is retyped, with a cast to f16 before it and one back after it. The
// next op takes the f16 value itself, so only the casts at the ports remain,
// and those around the ops that must stay in f32. In outline,
//
//   %z = lw.clamp (lw.conv %x, %w)       // all in f32
//
// becomes
//
//   %h = lw.clamp (lw.conv (lw.cast %x), %w16)
//   %z = lw.cast %h
//
//===----------------------------------------------------------------------===//

#include "GraphRewriting.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::lw {

#define GEN_PASS_DEF_LOWERPRECISIONPASS
#include "lanewise/Dialect/LW/Passes.h.inc"

static bool isF32(Value value) { return getElementTypeOrSelf(value).isF32(); }

static RankedTensorType getHalfType(Value value) {
  return getTensorType(value).clone(Float16Type::get(value.getContext()));
}

/// Rounds a constant to f16, but never to infinity or to zero: a mask's large
/// number must stay finite, and an epsilon above zero.
static uint16_t narrow(float number) {
  constexpr float smallest = 0x1p-24F, largest = 65504;
  if (std::isfinite(number) && number != 0)
    number =
        std::copysign(std::clamp(std::abs(number), smallest, largest), number);
  APFloat half(number);
  bool inexact = false;
  half.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &inexact);
  return half.bitcastToAPInt().getZExtValue();
}

static Value narrowConstant(OpBuilder &builder, Value value,
                            const ConstantBytes &constant) {
  RankedTensorType type = getHalfType(value);
  SplatElementsAttr splat;
  bool isSplat = matchPattern(value, m_Constant(&splat));
  std::vector<uint16_t> halves(isSplat ? 1 : type.getNumElements());
  for (auto [index, half] : llvm::enumerate(halves))
    half = narrow(constant.getFloat(value.getType(), int64_t(index)));
  if (!isSplat)
    return createConstantOf<uint16_t>(builder, value.getLoc(), type, halves);
  return ConstantOp::create(
      builder, value.getLoc(), type,
      DenseElementsAttr::get(
          type, APFloat(APFloat::IEEEhalf(), APInt(16, halves.front()))));
}

namespace {
class Narrower {
public:
  void visit(Operation *op);

private:
  bool staysWide(Operation *op) const;
  Value getHalf(Value value);

  /// The results that must stay in f32.
  DenseSet<Value> wide;
  /// For an f32 value, the same in f16.
  DenseMap<Value, Value> halves;
};
} // namespace

bool Narrower::staysWide(Operation *op) const {
  if (isa<ConvOp, ConvTransposeOp, MatMulOp>(op))
    return false;
  // Squares and exponentials would overflow f16. A reduction to a single number
  // is a statistic or a scale, and costs nothing in f32.
  if (isa<ExpOp, PowOp, SquaredDifferenceOp>(op) ||
      (isa<MulOp>(op) && op->getOperand(0) == op->getOperand(1)) ||
      (isa<ReduceOp>(op) &&
       llvm::all_of(getShape(op->getResult(0)),
                    [](int64_t size) { return size == 1; })))
    return true;
  if (isa<CastOp, DequantizeOp>(op) && !isFloat(op->getOperand(0).getType()))
    return getStorageBits(op->getOperand(0).getType()) > 8;
  return llvm::any_of(op->getOperands(),
                      [&](Value operand) { return wide.contains(operand); });
}

Value Narrower::getHalf(Value value) {
  Value &half = halves[value];
  if (half)
    return half;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  if (std::optional<ConstantBytes> constant = ConstantBytes::get(value))
    return half = narrowConstant(builder, value, *constant);
  return half =
             CastOp::create(builder, value.getLoc(), getHalfType(value), value);
}

void Narrower::visit(Operation *op) {
  Value result = op->getResult(0);
  // Weights are unpacked in f32, since their scales may be tiny.
  if (!isF32(result) || comesFromConstants(result))
    return;
  if (auto widening = dyn_cast<CastOp>(op);
      widening && isFloat(widening.getInput().getType())) {
    if (!isF32(widening.getInput()))
      halves[result] = widening.getInput();
    return;
  }
  if (staysWide(op)) {
    wide.insert(result);
    return;
  }
  for (OpOperand &operand : op->getOpOperands())
    if (isF32(operand.get()))
      operand.set(getHalf(operand.get()));
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(op);
  auto back = CastOp::create(builder, op->getLoc(), result.getType(), result);
  result.replaceAllUsesExcept(back, back);
  result.setType(getHalfType(result));
  halves[back] = result;
}

namespace {
struct LowerPrecision : impl::LowerPrecisionPassBase<LowerPrecision> {
  void runOnOperation() override {
    if (!CodegenOptions::lookup(getOperation()).halfPrecision)
      return;
    Narrower narrower;
    for (Operation *op : collectGraphOps(getOperation()))
      narrower.visit(op);
    rewriteGraph(getOperation(), {});
  }
};
} // namespace

} // namespace lanewise::lw
