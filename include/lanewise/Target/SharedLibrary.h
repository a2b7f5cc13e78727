//===- SharedLibrary.h - An object as a shared library ----------*- C++ -*-===//

#ifndef LANEWISE_TARGET_SHAREDLIBRARY_H
#define LANEWISE_TARGET_SHAREDLIBRARY_H

#include "llvm/Support/Error.h"

namespace lanewise {

class Target;

/// Runs a linker from the PATH on `object`, and gives the library's bytes. Only
/// Linux and Android targets have shared libraries.
llvm::Expected<std::string> linkSharedLibrary(llvm::StringRef object,
                                              const Target &target);

} // namespace lanewise

#endif // LANEWISE_TARGET_SHAREDLIBRARY_H
