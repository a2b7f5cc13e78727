//===- EntryPoints.cpp - The two ways into a model ------------------------===//

#include "lanewise/Target/EntryPoints.h"

#include "lanewise/Target/ModelInterface.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace lanewise {

static size_t countPorts(const ModelInterface &interface) {
  return interface.signature.inputs.size() + interface.signature.outputs.size();
}

static Function *startFunction(IRBuilder<> &builder, Module &module,
                               const Twine &name, ArrayRef<Type *> parameters,
                               Function::LinkageTypes linkage) {
  Function *function = Function::Create(
      FunctionType::get(builder.getVoidTy(), parameters, /*isVarArg=*/false),
      linkage, name, module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  return function;
}

static void endWithCall(IRBuilder<> &builder, Function &entry,
                        ArrayRef<Value *> arguments) {
  CallInst *call = builder.CreateCall(&entry, arguments);
  call->setTailCall();
  call->setIsNoInline();
  builder.CreateRetVoid();
}

/// What the entry writes overlaps nothing, but for the outputs that may take
/// the place of an input.
static void markDistinctBuffers(Function &entry,
                                const ModelInterface &interface) {
  // The workspace follows the ports.
  for (unsigned buffer = 0; buffer <= countPorts(interface); ++buffer)
    entry.addParamAttr(buffer, Attribute::NoAlias);
  for (auto [output, inputs] : enumerate(interface.entry.aliases)) {
    for (int64_t input : inputs) {
      entry.removeParamAttr(input, Attribute::NoAlias);
      entry.removeParamAttr(interface.signature.inputs.size() + output,
                            Attribute::NoAlias);
    }
  }
}

void exportRun(Function &entry, const ModelInterface &interface) {
  const EntryInfo &info = interface.entry;
  markDistinctBuffers(entry, interface);
  entry.setName(interface.getEntrySymbol());
  if (!info.isExtended())
    return;
  entry.setLinkage(Function::InternalLinkage);

  IRBuilder<> builder(entry.getContext());
  size_t firstSize = countPorts(interface) + 1;
  Function *run = startFunction(
      builder, *entry.getParent(), interface.getRunSymbol(),
      entry.getFunctionType()->params().take_front(firstSize + info.numSizes),
      Function::ExternalLinkage);
  SmallVector<Value *> arguments(make_pointer_range(run->args()));
  for (auto [port, axes] : enumerate(info.stridedAxes)) {
    size_t inputs = info.inputShapes.size();
    ArrayRef<SizeProduct> shape = port < inputs
                                      ? info.inputShapes[port]
                                      : info.outputShapes[port - inputs];
    for (int64_t axis = 0; axis < axes; ++axis) {
      Value *stride = builder.getInt64(1);
      for (const SizeProduct &extent : shape.drop_front(axis + 1)) {
        stride = builder.CreateMul(stride, builder.getInt64(extent.factor));
        for (unsigned size : extent.sizes)
          stride = builder.CreateMul(stride, run->getArg(firstSize + size));
      }
      arguments.push_back(stride);
    }
  }
  arguments.resize(entry.arg_size(),
                   ConstantPointerNull::get(builder.getPtrTy()));
  endWithCall(builder, entry, arguments);
}

Function *createCheckedEntry(Function &entry, const ModelInterface &interface) {
  IRBuilder<> builder(entry.getContext());
  Type *pointer = builder.getPtrTy(), *i64 = builder.getInt64Ty();
  Function *checked =
      startFunction(builder, *entry.getParent(), interface.name + "_entry",
                    {pointer, pointer, pointer}, Function::InternalLinkage);

  SmallVector<Value *> arguments;
  auto pass = [&](Type *type, unsigned parameter, uint64_t offset) {
    arguments.push_back(builder.CreateLoad(
        type, builder.CreatePtrAdd(checked->getArg(parameter),
                                   builder.getInt64(offset))));
  };
  auto passOfTensor = [&](Type *type, size_t port, uint64_t offset) {
    size_t inputs = interface.signature.inputs.size();
    bool isOutput = port >= inputs;
    pass(type, isOutput,
         (isOutput ? port - inputs : port) * sizeof(lanewise_tensor) + offset);
  };
  auto passOfContext = [&](uint64_t offset) { pass(pointer, 2, offset); };

  const EntryInfo &info = interface.entry;
  for (size_t port = 0; port < countPorts(interface); ++port)
    passOfTensor(pointer, port, offsetof(lanewise_tensor, data));
  passOfContext(offsetof(lanewise_context, workspace));
  for (auto [input, axis] : interface.getSizeSources())
    passOfTensor(i64, input,
                 offsetof(lanewise_tensor, shape) + axis * sizeof(int64_t));
  for (auto [port, axes] : enumerate(info.stridedAxes))
    for (int64_t axis = 0; axis < axes; ++axis)
      passOfTensor(i64, port,
                   offsetof(lanewise_tensor, strides) + axis * sizeof(int64_t));
  if (info.hasHooks()) {
    passOfContext(offsetof(lanewise_context, parallel));
    passOfContext(offsetof(lanewise_context, profiler));
  }
  endWithCall(builder, entry, arguments);
  return checked;
}

} // namespace lanewise
