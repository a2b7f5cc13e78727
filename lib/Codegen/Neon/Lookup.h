//===- Lookup.h - Tables as tbl and tbx -------------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NEON_LOOKUP_H
#define LANEWISE_LIB_CODEGEN_NEON_LOOKUP_H

#include "lanewise/Codegen/Arithmetic/Expansion.h"

namespace lanewise::neon {

/// Turns the vector look-ups in `module` into look-ups in registers.
void selectLookups(mlir::ModuleOp module, const CodegenOptions &options);

} // namespace lanewise::neon

#endif // LANEWISE_LIB_CODEGEN_NEON_LOOKUP_H
