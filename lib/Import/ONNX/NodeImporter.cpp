//===- NodeImporter.cpp - Builds nodes, and keeps their tensors -----------===//

#include "NodeImporter.h"

#include "CustomOps.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Import/SourceGraph.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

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
    if (!isa<lw::GraphOp>(op) ||
        llvm::any_of(op.getResultTypes(), lw::isQuantized) ||
        llvm::any_of(op.getOperandTypes(), lw::isQuantized))
      continue;
    Value result = op.getResult(0), folded = budget.fold(builder, result);
    if (folded != result)
      std::replace(results.begin(), results.end(), result, folded);
  }
}

void payForConstants(const Bookmark &start, ConstantBudget &budget,
                     NodeBuilder &n) {
  for (Operation &op : start.getLaterOps())
    if (auto constant = dyn_cast<lw::ConstantOp>(op);
        constant && !budget.spend(constant.getType().getNumElements()))
      n.fail(kTooManyConstants);
}

/// Stands for a node that a C function computes, and has no converter.
constexpr Operator kCustomRow = {"the custom op", nullptr, kPlain, "inputs?*"};

} // namespace

bool hasGraphs(const Node &node) {
  return llvm::any_of(
      llvm::make_second_range(node.attributes),
      [](const AttributeValue &value) {
        return std::holds_alternative<std::shared_ptr<const Graph>>(value);
      });
}

NodeImporter::NodeImporter(const Model &model, const ImportOptions &options,
                           ImportedFunction &function, Location file)
    : Surroundings(model, function.getSizes()), options(options),
      entry(function.getBody()), file(file), tables(model.storedBytes),
      folding(model.storedBytes) {}

Location NodeImporter::locate(StringRef name) const {
  return NameLoc::get(StringAttr::get(file.getContext(), name), file);
}

Tensor NodeImporter::getTensor(const std::string &name, NodeBuilder &n,
                               bool mayBePacked) {
  if (name.empty() || values.contains(name))
    return {n, values.lookup(name)};
  // Create an initializer outside all branches and loops, so that every later
  // reader can use it.
  OpBuilder::InsertionGuard guard(n);
  n.setInsertionPointToEnd(&entry);
  Bookmark start(entry);
  StoredTensor stored = model.initializers.at(name);
  SmallVector<double> unrounded;
  Tensor constant =
      n.read(stored, "initializer " + quoteName(name), mayBePacked, &unrounded);
  payForConstants(start, tables, n);
  if (stored.holdsDoubles())
    doubles.addConstant(name, unrounded);
  // Do not cache unpacked integers: a reader that does not take 2 or 4 bits
  // would mistake them for bytes.
  if (constant && !stored.getPackedBits())
    values[name] = constant;
  return constant;
}

void NodeImporter::readInputs(const Node &node, const Operator &row,
                              NodeBuilder &n) {
  SmallVector<Operator::Input> declaredInputs = row.getInputs();
  for (auto [i, name] : llvm::enumerate(node.inputs)) {
    const Operator::Input &declared =
        declaredInputs[std::min(i, declaredInputs.size() - 1)];
    Tensor input =
        n.inputs.emplace_back(getTensor(name, n, declared.mayBePacked));
    if (!input)
      continue;
    std::string own = "its input " + quoteName(declared.name);
    if (doubles.contains(name) && (hasGraphs(node) || !row.convert))
      n.refuse(own + " has element type double");
    if (isSequence(input)) {
      if (!declared.mayBeSequence)
        n.refuse(own + " is a sequence");
    } else if (i == 0 && !(getTypeFamily(input.element()) & row.types)) {
      n.refuse(llvm::formatv("it takes {0}, not {1}",
                             describeTypeFamilies(row.types), input.element()));
    } else if (declared.isConstant && !lw::ConstantBytes::get(Value(input)) &&
               !sizes.followsFromShapes(input)) {
      n.refuse(own + " is not known at compile time");
    }
  }
}

