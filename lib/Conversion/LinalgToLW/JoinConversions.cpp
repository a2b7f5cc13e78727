//===- JoinConversions.cpp - One body for each conversion -----------------===//
//
// IREE writes a generic for each scalar op:
//
//   %wide = linalg.generic {extsi};   %steps = linalg.generic {subi}
//   %real = linalg.generic {sitofp};  %x = linalg.generic {mulf}
//
// Quantizing and dequantizing are matched inside one body, so these are joined:
//
//   %x = linalg.generic {sitofp(extsi(%in) - zero) * scale}
//
//===----------------------------------------------------------------------===//

#include "Raising.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;

namespace lanewise::from_linalg {

/// A parallel generic whose body has `count` ops besides the yield, or null.
static linalg::GenericOp matchStep(Value value, size_t count) {
  auto op = value.getDefiningOp<linalg::GenericOp>();
  return op && op->getNumResults() == 1 && op.getNumReductionLoops() == 0 &&
                 op.hasPureTensorSemantics() &&
                 op.getBlock()->getOperations().size() == count + 1
             ? op
             : nullptr;
}

/// Adds to `steps` what leads to the last of them, for as long as each has one
/// of `names`, in that order.
static void findSteps(SmallVectorImpl<linalg::GenericOp> &steps,
                      ArrayRef<StringRef> names) {
  for (Value input : steps.back().getInputs()) {
    linalg::GenericOp step = matchStep(input, 1);
    const StringRef *name =
        step ? llvm::find(names,
                          step.getBlock()->front().getName().getStringRef())
             : names.end();
    if (name != names.end()) {
      steps.push_back(step);
      return findSteps(steps, {name + 1, names.end()});
    }
  }
}

/// The ops that make a quantization or dequantization ending in `last`.
static SmallVector<linalg::GenericOp> findConversion(linalg::GenericOp last) {
  SmallVector<linalg::GenericOp> steps = {last};
  Operation &scalar = last.getBlock()->front();
  bool isConversion = false;
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(scalar)) {
    findSteps(steps, {"arith.minimumf", "arith.maximumf", "arith.minimumf",
                      "arith.addf", "math.roundeven", "arith.divf"});
    isConversion = llvm::any_of(steps, [](linalg::GenericOp step) {
      return isa<math::RoundEvenOp>(step.getBlock()->front());
    });
  } else if (isa<arith::MulFOp>(scalar)) {
    findSteps(steps,
              {"arith.sitofp", "arith.subi", "arith.extsi", "arith.extui"});
    Operation &first = steps.back().getBlock()->front();
    isConversion = first.getOperand(0).getType().isInteger(8) ||
                   first.getOperand(0).getType().isInteger(16);
  }
  if (!isConversion)
    steps.clear();
  return steps;
}

/// Fuses one of `steps`, or a broadcast, into `op`. Null if there is none.
static linalg::GenericOp joinOneInput(linalg::GenericOp op,
                                      ArrayRef<linalg::GenericOp> steps) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto source = input->get().getDefiningOp<linalg::GenericOp>();
    if (!(matchStep(input->get(), 0) || llvm::is_contained(steps, source)) ||
        !linalg::areElementwiseOpsFusable(input))
      continue;
    // The copy has no other user, so the fused op has only one result.
    IRRewriter rewriter(op);
    Operation *copy = rewriter.clone(*source);
    input->set(copy->getResult(0));
    auto fused = linalg::fuseElementwiseOps(rewriter, input);
    if (failed(fused))
      return nullptr;
    rewriter.replaceOp(op, fused->replacements.lookup(op.getResult(0)));
    rewriter.eraseOp(copy);
    return cast<linalg::GenericOp>(fused->fusedOp);
  }
  return nullptr;
}

void joinConversions(Block &block) {
  for (auto op : llvm::to_vector(block.getOps<linalg::GenericOp>())) {
    if (op->getNumResults() != 1 || !matchStep(op.getResult(0), 1))
      continue;
    SmallVector<linalg::GenericOp> steps = findConversion(op);
    while (op && !steps.empty())
      op = joinOneInput(op, ArrayRef(steps).drop_front());
  }
}

} // namespace lanewise::from_linalg
