//===- Import.cpp - From an ONNX graph to an lw function ------------------===//

#include "Quantization.h"
#include "lanewise/Import/ImportedFunction.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Reference/ConstantBudget.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSet.h"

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
    wired.readsOnlyShapes = node.type == "Shape" || node.type == "Size";
    auto found = findOperator(node);
    if (const auto *row = std::get_if<const Operator *>(&found))
      for (auto [declared, name] : llvm::zip((*row)->getInputs(), node.inputs))
        if (declared.isConstant && !name.empty())
          wired.shapeInputs.push_back(number(name));
  }
  return graph;
}

/// Remembers the end of a block, to find the ops that were added since.
class Bookmark {
public:
  explicit Bookmark(Block &block)
      : block(block), last(block.empty() ? nullptr : &block.back()) {}

  auto getLaterOps() const {
    return llvm::make_range(
        last ? std::next(last->getIterator()) : block.begin(), block.end());
  }

private:
  Block &block;
  Operation *last;
};

/// Folds the ops after `start` whose operands are constants, so that the values
/// that decide shapes are known. Quantized groups stay whole.
void foldConstants(OpBuilder &builder, const Bookmark &start,
                   ConstantBudget &budget, MutableArrayRef<Value> results) {
  for (Operation &op : llvm::make_early_inc_range(start.getLaterOps())) {
    Value result = op.getResult(0);
    if (lw::isQuantized(result.getType()) ||
        llvm::any_of(op.getOperandTypes(), lw::isQuantized))
      continue;
    Value folded = budget.fold(builder, result);
    if (folded != result)
      std::replace(results.begin(), results.end(), result, folded);
  }
}

/// Imports one cut of a model.
class Importer {
public:
  Importer(const Model &model, const ImportOptions &options, Location file)
      : model(model), options(options), file(file),
        graph(describeWiring(model)), builder(file.getContext()),
        tables(model.storedBytes), folding(model.storedBytes) {
    file.getContext()->loadDialect<func::FuncDialect, lw::LWDialect>();
    for (auto [tensor, name] : llvm::enumerate(graph.tensorNames))
      if (auto found = model.declarations.find(name);
          found == model.declarations.end() ||
          !getElementType(found->second.elementType, *file.getContext()))
        graph.untyped.insert(tensor);
  }

  FailureOr<std::vector<ModelInput>> listInputs();
  OwningOpRef<ModuleOp> import();

private:
  FailureOr<RankedTensorType> getDeclaredType(const std::string &name);
  RankedTensorType inferType(const std::string &name);
  LogicalResult bindInput(unsigned tensor, ImportedFunction &function);
  void importNode(unsigned index);
  void buildNode(unsigned index, const Operator &row, NodeBuilder &n);
  LogicalResult addOutputs(ImportedFunction &function);

  bool isAvailable(const std::string &name) const;
  Tensor getTensor(const std::string &name, NodeBuilder &n,
                   Widths widths = Widths::Usual);
  std::optional<Shape> findShape(const std::string &name) const;
  void payForConstants(const Bookmark &start, NodeBuilder &n);
  Location locate(StringRef name) {
    return NameLoc::get(builder.getStringAttr(name), file);
  }

  const Model &model;
  const ImportOptions &options;
  Location file;
  SourceGraph graph;
  GraphCut cut;
  OpBuilder builder;
  /// For the constants that must be made, and for those that may be.
  ConstantBudget tables, folding;
  /// Lacks the tensors that depend on something that could not be imported.
  llvm::StringMap<Value> values;
  llvm::StringSet<> usedTensors;
  UnsupportedOps unsupported;
  /// After an error, nodes are only looked up, to list the unsupported ones.
  bool isValid = true;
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
                      llvm::is_contained(selected->shapeInputs, tensor)});
  }
  return inputs;
}

