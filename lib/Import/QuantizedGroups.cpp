//===- QuantizedGroups.cpp - Keeps QDQ groups in integers -----------------===//
//
// A group is a dequantize, a float op and a quantize, as ONNX's QDQ models have
// them:
//
//   %r = lw.conv (lw.dequantize %x), (lw.dequantize %w)
//   %y = lw.quantize %r
//
// becomes
//
//   %y = lw.conv %x, %w
//
// Ops that only move or pick values are moved ahead of the dequantize.
// Elementwise groups stay as they are, and fuse into one kernel later. The
// rewrites change no value, except that contractions accumulate in integers, as
// QLinearConv does.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Import/QuantizedGroups.h"

#include "lanewise/Dialect/LW/ChannelAxes.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/SumBounds.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/GraphBuilder.h"
#include "lanewise/Import/ImportedFunction.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise {
namespace {

using lw::Tensor;

/// The stored values of which `value` is the `f32` dequantization, or null.
Value getStored(Value value) {
  auto dequantize = value ? value.getDefiningOp<lw::DequantizeOp>() : nullptr;
  return dequantize && dequantize.getType().getElementType().isF32()
             ? dequantize.getInput()
             : nullptr;
}

/// Like `getStored`, if there is one scale and quantizing again would give each
/// stored value back.
Value getRecoverable(Value value) {
  Value stored = getStored(value);
  if (!stored || lw::getQuantizedAxis(stored.getType()) ||
      lw::getStorageBits(stored.getType()) > 16)
    return nullptr;
  float scale = lw::getScale(stored.getType());
  return std::isnormal(scale) && std::isnormal(scale * 65536) ? stored
                                                              : nullptr;
}

/// A copy of `op` with other operands and another element type.
Tensor cloneOn(lw::GraphBuilder &builder, Operation *op, ValueRange operands,
               Type element) {
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  result.setType(cast<ShapedType>(result.getType()).clone(element));
  return {builder, result};
}

Tensor dequantize(Tensor stored) {
  return stored.getBuilder().make<lw::DequantizeOp>(
      stored.getBuilder().getF32Type(), stored);
}

//===----------------------------------------------------------------------===//
// Ops that pick values
//===----------------------------------------------------------------------===//

/// How many leading operands an op picks its result's elements from; 0 if it
/// computes new ones.
unsigned countPickedOperands(Operation *op) {
  return llvm::TypeSwitch<Operation *, unsigned>(op)
      .Case<lw::ConcatOp, lw::MinOp, lw::MaxOp, lw::PadOp>(
          [&](auto) { return op->getNumOperands(); })
      .Case<lw::BroadcastOp, lw::DynamicBroadcastOp, lw::DynamicReshapeOp,
            lw::DynamicSliceOp, lw::GatherOp, lw::GatherNdOp, lw::ReshapeOp,
            lw::SliceOp, lw::TransposeOp>([](auto) { return 1; })
      .Case([](lw::PoolOp pool) { return pool.getKind() == lw::PoolKind::Max; })
      .Case([](lw::ReduceOp reduce) {
        return llvm::is_contained({lw::ReduceKind::Min, lw::ReduceKind::Max},
                                  reduce.getKind()) &&
               llvm::all_of(reduce.getInput().getType().getShape(),
                            [](int64_t size) { return size > 0; });
      })
      .Default(0U);
}

/// The axis of the result that has the elements of the operand's `axis`, if
/// `op` is a reshape or a slice that leaves that axis whole.
std::optional<unsigned> followAxis(Operation *op, unsigned axis) {
  if (!isa<lw::ReshapeOp, lw::SliceOp>(op))
    return std::nullopt;
  ArrayRef<int64_t> from = lw::getShape(op->getOperand(0)),
                    to = lw::getShape(op->getResult(0));
  if (ShapedType::isDynamicShape(from))
    return std::nullopt;
  if (auto slice = dyn_cast<lw::SliceOp>(op))
    return from[axis] == to[axis] && slice.getStride(axis) == 1
               ? std::optional(axis)
               : std::nullopt;
  for (unsigned other : llvm::seq(to.size()))
    if (to[other] == from[axis] && llvm::product_of(to.take_front(other)) ==
                                       llvm::product_of(from.take_front(axis)))
      return other;
  return std::nullopt;
}

/// Moves a reshape or a slice ahead of a dequantize with a scale for each
/// channel. The op runs on the plain integers, and a bitcast puts the scales
/// back on the axis where the channels end up.
Tensor moveChannels(lw::GraphBuilder &builder, Operation *op) {
  Value stored =
      op->getNumOperands() == 1 ? getStored(op->getOperand(0)) : nullptr;
  std::optional<unsigned> axis =
      stored ? lw::getQuantizedAxis(stored.getType()) : std::nullopt;
  if (!axis || !(axis = followAxis(op, *axis)))
    return {};
  Type type = getElementTypeOrSelf(stored), plain = lw::getPlainType(type);
  return dequantize(
      cloneOn(builder, op, Value(Tensor(builder, stored).bitcast(plain)), plain)
          .bitcast(lw::withQuantizedAxis(type, *axis)));
}

Tensor pickBeforeDequantizing(lw::GraphBuilder &builder, Operation *op) {
  if (Tensor moved = moveChannels(builder, op))
    return moved;
  if (auto transpose = dyn_cast<lw::TransposeOp>(op))
    if (Value stored = getStored(transpose.getInput()))
      return dequantize(
          Tensor(builder, stored).transpose(transpose.getPermutation()));

  unsigned count = countPickedOperands(op);
  if (count == 0)
    return {};
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : MutableArrayRef(operands).take_front(count)) {
    operand = getRecoverable(operand);
    if (!operand ||
        getElementTypeOrSelf(operand) != getElementTypeOrSelf(operands.front()))
      return {};
  }
  return dequantize(
      cloneOn(builder, op, operands, getElementTypeOrSelf(operands.front())));
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

/// A float contraction of dequantized operands.
struct Contraction {
  static std::optional<Contraction> match(Operation *op);

