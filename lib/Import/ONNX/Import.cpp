//===- Import.cpp - From an ONNX graph to an lw function ------------------===//

#include "NodeImporter.h"
#include "Quantization.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Import/QuantizedGroups.h"
#include "lanewise/Import/Survey.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

SourceGraph describeWiring(const Model &model) {
  SourceGraph graph;
  llvm::StringMap<unsigned> numbers;
  auto number = [&](const std::string &name) {
    auto [entry, isNew] = numbers.try_emplace(name, graph.tensorNames.size());
    if (isNew)
      graph.tensorNames.push_back(name);
    return entry->second;
  };
  auto numberAll = [&](ArrayRef<std::string> names) {
    SmallVector<unsigned> tensors;
    for (const std::string &name : names)
      if (!name.empty())
        tensors.push_back(number(name));
    return tensors;
  };

  graph.inputs = numberAll(model.inputs);
  graph.outputs = numberAll(model.outputs);
  for (const Node &node : model.nodes) {
    SourceGraph::Node &wired = graph.nodes.emplace_back(SourceGraph::Node{
        node.name, node.type, numberAll(node.inputs), numberAll(node.outputs)});
    llvm::append_range(wired.inputs, numberAll(node.captures));
    wired.isControlFlow = hasGraphs(node);
    wired.readsOnlyShapes = node.type == "Shape" || node.type == "Size";
    auto found = findOperator(node);
    if (const auto *row = std::get_if<const Operator *>(&found))
      for (auto [declared, name] : llvm::zip((*row)->getInputs(), node.inputs))
        if (declared.isConstant && !name.empty())
          wired.shapeInputs.push_back(number(name));
  }
  return graph;
}

/// Imports one cut of a model.
class Importer {
public:
  Importer(const Model &model, const ImportOptions &options, Location file)
      : model(model), options(options), file(file),
        graph(describeWiring(model)), builder(file.getContext()) {
    file.getContext()->loadDialect<func::FuncDialect, lw::LWDialect>();
    for (auto [tensor, name] : llvm::enumerate(graph.tensorNames))
      if (auto found = model.declarations.find(name);
          found == model.declarations.end() ||
          !getElementType(found->second.elementType, *file.getContext()))
        graph.untyped.insert(tensor);
  }

  FailureOr<std::vector<ModelInput>> listInputs();
  OwningOpRef<ModuleOp> import();
  FailureOr<Survey> survey();

private:
  LogicalResult selectCut();
  void markUsedTensors(NodeImporter &nodes) const;
  FailureOr<RankedTensorType> getDeclaredType(const std::string &name);
  RankedTensorType inferType(const std::string &name);
  ArrayRef<std::string> getSizeNames(const std::string &name) const;
  void shareNamedSizes();
  LogicalResult tieNamedSizes(const std::string &name, NodeImporter &nodes);
  LogicalResult bindInput(unsigned tensor, ImportedFunction &function,
                          NodeImporter &nodes);
  std::optional<Shape> findShape(const std::string &name,
                                 const NodeImporter &nodes) const;
  LogicalResult importNodes(NodeImporter &nodes, bool isValid);
  RankedTensorType findStandInType(unsigned tensor) const;
  std::optional<Refusal> tryNode(unsigned index, NodeImporter &nodes);

  const Model &model;
  ImportOptions options;
  Location file;
  SourceGraph graph;
  GraphCut cut;
  OpBuilder builder;
};

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// Most files declare no inner tensors, so the part before a cut is imported to
/// learn their types. Null if that fails.
RankedTensorType Importer::inferType(const std::string &name) {
  // Any size would do that survives a network's strides.
  constexpr int64_t kTrialSize = 256;
  ScopedDiagnosticHandler quiet(builder.getContext(),
                                [](Diagnostic &) { return success(); });
  ImportOptions head;
  head.outputs = {name};
  for (const std::string &input : model.inputs) {
    auto declared = model.declarations.find(input);
    if (declared == model.declarations.end() || !declared->second.shape ||
        ShapedType::isStaticShape(*declared->second.shape))
      continue;
    head.shapes[input] = *declared->second.shape;
    llvm::replace(head.shapes[input], ShapedType::kDynamic, kTrialSize);
  }
  OwningOpRef<ModuleOp> module = Importer(model, head, file).import();
  if (!module)
    return nullptr;
  auto type = cast<RankedTensorType>(
      module->lookupSymbol<func::FuncOp>("main").getResultTypes()[0]);
  return head.shapes.empty()
             ? type
             : type.clone(Shape(type.getRank(), ShapedType::kDynamic));
}

