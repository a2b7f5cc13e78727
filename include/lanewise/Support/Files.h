//===- Files.h - Reading files, and writing all or none ---------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_FILES_H
#define LANEWISE_SUPPORT_FILES_H

#include "mlir/IR/Location.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lanewise {

/// Reads a file or a pipe of at most `maxBytes`. Returns null after an error.
std::unique_ptr<llvm::MemoryBuffer> readFile(llvm::StringRef path,
                                             mlir::MLIRContext &context,
                                             uint64_t maxBytes = UINT64_MAX);

llvm::LogicalResult checkFileSize(uint64_t bytes, uint64_t maxBytes,
                                  mlir::Location file);

struct OutputFile {
  std::string path;
  std::string bytes;
};

/// Whether `path` is "-", a device or a pipe, which are written as they are.
bool isStream(llvm::StringRef path);

/// Replaces all the files or, after an error, none, even if this process is
/// killed meanwhile. It is an error for one of them to be `source`.
llvm::LogicalResult writeFiles(llvm::ArrayRef<OutputFile> files,
                               llvm::StringRef source,
                               mlir::MLIRContext &context);
/// The same with several sources.
llvm::LogicalResult writeFilesFrom(llvm::ArrayRef<std::string> sources,
                                   llvm::ArrayRef<OutputFile> files,
                                   mlir::MLIRContext &context);

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FILES_H
