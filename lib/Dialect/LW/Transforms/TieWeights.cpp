//===- TieWeights.cpp - Stores each large constant once -------------------===//
//
// A language model often uses one matrix as its table of embeddings and,
// transposed, as its last layer. If the exporter or constant folding applies
// that transpose, the matrix is stored twice:
//
//   %table = lw.constant A
//   %weights = lw.constant transpose(A)
//
// This pass keeps one copy:
//
//   %table = lw.constant A
//   %weights = lw.transpose %table
//
//===----------------------------------------------------------------------===//

#include "GraphRewriting.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "lanewise/Import/GraphBuilder.h"

using namespace mlir;

namespace lanewise::lw {

#define GEN_PASS_DEF_TIEWEIGHTSPASS
#include "lanewise/Dialect/LW/Passes.h.inc"

static ArrayRef<char> getBytes(ConstantOp constant) {
  return cast<DenseResourceElementsAttr>(constant.getValue()).getData();
}

static bool isTransposeOf(ConstantOp a, ConstantOp b) {
  ArrayRef<int64_t> shape = getShape(a);
  if (shape.size() != 2 || !llvm::equal(llvm::reverse(shape), getShape(b)))
    return false;
  ArrayRef<char> first = getBytes(a), second = getBytes(b);
  int64_t width = getElementBytes(a.getType());
  for (int64_t row : llvm::seq(shape[0]))
    for (int64_t column : llvm::seq(shape[1]))
      if (first.slice((row * shape[1] + column) * width, width) !=
          second.slice((column * shape[0] + row) * width, width))
        return false;
  return true;
}

/// Replaces `copy` by `kept`, if that holds the same bytes or their transpose.
static bool tie(ConstantOp kept, ConstantOp copy) {
  bool isEqual =
      getShape(kept) == getShape(copy) && getBytes(kept) == getBytes(copy);
  if (!isEqual && !isTransposeOf(kept, copy))
    return false;
  if (copy->isBeforeInBlock(kept))
    kept->moveBefore(copy);
  GraphBuilder builder(OpBuilder(copy), copy.getLoc());
  Tensor same = Tensor(builder, kept)
                    .bitcast(getPlainType(kept.getType().getElementType()));
  if (!isEqual)
    same = same.transpose({1, 0});
  copy.replaceAllUsesWith(Value(same.bitcast(copy.getType().getElementType())));
  copy.erase();
  return true;
}

namespace {
struct TieWeights : impl::TieWeightsPassBase<TieWeights> {
  void runOnOperation() override {
    // Look only at resources. Small constants are dense attributes, which MLIR
    // shares by itself.
    llvm::MapVector<std::tuple<Block *, Type, int64_t>, SmallVector<ConstantOp>>
        alike;
    getOperation()->walk([&](ConstantOp constant) {
      RankedTensorType type = constant.getType();
      if (isa<DenseResourceElementsAttr>(constant.getValue()) &&
          type.getRank() > 0 && !isBool(type))
        alike[{constant->getBlock(), getStorageType(type),
               type.getNumElements()}]
            .push_back(constant);
    });
    for (SmallVector<ConstantOp> &constants : llvm::make_second_range(alike)) {
      // Keep the copy with the most rows. That is the table of embeddings,
      // whose rows must stay contiguous for its gather.
      llvm::sort(constants, [](ConstantOp a, ConstantOp b) {
        int64_t first = getShape(a).front(), second = getShape(b).front();
        return first == second ? a->isBeforeInBlock(b) : first > second;
      });
      SmallVector<ConstantOp> kept;
      for (ConstantOp constant : constants)
        if (llvm::none_of(
                kept, [&](ConstantOp other) { return tie(other, constant); }))
          kept.push_back(constant);
    }
  }
};
} // namespace

} // namespace lanewise::lw
