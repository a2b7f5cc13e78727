//===- Sized.cpp - Lowers the ops that take sizes at run time -------------===//

#include "Lowerings.h"

#include "lanewise/Dialect/Kernel/Hints.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace lanewise::lw {

static Value lowerDynamicReshape(Builder &builder, DynamicReshapeOp op,
                                 ValueRange operands) {
  return reshape(builder, operands[0], op.getType().getShape(),
                 operands.drop_front());
}

static Value lowerDynamicBroadcast(Builder &builder, DynamicBroadcastOp op,
                                   ValueRange operands) {
  return Generic(builder, op.getType().getShape(), operands.drop_front())
      .read(operands[0])
      .map([](Point x) { return x[0]; });
}

/// Clamps `start` so that `span` elements from there fit an axis of `whole`.
static OpFoldResult keepInside(Scalar start, Scalar span, Scalar whole) {
  requireAtLeast(whole, span, "the part fits into the tensor");
  return getAsOpFoldResult(maximum(minimum(start, whole - span), 0));
}

static Value lowerDynamicSlice(Builder &builder, DynamicSliceOp op,
                               ValueRange operands) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  ValueRange open = operands.drop_front(1 + shape.size());
  SmallVector<OpFoldResult> starts, strides,
      sizes = getMixedValues(shape, open, builder);
  SmallVector<Scalar> lasts;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    int64_t stride = op.getStride(axis);
    auto given = dyn_cast<Value>(size);
    Scalar start(builder, operands[1 + axis]);
    lasts.push_back((given ? start.like(given) : start.like(shape[axis])) - 1);
    Scalar reach = lasts.back() * std::abs(stride);
    // Raise a negative start to 0 first, so that the subtraction cannot wrap.
    starts.push_back(keepInside(stride < 0 ? maximum(start, 0) - reach : start,
                                reach + 1,
                                getSize(builder, operands[0], axis)));
    strides.push_back(builder.getIndexAttr(std::abs(stride)));
  }
  Value part = lwk::markInBounds(tensor::ExtractSliceOp::create(
      builder, op.getType().clone(getStorageType(op.getType())), operands[0],
      starts, sizes, strides));
  if (llvm::all_of(llvm::seq(shape.size()),
                   [&](size_t axis) { return op.getStride(axis) > 0; }))
    return part;
  return Generic(builder, shape, open).map([&](Point x) {
    SmallVector<Scalar> indices;
    for (auto [axis, last] : llvm::enumerate(lasts)) {
      Scalar index = x.getIndex(axis);
      indices.push_back(op.getStride(axis) < 0 ? index.like(last) - index
                                               : index);
    }
    return x.extract(part, indices);
  });
}

static Value lowerDynamicUpdate(Builder &builder, DynamicUpdateOp,
                                ValueRange operands) {
  Value whole = operands[0], part = operands[1];
  if (isEmpty(part))
    return whole;
  SmallVector<OpFoldResult> starts;
  for (auto [axis, start] : llvm::enumerate(operands.drop_front(2)))
    starts.push_back(keepInside({builder, start}, getSize(builder, part, axis),
                                getSize(builder, whole, axis)));
  return lwk::markInBounds(tensor::InsertSliceOp::create(
      builder, part, whole, starts, getMixedSizes(builder, part),
      SmallVector<OpFoldResult>(starts.size(), builder.getIndexAttr(1))));
}

static Value lowerIota(Builder &builder, IotaOp op, ValueRange operands) {
  unsigned bits = getStorageBits(op.getType());
  return Generic(builder, op.getType().getShape(), operands.drop_front())
      .map([&](Point x) {
        Scalar start = x.use(operands[0]).toInteger(bits);
        return op.getType().getRank() == 0
                   ? start
                   : x.getIndex(0).toInteger(bits) + start;
      });
}

void addSizedLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDynamicReshape);
  lowerings.add(lowerDynamicBroadcast);
  lowerings.add(lowerDynamicSlice);
  lowerings.add(lowerDynamicUpdate);
  lowerings.add(lowerIota);
}

} // namespace lanewise::lw
