//===- TensorTable.cpp - Where a function's tensors are stored ------------===//

#include "TensorTable.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace lanewise;

template <typename T>
static SmallVector<T> dropUnitDims(ArrayRef<OpFoldResult> shape,
                                   ArrayRef<T> items) {
  SmallVector<T> kept;
  for (auto [extent, item] : llvm::zip_equal(shape, items))
    if (!isOneInteger(extent))
      kept.push_back(item);
  return kept;
}

static AffineMap dropUnitDims(ArrayRef<OpFoldResult> shape, AffineMap map) {
  return AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                        dropUnitDims(shape, map.getResults()),
                        map.getContext());
}

bool StoredTensor::isEmpty() const {
  return llvm::any_of(shape, isZeroInteger);
}

Value StoredTensor::load(OpBuilder &builder, Location loc, AffineMap indices,
                         ValueRange symbols, IntegerSetAttr guard,
                         TypedAttr fill) const {
  if (buffer && !isEmpty())
    return lwk::LoadOp::create(builder, loc, getElementTypeOrSelf(buffer),
                               buffer, symbols, dropUnitDims(shape, indices),
                               guard, guard ? fill : nullptr);
  Value value = arith::ConstantOp::create(
      builder, loc,
      splat ? splat : builder.getZeroAttr(getElementTypeOrSelf(buffer)));
  if (!guard)
    return value;
  Value inside = lwk::InsideOp::create(builder, loc, guard);
  Value outside = arith::ConstantOp::create(builder, loc, fill);
  return arith::SelectOp::create(builder, loc, inside, value, outside);
}

void StoredTensor::store(OpBuilder &builder, Location loc, Value value,
                         AffineMap indices) const {
  lwk::StoreOp::create(builder, loc, value, buffer,
                       dropUnitDims(shape, indices));
}

NestBuilder::NestBuilder(Operation *before, ArrayRef<OpFoldResult> extents)
    : NestBuilder(before, extents,
                  llvm::to_vector(llvm::seq<unsigned>(extents.size()))) {}

NestBuilder::NestBuilder(Operation *before, ArrayRef<OpFoldResult> extents,
                         ArrayRef<unsigned> parallel)
    : builder(before) {
  SmallVector<AffineExpr> indices(extents.size(),
                                  builder.getAffineConstantExpr(0));
  SmallVector<OpFoldResult> nestExtents;
  for (unsigned loop : parallel) {
    if (isOneInteger(extents[loop]))
      continue;
    indices[loop] = builder.getAffineDimExpr(nestExtents.size());
    nestExtents.push_back(extents[loop]);
  }
  unsigned rank = nestExtents.size();
  outerLoops = AffineMap::get(rank, 0, indices, builder.getContext());
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (llvm::is_contained(parallel, loop) || isOneInteger(extent))
      continue;
    indices[loop] = builder.getAffineDimExpr(rank++);
    reductionExtents.push_back(
        getConstantIntValue(extent).value_or(ShapedType::kDynamic));
  }
  innerLoops = AffineMap::get(rank, 0, indices, builder.getContext());
  nest = lwk::NestOp::create(builder, before->getLoc(), nestExtents);
  builder.setInsertionPointToStart(nest.getBody());
}

TensorTable::TensorTable(func::FuncOp function)
    : function(function), prologue(OpBuilder::atBlockBegin(&function.front())) {
  // New nests go just before the op that they replace, so the prologue needs an
  // end of its own, which is erased once unused.
  prologue.setInsertionPoint(
      arith::ConstantIndexOp::create(prologue, function.getLoc(), 0));
  for (BlockArgument argument : function.getArguments()) {
    auto type = cast<RankedTensorType>(argument.getType());
    Location loc = argument.getLoc();
    SmallVector<OpFoldResult> shape =
        tensor::getMixedSizes(prologue, loc, argument);
    for (OpFoldResult size : shape)
      if (auto value = dyn_cast<Value>(size))
        leaders[value] = value;
    Value buffer = bufferization::ToBufferOp::create(
        prologue, loc, MemRefType::get(type.getShape(), type.getElementType()),
        argument, /*read_only=*/true);
    bind(argument, reshape({shape, buffer}, shape));
  }
}

