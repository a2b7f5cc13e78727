//===- Files.h - Reading files, and writing all or none ---------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_FILES_H
#define LANEWISE_DRIVER_FILES_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lanewise {

/// Returns null after an error.
std::unique_ptr<llvm::MemoryBuffer> readFile(llvm::StringRef path,
                                             mlir::MLIRContext &context);

struct OutputFile {
  std::string path;
  std::string bytes;
};

/// Whether `path` is "-", a device or a pipe, which are written as they are.
bool isStream(llvm::StringRef path);

/// Replaces all the files or, after an error, none. It is an error for one of
/// them to be `source`.
llvm::LogicalResult writeFiles(llvm::ArrayRef<OutputFile> files,
                               llvm::StringRef source,
                               mlir::MLIRContext &context);

} // namespace lanewise

#endif // LANEWISE_DRIVER_FILES_H
