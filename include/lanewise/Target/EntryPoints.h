//===- EntryPoints.h - The two ways into a model ----------------*- C++ -*-===//
//
// Both lead to `entry`, the function that the code generator made.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_TARGET_ENTRYPOINTS_H
#define LANEWISE_TARGET_ENTRYPOINTS_H

namespace llvm {
class Function;
} // namespace llvm

namespace lanewise {

struct ModelInterface;

/// Makes NAME_run: `entry` itself, or a function that calls it with dense
/// strides and no hooks.
void exportRun(llvm::Function &entry, const ModelInterface &interface);

/// Creates the `lanewise_entry`, which unpacks handles and a context.
llvm::Function *createCheckedEntry(llvm::Function &entry,
                                   const ModelInterface &interface);

} // namespace lanewise

#endif // LANEWISE_TARGET_ENTRYPOINTS_H
