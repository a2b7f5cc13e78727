//===- SubgraphImporter.cpp - Builds the ops of one subgraph --------------===//

#include "SubgraphImporter.h"

#include "lanewise/Dialect/LW/Constants.h"

using namespace mlir;

namespace lanewise::tflite {

using schema::ElementType;

Location SubgraphImporter::getLoc(StringRef name) const {
  return NameLoc::get(StringAttr::get(model.fileLoc.getContext(), name),
                      model.fileLoc);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// A complex tensor is two of `f32`.
FailureOr<Type> SubgraphImporter::getResultElement(unsigned tensor) {
  if (file.getStoredType(tensor) == ElementType::RESOURCE)
    return Type(builder.getNoneType());
  if (file.getStoredType(tensor) == ElementType::COMPLEX64)
    return Type(builder.getF32Type());
  return file.getElementType(tensor, getLoc(graph.tensorNames[tensor]));
}

FailureOr<Value> SubgraphImporter::getValue(unsigned tensor) {
  if (values[tensor])
    return values[tensor];
  Location loc = getLoc(graph.tensorNames[tensor]);
  if (file.isVariable(tensor))
    return emitError(loc)
           << "tensor " << quoteName(graph.tensorNames[tensor])
           << " is a variable, which only a recurrent op may read";
  if (missing.contains(tensor)) {
    // A stand-in, so that the ops after a refused one are checked too.
    FailureOr<RankedTensorType> type = file.getType(tensor, loc);
    if (failed(type))
      return failure();
    return builder.getInsertionBlock()->addArgument(*type, loc);
  }
  if (Value known = model.constants.lookup({&file, tensor}))
    return known;
  // Create a constant outside all branches and loops, so that every later
  // reader can use it.
  auto outside = OpBuilder::atBlockEnd(&model.function.getBody());
  FailureOr<Value> constant =
      file.createConstant(tensor, outside, model.tables, loc);
  if (succeeded(constant) && file.hasBlocks(tensor))
    constant =
        file.dequantizeBlocks(tensor, *constant, outside, model.tables, loc);
  if (succeeded(constant))
    model.constants[{&file, tensor}] = *constant;
  return constant;
}

FailureOr<Value> SubgraphImporter::getState(unsigned tensor) {
  Location loc = getLoc(graph.tensorNames[tensor]);
  if (!file.isVariable(tensor))
    return emitError(loc) << "its state "
                          << quoteName(graph.tensorNames[tensor])
                          << " must be a variable";
  Value &state = model.variableTensors[{&file, tensor}];
  if (!state) {
    FailureOr<RankedTensorType> type = file.getType(tensor, loc);
    if (failed(type))
      return failure();
    if (lw::getQuantizedAxis(*type) ||
        !model.tables.spend(type->getNumElements()))
      return emitError(loc, "its state is too large, or has several scales");
    state = model.function.addState(*type, loc);
  }
  return model.latestValues.lookup_or(state, state);
}

FailureOr<Value> SubgraphImporter::getOutput(unsigned tensor) {
  if (imaginaryParts.contains(tensor))
    return emitError(model.fileLoc)
           << "output " << quoteName(graph.tensorNames[tensor])
           << " has elements of type COMPLEX64, which is not supported";
  return getValue(tensor);
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

/// Whether the op only moves its first input's elements. It can then be applied
/// to the real and the imaginary part separately.
static bool movesComplex(const Rule &rule) {
  using enum schema::Opcode;
  return llvm::is_contained(
      {EXPAND_DIMS, GATHER, RESHAPE, SLICE, SQUEEZE, STRIDED_SLICE, TRANSPOSE},
      rule.opcode);
}

static void checkInput(Node &n, const Rule &rule, size_t input, Tensor x) {
  Role role = getRole(rule, input);
  if (isHandle(x)) {
    if (role != Role::Any)
      n.fail("input " + Twine(input) + " is the handle of a variable");
  } else if (role == Role::Data || role == Role::Stored) {
    if ((getTypeFamily(x.element()) & rule.types) == 0)
      n.fail(llvm::formatv("it takes {0}, not '{1}'",
                           describeTypeFamilies(rule.types), x.element()));
  } else if (role == Role::Shape || role == Role::Start) {
    if (!lw::isPlainInteger(x.element()))
      n.fail(llvm::formatv("input {0} must hold integers, not '{1}'", input,
                           x.element()));
    if (role == Role::Shape && !lw::ConstantBytes::get(Value(x)) &&
        !x.getElements())
      n.fail("input " + Twine(input) +
             " decides a shape, so it must be a constant or be pinned to one "
             "with --constant");
  }
}

LogicalResult SubgraphImporter::readInputs(const Rule &rule, Node &n) {
  Shape tensors = toIntegers(file.getOperator(n.number).inputs());
  if (tensors.size() > rule.roles.size() && rule.last != Last::Repeated)
    return emitError(n.getLoc())
           << "it has " << tensors.size() << " inputs, but takes at most "
           << rule.roles.size();
  if (getRole(rule, 0) != Role::Any || rule.last != Last::Repeated)
    tensors.resize(std::max(tensors.size(), rule.roles.size()), -1);
  for (auto [input, tensor] : llvm::enumerate(tensors)) {
    Role role = getRole(rule, input);
    if (tensor < 0) {
      if (role != Role::Optional &&
          (rule.last != Last::Optional || input + 1 != tensors.size()))
        return emitError(n.getLoc()) << "input " << input << " is missing";
      n.inputs.emplace_back(n, nullptr);
      n.fileScales.emplace_back();
      continue;
    }
    FailureOr<Value> value =
        role == Role::State ? getState(tensor) : getValue(tensor);
    if (failed(value))
      return failure();
    Tensor x(n, *value);
    checkInput(n, rule, input, x);
    if (role == Role::Complex)
      n.imaginary = {n, imaginaryParts.lookup(tensor)};
    if (role == Role::Complex ? !n.imaginary
                              : imaginaryParts.contains(tensor) &&
                                    (input > 0 || !movesComplex(rule)))
      n.fail("input " + Twine(input) +
             (role == Role::Complex ? " must" : " must not") + " be complex");
    if (role == Role::Stored && !n.hasFailed())
      x = n.relabel(x, n.resultElement());
    if (n.hasFailed())
      return failure();
    n.inputs.push_back(x);
    n.fileScales.emplace_back(file.getScales(tensor));
  }
  return success();
}

/// Leaves the imaginary part of a complex result in the node.
Tensors SubgraphImporter::convert(const Rule &rule, Node &n) {
  auto apply = [&] {
    return std::visit([&](auto convert) { return Tensors{convert(n)}; },
                      rule.convert);
  };
  Tensors results = apply();
  if (movesComplex(rule) && !n.hasFailed())
    if (Value other =
            imaginaryParts.lookup(graph.nodes[n.number].inputs.front())) {
      n.inputs.front() = {n, other};
      n.imaginary = apply().front();
    }
  return results;
}

void SubgraphImporter::storeStates(const Rule &rule, Node &n) {
  for (auto [role, tensor, next] :
       llvm::zip(rule.roles, toIntegers(file.getOperator(n.number).inputs()),
                 n.inputs)) {
    if (role != Role::State || !model.requireStraightLine(n))
      continue;
    auto state = cast<BlockArgument>(model.variableTensors.at({&file, tensor}));
    Tensor first(n, state),
        stored = n.relabel(next.reshape(first.shape()), first.element());
    model.function.setNextState(state, stored);
    model.latestValues[state] = stored;
  }
}

LogicalResult SubgraphImporter::addNode(unsigned index, const Rule &rule) {
  if (failed(file.checkOptionsAreKnown(index, rule.options, model.fileLoc)))
    return failure();
  ArrayRef<unsigned> tensors = graph.nodes[index].outputs;
  if (tensors.size() > 1 &&
      std::holds_alternative<Rule::OneResult>(rule.convert))
    return emitError(model.fileLoc)
           << "it has " << tensors.size() << " outputs, but gives one";
  if (tensors.empty() && !rule.hasEffects())
    return success();
  SmallVector<Node::Output> outputs;
  for (unsigned tensor : tensors) {
    FailureOr<Type> element = getResultElement(tensor);
    if (failed(element))
      return failure();
    if (isa<NoneType>(*element) && !rule.hasEffects() &&
        rule.opcode != schema::Opcode::VAR_HANDLE)
      return emitError(model.fileLoc,
                       "it cannot give the handle of a variable");
    outputs.push_back({*element, getLoc(graph.tensorNames[tensor])});
  }

  const schema::Operator &op = file.getOperator(index);
  bool hasOptions = rule.options != schema::Options::NONE &&
                    op.options_type() == rule.options;
  Node n(builder, getLoc(graph.nodes[index].name), model, file, index, outputs,
         hasOptions ? op.options() : nullptr);
  n.isDynamicRange = file.isDynamicRange(index);
  n.precedesQuantizing = index < lastDynamicRange;
  if (failed(readInputs(rule, n)))
    return failure();
  Tensors results = convert(rule, n);
  storeStates(rule, n);
  if (results.size() != tensors.size())
    n.fail(llvm::formatv("it has {0} outputs, but gives {1}", tensors.size(),
                         results.size()));
  if (n.hasFailed())
    return failure();
  for (auto [tensor, output, result] :
       llvm::zip_equal(tensors, outputs, results)) {
    if (!lw::haveSameElements(result.element(), output.element))
      return emitError(output.loc) << "it gives " << result.element()
                                   << ", but its result has " << output.element;
    if ((file.getStoredType(tensor) == ElementType::COMPLEX64) !=
        bool(n.imaginary))
      return emitError(output.loc)
             << "its result " << (n.imaginary ? "must" : "cannot")
             << " have elements of type COMPLEX64";
    if (n.imaginary)
      imaginaryParts[tensor] = n.imaginary;
    // If a cut has made this tensor an input, keep the input.
    if (!values[tensor])
      values[tensor] = result;
  }
  return success();
}

void SubgraphImporter::addNodes(
    ArrayRef<unsigned> nodes,
    function_ref<bool(unsigned, StringRef, bool)> refuse) {
  for (unsigned index : nodes)
    if (file.isDynamicRange(index))
      lastDynamicRange = index;
  for (unsigned index : nodes) {
    const Rule *rule = findRule(file, index, model.options);
    std::string reason(file.getOpcode(index) == schema::Opcode::CUSTOM
                           ? StringRef(kBindCustomOp)
                           : "");
    if (ScopedDiagnosticHandler keepReason(
            builder.getContext(),
            [&](Diagnostic &error) { reason = error.str(); });
        rule && succeeded(addNode(index, *rule)))
      continue;
    if (!refuse(index, reason, rule))
      return;
    missing.insert_range(graph.nodes[index].outputs);
  }
}

Tensors SubgraphImporter::call(ArrayRef<Tensor> arguments, Node &caller) {
  if (arguments.size() != graph.inputs.size()) {
    caller.fail(
        llvm::formatv("it gives {0} inputs to a subgraph that takes {1}",
                      arguments.size(), graph.inputs.size()));
    return {};
  }
  for (auto [tensor, argument] : llvm::zip(graph.inputs, arguments)) {
    FailureOr<Type> element =
        isHandle(argument) ? Type()
                           : file.getElementType(tensor, caller.getLoc());
    values[tensor] = failed(element) ? caller.abandon()
                     : *element      ? caller.relabel(argument, *element)
                                     : argument;
  }
  if (!caller.hasFailed())
    addNodes(llvm::to_vector(llvm::seq<unsigned>(graph.nodes.size())),
             [&](unsigned index, StringRef reason, bool isKnown) {
               const SourceGraph::Node &node = graph.nodes[index];
               caller.fail("it holds " + node.type + " at " +
                           quoteName(node.name) +
                           (isKnown ? "" : ", which is not supported") +
                           (reason.empty() ? "" : ": ") + reason);
               return false;
             });
  Tensors results;
  for (unsigned tensor : graph.outputs) {
    FailureOr<Value> value =
        caller.hasFailed() ? FailureOr<Value>() : getOutput(tensor);
    results.push_back(failed(value) ? caller.abandon()
                                    : Tensor(caller, *value));
  }
  return caller.hasFailed() ? Tensors() : results;
}

} // namespace lanewise::tflite
