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

/// `umull` and `umull2` by one constant each get a register of it, the first
/// half as long. This makes that one the lower half of the other.
void shareImmediates(llvm::MachineFunction &function);

/// Short of registers, LLVM makes a constant again in each turn of a loop,
/// which takes a vector pipe. After this, it loads the constant from the stack.
void reloadInsteadOfRemaking(llvm::MachineFunction &function);

} // namespace lanewise

#endif // LANEWISE_LIB_TARGET_IMMEDIATES_H
