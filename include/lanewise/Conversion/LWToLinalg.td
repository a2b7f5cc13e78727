//===- LWToLinalg.td - The pass that lowers lw to linalg ---*- tablegen -*-===//

#ifndef LANEWISE_CONVERSION_LWTOLINALG_TD
#define LANEWISE_CONVERSION_LWTOLINALG_TD

include "mlir/Pass/PassBase.td"

def ConvertLWToLinalgPass : Pass<"convert-lw-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lowers lw ops to linalg and tensor ops on storage types";
  let description = [{
    Signatures change too: quantized and unsigned elements become signless
    integers, and `i1` a byte. Ops of other dialects are left alone. Bodies hold
    `arith`, `math` and the scalar ops of `lwk`.
  }];
  let dependentDialects = [
    "::lanewise::lwk::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::quant::QuantDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"];
}

#endif // LANEWISE_CONVERSION_LWTOLINALG_TD
