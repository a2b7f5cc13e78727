//===- Outliers.h - Weights beyond a signed byte ----------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_OUTLIERS_H
#define LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_OUTLIERS_H

#include "lanewise/Codegen/Kernels/Contraction.h"

namespace lanewise {

/// Clamps constant weights to signed bytes, and adds what that cuts off to the
/// result, if only a few taps have such weights. Returns whether it did.
bool peelOutliers(const Contraction &contraction);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_KERNELS_CONTRACTIONS_OUTLIERS_H
