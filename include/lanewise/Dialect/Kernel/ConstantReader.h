//===- ConstantReader.h - The elements of constant data ---------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_CONSTANTREADER_H
#define LANEWISE_DIALECT_KERNEL_CONSTANTREADER_H

#include "lanewise/Dialect/Kernel/KernelOps.h"

#include <cstring>

namespace lanewise::lwk {

/// Reads the buffer of a load, whose root must be an `lwk.data`.
class ConstantReader {
public:
  explicit ConstantReader(LoadOp load)
      : bytes(getRootBuffer(load.getBuffer())
                  .getDefiningOp<DataOp>()
                  .getStoredBytes()),
        width(load.getType().getIntOrFloatBitWidth() / 8) {}

  /// The bits of the element at a flat index, sign-extended.
  int64_t read(int64_t index) const {
    uint64_t bits = 0;
    bool isSplat = std::ssize(bytes) == width;
    std::memcpy(&bits, &bytes[isSplat ? 0 : index * width], width);
    return llvm::SignExtend64(bits, 8 * width);
  }

private:
  llvm::ArrayRef<char> bytes;
  int64_t width;
};

} // namespace lanewise::lwk

#endif // LANEWISE_DIALECT_KERNEL_CONSTANTREADER_H
