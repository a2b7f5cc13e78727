//===- QuantizedWeights.h - Keeps work on weights in bytes ------*- C++ -*-===//

#ifndef LANEWISE_LIB_DIALECT_LW_TRANSFORMS_QUANTIZEDWEIGHTS_H
#define LANEWISE_LIB_DIALECT_LW_TRANSFORMS_QUANTIZEDWEIGHTS_H

#include "mlir/IR/PatternMatch.h"

namespace lanewise::lw {

/// Moves zero points that are known only at run time out of contractions, and
/// moves gathers and casts of quantized weights ahead of their reshape.
void addQuantizedWeightPatterns(mlir::RewritePatternSet &patterns);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_DIALECT_LW_TRANSFORMS_QUANTIZEDWEIGHTS_H
