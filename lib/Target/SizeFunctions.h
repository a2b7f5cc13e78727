//===- SizeFunctions.h - A header's functions of the open sizes -*- C++ -*-===//

#ifndef LANEWISE_LIB_TARGET_SIZEFUNCTIONS_H
#define LANEWISE_LIB_TARGET_SIZEFUNCTIONS_H

#include "lanewise/Target/ModelInterface.h"

namespace lanewise {

/// Writes the inline functions that test the sizes, and give the workspace's
/// bytes and the outputs' shapes. `sizes` names the sizes, and `getFreeName`
/// gives a C identifier that is not in use.
void writeSizeFunctions(
    llvm::raw_ostream &out, const ModelInterface &interface,
    llvm::ArrayRef<std::string> sizes,
    llvm::function_ref<std::string(llvm::StringRef)> getFreeName);

} // namespace lanewise

#endif // LANEWISE_LIB_TARGET_SIZEFUNCTIONS_H
