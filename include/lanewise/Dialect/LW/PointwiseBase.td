//===- PointwiseBase.td - The base of elementwise ops ------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_POINTWISEBASE_TD
#define LANEWISE_DIALECT_LW_POINTWISEBASE_TD

include "lanewise/Dialect/LW/LWBase.td"

// `domain` is a set of `ElementKind`s. With it, the record is the op's verifier:
// operands and result are of one of those kinds, all the same. Floats have one
// type; so have integers and quantized types, unless their kind is `mixed`.
class LW_PointwiseOp<string mnemonic, string domain = "", string mixed = "0">
    : LW_Op<mnemonic, [LW_Pointwise]> {
  let extraClassDefinition = [{
    ::mlir::FailureOr<Shape> $cppClass::inferShape() {
      return detail::inferBroadcastShape(*this);
    }
  }] # !if(!empty(domain), "", [{
    ::mlir::LogicalResult $cppClass::verify() {
      return detail::verifyElementKinds(*this, }] # domain # ", " # mixed # [{);
    }
  }]);
}

#endif // LANEWISE_DIALECT_LW_POINTWISEBASE_TD
