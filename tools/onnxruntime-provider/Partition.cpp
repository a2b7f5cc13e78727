//===- Partition.cpp - Finds and compiles the supported parts -------------===//

#include "Partition.h"

#include "Subgraph.h"
#include "lanewise/Support/Parts.h"

#include <algorithm>

namespace lanewise::ort {
namespace {

/// Places in the graph's list of nodes, in order.
using Group = std::vector<unsigned>;

class Partitioner {
public:
  Partitioner(Ort::ConstGraph graph, const Options &options, bool savesCode,
              const Ort::Logger &logger);

  std::vector<Claim> run();

private:
  void leave(unsigned node, const std::string &reason);
  void leave(const Group &group, const std::exception &error);
  std::vector<Ort::ConstNode> getNodes(const Group &group) const;
  Subgraph extract(const Group &group) const;
  bool hasAmbiguousNames() const;
  bool leaveRefusedNodes(const Group &group);
  Part compile(const Group &group) const;

  Ort::ConstGraph graph;
  const Options &options;
  const Ort::Logger &logger;
  std::vector<Ort::ConstNode> nodes;
  /// By tensor.
  std::map<std::string, Group> readers;
  std::vector<bool> taken;
};

} // namespace

/// Whether a body holds an initializer of 128 bytes or more. ONNX Runtime fails
/// to save such a node.
static bool hasOwnWeights(Ort::ConstNode node) {
  for (const auto &[attribute, body] : node.GetSubgraphs()) {
    for (Ort::ConstValueInfo initializer : body.GetInitializers())
      if (Ort::ConstValue value;
          initializer.GetInitializer(value).IsOK() && value &&
          value.IsTensor() &&
          value.GetTensorTypeAndShapeInfo().GetElementType() !=
              ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING &&
          value.GetTensorSizeInBytes() >= 128)
        return true;
    if (std::ranges::any_of(body.GetNodes(), hasOwnWeights))
      return true;
  }
  return false;
}

Partitioner::Partitioner(Ort::ConstGraph graph, const Options &options,
                         bool savesCode, const Ort::Logger &logger)
    : graph(graph), options(options), logger(logger), nodes(graph.GetNodes()),
      taken(nodes.size(), true) {
  for (unsigned index = 0; index < nodes.size(); ++index) {
    Ort::ConstNode node = nodes[index];
    for (Ort::ConstValueInfo value : getOperands(node))
      if (value)
        readers[value.GetName()].push_back(index);
    // Compiled code needs each branch to fit a call's sizes, even one that is
    // not taken. So branches are claimed only where saving needs it.
    if (!node.GetSubgraphs().empty() && !(savesCode && hasOwnWeights(node)))
      leave(index, "it is a branch or a loop");
    else if (std::string reason = Subgraph::findObstacle(node); !reason.empty())
      leave(index, reason);
  }
}

void Partitioner::leave(unsigned node, const std::string &reason) {
  taken[node] = false;
  std::string message = "Lanewise leaves " + nodes[node].GetOperatorType() +
                        " '" + nodes[node].GetName() + "': " + reason;
  ORT_CXX_LOG_NOEXCEPT(logger, ORT_LOGGING_LEVEL_INFO, message.c_str());
}

void Partitioner::leave(const Group &group, const std::exception &error) {
  for (unsigned node : group)
    taken[node] = false;
  std::string message = "Lanewise leaves a part of " +
                        std::to_string(group.size()) +
                        " nodes: " + error.what();
  ORT_CXX_LOG_NOEXCEPT(logger, ORT_LOGGING_LEVEL_WARNING, message.c_str());
}

std::vector<Ort::ConstNode> Partitioner::getNodes(const Group &group) const {
  std::vector<Ort::ConstNode> found;
  for (unsigned node : group)
    found.push_back(nodes[node]);
  return found;
}

Subgraph Partitioner::extract(const Group &group) const {
  std::vector<std::string> results;
  for (unsigned node : group)
    for (Ort::ConstValueInfo value : nodes[node].GetOutputs()) {
      if (!value)
        continue;
      auto found = readers.find(value.GetName());
      auto isInside = [&](unsigned reader) {
        return std::ranges::binary_search(group, reader);
      };
      if (value.IsGraphOutput() ||
          (found != readers.end() &&
           !std::ranges::all_of(found->second, isInside)))
        results.push_back(value.GetName());
    }
  return {graph, getNodes(group), std::move(results)};
}

/// Returns true if it left any node.
bool Partitioner::leaveRefusedNodes(const Group &group) {
  try {
    auto reasons = Compiler(options).listNodes(extract(group).bytes);
    for (unsigned node : group) {
      auto found = reasons.find(std::to_string(nodes[node].GetId()));
      if (found == reasons.end())
        leave(node, "no output needs it");
      else if (!found->second.empty())
        leave(node, found->second);
    }
  } catch (const std::exception &error) {
    leave(group, error);
  }
  return std::ranges::any_of(group, [&](unsigned n) { return !taken[n]; });
}

Part Partitioner::compile(const Group &group) const {
  Subgraph subgraph = extract(group);
  Compiler compiler(options);
  for (size_t i = 0; i < subgraph.inputs.size(); ++i)
    if (std::ranges::count(subgraph.shapes[i], -1))
      compiler.setShape(subgraph.inputs[i], subgraph.shapes[i]);
  Code code = compiler.compile(subgraph.bytes);
  return {std::move(subgraph.inputs), std::move(subgraph.outputs), code,
          subgraph.shapesMayVary ? std::move(subgraph.bytes) : "", options};
}

/// ONNX Runtime hands out C strings, so a name ends at its first NUL.
bool Partitioner::hasAmbiguousNames() const {
  std::map<std::string, const OrtValueInfo *> tensors;
  for (Ort::ConstNode node : nodes)
    for (const auto &values : {getOperands(node), node.GetOutputs()})
      for (Ort::ConstValueInfo value : values)
        if (value &&
            tensors.emplace(value.GetName(), value).first->second != value)
          return true;
  return false;
}

std::vector<Claim> Partitioner::run() {
  std::vector<Group> successors(nodes.size());
  Group all;
  for (unsigned node = 0; node < nodes.size(); ++node) {
    for (Ort::ConstValueInfo value : nodes[node].GetOutputs())
      if (value)
        for (unsigned reader : readers[value.GetName()])
          successors[node].push_back(reader);
    if (taken[node])
      all.push_back(node);
  }
  if (all.empty())
    return {};
  if (hasAmbiguousNames()) {
    leave(all,
          std::runtime_error("two tensors' names differ only after a NUL"));
    return {};
  }
  leaveRefusedNodes(all);

  // A constant of the whole graph may be an input of a part, and a node may be
  // refused for that. So each part is checked too.
  std::vector<Group> groups;
  for (bool isSettled = false; !isSettled;) {
    groups = groupIntoParts(successors, taken);
    isSettled = true;
    for (const Group &group : groups)
      if (group != all && leaveRefusedNodes(group))
        isSettled = false;
  }
  std::vector<Claim> claims;
  for (const Group &group : groups) {
    try {
      claims.push_back({getNodes(group), compile(group)});
    } catch (const std::exception &error) {
      leave(group, error);
    }
  }
  return claims;
}

std::vector<Claim> compileSupportedParts(Ort::ConstGraph graph,
                                         const Options &options, bool savesCode,
                                         const Ort::Logger &logger) {
  return Partitioner(graph, options, savesCode, logger).run();
}

} // namespace lanewise::ort
