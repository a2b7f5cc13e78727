//===- Shape.cpp - Lowers constants, and the ops that move data -----------===//

#include "Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace lanewise::lw {

static Value lowerConstant(Builder &builder, ConstantOp op, ValueRange) {
  Type storage = getStorageType(op.getType());
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    return arith::ConstantOp::create(
        builder, DenseResourceElementsAttr::get(op.getType().clone(storage),
                                                resource.getRawHandle()));
  auto dense = cast<DenseElementsAttr>(op.getValue());
  if (isBool(dense.getType()))
    dense =
        dense.mapValues(storage, [](const APInt &bit) { return bit.zext(8); });
  return arith::ConstantOp::create(builder, dense.bitcast(storage));
}

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

static Scalar requantizeInFloat(Scalar x, Type from, Type to) {
  return quantize(dequantize(x, from), to);
}

static Scalar requantizeForConcat(Scalar x, Type from, Type to) {
  auto isUnsignedByte = [](Type type) {
    return isUnsigned(type) && getStorageBits(type) == 8;
  };
  if (!isUnsignedByte(from) || !isUnsignedByte(to))
    return requantizeInFloat(x, from, to);
  float factor = getScale(from) * (1 / getScale(to));
  Scalar real = x.toF32(/*isUnsigned=*/true), slope = real.like(factor),
         offset = real.like(static_cast<float>(-getZeroPoint(from)) * factor);
  real =
      x.emit<math::FmaOp>(real.getValue(), slope.getValue(), offset.getValue());
  return store(roundToInteger(real, Rounding::TiesAway), to);
}

/// Gives each operand of `op` the elements of its result.
static SmallVector<Value> convertParts(Builder &builder, Operation *op,
                                       ValueRange operands,
                                       Scalar (*convert)(Scalar, Type, Type)) {
  Type to = op->getResult(0).getType();
  SmallVector<Value> parts(operands);
  for (auto [part, from] : llvm::zip(parts, op->getOperandTypes()))
    if (!haveSameElements(from, to) && !isEmpty(part))
      part = mapElements(builder, part,
                         [&](Scalar x) { return convert(x, from, to); });
  return parts;
}

static Value lowerStack(Builder &builder, StackOp op, ValueRange operands) {
  SmallVector<Value> parts =
      convertParts(builder, op, operands, requantizeInFloat);
  for (Value &part : parts)
    part = insertUnitAxis(builder, part, op.getPositiveAxis());
  return concatenate(builder, parts, op.getPositiveAxis());
}

static Value lowerConcat(Builder &builder, ConcatOp op, ValueRange operands) {
  return concatenate(builder,
                     convertParts(builder, op, operands, requantizeForConcat),
                     op.getPositiveAxis());
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

static Scalar copy(Point point) { return point[0]; }

static Value lowerReshape(Builder &builder, ReshapeOp op, ValueRange operands) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (canReshape(operands[0]))
    return reshape(builder, operands[0], shape);
  return reshape(builder, operands[0], shape,
                 getOpenSizes(builder, operands[0]));
}

static Value lowerTranspose(Builder &builder, TransposeOp op,
                            ValueRange operands) {
  Generic generic(builder, op.getType().getShape());
  return generic
      .read(operands[0],
            applyPermutation(generic.getResultLoops(),
                             invertPermutationVector(op.getPermutation())))
      .map(copy);
}

static Scalar lowerBroadcast(BroadcastOp, Scalar x) { return x; }

static Value lowerSlice(Builder &builder, SliceOp op, ValueRange operands) {
  ArrayRef<int64_t> sizes = op.getType().getShape();
  Generic reversal(builder, sizes);
  SmallVector<AffineExpr> indices = reversal.getResultLoops();
  SmallVector<int64_t> starts(op.getStarts()), strides;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    int64_t stride = size > 1 ? op.getStride(axis) : 1;
    strides.push_back(std::abs(stride));
    if (stride < 0) {
      starts[axis] += (size - 1) * stride;
      indices[axis] = (size - 1) - indices[axis];
    }
  }
  Value part = slice(builder, operands[0], starts, sizes, strides);
  if (indices == reversal.getResultLoops())
    return part;
  return reversal.read(part, indices).map(copy);
}

//===----------------------------------------------------------------------===//
// Padding
//===----------------------------------------------------------------------===//

/// Pads with a value that is known only at run time.
static Value padWithTensor(Builder &builder, Value tensor, Padding padding,
                           Value value) {
  Value padded = pad(builder, tensor, padding, 0);
  Generic generic(builder, getShape(padded));
  SmallVector<OpFoldResult> shape = getMixedSizes(builder, tensor);
  for (auto [size, begin, end] : llvm::zip(shape, padding.begin, padding.end))
    if (isa<Value>(size) && begin == 0 && end == 0)
      size = builder.getIndexAttr(1);
  Value inside =
      pad(builder, fill(builder, shape, builder.getI8Type(), 1), padding, 0);
  return generic.read(inside).read(padded).read(value).map(
      [](Point x) { return select(loadBool(x[0]), x[1], x[2]); });
}

static Value lowerPad(Builder &builder, PadOp op, ValueRange operands) {
  size_t rank = op.getType().getRank();
  Padding padding(rank);
  padding.begin = llvm::to_vector(op.getPads().take_front(rank));
  padding.end = llvm::to_vector(op.getPads().take_back(rank));
  if (op.getMode() != PadMode::Constant)
    return padByRepeating(builder, operands[0], padding, op.getMode());
  if (!op.getValue())
    return pad(builder, operands[0], padding, getZeroPoint(op.getType()));
  if (TypedAttr value = getSplat(operands[1]))
    return pad(builder, operands[0], padding,
               Scalar(builder, arith::ConstantOp::create(builder, value)));
  return padWithTensor(builder, operands[0], padding, operands[1]);
}

void addShapeLowerings(Lowerings &lowerings) {
  lowerings.add(lowerConstant);
  lowerings.add(lowerStack);
  lowerings.add(lowerConcat);
  lowerings.add(lowerReshape);
  lowerings.add(lowerTranspose);
  lowerings.add(lowerBroadcast);
  lowerings.add(lowerSlice);
  lowerings.add(lowerPad);
}

} // namespace lanewise::lw
