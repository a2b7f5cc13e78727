//===- ScheduleGraph.cpp - What constrains the order of a block -----------===//

#include "ScheduleGraph.h"

#include "CorePipeline.h"
#include "Instructions.h"
#include "Scheduler.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Argument.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"

#include <map>

using namespace llvm;
using namespace lanewise;

/// An undefined value, such as the upper half of a narrowed one, takes no room.
static int countLiveVectors(Register reg, const MachineRegisterInfo &info,
                            const RegisterKinds &registers) {
  int count = registers.countVectors(reg);
  const MachineInstr *definition = count ? info.getVRegDef(reg) : nullptr;
  return definition && !definition->isImplicitDef() ? count : 0;
}

LiveOuts lanewise::findLiveVectors(const MachineFunction &function,
                                   const RegisterKinds &registers) {
  const MachineRegisterInfo &info = function.getRegInfo();
  LiveOuts liveOuts(function.getNumBlockIDs());
  for (unsigned index = 0; index < info.getNumVirtRegs(); ++index) {
    Register reg = Register::index2VirtReg(index);
    const MachineInstr *definition = info.getVRegDef(reg);
    if (!countLiveVectors(reg, info, registers))
      continue;
    SmallVector<const MachineBasicBlock *> pending;
    for (const MachineOperand &use : info.use_nodbg_operands(reg)) {
      const MachineInstr *user = use.getParent();
      if (user->isPHI())
        pending.push_back(user->getOperand(use.getOperandNo() + 1).getMBB());
      else if (user->getParent() != definition->getParent())
        append_range(pending, user->getParent()->predecessors());
    }
    while (!pending.empty()) {
      const MachineBasicBlock *block = pending.pop_back_val();
      if (liveOuts[block->getNumber()].insert(reg).second &&
          block != definition->getParent())
        append_range(pending, block->predecessors());
    }
  }
  return liveOuts;
}

static bool isConstant(const llvm::Value *object) {
  const auto *global = dyn_cast<GlobalVariable>(object);
  return global && global->isConstant();
}

/// Whether a store to one buffer cannot affect the other.
static bool areApart(const llvm::Value *a, const llvm::Value *b) {
  return a != b && any_of(std::array{a, b}, [](const llvm::Value *buffer) {
           const auto *argument = dyn_cast<Argument>(buffer);
           return argument ? argument->hasNoAliasAttr() : isConstant(buffer);
         });
}

/// The argument or global that an access touches, or null if that is unknown.
/// A padded load chooses between a buffer and a constant, and gives the buffer.
static const llvm::Value *findBuffer(const MachineInstr &access) {
  if (!access.hasOneMemOperand() || !access.memoperands().front()->getValue())
    return nullptr;
  SmallVector<const llvm::Value *> objects;
  getUnderlyingObjects(access.memoperands().front()->getValue(), objects,
                       nullptr,
                       /*MaxLookup=*/0);
  if (objects.size() > 1)
    erase_if(objects, isConstant);
  if (objects.size() != 1)
    return nullptr;
  return isa<Argument, GlobalVariable>(objects.front()) ? objects.front()
                                                        : nullptr;
}

/// Whether an instruction only gives a register, or its parts, another name.
static bool renames(const MachineInstr &instruction) {
  return instruction.isCopy() ||
         (instruction.isRegSequence() &&
          all_of(instruction.all_uses(), [&](const MachineOperand &part) {
            return part.getSubReg() &&
                   part.getReg() == instruction.getOperand(1).getReg();
          }));
}

namespace {

class GraphBuilder {
public:
  GraphBuilder(ScheduleGraph &graph, MachineBasicBlock &block,
               const RegisterKinds &registers, const CorePipeline &pipeline);

  void pairAccesses();
  void addEdges();
  void addValues(const DenseSet<Register> &liveOut);
  void keepStreamsInOrder();
  void countHalves();

private:
  int countVectors(Register reg) const {
    return countLiveVectors(reg, info, registers);
  }
  /// The address of an access, if it is a register plus a constant.
  std::optional<std::pair<Register, int64_t>>
  getBaseAndOffset(const MachineInstr &access) const;
  bool conflict(const MachineInstr &a, const MachineInstr &b) const;
  void order(const MachineInstr &first, unsigned node, unsigned latency = 0);
  void orderAfterUsers(Register overwritten, unsigned node);

  ScheduleGraph &graph;
  MachineBasicBlock &block;
  const MachineRegisterInfo &info;
  const TargetInstrInfo &instructions;
  const RegisterKinds &registers;
  const CorePipeline &pipeline;
  bool storesAreUnordered;
  DenseMap<const MachineInstr *, const llvm::Value *> buffers;
  DenseMap<const MachineInstr *, unsigned> nodeOf;
};

} // namespace

