//===- RecurrentOps.cpp - Rules for TFLite's LSTM, RNN and SVDF -----------===//

#include "DynamicRange.h"
#include "FixedPoint.h"
#include "LSTM.h"

using namespace mlir;

namespace lanewise::tflite {

static Tensor activate(Node &n, Tensor x, schema::Activation activation) {
  return activation == schema::Activation::TANH ? x.apply<lw::TanhOp>()
                                                : n.activate(x, activation);
}

/// The float `x` times the transposed weights of each of `inputs`, plus `bias`.
/// The products lie side by side along the last axis.
static Tensor weigh(Node &n, Tensor x, ArrayRef<unsigned> inputs, Tensor bias,
                    bool hasZeroPoint) {
  Tensors weights, scales;
  bool isPlain = lw::isFloat(n.inputs[inputs.front()].element());
  for (unsigned input : inputs) {
    weights.push_back(isPlain ? n.inputs[input]
                              : getDynamicWeights(n, 0, input));
    if (!isPlain)
      scales.push_back(
          getDynamicScales(n, input).broadcast(weights.back().dim(0)));
  }
  auto multiply = [&](Type result, Tensor lhs, Tensor rhs) {
    return n.make<lw::MatMulOp>(result, lhs, rhs,
                                isPlain ? Value(bias) : nullptr,
                                /*transpose_rhs=*/true);
  };
  if (isPlain)
    return multiply(x.element(), x, n.concatenate(weights, 0));
  return multiplyDynamically(
      n, x, n.concatenate(weights, 0), bias,
      {x.rank() - 1, hasZeroPoint, false, n.concatenate(scales, 0)}, multiply);
}

/// Gives the state in `input` the shape `[batch, size]`.
static Tensor getState(Node &n, unsigned input, const Size &batch,
                       int64_t size) {
  if (!n.requireEqual(batch * size, n.inputs[input].count()))
    return n.fail(llvm::formatv(
        "its state has {0} elements, but needs {1} for each of {2} samples",
        n.inputs[input].size(), size, n.format(batch)));
  return n.inputs[input].reshapeTo({batch, size});
}

/// The first input as `[time, batch, size]`.
static Tensor getSteps(Node &n, bool isSequence, bool isTimeMajor) {
  n.requireRank(0, isSequence ? 3 : 2);
  Tensor x = n.inputs[0];
  return !isSequence ? x.addAxis(0) : isTimeMajor ? x : x.transpose({1, 0, 2});
}

/// Loops over the time steps of `weighed`. `states` has the input index and the
/// width of each state, and the first state is the output. Returns the outputs
/// of all steps, laid out like the op's first input.
static Tensor recur(Node &n, Tensor weighed,
                    ArrayRef<std::pair<unsigned, int64_t>> states,
                    bool isTimeMajor,
                    function_ref<Tensors(Tensor, const Tensors &)> step) {
  Tensors inits;
  for (auto [input, size] : states)
    inits.push_back(getState(n, input, weighed.extent(1), size));
  Tensors results = n.repeat(
      weighed.extent(0), inits, [&](Value turn, const Tensors &before) {
        Tensors after = step(weighed.at(0, turn), before);
        if (!after.empty())
          after.push_back(Tensor(after.front()));
        return after;
      });
  if (n.hasFailed())
    return n.abandon();
  for (auto [state, last] : llvm::zip(states, results))
    n.inputs[state.first] = last;
  Tensor all = n.relabel(results.back(), n.resultElement());
  return n.inputs[0].rank() == 2 ? all.dropAxis(0)
         : isTimeMajor           ? all
                                 : all.transpose({1, 0, 2});
}

//===----------------------------------------------------------------------===//
// LSTM
//===----------------------------------------------------------------------===//

namespace lstm {

static Tensor weighFloats(const Layer &layer, Tensor x) {
  Node &n = layer.n;
  auto biases =
      llvm::map_to_vector(layer.listInputs(Biases),
                          [&](unsigned input) { return n.inputs[input]; });
  // With layer normalization, the biases come after it.
  return weigh(n, x, layer.listInputs(DataWeights),
               n.inputs[NormWeights + Forget] ? Tensor(n, nullptr)
                                              : n.concatenate(biases, 0),
               layer.hasAsymmetricInputs);
}

static Tensors stepInFloats(const Layer &layer, Tensor weighed, Tensor output,
                            Tensor cell) {
  Node &n = layer.n;
  Tensor sums = weighed + weigh(n, output, layer.listInputs(StateWeights),
                                {n, nullptr}, layer.hasAsymmetricInputs);
  auto getSum = [&](Gate gate) {
    Tensor sum = layer.getGate(sums, gate);
    if (unsigned peephole = Layer::getPeephole(gate);
        gate != Cell && n.inputs[peephole])
      sum = sum + (lw::isFloat(n.inputs[peephole].element())
                       ? n.inputs[peephole]
                       : n.dequantize(peephole)) *
                      cell;
    if (!n.inputs[NormWeights + Forget])
      return sum;
    sum = sum - sum.reduce(lw::ReduceKind::Mean, 1);
    return sum *
               ((sum * sum).reduce(lw::ReduceKind::Mean, 1) + 1e-8)
                   .apply<lw::RsqrtOp>() *
               n.inputs[NormWeights + gate] +
           n.inputs[Biases + gate];
  };
  auto open = [&](Gate gate) { return getSum(gate).apply<lw::SigmoidOp>(); };
  auto clip = [](Tensor x, float bound) {
    return bound > 0 ? x.clamp(-bound, bound) : x;
  };

  Tensor kept = open(Forget),
         admitted = layer.isCoupled() ? kept.scalar(1) - kept : open(Admit);
  cell =
      clip(kept * cell + admitted * activate(n, getSum(Cell), layer.activation),
           layer.cellClip);
  Tensor hidden = open(Output) * activate(n, cell, layer.activation);
  if (n.inputs[Projection])
    hidden = clip(weigh(n, hidden, unsigned{Projection},
                        n.inputs[ProjectionBias], layer.hasAsymmetricInputs),
                  layer.projectionClip);
  return {hidden, cell};
}

static Tensor convert(const Layer &layer, bool isSequence, bool isTimeMajor) {
  Node &n = layer.n;
  Tensor x = getSteps(n, isSequence, isTimeMajor);
  int64_t outputs = n.inputs[StateWeights + Output].dim(1);
  auto require = [&](Input group, const Shape &shape) {
    for (unsigned input : layer.listInputs(group))
      if (!n.inputs[input] || n.inputs[input].shape() != shape)
        n.fail("input " + Twine(input) + " needs shape " +
               lw::formatShape(shape));
  };
  require(DataWeights, {layer.width, x.dim(2)});
  require(StateWeights, {layer.width, outputs});
  require(Biases, {layer.width});
  if (n.inputs[NormWeights + Forget])
    require(NormWeights, {layer.width});
  if (n.hasFailed())
    return n.abandon();
  bool isFloat = lw::isFloat(x.element());
  return recur(n, (isFloat ? weighFloats : weighIntegers)(layer, x),
               {{OutputState, outputs}, {CellState, layer.width}}, isTimeMajor,
               [&](Tensor weighed, const Tensors &before) {
                 return (isFloat ? stepInFloats : stepInIntegers)(
                     layer, weighed, before[0], before[1]);
               });
}

template <typename Table>
static Layer readLayer(Node &n) {
  const auto &options = n.getOptions<Table>();
  return {n,
          n.inputs[DataWeights + Output].dim(0),
          options.activation(),
          options.cell_clip(),
          options.projection_clip(),
          options.asymmetric_inputs()};
}

} // namespace lstm

static Tensor convertLSTM(Node &n) {
  if (n.getOptions<schema::LSTMOptions>().is_basic())
    return n.fail("its basic form is not understood");
  return lstm::convert(lstm::readLayer<schema::LSTMOptions>(n),
                       /*isSequence=*/false, /*isTimeMajor=*/true);
}

static Tensor convertSequenceLSTM(Node &n) {
  const auto &options = n.getOptions<schema::SequenceLSTMOptions>();
  if (options.diagonal_weights())
    return n.fail("diagonal weights are not understood");
  return lstm::convert(lstm::readLayer<schema::SequenceLSTMOptions>(n),
                       /*isSequence=*/true, options.time_major());
}

//===----------------------------------------------------------------------===//
// RNN and SVDF
//===----------------------------------------------------------------------===//

template <typename Table>
static Tensor convertRNN(Node &n) {
  const auto &options = n.getOptions<Table>();
  constexpr bool isSequence = std::is_same_v<Table, schema::SequenceRNNOptions>;
  bool isTimeMajor = true, hasZeroPoint = options.asymmetric_inputs();
  if constexpr (isSequence)
    isTimeMajor = options.time_major();
  return recur(
      n,
      weigh(n, getSteps(n, isSequence, isTimeMajor), 1U, n.inputs[3],
            hasZeroPoint),
      {{4, n.inputs[1].dim(0)}}, isTimeMajor,
      [&](Tensor weighed, const Tensors &before) {
        return Tensors{activate(
            n, weighed + weigh(n, before[0], 2U, {n, nullptr}, hasZeroPoint),
            options.activation())};
      });
}

static Tensor convertSVDF(Node &n) {
  const auto &options = n.getOptions<schema::SVDFOptions>();
  for (unsigned input : {0, 1, 2})
    n.requireRank(input, 2);
  Tensor x = n.inputs[0], overTime = n.inputs[2], bias = n.inputs[3];
  int64_t filters = overTime.dim(0), memory = overTime.dim(1),
          rank = options.rank();
  bool isFloat = lw::isFloat(x.element());
  if (n.hasFailed() || rank < 1 || filters % rank != 0 || memory < 1)
    return n.fail(
        "its rank must divide its filters, and its memory must not be empty");
  if (!isFloat &&
      llvm::any_of(
          ArrayRef<Type>{x.element(), n.inputs[1].element(), overTime.element(),
                         n.inputs[4].element(), n.resultElement()},
          [](Type type) {
            return !lw::isQuantized(type) || lw::getQuantizedAxis(type);
          }))
    return n.fail("with quantized data, its weights, state and result need one "
                  "scale each");
  auto getScale = [&](unsigned input) {
    return lw::getScale(n.inputs[input].element());
  };

  // Time is the outer axis of the state, so that its steps are whole rows.
  Type storage = lw::getPlainType(n.inputs[4].element());
  Tensor before = getState(n, 4, x.extent(0), memory * filters)
                      .bitcast(storage)
                      .reshapeTo({x.extent(0), memory, filters});
  Tensor newest =
      isFloat
          ? weigh(n, x, 1U, {n, nullptr}, options.asymmetric_inputs())
          : rescale(n.make<lw::MatMulOp>(n.getI32Type(), x,
                                         n.relabel(n.inputs[1], n.getI8Type()),
                                         Value(), /*transpose_rhs=*/true),
                    getScale(0) * getScale(1) / getScale(4), storage);
  Tensor history =
      memory == 1 ? newest.addAxis(1)
                  : n.concatenate(
                        {before.slice(1, 1, memory - 1), newest.addAxis(1)}, 1);
  if (lw::isQuantized(overTime.element()))
    overTime = isFloat ? n.dequantize(2)
                       : overTime.bitcast(lw::getPlainType(overTime.element()));
  overTime = overTime.transpose({1, 0});
  Tensor terms = isFloat ? history * overTime
                         : n.make<lw::MulOp>(n.getI32Type(), history, overTime,
                                             lw::Overflow::Wrap);
  Tensor sums = terms.reduce(lw::ReduceKind::Sum, 1)
                    .reshapeTo({x.extent(0), filters / rank, rank})
                    .reduce(lw::ReduceKind::Sum, 2)
                    .dropAxis(2);
  if (bias)
    sums = sums + bias;
  Type result = n.resultElement();
  // LiteRT applies no activation to integers.
  sums = isFloat
             ? activate(n, sums, options.activation())
             : rescale(sums, getScale(4) * getScale(2) / lw::getScale(result),
                       lw::getPlainType(result), lw::getZeroPoint(result))
                   .bitcast(result);
  n.inputs[4] = history;
  return sums;
}

static SmallVector<Role, 4> getLSTMRoles() {
  SmallVector<Role, 4> roles(lstm::NormWeights + 4, Role::Optional);
  roles[lstm::Data] = Role::Data;
  roles[lstm::OutputState] = roles[lstm::CellState] = Role::State;
  return roles;
}

constexpr StringLiteral kWeightsNote = "also dynamic-range weights";
constexpr StringLiteral kLSTMNote = "also dynamic-range weights; int8 has a "
                                    "16-bit cell, and no layer normalization";

std::vector<Rule> getRecurrentRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  // clang-format off
  return {
    {LSTM, convertLSTM, F32 | QInt8, getLSTMRoles(), Options::LSTM, kLSTMNote},
    {UNIDIRECTIONAL_SEQUENCE_LSTM, convertSequenceLSTM, F32 | QInt8, getLSTMRoles(), Options::SequenceLSTM, kLSTMNote},
    {RNN, convertRNN<schema::RNNOptions>, F32, {Data, Other, Other, Data, State}, Options::RNN, kWeightsNote},
    {UNIDIRECTIONAL_SEQUENCE_RNN, convertRNN<schema::SequenceRNNOptions>, F32, {Data, Other, Other, Data, State},
     Options::SequenceRNN, kWeightsNote},
    {SVDF, convertSVDF, F32 | QInt8, {Data, Other, Other, Optional, State}, Options::SVDF, kWeightsNote},
  };
  // clang-format on
}

} // namespace lanewise::tflite
