//===- KernelDialect.td - The lwk dialect ------------------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_KERNELDIALECT_TD
#define LANEWISE_DIALECT_KERNEL_KERNELDIALECT_TD

include "mlir/IR/OpBase.td"

def Kernel_Dialect : Dialect {
  let name = "lwk";
  let cppNamespace = "::lanewise::lwk";
  let summary = "The kernel form and its scalar arithmetic";
  let description = [{
    The code generator's own dialect: loop nests over buffers, and the
    fixed-point operations that their bodies use. It is not a storage format.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
    void registerKernelOps();
    void registerScalarOps();
  }];
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits>;

#endif // LANEWISE_DIALECT_KERNEL_KERNELDIALECT_TD
