//===- ControlOps.cpp - ONNX's branches and loops -------------------------===//

#include "NodeBuilder.h"

#include "lanewise/Import/SourceGraph.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

Tensors requireTensors(NodeBuilder &n, Tensors values) {
  if (llvm::any_of(values, isSequence))
    n.refuse("a sequence passes through it, and its course is not known at "
             "compile time");
  return n.hasFailed() ? Tensors() : values;
}

Tensor branch(NodeBuilder &n) {
  Block *outside = n.getBlock();
  return n.giveAll(n.branch(n.input(0), [&](bool isTrue) {
    Tensors results = n.importGraph(isTrue ? "then_branch" : "else_branch", {});
    return n.getBlock() == outside ? results : requireTensors(n, results);
  }));
}

//===----------------------------------------------------------------------===//
// Loop
//===----------------------------------------------------------------------===//

/// Builds the body once. The first of `carried`, and of the results, is the
/// scalar that says whether to go on.
Tensors buildTurn(NodeBuilder &n, Tensor turn, Tensors carried) {
  size_t count = carried.size();
  carried.front() = carried.front().reshapeTo(n.input(1).sizes());
  carried.insert(carried.begin(), turn);
  Tensors results = n.importGraph("body", carried);
  if (results.size() < count || isSequence(results.front())) {
    n.fail(
        "Loop's body must give a condition, and each tensor that is carried");
    return {};
  }
  results.front() = results.front().reshape({}).cast(n.getI1Type());
  return results;
}

Tensors buildLoop(NodeBuilder &n, const Tensors &inits) {
  Tensor limit = n.input(0);
  std::variant<Size, Value> count = n.index(INT64_MAX);
  if (std::optional<Sizes> known = limit.getElements();
      known && known->size() == 1)
    count = known->front();
  else if (limit)
    count = limit.toIndex();
  return n.repeat(
      count, requireTensors(n, inits),
      [&](Value turn, Tensors carried) {
        return requireTensors(
            n, buildTurn(n, n.fromIndex(turn), std::move(carried)));
      },
      /*isConditional=*/true);
}

Tensors unrollLoop(NodeBuilder &n, Tensors carried) {
  size_t count = carried.size();
  int64_t limit = n.getInt("M", INT64_MAX);
  SmallVector<SmallVector<Value>> stacks;
  for (int64_t turn = 0; turn < limit && !n.hasFailed(); ++turn) {
    std::optional<Shape> goesOn = n.evaluateIntegers(carried.front());
    if (goesOn == Shape{0})
      break;
    if (!goesOn || turn == lw::kMaxUnrolledTurns)
      return {n.abandon()};
    carried = buildTurn(n, n.integers({}, n.getI64Type(), turn), carried);
    if (n.hasFailed())
      return {};
    stacks.resize(carried.size() - count);
    for (auto [stack, part] : llvm::zip(
             stacks,
             requireTensors(n, Tensors(llvm::drop_begin(carried, count)))))
      stack.push_back(part);
    carried.truncate(count);
  }
  if (!n.hasFailed())
    for (ArrayRef<Value> stack : stacks)
      carried.push_back(
          n.make<lw::StackOp>(Tensor(n, stack.front()).element(), stack, 0));
  return carried;
}

Tensor loop(NodeBuilder &n) {
  Tensors inits = {n.input(1) ? n.input(1).reshape({}).cast(n.getI1Type())
                              : n.integers({}, n.getI1Type(), 1)},
          results;
  for (Tensor init :
       ArrayRef(n.inputs).drop_front(std::min<size_t>(n.inputs.size(), 2)))
    inits.push_back(init ? init : n.fail("Loop lacks a tensor to carry"));
  // Try a loop, and then unrolling. If both fail, build the loop again to
  // report its error.
  if (!n.attempt([&] { results = buildLoop(n, inits); }) &&
      !n.attempt([&] { results = unrollLoop(n, inits); }))
    results = buildLoop(n, inits);
  return n.hasFailed() ? n.abandon()
                       : n.giveAll(ArrayRef(results).drop_front());
}

//===----------------------------------------------------------------------===//
// Scan
//===----------------------------------------------------------------------===//

/// The entry for each of `count` tensors, which is 0 by default.
Shape getEntries(NodeBuilder &n, StringRef name, size_t count) {
  Shape entries = n.getInts(name, Shape(count, 0));
  if (entries.size() != count)
    n.fail("Scan needs " + Twine(count) + " entries in " + quoteName(name));
  return entries;
}

Tensor scan(NodeBuilder &n) {
  int64_t count = n.getInt("num_scan_inputs");
  if (count < 1 || count > std::ssize(n.inputs))
    return n.fail("Scan's 'num_scan_inputs' must be from 1 to " +
                  Twine(n.inputs.size()));
  Tensors inits(ArrayRef(n.inputs).drop_back(count)),
      scanned(ArrayRef(n.inputs).take_back(count));
  for (auto [x, given, isReversed] :
       llvm::zip(scanned, getEntries(n, "scan_input_axes", count),
                 getEntries(n, "scan_input_directions", count))) {
    int64_t axis = n.resolveAxis(given, x.rank());
    if (n.hasFailed())
      return {};
    x = (isReversed ? x.reverse(axis) : x).moveAxis(axis, 0);
    if (!n.requireEqual(x.extent(0), scanned.front().extent(0)))
      return n.fail("Scan's inputs have different lengths");
  }
  Tensors results = n.repeat(
      scanned.front().extent(0), inits, [&](Value turn, Tensors arguments) {
        for (Tensor x : scanned)
          arguments.push_back(x.at(0, turn));
        return requireTensors(n, n.importGraph("body", arguments));
      });
  if (n.hasFailed() || results.size() < inits.size())
    return n.fail("Scan's body gives fewer tensors than it carries");
  MutableArrayRef<Tensor> stacks =
      MutableArrayRef(results).drop_front(inits.size());
  for (auto [x, axis, isReversed] :
       llvm::zip(stacks, getEntries(n, "scan_output_axes", stacks.size()),
                 getEntries(n, "scan_output_directions", stacks.size())))
    x = (isReversed ? x.reverse(0) : x)
            .moveAxis(0, n.resolveAxis(axis, x.rank()));
  return n.giveAll(results);
}

constexpr Operator kOperators[] = {
    {"If", branch, Bool, "cond", "then_branch else_branch",
     "both branches give equal shapes, unless the condition is known"},
    {"Loop", loop, Int, "M? cond? v_initial?*@", "body",
     "to stack outputs or change shapes, the number of turns must be known"},
    {"Scan", scan, kPlain, "inputs*",
     "body num_scan_inputs scan_input_axes scan_input_directions "
     "scan_output_axes scan_output_directions",
     "from opset 9", 9},
};

} // namespace

ArrayRef<Operator> getControlOperators() { return kOperators; }

} // namespace lanewise::onnx
