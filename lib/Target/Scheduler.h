//===- Scheduler.h - Orders the instructions of AArch64 kernels -*- C++ -*-===//

#ifndef LANEWISE_TARGET_SCHEDULER_H
#define LANEWISE_TARGET_SCHEDULER_H

namespace llvm {
class Pass;
} // namespace llvm

namespace lanewise {

/// On a function: its arguments may overlap unless they are `noalias`.
inline constexpr char mayAliasFunctionAttr[] = "lanewise-may-alias";

/// On a function: its core takes two cycles for a vector load, and gains
/// nothing from pairs.
inline constexpr char narrowLoadsFunctionAttr[] = "lanewise-narrow-loads";

/// Takes the place of LLVM's schedulers, on machine code in SSA form. Those
/// spill in a large tile, and price a little core's vector loads too low.
llvm::Pass *createKernelScheduler();

} // namespace lanewise

#endif // LANEWISE_TARGET_SCHEDULER_H
