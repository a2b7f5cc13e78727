//===- Passes.h - Choosing arithmetic and instructions ----------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_PASSES_H
#define LANEWISE_CODEGEN_ARITHMETIC_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace lanewise {

/// On a rounding `lwk.mul_high`: it never saturates, since its factors are
/// never both the minimum. Only then can it merge with a saturating addition
/// into `sqrdmlah`.
inline constexpr llvm::StringLiteral neverSaturatesAttrName = "never_saturates";

/// The string on a nest that says what `lw-select-arithmetic` chose.
inline constexpr llvm::StringLiteral arithmeticAttrName = "lwk.arithmetic";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "lanewise/Codegen/Arithmetic/Passes.h.inc"

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_PASSES_H
