//===- Scheduler.cpp - Orders the instructions of AArch64 kernels ---------===//
//
// The vectorizer emits one vector's work after another, an order that needs few
// registers but waits for every result. This keeps to that order, except that
// it fills each wait with later work, as long as the rest still fits the
// registers.
//
//===----------------------------------------------------------------------===//

#include "Scheduler.h"

#include "ScheduleGraph.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace lanewise;

namespace {

/// What an instruction asks of the core.
struct Demand {
  /// Null if it becomes no instruction.
  const MCSchedClassDesc *kind = nullptr;
  unsigned latency = 0;
  /// By how much that exceeds the latency on the graph's edges.
  unsigned delay = 0;
};

/// An in-order pipeline. It is a fair guide for an out-of-order core too, which
/// has less to reorder then.
class Pipeline {
public:
  explicit Pipeline(const TargetSchedModel &model);

  unsigned getIssueCycle(const Demand &demand, unsigned ready) const;
  void issue(const Demand &demand, unsigned at);

  unsigned cycle = 0;

private:
  auto getResources(const Demand &demand) const {
    return make_range(model.getWriteProcResBegin(demand.kind),
                      model.getWriteProcResEnd(demand.kind));
  }

  const TargetSchedModel &model;
  unsigned slots = 0, lastWriteBack = 0;
  /// For each resource, when each of its units is free, the soonest first.
  std::vector<SmallVector<unsigned, 4>> units;
};

/// Which of the nodes that can issue soonest goes first.
enum class Preference : uint8_t {
  Oldest,
  Loads,
  LongestChain,
  /// Whatever the waits, as many accesses in a row as the registers allow, and
  /// then all the work on them: loads run far ahead of their use.
  Bursts
};

struct Schedule {
  std::vector<unsigned> order;
  unsigned cycles = 0;
};

class BlockScheduler {
public:
  BlockScheduler(const ScheduleGraph &graph, const TargetSchedModel &model,
                 function_ref<Demand(const MachineInstr &)> getDemand);

  /// `window` is how many waiting nodes are considered at each step.
  Schedule run(Preference preference, size_t window) const;

private:
  /// Counts the node as done, and gives the change in live registers.
  int retire(unsigned node, std::vector<int> &users) const;

  const ScheduleGraph &graph;
  const TargetSchedModel &model;
  std::vector<Demand> demands;
  /// The cycles from each node to the end of the block.
  std::vector<unsigned> heights;
  int registersOnEntry;
};

struct KernelScheduler : MachineFunctionPass {
  static char ID;
  KernelScheduler() : MachineFunctionPass(ID) {}
  StringRef getPassName() const override { return "Lanewise kernel scheduler"; }
  bool runOnMachineFunction(MachineFunction &function) override;
};

} // namespace

char KernelScheduler::ID = 0;

/// One fewer than there are, since the allocator is not perfect.
static constexpr int maxRegisters = 31;
/// With too wide a window, loads from far ahead take the registers that the
/// next chain of arithmetic needs. The best width depends on the block.
static constexpr size_t windows[] = {96, 48, 32, 24, 16, 8};

Pipeline::Pipeline(const TargetSchedModel &model) : model(model) {
  for (unsigned resource = 0; resource < model.getNumProcResourceKinds();
       ++resource)
    units.emplace_back(std::max(model.getProcResource(resource)->NumUnits, 1U),
                       0);
}

unsigned Pipeline::getIssueCycle(const Demand &demand, unsigned ready) const {
  if (!demand.kind)
    return cycle;
  bool fits =
      slots == 0 || (!demand.kind->BeginGroup &&
                     slots + demand.kind->NumMicroOps <= model.getIssueWidth());
  unsigned at = std::max(ready, cycle + !fits);
  for (const MCWriteProcResEntry &use : getResources(demand))
    at = std::max(at, units[use.ProcResourceIdx].front());
  if (!model.getMCSchedModel()->isOutOfOrder() && !demand.kind->RetireOOO &&
      at + demand.latency < lastWriteBack)
    at = lastWriteBack - demand.latency;
  return at;
}

