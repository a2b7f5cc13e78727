//===- CubicSearch.h - Cubics that follow a function of f16 -----*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_CUBICSEARCH_H
#define LANEWISE_CODEGEN_ARITHMETIC_CUBICSEARCH_H

#include "lanewise/Codegen/Arithmetic/Program.h"

#include <array>
#include <optional>

namespace lanewise {

/// A function that levels off at both ends, as cubics on pieces of equal width.
struct CubicPieces {
  /// An odd function has pieces only for the positive inputs.
  bool isOdd = false;
  /// Beyond these inputs the result no longer changes.
  double low = 0, high = 0;
  /// Piece `i` has its middle at `(first + i) * width`.
  double width = 0;
  int first = 0;
  /// The bits of each piece's coefficients, from the constant ones up.
  std::array<Column, 4> coefficients;
};

/// `results` has the bits of an f16 for the bits of each f16. With fused
/// multiply-adds in f16, the pieces miss each by at most one step, and are
/// exact at zero and at both ends.
std::optional<CubicPieces> findCubicPieces(const Column &results);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_CUBICSEARCH_H
