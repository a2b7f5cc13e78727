//===- Cost.h - Estimating the cycles of vector code ------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_COST_H
#define LANEWISE_CODEGEN_VECTORIZER_COST_H

#include "NestEmitter.h"
#include "lanewise/Codegen/Cost/CostModel.h"

namespace lanewise {

struct CodeEstimate {
  /// The cycles of one call, if all loads hit the first cache.
  double cycles = 0;
  double instructions = 0;
};

CodeEstimate estimateCode(VectorCode &code, const CostModel &model);

/// The cost by which plans are compared: `cycles` plus a penalty for code size.
/// `multiplies` says that the kernel sums products.
double chargeForSize(double cycles, double instructions, bool multiplies);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_COST_H
