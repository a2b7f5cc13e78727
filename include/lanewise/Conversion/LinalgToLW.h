//===- LinalgToLW.h - Raises networks in linalg to lw -----------*- C++ -*-===//

#ifndef LANEWISE_CONVERSION_LINALGTOLW_H
#define LANEWISE_CONVERSION_LINALGTOLW_H

#include "mlir/Pass/Pass.h"

namespace lanewise {

/// `lw-raise-linalg`: in a function with a convolution or a product of bytes,
/// replaces the linalg and tensor ops of static shape that `lw` ops can stand
/// for. Products of dequantized bytes are then summed in integers. All other
/// ops and the signature stay.
std::unique_ptr<mlir::Pass> createRaiseLinalgPass();

} // namespace lanewise

#endif // LANEWISE_CONVERSION_LINALGTOLW_H