void Pipeline::issue(const Demand &demand, unsigned at) {
  if (!demand.kind)
    return;
  slots = (at == cycle ? slots : 0) + (demand.kind->EndGroup
                                           ? model.getIssueWidth()
                                           : demand.kind->NumMicroOps);
  cycle = at;
  for (const MCWriteProcResEntry &use : getResources(demand)) {
    SmallVector<unsigned, 4> &free = units[use.ProcResourceIdx];
    free.front() = at + use.ReleaseAtCycle;
    sort(free);
  }
  if (!demand.kind->RetireOOO)
    lastWriteBack = at + demand.latency;
}

BlockScheduler::BlockScheduler(
    const ScheduleGraph &graph, const TargetSchedModel &model,
    function_ref<Demand(const MachineInstr &)> getDemand)
    : graph(graph), model(model), heights(graph.nodes.size()),
      registersOnEntry(graph.registersOnEntry) {
  // In a crowded loop, the allocator spills what only passes through, outside
  // it.
  constexpr int elbowRoom = 4;
  std::vector<int> users;
  for (const ScheduleGraph::Value &value : graph.values)
    users.push_back(value.users);
  int alive = registersOnEntry, peak = alive;
  for (unsigned node = 0; node < graph.nodes.size(); ++node)
    peak = std::max(peak, alive += retire(node, users));
  if (peak + elbowRoom > maxRegisters)
    registersOnEntry -= graph.idleRegisters;

  for (const ScheduleGraph::Node &node : graph.nodes)
    demands.push_back(getDemand(*node.instructions.front()));
  for (size_t node = graph.nodes.size(); node-- > 0;)
    for (auto [from, latency] : graph.nodes[node].after)
      heights[from] = std::max(heights[from],
                               heights[node] + latency + demands[from].delay);
}

int BlockScheduler::retire(unsigned node, std::vector<int> &users) const {
  int change = 0;
  for (unsigned value : graph.nodes[node].defines)
    change += graph.values[value].registers;
  for (unsigned value : graph.nodes[node].uses)
    if (--users[value] == 0)
      change -= graph.values[value].registers;
  return change;
}

Schedule BlockScheduler::run(Preference preference, size_t window) const {
  constexpr unsigned notYet = std::numeric_limits<unsigned>::max();
  Schedule schedule;
  Pipeline pipeline(model);
  std::vector<unsigned> issued(graph.nodes.size(), notYet);
  auto waiting = to_vector(seq<unsigned>(graph.nodes.size()));
  std::vector<int> users, usersAhead;
  for (const ScheduleGraph::Value &value : graph.values)
    users.push_back(value.users);
  int alive = registersOnEntry;
  bool inAccesses = true;
  auto isAccess = [&](unsigned node) {
    return graph.nodes[node].instructions.front()->mayLoadOrStore();
  };

  while (!waiting.empty()) {
    std::tuple<unsigned, bool, bool, int, size_t> best{notYet, {}, {}, {}, {}};
    unsigned bestReady = 0;
    // The most registers alive if the nodes before a candidate ran in order.
    int peak = alive, ahead = alive;
    usersAhead = users;
    for (auto [position, node] :
         enumerate(ArrayRef(waiting).take_front(window))) {
      unsigned ready = 0;
      for (auto [from, latency] : graph.nodes[node].after)
        ready =
            std::max(ready, issued[from] == notYet || latency == 0
                                ? issued[from]
                                : issued[from] + latency + demands[from].delay);
      if (ready != notYet) {
        int growth = retire(node, users);
        for (unsigned value : graph.nodes[node].uses)
          ++users[value];
        const Demand &demand = demands[node];
        int urgency = preference == Preference::LongestChain
                          ? int(heights[node])
                      : preference == Preference::Loads
                          ? graph.nodes[node].instructions.front()->mayLoad()
                          : 0;
        // What must lead a cycle goes first, so that another can join it.
        std::tuple key(
            pipeline.getIssueCycle(demand, ready), demand.kind != nullptr,
            demand.kind && !demand.kind->BeginGroup, -urgency, position);
        if (preference == Preference::Bursts)
          key = {isAccess(node) != inAccesses, {}, {}, {}, position};
        if (key < best &&
            (position == 0 || growth <= 0 || peak + growth <= maxRegisters))
          std::tie(best, bestReady) = std::pair(key, ready);
      }
      ahead += retire(node, usersAhead);
      peak = std::max(peak, ahead);
    }

    unsigned node = waiting[std::get<size_t>(best)];
    waiting.erase(waiting.begin() + std::get<size_t>(best));
    pipeline.issue(demands[node],
                   pipeline.getIssueCycle(demands[node], bestReady));
    inAccesses = isAccess(node);
    // A copy passes the time of its operand on.
    issued[node] = demands[node].kind ? pipeline.cycle : bestReady;
    alive += retire(node, users);
    schedule.order.push_back(node);
  }
  schedule.cycles = pipeline.cycle;
  return schedule;
}

