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

/// The ports, any state, and the workspace.
static size_t countBuffers(const ModelInterface &interface) {
  return countPorts(interface) + (interface.entry.hasState() ? 2 : 1);
}

static Value *computeSize(IRBuilder<> &builder, const Size &size,
                          function_ref<Value *(unsigned)> getSymbol) {
  return size.fold<Value *>(
      [&](int64_t number) { return builder.getInt64(number); }, getSymbol,
      [&](Size::Op op, Value *lhs, Value *rhs) -> Value * {
        switch (op) {
        case Size::Op::Add:
          return builder.CreateAdd(lhs, rhs);
        case Size::Op::Multiply:
          return builder.CreateMul(lhs, rhs);
        case Size::Op::Divide:
          return builder.CreateAdd(
              builder.CreateSDiv(lhs, rhs),
              builder.CreateAShr(builder.CreateSRem(lhs, rhs), 63));
        default:
          return builder.CreateBinaryIntrinsic(
              op == Size::Op::Minimum ? Intrinsic::smin : Intrinsic::smax, lhs,
              rhs);
        }
      });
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

/// Marks the entry's buffers `noalias`, except for the outputs that may take
/// the place of an input, and those inputs.
static void markDistinctBuffers(Function &entry,
                                const ModelInterface &interface) {
  for (unsigned buffer = 0; buffer < countBuffers(interface); ++buffer)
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
  size_t firstSize = countBuffers(interface);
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
      for (const SizeProduct &extent : shape.drop_front(axis + 1))
        stride = builder.CreateMul(
            stride, computeSize(builder, extent.getSize(), [&](unsigned size) {
              return run->getArg(firstSize + size);
            }));
      arguments.push_back(stride);
    }
  }
  arguments.resize(entry.arg_size(),
                   ConstantPointerNull::get(builder.getPtrTy()));
  endWithCall(builder, entry, arguments);
}

void exportReset(Module &module, const ModelInterface &interface) {
  if (!interface.entry.hasState())
    return;
  IRBuilder<> builder(module.getContext());
  Function *reset =
      startFunction(builder, module, interface.getResetSymbol(),
                    builder.getPtrTy(), Function::ExternalLinkage);
  for (const auto &[offset, bytes, pattern] : interface.getStateRuns()) {
    auto at = [&](int64_t distance) {
      return builder.CreatePtrAdd(reset->getArg(0),
                                  builder.getInt64(offset + distance));
    };
    if (pattern.size() == 1) {
      builder.CreateMemSet(at(0), builder.getInt8(pattern.front()), bytes,
                           MaybeAlign());
      continue;
    }
    builder.CreateMemCpy(
        at(0), MaybeAlign(),
        builder.CreateGlobalString(pattern, "", 0, nullptr, /*AddNull=*/false),
        MaybeAlign(), pattern.size());
    // Each copy doubles what is filled.
    for (auto filled = int64_t(pattern.size()); filled < bytes; filled *= 2)
      builder.CreateMemCpy(at(filled), MaybeAlign(), at(0), MaybeAlign(),
                           std::min(filled, bytes - filled));
  }
  builder.CreateRetVoid();
}

Error nameCustomFunctions(Module &module, const ModelInterface &interface) {
  for (const std::string &name : interface.entry.customFunctions) {
    if (module.getNamedValue(name) ||
        StringRef(name).starts_with(interface.name + "_"))
      return createStringError("the function of a custom op cannot be named '" +
                               name +
                               "', since the object uses such names itself");
    Function *function =
        module.getFunction((customFunctionPrefix + name).str());
    function->setName(name);
    function->addFnAttr(customFunctionAttrName);
    function->addFnAttr(Attribute::NoBuiltin);
  }
  return Error::success();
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
    pass(type, isOutput ? 1 : 0,
         (isOutput ? port - inputs : port) * sizeof(lanewise_tensor) + offset);
  };
  auto passOfContext = [&](uint64_t offset) { pass(pointer, 2, offset); };

  const EntryInfo &info = interface.entry;
  for (size_t port = 0; port < countPorts(interface); ++port)
    passOfTensor(pointer, port, offsetof(lanewise_tensor, data));
  if (info.hasState())
    passOfContext(offsetof(lanewise_context, state));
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
