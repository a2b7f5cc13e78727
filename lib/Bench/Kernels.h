//===- Kernels.h - What each kernel does and touches ------------*- C++ -*-===//

#ifndef LANEWISE_BENCH_KERNELS_H
#define LANEWISE_BENCH_KERNELS_H

#include "lanewise/Bench/Report.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// The calls in `entry`, at any depth. Each is a row of the report.
llvm::SmallVector<mlir::func::CallOp> getKernelCalls(mlir::func::FuncOp entry);

/// Fills in the kernels, as called once and less their times, and the
/// workspace's buffers of fixed size. `entry` is what `source` became at
/// `Stage::Kernels`, and `inputs` give its open sizes.
void describeKernels(mlir::func::FuncOp source, mlir::func::FuncOp entry,
                     llvm::ArrayRef<mlir::RankedTensorType> inputs,
                     Report &report);

} // namespace lanewise

#endif // LANEWISE_BENCH_KERNELS_H
