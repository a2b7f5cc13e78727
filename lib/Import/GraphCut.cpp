//===- GraphCut.cpp - Selects a part of a graph and pins its inputs -------===//

#include "lanewise/Import/SourceGraph.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise {

static std::optional<unsigned> findTensor(const SourceGraph &graph,
                                          const std::string &name) {
  auto named = llvm::find(graph.tensorNames, name);
  if (named != graph.tensorNames.end())
    return named - graph.tensorNames.begin();
  auto alias = graph.aliases.find(name);
  if (alias != graph.aliases.end())
    return alias->second;
  return std::nullopt;
}

/// Splits lists at their commas, except for the commas within a tensor's name.
static SmallVector<std::string> splitNames(const SourceGraph &graph,
                                           ArrayRef<std::string> lists) {
  SmallVector<std::string> names;
  for (StringRef rest : lists) {
    while (rest.contains(',') && !findTensor(graph, rest.str())) {
      size_t end = rest.find(',');
      while (end != StringRef::npos &&
             !findTensor(graph, rest.take_front(end).str()))
        end = rest.find(',', end + 1);
      names.emplace_back(end == StringRef::npos ? rest.split(',').first
                                                : rest.take_front(end));
      rest = rest.drop_front(names.back().size() + 1);
    }
    names.emplace_back(rest);
  }
  return names;
}

/// Replaces `tensors` by the ones that `flag` names, if it names any.
static LogicalResult selectTensors(const SourceGraph &graph, StringRef flag,
                                   ArrayRef<std::string> names,
                                   SmallVector<unsigned> &tensors,
                                   Location file) {
  if (!names.empty())
    tensors.clear();
  for (const std::string &name : names) {
    std::optional<unsigned> tensor = findTensor(graph, name);
    if (!tensor)
      return emitError(file)
             << flag << ": the model has no tensor " << quoteName(name);
    if (llvm::is_contained(tensors, *tensor))
      return emitError(file)
             << flag << " names " << quoteName(name) << " twice";
    tensors.push_back(*tensor);
  }
  return success();
}

FailureOr<GraphCut> cutGraph(const SourceGraph &graph,
                             const ImportOptions &options, Location file) {
  GraphCut cut{graph.inputs, graph.outputs};
  cut.outputNames = splitNames(graph, options.outputs);
  if (failed(selectTensors(graph, "--inputs", splitNames(graph, options.inputs),
                           cut.inputs, file)) ||
      failed(selectTensors(graph, "--outputs", cut.outputNames, cut.outputs,
                           file)))
    return failure();

  size_t count = graph.tensorNames.size();
  llvm::BitVector given(count), needed(count), decidesShape(count),
      steers(count);
  for (unsigned tensor : cut.inputs)
    given.set(tensor);
  for (unsigned tensor : cut.outputs)
    needed.set(tensor);

  bool whole = options.inputs.empty() && options.outputs.empty();
  for (size_t index : llvm::reverse(llvm::seq(graph.nodes.size()))) {
    const SourceGraph::Node &node = graph.nodes[index];
    auto makesAny = [&](const llvm::BitVector &tensors) {
      return llvm::any_of(node.outputs, [&](unsigned tensor) {
        return tensors[tensor] && !given[tensor];
      });
    };
    // A node without outputs is there for its effect, which must not be lost.
    if (!makesAny(needed) && !(whole && node.outputs.empty()) &&
        !node.changesState)
      continue;
    cut.nodes.push_back(index);
    bool feedsShape =
        makesAny(decidesShape) && !node.readsOnlyShapes && !node.isControlFlow;
    if (node.isControlFlow || (makesAny(steers) && !node.readsOnlyShapes))
      for (unsigned tensor : node.inputs)
        steers.set(tensor);
    for (unsigned tensor : node.inputs)
      needed.set(tensor);
    for (unsigned tensor : feedsShape ? node.inputs : node.shapeInputs)
      decidesShape.set(tensor);
  }
  std::reverse(cut.nodes.begin(), cut.nodes.end());

  for (unsigned tensor : graph.inputs)
    if (needed[tensor] && !given[tensor])
      return emitError(file)
             << "the outputs also depend on "
             << quoteName(graph.tensorNames[tensor]) << "; add it to --inputs";
  for (unsigned tensor : cut.inputs)
    if (decidesShape[tensor])
      cut.shapeInputs.push_back(tensor);
  llvm::copy_if(cut.inputs, std::back_inserter(cut.controlInputs),
                [&](unsigned tensor) { return steers[tensor]; });
  return cut;
}

LogicalResult checkPinnedNames(const SourceGraph &graph, const GraphCut &cut,
                               const ImportOptions &options, Location file) {
  SmallVector<std::string> pinned(llvm::make_first_range(options.shapes));
  llvm::append_range(pinned, llvm::make_first_range(options.constants));
  for (const std::string &name : pinned) {
    if (llvm::any_of(cut.inputs, [&](unsigned tensor) {
          return graph.tensorNames[tensor] == name;
        }))
      continue;
    InFlightDiagnostic error = emitError(file);
    error << "the model has no input " << quoteName(name)
          << " to pin; its inputs are: ";
    llvm::interleaveComma(cut.inputs, error, [&](unsigned tensor) {
      error << quoteName(graph.tensorNames[tensor]);
    });
    return error;
  }
  return success();
}

static std::string joinSizes(ArrayRef<int64_t> shape, StringRef open) {
  auto format = [&](int64_t size) {
    return ShapedType::isDynamic(size) ? open.str() : std::to_string(size);
  };
  return llvm::join(llvm::map_to_vector(shape, format), "x");
}

std::string formatFlagShape(ArrayRef<int64_t> shape) {
  return shape.empty() ? "scalar" : joinSizes(shape, "?");
}

std::string formatShapeFlag(StringRef name, ArrayRef<int64_t> shape) {
  return "--shape " + quoteName(name.str() + "=" + joinSizes(shape, "N"));
}

FailureOr<RankedTensorType> pinInputType(StringRef name,
                                         RankedTensorType declared,
                                         const ImportOptions &options,
                                         Location file) {
  ArrayRef<int64_t> shape = declared.getShape();
  if (auto constant = options.constants.find(name.str());
      constant != options.constants.end())
    shape = constant->second.getType().getShape();
  else if (auto pinned = options.shapes.find(name.str());
           pinned != options.shapes.end())
    shape = pinned->second;

  // A `?` cannot open what the model has fixed.
  if (!llvm::equal(shape, declared.getShape(), [](int64_t given, int64_t own) {
        return given == own || ShapedType::isDynamic(own);
      }))
    return emitError(file) << "input " << quoteName(name) << " has shape "
                           << formatFlagShape(declared.getShape())
                           << ", but was given " << formatFlagShape(shape);
  if (!options.shapes.contains(name.str()) && ShapedType::isDynamicShape(shape))
    return emitError(file) << "input " << quoteName(name) << " "
                           << kHasOpenDimensions << " ("
                           << formatFlagShape(shape) << "); pin them with "
                           << formatShapeFlag(name, shape);
  return declared.clone(shape);
}

} // namespace lanewise
