//===- Files.h - Reading files, and writing all or none ---------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_FILES_H
#define LANEWISE_SUPPORT_FILES_H

#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"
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

/// A new folder for the files of another program, such as a linker. The
/// destructor removes it with all that it holds.
class TemporaryFolder {
public:
  static llvm::Expected<TemporaryFolder> create();
  TemporaryFolder(TemporaryFolder &&other)
      : path(std::exchange(other.path, "")) {}
  ~TemporaryFolder();

  std::string getPath(llvm::StringRef file) const;
  llvm::Error write(llvm::StringRef file, llvm::StringRef bytes) const;
  llvm::Expected<std::string> read(llvm::StringRef file) const;

  /// Runs `command`, which starts with a program's path. If that fails, the
  /// error is "PROGRAM cannot `task`: " and what the program printed.
  llvm::Error run(llvm::ArrayRef<std::string> command,
                  llvm::StringRef task) const;

private:
  explicit TemporaryFolder(std::string path) : path(std::move(path)) {}

  std::string path;
};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_FILES_H
