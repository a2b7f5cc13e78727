//===- Lanes.h - Cutting and joining vectors --------------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_LANES_H
#define LANEWISE_DIALECT_KERNEL_LANES_H

#include "mlir/IR/Value.h"

namespace lanewise {

int64_t getNumLanes(mlir::Value vector);

/// Makes a `vector.shuffle`, in the way of the caller's builder.
using Shuffler = llvm::function_ref<mlir::Value(mlir::Value, mlir::Value,
                                                llvm::ArrayRef<int64_t>)>;

/// `count` lanes of `vector`, from `first` on. Those past its end are poison.
mlir::Value sliceLanes(Shuffler shuffle, mlir::Value vector, int64_t first,
                       int64_t count);

/// Joins vectors of one type. Their number is padded to a power of two with
/// poison.
mlir::Value concatenate(Shuffler shuffle, llvm::ArrayRef<mlir::Value> vectors);

} // namespace lanewise

#endif // LANEWISE_DIALECT_KERNEL_LANES_H
