//===- Packaging.h - What a user gets of a compiled model -------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_PACKAGING_H
#define LANEWISE_DRIVER_PACKAGING_H

#include "lanewise/Target/ObjectFile.h"

namespace lanewise {

enum class Container { Object, StaticLibrary, SharedLibrary };

/// The contents of the two files that an application is built with.
struct Package {
  std::string binary;
  std::string header;
};

llvm::Expected<Package> makePackage(const CompiledModel &model,
                                    const Target &target, Container container);

} // namespace lanewise

#endif // LANEWISE_DRIVER_PACKAGING_H
