//===- Control.h - Lowers branches, loops and calls -------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_LWTOLINALG_CONTROL_H
#define LANEWISE_LIB_CONVERSION_LWTOLINALG_CONTROL_H

#include "mlir/Transforms/DialectConversion.h"

namespace lanewise::lw {

/// Adds the patterns for those ops, and for the ops that give an `index`.
void addControlPatterns(const mlir::TypeConverter &converter,
                        mlir::RewritePatternSet &patterns);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_CONVERSION_LWTOLINALG_CONTROL_H
