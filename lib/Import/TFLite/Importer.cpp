//===- Importer.cpp - Turns a .tflite file into an lw module --------------===//

#include "Node.h"
#include "lanewise/Import/ImportedFunction.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Values.h"

using namespace mlir;

namespace lanewise {
using namespace tflite;

static const std::map<schema::Opcode, Rule> &getRules() {
  static const auto rules = [] {
    std::map<schema::Opcode, Rule> byOpcode;
    for (auto *getFamily :
         {getConstantRules, getElementwiseRules, getLayerRules, getPartRules,
          getReductionRules, getShapeRules})
      for (const Rule &rule : getFamily())
        byOpcode.emplace(rule.opcode, rule);
    return byOpcode;
  }();
  return rules;
}

static const Rule *findRule(schema::Opcode opcode) {
  auto found = getRules().find(opcode);
  return found == getRules().end() ? nullptr : &found->second;
}

static Role getRole(const Rule &rule, size_t input) {
  return rule.roles[std::min(input, rule.roles.size() - 1)];
}

/// Why an op without a rule will not get one; empty if it might.
static StringRef explainMissingRule(schema::Opcode opcode) {
  using enum schema::Opcode;
  switch (opcode) {
  case CUSTOM:
    return "only its vendor's library can run a custom op";
  case CALL:
  case CALL_ONCE:
  case IF:
  case WHILE:
  case STABLEHLO_CASE:
  case STABLEHLO_WHILE:
    return "a compiled model has no control flow";
  case ASSIGN_VARIABLE:
  case READ_VARIABLE:
  case VAR_HANDLE:
  case HASHTABLE:
  case LSTM:
  case RNN:
  case SVDF:
  case BIDIRECTIONAL_SEQUENCE_LSTM:
  case BIDIRECTIONAL_SEQUENCE_RNN:
  case UNIDIRECTIONAL_SEQUENCE_LSTM:
  case UNIDIRECTIONAL_SEQUENCE_RNN:
    return "a compiled model keeps no state";
  default:
    return "";
  }
}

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
        function(builder, fileLoc), tables(file.getSize()),
        folding(file.getSize()), values(graph.tensorNames.size()) {}

  OwningOpRef<ModuleOp> run();

private:
  Location getLoc(StringRef name) {
    return NameLoc::get(builder.getStringAttr(name), fileLoc);
  }

  LogicalResult addInput(unsigned tensor);
  LogicalResult addNodes();
  LogicalResult addNode(unsigned index, const Rule &rule);
  LogicalResult addOutputs();
  LogicalResult readInputs(unsigned index, const Rule &rule, Node &n);
  FailureOr<Value> getValue(unsigned tensor);

  const ModelFile &file;
  const SourceGraph &graph;
  const GraphCut &cut;
  const ImportOptions &options;
  Location fileLoc;
  OpBuilder builder;
  ImportedFunction function;
  ConstantBudget tables, folding;
  /// By tensor; null until it is made.
  std::vector<Value> values;
  /// The results of the nodes that were refused.
  llvm::DenseSet<unsigned> missing;
  /// The last node that quantizes its data as it runs, or 0.
  unsigned lastDynamicRange = 0;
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
    const Rule *rule = findRule(opcode);
    node.readsOnlyShapes =
        llvm::is_contained({schema::Opcode::SHAPE, schema::Opcode::RANK,
                            schema::Opcode::ZEROS_LIKE},
                           opcode);
    for (auto [input, tensor] :
         llvm::enumerate(toIntegers(file->getOperator(index).inputs())))
      if (rule && tensor >= 0 && getRole(*rule, input) == Role::Shape)
        node.shapeInputs.push_back(tensor);
  }
  FailureOr<GraphCut> cut = cutGraph(file->graph, options, loc);
  if (failed(cut))
    return failure();
  return Selection{std::move(*file), std::move(*cut)};
}

