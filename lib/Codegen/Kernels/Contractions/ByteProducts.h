//===- ByteProducts.h - Sums of products of bytes ---------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_BYTEPRODUCTS_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_BYTEPRODUCTS_H

#include "Tiles.h"
#include "lanewise/Codegen/Kernels/Contraction.h"

namespace lanewise {

/// From this many columns on, the sums of the data's rows get their own nest.
inline constexpr double columnsForDataSums = 16;

/// How a contraction's weights are to be laid out.
struct WeightLayout {
  /// When the weights are packed.
  enum class When : uint8_t { Never, Compiling, Running };

  /// The outer channels, then the reduction's dimensions up to `numDims`, then
  /// the channels that share a register.
  llvm::SmallVector<unsigned> getDims(unsigned rank, unsigned numDims) const;

  When when = When::Never;
  /// The dimensions of the nest that the weights vary along, the fastest last.
  llvm::SmallVector<unsigned> channels;
};

/// Rewrites a sum of products of bytes with zero points for the best tile, and
/// gives that. Null if the contraction is of another kind. Constant weights are
/// packed if the tile sums several products at once.
const Tile *selectByteProducts(Contraction &contraction,
                               const WeightLayout &layout,
                               const CodegenOptions &options);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_BYTEPRODUCTS_H
