//===- Immediates.cpp - Vector constants in fewer registers ---------------===//

#include "Immediates.h"

#include "Instructions.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace lanewise;

/// Whether `whole` fills a register with what `half` fills half of one.
static bool extends(const MachineInstr &whole, const MachineInstr &half) {
  return getOpcodeName(whole) == StringSwitch<StringRef>(getOpcodeName(half))
                                     .Case("MOVIv8b_ns", "MOVIv16b_ns")
                                     .Case("MOVIv4i16", "MOVIv8i16")
                                     .Case("MOVIv2i32", "MOVIv4i32")
                                     .Default("") &&
         llvm::equal(whole.explicit_uses(), half.explicit_uses(),
                     std::mem_fn(&MachineOperand::isIdenticalTo));
}

void lanewise::shareImmediates(MachineFunction &function) {
  const TargetSubtargetInfo &target = function.getSubtarget();
  unsigned lowerHalf = findLowHalfIndex(*target.getRegisterInfo());
  for (MachineBasicBlock &block : function) {
    SmallVector<MachineInstr *> constants;
    for (MachineInstr &instruction : block)
      if (getOpcodeName(instruction).starts_with("MOVIv"))
        constants.push_back(&instruction);
    for (auto [place, half] : enumerate(constants)) {
      auto *whole = find_if(constants, [&](const MachineInstr *other) {
        return half && other && extends(*other, *half);
      });
      if (whole == constants.end())
        continue;
      Register shared = (*whole)->getOperand(0).getReg();
      function.getRegInfo().clearKillFlags(shared);
      if (size_t(whole - constants.begin()) > place)
        (*whole)->moveBefore(half);
      BuildMI(block, half, half->getDebugLoc(),
              target.getInstrInfo()->get(TargetOpcode::COPY),
              half->getOperand(0).getReg())
          .addReg(shared, {}, lowerHalf);
      half->eraseFromParent();
      // The list stays in the block's order.
      half = size_t(whole - constants.begin()) > place
                 ? std::exchange(*whole, nullptr)
                 : nullptr;
    }
  }
}

void lanewise::reloadInsteadOfRemaking(MachineFunction &function) {
  const TargetRegisterInfo &names = *function.getSubtarget().getRegisterInfo();
  MCRegister status = *find_if(seq(1U, names.getNumRegs()), [&](unsigned reg) {
    return StringRef(names.getName(reg)) == "FPSR";
  });
  MachineRegisterInfo &info = function.getRegInfo();
  for (MachineBasicBlock &block : function) {
    for (MachineInstr &constant : block) {
      StringRef name = getOpcodeName(constant);
      // Skip zero, which costs nothing to make, constants that are overwritten,
      // which need a register anyway, and those used in their own block.
      if (!(name.starts_with("MOVIv") || name.starts_with("MVNIv") ||
            (name.starts_with("FMOVv") && name.ends_with("_ns"))) ||
          constant.getOperand(1).getImm() == 0 ||
          any_of(info.use_nodbg_operands(constant.getOperand(0).getReg()),
                 [&](const MachineOperand &use) {
                   const MachineInstr &user = *use.getParent();
                   return use.isTied() || user.isPHI() ||
                          (user.getParent() == &block && !user.isCopy());
                 }))
        continue;
      // The allocator does not rematerialize an instruction that writes a
      // physical register. So pretend that this one writes FPSR.
      constant.addOperand(MachineOperand::CreateReg(
          status, /*isDef=*/true, /*isImp=*/true, /*isKill=*/false,
          /*isDead=*/true));
    }
  }
}
