//===- InstructionSet.h - Reads and writes AArch64 words --------*- C++ -*-===//

#ifndef LANEWISE_BENCH_INSTRUCTIONSET_H
#define LANEWISE_BENCH_INSTRUCTIONSET_H

#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Error.h"

namespace lanewise {

/// A register as an instruction's text names it.
struct NamedRegister {
  static constexpr unsigned stackPointer = 31, zero = 32, firstVector = 33,
                            count = firstVector + 32;

  unsigned number;
  /// The sizes of the operand and of its elements: 16 and 4 for `v0.4s`, 4 and
  /// 4 for `v0.s` and `w0`.
  unsigned bytes, elementBytes;

  bool isVector() const { return number >= firstVector; }
};

/// The registers that a piece of assembly names, in order.
llvm::SmallVector<NamedRegister> findRegisters(llvm::StringRef text);

struct Instruction {
  llvm::MCInst decoded;
  /// As LLVM prints them: "ldr" and "q0, [x1, #16]".
  std::string mnemonic, operands;

  bool isLoad() const { return mnemonic.starts_with("ld"); }
  bool isStore() const { return mnemonic.starts_with("st"); }
  bool isPrefetch() const { return mnemonic.starts_with("prf"); }
  /// Whether it loads one element into every lane, as `ld1r` does.
  bool isReplicatingLoad() const;
  /// The operands before the address, and what follows its `[`.
  std::pair<llvm::StringRef, llvm::StringRef> splitAtAddress() const;
};

/// LLVM's assembler and disassembler, with every extension.
class InstructionSet {
public:
  InstructionSet();
  ~InstructionSet();

  llvm::Expected<Instruction> decode(uint32_t word) const;
  /// `text` must be one valid instruction, with no label or symbol.
  uint32_t encode(llvm::StringRef text);

  /// `cpu` must be a CPU name of LLVM's.
  std::unique_ptr<llvm::MCSubtargetInfo> describe(llvm::StringRef cpu) const;
  const llvm::Target &getTarget() const { return *target; }
  const llvm::MCInstrInfo &getOpcodes() const { return *opcodes; }
  const llvm::MCRegisterInfo &getRegisters() const { return *registers; }

private:
  const llvm::Target *target;
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCInstrInfo> opcodes;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCContext> context;
  std::unique_ptr<llvm::MCDisassembler> disassembler;
  std::unique_ptr<llvm::MCInstPrinter> printer;
  llvm::StringMap<uint32_t> encodings;
};

} // namespace lanewise

#endif // LANEWISE_BENCH_INSTRUCTIONSET_H
