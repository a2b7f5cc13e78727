//===- LowerABI.cpp - The entry's C signature, and buffers as pointers ----===//

#include "lanewise/Codegen/EntryInfo.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Ports.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace lanewise {
#define GEN_PASS_DEF_LOWERABIPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

class ABILowering {
public:
  explicit ABILowering(ModuleOp module)
      : module(module), builder(module.getContext()),
        pointerType(LLVM::LLVMPointerType::get(module.getContext())) {}

  void lowerEntry(func::FuncOp entry);
  void lowerKernel(func::FuncOp kernel);
  void lowerDeclaration(func::FuncOp function);

private:
  SizeProduct describe(const Factors &factors) const;
  SmallVector<SizeProduct> describeShape(ArrayRef<OpFoldResult> shape) const;
  void placeIntermediates(func::FuncOp entry, Value workspace);
  Value advance(Value pointer, OpFoldResult bytes);
  Value getAddress(lwk::DataOp data);
  Value getPointer(Value buffer);
  void addStrides(func::FuncOp entry);
  void replaceBuffers(func::FuncOp function);

  ModuleOp module;
  OpBuilder builder;
  Type pointerType;
  EntryInfo info;
  unsigned firstSizeArgument = 0;
  /// The pointer to each root buffer.
  DenseMap<Value, Value> pointers;
  DenseMap<Attribute, LLVM::GlobalOp> globals;
};

struct LowerABIPass : lanewise::impl::LowerABIPassBase<LowerABIPass> {
  void runOnOperation() override;
};

} // namespace

static constexpr unsigned constantAlignment = 16;

Value ABILowering::advance(Value pointer, OpFoldResult bytes) {
  Location loc = pointer.getLoc();
  Value offset = builder.createOrFold<arith::IndexCastOp>(
      loc, builder.getI64Type(),
      getValueOrCreateConstantIndexOp(builder, loc, bytes));
  return builder.createOrFold<LLVM::GEPOp>(
      loc, pointerType, builder.getI8Type(), pointer, ValueRange(offset));
}

