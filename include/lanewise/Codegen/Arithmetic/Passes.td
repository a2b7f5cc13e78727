//===- Passes.td - Choosing arithmetic and instructions ----*- tablegen -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_PASSES_TD
#define LANEWISE_CODEGEN_ARITHMETIC_PASSES_TD

include "mlir/Pass/PassBase.td"

def SelectArithmeticPass : Pass<"lw-select-arithmetic"> {
  let summary = "Replaces the arithmetic of kernels by cheaper, proven sequences";
  let description = [{
    Works on the scalar bodies of fused `lwk.nest` ops, and names what it chose
    in their attribute `lwk.arithmetic`. See `docs/arithmetic.md`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::lanewise::lwk::KernelDialect"];
}

def SelectNeonPass : Pass<"lw-select-neon", "::mlir::ModuleOp"> {
  let summary = "Turns vector arithmetic into NEON intrinsics";
  let description = [{
    Covers the instructions that LLVM does not find by itself, one register at
    a time. Scalar ops are left to `lw-expand-scalar-ops`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::ub::UBDialect",
                           "::mlir::vector::VectorDialect"];
}

def ExpandScalarOpsPass : Pass<"lw-expand-scalar-ops", "::mlir::ModuleOp"> {
  let summary = "Expands fixed-point ops, and all that would call a library";
  let description = [{
    What remains is `arith` and `math` that the target has instructions for.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // LANEWISE_CODEGEN_ARITHMETIC_PASSES_TD
