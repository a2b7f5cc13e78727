//===- ByteFunctions.cpp - Finds the functions of one or two bytes --------===//
//
// A byte that depends on only one or two bytes has at most 65,536 cases. So a
// cheaper formula for it can be searched, and proven by trying them all.
//
//   %y = narrow(rescale(ext(%x) - 3, multiplier, exponent) + 5)
//
// may become, in 16 bits:
//
//   %y = narrow((ext(%x) * factor + offset) >> shift)
//
// This file finds such functions. Attempt.cpp tries the formulas.
//
//===----------------------------------------------------------------------===//

#include "Attempt.h"

using namespace mlir;
using namespace lanewise;

/// A constant byte counts as a channel's constant only if this many points
/// share it. Otherwise it is an input like any other.
static constexpr int64_t reuseForChannels = 4;
static constexpr size_t maxChannels = 2048, maxCuts = 16;

static bool isByte(Value value) { return value.getType().isInteger(8); }

static bool isConstantPerChannel(Value value, Operation *root) {
  auto load = value.getDefiningOp<lwk::LoadOp>();
  std::optional<Channels> channels = load ? Channels::of(load) : std::nullopt;
  return channels && channels->size() <= maxChannels &&
         (!isByte(value) || channels->size() == 1 ||
          getReuse(value, root) >= reuseForChannels);
}

/// Adds the nearest bytes that `op` depends on. Fails on any other source.
static bool collectBytes(Operation *op, Operation *root,
                         SetVector<Value> &bytes, DenseSet<Value> &seen) {
  return isEvaluable(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
           if (!seen.insert(operand).second || matchInteger(operand) ||
               matchFloat(operand) || isConstantPerChannel(operand, root))
             return true;
           if (!isByte(operand))
             return collectBytes(operand.getDefiningOp(), root, bytes, seen);
           bytes.insert(operand);
           return true;
         });
}

/// The sets of one or two bytes that `root` is a function of, the nearest
/// first.
static SmallVector<SmallVector<Value, 2>> findCuts(Operation *root) {
  SmallVector<SmallVector<Value, 2>> cuts;
  SetVector<Value> bytes;
  DenseSet<Value> seen;
  if (!collectBytes(root, root, bytes, seen))
    return cuts;
  for (size_t step = 0; step < maxCuts; ++step) {
    if (bytes.size() == 1 || bytes.size() == 2)
      cuts.emplace_back(bytes.getArrayRef());
    // Step back through the latest op first, so that paths from one byte meet
    // again.
    Operation *latest = nullptr;
    for (Value byte : bytes) {
      Operation *op = byte.getDefiningOp();
      SetVector<Value> ignored;
      DenseSet<Value> visited;
      if (op && op->getBlock() == root->getBlock() &&
          (!latest || latest->isBeforeInBlock(op)) &&
          collectBytes(op, root, ignored, visited))
        latest = op;
    }
    if (!latest)
      break;
    bytes.remove(latest->getResult(0));
    collectBytes(latest, root, bytes, seen);
  }
  return cuts;
}

/// Whether `op` costs more than any formula that could replace it.
static bool isCostly(Operation *op) {
  if (auto lookup = dyn_cast<lwk::LookupOp>(op))
    return lookup.getTable().size() > 128;
  return isa<lwk::RescaleOp, lwk::MulHighOp, lwk::DivRoundOp, arith::DivSIOp,
             arith::DivUIOp>(op) ||
         isa<FloatType>(op->getOperand(0).getType());
}

static void search(Body &body, Operation *root) {
  if (!root || root->getNumResults() != 1 || !isByte(root->getResult(0)))
    return;
  auto cuts = findCuts(root);
  for (SmallVector<Value, 2> &inputs : llvm::reverse(cuts)) {
    bool isLongPair = inputs.size() == 2 && &inputs != &cuts.front();
    if (isLongPair && body.budget.longPairFailures == 0)
      continue;
    if (inputs.size() == 2 &&
        getReuse(inputs[0], root) > getReuse(inputs[1], root))
      std::swap(inputs[0], inputs[1]);
    std::optional<Cone> cone = Cone::of(root->getResult(0), inputs);
    if (!cone ||
        cone->getChannels().size() > (inputs.size() == 1 ? maxChannels : 1) ||
        llvm::none_of(cone->getOps(), isCostly))
      continue;
    if (Attempt attempt(body, root, *cone, inputs); attempt.run())
      return search(body, attempt.getRest());
    if (isLongPair)
      --body.budget.longPairFailures;
  }
}

void lanewise::searchByteFunctions(Body &body) {
  body.forEach([&](Operation *root) { search(body, root); }, /*backward=*/true);
}
