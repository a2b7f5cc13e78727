//===- Lanes.cpp - Cutting and joining vectors ----------------------------===//

#include "lanewise/Dialect/Kernel/Lanes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

int64_t lanewise::getNumLanes(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

Value lanewise::sliceLanes(Shuffler shuffle, Value vector, int64_t first,
                           int64_t count) {
  int64_t lanes = getNumLanes(vector);
  if (first == 0 && count == lanes)
    return vector;
  // Look through a concatenation, so that registers keep their identity.
  if (auto joined = vector.getDefiningOp<vector::ShuffleOp>();
      joined && llvm::equal(joined.getMask(), llvm::seq(lanes)) &&
      2 * getNumLanes(joined.getV1()) == lanes) {
    if (first + count <= lanes / 2)
      return sliceLanes(shuffle, joined.getV1(), first, count);
    if (first >= lanes / 2)
      return sliceLanes(shuffle, joined.getV2(), first - lanes / 2, count);
  }
  return shuffle(vector, vector,
                 llvm::map_to_vector(llvm::seq(first, first + count),
                                     [&](int64_t lane) -> int64_t {
                                       if (lane < lanes)
                                         return lane;
                                       return vector::ShuffleOp::kPoisonIndex;
                                     }));
}

Value lanewise::concatenate(Shuffler shuffle, ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  size_t half = llvm::PowerOf2Ceil(vectors.size()) / 2;
  Value low = concatenate(shuffle, vectors.take_front(half));
  Value high = concatenate(shuffle, vectors.drop_front(half));
  int64_t lanes = getNumLanes(low);
  return shuffle(low, sliceLanes(shuffle, high, 0, lanes),
                 llvm::to_vector(llvm::seq(2 * lanes)));
}
