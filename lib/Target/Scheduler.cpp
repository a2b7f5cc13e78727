//===- Scheduler.cpp - Orders the instructions of AArch64 kernels ---------===//
//
// The vectorizer emits one vector's work after another, an order that needs few
// registers but waits for every result. This keeps to that order, except that
// it fills each wait with later work, as long as the rest still fits the
// registers.
//
//===----------------------------------------------------------------------===//

#include "Scheduler.h"

#include "CorePipeline.h"
#include "Immediates.h"
#include "Instructions.h"
#include "Reloads.h"
#include "ScheduleGraph.h"
#include "SplitLoads.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace lanewise;

namespace {

/// Which of the nodes that can issue soonest goes first.
enum class Preference : uint8_t {
  Oldest,
  Loads,
  LongestChain,
  /// Ignores waits. Takes as many accesses in a row as the registers allow, and
  /// then all the work on them, so that loads run far ahead of their use.
  Bursts
};

struct Schedule {
  std::vector<unsigned> order;
  unsigned cycles = 0;
};

class BlockScheduler {
public:
  BlockScheduler(const ScheduleGraph &graph, CorePipeline &pipeline);

  /// `window` is how many waiting nodes are considered at each step.
  Schedule run(Preference preference, size_t window) const;
  /// Whether so many lanes have addresses of their own that the general
  /// registers could run out.
  bool loadsManyLanes() const { return scalars.any(); }

private:
  /// Counts the node as done, and gives the change in live registers.
  int retire(unsigned node, std::vector<int> &users) const;

