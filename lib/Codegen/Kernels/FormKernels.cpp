//===- FormKernels.cpp - From tensor ops to nests over buffers ------------===//

#include "StructuredOps.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace lanewise {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

using Shape = SmallVector<OpFoldResult>;

class FunctionFormer {
public:
  explicit FunctionFormer(func::FuncOp function) : table(function) {}

  LogicalResult convert(Operation *op);
  void finish() { table.finish(); }

private:
  LogicalResult form(arith::ConstantOp op);
  LogicalResult form(cf::AssertOp op);
  LogicalResult form(func::ReturnOp op);
  LogicalResult form(tensor::CastOp op);
  LogicalResult form(tensor::CollapseShapeOp op);
  LogicalResult form(tensor::ConcatOp op);
  LogicalResult form(tensor::DimOp op);
  LogicalResult form(tensor::EmptyOp op);
  LogicalResult form(tensor::ExpandShapeOp op);
  LogicalResult form(tensor::ExtractSliceOp op);
  LogicalResult form(tensor::PadOp op);
  LogicalResult form(tensor::ReshapeOp op);
  LogicalResult formLinalg(linalg::LinalgOp op);

  Shape getStaticShape(Value tensor);
  /// Binds the result of `op` to its first operand under `shape`.
  void bindReshaped(Operation *op, ArrayRef<OpFoldResult> shape);
  void copy(Operation *op, const StoredTensor &from, const StoredTensor &to,
            unsigned axis = 0, int64_t offset = 0);

  TensorTable table;
};

struct FormKernelsPass : lanewise::impl::FormKernelsPassBase<FormKernelsPass> {
  void runOnOperation() override;
};

} // namespace

Shape FunctionFormer::getStaticShape(Value tensor) {
  return getAsIndexOpFoldResult(tensor.getContext(),
                                cast<ShapedType>(tensor.getType()).getShape());
}

void FunctionFormer::bindReshaped(Operation *op, ArrayRef<OpFoldResult> shape) {
  table.bind(op->getResult(0),
             table.reshape(table.lookup(op->getOperand(0)), shape));
}

void FunctionFormer::copy(Operation *op, const StoredTensor &from,
                          const StoredTensor &to, unsigned axis,
                          int64_t offset) {
  if (from.isEmpty())
    return;
  NestBuilder nest(op, from.shape);
  SmallVector<AffineExpr> target(nest.outerLoops.getResults());
  if (offset)
    target[axis] = target[axis] + offset;
  to.store(nest.builder, op->getLoc(),
           from.load(nest.builder, op->getLoc(), nest.outerLoops),
           AffineMap::get(nest.nest.getRank(), 0, target, op->getContext()));
}

LogicalResult FunctionFormer::form(arith::ConstantOp op) {
  if (!isa<TensorType>(op.getType()))
    return success();
  Shape shape = getStaticShape(op);
  if (auto splat = dyn_cast<SplatElementsAttr>(op.getValue())) {
    table.bind(op, {shape, nullptr, splat.getSplatValue<TypedAttr>()});
    return success();
  }
  auto type = cast<ShapedType>(op.getType());
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (resource ? int64_t(resource.getData().size()) !=
                     type.getNumElements() * getByteWidth(type)
               : !isa<DenseElementsAttr>(op.getValue()))
    return op.emitOpError("does not hold all of its elements");
  Value data = lwk::DataOp::create(table.getPrologue(), op.getLoc(),
                                   cast<ElementsAttr>(op.getValue()));
  table.bind(op, table.reshape({shape, data}, shape));
  return success();
}

/// Equal sizes become one, which the checked call then demands.
LogicalResult FunctionFormer::form(cf::AssertOp op) {
  auto test = op.getArg().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return op.emitOpError("may only state that two sizes are equal");
  FailureOr<OpFoldResult> lhs = table.resolve(op, test.getLhs());
  if (failed(lhs))
    return failure();
  FailureOr<OpFoldResult> rhs = table.resolve(op, test.getRhs());
  if (failed(rhs))
    return failure();
  return table.equate(op, *lhs, *rhs);
}

LogicalResult FunctionFormer::form(func::ReturnOp op) {
  OpBuilder builder(op);
  DenseSet<Value> returned;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = cast<RankedTensorType>(operand.get().getType());
    StoredTensor stored = table.lookup(operand.get());
    Value root = stored.buffer ? lwk::getRootBuffer(stored.buffer) : nullptr;
    if (!root || !root.getDefiningOp<memref::AllocOp>() ||
        !returned.insert(root).second) {
      StoredTensor own =
          table.allocate(op.getLoc(), stored.shape, type.getElementType());
      copy(op, stored, own);
      stored = own;
    }
    for (auto [size, extent] : llvm::zip(stored.shape, type.getShape()))
      size = ShapedType::isStatic(extent)
                 ? OpFoldResult(builder.getIndexAttr(extent))
                 : getValueOrCreateConstantIndexOp(table.getPrologue(),
                                                   op.getLoc(), size);
    operand.set(bufferization::ToTensorOp::create(
        builder, op.getLoc(), type,
        createView(table.getPrologue(), stored.buffer, stored.shape),
        /*restrict=*/true));
  }
  return success();
}

