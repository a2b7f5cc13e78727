//===- NormalizeLinalg.h - Linalg that others wrote -------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_NORMALIZELINALG_H
#define LANEWISE_CODEGEN_NORMALIZELINALG_H

#include "mlir/Pass/Pass.h"

namespace lanewise {

/// `lw-normalize-linalg`: rewrites a function, as other compilers' lowerings
/// write it, into the forms that kernels are made from. Booleans, unsigned and
/// quantized elements become signless storage integers, in the signature too.
std::unique_ptr<mlir::Pass> createNormalizeLinalgPass();

} // namespace lanewise

#endif // LANEWISE_CODEGEN_NORMALIZELINALG_H
