//===- Partition.cpp - Ops that leave a function together -----------------===//

#include "Partition.h"

#include "lanewise/Codegen/EntryInfo.h"
#include "lanewise/Support/SizeValues.h"
#include "lanewise/runtime.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace lanewise;

bool lanewise::isCheapToCopy(Operation *op) {
  if (auto fill = dyn_cast<linalg::FillOp>(op))
    return fill.hasPureTensorSemantics();
  return isa<arith::ConstantOp, tensor::DimOp, tensor::EmptyOp,
             tensor::ExtractOp>(op) ||
         (isa_and_present<arith::ArithDialect>(op->getDialect()) &&
          llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>));
}

Partition::Partition(ArrayRef<Operation *> run)
    : members(llvm::from_range, run), replaced(llvm::from_range, run) {
  for (Operation *op : run)
    add(op);
  for (Operation *op : llvm::reverse(ops))
    if (llvm::none_of(op->getResults(),
                      [&](Value result) { return isUsedElsewhere(result); }))
      replaced.insert(op);
  for (Operation *op : run)
    for (Value result : op->getResults())
      if (isUsedElsewhere(result))
        outputs.push_back(result);
}

void Partition::add(Operation *op) {
  if (ops.contains(op))
    return;
  llvm::SetVector<Value> used(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (Value value : used) {
    Operation *source = value.getDefiningOp();
    if (source && (members.contains(source) || isCheapToCopy(source)))
      add(source);
    else
      inputs.insert(value);
  }
  ops.insert(op);
}

bool Partition::isUsedElsewhere(Value value) const {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    while (user && !replaced.contains(user))
      user = user->getParentOp();
    return !user;
  });
}

bool Partition::hasPlainInputs() const {
  return llvm::all_of(inputs, [](Value input) {
    return isa<RankedTensorType, IntegerType, FloatType>(input.getType()) &&
           getElementTypeOrSelf(input).isIntOrFloat();
  });
}

/// A scalar travels as a tensor of rank 0.
static RankedTensorType getPortType(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor ? tensor : RankedTensorType::get({}, value.getType());
}

void Partition::outlineInto(ModuleOp module) const {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  Location loc = members.front()->getLoc();
  SmallVector<Type> ports(llvm::map_range(inputs, getPortType));
  auto function =
      func::FuncOp::create(builder, loc, "main",
                           builder.getFunctionType(ports, ValueRange(outputs)));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  IRMapping inside;
  for (auto [input, port] : llvm::zip_equal(inputs, function.getArguments()))
    inside.map(input, input.getType() == port.getType()
                          ? Value(port)
                          : tensor::ExtractOp::create(builder, loc, port,
                                                      ValueRange()));
  for (Operation *op : ops)
    builder.clone(*op, inside);
  func::ReturnOp::create(builder, loc,
                         llvm::map_to_vector(outputs, [&](Value output) {
                           return inside.lookup(output);
                         }));
}

/// Returns what was `@main`.
static LLVM::LLVMFuncOp moveSymbols(ModuleOp from, StringRef name,
                                    SymbolTable &to) {
  auto entry = from.lookupSymbol<LLVM::LLVMFuncOp>("main");
  entry.setLinkage(LLVM::Linkage::Internal);
  auto rename = [&](StringRef old) {
    return StringAttr::get(from.getContext(), name + "_" + old);
  };
  AttrTypeReplacer references;
  references.addReplacement([&](FlatSymbolRefAttr reference) {
    return FlatSymbolRefAttr::get(rename(reference.getValue()));
  });
  references.recursivelyReplaceElementsIn(from);
  for (Operation &op : llvm::make_early_inc_range(*from.getBody())) {
    op.remove();
    SymbolTable::setSymbolName(&op, rename(SymbolTable::getSymbolName(&op)));
    SymbolTable::setSymbolVisibility(&op, SymbolTable::Visibility::Private);
    to.insert(&op);
  }
  return entry;
}

