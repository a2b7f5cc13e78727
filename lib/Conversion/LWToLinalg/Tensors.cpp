//===- Tensors.cpp - Whole tensors of storage types -----------------------===//

#include "Tensors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::lw {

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

Value fill(Builder &builder, ArrayRef<int64_t> shape, Type elementType,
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
  SmallVector<int64_t> starts, sizes(getShape(tensor));
  for (auto [size, begin, end] : llvm::zip(sizes, padding.begin, padding.end)) {
    starts.push_back(std::max<int64_t>(-begin, 0));
    size += std::min<int64_t>(end, 0) - starts.back();
  }
  return slice(builder, tensor, starts, sizes,
               SmallVector<int64_t>(sizes.size(), 1));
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