GraphBuilder::GraphBuilder(ScheduleGraph &graph, MachineBasicBlock &block,
                           const RegisterKinds &registers,
                           const CorePipeline &pipeline)
    : graph(graph), block(block), info(block.getParent()->getRegInfo()),
      instructions(*block.getParent()->getSubtarget().getInstrInfo()),
      registers(registers), pipeline(pipeline),
      storesAreUnordered(block.getParent()->getFunction().hasFnAttribute(
          unorderedStoresFunctionAttr)) {
  for (MachineInstr &instruction :
       make_range(block.getFirstNonPHI(), block.getFirstTerminator())) {
    graph.nodes.push_back({{&instruction}});
    if (instruction.mayLoadOrStore() &&
        !instruction.isDereferenceableInvariantLoad())
      buffers[&instruction] = findBuffer(instruction);
  }
}

std::optional<std::pair<Register, int64_t>>
GraphBuilder::getBaseAndOffset(const MachineInstr &access) const {
  const MachineOperand *base = nullptr;
  int64_t offset = 0;
  bool scalable = false;
  if (!instructions.getMemOperandWithOffset(access, base, offset, scalable,
                                            info.getTargetRegisterInfo()) ||
      !base->isReg())
    return std::nullopt;
  return std::pair(base->getReg(), offset);
}

bool GraphBuilder::conflict(const MachineInstr &a,
                            const MachineInstr &b) const {
  if (!(a.mayStore() || b.mayStore()))
    return false;
  auto first = buffers.find(&a), second = buffers.find(&b);
  if (first == buffers.end() || second == buffers.end())
    return false;
  if (first->second && second->second &&
      (areApart(first->second, second->second) ||
       (storesAreUnordered && first->second == second->second && !a.mayLoad() &&
        !b.mayLoad())))
    return false;
  return !instructions.areMemAccessesTriviallyDisjoint(a, b);
}

/// Joins each two accesses to neighbouring addresses into one node, to become
/// `ldp` or `stp`. A pair of loads takes the place of the earlier, and a pair
/// of stores that of the later.
void GraphBuilder::pairAccesses() {
  constexpr unsigned bytes = 16, maxLoadDistance = 48;
  std::map<std::tuple<bool, unsigned, int64_t>, unsigned> accesses;
  for (auto [index, node] : enumerate(graph.nodes)) {
    const MachineInstr &access = *node.instructions.front();
    if (getAccessBytes(access) != bytes ||
        access.getNumExplicitDefs() != (access.mayLoad() ? 1U : 0U))
      continue;
    if (auto address = getBaseAndOffset(access);
        address && address->second % bytes == 0)
      accesses[{access.mayStore(), address->first, address->second}] = index;
  }
  for (auto low = accesses.begin(); low != accesses.end(); ++low) {
    auto [stores, base, offset] = low->first;
    auto high = accesses.find({stores, base, offset + bytes});
    if (high == accesses.end())
      continue;
    auto [early, late] = std::minmax(low->second, high->second);
    auto &moved = graph.nodes[stores ? early : late].instructions;
    bool blocked = !stores && late - early > maxLoadDistance;
    for (unsigned between = early + 1; between < late && !blocked; ++between)
      for (const MachineInstr *other : graph.nodes[between].instructions)
        blocked |= conflict(*other, *moved.front());
    if (blocked)
      continue;
    graph.nodes[stores ? late : early].instructions.push_back(
        moved.pop_back_val());
    accesses.erase(high);
  }
  erase_if(graph.nodes, [](auto &node) { return node.instructions.empty(); });
}

void GraphBuilder::order(const MachineInstr &first, unsigned node,
                         unsigned latency) {
  if (auto from = nodeOf.find(&first);
      from != nodeOf.end() && from->second != node)
    graph.nodes[node].after.push_back({from->second, latency});
}

/// Orders `node` after all users of `overwritten`, whose register it reuses.
/// Otherwise the old value would need a copy.
void GraphBuilder::orderAfterUsers(Register overwritten, unsigned node) {
  if (overwritten.isVirtual())
    for (const MachineInstr &user : info.use_nodbg_instructions(overwritten))
      order(user, node);
}

