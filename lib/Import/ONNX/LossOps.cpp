//===- LossOps.cpp - ONNX's losses of a classifier ------------------------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

Tensor measureLoss(NodeBuilder &n, Tensor logarithms) {
  Tensor labels = n.input(1).cast(n.getI64Type()), zero = logarithms.scalar(0);
  if (logarithms.rank() < 2 || labels.rank() != logarithms.rank() - 1)
    return n.fail("needs scores of rank 2 or more, and labels for all axes but "
                  "the second");
  Tensor weights = n.input(2)
                       ? n.input(2).apply<lw::GatherOp>(labels, 0)
                       : logarithms.scalar(1).broadcastTo(labels.sizes());
  Tensor losses =
      (pickElements(logarithms, 1, labels.addAxis(1)).dropAxis(1) * weights)
          .apply<lw::NegOp>();
  if (n.has("ignore_index")) {
    Tensor isIgnored =
        labels.compare(lw::Predicate::Eq, n.integers({}, labels.element(),
                                                     n.getInt("ignore_index")));
    weights = isIgnored.select(zero, weights);
    losses = isIgnored.select(zero, losses);
  }
  auto sum = [](Tensor x) {
    return x.reduce(lw::ReduceKind::Sum, getAxisRange(0, x.rank())).reshape({});
  };
  StringRef reduction = n.getString("reduction", "mean");
  return reduction == "none"  ? losses
         : reduction == "sum" ? sum(losses)
                              : sum(losses) / sum(weights);
}

Tensor negativeLogLikelihood(NodeBuilder &n) {
  return measureLoss(n, n.input(0));
}

Tensor crossEntropy(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(1, x.rank());
  n.laterOutputs = {logSoftmax(x, axis)};
  return measureLoss(n, n.laterOutputs.front());
}

constexpr StringLiteral kAttributes = "ignore_index reduction=none|sum|mean";

constexpr Operator kOperators[] = {
    {"NegativeLogLikelihoodLoss", inF32<negativeLogLikelihood>, Float,
     "input target weight?", kAttributes},
    {"SoftmaxCrossEntropyLoss", allInF32<crossEntropy>, Float,
     "scores labels weights?", kAttributes},
};

} // namespace

ArrayRef<Operator> getLossOperators() { return kOperators; }

} // namespace lanewise::onnx
