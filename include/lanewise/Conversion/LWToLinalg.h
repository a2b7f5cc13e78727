//===- LWToLinalg.h - Lowers lw to linalg -----------------------*- C++ -*-===//

#ifndef LANEWISE_CONVERSION_LWTOLINALG_H
#define LANEWISE_CONVERSION_LWTOLINALG_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

#define GEN_PASS_DECL
#include "lanewise/Conversion/LWToLinalg.h.inc"

/// `lw-report-foreign-ops`: a remark on each op that the lowering will leave.
std::unique_ptr<mlir::Pass> createReportForeignOpsPass();

struct LinalgPipelineOptions
    : mlir::PassPipelineOptions<LinalgPipelineOptions> {
  Option<bool> report{*this, "report",
                      llvm::cl::desc("Remark on each op that stays")};
};

/// The first stage, on a module: simplifies lw ops and lowers them.
void buildLinalgPipeline(mlir::OpPassManager &pm);

/// Registers that stage as `lw-to-linalg`, and each of its passes.
void registerConversionPasses();

} // namespace lanewise

#endif // LANEWISE_CONVERSION_LWTOLINALG_H
