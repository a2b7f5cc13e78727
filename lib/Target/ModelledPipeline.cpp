//===- ModelledPipeline.cpp - A core as LLVM's tables describe it ---------===//

#include "CorePipeline.h"

#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;
using namespace lanewise;

namespace {

class ModelledPipeline final : public CorePipeline {
public:
  explicit ModelledPipeline(const TargetSchedModel &model) : model(model) {}

  unsigned getLatency(const MachineOperand &def,
                      const MachineOperand &use) const override {
    return model.computeOperandLatency(def.getParent(), def.getOperandNo(),
                                       use.getParent(), use.getOperandNo());
  }
  void setInstructions(ArrayRef<const MachineInstr *> instructions) override;
  void restart() override;
  Slot getSlot(unsigned index) const override;
  unsigned getIssueCycle(unsigned index, unsigned ready) const override;
  void issue(unsigned index, unsigned at) override;

private:
  /// What an instruction asks of the core.
  struct Demand {
    /// Null if it becomes no instruction.
    const MCSchedClassDesc *kind = nullptr;
    unsigned latency = 0;
  };

  auto getResources(const MCSchedClassDesc *kind) const {
    return make_range(model.getWriteProcResBegin(kind),
                      model.getWriteProcResEnd(kind));
  }

  const TargetSchedModel &model;
  std::vector<Demand> demands;
  unsigned slots = 0, lastWriteBack = 0;
  /// For each resource, when each of its units is free, the soonest first.
  std::vector<SmallVector<unsigned, 4>> units;
};

} // namespace

void ModelledPipeline::setInstructions(
    ArrayRef<const MachineInstr *> instructions) {
  demands.assign(instructions.size(), {});
  for (auto [demand, instruction] : zip(demands, instructions)) {
    if (instruction->isTransient())
      continue;
    if (const MCSchedClassDesc *kind = model.resolveSchedClass(instruction);
        kind->isValid())
      demand = {kind, unsigned(MCSchedModel::computeInstrLatency(
                          *model.getSubtargetInfo(), *kind))};
  }
}

void ModelledPipeline::restart() {
  cycle = slots = lastWriteBack = 0;
  units.clear();
  for (unsigned resource : seq(model.getNumProcResourceKinds()))
    units.emplace_back(std::max(model.getProcResource(resource)->NumUnits, 1U),
                       0);
}

CorePipeline::Slot ModelledPipeline::getSlot(unsigned index) const {
  const MCSchedClassDesc *kind = demands[index].kind;
  if (!kind)
    return Slot::None;
  return kind->BeginGroup ? Slot::First : Slot::Any;
}

unsigned ModelledPipeline::getIssueCycle(unsigned index, unsigned ready) const {
  auto [kind, latency] = demands[index];
  if (!kind)
    return cycle;
  bool fits = slots == 0 || (!kind->BeginGroup && slots + kind->NumMicroOps <=
                                                      model.getIssueWidth());
  unsigned at = std::max(ready, fits ? cycle : cycle + 1);
  for (const MCWriteProcResEntry &use : getResources(kind))
    at = std::max(at, units[use.ProcResourceIdx].front());
  if (!model.getMCSchedModel()->isOutOfOrder() && !kind->RetireOOO &&
      at + latency < lastWriteBack)
    at = lastWriteBack - latency;
  return at;
}

void ModelledPipeline::issue(unsigned index, unsigned at) {
  auto [kind, latency] = demands[index];
  if (!kind)
    return;
  slots = (at == cycle ? slots : 0) +
          (kind->EndGroup ? model.getIssueWidth() : kind->NumMicroOps);
  cycle = at;
  for (const MCWriteProcResEntry &use : getResources(kind)) {
    SmallVector<unsigned, 4> &free = units[use.ProcResourceIdx];
    free.front() = at + use.ReleaseAtCycle;
    sort(free);
  }
  if (!kind->RetireOOO)
    lastWriteBack = at + latency;
}

std::unique_ptr<CorePipeline>
lanewise::createModelledPipeline(const TargetSchedModel &model) {
  return std::make_unique<ModelledPipeline>(model);
}
