//===- Machine.h - What is known about each core ----------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_MACHINE_H
#define LANEWISE_CODEGEN_MACHINE_H

#include "lanewise/Dialect/Kernel/KernelAttrs.h"

namespace lanewise {

/// What all AArch64 cores share.
inline constexpr int64_t registerBytes = 16, numVectorRegisters = 32,
                         cacheLineBytes = 64;

/// The machine that code in `op` is for, with its `issue` and `memory`.
lwk::MachineAttr getMachine(mlir::Operation *op);

/// `machine`, with the costs of its core where it states none.
lwk::MachineAttr fillInCosts(lwk::MachineAttr machine);

/// The most table bytes that a loop keeps in registers, which leaves room for
/// its other values. A larger table is read lane by lane.
inline constexpr int64_t maxResidentTableBytes = 24 * registerBytes;

/// LLVM's name of the core whose pipeline model suits `cpu` best.
llvm::StringRef getSchedulingModel(llvm::StringRef cpu);

/// Whether the core loads 8 bytes a cycle and issues in order. There, two loads
/// beat one `ldp`, since other work can issue between them.
bool hasNarrowLoads(llvm::StringRef cpu);

/// Whether the core runs out of order, and has only two pipes for vectors. Work
/// is then better done by the pipes for loads and stores.
bool hasFewVectorPipes(llvm::StringRef cpu);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_MACHINE_H
