//===- SavedObject.cpp - An object that was compiled earlier --------------===//

#include "SavedObject.h"

#include "lanewise/Target/Extensions.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/ExecutionEngine/RTDyldMemoryManager.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DynamicLibrary.h"

using namespace llvm;

namespace lanewise {

/// Also refuses an object that needs a function which this process lacks.
static Expected<std::string> findDescriptor(const object::ObjectFile &file) {
  sys::DynamicLibrary::LoadLibraryPermanently(nullptr);
  StringRef descriptor;
  for (const object::SymbolRef &symbol : file.symbols()) {
    StringRef name;
    uint32_t flags = 0;
    if (Error error = symbol.getName().moveInto(name))
      return error;
    if (Error error = symbol.getFlags().moveInto(flags))
      return error;
    if (!(flags & object::SymbolRef::SF_Global))
      continue;
    if (flags & object::SymbolRef::SF_Undefined) {
      if (!RTDyldMemoryManager::getSymbolAddressInProcess(name.str()))
        return createStringError("the object calls '" + name +
                                 "', which this process does not have");
      continue;
    }
    // The names of variants begin with that of the model.
    if (name.ends_with("_descriptor") &&
        (descriptor.empty() || name.size() < descriptor.size()))
      descriptor = name;
  }
  if (descriptor.empty())
    return createStringError("the object holds no model of Lanewise");
  return descriptor.str();
}

Expected<SavedObject> SavedObject::load(StringRef bytes) {
  if (identify_magic(bytes) != file_magic::elf_relocatable)
    return createStringError("the file is no ELF object; compile the model to "
                             "a .o file for the target 'host'");
  auto file = object::ObjectFile::createObjectFile({bytes, "model"});
  if (!file)
    return createStringError("the object is damaged: " +
                             toString(file.takeError()));
  HostMachine machine = HostMachine::detect();
  if ((*file)->getArch() != machine.triple.getArch())
    return createStringError(
        "the object is for " + Triple::getArchTypeName((*file)->getArch()) +
        ", but this machine is " + machine.triple.getArchName());
  SavedObject saved;
  if (Error error = findDescriptor(**file).moveInto(saved.descriptorSymbol))
    return error;
  if (Error error = LoadedObject::load(bytes).moveInto(saved.code))
    return error;
  const lanewise_model &model = saved.getDescriptor();
  if (!lanewise_model_name(&model))
    return createStringError(lanewise_status_message(LANEWISE_UNSUPPORTED_ABI));
  if (uint32_t lacking = model.cpu_features & ~machine.extensions)
    return createStringError("the object needs " + describeExtensions(lacking) +
                             ", which this CPU lacks");
  return saved;
}

const lanewise_model &SavedObject::getDescriptor() const {
  return *static_cast<const lanewise_model *>(code->lookup(descriptorSymbol));
}

ArrayRef<lanewise_counted_axis> SavedObject::getCountedAxes() const {
  const lanewise_model &model = getDescriptor();
  if (model.abi_version < 3 || !(model.flags & LANEWISE_MODEL_LISTS_COUNTS))
    return {};
  return {reinterpret_cast<const lanewise_counted_axis *>(
              reinterpret_cast<const char *>(&model) + model.counted_axes),
          model.counted_axis_count};
}

} // namespace lanewise
