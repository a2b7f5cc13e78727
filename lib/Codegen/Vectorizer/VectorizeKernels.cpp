//===- VectorizeKernels.cpp - Carrying out each nest's plan ---------------===//

#include "NestEmitter.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace lanewise {
#define GEN_PASS_DEF_VECTORIZEKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// Whether the kernel's stores may be reordered. That holds for a single nest
/// that is not sequential: two of its stores overlap only where a point is
/// computed twice, and then they write the same value.
static bool hasUnorderedStores(func::FuncOp kernel) {
  auto writers = llvm::make_filter_range(
      kernel.getOps(), [](Operation &op) { return !isMemoryEffectFree(&op); });
  if (!llvm::hasSingleElement(writers))
    return false;
  auto nest = dyn_cast<lwk::NestOp>(*writers.begin());
  return nest && !nest.getSequentialDim();
}

/// A tile locates all its lanes before it loads any. This moves each scalar
/// down to its first use, or else their addresses would not fit the registers.
static void sinkScalars(Block &block) {
  Operation *barrier = nullptr;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      sinkScalars(*loop.getBody());
    if (op.getNumResults() != 1 || op.getNumRegions() > 0) {
      barrier = &op;
      continue;
    }
    if (!op.getResult(0).getType().isIntOrIndexOrFloat())
      continue;
    Operation *first = isPure(&op) ? nullptr : barrier;
    for (Operation *user : op.getUsers())
      if (user = block.findAncestorOpInBlock(*user);
          !first || user->isBeforeInBlock(first))
        first = user;
    if (first)
      op.moveBefore(first);
  }
}

static bool gathersLaneByLane(Access access) {
  return access.gathers() &&
         !llvm::all_of(access.getIndices(), [](Value index) {
           return PositionTable::of(index).has_value();
         });
}

namespace {
struct VectorizeKernelsPass
    : lanewise::impl::VectorizeKernelsPassBase<VectorizeKernelsPass> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (hasUnorderedStores(kernel))
      kernel->setDiscardableAttr(unorderedStoresAttrName,
                                 UnitAttr::get(&getContext()));
    for (lwk::NestOp nest : getNests(kernel)) {
      FailureOr<Plan> plan = Plan::read(nest);
      if (failed(plan))
        return signalPassFailure();
      VectorCode code(nest, *plan);
      if (llvm::any_of(getAccesses(nest), gathersLaneByLane))
        sinkScalars(code.block);
      nest->getBlock()->getOperations().splice(nest->getIterator(),
                                               code.block.getOperations());
      // The function remembers what was decided, for reports.
      for (NamedAttribute attr : nest->getDiscardableAttrs())
        kernel->setDiscardableAttr(attr.getName(), attr.getValue());
      if (!nest.getRange().empty())
        kernel->setDiscardableAttr(
            rangeStepAttrName,
            Builder(nest).getI64IntegerAttr(
                llvm::find_if(plan->loops, [&](const Plan::Loop &loop) {
                  return loop.dim == nest.getRangeDims().back();
                })->step));
      nest.erase();
    }
    for (auto view : llvm::make_early_inc_range(kernel.getOps<lwk::ViewOp>()))
      if (view->use_empty())
        view.erase();
  }
};
} // namespace
