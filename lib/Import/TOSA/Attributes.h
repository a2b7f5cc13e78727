//===- Attributes.h - An op's options, as MLIR's attributes -----*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TOSA_ATTRIBUTES_H
#define LANEWISE_LIB_IMPORT_TOSA_ATTRIBUTES_H

#include "lanewise/Import/TOSA/Schema_generated.h"
#include "mlir/IR/OperationSupport.h"

namespace lanewise::tosa_file {

/// Adds the attributes to `state`, which has its one result type.
mlir::LogicalResult readAttributes(const schema::Operator &op,
                                   mlir::OperationState &state);

} // namespace lanewise::tosa_file

#endif // LANEWISE_LIB_IMPORT_TOSA_ATTRIBUTES_H
