//===- Linker.h - Makes objects runnable without a toolchain ----*- C++ -*-===//

#ifndef LANEWISE_RUNNER_LINKER_H
#define LANEWISE_RUNNER_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <vector>

namespace llvm {
class RuntimeDyld;
class SectionMemoryManager;
} // namespace llvm

namespace lanewise {

/// An object for the host, linked into this process.
class LoadedObject {
public:
  static llvm::Expected<std::unique_ptr<LoadedObject>>
  load(llvm::StringRef object);
  ~LoadedObject();

  /// Null if the object has no such symbol.
  void *lookup(llvm::StringRef symbol) const;

private:
  LoadedObject();

  std::unique_ptr<llvm::SectionMemoryManager> memory;
  std::unique_ptr<llvm::RuntimeDyld> linker;
};

/// A linked program's memory. Its code comes last, and more may be appended.
struct ProgramImage {
  struct Function {
    std::string name;
    uint64_t address, bytes;
  };

  /// Of the first byte.
  static constexpr uint64_t address = 0x400000;

  std::string bytes;
  std::vector<Function> functions;
};

/// Links AArch64 objects without writable data, one of which has `_start`, into
/// the bytes of a static Linux program. `rewrite` may change it first.
llvm::Expected<std::string> linkAArch64Program(
    llvm::ArrayRef<llvm::StringRef> objects,
    llvm::function_ref<llvm::Error(ProgramImage &)> rewrite = nullptr);

} // namespace lanewise

#endif // LANEWISE_RUNNER_LINKER_H
