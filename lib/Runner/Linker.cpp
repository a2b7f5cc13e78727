//===- Linker.cpp - Makes objects runnable without a toolchain ------------===//

#include "lanewise/Runner/Linker.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DynamicLibrary.h"

#include <list>

using namespace llvm;

namespace lanewise {

static Error addObject(RuntimeDyld &linker, StringRef bytes) {
  auto object = object::ObjectFile::createObjectFile({bytes, "model"});
  if (!object)
    return object.takeError();
  linker.loadObject(**object);
  return Error::success();
}

static Error getLinkError(RuntimeDyld &linker) {
  if (!linker.hasError())
    return Error::success();
  return createStringError("cannot link the compiled model: " +
                           linker.getErrorString().trim());
}

LoadedObject::LoadedObject()
    : memory(std::make_unique<SectionMemoryManager>(nullptr,
                                                    /*ReserveAlloc=*/true)),
      linker(std::make_unique<RuntimeDyld>(*memory, *memory)) {}

LoadedObject::~LoadedObject() = default;

Expected<std::unique_ptr<LoadedObject>> LoadedObject::load(StringRef object) {
  // Code for other hosts than AArch64 may call the C library.
  sys::DynamicLibrary::LoadLibraryPermanently(nullptr);
  std::unique_ptr<LoadedObject> loaded(new LoadedObject);
  if (Error error = addObject(*loaded->linker, object))
    return error;
  loaded->linker->resolveRelocations();
  if (Error error = getLinkError(*loaded->linker))
    return error;
  if (std::string error; loaded->memory->finalizeMemory(&error))
    return createStringError(error);
  return loaded;
}

void *LoadedObject::lookup(StringRef symbol) const {
  return linker->getSymbolLocalAddress(symbol);
}

namespace {

/// Holds the sections of a program while they are linked for another process.
struct SectionStore : RTDyldMemoryManager {
  struct Section {
    std::vector<uint8_t> bytes;
    /// From the start of the program's file.
    uint64_t offset;
  };

  uint8_t *allocateCodeSection(uintptr_t size, unsigned alignment, unsigned,
                               StringRef) override {
    uint64_t offset = alignTo(end, std::max(alignment, 1U));
    end = offset + size;
    sections.push_back({std::vector<uint8_t>(size), offset});
    return sections.back().bytes.data();
  }
  uint8_t *allocateDataSection(uintptr_t size, unsigned alignment, unsigned id,
                               StringRef name, bool) override {
    return allocateCodeSection(size, alignment, id, name);
  }
  bool finalizeMemory(std::string *) override { return false; }
  /// Nothing of this process exists in the other.
  uint64_t getSymbolAddress(const std::string &) override { return 0; }

  std::list<Section> sections;
  uint64_t end = sizeof(ELF::Elf64_Ehdr) + sizeof(ELF::Elf64_Phdr);
};

} // namespace

Expected<std::string> linkAArch64Program(ArrayRef<StringRef> objects) {
  constexpr uint64_t loadAddress = 0x400000, largestPage = 0x10000;
  SectionStore store;
  RuntimeDyld linker(store, store);
  for (StringRef object : objects)
    if (Error error = addObject(linker, object))
      return error;
  for (const SectionStore::Section &section : store.sections)
    linker.mapSectionAddress(section.bytes.data(),
                             loadAddress + section.offset);
  linker.resolveRelocations();
  if (Error error = getLinkError(linker))
    return error;

  ELF::Elf64_Ehdr header = {.e_ident = {0x7f, 'E', 'L', 'F', ELF::ELFCLASS64,
                                        ELF::ELFDATA2LSB, ELF::EV_CURRENT},
                            .e_type = ELF::ET_EXEC,
                            .e_machine = ELF::EM_AARCH64,
                            .e_version = ELF::EV_CURRENT,
                            .e_entry = linker.getSymbol("_start").getAddress(),
                            .e_phoff = sizeof(ELF::Elf64_Ehdr),
                            .e_ehsize = sizeof(ELF::Elf64_Ehdr),
                            .e_phentsize = sizeof(ELF::Elf64_Phdr),
                            .e_phnum = 1};
  ELF::Elf64_Phdr segment = {.p_type = ELF::PT_LOAD,
                             .p_flags = ELF::PF_R | ELF::PF_X,
                             .p_vaddr = loadAddress,
                             .p_filesz = store.end,
                             .p_memsz = store.end,
                             .p_align = largestPage};
  std::string program(store.end, '\0');
  std::memcpy(program.data(), &header, sizeof header);
  std::memcpy(program.data() + sizeof header, &segment, sizeof segment);
  for (const SectionStore::Section &section : store.sections)
    copy(section.bytes, program.begin() + section.offset);
  return program;
}

} // namespace lanewise
