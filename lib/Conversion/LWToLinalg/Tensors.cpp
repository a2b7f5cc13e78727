//===- Tensors.cpp - Whole tensors of storage types -----------------------===//

#include "Tensors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::lw {

Scalar getSize(Builder &builder, Value tensor, unsigned axis) {
  if (int64_t size = getShape(tensor)[axis]; ShapedType::isStatic(size))
    return {builder, arith::ConstantIndexOp::create(builder, size)};
  return {builder, tensor::DimOp::create(builder, tensor, axis)};
}

SmallVector<OpFoldResult> getMixedSizes(Builder &builder, Value tensor) {
  return getMixedValues(getShape(tensor), getOpenSizes(builder, tensor),
                        builder);
}

SmallVector<Value> getOpenSizes(Builder &builder, Value tensor) {
  SmallVector<Value> sizes;
  for (auto [axis, size] : llvm::enumerate(getShape(tensor)))
    if (ShapedType::isDynamic(size))
      sizes.push_back(getSize(builder, tensor, axis));
  return sizes;
}

void requireAtLeast(Scalar size, Operand least, StringRef reason) {
  Value holds = size.emit<arith::CmpIOp>(
      arith::CmpIPredicate::sge, size.getValue(), size.like(least).getValue());
  if (!matchPattern(holds, m_One()))
    cf::AssertOp::create(size.getBuilder(), holds, reason);
}

void requireElements(Builder &builder, Value tensor, ArrayRef<int64_t> axes) {
  for (int64_t axis : axes)
    if (ShapedType::isDynamic(getShape(tensor)[axis]))
      requireAtLeast(getSize(builder, tensor, axis), 1,
                     "the axis is not empty");
}

TypedAttr getSplat(Value tensor) {
  SplatElementsAttr splat;
  if (!matchPattern(tensor, m_Constant(&splat)))
    return {};
  return splat.getSplatValue<TypedAttr>();
}

template <typename T>
static Value createListOf(Builder &builder, Type type, ArrayRef<T> values) {
  return arith::ConstantOp::create(
      builder, DenseElementsAttr::get(
                   RankedTensorType::get(std::ssize(values), type), values));
}

Value createList(Builder &builder, ArrayRef<int32_t> values) {
  return createListOf(builder, builder.getI32Type(), values);
}

Value createList(Builder &builder, ArrayRef<float> values) {
  return createListOf(builder, builder.getF32Type(), values);
}

Value createList(Builder &builder, ArrayRef<double> values) {
  return createListOf(builder, builder.getF64Type(), values);
}

Value fill(Builder &builder, Value tensor, Operand value) {
  Scalar scalar(builder, builder.get(getElementTypeOrSelf(tensor), value));
  return linalg::FillOp::create(builder, scalar.getValue(), tensor)
      .getResult(0);
}

Value fill(Builder &builder, ArrayRef<OpFoldResult> shape, Type elementType,
           Operand value) {
  return fill(builder, tensor::EmptyOp::create(builder, shape, elementType),
              value);
}

Value slice(Builder &builder, Value tensor, ArrayRef<int64_t> starts,
            ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  if (sizes == getShape(tensor))
    return tensor;
  MLIRContext *context = builder.getContext();
  SmallVector<OpFoldResult> mixedSizes =
      tensor::getMixedSizes(builder, builder.getLoc(), tensor);
  for (auto [mixed, size] : llvm::zip(mixedSizes, sizes))
    if (ShapedType::isStatic(size))
      mixed = builder.getIndexAttr(size);
  if (llvm::is_contained(sizes, 0))
    return tensor::EmptyOp::create(builder, mixedSizes,
                                   getElementTypeOrSelf(tensor));
  return tensor::ExtractSliceOp::create(
      builder, tensor, getAsIndexOpFoldResult(context, starts), mixedSizes,
      getAsIndexOpFoldResult(context, strides));
}

