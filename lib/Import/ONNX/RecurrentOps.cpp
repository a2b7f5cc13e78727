//===- RecurrentOps.cpp - ONNX's LSTM, GRU and RNN ------------------------===//
//
// The inputs of all steps are multiplied by their weights at once. Only what
// depends on the state stands in the loop.
//
//===----------------------------------------------------------------------===//

#include "NodeBuilder.h"

#include "lanewise/Import/SourceGraph.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

using Activation = std::function<Tensor(Tensor)>;

/// The node's `activations`, or `usual` for each of its directions.
SmallVector<Activation, 0> readActivations(NodeBuilder &n,
                                           ArrayRef<std::string> usual,
                                           int64_t directions) {
  std::vector<std::string> names = n.getStrings("activations");
  if (names.empty())
    for ([[maybe_unused]] int64_t direction : llvm::seq(directions))
      llvm::append_range(names, usual);
  // The default of RNN's attribute has two entries, whatever the direction.
  if (names.size() < usual.size() * directions)
    n.fail("needs " + Twine(usual.size()) +
           " 'activations' for each direction");

  SmallVector<float> alphas = n.getFloats("activation_alpha"),
                     betas = n.getFloats("activation_beta");
  auto take = [](SmallVector<float> &list, float fallback) {
    if (list.empty())
      return fallback;
    float first = list.front();
    list.erase(list.begin());
    return first;
  };
  return llvm::map_to_vector<0>(names, [&](StringRef given) -> Activation {
    std::string name = given.lower();
    if (name == "sigmoid")
      return [](Tensor x) { return x.apply<lw::SigmoidOp>(); };
    if (name == "tanh")
      return [](Tensor x) { return x.apply<lw::TanhOp>(); };
    if (name == "relu")
      return [](Tensor x) { return x.clamp(0, std::nullopt); };
    if (name == "softsign" || name == "softplus")
      return [&n, name](Tensor x) {
        return n.convertAs(name == "softsign" ? "Softsign" : "Softplus", x);
      };
    if (name == "leakyrelu")
      return [a = take(alphas, 0.01F)](Tensor x) {
        return x.apply<lw::LeakyReluOp>(APFloat(a));
      };
    if (name == "thresholdedrelu")
      return [a = take(alphas, 1)](Tensor x) {
        return exceeds(x, a).select(x, x.scalar(0));
      };
    if (name == "elu")
      return [a = take(alphas, 1)](Tensor x) {
        return x.apply<lw::EluOp>(APFloat(a));
      };
    if (name == "hardsigmoid")
      return [a = take(alphas, 0.2F), b = take(betas, 0.5)](Tensor x) {
        return (x * a + b).clamp(0, 1);
      };
    if (name == "affine")
      return [a = take(alphas, 1), b = take(betas, 0)](Tensor x) {
        return x * a + b;
      };
    if (name == "scaledtanh")
      return [a = take(alphas, 1), b = take(betas, 1)](Tensor x) {
        return (x * b).apply<lw::TanhOp>() * a;
      };
    n.refuse("activation " + quoteName(given) + " is not understood");
    return nullptr;
  });
}

/// `x` times the transposed `weights`, plus `bias`, which may be null.
Tensor project(Tensor x, Tensor weights, Value bias = nullptr) {
  return x.apply<lw::MatMulOp>(weights, bias, /*transpose_rhs=*/true);
}

/// The parameters of one direction. Gates lie side by side along the last axis.
struct Layer {
  Tensor getGate(Tensor gates, int64_t first, int64_t count = 1) const {
    return gates.slice(gates.rank() - 1, first * width, count * width);
  }
  /// Clips `x` first, if the node asks for that.
  Tensor activate(size_t which, Tensor x) const {
    return activations[which](
        n.has("clip") ? x.clamp(-n.getFloat("clip", 0), n.getFloat("clip", 0))
                      : x);
  }

  NodeBuilder &n;
  int64_t direction, width;
  ArrayRef<Activation> activations;
  Tensor weights, inputBias, stateBias;
};

// Each kind of cell has a `bias`, which is added to the inputs' products before
// the loop. Its `step` takes one time step of those products and the states,
// and returns the next states. The first state is the output.

