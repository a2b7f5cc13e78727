//===- EntryPoints.h - The two ways into a model ----------------*- C++ -*-===//
//
// Both lead to `entry`, the function that the code generator made.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_TARGET_ENTRYPOINTS_H
#define LANEWISE_TARGET_ENTRYPOINTS_H

#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace lanewise {

struct ModelInterface;

/// Makes NAME_run: `entry` itself, or a function that calls it with dense
/// strides and no hooks.
void exportRun(llvm::Function &entry, const ModelInterface &interface);

/// Creates the `lanewise_entry`, which unpacks handles and a context.
llvm::Function *createCheckedEntry(llvm::Function &entry,
                                   const ModelInterface &interface);

/// Adds NAME_reset, if the model has state.
void exportReset(llvm::Module &module, const ModelInterface &interface);

/// Gives the functions of custom ops the names that the application defines.
llvm::Error nameCustomFunctions(llvm::Module &module,
                                const ModelInterface &interface);

} // namespace lanewise

#endif // LANEWISE_TARGET_ENTRYPOINTS_H
