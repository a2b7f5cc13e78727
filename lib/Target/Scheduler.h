//===- Scheduler.h - Orders the instructions of AArch64 kernels -*- C++ -*-===//

#ifndef LANEWISE_TARGET_SCHEDULER_H
#define LANEWISE_TARGET_SCHEDULER_H

namespace llvm {
class Function;
class Pass;
} // namespace llvm

namespace lanewise {

/// On a function: its arguments may overlap unless they are `noalias`.
inline constexpr char mayAliasFunctionAttr[] = "lanewise-may-alias";

/// Whether the function is tuned for a core that loads 8 bytes a cycle and
/// issues in order. Such a core does other work between two loads, but not
/// within a pair.
bool hasNarrowLoads(const llvm::Function &function);

/// Takes the place of LLVM's schedulers, on machine code in SSA form. Those
/// spill in a large tile, and price a little core's vector loads too low.
llvm::Pass *createKernelScheduler();

} // namespace lanewise

#endif // LANEWISE_TARGET_SCHEDULER_H