FailureOr<Value> Importer::getValue(unsigned tensor) {
  if (values[tensor])
    return values[tensor];
  Location loc = getLoc(graph.tensorNames[tensor]);
  if (missing.contains(tensor)) {
    // A stand-in, so that the ops after a refused one are checked too.
    FailureOr<RankedTensorType> type = file.getType(tensor, loc);
    if (failed(type))
      return failure();
    return builder.getInsertionBlock()->addArgument(*type, loc);
  }
  FailureOr<Value> constant = file.createConstant(tensor, builder, tables, loc);
  if (succeeded(constant) && file.hasBlocks(tensor))
    constant = file.dequantizeBlocks(tensor, *constant, builder, tables, loc);
  if (succeeded(constant))
    values[tensor] = *constant;
  return constant;
}

LogicalResult Importer::addInput(unsigned tensor) {
  const std::string &name = graph.tensorNames[tensor];
  Location loc = getLoc(name);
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
    // A port must not state a scale that the file does not.
    Type element = type->getElementType(), port = element;
    if (llvm::any_of(file.getScales(tensor), [](float s) { return s <= 0; }))
      port = lw::getPlainType(element);
    lw::GraphBuilder ports(builder, loc);
    values[tensor] =
        lw::Tensor(ports, function.addInput(name, type->clone(port), loc))
            .bitcast(element);
    return success();
  }
  auto bytes = lw::ConstantBytes::get(constant->second);
  Type given = constant->second.getElementType();
  if (!bytes || lw::getStorageType(given) != lw::getStorageType(*type))
    return emitError(fileLoc) << "input " << quoteName(name) << " has type "
                              << *type << ", but was pinned to " << given;
  values[tensor] = lw::createConstant(builder, loc, *type, bytes->bytes());
  return success();
}

static void checkInput(Node &n, const Rule &rule, size_t input, Tensor x) {
  switch (getRole(rule, input)) {
  case Role::Data:
  case Role::Stored:
    if ((getTypeFamily(x.element()) & rule.types) == 0)
      n.fail(llvm::formatv("it takes {0}, not '{1}'",
                           describeTypeFamilies(rule.types), x.element()));
    break;
  case Role::Shape:
    if (!lw::isPlainInteger(x.element()))
      n.fail(llvm::formatv("input {0} must hold integers, not '{1}'", input,
                           x.element()));
    if (!lw::ConstantBytes::get(Value(x)))
      n.fail("input " + Twine(input) +
             " decides a shape, so it must be a constant or be pinned to one "
             "with --constant");
    break;
  case Role::Other:
    break;
  }
}

LogicalResult Importer::readInputs(unsigned index, const Rule &rule, Node &n) {
  Shape tensors = toIntegers(file.getOperator(index).inputs());
  if (tensors.size() > rule.roles.size() && rule.last != Last::Repeated)
    return emitError(n.getLoc())
           << "it has " << tensors.size() << " inputs, but takes at most "
           << rule.roles.size();
  tensors.resize(std::max(tensors.size(), rule.roles.size()), -1);
  for (auto [input, tensor] : llvm::enumerate(tensors)) {
    if (tensor < 0) {
      if (rule.last != Last::Optional || input + 1 != tensors.size())
        return emitError(n.getLoc()) << "input " << input << " is missing";
      n.inputs.emplace_back(n, nullptr);
      n.fileScales.emplace_back();
      continue;
    }
    FailureOr<Value> value = getValue(tensor);
    if (failed(value))
      return failure();
    Tensor x(n, *value);
    checkInput(n, rule, input, x);
    if (getRole(rule, input) == Role::Stored)
      x = n.relabel(x, n.resultElement());
    if (n.hasFailed())
      return failure();
    n.inputs.push_back(x);
    n.fileScales.emplace_back(file.getScales(tensor));
  }
  return success();
}