FailureOr<RankedTensorType> Importer::getDeclaredType(const std::string &name) {
  auto error = [&] { return emitError(file) << "input " << quoteName(name); };
  auto found = model.declarations.find(name);
  bool isInner = !llvm::is_contained(model.inputs, name);
  if (isInner && (found == model.declarations.end() || !found->second.shape))
    if (RankedTensorType inferred = inferType(name))
      return inferred;
  if (found == model.declarations.end())
    return error()
           << " has no type in the file; add it to the graph's value_info";

  const Declaration &declared = found->second;
  if (!declared.container.empty())
    return error() << " has type " << declared.container
                   << ", which is not supported";
  Type element = getElementType(declared.elementType, *builder.getContext());
  if (!element)
    return error() << " has element type "
                   << getElementTypeName(declared.elementType)
                   << ", which is not supported";
  if (declared.shape)
    return RankedTensorType::get(*declared.shape, element);
  auto pinned = options.shapes.find(name);
  if (pinned == options.shapes.end())
    return error() << " has no shape in the file; give one with --shape";
  return RankedTensorType::get(
      Shape(pinned->second.size(), ShapedType::kDynamic), element);
}

FailureOr<std::vector<ModelInput>> Importer::listInputs() {
  FailureOr<GraphCut> selected = cutGraph(graph, options, file);
  if (failed(selected))
    return failure();
  std::vector<ModelInput> inputs;
  for (unsigned tensor : selected->inputs) {
    FailureOr<RankedTensorType> type =
        getDeclaredType(graph.tensorNames[tensor]);
    if (failed(type))
      return failure();
    inputs.push_back({graph.tensorNames[tensor], *type,
                      llvm::is_contained(selected->shapeInputs, tensor),
                      llvm::is_contained(selected->controlInputs, tensor)});
  }
  return inputs;
}

ArrayRef<std::string> Importer::getSizeNames(const std::string &name) const {
  auto found = model.declarations.find(name);
  return found == model.declarations.end() ? ArrayRef<std::string>()
                                           : ArrayRef(found->second.sizeNames);
}

/// Gives an input a shape if `--shape` has said, for other inputs, what all of
/// its open dimensions are.
void Importer::shareNamedSizes() {
  llvm::StringMap<std::pair<int64_t, std::optional<Interval>>> given;
  for (const auto &[input, shape] : options.shapes)
    for (auto [axis, name, size] : llvm::zip(llvm::seq<unsigned>(shape.size()),
                                             getSizeNames(input), shape)) {
      const auto &bounds = options.bounds[input];
      if (!name.empty())
        given.try_emplace(name, size,
                          bounds.contains(axis) ? std::optional(bounds.at(axis))
                                                : std::nullopt);
    }
  for (unsigned tensor : cut.inputs) {
    const std::string &input = graph.tensorNames[tensor];
    if (options.shapes.contains(input) || options.constants.contains(input) ||
        getSizeNames(input).empty())
      continue;
    Shape shape = *model.declarations.at(input).shape;
    bool isComplete = true;
    for (auto [axis, name, size] :
         llvm::enumerate(getSizeNames(input), shape)) {
      if (ShapedType::isStatic(size) || !(isComplete &= given.contains(name)))
        continue;
      size = given[name].first;
      if (std::optional<Interval> range = given[name].second)
        options.bounds[input][axis] = *range;
    }
    if (isComplete)
      options.shapes[input] = shape;
  }
}

LogicalResult Importer::tieNamedSizes(const std::string &input,
                                      NodeImporter &nodes) {
  for (auto [name, size] : llvm::zip(
           getSizeNames(input), nodes.sizes.getSizes(nodes.values[input]))) {
    if (name.empty())
      continue;
    // Files misuse names. So equal names tie only open sizes together, and a
    // size that is fixed constrains no other.
    Size &first = nodes.namedSizes.try_emplace(name, size).first->second;
    if (first.getConstant())
      first = size;
    else if (!size.getConstant() &&
             !nodes.sizes.getFacts().requireEqual(first, size))
      return emitError(file) << "the ranges that --shape gives dimension "
                             << quoteName(name) << " have no size in common";
  }
  return success();
}

