//===- Sizes.cpp - Sizes that are known only at run time ------------------===//

#include "lanewise/Codegen/Kernels/Sizes.h"

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace lanewise;

Factors::Factors(ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> pending(sizes);
  while (!pending.empty()) {
    OpFoldResult size = pending.pop_back_val();
    if (std::optional<int64_t> number = getConstantIntValue(size))
      constant *= *number;
    else if (auto product = cast<Value>(size).getDefiningOp<arith::MulIOp>())
      pending.append({product.getLhs(), product.getRhs()});
    else
      values.push_back(cast<Value>(size));
  }
}

bool Factors::operator==(const Factors &other) const {
  return constant == other.constant &&
         std::ranges::is_permutation(values, other.values);
}

OpFoldResult Factors::build(OpBuilder &builder, Location loc) const {
  if (values.empty() || constant == 0)
    return builder.getIndexAttr(constant);
  Value product = arith::ConstantIndexOp::create(builder, loc, constant);
  for (Value value : values)
    product = builder.createOrFold<arith::MulIOp>(loc, value, product);
  return product;
}

SmallVector<OpFoldResult> lanewise::getBufferSizes(Value buffer) {
  ValueRange dynamic;
  if (auto view = buffer.getDefiningOp<lwk::ViewOp>())
    dynamic = view.getDynamicSizes();
  else if (auto alloc = buffer.getDefiningOp<memref::AllocOp>())
    dynamic = alloc.getDynamicSizes();
  return getMixedValues(cast<MemRefType>(buffer.getType()).getShape(), dynamic,
                        buffer.getContext());
}

ValueRange lanewise::getOuterStrides(Value buffer) {
  auto view = buffer.getDefiningOp<lwk::ViewOp>();
  return view ? ValueRange(view.getStrides()) : ValueRange();
}

Value lanewise::createView(OpBuilder &builder, Value buffer,
                           ArrayRef<OpFoldResult> sizes,
                           ValueRange outerStrides) {
  auto [shape, dynamic] = decomposeMixedValues(sizes);
  Value root = lwk::getRootBuffer(buffer);
  auto type = MemRefType::get(shape, getElementTypeOrSelf(buffer));
  if (!outerStrides.empty()) {
    SmallVector<int64_t> strides = type.getStridesAndOffset().first;
    std::fill_n(strides.begin(), outerStrides.size(), ShapedType::kDynamic);
    type = MemRefType::Builder(type).setLayout(
        StridedLayoutAttr::get(type.getContext(), 0, strides));
  }
  // An argument's open extents can be read only from a view of it.
  if (type == root.getType() && dynamic.empty())
    return root;
  return lwk::ViewOp::create(builder, buffer.getLoc(), type, root, dynamic,
                             outerStrides);
}

bool lanewise::haveEqualSizes(ArrayRef<OpFoldResult> a,
                              ArrayRef<OpFoldResult> b) {
  return std::ranges::equal(a, b, [](OpFoldResult x, OpFoldResult y) {
    return Factors({x}) == Factors({y});
  });
}
