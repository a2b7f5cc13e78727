//===- Subgraph.h - Some nodes of a graph as an ONNX model ------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_SUBGRAPH_H
#define LANEWISE_ONNXRUNTIME_SUBGRAPH_H

#include "Part.h"

namespace lanewise::ort {

/// A node's inputs, and what its bodies read from outside. Some may be null.
std::vector<Ort::ConstValueInfo> getOperands(Ort::ConstNode node);

struct Subgraph {
  /// Why a subgraph cannot hold `node`, or else "".
  static std::string findObstacle(Ort::ConstNode node);

  /// `nodes` are in order, and `results` are read from outside them.
  Subgraph(Ort::ConstGraph graph, const std::vector<Ort::ConstNode> &nodes,
           std::vector<std::string> results);

  /// The model, in which each node is named by its id.
  std::string bytes;
  std::vector<std::string> inputs, outputs;
  /// For each input.
  std::vector<Shape> shapes;
  /// Whether a call may have other shapes than the first. ONNX Runtime checks
  /// those of the graph's inputs, but the model's word on the rest may be
  /// stale.
  bool shapesMayVary = false;
};

/// Compiles a subgraph's bytes for these shapes, whatever shapes they declare.
Code compileForShapes(std::string_view bytes, const std::vector<Shape> &shapes,
                      const Options &options);

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_SUBGRAPH_H
