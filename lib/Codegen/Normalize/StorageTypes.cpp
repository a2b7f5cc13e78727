//===- StorageTypes.cpp - Tensors of signless storage integers ------------===//

#include "StorageTypes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

/// A boolean is a byte in a tensor, but stays `i1` as a scalar.
static Type toStorage(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.clone(tensor.getElementType().isInteger(1)
                            ? IntegerType::get(type.getContext(), 8)
                            : toStorage(tensor.getElementType()));
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    type = quantized.getStorageType();
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

static bool changes(Type type) { return toStorage(type) != type; }

static bool changesAnyType(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), changes) ||
         llvm::any_of(op->getResultTypes(), changes);
}

static bool holdsBooleans(Value value) {
  return isa<TensorType>(value.getType()) &&
         getElementTypeOrSelf(value).isInteger(1);
}

static bool isStorageCast(Operation *op) {
  return isa<UnrealizedConversionCastOp, quant::StorageCastOp,
             tensor::BitcastOp>(op) &&
         op->getNumOperands() == 1 && op->getNumResults() == 1 &&
         holdsBooleans(op->getOperand(0)) == holdsBooleans(op->getResult(0)) &&
         toStorage(op->getOperand(0).getType()) ==
             toStorage(op->getResult(0).getType());
}

/// Makes a boolean that was read from a tensor a byte.
static void readAsByte(Value bit) {
  OpBuilder builder(bit.getContext());
  builder.setInsertionPointAfterValue(bit);
  bit.setType(builder.getI8Type());
  if (bit.use_empty())
    return;
  Value zero = arith::ConstantIntOp::create(builder, bit.getLoc(), 0, 8);
  auto test = arith::CmpIOp::create(builder, bit.getLoc(),
                                    arith::CmpIPredicate::ne, bit, zero);
  bit.replaceAllUsesExcept(test, test);
}

static void writeAsByte(OpOperand &bit) {
  OpBuilder builder(bit.getOwner());
  bit.set(builder.createOrFold<arith::ExtUIOp>(bit.getOwner()->getLoc(),
                                               builder.getI8Type(), bit.get()));
}

static void convertBooleans(linalg::LinalgOp op) {
  if (llvm::none_of(op->getOperands(), holdsBooleans))
    return;
  // A named op's body follows from its types, and cannot be changed.
  IRRewriter rewriter(op);
  if (auto generic = linalg::generalizeNamedOp(rewriter, op);
      succeeded(generic))
    op = *generic;
  Operation *yield = op.getBlock()->getTerminator();
  for (auto [init, yielded] :
       llvm::zip(op.getDpsInits(), yield->getOpOperands()))
    if (holdsBooleans(init))
      writeAsByte(yielded);
  for (auto [operand, element] :
       llvm::zip(op->getOperands(), op.getBlock()->getArguments()))
    if (holdsBooleans(operand))
      readAsByte(element);
}

static void convertConstant(arith::ConstantOp op) {
  auto type = cast<ShapedType>(toStorage(op.getType()));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    op.setValueAttr(
        DenseResourceElementsAttr::get(type, resource.getRawHandle()));
  else
    op.setValueAttr(cast<DenseElementsAttr>(op.getValue())
                        .mapValues(type.getElementType(), [&](const APInt &x) {
                          return x.zext(type.getElementTypeBitWidth());
                        }));
}

static bool canRetype(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseIntElementsAttr, DenseResourceElementsAttr>(
        constant.getValue());
  return isStorageCast(op) ||
         isa<arith::SelectOp, func::ReturnOp, linalg::LinalgOp, linalg::YieldOp,
             scf::ConditionOp, scf::ForOp, scf::IfOp, scf::WhileOp,
             scf::YieldOp, tensor::CastOp, tensor::CollapseShapeOp,
             tensor::ConcatOp, tensor::DimOp, tensor::EmptyOp,
             tensor::ExpandShapeOp, tensor::ExtractOp, tensor::ExtractSliceOp,
             tensor::InsertSliceOp, tensor::PadOp, tensor::ReshapeOp,
             tensor::YieldOp>(op);
}

LogicalResult lanewise::useStorageTypes(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (changesAnyType(op))
      ops.push_back(op);
  });
  if (auto *other = llvm::find_if_not(ops, canRetype); other != ops.end())
    return (*other)->emitOpError("is not supported by the code generator");

  for (Operation *op : ops) {
    if (isStorageCast(op)) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      convertConstant(constant);
    } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      convertBooleans(structured);
    } else if (isa<tensor::ExtractOp>(op) && holdsBooleans(op->getOperand(0))) {
      readAsByte(op->getResult(0));
    } else if (isa<tensor::PadOp>(op) && holdsBooleans(op->getOperand(0))) {
      writeAsByte(op->getRegion(0).front().back().getOpOperand(0));
    }
  }

  function.walk([](Block *block) {
    for (Value argument : block->getArguments())
      argument.setType(toStorage(argument.getType()));
    for (Operation &op : *block)
      for (Value result : op.getResults())
        result.setType(toStorage(result.getType()));
  });
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      llvm::map_to_vector(function.getResultTypes(), toStorage)));
  return success();
}
