//===- Registers.cpp - What vector code needs of the registers ------------===//

#include "Registers.h"

#include "../Kernels/Access.h"
#include "Plan.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// Registers that the instruction selector's own temporaries need.
static constexpr int64_t numScratchRegisters = 2;

int64_t lanewise::countRegisters(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type || value.getDefiningOp<ub::PoisonOp>())
    return 0;
  if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat))) {
    // A count of bits to shift by is an immediate.
    return !llvm::all_of(value.getUsers(),
                         llvm::IsaPred<arith::ShLIOp, arith::ShRSIOp,
                                       arith::ShRUIOp, lwk::ShiftRoundOp>);
  }
  if (value.getDefiningOp<vector::BroadcastOp>())
    return 1;
  return llvm::divideCeilSigned(type.getNumElements() * getByteWidth(type),
                                registerBytes);
}

static bool isMultiply(Operation *op) {
  return isa<arith::MulFOp, LLVM::FMulAddOp, lwk::Dot4Op>(op) ||
         (isa<arith::MulIOp>(op) &&
          getByteWidth(op->getResult(0).getType()) > 1);
}

bool lanewise::isAbsorbed(Operation *op) {
  if (isa<vector::BitCastOp, arith::BitcastOp, LLVM::FreezeOp>(op))
    return true;
  // Additions and multiplications have forms that widen their operands.
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return getByteWidth(op->getResult(0).getType()) ==
               2 * getByteWidth(op->getOperand(0).getType()) &&
           llvm::all_of(
               op->getUsers(),
               llvm::IsaPred<arith::AddIOp, arith::SubIOp, arith::MulIOp>);
  auto shuffle = dyn_cast<vector::ShuffleOp>(op);
  if (!shuffle)
    return false;
  ArrayRef<int64_t> mask = shuffle.getMask();
  if (mask.size() > 1 && llvm::all_equal(mask))
    return llvm::all_of(op->getUsers(), [](Operation *user) {
      return isMultiply(user) ||
             (isa<arith::ExtSIOp>(user) && isAbsorbed(user));
    });
  int64_t perRegister = registerBytes / getByteWidth(shuffle.getType());
  return mask.front() % perRegister == 0 &&
         llvm::all_of(llvm::enumerate(mask), [&](auto entry) {
           return entry.value() < 0 ||
                  entry.value() == mask.front() + int64_t(entry.index());
         });
}

namespace {

class PressureMeter {
public:
  /// Also finds the loop's `invariants`.
  int64_t measure(scf::ForOp loop, SetVector<Value> &invariants);

private:
  /// The values whose registers hold `value`.
  void addHolders(Value value, SetVector<Value> &holders);

  DenseMap<Operation *, bool> absorbed;
};

} // namespace

void PressureMeter::addHolders(Value value, SetVector<Value> &holders) {
  if (!isa<VectorType>(value.getType()))
    return;
  if (Operation *op = value.getDefiningOp()) {
    auto [known, isNew] = absorbed.try_emplace(op);
    if (isNew)
      known->second = isAbsorbed(op);
    if (known->second) {
      for (Value operand : op->getOperands())
        addHolders(operand, holders);
      return;
    }
  }
  holders.insert(value);
}

int64_t PressureMeter::measure(scf::ForOp loop, SetVector<Value> &invariants) {
  DenseSet<Value> alive;
  int64_t current = 0, most = 0;
  for (Operation &op : llvm::reverse(*loop.getBody())) {
    for (Value result : op.getResults())
      if (alive.erase(result))
        current -= countRegisters(result);
    SetVector<Value> read;
    int64_t within = 0;
    if (auto inner = dyn_cast<scf::ForOp>(op)) {
      within = measure(inner, read);
      for (Value value : read)
        within -= countRegisters(value);
    }
    auto use = [&] {
      for (Value value : read) {
        if (value.getParentBlock() != loop.getBody())
          invariants.insert(value);
        else if (alive.insert(value).second)
          current += countRegisters(value);
      }
    };
    use();
    most = std::max(most, current + within);
    if (op.getNumResults() != 1 || !absorbed.lookup(&op))
      for (Value operand : op.getOperands())
        addHolders(operand, read);
    use();
    most = std::max(most, current);
  }
  for (Value value : invariants)
    most += countRegisters(value);
  return most;
}

int64_t lanewise::getRegisterPressure(scf::ForOp loop) {
  SetVector<Value> invariants;
  return PressureMeter().measure(loop, invariants) + numScratchRegisters;
}

/// Gives the ops directly in `loop` their own copies of the `reloaded` loads,
/// and of the absorbed ops between.
static void reload(scf::ForOp loop, const DenseSet<Value> &reloaded) {
  IRMapping copies;
  OpBuilder builder(loop.getContext());
  auto localize = [&](auto &&self, Value value) -> Value {
    Operation *op = value.getDefiningOp();
    if (!op || op->getBlock() == loop.getBody() ||
        !isa<VectorType>(value.getType()))
      return value;
    if (Value known = copies.lookupOrNull(value))
      return known;
    bool changes = reloaded.contains(value);
    if (!changes && isAbsorbed(op))
      for (Value operand : op->getOperands())
        changes |= self(self, operand) != operand;
    return changes ? builder.clone(*op, copies)->getResult(0) : value;
  };
  for (Operation &op : *loop.getBody()) {
    builder.setInsertionPoint(&op);
    for (OpOperand &operand : op.getOpOperands())
      operand.set(localize(localize, operand.get()));
  }
}

void lanewise::reloadWhatWouldSpill(Block &block) {
  for (scf::ForOp loop : block.getOps<scf::ForOp>()) {
    reloadWhatWouldSpill(*loop.getBody());
    SetVector<Value> invariants, neededInside;
    PressureMeter meter;
    int64_t excess = meter.measure(loop, invariants) + numScratchRegisters -
                     numVectorRegisters;
    if (excess <= 0)
      continue;
    for (scf::ForOp inner : loop.getOps<scf::ForOp>())
      meter.measure(inner, neededInside);
    // A reloaded value needs a register for a moment too.
    excess += numScratchRegisters;
    DenseSet<Value> reloaded;
    for (Value value : invariants) {
      if (excess > 0 && value.getDefiningOp<LLVM::LoadOp>() &&
          !neededInside.contains(value)) {
        reloaded.insert(value);
        excess -= countRegisters(value);
      }
    }
    reload(loop, reloaded);
  }
}