LogicalResult Importer::bindInput(unsigned tensor, ImportedFunction &function) {
  const std::string &name = graph.tensorNames[tensor];
  FailureOr<RankedTensorType> type = getDeclaredType(name);
  if (succeeded(type))
    type = pinInputType(name, *type, options, file);
  if (failed(type))
    return failure();
  auto error = [&] { return emitError(file) << "input " << quoteName(name); };
  if (!lw::isWithinLimits(type->getShape()))
    return error() << " is too large";

  if (auto pinned = options.constants.find(name);
      pinned != options.constants.end()) {
    std::optional<lw::ConstantBytes> constant =
        lw::ConstantBytes::get(pinned->second);
    if (!constant || lw::getStorageType(pinned->second.getType()) !=
                         lw::getStorageType(*type))
      return error() << " has elements of " << type->getElementType()
                     << ", but was given " << pinned->second.getElementType();
    values[name] =
        lw::createConstant(builder, locate(name), *type, constant->bytes());
    return success();
  }
  if (llvm::is_contained(cut.shapeInputs, tensor))
    return error() << " must be known at compile time; pin it with --constant "
                   << quoteName(name + "=VALUES");
  values[name] = function.addInput(name, *type, locate(name));
  return success();
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

bool Importer::isAvailable(const std::string &name) const {
  return name.empty() || values.contains(name) ||
         model.initializers.contains(name);
}

std::optional<Shape> Importer::findShape(const std::string &name) const {
  if (Value value = values.lookup(name))
    return Shape(cast<ShapedType>(value.getType()).getShape());
  if (auto found = model.initializers.find(name);
      found != model.initializers.end())
    return getStoredShape(found->second);
  auto found = model.declarations.find(name);
  return found == model.declarations.end() ? std::nullopt : found->second.shape;
}

void Importer::payForConstants(const Bookmark &start, NodeBuilder &n) {
  for (Operation &op : start.getLaterOps())
    if (auto constant = dyn_cast<lw::ConstantOp>(op);
        constant && !tables.spend(constant.getType().getNumElements()))
      n.fail(kTooManyConstants);
}

Tensor Importer::getTensor(const std::string &name, NodeBuilder &n,
                           Widths widths) {
  if (name.empty() || values.contains(name))
    return {n, values.lookup(name)};
  Bookmark start(*builder.getBlock());
  StoredTensor stored = model.initializers.at(name);
  Tensor constant = n.read(stored, "initializer " + quoteName(name), widths);
  payForConstants(start, n);
  // Other readers must not be given another type than the file's.
  if (constant && stored.getWidths() == Widths::Usual)
    values[name] = constant;
  return constant;
}

void Importer::buildNode(unsigned index, const Operator &row, NodeBuilder &n) {
  const Node &node = model.nodes[index];
  SmallVector<Operator::Input> declaredInputs = row.getInputs();
  for (auto [i, name] : llvm::enumerate(node.inputs))
    n.inputs.push_back(getTensor(
        name, n,
        i < declaredInputs.size() ? declaredInputs[i].widths : Widths::Usual));
  if (n.input(0) && !(getTypeFamily(n.input(0).element()) & row.types))
    n.refuse(llvm::formatv("it takes {0}, not {1}",
                           describeTypeFamilies(row.types),
                           n.input(0).element()));
  for (auto [declared, input] : llvm::zip(declaredInputs, n.inputs))
    if (declared.isConstant && input && !lw::ConstantBytes::get(Value(input)))
      n.refuse("its input " + quoteName(declared.name) +
               " is not known at compile time");
  if (n.hasFailed())
    return;

  Bookmark start(*builder.getBlock());
  SmallVector<Value> results = {row.convert(n)};
  llvm::append_range(results, n.laterOutputs);
  payForConstants(start, n);
  for (const std::string &name :
       ArrayRef(node.outputs)
           .drop_front(std::min(results.size(), node.outputs.size())))
    if (usedTensors.contains(name))
      n.refuse("it has no output " + quoteName(name));
  if (n.hasFailed())
    return;
  foldConstants(builder, start, folding, results);
  // An output that the cut takes as an input keeps that value.
  for (auto [name, result] : llvm::zip(node.outputs, results))
    if (!name.empty())
      values.try_emplace(name, result);
}

void Importer::importNode(unsigned index) {
  const Node &node = model.nodes[index];
  auto found = findOperator(node);
  if (const auto *reason = std::get_if<std::string>(&found)) {
    unsupported.add(index, *reason);
    return;
  }
  if (!isValid || !llvm::all_of(node.inputs, [&](const std::string &name) {
        return isAvailable(name);
      }))
    return;
  const Operator &row = *std::get<const Operator *>(found);
  NodeBuilder n(builder, locate(node.name), node, row, model.path);
  buildNode(index, row, n);
  if (n.getRefusal())
    unsupported.add(index, *n.getRefusal());
  else if (n.hasFailed())
    isValid = false;
}

//===----------------------------------------------------------------------===//
// The function
//===----------------------------------------------------------------------===//

LogicalResult Importer::addOutputs(ImportedFunction &function) {
  for (unsigned tensor : cut.outputs) {
    const std::string &name = graph.tensorNames[tensor];
    // An output may be an initializer, which is read as by a node of no parts.
    Node node;
    Operator row{};
    NodeBuilder n(builder, locate(name), node, row, model.path);
    function.addOutput(name, getTensor(name, n));
    if (n.getRefusal())
      return emitError(file) << *n.getRefusal() << ", which is not supported";
    if (n.hasFailed())
      return failure();
  }
  return success();
}

OwningOpRef<ModuleOp> Importer::import() {
  FailureOr<GraphCut> selected = cutGraph(graph, options, file);
  if (failed(selected) ||
      failed(checkPinnedNames(graph, *selected, options, file)))
    return nullptr;
  cut = *selected;
  for (unsigned tensor : cut.outputs)
    usedTensors.insert(graph.tensorNames[tensor]);
  for (unsigned index : cut.nodes)
    for (unsigned tensor : graph.nodes[index].inputs)
      usedTensors.insert(graph.tensorNames[tensor]);

  ImportedFunction function(builder, file);
  for (unsigned tensor : cut.inputs)
    isValid &= succeeded(bindInput(tensor, function));
  for (unsigned index : cut.nodes)
    importNode(index);
  if (!unsupported.empty())
    unsupported.report(graph, cut, file, [&](unsigned tensor) {
      return findShape(graph.tensorNames[tensor]);
    });
  if (!isValid || !unsupported.empty() || failed(addOutputs(function)))
    return nullptr;
  OwningOpRef<ModuleOp> module = function.finish();
  fuseQuantizedGroups(function.getBody());
  if (failed(verify(*module)))
    return nullptr;
  return module;
}

} // namespace
} // namespace lanewise::onnx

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
