//===- Parts.cpp - Finds and compiles the supported parts -----------------===//

#include "Delegate.h"

#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Parts.h"

using namespace mlir;

namespace lanewise::litert {
using namespace tflite;

namespace {

class Partitioner {
public:
  Partitioner(const Source &source, const CompileOptions &options);

  Partition run();

private:
  void leave(unsigned node, const Twine &reason) {
    left.try_emplace(node, Refusal{reason.str()});
  }
  bool touches(unsigned node,
               function_ref<bool(const schema::Tensor &)> test) const;
  void leaveNodesWithState();
  void leaveNodesOfUnknownShapes();
  std::vector<std::vector<unsigned>> group() const;
  GraphCut getCut(const std::vector<unsigned> &nodes) const;
  std::optional<Model> import(const GraphCut &cut);
  void leaveAfterFailure(const GraphCut &cut, function_ref<bool()> work);

  const Source &source;
  const SourceGraph &graph;
  const CompileOptions &options;
  std::map<unsigned, Refusal> left;
  /// For each tensor, the nodes that read it.
  std::vector<std::vector<unsigned>> readers;
  /// For each node, the nodes that wait for it.
  std::vector<std::vector<unsigned>> successors;
};

} // namespace

Partitioner::Partitioner(const Source &source, const CompileOptions &options)
    : source(source), graph(source.survey.graph), options(options),
      left(source.survey.refusals), readers(graph.tensorNames.size()),
      successors(graph.nodes.size()) {
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    for (unsigned tensor : node.inputs)
      readers[tensor].push_back(index);
    if (!llvm::binary_search(source.survey.nodes, index))
      leave(index, "no output needs it");
  }
  for (auto [node, waiting] : llvm::zip(graph.nodes, successors))
    for (unsigned tensor : node.outputs)
      llvm::append_range(waiting, readers[tensor]);
}

bool Partitioner::touches(
    unsigned node, function_ref<bool(const schema::Tensor &)> test) const {
  return llvm::any_of(llvm::concat<const unsigned>(graph.nodes[node].inputs,
                                                   graph.nodes[node].outputs),
                      [&](unsigned tensor) {
                        return test(
                            *source.getSubgraph().tensors()->Get(tensor));
                      });
}

/// An application reads and resets state through LiteRT, which must keep it.
void Partitioner::leaveNodesWithState() {
  std::optional<unsigned> previous;
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    if (touches(index, std::mem_fn(&schema::Tensor::is_variable)))
      leave(index, "it has state");
    if (!node.isControlFlow && !node.changesState &&
        !touches(index, [](const schema::Tensor &tensor) {
          return tensor.type() == schema::ElementType::RESOURCE;
        }))
      continue;
    leave(index,
          node.isControlFlow ? "it is a branch or a loop" : "it has state");
    // LiteRT keeps these in the order of the file.
    if (previous)
      successors[*previous].push_back(index);
    previous = index;
  }
}

/// The file's shape for a result of LiteRT may be a guess, or be left out.
void Partitioner::leaveNodesOfUnknownShapes() {
  // Nodes that follow a size which the data decide but the file calls fixed.
  llvm::DenseSet<unsigned> guessed;
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    if (llvm::is_contained(
            {"WHERE", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"},
            node.type))
      leave(index, "the data decide the shape of its result");
    if (touches(index, [](const schema::Tensor &tensor) {
          return tensor.type() == schema::ElementType::COMPLEX64;
        }))
      leave(index, "it has complex numbers");
    if (!left.contains(index))
      continue;
    for (unsigned result : node.outputs) {
      const schema::Tensor &tensor =
          *source.getSubgraph().tensors()->Get(result);
      bool isOpen = tensor.shape_signature() &&
                    llvm::is_contained(*tensor.shape_signature(), -1);
      bool isGuess = guessed.contains(index) ||
                     (!isOpen && result == node.outputs.front() &&
                      llvm::is_contained({"UNIQUE", "WHERE"}, node.type));
      if (isGuess)
        guessed.insert_range(readers[result]);
      if (isOpen || isGuess || flatbuffers::VectorLength(tensor.shape()) == 0)
        for (unsigned reader : readers[result])
          leave(reader, "only LiteRT knows the shape of its input");
    }
  }
}

