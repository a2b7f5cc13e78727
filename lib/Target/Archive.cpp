//===- Archive.cpp - An object as a static library ------------------------===//

#include "lanewise/Target/Archive.h"

#include "llvm/Object/ArchiveWriter.h"

using namespace llvm;

Expected<std::string> lanewise::makeArchive(StringRef name, StringRef object) {
  std::string file = (name + ".o").str();
  NewArchiveMember member(MemoryBufferRef(object, file));
  auto archive = writeArchiveToBuffer(member, SymtabWritingMode::NormalSymtab,
                                      member.detectKindFromObject(),
                                      /*Deterministic=*/true, /*Thin=*/false);
  if (!archive)
    return archive.takeError();
  return (*archive)->getBuffer().str();
}
