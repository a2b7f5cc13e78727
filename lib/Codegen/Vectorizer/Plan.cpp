//===- Plan.cpp - How a nest is to be vectorized --------------------------===//

#include "Plan.h"

using namespace mlir;
using namespace lanewise;

int64_t Plan::getTile(unsigned dim) const {
  return llvm::find_if(llvm::reverse(loops),
                       [&](const Loop &loop) { return loop.dim == dim; })
      ->step;
}

void Plan::attachTo(lwk::NestOp nest, double cycles) const {
  MLIRContext *context = nest.getContext();
  auto loopAttrs = llvm::map_to_vector(loops, [&](const Loop &loop) {
    return lwk::LoopAttr::get(context, loop.dim, loop.step, loop.borders);
  });
  auto prefetchAttrs = llvm::map_to_vector(prefetches, [&](Prefetch prefetch) {
    return lwk::PrefetchAttr::get(context, prefetch.access, prefetch.ahead);
  });
  // A plan of last resort has no finite estimate.
  int64_t stated = cycles < 0x1p62 ? int64_t(cycles) : 0;
  nest->setAttr(lwk::planAttrName,
                lwk::PlanAttr::get(context, loopAttrs, across, lanes,
                                   reductionSteps, partials, prefetchAttrs,
                                   stated));
}

FailureOr<Plan> Plan::read(lwk::NestOp nest) {
  auto attr = nest->getAttrOfType<lwk::PlanAttr>(lwk::planAttrName);
  if (!attr)
    return nest.emitOpError("has no plan");
  Plan plan{.across = llvm::to_vector(attr.getAcross()),
            .lanes = attr.getLanes(),
            .reductionSteps = llvm::to_vector(attr.getReductionSteps()),
            .partials = attr.getPartials()};
  for (lwk::LoopAttr loop : attr.getLoops())
    plan.loops.push_back({loop.getDim(), loop.getStep(), loop.getBorders()});
  for (lwk::PrefetchAttr prefetch : attr.getPrefetches())
    plan.prefetches.push_back({prefetch.getAccess(), prefetch.getAhead()});
  return plan;
}
