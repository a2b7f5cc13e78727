//===- ResultAxes.h - Where a result's axes come from -----------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_RESULTAXES_H
#define LANEWISE_DIALECT_LW_RESULTAXES_H

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"

namespace lanewise::lw {

/// The sizes of the result of a transpose, a gather or a reduction, each of
/// which is a size of an operand. Returns nothing for any other op.
/// `getSizes(i)` gives the sizes of operand `i`: formulas for an importer, and
/// values for the lowering.
template <typename SizeList>
std::optional<SizeList>
pickResultSizes(mlir::Operation *op,
                llvm::function_ref<SizeList(unsigned)> getSizes) {
  auto dropAxes = [&](llvm::ArrayRef<int64_t> sortedAxes) {
    SizeList sizes = getSizes(0);
    for (int64_t axis : llvm::reverse(sortedAxes))
      sizes.erase(sizes.begin() + axis);
    return sizes;
  };
  if (auto reduce = mlir::dyn_cast<ReduceOp>(op))
    return dropAxes(reduce.getSortedAxes());
  if (auto reduce = mlir::dyn_cast<ArgReduceOp>(op))
    return dropAxes(int64_t{reduce.getPositiveAxis()});
  if (auto transpose = mlir::dyn_cast<TransposeOp>(op)) {
    SizeList input = getSizes(0), sizes;
    for (int64_t axis : transpose.getPermutation())
      sizes.push_back(input[axis]);
    return sizes;
  }
  if (auto gather = mlir::dyn_cast<GatherOp>(op)) {
    int64_t axis = gather.getPositiveAxis();
    SizeList sizes = dropAxes(axis), indices = getSizes(1);
    sizes.insert(sizes.begin() + axis, indices.begin() + gather.getBatchDims(),
                 indices.end());
    return sizes;
  }
  if (auto gather = mlir::dyn_cast<GatherNdOp>(op)) {
    SizeList input = getSizes(0), sizes = getSizes(1);
    sizes.pop_back();
    sizes.append(input.begin() + gather.getBatchDims() +
                     getShape(op->getOperand(1)).back(),
                 input.end());
    return sizes;
  }
  return std::nullopt;
}

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_RESULTAXES_H
