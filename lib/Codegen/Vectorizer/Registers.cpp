//===- Registers.cpp - What vector code needs of the registers ------------===//

#include "Registers.h"

#include "Plan.h"
#include "Shuffles.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// Registers that the instruction selector's own temporaries need.
static constexpr int64_t numScratchRegisters = 3;

int64_t lanewise::countRegisters(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type || value.getDefiningOp<ub::PoisonOp>())
    return 0;
  if (SplatElementsAttr splat; matchPattern(value, m_Constant(&splat))) {
    // A count of bits to shift by is an immediate.
    bool isImmediate = llvm::all_of(
        value.getUsers(), llvm::IsaPred<arith::ShLIOp, arith::ShRSIOp,
                                        arith::ShRUIOp, lwk::ShiftRoundOp>);
    return isImmediate ? 0 : 1;
  }
  if (value.getDefiningOp<vector::BroadcastOp>())
    return 1;
  int64_t bytes = type.getNumElements() * getByteWidth(type);
  // A few bytes are loaded as one integer.
  if (bytes < registerBytes / 2 && value.getDefiningOp<vector::LoadOp>())
    return 0;
  return llvm::divideCeilSigned(bytes, registerBytes);
}

static bool isMultiply(Operation *op) {
  return isa<arith::MulFOp, vector::FMAOp, lwk::Dot4Op>(op) ||
         (isa<arith::MulIOp>(op) &&
          getByteWidth(op->getResult(0).getType()) > 1);
}

bool lanewise::isAbsorbed(Operation *op) {
  if (isa<vector::BitCastOp, arith::BitcastOp, lwk::FreezeOp>(op))
    return true;
  // A scalar is a vector of one lane on its way from or to memory.
  if (isa<vector::ExtractOp>(op))
    return getNumLanes(op->getOperand(0)) == 1;
  if (isa<vector::BroadcastOp>(op))
    return getNumLanes(op->getResult(0)) == 1;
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

std::optional<int64_t> PressureMeter::countOwn(Value value) {
  auto [count, isNew] = counts.try_emplace(value);
  if (Operation *op = value.getDefiningOp(); isNew && !(op && isAbsorbed(op)))
    count->second = countRegisters(value);
  return count->second;
}

void PressureMeter::addHolders(Value value, SmallVectorImpl<Value> &holders) {
  if (!isa<VectorType>(value.getType()))
    return;
  if (countOwn(value))
    return holders.push_back(value);
  for (Value operand : value.getDefiningOp()->getOperands())
    addHolders(operand, holders);
}

const PressureMeter::Reading &PressureMeter::measure(scf::ForOp loop) {
  if (auto known = readings.find(loop); known != readings.end())
    return known->second;
  Reading reading;
  Block *body = loop.getBody();
  DenseSet<Value> alive;
  int64_t current = numScratchRegisters;
  auto use = [&](ArrayRef<Value> holders) {
    for (Value value : holders) {
      if (value.getParentBlock() != body)
        reading.invariants.insert(value);
      else if (alive.insert(value).second)
        current += *countOwn(value);
    }
  };
  for (Operation &op : llvm::reverse(*body)) {
    if (op.getNumResults() == 1 && !countOwn(op.getResult(0)))
      continue;
    for (Value result : op.getResults())
      if (alive.erase(result))
        current -= *countOwn(result);
    if (auto inner = dyn_cast<scf::ForOp>(op)) {
      const Reading &within = measure(inner);
      int64_t own = within.registers - numScratchRegisters;
      for (Value value : within.invariants)
        own -= *countOwn(value);
      use(within.invariants.getArrayRef());
      reading.registers = std::max(reading.registers, current + own);
    }
    SmallVector<Value> holders;
    for (Value operand : op.getOperands())
      addHolders(operand, holders);
    use(holders);
    reading.registers = std::max(reading.registers, current);
  }
  for (Value value : reading.invariants)
    reading.registers += *countOwn(value);
  return readings[loop] = std::move(reading);
}

/// Gives the ops directly in `loop` their own copies of the `reloaded` loads,
/// of the lanes that they multiply by, and of the absorbed ops between.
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
    bool changes =
        reloaded.contains(value) || (getSplatSource(value) && isAbsorbed(op));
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

void lanewise::reloadWhatWouldSpill(Block &block, PressureMeter &meter) {
  for (scf::ForOp loop : block.getOps<scf::ForOp>()) {
    reloadWhatWouldSpill(*loop.getBody(), meter);
    // LLVM picks a lane in the multiply only if both are in one block.
    reload(loop, {});
    const PressureMeter::Reading &reading = meter.measure(loop);
    if (reading.registers <= numVectorRegisters)
      continue;
    // A reloaded value needs a register for a moment too.
    int64_t excess =
        reading.registers - numVectorRegisters + numScratchRegisters;
    DenseSet<Value> reloaded;
    for (Value value : reading.invariants) {
      if (excess > 0 && value.getDefiningOp<vector::LoadOp>() &&
          llvm::none_of(loop.getOps<scf::ForOp>(), [&](scf::ForOp inner) {
            return meter.measure(inner).invariants.contains(value);
          })) {
        reloaded.insert(value);
        excess -= countRegisters(value);
      }
    }
    if (reloaded.empty())
      continue;
    reload(loop, reloaded);
    meter.forget(loop);
  }
}
