//===- Packaging.cpp - What a user gets of a compiled model ---------------===//

#include "lanewise/Driver/Packaging.h"

#include "lanewise/Target/Archive.h"
#include "lanewise/Target/Header.h"
#include "lanewise/Target/SharedLibrary.h"

namespace lanewise {

static llvm::Expected<std::string> makeBinary(const CompiledModel &model,
                                              const Target &target,
                                              Container container) {
  switch (container) {
  case Container::Object:
    return model.object.bytes;
  case Container::StaticLibrary:
    return makeArchive(model.interface.name, model.object.bytes);
  case Container::SharedLibrary:
    return linkSharedLibrary(model.object.bytes, target);
  }
  llvm_unreachable("every container is handled");
}

llvm::Expected<Package> makePackage(const CompiledModel &model,
                                    const Target &target, Container container) {
  llvm::Expected<std::string> binary = makeBinary(model, target, container);
  if (!binary)
    return binary.takeError();
  return Package{std::move(*binary), generateHeader(model.interface, target,
                                                    model.object.stackBytes)};
}

} // namespace lanewise
