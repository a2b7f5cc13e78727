//===- TensorTable.cpp - Where a function's tensors are stored ------------===//

#include "TensorTable.h"

#include "lanewise/Codegen/Kernels/Dependence.h"
#include "lanewise/Codegen/Kernels/Ports.h"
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
                         AffineMap indices, ValueRange symbols) const {
  lwk::StoreOp::create(builder, loc, value, buffer,
                       dropUnitDims(shape, indices), symbols);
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
    reductionExtents.push_back(extent);
  }
  innerLoops = AffineMap::get(rank, 0, indices, builder.getContext());
  nest = lwk::NestOp::create(builder, before->getLoc(), nestExtents);
  builder.setInsertionPointToStart(nest.getBody());
}

TensorTable::TensorTable(func::FuncOp function, const SizeFacts &known)
    : function(function), prologue(OpBuilder::atBlockBegin(&function.front())),
      sizes(known) {
  // This unused constant marks the end of the prologue. The function's first op
  // cannot, since nests are inserted before it.
  prologue.setInsertionPoint(
      arith::ConstantIndexOp::create(prologue, function.getLoc(), 0));
  for (BlockArgument argument : function.getArguments()) {
    auto type = cast<RankedTensorType>(argument.getType());
    Location loc = argument.getLoc();
    SmallVector<OpFoldResult> shape =
        tensor::getMixedSizes(prologue, loc, argument);
    for (OpFoldResult &size : shape)
      if (auto value = dyn_cast<Value>(size))
        size = sizes.build(prologue, sizes.bindSymbol(value));
    Value buffer = bufferization::ToBufferOp::create(
        prologue, loc, MemRefType::get(type.getShape(), type.getElementType()),
        argument, /*read_only=*/!isState(function, argument.getArgNumber()));
    bind(argument, reshape({shape, buffer}, shape));
  }
}

void TensorTable::bind(Value tensor, StoredTensor stored) {
  if (stored.buffer)
    tenants[lwk::getStorage(stored.buffer)].push_back(tensor);
  tensors[tensor] = std::move(stored);
}

bool TensorTable::dependsOnData(ArrayRef<OpFoldResult> shape) {
  return llvm::any_of(shape, [&](OpFoldResult size) {
    return sizes.dependsOnData(read(size));
  });
}

StoredTensor TensorTable::allocate(Operation *user,
                                   ArrayRef<OpFoldResult> shape, Type element) {
  auto [fixed, dynamic] = decomposeMixedValues(dropUnitDims(shape, shape));
  OpBuilder builder = user->getParentOp() == function
                          ? prologue
                          : OpBuilder::atBlockBegin(user->getBlock());
  if (dependsOnData(shape))
    builder.setInsertionPoint(user);
  return {llvm::to_vector(shape),
          memref::AllocOp::create(builder, user->getLoc(),
                                  MemRefType::get(fixed, element), dynamic)};
}

StoredTensor TensorTable::reshape(StoredTensor stored,
                                  ArrayRef<OpFoldResult> shape) {
  stored.shape.assign(shape);
  if (!stored.buffer)
    return stored;
  Operation *root = lwk::getRootBuffer(stored.buffer).getDefiningOp();
  OpBuilder builder = prologue;
  if (root->getParentOp() != function || isa<lwk::WindowOp>(root) ||
      (isa<memref::AllocOp>(root) &&
       dependsOnData(getAsOpFoldResult(root->getOperands()))))
    builder.setInsertionPointAfter(root);
  stored.buffer =
      createView(builder, stored.buffer, dropUnitDims(shape, shape));
  return stored;
}

bool TensorTable::takeOver(OpOperand &use) {
  Value buffer = lookup(use.get()).buffer;
  if (!buffer)
    return false;
  Value root = lwk::getRootBuffer(buffer);
  Operation *writer = use.getOwner();
  auto isOver = [&](OpOperand &other) {
    Operation *reader = other.getOwner();
    if (&other == &use || isa<tensor::DimOp>(reader))
      return true;
    // A nest that uses an extracted element loads it again itself, perhaps
    // after the writer.
    Operation *outer = writer->getBlock()->findAncestorOpInBlock(*reader);
    return outer && outer->isBeforeInBlock(writer) &&
           !isa<tensor::ExtractOp>(outer);
  };
  // A tensor from outside a loop is needed again in the next turn.
  return root == lwk::getStorage(buffer) && isWritable(root) &&
         llvm::all_of(tenants[root],
                      [&](Value tensor) {
                        return tensor.getParentBlock() == writer->getBlock() &&
                               llvm::all_of(tensor.getUses(), isOver);
                      }) &&
         tenants.erase(root);
}

