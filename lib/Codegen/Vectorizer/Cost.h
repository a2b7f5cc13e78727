//===- Cost.h - Estimating the cycles of vector code ------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_COST_H
#define LANEWISE_CODEGEN_VECTORIZER_COST_H

#include "NestEmitter.h"
#include "lanewise/Codegen/Options.h"

namespace lanewise {

/// Rough cycles, with a charge for the size of the code. Only good for
/// comparing the plans of one nest.
double estimateCost(VectorCode &code, const CodegenOptions &options);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_COST_H
