//===- ScalarExpansions.cpp - The portable form of the fixed-point ops ----===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Dialect/Kernel/Lanes.h"
#include "lanewise/Dialect/Kernel/ScalarSemantics.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;
using lwk::scalar::signedMax;
using lwk::scalar::signedMin;

//===----------------------------------------------------------------------===//
// Whole ops
//===----------------------------------------------------------------------===//

Value lanewise::buildRescaleProduct(LaneBuilder &b, lwk::RescaleOp op,
                                    bool negativeTiesMatter) {
  Value shifted = b.shiftSat(op.getInput(), b.max(op.getExponent(), 0));
  Value high = b.mulHigh(shifted, op.getMultiplier(), /*rounding=*/true);
  if (!negativeTiesMatter)
    return high;
  // Taking one from a negative lane makes its ties round down, not up. A lane
  // that is not shifted right has no ties. `high` is never the least integer.
  return b.add(high, b.bitAnd(b.signMask(high), b.signMask(op.getExponent())));
}

static Value expandRescale(LaneBuilder &b, lwk::RescaleOp op) {
  Value x = op.getInput(), exponent = op.getExponent();
  if (op.getRounding() == lwk::RescaleRounding::Single) {
    Value product = b.mul(b.resize(x, 64), b.resize(op.getMultiplier(), 64));
    Value count = b.resize(b.add(b.neg(exponent), 31), 64);
    return b.narrow(b.shiftRound(product, count), getLaneWidth(x));
  }
  return b.shiftRound(buildRescaleProduct(b, op, /*negativeTiesMatter=*/true),
                      b.neg(b.min(exponent, 0)));
}

static Value expandDivRound(LaneBuilder &b, lwk::DivRoundOp op) {
  Value n = b.max(op.getRhs(), 1), sign = b.signMask(op.getLhs());
  auto applySign = [&](Value x) { return b.sub(b.bitXor(x, sign), sign); };
  Value biased = b.add(applySign(op.getLhs()), b.shr(n, 1));
  return applySign(b.binary<arith::DivUIOp>(biased, n));
}

static Value expandDot8(LaneBuilder &b, lwk::Dot8Op op) {
  Value sum = op.getAccumulator();
  for (unsigned below : {0, 32}) {
    Value lhs = b.resize(b.shr(op.getLhs(), below), 32);
    Value rhs = b.resize(b.shr(op.getRhs(), below), 32);
    sum = lwk::Dot4Op::create(b, sum, lhs, rhs, op.getSigns());
  }
  return sum;
}

void lanewise::populateWholeOpExpansions(RewritePatternSet &patterns) {
  addRewrite(patterns, expandDot8);
  addRewrite(patterns, expandRescale);
  addRewrite(patterns, expandDivRound);
}

//===----------------------------------------------------------------------===//
// Single instructions
//===----------------------------------------------------------------------===//

static Value expandNarrow(LaneBuilder &b, lwk::NarrowOp op) {
  unsigned width = getLaneWidth(op.getType());
  int64_t low = op.getIsUnsigned() ? 0 : signedMin(width);
  int64_t high = low + 2 * signedMax(width) + 1;
  return b.resize(b.min(b.max(op.getInput(), low), high), width);
}

static Value expandRound(LaneBuilder &b, lwk::RoundOp op) {
  Value x = op.getInput();
  Value whole = op.getTies() == lwk::Ties::Even
                    ? b.createOrFold<math::RoundEvenOp>(x)
                    : b.createOrFold<math::RoundOp>(x);
  Value inRange = b.less(b.createOrFold<math::AbsFOp>(whole), 0x1p31);
  Value converted = b.createOrFold<arith::FPToSIOp>(
      op.getType(), b.select(inRange, whole, 0.0));
  Value high = b.get(op.getType(), INT32_MAX);
  Value low = b.get(op.getType(), INT32_MIN);
  Value limit =
      b.select(b.less(x, 0.0), low, b.select(b.greater(x, 0.0), high, 0));
  return b.select(inRange, converted, limit);
}

static Value expandMulHigh(LaneBuilder &b, lwk::MulHighOp op) {
  unsigned width = getLaneWidth(op.getType());
  Value product =
      b.mul(b.resize(op.getLhs(), 2 * width), b.resize(op.getRhs(), 2 * width));
  if (op.getRounding())
    product = b.add(product, int64_t(1) << (width - 2));
  return b.resize(b.min(b.shr(product, width - 1), signedMax(width)), width);
}

static Value expandShiftRound(LaneBuilder &b, lwk::ShiftRoundOp op) {
  Value x = op.getLhs(), count = op.getRhs();
  Value lastBitOut = b.shr(x, b.max(b.sub(count, 1), 0));
  return b.add(b.shr(x, count), b.bitAnd(lastBitOut, b.min(count, 1)));
}

