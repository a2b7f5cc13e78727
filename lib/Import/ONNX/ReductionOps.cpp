//===- ReductionOps.cpp - ONNX's reductions and pools ---------------------===//

#include "Window.h"

using namespace mlir;
using lanewise::lw::ReduceKind;

namespace lanewise::onnx {
namespace {

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// A formula that keeps the reduced axes, with size 1.
using Reduction = Tensor (*)(Tensor, ArrayRef<int64_t> axes);

template <ReduceKind kind>
Tensor plain(Tensor x, ArrayRef<int64_t> axes) {
  return x.reduce(kind, axes);
}

Tensor sumSquare(Tensor x, ArrayRef<int64_t> axes) {
  return (x * x).reduce(ReduceKind::Sum, axes);
}

Tensor l1(Tensor x, ArrayRef<int64_t> axes) {
  return x.apply<lw::AbsOp>().reduce(ReduceKind::Sum, axes);
}

Tensor l2(Tensor x, ArrayRef<int64_t> axes) {
  return sumSquare(x, axes).apply<lw::SqrtOp>();
}

Tensor logSum(Tensor x, ArrayRef<int64_t> axes) {
  return x.reduce(ReduceKind::Sum, axes).apply<lw::LogOp>();
}

Tensor logSumExp(Tensor x, ArrayRef<int64_t> axes) {
  // An infinite shift would turn an infinite result into NaN.
  constexpr double largest = std::numeric_limits<float>::max();
  Tensor shift = x.reduce(ReduceKind::Max, axes).clamp(-largest, largest);
  return logSum((x - shift).apply<lw::ExpOp>(), axes) + shift;
}

template <Reduction reduction>
Tensor reduce(NodeBuilder &n) {
  Tensor x = n.input(0);
  Shape axes = n.getAxisSet(x.rank());
  if (axes.empty() && !n.getInt("noop_with_empty_axes", 0))
    axes = getAxisRange(0, x.rank());
  Tensor result = reduction(x, axes);
  return n.getInt("keepdims", 1) ? result : result.dropAxes(axes);
}

template <lw::Extremum extremum>
Tensor argReduce(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  Tensor index = n.make<lw::ArgReduceOp>(n.getI64Type(), extremum, x, axis,
                                         n.getInt("select_last_index", 0) != 0);
  return n.getInt("keepdims", 1) ? index.addAxis(axis) : index;
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

template <Reduction reduction>
Tensor globalPool(NodeBuilder &n) {
  return reduction(n.input(0), getAxisRange(2, n.input(0).rank()));
}

/// The `p`-norm of the elements that `sum` adds.
Tensor lpNorm(NodeBuilder &n, function_ref<Tensor(Tensor)> sum) {
  Tensor x = n.input(0);
  auto p = double(n.getInt("p", 2));
  if (p < 1)
    return n.fail("needs a 'p' of 1 or more");
  if (p == 2)
    return sum(x * x).apply<lw::SqrtOp>();
  x = x.apply<lw::AbsOp>();
  if (p == 1)
    return sum(x);
  return sum(x.apply<lw::PowOp>(x.scalar(p))).apply<lw::PowOp>(x.scalar(1 / p));
}

Tensor globalLpPool(NodeBuilder &n) {
  return lpNorm(n, [](Tensor x) {
    return x.reduce(ReduceKind::Sum, getAxisRange(2, x.rank()));
  });
}

Tensor pool(NodeBuilder &n, lw::PoolKind kind, Tensor x) {
  lw::Border border =
      kind == lw::PoolKind::Max ? lw::Border::Lowest
      : kind == lw::PoolKind::Average && !n.getInt("count_include_pad", 0)
          ? lw::Border::Ignored
          : lw::Border::Zeros;
  Window window = Window::readPadded(n, n.getInts("kernel_shape"), x, border);
  // `auto_pad` gives the same count of windows under either rounding.
  bool ceil =
      n.getInt("ceil_mode", 0) && n.getString("auto_pad", "NOTSET") == "NOTSET";
  return n.make<lw::PoolOp>(
      x.element(), kind, x, window.sizes, n.getUnlessAll(window.strides, 1),
      n.getUnlessAll(window.dilations, 1), n.getUnlessAll(window.pads, 0),
      lw::Layout::ChannelsFirst,
      ceil ? lw::SizeRounding::Ceil : lw::SizeRounding::Floor,
      n.getInt("count_include_pad", 0) != 0);
}

Tensor averagePool(NodeBuilder &n) {
  return pool(n, lw::PoolKind::Average, n.input(0));
}

Tensor lpPool(NodeBuilder &n) {
  return lpNorm(n, [&](Tensor x) { return pool(n, lw::PoolKind::Sum, x); });
}

/// The input indices of each window's cells along one axis. A cell in the
/// padding is replaced by the nearest one of its window inside the input, which
/// does not change which maximum comes first.
Tensor listWindowCells(NodeBuilder &n, lw::WindowAxis axis, int64_t count) {
  if (count > lw::kMaxExpandedElements / axis.size)
    return n.refuse("its windows are too many for output 'Indices'");
  int64_t size = n.input(0).dim(axis.axis);
  Shape cells;
  for (int64_t index : llvm::seq(count)) {
    int64_t start = index * axis.stride - axis.padBegin;
    int64_t first = llvm::divideCeilSigned(-start, axis.dilation);
    int64_t last = llvm::divideFloorSigned(size - 1 - start, axis.dilation);
    for (int64_t tap : llvm::seq(axis.size))
      cells.push_back(start +
                      std::min(std::max(tap, first), last) * axis.dilation);
  }
  return n.integers({count, axis.size}, n.getI64Type(), cells);
}

/// Where in the flattened input each maximum of `pooled` is.
Tensor findMaxima(NodeBuilder &n, Tensor pooled) {
  Tensor x = n.input(0);
  int64_t spatialRank = x.rank() - 2, taps = 1;
  Size planes = x.extent(0) * x.extent(1);
  // The flat index of each cell of each window, in either storage order. The
  // shape is `[windows..., cells...]`, with one of each for each spatial axis.
  Tensor rowMajor = n.integers({}, n.getI64Type(), 0), columnMajor = rowMajor;
  int64_t planeSize = 1;
  for (lw::WindowAxis axis :
       Value(pooled).getDefiningOp<lw::PoolOp>().getWindowAxes()) {
    Shape spread(2 * spatialRank, 1);
    spread[axis.axis - 2] = pooled.dim(axis.axis);
    spread[axis.axis - 2 + spatialRank] = axis.size;
    Tensor cells =
        listWindowCells(n, axis, pooled.dim(axis.axis)).reshape(spread);
    rowMajor = rowMajor * double(x.dim(axis.axis)) + cells;
    columnMajor = columnMajor + cells * double(planeSize);
    if (n.hasFailed())
      return {};
    planeSize *= x.dim(axis.axis);
    taps *= axis.size;
  }

  Shape byWindow = {rowMajor.size() / taps, taps};
  Tensor windows = x.reshapeTo({planes, planeSize})
                       .apply<lw::GatherOp>(rowMajor.reshape(byWindow), 1);
  Tensor tap =
      n.make<lw::ArgReduceOp>(n.getI64Type(), lw::Extremum::Max, windows, 2);
  Tensor cells =
      (n.getInt("storage_order", 0) ? columnMajor : rowMajor).reshape(byWindow);
  Tensor cell =
      cells.apply<lw::GatherOp>(tap.transpose({1, 0}), 1, /*batch_dims=*/1);
  Tensor plane = n.iota(n.getI64Type(), planes);
  return (cell + plane * double(planeSize))
      .transpose({1, 0})
      .reshapeTo(pooled.sizes());
}

Tensor maxPool(NodeBuilder &n) {
  Tensor pooled = pool(n, lw::PoolKind::Max, n.input(0));
  if (pooled && n.outputCount() > 1)
    n.laterOutputs = {findMaxima(n, pooled)};
  return pooled;
}

constexpr StringLiteral kReduceInputs = "data axes!?";
constexpr StringLiteral kReduceAttributes =
    "axes keepdims noop_with_empty_axes";

constexpr Operator kOperators[] = {
    {"ArgMax", argReduce<lw::Extremum::Max>, kNumber, "data",
     "axis keepdims select_last_index"},
    {"ArgMin", argReduce<lw::Extremum::Min>, kNumber, "data",
     "axis keepdims select_last_index"},
    {"AveragePool", averagePool, Float, "X",
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode count_include_pad "
     "dilations kernel_shape pads strides"},
    {"GlobalAveragePool", globalPool<plain<ReduceKind::Mean>>, Float, "X"},
    {"GlobalLpPool", inF32<globalLpPool>, Float, "X", "p"},
    {"GlobalMaxPool", globalPool<plain<ReduceKind::Max>>, Float, "X"},
    {"LpPool", inF32<lpPool>, Float, "X",
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode dilations "
     "kernel_shape p pads strides"},
    {"MaxPool", maxPool, kNumber, "X",
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode dilations "
     "kernel_shape pads storage_order=0|1 strides"},
    {"ReduceL1", reduce<l1>, kNumber, kReduceInputs, kReduceAttributes},
    {"ReduceL2", inF32<reduce<l2>>, Float, kReduceInputs, kReduceAttributes},
    {"ReduceLogSum", inF32<reduce<logSum>>, Float, kReduceInputs,
     kReduceAttributes},
    {"ReduceLogSumExp", inF32<reduce<logSumExp>>, Float, kReduceInputs,
     kReduceAttributes},
    {"ReduceMax", reduce<plain<ReduceKind::Max>>, kPlain, kReduceInputs,
     kReduceAttributes},
    {"ReduceMean", reduce<plain<ReduceKind::Mean>>, kNumber, kReduceInputs,
     kReduceAttributes},
    {"ReduceMin", reduce<plain<ReduceKind::Min>>, kPlain, kReduceInputs,
     kReduceAttributes},
    {"ReduceProd", reduce<plain<ReduceKind::Product>>, kNumber, kReduceInputs,
     kReduceAttributes},
    {"ReduceSum", reduce<plain<ReduceKind::Sum>>, kNumber, kReduceInputs,
     kReduceAttributes},
    {"ReduceSumSquare", inF32<reduce<sumSquare>>, kNumber, kReduceInputs,
     kReduceAttributes},
};

} // namespace

ArrayRef<Operator> getReductionOperators() { return kOperators; }

} // namespace lanewise::onnx
