//===- Sizes.cpp - Sizes that are known only at run time ------------------===//

#include "lanewise/Codegen/Kernels/Sizes.h"

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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

static int64_t guessDimension(tensor::DimOp dim) {
  constexpr int64_t imageRank = 4, imageSide = 250;
  ArrayRef<int64_t> shape = dim.getSource().getType().getShape();
  bool hasBatch = shape.size() >= imageRank;
  // Assume that the smaller an item is, the more of them a batch has.
  if (hasBatch && dim.getConstantIndex() == 0)
    return ShapedType::isDynamicShape(shape.drop_front())
               ? 1
               : llvm::divideCeilSigned(
                     openExtentGuess,
                     std::max<int64_t>(llvm::product_of(shape.drop_front()),
                                       1));
  return llvm::count(shape.drop_front(hasBatch ? 1 : 0), ShapedType::kDynamic) >
                 1
             ? imageSide
             : openExtentGuess;
}

/// The largest size that all open axes of a tensor can have at once.
static int64_t findLargestGuess(ArrayRef<int64_t> shape) {
  double room = lw::kMaxElements;
  for (int64_t size : shape)
    room /= double(std::max<int64_t>(size, 1));
  auto openAxes = double(llvm::count(shape, ShapedType::kDynamic));
  return std::max<int64_t>(
      std::llround(std::pow(room, 1 / std::max(openAxes, 1.0))), 1);
}

UsualSizes::UsualSizes(func::FuncOp function,
                       ArrayRef<RankedTensorType> inputs) {
  for (auto dim : function.getOps<tensor::DimOp>()) {
    sizes.bindSymbol(dim);
    unsigned input = cast<BlockArgument>(dim.getSource()).getArgNumber();
    symbols.push_back(
        inputs.empty()
            ? std::min(guessDimension(dim),
                       findLargestGuess(dim.getSource().getType().getShape()))
            : inputs[input].getDimSize(*dim.getConstantIndex()));
  }
  // `lw-form-kernels` has checked these assertions already.
  ScopedDiagnosticHandler quiet(function.getContext(), [](Diagnostic &) {});
  for (auto assertion : function.getOps<cf::AssertOp>())
    (void)sizes.assume(assertion);
  for (auto [symbol, size] : llvm::enumerate(symbols)) {
    Interval range = sizes.getRange(symbol);
    size = std::clamp(size, range.low, range.high);
  }
}

int64_t UsualSizes::get(OpFoldResult size) {
  // A count, such as of the boxes above a threshold, is usually far below its
  // bound.
  constexpr int64_t usualCount = 100;
  std::optional<Size> formula = sizes.read(size);
  if (formula && sizes.dependsOnData(*formula))
    formula = minimum(sizes.getMost(*formula), usualCount);
  return std::max<int64_t>(
      formula ? formula->evaluate(symbols).value_or(openExtentGuess)
              : openExtentGuess,
      1);
}

std::optional<int64_t> lanewise::findUsualSize(OpFoldResult size) {
  auto argument = dyn_cast_or_null<BlockArgument>(dyn_cast<Value>(size));
  if (!argument)
    return getConstantIntValue(size);
  auto kernel = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  auto usual = kernel ? kernel.getArgAttrOfType<IntegerAttr>(
                            argument.getArgNumber(), usualSizeAttrName)
                      : nullptr;
  return usual ? std::optional(usual.getInt()) : std::nullopt;
}

SmallVector<int64_t> lanewise::guessSizes(ArrayRef<OpFoldResult> sizes) {
  return llvm::map_to_vector(sizes, [](OpFoldResult size) {
    return findUsualSize(size).value_or(openExtentGuess);
  });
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
