//===- ElementwiseOps.cpp - Rules for TFLite's elementwise ops ------------===//

#include "Node.h"

#include "lanewise/Conversion/GraphBuilder.h"

#include <cmath>

using namespace mlir;

namespace lanewise::tflite {

/// For ops whose inputs and attributes are the `lw` op's, or its defaults.
template <typename Op>
static Result convertDirectly(const Node &node) {
  return node.create<Op>(node.resultElement, ValueRange(node.inputs));
}

static bool hasPowerOfTwoScale(Type type) {
  float exponent = std::log2(lw::getScale(type));
  return getTypeFamily(type) == QInt16 &&
         std::abs(exponent - std::round(exponent)) < 1e-3F;
}

/// Only plain integers can wrap.
static lw::Overflow getOverflow(const Node &node) {
  return lw::isPlainInteger(node.resultElement) ? lw::Overflow::Wrap
                                                : lw::Overflow::Saturate;
}

template <typename Op>
static Result convertAdditive(const Node &node) {
  const auto &options = node.getOptions<schema::AddOptions>();
  Value x = node.inputs[0], y = node.inputs[1];
  // The option is on by default, but only in a table that is there.
  bool powerOfTwo = node.optionsTable && options.power_of_two_scales() &&
                    hasPowerOfTwoScale(elementOf(x)) &&
                    hasPowerOfTwoScale(elementOf(y)) &&
                    hasPowerOfTwoScale(node.resultElement);
  return node.activate(
      node.create<Op>(node.resultElement, x, y, getOverflow(node), powerOfTwo),
      options.activation());
}

static Result convertAddN(const Node &node) {
  Result sum = node.inputs.front();
  for (Value term : llvm::drop_begin(node.inputs))
    if (succeeded(sum))
      sum = node.create<lw::AddOp>(node.resultElement, *sum, term,
                                   getOverflow(node));
  return sum;
}

/// From 16 bits to 8, LiteRT ignores all scales and the inputs' zero points. It
/// multiplies fractions of 2^15, and gives a fraction of 2^7: `R(H16(x, y),
/// 8)`.
static Result multiplyFractions(const Node &node) {
  lw::GraphBuilder builder(node.builder, node.loc);
  Type i16 = builder.getI16Type(), result = node.resultElement;
  lw::Tensor x = lw::Tensor(builder, node.inputs[0]).bitcast(i16),
             y = lw::Tensor(builder, node.inputs[1]).bitcast(i16);
  lw::Tensor high = builder.make<lw::RescaleOp>(
      i16, builder.make<lw::MulOp>(builder.getI32Type(), x, y),
      ArrayRef<int32_t>{1}, ArrayRef<int32_t>{15});
  Type steps = lw::getQuantizedType(lw::getPlainType(result), 256,
                                    lw::getZeroPoint(result));
  lw::Tensor product =
      builder.make<lw::QuantizeOp>(steps, high.cast(builder.getF32Type()))
          .bitcast(result);
  if (!product)
    return failure();
  return Value(product);
}

/// Serves SQUARE too, which has one input.
static Result convertMul(const Node &node) {
  Value x = node.inputs.front(), y = node.inputs.back();
  unsigned from = getTypeFamily(elementOf(x)),
           to = getTypeFamily(node.resultElement);
  bool narrows = from == QInt16 && getTypeFamily(elementOf(y)) == QInt16 &&
                 (to & Quantized8);
  if (from != to && !narrows)
    return node.refuse() << "its result must be stored as its inputs are";
  return node.activate(
      narrows
          ? multiplyFractions(node)
          : node.create<lw::MulOp>(node.resultElement, x, y, getOverflow(node)),
      node.getOptions<schema::ActivationOptions>().activation());
}

static Result convertDiv(const Node &node) {
  return node.activate(
      convertDirectly<lw::DivOp>(node),
      node.getOptions<schema::ActivationOptions>().activation());
}

static Result convertFloorMod(const Node &node) {
  Result part = convertDirectly<lw::FloorDivOp>(node);
  if (succeeded(part))
    part = node.create<lw::MulOp>(node.resultElement, *part, node.inputs[1],
                                  lw::Overflow::Wrap);
  if (failed(part))
    return failure();
  return node.create<lw::SubOp>(node.resultElement, node.inputs[0], *part,
                                lw::Overflow::Wrap);
}

template <lw::Predicate predicate>
static Result convertComparison(const Node &node) {
  return node.create<lw::CompareOp>(node.resultElement, predicate,
                                    node.inputs[0], node.inputs[1]);
}

/// Unlike SELECT_V2, a vector of conditions picks along the first axis.
static Result convertSelect(const Node &node) {
  lw::Shape shape(getShape(node.inputs[0]));
  size_t rank = getShape(node.inputs[1]).size();
  if (shape.size() == 1 && rank > 1)
    shape.resize(rank, 1);
  Result condition = node.reshape(node.inputs[0], shape);
  if (failed(condition))
    return failure();
  return node.create<lw::SelectOp>(node.resultElement, *condition,
                                   node.inputs[1], node.inputs[2]);
}

template <schema::Activation activation>
static Result convertRelu(const Node &node) {
  return node.activate(node.inputs[0], activation);
}

static Result convertRelu0To1(const Node &node) {
  return node.clamp(node.inputs[0], 0, 1);
}

static Result convertLeakyRelu(const Node &node) {
  float alpha = node.getOptions<schema::LeakyReluOptions>().alpha();
  return node.create<lw::LeakyReluOp>(
      node.resultElement, node.inputs[0], APFloat(alpha),
      alpha < 0 && node.importOptions.match == MatchedRuntime::LiteRT2);
}

static Result convertGelu(const Node &node) {
  return node.create<lw::GeluOp>(
      node.resultElement, node.inputs[0],
      node.getOptions<schema::GeluOptions>().approximate());
}

static Result convertQuantize(const Node &node) {
  return lw::isFloat(elementOf(node.inputs[0]))
             ? convertDirectly<lw::QuantizeOp>(node)
             : convertDirectly<lw::RequantizeOp>(node);
}

static Result convertDequantize(const Node &node) {
  return lw::isFloat(elementOf(node.inputs[0]))
             ? convertDirectly<lw::CastOp>(node)
             : node.dequantize(0);
}

/// Converts stored values, whatever scales the tensors have.
static Result convertCast(const Node &node) {
  Value input = node.inputs[0];
  Result value = node.relabel(input, lw::getPlainType(elementOf(input)));
  if (succeeded(value))
    value = node.create<lw::CastOp>(lw::getPlainType(node.resultElement),
                                    *value, lw::Overflow::Wrap);
  return failed(value) ? value : node.relabel(*value, node.resultElement);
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
    {FLOOR_MOD, convertFloorMod, Int, {Data, Data}},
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
