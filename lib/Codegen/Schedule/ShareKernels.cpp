//===- ShareKernels.cpp - Choosing what threads share ---------------------===//

#include "lanewise/Codegen/Cost/CostModel.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

#include <cmath>

namespace lanewise {
#define GEN_PASS_DEF_SHAREKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// A dimension this long can be dealt out evenly enough.
static constexpr int64_t ampleExtent = 8;

/// The dimension that threads divide. Prefers the outermost long one, which
/// gives each thread a run of memory. An open one comes second, since a batch
/// may well be 1. The last is left for the lanes if possible.
static unsigned chooseDim(ArrayRef<int64_t> extents) {
  for (auto [dim, extent] : llvm::enumerate(extents.drop_back()))
    if (extent >= ampleExtent)
      return dim;
  const int64_t *open = llvm::find(extents, ShapedType::kDynamic);
  return (open != extents.end() ? open : llvm::max_element(extents)) -
         extents.begin();
}

static void share(lwk::NestOp nest, const CostModel &model) {
  SmallVector<int64_t> extents = nest.getUsualExtents(), choices = extents;
  if (std::optional<uint64_t> dim = nest.getSequentialDim())
    choices[*dim] = 1;
  unsigned dim = chooseDim(choices);
  // The points that make a task worth a thread. Counting in points, not cycles,
  // avoids overflow.
  auto taskPoints = int64_t(
      std::ceil(CostModel::taskCycles * countPoints(nest.getStaticExtents()) /
                model.estimateNest(nest)));
  if (choices[dim] == 1 || (!ShapedType::isDynamicShape(extents) &&
                            llvm::product_of(extents) < 2 * taskPoints))
    return;

  OpBuilder builder(nest);
  Location loc = nest.getLoc();
  auto number = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(builder, loc, size);
  };
  SmallVector<OpFoldResult> others = nest.getExtents();
  ValueRange range = nest.getRangeOf(dim);
  Value first = range.empty() ? number(builder.getIndexAttr(0)) : range[0];
  Value limit = range.empty() ? number(others[dim]) : range[1];
  for (int64_t ranged : nest.getRangeDims())
    others[ranged] = builder.getIndexAttr(extents[ranged]);
  others.erase(others.begin() + dim);
  Value slice = builder.createOrFold<arith::MaxUIOp>(
      loc, number(Factors(others).build(builder, loc)),
      number(builder.getIndexAttr(1)));
  Value grain = builder.createOrFold<arith::AddIOp>(
      loc,
      builder.createOrFold<arith::DivUIOp>(
          loc, number(builder.getIndexAttr(taskPoints - 1)), slice),
      number(builder.getIndexAttr(1)));
  auto own = lwk::ShareOp::create(builder, loc, first, limit, grain);
  // The plan should suit both one thread and several, so assume half the range.
  int64_t usual =
      ShapedType::isDynamic(extents[dim]) ? openExtentGuess : extents[dim];
  nest.setRangeOf(dim, own.getBegin(), own.getEnd(),
                  llvm::divideCeilSigned(usual, 2));
}

static bool isShared(lwk::NestOp nest) {
  return llvm::any_of(nest.getRange(), [](Value end) {
    return end.getDefiningOp<lwk::ShareOp>() != nullptr;
  });
}

namespace {
struct ShareKernelsPass
    : lanewise::impl::ShareKernelsPassBase<ShareKernelsPass> {
  void runOnOperation() override {
    if (!CodegenOptions::lookup(getOperation()).threads)
      return;
    CostModel model(getOperation());
    for (lwk::NestOp nest : getNests(getOperation()))
      if (nest.getRank() > 0 && !isShared(nest) &&
          !nest.getOps<lwk::StoreOp>().empty())
        share(nest, model);
  }
};
} // namespace
