//===- SizedOps.cpp - Reference ops that take sizes at run time -----------===//

#include "Evaluate.h"

#include "lanewise/Dialect/LW/Values.h"

using namespace mlir;

namespace lanewise::reference {

/// How far the last of `count` elements lies from the first.
static Exact getReach(int64_t count, int64_t stride) {
  return Exact{count - 1} * stride;
}

LogicalResult checkSizedOp(Operation *op, Operands operands,
                           const Index &shape) {
  const Index &input = operands[0]->shape;
  bool fits = true;
  if (isa<lw::DynamicReshapeOp>(op))
    fits = countElements(shape) == operands[0]->size();
  if (isa<lw::DynamicBroadcastOp>(op))
    for (auto [declared, from, to] :
         llvm::zip(llvm::reverse(lw::getShape(op->getOperand(0))),
                   llvm::reverse(input), llvm::reverse(shape)))
      fits &= declared == 1 || from == to;
  if (auto slice = dyn_cast<lw::DynamicSliceOp>(op))
    for (auto [axis, from, to] : llvm::enumerate(input, shape))
      fits &= getReach(to, std::abs(slice.getStride(axis))) < from;
  if (!fits)
    return op->emitOpError() << "cannot make shape " << lw::formatShape(shape)
                             << " of shape " << lw::formatShape(input);
  return success();
}

/// Visits each position of `part`, and that of the same element in `whole`.
static void forEachInPart(const Tensor &whole, const Tensor &part,
                          Operands starts,
                          function_ref<int64_t(unsigned)> getStride,
                          function_ref<void(int64_t, int64_t)> visit) {
  if (part.size() == 0)
    return;
  Index first;
  for (auto [axis, count] : llvm::enumerate(part.shape)) {
    auto reach = int64_t(getReach(count, getStride(axis)));
    first.push_back(
        std::clamp(starts[axis]->stored(0), std::max<int64_t>(-reach, 0),
                   whole.shape[axis] - 1 - std::max<int64_t>(reach, 0)));
  }
  forEachIndex(part.shape, [&](int64_t position, Index index) {
    for (auto [axis, coordinate] : llvm::enumerate(index))
      coordinate = first[axis] + coordinate * getStride(axis);
    visit(position, whole.positionOf(index));
  });
}

static void evaluate(lw::DynamicReshapeOp, Operands inputs, Tensor &out) {
  out.bytes = inputs[0]->bytes;
}

static void evaluate(lw::DynamicBroadcastOp, Operands inputs, Tensor &out) {
  out.bytes = inputs[0]->broadcastTo(out.shape).bytes;
}

static void evaluate(lw::DynamicSliceOp op, Operands inputs, Tensor &out) {
  forEachInPart(
      *inputs[0], out, inputs.drop_front(),
      [&](unsigned axis) { return op.getStride(axis); },
      [&](int64_t own, int64_t source) { out.copy(own, *inputs[0], source); });
}

static void evaluate(lw::DynamicUpdateOp, Operands inputs, Tensor &out) {
  out.bytes = inputs[0]->bytes;
  forEachInPart(
      out, *inputs[1], inputs.drop_front(2), [](unsigned) { return 1; },
      [&](int64_t own, int64_t target) { out.copy(target, *inputs[1], own); });
}

static void evaluate(lw::IotaOp, Operands inputs, Tensor &out) {
  fillWrapped(out, [&](int64_t i) { return Exact{inputs[0]->stored(0)} + i; });
}

bool evaluateSizedOp(Operation *op, Operands operands, Results results) {
  return dispatch<lw::DynamicReshapeOp, lw::DynamicBroadcastOp,
                  lw::DynamicSliceOp, lw::DynamicUpdateOp, lw::IotaOp>(
      op, [&](auto op) { evaluate(op, operands, results[0]); });
}

} // namespace lanewise::reference
