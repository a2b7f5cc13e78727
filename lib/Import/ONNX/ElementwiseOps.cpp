//===- ElementwiseOps.cpp - ONNX's arithmetic, logic and activations ------===//

#include "NodeBuilder.h"

using namespace mlir;
using lanewise::lw::Predicate;

namespace lanewise::onnx {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

//===----------------------------------------------------------------------===//
// Arithmetic and logic
//===----------------------------------------------------------------------===//

template <typename Op>
Tensor unary(NodeBuilder &n) {
  return n.input(0).apply<Op>();
}

/// Combines the inputs from left to right.
template <typename Combine>
Tensor chain(NodeBuilder &n) {
  n.requireOneType();
  Tensor result = n.input(0);
  for (Tensor next : llvm::drop_begin(n.inputs))
    result = Combine()(result, next);
  return result;
}

template <typename Op>
struct Apply {
  Tensor operator()(Tensor lhs, Tensor rhs) const { return lhs.apply<Op>(rhs); }
};

template <typename Op>
constexpr Converter binary = chain<Apply<Op>>;

template <Predicate predicate>
Tensor compare(NodeBuilder &n) {
  return n.input(0).compare(predicate, n.input(1));
}

Tensor mean(NodeBuilder &n) {
  return chain<std::plus<>>(n) / double(n.inputs.size());
}

Tensor mod(NodeBuilder &n) {
  n.requireOneType();
  Tensor x = n.input(0), y = n.input(1);
  if (!n.getInt("fmod", 0))
    return floorModulo(x, y);
  return lw::isFloat(x.element()) ? x.apply<lw::RemOp>(y) : x - x / y * y;
}

Tensor pow(NodeBuilder &n) {
  Tensor base = n.input(0), exponent = n.input(1);
  Type type = base.element();
  // Exporters write the squares of a normalization as Pow(x, 2).
  if (exponent.rank() <= base.rank() && exponent.count() == 1 &&
      (exponent.getFloats() == SmallVector<float>{2} ||
       exponent.getIntegers() == Shape{2}))
    return base * base;
  if (exponent.element() == type)
    return base.apply<lw::PowOp>(exponent);
  bool anyFloat = lw::isFloat(type) || lw::isFloat(exponent.element());
  Type common = anyFloat ? Type(n.getF32Type()) : n.getI64Type();
  Tensor power = base.cast(common).apply<lw::PowOp>(exponent.cast(common));
  if (!anyFloat || lw::isFloat(type))
    return power.cast(type);
  // For a whole exponent, compute in integers: a float power that is slightly
  // too small would be truncated to the integer below.
  Tensor whole = exponent.cast(n.getI64Type());
  Tensor exact = base.cast(n.getI64Type()).apply<lw::PowOp>(whole).cast(type);
  return whole.cast(exponent.element())
      .compare(Predicate::Eq, exponent)
      .select(exact, power.cast(type));
}

Tensor bitShift(NodeBuilder &n) {
  if (!n.has("direction"))
    return n.fail("BitShift needs a 'direction'");
  return n.getString("direction", "") == "LEFT" ? binary<lw::ShiftLeftOp>(n)
                                                : binary<lw::ShiftRightOp>(n);
}

Tensor sign(NodeBuilder &n) { return lw::sign(n.input(0)); }

Tensor isInf(NodeBuilder &n) {
  Tensor x = n.input(0);
  auto detect = [&](StringRef side, double infinity) {
    double sought = n.getInt(side, 1) ? infinity : std::nan("");
    return x.compare(Predicate::Eq, x.scalar(sought));
  };
  return detect("detect_negative", -kInfinity)
      .apply<lw::OrOp>(detect("detect_positive", kInfinity));
}

Tensor isNaN(NodeBuilder &n) { return n.input(0).isNaN(); }

Tensor where(NodeBuilder &n) {
  return n.input(0).select(n.input(1), n.input(2));
}

Tensor identity(NodeBuilder &n) { return n.input(0); }

Tensor dropout(NodeBuilder &n) {
  if (n.getInt("training_mode", 0) && n.getFloat("ratio", 0.5) != 0)
    return n.refuse("with 'training_mode' it is random");
  Tensor x = n.input(0);
  Type mask = n.opset() < 10 ? x.element() : n.getI1Type();
  n.laterOutputs = {n.numbers({}, mask, 1).broadcastTo(x.sizes())};
  return x;
}

Tensor cast(NodeBuilder &n) {
  if (n.getInt("to") == 0)
    return n.fail("Cast needs an element type as 'to'");
  if (n.getInt("to") == kDoubleType)
    return n.input(0).cast(n.getF32Type());
  return n.input(0).cast(n.getElementType("to", n.getF32Type()));
}

Tensor castLike(NodeBuilder &n) {
  return n.input(0).cast(n.input(1).element());
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

Tensor relu(NodeBuilder &n) { return n.input(0).clamp(0, std::nullopt); }

/// The value of a constant of one element, if a double holds it exactly and it
/// is not NaN.
std::optional<double> getBound(Tensor bound) {
  if (bound.count() != 1)
    return std::nullopt;
  if (auto floats = bound.getFloats(); floats && !std::isnan(floats->front()))
    return floats->front();
  if (auto integers = bound.getIntegers();
      integers && llvm::isInt<53>(integers->front()))
    return double(integers->front());
  return std::nullopt;
}

Tensor clipBetween(Tensor x, Tensor low, Tensor high) {
  std::optional<double> min = getBound(low), max = getBound(high);
  if (bool(min) == bool(low) && bool(max) == bool(high) &&
      !(min && max && min > max))
    return min || max ? x.clamp(min, max) : x;
  if (low)
    x = x.apply<lw::MaxOp>(low.reshape({}));
  return high ? x.apply<lw::MinOp>(high.reshape({})) : x;
}

Tensor clipByAttributes(NodeBuilder &n) {
  constexpr float largest = std::numeric_limits<float>::max();
  Tensor x = n.input(0);
  return clipBetween(x, x.scalar(n.getFloat("min", -largest)),
                     x.scalar(n.getFloat("max", largest)));
}

Tensor clip(NodeBuilder &n) {
  n.requireOneType();
  return clipBetween(n.input(0), n.input(1), n.input(2));
}

Tensor leakyRelu(NodeBuilder &n) {
  return n.input(0).apply<lw::LeakyReluOp>(APFloat(n.getFloat("alpha", 0.01F)));
}

Tensor thresholdedRelu(NodeBuilder &n) {
  Tensor x = n.input(0);
  return exceeds(x, n.getFloat("alpha", 1)).select(x, x.scalar(0));
}

Tensor elu(NodeBuilder &n) {
  return n.input(0).apply<lw::EluOp>(APFloat(n.getFloat("alpha", 1)));
}

Tensor selu(NodeBuilder &n) {
  return n.input(0).apply<lw::EluOp>(
             APFloat(n.getFloat("alpha", 1.67326319F))) *
         n.getFloat("gamma", 1.05070102F);
}

Tensor celu(NodeBuilder &n) {
  Tensor x = n.input(0);
  float alpha = n.getFloat("alpha", 1);
  // `lw.elu` is `expm1` for negative operands only.
  Tensor curve = alpha > 0 ? (x / alpha).apply<lw::EluOp>(APFloat(1.0F))
                           : (x / alpha).apply<lw::ExpOp>() - 1;
  return isNegative(x).select(curve * alpha, x);
}

Tensor gelu(NodeBuilder &n) {
  return n.input(0).apply<lw::GeluOp>(n.getString("approximate", "none") ==
                                      "tanh");
}

Tensor hardSigmoid(NodeBuilder &n) {
  return (n.input(0) * n.getFloat("alpha", 0.2F) + n.getFloat("beta", 0.5))
      .clamp(0, 1);
}

/// Multiplies by a sixth, where `lw.hard_swish` divides by 6.
Tensor hardSwish(NodeBuilder &n) {
  Tensor x = n.input(0);
  return x * (x * (1.0 / 6) + 0.5).clamp(0, 1);
}

Tensor swish(NodeBuilder &n) {
  Tensor x = n.input(0);
  float alpha = n.getFloat("alpha", 1);
  return x * (alpha == 1 ? x : x * alpha).apply<lw::SigmoidOp>();
}

template <Converter activate>
Tensor gate(NodeBuilder &n) {
  return activate(n) * n.input(1);
}

/// `ln(1 + e^x)`, which neither overflows nor loses a small result.
Tensor softplus(NodeBuilder &n) {
  Tensor x = n.input(0);
  Tensor small = x.apply<lw::AbsOp>().apply<lw::NegOp>().apply<lw::ExpOp>();
  return x.clamp(0, std::nullopt) + logOfOnePlus(small);
}

Tensor mish(NodeBuilder &n) {
  return n.input(0) * softplus(n).apply<lw::TanhOp>();
}

Tensor softsign(NodeBuilder &n) {
  return n.input(0) / (n.input(0).apply<lw::AbsOp>() + 1);
}

Tensor shrink(NodeBuilder &n) {
  Tensor x = n.input(0);
  float bias = n.getFloat("bias", 0), threshold = n.getFloat("lambd", 0.5);
  return x.compare(Predicate::Lt, x.scalar(-threshold))
      .select(x + bias, exceeds(x, threshold).select(x - bias, x.scalar(0)));
}

constexpr Operator kOperators[] = {
    {"Abs", unary<lw::AbsOp>, kNumber, "X"},
    {"Add", chain<std::plus<>>, kNumber, "A B"},
    {"And", binary<lw::AndOp>, Bool, "A B"},
    {"BitShift", bitShift, Int, "X Y", "direction=LEFT|RIGHT"},
    {"BitwiseAnd", binary<lw::AndOp>, Int, "A B"},
    {"BitwiseNot", unary<lw::NotOp>, Int, "X"},
    {"BitwiseOr", binary<lw::OrOp>, Int, "A B"},
    {"BitwiseXor", binary<lw::XorOp>, Int, "A B"},
    // `saturate` and `round_mode` concern 8-bit floats alone.
    {"Cast", cast, kPlain, "input", "to saturate round_mode"},
    {"CastLike", castLike, kPlain, "input target_type", "saturate round_mode"},
    {"Ceil", unary<lw::CeilOp>, Float, "X"},
    {"Celu", inF32<celu>, Float, "X", "alpha"},
    {"Clip", clipByAttributes, Float, "input", "min max"},
    {"Clip", clip, kNumber, "input min? max?", "", "", 11},
    {"Cos", unary<lw::CosOp>, Float, "input"},
    {"Div", chain<std::divides<>>, kNumber, "A B"},
    {"Dropout", dropout, Float, "data ratio!? training_mode!?", "ratio seed",
     "inference only", 7},
    {"Elu", elu, Float, "X", "alpha"},
    {"Equal", compare<Predicate::Eq>, kPlain, "A B"},
    {"Erf", unary<lw::ErfOp>, Float, "input"},
    {"Exp", unary<lw::ExpOp>, Float, "input"},
    {"Floor", unary<lw::FloorOp>, Float, "X"},
    {"GeGLU", inF32<gate<gelu>>, Float, "A B", "approximate=none|tanh"},
    {"Gelu", gelu, Float, "X", "approximate=none|tanh"},
    {"Greater", compare<Predicate::Gt>, kNumber, "A B"},
    {"GreaterOrEqual", compare<Predicate::Ge>, kNumber, "A B"},
    {"HardSigmoid", inF32<hardSigmoid>, Float, "X", "alpha beta"},
    {"HardSwish", inF32<hardSwish>, Float, "X"},
    {"Identity", identity, kPlain, "input@"},
    {"IsInf", isInf, Float, "X", "detect_negative detect_positive"},
    {"IsNaN", isNaN, Float, "X"},
    {"LeakyRelu", inF32<leakyRelu>, Float, "X", "alpha"},
    {"Less", compare<Predicate::Lt>, kNumber, "A B"},
    {"LessOrEqual", compare<Predicate::Le>, kNumber, "A B"},
    {"Log", unary<lw::LogOp>, Float, "input"},
    {"Max", binary<lw::MaxOp>, kNumber, "data*"},
    {"Mean", inF32<mean>, Float, "data*"},
    {"Min", binary<lw::MinOp>, kNumber, "data*"},
    {"Mish", inF32<mish>, Float, "X"},
    {"Mod", mod, kNumber, "A B", "fmod=0|1"},
    {"Mul", chain<std::multiplies<>>, kNumber, "A B"},
    {"Neg", unary<lw::NegOp>, kNumber, "X"},
    {"Not", unary<lw::NotOp>, Bool, "X"},
    {"Or", binary<lw::OrOp>, Bool, "A B"},
    {"PRelu", binary<lw::PReluOp>, kNumber, "X slope", "", "", 7},
    {"Pow", pow, kNumber, "X Y"},
    {"Reciprocal", unary<lw::ReciprocalOp>, Float, "X"},
    {"Relu", relu, kNumber, "X"},
    {"Round", unary<lw::RoundOp>, Float, "X"},
    {"Selu", inF32<selu>, Float, "X", "alpha gamma", "", 6},
    {"Shrink", inF32<shrink>, Float, "input", "bias lambd"},
    {"Sigmoid", unary<lw::SigmoidOp>, Float, "X"},
    {"Sign", sign, kNumber, "input"},
    {"Sin", unary<lw::SinOp>, Float, "input"},
    {"Softplus", inF32<softplus>, Float, "X"},
    {"Softsign", inF32<softsign>, Float, "input"},
    {"Sqrt", unary<lw::SqrtOp>, Float, "X"},
    {"Sub", chain<std::minus<>>, kNumber, "A B"},
    {"Sum", inF32<chain<std::plus<>>>, Float, "data*"},
    {"SwiGLU", inF32<gate<swish>>, Float, "A B", "alpha"},
    {"Swish", inF32<swish>, Float, "X", "alpha"},
    {"Tanh", unary<lw::TanhOp>, Float, "input"},
    {"ThresholdedRelu", inF32<thresholdedRelu>, Float, "X", "alpha"},
    {"Where", where, kPlain, "condition X Y"},
    {"Xor", binary<lw::XorOp>, Bool, "A B"},
};

} // namespace

ArrayRef<Operator> getElementwiseOperators() { return kOperators; }

} // namespace lanewise::onnx
