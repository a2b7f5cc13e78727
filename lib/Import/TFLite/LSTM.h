//===- LSTM.h - The parts of TFLite's LSTM ----------------------*- C++ -*-===//

#ifndef LANEWISE_LSTM_H
#define LANEWISE_LSTM_H

#include "Node.h"

namespace lanewise::tflite::lstm {

/// The indices of the op's inputs. A group such as `DataWeights` has an input
/// for each `Gate`, in order, except that `Cell` has no peephole.
enum Input : uint8_t {
  Data = 0,
  DataWeights = 1,
  StateWeights = 5,
  Peepholes = 9,
  Biases = 12,
  Projection = 16,
  ProjectionBias = 17,
  OutputState = 18,
  CellState = 19,
  NormWeights = 20,
};

using Gate = unsigned;
constexpr Gate Admit = 0, Forget = 1, Cell = 2, Output = 3;

/// An LSTM whose inputs have been checked. Its gates lie side by side along the
/// last axis.
struct Layer {
  /// Whether the `Admit` gate has no weights, and is 1 less the `Forget` gate.
  bool isCoupled() const { return !n.inputs[DataWeights]; }
  /// The indices of a group's inputs, without `Admit`'s if the gates are
  /// coupled.
  llvm::SmallVector<unsigned> listInputs(Input group) const {
    return llvm::to_vector(llvm::seq<unsigned>(group + isCoupled(), group + 4));
  }
  static unsigned getPeephole(Gate gate) {
    return Peepholes + std::min<unsigned>(gate, 2);
  }
  Tensor getGate(Tensor gates, Gate gate) const {
    return gates.slice(1, (gate - isCoupled()) * width, width);
  }

  Node &n;
  int64_t width;
  schema::Activation activation;
  float cellClip, projectionClip;
  bool hasAsymmetricInputs;
};

/// What the data adds to the gates, for all steps at once.
Tensor weighIntegers(const Layer &layer, Tensor x);
/// One time step. Takes that step's part of `weighIntegers`, and returns the
/// next output and cell states.
Tensors stepInIntegers(const Layer &layer, Tensor weighed, Tensor output,
                       Tensor cell);

} // namespace lanewise::tflite::lstm

#endif // LANEWISE_LSTM_H