LogicalResult Importer::bindInput(unsigned tensor, ImportedFunction &function,
                                  NodeImporter &nodes) {
  const std::string &name = graph.tensorNames[tensor];
  FailureOr<RankedTensorType> type = getDeclaredType(name);
  if (succeeded(type))
    type = pinInputType(name, *type, options, file);
  if (failed(type))
    return failure();
  auto error = [&] { return emitError(file) << "input " << quoteName(name); };
  if (!lw::mayBeWithinLimits(type->getShape()))
    return error() << " is too large";

  if (auto pinned = options.constants.find(name);
      pinned != options.constants.end()) {
    std::optional<lw::ConstantBytes> constant =
        lw::ConstantBytes::get(pinned->second);
    if (!constant || lw::getStorageType(pinned->second.getType()) !=
                         lw::getStorageType(*type))
      return error() << " has elements of " << type->getElementType()
                     << ", but was given " << pinned->second.getElementType();
    nodes.values[name] = lw::createConstant(builder, nodes.locate(name), *type,
                                            constant->bytes());
    return success();
  }
  if (llvm::is_contained(cut.shapeInputs, tensor))
    return error() << " must be known at compile time; pin it with --constant "
                   << quoteName(name + "=VALUES");
  nodes.values[name] =
      function.addInput(name, *type, nodes.locate(name), options);
  return tieNamedSizes(name, nodes);
}

//===----------------------------------------------------------------------===//
// The function
//===----------------------------------------------------------------------===//

std::optional<Shape> Importer::findShape(const std::string &name,
                                         const NodeImporter &nodes) const {
  if (Value value = nodes.values.lookup(name); value && !isSequence(value))
    return Shape(cast<ShapedType>(value.getType()).getShape());
  if (auto found = model.initializers.find(name);
      found != model.initializers.end())
    return getStoredShape(found->second);
  auto found = model.declarations.find(name);
  return found == model.declarations.end() ? std::nullopt : found->second.shape;
}

/// Imports the cut's nodes. After an error, the remaining ones are only looked
/// up, to list those that are unsupported.
LogicalResult Importer::importNodes(NodeImporter &nodes, bool isValid) {
  UnsupportedOps unsupported;
  for (unsigned index : cut.nodes) {
    ScopedDiagnosticHandler advise(
        builder.getContext(), [&](Diagnostic &error) {
          if (graph.nodes[index].isControlFlow && !cut.controlInputs.empty())
            error << kPinControlInput;
          return failure();
        });
    auto [refusal, isInvalid] =
        nodes.importNode(model.nodes[index], builder, !isValid);
    if (refusal)
      unsupported.add(index, *refusal);
    isValid &= !isInvalid;
  }
  if (!unsupported.empty())
    unsupported.report(graph, cut, file, [&](unsigned tensor) {
      return findShape(graph.tensorNames[tensor], nodes);
    });
  return success(isValid && unsupported.empty());
}

LogicalResult Importer::selectCut() {
  FailureOr<GraphCut> selected = cutGraph(graph, options, file);
  if (failed(selected) ||
      failed(checkPinnedNames(graph, *selected, options, file)))
    return failure();
  cut = *selected;
  shareNamedSizes();
  return success();
}

void Importer::markUsedTensors(NodeImporter &nodes) const {
  for (unsigned tensor : cut.outputs)
    nodes.usedTensors.insert(graph.tensorNames[tensor]);
  for (unsigned index : cut.nodes)
    for (unsigned tensor : graph.nodes[index].inputs)
      nodes.usedTensors.insert(graph.tensorNames[tensor]);
}

OwningOpRef<ModuleOp> Importer::import() {
  if (failed(selectCut()))
    return nullptr;
  ImportedFunction function(builder, file);
  NodeImporter nodes(model, options, function, file);
  markUsedTensors(nodes);

  bool isValid = true;
  for (unsigned tensor : cut.inputs)
    isValid &= succeeded(bindInput(tensor, function, nodes));
  if (failed(importNodes(nodes, isValid)))
    return nullptr;
  for (unsigned tensor : cut.outputs) {
    Value output = nodes.getOutput(graph.tensorNames[tensor]);
    if (!output)
      return nullptr;
    function.addOutput(graph.tensorNames[tensor], output);
  }
  OwningOpRef<ModuleOp> module = function.finish();
  if (!module)
    return nullptr;
  fuseQuantizedGroups(function.getBody());
  if (failed(verify(*module)))
    return nullptr;
  return module;
}

