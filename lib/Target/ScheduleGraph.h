//===- ScheduleGraph.h - What constrains the order of a block ---*- C++ -*-===//

#ifndef LANEWISE_TARGET_SCHEDULEGRAPH_H
#define LANEWISE_TARGET_SCHEDULEGRAPH_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/CodeGen/Register.h"

#include <vector>

namespace llvm {
class MachineBasicBlock;
class MachineFunction;
class MachineInstr;
} // namespace llvm

namespace lanewise {

class CorePipeline;
class RegisterKinds;

/// The vector values that are alive where each block ends, by block number.
using LiveOuts = std::vector<llvm::DenseSet<llvm::Register>>;
LiveOuts findLiveVectors(const llvm::MachineFunction &function,
                         const RegisterKinds &registers);

/// The instructions of one block in SSA form, between its phis and its
/// branches.
struct ScheduleGraph {
  struct Edge {
    unsigned from, latency;
  };
  /// An instruction, or two accesses that are to become a pair.
  struct Node {
    llvm::SmallVector<llvm::MachineInstr *, 2> instructions;
    llvm::SmallVector<Edge> after;
    /// Indices into `values`.
    llvm::SmallVector<unsigned> defines, uses;
    /// The change in the number of general registers that hold the upper half
    /// of a split load.
    int halves = 0;
  };
  /// What occupies vector registers. A copy of a value is that value.
  struct Value {
    int registers = 0;
    /// The nodes that use it, plus one if it outlives the block.
    int users = 0;
  };

  ScheduleGraph(llvm::MachineBasicBlock &block, const LiveOuts &liveOuts,
                const RegisterKinds &registers, const CorePipeline &pipeline,
                bool littleCore);

  /// In the order that they were emitted, which needs few registers.
  std::vector<Node> nodes;
  std::vector<Value> values;
  int registersOnEntry = 0;
  /// In a block that is a loop, those of them that it does not touch.
  int idleRegisters = 0;
};

} // namespace lanewise

#endif // LANEWISE_TARGET_SCHEDULEGRAPH_H
