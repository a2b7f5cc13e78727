//===- ShareKernels.cpp - Choosing what threads share ---------------------===//

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace lanewise {
#define GEN_PASS_DEF_SHAREKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// The least work that pays for waking a thread: some 32,000 vector
/// instructions.
static constexpr int64_t taskWork = int64_t(1) << 19;
/// A dimension this long can be dealt out evenly enough.
static constexpr int64_t ampleExtent = 8;

/// The bytes of all the values that one point computes or stores. More than a
/// task's need not be told apart.
static int64_t countWork(Block &body) {
  uint64_t work = 0;
  for (Operation &op : body) {
    if (auto reduce = dyn_cast<lwk::ReduceOp>(op))
      work = llvm::SaturatingMultiplyAdd<uint64_t>(
          countWork(*reduce.getBody()), llvm::product_of(reduce.getExtents()),
          work);
    else if (isa<lwk::StoreOp>(op))
      work += Access(&op).getElementBytes();
    else if (op.getNumResults() && !op.hasTrait<OpTrait::ConstantLike>())
      work += getByteWidth(op.getResult(0).getType());
    work = std::min<uint64_t>(work, taskWork);
  }
  return int64_t(work);
}

/// The outermost of the best, so that each thread has a run of memory. An open
/// batch may well be 1, and the last dimension is for the lanes.
static unsigned chooseDim(ArrayRef<int64_t> extents) {
  for (auto [dim, extent] : llvm::enumerate(extents.drop_back()))
    if (extent >= ampleExtent)
      return dim;
  const int64_t *open = llvm::find(extents, ShapedType::kDynamic);
  return (open != extents.end() ? open : llvm::max_element(extents)) -
         extents.begin();
}

static void share(lwk::NestOp nest) {
  // Points, rather than work, are multiplied up, so that nothing overflows.
  int64_t taskPoints =
      llvm::divideCeilSigned(taskWork, countWork(*nest.getBody()));
  if (!llvm::is_contained(nest.getStaticExtents(), ShapedType::kDynamic) &&
      llvm::product_of(nest.getStaticExtents()) < 2 * taskPoints)
    return;

  OpBuilder builder(nest);
  Location loc = nest.getLoc();
  auto number = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(builder, loc, size);
  };
  unsigned dim = chooseDim(nest.getStaticExtents());
  SmallVector<OpFoldResult> others = nest.getExtents();
  Value extent = number(others[dim]);
  others.erase(others.begin() + dim);
  Value slice = builder.createOrFold<arith::MaxUIOp>(
      loc, number(Factors(others).build(builder, loc)),
      number(builder.getIndexAttr(1)));
  Value grain = builder.createOrFold<arith::AddIOp>(
      loc,
      builder.createOrFold<arith::DivUIOp>(
          loc, number(builder.getIndexAttr(taskPoints - 1)), slice),
      number(builder.getIndexAttr(1)));
  nest.getRangeMutable().assign(
      lwk::ShareOp::create(builder, loc, extent, grain).getResults());
  nest.setRangeDim(dim);
}

namespace {
struct ShareKernelsPass
    : lanewise::impl::ShareKernelsPassBase<ShareKernelsPass> {
  void runOnOperation() override {
    if (!CodegenOptions::lookup(getOperation()).threads)
      return;
    for (lwk::NestOp nest : getOperation().getOps<lwk::NestOp>())
      if (nest.getRank() > 0 && nest.getRange().empty() &&
          !nest.getOps<lwk::StoreOp>().empty())
        share(nest);
  }
};
} // namespace