LogicalResult Importer::addNode(unsigned index, const Rule &rule) {
  if (failed(file.checkOptionsAreKnown(index, rule.options, fileLoc)))
    return failure();
  ArrayRef<unsigned> tensors = graph.nodes[index].outputs;
  if (tensors.size() > 1 &&
      std::holds_alternative<Rule::OneResult>(rule.convert))
    return emitError(fileLoc)
           << "it has " << tensors.size() << " outputs, but gives one";
  if (tensors.empty())
    return success();
  SmallVector<Node::Output> outputs;
  for (unsigned tensor : tensors) {
    Location loc = getLoc(graph.tensorNames[tensor]);
    FailureOr<Type> element = file.getElementType(tensor, loc);
    if (failed(element))
      return failure();
    outputs.push_back({*element, loc});
  }

  const schema::Operator &op = file.getOperator(index);
  bool hasOptions = rule.options != schema::Options::NONE &&
                    op.options_type() == rule.options;
  Node n(builder, outputs, hasOptions ? op.options() : nullptr, options, tables,
         folding);
  n.isDynamicRange = file.isDynamicRange(index);
  n.precedesQuantizing = index < lastDynamicRange;
  if (failed(readInputs(index, rule, n)))
    return failure();
  SmallVector<Tensor> results =
      std::visit([&](auto convert) { return SmallVector<Tensor>{convert(n)}; },
                 rule.convert);
  if (n.hasFailed())
    return failure();
  for (auto [tensor, output, result] :
       llvm::zip_equal(tensors, outputs, results)) {
    if (!lw::haveSameElements(result.element(), output.element))
      return emitError(output.loc) << "it gives " << result.element()
                                   << ", but its result has " << output.element;
    // A cut may have made it an input.
    if (!values[tensor])
      values[tensor] = result;
  }
  return success();
}

LogicalResult Importer::addNodes() {
  for (unsigned index : cut.nodes)
    if (file.isDynamicRange(index))
      lastDynamicRange = index;
  UnsupportedOps unsupported;
  for (unsigned index : cut.nodes) {
    schema::Opcode opcode = file.getOpcode(index);
    std::string reason(explainMissingRule(opcode));
    ScopedDiagnosticHandler keepReason(
        builder.getContext(), [&](Diagnostic &error) { reason = error.str(); });
    const Rule *rule = findRule(opcode);
    if (rule && succeeded(addNode(index, *rule)))
      continue;
    if (rule)
      unsupported.addUnfit(index, reason);
    else
      unsupported.add(index, reason);
    missing.insert_range(graph.nodes[index].outputs);
  }
  if (!unsupported.empty())
    unsupported.report(graph, cut, fileLoc, [&](unsigned tensor) {
      return values[tensor] ? Shape(lw::getShape(values[tensor]))
                            : file.getStoredShape(tensor);
    });
  return success(unsupported.empty());
}

LogicalResult Importer::addOutputs() {
  if (cut.outputs.empty())
    return emitError(fileLoc, "the model has no outputs");
  for (auto [index, tensor] : llvm::enumerate(cut.outputs)) {
    FailureOr<Value> value = getValue(tensor);
    StringRef name = options.outputs.empty() ? file.outputNames[index]
                                             : cut.outputNames[index];
    if (failed(value))
      return failure();
    function.addOutput(name, *value);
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
  OwningOpRef<ModuleOp> module = function.finish();
  // Shapes, and what folding has used up.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.getBody())))
    if (op.getNumResults() == 1 && op.use_empty())
      op.erase();
  return module;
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
                      llvm::is_contained(selection->cut.shapeInputs, tensor)});
  }
  return inputs;
}

std::vector<SupportedOp> getSupportedTFLiteOps() {
  std::vector<SupportedOp> ops;
  for (const auto &[opcode, rule] : getRules())
    ops.push_back({schema::EnumNameOpcode(opcode), rule.types, rule.notes});
  llvm::sort(ops, [](const SupportedOp &a, const SupportedOp &b) {
    return a.name < b.name;
  });
  return ops;
}

} // namespace lanewise
