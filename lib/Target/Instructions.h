//===- Instructions.h - Facts about AArch64 machine code --------*- C++ -*-===//
//
// LLVM does not install its AArch64 headers, so these go by what its
// target-independent interfaces tell.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_TARGET_INSTRUCTIONS_H
#define LANEWISE_TARGET_INSTRUCTIONS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/CodeGen/Register.h"

#include <vector>

namespace llvm {
class MachineFunction;
class MachineInstr;
class MachineRegisterInfo;
class TargetRegisterInfo;
} // namespace llvm

namespace lanewise {

/// LLVM's name of the instruction, such as "SDOTlanev16i8".
llvm::StringRef getOpcodeName(const llvm::MachineInstr &instruction);

/// The bytes that an instruction loads or stores, or 0.
unsigned getAccessBytes(const llvm::MachineInstr &instruction);

bool isPrefetch(const llvm::MachineInstr &instruction);

/// The index of the subregister that is a vector register's lower 8 bytes.
unsigned findLowHalfIndex(const llvm::TargetRegisterInfo &registers);

/// How a function's virtual registers map to the machine's.
class RegisterKinds {
public:
  explicit RegisterKinds(const llvm::MachineFunction &function);

  /// How many of v0 to v31 a virtual register takes: more than one for a list.
  int countVectors(llvm::Register reg) const;
  /// The size of a virtual register, or 0 for a physical one.
  unsigned getBytes(llvm::Register reg) const;

private:
  const llvm::MachineRegisterInfo &info;
  std::vector<int> vectorsOfClass;
};

} // namespace lanewise

#endif // LANEWISE_TARGET_INSTRUCTIONS_H
