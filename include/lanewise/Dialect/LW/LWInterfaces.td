//===- LWInterfaces.td - What all lw ops have in common ----*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_LWINTERFACES_TD
#define LANEWISE_DIALECT_LW_LWINTERFACES_TD

include "mlir/IR/OpBase.td"

def LW_GraphOp : OpInterface<"GraphOp"> {
  let cppNamespace = "::lanewise::lw";
  let description = [{
    An op on valid tensor types, with one result of a shape that it can infer.
  }];
  let methods = [InterfaceMethod<[{
      The result's shape. Emits an error if operands and attributes disagree.
    }], "::mlir::FailureOr<::lanewise::lw::Shape>", "inferShape">];
  let verify = "return ::lanewise::lw::detail::verifyGraphOp($_op);";
}

// Each result element depends only on the same element of the broadcast operands.
def LW_Pointwise : NativeOpTrait<"Pointwise"> {
  let cppNamespace = "::lanewise::lw";
}

#endif // LANEWISE_DIALECT_LW_LWINTERFACES_TD
