//===- Pipeline.cpp - From a graph to the LLVM dialect --------------------===//

#include "lanewise/Driver/Pipeline.h"

#include "lanewise/Codegen/Arithmetic/Upstream.h"
#include "lanewise/Codegen/Pipeline.h"
#include "lanewise/Conversion/LWToLinalg.h"
#include "lanewise/Conversion/LinalgToLW.h"
#include "lanewise/Conversion/TosaToLW.h"
#include "lanewise/Offload/Offload.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace lanewise {

void buildInputPipeline(OpPassManager &pm) {
  pm.addPass(createConvertTosaToLWPass());
  pm.addNestedPass<func::FuncOp>(createRaiseLinalgPass());
}

void buildPipeline(OpPassManager &pm, Stage from, Stage to) {
  auto passes = [&](Stage stage) { return from < stage && stage <= to; };
  if (passes(Stage::Linalg))
    buildLinalgPipeline(pm);
  if (passes(Stage::Kernels))
    buildKernelPipeline(pm);
  if (passes(Stage::Vector))
    buildVectorPipeline(pm);
  if (passes(Stage::LLVM))
    buildLLVMPipeline(pm);
}

void registerWholePipeline() {
  PassPipelineRegistration<>(
      "lanewise-pipeline",
      "Lower one function of lw, TOSA or linalg to the LLVM dialect",
      [](OpPassManager &pm) {
        buildInputPipeline(pm);
        buildPipeline(pm, Stage::LW, Stage::LLVM);
      });
}

void buildUpstreamPipeline(OpPassManager &pm) {
  buildLinalgPipeline(pm);
  pm.addPass(createExpandToUpstreamPass());
}

void buildOffloadPipeline(OpPassManager &pm, const OffloadOptions &options) {
  buildLinalgPipeline(pm);
  pm.addPass(createOffloadLinalgPass(options));
  pm.addPass(createExpandToUpstreamPass());
}

namespace {
struct OffloadPipelineOptions : PassPipelineOptions<OffloadPipelineOptions> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("An AArch64 triple, or host"),
                             llvm::cl::init(OffloadOptions().target)};
  Option<std::string> cpu{*this, "cpu",
                          llvm::cl::desc("LLVM's name of a core")};
  Option<bool> report{*this, "report",
                      llvm::cl::desc("Remark on each op that stays")};
};
} // namespace

void registerEmbeddingPipelines() {
  registerPass(createExpandToUpstreamPass);
  registerPass([] { return createOffloadLinalgPass(); });
  PassPipelineRegistration<LinalgPipelineOptions>(
      "lw-to-upstream", "Lower lw ops to linalg, with upstream dialects only",
      [](OpPassManager &pm, const LinalgPipelineOptions &options) {
        if (options.report)
          pm.addPass(createReportForeignOpsPass());
        buildUpstreamPipeline(pm);
      });
  PassPipelineRegistration<OffloadPipelineOptions>(
      "lanewise-offload",
      "Compile the lw and linalg ops of any module in place",
      [](OpPassManager &pm, const OffloadPipelineOptions &options) {
        buildOffloadPipeline(pm, {options.target, options.cpu, options.report});
      });
}

} // namespace lanewise
