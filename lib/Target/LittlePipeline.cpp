//===- LittlePipeline.cpp - How the Cortex-A53 and A55 issue --------------===//
//
// These cores issue two instructions a cycle, in order. Their vector unit has
// two halves of 64 bits. A 128-bit instruction takes both, and must be the
// first of its cycle. Loads bring 8 bytes a cycle, and stores take 16.
//
// The figures are those of Arm's Cortex-A55 Software Optimization Guide, and of
// published measurements of the A53.
//
//===----------------------------------------------------------------------===//

#include "CorePipeline.h"

#include "Instructions.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineInstr.h"

using namespace llvm;
using namespace lanewise;

namespace {

/// Each unit but `Other` takes only one instruction in a cycle.
enum class Unit : uint8_t {
  Other,
  Load,
  Store,
  ScalarMultiply,
  MultiplyAdd,
  DotProduct,
  FloatMultiplyAdd
};

struct Timing {
  unsigned latency = 4;
  /// The cycles until the next instruction can lead a cycle.
  unsigned cycles = 1;
  Unit unit = Unit::Other;
  /// How many cycles sooner the same unit can use the result as an accumulator.
  unsigned forwarding = 0;
  /// For how long it keeps the divider.
  unsigned division = 0;
  /// How many halves of the vector unit it takes.
  unsigned halves = 0;
  CorePipeline::Slot slot = CorePipeline::Slot::Any;
};

class LittlePipeline final : public CorePipeline {
public:
  LittlePipeline(LittleCore core, const RegisterKinds &registers)
      : isA53(core == LittleCore::A53), registers(registers) {}

  unsigned getLatency(const MachineOperand &def,
                      const MachineOperand &use) const override;
  void setInstructions(ArrayRef<const MachineInstr *> instructions) override;
  void restart() override;
  Slot getSlot(unsigned index) const override { return timings[index].slot; }
  unsigned getIssueCycle(unsigned index, unsigned ready) const override;
  void issue(unsigned index, unsigned at) override;

private:
  bool isVector(const MachineOperand &operand) const {
    return operand.isReg() && registers.countVectors(operand.getReg());
  }
  bool isWide(const MachineInstr &instruction) const;
  Timing timeAccess(const MachineInstr &access) const;
  Timing timeVector(const MachineInstr &instruction) const;
  Timing time(const MachineInstr &instruction) const;

  bool isA53;
  const RegisterKinds &registers;
  std::vector<Timing> timings;
  /// What has issued in this cycle, if another instruction may join it.
  const Timing *leader = nullptr;
  unsigned nextCycle = 0, dividerFree = 0;
};

} // namespace

/// The capitals and digits that begin an opcode's name. For a vector
/// instruction, that is its mnemonic.
static StringRef getMnemonic(const MachineInstr &instruction) {
  return getOpcodeName(instruction).take_while([](char c) {
    return isUpper(c) || isDigit(c);
  });
}

/// The vector instructions that differ from the default `Timing`.
static const StringMap<Timing> &getVectorTimings() {
  static const StringMap<Timing> byMnemonic = [] {
    const std::pair<StringRef, Timing> rows[] = {
        {"AND BIC EOR NOT ORN ORR MOVI MOVID MVNI FMOV", {.latency = 1}},
        {"ADD SUB NEG SHADD UHADD SRHADD URHADD SHSUB UHSUB SMAX UMAX SMIN "
         "UMIN SMAXP UMAXP SMINP UMINP CMEQ CMGE CMGT CMHI CMHS CMLE CMLT "
         "FCMEQ FCMGE FCMGT FCMLE FCMLT BSP BSL BIF BIT CLZ CNT",
         {.latency = 2}},
        {"SHL SLI SRI SSHL USHL SSHR USHR SHRN XTN SHLL SSHLL USHLL DUP INS "
         "EXT REV16 REV32 REV64 TRN1 TRN2 UZP1 UZP2 ZIP1 ZIP2",
         {.latency = 2}},
        {"ABS ADDP ADDV SADDLP UADDLP SADDLV UADDLV SQADD UQADD SQSUB UQSUB "
         "SABD UABD SABDL UABDL SADDL UADDL SADDW UADDW SSUBL USUBL SSUBW "
         "USUBW ADDHN SUBHN SSRA USRA SRSHL URSHL SRSHR URSHR RSHRN SQSHRN "
         "UQSHRN CMTST",
         {.latency = 3}},
        {"SABA UABA SABAL UABAL RADDHN RSUBHN SADALP UADALP SRSRA URSRA",
         {.cycles = 2}},
        {"MLA MLS SMLAL UMLAL SMLSL UMLSL",
         {.unit = Unit::MultiplyAdd, .forwarding = 3}},
        {"SDOT UDOT", {.unit = Unit::DotProduct, .forwarding = 3}}};
    StringMap<Timing> map;
    for (const auto &[mnemonics, timing] : rows)
      for (StringRef mnemonic : split(mnemonics, ' '))
        map[mnemonic] = timing;
    return map;
  }();
  return byMnemonic;
}

/// Whether the instruction works on 128 bits.
bool LittlePipeline::isWide(const MachineInstr &instruction) const {
  // A narrowing has only half a register of results.
  StringRef mnemonic = getMnemonic(instruction);
  for (StringRef ending : {"XTN", "XTUN", "SHRN", "SHRUN"})
    if (mnemonic.ends_with(ending))
      return false;
  auto operands = filter_to_vector(
      instruction.explicit_operands(),
      [&](const MachineOperand &operand) { return isVector(operand); });
  // The operand that gives one lane is always a whole register, so ignore it.
  StringRef name = getOpcodeName(instruction);
  if (name.contains("lane") || name.contains("indexed") ||
      name.starts_with("DUPi") || mnemonic == "UMOV" || mnemonic == "SMOV")
    operands.pop_back();
  return any_of(operands, [&](const MachineOperand &operand) {
    return registers.getBytes(operand.getReg()) >= 16;
  });
}

