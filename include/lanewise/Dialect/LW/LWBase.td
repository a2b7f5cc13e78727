//===- LWBase.td - The lw dialect, its types and enums -----*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_LWBASE_TD
#define LANEWISE_DIALECT_LW_LWBASE_TD

include "lanewise/Dialect/LW/LWInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def LW_Dialect : Dialect {
  let name = "lw";
  let cppNamespace = "::lanewise::lw";
  let summary = "Tensor graphs in float, integer and quantized types";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::quant::QuantDialect",
                           "::mlir::tensor::TensorDialect"];
  let hasConstantMaterializer = 1;
}

// The element type is checked by `verifyTensorType`, which can say what is wrong.
def LW_Tensor : Type<CPred<"::llvm::isa<::mlir::RankedTensorType>($_self)">,
                     "ranked tensor", "::mlir::RankedTensorType">;

// An `I64Attr` whose accessor is signed.
def LW_IntAttr : TypedSignlessIntegerAttrBase<I64, "int64_t", "integer"> {
  let convertFromStorage = "$_self.getInt()";
}

class LW_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
        I32EnumAttrCase<snakeCaseToCamelCase<cases[i]>.ret, i, cases[i]>)> {
  let cppNamespace = "::lanewise::lw";
}

def LW_Overflow : LW_Enum<"Overflow", "what an integer that does not fit becomes",
    ["saturate", "wrap"]>;
def LW_Rounding : LW_Enum<"Rounding", "how a float becomes an integer",
    ["ties_away", "ties_to_even", "toward_zero"]>;
def LW_Predicate : LW_Enum<"Predicate", "a comparison",
    ["eq", "ne", "lt", "le", "gt", "ge"]>;
def LW_PoolKind : LW_Enum<"PoolKind", "what a pool computes",
    ["max", "average", "l2", "sum"]>;
def LW_SizeRounding : LW_Enum<"SizeRounding", "how a count of windows is rounded",
    ["floor", "ceil"]>;
def LW_Layout : LW_Enum<"Layout", "where the channels are",
    ["channels_last", "channels_first"]>;
def LW_ReduceKind : LW_Enum<"ReduceKind", "what a reduction computes",
    ["sum", "mean", "min", "max", "product"]>;
def LW_Extremum : LW_Enum<"Extremum", "an end of the order", ["min", "max"]>;
def LW_PadMode : LW_Enum<"PadMode", "what padding holds",
    ["constant", "reflect", "symmetric", "edge", "wrap"]>;
def LW_ResizeKind : LW_Enum<"ResizeKind", "how a resize interpolates",
    ["nearest", "bilinear"]>;
def LW_Scaling : LW_Enum<"Scaling", "how an accumulator becomes a quantized result",
    ["fixed_point", "fixed_point_f32", "fixed_point_wide", "fixed_point_wide_f32",
     "float64", "float32"]>;

class LW_Op<string mnemonic, list<Trait> ownTraits = []> : Op<LW_Dialect, mnemonic> {
  // Gives the op the trait `ExactFloats`.
  bit exactFloats = 0;
  let traits = [Pure, LW_GraphOp] # ownTraits # !if(exactFloats, [LW_ExactFloats], []);
  let results = (outs LW_Tensor:$result);
  let hasVerifier = 1;
  code declarations = "";
  let extraClassDeclaration = [{
    ::mlir::FailureOr<Shape> inferShape();
  }] # declarations;
}

class LW_Syntax<string head> {
  string text = head # " attr-dict `:` functional-type(operands, results)";
}

#endif // LANEWISE_DIALECT_LW_LWBASE_TD
