//===- SortNodes.cpp - Puts the nodes of a graph in order -----------------===//

#include "Model.h"

#include "lanewise/Import/SourceGraph.h"
#include "llvm/ADT/StringSet.h"

#include <queue>

using namespace mlir;

namespace lanewise::onnx {

static auto getReads(const Node &node) {
  return llvm::concat<const std::string>(node.inputs, node.captures);
}

/// Drops the nodes that the outputs do not need, and lists the tensors that the
/// rest read from outside the graph.
static void pruneInnerGraph(Graph &graph, const Model &model) {
  llvm::StringMap<const Node *> writers;
  for (const Node &node : graph.nodes)
    for (const std::string &output : node.outputs)
      writers[output] = &node;
  llvm::StringSet<> seen{""};
  seen.insert_range(graph.inputs);
  llvm::DenseSet<const Node *> needed;
  std::vector<std::string> pending = graph.outputs;
  while (!pending.empty()) {
    std::string name = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(name).second || model.initializers.contains(name))
      continue;
    if (const Node *writer = writers.lookup(name); !writer)
      graph.captures.push_back(name);
    else if (needed.insert(writer).second)
      llvm::append_range(pending, getReads(*writer));
  }
  std::vector<Node> kept;
  for (Node &node : graph.nodes)
    if (needed.contains(&node))
      kept.push_back(std::move(node));
  graph.nodes = std::move(kept);
}

// ONNX asks for sorted nodes, but graph editors append theirs at the end.
LogicalResult sortNodes(Graph &graph, const Model &model, Location location) {
  if (&graph != &model)
    pruneInnerGraph(graph, model);
  llvm::StringSet<> written;
  auto isWritten = [&](const std::string &name) {
    return name.empty() || written.contains(name) ||
           model.initializers.contains(name);
  };
  auto write = [&](const std::string &name) -> LogicalResult {
    if (!name.empty() && isWritten(name))
      return emitError(location)
             << "tensor " << quoteName(name) << " is defined twice";
    written.insert(name);
    return success();
  };
  for (const std::string &input :
       llvm::concat<std::string>(graph.inputs, graph.captures))
    if (failed(write(input)))
      return failure();

  llvm::StringMap<SmallVector<size_t>> readers;
  std::vector<size_t> awaited(graph.nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (auto [i, node] : llvm::enumerate(graph.nodes)) {
    for (const std::string &input : getReads(node)) {
      if (isWritten(input))
        continue;
      readers[input].push_back(i);
      ++awaited[i];
    }
    if (awaited[i] == 0)
      ready.push(i);
  }

  std::vector<Node> sorted;
  while (!ready.empty()) {
    sorted.push_back(std::move(graph.nodes[ready.top()]));
    ready.pop();
    for (const std::string &output : sorted.back().outputs) {
      if (failed(write(output)))
        return failure();
      for (size_t reader : readers.lookup(output))
        if (--awaited[reader] == 0)
          ready.push(reader);
    }
  }

  for (auto [node, count] : llvm::zip(graph.nodes, awaited))
    if (count != 0)
      for (const std::string &input : getReads(node))
        if (!isWritten(input))
          return emitError(location)
                 << "node " << quoteName(node.name) << " reads tensor "
                 << quoteName(input)
                 << ", which is undefined or part of a cycle";
  for (const std::string &output : graph.outputs)
    if (output.empty() || !isWritten(output))
      return emitError(location)
             << "output " << quoteName(output) << " is undefined";
  graph.nodes = std::move(sorted);
  return success();
}

} // namespace lanewise::onnx
