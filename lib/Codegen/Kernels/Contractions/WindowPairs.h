//===- WindowPairs.h - Two windows that share their words -------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_WINDOWPAIRS_H
#define LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_WINDOWPAIRS_H

#include "lanewise/Codegen/Kernels/Contraction.h"

namespace lanewise {

/// Makes two neighbouring rows of a depthwise convolution of bytes, with
/// constant weights, read the same window. Returns whether it did.
bool pairWindows(const Contraction &contraction);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_WINDOWPAIRS_H
