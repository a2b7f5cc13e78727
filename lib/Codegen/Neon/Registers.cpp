//===- Registers.cpp - Vectors of any length as NEON registers ------------===//

#include "Registers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;

int64_t neon::getLaneCount(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

Value neon::sliceLanes(LaneBuilder &b, Value vector, int64_t first,
                       int64_t count) {
  int64_t size = getLaneCount(vector);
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
  SmallVector<int64_t> mask(count, vector::ShuffleOp::kPoisonIndex);
  for (int64_t lane = first; lane < std::min(first + count, size); ++lane)
    mask[lane - first] = shuffle ? shuffle.getMask()[lane] : lane;
  if (shuffle && llvm::all_equal(shuffle.getMask()))
    llvm::fill(mask, shuffle.getMask().front());

  // LLVM moves a half that was hoisted back to the instruction that can read it
  // in place, but only if the shuffle's other source is poison.
  Value source = shuffle ? shuffle.getV1() : vector;
  Value other = *llvm::max_element(mask) < getLaneCount(source)
                    ? ub::PoisonOp::create(b, source.getType())
                    : Value(shuffle.getV2());
  return b.createOrFold<vector::ShuffleOp>(source, other, mask);
}

Value neon::reinterpretLanes(LaneBuilder &b, Value vector, unsigned width) {
  int64_t lanes = getLaneCount(vector) * getLaneWidth(vector) / width;
  return b.createOrFold<vector::BitCastOp>(
      VectorType::get(lanes, b.getIntegerType(width)), vector);
}

static Value concatenate(LaneBuilder &b, ArrayRef<Value> pieces) {
  if (pieces.size() == 1)
    return pieces.front();
  size_t half = llvm::PowerOf2Ceil(pieces.size()) / 2;
  Value low = concatenate(b, pieces.take_front(half));
  int64_t lanes = neon::getLaneCount(low);
  Value high =
      neon::sliceLanes(b, concatenate(b, pieces.drop_front(half)), 0, lanes);
  return vector::ShuffleOp::create(b, low, high,
                                   llvm::to_vector(llvm::seq(2 * lanes)));
}

Value neon::mapPieces(LaneBuilder &b, ValueRange operands, int64_t lanes,
                      function_ref<Value(ArrayRef<Value>)> compute) {
  int64_t size = getLaneCount(operands.front());
  SmallVector<Value> results;
  for (int64_t first = 0; first < size; first += lanes)
    results.push_back(compute(llvm::map_to_vector(operands, [&](Value operand) {
      return sliceLanes(b, operand, first, lanes);
    })));
  // `compute` may join lanes, in the same ratio for each piece.
  return sliceLanes(b, concatenate(b, results), 0,
                    size * getLaneCount(results.front()) / lanes);
}

int64_t neon::getRegisterLanes(Value vector) {
  int64_t lanes = registerBits / getLaneWidth(vector);
  return lanes > 2 && getLaneCount(vector) <= lanes / 2 ? lanes / 2 : lanes;
}

Value neon::callIntrinsic(LaneBuilder &b, const Twine &name, Type result,
                          ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(
             b, result, b.getStringAttr("llvm.aarch64.neon." + name), operands)
      .getResult(0);
}