static const MCSchedClassDesc *findKind(const TargetSchedModel &model,
                                        StringRef opcodeName) {
  const TargetInstrInfo &instructions = *model.getInstrInfo();
  for (unsigned opcode = 0; opcode < instructions.getNumOpcodes(); ++opcode)
    if (instructions.getName(opcode) == opcodeName)
      return model.getMCSchedModel()->getSchedClassDesc(
          instructions.get(opcode).getSchedClass());
  return nullptr;
}

bool KernelScheduler::runOnMachineFunction(MachineFunction &function) {
  TargetSchedModel model;
  model.init(&function.getSubtarget());
  if (!model.hasInstrSchedModel() || function.getFunction().hasOptNone())
    return false;

  // LLVM's tables for the little cores give only the list form of a 16-byte
  // load its two cycles, and only integer multiply-adds both halves of the
  // unit.
  bool narrow = function.getFunction().hasFnAttribute(narrowLoadsFunctionAttr);
  const MCSchedClassDesc *wideLoad = findKind(model, "LD1Onev16b");
  const MCSchedClassDesc *wideMultiply = findKind(model, "MLAv4i32");
  auto getDemand = [&](const MachineInstr &instruction) -> Demand {
    if (instruction.isTransient())
      return {};
    const MCSchedClassDesc *own = model.resolveSchedClass(&instruction),
                           *kind = own;
    if (!own->isValid())
      return {};
    if (narrow && instruction.mayLoad() && getAccessBytes(instruction) == 16)
      kind = wideLoad;
    else if (narrow && model.getInstrInfo()
                           ->getName(instruction.getOpcode())
                           .starts_with("FMLAv4"))
      kind = wideMultiply;
    auto getLatency = [&](const MCSchedClassDesc *of) {
      return unsigned(
          MCSchedModel::computeInstrLatency(function.getSubtarget(), *of));
    };
    return {kind, getLatency(kind),
            std::max(getLatency(kind), getLatency(own)) - getLatency(own)};
  };

  LiveOuts liveOuts = findLiveVectors(function);
  for (MachineBasicBlock &block : function) {
    if (any_of(block, [](const MachineInstr &instruction) {
          return instruction.isCall() || instruction.isPosition();
        }))
      continue;
    ScheduleGraph graph(block, liveOuts, model, /*pairAccesses=*/!narrow);
    BlockScheduler scheduler(graph, model, getDemand);
    bool outOfOrder = model.getMCSchedModel()->isOutOfOrder();
    bool streams = 4 * size_t(count_if(block, getAccessBytes)) > block.size();
    Schedule best = scheduler.run(Preference::Bursts, windows[0]);
    if (!outOfOrder || !streams) {
      for (size_t window : windows)
        for (Preference preference :
             {Preference::Oldest, Preference::Loads, Preference::LongestChain})
          if (Schedule other = scheduler.run(preference, window);
              other.cycles < best.cycles)
            best = std::move(other);
    }

    MachineBasicBlock::iterator end = block.getFirstTerminator();
    for (unsigned node : best.order) {
      for (MachineInstr *instruction : graph.nodes[node].instructions) {
        instruction->clearKillInfo();
        block.splice(end, &block, instruction);
      }
    }
  }
  return true;
}

Pass *lanewise::createKernelScheduler() { return new KernelScheduler(); }
