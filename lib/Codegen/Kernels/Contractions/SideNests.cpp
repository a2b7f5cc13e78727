//===- SideNests.cpp - Nests that prepare the operands of a contraction ---===//

#include "SideNests.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace lanewise;

namespace {

/// A nest over some dimensions of a contraction, with a builder in its body.
struct SideNest {
  SideNest(lwk::ReduceOp reduce, ArrayRef<unsigned> dims);

  /// Copies the ops of `factor` into this nest, at `point`, and returns the
  /// copies of its values. Their maps have `numDims` dimensions.
  SmallVector<Value> copy(const Factor &factor, unsigned numDims);

  LaneBuilder b;
  SmallVector<OpFoldResult> extents;
  lwk::NestOp nest;
  /// Each dimension of the contraction in terms of this nest's.
  SmallVector<AffineExpr> point;
};

} // namespace

SideNest::SideNest(lwk::ReduceOp reduce, ArrayRef<unsigned> dims)
    : b(reduce->getParentOp()) {
  SmallVector<OpFoldResult> all =
      getAllExtents(cast<lwk::NestOp>(reduce->getParentOp()));
  point.assign(all.size(), b.getAffineConstantExpr(0));
  for (auto [own, dim] : llvm::enumerate(dims)) {
    extents.push_back(all[dim]);
    point[dim] = b.getAffineDimExpr(own);
  }
  nest = lwk::NestOp::create(b, extents);
  b.setInsertionPointToStart(nest.getBody());
}

SmallVector<Value> SideNest::copy(const Factor &factor, unsigned numDims) {
  IRMapping copies;
  for (Operation *op : factor.cone)
    substituteDims(b.clone(*op, copies), point, numDims);
  return llvm::map_to_vector(factor.values, [&](Value value) {
    return copies.lookupOrDefault(value);
  });
}

static Value allocateBefore(lwk::NestOp nest, ArrayRef<OpFoldResult> sizes,
                            Type element) {
  LaneBuilder b(nest);
  return memref::AllocOp::create(b, sizes, element);
}

void lanewise::computeAhead(lwk::ReduceOp reduce, const Factor &factor,
                            ArrayRef<unsigned> layout) {
  SideNest side(reduce, layout);
  SmallVector<OpFoldResult> sizes = side.extents;
  sizes.insert(sizes.end() - 1, side.b.getIndexAttr(std::ssize(factor.values)));
  Value buffer =
      allocateBefore(side.nest, sizes, factor.values.front().getType());
  auto getMap = [&](AffineMap dims, size_t value) {
    return dims.insertResult(side.b.getAffineConstantExpr(int64_t(value)),
                             layout.size() - 1);
  };
  for (auto [index, value] : llvm::enumerate(side.copy(factor, layout.size())))
    lwk::StoreOp::create(
        side.b, value, buffer,
        getMap(side.b.getMultiDimIdentityMap(layout.size()), index));
  simplifyBody(side.nest);

  LaneBuilder b(&reduce.getBody()->front());
  AffineMap read = AffineMap::getMultiDimMapWithTargets(side.point.size(),
                                                        layout, b.getContext());
  for (auto [index, value] : llvm::enumerate(factor.values)) {
    Value packed = lwk::LoadOp::create(b, buffer, getMap(read, index));
    Value(value).replaceUsesWithIf(packed, [&](OpOperand &use) {
      return reduce->isAncestor(use.getOwner());
    });
  }
}

Value lanewise::sumAhead(lwk::ReduceOp reduce, Value term) {
  unsigned rank = cast<lwk::NestOp>(reduce->getParentOp()).getRank();
  Factor factor(reduce, term);
  auto dims = llvm::filter_to_vector(
      llvm::seq(rank), [&](unsigned dim) { return factor.dims[dim]; });
  SideNest side(reduce, dims);
  Value buffer = allocateBefore(side.nest, side.extents, term.getType());
  auto sum = lwk::ReduceOp::create(side.b, term.getType(), lwk::Combiner::Add,
                                   reduce.getExtents());
  lwk::StoreOp::create(side.b, sum.getResult(0), buffer,
                       side.b.getMultiDimIdentityMap(dims.size()));
  unsigned numDims = dims.size();
  for (AffineExpr &tap : llvm::drop_begin(side.point, rank))
    tap = side.b.getAffineDimExpr(numDims++);
  side.b.setInsertionPointToStart(&sum.getRegion().emplaceBlock());
  lwk::YieldOp::create(side.b, side.copy(factor, numDims));
  simplifyBody(side.nest);

  LaneBuilder b(reduce);
  return lwk::LoadOp::create(
      b, buffer,
      AffineMap::getMultiDimMapWithTargets(rank, dims, b.getContext()));
}

bool lanewise::readsWholeRows(lwk::LoadOp load) {
  ArrayRef<AffineExpr> indices = load.getMap().getResults();
  unsigned last = load.getMap().getNumDims() - 1;
  auto moves = [&](AffineExpr form) { return form.isFunctionOfDim(last); };
  return !indices.empty() &&
         indices.back() == getAffineDimExpr(last, load.getContext()) &&
         load.getBuffer().getType().getShape().back() ==
             lwk::getDomain(load).back() &&
         llvm::none_of(indices.drop_back(), moves) &&
         llvm::none_of(getGuard(load), moves);
}

void lanewise::padRows(lwk::LoadOp load, int64_t length, int8_t fill) {
  LaneBuilder b(Access(load).getNest());
  SmallVector<OpFoldResult> sizes = getBufferSizes(load.getBuffer());
  sizes.back() = b.getIndexAttr(length);
  Value padded = memref::AllocOp::create(b, sizes, load.getType());
  b.setInsertionPointToStart(lwk::NestOp::create(b, sizes).getBody());
  AffineMap point = b.getMultiDimIdentityMap(sizes.size());
  auto copy = lwk::LoadOp::create(b, load.getBuffer(), point);
  copy.setGuardAttr(
      makeGuard(lwk::getDomain(load).back() - 1 - point.getResults().back(),
                sizes.size()));
  copy.setFillAttr(b.getI8IntegerAttr(fill));
  lwk::StoreOp::create(b, copy, padded, point);
  Access(load).redirect(padded, load.getMap());
}
