//===- TosaToLW.h - Converts TOSA to lw -------------------------*- C++ -*-===//

#ifndef LANEWISE_CONVERSION_TOSATOLW_H
#define LANEWISE_CONVERSION_TOSATOLW_H

#include "lanewise/Import/Import.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

/// `convert-tosa-to-lw`: replaces each TOSA op, which must have static shapes,
/// by `lw` ops with the same results. Reports every op that it cannot convert,
/// or with the option `partial` leaves it. Other dialects and all signatures
/// stay.
std::unique_ptr<mlir::Pass> createConvertTosaToLWPass();

std::vector<SupportedOp> getSupportedTosaOps();

} // namespace lanewise

#endif // LANEWISE_CONVERSION_TOSATOLW_H
