//===- FormPieces.cpp - Nests for the ops that cut and join tensors -------===//

#include "FunctionFormer.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// `point * strides + starts`. A start that is no constant becomes a symbol.
static AffineMap place(AffineMap point, ArrayRef<OpFoldResult> starts,
                       ArrayRef<int64_t> strides,
                       SmallVectorImpl<Value> &symbols) {
  SmallVector<AffineExpr> indices(point.getResults());
  for (auto [index, stride] : llvm::zip(indices, strides))
    index = index * stride;
  for (auto [index, start] : llvm::zip(indices, starts)) {
    if (std::optional<int64_t> number = getConstantIntValue(start)) {
      index = index + *number;
      continue;
    }
    index = index + getAffineSymbolExpr(symbols.size(), point.getContext());
    symbols.push_back(cast<Value>(start));
  }
  return AffineMap::get(point.getNumDims(), symbols.size(), indices,
                        point.getContext());
}

void FunctionFormer::copy(Operation *op, const StoredTensor &from,
                          const StoredTensor &to, Indices starts,
                          ArrayRef<int64_t> strides) {
  if (from.isEmpty())
    return;
  NestBuilder nest(op, from.shape);
  SmallVector<Value> symbols;
  AffineMap target = place(nest.outerLoops, starts, strides, symbols);
  to.store(nest.builder, op->getLoc(),
           from.load(nest.builder, op->getLoc(), nest.outerLoops), target,
           symbols);
}

StoredTensor FunctionFormer::duplicate(Operation *op,
                                       const StoredTensor &from) {
  StoredTensor own = table.allocate(
      op, from.shape,
      from.buffer ? getElementTypeOrSelf(from.buffer) : from.splat.getType());
  copy(op, from, own);
  return own;
}

