//===- Pipeline.cpp - The code generator's stages -------------------------===//

#include "lanewise/Codegen/Pipeline.h"

#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Codegen/NormalizeLinalg.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace lanewise {
#define GEN_PASS_REGISTRATION
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;

void lanewise::buildKernelPipeline(OpPassManager &pm) {
  OpPassManager &graph = pm.nest<func::FuncOp>();
  graph.addPass(createNormalizeLinalgPass());
  graph.addPass(createFormKernelsPass());
  graph.addPass(createFuseKernelsPass());
  graph.addPass(createSelectArithmeticPass());
  graph.addPass(createCanonicalizerPass());
  graph.addPass(createSeparateWindowsPass());
  graph.addPass(createPackContractionsPass());
  graph.addPass(createAllowInPlacePass());
  graph.addPass(createApplyStridesPass());
  graph.addPass(createCollapseLoopsPass());
  // Equal views become one, and unused buffers get no place in the workspace.
  graph.addPass(createCSEPass());
  graph.addPass(createCanonicalizerPass());
  graph.addPass(createRunInStripsPass());
  graph.addPass(createPlanWorkspacePass());
  graph.addPass(createShareKernelsPass());
  // Outlining comes before planning, so that equal nests are planned once.
  pm.addPass(createOutlineKernelsPass());
  pm.addNestedPass<func::FuncOp>(createPlanKernelsPass());
}

void lanewise::buildVectorPipeline(OpPassManager &pm) {
  pm.addNestedPass<func::FuncOp>(createVectorizeKernelsPass());
}

void lanewise::buildLLVMPipeline(OpPassManager &pm) {
  pm.addNestedPass<func::FuncOp>(createFormPointersPass());
  pm.addPass(createSelectNeonPass());
  pm.addPass(createExpandScalarOpsPass());
  OpPassManager &kernels = pm.nest<func::FuncOp>();

  kernels.addPass(createCSEPass());
  kernels.addPass(createStepPointersPass());
  kernels.addPass(createCSEPass());
  pm.addPass(createLowerABIPass());
  pm.addPass(createInsertHooksPass());

  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertVectorToLLVMPass());
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(createUBToLLVMConversionPass());
  pm.addPass(createConvertFuncToLLVMPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void lanewise::registerCodegenPasses() {
  registerStructurePasses();
  registerPass(createNormalizeLinalgPass);
  PassPipelineRegistration<>("lw-linalg-to-kernels",
                             "From linalg to planned, outlined kernels",
                             buildKernelPipeline);
  PassPipelineRegistration<>("lw-linalg-to-vector",
                             "From linalg to loops over vectors",
                             [](OpPassManager &pm) {
                               buildKernelPipeline(pm);
                               buildVectorPipeline(pm);
                             });
  PassPipelineRegistration<>("lw-vector-to-llvm",
                             "From loops over vectors to the LLVM dialect",
                             buildLLVMPipeline);
}
