//===- SelectArithmetic.cpp - Chooses each kernel's arithmetic ------------===//

#include "Body.h"
#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/StringExtras.h"

namespace lanewise {
#define GEN_PASS_DEF_SELECTARITHMETICPASS
#include "lanewise/Codegen/Arithmetic/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// `lw-pack-contractions` chooses the arithmetic of contractions.
static bool isContraction(Operation *op) {
  auto reduce = dyn_cast<lwk::ReduceOp>(op);
  return reduce && sumsProducts(reduce);
}

void Body::forEach(function_ref<void(Operation *)> visit, bool backward) {
  SmallVector<Operation *> ops;
  nest.getBody()->walk([&](Operation *op) {
    if (!isContraction(op) && !isContraction(op->getParentOp()))
      ops.push_back(op);
  });
  pending.insert_range(ops);
  // Dead ops would hide that a value has one use.
  for (Operation *op : llvm::reverse(ops))
    if (pending.contains(op))
      eraseIfDead(op);
  if (backward)
    std::ranges::reverse(ops);
  for (Operation *op : ops)
    if (pending.erase(op))
      visit(op);
}

void Body::replace(Value from, Value to) {
  if (from == to) // MLIR would never finish.
    return;
  from.replaceAllUsesWith(to);
  eraseIfDead(from.getDefiningOp());
}

void Body::eraseIfDead(Operation *root) {
  SetVector<Operation *> candidates;
  candidates.insert(root);
  while (!candidates.empty()) {
    Operation *op = candidates.pop_back_val();
    if (!op || op->getNumRegions() || !nest->isProperAncestor(op) ||
        !isOpTriviallyDead(op))
      continue;
    for (Value operand : op->getOperands())
      candidates.insert(operand.getDefiningOp());
    for (Value result : op->getResults())
      ranges.forget(result);
    pending.erase(op);
    op->erase();
  }
}

int64_t lanewise::getReuse(Value value, Operation *user) {
  SmallVector<int64_t> domain = lwk::getDomain(user);
  llvm::SmallBitVector varies(domain.size());
  SetVector<Operation *> sources;
  sources.insert(value.getDefiningOp());
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i] || !sources[i]->getParentOfType<lwk::NestOp>())
      continue;
    // The dimensions of another reduction are not the user's.
    size_t shared = sources[i]->getBlock() == user->getBlock()
                        ? domain.size()
                        : user->getParentOfType<lwk::NestOp>().getRank();
    sources[i]->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        sources.insert(operand.getDefiningOp());
      for (NamedAttribute attr : op->getAttrs()) {
        ArrayRef<AffineExpr> expressions;
        if (auto map = dyn_cast<AffineMapAttr>(attr.getValue()))
          expressions = map.getValue().getResults();
        if (auto set = dyn_cast<IntegerSetAttr>(attr.getValue()))
          expressions = set.getValue().getConstraints();
        for (AffineExpr expression : expressions)
          for (size_t dim = 0; dim < shared; ++dim)
            varies[dim] = varies[dim] || expression.isFunctionOfDim(dim);
      }
    });
  }
  // An open extent is taken to be large. No caller needs counts above this.
  constexpr int64_t many = 1 << 16;
  int64_t reuse = 1;
  for (auto [dim, extent] : llvm::enumerate(domain))
    if (!varies[dim])
      reuse = std::min(many, reuse * (ShapedType::isDynamic(extent)
                                          ? many
                                          : std::min(extent, many)));
  return reuse;
}

namespace {
struct SelectArithmetic
    : lanewise::impl::SelectArithmeticPassBase<SelectArithmetic> {
  void runOnOperation() override {
    // The evaluator must see the polynomials that will run.
    expandTranscendentals(getOperation());

    CodegenOptions options = CodegenOptions::lookup(getOperation());
    SearchBudget budget;
    getOperation()->walk([&](lwk::NestOp nest) {
      Body body(nest, options, budget);
      for (auto rewrite :
           {foldByRanges, searchByteFunctions, searchHalfFunctions,
            sinkMonotoneOps, rewriteFloats, rewriteAverages, rewriteProducts,
            splitRescales, foldByRanges, foldChannelConstants, narrowIntegers,
            rewriteTails, foldByRanges, rewriteBlends})
        rewrite(body);
      if (!body.getChoices().empty())
        nest->setAttr(arithmeticAttrName,
                      StringAttr::get(&getContext(),
                                      llvm::join(body.getChoices(), ", ")));
    });
  }
};
} // namespace
