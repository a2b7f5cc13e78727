//===- ResultSizes.cpp - The open sizes of an op's result -----------------===//

#include "Lowerings.h"
#include "lanewise/Dialect/LW/ResultAxes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise::lw {

using Sizes = SmallVector<OpFoldResult>;

static Sizes broadcastSizes(size_t rank, ArrayRef<Sizes> operands) {
  Sizes broadcast(rank);
  for (const Sizes &operand : operands)
    for (auto [size, own] :
         llvm::zip(llvm::reverse(broadcast), llvm::reverse(operand)))
      if (!size || isa<Value>(own))
        size = own;
  return broadcast;
}

/// A list whose open sizes are those of `op`'s result, in order. Its static
/// entries may be wrong, missing or extra.
static Sizes traceSizes(Builder &builder, Operation *op, ValueRange operands) {
  auto all = llvm::map_to_vector<2>(
      llvm::make_filter_range(operands,
                              [](Value v) { return !v.getType().isIndex(); }),
      [&](Value operand) -> Sizes { return getMixedSizes(builder, operand); });
  if (std::optional<Sizes> picked =
          pickResultSizes<Sizes>(op, [&](unsigned i) { return all[i]; }))
    return *picked;
  Sizes input = all.front();
  size_t rank = getShape(op->getResult(0)).size();
  auto change = [&](unsigned axis, function_ref<Scalar(Scalar)> formula) {
    if (auto size = dyn_cast<Value>(input[axis]))
      input[axis] = formula({builder, size}).getValue();
  };
  auto slide = [&](ArrayRef<WindowAxis> windows, SizeRounding rounding) {
    for (const WindowAxis &window : windows)
      change(window.axis,
             [&](Scalar size) { return window.countOpen(size, rounding); });
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ConcatOp op) {
        unsigned axis = op.getPositiveAxis();
        Scalar total = getSize(builder, operands[0], axis);
        for (Value part : operands.drop_front())
          total = total + getSize(builder, part, axis);
        input[axis] = getAsOpFoldResult(total);
      })
      .Case([&](PadOp op) {
        for (unsigned axis : llvm::seq(rank))
          change(axis, [&](Scalar size) {
            return size + (op.getPads()[axis] + op.getPads()[rank + axis]);
          });
      })
      .Case([&](PoolOp op) { slide(op.getWindowAxes(), op.getRounding()); })
      .Case([&](ConvOp op) { slide(op.getWindowAxes(), SizeRounding::Floor); })
      .Case([&](ConvTransposeOp op) {
        for (const WindowAxis &window : op.getWindowAxes())
          change(window.axis, [&](Scalar size) { return window.spread(size); });
      })
      .Case([&](MatMulOp op) {
        input = broadcastSizes(rank, ArrayRef(all).take_front(2));
        input.end()[-2] = all[0].end()[-2];
        input.back() = all[1].end()[op.getTransposeRhs() ? -2 : -1];
      })
      .Default([&](Operation *) {
        if (op->hasTrait<Pointwise>())
          input = broadcastSizes(rank, all);
      });
  return input;
}

SmallVector<Value> getResultSizes(Builder &builder, OpResult result,
                                  ValueRange operands) {
  size_t open = getTensorType(result).getNumDynamicDims();
  if (open == 0 || result.getOwner()->hasTrait<Sized>())
    return operands.take_back(open);
  return decomposeMixedValues(traceSizes(builder, result.getOwner(), operands))
      .second;
}

Value lowerToEmpty(Builder &builder, OpResult result, ValueRange operands) {
  return tensor::EmptyOp::create(builder, getShape(result),
                                 getStorageType(result.getType()),
                                 getResultSizes(builder, result, operands));
}

} // namespace lanewise::lw
