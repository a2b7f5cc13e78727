//===- CutAdvice.cpp - Suggests a cut around unsupported ops --------------===//

#include "CutAdvice.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::BitVector;

namespace lanewise {

using Shape = SmallVector<int64_t>;

static bool containsAny(const BitVector &set, ArrayRef<unsigned> tensors) {
  return llvm::any_of(tensors, [&](unsigned tensor) { return set[tensor]; });
}

static void insertAll(BitVector &set, ArrayRef<unsigned> tensors) {
  for (unsigned tensor : tensors)
    set.set(tensor);
}

/// The tensors that depend on an input or on state. A refused node without
/// inputs is taken to read state. All other tensors are weights, even those
/// that only a refused node can make.
static BitVector findVariables(const SourceGraph &graph, const GraphCut &cut,
                               const BitVector &refused) {
  BitVector variables(graph.tensorNames.size());
  insertAll(variables, cut.inputs);
  for (unsigned index : cut.nodes) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (containsAny(variables, node.inputs) ||
        (refused[index] && node.inputs.empty()))
      insertAll(variables, node.outputs);
  }
  return variables;
}

//===----------------------------------------------------------------------===//
// Work
//===----------------------------------------------------------------------===//

/// An open size counts as 1.
static double countElements(ArrayRef<int64_t> shape) {
  double count = 1;
  for (int64_t size : shape)
    count *= double(std::max<int64_t>(size, 1));
  return count;
}

/// Goes by the name, since that is all we know of an unsupported op.
static bool multipliesByWeights(StringRef type) {
  static constexpr StringLiteral words[] = {
      "conv", "matmul", "gemm", "fully_connected", "einsum", "lstm",
      "gru",  "rnn",    "svdf", "attention"};
  return llvm::any_of(
      words, [&](StringRef word) { return type.contains_insensitive(word); });
}

/// A guess at the work of a branch or a loop, whose body `SourceGraph` does not
/// describe: that of a small network.
static constexpr double subgraphWork = 1e6;

static bool holdsSubgraph(StringRef type) {
  static constexpr StringLiteral types[] = {
      "If",    "Loop", "Scan",           "IF",
      "WHILE", "CALL", "STABLEHLO_CASE", "STABLEHLO_WHILE"};
  return llvm::is_contained(types, type);
}

/// Estimates the products of a layer: each weight is used once for each
/// position of the result. Every format has the output channels on the weights'
/// first or last axis.
static double countProducts(ArrayRef<int64_t> weights,
                            ArrayRef<int64_t> result) {
  int64_t channels =
      weights.front() > 1 && llvm::is_contained(result, weights.front())
          ? weights.front()
          : weights.back();
  return countElements(weights) *
         std::max(1.0, countElements(result) / countElements(channels));
}

/// The work of each node: the elements that it makes plus the products that it
/// sums. A result of unknown shape is assumed to have the shape of the node's
/// first variable operand.
static std::vector<double> estimateWork(const SourceGraph &graph,
                                        const GraphCut &cut,
                                        const BitVector &variables,
                                        ShapeLookup getShape) {
  std::vector<std::optional<Shape>> shapes(graph.tensorNames.size());
  for (auto [tensor, shape] : llvm::enumerate(shapes))
    if (getShape)
      shape = getShape(tensor);
  std::vector<double> work(graph.nodes.size());
  for (unsigned index : cut.nodes) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (holdsSubgraph(node.type))
      work[index] = subgraphWork;
    if (node.inputs.empty() || node.outputs.empty())
      continue;
    const unsigned *variable = llvm::find_if(
        node.inputs, [&](unsigned tensor) { return variables[tensor]; });
    bool isFolded = variable == node.inputs.end();
    for (unsigned tensor : node.outputs)
      if (!shapes[tensor])
        shapes[tensor] = shapes[isFolded ? node.inputs.front() : *variable];
    if (isFolded)
      continue;
    Shape result = shapes[node.outputs.front()].value_or(Shape());
    work[index] += countElements(result);
    if (multipliesByWeights(node.type))
      for (unsigned tensor : llvm::drop_begin(node.inputs))
        if (shapes[tensor] && shapes[tensor]->size() > 1)
          work[index] += countProducts(*shapes[tensor], result);
  }
  return work;
}

