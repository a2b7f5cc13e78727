//===- ScalarOps.td - Fixed-point ops of kernel bodies -----*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_SCALAROPS_TD
#define LANEWISE_DIALECT_KERNEL_SCALAROPS_TD

include "lanewise/Dialect/Kernel/KernelDialect.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_RescaleRounding : I32EnumAttr<"RescaleRounding", "how a rescale rounds", [
    I32EnumAttrCase<"Double", 0, "double">,
    I32EnumAttrCase<"Single", 1, "single">]> {
  let cppNamespace = "::lanewise::lwk";
}

def Kernel_Ties : I32EnumAttr<"Ties", "where a half rounds to", [
    I32EnumAttrCase<"Away", 0, "away">,
    I32EnumAttrCase<"Even", 1, "even">]> {
  let cppNamespace = "::lanewise::lwk";
}

def Kernel_ByteSigns : I32EnumAttr<"ByteSigns", "how a product reads its bytes", [
    I32EnumAttrCase<"Signed", 0, "signed">,
    I32EnumAttrCase<"Unsigned", 1, "unsigned">,
    // Those of `lhs` are signed, and those of `rhs` are not.
    I32EnumAttrCase<"Mixed", 2, "mixed">]> {
  let cppNamespace = "::lanewise::lwk";
}

class Kernel_Lanes<list<Type> elements> : TypeOrValueSemanticsContainer<
    AnyTypeOf<elements>, !interleave(!foreach(t, elements, t.summary), " or ")>;
def Kernel_Integers : Kernel_Lanes<[I8, I16, I32, I64]>;

// Works on scalars, and lane by lane on vectors of one length.
class Kernel_ScalarOp<string mnemonic, list<Trait> traits = []>
    : Kernel_Op<mnemonic, traits # [Pure] # ElementwiseMappable.traits> {
  let hasFolder = 1;
}

class Kernel_UniformOp<string mnemonic, list<Trait> traits = []>
    : Kernel_ScalarOp<mnemonic, traits # [SameOperandsAndResultType]> {
  let results = (outs Kernel_Integers:$result);
}

class Kernel_SignedOrUnsignedOp<string mnemonic, list<Trait> traits = []>
    : Kernel_UniformOp<mnemonic, traits> {
  let arguments = (ins Kernel_Integers:$lhs, Kernel_Integers:$rhs,
                       UnitAttr:$isUnsigned);
  let assemblyFormat = [{
    (`unsigned` $isUnsigned^)? $lhs `,` $rhs attr-dict `:` type($result)
  }];
}

//===----------------------------------------------------------------------===//
// Whole operations, as the lowering writes them
//===----------------------------------------------------------------------===//

