//===- Variants.h - One object with code for several CPUs -------*- C++ -*-===//

#ifndef LANEWISE_TARGET_VARIANTS_H
#define LANEWISE_TARGET_VARIANTS_H

#include "lanewise/Target/ModelInterface.h"

#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace lanewise {

class Target;

/// The interface that suits each of `variants`: it has the largest workspace.
ModelInterface joinInterfaces(llvm::StringRef name,
                              llvm::ArrayRef<ModelInterface> variants);

/// Exports NAME_choose_variant, and returns a function that calls the chosen
/// one of `entries`. Those are in the order of the target's variants.
llvm::Function *createDispatcher(llvm::ArrayRef<llvm::Function *> entries,
                                 const ModelInterface &interface,
                                 const Target &target);

/// The function of the system's library that the dispatcher may call.
llvm::StringRef getFeatureQuery(const Target &target);

/// Keeps one of each set of equal private constants. Gives the bytes that are
/// left.
uint64_t shareConstants(llvm::Module &module);

/// Keeps one of each set of kernels that compile to the same instructions.
llvm::Error shareKernels(llvm::Module &module, const Target &target);

} // namespace lanewise

#endif // LANEWISE_TARGET_VARIANTS_H