//===----------------------------------------------------------------------===//
// Cuts
//===----------------------------------------------------------------------===//

namespace {
/// A part of a graph without refused nodes. It has no nodes if it is of no use.
struct Part {
  /// "before" or "after" the refused nodes, for the message.
  StringRef side;
  /// The values of `--inputs` and `--outputs`.
  llvm::SetVector<unsigned> inputs, outputs;
  std::vector<unsigned> nodes;
};
} // namespace

static Part findHead(const SourceGraph &graph, const GraphCut &cut,
                     const BitVector &refused, const BitVector &variables) {
  BitVector kept(variables.size()), lost(variables.size());
  Part head = {"before"};
  auto offer = [&](ArrayRef<unsigned> tensors) {
    for (unsigned tensor : tensors)
      if (kept[tensor] && variables[tensor])
        head.outputs.insert(tensor);
  };
  for (unsigned index : cut.nodes) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (refused[index] || containsAny(lost, node.inputs)) {
      insertAll(lost, node.outputs);
      offer(node.inputs);
    } else {
      insertAll(kept, node.outputs);
      head.nodes.push_back(index);
    }
  }
  offer(cut.outputs);
  if (cut.inputs != graph.inputs)
    head.inputs.insert_range(cut.inputs);
  return head;
}

static Part findTail(const SourceGraph &graph, const GraphCut &cut,
                     const BitVector &refused, const BitVector &variables) {
  BitVector kept(variables.size()), lost(variables.size());
  BitVector needed(variables.size()), unmade(variables.size());
  insertAll(needed, cut.outputs);
  for (unsigned index : cut.nodes)
    if (refused[index] || containsAny(unmade, graph.nodes[index].inputs))
      insertAll(unmade, graph.nodes[index].outputs);

  Part tail = {"after"};
  SmallVector<unsigned> read;
  for (unsigned index : llvm::reverse(cut.nodes)) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (refused[index] || containsAny(lost, node.outputs)) {
      insertAll(lost, node.inputs);
    } else if (containsAny(needed, node.outputs)) {
      insertAll(kept, node.outputs);
      insertAll(needed, node.inputs);
      llvm::append_range(read, llvm::reverse(node.inputs));
      tail.nodes.push_back(index);
    }
  }
  for (unsigned tensor : llvm::reverse(read))
    if (!kept[tensor] && (variables[tensor] || unmade[tensor]))
      tail.inputs.insert(tensor);
  if (llvm::any_of(tail.inputs, [&](unsigned tensor) {
        return !variables[tensor] || graph.untyped.contains(tensor);
      }))
    return {};
  for (unsigned tensor : cut.outputs)
    if (kept[tensor])
      tail.outputs.insert(tensor);
  if (llvm::equal(tail.outputs, graph.outputs))
    tail.outputs.clear();
  return tail;
}

std::string adviseCut(const SourceGraph &graph, const GraphCut &cut,
                      const BitVector &refused, ShapeLookup getShape) {
  BitVector variables = findVariables(graph, cut, refused);
  std::vector<double> work = estimateWork(graph, cut, variables, getShape);
  auto sumWork = [&](ArrayRef<unsigned> nodes) {
    double sum = 0;
    for (unsigned index : nodes)
      sum += work[index];
    return sum;
  };
  Part head = findHead(graph, cut, refused, variables);
  Part tail = findTail(graph, cut, refused, variables);
  const Part &best = sumWork(head.nodes) >= sumWork(tail.nodes) ? head : tail;
  double share = sumWork(best.nodes) / sumWork(cut.nodes);
  if (std::isnan(share) || share < 0.5)
    return "";

  std::string advice = llvm::formatv(
      "to compile the part {0} ({1} of {2} ops, about {3}% of the work), cut "
      "the model with:",
      best.side, best.nodes.size(), cut.nodes.size(), int(100 * share));
  for (unsigned tensor : best.inputs)
    advice += " --inputs " + quoteName(graph.tensorNames[tensor]);
  for (unsigned tensor : best.outputs)
    advice += " --outputs " + quoteName(graph.tensorNames[tensor]);
  return advice;
}

} // namespace lanewise
