//===- Shrink.cpp - Makes a failing case small ----------------------------===//

#include "Shrink.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Verify.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace lanewise::search {

/// Each step makes the `choice`th change of its kind, if that makes sense.
enum class Outcome { Changed, Skipped, NoMoreChoices };

/// Returns one op's result and nothing else.
static Outcome keepOneResult(Case &graph, size_t choice) {
  SmallVector<Operation *> ops = graph.getOps();
  if (choice >= ops.size())
    return Outcome::NoMoreChoices;
  SmallVector<Value> only = {ops[choice]->getResult(0)};
  if (isa<lw::ConstantOp>(ops[choice]) || graph.getResults() == only)
    return Outcome::Skipped;
  graph.setResults(only);
  return Outcome::Changed;
}

static Outcome dropResult(Case &graph, size_t choice) {
  SmallVector<Value> results = graph.getResults();
  if (choice >= results.size() || results.size() == 1)
    return Outcome::NoMoreChoices;
  results.erase(results.begin() + choice);
  graph.setResults(results);
  return Outcome::Changed;
}

/// Puts an input with the same contents in an op's place, the last op first.
static Outcome replaceByInput(Case &graph, size_t choice) {
  SmallVector<Operation *> ops = graph.getOps();
  if (choice >= ops.size())
    return Outcome::NoMoreChoices;
  Value result = ops[ops.size() - 1 - choice]->getResult(0);
  std::optional<TensorValue> contents;
  auto observe = [&](OpResult seen, const TensorValue &value) {
    if (seen == result)
      contents = value;
  };
  if (failed(interpret(graph.getEntry(), graph.inputs, observe)))
    return Outcome::Skipped;
  result.replaceAllUsesWith(graph.addInput(result.getType(), *contents));
  return Outcome::Changed;
}

/// Gives each op the shape that follows from its operands.
static void inferShapes(Case &graph) {
  for (Operation *op : graph.getOps()) {
    Value result = op->getResult(0);
    FailureOr<lw::Shape> shape = cast<lw::GraphOp>(op).inferShape();
    if (failed(shape))
      return;
    result.setType(cast<RankedTensorType>(result.getType()).clone(*shape));
  }
}

/// Lets an op's readers read its first operand instead.
static Outcome bypassOp(Case &graph, size_t choice) {
  SmallVector<Operation *> ops = graph.getOps();
  if (choice >= ops.size())
    return Outcome::NoMoreChoices;
  if (ops[choice]->getNumOperands() == 0)
    return Outcome::Skipped;
  ops[choice]->getResult(0).replaceAllUsesWith(ops[choice]->getOperand(0));
  inferShapes(graph);
  return Outcome::Changed;
}

/// Keeps the first `to` elements of each axis that has `from`.
static TensorValue crop(const TensorValue &value, int64_t from, int64_t to) {
  lw::Shape shape(value.type.getShape());
  llvm::replace(shape, from, to);
  lw::Shape before = computeStrides(value.type.getShape()),
            after = computeStrides(shape);
  return makeTensor(value.type.clone(shape), [&](int64_t index) {
    return getElement(value, linearize(delinearize(index, after), before));
  });
}

/// Cuts one size, in every input and constant that has it, to 1 or to half.
static Outcome cutSize(Case &graph, size_t choice) {
  SetVector<int64_t> sizes;
  for (const TensorValue &input : graph.inputs)
    sizes.insert_range(input.type.getShape());
  if (choice / 2 >= sizes.size())
    return Outcome::NoMoreChoices;
  int64_t from = sizes[choice / 2], to = choice % 2 ? (from + 1) / 2 : 1;
  if (to >= from)
    return Outcome::Skipped;
  auto cutType = [&](Value value) {
    auto type = cast<RankedTensorType>(value.getType());
    lw::Shape shape(type.getShape());
    llvm::replace(shape, from, to);
    value.setType(type.clone(shape));
    return type;
  };
  for (auto [argument, input] :
       llvm::zip_equal(graph.getEntry().getArguments(), graph.inputs)) {
    cutType(argument);
    input = crop(input, from, to);
  }
  for (Operation *op : graph.getOps()) {
    RankedTensorType type = cutType(op->getResult(0));
    if (auto constant = dyn_cast<lw::ConstantOp>(op)) {
      auto whole = lw::ConstantBytes::get(constant.getValue());
      TensorValue cut = crop({type, whole->bytes().vec()}, from, to);
      constant.setValueAttr(lw::getStorageAttr(cut.type, cut.bytes));
    }
  }
  inferShapes(graph);
  return Outcome::Changed;
}

static bool isValid(const Case &graph) {
  return succeeded(verify(*graph.module)) &&
         succeeded(interpret(graph.getEntry(), graph.inputs));
}

Case shrink(Case graph, function_ref<bool(const Case &)> fails) {
  ScopedDiagnosticHandler ignoreRejections(graph.module->getContext(),
                                           [](Diagnostic &) {});
  for (bool shrunk = true; std::exchange(shrunk, false);) {
    for (auto *step :
         {keepOneResult, dropResult, replaceByInput, bypassOp, cutSize}) {
      for (size_t choice = 0;;) {
        Case smaller = graph.clone();
        Outcome outcome = step(smaller, choice);
        if (outcome == Outcome::NoMoreChoices)
          break;
        smaller.prune();
        if (outcome == Outcome::Changed && isValid(smaller) && fails(smaller)) {
          graph = std::move(smaller);
          shrunk = true;
        } else {
          ++choice;
        }
      }
    }
  }
  return graph;
}

} // namespace lanewise::search
