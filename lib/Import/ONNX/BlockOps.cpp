//===- BlockOps.cpp - ONNX Runtime's ops on weights in blocks -------------===//

#include "NodeBuilder.h"

#include "lanewise/Dialect/LW/Constants.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// Unpacks a constant of bytes into shape `[rows..., length]`. Each packed row
/// starts at a byte boundary.
Tensor unpackRows(NodeBuilder &n, Tensor packed, Shape rows, int64_t length,
                  int64_t bits) {
  std::optional<lw::ConstantBytes> constant =
      lw::ConstantBytes::get(Value(packed));
  if (!constant)
    return n.refuse("its packed integers are not known at compile time");
  rows.push_back(llvm::divideCeilSigned(length, 8 / bits) * (8 / bits));
  if (!packed.element().isUnsignedInteger(8) || !lw::isWithinLimits(rows) ||
      llvm::product_of(rows) * bits != 8 * packed.size())
    return n.fail("its packed integers do not fit its sizes");
  StringRef bytes(constant->bytes().data(), packed.size());
  return n
      .constant(rows, packed.element(),
                lw::unpackIntegers(bytes, llvm::product_of(rows), bits,
                                   /*isSigned=*/false))
      .slice(std::ssize(rows) - 1, 0, length);
}

/// Packed integers without zero points are centred on the middle of their
/// range.
Tensor getMiddles(NodeBuilder &n, Tensor x, Tensor scales, int64_t bits) {
  auto type = n.getTensorType(scales.shape(), x.element());
  if (n.hasFailed())
    return {n, nullptr};
  return {n, lw::ConstantOp::create(
                 n, n.getLoc(), type,
                 DenseElementsAttr::get(type.clone(n.getI8Type()),
                                        APInt(8, 1 << (bits - 1))))};
}

Tensor matMulNBits(NodeBuilder &n) {
  int64_t depth = n.getInt("K"), columns = n.getInt("N"),
          bits = n.getInt("bits", 4), blockSize = n.getInt("block_size");
  Tensor x = n.input(0), scales = n.input(2), zeroPoints = n.input(3);
  if (n.input(4))
    return n.refuse("its blocks are out of order, as 'g_idx' says");
  if (!lw::isWithinLimits({depth, columns}) || !lw::isWithinLimits(blockSize) ||
      blockSize == 0 || x.rank() == 0 || !n.requireEqual(x.extent(-1), depth))
    return n.fail("MatMulNBits needs a valid 'K', 'N' and 'block_size'");
  int64_t blocks = llvm::divideCeilSigned(depth, blockSize);
  Tensor weights =
      unpackRows(n, n.input(1), {columns}, blocks * blockSize, bits);
  if (n.hasFailed() || scales.size() != columns * blocks)
    return n.fail("needs a scale and a zero point for each block");
  scales = scales.reshape({columns, blocks});
  if (!zeroPoints)
    zeroPoints = getMiddles(n, weights, scales, bits);
  else if (lw::isFloat(zeroPoints.element()))
    zeroPoints = zeroPoints.reshape({columns, blocks});
  else
    zeroPoints = unpackRows(n, zeroPoints, {columns}, blocks, bits);
  weights = lw::dequantizeBlocks(weights, scales, zeroPoints, 1, blockSize)
                .cast(x.element());

  Sizes shape = x.sizes();
  shape.back() = columns;
  if (x.rank() == 1)
    x = x.reshape({1, depth});
  // The weights' last block may be padded. Pad the data with zeros to match.
  Shape pads(2 * x.rank());
  if ((pads.back() = blocks * blockSize - depth))
    x = x.apply<lw::PadOp>(Value(), pads);
  return x.apply<lw::MatMulOp>(weights, n.input(5), /*transpose_rhs=*/true)
      .reshapeTo(shape);
}

Tensor gatherBlockQuantized(NodeBuilder &n) {
  Tensor table = n.input(0), scales = n.input(2), zeroPoints = n.input(3);
  int64_t axis = n.resolveAxis(n.getInt("quantize_axis", 1), table.rank());
  int64_t gathered = n.resolveAxis(n.getInt("gather_axis", 0), table.rank());
  if (n.hasFailed() || scales.rank() != table.rank())
    return n.fail("needs a scale and a zero point for each block");
  // A table of bytes holds several integers in each, along its last axis.
  if (!n.isPacked(0)) {
    int64_t bits = n.getInt("bits", 4);
    Shape rows(ArrayRef<int64_t>(table.shape()).drop_back());
    Shape blocks(ArrayRef<int64_t>(scales.shape()).drop_back());
    table = unpackRows(n, table, rows, table.dim(-1) * 8 / bits, bits);
    zeroPoints = zeroPoints
                     ? unpackRows(n, zeroPoints, blocks, scales.dim(-1), bits)
                     : getMiddles(n, table, scales, bits);
  }
  return lw::dequantizeBlocks(table, scales, zeroPoints, axis,
                              n.getInt("block_size", 128))
      .apply<lw::GatherOp>(n.input(1), gathered)
      .cast(scales.element());
}

constexpr Operator kOperators[] = {
    {"com.microsoft.GatherBlockQuantized", gatherBlockQuantized, Int,
     "data!^ indices scales zero_points?^",
     "bits=2|4|8 block_size gather_axis quantize_axis"},
    // `accuracy_level` only allows a runtime to be less exact.
    {"com.microsoft.MatMulNBits", matMulNBits, Float,
     "A B! scales zero_points? g_idx? bias?",
     "K N accuracy_level bits=2|4|8 block_size weight_prepacked=0",
     "no `g_idx`"},
};

} // namespace

ArrayRef<Operator> getBlockOperators() { return kOperators; }

} // namespace lanewise::onnx
