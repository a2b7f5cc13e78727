//===- ElementwiseOps.cpp - Rules for TFLite's elementwise ops ------------===//

#include "Node.h"

#include <cmath>

using namespace mlir;

namespace lanewise::tflite {

/// For ops whose inputs and attributes are the `lw` op's, or its defaults.
template <typename Op>
static Tensor convertDirectly(Node &n) {
  return n.makeResult<Op>(ValueRange(llvm::to_vector_of<Value>(n.inputs)));
}

static bool hasPowerOfTwoScale(Type type) {
  float exponent = std::log2(lw::getScale(type));
  return getTypeFamily(type) == QInt16 &&
         std::abs(exponent - std::round(exponent)) < 1e-3F;
}

/// Only plain integers can wrap.
static lw::Overflow getOverflow(const Node &n) {
  return lw::isPlainInteger(n.resultElement()) ? lw::Overflow::Wrap
                                               : lw::Overflow::Saturate;
}

template <typename Op>
static Tensor convertAdditive(Node &n) {
  const auto &options = n.getOptions<schema::AddOptions>();
  Tensor x = n.inputs[0], y = n.inputs[1];
  // The option defaults to true, but counts as false if the op has no options
  // table at all.
  bool powerOfTwo = n.hasOptions() && options.power_of_two_scales() &&
                    hasPowerOfTwoScale(x.element()) &&
                    hasPowerOfTwoScale(y.element()) &&
                    hasPowerOfTwoScale(n.resultElement());
  return n.activate(n.makeResult<Op>(x, y, getOverflow(n), powerOfTwo),
                    options.activation());
}

static Tensor convertAddN(Node &n) {
  Tensor sum = n.inputs.front();
  for (Tensor term : llvm::drop_begin(n.inputs))
    sum = n.makeResult<lw::AddOp>(sum, term, getOverflow(n));
  return sum;
}

/// From 16 bits to 8, LiteRT ignores all scales and the inputs' zero points. It
/// multiplies fractions of 2^15, and gives a fraction of 2^7: `R(H16(x, y),
/// 8)`.
static Tensor multiplyFractions(Node &n) {
  Type i16 = n.getI16Type(), result = n.resultElement();
  Tensor x = n.inputs[0].bitcast(i16), y = n.inputs[1].bitcast(i16);
  Tensor high =
      n.make<lw::RescaleOp>(i16, n.make<lw::MulOp>(n.getI32Type(), x, y),
                            ArrayRef<int32_t>{1}, ArrayRef<int32_t>{15});
  Type steps = lw::getQuantizedType(lw::getPlainType(result), 256,
                                    lw::getZeroPoint(result));
  return n.make<lw::QuantizeOp>(steps, high.cast(n.getF32Type()))
      .bitcast(result);
}

/// Serves SQUARE too, which has one input.
static Tensor convertMul(Node &n) {
  Tensor x = n.inputs.front(), y = n.inputs.back();
  unsigned from = getTypeFamily(x.element()),
           to = getTypeFamily(n.resultElement());
  bool narrows = from == QInt16 && getTypeFamily(y.element()) == QInt16 &&
                 (to & Quantized8);
  if (from != to && !narrows)
    return n.fail("its result must be stored as its inputs are");
  return n.activate(narrows ? multiplyFractions(n)
                            : n.makeResult<lw::MulOp>(x, y, getOverflow(n)),
                    n.getOptions<schema::ActivationOptions>().activation());
}

static Tensor convertDiv(Node &n) {
  return n.activate(convertDirectly<lw::DivOp>(n),
                    n.getOptions<schema::ActivationOptions>().activation());
}

static Tensor convertFloorMod(Node &n) {
  return floorModulo(n.inputs[0], n.inputs[1]);
}

static Tensor convertSign(Node &n) {
  Tensor x = n.inputs[0];
  return x.isNaN().select(x.scalar(0), sign(x));
}

static Tensor convertArcTangent(Node &n) {
  return arcTangent(n.inputs[0], n.inputs[1]);
}

template <lw::Predicate predicate>
static Tensor convertComparison(Node &n) {
  return n.inputs[0].compare(predicate, n.inputs[1]);
}

/// Unlike SELECT_V2, a vector of conditions picks along the first axis.
static Tensor convertSelect(Node &n) {
  Tensor condition = n.inputs[0];
  if (condition.rank() == 1)
    condition = condition.alongAxis(0, n.inputs[1].rank());
  return condition.select(n.inputs[1], n.inputs[2]);
}

template <schema::Activation activation>
static Tensor convertRelu(Node &n) {
  return n.activate(n.inputs[0], activation);
}

static Tensor convertRelu0To1(Node &n) {
  return n.inputs[0].clamp(0, 1, n.resultElement());
}

static Tensor convertLeakyRelu(Node &n) {
  float alpha = n.getOptions<schema::LeakyReluOptions>().alpha();
  return n.makeResult<lw::LeakyReluOp>(
      n.inputs[0], APFloat(alpha),
      alpha < 0 && n.importOptions.match == MatchedRuntime::LiteRT2);
}

static Tensor convertGelu(Node &n) {
  return n.makeResult<lw::GeluOp>(
      n.inputs[0], n.getOptions<schema::GeluOptions>().approximate());
}

static Tensor convertQuantize(Node &n) {
  return lw::isFloat(n.inputs[0].element())
             ? convertDirectly<lw::QuantizeOp>(n)
             : convertDirectly<lw::RequantizeOp>(n);
}

static Tensor convertDequantize(Node &n) {
  return lw::isFloat(n.inputs[0].element()) ? convertDirectly<lw::CastOp>(n)
                                            : n.dequantize(0);
}

/// Converts stored values, whatever scales the tensors have.
static Tensor convertCast(Node &n) {
  Tensor stored =
      n.relabel(n.inputs[0], lw::getPlainType(n.inputs[0].element()));
  return n.relabel(stored.cast(lw::getPlainType(n.resultElement())),
                   n.resultElement());
}

std::vector<Rule> getElementwiseRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  using Activation = schema::Activation;
  constexpr unsigned real = Float | Quantized;
  // clang-format off
  return {
    {ADD, convertAdditive<lw::AddOp>, Numeric, {Data, Data}, Options::Add},
    {SUB, convertAdditive<lw::SubOp>, Numeric, {Data, Data}, Options::Sub},
    {ADD_N, convertAddN, Float | Int, {Data}, {}, "", Last::Repeated},
    {MUL, convertMul, Numeric, {Data, Data}, Options::Mul},
    {SQUARE, convertMul, Float | Int, {Data}},
    {DIV, convertDiv, Float | Int | Quantized8, {Data, Data}, Options::Div},
    {FLOOR_DIV, convertDirectly<lw::FloorDivOp>, Float | Int, {Data, Data}},
    {FLOOR_MOD, convertFloorMod, Float | Int, {Data, Data}},
    {MINIMUM, convertDirectly<lw::MinOp>, Numeric, {Stored, Stored}},
    {MAXIMUM, convertDirectly<lw::MaxOp>, Numeric, {Stored, Stored}},
    {SQUARED_DIFFERENCE, convertDirectly<lw::SquaredDifferenceOp>, Numeric, {Data, Data}},
    {POW, convertDirectly<lw::PowOp>, Float | Int, {Data, Data}},
    {PRELU, convertDirectly<lw::PReluOp>, real, {Data, Data}},

    {EQUAL, convertComparison<lw::Predicate::Eq>, AnyType, {Data, Data}},
    {NOT_EQUAL, convertComparison<lw::Predicate::Ne>, AnyType, {Data, Data}},
    {LESS, convertComparison<lw::Predicate::Lt>, Numeric, {Data, Data}},
    {LESS_EQUAL, convertComparison<lw::Predicate::Le>, Numeric, {Data, Data}},
    {GREATER, convertComparison<lw::Predicate::Gt>, Numeric, {Data, Data}},
    {GREATER_EQUAL, convertComparison<lw::Predicate::Ge>, Numeric, {Data, Data}},
    {LOGICAL_AND, convertDirectly<lw::AndOp>, Bool, {Data, Data}},
    {LOGICAL_OR, convertDirectly<lw::OrOp>, Bool, {Data, Data}},
    {LOGICAL_NOT, convertDirectly<lw::NotOp>, Bool, {Data}},
    {BITWISE_XOR, convertDirectly<lw::XorOp>, Int, {Data, Data}},
    {SELECT, convertSelect, AnyType, {Other, Stored, Stored}},
    {SELECT_V2, convertDirectly<lw::SelectOp>, AnyType, {Other, Stored, Stored}},

    {ABS, convertDirectly<lw::AbsOp>, Numeric, {Data}},
    {NEG, convertDirectly<lw::NegOp>, Numeric, {Data}},
    {SQRT, convertDirectly<lw::SqrtOp>, real, {Data}},
    {RSQRT, convertDirectly<lw::RsqrtOp>, real, {Data}},
    {EXP, convertDirectly<lw::ExpOp>, real, {Data}},
    {LOG, convertDirectly<lw::LogOp>, real, {Data}},
    {SIGN, convertSign, Float | Int, {Data}},
    {ATAN2, convertArcTangent, F32, {Data, Data}},
    {SIN, convertDirectly<lw::SinOp>, Float, {Data}},
    {COS, convertDirectly<lw::CosOp>, Float, {Data}},
    {FLOOR, convertDirectly<lw::FloorOp>, Float, {Data}},
    {CEIL, convertDirectly<lw::CeilOp>, Float, {Data}},
    {ROUND, convertDirectly<lw::RoundOp>, Float, {Data}},

    {RELU, convertRelu<Activation::RELU>, Numeric, {Data}},
    {RELU6, convertRelu<Activation::RELU6>, Numeric, {Data}},
    {RELU_N1_TO_1, convertRelu<Activation::RELU_N1_TO_1>, Numeric, {Data}},
    {RELU_0_TO_1, convertRelu0To1, Numeric, {Data}},
    {LEAKY_RELU, convertLeakyRelu, real, {Data}, Options::LeakyRelu,
     "`--match` decides how a negative slope rounds"},
    {ELU, convertDirectly<lw::EluOp>, real, {Data}},
    {GELU, convertGelu, real, {Data}, Options::Gelu},
    {HARD_SWISH, convertDirectly<lw::HardSwishOp>, real, {Data}},
    {LOGISTIC, convertDirectly<lw::SigmoidOp>, real, {Data}},
    {TANH, convertDirectly<lw::TanhOp>, real, {Data}},

    {QUANTIZE, convertQuantize, real, {Other}, {}, "per tensor or per axis; also int32"},
    {DEQUANTIZE, convertDequantize, F16 | Quantized, {Other}, {}, "per tensor or per axis"},
    {CAST, convertCast, AnyType, {Data}, Options::Cast},
  };
  // clang-format on
}

} // namespace lanewise::tflite
