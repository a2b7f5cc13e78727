//===- TermCombiner.cpp - Combining the terms of a reduction --------------===//

#include "TermCombiner.h"

#include "Shuffles.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;

/// Matches an unzip, a shuffle that takes every second lane, or an extension of
/// one.
static vector::ShuffleOp matchUnzip(Value value) {
  if (Operation *op = value.getDefiningOp();
      isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op))
    value = op->getOperand(0);
  auto shuffle = value.getDefiningOp<vector::ShuffleOp>();
  if (!shuffle || getNumLanes(shuffle) != getNumLanes(shuffle.getV1()))
    return nullptr;
  ArrayRef<int64_t> mask = shuffle.getMask();
  return llvm::all_of(llvm::enumerate(mask),
                      [&](auto lane) {
                        return lane.value() ==
                               mask[0] + 2 * int64_t(lane.index());
                      })
             ? shuffle
             : nullptr;
}

/// If `a` and `b` are unzips of the same two vectors, those unzips.
static std::optional<std::array<vector::ShuffleOp, 2>> matchUnzipPair(Value a,
                                                                      Value b) {
  vector::ShuffleOp even = matchUnzip(a), odd = matchUnzip(b);
  if (!even || !odd || even.getResult() != a || odd.getResult() != b ||
      even->getOperands() != odd->getOperands())
    return std::nullopt;
  return std::array{even, odd};
}

/// Rewrites op(unzip(e0, e1), unzip(o0, o1)) as unzip(op(e0, o0), op(e1, o1)),
/// where each e and o are the even and odd lanes of the same vectors. Each op
/// is then one pairwise instruction. Loads with a stride of four or more give
/// this pattern. Returns null if it does not match.
Value TermCombiner::combineBeforeUnzip(Value a, Value b) {
  vector::ShuffleOp first = matchUnzip(a), second = matchUnzip(b);
  if (!first || !second || first.getMask() != second.getMask() ||
      a.getDefiningOp()->getName() != b.getDefiningOp()->getName() ||
      first.getType() != second.getType())
    return nullptr;
  for (auto [x, y] : llvm::zip(first->getOperands(), second->getOperands()))
    if (x == y || !matchUnzipPair(x, y))
      return nullptr;
  auto extend = [&](Value value) {
    Operation *extension = a.getDefiningOp();
    if (extension == first)
      return value;
    Operation *copy = extension->clone();
    copy->setOperand(0, value);
    return code.insert(copy);
  };
  SmallVector<Value, 2> halves;
  for (auto [x, y] : llvm::zip(first->getOperands(), second->getOperands())) {
    Value even = extend(x);
    halves.push_back(combine(even, extend(y)));
  }
  return code(halves[0], halves[1], first.getMask());
}

/// Matches even(x, y) + odd(x, y), where x is itself a sum, and returns the two
/// unzips.
static std::optional<std::array<vector::ShuffleOp, 2>>
matchSecondPairing(Value value) {
  auto sum = value.getDefiningOp<arith::AddIOp>();
  if (!sum)
    return std::nullopt;
  auto unzips = matchUnzipPair(sum.getLhs(), sum.getRhs());
  if (!unzips || !unzips->front().getV1().getDefiningOp<arith::AddIOp>())
    return std::nullopt;
  return unzips;
}

/// Rewrites pairs(x0, y0) + pairs(x1, y1) as pairs(x0 + x1, y0 + y1), where
/// `pairs` adds neighbouring lanes. The rows of a window then need that step
/// once, and not once each. Returns null if it does not match.
Value TermCombiner::addBeforePairing(Value a, Value b) {
  auto first = matchSecondPairing(a), second = matchSecondPairing(b);
  if (kind != lwk::Combiner::Add || !first || !second ||
      llvm::any_of(llvm::zip(*first, *second), [](auto both) {
        return std::get<0>(both).getMask() != std::get<1>(both).getMask();
      }))
    return nullptr;
  auto [even, odd] = *first;
  Value low = combine(even.getV1(), second->front().getV1());
  Value high = combine(even.getV2(), second->front().getV2());
  Value evens = code(low, high, even.getMask());
  return code.make<arith::AddIOp>(evens, code(low, high, odd.getMask()));
}

Value TermCombiner::combine(Value a, Value b) {
  Type element = getElementTypeOrSelf(a);
  for (auto [kept, other] : {std::pair(a, b), std::pair(b, a)}) {
    Attribute value;
    if (!matchPattern(other, m_Constant(&value)))
      continue;
    if (auto splat = dyn_cast<SplatElementsAttr>(value))
      value = splat.getSplatValue<Attribute>();
    if (value == lwk::getIdentity(kind, element))
      return kept;
  }
  if (Value early = combineBeforeUnzip(a, b))
    return early;
  if (Value early = addBeforePairing(a, b))
    return early;
  if (a.getType() != b.getType()) {
    int64_t lanes = getNumLanes(isa<VectorType>(a.getType()) ? a : b);
    a = code.broadcast(a, lanes);
    b = code.broadcast(b, lanes);
  }
  return code.makeNamed(lwk::getCombiningOpName(kind, element), a, b);
}

Value TermCombiner::combineSharing(ArrayRef<Value> values) {
  if (values.size() == 1)
    return values.front();
  if (values.size() == 2)
    return combine(values[0], values[1]);
  StringRef name =
      lwk::getCombiningOpName(kind, getElementTypeOrSelf(values[0]));
  size_t first = values.size() % 2;
  if (code.hasNamed(name, values[0], values[1]))
    first = 0;
  else if (code.hasNamed(name, values[1], values[2]))
    first = 1;
  SmallVector<Value> pairs(values.take_front(first));
  for (size_t i = first; i < values.size(); i += 2)
    pairs.push_back(combineSharing(values.drop_front(i).take_front(2)));
  return combineSharing(pairs);
}

Value TermCombiner::combineAround(ArrayRef<Value> values, size_t cut) {
  Value before, after;
  for (Value value : llvm::reverse(values.take_front(cut)))
    before = before ? combine(before, value) : value;
  for (Value value : values.drop_front(cut))
    after = after ? combine(after, value) : value;
  return before ? combine(before, after) : after;
}
