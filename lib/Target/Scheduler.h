//===- Scheduler.h - Orders the instructions of AArch64 kernels -*- C++ -*-===//

#ifndef LANEWISE_TARGET_SCHEDULER_H
#define LANEWISE_TARGET_SCHEDULER_H

namespace llvm {
class Pass;
} // namespace llvm

namespace lanewise {

/// On a function: if two of its stores to one buffer overlap, they write the
/// same bytes, so they need no order. The code generator, which sets it, has
/// its own copy of this name.
inline constexpr char unorderedStoresFunctionAttr[] =
    "lanewise-unordered-stores";

/// On a function: its core is one of the little ones that load 8 bytes a cycle.
inline constexpr char narrowLoadsFunctionAttr[] = "lanewise-narrow-loads";

/// On a function: its core runs out of order, with two pipes for vectors.
inline constexpr char fewVectorPipesFunctionAttr[] =
    "lanewise-few-vector-pipes";

/// Takes the place of LLVM's schedulers, on machine code in SSA form. Those
/// spill in a large tile, and price a little core's vector loads too low.
llvm::Pass *createKernelScheduler();

} // namespace lanewise

#endif // LANEWISE_TARGET_SCHEDULER_H
