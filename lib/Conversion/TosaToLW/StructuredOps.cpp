//===- StructuredOps.cpp - TOSA's shape ops, reductions and contractions --===//

#include "Operators.h"

#include "lanewise/Import/Formulas.h"

using namespace mlir;
using lanewise::lw::ReduceKind;

namespace lanewise::from_tosa {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

int64_t getAxis(OpConverter &c) {
  return c.op->getAttrOfType<IntegerAttr>("axis").getInt();
}

/// TOSA lists each axis's two ends together, and `lw` all the beginnings first.
Shape reorderPads(ArrayRef<int64_t> pairs) {
  Shape pads;
  for (size_t end : {0, 1})
    for (size_t i = end; i < pairs.size(); i += 2)
      pads.push_back(pairs[i]);
  return pads;
}

//===----------------------------------------------------------------------===//
// Constants, and ops that move data
//===----------------------------------------------------------------------===//

Tensor constant(OpConverter &c) {
  ElementsAttr values = c.as<tosa::ConstOp>().getValues();
  Type element = values.getElementType();
  if (!element.isInteger(4) && !element.isInteger(48))
    return c.make<lw::ConstantOp>(
        c.getTensorType(c.resultShape, c.resultElement), values);
  auto dense = dyn_cast<DenseIntElementsAttr>(values);
  if (!dense)
    return c.refuse("4- and 48-bit integers must be dense");
  return c.integers(c.resultShape, c.resultElement,
                    llvm::map_to_vector(dense, [](const APInt &value) {
                      return value.getSExtValue();
                    }));
}

Tensor concat(OpConverter &c) {
  return c.make<lw::ConcatOp>(
      c.resultElement, llvm::to_vector_of<Value>(c.operands), getAxis(c));
}

Tensor pad(OpConverter &c) {
  return c.operands[0].apply<lw::PadOp>(
      c.operands[2].reshape({}), reorderPads(c.getConstant(1, "padding")));
}

Tensor reshape(OpConverter &c) { return c.operands[0].reshape(c.resultShape); }

Tensor reverse(OpConverter &c) {
  int64_t axis = getAxis(c), size = c.operands[0].dim(axis);
  return c.operands[0].slice(axis, size - 1, size, -1);
}

Tensor slice(OpConverter &c) {
  return c.operands[0].apply<lw::SliceOp>(c.getConstant(1, "start"),
                                          c.resultShape, /*strides=*/nullptr);
}

Tensor tile(OpConverter &c) {
  return c.operands[0].tile(c.getConstant(1, "multiples"));
}

Tensor transpose(OpConverter &c) {
  return c.operands[0].transpose(
      llvm::to_vector_of<int64_t>(c.as<tosa::TransposeOp>().getPerms()));
}

Tensor gather(OpConverter &c) {
  return c.operands[0].apply<lw::GatherOp>(c.operands[1], /*axis=*/1,
                                           /*batch_dims=*/1);
}

Tensor scatter(OpConverter &c) {
  Tensor data = c.operands[0], indices = c.operands[1];
  int64_t batches = data.dim(0), rows = data.dim(1), width = data.dim(2);
  Tensor firstRows =
      (c.iota(c.getI64Type(), batches) * double(rows)).addAxis(1);
  return lw::scatterRows(data.reshape({batches * rows, width}),
                         (lw::resolveIndices(indices, rows) + firstRows)
                             .reshape(indices.size()),
                         c.operands[2].reshape({indices.size(), width}))
      .reshape(c.resultShape);
}

/// Resizes one axis. Integer sums are exact, so resizing the two axes one after
/// the other gives the same result as both at once.
Tensor resizeAxis(OpConverter &c, Tensor x, int64_t axis) {
  constexpr int64_t kMaxSize = int64_t{1} << 24;
  Shape scale = c.getConstant(1, "scale");
  int64_t numerator = scale[2 * axis - 2], denominator = scale[2 * axis - 1];
  int64_t offset = c.getConstant(2, "offset")[axis - 1],
          size = c.resultShape[axis];
  if (!llvm::all_of(Shape{numerator, denominator, size},
                    [](int64_t n) { return n > 0 && n <= kMaxSize; }) ||
      !llvm::isInt<32>(offset))
    return c.refuse("its scale, offset or size is out of range");

  bool isNearest =
      c.as<tosa::ResizeOp>().getMode() == tosa::ResizeMode::NEAREST_NEIGHBOR;
  double unit = lw::isFloat(x.element()) ? double(numerator) : 1;
  std::array<Shape, 2> cells;
  std::array<SmallVector<double>, 2> weights;
  for (int64_t index : llvm::seq(size)) {
    int64_t position = index * denominator + offset;
    int64_t cell = llvm::divideFloorSigned(position, numerator),
            rest = position - cell * numerator;
    if (isNearest && 2 * rest >= numerator)
      ++cell;
    for (int tap : {0, 1}) {
      cells[tap].push_back(std::clamp<int64_t>(cell + tap, 0, x.dim(axis) - 1));
      weights[tap].push_back(double(tap == 0 ? numerator - rest : rest) / unit);
    }
  }
  if (isNearest)
    return x.gather(axis, cells[0]);
  Type type = lw::isFloat(x.element()) ? c.getF32Type() : c.resultElement;
  auto getTerm = [&](int tap) {
    return x.gather(axis, cells[tap]).cast(type) *
           c.numbers(size, type, weights[tap]).alongAxis(axis, 4);
  };
  Tensor low = getTerm(0);
  return low + getTerm(1);
}

Tensor resize(OpConverter &c) {
  return resizeAxis(c, resizeAxis(c, c.operands[0], 2), 1)
      .cast(c.resultElement);
}

//===----------------------------------------------------------------------===//
// Reductions and pools
//===----------------------------------------------------------------------===//

/// Applies a minimum or maximum whose neutral value is `neutral`. If the op
/// ignores NaN, the result is NaN only where all the values are.
Tensor findExtremum(OpConverter &c, double neutral,
                    function_ref<Tensor(Tensor)> find) {
  Tensor x = c.operands[0];
  if (!c.ignoresNaN())
    return find(x);
  Tensor isNaN = x.isNaN(), none = x.scalar(neutral);
  Tensor extremum = find(isNaN.select(none, x));
  return find(isNaN.select(none, x.scalar(0)))
      .compare(lw::Predicate::Eq, none)
      .select(x.scalar(std::nan("")), extremum);
}

template <ReduceKind kind>
Tensor reduce(OpConverter &c) {
  return findExtremum(c, kind == ReduceKind::Min ? kInfinity : -kInfinity,
                      [&](Tensor x) { return x.reduce(kind, getAxis(c)); });
}

Tensor argMax(OpConverter &c) {
  Tensor x = c.operands[0];
  if (c.ignoresNaN())
    x = x.compare(lw::Predicate::Eq, reduce<ReduceKind::Max>(c))
            .cast(c.getI8Type());
  return c.make<lw::ArgReduceOp>(c.resultElement, lw::Extremum::Max, x,
                                 getAxis(c));
}

template <typename Op>
Tensor pool(OpConverter &c, lw::PoolKind kind, Tensor x) {
  auto op = c.as<Op>();
  return c.make<lw::PoolOp>(x.element(), kind, x, op.getKernel(),
                            op.getStrideAttr(), /*dilations=*/nullptr,
                            c.getDenseI64ArrayAttr(reorderPads(op.getPad())));
}

Tensor maxPool(OpConverter &c) {
  return findExtremum(c, -kInfinity, [&](Tensor x) {
    return pool<tosa::MaxPool2dOp>(c, lw::PoolKind::Max, x);
  });
}

Tensor averagePool(OpConverter &c) {
  Tensor x = c.operands[0];
  // TOSA multiplies by a reciprocal that is too large by up to 2^-30. That
  // rounds as the true quotient does, ties away, while |sum| < 2^29.
  ArrayRef<int64_t> window = c.as<tosa::AvgPool2dOp>().getKernel();
  unsigned bits = lw::getStorageBits(x.element());
  if (!lw::isFloat(x.element()) &&
      (bits > 16 ||
       std::min(window[0], x.dim(1)) * std::min(window[1], x.dim(2)) >=
           int64_t{1} << (30 - std::max(bits, 9U))))
    return c.refuse("its sums may exceed 29 bits");

  int64_t from = c.getZeroPoint(1), to = c.getZeroPoint(2);
  if (from != 0)
    x = c.make<lw::SubOp>(c.getI16Type(), x, c.operands[1].reshape({}),
                          lw::Overflow::Wrap);
  Tensor average = pool<tosa::AvgPool2dOp>(c, lw::PoolKind::Average, x);
  if (from == 0 && to == 0)
    return average;
  return c.make<lw::AddOp>(c.resultElement, average, c.operands[2].reshape({}),
                           lw::Overflow::Saturate);
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

/// An operand of a product, with its zero point in its type.
Tensor getFactor(OpConverter &c, Tensor stored, unsigned zeroPointOperand) {
  if (lw::isFloat(stored.element()))
    return stored.cast(c.resultElement);
  int64_t zeroPoint = c.getZeroPoint(zeroPointOperand);
  if (zeroPoint == 0)
    return stored;
  return stored.bitcast(
      lw::getQuantizedType(stored.element(), 1.0F, zeroPoint));
}

template <typename Op>
Tensor convolve(OpConverter &c, Tensor weights, ArrayRef<int64_t> pads,
                int64_t groups = 1) {
  auto get = [&](StringRef name) {
    return c.op->getAttrOfType<DenseI64ArrayAttr>(name);
  };
  Tensor input = getFactor(c, c.operands[0], 3);
  weights = getFactor(c, weights, 4);
  Tensor bias = c.operands[2].broadcast(c.resultShape.back());
  return c.make<Op>(c.resultElement, input, weights, bias, get("stride"),
                    get("dilation"), c.getDenseI64ArrayAttr(reorderPads(pads)),
                    groups);
}

template <typename Op>
Tensor conv(OpConverter &c) {
  return convolve<lw::ConvOp>(c, c.operands[1], c.as<Op>().getPad());
}

Tensor depthwiseConv(OpConverter &c) {
  Tensor weights = c.operands[1];
  Tensor byOutput = weights.reshape(
      {weights.dim(0), weights.dim(1), weights.dim(2) * weights.dim(3), 1});
  return convolve<lw::ConvOp>(c, byOutput.moveAxis(2, 0),
                              c.as<tosa::DepthwiseConv2DOp>().getPad(),
                              weights.dim(2));
}

Tensor transposeConv(OpConverter &c) {
  auto crops =
      llvm::map_to_vector(c.as<tosa::TransposeConv2DOp>().getOutPad(),
                          [](int64_t pad) { return int64_t(-uint64_t(pad)); });
  return convolve<lw::ConvTransposeOp>(c, c.operands[1], crops);
}

Tensor matMul(OpConverter &c) {
  Tensor lhs = getFactor(c, c.operands[0], 2);
  return c.make<lw::MatMulOp>(c.resultElement, lhs,
                              getFactor(c, c.operands[1], 3), /*bias=*/nullptr);
}

constexpr Operator kOperators[] = {
    {"argmax", argMax, kNumber},
    {"avg_pool2d", averagePool, kNumber,
     "an int16 window has fewer than 16,384 cells"},
    {"concat", concat, kPlain},
    {"const", constant, kPlain},
    {"conv2d", conv<tosa::Conv2DOp>, kNumber},
    {"conv3d", conv<tosa::Conv3DOp>, kNumber},
    {"depthwise_conv2d", depthwiseConv, kNumber},
    {"gather", gather, kPlain},
    {"matmul", matMul, kNumber},
    {"max_pool2d", maxPool, kNumber},
    {"pad", pad, kPlain},
    {"reduce_all", reduce<ReduceKind::Min>, Bool},
    {"reduce_any", reduce<ReduceKind::Max>, Bool},
    {"reduce_max", reduce<ReduceKind::Max>, kNumber},
    {"reduce_min", reduce<ReduceKind::Min>, kNumber},
    {"reduce_product", reduce<ReduceKind::Product>, kNumber},
    {"reduce_sum", reduce<ReduceKind::Sum>, kNumber},
    {"reshape", reshape, kPlain},
    {"resize", resize, kNumber},
    {"reverse", reverse, kPlain},
    {"scatter", scatter, kPlain},
    {"slice", slice, kPlain},
    {"tile", tile, kPlain},
    {"transpose", transpose, kPlain},
    {"transpose_conv2d", transposeConv, kNumber},
};

} // namespace

ArrayRef<Operator> getStructuredOperators() { return kOperators; }

} // namespace lanewise::from_tosa