//===----------------------------------------------------------------------===//
// The survey
//===----------------------------------------------------------------------===//

/// The type of a stand-in for `tensor`. Null unless the file declares one that
/// an input could have.
RankedTensorType Importer::findStandInType(unsigned tensor) const {
  if (graph.untyped.contains(tensor))
    return nullptr;
  const Declaration &declared =
      model.declarations.at(graph.tensorNames[tensor]);
  if (!declared.container.empty() || !declared.shape)
    return nullptr;
  auto type = RankedTensorType::get(
      *declared.shape,
      getElementType(declared.elementType, *file.getContext()));
  ScopedDiagnosticHandler quiet(file.getContext(), [](Diagnostic &) {});
  return succeeded(lw::verifyTensorType(type, [&] { return emitError(file); }))
             ? type
             : nullptr;
}

std::optional<Refusal> Importer::tryNode(unsigned index, NodeImporter &nodes) {
  std::string error = "it is not valid";
  ScopedDiagnosticHandler keepError(
      file.getContext(),
      [&](Diagnostic &diagnostic) { error = diagnostic.str(); });
  auto [refusal, isInvalid] = nodes.importNode(model.nodes[index], builder);
  if (refusal)
    return Refusal{refusal->empty() ? kUnknownOp.str() : *refusal};
  if (isInvalid)
    return Refusal{error};
  for (unsigned tensor : graph.nodes[index].inputs)
    if (const std::string &name = graph.tensorNames[tensor];
        !nodes.values.contains(name) && !model.initializers.contains(name))
      return Refusal{"the file declares no supported type and shape for its "
                     "input " +
                         quoteName(name),
                     /*isUndecided=*/true};
  return std::nullopt;
}

FailureOr<Survey> Importer::survey() {
  if (failed(selectCut()))
    return failure();
  // Accept inputs that decide shapes. The nodes that need them as constants are
  // then refused instead.
  cut.shapeInputs.clear();
  ImportedFunction function(builder, file);
  NodeImporter nodes(model, options, function, file);
  markUsedTensors(nodes);
  for (unsigned tensor : cut.inputs) {
    const std::string &name = graph.tensorNames[tensor];
    if (graph.untyped.contains(tensor))
      continue;
    if (RankedTensorType type = findStandInType(tensor))
      options.shapes.try_emplace(name, type.getShape());
    if ((options.shapes.contains(name) || options.constants.contains(name)) &&
        failed(bindInput(tensor, function, nodes)))
      return failure();
  }
  Survey survey = {graph, cut.nodes};
  for (unsigned index : cut.nodes) {
    std::optional<Refusal> refusal = tryNode(index, nodes);
    if (!refusal)
      continue;
    survey.refusals[index] = *refusal;
    for (unsigned tensor : graph.nodes[index].outputs) {
      const std::string &name = graph.tensorNames[tensor];
      if (RankedTensorType type = findStandInType(tensor))
        nodes.values.try_emplace(
            name, function.addInput(name, type, nodes.locate(name), options));
    }
  }
  return survey;
}

} // namespace
} // namespace lanewise::onnx

FailureOr<lanewise::Survey> lanewise::surveyONNX(llvm::MemoryBufferRef file,
                                                 MLIRContext &context,
                                                 const ImportOptions &options) {
  Location location = getFileLocation(file, context);
  FailureOr<onnx::Model> model = onnx::readModel(file, location);
  if (failed(model))
    return failure();
  return onnx::Importer(*model, options, location).survey();
}

OwningOpRef<ModuleOp> lanewise::importONNX(llvm::MemoryBufferRef file,
                                           MLIRContext &context,
                                           const ImportOptions &options) {
  Location location = getFileLocation(file, context);
  FailureOr<onnx::Model> model = onnx::readModel(file, location);
  if (failed(model))
    return nullptr;
  return onnx::Importer(*model, options, location).import();
}

FailureOr<std::vector<lanewise::ModelInput>>
lanewise::listONNXInputs(llvm::MemoryBufferRef file, MLIRContext &context,
                         const ImportOptions &options) {
  Location location = getFileLocation(file, context);
  FailureOr<onnx::Model> model = onnx::readModel(file, location);
  if (failed(model))
    return failure();
  return onnx::Importer(*model, options, location).listInputs();
}
