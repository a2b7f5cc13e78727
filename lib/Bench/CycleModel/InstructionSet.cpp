//===- InstructionSet.cpp - Reads and writes AArch64 words ----------------===//

#include "lanewise/Bench/InstructionSet.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace lanewise {

static std::optional<NamedRegister> parseRegister(StringRef word) {
  auto getBytes = [](char letter) -> unsigned {
    size_t shift = StringRef("bhsdq").find(letter);
    return letter == 'x' ? 8 : shift == StringRef::npos ? 4 : 1U << shift;
  };
  if (word == "sp")
    return NamedRegister{NamedRegister::stackPointer, 8, 8};
  char bank = word.front();
  unsigned number = NamedRegister::zero, bytes = getBytes(bank);
  if (word == "xzr" || word == "wzr")
    return NamedRegister{number, bytes, bytes};
  auto [name, shape] = word.split('.');
  if (!StringRef("xwvqdshb").contains(bank) ||
      name.drop_front().getAsInteger(10, number))
    return std::nullopt;
  if (bank != 'x' && bank != 'w')
    number += NamedRegister::firstVector;
  if (shape.empty())
    return NamedRegister{number, bytes, bytes};
  unsigned lanes = 1, elementBytes = getBytes(shape.back());
  to_integer(shape.drop_back(), lanes, 10);
  return NamedRegister{number, lanes * elementBytes, elementBytes};
}

SmallVector<NamedRegister> findRegisters(StringRef text) {
  SmallVector<StringRef> words;
  SplitString(text, words, " ,[]{}!");
  SmallVector<NamedRegister> found;
  for (StringRef word : words)
    if (std::optional<NamedRegister> named = parseRegister(word))
      found.push_back(*named);
  return found;
}

bool Instruction::isReplicatingLoad() const {
  return is_contained({"ld1r", "ld2r", "ld3r", "ld4r"}, mnemonic);
}

std::pair<StringRef, StringRef> Instruction::splitAtAddress() const {
  return StringRef(operands).split(", [");
}

static Triple getTriple() { return Triple("aarch64"); }

InstructionSet::InstructionSet() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmParser();
  LLVMInitializeAArch64Disassembler();
  Triple triple = getTriple();
  std::string error;
  target = TargetRegistry::lookupTarget(triple, error);
  registers.reset(target->createMCRegInfo(triple));
  syntax.reset(target->createMCAsmInfo(*registers, triple, options));
  opcodes.reset(target->createMCInstrInfo());
  subtarget.reset(target->createMCSubtargetInfo(triple, "", "+all"));
  context = std::make_unique<MCContext>(triple, syntax.get(), registers.get(),
                                        subtarget.get());
  disassembler.reset(target->createMCDisassembler(*subtarget, *context));
  printer.reset(
      target->createMCInstPrinter(triple, 0, *syntax, *opcodes, *registers));
}

InstructionSet::~InstructionSet() = default;

std::unique_ptr<MCSubtargetInfo> InstructionSet::describe(StringRef cpu) const {
  return std::unique_ptr<MCSubtargetInfo>(
      target->createMCSubtargetInfo(getTriple(), cpu, ""));
}

Expected<Instruction> InstructionSet::decode(uint32_t word) const {
  uint8_t bytes[4];
  support::endian::write32le(bytes, word);
  Instruction instruction;
  uint64_t size;
  if (!disassembler->getInstruction(instruction.decoded, size, bytes, 0,
                                    nulls()))
    return createStringError("0x%08x is no AArch64 instruction", word);
  std::string text;
  raw_string_ostream out(text);
  printer->printInst(&instruction.decoded, 0, "", *subtarget, out);
  auto [mnemonic, operands] = getToken(text);
  instruction.mnemonic = mnemonic;
  instruction.operands = operands.trim();
  return instruction;
}

namespace {

struct InstructionCatcher : MCStreamer {
  explicit InstructionCatcher(MCContext &context) : MCStreamer(context) {}

  void emitInstruction(const MCInst &instruction,
                       const MCSubtargetInfo &) override {
    caught = instruction;
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

  MCInst caught;
};

} // namespace

uint32_t InstructionSet::encode(StringRef text) {
  auto [entry, isNew] = encodings.try_emplace(text);
  if (!isNew)
    return entry->second;

  SourceMgr source;
  source.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(text), SMLoc());
  MCContext scope(getTriple(), syntax.get(), registers.get(), subtarget.get(),
                  &source);
  std::unique_ptr<MCObjectFileInfo> sections(
      target->createMCObjectFileInfo(scope, /*PIC=*/false));
  scope.setObjectFileInfo(sections.get());
  InstructionCatcher catcher(scope);
  std::unique_ptr<MCAsmParser> parser(
      createMCAsmParser(source, scope, catcher, *syntax));
  std::unique_ptr<MCTargetAsmParser> targetParser(
      target->createMCAsmParser(*subtarget, *parser, *opcodes, options));
  parser->setTargetParser(*targetParser);
  if (parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true))
    reportFatalInternalError("cannot assemble '" + text + "'");

  std::unique_ptr<MCCodeEmitter> emitter(
      target->createMCCodeEmitter(*opcodes, scope));
  SmallVector<char> bytes;
  SmallVector<MCFixup> fixups;
  emitter->encodeInstruction(catcher.caught, bytes, fixups, *subtarget);
  return entry->second = support::endian::read32le(bytes.data());
}

} // namespace lanewise
