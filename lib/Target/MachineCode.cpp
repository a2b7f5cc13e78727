//===- MachineCode.cpp - From LLVM IR to an object or assembly ------------===//

#include "lanewise/Target/MachineCode.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"

using namespace llvm;

Error lanewise::emitMachineCode(Module &module, TargetMachine &machine,
                                CodeGenFileType type, raw_pwrite_stream &out) {
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  passes.add(createAlwaysInlinerLegacyPass());
  if (machine.addPassesToEmitFile(passes, out, nullptr, type))
    return createStringError("LLVM cannot write this kind of file for " +
                             machine.getTargetTriple().str());
  passes.run(module);
  return Error::success();
}
