//===- Cost.h - Estimating the cycles of vector code ------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_COST_H
#define LANEWISE_CODEGEN_VECTORIZER_COST_H

#include "NestEmitter.h"
#include "lanewise/Codegen/Cost/CostModel.h"

namespace lanewise {

struct CodeEstimate {
  /// Of one call, if all loads hit.
  double cycles = 0;
  double instructions = 0;
};

CodeEstimate estimateCode(VectorCode &code, const CostModel &model);

/// What plans are compared by: their cycles, and a price for their code.
double chargeForSize(double cycles, double instructions, bool multiplies);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_COST_H
