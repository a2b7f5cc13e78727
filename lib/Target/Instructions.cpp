//===- Instructions.cpp - Facts about AArch64 machine code ----------------===//

#include "Instructions.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace lanewise;

StringRef lanewise::getOpcodeName(const MachineInstr &instruction) {
  return instruction.getMF()->getSubtarget().getInstrInfo()->getName(
      instruction.getOpcode());
}

unsigned lanewise::getAccessBytes(const MachineInstr &instruction) {
  if (!instruction.mayLoadOrStore() || !instruction.hasOneMemOperand())
    return 0;
  LocationSize size = instruction.memoperands().front()->getSize();
  return size.hasValue() ? size.getValue().getKnownMinValue() : 0;
}

bool lanewise::isPrefetch(const MachineInstr &instruction) {
  return getOpcodeName(instruction).starts_with("PRF");
}

unsigned lanewise::findLowHalfIndex(const TargetRegisterInfo &registers) {
  for (unsigned index : seq(1U, registers.getNumSubRegIndices()))
    if (StringRef(registers.getSubRegIndexName(index)) == "dsub")
      return index;
  reportFatalInternalError("this LLVM has no subregister dsub");
}

RegisterKinds::RegisterKinds(const MachineFunction &function)
    : info(function.getRegInfo()) {
  // The numbers that Arm's DWARF ABI gives v0 to v31, and every part of them.
  constexpr int64_t firstVector = 64, lastVector = 95;
  const TargetRegisterInfo &registers = *info.getTargetRegisterInfo();
  for (const TargetRegisterClass *kind : registers.regclasses()) {
    SmallSet<int64_t, 4> vectors;
    for (MCPhysReg part : registers.subregs_inclusive(*kind->begin()))
      if (int64_t number = registers.getDwarfRegNum(part, /*isEH=*/false);
          number >= firstVector && number <= lastVector)
        vectors.insert(number);
    vectorsOfClass.push_back(int(vectors.size()));
  }
}

int RegisterKinds::countVectors(Register reg) const {
  return reg.isVirtual() ? vectorsOfClass[info.getRegClass(reg)->getID()] : 0;
}

unsigned RegisterKinds::getBytes(Register reg) const {
  if (!reg.isVirtual())
    return 0;
  return info.getTargetRegisterInfo()
             ->getRegSizeInBits(*info.getRegClass(reg))
             .getKnownMinValue() /
         8;
}