Timing LittlePipeline::timeAccess(const MachineInstr &access) const {
  bool isStore = access.mayStore();
  unsigned bytes = std::max(getAccessBytes(access), 1U);
  Timing timing{.cycles = divideCeil(bytes, isStore ? 16 : 8),
                .unit = isStore && !isA53 ? Unit::Store : Unit::Load};
  StringRef mnemonic = getMnemonic(access), name = getOpcodeName(access);
  // Three or four streams of short elements take a cycle to sort.
  bool sorts = mnemonic.starts_with("LD3") || mnemonic.starts_with("LD4") ||
               mnemonic.starts_with("ST3") || mnemonic.starts_with("ST4");
  if (sorts && (name.contains("v16b") || name.contains("v8h") ||
                (isStore && name.contains("v4s"))))
    ++timing.cycles;
  timing.latency = timing.cycles + 1;
  if (none_of(access.explicit_operands(),
              [&](const MachineOperand &operand) { return isVector(operand); }))
    return timing;
  ++timing.latency;
  timing.halves = isA53 ? 1 : 0;
  if (bytes > 8) {
    timing.halves = 2;
    timing.slot = Slot::First;
  }
  return timing;
}

Timing LittlePipeline::timeVector(const MachineInstr &instruction) const {
  StringRef mnemonic = getMnemonic(instruction);
  StringRef name = getOpcodeName(instruction);
  Timing timing = getVectorTimings().lookup(mnemonic);
  timing.halves = 1;
  if (mnemonic == "INS") {
    // The A55 writes a lane from a general register without the vector unit.
    timing.halves = name.ends_with("gpr") && !isA53 ? 0 : 1;
    return timing;
  }
  if (isWide(instruction)) {
    timing.halves = 2;
    timing.slot = Slot::First;
  }
  if (mnemonic == "TBL" || mnemonic == "TBX") {
    // A cycle for each register of the table, and one for what tbx keeps.
    unsigned keeps = mnemonic == "TBX" ? 1 : 0;
    timing.cycles =
        registers.countVectors(instruction.getOperand(1 + keeps).getReg()) +
        keeps;
    timing.latency = timing.cycles + 1;
  } else if (name.starts_with("FDIV") || name.starts_with("FSQRT")) {
    timing.division =
        name.ends_with("f64") || mnemonic.ends_with("D") ? 19 : 10;
    timing.latency = timing.division + 3;
  } else if (isA53 && (mnemonic == "FMLA" || mnemonic == "FMLS")) {
    timing.latency = 8;
    timing.unit = Unit::FloatMultiplyAdd;
    timing.forwarding = 4;
  }
  return timing;
}

Timing LittlePipeline::time(const MachineInstr &instruction) const {
  if (instruction.isTransient())
    return {.latency = 0, .slot = Slot::None};
  if (instruction.mayLoadOrStore() || isPrefetch(instruction))
    return timeAccess(instruction);
  if (any_of(instruction.explicit_operands(),
             [&](const MachineOperand &operand) { return isVector(operand); }))
    return timeVector(instruction);
  StringRef name = getOpcodeName(instruction);
  if (name.contains("MADD") || name.contains("MSUB") || name.contains("MULH"))
    return {.unit = Unit::ScalarMultiply};
  if (name.contains("DIV"))
    return {.latency = 8, .division = 8};
  bool shiftsOrExtends = name.ends_with("rs") || name.ends_with("rx");
  return {.latency = shiftsOrExtends ? 2U : 1U};
}

unsigned LittlePipeline::getLatency(const MachineOperand &def,
                                    const MachineOperand &use) const {
  Timing producer = time(*def.getParent());
  // An access gives its stepped address as soon as it has issued.
  if (def.getParent()->mayLoadOrStore() && def.isTied() && !isVector(def))
    return producer.cycles;
  if (producer.forwarding && use.isTied() &&
      time(*use.getParent()).unit == producer.unit)
    return producer.latency - producer.forwarding;
  return producer.latency;
}

void LittlePipeline::setInstructions(
    ArrayRef<const MachineInstr *> instructions) {
  timings.clear();
  for (const MachineInstr *instruction : instructions)
    timings.push_back(time(*instruction));
}

void LittlePipeline::restart() {
  cycle = nextCycle = dividerFree = 0;
  leader = nullptr;
}

unsigned LittlePipeline::getIssueCycle(unsigned index, unsigned ready) const {
  const Timing &timing = timings[index];
  if (timing.slot == Slot::None)
    return cycle;
  if (timing.division)
    ready = std::max(ready, dividerFree);
  bool joins = leader && ready < nextCycle && timing.slot == Slot::Any &&
               timing.cycles == 1 && leader->halves + timing.halves <= 2 &&
               (timing.unit == Unit::Other || timing.unit != leader->unit);
  return joins ? nextCycle - 1 : std::max(ready, nextCycle);
}

void LittlePipeline::issue(unsigned index, unsigned at) {
  const Timing &timing = timings[index];
  if (timing.slot == Slot::None)
    return;
  cycle = at;
  leader = at < nextCycle ? nullptr : &timing;
  nextCycle = at + timing.cycles;
  if (timing.division)
    dividerFree = at + timing.division;
}

std::unique_ptr<CorePipeline>
lanewise::createLittlePipeline(LittleCore core,
                               const RegisterKinds &registers) {
  return std::make_unique<LittlePipeline>(core, registers);
}
