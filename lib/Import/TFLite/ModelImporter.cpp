//===- ModelImporter.cpp - What all subgraphs of a file share -------------===//

#include "ModelImporter.h"

#include "SubgraphImporter.h"

#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Limits.h"
#include "lanewise/Reference/Interpreter.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lanewise::tflite {

ModelImporter::ModelImporter(OpBuilder &builder, const ModelFile &file,
                             const ImportOptions &options, Location fileLoc)
    : options(options), fileLoc(fileLoc), function(builder, fileLoc),
      tables(file.getSize()), folding(file.getSize()) {}

//===----------------------------------------------------------------------===//
// Subgraphs
//===----------------------------------------------------------------------===//

const ModelFile *ModelImporter::getSubgraph(int64_t index, Node &n) {
  if (!subgraphs.contains(index) && !n.hasFailed()) {
    if (FailureOr<ModelFile> subgraph = n.file.openSubgraph(index, fileLoc);
        succeeded(subgraph))
      subgraphs.emplace(index, std::move(*subgraph));
    else
      n.abandon();
  }
  return n.hasFailed() ? nullptr : &subgraphs.at(index);
}

Tensors ModelImporter::callSubgraph(int64_t index, ArrayRef<Tensor> arguments,
                                    Node &n) {
  // A converted model has about three tensors for each op, which makes four
  // parts. Calls deeper than `maxDepth` could overflow the stack.
  constexpr int64_t maxParts = 4 * lw::kMaxOps, maxDepth = 32;
  const ModelFile *subgraph = getSubgraph(index, n);
  if (!subgraph)
    return {};
  builtParts += 1 + std::ssize(subgraph->graph.nodes) +
                std::ssize(subgraph->graph.tensorNames);
  llvm::SaveAndRestore nesting(depth, depth + 1);
  if (depth > maxDepth)
    n.fail("its subgraphs are recursive, or nest more than " + Twine(maxDepth) +
           " deep");
  else if (builtParts > maxParts)
    n.fail("its subgraphs would make too many ops");
  return n.hasFailed()
             ? Tensors()
             : SubgraphImporter(*this, *subgraph, n).call(arguments, n);
}

//===----------------------------------------------------------------------===//
// Resource variables
//===----------------------------------------------------------------------===//

constexpr StringLiteral kNameAttr = "variable";

Tensor makeHandle(Node &n, StringRef name) {
  auto handle = UnrealizedConversionCastOp::create(
      n, n.getLoc(), n.getNoneType(), ValueRange());
  handle->setAttr(kNameAttr, n.getStringAttr(name));
  return {n, handle.getResult(0)};
}

bool isHandle(Value value) { return value && isa<NoneType>(value.getType()); }

ModelImporter::Variable *ModelImporter::findVariable(Tensor handle, Node &n) {
  if (isHandle(handle))
    return &variables[Value(handle).getDefiningOp()->getAttrOfType<StringAttr>(
        kNameAttr)];
  n.fail("its first input must be the handle of a variable");
  return nullptr;
}

bool ModelImporter::requireStraightLine(Node &n) {
  ++assignments;
  if (n.getBlock() != &function.getBody())
    n.fail("it changes state in a branch or a loop whose course is not known "
           "at compile time");
  return !n.hasFailed();
}

void ModelImporter::initializeVariables(int64_t index, Node &n) {
  llvm::SaveAndRestore initializing(isInitializing, true);
  callSubgraph(index, {}, n);
}

Tensor ModelImporter::readVariable(Tensor handle, Node &n) {
  Variable *variable = findVariable(handle, n);
  if (!variable)
    return n.abandon();
  if (!variable->latest && !variable->first)
    return n.fail("it reads a variable that has no value yet");
  if (!variable->latest && !isInitializing)
    variable->latest = variable->state = function.addState(
        lw::getTensorType(variable->first), n.getLoc(), variable->first);
  return n.relabel({n, isInitializing && variable->first ? variable->first
                                                         : variable->latest},
                   n.resultElement());
}

void ModelImporter::assignVariable(Tensor handle, Tensor value, Node &n) {
  Variable *variable = findVariable(handle, n);
  if (!variable || !requireStraightLine(n))
    return;
  if (isInitializing) {
    std::optional<TensorValue> known = evaluateConstant(value);
    if (!known || variable->latest)
      n.fail("a variable's first value must be a constant, and come before its "
             "use");
    else
      variable->first =
          n.constant(value.shape(), value.element(), known->bytes);
    return;
  }
  if (variable->state) {
    Tensor state(n, variable->state);
    if (value.shape() != state.shape())
      n.fail("it changes the shape of a variable from " +
             n.format(state.sizes()) + " to " + n.format(value.sizes()));
    value = n.relabel(value.reshape(state.shape()), state.element());
    function.setNextState(variable->state, value);
  }
  variable->latest = value;
}

} // namespace lanewise::tflite
