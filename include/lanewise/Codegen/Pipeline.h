//===- Pipeline.h - The code generator's stages -----------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_PIPELINE_H
#define LANEWISE_CODEGEN_PIPELINE_H

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace lanewise {

/// From linalg and tensor ops on signless types to fused, outlined kernels,
/// each with its arithmetic and its plan.
void buildKernelPipeline(mlir::OpPassManager &pm);

/// From planned kernels to loops over vectors.
void buildVectorPipeline(mlir::OpPassManager &pm);

/// From loops over vectors to the LLVM dialect, with the entry's C signature.
void buildLLVMPipeline(mlir::OpPassManager &pm);

void registerCodegenPasses();

} // namespace lanewise

#endif // LANEWISE_CODEGEN_PIPELINE_H
