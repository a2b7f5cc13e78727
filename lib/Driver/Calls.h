//===- Calls.h - Several calls of a model in a row --------------*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_CALLS_H
#define LANEWISE_LIB_DRIVER_CALLS_H

#include "lanewise/Support/TensorValue.h"
#include "lanewise/Target/Signature.h"

namespace lanewise {

/// `port` with an open first axis, which counts the calls.
Port addCallAxis(Port port);

using Call = llvm::function_ref<mlir::FailureOr<std::vector<TensorValue>>(
    llvm::ArrayRef<TensorValue> inputs)>;

/// Makes one call for each entry along the inputs' first axis, and stacks the
/// outputs.
mlir::FailureOr<std::vector<TensorValue>>
makeCalls(llvm::ArrayRef<TensorValue> inputs, Call call, mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_CALLS_H