FailureOr<OpFoldResult> TensorTable::build(Operation *user, const Size &size) {
  if (!size.isValid())
    return user->emitOpError("has a size that is too large or too intricate");
  if (!sizes.requireNonNegative(size))
    return user->emitOpError("has a size that is always negative");
  return sizes.build(prologue, size);
}

FailureOr<OpFoldResult> TensorTable::resolve(Operation *user,
                                             OpFoldResult size) {
  std::optional<Size> formula = sizes.read(size);
  if (!formula)
    return user->emitOpError(
        "has a size that does not follow from the inputs' dimensions");
  return build(user, *formula);
}

FailureOr<OpFoldResult> TensorTable::equate(Operation *user, OpFoldResult a,
                                            OpFoldResult b) {
  if (a == b)
    return a;
  Size first = read(a), second = read(b);
  if (!sizes.requireEqual(first, second))
    return user->emitOpError("needs two sizes to be equal that always differ");
  return sizes.build(prologue, std::min(first, second, Size::Order()));
}

/// Whether an op on scalars is defined for all operands.
static bool isTotal(Operation *op) {
  if (isa<arith::DivSIOp, arith::FloorDivSIOp, arith::RemSIOp>(op))
    return getConstantIntValue(op->getOperand(1)) > 0;
  // Some targets need a library for half precision.
  if (isa<arith::AddFOp, arith::CmpFOp, arith::DivFOp, arith::MulFOp,
          arith::NegFOp, arith::SubFOp>(op))
    return !op->getOperand(0).getType().isF16();
  return isa<arith::AddIOp, arith::AndIOp, arith::CmpIOp, arith::ConstantOp,
             arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
             arith::IndexCastUIOp, arith::MaxSIOp, arith::MaxUIOp,
             arith::MinSIOp, arith::MinUIOp, arith::MulIOp, arith::OrIOp,
             arith::SelectOp, arith::SubIOp, arith::TruncIOp, arith::XOrIOp>(
      op);
}

Value TensorTable::getScalar(Value scalar) {
  if (std::optional<Size> size =
          scalar.getType().isIndex() ? sizes.read(scalar) : std::nullopt)
    return sizes.buildValue(prologue, *size);
  Operation *op = scalar.getDefiningOp();
  if (!op)
    return scalar;
  if (auto known = scalars.find(scalar); known != scalars.end())
    return known->second;

  // Insert at the op, where the buffer has not been overwritten yet.
  OpBuilder builder(op);
  Value result;
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    StoredTensor stored = lookup(extract.getTensor());
    if (stored.splat)
      result = arith::ConstantOp::create(builder, op->getLoc(), stored.splat);
    else if (llvm::all_of(stored.shape, isOneInteger))
      result = lwk::ReadOp::create(builder, op->getLoc(), scalar.getType(),
                                   stored.buffer);
  } else if (isTotal(op)) {
    auto operands = llvm::map_to_vector(op->getOperands(),
                                        [&](Value v) { return getScalar(v); });
    if (!llvm::is_contained(operands, Value())) {
      Operation *copy = builder.clone(*op);
      copy->setOperands(operands);
      result = copy->getResult(0);
    }
  }
  return scalars[scalar] = result;
}

void TensorTable::finish() {
  DenseMap<unsigned, int64_t> numbers;
  for (BlockArgument argument : function.getArguments()) {
    if (cast<ShapedType>(argument.getType()).hasStaticShape())
      continue;
    SmallVector<int64_t> codes;
    for (OpFoldResult extent : tensors.at(argument).shape) {
      Size size = read(extent);
      codes.push_back(
          size.getSymbol()
              ? ~numbers.try_emplace(*size.getSymbol(), numbers.size())
                     .first->second
              : *size.getConstant());
    }
    function.setArgAttr(argument.getArgNumber(), argumentSizesAttrName,
                        prologue.getDenseI64ArrayAttr(codes));
  }
  auto names =
      llvm::map_to_vector(llvm::seq(sizes.countSymbols()), [](unsigned symbol) {
        return "dim" + std::to_string(symbol);
      });
  for (const SizeCondition &condition : sizes.listConditions())
    if (!condition.isEquality || sizes.simplify(condition.size) != 0)
      sizes.buildAssertion(prologue, condition, names);
}
