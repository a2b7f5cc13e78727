//===- ByteFactors.cpp - Factors that are bytes ---------------------------===//

#include "ByteFactors.h"

#include "ConstantTables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

static std::optional<Byte> matchByte(lwk::ReduceOp reduce, Value value) {
  Byte byte;
  APInt constant;
  if (Operation *op = value.getDefiningOp();
      isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantInt(&constant))) {
    byte.offset = (isa<arith::AddIOp>(op) ? 1 : -1) * constant.getSExtValue();
    value = op->getOperand(0);
  }
  Operation *extension = value.getDefiningOp();
  if (!isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(extension))
    return std::nullopt;
  byte.isUnsigned = isa<arith::ExtUIOp>(extension);
  byte.load = extension->getOperand(0).getDefiningOp<lwk::LoadOp>();
  if (!byte.load || !byte.load.getType().isInteger(8) ||
      byte.load->getParentOp() != reduce.getOperation() ||
      !byte.load.getIndices().empty() || std::abs(byte.offset) >= 256)
    return std::nullopt;
  return byte;
}

Interval Byte::findRange() const {
  return findByteRange(load, isUnsigned) + Interval{offset, offset};
}

std::optional<ByteFactors> ByteFactors::match(const Contraction &contraction) {
  lwk::ReduceOp reduce = contraction.reduce;
  Value term = reduce.getBody()->back().getOperand(0);
  if (!term.getType().isInteger(32) || !term.getDefiningOp<arith::MulIOp>())
    return std::nullopt;
  std::optional<Byte> data = matchByte(reduce, contraction.data.values.front());
  std::optional<Byte> weights =
      matchByte(reduce, contraction.weights.values.front());
  if (!data || !weights)
    return std::nullopt;
  return ByteFactors{*data, *weights};
}