/// A function of buffers and sizes that calls `entry`. It is never inlined:
/// upstream's analyses of buffers would not see a use through a pointer.
static func::FuncOp buildAdapter(StringRef name, TypeRange types,
                                 LLVM::LLVMFuncOp entry) {
  ImplicitLocOpBuilder builder(entry.getLoc(), entry.getContext());
  auto adapter =
      func::FuncOp::create(builder, name, builder.getFunctionType(types, {}));
  adapter.setPrivate();
  adapter.setNoInline(true);
  builder.setInsertionPointToEnd(adapter.addEntryBlock());
  SmallVector<Value> arguments;
  for (Value argument : adapter.getArguments()) {
    bool isBuffer = isa<MemRefType>(argument.getType());
    if (isBuffer)
      argument =
          memref::ExtractAlignedPointerAsIndexOp::create(builder, argument);
    argument =
        arith::IndexCastOp::create(builder, builder.getI64Type(), argument);
    if (isBuffer)
      argument = LLVM::IntToPtrOp::create(
          builder, builder.getType<LLVM::LLVMPointerType>(), argument);
    arguments.push_back(argument);
  }
  LLVM::CallOp::create(builder, entry, arguments);
  func::ReturnOp::create(builder);
  return adapter;
}

static MemRefType getBufferType(Value value) {
  RankedTensorType type = getPortType(value);
  return MemRefType::get(type.getShape(), type.getElementType());
}

void Partition::replaceByCall(ModuleOp compiled, StringRef name,
                              SymbolTable &symbols) {
  EntryInfo info = getEntryInfo(compiled);
  ImplicitLocOpBuilder builder(members.front()->getLoc(), members.front());
  SmallVector<Value> operands, sizes(info.numSizes);
  for (auto [input, shape] : llvm::zip_equal(inputs, info.inputShapes)) {
    Value port = input;
    if (!isa<TensorType>(input.getType()))
      port = tensor::FromElementsOp::create(builder, getPortType(input), input);
    operands.push_back(bufferization::ToBufferOp::create(
        builder, getBufferType(input), port, /*read_only=*/true));
    for (auto [dim, extent] : llvm::enumerate(shape))
      if (!extent.sizes.empty() && !sizes[extent.sizes.front()])
        sizes[extent.sizes.front()] =
            tensor::DimOp::create(builder, input, dim);
  }
  SizeValues formulas;
  for (Value size : sizes)
    formulas.bindSymbol(size);
  auto evaluate = [&](ArrayRef<SizeProduct> terms) {
    Value sum;
    for (const SizeProduct &product : terms) {
      Value term = formulas.buildValue(builder, product.getSize());
      sum = sum ? arith::AddIOp::create(builder, sum, term) : term;
    }
    return sum;
  };

  for (auto [output, shape] : llvm::zip_equal(outputs, info.outputShapes)) {
    MemRefType type = getBufferType(output);
    SmallVector<Value> open;
    for (auto [dim, extent] : llvm::enumerate(shape))
      if (type.isDynamicDim(dim))
        open.push_back(evaluate(extent));
    operands.push_back(memref::AllocOp::create(builder, type, open));
  }
  operands.push_back(memref::AllocOp::create(
      builder, MemRefType::get({ShapedType::kDynamic}, builder.getI8Type()),
      ValueRange(evaluate(info.workspace)),
      builder.getI64IntegerAttr(LANEWISE_WORKSPACE_ALIGNMENT)));
  operands.append(sizes);

  func::FuncOp adapter = buildAdapter(name, ValueRange(operands),
                                      moveSymbols(compiled, name, symbols));
  symbols.insert(adapter);
  func::CallOp::create(builder, adapter, operands);
  for (auto [output, buffer] :
       llvm::zip(outputs, ArrayRef(operands).drop_front(inputs.size())))
    output.replaceAllUsesWith(bufferization::ToTensorOp::create(
        builder, output.getType(), buffer, /*restrict=*/true,
        /*writable=*/true));
  for (Operation *op : llvm::reverse(ops))
    if (replaced.contains(op))
      op->erase();
}
