//===- ControlOps.cpp - Rules for TFLite's subgraphs and variables --------===//

#include "ModelImporter.h"

using namespace mlir;

namespace lanewise::tflite {

static Tensors requireTensors(Node &n, Tensors values) {
  if (llvm::any_of(values, isHandle))
    n.fail("which variable it picks is not known at compile time");
  return n.hasFailed() ? Tensors() : values;
}

static Tensors convertComposite(Node &n) {
  const schema::CompositeOptions *options =
      n.file.getOperator(n.number).later_options_as_Composite();
  if (!options)
    return {n.fail("it has no decomposition")};
  return n.model.callSubgraph(options->subgraph(), n.inputs, n);
}

static Tensors convertIf(Node &n) {
  const auto &options = n.getOptions<schema::IfOptions>();
  if (n.inputs.empty() || isHandle(n.inputs.front()))
    return {n.fail("it has no condition")};
  Block *outside = n.getBlock();
  return n.branch(n.inputs.front(), [&](bool isTrue) {
    Tensors results = n.model.callSubgraph(isTrue ? options.then_subgraph()
                                                  : options.else_subgraph(),
                                           ArrayRef(n.inputs).drop_front(), n);
    return n.getBlock() == outside ? results : requireTensors(n, results);
  });
}

//===----------------------------------------------------------------------===//
// WHILE
//===----------------------------------------------------------------------===//

static Tensor goesOn(Node &n, ArrayRef<Tensor> carried) {
  Tensors results = requireTensors(
      n, n.model.callSubgraph(
             n.getOptions<schema::WhileOptions>().condition_subgraph(), carried,
             n));
  if (results.size() != 1)
    return n.fail("its condition must give one tensor");
  return results.front().reshape({}).cast(n.getI1Type());
}

static Tensors buildLoop(Node &n) {
  int64_t body = n.getOptions<schema::WhileOptions>().body_subgraph();
  const ModelFile *subgraph = n.model.getSubgraph(body, n);
  if (!subgraph || subgraph->graph.outputs.size() != n.inputs.size())
    return {n.fail("its body must give as many tensors as it takes")};
  // Carry only the tensors that the body changes, so that weights which it
  // passes through remain constants.
  SmallVector<size_t> changing;
  for (auto [index, input, output] :
       llvm::zip(llvm::seq(n.inputs.size()), subgraph->graph.inputs,
                 subgraph->graph.outputs))
    if (input != output)
      changing.push_back(index);
  auto pack = [&](ArrayRef<Tensor> all) {
    Tensors carried = {goesOn(n, all)};
    for (size_t index = 0; index < changing.size() && !n.hasFailed(); ++index)
      carried.push_back(all[changing[index]]);
    return requireTensors(n, carried);
  };
  auto unpack = [&](ArrayRef<Tensor> carried) {
    Tensors all = n.inputs;
    for (auto [index, tensor] :
         llvm::zip(changing, carried.drop_front(!carried.empty())))
      all[index] = tensor;
    return all;
  };
  return unpack(n.repeat(
      n.index(INT64_MAX), pack(n.inputs),
      [&](Value, const Tensors &carried) {
        return pack(n.model.callSubgraph(body, unpack(carried), n));
      },
      /*isConditional=*/true));
}

static Tensors unrollLoop(Node &n) {
  Tensors carried = n.inputs;
  for (int64_t turn = 0; turn <= lw::kMaxUnrolledTurns; ++turn) {
    std::optional<Shape> known = goesOn(n, carried).getIntegers();
    if (known == Shape{0})
      return carried;
    if (!known)
      break;
    carried = n.model.callSubgraph(
        n.getOptions<schema::WhileOptions>().body_subgraph(), carried, n);
  }
  return {n.abandon()};
}

static Tensors convertWhile(Node &n) {
  Tensors results;
  int64_t before = n.model.assignments;
  if (n.attempt([&] { results = buildLoop(n); }))
    return results;
  if (n.attempt([&] { results = unrollLoop(n); }))
    return results;
  // Build the loop again to report its error, unless the attempts above have
  // already assigned to variables.
  if (n.model.assignments != before)
    return {n.fail("it changes state, but its number of turns is not known at "
                   "compile time")};
  return buildLoop(n);
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

static Tensors convertCallOnce(Node &n) {
  n.model.initializeVariables(
      n.getOptions<schema::CallOnceOptions>().subgraph(), n);
  return {};
}

static Tensor convertHandle(Node &n) {
  const auto &options = n.getOptions<schema::VariableOptions>();
  return makeHandle(n, flatbuffers::GetString(options.container()) + '\0' +
                           flatbuffers::GetString(options.name()));
}

static Tensor convertRead(Node &n) {
  return n.model.readVariable(n.inputs[0], n);
}

static Tensors convertAssign(Node &n) {
  n.model.assignVariable(n.inputs[0], n.inputs[1], n);
  return {};
}

std::vector<Rule> getControlRules() {
  using enum schema::Opcode;
  using enum Role;
  using Options = schema::Options;
  // clang-format off
  return {
    {STABLEHLO_COMPOSITE, convertComposite, AnyType, {Any}, {}, "by its decomposition", Last::Repeated},
    {IF, convertIf, AnyType, {Any}, Options::If,
     "both branches give equal shapes and change no state, unless the condition is known", Last::Repeated},
    {WHILE, convertWhile, AnyType, {Any}, Options::While,
     "to change shapes or state, the number of turns must be known", Last::Repeated},

    {CALL_ONCE, convertCallOnce, AnyType, {}, Options::CallOnce, "gives variables constant first values"},
    {VAR_HANDLE, convertHandle, AnyType, {}, Options::Variable},
    {READ_VARIABLE, convertRead, AnyType, {Any}},
    {ASSIGN_VARIABLE, convertAssign, AnyType, {Any, Data}, {}, "keeps the variable's shape"},
  };
  // clang-format on
}

} // namespace lanewise::tflite
