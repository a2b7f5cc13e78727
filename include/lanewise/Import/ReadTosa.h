//===- ReadTosa.h - From a .tosa file to MLIR's TOSA dialect ----*- C++ -*-===//

#ifndef LANEWISE_IMPORT_READTOSA_H
#define LANEWISE_IMPORT_READTOSA_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace lanewise {

/// Whether its contents or its name say that `file` is TOSA's FlatBuffer.
bool isTosaFile(llvm::MemoryBufferRef file);

/// Gives a verified module of one function, or null after an error. The
/// function is the graph that is named `entry`, or else the main one. The
/// module does not refer to the buffer.
mlir::OwningOpRef<mlir::ModuleOp> readTosaFile(llvm::MemoryBufferRef file,
                                               mlir::MLIRContext &context,
                                               llvm::StringRef entry);

} // namespace lanewise

#endif // LANEWISE_IMPORT_READTOSA_H
