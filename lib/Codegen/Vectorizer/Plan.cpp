//===- Plan.cpp - How a nest is to be vectorized --------------------------===//

#include "Plan.h"

#include "lanewise/Codegen/Kernels/Access.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace lanewise;

static constexpr StringLiteral borderNames[] = {"tested", "peeled",
                                                "peeled_tiles", "overlapped"};

int64_t Plan::getTile(unsigned dim) const {
  return llvm::find_if(llvm::reverse(loops),
                       [&](const Loop &loop) { return loop.dim == dim; })
      ->step;
}

void Plan::attachTo(lwk::NestOp nest) const {
  Builder builder(nest);
  SmallVector<Attribute> encoded;
  for (const Loop &loop : loops) {
    NamedAttrList fields;
    fields.set("dim", builder.getI64IntegerAttr(loop.dim));
    fields.set("step", builder.getI64IntegerAttr(loop.step));
    if (loop.borders != Borders::Tested)
      fields.set("borders",
                 builder.getStringAttr(borderNames[unsigned(loop.borders)]));
    encoded.push_back(fields.getDictionary(nest.getContext()));
  }
  NamedAttrList fields;
  fields.set("loops", builder.getArrayAttr(encoded));
  fields.set("across", builder.getDenseI64ArrayAttr(across));
  fields.set("lanes", builder.getI64IntegerAttr(lanes));
  if (!reductionSteps.empty())
    fields.set("reduction_steps", builder.getDenseI64ArrayAttr(reductionSteps));
  if (partials)
    fields.set("partials", builder.getI64IntegerAttr(partials));
  nest->setAttr(attrName, fields.getDictionary(nest.getContext()));
}

static int64_t readNumber(DictionaryAttr fields, StringRef name) {
  auto number = fields ? fields.getAs<IntegerAttr>(name) : nullptr;
  return number ? number.getValue().getSExtValue() : 0;
}

static SmallVector<int64_t> readNumbers(DictionaryAttr fields, StringRef name) {
  auto numbers = fields.getAs<DenseI64ArrayAttr>(name);
  return numbers ? llvm::to_vector(numbers.asArrayRef())
                 : SmallVector<int64_t>();
}

static bool fits(const Plan &plan, lwk::NestOp nest) {
  SmallVector<int> loopsOfDim(nest.getRank());
  for (const Plan::Loop &loop : plan.loops) {
    if (loop.dim >= nest.getRank() || loop.step < 1)
      return false;
    ++loopsOfDim[loop.dim];
  }
  lwk::ReduceOp reduce = getReduction(nest);
  DenseSet<int64_t> across(plan.across.begin(), plan.across.end());
  return !llvm::is_contained(loopsOfDim, 0) && plan.lanes > 0 &&
         llvm::isPowerOf2_64(plan.lanes) &&
         (!plan.partials || (reduce && llvm::isPowerOf2_64(plan.partials))) &&
         across.size() == plan.across.size() &&
         llvm::all_of(across, [&](uint64_t d) { return d < nest.getRank(); }) &&
         plan.reductionSteps.size() ==
             (reduce ? reduce.getExtents().size() : 0) &&
         llvm::all_of(plan.reductionSteps, [](int64_t s) { return s > 0; });
}

FailureOr<Plan> Plan::read(lwk::NestOp nest) {
  auto fields = nest->getAttrOfType<DictionaryAttr>(attrName);
  auto encoded = fields ? fields.getAs<ArrayAttr>("loops") : nullptr;
  if (!encoded)
    return nest.emitOpError("has no plan");
  Plan plan;
  for (Attribute attr : encoded) {
    auto loop = dyn_cast<DictionaryAttr>(attr);
    plan.loops.push_back(
        {unsigned(readNumber(loop, "dim")), readNumber(loop, "step")});
    for (auto [i, name] : llvm::enumerate(borderNames))
      if (auto own = loop ? loop.getAs<StringAttr>("borders") : nullptr;
          own && own == name)
        plan.loops.back().borders = Borders(i);
  }
  plan.across = readNumbers(fields, "across");
  plan.lanes = readNumber(fields, "lanes");
  plan.reductionSteps = readNumbers(fields, "reduction_steps");
  plan.partials = readNumber(fields, "partials");
  if (!fits(plan, nest))
    return nest.emitOpError("has a plan that does not fit its dimensions");
  return plan;
}
