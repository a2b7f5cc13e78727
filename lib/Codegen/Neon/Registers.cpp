//===- Registers.cpp - Vectors of any length as NEON registers ------------===//

#include "Registers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;

/// Whether a mask is neither a broadcast of one lane nor a run of lanes.
static bool movesLanes(ArrayRef<int64_t> mask) {
  return !llvm::all_equal(mask) &&
         llvm::any_of(llvm::enumerate(mask), [&](auto lane) {
           return lane.value() >= 0 &&
                  lane.value() != mask.front() + int64_t(lane.index());
         });
}

Value neon::takePiece(LaneBuilder &b, Value vector, int64_t first,
                      int64_t count) {
  int64_t size = getNumLanes(vector);
  if (first == 0 && count == size)
    return vector;
  auto type = VectorType::get(count, getElementTypeOrSelf(vector));
  SplatElementsAttr splat;
  if (matchPattern(vector, m_Constant(&splat)))
    return arith::ConstantOp::create(b, splat.resizeSplat(type));
  if (auto broadcast = vector.getDefiningOp<vector::BroadcastOp>();
      broadcast && !isa<VectorType>(broadcast.getSourceType()))
    return vector::BroadcastOp::create(b, type, broadcast.getSource());

  // Looking through shuffles keeps a lane's broadcast in one piece, which is
  // what the by-element instructions match.
  auto shuffle = vector.getDefiningOp<vector::ShuffleOp>();
  // Widening instructions read either half of a register, so one shuffle serves
  // both.
  if (int64_t whole = registerBits / getLaneWidth(vector);
      shuffle && 2 * count == whole && size % whole == 0 && first < size &&
      first % count == 0 && movesLanes(shuffle.getMask().slice(first, count))) {
    Value own = takePiece(b, vector, first / whole * whole, whole);
    return vector::ShuffleOp::create(
        b, own, ub::PoisonOp::create(b, own.getType()),
        llvm::to_vector(llvm::seq(first % whole, first % whole + count)));
  }
  SmallVector<int64_t> mask(count, vector::ShuffleOp::kPoisonIndex);
  for (int64_t lane = first; lane < std::min(first + count, size); ++lane)
    mask[lane - first] = shuffle ? shuffle.getMask()[lane] : lane;
  if (shuffle && llvm::all_equal(shuffle.getMask()))
    llvm::fill(mask, shuffle.getMask().front());

  // LLVM sinks a hoisted half register back to the instruction that can read it
  // in place, but only if the shuffle's other source is poison.
  Value source = shuffle ? shuffle.getV1() : vector;
  Value other = *llvm::max_element(mask) < getNumLanes(source)
                    ? ub::PoisonOp::create(b, source.getType())
                    : Value(shuffle.getV2());
  return b.createOrFold<vector::ShuffleOp>(source, other, mask);
}

Value neon::reinterpretLanes(LaneBuilder &b, Value vector, unsigned width) {
  int64_t lanes = getNumLanes(vector) * getLaneWidth(vector) / width;
  return b.createOrFold<vector::BitCastOp>(
      VectorType::get(lanes, b.getIntegerType(width)), vector);
}

Value neon::mapPieces(LaneBuilder &b, ValueRange operands, int64_t lanes,
                      function_ref<Value(ArrayRef<Value>)> compute) {
  int64_t size = getNumLanes(operands.front());
  SmallVector<Value> results;
  for (int64_t first = 0; first < size; first += lanes)
    results.push_back(compute(llvm::map_to_vector(operands, [&](Value operand) {
      return takePiece(b, operand, first, lanes);
    })));
  auto shuffle = [&](Value x, Value y, ArrayRef<int64_t> mask) -> Value {
    return vector::ShuffleOp::create(b, x, y, mask);
  };
  // `compute` may join lanes, in the same ratio for each piece.
  return takePiece(b, concatenate(shuffle, results), 0,
                   size * getNumLanes(results.front()) / lanes);
}

int64_t neon::getRegisterLanes(Value vector) {
  int64_t lanes = registerBits / getLaneWidth(vector);
  return lanes > 2 && getNumLanes(vector) <= lanes / 2 ? lanes / 2 : lanes;
}

Value neon::callIntrinsic(LaneBuilder &b, const Twine &name, Type result,
                          ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(
             b, result, b.getStringAttr("llvm.aarch64.neon." + name), operands)
      .getResult(0);
}
