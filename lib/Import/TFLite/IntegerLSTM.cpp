//===- IntegerLSTM.cpp - TFLite's LSTM with 8-bit data and a 16-bit cell --===//

#include "LSTM.h"

#include "FixedPoint.h"

#include <cmath>

using namespace mlir;

namespace lanewise::tflite::lstm {

/// A gate's sum has 3 integer bits and 12 fraction bits.
constexpr int kGateIntegerBits = 3;
constexpr float kGateScale = 0x1p-12F;

static float getScale(Node &n, unsigned input) {
  if (n.fileScales[input].size() == 1)
    return n.fileScales[input].front();
  n.fail("input " + Twine(input) + " needs one scale");
  return 1;
}

static Tensor getStored(Node &n, unsigned input, unsigned bits) {
  return n.relabel(n.inputs[input], n.getIntegerType(bits));
}

/// `x` times the weights of all gates, in the gates' scale.
static Tensor weigh(const Layer &layer, Tensor x, Input group, Value bias,
                    Type storage) {
  Node &n = layer.n;
  Tensors weights;
  SmallVector<float> ratios;
  for (unsigned input : layer.listInputs(group)) {
    weights.push_back(getStored(n, input, 8));
    ratios.append(layer.width,
                  getScale(n, input) * lw::getScale(x.element()) / kGateScale);
  }
  return rescale(n.make<lw::MatMulOp>(n.getI32Type(), x,
                                      n.concatenate(weights, 0), bias,
                                      /*transpose_rhs=*/true),
                 ratios, storage);
}

/// The type of the output before it is projected.
static Type getHiddenType(Node &n) {
  Shape intermediates =
      toIntegers(n.file.getOperator(n.number).intermediates());
  if (intermediates.size() != 5) {
    n.fail("an 8-bit LSTM needs 5 intermediate tensors, which its form with a "
           "16-bit cell has");
    return nullptr;
  }
  FailureOr<Type> type =
      n.file.getElementType(intermediates.back(), n.getLoc());
  if (failed(type))
    n.abandon();
  else if (getTypeFamily(*type) != QInt8 || lw::getQuantizedAxis(*type))
    n.fail("its last intermediate tensor must be int8, with one scale");
  return n.hasFailed() ? nullptr : *type;
}

static int getCellExponent(Node &n) {
  return std::ilogb(getScale(n, CellState) * std::numbers::sqrt2);
}

Tensor weighIntegers(const Layer &layer, Tensor x) {
  Node &n = layer.n;
  if (n.inputs[NormWeights + Forget])
    return n.fail("layer normalization is supported only for floats");
  if (getTypeFamily(n.inputs[OutputState].element()) != QInt8 ||
      getTypeFamily(n.inputs[CellState].element()) != QInt16 ||
      lw::getQuantizedAxis(x.element()) || getCellExponent(n) < -15 ||
      getCellExponent(n) > -9)
    return n.fail("with int8 data, it needs an int8 output state, and an int16 "
                  "cell with a scale from 2^-15 to 2^-9");
  Tensors biases;
  for (unsigned input : layer.listInputs(Biases))
    biases.push_back(getStored(n, input, 32));
  return weigh(layer, x, DataWeights, n.concatenate(biases, 0), n.getI16Type());
}

/// Clamps `x` to ±`bound`, which is a real number. A bound below one step of
/// `scale` means no clipping.
static Tensor clip(Tensor x, float bound, float scale) {
  double steps = std::trunc(
      std::min<double>(bound / scale, double(lw::getStorageMax(x.element()))));
  return steps > 0 ? x.clamp(-steps, steps) : x;
}

static Tensor project(const Layer &layer, Tensor hidden) {
  Node &n = layer.n;
  Type state = n.inputs[OutputState].element();
  Tensor sums = n.make<lw::MatMulOp>(
      n.getI32Type(), hidden, getStored(n, Projection, 8),
      n.inputs[ProjectionBias] ? Value(getStored(n, ProjectionBias, 32))
                               : nullptr,
      /*transpose_rhs=*/true);
  float ratio = getScale(n, Projection) * lw::getScale(hidden.element()) /
                lw::getScale(state);
  return clip(rescale(sums, ratio, n.getI8Type(), lw::getZeroPoint(state)),
              layer.projectionClip, lw::getScale(state));
}

Tensors stepInIntegers(const Layer &layer, Tensor weighed, Tensor output,
                       Tensor cell) {
  Node &n = layer.n;
  Type narrow = n.getI16Type(), wide = n.getI32Type(),
       hiddenType = getHiddenType(n), cellType = cell.element();
  if (!hiddenType)
    return {};
  int exponent = getCellExponent(n);
  auto add = [&](Tensor x, Tensor y) {
    return n.make<lw::AddOp>(narrow, x, y, lw::Overflow::Saturate);
  };
  Tensor sums = add(weighed, weigh(layer, output, StateWeights, nullptr, wide));
  cell = cell.bitcast(narrow);
  auto open = [&](Gate gate) {
    Tensor sum = layer.getGate(sums, gate);
    if (unsigned peephole = Layer::getPeephole(gate); n.inputs[peephole])
      sum = add(
          sum, rescale(multiplyWide(getStored(n, peephole, 16), cell),
                       std::ldexp(getScale(n, peephole), exponent) / kGateScale,
                       wide));
    return computeLogistic(sum, kGateIntegerBits);
  };
  auto multiply = [&](Tensor x, Tensor y, int shift) {
    return shiftRightRounding(multiplyWide(x, y), shift).cast(narrow);
  };

  Tensor kept = open(Forget), admitted = layer.isCoupled()
                                             ? kept.scalar(INT16_MAX) - kept
                                             : open(Admit);
  Tensor fresh = computeTanh(layer.getGate(sums, Cell), kGateIntegerBits);
  cell = clip(
      add(multiply(kept, cell, 15), multiply(admitted, fresh, 30 + exponent)),
      layer.cellClip, lw::getScale(cellType));
  // With a projection, LiteRT negates the hidden tensor's zero point.
  // Converters make it 0 in any case.
  int64_t zeroPoint =
      lw::getZeroPoint(hiddenType) * (n.inputs[Projection] ? -1 : 1);
  float scale = lw::getScale(hiddenType);
  Tensor hidden =
      rescale(multiplyWide(open(Output), computeTanh(cell, 15 + exponent)),
              float(0x1p-30 / scale), n.getI8Type(), zeroPoint);
  if (n.inputs[Projection])
    hidden = project(layer, hidden.bitcast(lw::getQuantizedType(
                                n.getI8Type(), scale, zeroPoint)));
  return {hidden.bitcast(output.element()), cell.bitcast(cellType)};
}

} // namespace lanewise::tflite::lstm
