//===- TensorArguments.h - Flags that give tensors values -------*- C++ -*-===//
//
// TensorArguments.cpp also defines `assignFiles` and `readTensor`, which are
// public and declared in Arguments.h.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DRIVER_TENSORARGUMENTS_H
#define LANEWISE_DRIVER_TENSORARGUMENTS_H

#include "lanewise/Driver/Arguments.h"

namespace lanewise {

/// Fails, with an error, on a type that no `.npy` file can have.
mlir::FailureOr<std::vector<Port>> getPorts(llvm::ArrayRef<ModelInput> inputs,
                                            mlir::Location model);

/// A dense attribute whose element type is `value`'s storage type.
mlir::DenseElementsAttr toConstant(const TensorValue &value);

/// Adds each `--constant` of `arguments` to `options`.
mlir::LogicalResult addConstants(const ModelFile &file,
                                 llvm::ArrayRef<std::string> arguments,
                                 ImportOptions &options, mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_DRIVER_TENSORARGUMENTS_H
