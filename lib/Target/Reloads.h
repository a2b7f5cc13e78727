//===- Reloads.h - Loads in place of copies of vector registers -*- C++ -*-===//
//
// `fmla` and `sdot` overwrite their addend. If that is a polynomial's
// coefficient or a bias, it must be copied first, and on some cores the copy
// takes one of only two vector pipes. A load takes a pipe that would be idle:
//
//   mov v0.16b, v9.16b         ldr q0, [sp, #16]
//   fmla v0.4s, v1.4s, v2.4s   fmla v0.4s, v1.4s, v2.4s
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_TARGET_RELOADS_H
#define LANEWISE_LIB_TARGET_RELOADS_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace lanewise {

/// For machine code in SSA form.
void reloadInsteadOfCopying(llvm::MachineFunction &function);

} // namespace lanewise

#endif // LANEWISE_LIB_TARGET_RELOADS_H