LogicalResult FunctionFormer::form(tensor::CastOp op) {
  Shape shape = table.lookup(op.getSource()).shape;
  for (auto [size, extent] : llvm::zip(shape, op.getType().getShape())) {
    if (ShapedType::isDynamic(extent))
      continue;
    auto joined =
        table.equate(op, size, table.getPrologue().getIndexAttr(extent));
    if (failed(joined))
      return failure();
    size = *joined;
  }
  bindReshaped(op, shape);
  return success();
}

LogicalResult FunctionFormer::form(tensor::CollapseShapeOp op) {
  Shape source = table.lookup(op.getSrc()).shape, shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(Factors(ArrayRef(source).slice(group.front(), group.size()))
                        .build(table.getPrologue(), op.getLoc()));
  bindReshaped(op, shape);
  return success();
}

LogicalResult FunctionFormer::form(tensor::ExpandShapeOp op) {
  Shape source = table.lookup(op.getSrc()).shape;
  Shape shape = getStaticShape(op);
  ArrayRef<int64_t> extents = op.getResultType().getShape();
  for (auto [size, group] : llvm::zip(source, op.getReassociationIndices())) {
    Factors rest({size});
    SmallVector<int64_t> open;
    int64_t known = 1;
    for (int64_t dim : group) {
      if (ShapedType::isDynamic(extents[dim]))
        open.push_back(dim);
      else
        known *= extents[dim];
    }
    if (open.empty()) {
      if (failed(
              table.equate(op, size, table.getPrologue().getIndexAttr(known))))
        return failure();
      continue;
    }
    if (open.size() > 1 || known == 0 || rest.constant % known)
      return op.emitOpError("splits an open dimension");
    rest.constant /= known;
    shape[open.front()] = rest.build(table.getPrologue(), op.getLoc());
  }
  bindReshaped(op, shape);
  return success();
}

LogicalResult FunctionFormer::form(tensor::ReshapeOp op) {
  if (!op.getType().hasStaticShape() ||
      !op.getSource().getType().hasStaticShape())
    return op.emitOpError("has an open dimension");
  bindReshaped(op, getStaticShape(op));
  return success();
}

LogicalResult FunctionFormer::form(tensor::ConcatOp op) {
  unsigned axis = op.getDim();
  Shape shape = table.lookup(op.getOperand(0)).shape;
  SmallVector<int64_t> offsets{0};
  for (Value input : op.getInputs()) {
    Shape own = table.lookup(input).shape;
    std::optional<int64_t> length = getConstantIntValue(own[axis]);
    if (!length)
      return op.emitOpError("joins tensors along an open dimension");
    offsets.push_back(offsets.back() + *length);
    shape[axis] = own[axis];
    for (auto [size, other] : llvm::zip(shape, own)) {
      auto joined = table.equate(op, size, other);
      if (failed(joined))
        return failure();
      size = *joined;
    }
  }
  shape[axis] = table.getPrologue().getIndexAttr(offsets.back());
  StoredTensor result =
      table.allocate(op.getLoc(), shape, op.getType().getElementType());
  for (auto [input, offset] : llvm::zip(op.getInputs(), offsets))
    copy(op, table.lookup(input), result, axis, offset);
  table.bind(op, result);
  return success();
}

LogicalResult FunctionFormer::form(tensor::DimOp op) {
  std::optional<int64_t> dim = op.getConstantIndex();
  Shape shape = table.lookup(op.getSource()).shape;
  if (!dim || *dim < 0 || *dim >= int64_t(shape.size()))
    return op.emitOpError("must name one of the tensor's dimensions");
  op.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
      table.getPrologue(), op.getLoc(), shape[*dim]));
  return success();
}

LogicalResult FunctionFormer::form(tensor::EmptyOp op) {
  Shape shape = op.getMixedSizes();
  for (OpFoldResult &size : shape) {
    FailureOr<OpFoldResult> resolved = table.resolve(op, size);
    if (failed(resolved))
      return failure();
    size = *resolved;
  }
  table.bind(op, {shape, nullptr,
                  table.getPrologue().getZeroAttr(getElementTypeOrSelf(op))});
  return success();
}

