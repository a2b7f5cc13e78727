//===- Passes.h - Passes on lw graphs ---------------------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_PASSES_H
#define LANEWISE_DIALECT_LW_PASSES_H

#include "mlir/Pass/Pass.h"

namespace lanewise::lw {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lanewise/Dialect/LW/Passes.h.inc"

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_PASSES_H
