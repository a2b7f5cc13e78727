//===- LowerABI.cpp - The entry's C signature, and buffers as pointers ----===//
//
//   func @main(%x: tensor<?x8xf32>) -> tensor<?x8xf32>
//
// becomes
//
//   func @main(%x: ptr, %y: ptr, %workspace: ptr, %size: index)
//
// Intermediate buffers become offsets from the workspace, and constants become
// globals. Kernels take pointers. EntryInfo.h has the whole signature.
//
//===----------------------------------------------------------------------===//

#include "CustomCalls.h"
#include "lanewise/Codegen/EntryInfo.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Ports.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <numeric>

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

  LogicalResult lowerEntry(func::FuncOp entry);
  void lowerKernel(func::FuncOp kernel);
  void lowerDeclaration(func::FuncOp function);

private:
  Size read(OpFoldResult size);
  SmallVector<SizeProduct> describeShape(ArrayRef<OpFoldResult> shape);
  void bindInputs(func::FuncOp entry, unsigned numInputs, ValueRange addresses);
  void placeState(func::FuncOp entry, Value state);
  void placeIntermediates(func::FuncOp entry, Value workspace);
  void placeOpenBuffers(ArrayRef<memref::AllocOp> buffers, Value start);
  Value advance(Value pointer, OpFoldResult bytes);
  Value getAddress(lwk::DataOp data);
  Value getPointer(Value buffer);
  void addStrides(func::FuncOp entry);
  void replaceBuffers(func::FuncOp function);

  ModuleOp module;
  OpBuilder builder;
  Type pointerType;
  EntryInfo info;
  SizeValues sizes;
  /// Cleared if a size is no formula of the entry's.
  bool hasFormulas = true;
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
    } else if (auto read = dyn_cast<lwk::ReadOp>(op)) {
      read.replaceAllUsesWith(LLVM::LoadOp::create(builder, op->getLoc(),
                                                   read.getType(),
                                                   getPointer(read.getBuffer()),
                                                   getByteWidth(read.getType()))
                                  .getResult());
      obsolete.push_back(op);
    } else if (auto call = dyn_cast<lwk::CallOp>(op)) {
      lowerCustomCall(call,
                      llvm::map_to_vector(op->getOperands(), [&](Value buffer) {
                        return getPointer(buffer);
                      }));
      if (!llvm::is_contained(info.customFunctions, call.getFunction()))
        info.customFunctions.emplace_back(call.getFunction());
      obsolete.push_back(op);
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
    for (StringRef hint : {workingSetAttrName, usualSizeAttrName})
      kernel.removeArgAttr(argument.getArgNumber(), hint);
    if (isa<MemRefType>(argument.getType())) {
      pointers[argument] = argument;
      buffers.push_back(argument);
    }
  }
  replaceBuffers(kernel);
  for (BlockArgument argument : buffers) {
    argument.setType(pointerType);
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

Size ABILowering::read(OpFoldResult size) {
  std::optional<Size> formula = sizes.read(size);
  hasFormulas &= formula.has_value();
  return formula.value_or(0);
}

SmallVector<SizeProduct>
ABILowering::describeShape(ArrayRef<OpFoldResult> shape) {
  SmallVector<SizeProduct> products;
  for (OpFoldResult size : shape)
    products.push_back(SizeProduct::of(read(size)));
  return products;
}

/// Lays the slots out one after the other. A buffer without one gets its own.
void ABILowering::placeOpenBuffers(ArrayRef<memref::AllocOp> buffers,
                                   Value start) {
  llvm::MapVector<int64_t, SmallVector<memref::AllocOp>> slots;
  for (auto [index, alloc] : llvm::enumerate(buffers)) {
    auto slot = alloc->getAttrOfType<IntegerAttr>(workspaceSlotAttrName);
    slots[slot ? slot.getInt() : ~int64_t(index)].push_back(alloc);
  }
  for (ArrayRef<memref::AllocOp> tenants : llvm::make_second_range(slots)) {
    Sizes largest;
    for (memref::AllocOp alloc : tenants) {
      pointers[alloc] = start;
      Size bytes = getByteWidth(alloc.getType());
      for (OpFoldResult size : getBufferSizes(alloc))
        bytes = bytes * sizes.getMost(read(size));
      if (llvm::any_of(largest, [&](const Size &other) {
            return sizes.provesNonNegative(other - bytes);
          }))
        continue;
      llvm::erase_if(largest, [&](const Size &other) {
        return sizes.provesNonNegative(bytes - other);
      });
      largest.push_back(bytes);
    }
    Size bytes = std::accumulate(largest.begin(), largest.end(),
                                 largest.front(), maximum);
    bytes = ceilDivide(bytes, LANEWISE_WORKSPACE_ALIGNMENT) *
            LANEWISE_WORKSPACE_ALIGNMENT;
    if (!(hasFormulas &= bytes.isValid()))
      return;
    info.workspace.push_back(SizeProduct::of(bytes));
    start = advance(start, sizes.build(builder, bytes));
  }
}

/// Buffers of open size follow those with an offset.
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
  placeOpenBuffers(unplaced,
                   advance(workspace, builder.getIndexAttr(fixedBytes)));
}

