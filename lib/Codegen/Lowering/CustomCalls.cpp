//===- CustomCalls.cpp - Calling the C function of a custom op ------------===//

#include "CustomCalls.h"

#include "lanewise/Codegen/EntryInfo.h"
#include "lanewise/runtime.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace lanewise;

static Value addConstantBytes(ImplicitLocOpBuilder &builder, ModuleOp module,
                              StringRef bytes) {
  auto atEnd = OpBuilder::atBlockEnd(module.getBody());
  auto global = LLVM::GlobalOp::create(
      atEnd, builder.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
      /*isConstant=*/true, LLVM::Linkage::Private,
      "call_" + std::to_string(module.getBody()->getOperations().size()),
      builder.getStringAttr(bytes), alignof(lanewise_tensor));
  return LLVM::AddressOfOp::create(builder, global);
}

static LLVM::LLVMFuncOp declare(ModuleOp module, StringRef name,
                                TypeRange parameters) {
  std::string symbol = (customFunctionPrefix + name).str();
  if (auto known = module.lookupSymbol<LLVM::LLVMFuncOp>(symbol))
    return known;
  auto atEnd = OpBuilder::atBlockEnd(module.getBody());
  return LLVM::LLVMFuncOp::create(
      atEnd, module.getLoc(), symbol,
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(module.getContext()),
                                  llvm::to_vector(parameters)));
}

void lanewise::lowerCustomCall(lwk::CallOp call, ValueRange addresses) {
  auto module = call->getParentOfType<ModuleOp>();
  auto builder = ImplicitLocOpBuilder::atBlockBegin(
      call.getLoc(), &call->getParentOfType<func::FuncOp>().front());
  Type pointer = LLVM::LLVMPointerType::get(call.getContext()),
       byte = builder.getI8Type();
  auto number = [&](size_t value) -> Value {
    return LLVM::ConstantOp::create(builder,
                                    builder.getI64IntegerAttr(int64_t(value)));
  };
  StringRef templates(reinterpret_cast<const char *>(call.getHandles().data()),
                      call.getHandles().size());
  Value handles =
      LLVM::AllocaOp::create(builder, pointer, byte, number(templates.size()),
                             alignof(lanewise_tensor));

  builder.setInsertionPoint(call);
  LLVM::MemcpyOp::create(builder, handles,
                         addConstantBytes(builder, module, templates),
                         number(templates.size()), /*isVolatile=*/false);
  auto getHandle = [&](size_t index) -> Value {
    return LLVM::GEPOp::create(
        builder, pointer, byte, handles,
        ValueRange(number(index * sizeof(lanewise_tensor))));
  };
  static_assert(offsetof(lanewise_tensor, data) == 0);
  for (auto [index, address] : llvm::enumerate(addresses))
    LLVM::StoreOp::create(builder, address, getHandle(index));
  size_t inputs = call.getInputs().size();
  // A final NUL lets options that are text serve as a C string.
  SmallVector<Value> arguments{
      handles,
      number(inputs),
      getHandle(inputs),
      number(call.getOutputs().size()),
      addConstantBytes(builder, module, call.getOptions().str() + '\0'),
      number(call.getOptions().size())};
  LLVM::CallOp::create(
      builder,
      declare(module, call.getFunction(), ValueRange(arguments).getTypes()),
      arguments);
}
