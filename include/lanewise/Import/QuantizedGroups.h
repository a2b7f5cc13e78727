//===- QuantizedGroups.h - Keeps QDQ groups in integers ---------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_QUANTIZEDGROUPS_H
#define LANEWISE_IMPORT_QUANTIZEDGROUPS_H

#include "mlir/IR/Block.h"

namespace lanewise {

/// Rewrites the float ops between `lw.dequantize` and `lw.quantize` that can
/// work on stored values: data movement, maxima and contractions. Erases the
/// ops that are not used.
void fuseQuantizedGroups(mlir::Block &block);

} // namespace lanewise

#endif // LANEWISE_IMPORT_QUANTIZEDGROUPS_H
