//===- SplitLoads.h - 16-byte loads as two of 8 bytes -----------*- C++ -*-===//
//
// On a little core `ldr q0, [x0]` stops the vector unit for two cycles. These
// three can each issue beside an instruction that keeps it busy:
//
//   ldr d0, [x0]
//   ldr x9, [x0, #8]
//   mov v0.d[1], x9
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_TARGET_SPLITLOADS_H
#define LANEWISE_TARGET_SPLITLOADS_H

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class MachineBasicBlock;
class MachineInstr;
} // namespace llvm

namespace lanewise {

/// Splits loads of a block, in a way that can be undone.
class SplitLoads {
public:
  /// Splits up to `limit` loads, spread evenly over the block.
  SplitLoads(llvm::MachineBasicBlock &block, size_t limit);

  bool empty() const { return splits.empty(); }
  /// Puts the whole loads back. The block must not have changed.
  void undo();

private:
  struct Split {
    /// Out of the block, but still owned by its function.
    llvm::MachineInstr *whole;
    llvm::SmallVector<llvm::MachineInstr *, 4> parts;
  };

  void split(llvm::MachineInstr &load);

  llvm::MachineBasicBlock &block;
  llvm::SmallVector<Split, 0> splits;
};

} // namespace lanewise

#endif // LANEWISE_TARGET_SPLITLOADS_H