struct PlainCell {
  static constexpr int64_t gates = 1, states = 1;
  static std::vector<std::string> getActivations() { return {"Tanh"}; }

  explicit PlainCell(const Layer &layer)
      : layer(layer), bias(layer.inputBias + layer.stateBias) {}
  Tensors step(Tensor input, const Tensors &before) const {
    return {layer.activate(0, input + project(before[0], layer.weights))};
  }

  const Layer &layer;
  Tensor bias;
};

struct GRUCell {
  static constexpr int64_t gates = 3, states = 1;
  static std::vector<std::string> getActivations() {
    return {"Sigmoid", "Tanh"};
  }

  explicit GRUCell(const Layer &layer)
      : layer(layer), resetsLast(layer.n.getInt("linear_before_reset", 0)),
        bias(resetsLast ? layer.inputBias : layer.inputBias + layer.stateBias),
        gateWeights(resetsLast ? layer.weights
                               : layer.weights.slice(0, 0, 2 * layer.width)),
        newWeights(layer.weights.slice(0, 2 * layer.width, layer.width)) {}

  Tensors step(Tensor input, const Tensors &before) const {
    Tensor old = before[0];
    Tensor sums = project(old, gateWeights,
                          resetsLast ? Value(layer.stateBias) : nullptr);
    auto open = [&](int64_t gate) {
      return layer.activate(0, layer.getGate(input, gate) +
                                   layer.getGate(sums, gate));
    };
    Tensor update = open(0), reset = open(1);
    Tensor recalled = resetsLast ? reset * layer.getGate(sums, 2)
                                 : project(reset * old, newWeights);
    Tensor fresh = layer.activate(1, layer.getGate(input, 2) + recalled);
    return {(old.scalar(1) - update) * fresh + update * old};
  }

  const Layer &layer;
  bool resetsLast;
  Tensor bias, gateWeights, newWeights;
};

struct LSTMCell {
  static constexpr int64_t gates = 4, states = 2;
  static std::vector<std::string> getActivations() {
    return {"Sigmoid", "Tanh", "Tanh"};
  }
  enum Gate : uint8_t { Input, Output, Forget, Cell };

  explicit LSTMCell(const Layer &layer)
      : layer(layer), bias(layer.inputBias + layer.stateBias) {
    if (Tensor all = layer.n.input(7))
      peepholes = all.slice(0, layer.direction, 1).reshape(3 * layer.width);
  }

  Tensors step(Tensor input, const Tensors &before) const {
    Tensor sums = input + project(before[0], layer.weights);
    auto open = [&](Gate gate, Tensor cell) {
      Tensor sum = layer.getGate(sums, gate);
      return layer.activate(
          0, peepholes ? sum + layer.getGate(peepholes, gate) * cell : sum);
    };
    Tensor admitted = open(Input, before[1]);
    Tensor kept = layer.n.getInt("input_forget", 0) ? input.scalar(1) - admitted
                                                    : open(Forget, before[1]);
    Tensor cell = kept * before[1] +
                  admitted * layer.activate(1, layer.getGate(sums, Cell));
    return {open(Output, cell) * layer.activations[2](cell), cell};
  }

  const Layer &layer;
  Tensor bias, peepholes;
};

/// Gives the last states, and then the outputs of all steps. `x` has time
/// first.
template <typename Cell>
Tensors runDirection(NodeBuilder &n, const Layer &layer, Tensor x,
                     const Tensors &inits, bool isReversed) {
  Cell cell(layer);
  auto orient = [&](Tensor steps) {
    return isReversed ? steps.reverse(0) : steps;
  };
  Tensor inputs = orient(project(
      x, n.input(1).slice(0, layer.direction, 1).dropAxis(0), cell.bias));
  Tensor lengths =
      n.input(4) ? n.input(4).cast(n.getI32Type()).reshapeTo({x.extent(1), 1})
                 : n.input(4);
  Tensor isInside = lengths ? orient(n.iota(n.getI32Type(), x.extent(0))
                                         .alongAxis(0, 3)
                                         .compare(lw::Predicate::Lt, lengths))
                            : lengths;
  Tensors results =
      n.repeat(x.extent(0), inits, [&](Value turn, const Tensors &before) {
        Tensors after = cell.step(inputs.at(0, turn), before);
        after.push_back(Tensor(after.front()));
        if (lengths) {
          Tensor counts = isInside.at(0, turn);
          for (auto [index, state] : llvm::enumerate(after))
            state = counts.select(state, index < before.size() ? before[index]
                                                               : x.scalar(0));
        }
        return after;
      });
  if (n.hasFailed())
    return {};
  results.back() = orient(results.back());
  if (lengths)
    for (Tensor &state : llvm::drop_end(results))
      state = exceeds(lengths, 0).select(state, x.scalar(0));
  return results;
}

