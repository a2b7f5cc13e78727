//===- MachineCode.h - From LLVM IR to an object or assembly ----*- C++ -*-===//

#ifndef LANEWISE_TARGET_MACHINECODE_H
#define LANEWISE_TARGET_MACHINECODE_H

#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
class TargetMachine;
class raw_pwrite_stream;
} // namespace llvm

namespace lanewise {

/// Runs LLVM's back end on `module`. Its loops are already vectorized and
/// unrolled, so the general optimizer is left out.
llvm::Error emitMachineCode(llvm::Module &module, llvm::TargetMachine &machine,
                            llvm::CodeGenFileType type,
                            llvm::raw_pwrite_stream &out);

} // namespace lanewise

#endif // LANEWISE_TARGET_MACHINECODE_H
