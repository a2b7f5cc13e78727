//===- Reloads.cpp - Loads in place of copies of vector registers ---------===//

#include "Reloads.h"

#include "Instructions.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace lanewise;

namespace {
class Reloader {
public:
  explicit Reloader(MachineFunction &function)
      : function(function), info(function.getRegInfo()),
        instructions(*function.getSubtarget().getInstrInfo()),
        registers(function), dominators(function), loops(dominators) {}

  void run(MachineBasicBlock &block);

private:
  bool isWholeVector(const MachineOperand &operand) const;
  bool reload(MachineOperand &use, MachineBasicBlock &block,
              MachineBasicBlock::iterator before);

  MachineFunction &function;
  MachineRegisterInfo &info;
  const TargetInstrInfo &instructions;
  RegisterKinds registers;
  MachineDominatorTree dominators;
  MachineLoopInfo loops;
  /// The place on the stack of each value that has one.
  DenseMap<Register, int> slots;
};
} // namespace

bool Reloader::isWholeVector(const MachineOperand &operand) const {
  return operand.getReg().isVirtual() && !operand.getSubReg() &&
         registers.countVectors(operand.getReg()) == 1 &&
         registers.getBytes(operand.getReg()) == 16;
}

/// Gives `use` a register of its own, which is loaded at `before`. Returns
/// whether it could.
bool Reloader::reload(MachineOperand &use, MachineBasicBlock &block,
                      MachineBasicBlock::iterator before) {
  Register value = use.getReg();
  MachineInstr *definition = info.getVRegDef(value);
  while (definition && definition->isFullCopy() &&
         isWholeVector(definition->getOperand(1)))
    definition = info.getVRegDef(value = definition->getOperand(1).getReg());
  // An immediate needs no copy: it is made again where it is used.
  if (!definition || definition->isImplicitDef() ||
      getOpcodeName(*definition).starts_with("MOVI"))
    return false;
  MachineBasicBlock &home = *definition->getParent();
  if (loops.getLoopDepth(&home) < loops.getLoopDepth(&block) &&
      !definition->isPHI()) {
    auto [slot, isNew] = slots.try_emplace(value);
    if (isNew) {
      slot->second = function.getFrameInfo().CreateStackObject(
          16, Align(16), /*isSpillSlot=*/false);
      instructions.storeRegToStackSlot(
          home, std::next(definition->getIterator()), value, /*isKill=*/false,
          slot->second, info.getRegClass(value), Register());
    }
    Register own = info.cloneVirtualRegister(use.getReg());
    instructions.loadRegFromStackSlot(block, before, own, slot->second,
                                      info.getRegClass(own), Register());
    use.setReg(own);
    return true;
  }

  // What was loaded just before can be loaded again.
  if (&home != &block ||
      !is_contained({"LDRQui", "LDURQi"}, getOpcodeName(*definition)) ||
      (info.hasOneNonDBGUse(value) && info.hasOneNonDBGUse(use.getReg())) ||
      std::any_of(MachineBasicBlock::iterator(definition), before,
                  [](const MachineInstr &between) {
                    return between.mayStore() || between.isCall();
                  }))
    return false;
  MachineInstr *again = function.CloneMachineInstr(definition);
  again->clearKillInfo();
  if (const MachineOperand &base = definition->getOperand(1); base.isReg())
    info.clearKillFlags(base.getReg());
  Register own = info.cloneVirtualRegister(use.getReg());
  again->getOperand(0).setReg(own);
  block.insert(before, again);
  use.setReg(own);
  return true;
}

void Reloader::run(MachineBasicBlock &block) {
  // These cores have as many pipes for loads as for vector instructions. So
  // loads are free until they outnumber those instructions.
  int64_t spare = 0;
  for (const MachineInstr &instruction : block) {
    if (instruction.mayLoadOrStore())
      spare -= divideCeil(getAccessBytes(instruction), 16);
    else if (!instruction.isTransient() &&
             instruction.getNumExplicitDefs() == 1 &&
             registers.countVectors(instruction.getOperand(0).getReg()))
      ++spare;
  }
  for (MachineInstr &instruction : block)
    for (MachineOperand &use : instruction.all_uses())
      if (spare > 0 && use.isTied() && isWholeVector(use) &&
          !instruction.mayLoadOrStore() && reload(use, block, instruction))
        --spare;

  // The sums of an inner loop start as copies too.
  for (MachineBasicBlock *next : block.successors())
    if (loops.isLoopHeader(next) && !loops.getLoopFor(next)->contains(&block))
      for (MachineInstr &phi : next->phis())
        for (unsigned index = 1; index < phi.getNumOperands(); index += 2)
          if (phi.getOperand(index + 1).getMBB() == &block &&
              isWholeVector(phi.getOperand(index)))
            reload(phi.getOperand(index), block, block.getFirstTerminator());
}

void lanewise::reloadInsteadOfCopying(MachineFunction &function) {
  Reloader reloader(function);
  for (MachineBasicBlock &block : function)
    reloader.run(block);
}