static Value expandShiftSat(LaneBuilder &b, lwk::ShiftSatOp op) {
  unsigned width = getLaneWidth(op.getType());
  Value right = b.shr(op.getLhs(), b.neg(b.min(op.getRhs(), 0)));
  Value count = b.resize(b.max(op.getRhs(), 0), 2 * width);
  return b.narrow(b.shl(b.resize(right, 2 * width), count), width);
}

static Value expandJoin(LaneBuilder &b, lwk::JoinOp op) {
  unsigned width = getLaneWidth(op.getType());
  return b.bitOr(b.shl(b.resize(op.getHigh(), width), width / 2),
                 b.resize(op.getLow(), width, /*isUnsigned=*/true));
}

static Value addSaturating(LaneBuilder &b, Value x, Value y, bool isUnsigned) {
  if (isUnsigned)
    return b.add(x, b.min(y, b.bitXor(x, -1), isUnsigned));
  unsigned width = getLaneWidth(x);
  Value high = b.sub(b.get(x.getType(), signedMax(width)), b.max(y, 0));
  Value low = b.sub(b.get(x.getType(), signedMin(width)), b.min(y, 0));
  return b.add(b.max(b.min(x, high), low), y);
}

static Value expandAddSat(LaneBuilder &b, lwk::AddSatOp op) {
  return addSaturating(b, op.getLhs(), op.getRhs(), op.getIsUnsigned());
}

static Value expandSubSat(LaneBuilder &b, lwk::SubSatOp op) {
  Value inverse = b.bitXor(op.getLhs(), -1);
  return b.bitXor(addSaturating(b, inverse, op.getRhs(), op.getIsUnsigned()),
                  -1);
}

static Value expandAbsDiff(LaneBuilder &b, lwk::AbsDiffOp op) {
  Value high = b.max(op.getLhs(), op.getRhs(), op.getIsUnsigned());
  return b.sub(high, b.min(op.getLhs(), op.getRhs(), op.getIsUnsigned()));
}

static Value expandDot4(LaneBuilder &b, lwk::Dot4Op op) {
  Value sum = op.getAccumulator();
  for (unsigned above : {24, 16, 8, 0}) {
    Value lhs = b.shr(b.shl(op.getLhs(), above), 24,
                      op.getSigns() == lwk::ByteSigns::Unsigned);
    Value rhs = b.shr(b.shl(op.getRhs(), above), 24,
                      op.getSigns() != lwk::ByteSigns::Signed);
    sum = b.add(sum, b.mul(lhs, rhs));
  }
  return sum;
}

static Value expandMatrixDot(LaneBuilder &b, lwk::MatrixDotOp op) {
  SmallVector<int64_t> columns, rows;
  for (int64_t lane : llvm::seq(getNumLanes(op))) {
    columns.push_back(lane / 4 * 2 + lane % 2);
    rows.push_back(lane / 2 % 2);
  }
  Value lhs = vector::ShuffleOp::create(b, op.getLhs(), op.getLhs(), columns);
  Value rhs = vector::ShuffleOp::create(b, op.getRhs(), op.getRhs(), rows);
  return lwk::Dot8Op::create(b, op.getAccumulator(), lhs, rhs, op.getSigns());
}

static Value expandPick(LaneBuilder &b, lwk::PickOp op) {
  SmallVector<Value> registers(op.getRegisters());
  // All positions beyond the registers then meet a zero.
  registers.push_back(b.get(op.getType(), 0));
  Value positions =
      b.min(op.getPositions(), op.getRegisters().size() * getNumLanes(op),
            /*isUnsigned=*/true);
  Value row = concatenate(
      [&](Value x, Value y, ArrayRef<int64_t> mask) -> Value {
        return vector::ShuffleOp::create(b, x, y, mask);
      },
      registers);
  auto pick = [&](Value position) -> Value {
    Value index = arith::IndexCastUIOp::create(b, b.getIndexType(), position);
    return vector::ExtractOp::create(b, row, OpFoldResult(index));
  };
  return vector::FromElementsOp::create(
      b, op.getType(),
      llvm::map_to_vector(
          vector::ToElementsOp::create(b, positions).getElements(), pick));
}

static Value expandFreeze(LaneBuilder &b, lwk::FreezeOp op) {
  return LLVM::FreezeOp::create(b, op.getInput());
}

void lanewise::populateScalarExpansions(RewritePatternSet &patterns) {
  populateWholeOpExpansions(patterns);
  addRewrite(patterns, expandNarrow);
  addRewrite(patterns, expandRound);
  addRewrite(patterns, expandMulHigh);
  addRewrite(patterns, expandShiftRound);
  addRewrite(patterns, expandShiftSat);
  addRewrite(patterns, expandJoin);
  addRewrite(patterns, expandAddSat);
  addRewrite(patterns, expandSubSat);
  addRewrite(patterns, expandAbsDiff);
  addRewrite(patterns, expandDot4);
  addRewrite(patterns, expandMatrixDot);
  addRewrite(patterns, expandPick);
  addRewrite(patterns, expandFreeze);
}