def Kernel_RescaleOp : Kernel_UniformOp<"rescale"> {
  let summary = "Multiplies by `multiplier * 2^(exponent - 31)` and rounds";
  let description = [{
    `double` is LiteRT's rule, on i32: shift left by a positive exponent, which
    saturates; `mul_high rounding`; then divide by 2 to the minus a negative
    exponent, with ties away from zero. The exponent is in [-31, 31].

    `single` is `(input * multiplier + 2^(30 - exponent)) >> (31 - exponent)`
    in 64 bits, saturated to the type. The exponent is in [-32, 30].
  }];
  let arguments = (ins Kernel_RescaleRounding:$rounding,
                       Kernel_Lanes<[I32, I64]>:$input,
                       Kernel_Integers:$multiplier, Kernel_Integers:$exponent);
  let assemblyFormat = [{
    $rounding $input `,` $multiplier `,` $exponent attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_NarrowOp : Kernel_ScalarOp<"narrow"> {
  let summary = "Saturates a signed integer to a narrower type";
  let description = [{
    With `unsigned`, the result's range is that of the unsigned type.
  }];
  let arguments = (ins Kernel_Integers:$input, UnitAttr:$isUnsigned);
  let results = (outs Kernel_Integers:$result);
  let assemblyFormat = [{
    (`unsigned` $isUnsigned^)? $input attr-dict `:` type($input) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_LookupOp : Kernel_ScalarOp<"lookup"> {
  let summary = "Reads a constant table";
  let description = [{
    The index is unsigned. Past the table's end, the result is zero.
  }];
  let arguments = (ins Kernel_Integers:$index, ElementsAttr:$table);
  let results = (outs Kernel_Lanes<[I8, I16, I32, F16, F32]>:$result);
  let assemblyFormat = [{
    $index `in` $table attr-dict `:` type($index) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_DivRoundOp : Kernel_UniformOp<"div_round"> {
  let summary = "Divides a signed integer, with ties away from zero";
  let description = [{ A divisor below one counts as one. }];
  let arguments = (ins Kernel_Integers:$lhs, Kernel_Integers:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def Kernel_RoundOp : Kernel_ScalarOp<"round"> {
  let summary = "Rounds a float to the nearest signed integer";
  let description = [{ The result saturates, and NaN gives zero. }];
  let arguments = (ins Kernel_Ties:$ties, Kernel_Lanes<[F32, F64]>:$input);
  let results = (outs Kernel_Lanes<[I32]>:$result);
  let assemblyFormat = "$ties $input attr-dict `:` type($input) `to` type($result)";
}

//===----------------------------------------------------------------------===//
// Single NEON instructions
//===----------------------------------------------------------------------===//

def Kernel_MulHighOp : Kernel_UniformOp<"mul_high"> {
  let summary = "The high half of twice the signed product (sqdmulh, sqrdmulh)";
  let description = [{
    It floors, or with `rounding` rounds ties up, and saturates.
  }];
  let arguments = (ins Kernel_Lanes<[I16, I32]>:$lhs, Kernel_Integers:$rhs,
                       UnitAttr:$rounding);
  let assemblyFormat = [{
    (`rounding` $rounding^)? $lhs `,` $rhs attr-dict `:` type($result)
  }];
}

def Kernel_ShiftRoundOp : Kernel_UniformOp<"shift_round"> {
  let summary = "Shifts a signed integer right, with ties up (srshr, srshl)";
  let description = [{ The count is at least zero and below the width. }];
  let arguments = (ins Kernel_Integers:$lhs, Kernel_Integers:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def Kernel_ShiftSatOp : Kernel_UniformOp<"shift_sat"> {
  let summary = "Shifts a signed integer left, and saturates (sqshl)";
  let description = [{
    A negative count shifts right, and floors. Its magnitude is below the width.
  }];
  let arguments = (ins Kernel_Lanes<[I8, I16, I32]>:$lhs, Kernel_Integers:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def Kernel_JoinOp : Kernel_ScalarOp<"join", [SameTypeOperands]> {
  let summary = "An integer from its two halves (zip1, zip2)";
  let arguments = (ins Kernel_Integers:$high, Kernel_Integers:$low);
  let results = (outs Kernel_Integers:$result);
  let assemblyFormat = "$high `,` $low attr-dict `:` type($high) `to` type($result)";
  let hasVerifier = 1;
}

def Kernel_AddSatOp : Kernel_SignedOrUnsignedOp<"add_sat", [Commutative]> {
  let summary = "Saturating addition (sqadd, uqadd)";
}

def Kernel_SubSatOp : Kernel_SignedOrUnsignedOp<"sub_sat"> {
  let summary = "Saturating subtraction (sqsub, uqsub)";
}

def Kernel_AbsDiffOp : Kernel_SignedOrUnsignedOp<"abs_diff", [Commutative]> {
  let summary = "The distance of two integers, as an unsigned one (sabd, uabd)";
}

def Kernel_Dot4Op : Kernel_UniformOp<"dot4"> {
  let summary = "Adds the products of four pairs of bytes (sdot, udot, usdot)";
  let description = [{
    `lhs` and `rhs` each hold four bytes. The sum wraps.
  }];
  let arguments = (ins Kernel_Lanes<[I32]>:$accumulator, Kernel_Integers:$lhs,
                       Kernel_Integers:$rhs,
                       DefaultValuedAttr<Kernel_ByteSigns, "ByteSigns::Signed">:$signs);
  let assemblyFormat = [{
    ($signs^)? $accumulator `,` $lhs `,` $rhs attr-dict `:` type($result)
  }];
}

def Kernel_Dot8Op : Kernel_ScalarOp<"dot8", [
    AllTypesMatch<["accumulator", "result"]>, AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds the products of eight pairs of bytes";
  let description = [{
    The vectorizer joins those of two rows into an `lwk.matrix_dot`.
  }];
  let arguments = (ins Kernel_Lanes<[I32]>:$accumulator, Kernel_Lanes<[I64]>:$lhs,
                       Kernel_Lanes<[I64]>:$rhs,
                       DefaultValuedAttr<Kernel_ByteSigns, "ByteSigns::Signed">:$signs);
  let results = (outs Kernel_Lanes<[I32]>:$result);
  let assemblyFormat = [{
    ($signs^)? $accumulator `,` $lhs `,` $rhs attr-dict `:` type($lhs) `to` type($result)
  }];
  let hasFolder = 0;
}

def Kernel_MatrixDotOp : Kernel_Op<"matrix_dot", [
    Pure, AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "Each `lwk.dot8` of two rows with some columns (smmla, ummla, usmmla)";
  let description = [{
    `lhs` has a lane for each column, and `rhs` one for each row. Every four
    lanes of the result are two columns of the first row, and then the same two
    of the second.
  }];
  let arguments = (ins VectorOfRankAndType<[1], [I32]>:$accumulator,
                       VectorOfRankAndType<[1], [I64]>:$lhs,
                       VectorOfLengthAndType<[2], [I64]>:$rhs,
                       DefaultValuedAttr<Kernel_ByteSigns, "ByteSigns::Signed">:$signs);
  let results = (outs VectorOfRankAndType<[1], [I32]>:$result);
  let assemblyFormat = [{
    ($signs^)? $accumulator `,` $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)
    `to` type($result)
  }];
  let hasVerifier = 1;
}

#endif // LANEWISE_DIALECT_KERNEL_SCALAROPS_TD
