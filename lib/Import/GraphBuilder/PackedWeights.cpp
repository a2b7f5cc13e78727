//===- PackedWeights.cpp - Weights of few bits, and scales for blocks -----===//

#include "lanewise/Import/Formulas.h"

using namespace mlir;

namespace lanewise::lw {

std::vector<char> unpackIntegers(StringRef packed, int64_t count, unsigned bits,
                                 bool isSigned) {
  std::vector<char> bytes(count);
  for (auto [index, byte] : llvm::enumerate(bytes)) {
    uint64_t value = uint8_t(packed[index * bits / 8]) >> index * bits % 8 &
                     llvm::maxUIntN(bits);
    byte = char(isSigned ? llvm::SignExtend64(value, bits) : value);
  }
  return bytes;
}

Tensor dequantizeBlocks(Tensor x, Tensor scales, Tensor zeroPoints,
                        int64_t axis, int64_t blockSize) {
  GraphBuilder &builder = x.getBuilder();
  Sizes blocks = x.sizes();
  int64_t length = x.dim(axis);
  if (builder.hasFailed() || blockSize < 1)
    return builder.fail("its blocks must have a positive size");
  if (!isFloat(scales.element()))
    return builder.fail("its scales must be floats");
  blockSize = std::min(blockSize, std::max<int64_t>(length, 1));
  blocks[axis] = llvm::divideCeilSigned(length, blockSize);
  if (scales.sizes() != blocks || (zeroPoints && zeroPoints.sizes() != blocks))
    return builder.fail("needs a scale and a zero point for each block");

  x = fitLength(x, axis, blocks[axis] * blockSize);
  // The blocks get an axis of their own, so that the scales only broadcast.
  Sizes whole = x.sizes();
  auto split = [&](Tensor values, int64_t each) {
    return values.reshapeTo(
        {multiplyAll(ArrayRef(blocks).take_front(axis)), blocks[axis], each,
         multiplyAll(ArrayRef(blocks).drop_front(axis + 1))});
  };
  x = split(x, blockSize);
  if (zeroPoints && isFloat(zeroPoints.element()))
    x = x.cast(builder.getF32Type()) -
        split(zeroPoints, 1).cast(builder.getF32Type());
  else if (zeroPoints)
    x = builder.make<SubOp>(
        builder.getIntegerType(getStorageBits(x.element()) == 8 ? 16 : 32), x,
        split(zeroPoints, 1), Overflow::Wrap);
  x = x.cast(builder.getF32Type()) *
      split(scales, 1).cast(builder.getF32Type());
  return x.reshapeTo(whole).slice(axis, 0, length);
}

} // namespace lanewise::lw
