//===- Pipeline.h - From a graph to the LLVM dialect ------------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_PIPELINE_H
#define LANEWISE_DRIVER_PIPELINE_H

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace lanewise {

/// The forms that a model goes through, in order.
enum class Stage { LW, Linalg, Kernels, Vector, LLVM, Assembly };

/// Turns TOSA into `lw`, and leaves all else alone.
void buildInputPipeline(mlir::OpPassManager &pm);

/// Adds the passes that take a module from one stage to a later one. They end
/// at the LLVM dialect, and read `CodegenOptions` from the module.
void buildPipeline(mlir::OpPassManager &pm, Stage from, Stage to);

/// Registers all of the above as `lanewise-pipeline`.
void registerWholePipeline();

} // namespace lanewise

#endif // LANEWISE_DRIVER_PIPELINE_H
