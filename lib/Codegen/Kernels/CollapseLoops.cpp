//===- CollapseLoops.cpp - Flat buffers and fewer, longer loops -----------===//
//
// Joins the dimensions of each buffer, and then each two loops that all indices
// and guards run through as one. Longer loops have fewer remainders.
//
//   lwk.nest [8, 5, 3] { y[i, j, c] = x[i, j, c] + bias[c] }
//
// becomes
//
//   lwk.nest [40, 3] { y[3 * i + c] = x[3 * i + c] + bias[c] }
//
//===----------------------------------------------------------------------===//

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"

namespace lanewise {
#define GEN_PASS_DEF_COLLAPSELOOPSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// Joins each dense dimension of the buffer for which `joins` holds to the one
/// before. Its index is then `outer * extent + inner`, or just `inner` if it is
/// open.
static void joinBufferDims(Access access, function_ref<bool(unsigned)> joins) {
  OpBuilder builder(access.getNest());
  AffineMap map = access.getMap();
  ValueRange strides = getOuterStrides(access.getBuffer());
  SmallVector<OpFoldResult> sizes;
  SmallVector<AffineExpr> indices;
  for (auto [dim, size] : llvm::enumerate(getBufferSizes(access.getBuffer()))) {
    if (dim <= strides.size() || !joins(dim)) {
      sizes.push_back(size);
      indices.push_back(map.getResult(dim));
      continue;
    }
    sizes.back() = Factors({sizes.back(), size})
                       .build(builder, access.getBuffer().getLoc());
    int64_t extent = access.getType().getDimSize(dim);
    indices.back() =
        LinearForm(indices.back() *
                           (ShapedType::isStatic(extent) ? extent : 0) +
                       map.getResult(dim),
                   map.getNumDims(), map.getNumSymbols())
            .toExpr(map.getContext());
  }
  if (sizes.empty()) {
    sizes.push_back(builder.getIndexAttr(1));
    indices.push_back(builder.getAffineConstantExpr(0));
  }
  access.redirect(createView(builder, access.getBuffer(), sizes, strides),
                  AffineMap::get(map.getNumDims(), map.getNumSymbols(), indices,
                                 map.getContext()));
}

/// Every index, inequality and position in the nest.
static SmallVector<LinearForm> getLinearForms(lwk::NestOp nest,
                                              unsigned numDims) {
  SmallVector<LinearForm> forms;
  nest.walk([&](Operation *op) {
    for (AffineExpr inequality : getGuard(op))
      forms.emplace_back(inequality, numDims);
    if (isa<lwk::LoadOp, lwk::StoreOp, lwk::IndexOp>(op)) {
      AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
      for (AffineExpr index : map.getResults())
        forms.emplace_back(index, numDims, map.getNumSymbols());
    }
  });
  return forms;
}

/// Orders the loops by the strides of the last store, the largest first.
static void sortLoops(lwk::NestOp nest) {
  LinearForm offset = getAccesses(nest).back().getOffset();
  auto order = llvm::to_vector(llvm::seq(nest.getRank()));
  llvm::sort(order, [&](unsigned a, unsigned b) {
    return std::pair(-std::abs(offset.dims[a]), a) <
           std::pair(-std::abs(offset.dims[b]), b);
  });
  SmallVector<AffineExpr> point(nest.getRank());
  SmallVector<OpFoldResult> extents;
  for (auto [position, dim] : llvm::enumerate(order)) {
    point[dim] = getAffineDimExpr(position, nest.getContext());
    extents.push_back(nest.getExtents()[dim]);
  }
  substituteDims(nest, point, nest.getRank());
  nest.setExtents(extents);
}

/// Joins the buffer dimensions that loops `outer` and `outer + 1` index, the
/// second of them open, if every access takes them whole and in this order.
static bool joinOpenDims(lwk::NestOp nest, unsigned outer, unsigned numDims) {
  SmallVector<std::pair<Access, unsigned>> joins;
  AffineExpr first = getAffineDimExpr(outer, nest.getContext());
  Builder builder(nest.getContext());
  for (Access access : getAccesses(nest)) {
    ArrayRef<AffineExpr> indices = access.getMap().getResults();
    for (unsigned dim = getOuterStrides(access.getBuffer()).size() + 1;
         dim < indices.size(); ++dim) {
      LinearForm inner(indices[dim], numDims, access.getMap().getNumSymbols());
      if (indices[dim - 1] == first && inner.dims[outer] == 0 &&
          access.getType().isDynamicDim(dim) &&
          Factors({getBufferSizes(access.getBuffer())[dim]}) ==
              Factors({getAllExtents(nest)[outer + 1],
                       builder.getIndexAttr(inner.dims[outer + 1])}))
        joins.emplace_back(access, dim);
    }
  }
  size_t users = llvm::count_if(
      getLinearForms(nest, numDims), [&](const LinearForm &form) {
        return form.dims[outer] || form.dims[outer + 1];
      });
  if (users != 2 * joins.size())
    return false;
  for (auto [access, joined] : joins)
    joinBufferDims(access, [&](unsigned dim) { return dim == joined; });
  return true;
}

static void collapse(lwk::NestOp nest) {
  for (Access access : getAccesses(nest))
    joinBufferDims(access, [&](unsigned dim) {
      return !access.getType().isDynamicDim(dim);
    });
  if (!isUnconstrained(nest))
    return;
  sortLoops(nest);

  lwk::ReduceOp reduce = getReduction(nest);
  SmallVector<int64_t> domain(nest.getStaticExtents());
  if (reduce)
    llvm::append_range(domain, reduce.getExtents());
  for (unsigned inner = domain.size(); inner-- > 1;) {
    unsigned outer = inner - 1, rank = nest.getRank();
    if (inner == rank)
      continue;
    bool open = ShapedType::isDynamic(domain[inner]);
    if (open ? !joinOpenDims(nest, outer, domain.size())
             : !llvm::all_of(getLinearForms(nest, domain.size()),
                             [&](const LinearForm &form) {
                               return form.dims[outer] ==
                                      form.dims[inner] * domain[inner];
                             }))
      continue;

    SmallVector<AffineExpr> point = getDimExprs(inner, nest.getContext());
    point.insert(point.begin() + outer,
                 getAffineConstantExpr(0, nest.getContext()));
    substituteDims(inner < rank ? nest : reduce.getOperation(), point, inner);
    OpBuilder builder(nest);
    SmallVector<OpFoldResult> extents = getAllExtents(nest);
    extents[outer] =
        Factors({extents[outer], extents[inner]}).build(builder, nest.getLoc());
    extents.erase(extents.begin() + inner);
    domain = decomposeMixedValues(extents).first;
    if (inner < rank)
      nest.setExtents(ArrayRef(extents).take_front(rank - 1));
    else
      reduce.setMixedExtents(ArrayRef(extents).drop_front(rank));
  }
}

namespace {
struct CollapseLoopsPass
    : lanewise::impl::CollapseLoopsPassBase<CollapseLoopsPass> {
  void runOnOperation() override {
    for (lwk::NestOp nest : getNests(getOperation()))
      collapse(nest);
  }
};
} // namespace
