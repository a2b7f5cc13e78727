//===- Unpacking.cpp - Weights that are computed from constants -----------===//

#include "Unpacking.h"

#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Codegen/Kernels/FusionMoves.h"
#include "lanewise/Codegen/Passes.h"

using namespace mlir;
using namespace lanewise;

/// The most nests that are followed back. Dequantizing in blocks takes about
/// half as many.
static constexpr int maxNests = 12;

/// The store that fills the buffer of `load`, if it and the nests before it
/// compute each element from constants alone.
static lwk::StoreOp findUnpacking(lwk::LoadOp load, int &budget) {
  std::optional<BufferUses> uses = findFewUses(Access(load).getRoot());
  if (budget-- == 0 || !uses || uses->stores.size() != 1 ||
      !uses->others.empty() || !load.getIndices().empty() ||
      load.getGuardAttr())
    return nullptr;
  lwk::NestOp nest = Access(uses->stores.front()).getNest();
  if (getReduction(nest) ||
      !llvm::all_of(nest.getOps<lwk::LoadOp>(), [&](lwk::LoadOp source) {
        return Access(source).getRoot().getDefiningOp<lwk::DataOp>()
                   ? source.getIndices().empty() && !source.getGuardAttr()
                   : budget >= 0 && findUnpacking(source, budget);
      }))
    return nullptr;
  return uses->stores.front();
}

/// Recomputes one such nest in `reduce`. Returns whether there was one.
static bool absorbOne(lwk::ReduceOp reduce) {
  for (lwk::LoadOp load : reduce.getOps<lwk::LoadOp>()) {
    int budget = maxNests;
    lwk::StoreOp store = findUnpacking(load, budget);
    if (!store ||
        !canRecomputeIn(Access(store).getNest(), Access(load).getNest()))
      continue;
    std::optional<PointMap> point = findProducingPoint(store, load);
    // Weights with a scale for each block need the reduction split, which is
    // allowed only once its order is fixed.
    if (!point && isOrderSensitive(reduce)) {
      reduce->setAttr(orderedAttrName, UnitAttr::get(reduce.getContext()));
      point = findProducingPoint(store, load);
    }
    if (point) {
      recomputeAt(store, load, *point);
      return true;
    }
  }
  return false;
}

void lanewise::absorbUnpacking(func::FuncOp function) {
  for (lwk::NestOp nest : getNests(function)) {
    lwk::ReduceOp reduce = getReduction(nest);
    if (Contraction::match(reduce))
      while (absorbOne(reduce))
        simplifyBody(nest);
  }
}
