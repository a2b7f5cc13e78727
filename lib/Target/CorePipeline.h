//===- CorePipeline.h - When a core can issue an instruction ----*- C++ -*-===//

#ifndef LANEWISE_TARGET_COREPIPELINE_H
#define LANEWISE_TARGET_COREPIPELINE_H

#include "llvm/ADT/ArrayRef.h"

#include <memory>

namespace llvm {
class MachineInstr;
class MachineOperand;
class TargetSchedModel;
} // namespace llvm

namespace lanewise {

class RegisterKinds;

/// A model of a core that issues in order. It also guides the schedule for an
/// out-of-order core, which then has less to reorder.
class CorePipeline {
public:
  /// An instruction's place among those of its cycle, from first to last.
  enum class Slot : uint8_t {
    /// It becomes no instruction.
    None,
    First,
    Any
  };

  virtual ~CorePipeline() = default;

  /// The cycles from the instruction of `def` to that of `use`.
  virtual unsigned getLatency(const llvm::MachineOperand &def,
                              const llvm::MachineOperand &use) const = 0;

  /// The functions below take indices into `instructions`.
  virtual void
  setInstructions(llvm::ArrayRef<const llvm::MachineInstr *> instructions) = 0;
  /// Goes back to cycle 0, with nothing under way.
  virtual void restart() = 0;
  virtual Slot getSlot(unsigned index) const = 0;
  /// The soonest cycle, if the operands are there at `ready`.
  virtual unsigned getIssueCycle(unsigned index, unsigned ready) const = 0;
  virtual void issue(unsigned index, unsigned at) = 0;

  /// The cycle in which the last instruction issued.
  unsigned getCycle() const { return cycle; }

protected:
  unsigned cycle = 0;
};

/// Follows LLVM's scheduling model.
std::unique_ptr<CorePipeline>
createModelledPipeline(const llvm::TargetSchedModel &model);

/// The little cores, which LLVM's models misprice. The Cortex-A35 counts as an
/// A53.
enum class LittleCore : uint8_t { A53, A55 };
std::unique_ptr<CorePipeline>
createLittlePipeline(LittleCore core, const RegisterKinds &registers);

} // namespace lanewise

#endif // LANEWISE_TARGET_COREPIPELINE_H
