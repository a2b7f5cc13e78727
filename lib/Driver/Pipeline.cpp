//===- Pipeline.cpp - From a graph to the LLVM dialect --------------------===//

#include "lanewise/Driver/Pipeline.h"

#include "lanewise/Codegen/Pipeline.h"
#include "lanewise/Conversion/LWToLinalg.h"
#include "lanewise/Conversion/TosaToLW.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace lanewise {

void buildInputPipeline(OpPassManager &pm) {
  pm.addPass(createConvertTosaToLWPass());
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

} // namespace lanewise
