//===- ObjectFile.cpp - Objects that keep the contract --------------------===//

#include "lanewise/Target/ObjectFile.h"

#include "lanewise/Codegen/EntryInfo.h"
#include "lanewise/Target/MachineCode.h"
#include "lanewise/Target/Target.h"
#include "lanewise/Target/Variants.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace lanewise {

namespace {

/// Collects the frame sizes, which the back end reports only as warnings, and
/// the first error.
struct BackEndListener : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&info)) {
      frameBytes[&frame->getFunction()] = frame->getStackSize();
    } else if (info.getSeverity() == DS_Error && firstError.empty()) {
      raw_string_ostream out(firstError);
      DiagnosticPrinterRawOStream printer(out);
      info.print(printer);
    }
    return true;
  }

  DenseMap<const Function *, uint64_t> frameBytes;
  std::string firstError;
};

/// A seekable stream into a string. LLVM's own fills a vector, which would have
/// to be copied.
class StringFile : public raw_pwrite_stream {
public:
  explicit StringFile(std::string &bytes)
      : raw_pwrite_stream(/*Unbuffered=*/true), bytes(bytes) {}

private:
  void write_impl(const char *data, size_t size) override {
    bytes.append(data, size);
  }
  void pwrite_impl(const char *data, size_t size, uint64_t offset) override {
    bytes.replace(offset, size, data, size);
  }
  uint64_t current_pos() const override { return bytes.size(); }

  std::string &bytes;
};

} // namespace

/// The stack of the deepest chain of calls. Generated code has no recursion,
/// and a task that it hands to a parallel-for may run on the same stack.
static uint64_t getStackBytes(const Function &function,
                              const BackEndListener &listener,
                              uint64_t bytesPerCall) {
  SmallPtrSet<const Function *, 16> callees;
  uint64_t deepest = 0;
  for (const Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallBase>(&instruction))
      for (const Value *operand : call->operand_values())
        if (const auto *callee = dyn_cast<Function>(operand);
            callee && !callee->isDeclaration() && callees.insert(callee).second)
          deepest =
              std::max(deepest, getStackBytes(*callee, listener, bytesPerCall));
  return listener.frameBytes.lookup(&function) + bytesPerCall + deepest;
}

/// Fills `bytes` and `stackBytes`.
static Expected<ObjectFile> runBackEnd(Module &module, const Target &target,
                                       CodeGenFileType type) {
  auto owner = std::make_unique<BackEndListener>();
  const BackEndListener &listener = *owner;
  module.getContext().setDiagnosticHandler(std::move(owner));
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("warn-stack-size", "0");

  // Reserve enough at once: growing the buffer would hold the weights twice for
  // a moment. Pages that stay unused cost nothing.
  std::string bytes;
  bytes.reserve(2 * llvm::sum_of(map_range(module.globals(), [&](auto &global) {
                  return module.getDataLayout()
                      .getTypeAllocSize(global.getValueType())
                      .getFixedValue();
                })));
  StringFile out(bytes);
  if (Error error = emitMachineCode(module, *target.createMachine(), type, out))
    return error;
  if (!listener.firstError.empty())
    return createStringError(listener.firstError);

  // On x86-64 a frame leaves out the return address and the red zone.
  uint64_t bytesPerCall = target.getTriple().isAArch64() ? 0 : 8 + 128;
  ObjectFile object{std::move(bytes)};
  for (const Function &function : module)
    object.stackBytes = std::max(
        object.stackBytes, getStackBytes(function, listener, bytesPerCall));
  return object;
}

static Error checkUndefinedSymbols(const object::ObjectFile &file,
                                   const Module &module, const Target &target) {
  for (const object::SymbolRef &symbol : file.symbols()) {
    if (!(cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined))
      continue;
    StringRef name = cantFail(symbol.getName());
    if (file.isMachO() && name.consume_front("_") && name == "bzero")
      continue;
    // Windows needs this call from a function whose frame is over a page.
    if (file.isCOFF() && name == "__chkstk")
      continue;
    if (const Function *function = module.getFunction(name);
        function && function->hasFnAttribute(customFunctionAttrName))
      continue;
    if (!is_contained({"memcpy", "memmove", "memset"}, name) &&
        name != getFeatureQuery(target))
      return createStringError("the object would need the library function '" +
                               name + "', so it would not link by itself");
  }
  return Error::success();
}

static bool isUnwindTable(const object::SectionRef &section) {
  return is_contained(
      {".eh_frame", "__eh_frame", "__compact_unwind", ".pdata", ".xdata"},
      cantFail(section.getName()));
}

Expected<ObjectFile> emitObject(Module &module, const Target &target) {
  if (any_of(module.globals(), [](auto &g) { return !g.isConstant(); }))
    return createStringError("the object would have writable data");
  Expected<ObjectFile> object =
      runBackEnd(module, target, CodeGenFileType::ObjectFile);
  if (!object)
    return object;

  std::unique_ptr<object::ObjectFile> file = cantFail(
      object::ObjectFile::createObjectFile(MemoryBufferRef(object->bytes, "")));
  if (target.getTriple().isAArch64())
    if (Error error = checkUndefinedSymbols(*file, module, target))
      return error;
  for (const object::SectionRef &section : file->sections()) {
    if (section.isText())
      object->codeBytes += section.getSize();
    else if (section.isData() && !isUnwindTable(section))
      object->constantBytes += section.getSize();
  }
  return object;
}

uint64_t measureFunctions(const ObjectFile &object, StringRef prefix) {
  auto file =
      cantFail(object::ObjectFile::createObjectFile({object.bytes, ""}));
  uint64_t bytes = 0;
  for (auto [symbol, size] : object::computeSymbolSizes(*file))
    if (cantFail(symbol.getType()) == object::SymbolRef::ST_Function &&
        cantFail(symbol.getName())
            .drop_front(file->isMachO() ? 1 : 0)
            .starts_with(prefix))
      bytes += size;
  return bytes;
}

Expected<std::string> emitAssembly(Module &module, const Target &target) {
  Expected<ObjectFile> text =
      runBackEnd(module, target, CodeGenFileType::AssemblyFile);
  if (!text)
    return text.takeError();
  return std::move(text->bytes);
}

} // namespace lanewise
