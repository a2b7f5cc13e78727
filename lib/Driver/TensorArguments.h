//===- TensorArguments.h - Flags that give tensors values -------*- C++ -*-===//
//
// Arguments.h declares the public two, `assignFiles` and `readTensor`.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DRIVER_TENSORARGUMENTS_H
#define LANEWISE_DRIVER_TENSORARGUMENTS_H

#include "lanewise/Driver/Arguments.h"

namespace lanewise {

/// Fails, with an error, on a type that no `.npy` file can have.
mlir::FailureOr<std::vector<Port>> getPorts(llvm::ArrayRef<ModelInput> inputs,
                                            mlir::Location model);

/// With the storage type as its element type.
mlir::DenseElementsAttr toConstant(const TensorValue &value);

/// Adds each `--constant` of `arguments` to `options`.
mlir::LogicalResult addConstants(const ModelFile &file,
                                 llvm::ArrayRef<std::string> arguments,
                                 ImportOptions &options, mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_DRIVER_TENSORARGUMENTS_H
