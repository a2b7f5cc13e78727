//===- Tiles.h - The instructions that multiply and add ---------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_TILES_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_TILES_H

#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"

namespace lanewise {

/// One way to sum products. It decides the layout of the weights.
struct Tile {
  enum class Operands : uint8_t { F32, F16, Bytes };

  bool takesUnsignedWeights() const {
    return signs == lwk::ByteSigns::Unsigned;
  }
  bool takesUnsignedData() const { return signs != lwk::ByteSigns::Signed; }

  /// The name of the instruction.
  llvm::StringLiteral name;
  Operands operands;
  /// The feature that has the instruction, or null if every machine does.
  bool CodegenOptions::*feature = nullptr;
  /// The products that a lane sums in one step. Their weights lie together.
  int64_t depth = 1;
  /// The numbers of rows for which it pays.
  double fewestRows = 1, mostRows = std::numeric_limits<double>::infinity();
  lwk::ByteSigns signs = lwk::ByteSigns::Signed;
};

/// The tiles that the machine has for such operands and so many rows, the
/// fastest first.
llvm::SmallVector<const Tile *> findTiles(Tile::Operands operands, double rows,
                                          const CodegenOptions &options);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_TILES_H