  /// The value of one step of the accumulator, for each scale of the weights.
  SmallVector<float> getSteps() const;
  /// The stored bias, if its scale is that of the accumulator, and otherwise
  /// null.
  Value getIntegerBias() const;
  /// `storedBias` may be null.
  Tensor rebuild(lw::GraphBuilder &builder, Type result,
                 Value storedBias) const;

  Operation *op;
  Value input, weights, bias;
  lw::ChannelAxes axes;
};

std::optional<Contraction> Contraction::match(Operation *op) {
  std::optional<lw::ChannelAxes> axes = lw::getChannelAxes(op);
  if (!axes)
    return std::nullopt;
  Contraction found{
      op, getStored(op->getOperand(0)), getStored(op->getOperand(1)),
      op->getNumOperands() > 2 ? op->getOperand(2) : nullptr, *axes};
  if (!found.input || !found.weights)
    return std::nullopt;
  auto weights = cast<ShapedType>(found.weights.getType());
  if (lw::getQuantizedAxis(found.input.getType()) ||
      lw::getQuantizedAxis(weights).value_or(axes->weights) != axes->weights ||
      lw::getStorageBits(found.input.getType()) > 16 ||
      lw::getStorageBits(weights) > 8 ||
      !llvm::all_of(found.getSteps(),
                    [](float step) { return std::isnormal(step); }))
    return std::nullopt;
  return found;
}

SmallVector<float> Contraction::getSteps() const {
  auto type = cast<ShapedType>(weights.getType());
  std::optional<unsigned> axis = lw::getQuantizedAxis(type);
  return llvm::map_to_vector(
      llvm::seq(axis ? type.getDimSize(*axis) : 1), [&](int64_t channel) {
        return lw::getScale(input.getType()) * lw::getScale(type, channel);
      });
}

Value Contraction::getIntegerBias() const {
  Value stored = getStored(bias);
  if (!stored || lw::getStorageBits(stored.getType()) != 32 ||
      lw::getShape(stored).back() > lw::kMaxExpandedElements)
    return nullptr;
  auto type = cast<ShapedType>(stored.getType());
  SmallVector<float> steps = getSteps();
  auto bitcast = stored.getDefiningOp<lw::BitcastOp>();
  auto values = lw::ConstantBytes::get(bitcast ? bitcast.getInput() : stored);
  for (int64_t channel : llvm::seq(type.getNumElements())) {
    float step = steps[channel % steps.size()];
    // Quantizers differ in whether they multiply the scales in f32 or f64.
    bool inSteps = std::abs(lw::getScale(type, channel) - step) <=
                   2 * std::numeric_limits<float>::epsilon() * step;
    bool isZero = values && values->getInteger(type, channel) == 0;
    if (lw::getZeroPoint(type, channel) != 0 || !(inSteps || isZero))
      return nullptr;
  }
  return stored;
}

Tensor Contraction::rebuild(lw::GraphBuilder &builder, Type result,
                            Value storedBias) const {
  SmallVector<Value> operands = {input, weights};
  if (storedBias)
    operands.push_back(storedBias);
  Tensor rebuilt = cloneOn(builder, op, operands, result);
  if (lw::isQuantized(result))
    llvm::TypeSwitch<Operation *>(Value(rebuilt).getDefiningOp())
        .Case<lw::ConvOp, lw::ConvTransposeOp, lw::MatMulOp>(
            [](auto copy) { copy.setScaling(lw::Scaling::Float32); });
  return rebuilt;
}

/// For a contraction whose result stays a float: sums in integers, and then
/// scales the sums.
Tensor accumulateInIntegers(lw::GraphBuilder &builder, Operation *op) {
  std::optional<Contraction> contraction = Contraction::match(op);
  if (!contraction || lw::getStorageBits(contraction->input.getType()) > 8)
    return {};
  Value storedBias = contraction->getIntegerBias();
  lw::SumBounds bounds = lw::boundSums(contraction->input, contraction->weights,
                                       storedBias, contraction->axes.weights);
  bool isWide = bounds.products > INT32_MAX;
  // A bias that could make the sum overflow is added as a float.
  if (!isWide && bounds.withBias > INT32_MAX)
    storedBias = nullptr;
  Tensor sums = contraction->rebuild(
      builder, builder.getIntegerType(isWide ? 64 : 32), storedBias);
  auto perChannel = [&](Tensor values) {
    return values.alongAxis(contraction->axes.result, sums.rank());
  };
  auto steps = llvm::to_vector_of<double>(contraction->getSteps());
  Type real = builder.getF32Type();
  Tensor result = sums.cast(real) *
                  perChannel(builder.numbers(std::ssize(steps), real, steps));
  if (contraction->bias && !storedBias)
    return result + perChannel({builder, contraction->bias});
  return result;
}

//===----------------------------------------------------------------------===//
// Quantizing
//===----------------------------------------------------------------------===//

/// `value` in the per-tensor `type`, if no float is needed to get there.
Tensor quantizeInIntegers(lw::GraphBuilder &builder, Value value, Type type) {
  if (Value stored = getRecoverable(value);
      stored && getElementTypeOrSelf(stored) == type)
    return {builder, stored};
  std::optional<Contraction> contraction =
      Contraction::match(value.getDefiningOp());
  if (!contraction || !value.hasOneUse() ||
      (contraction->bias && !contraction->getIntegerBias()))
    return {};
  return contraction->rebuild(builder, type, contraction->getIntegerBias());
}

/// Moves a clamp behind the quantize. That is exact with quantized bounds,
/// since quantizing is monotonic.
Tensor clampStored(Tensor stored, lw::ClampOp clamp) {
  Type type = stored.element();
  // `lw.clamp` rounds ties away, so it is given bounds that are whole steps.
  auto snap = [&](std::optional<APFloat> bound) -> std::optional<double> {
    if (!bound)
      return std::nullopt;
    float scale = lw::getScale(type);
    return std::nearbyint(float(bound->convertToDouble()) / scale) *
           double(scale);
  };
  return stored.clamp(snap(clamp.getMin()), snap(clamp.getMax()));
}

Tensor skipFloats(lw::GraphBuilder &builder, Operation *op) {
  auto quantize = dyn_cast<lw::QuantizeOp>(op);
  if (!quantize || lw::getQuantizedAxis(quantize.getType()) ||
      lw::getStorageBits(quantize.getType()) > 16)
    return {};
  Type type = quantize.getType().getElementType();
  auto clamp = quantize.getInput().getDefiningOp<lw::ClampOp>();
  if (!clamp || !clamp->hasOneUse())
    return quantizeInIntegers(builder, quantize.getInput(), type);
  Tensor stored = quantizeInIntegers(builder, clamp.getInput(), type);
  return stored ? clampStored(stored, clamp) : stored;
}

/// Replaces each op by what `rewrite` makes of it, unless that is null.
void rewriteEach(Block &block,
                 Tensor (*rewrite)(lw::GraphBuilder &, Operation *)) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        rewriteEach(inner, rewrite);
    lw::GraphBuilder builder(OpBuilder(&op), op.getLoc());
    if (Tensor replacement = rewrite(builder, &op))
      op.getResult(0).replaceAllUsesWith(replacement);
  }
  eraseUnusedOps(block);
}

} // namespace

void fuseQuantizedGroups(Block &block) {
  eraseUnusedOps(block);
  for (auto *rewrite :
       {pickBeforeDequantizing, skipFloats, accumulateInIntegers})
    rewriteEach(block, rewrite);
}

} // namespace lanewise
