//===- SplitLoads.cpp - 16-byte loads as two of 8 bytes -------------------===//

#include "SplitLoads.h"

#include "Instructions.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace lanewise;

namespace {
/// The loads that bring the two halves, and their immediates.
struct Halves {
  StringRef low;
  int64_t lowImmediate;
  StringRef high;
  int64_t highImmediate;
};
} // namespace

static const MCInstrDesc &findInstruction(const TargetInstrInfo &instructions,
                                          StringRef name) {
  static const StringMap<unsigned> opcodes = [&] {
    StringMap<unsigned> map;
    for (unsigned opcode : seq(instructions.getNumOpcodes()))
      map[instructions.getName(opcode)] = opcode;
    return map;
  }();
  auto found = opcodes.find(name);
  if (found == opcodes.end())
    reportFatalInternalError("this LLVM has no instruction " + name);
  return instructions.get(found->second);
}

/// Nothing if `load` is no `ldr q`, or the halves are out of an immediate's
/// reach.
static std::optional<Halves> findHalves(const MachineInstr &load) {
  if (!load.mayLoad() || getAccessBytes(load) != 16)
    return std::nullopt;
  const MachineOperand &base = load.getOperand(load.getNumExplicitDefs());
  const MachineOperand &offset =
      load.getOperand(load.getNumExplicitOperands() - 1);
  if (!base.isReg() || !offset.isImm())
    return std::nullopt;
  StringRef name = getOpcodeName(load);
  int64_t immediate = offset.getImm();
  // This form counts in units of what it loads.
  if (name == "LDRQui" && isUInt<12>(2 * immediate + 1))
    return Halves{"LDRDui", 2 * immediate, "LDRXui", 2 * immediate + 1};
  if (name == "LDURQi" && isInt<9>(immediate + 8))
    return Halves{"LDURDi", immediate, "LDURXi", immediate + 8};
  // In these, the high half is read from the address as it has been stepped.
  if (name == "LDRQpre")
    return Halves{"LDRDpre", immediate, "LDRXui", 1};
  if (name == "LDRQpost" && isInt<9>(8 - immediate))
    return Halves{"LDRDpost", immediate, "LDURXi", 8 - immediate};
  return std::nullopt;
}

void SplitLoads::split(MachineInstr &load) {
  std::optional<Halves> halves = findHalves(load);
  MachineFunction &function = *block.getParent();
  MachineRegisterInfo &info = function.getRegInfo();
  const TargetInstrInfo &instructions = *function.getSubtarget().getInstrInfo();
  const MCInstrDesc &lowLoad = findInstruction(instructions, halves->low);
  const MCInstrDesc &highLoad = findInstruction(instructions, halves->high);

  // A load that steps its address defines that first.
  bool steps = load.getNumExplicitDefs() == 2;
  unsigned result = steps ? 1 : 0;
  Register whole = load.getOperand(result).getReg();
  Register base = load.getOperand(result + 1).getReg();
  Register low =
      info.createVirtualRegister(instructions.getRegClass(lowLoad, result));
  Register high =
      info.createVirtualRegister(instructions.getRegClass(highLoad, 0));
  Register widened = info.cloneVirtualRegister(whole);

  Split &split = splits.emplace_back(Split{&load, {}});
  auto add = [&](const MCInstrDesc &description) {
    MachineInstrBuilder part =
        BuildMI(block, load, load.getDebugLoc(), description);
    split.parts.push_back(part);
    return part;
  };
  auto describeHalf = [&](int64_t offset) {
    return function.getMachineMemOperand(load.memoperands().front(), offset,
                                         LocationSize::precise(8));
  };
  MachineInstrBuilder first = add(lowLoad);
  if (steps)
    first.addDef(load.getOperand(0).getReg());
  first.addDef(low)
      .addReg(base)
      .addImm(halves->lowImmediate)
      .addMemOperand(describeHalf(0));
  add(highLoad)
      .addDef(high)
      .addReg(steps ? load.getOperand(0).getReg() : base)
      .addImm(halves->highImmediate)
      .addMemOperand(describeHalf(8));
  add(instructions.get(TargetOpcode::SUBREG_TO_REG))
      .addDef(widened)
      .addImm(0)
      .addReg(low)
      .addImm(findLowHalfIndex(*info.getTargetRegisterInfo()));
  add(findInstruction(instructions, "INSvi64gpr"))
      .addDef(whole)
      .addReg(widened)
      .addImm(1)
      .addReg(high);
  load.removeFromParent();
}

SplitLoads::SplitLoads(MachineBasicBlock &block, size_t limit) : block(block) {
  SmallVector<MachineInstr *> loads;
  for (MachineInstr &instruction : block)
    if (findHalves(instruction))
      loads.push_back(&instruction);
  size_t count = std::min(limit, loads.size());
  for (size_t i = 1; i <= count; ++i)
    split(*loads[i * loads.size() / count - 1]);
}

void SplitLoads::undo() {
  for (const Split &split : splits) {
    block.insert(split.parts.front(), split.whole);
    for (MachineInstr *part : split.parts)
      part->eraseFromParent();
  }
  splits.clear();
}
