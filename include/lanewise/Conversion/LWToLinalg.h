//===- LWToLinalg.h - Lowers lw to linalg -----------------------*- C++ -*-===//

#ifndef LANEWISE_CONVERSION_LWTOLINALG_H
#define LANEWISE_CONVERSION_LWTOLINALG_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

#define GEN_PASS_DECL
#include "lanewise/Conversion/LWToLinalg.h.inc"

/// The first stage, on a module: simplifies lw ops and lowers them.
void buildLinalgPipeline(mlir::OpPassManager &pm);

/// Registers that stage as `lw-to-linalg`, and each of its passes.
void registerConversionPasses();

} // namespace lanewise

#endif // LANEWISE_CONVERSION_LWTOLINALG_H