template <typename Cell>
Tensor recur(NodeBuilder &n) {
  bool isBatchFirst = n.getInt("layout", 0);
  StringRef direction = n.getString("direction", "forward");
  int64_t directions = direction == "bidirectional" ? 2 : 1,
          width = n.input(2).dim(-1), gates = Cell::gates * width;
  if (n.input(0).rank() != 3 || n.input(1).rank() != 3 ||
      n.input(1).dim(0) != directions || n.input(1).dim(1) != gates ||
      n.input(2).shape() != Shape{directions, gates, width} ||
      n.getInt("hidden_size", width) != width ||
      (n.input(3) && n.input(3).shape() != Shape{directions, 2 * gates}))
    return n.fail("its input must have rank 3, and its weights must fit its "
                  "'direction' and 'hidden_size'");
  auto swap = [&](Tensor t) {
    return isBatchFirst ? t.transpose({1, 0, 2}) : t;
  };
  Tensor x = swap(n.input(0));
  std::vector<std::string> usual = Cell::getActivations();
  auto activations = readActivations(n, usual, directions);

  std::array<SmallVector<Value>, Cell::states + 1> outputs;
  for (int64_t index = 0; index < directions && !n.hasFailed(); ++index) {
    auto pick = [&](Tensor t) { return t.slice(0, index, 1).dropAxis(0); };
    Tensor biases =
        n.input(3) ? pick(n.input(3)) : x.scalar(0).broadcast(2 * gates);
    Layer layer{n,
                index,
                width,
                ArrayRef(activations).slice(index * usual.size(), usual.size()),
                pick(n.input(2)),
                biases.slice(0, 0, gates),
                biases.slice(0, gates, gates)};
    Tensors inits;
    for (int64_t state : llvm::seq(Cell::states)) {
      Tensor given = n.input(5 + state);
      inits.push_back((given ? pick(swap(given)) : x.scalar(0))
                          .broadcastTo({x.extent(1), width}));
    }
    for (auto [output, result] : llvm::zip(
             outputs, runDirection<Cell>(n, layer, x, inits,
                                         index == 1 || direction == "reverse")))
      output.push_back(result);
  }
  for (ArrayRef<Value> state : llvm::drop_end(outputs))
    n.laterOutputs.push_back(
        n.make<lw::StackOp>(x.element(), state, isBatchFirst ? 1 : 0));
  Tensor all = n.make<lw::StackOp>(x.element(), outputs.back(), 1);
  return isBatchFirst ? all.moveAxis(2, 0) : all;
}

constexpr Operator kOperators[] = {
    {"GRU", allInF32<recur<GRUCell>>, Float,
     "X W R B? sequence_lens? initial_h?",
     "activation_alpha activation_beta activations clip "
     "direction=forward|reverse|bidirectional hidden_size layout=0|1 "
     "linear_before_reset",
     "", 7},
    {"LSTM", allInF32<recur<LSTMCell>>, Float,
     "X W R B? sequence_lens? initial_h? initial_c? P?",
     "activation_alpha activation_beta activations clip "
     "direction=forward|reverse|bidirectional hidden_size layout=0|1 "
     "input_forget",
     "", 7},
    {"RNN", allInF32<recur<PlainCell>>, Float,
     "X W R B? sequence_lens? initial_h?",
     "activation_alpha activation_beta activations clip "
     "direction=forward|reverse|bidirectional hidden_size layout=0|1",
     "", 7},
};

} // namespace

ArrayRef<Operator> getRecurrentOperators() { return kOperators; }

} // namespace lanewise::onnx
