//===- LWInterfaces.td - What all lw ops have in common ----*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_LWINTERFACES_TD
#define LANEWISE_DIALECT_LW_LWINTERFACES_TD

include "mlir/IR/OpBase.td"

def LW_GraphOp : OpInterface<"GraphOp"> {
  let cppNamespace = "::lanewise::lw";
  let description = [{
    An op on valid tensor types, with results of shapes that it can infer.
  }];
  let methods = [
    InterfaceMethod<[{
      The first result's shape. Emits an error if operands and attributes disagree.
    }], "::mlir::FailureOr<::lanewise::lw::Shape>", "inferShape">,
    InterfaceMethod<[{
      The same for every result. An op whose results differ in shape defines its own.
    }], "::mlir::FailureOr<::llvm::SmallVector<::lanewise::lw::Shape, 1>>", "inferShapes",
    (ins), "", [{
      ::mlir::FailureOr<::lanewise::lw::Shape> shape = $_op.inferShape();
      if (::mlir::failed(shape))
        return ::mlir::failure();
      return ::llvm::SmallVector<::lanewise::lw::Shape, 1>($_op->getNumResults(), *shape);
    }]>,
    InterfaceMethod<[{
      Whether the interpreter and compiled code agree on every bit of a float result.
    }], "bool", "hasExactFloats", (ins), "", [{
      return ConcreteOp::template hasTrait<::lanewise::lw::ExactFloats>();
    }]>];
  let verify = "return ::lanewise::lw::detail::verifyGraphOp($_op);";
}

// Each result element depends only on the same element of the broadcast operands.
def LW_Pointwise : NativeOpTrait<"Pointwise"> {
  let cppNamespace = "::lanewise::lw";
}

// The last operands are the result's `?` sizes.
def LW_Sized : NativeOpTrait<"Sized"> {
  let cppNamespace = "::lanewise::lw";
}

// Every bit of a float result is defined, where sums and transcendentals only meet a bound.
def LW_ExactFloats : NativeOpTrait<"ExactFloats"> {
  let cppNamespace = "::lanewise::lw";
}

#endif // LANEWISE_DIALECT_LW_LWINTERFACES_TD
