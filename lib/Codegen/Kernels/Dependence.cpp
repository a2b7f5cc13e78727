//===- Dependence.cpp - The order that memory effects impose --------------===//

#include "lanewise/Codegen/Kernels/Dependence.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace lanewise;

std::optional<BufferUses> lanewise::findFewUses(Value root) {
  constexpr size_t maxUses = 1024;
  BufferUses uses(root, maxUses);
  if (!uses.complete)
    return std::nullopt;
  return uses;
}

bool lanewise::isWritable(Value root) {
  Value storage = lwk::getStorage(root);
  if (auto port = storage.getDefiningOp<bufferization::ToBufferOp>())
    return !port.getReadOnly();
  return !storage.getDefiningOp<lwk::DataOp>();
}

/// Whether two indices differ at all points, or with `period`, whether their
/// remainders do.
static bool neverMeet(LinearForm a, Access first, LinearForm b, Access second,
                      int64_t period) {
  auto getRange = [&](LinearForm &form, Access access) {
    for (int64_t &slope : form.dims)
      if (period && slope % period == 0)
        slope = 0;
    return form.over(lwk::getDomain(access.getOperation()));
  };
  Interval x = getRange(a, first), y = getRange(b, second);
  return (x.high < y.low || y.high < x.low) &&
         (!period ||
          std::max(x.high, y.high) - std::min(x.low, y.low) < period);
}

bool lanewise::areDisjoint(Access a, Access b) {
  auto neverEqual = [&](const LinearForm &x, const LinearForm &y) {
    return neverMeet(x, a, y, b, 0) || llvm::any_of(x.dims, [&](int64_t slope) {
             return neverMeet(x, a, y, b, std::abs(slope));
           });
  };
  AffineMap first = a.getMap(), second = b.getMap();
  if (first.getNumSymbols() || second.getNumSymbols())
    return false;
  if (a.isFlat() && b.isFlat() && neverEqual(a.getOffset(), b.getOffset()))
    return true;
  return a.getType() == b.getType() &&
         haveEqualSizes(getBufferSizes(a.getBuffer()),
                        getBufferSizes(b.getBuffer())) &&
         llvm::any_of(llvm::seq(first.getNumResults()), [&](unsigned dim) {
           return neverEqual({first.getResult(dim), first.getNumDims()},
                             {second.getResult(dim), second.getNumDims()});
         });
}

bool lanewise::conflict(Access a, Access b) {
  return (a.isStore() || b.isStore()) &&
         lwk::getStorage(a.getBuffer()) == lwk::getStorage(b.getBuffer()) &&
         (a.getRoot() != b.getRoot() || !areDisjoint(a, b));
}

bool lanewise::conflictsBetween(Access access, Operation *first,
                                Operation *last) {
  if (first->getNextNode() == last || !isWritable(access.getRoot()))
    return false;
  std::optional<BufferUses> uses =
      findFewUses(lwk::getStorage(access.getRoot()));
  if (!uses)
    return true;
  auto isBetween = [&](Operation *op) {
    op = first->getBlock()->findAncestorOpInBlock(*op);
    return op && first->isBeforeInBlock(op) && op->isBeforeInBlock(last);
  };
  auto conflicts = [&](Operation *op) {
    return isBetween(op) && conflict(access, Access(op));
  };
  return llvm::any_of(uses->stores, conflicts) ||
         (access.isStore() && llvm::any_of(uses->loads, conflicts)) ||
         llvm::any_of(uses->others, [&](BufferUses::Other other) {
           return (other.writes || access.isStore()) && isBetween(other.op);
         });
}

Liveness::Liveness(Operation *function) {
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<lwk::NestOp>(op) &&
        (isPure(op) ||
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>)))
      return WalkResult::advance();
    unsigned step = steps.size();
    steps.push_back(op);
    for (Operation *holder = op; holder != function;
         holder = holder->getParentOp())
      spans.try_emplace(holder, Span{step}).first->second.last = step;
    return isa<lwk::NestOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

std::optional<Liveness::Span> Liveness::getSpan(Value allocation) const {
  BufferUses uses(allocation);
  if (!uses.complete)
    return Span{0, unsigned(std::max<size_t>(steps.size(), 1) - 1)};
  std::optional<Span> whole;
  auto add = [&](Operation *user) {
    // A buffer from outside a loop lives through all of the loop, since one
    // turn may read what the turn before wrote.
    Operation *step = user;
    for (Operation *holder = user;
         holder != allocation.getParentBlock()->getParentOp();
         holder = holder->getParentOp())
      if (isa<lwk::NestOp, LoopLikeOpInterface>(holder))
        step = holder;
    Span own = spans.lookup(step);
    whole = whole ? Span{std::min(whole->first, own.first),
                         std::max(whole->last, own.last)}
                  : own;
  };
  llvm::for_each(uses.loads, add);
  llvm::for_each(uses.stores, add);
  for (BufferUses::Other other : uses.others)
    add(other.op);
  return whole;
}
