//===- Tiles.cpp - The instructions that multiply and add -----------------===//

#include "Tiles.h"

using namespace lanewise;

using enum Tile::Operands;
using enum lwk::ByteSigns;
using Feature = CodegenOptions;

// clang-format off
static constexpr Tile tiles[] = {
    {.name = "fmla",     .operands = F32},
    {.name = "fmla.f16", .operands = F16, .feature = &Feature::halfPrecision},

    {.name = "smmla",  .operands = Bytes, .feature = &Feature::int8Matrix, .depth = 8, .fewestRows = 2},
    {.name = "usmmla", .operands = Bytes, .feature = &Feature::int8Matrix, .depth = 8, .fewestRows = 2, .signs = Mixed},
    {.name = "ummla",  .operands = Bytes, .feature = &Feature::int8Matrix, .depth = 8, .fewestRows = 2, .signs = Unsigned},

    {.name = "sdot",   .operands = Bytes, .feature = &Feature::dotProduct, .depth = 4},
    {.name = "usdot",  .operands = Bytes, .feature = &Feature::int8Matrix, .depth = 4, .signs = Mixed},
    {.name = "udot",   .operands = Bytes, .feature = &Feature::dotProduct, .depth = 4, .signs = Unsigned},

    // Multiplies bytes and adds pairs. For one row that is as fast as `smlal`.
    // It packs the weights as `sdot` does, so an object for several CPUs needs
    // only one copy of them.
    {.name = "smull",  .operands = Bytes, .feature = &Feature::neon, .depth = 4, .mostRows = 1},
    {.name = "smlal",  .operands = Bytes}};
// clang-format on

llvm::SmallVector<const Tile *>
lanewise::findTiles(Tile::Operands operands, double rows,
                    const CodegenOptions &options) {
  llvm::SmallVector<const Tile *> found;
  for (const Tile &tile : tiles)
    if (tile.operands == operands && (!tile.feature || options.*tile.feature) &&
        tile.fewestRows <= rows && rows <= tile.mostRows)
      found.push_back(&tile);
  return found;
}
