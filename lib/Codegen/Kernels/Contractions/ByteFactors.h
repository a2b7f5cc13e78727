//===- ByteFactors.h - Factors that are bytes -------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_BYTEFACTORS_H
#define LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_BYTEFACTORS_H

#include "lanewise/Codegen/Kernels/Contraction.h"

namespace lanewise {

/// A loaded byte, extended, plus a constant.
struct Byte {
  /// What must be added to the byte to get its value, if an instruction reads
  /// it with this signedness. If that differs from its own, the byte's top bit
  /// is flipped first.
  int64_t getExcess(bool asUnsigned) const {
    return offset + 128 * (int(isUnsigned) - int(asUnsigned));
  }

  /// The value that a stored byte stands for.
  int64_t interpret(int64_t stored) const {
    return (isUnsigned ? stored & 0xFF : stored) + offset;
  }
  /// The lowest and the highest value, if the load reads a constant.
  Interval findRange() const;

  lwk::LoadOp load;
  bool isUnsigned = false;
  int64_t offset = 0;
};

/// The factors of a contraction that sums products of bytes in 32 bits.
struct ByteFactors {
  static std::optional<ByteFactors> match(const Contraction &contraction);

  Byte data, weights;
};

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_BYTEFACTORS_H
