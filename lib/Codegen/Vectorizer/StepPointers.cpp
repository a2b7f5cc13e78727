//===- StepPointers.cpp - Loops in the form that the machine runs ---------===//
//
// The vectorizer has already chosen which pointers a loop needs, with the reach
// of the addressing modes in mind. This keeps that choice, where LLVM's
// strength reduction would trade it for shared indices.
//
//   scf.for %i = 0 to %n step 4 { load (%base + %i * 8) }
//
// becomes
//
//   do { load %p;  %p += 32;  %left -= 4 } while (%left != 0)
//
// with %p starting at %base and %left at %n. A body that still needs the index
// counts up instead.
//
//===----------------------------------------------------------------------===//

#include "Shuffles.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace lanewise {
#define GEN_PASS_DEF_STEPPOINTERSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// If `address` is a fixed pointer plus the loop's index times a fixed number
/// of bytes, that number.
static Value matchStride(scf::ForOp loop, LLVM::GEPOp address,
                         OpBuilder &builder) {
  if (!address.getElemType().isInteger(8) ||
      address.getDynamicIndices().size() != 1 ||
      !loop.isDefinedOutsideOfLoop(address.getBase()))
    return nullptr;
  auto cast =
      address.getDynamicIndices().front().getDefiningOp<arith::IndexCastOp>();
  if (!cast)
    return nullptr;
  Value bytes = cast.getIn();
  if (bytes == loop.getInductionVar())
    return arith::ConstantOp::create(builder, loop.getLoc(),
                                     builder.getOneAttr(bytes.getType()));
  auto product = bytes.getDefiningOp<arith::MulIOp>();
  if (!product ||
      !llvm::is_contained(product->getOperands(), loop.getInductionVar()))
    return nullptr;
  Value other = product.getLhs() == loop.getInductionVar() ? product.getRhs()
                                                           : product.getLhs();
  return loop.isDefinedOutsideOfLoop(other) ? other : nullptr;
}

/// Hoists the invariant ops that instruction selection has made. Broadcasts of
/// a lane stay next to the multiplies that absorb them.
static void hoistInvariants(scf::ForOp loop) {
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [](Operation *op, Region *) {
        return isPure(op) &&
               !(op->getNumResults() == 1 && getSplatSource(op->getResult(0)));
      },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

template <typename AccessOp>
static bool isAccessedBy(LLVM::GEPOp address) {
  return llvm::any_of(address->getUsers(), [](Operation *user) {
    auto offset = dyn_cast<LLVM::GEPOp>(user);
    return offset ? isAccessedBy<AccessOp>(offset) : isa<AccessOp>(user);
  });
}

/// Turns `loop` into a do-while loop that steps its pointers. This relies on
/// the vectorizer's loops running a whole number of steps. A loop that has
/// results and may not run at all is left alone.
static void rewriteLoop(scf::ForOp loop) {
  // A loop around calls belongs to the schedule, and may have any bounds.
  if (loop.walk([](CallOpInterface) { return WalkResult::interrupt(); })
          .wasInterrupted())
    return;
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  Value begin = loop.getLowerBound(), step = loop.getStep();
  Value length =
      builder.createOrFold<arith::SubIOp>(loc, loop.getUpperBound(), begin);
  Value zero = arith::ConstantOp::create(builder, loc,
                                         builder.getZeroAttr(length.getType()));
  Value runs = builder.createOrFold<arith::CmpIOp>(
      loc, arith::CmpIPredicate::sgt, length, zero);
  if (!matchPattern(runs, m_One())) {
    if (loop.getNumResults() > 0)
      return;
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, loc, runs).thenBlock());
  }

  Block *body = loop.getBody();
  auto advance = [&](Value pointer, Value bytes) -> Value {
    bytes = builder.createOrFold<arith::IndexCastOp>(loc, builder.getI64Type(),
                                                     bytes);
    return LLVM::GEPOp::create(builder, loc, pointer.getType(),
                               builder.getI8Type(), pointer, ValueRange(bytes));
  };
  SmallVector<Value> initial{begin};
  llvm::append_range(initial, loop.getInitArgs());
  // Each with the bytes that it has yet to step by, if any.
  SmallVector<std::pair<Value, Value>> pointers;
  for (LLVM::GEPOp address : llvm::to_vector(body->getOps<LLVM::GEPOp>())) {
    Value stride = matchStride(loop, address, builder);
    if (!stride)
      continue;
    Value bytes = builder.createOrFold<arith::MulIOp>(loc, step, stride);
    Value offset = builder.createOrFold<arith::MulIOp>(loc, begin, stride);
    // A pointer that is read and written steps with its load. If it stepped
    // with its store, LLVM's models would have the next load wait for the
    // stored value. Real cores may not, but the instructions are as many.
    bool stepsFirst = isAccessedBy<LLVM::LoadOp>(address) &&
                      isAccessedBy<LLVM::StoreOp>(address);
    if (stepsFirst)
      offset = builder.createOrFold<arith::SubIOp>(loc, offset, bytes);
    initial.push_back(advance(address.getBase(), offset));
    Value pointer = body->addArgument(address.getType(), loc);
    OpBuilder::InsertionGuard guard(builder);
    if (stepsFirst) {
      builder.setInsertionPoint(address);
      pointer = advance(pointer, bytes);
    }
    pointers.emplace_back(pointer, stepsFirst ? nullptr : bytes);
    address.replaceAllUsesWith(pointer);
    address.erase();
  }
  Value index = body->getArgument(0);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isa<arith::IndexCastOp, arith::MulIOp>(op) && op.use_empty())
      op.erase();
  bool needsIndex = !index.use_empty();
  if (!needsIndex)
    initial.front() = length;

  auto stepped = scf::WhileOp::create(builder, loc,
                                      ValueRange(initial).getTypes(), initial);
  stepped.getBefore().takeBody(loop.getRegion());
  Operation *yield = body->getTerminator();
  builder.setInsertionPoint(yield);
  SmallVector<Value> next{
      needsIndex ? Value(arith::AddIOp::create(builder, loc, index, step))
                 : arith::SubIOp::create(builder, loc, index, step)};
  llvm::append_range(next, yield->getOperands());
  for (auto [pointer, bytes] : pointers)
    next.push_back(bytes ? advance(pointer, bytes) : pointer);
  Value again = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne,
                                      next.front(),
                                      needsIndex ? loop.getUpperBound() : zero);
  scf::ConditionOp::create(builder, loc, again, next);
  yield->erase();

  Block *after =
      builder.createBlock(&stepped.getAfter(), {}, stepped.getResultTypes(),
                          SmallVector<Location>(next.size(), loc));
  scf::YieldOp::create(builder, loc, after->getArguments());
  loop.replaceAllUsesWith(stepped.getResults().slice(1, loop.getNumResults()));
  loop.erase();
}

namespace {
struct StepPointersPass
    : lanewise::impl::StepPointersPassBase<StepPointersPass> {
  void runOnOperation() override {
    getOperation().walk(hoistInvariants);
    getOperation().walk(rewriteLoop);
  }
};
} // namespace
