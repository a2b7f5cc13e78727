//===- ScheduleGraph.cpp - What constrains the order of a block -----------===//

#include "ScheduleGraph.h"

#include "Scheduler.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/IR/Argument.h"
#include "llvm/IR/GlobalVariable.h"

#include <map>

using namespace llvm;
using namespace lanewise;

static int countVectorRegisters(Register reg, const MachineRegisterInfo &info) {
  if (!reg.isVirtual())
    return 0;
  // An undefined value, such as the upper half of a narrowed one, takes no
  // room.
  if (const MachineInstr *definition = info.getVRegDef(reg);
      !definition || definition->isImplicitDef())
    return 0;
  const TargetRegisterClass *kind = info.getRegClass(reg);
  StringRef name = info.getTargetRegisterInfo()->getRegClassName(kind);
  if (name.starts_with("FPR"))
    return 1;
  // Tuples are named QQ, QQQ, DD and so on.
  return int(
      name.take_while([](char c) { return c == 'Q' || c == 'D'; }).size());
}

LiveOuts lanewise::findLiveVectors(const MachineFunction &function) {
  const MachineRegisterInfo &info = function.getRegInfo();
  LiveOuts liveOuts(function.getNumBlockIDs());
  for (unsigned index = 0; index < info.getNumVirtRegs(); ++index) {
    Register reg = Register::index2VirtReg(index);
    const MachineInstr *definition = info.getVRegDef(reg);
    if (!definition || !countVectorRegisters(reg, info))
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

unsigned lanewise::getAccessBytes(const MachineInstr &instruction) {
  if (!instruction.hasOneMemOperand())
    return 0;
  LocationSize size = instruction.memoperands().front()->getSize();
  return size.hasValue() ? size.getValue().getKnownMinValue() : 0;
}

/// The buffer that an access touches, or null if that is unknown. Constants are
/// never written, and the buffers of a kernel overlap only if it works in
/// place.
static const llvm::Value *findBuffer(const MachineInstr &access) {
  if (!access.hasOneMemOperand() || !access.memoperands().front()->getValue())
    return nullptr;
  SmallVector<const llvm::Value *> objects;
  getUnderlyingObjects(access.memoperands().front()->getValue(), objects,
                       nullptr,
                       /*MaxLookup=*/0);
  if (objects.size() > 1)
    erase_if(objects, IsaPred<GlobalVariable>);
  if (objects.size() != 1)
    return nullptr;
  const auto *argument = dyn_cast<Argument>(objects.front());
  bool apart =
      argument
          ? argument->hasNoAliasAttr() ||
                !argument->getParent()->hasFnAttribute(mayAliasFunctionAttr)
          : isa<GlobalVariable>(objects.front());
  return apart ? objects.front() : nullptr;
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
               const TargetSchedModel &model);

  void pairAccesses();
  void addEdges();
  void addValues(const DenseSet<Register> &liveOut);

private:
  bool conflict(const MachineInstr &a, const MachineInstr &b) const;
  void order(const MachineInstr &first, unsigned node, unsigned latency = 0);
  void orderAfterUsers(Register overwritten, unsigned node);

  ScheduleGraph &graph;
  MachineBasicBlock &block;
  const MachineRegisterInfo &info;
  const TargetSchedModel &model;
  DenseMap<const MachineInstr *, const llvm::Value *> buffers;
  DenseMap<const MachineInstr *, unsigned> nodeOf;
};

} // namespace

GraphBuilder::GraphBuilder(ScheduleGraph &graph, MachineBasicBlock &block,
                           const TargetSchedModel &model)
    : graph(graph), block(block), info(block.getParent()->getRegInfo()),
      model(model) {
  for (MachineInstr &instruction :
       make_range(block.getFirstNonPHI(), block.getFirstTerminator())) {
    graph.nodes.push_back({{&instruction}});
    if (instruction.mayLoadOrStore() &&
        !instruction.isDereferenceableInvariantLoad())
      buffers[&instruction] = findBuffer(instruction);
  }
}

bool GraphBuilder::conflict(const MachineInstr &a,
                            const MachineInstr &b) const {
  if (!(a.mayStore() || b.mayStore()))
    return false;
  auto first = buffers.find(&a), second = buffers.find(&b);
  if (first == buffers.end() || second == buffers.end())
    return false;
  // Stores to a buffer need no order: if two meet, they write the same.
  if (first->second && second->second &&
      (first->second != second->second || (a.mayStore() && b.mayStore())))
    return false;
  return !model.getInstrInfo()->areMemAccessesTriviallyDisjoint(a, b);
}

/// Loads join where the first of them stands, and stores where the second does.
void GraphBuilder::pairAccesses() {
  constexpr unsigned bytes = 16, maxLoadDistance = 48;
  std::map<std::tuple<bool, unsigned, int64_t>, unsigned> accesses;
  for (auto [index, node] : enumerate(graph.nodes)) {
    const MachineInstr &access = *node.instructions.front();
    const MachineOperand *base = nullptr;
    int64_t offset = 0;
    bool scalable = false;
    if (getAccessBytes(access) == bytes &&
        access.getNumExplicitDefs() == unsigned(access.mayLoad()) &&
        model.getInstrInfo()->getMemOperandWithOffset(
            access, base, offset, scalable, info.getTargetRegisterInfo()) &&
        base->isReg() && offset % bytes == 0)
      accesses[{access.mayStore(), base->getReg(), offset}] = index;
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

/// A value that shares its register with the next must be done with by then, or
/// it needs a copy.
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
      bool physical = instruction->hasUnmodeledSideEffects();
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
                      : model.computeOperandLatency(
                            producer, source->getOperandNo(), instruction,
                            operand.getOperandNo()));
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
    graph.values.push_back({countVectorRegisters(reg, info), 0});
  };
  auto lookUp = [&](Register reg) {
    for (const MachineInstr *copy = info.getVRegDef(reg);
         !holders.contains(reg) && copy && renames(*copy) &&
         countVectorRegisters(copy->getOperand(1).getReg(), info);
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
        if (countVectorRegisters(use.getReg(), info))
          append_range(read, lookUp(use.getReg()));
      append_range(node.uses, read);
      for (const MachineOperand &result : instruction->all_defs()) {
        Register reg = result.getReg();
        if (!countVectorRegisters(reg, info) || info.use_nodbg_empty(reg))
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

ScheduleGraph::ScheduleGraph(MachineBasicBlock &block, const LiveOuts &liveOuts,
                             const TargetSchedModel &model, bool pairAccesses) {
  GraphBuilder builder(*this, block, model);
  if (pairAccesses)
    builder.pairAccesses();
  builder.addEdges();
  builder.addValues(liveOuts[block.getNumber()]);
}
