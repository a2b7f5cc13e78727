//===- MachineCode.cpp - From LLVM IR to an object or assembly ------------===//

#include "lanewise/Target/MachineCode.h"

#include "Scheduler.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"

using namespace llvm;

namespace {

/// The back end's passes, less those that would undo the vectorizer's choices.
/// LLVM's own switches for them are global, and so not ours to set.
class BackEndPasses : public legacy::PassManager {
public:
  explicit BackEndPasses(bool aarch64) : aarch64(aarch64) {}

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    StringRef name = info ? info->getPassArgument() : "";
    // This is the last pass that sees the machine code in SSA form.
    if (aarch64 && name == "processimpdefs")
      PassManager::add(lanewise::createKernelScheduler());
    if (name == "loop-reduce" ||
        (aarch64 &&
         is_contained({"interleaved-load-combine", "machine-scheduler",
                       "postmisched", "aarch64-stp-suppress"},
                      name)))
      delete pass;
    else
      PassManager::add(pass);
  }

private:
  bool aarch64;
};

} // namespace

/// A model of one kernel is then a leaf function, without a frame.
static void markSoleKernelForInlining(Module &module) {
  for (Function &caller : module) {
    SmallVector<Function *> kernels;
    for (BasicBlock &block : caller)
      for (Instruction &instruction : block)
        if (auto *call = dyn_cast<CallInst>(&instruction))
          if (Function *callee = call->getCalledFunction();
              callee && callee->hasLocalLinkage())
            kernels.push_back(callee);
    if (kernels.size() == 1 && kernels.front()->hasOneUse())
      kernels.front()->addFnAttr(Attribute::AlwaysInline);
  }
}

Error lanewise::emitMachineCode(Module &module, TargetMachine &machine,
                                CodeGenFileType type, raw_pwrite_stream &out) {
  markSoleKernelForInlining(module);
  for (Function &function : module)
    if (hasNarrowLoads(function))
      function.addFnAttr(
          "target-features",
          (function.getFnAttribute("target-features").getValueAsString() +
           ",+disable-ldp,+disable-stp")
              .str());
  BackEndPasses passes(machine.getTargetTriple().isAArch64());
  passes.add(new TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  passes.add(createAlwaysInlinerLegacyPass());
  if (machine.addPassesToEmitFile(passes, out, nullptr, type))
    return createStringError("LLVM cannot write this kind of file for " +
                             machine.getTargetTriple().str());
  passes.run(module);
  return Error::success();
}