std::vector<std::vector<unsigned>> Partitioner::group() const {
  std::vector<bool> taken;
  for (unsigned node : llvm::seq<unsigned>(graph.nodes.size()))
    taken.push_back(!left.contains(node));
  std::vector<std::vector<unsigned>> groups = groupIntoParts(successors, taken);
  // LiteRT splits the part that holds node 0 if that part also waits for other
  // nodes. So node 0 then becomes a part of its own.
  for (std::vector<unsigned> &nodes : groups) {
    auto isInside = [&](unsigned n) { return llvm::binary_search(nodes, n); };
    if (nodes.front() != 0 ||
        llvm::none_of(llvm::seq<unsigned>(graph.nodes.size()), [&](unsigned n) {
          return !isInside(n) && llvm::any_of(successors[n], isInside);
        }))
      continue;
    nodes.erase(nodes.begin());
    groups.insert(groups.begin(), {0});
    break;
  }
  return groups;
}

GraphCut Partitioner::getCut(const std::vector<unsigned> &nodes) const {
  auto isInside = [&](unsigned n) { return llvm::binary_search(nodes, n); };
  GraphCut cut = {.nodes = nodes};
  auto takeIfRead = [&](unsigned tensor) {
    if (llvm::any_of(readers[tensor], isInside))
      cut.inputs.push_back(tensor);
  };
  llvm::for_each(graph.inputs, takeIfRead);
  for (auto [index, node] : llvm::enumerate(graph.nodes))
    for (unsigned tensor : node.outputs) {
      if (!isInside(index))
        takeIfRead(tensor);
      else if (llvm::is_contained(graph.outputs, tensor) ||
               !llvm::all_of(readers[tensor], isInside))
        cut.outputs.push_back(tensor);
    }
  return cut;
}

/// If `work` fails without leaving a node, leaves the whole cut. The reason is
/// the first error.
void Partitioner::leaveAfterFailure(const GraphCut &cut,
                                    function_ref<bool()> work) {
  size_t before = left.size();
  bool hasWorked = false;
  std::vector<Diagnostic> held =
      holdBack(source.location.getContext(), [&] { hasWorked = work(); });
  if (hasWorked || left.size() > before)
    return;
  for (unsigned node : cut.nodes)
    leave(node, "its part does not compile: " +
                    (held.empty() ? "" : held.front().str()));
}

std::optional<Model> Partitioner::import(const GraphCut &cut) {
  Model model = {{}, {}, source.location};
  leaveAfterFailure(cut, [&] {
    model.module = importTFLitePart(source.file, *source.location.getContext(),
                                    source.options, cut, left);
    if (!model.module || failed(model.check()))
      return false;
    if (llvm::all_of(model.signature.outputs, [](const Port &port) {
          return port.type.hasStaticShape() && port.counts.empty();
        }))
      return true;
    emitError(source.location, "the data decide the shape of a result");
    return false;
  });
  if (llvm::any_of(cut.nodes, [&](unsigned n) { return left.contains(n); }))
    return std::nullopt;
  return model;
}

Partition Partitioner::run() {
  leaveNodesWithState();
  // A constant of the whole graph may be an input of a part, and a node may be
  // refused for that. The parts are then formed again.
  while (true) {
    leaveNodesOfUnknownShapes();
    size_t before = left.size();
    std::vector<std::pair<GraphCut, Model>> models;
    for (const std::vector<unsigned> &nodes : group()) {
      GraphCut cut = getCut(nodes);
      if (std::optional<Model> model = import(cut))
        models.emplace_back(std::move(cut), std::move(*model));
    }
    std::vector<Part> parts;
    for (size_t i = 0; i < models.size() && left.size() == before; ++i)
      leaveAfterFailure(models[i].first, [&] {
        CompileOptions own = options;
        own.name = llvm::formatv("lanewise_part{0}_{1}", source.subgraph, i);
        auto compiled = Compilation(models[i].second, own).emitObject();
        if (succeeded(compiled))
          parts.push_back(
              {source.subgraph, models[i].first, std::move(*compiled)});
        return succeeded(compiled);
      });
    if (left.size() == before)
      return {std::move(parts), left};
  }
}

Partition compileSupportedParts(const Source &source,
                                const CompileOptions &options) {
  return Partitioner(source, options).run();
}

} // namespace lanewise::litert