void NodeImporter::buildNode(const Node &node, const Operator &row,
                             NodeBuilder &n) {
  readInputs(node, row, n);
  if (n.hasFailed())
    return;
  Bookmark start(*n.getBlock());
  Tensor first = row.convert
                     ? row.convert(n)
                     : callCustomFunction(*findCustomFunction(node, options),
                                          node, model, namedSizes, n);
  if (n.hasFailed())
    return;
  doubles.follow(node, n, first);
  SmallVector<Value> results = {first};
  llvm::append_range(results, n.laterOutputs);
  for (const std::string &name :
       ArrayRef(node.outputs)
           .drop_front(std::min(results.size(), node.outputs.size())))
    if (usedTensors.contains(name))
      n.refuse("it has no output " + quoteName(name));
  // The nodes inside a branch or a loop have been charged and folded already.
  if (!hasGraphs(node)) {
    payForConstants(start, tables, n);
    if (!n.hasFailed())
      foldConstants(n, start, folding, results);
  }
  if (n.hasFailed())
    return;
  // An output that the cut takes as an input keeps that value.
  for (auto [name, result] : llvm::zip(node.outputs, results))
    if (!name.empty())
      values.try_emplace(name, result);
}

NodeImporter::Outcome NodeImporter::importNode(const Node &node,
                                               const OpBuilder &position,
                                               bool onlyLooksUp) {
  auto found =
      findCustomFunction(node, options) ? &kCustomRow : findOperator(node);
  if (const auto *reason = std::get_if<std::string>(&found))
    return {*reason};
  if (onlyLooksUp ||
      !llvm::all_of(llvm::concat<const std::string>(node.inputs, node.captures),
                    [&](const std::string &name) {
                      return name.empty() || values.contains(name) ||
                             model.initializers.contains(name);
                    }))
    return {};
  const Operator &row = *std::get<const Operator *>(found);
  NodeBuilder n(position, locate(node.name), node, row, *this);
  buildNode(node, row, n);
  return {n.getRefusal(), n.hasFailed() && !n.getRefusal()};
}

Tensors NodeImporter::importGraph(const Graph &graph,
                                  ArrayRef<Tensor> arguments, NodeBuilder &n) {
  builtInnerNodes += std::ssize(graph.nodes) + 1;
  if (builtInnerNodes > lw::kMaxOps) {
    n.refuse("its graphs would make more than " + Twine(lw::kMaxOps) + " ops");
    return {};
  }
  for (auto [name, argument] : llvm::zip_equal(graph.inputs, arguments))
    values[name] = argument;
  usedTensors.insert_range(graph.outputs);
  for (const Node &node : graph.nodes) {
    usedTensors.insert_range(
        llvm::concat<const std::string>(node.inputs, node.captures));
    for (const std::string &output : node.outputs)
      values.erase(output);
  }
  for (const Node &node : graph.nodes) {
    auto [refusal, isInvalid] = importNode(node, n);
    if (refusal)
      n.refuse("it holds " + node.type + " at " + quoteName(node.name) +
               (refusal->empty() ? "" : ", and ") + *refusal);
    else if (isInvalid)
      n.abandon();
    if (n.hasFailed())
      return {};
  }
  Tensors results;
  for (const std::string &name : graph.outputs) {
    results.push_back(getTensor(name, n));
    if (doubles.contains(name))
      n.refuse("its graph gives a tensor of element type double");
  }
  return n.hasFailed() ? Tensors() : results;
}

Value NodeImporter::getOutput(const std::string &name) {
  // The output may be an initializer. Reading one needs a builder, so make one
  // for an empty node.
  Node node;
  NodeBuilder n(OpBuilder::atBlockEnd(&entry), locate(name), node, kCustomRow,
                *this);
  Value output = getTensor(name, n);
  if (output && isSequence(output))
    n.refuse("output " + quoteName(name) + " is a sequence");
  if (doubles.contains(name))
    n.refuse("output " + quoteName(name) + " has element type double");
  if (n.getRefusal())
    emitError(file) << *n.getRefusal() << ", which is not supported";
  return n.hasFailed() ? nullptr : output;
}

} // namespace lanewise::onnx