void GraphBuilder::addEdges() {
  DenseMap<Register, Register> succeeds;
  for (const MachineInstr &phi : block.phis()) {
    for (unsigned i = 1; i < phi.getNumOperands(); i += 2) {
      Register next = phi.getOperand(i).getReg();
      for (const MachineInstr *copy = info.getVRegDef(next);
           copy && copy->isFullCopy() &&
           copy->getOperand(1).getReg().isVirtual();
           copy = info.getVRegDef(next))
        next = copy->getOperand(1).getReg();
      succeeds[next] = phi.getOperand(0).getReg();
    }
  }
  SmallVector<const MachineInstr *> accesses;
  const MachineInstr *lastPhysical = nullptr;
  for (auto [index, node] : enumerate(graph.nodes)) {
    for (const MachineInstr *instruction : node.instructions) {
      // LLVM gives a prefetch side effects only so that it is not deleted.
      bool physical =
          instruction->hasUnmodeledSideEffects() && !isPrefetch(*instruction);
      for (const MachineOperand &operand : instruction->operands()) {
        if (!operand.isReg() || !operand.getReg())
          continue;
        Register reg = operand.getReg();
        if (reg.isPhysical()) {
          physical |= !info.isConstantPhysReg(reg) &&
                      !(operand.isUse() && operand.isImplicit() &&
                        info.isReserved(reg));
        } else if (operand.isDef()) {
          orderAfterUsers(succeeds.lookup(reg), index);
        } else if (const MachineOperand *source = info.getOneDef(reg)) {
          const MachineInstr *producer = source->getParent();
          if (nodeOf.contains(producer))
            order(*producer, index,
                  producer->isTransient()
                      ? 0
                      : pipeline.getLatency(*source, operand));
          if (operand.isTied())
            orderAfterUsers(reg, index);
        }
      }
      // The flags and the argument registers keep their order.
      if (physical && lastPhysical)
        order(*lastPhysical, index);
      if (physical)
        lastPhysical = instruction;
      if (buffers.contains(instruction)) {
        for (const MachineInstr *earlier : accesses)
          if (conflict(*earlier, *instruction))
            order(*earlier, index);
        accesses.push_back(instruction);
      }
      nodeOf[instruction] = index;
    }
  }
}

void GraphBuilder::addValues(const DenseSet<Register> &liveOut) {
  DenseMap<Register, SmallVector<unsigned, 1>> holders;
  auto addValue = [&](Register reg) {
    holders[reg] = {unsigned(graph.values.size())};
    graph.values.push_back({countVectors(reg), 0});
  };
  auto lookUp = [&](Register reg) {
    for (const MachineInstr *copy = info.getVRegDef(reg);
         !holders.contains(reg) && copy && renames(*copy) &&
         countVectors(copy->getOperand(1).getReg());
         copy = info.getVRegDef(reg))
      reg = copy->getOperand(1).getReg();
    if (!holders.contains(reg)) {
      addValue(reg);
      graph.registersOnEntry += graph.values.back().registers;
    }
    return holders[reg];
  };
  for (ScheduleGraph::Node &node : graph.nodes) {
    for (const MachineInstr *instruction : node.instructions) {
      SmallVector<unsigned, 1> read;
      for (const MachineOperand &use : instruction->all_uses())
        if (countVectors(use.getReg()))
          append_range(read, lookUp(use.getReg()));
      append_range(node.uses, read);
      for (const MachineOperand &result : instruction->all_defs()) {
        Register reg = result.getReg();
        if (!countVectors(reg) || info.use_nodbg_empty(reg))
          continue;
        if (instruction->isTransient() && !read.empty()) {
          holders[reg] = read;
        } else {
          node.defines.push_back(graph.values.size());
          addValue(reg);
        }
      }
    }
    sort(node.uses);
    node.uses.erase(unique(node.uses), node.uses.end());
    for (unsigned value : node.uses)
      ++graph.values[value].users;
  }
  int touched = graph.registersOnEntry;
  for (Register reg : liveOut)
    for (unsigned value : lookUp(reg))
      ++graph.values[value].users;
  if (block.isSuccessor(&block))
    graph.idleRegisters = graph.registersOnEntry - touched;
}

/// A little core's prefetcher loses a stream if a load runs far ahead of those
/// before it.
void GraphBuilder::keepStreamsInOrder() {
  DenseMap<Register, const MachineInstr *> lastOfBase;
  for (auto [index, node] : enumerate(graph.nodes)) {
    const MachineInstr *load = node.instructions.front();
    auto address = load->mayLoad() ? getBaseAndOffset(*load) : std::nullopt;
    if (!address)
      continue;
    if (const MachineInstr *last =
            std::exchange(lastOfBase[address->first], load))
      order(*last, index);
  }
}

/// Marks where the upper half of a split load enters a general register, and
/// where it leaves it. See SplitLoads.h.
void GraphBuilder::countHalves() {
  for (ScheduleGraph::Node &node : graph.nodes) {
    const MachineInstr &insertion = *node.instructions.front();
    if (getOpcodeName(insertion) != "INSvi64gpr")
      continue;
    Register half = insertion.getOperand(3).getReg();
    if (!half.isVirtual() || !info.hasOneNonDBGUse(half))
      continue;
    if (auto load = nodeOf.find(info.getVRegDef(half)); load != nodeOf.end()) {
      ++graph.nodes[load->second].halves;
      --node.halves;
    }
  }
}

ScheduleGraph::ScheduleGraph(MachineBasicBlock &block, const LiveOuts &liveOuts,
                             const RegisterKinds &registers,
                             const CorePipeline &pipeline, bool littleCore) {
  GraphBuilder builder(*this, block, registers, pipeline);
  if (!littleCore)
    builder.pairAccesses();
  builder.addEdges();
  if (littleCore)
    builder.keepStreamsInOrder();
  builder.countHalves();
  builder.addValues(liveOuts[block.getNumber()]);
}
