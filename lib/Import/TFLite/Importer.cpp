//===- Importer.cpp - Turns a .tflite file into an lw module --------------===//

#include "SubgraphImporter.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/Survey.h"

using namespace mlir;

namespace lanewise {
using namespace tflite;

namespace {
/// A file, and the part of it that the options select.
struct Selection {
  ModelFile file;
  GraphCut cut;
};

class Importer {
public:
  Importer(const Selection &selection, const ImportOptions &options,
           Location fileLoc)
      : file(selection.file), graph(file.graph), cut(selection.cut),
        options(options), fileLoc(fileLoc), builder(fileLoc.getContext()),
        model(builder, file, options, fileLoc), body(model, file, builder) {}

  OwningOpRef<ModuleOp> run();
  OwningOpRef<ModuleOp> runOnPart(std::map<unsigned, Refusal> &refusals);
  FailureOr<Survey> survey();

private:
  LogicalResult tryNodes(std::map<unsigned, Refusal> &refusals);
  LogicalResult addInput(unsigned tensor);
  LogicalResult addNodes();
  LogicalResult addOutputs();

  const ModelFile &file;
  const SourceGraph &graph;
  const GraphCut &cut;
  const ImportOptions &options;
  Location fileLoc;
  OpBuilder builder;
  ModelImporter model;
  SubgraphImporter body;
};
} // namespace

static FailureOr<Selection> select(llvm::MemoryBufferRef buffer,
                                   const ImportOptions &options, Location loc) {
  loc.getContext()->loadDialect<lw::LWDialect, func::FuncDialect>();
  FailureOr<ModelFile> file = ModelFile::open(buffer, options.entry, loc);
  if (failed(file))
    return failure();
  for (auto [index, node] : llvm::enumerate(file->graph.nodes)) {
    schema::Opcode opcode = file->getOpcode(index);
    const Rule *rule = findRule(*file, index, options);
    node.isControlFlow =
        opcode == schema::Opcode::IF || opcode == schema::Opcode::WHILE;
    node.changesState = opcode == schema::Opcode::ASSIGN_VARIABLE ||
                        opcode == schema::Opcode::CALL_ONCE;
    node.readsOnlyShapes =
        llvm::is_contained({schema::Opcode::SHAPE, schema::Opcode::RANK,
                            schema::Opcode::ZEROS_LIKE},
                           opcode);
    for (auto [input, tensor] :
         llvm::enumerate(toIntegers(file->getOperator(index).inputs())))
      if (rule && tensor >= 0 &&
          llvm::is_contained({Role::Shape, Role::Start}, getRole(*rule, input)))
        node.shapeInputs.push_back(tensor);
  }
  FailureOr<GraphCut> cut = cutGraph(file->graph, options, loc);
  if (failed(cut))
    return failure();
  return Selection{std::move(*file), std::move(*cut)};
}

LogicalResult Importer::addInput(unsigned tensor) {
  const std::string &name = graph.tensorNames[tensor];
  Location loc = body.getLoc(name);
  auto constant = options.constants.find(name);
  bool isConstant = constant != options.constants.end();
  FailureOr<RankedTensorType> type;
  if (!isConstant && !options.shapes.contains(name))
    type = file.getType(tensor, fileLoc);
  else if (auto declared = file.getDeclaredType(tensor, fileLoc);
           succeeded(declared))
    type = pinInputType(name, *declared, options, fileLoc);
  if (failed(type) ||
      failed(lw::verifyTensorType(*type, [&] { return emitError(loc); })))
    return failure();

  if (!isConstant) {
    // A scale that is not positive has a stand-in in the type. Give the port a
    // plain type, so that the header does not state the stand-in.
    Type element = type->getElementType(), port = element;
    if (llvm::any_of(file.getScales(tensor), [](float s) { return s <= 0; }))
      port = lw::getPlainType(element);
    Value input =
        model.function.addInput(name, type->clone(port), loc, options);
    lw::GraphBuilder ports(builder, loc, &model.function.getSizes());
    body.values[tensor] = lw::Tensor(ports, input).bitcast(element);
    return success();
  }
  auto bytes = lw::ConstantBytes::get(constant->second);
  Type given = constant->second.getElementType();
  if (!bytes || lw::getStorageType(given) != lw::getStorageType(*type))
    return emitError(fileLoc) << "input " << quoteName(name) << " has type "
                              << *type << ", but was pinned to " << given;
  body.values[tensor] = lw::createConstant(builder, loc, *type, bytes->bytes());
  return success();
}

LogicalResult Importer::addNodes() {
  UnsupportedOps unsupported;
  body.addNodes(cut.nodes, [&](unsigned index, StringRef reason, bool isKnown) {
    bool mayBePinned =
        graph.nodes[index].isControlFlow && !cut.controlInputs.empty();
    if (isKnown)
      unsupported.addUnfit(
          index, reason + (mayBePinned ? StringRef(kPinControlInput) : ""));
    else
      unsupported.add(index, reason);
    return true;
  });
  if (!unsupported.empty())
    unsupported.report(graph, cut, fileLoc, [&](unsigned tensor) {
      Value value = body.values[tensor];
      return value && !isHandle(value) ? Shape(lw::getShape(value))
                                       : file.getStoredShape(tensor);
    });
  return success(unsupported.empty());
}

LogicalResult Importer::addOutputs() {
  if (cut.outputs.empty())
    return emitError(fileLoc, "the model has no outputs");
  for (auto [index, tensor] : llvm::enumerate(cut.outputs)) {
    FailureOr<Value> value = body.getOutput(tensor);
    StringRef name = options.outputs.empty() ? file.outputNames[index]
                                             : cut.outputNames[index];
    if (failed(value))
      return failure();
    if (isHandle(*value))
      return emitError(fileLoc)
             << "output " << quoteName(name) << " is the handle of a variable";
    model.function.addOutput(name, *value);
  }
  return success();
}

OwningOpRef<ModuleOp> Importer::run() {
  if (failed(checkPinnedNames(graph, cut, options, fileLoc)))
    return nullptr;
  for (unsigned tensor : cut.inputs)
    if (failed(addInput(tensor)))
      return nullptr;
  if (failed(addNodes()) || failed(addOutputs()))
    return nullptr;
  return model.function.finish();
}

LogicalResult Importer::tryNodes(std::map<unsigned, Refusal> &refusals) {
  bool hasRefused = false;
  body.addNodes(cut.nodes, [&](unsigned index, StringRef reason, bool) {
    refusals[index] = {reason.empty() ? kUnknownOp.str() : reason.str()};
    return hasRefused = true;
  });
  return failure(hasRefused);
}

OwningOpRef<ModuleOp>
Importer::runOnPart(std::map<unsigned, Refusal> &refusals) {
  for (unsigned tensor : cut.inputs)
    if (failed(addInput(tensor)))
      return nullptr;
  if (failed(tryNodes(refusals)) || failed(addOutputs()))
    return nullptr;
  return model.function.finish();
}

FailureOr<Survey> Importer::survey() {
  if (failed(checkPinnedNames(graph, cut, options, fileLoc)))
    return failure();
  auto hasType = [&](unsigned tensor) {
    ScopedDiagnosticHandler quiet(fileLoc.getContext(), [](Diagnostic &) {});
    return succeeded(file.getDeclaredType(tensor, fileLoc));
  };
  // Skip an input of an unsupported type. The nodes that read it are refused.
  for (unsigned tensor : cut.inputs)
    if (hasType(tensor) && failed(addInput(tensor)))
      return failure();
  Survey survey = {graph, cut.nodes};
  std::ignore = tryNodes(survey.refusals);
  return survey;
}

FailureOr<Survey> surveyTFLite(llvm::MemoryBufferRef file, MLIRContext &context,
                               const ImportOptions &options) {
  Location loc = getFileLocation(file, context);
  FailureOr<Selection> selection = select(file, options, loc);
  if (failed(selection))
    return failure();
  return Importer(*selection, options, loc).survey();
}

OwningOpRef<ModuleOp> importTFLitePart(llvm::MemoryBufferRef file,
                                       MLIRContext &context,
                                       const ImportOptions &options,
                                       const GraphCut &part,
                                       std::map<unsigned, Refusal> &refusals) {
  Location loc = getFileLocation(file, context);
  FailureOr<Selection> selection = select(file, options, loc);
  if (failed(selection))
    return nullptr;
  selection->cut = part;
  selection->file.outputNames.clear();
  for (unsigned tensor : part.outputs)
    selection->file.outputNames.push_back(
        selection->file.graph.tensorNames[tensor]);
  return Importer(*selection, options, loc).runOnPart(refusals);
}

OwningOpRef<ModuleOp> importTFLite(llvm::MemoryBufferRef file,
                                   MLIRContext &context,
                                   const ImportOptions &options) {
  Location loc = getFileLocation(file, context);
  FailureOr<Selection> selection = select(file, options, loc);
  return failed(selection) ? nullptr : Importer(*selection, options, loc).run();
}

FailureOr<std::vector<ModelInput>>
listTFLiteInputs(llvm::MemoryBufferRef file, MLIRContext &context,
                 const ImportOptions &options) {
  Location loc = getFileLocation(file, context);
  FailureOr<Selection> selection = select(file, options, loc);
  if (failed(selection))
    return failure();
  std::vector<ModelInput> inputs;
  for (unsigned tensor : selection->cut.inputs) {
    auto type = selection->file.getDeclaredType(tensor, loc);
    if (failed(type))
      return failure();
    inputs.push_back({selection->file.graph.tensorNames[tensor], *type,
                      llvm::is_contained(selection->cut.shapeInputs, tensor),
                      llvm::is_contained(selection->cut.controlInputs, tensor),
                      selection->file.getNormalization(tensor)});
  }
  return inputs;
}

} // namespace lanewise
