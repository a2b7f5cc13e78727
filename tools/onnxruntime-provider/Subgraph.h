//===- Subgraph.h - Some nodes of a graph as an ONNX model ------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_SUBGRAPH_H
#define LANEWISE_ONNXRUNTIME_SUBGRAPH_H

#include "Part.h"

namespace lanewise::ort {

struct Subgraph {
  /// Why a subgraph cannot hold `node`, or else "".
  static std::string findObstacle(Ort::ConstNode node);

  /// `nodes` are in order, and `results` are read from outside them.
  Subgraph(Ort::ConstGraph graph, const std::vector<Ort::ConstNode> &nodes,
           std::vector<std::string> results);

  /// The model, in which each node is named by its id.
  std::string bytes;
  std::vector<std::string> inputs, outputs;
  /// Of the inputs that have an open size, which is -1.
  std::map<std::string, std::vector<int64_t>> openShapes;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_SUBGRAPH_H