LogicalResult FunctionFormer::form(tensor::ExtractSliceOp op) {
  StoredTensor source = table.lookup(op.getSource());
  auto offsets = getConstantIntValues(op.getMixedOffsets());
  auto strides = getConstantIntValues(op.getMixedStrides());
  if (!offsets || !strides)
    return op.emitOpError("must have constant offsets and strides");
  Shape shape = op.getMixedSizes();
  for (auto [size, whole, offset, stride] :
       llvm::zip(shape, source.shape, *offsets, *strides)) {
    FailureOr<OpFoldResult> resolved = table.resolve(op, size);
    if (succeeded(resolved) && (isa<Value>(*resolved) || isa<Value>(whole))) {
      if (offset != 0 || stride != 1 || !isa<Value>(*resolved))
        return op.emitOpError("cuts an open dimension");
      resolved = table.equate(op, *resolved, whole);
    }
    if (failed(resolved))
      return failure();
    size = *resolved;
  }

  StoredTensor result =
      table.allocate(op.getLoc(), shape, op.getType().getElementType());
  if (!result.isEmpty()) {
    NestBuilder nest(op, shape);
    SmallVector<AffineExpr> indices;
    for (auto [index, offset, stride] :
         llvm::zip(nest.outerLoops.getResults(), *offsets, *strides))
      indices.push_back(index * stride + offset);
    Value element = source.load(
        nest.builder, op.getLoc(),
        AffineMap::get(nest.nest.getRank(), 0, indices, op.getContext()));
    result.store(nest.builder, op.getLoc(), element, nest.outerLoops);
  }
  llvm::SmallBitVector dropped = op.getDroppedDims();
  result.shape.clear();
  for (auto [dim, size] : llvm::enumerate(shape))
    if (!dropped[dim])
      result.shape.push_back(size);
  table.bind(op, result);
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
  for (auto [size, before, after] : llvm::zip(shape, *low, *high)) {
    if (std::optional<int64_t> extent = getConstantIntValue(size))
      size = table.getPrologue().getIndexAttr(*extent + before + after);
    else if (before || after)
      return op.emitOpError("pads an open dimension");
  }

  StoredTensor result = table.allocate(op.getLoc(), shape, fill.getType());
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

LogicalResult FunctionFormer::formLinalg(linalg::LinalgOp op) {
  TypedAttr value;
  if (auto fill = dyn_cast<linalg::FillOp>(*op);
      fill && fill.hasPureTensorSemantics() &&
      matchPattern(fill.value(), m_Constant(&value)) &&
      value.getType() == getElementTypeOrSelf(fill.output())) {
    table.bind(fill.result(),
               {table.lookup(fill.output()).shape, nullptr, value});
    return success();
  }
  return formStructuredOp(op, table);
}

static bool isStorable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return false;
  Type element = tensor.getElementType();
  return element.isF16() || element.isF32() || element.isF64() ||
         (element.isSignlessInteger() &&
          llvm::is_contained({8, 16, 32, 64}, element.getIntOrFloatBitWidth()));
}

static LogicalResult checkStorable(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isStorable(type))
      return op->emitOpError()
             << "has type " << type << ", but kernels take ranked tensors of "
             << "f16, f32, f64, i8, i16, i32 and i64";
  return success();
}

LogicalResult FunctionFormer::convert(Operation *op) {
  bool scalar = llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
  if (!scalar && failed(checkStorable(op, op->getResultTypes())))
    return failure();
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<arith::ConstantOp, cf::AssertOp, func::ReturnOp, tensor::CastOp,
            tensor::CollapseShapeOp, tensor::ConcatOp, tensor::DimOp,
            tensor::EmptyOp, tensor::ExpandShapeOp, tensor::ExtractSliceOp,
            tensor::PadOp, tensor::ReshapeOp>(
          [&](auto known) { return form(known); })
      .Case([&](linalg::LinalgOp known) { return formLinalg(known); })
      .Default([&](Operation *) -> LogicalResult {
        // A scalar is read where it is used, as a size or in a body.
        if (scalar && (OpTrait::hasElementwiseMappableTraits(op) ||
                       isa<tensor::ExtractOp>(op)))
          return success();
        return op->emitOpError("is not supported by the code generator");
      });
}

void FormKernelsPass::runOnOperation() {
  func::FuncOp function = getOperation();
  if (function.isExternal())
    return;
  if (failed(checkStorable(function, function.getArgumentTypes())) ||
      failed(checkStorable(function, function.getResultTypes())))
    return signalPassFailure();
  if (!function.getBody().hasOneBlock()) {
    function.emitOpError("has control flow, which is not supported");
    return signalPassFailure();
  }

  Block &block = function.front();
  SmallVector<Operation *> sources(llvm::make_pointer_range(block));
  FunctionFormer former(function);
  for (Operation *op : sources)
    if (failed(former.convert(op)))
      return signalPassFailure();
  former.finish();

  for (Operation *op : llvm::reverse(ArrayRef(sources).drop_back()))
    op->erase();
  for (lwk::NestOp nest : llvm::to_vector(block.getOps<lwk::NestOp>()))
    simplifyBody(nest);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}
