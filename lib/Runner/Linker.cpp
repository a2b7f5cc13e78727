//===- Linker.cpp - Makes objects runnable without a toolchain ------------===//

#include "lanewise/Runner/Linker.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Object/ELFObjectFile.h"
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
    unsigned alignment;
    /// From the start of the program's file.
    uint64_t offset = 0;
  };

  uint8_t *allocateCodeSection(uintptr_t size, unsigned alignment, unsigned,
                               StringRef) override {
    sections.push_back({std::vector<uint8_t>(size), alignment});
    return sections.back().bytes.data();
  }
  uint8_t *allocateDataSection(uintptr_t size, unsigned alignment, unsigned,
                               StringRef, bool) override {
    sections.push_front({std::vector<uint8_t>(size), alignment});
    return sections.front().bytes.data();
  }
  bool finalizeMemory(std::string *) override { return false; }
  /// Nothing of this process exists in the other.
  uint64_t getSymbolAddress(const std::string &) override { return 0; }

  std::list<Section> sections;
};

} // namespace

static void listFunctions(const object::ObjectFile &object,
                          const RuntimeDyld::LoadedObjectInfo &loaded,
                          ProgramImage &program) {
  for (object::ELFSymbolRef symbol : object.symbols()) {
    if (symbol.getELFType() != ELF::STT_FUNC || !symbol.getSize())
      continue;
    uint64_t section =
        loaded.getSectionLoadAddress(*cantFail(symbol.getSection()));
    program.functions.push_back({cantFail(symbol.getName()).str(),
                                 section + cantFail(symbol.getValue()),
                                 symbol.getSize()});
  }
}

Expected<std::string>
linkAArch64Program(ArrayRef<StringRef> objects,
                   function_ref<Error(ProgramImage &)> rewrite) {
  constexpr uint64_t largestPage = 0x10000;
  SectionStore store;
  RuntimeDyld linker(store, store);
  std::vector<std::unique_ptr<object::ObjectFile>> files;
  std::vector<std::unique_ptr<RuntimeDyld::LoadedObjectInfo>> loaded;
  for (StringRef bytes : objects) {
    if (Error error = object::ObjectFile::createObjectFile({bytes, "model"})
                          .moveInto(files.emplace_back()))
      return error;
    loaded.push_back(linker.loadObject(*files.back()));
  }
  uint64_t end = sizeof(ELF::Elf64_Ehdr) + sizeof(ELF::Elf64_Phdr);
  for (SectionStore::Section &section : store.sections) {
    section.offset = alignTo(end, std::max(section.alignment, 1U));
    end = section.offset + section.bytes.size();
    linker.mapSectionAddress(section.bytes.data(),
                             ProgramImage::address + section.offset);
  }
  linker.resolveRelocations();
  if (Error error = getLinkError(linker))
    return error;

  ProgramImage program = {std::string(end, '\0')};
  for (const SectionStore::Section &section : store.sections)
    copy(section.bytes, program.bytes.begin() + section.offset);
  for (auto [file, sections] : zip_equal(files, loaded))
    listFunctions(*file, *sections, program);
  if (Error error = rewrite ? rewrite(program) : Error::success())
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
                             .p_vaddr = ProgramImage::address,
                             .p_filesz = program.bytes.size(),
                             .p_memsz = program.bytes.size(),
                             .p_align = largestPage};
  std::memcpy(program.bytes.data(), &header, sizeof header);
  std::memcpy(program.bytes.data() + sizeof header, &segment, sizeof segment);
  return std::move(program.bytes);
}

} // namespace lanewise