LogicalResult FunctionFormer::form(tensor::ConcatOp op) {
  unsigned axis = op.getDim();
  Shape shape = table.lookup(op.getOperand(0)).shape;
  Shape offsets{table.getPrologue().getIndexAttr(0)};
  for (Value input : op.getInputs()) {
    Shape own = table.lookup(input).shape;
    FailureOr<OpFoldResult> end =
        table.build(op, table.read(offsets.back()) + table.read(own[axis]));
    if (failed(end))
      return failure();
    offsets.push_back(*end);
    shape[axis] = own[axis];
    for (auto [size, other] : llvm::zip(shape, own)) {
      auto joined = table.equate(op, size, other);
      if (failed(joined))
        return failure();
      size = *joined;
    }
  }
  shape[axis] = offsets.back();
  StoredTensor result =
      table.allocate(op, shape, op.getType().getElementType());
  Shape starts(shape.size(), offsets.front());
  for (auto [input, offset] : llvm::zip(op.getInputs(), offsets)) {
    starts[axis] = offset;
    copy(op, table.lookup(input), result, starts);
  }
  table.bind(op, result);
  return success();
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// Resolves a slice of `whole`. Where a start is a formula of the sizes, it
/// becomes a condition of the model that the slice lies inside its tensor.
FailureOr<FunctionFormer::Slice>
FunctionFormer::locate(OffsetSizeAndStrideOpInterface op, Indices whole) {
  FailureOr<Shape> shape = resolveAll(op, op.getMixedSizes());
  if (failed(shape))
    return failure();
  auto strides = getConstantIntValues(op.getMixedStrides());
  if (!strides)
    return op->emitOpError("must have constant strides");
  Shape starts = op.getMixedOffsets();
  SizeValues &sizes = table.getSizes();
  for (auto [start, count, extent, stride] :
       llvm::zip(starts, *shape, whole, *strides)) {
    std::optional<Size> first = sizes.read(start);
    if (!first) {
      start = table.getScalar(cast<Value>(start));
      if (!start)
        return op->emitOpError(
            "has an offset that cannot be computed ahead of a kernel");
      continue;
    }
    if (isa<Attribute>(start) && isa<Attribute>(count) &&
        isa<Attribute>(extent))
      continue;
    // Where an empty slice starts does not matter.
    SizeFacts filled = sizes;
    if (!filled.supposeNonNegative(table.read(count) - 1)) {
      start = table.getPrologue().getIndexAttr(0);
      continue;
    }
    Size last = *first + (table.read(count) - 1) * stride;
    for (const Size &index : {*first, last})
      for (const Size &room : {index, table.read(extent) - 1 - index})
        if (!filled.provesNonNegative(room) &&
            !sizes.requireNonNegative(room * minimum(table.read(count), 1)))
          return op->emitOpError("always reaches outside its tensor");
    start = sizes.build(table.getPrologue(), filled.simplify(*first));
  }
  return Slice{starts, *shape};
}

/// A slice of whole rows with a run-time start needs no copy: returns an
/// `lwk.window` onto the source. Null for any other slice.
Value FunctionFormer::findWindow(Operation *op, const StoredTensor &source,
                                 Indices starts, Indices shape) {
  auto whole = getConstantIntValues(source.shape),
       part = getConstantIntValues(shape);
  if (!source.buffer || !whole || !part || getConstantIntValues(starts))
    return nullptr;
  size_t axis = llvm::find_if(*whole, [](int64_t size) { return size != 1; }) -
                whole->begin();
  ArrayRef<int64_t> row =
      ArrayRef(*whole).drop_front(std::min(axis + 1, whole->size()));
  if (axis == whole->size() || row != ArrayRef(*part).take_back(row.size()))
    return nullptr;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value origin = builder.createOrFold<arith::MulIOp>(
      getValueOrCreateConstantIndexOp(builder, op->getLoc(), starts[axis]),
      arith::ConstantIndexOp::create(builder, -llvm::product_of(row)));
  llvm::erase(*part, 1);
  return lwk::WindowOp::create(
      builder, MemRefType::get(*part, getElementTypeOrSelf(source.buffer)),
      source.buffer, origin);
}

LogicalResult FunctionFormer::form(tensor::ExtractSliceOp op) {
  StoredTensor source = table.lookup(op.getSource());
  FailureOr<Slice> slice = locate(op, source.shape);
  if (failed(slice))
    return failure();
  const auto &[starts, shape] = *slice;

  StoredTensor result{shape};
  if (op.hasUnitStride() && !result.isEmpty())
    result.buffer = findWindow(op, source, starts, shape);
  if (!result.buffer) {
    result = table.allocate(op, shape, op.getType().getElementType());
    if (!result.isEmpty()) {
      NestBuilder nest(op, shape);
      SmallVector<Value> symbols;
      AffineMap indices =
          place(nest.outerLoops, starts,
                *getConstantIntValues(op.getMixedStrides()), symbols);
      result.store(nest.builder, op.getLoc(),
                   source.load(nest.builder, op.getLoc(), indices, symbols),
                   nest.outerLoops);
    }
  }
  llvm::SmallBitVector dropped = op.getDroppedDims();
  result.shape.clear();
  for (auto [dim, size] : llvm::enumerate(shape))
    if (!dropped[dim])
      result.shape.push_back(size);
  table.bind(op, result);
  return success();
}

LogicalResult FunctionFormer::form(tensor::InsertSliceOp op) {
  StoredTensor whole = table.lookup(op.getDest());
  FailureOr<Slice> slice = locate(op, whole.shape);
  if (failed(slice))
    return failure();
  const auto &[starts, shape] = *slice;
  StoredTensor part = table.lookup(op.getSource());
  if (!table.getSizes().requireEqual(countElements(part.shape),
                                     countElements(shape)))
    return op.emitOpError("needs two sizes to be equal that always differ");
  part = table.reshape(part, shape);
  if (whole.splat && op.hasUnitStride() &&
      llvm::all_of(starts, [&](OpFoldResult start) {
        return table.getSizes().read(start).has_value();
      }))
    return surround(op, part, starts, whole.shape, whole.splat);
  if (!table.takeOver(op.getDestMutable()))
    whole = duplicate(op, whole);
  copy(op, part, whole, starts, *getConstantIntValues(op.getMixedStrides()));
  table.bind(op, whole);
  return success();
}

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

/// The borders are filled before the part is copied. Fusion can then make the
/// part's producer write straight into the result.
LogicalResult FunctionFormer::surround(Operation *op, const StoredTensor &part,
                                       Indices starts, Indices shape,
                                       TypedAttr fill) {
  StoredTensor result = table.allocate(op, shape, fill.getType());
  table.bind(op->getResult(0), result);
  if (result.isEmpty())
    return success();
  SizeValues &sizes = table.getSizes();
  Shape border(shape),
      corner(shape.size(), table.getPrologue().getIndexAttr(0));
  for (auto [axis, start] : llvm::enumerate(starts)) {
    // The start of an empty part may lie anywhere.
    Size extent = table.read(shape[axis]), count = table.read(part.shape[axis]);
    Size begin =
        sizes.simplify(maximum(minimum(table.read(start), extent - count), 0));
    for (const auto &[first, end] :
         {std::pair(Size(0), begin), std::pair(begin + count, extent)}) {
      FailureOr<OpFoldResult> length = table.build(op, end - first);
      if (failed(length))
        return failure();
      border[axis] = *length;
      corner[axis] = sizes.build(table.getPrologue(), first);
      copy(op, {border, nullptr, fill}, result, corner);
    }
    border[axis] = part.shape[axis];
    corner[axis] = sizes.build(table.getPrologue(), begin);
  }
  copy(op, part, result, corner);
  return success();
}

LogicalResult FunctionFormer::form(tensor::PadOp op) {
  StoredTensor source = table.lookup(op.getSource());
  auto low = getConstantIntValues(op.getMixedLowPad());
  auto high = getConstantIntValues(op.getMixedHighPad());
  TypedAttr fill;
  if (!low || !high || !op.getConstantPaddingValue() ||
      !matchPattern(op.getConstantPaddingValue(), m_Constant(&fill)))
    return op.emitOpError("must have constant amounts and a constant value");
  Shape shape = source.shape;
  bool padsOpenAxis = false;
  for (auto [size, before, after] : llvm::zip(shape, *low, *high)) {
    padsOpenAxis |= isa<Value>(size) && (before || after);
    FailureOr<OpFoldResult> padded =
        table.build(op, table.read(size) + before + after);
    if (failed(padded))
      return failure();
    size = *padded;
  }
  // A guard compares with constants only.
  if (padsOpenAxis)
    return surround(op, source, op.getMixedLowPad(), shape, fill);

  StoredTensor result = table.allocate(op, shape, fill.getType());
  table.bind(op, result);
  if (result.isEmpty())
    return success();
  NestBuilder nest(op, shape);
  SmallVector<AffineExpr> indices, guard;
  for (auto [index, before, size] :
       llvm::zip(nest.outerLoops.getResults(), *low, source.shape)) {
    indices.push_back(index - before);
    if (std::optional<int64_t> extent = getConstantIntValue(size))
      guard.append({indices.back(), *extent - 1 - indices.back()});
  }
  unsigned rank = nest.nest.getRank();
  Value element = source.load(nest.builder, op.getLoc(),
                              AffineMap::get(rank, 0, indices, op.getContext()),
                              {}, makeGuard(guard, rank), fill);
  result.store(nest.builder, op.getLoc(), element, nest.outerLoops);
  return success();
}