  const ScheduleGraph &graph;
  CorePipeline &pipeline;
  /// The cycles from each node to the end of the block.
  std::vector<unsigned> heights;
  int registersOnEntry;
  /// The nodes that fill a general register. None is set unless those registers
  /// could run out.
  BitVector scalars;
  /// How many nodes wait for each node.
  std::vector<int> followers;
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
/// The general registers that a loop may count on, and how many of them the
/// halves of split loads may take at once.
static constexpr size_t maxGeneralRegisters = 26;
static constexpr int maxHalves = 3;
/// From so many loads of single lanes on, their addresses could take all the
/// general registers.
static constexpr size_t manyLanes = 16;
/// A scalar node may then move ahead of fewer than `scalarWindow` nodes, unless
/// fewer than `maxEarlyScalars` scalars are live.
static constexpr size_t scalarWindow = 16;
static constexpr int maxEarlyScalars = 10;
/// Split loads add instructions, so they must cut the cycles to this fraction.
static constexpr double worthSplitting = 0.97;
/// With too wide a window, loads from far ahead take the registers that the
/// next chain of arithmetic needs. The best width depends on the block.
static constexpr size_t windows[] = {96, 48, 32, 24, 16, 8};
/// One more window for gathers: about the nodes that one vector of them takes.
static constexpr size_t gatherWindow = 64;

BlockScheduler::BlockScheduler(const ScheduleGraph &graph,
                               CorePipeline &pipeline)
    : graph(graph), pipeline(pipeline), heights(graph.nodes.size()),
      registersOnEntry(graph.registersOnEntry), scalars(graph.nodes.size()),
      followers(graph.nodes.size()) {
  // If a loop is short of registers, the allocator spills the values that it
  // does not touch, outside the loop. So those do not count.
  constexpr int elbowRoom = 4;
  std::vector<int> users;
  for (const ScheduleGraph::Value &value : graph.values)
    users.push_back(value.users);
  int alive = registersOnEntry, peak = alive;
  for (unsigned node = 0; node < graph.nodes.size(); ++node)
    peak = std::max(peak, alive += retire(node, users));
  if (peak + elbowRoom > maxRegisters)
    registersOnEntry -= graph.idleRegisters;

  // Lists of three consecutive registers, as for `ld3`, leave gaps between them
  // that are too small for another list.
  constexpr int lostToGaps = 6;
  if (any_of(graph.values, [](const ScheduleGraph::Value &value) {
        return value.registers == 3;
      }))
    registersOnEntry += lostToGaps;

  size_t scalarLoads = 0, laneLoads = 0;
  for (auto [index, node] : enumerate(graph.nodes)) {
    scalars[index] = node.defines.empty() && node.halves <= 0 &&
                     !node.instructions.front()->mayStore();
    const MachineInstr &first = *node.instructions.front();
    if (scalars[index] && getAccessBytes(first) > 0)
      ++scalarLoads;
    if (first.mayLoad() && getAccessBytes(first) < 8)
      ++laneLoads;
  }
  if (scalarLoads <= maxGeneralRegisters &&
      (laneLoads < manyLanes || scalars.count() <= maxGeneralRegisters))
    scalars.reset();

  pipeline.setInstructions(map_to_vector(
      graph.nodes, [](const ScheduleGraph::Node &node) -> const MachineInstr * {
        return node.instructions.front();
      }));
  for (size_t node = graph.nodes.size(); node-- > 0;)
    for (auto [from, latency] : graph.nodes[node].after) {
      heights[from] = std::max(heights[from], heights[node] + latency);
      ++followers[from];
    }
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
  pipeline.restart();
  std::vector<unsigned> issued(graph.nodes.size(), notYet);
  auto waiting = to_vector(seq<unsigned>(graph.nodes.size()));
  std::vector<int> users, usersAhead;
  for (const ScheduleGraph::Value &value : graph.values)
    users.push_back(value.users);
  int alive = registersOnEntry, halves = 0;
  bool inAccesses = true;
  // Live scalars are counted only where they could run out.
  bool countsScalars = loadsManyLanes();
  std::vector<int> followersLeft;
  if (countsScalars)
    followersLeft = followers;
  int scalarsAlive = 0;
  auto countScalarGrowth = [&](unsigned node) {
    int growth = scalars[node] && followers[node] > 0 ? 1 : 0;
    for (auto [from, latency] : graph.nodes[node].after)
      if (scalars[from] && followersLeft[from] == 1)
        --growth;
    return growth;
  };
  auto isAccess = [&](unsigned node) {
    return graph.nodes[node].instructions.front()->mayLoadOrStore();
  };

  while (!waiting.empty()) {
    std::tuple<unsigned, CorePipeline::Slot, int, size_t> best{
        notYet, {}, {}, {}};
    unsigned bestReady = 0;
    // The most registers alive if the nodes before a candidate ran in order.
    int peak = alive, ahead = alive;
    usersAhead = users;
    for (auto [position, node] :
         enumerate(ArrayRef(waiting).take_front(window))) {
      unsigned ready = 0;
      for (auto [from, latency] : graph.nodes[node].after)
        ready = std::max(
            ready, issued[from] == notYet ? notYet : issued[from] + latency);
      if (ready != notYet) {
        int growth = retire(node, users);
        for (unsigned value : graph.nodes[node].uses)
          ++users[value];
        int urgency = preference == Preference::LongestChain
                          ? int(heights[node])
                      : preference == Preference::Loads
                          ? graph.nodes[node].instructions.front()->mayLoad()
                          : 0;
        // What must lead a cycle goes first, so that another can join it.
        std::tuple key(pipeline.getIssueCycle(node, ready),
                       pipeline.getSlot(node), -urgency, position);
        if (preference == Preference::Bursts)
          key = {isAccess(node) != inAccesses, {}, {}, position};
        bool fits =
            (growth <= 0 || peak + growth <= maxRegisters) &&
            (graph.nodes[node].halves <= 0 || halves < maxHalves) &&
            (!scalars[node] || position < scalarWindow ||
             scalarsAlive < maxEarlyScalars || countScalarGrowth(node) <= 0);
        if (key < best && (position == 0 || fits))
          std::tie(best, bestReady) = std::pair(key, ready);
      }
      ahead += retire(node, usersAhead);
      peak = std::max(peak, ahead);
    }

    unsigned node = waiting[std::get<size_t>(best)];
    waiting.erase(waiting.begin() + std::get<size_t>(best));
    pipeline.issue(node, pipeline.getIssueCycle(node, bestReady));
    inAccesses = isAccess(node);
    // A copy takes no time: its result is ready when its operand is.
    issued[node] = pipeline.getSlot(node) == CorePipeline::Slot::None
                       ? bestReady
                       : pipeline.getCycle();
    if (countsScalars) {
      scalarsAlive += countScalarGrowth(node);
      for (auto [from, latency] : graph.nodes[node].after)
        --followersLeft[from];
    }
    halves += graph.nodes[node].halves;
    alive += retire(node, users);
    schedule.order.push_back(node);
  }
  schedule.cycles = pipeline.getCycle();
  return schedule;
}

/// Tries each preference in each window. With `onlyBursts`, it takes `Bursts`
/// without a search, unless the block gathers.
static Schedule findBestSchedule(const ScheduleGraph &graph,
                                 CorePipeline &pipeline, bool onlyBursts) {
  BlockScheduler scheduler(graph, pipeline);
  Schedule best = scheduler.run(Preference::Bursts, windows[0]);
  if (onlyBursts && !scheduler.loadsManyLanes())
    return best;
  SmallVector<size_t> widths(std::begin(windows), std::end(windows));
  if (scheduler.loadsManyLanes())
    widths.push_back(gatherWindow);
  for (size_t window : widths)
    for (Preference preference :
         {Preference::Oldest, Preference::Loads, Preference::LongestChain})
      if (Schedule other = scheduler.run(preference, window);
          other.cycles < best.cycles)
        best = std::move(other);
  return best;
}

/// How many general registers a loop reads from its start.
static size_t countGeneralInputs(const MachineBasicBlock &loop,
                                 const RegisterKinds &registers) {
  const MachineRegisterInfo &info = loop.getParent()->getRegInfo();
  DenseSet<Register> inputs;
  for (const MachineInstr &instruction :
       make_range(loop.getFirstNonPHI(), loop.end()))
    for (const MachineOperand &use : instruction.all_uses())
      if (Register reg = use.getReg();
          reg.isVirtual() && !registers.countVectors(reg))
        if (const MachineInstr *definition = info.getVRegDef(reg);
            definition &&
            (definition->isPHI() || definition->getParent() != &loop))
          inputs.insert(reg);
  return inputs.size();
}

/// How many loads of a loop can be split for free. Each 128-bit instruction
/// leaves a second slot free in its cycle. Other small instructions take some
/// of those, and each split load needs three.
static size_t countHideableLoads(const MachineBasicBlock &block,
                                 const ScheduleGraph &graph,
                                 const CorePipeline &pipeline,
                                 const RegisterKinds &registers) {
  if (!block.isSuccessor(&block) ||
      countGeneralInputs(block, registers) + maxHalves > maxGeneralRegisters)
    return 0;
  int freeSlots = 0;
  for (auto [index, node] : enumerate(graph.nodes)) {
    CorePipeline::Slot slot = pipeline.getSlot(index);
    if (slot == CorePipeline::Slot::Any)
      --freeSlots;
    else if (slot == CorePipeline::Slot::First &&
             !node.instructions.front()->mayLoad())
      ++freeSlots;
  }
  return std::max(freeSlots, 0) / 3;
}

bool KernelScheduler::runOnMachineFunction(MachineFunction &function) {
  TargetSchedModel model;
  model.init(&function.getSubtarget());
  if (!model.hasInstrSchedModel() || function.getFunction().hasOptNone())
    return false;

  shareImmediates(function);
  if (function.getFunction().hasFnAttribute(fewVectorPipesFunctionAttr))
    reloadInsteadOfCopying(function);
  RegisterKinds registers(function);
  bool little = function.getFunction().hasFnAttribute(narrowLoadsFunctionAttr);
  LittleCore core = function.getSubtarget().getTuneCPU() == "cortex-a55"
                        ? LittleCore::A55
                        : LittleCore::A53;
  std::unique_ptr<CorePipeline> pipeline =
      little ? createLittlePipeline(core, registers)
             : createModelledPipeline(model);
  bool outOfOrder = !little && model.getMCSchedModel()->isOutOfOrder();
  if (outOfOrder)
    reloadInsteadOfRemaking(function);

  LiveOuts liveOuts = findLiveVectors(function, registers);
  for (MachineBasicBlock &block : function) {
    if (any_of(block, [](const MachineInstr &instruction) {
          return instruction.isCall() || instruction.isPosition();
        }))
      continue;
    auto buildGraph = [&] {
      return ScheduleGraph(block, liveOuts, registers, *pipeline, little);
    };
    ScheduleGraph graph = buildGraph();
    bool streams = 4 * size_t(count_if(block, getAccessBytes)) > block.size();
    Schedule best = findBestSchedule(graph, *pipeline, outOfOrder && streams);

    SplitLoads split(
        block,
        little ? countHideableLoads(block, graph, *pipeline, registers) : 0);
    if (!split.empty()) {
      ScheduleGraph splitGraph = buildGraph();
      Schedule other =
          findBestSchedule(splitGraph, *pipeline, /*onlyBursts=*/false);
      if (other.cycles > best.cycles * worthSplitting) {
        split.undo();
      } else {
        graph = std::move(splitGraph);
        best = std::move(other);
      }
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