void ABILowering::placeState(func::FuncOp entry, Value state) {
  builder.setInsertionPointToStart(&entry.front());
  unsigned all = entry.getNumArguments();
  for (unsigned argument : llvm::seq(all - countStates(entry), all)) {
    auto type = cast<ShapedType>(entry.getArgumentTypes()[argument]);
    auto offset = int64_t(llvm::alignTo(info.stateBytes, constantAlignment));
    info.state.push_back({offset, getInitialState(entry, argument)});
    info.stateBytes = offset + type.getNumElements() * getByteWidth(type);
    for (Operation *user : entry.getArgument(argument).getUsers())
      if (isa<bufferization::ToBufferOp>(user))
        pointers[user->getResult(0)] =
            advance(state, builder.getIndexAttr(offset));
  }
}

/// Appends an argument for each stride that the caller chooses.
void ABILowering::addStrides(func::FuncOp entry) {
  SmallVector<unsigned> firstArguments;
  unsigned states = countStates(entry);
  for (unsigned i = 0;
       i < entry.getNumArguments() + entry.getNumResults() - states; ++i) {
    firstArguments.push_back(entry.front().getNumArguments());
    if (i < entry.getNumArguments() && isState(entry, i))
      continue;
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

/// Appends an argument for each run-time size.
void ABILowering::bindInputs(func::FuncOp entry, unsigned numInputs,
                             ValueRange addresses) {
  Location loc = entry.getLoc();
  SmallVector<Value> openSizes;
  for (auto [input, address] :
       llvm::zip(entry.getArguments().take_front(numInputs).vec(), addresses)) {
    SmallVector<OpFoldResult> shape =
        *getArgumentShape(input, openSizes, [&](int64_t) {
          Value size = entry.front().addArgument(builder.getIndexType(), loc);
          sizes.bindSymbol(size);
          return size;
        });
    info.inputShapes.push_back(describeShape(shape));
    for (Operation *user : llvm::make_early_inc_range(input.getUsers())) {
      if (auto dim = dyn_cast<tensor::DimOp>(user)) {
        builder.setInsertionPoint(dim);
        dim.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
            builder, loc, shape[*dim.getConstantIndex()]));
        dim.erase();
      } else {
        pointers[user->getResult(0)] = address;
      }
    }
  }
  info.numSizes = openSizes.size();
}

LogicalResult ABILowering::lowerEntry(func::FuncOp entry) {
  Block &block = entry.front();
  unsigned states = countStates(entry), numTensors = entry.getNumArguments();
  unsigned numInputs = numTensors - states,
           numOutputs = entry.getNumResults() - states;
  SmallVector<Value> addresses;
  while (addresses.size() < numInputs + numOutputs + (states ? 2 : 1))
    addresses.push_back(block.addArgument(pointerType, entry.getLoc()));
  bindInputs(entry, numInputs, addresses);
  // The caller has checked the conditions, so they need no code.
  for (auto assertion :
       llvm::make_early_inc_range(entry.getOps<cf::AssertOp>())) {
    if (failed(sizes.assume(assertion)))
      return failure();
    assertion.erase();
  }

  Operation *exit = block.getTerminator();
  for (unsigned i : llvm::seq(numOutputs)) {
    Value buffer = exit->getOperand(i)
                       .getDefiningOp<bufferization::ToTensorOp>()
                       .getBuffer();
    pointers[lwk::getRootBuffer(buffer)] = addresses[numInputs + i];
    info.outputShapes.push_back(describeShape(getBufferSizes(buffer)));
    auto inputs =
        entry.getResultAttrOfType<DenseI64ArrayAttr>(i, mayAliasAttrName);
    info.aliases.emplace_back(inputs ? inputs.asArrayRef()
                                     : ArrayRef<int64_t>());
  }
  addStrides(entry);
  exit->setOperands({});
  placeState(entry, addresses[numInputs + numOutputs]);
  placeIntermediates(entry, addresses.back());
  if (!hasFormulas)
    return entry.emitError("a tensor's size is too large or too intricate");
  info.conditions = sizes.listConditions();
  replaceBuffers(entry);
  block.eraseArguments(0, numTensors);
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  entry.setType(builder.getFunctionType(block.getArgumentTypes(), {}));
  info.attachTo(module);
  return success();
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
  return llvm::all_of(entry.front().getTerminator()->getOperands().drop_back(
                          countStates(entry)),
                      [](Value v) {
                        return v.getDefiningOp<bufferization::ToTensorOp>() !=
                               nullptr;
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
  if (failed(lowering.lowerEntry(entries.front())))
    return signalPassFailure();
  for (func::FuncOp kernel : kernels) {
    if (kernel.isExternal())
      lowering.lowerDeclaration(kernel);
    else if (!kernel.isPublic())
      lowering.lowerKernel(kernel);
  }
}