Value ABILowering::getAddress(lwk::DataOp data) {
  LLVM::GlobalOp &global = globals[data.getValue()];
  if (!global) {
    MemRefType type = data.getType();
    auto flatType =
        RankedTensorType::get(type.getNumElements(), type.getElementType());
    Attribute flat;
    if (auto dense = dyn_cast<DenseElementsAttr>(data.getValue()))
      flat = dense.reshape(flatType);
    else
      flat = DenseResourceElementsAttr::get(
          flatType,
          cast<DenseResourceElementsAttr>(data.getValue()).getRawHandle());
    auto atEnd = OpBuilder::atBlockEnd(module.getBody());
    global = LLVM::GlobalOp::create(
        atEnd, data.getLoc(),
        LLVM::LLVMArrayType::get(type.getElementType(), type.getNumElements()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "data_" + std::to_string(globals.size() - 1), flat, constantAlignment);
  }
  return LLVM::AddressOfOp::create(builder, data.getLoc(), global);
}

/// An address is computed where it is used, not kept across other calls.
Value ABILowering::getPointer(Value buffer) {
  Value root = lwk::getRootBuffer(buffer);
  if (auto data = root.getDefiningOp<lwk::DataOp>())
    return getAddress(data);
  if (auto part = root.getDefiningOp<lwk::PartOp>())
    return advance(getPointer(part.getSource()),
                   builder.getIndexAttr(int64_t(part.getOffset()) *
                                        getByteWidth(part.getType())));
  if (auto window = root.getDefiningOp<lwk::WindowOp>())
    return advance(
        getPointer(window.getSource()),
        builder.createOrFold<arith::MulIOp>(
            root.getLoc(), window.getOrigin(),
            arith::ConstantIndexOp::create(builder, root.getLoc(),
                                           -getByteWidth(root.getType()))));
  if (auto alloc = root.getDefiningOp<memref::AllocOp>())
    if (Attribute offset = alloc->getAttr(workspaceOffsetAttrName))
      return advance(pointers.at(root), offset);
  return pointers.at(root);
}

void ABILowering::replaceBuffers(func::FuncOp function) {
  SmallVector<Operation *> obsolete;
  function.walk([&](Operation *op) {
    builder.setInsertionPoint(op);
    if (isa<func::CallOp>(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (isa<MemRefType>(operand.get().getType()))
          operand.set(getPointer(operand.get()));
    } else if (auto address = dyn_cast<lwk::AddressOp>(op)) {
      address.replaceAllUsesWith(getPointer(address.getBuffer()));
      obsolete.push_back(op);
    } else if (llvm::any_of(op->getResultTypes(),
                            llvm::IsaPred<MemRefType, TensorType>)) {
      obsolete.push_back(op);
    }
  });
  for (Operation *op : llvm::reverse(obsolete))
    op->erase();
}

void ABILowering::lowerKernel(func::FuncOp kernel) {
  SmallVector<BlockArgument> buffers;
  for (BlockArgument argument : kernel.getArguments()) {
    if (isa<MemRefType>(argument.getType())) {
      pointers[argument] = argument;
      buffers.push_back(argument);
    }
  }
  replaceBuffers(kernel);
  for (BlockArgument argument : buffers) {
    argument.setType(pointerType);
    kernel.removeArgAttr(argument.getArgNumber(), workingSetAttrName);
    if (!kernel->hasAttr(inPlaceAttrName))
      kernel.setArgAttr(argument.getArgNumber(),
                        LLVM::LLVMDialect::getNoAliasAttrName(),
                        builder.getUnitAttr());
  }
  kernel.setType(
      builder.getFunctionType(kernel.front().getArgumentTypes(), {}));
  // The back end's scheduler looks for this.
  if (kernel->removeAttr(unorderedStoresAttrName))
    kernel->setAttr("passthrough",
                    builder.getStrArrayAttr({"lanewise-unordered-stores"}));
  kernel->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(builder.getContext(), LLVM::Linkage::Internal));
}

/// A function from elsewhere takes a pointer for each buffer, as a kernel does.
void ABILowering::lowerDeclaration(func::FuncOp function) {
  auto types = llvm::map_to_vector(function.getArgumentTypes(), [&](Type type) {
    return isa<MemRefType>(type) ? pointerType : type;
  });
  function.setType(builder.getFunctionType(types, function.getResultTypes()));
}

SizeProduct ABILowering::describe(const Factors &factors) const {
  SizeProduct product{factors.constant, {}};
  for (Value size : factors.values)
    product.sizes.push_back(cast<BlockArgument>(size).getArgNumber() -
                            firstSizeArgument);
  return product;
}

SmallVector<SizeProduct>
ABILowering::describeShape(ArrayRef<OpFoldResult> shape) const {
  SmallVector<SizeProduct> products;
  for (OpFoldResult size : shape)
    products.push_back(describe(Factors({size})));
  return products;
}

/// Buffers of open size follow those with an offset. The widest elements come
/// first, which keeps each aligned without padding.
void ABILowering::placeIntermediates(func::FuncOp entry, Value workspace) {
  int64_t fixedBytes = 0;
  SmallVector<memref::AllocOp> unplaced;
  entry.walk([&](memref::AllocOp alloc) {
    if (pointers.contains(alloc) || alloc->use_empty())
      return;
    auto offset = alloc->getAttrOfType<IntegerAttr>(workspaceOffsetAttrName);
    if (!offset) {
      unplaced.push_back(alloc);
      return;
    }
    pointers[alloc] = workspace;
    fixedBytes = std::max(fixedBytes,
                          offset.getInt() + alloc.getType().getNumElements() *
                                                getByteWidth(alloc.getType()));
  });
  if (!unplaced.empty())
    fixedBytes =
        int64_t(llvm::alignTo(fixedBytes, LANEWISE_WORKSPACE_ALIGNMENT));
  info.workspace.push_back({fixedBytes, {}});

  builder.setInsertionPointToStart(&entry.front());
  Value next = advance(workspace, builder.getIndexAttr(fixedBytes));
  for (int64_t width : {8, 4, 2, 1}) {
    for (memref::AllocOp alloc : unplaced) {
      if (getByteWidth(alloc.getType()) != width)
        continue;
      Factors bytes(getBufferSizes(alloc));
      bytes.constant *= width;
      info.workspace.push_back(describe(bytes));
      pointers[alloc] = next;
      next = advance(next, bytes.build(builder, alloc.getLoc()));
    }
  }
}

/// Appends an argument for each stride that the caller chooses.
void ABILowering::addStrides(func::FuncOp entry) {
  SmallVector<unsigned> firstArguments;
  for (unsigned i = 0; i < entry.getNumArguments() + entry.getNumResults();
       ++i) {
    firstArguments.push_back(entry.front().getNumArguments());
    info.stridedAxes.push_back(getStridedAxes(entry, i));
    for (int64_t axis = 0; axis < info.stridedAxes.back(); ++axis)
      entry.front().addArgument(builder.getIndexType(), entry.getLoc());
  }
  entry.walk([&](lwk::StrideOp stride) {
    stride.replaceAllUsesWith(entry.front().getArgument(
        firstArguments[stride.getTensor()] + stride.getAxis()));
    stride.erase();
  });
}

void ABILowering::lowerEntry(func::FuncOp entry) {
  Block &block = entry.front();
  Location loc = entry.getLoc();
  unsigned numInputs = entry.getNumArguments();
  unsigned numBuffers = numInputs + entry.getNumResults() + 1;
  for (unsigned i = 0; i < numBuffers; ++i)
    block.addArgument(pointerType, loc);
  firstSizeArgument = block.getNumArguments();

  SmallVector<Value> openSizes;
  for (unsigned i = 0; i < numInputs; ++i) {
    BlockArgument input = block.getArgument(i);
    SmallVector<OpFoldResult> sizes =
        *getArgumentShape(input, openSizes, [&](int64_t) {
          return block.addArgument(builder.getIndexType(), loc);
        });
    info.inputShapes.push_back(describeShape(sizes));
    for (Operation *user : llvm::make_early_inc_range(input.getUsers())) {
      if (auto dim = dyn_cast<tensor::DimOp>(user)) {
        builder.setInsertionPoint(dim);
        dim.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
            builder, loc, sizes[*dim.getConstantIndex()]));
        dim.erase();
      } else {
        pointers[user->getResult(0)] = block.getArgument(numInputs + i);
      }
    }
  }
  info.numSizes = openSizes.size();

  Operation *exit = block.getTerminator();
  for (auto [i, result] : llvm::enumerate(exit->getOperands())) {
    Value buffer =
        result.getDefiningOp<bufferization::ToTensorOp>().getBuffer();
    pointers[lwk::getRootBuffer(buffer)] = block.getArgument(2 * numInputs + i);
    info.outputShapes.push_back(describeShape(getBufferSizes(buffer)));
    auto inputs =
        entry.getResultAttrOfType<DenseI64ArrayAttr>(i, mayAliasAttrName);
    info.aliases.emplace_back(inputs ? inputs.asArrayRef()
                                     : ArrayRef<int64_t>());
  }
  addStrides(entry);
  exit->setOperands({});
  placeIntermediates(entry, block.getArgument(firstSizeArgument - 1));
  replaceBuffers(entry);
  block.eraseArguments(0, numInputs);
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  entry.setType(builder.getFunctionType(block.getArgumentTypes(), {}));
  info.attachTo(module);
}

