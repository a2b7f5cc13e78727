//===- Immediates.h - Vector constants in fewer registers -------*- C++ -*-===//
//
// Both functions are for machine code in SSA form.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_TARGET_IMMEDIATES_H
#define LANEWISE_LIB_TARGET_IMMEDIATES_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace lanewise {

/// LLVM makes one constant twice for `umull` and `umull2`: in half a register,
/// and in a whole one. This uses the lower half of the second for the first.
void shareImmediates(llvm::MachineFunction &function);

/// When it is short of registers, LLVM rematerializes a constant in each turn
/// of a loop, which takes a vector pipe. This makes it spill the constant and
/// load it from the stack instead.
void reloadInsteadOfRemaking(llvm::MachineFunction &function);

} // namespace lanewise

#endif // LANEWISE_LIB_TARGET_IMMEDIATES_H
