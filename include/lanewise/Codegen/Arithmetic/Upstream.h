//===- Upstream.h - Linalg bodies without our scalar ops --------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_UPSTREAM_H
#define LANEWISE_CODEGEN_ARITHMETIC_UPSTREAM_H

#include "mlir/Pass/Pass.h"

namespace lanewise {

/// `lw-expand-to-upstream`: writes the scalar ops, constants and views of `lwk`
/// in upstream's dialects, and drops the attributes of `lw` and `lwk`. No other
/// op changes.
std::unique_ptr<mlir::Pass> createExpandToUpstreamPass();

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_UPSTREAM_H