/// Whether `entry` is as the earlier passes leave it: calls on buffers.
static bool isOutlined(func::FuncOp entry) {
  WalkResult strides = entry.walk([&](lwk::StrideOp stride) -> WalkResult {
    return success(
        stride.getTensor() < entry.getNumArguments() + entry.getNumResults() &&
        stride.getAxis() < getStridedAxes(entry, stride.getTensor()));
  });
  if (!entry.getBody().hasOneBlock() || !getNests(entry).empty() ||
      strides.wasInterrupted())
    return false;
  SmallVector<Value> openSizes;
  for (BlockArgument input : entry.getArguments())
    if (!getArgumentShape(input, openSizes, [&](int64_t) { return input; }) ||
        !llvm::all_of(input.getUsers(),
                      llvm::IsaPred<tensor::DimOp, bufferization::ToBufferOp>))
      return false;
  return llvm::all_of(
      entry.front().getTerminator()->getOperands(), [](Value v) {
        return v.getDefiningOp<bufferization::ToTensorOp>() != nullptr;
      });
}

void LowerABIPass::runOnOperation() {
  auto kernels = llvm::to_vector(getOperation().getOps<func::FuncOp>());
  auto entries = llvm::filter_to_vector(
      kernels, [](func::FuncOp function) { return function.isPublic(); });
  if (entries.size() != 1 || !isOutlined(entries.front())) {
    getOperation().emitError("needs one public function, made of kernel calls");
    return signalPassFailure();
  }
  WalkResult chosen = entries.front().walk([](Operation *op) -> WalkResult {
    for (Value result : op->getResults())
      if (isa<MemRefType>(result.getType()) && !lwk::hasOnePlace(result))
        return op->emitOpError("gives a buffer that may be one of several");
    return success();
  });
  if (chosen.wasInterrupted())
    return signalPassFailure();
  ABILowering lowering(getOperation());
  lowering.lowerEntry(entries.front());
  for (func::FuncOp kernel : kernels) {
    if (kernel.isExternal())
      lowering.lowerDeclaration(kernel);
    else if (!kernel.isPublic())
      lowering.lowerKernel(kernel);
  }
}
