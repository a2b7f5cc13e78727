//===- Header.h - The C header of a compiled model --------------*- C++ -*-===//

#ifndef LANEWISE_TARGET_HEADER_H
#define LANEWISE_TARGET_HEADER_H

#include "lanewise/Target/ModelInterface.h"

namespace lanewise {

class Target;

/// Turns any text into a C identifier, and leaves an identifier as it is.
std::string makeIdentifier(llvm::StringRef text);

std::string generateHeader(const ModelInterface &interface,
                           const Target &target, uint64_t stackBytes);

/// Whether C, C++ or a common header may give `name` a meaning.
bool isReserved(llvm::StringRef name);

} // namespace lanewise

#endif // LANEWISE_TARGET_HEADER_H
