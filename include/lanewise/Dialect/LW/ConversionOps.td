//===- ConversionOps.td - Ops that change element types ----*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_CONVERSIONOPS_TD
#define LANEWISE_DIALECT_LW_CONVERSIONOPS_TD

include "lanewise/Dialect/LW/PointwiseBase.td"

class LW_ConversionOp<string mnemonic, dag attributes = (ins), string syntax = "">
    : LW_PointwiseOp<mnemonic> {
  let arguments = !con((ins LW_Tensor:$input), attributes);
  let assemblyFormat = LW_Syntax<"$input " # syntax>.text;
}

def LW_QuantizeOp : LW_ConversionOp<"quantize",
    (ins DefaultValuedAttr<LW_Rounding, "Rounding::TiesAway">:$rounding),
    "(`rounding` `=` $rounding^)?"> {
  let summary = "Turns floats into quantized values";
  let description = [{
    `sat(zₒ + round(f32(x/sₒ)))`, where NaN rounds to 0. LiteRT rounds
    `ties_away`, the default, and ONNX `ties_to_even`.

    - (C1) The input is float, and the result is quantized, per tensor or per axis.
  }];
}

def LW_DequantizeOp : LW_ConversionOp<"dequantize"> {
  let exactFloats = 1;
  let summary = "Turns quantized values into floats";
  let description = [{
    `f32(f32(x̄)·s)`, then rounded to the result's type.

    - (C1) The input is quantized, per tensor or per axis, and the result is float.
  }];
}

def LW_RequantizeOp : LW_ConversionOp<"requantize"> {
  let summary = "Changes scale, zero point or storage";
  let description = [{
    `sat(zₒ + S(x̄; f64(s/sₒ)))`.

    - (C1) Input and result are quantized, per tensor or per axis, with up to 32 bits.
    - (C2) If both are quantized per axis, it is the same axis.
  }];
  let hasFolder = 1;
}

def LW_CastOp : LW_ConversionOp<"cast",
    (ins DefaultValuedAttr<LW_Overflow, "Overflow::Saturate">:$overflow,
         DefaultValuedAttr<LW_Rounding, "Rounding::TowardZero">:$rounding),
    "oilist(`overflow` `=` $overflow | `rounding` `=` $rounding)"> {
  let exactFloats = 1;
  let summary = "Converts between plain types";
  let description = [{
    - To `i1`: `x != 0`. From `i1`: 0 or 1.
    - Integer to integer: saturated or wrapped, as `overflow` says.
    - Float to integer: rounded as `rounding` says, by default `toward_zero`, and
      always saturated. NaN gives 0.
    - To a float: rounded to nearest, ties to even.

    Constraints:

    - (C1) Neither input nor result is quantized.
  }];
  let hasFolder = 1;
}

def LW_BitcastOp : LW_ConversionOp<"bitcast"> {
  let summary = "Reads the same bits as another type";
  let description = [{
    Adds, drops or replaces quantization parameters, or changes signedness, at no cost.

    - (C1) Input and result are integer or quantized, with storage of one width.
  }];
  let hasFolder = 1;
}

def LW_RescaleOp : LW_ConversionOp<"rescale",
    (ins DenseI32ArrayAttr:$multipliers, DenseI32ArrayAttr:$shifts,
         DefaultValuedAttr<LW_IntAttr, "0">:$input_zero_point,
         DefaultValuedAttr<LW_IntAttr, "0">:$output_zero_point, UnitAttr:$double_round),
    [{`multipliers` `=` $multipliers `shifts` `=` $shifts
      oilist(`input_zero_point` `=` $input_zero_point
             | `output_zero_point` `=` $output_zero_point | `double_round` $double_round)}]> {
  let summary = "TOSA's fixed-point multiplication";
  let description = [{
    `sat(zₒ + ((x̄·m + 2^(n−1) + δ) >> n))`. `δ` is 0, except with `double_round` and
    `n > 31`, where it is `2³⁰` for `x̄ >= 0` and else `−2³⁰`. The sum wraps in 64 bits.

    - (C1) Input and result are plain integers, and each holds its zero point.
    - (C2) There is one multiplier and one shift, or one of each per index of the last axis.
    - (C3) `m >= 0` and `1 <= n <= 62`.
  }];
}

def LW_ZeroPointOp : LW_PointwiseOp<"zero_point"> {
  let summary = "The zero point that fits a range of floats into `i8`";
  let description = [{
    This is how LiteRT chooses one when it quantizes data as it runs. With
    `s = f64(f32(high − low)/255)`, `a = f64(low/s)` and `b = f64(high/s)`, the result is
    `sat(rnd(−128 − a))` if `128 + |a| < 127 + |b|`, and else `sat(rnd(127 − b))`.
    NaN gives 0, as an empty range at zero does.

    - (C1) The operands are `f32`, and the result is `i8`.
  }];
  let arguments = (ins LW_Tensor:$low, LW_Tensor:$high);
  let assemblyFormat = LW_Syntax<"$low `,` $high">.text;
}

def LW_TableOp : LW_Op<"table"> {
  let exactFloats = 1;
  let summary = "Looks values up in a table";
  let description = [{
    An 8-bit `x` gives `table[x − lowest]`, where `lowest` is −128 if its storage is
    signed and else 0. A 16-bit `x` interpolates as TOSA does: with
    `i = (x + 32768) >> 7`, it gives `128·table[i] + (table[i+1] − table[i])·(x mod 128)`.

    - (C1) The input's storage has 8 bits, or is `i16`.
    - (C2) For 8 bits, the table has 256 elements of the result's type.
    - (C3) For 16 bits, the table is `tensor<513xi16>`, and the result's elements are `i32`.
  }];
  let arguments = (ins LW_Tensor:$input, LW_Tensor:$table);
  let assemblyFormat = LW_Syntax<"$input `,` $table">.text;
}

#endif // LANEWISE_DIALECT_LW_CONVERSIONOPS_TD
