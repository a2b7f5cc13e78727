//===- MachineCode.cpp - From LLVM IR to an object or assembly ------------===//

#include "lanewise/Target/MachineCode.h"

#include "Scheduler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace {

/// The back end's passes, without those that would undo the vectorizer's
/// choices. LLVM's own switches for them are global to the process, so the
/// passes are dropped as they are added.
class BackEndPasses : public legacy::PassManager {
public:
  explicit BackEndPasses(bool aarch64) {
    if (aarch64)
      awaited.append({lastInSSAForm, "interleaved-load-combine",
                      "machine-scheduler", "postmisched",
                      "aarch64-stp-suppress"});
    replaced = awaited;
  }

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    StringRef name = info ? info->getPassArgument() : "";
    if (!is_contained(replaced, name))
      return PassManager::add(pass);
    erase(awaited, name);
    if (name == lastInSSAForm) {
      PassManager::add(lanewise::createKernelScheduler());
      PassManager::add(pass);
    } else {
      delete pass;
    }
  }

  /// Fails if LLVM has renamed one of the passes, which would otherwise give
  /// slow code without a warning.
  Error checkThatAllWereSeen() const {
    if (awaited.empty())
      return Error::success();
    return createStringError(
        "this LLVM's back end lacks passes that Lanewise must replace: " +
        join(awaited, ", "));
  }

private:
  /// This one stays, and our scheduler runs before it.
  static constexpr StringLiteral lastInSSAForm = "processimpdefs";

  SmallVector<StringRef> awaited{"loop-reduce"}, replaced;
};

} // namespace

/// Inlines a function's only kernel, so that a model of one kernel becomes a
/// leaf function without a frame.
static void markSoleKernelForInlining(Module &module) {
  for (Function &caller : module) {
    SmallVector<Function *> kernels;
    for (BasicBlock &block : caller)
      for (Instruction &instruction : block)
        if (auto *call = dyn_cast<CallInst>(&instruction))
          if (Function *callee = call->getCalledFunction();
              callee && callee->hasLocalLinkage())
            kernels.push_back(callee);
    if (kernels.size() != 1 || !kernels.front()->hasOneUse())
      continue;
    kernels.front()->addFnAttr(Attribute::AlwaysInline);
    // All the stores of the caller will be the kernel's.
    StringRef unordered = lanewise::unorderedStoresFunctionAttr;
    if (kernels.front()->hasFnAttribute(unordered) &&
        none_of(instructions(caller), IsaPred<StoreInst>))
      caller.addFnAttr(unordered);
    else
      caller.removeFnAttr(unordered);
  }
}

/// The back end's optimizations and its register allocator are quadratic in a
/// long run of calls, where they have nothing to gain. So such a function keeps
/// on the stack whatever outlives a call, and is compiled as it stands.
static void freezeLongCaller(Function &function) {
  constexpr unsigned maxOptimizedCalls = 512;
  DenseMap<const User *, unsigned> callsBefore;
  unsigned calls = 0;
  for (Instruction &instruction : instructions(function)) {
    callsBefore[&instruction] = calls;
    calls += isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction);
  }
  if (calls <= maxOptimizedCalls)
    return;
  SmallVector<Instruction *> lasting;
  for (Instruction &instruction : instructions(function))
    if (!isa<AllocaInst>(instruction) &&
        any_of(instruction.users(), [&](const User *user) {
          return callsBefore.at(user) != callsBefore.at(&instruction);
        }))
      lasting.push_back(&instruction);
  for (Instruction *instruction : lasting)
    DemoteRegToStack(*instruction);
  function.addFnAttr(Attribute::OptimizeNone);
  function.addFnAttr(Attribute::NoInline);
}

Error lanewise::emitMachineCode(Module &module, TargetMachine &machine,
                                CodeGenFileType type, raw_pwrite_stream &out) {
  markSoleKernelForInlining(module);
  for_each(module, freezeLongCaller);
  BackEndPasses passes(machine.getTargetTriple().isAArch64());
  passes.add(new TargetLibraryInfoWrapperPass(machine.getTargetTriple()));
  passes.add(createAlwaysInlinerLegacyPass());
  if (machine.addPassesToEmitFile(passes, out, nullptr, type))
    return createStringError("LLVM cannot write this kind of file for " +
                             machine.getTargetTriple().str());
  if (Error error = passes.checkThatAllWereSeen())
    return error;
  passes.run(module);
  return Error::success();
}
