//===- UnsupportedOps.cpp - One report of all ops that are refused --------===//

#include "lanewise/Import/SourceGraph.h"

#include "CutAdvice.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace lanewise {

static constexpr size_t maxListedNames = 5, maxNameLength = 100,
                        maxReasonLength = 300;

/// Leaves out the middle of a long text. Converters join the names of all the
/// ops that they fused, and a type may list a scale for each channel.
static std::string shorten(StringRef text, size_t length) {
  if (text.size() <= length)
    return text.str();
  return (text.take_front(length / 2) + "..." + text.take_back(length / 2))
      .str();
}

static void eraseAll(std::string &text, StringRef part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;)
    text.erase(at, part.size());
}

/// A reason without the names of the node's tensors and without scales, so that
/// nodes which fail alike are listed together.
static std::string getCause(const SourceGraph &graph,
                            const SourceGraph::Node &node, std::string reason) {
  for (unsigned tensor :
       llvm::concat<const unsigned>(node.inputs, node.outputs))
    eraseAll(reason, quoteName(graph.tensorNames[tensor]));
  std::string cause;
  bool inScales = false;
  for (auto [index, character] : llvm::enumerate(reason)) {
    inScales = (inScales && character != '>') ||
               StringRef(reason).substr(index).starts_with(":f32");
    if (!inScales)
      cause += character;
  }
  return cause;
}

void UnsupportedOps::add(unsigned node, const llvm::Twine &reason) {
  reasons.emplace(node, reason.str());
}

void UnsupportedOps::addUnfit(unsigned node, const llvm::Twine &reason) {
  add(node, reason);
  unfit.insert(node);
}

void UnsupportedOps::report(const SourceGraph &graph, const GraphCut &cut,
                            Location file, ShapeLookup getShape) const {
  llvm::BitVector refused(graph.nodes.size());
  llvm::MapVector<std::pair<std::string, std::string>, SmallVector<unsigned>,
                  std::map<std::pair<std::string, std::string>, unsigned>>
      groups;
  for (const auto &[index, reason] : reasons) {
    const SourceGraph::Node &node = graph.nodes[index];
    groups[{node.type, getCause(graph, node, reason)}].push_back(index);
    refused.set(index);
  }
  auto getName = [&](unsigned node) {
    return quoteName(shorten(graph.nodes[node].name, maxNameLength));
  };
  auto getType = [&](unsigned node) {
    return escapeControlCharacters(graph.nodes[node].type);
  };
  auto getReason = [&](unsigned node) {
    return escapeControlCharacters(shorten(reasons.at(node), maxReasonLength));
  };

  std::string message;
  llvm::raw_string_ostream out(message);
  out << "cannot import " << reasons.size() << " of " << cut.nodes.size()
      << " ops:";
  for (ArrayRef<unsigned> nodes : llvm::make_second_range(groups)) {
    unsigned first = nodes.front();
    out << "\n  " << getType(first) << " (" << nodes.size()
        << (nodes.size() == 1 ? " op) is " : " ops) is ")
        << (unfit.contains(first) ? "refused" : "not supported");
    if (!reasons.at(first).empty())
      out << ": " << getReason(first);
    for (unsigned node : nodes.take_front(maxListedNames))
      out << "\n    at " << getName(node);
    if (nodes.size() > maxListedNames)
      out << "\n    and " << nodes.size() - maxListedNames << " more";
  }
  if (std::string advice = adviseCut(graph, cut, refused, getShape);
      !advice.empty())
    out << "\n" << advice;

  std::string firstUnfit;
  if (unsigned first = reasons.begin()->first; unfit.size() == reasons.size())
    firstUnfit =
        getType(first) + " at " + getName(first) + ": " + getReason(first);
  InFlightDiagnostic error = emitError(file, message);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(
      StringAttr::get(file.getContext(), firstUnfit));
}

std::optional<StringRef> UnsupportedOps::getFirstUnfit(Diagnostic &error) {
  if (error.getMetadata().empty())
    return std::nullopt;
  return cast<StringAttr>(error.getMetadata().front().getAsAttribute());
}

} // namespace lanewise
