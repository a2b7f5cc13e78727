//===- ObjectFile.h - Objects that keep the contract ------------*- C++ -*-===//

#ifndef LANEWISE_TARGET_OBJECTFILE_H
#define LANEWISE_TARGET_OBJECTFILE_H

#include "lanewise/Target/ModelInterface.h"

#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace lanewise {

class Target;

struct ObjectFile {
  std::string bytes;
  /// The deepest that any call into the object takes the stack.
  uint64_t stackBytes = 0;
  uint64_t codeBytes = 0;
  uint64_t constantBytes = 0;
};

/// The bytes that a variant adds to those listed before it.
struct VariantSize {
  uint64_t codeBytes = 0, constantBytes = 0;
};

struct CompiledModel {
  ModelInterface interface;
  ObjectFile object;
  /// One for each variant of the target.
  std::vector<VariantSize> variants;
};

/// `module` must have been configured for `target`. An AArch64 object that has
/// writable data, or needs more of libc than copying, filling and the features
/// of the CPU, is an error.
llvm::Expected<ObjectFile> emitObject(llvm::Module &module,
                                      const Target &target);

/// The bytes of the functions whose names begin with `prefix`.
uint64_t measureFunctions(const ObjectFile &object, llvm::StringRef prefix);

llvm::Expected<std::string> emitAssembly(llvm::Module &module,
                                         const Target &target);

} // namespace lanewise

#endif // LANEWISE_TARGET_OBJECTFILE_H