Value crop(Builder &builder, Value tensor, const Padding &padding) {
  SmallVector<OpFoldResult> starts, sizes = getMixedSizes(builder, tensor);
  bool crops = false;
  for (auto [axis, size, begin, end] :
       llvm::enumerate(sizes, padding.begin, padding.end)) {
    starts.push_back(builder.getIndexAttr(std::max<int64_t>(-begin, 0)));
    if (int64_t lost =
            std::min<int64_t>(begin, 0) + std::min<int64_t>(end, 0)) {
      size = getAsOpFoldResult(getSize(builder, tensor, axis) + lost);
      crops = true;
    }
  }
  if (!crops)
    return tensor;
  if (llvm::any_of(sizes, isZeroInteger))
    return tensor::EmptyOp::create(builder, sizes,
                                   getElementTypeOrSelf(tensor));
  return tensor::ExtractSliceOp::create(
      builder, tensor, starts, sizes,
      SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
}

Value pad(Builder &builder, Value tensor, const Padding &padding,
          Operand value) {
  tensor = crop(builder, tensor, padding);
  SmallVector<OpFoldResult> low, high;
  for (auto [begin, end] : llvm::zip(padding.begin, padding.end)) {
    low.push_back(builder.getIndexAttr(std::max<int64_t>(begin, 0)));
    high.push_back(builder.getIndexAttr(std::max<int64_t>(end, 0)));
  }
  if (areAllConstantIntValue(low, 0) && areAllConstantIntValue(high, 0))
    return tensor;
  Scalar scalar(builder, builder.get(getElementTypeOrSelf(tensor), value));
  return tensor::PadOp::create(builder, Type(), tensor, low, high,
                               scalar.getValue());
}

Value reshape(Builder &builder, Value tensor, ArrayRef<int64_t> shape) {
  RankedTensorType from = getTensorType(tensor), to = from.clone(shape);
  if (from == to)
    return tensor;
  // One op, where the axes only split or only merge, keeps loops fusable.
  std::optional<SmallVector<ReassociationIndices>> groups;
  if (std::min(from.getRank(), to.getRank()) == 1 &&
      std::max(from.getRank(), to.getRank()) > 1)
    groups = {
        llvm::to_vector<2>(llvm::seq(std::max(from.getRank(), to.getRank())))};
  else if (from.getRank() == 0 || to.getRank() == 0)
    groups.emplace();
  else
    groups = getReassociationIndicesForReshape(from, to);
  if (!groups) {
    int64_t count =
        to.hasStaticShape() ? to.getNumElements() : ShapedType::kDynamic;
    return reshape(builder, reshape(builder, tensor, count), shape);
  }
  if (to.getRank() < from.getRank())
    return tensor::CollapseShapeOp::create(builder, to, tensor, *groups);
  return tensor::ExpandShapeOp::create(builder, to, tensor, *groups);
}

Value reshape(Builder &builder, Value tensor, ArrayRef<int64_t> shape,
              ValueRange sizes) {
  RankedTensorType from = getTensorType(tensor), to = from.clone(shape);
  if (from.hasStaticShape() && to.hasStaticShape())
    return reshape(builder, tensor, shape);
  auto retype = [&](ArrayRef<int64_t> other) {
    if (getShape(tensor) != other)
      tensor = tensor::CastOp::create(builder, from.clone(other), tensor);
  };
  // Flatten, and then expand. The flat tensor is cast to be open only if the
  // result is.
  if (from.getRank() == 0)
    tensor = reshape(builder, tensor, 1);
  else if (from.getRank() > 1)
    tensor = tensor::CollapseShapeOp::create(
        builder, tensor,
        ArrayRef{llvm::to_vector<2>(llvm::seq(from.getRank()))});
  if (to.hasStaticShape()) {
    retype(to.getNumElements());
    return reshape(builder, tensor, shape);
  }
  retype(ShapedType::kDynamic);
  if (to.getRank() == 1) {
    Value isEqual =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                              getSize(builder, tensor, 0), sizes.front());
    cf::AssertOp::create(builder, isEqual,
                         "a reshape keeps the count of elements");
    return tensor;
  }
  return tensor::ExpandShapeOp::create(
      builder, to, tensor,
      ArrayRef{llvm::to_vector<2>(llvm::seq(to.getRank()))},
      getMixedValues(shape, sizes, builder));
}

Value insertUnitAxis(Builder &builder, Value tensor, unsigned axis) {
  SmallVector<int64_t> shape(getShape(tensor));
  // The new axis shares a group with the one after it, or else with the last.
  SmallVector<ReassociationIndices> groups(shape.size());
  shape.insert(shape.begin() + axis, 1);
  for (size_t i = 0; i < shape.size() && !groups.empty(); ++i)
    groups[std::min(i > axis ? i - 1 : i, groups.size() - 1)].push_back(
        static_cast<int64_t>(i));
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, builder.getLoc(), tensor);
  sizes.insert(sizes.begin() + axis, builder.getIndexAttr(1));
  return tensor::ExpandShapeOp::create(
      builder, getTensorType(tensor).clone(shape), tensor, groups, sizes);
}

Value concatenate(Builder &builder, ValueRange parts, unsigned axis) {
  SmallVector<Value> kept(parts);
  llvm::erase_if(kept, isEmpty);
  if (kept.size() == 1)
    return kept.front();
  return tensor::ConcatOp::create(builder, axis, kept);
}

} // namespace lanewise::lw
