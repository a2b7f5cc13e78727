//===- Picks.cpp - Picks of bytes as tbl and tbx --------------------------===//

#include "Picks.h"

#include "Registers.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::neon;

Value neon::selectPick(LaneBuilder &b, lwk::PickOp op) {
  SmallVector<Value> operands(op.getRegisters());
  operands.push_back(op.getPositions());
  Value picked = callIntrinsic(b, "tbl" + Twine(op.getRegisters().size()),
                               op.getType(), operands);
  // LLVM 22 merges a shuffle of two such picks into one on four registers, and
  // crashes if the shuffle has undefined lanes.
  if (op.getRegisters().size() == 2 &&
      matchPattern(op.getPositions(), m_Constant()))
    return lwk::FreezeOp::create(b, picked);
  return picked;
}

/// The bytes that constant picks fill, if `value` is made of those alone.
static std::optional<uint16_t> getPickedBytes(Value value) {
  if (auto both = value.getDefiningOp<arith::OrIOp>()) {
    auto lhs = getPickedBytes(both.getLhs()),
         rhs = getPickedBytes(both.getRhs());
    return lhs && rhs ? std::optional<uint16_t>(*lhs | *rhs) : std::nullopt;
  }
  auto pick = value.getDefiningOp<lwk::PickOp>();
  DenseIntElementsAttr positions;
  if (!pick || !matchPattern(pick.getPositions(), m_Constant(&positions)))
    return std::nullopt;
  uint16_t filled = 0;
  for (auto [byte, position] : llvm::enumerate(positions.getValues<uint8_t>()))
    if (position < pick.getRegisters().size() * getNumLanes(pick))
      filled |= 1 << byte;
  return filled;
}

Value neon::selectMergingPick(LaneBuilder &b, arith::OrIOp op) {
  auto pick = op.getRhs().getDefiningOp<lwk::PickOp>();
  if (!pick || pick.getRegisters().size() != 1)
    return {};
  auto before = getPickedBytes(op.getLhs()), own = getPickedBytes(pick);
  if (!before || !own || (*before & *own))
    return {};
  return callIntrinsic(
      b, "tbx1", op.getType(),
      {op.getLhs(), pick.getRegisters().front(), pick.getPositions()});
}

/// Follows a lane back through the shuffles that moved it.
static std::pair<Value, int64_t> traceLane(Value vector, int64_t lane) {
  auto shuffle = vector.getDefiningOp<vector::ShuffleOp>();
  if (!shuffle || shuffle.getMask()[lane] < 0)
    return {vector, lane};
  int64_t from = shuffle.getMask()[lane], first = getNumLanes(shuffle.getV1());
  return from < first ? traceLane(shuffle.getV1(), from)
                      : traceLane(shuffle.getV2(), from - first);
}

Value neon::extendBytes(LaneBuilder &b, Value bytes) {
  auto pick = traceLane(bytes, 0).first.getDefiningOp<lwk::PickOp>();
  bool respreads = pick && pick.getRegisters().size() <= 2 &&
                   pick.getPositions().getParentBlock() != pick->getBlock();
  SmallVector<int64_t> mask;
  for (int64_t i = 0; respreads && i < getNumLanes(bytes); ++i) {
    auto [source, lane] = traceLane(bytes, i);
    respreads = source == pick;
    mask.append({lane, getNumLanes(pick)});
  }
  if (!respreads)
    return b.resize(bytes, 16, /*isUnsigned=*/true);
  Value positions;
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(pick.getPositions());
    positions = vector::ShuffleOp::create(b, pick.getPositions(),
                                          b.get(pick.getType(), -1), mask);
  }
  return reinterpretLanes(
      b, lwk::PickOp::create(b, positions, pick.getRegisters()), 16);
}
