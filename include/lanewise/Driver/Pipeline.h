//===- Pipeline.h - From a graph to the LLVM dialect ------------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_PIPELINE_H
#define LANEWISE_DRIVER_PIPELINE_H

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace lanewise {

struct OffloadOptions;

/// The forms that a model goes through, in order.
enum class Stage { LW, Linalg, Kernels, Vector, LLVM, Assembly };

/// Turns TOSA, and the layers that it recognizes in linalg, into `lw`. Leaves
/// all else alone.
void buildInputPipeline(mlir::OpPassManager &pm);

/// Adds the passes that take a module from one stage to a later one. They end
/// at the LLVM dialect, and read `CodegenOptions` from the module.
void buildPipeline(mlir::OpPassManager &pm, Stage from, Stage to);

/// Registers all of the above as `lanewise-pipeline`.
void registerWholePipeline();

/// `lw-to-upstream`: lowers the `lw` ops of any module to linalg on tensors,
/// with nothing of ours left.
void buildUpstreamPipeline(mlir::OpPassManager &pm);

/// `lanewise-offload`: compiles the `lw` and linalg ops of any module in place,
/// with nothing of ours left.
void buildOffloadPipeline(mlir::OpPassManager &pm,
                          const OffloadOptions &options);

/// Registers those two, and the passes that only they use.
void registerEmbeddingPipelines();

} // namespace lanewise

#endif // LANEWISE_DRIVER_PIPELINE_H
