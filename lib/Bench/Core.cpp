//===- Core.cpp - Instructions as LLVM's model of a core sees them --------===//

#include "Core.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace lanewise {

Expected<Core> Core::get(StringRef name) {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmParser();
  LLVMInitializeAArch64Disassembler();
  Triple triple("aarch64");
  std::string error;
  Core core;
  const llvm::Target &target = *TargetRegistry::lookupTarget(triple, error);
  core.target = &target;
  core.subtarget.reset(target.createMCSubtargetInfo(triple, "", ""));
  if (!core.subtarget->isCPUStringValid(name))
    return createStringError("'" + name + "' is no CPU of aarch64");
  core.subtarget.reset(target.createMCSubtargetInfo(
      triple, name, "+v8.2a,+fullfp16,+dotprod,+rcpc"));
  if (!core.subtarget->getSchedModel().hasInstrSchedModel())
    return createStringError("LLVM has no model of the " + name);
  core.registers.reset(target.createMCRegInfo(triple));
  core.syntax.reset(
      target.createMCAsmInfo(*core.registers, triple, core.options));
  core.opcodes.reset(target.createMCInstrInfo());
  core.analysis.reset(target.createMCInstrAnalysis(core.opcodes.get()));
  return core;
}

/// One line, with single spaces.
static Expected<std::string> disassemble(const Core &core, uint32_t word) {
  const Triple &triple = core.subtarget->getTargetTriple();
  MCContext context(triple, core.syntax.get(), core.registers.get(),
                    core.subtarget.get());
  std::unique_ptr<MCDisassembler> disassembler(
      core.target->createMCDisassembler(*core.subtarget, context));
  uint8_t bytes[4];
  support::endian::write32le(bytes, word);
  MCInst instruction;
  uint64_t size;
  if (!disassembler->getInstruction(instruction, size, bytes, 0, nulls()))
    return createStringError("the %s has no instruction 0x%08x",
                             core.subtarget->getCPU().str().c_str(), word);

  std::unique_ptr<MCInstPrinter> printer(core.target->createMCInstPrinter(
      triple, 0, *core.syntax, *core.opcodes, *core.registers));
  std::string text;
  raw_string_ostream out(text);
  printer->printInst(&instruction, 0, "", *core.subtarget, out);
  SmallVector<StringRef> words;
  SplitString(text, words);
  return join(words, " ");
}

namespace {

struct InstructionCollector : MCStreamer {
  explicit InstructionCollector(MCContext &context) : MCStreamer(context) {}

  void emitInstruction(const MCInst &instruction,
                       const MCSubtargetInfo &) override {
    // An expression would not outlive the context.
    for (MCOperand &operand : instructions.emplace_back(instruction))
      if (operand.isExpr())
        operand = MCOperand::createImm(0);
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

  std::vector<MCInst> instructions;
};

} // namespace

static Expected<std::vector<MCInst>> assemble(const Core &core,
                                              StringRef text) {
  SourceMgr source;
  source.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(text), SMLoc());
  MCContext context(core.subtarget->getTargetTriple(), core.syntax.get(),
                    core.registers.get(), core.subtarget.get(), &source);
  std::unique_ptr<MCObjectFileInfo> sections(
      core.target->createMCObjectFileInfo(context, /*PIC=*/false));
  context.setObjectFileInfo(sections.get());
  InstructionCollector collector(context);
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(source, context, collector, *core.syntax));
  std::unique_ptr<MCTargetAsmParser> targetParser(
      core.target->createMCAsmParser(*core.subtarget, *parser, *core.opcodes,
                                     core.options));
  parser->setTargetParser(*targetParser);
  if (parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true))
    return createStringError("cannot model '" + text + "'");
  return std::move(collector.instructions);
}

/// LLVM's Cortex-A55 prices equal work unequally: `ldr q` takes 1 cycle, `ldp
/// q` 6, and a write-back 3 more. In this form 16 bytes take 2 cycles to load
/// and 1 to store, write-back is free, and 128-bit floats issue alone.
static std::string evenOutForA55(StringRef instruction) {
  static const Regex byName(R"(^(ld|st)u?n?[rp] (q[0-9, q]+), \[([a-z0-9]+))");
  static const Regex byList(
      R"(^(ld|st)1 \{ ([^}]*)\.(16b|8h|4s|2d) \}, \[([a-z0-9]+))");
  static const Regex multiplyAdd(
      R"(^fml[as] (v[0-9]+)\.(8h|4s|2d), (v[0-9]+)\.[0-9a-z]+, (v[0-9]+))");
  static const Regex conversion("^([su]cvtf|fcvt[a-z][su]|frint[a-z]) "
                                R"((v[0-9]+)\.(8h|4s|2d), (v[0-9]+))");
  static const Regex writeBack(R"(^((ld|st).*\])(!|, #-?[0-9]+|, x[0-9]+)$)");

  SmallVector<StringRef> groups;
  if (byName.match(instruction, &groups) ||
      byList.match(instruction, &groups)) {
    std::string accesses;
    for (StringRef name : split(groups[2], ", "))
      accesses += formatv(groups[1] == "ld" ? "ld1 {{v{0}.16b}, [{1}]\n"
                                            : "str q{0}, [{1}]\n",
                          name.drop_front().split('.').first, groups.back());
    return accesses;
  }
  if (multiplyAdd.match(instruction, &groups))
    return formatv("mla {0}.4s, {1}.4s, {2}.4s", groups[1], groups[3],
                   groups[4]);
  if (conversion.match(instruction, &groups))
    return formatv("fadd {0}.4s, {1}.4s, {1}.4s", groups[2], groups[4]);
  return writeBack.sub("\\1", instruction);
}

Expected<std::vector<MCInst>> Core::decode(uint32_t word) const {
  Expected<std::string> text = disassemble(*this, word);
  if (!text)
    return text.takeError();
  // The model would charge a call for a callee that it cannot see; here it can.
  if (is_contained({"bl", "blr", "ret"}, StringRef(*text).split(' ').first))
    return assemble(*this, "b #0");
  return assemble(*this, subtarget->getCPU() == "cortex-a55"
                             ? evenOutForA55(*text)
                             : *text);
}

} // namespace lanewise