void TensorTable::bind(Value tensor, StoredTensor stored) {
  tensors[tensor] = std::move(stored);
}

StoredTensor TensorTable::allocate(Location loc, ArrayRef<OpFoldResult> shape,
                                   Type element) {
  auto [fixed, dynamic] = decomposeMixedValues(dropUnitDims(shape, shape));
  return {llvm::to_vector(shape),
          memref::AllocOp::create(prologue, loc,
                                  MemRefType::get(fixed, element), dynamic)};
}

StoredTensor TensorTable::reshape(StoredTensor stored,
                                  ArrayRef<OpFoldResult> shape) {
  stored.shape.assign(shape);
  if (stored.buffer)
    stored.buffer =
        createView(prologue, stored.buffer, dropUnitDims(shape, shape));
  return stored;
}

OpFoldResult TensorTable::getLeader(OpFoldResult size) const {
  while (auto value = dyn_cast<Value>(size)) {
    OpFoldResult leader = leaders.lookup(value);
    if (!leader || leader == size)
      break;
    size = leader;
  }
  return size;
}

OpFoldResult TensorTable::normalize(OpFoldResult size) {
  Factors factors({size});
  SmallVector<OpFoldResult> parts{prologue.getIndexAttr(factors.constant)};
  for (Value value : factors.values)
    parts.push_back(getLeader(value));
  return Factors(parts).build(prologue, function.getLoc());
}

FailureOr<OpFoldResult> TensorTable::resolve(Operation *user,
                                             OpFoldResult size) {
  if (!llvm::all_of(Factors({size}).values,
                    [&](Value value) { return leaders.contains(value); }))
    return user->emitOpError("has a size that is not a product of the inputs' "
                             "dimensions");
  return normalize(size);
}

FailureOr<OpFoldResult> TensorTable::equate(Operation *user, OpFoldResult a,
                                            OpFoldResult b) {
  a = normalize(a);
  b = normalize(b);
  if (Factors({a}) == Factors({b}))
    return a;
  auto rank = [&](OpFoldResult size) -> ptrdiff_t {
    auto value = dyn_cast<Value>(size);
    return value ? leaders.find(value) - leaders.begin() : -1;
  };
  if (rank(b) < rank(a))
    std::swap(a, b);
  if (rank(b) < 0 || rank(b) == ptrdiff_t(leaders.size()))
    return user->emitOpError("needs two sizes to be equal that may differ");
  leaders[cast<Value>(b)] = a;
  return a;
}

void TensorTable::finish() {
  DenseMap<Value, int64_t> numbers;
  for (BlockArgument argument : function.getArguments()) {
    if (cast<ShapedType>(argument.getType()).hasStaticShape())
      continue;
    SmallVector<int64_t> codes;
    for (OpFoldResult size : tensors.at(argument).shape) {
      size = getLeader(size);
      std::optional<int64_t> extent = getConstantIntValue(size);
      codes.push_back(
          extent ? *extent
                 : ~numbers.try_emplace(cast<Value>(size), numbers.size())
                        .first->second);
    }
    function.setArgAttr(argument.getArgNumber(), argumentSizesAttrName,
                        prologue.getDenseI64ArrayAttr(codes));
  }
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (Value size : llvm::make_first_range(leaders))
    if (OpFoldResult leader = getLeader(size); leader != OpFoldResult(size))
      size.replaceAllUsesWith(
          getValueOrCreateConstantIndexOp(builder, size.getLoc(), leader));

  // An allocation says which sizes have become constants, and a view keeps the
  // type that its users know.
  for (auto alloc : llvm::to_vector(function.getOps<memref::AllocOp>())) {
    if (llvm::none_of(alloc.getDynamicSizes(), [](Value size) {
          return Factors({size}).values.empty();
        }))
      continue;
    builder.setInsertionPoint(alloc);
    SmallVector<OpFoldResult> sizes = getBufferSizes(alloc);
    Value flat = memref::AllocOp::create(
        builder, alloc.getLoc(),
        ArrayRef(Factors(sizes).build(builder, alloc.getLoc())),
        alloc.getType().getElementType());
    alloc.replaceAllUsesWith(createView(builder, flat, sizes));
    alloc.erase();
  }
}
