//===- FormKernels.cpp - From tensor ops to nests over buffers ------------===//
//
// Gives each tensor a buffer, and each op that computes or copies a nest.
//
//   %y = linalg.generic ins(%x : tensor<1x8x4xf32>) { arith.negf }
//
// becomes, without the unit dimension:
//
//   %y = memref.alloc() : memref<8x4xf32>
//   lwk.nest [8, 4] { lwk.store (arith.negf (lwk.load %x)), %y }
//
// Reshapes only make views. StructuredOps.cpp converts linalg ops,
// FormPieces.cpp slices, pads and concatenations, and FormRegions.cpp control
// flow.
//
//===----------------------------------------------------------------------===//

#include "FunctionFormer.h"
#include "StructuredOps.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace lanewise {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

static SmallVector<OpFoldResult> getStaticShape(Value tensor) {
  return getAsIndexOpFoldResult(tensor.getContext(),
                                cast<ShapedType>(tensor.getType()).getShape());
}

FunctionFormer::FunctionFormer(func::FuncOp function, const SizeFacts &known)
    : function(function), body(llvm::make_pointer_range(function.front())),
      table(function, known) {}

void FunctionFormer::bindReshaped(Operation *op, Indices shape) {
  table.bind(op->getResult(0),
             table.reshape(table.lookup(op->getOperand(0)), shape));
}

FailureOr<FunctionFormer::Shape> FunctionFormer::resolveAll(Operation *op,
                                                            Indices sizes) {
  Shape shape;
  for (OpFoldResult size : sizes) {
    FailureOr<OpFoldResult> resolved = table.resolve(op, size);
    if (failed(resolved))
      return failure();
    shape.push_back(*resolved);
  }
  return shape;
}

Size FunctionFormer::countElements(Indices shape) {
  return multiplyAll(llvm::map_to_vector<4>(
      shape, [&](OpFoldResult size) { return table.read(size); }));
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

/// Computes a count, a size that depends on the data, outside of any nest. It
/// is registered at once, so that counts are numbered in program order.
LogicalResult FunctionFormer::formCount(Operation *op) {
  FailureOr<SmallVector<Value>> operands = getScalars(op, op->getOperands());
  if (failed(operands))
    return failure();
  Operation *count = OpBuilder(op).clone(*op);
  count->setOperands(*operands);
  op->replaceAllUsesWith(count);
  if (!table.getSizes().read(count->getResult(0)))
    return op->emitOpError("is no count: it must be the lesser of a size and "
                           "of an `arith.maxsi` with 0");
  return success();
}

LogicalResult FunctionFormer::form(lwk::CallOp op) {
  SmallVector<Value> inputs, outputs;
  for (Value input : op.getInputs()) {
    StoredTensor stored = table.lookup(input);
    inputs.push_back((stored.buffer ? stored : duplicate(op, stored)).buffer);
  }
  for (Value result : op.getResults()) {
    table.bind(result, table.allocate(op, getStaticShape(result),
                                      getElementTypeOrSelf(result)));
    outputs.push_back(table.lookup(result).buffer);
  }
  OpBuilder builder(op);
  lwk::CallOp::create(builder, op.getLoc(), TypeRange(), op.getFunction(),
                      op.getOptions(), op.getHandles(), inputs, outputs);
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
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    FailureOr<OpFoldResult> size = table.build(
        op, countElements(ArrayRef(source).slice(group.front(), group.size())));
    if (failed(size))
      return failure();
    shape.push_back(*size);
  }
  bindReshaped(op, shape);
  return success();
}

LogicalResult FunctionFormer::form(tensor::ExpandShapeOp op) {
  Shape source = table.lookup(op.getSrc()).shape,
        shape = op.getMixedOutputShape();
  ArrayRef<int64_t> extents = op.getResultType().getShape();
  for (auto [size, group] : llvm::zip(source, op.getReassociationIndices())) {
    ArrayRef<int64_t> own = extents.slice(group.front(), group.size());
    int64_t known =
        llvm::product_of(llvm::make_filter_range(own, ShapedType::isStatic));
    for (int64_t dim : group) {
      // A lone `?` follows from the others, however the op computes it.
      bool follows = ShapedType::isDynamic(extents[dim]) && known > 0 &&
                     llvm::count(own, ShapedType::kDynamic) == 1 &&
                     !table.getSizes().read(shape[dim]);
      FailureOr<OpFoldResult> part =
          follows ? table.build(op, floorDivide(table.read(size), known))
                  : table.resolve(op, shape[dim]);
      if (failed(part))
        return failure();
      shape[dim] = *part;
    }
    if (!table.getSizes().requireEqual(
            table.read(size),
            countElements(ArrayRef(shape).slice(group.front(), group.size()))))
      return op.emitOpError("always changes the count of elements");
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
  FailureOr<Shape> shape = resolveAll(op, op.getMixedSizes());
  if (failed(shape))
    return failure();
  table.bind(op, {*shape, nullptr,
                  table.getPrologue().getZeroAttr(getElementTypeOrSelf(op))});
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
  if (failed(
          checkStorable(op, llvm::filter_to_vector(op->getResultTypes(),
                                                   llvm::IsaPred<ShapedType>))))
    return failure();
  if (isa<arith::MinSIOp>(op) && op->hasAttr(countAttrName))
    return formCount(op);
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](cf::AssertOp) { return table.getSizes().assume(op); })
      .Case<arith::ConstantOp, func::ReturnOp, lwk::CallOp, scf::ForOp,
            scf::IfOp, scf::WhileOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::ConcatOp, tensor::DimOp, tensor::EmptyOp,
            tensor::ExpandShapeOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp, tensor::PadOp, tensor::ReshapeOp>(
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

LogicalResult FunctionFormer::convertAll(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (!isa<func::ReturnOp>(op))
      obsolete.push_back(op);
    if (failed(convert(op)))
      return failure();
  }
  return success();
}

LogicalResult FunctionFormer::run() {
  if (failed(convertAll(body)))
    return failure();
  table.finish();
  for (Operation *op : llvm::reverse(obsolete))
    op->erase();
  for (lwk::NestOp nest : getNests(function))
    simplifyBody(nest);
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op) && !op->getParentOfType<lwk::NestOp>())
      op->erase();
  });
  return success();
}

static size_t countEqualities(const SizeFacts &facts) {
  return llvm::count_if(llvm::seq(facts.countSymbols()), [&](unsigned symbol) {
    return facts.simplify(Size::symbol(symbol)) != Size::symbol(symbol);
  });
}

/// A late op may show that two open sizes are equal, or that one is constant,
/// and earlier ops could use that. So this converts copies of the function
/// until it learns nothing new.
static FailureOr<SizeFacts> findFacts(func::FuncOp function) {
  SizeFacts facts;
  if (llvm::all_of(function.getArgumentTypes(), [](Type type) {
        return cast<ShapedType>(type).hasStaticShape();
      }))
    return facts;
  while (true) {
    OwningOpRef<func::FuncOp> copy = function.clone();
    FunctionFormer trial(*copy, facts);
    if (failed(trial.run()))
      return failure();
    if (countEqualities(trial.getFacts()) == countEqualities(facts))
      return facts;
    facts = trial.getFacts();
  }
}

namespace {
struct FormKernelsPass : lanewise::impl::FormKernelsPassBase<FormKernelsPass> {
  void runOnOperation() override;
};
} // namespace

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

  FailureOr<SizeFacts> facts = findFacts(function);
  if (failed(facts) || failed(FunctionFormer(function, *facts).run()))
    signalPassFailure();
}
