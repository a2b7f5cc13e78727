//===- BinaryOps.td - Elementwise ops of several operands --*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_BINARYOPS_TD
#define LANEWISE_DIALECT_LW_BINARYOPS_TD

include "lanewise/Dialect/LW/PointwiseBase.td"

class LW_BinaryOp<string mnemonic, string domain, string mixed = "0",
                  dag attributes = (ins), string syntax = "">
    : LW_PointwiseOp<mnemonic, domain, mixed> {
  let arguments = !con((ins LW_Tensor:$lhs, LW_Tensor:$rhs), attributes);
  let assemblyFormat = LW_Syntax<"$lhs `,` $rhs " # syntax>.text;
}

class LW_AdditiveOp<string mnemonic> : LW_BinaryOp<mnemonic, "", "0",
    (ins DefaultValuedAttr<LW_Overflow, "Overflow::Saturate">:$overflow,
         UnitAttr:$power_of_two),
    "oilist(`overflow` `=` $overflow | `power_of_two` $power_of_two)">;

def LW_AddOp : LW_AdditiveOp<"add"> {
  let exactFloats = 1;
  let summary = "Adds";
  let description = [{
    - Floats: IEEE addition.
    - Integers, which may all differ in type: the exact sum, saturated or
      wrapped into the result's type as `overflow` says.
    - Quantized: with `L` = 20 if both operands have 8 bits and else 15, and
      `t = 2·max(s₁, s₂)`: `u = S(x̄·2^L; f64(s₁/t))`, `v = S(ȳ·2^L; f64(s₂/t))`,
      and the result is `sat(zₒ + S(u + v; f64(t/(2^L·sₒ))))`.
    - Quantized with `power_of_two`: `sat(R(x, n₁) + R(y, n₂))`, where
      `nᵢ = rnd(log₂ sₒ) − rnd(log₂ sᵢ)`. This is LiteRT's `pot_scale_int16`.

    Constraints:

    - (C1) `power_of_two` needs quantized types with zero points of 0, and `0 <= nᵢ <= 31`.
  }];
}

def LW_SubOp : LW_AdditiveOp<"sub"> {
  let exactFloats = 1;
  let summary = "Subtracts";
  let description = [{
    As `lw.add`, with the difference of the two terms in place of their sum.
  }];
}

def LW_MulOp : LW_BinaryOp<"mul", "Float | Integer | Quantized", "Integer | Quantized",
    (ins DefaultValuedAttr<LW_Overflow, "Overflow::Saturate">:$overflow),
    "(`overflow` `=` $overflow^)?"> {
  let exactFloats = 1;
  let summary = "Multiplies";
  let description = [{
    Floats and integers as in `lw.add`. Quantized: `sat(zₒ + S(x̄·ȳ; f32(s₁·s₂/sₒ)))`.
  }];
}

def LW_DivOp : LW_BinaryOp<"div", "Float | Integer | Quantized8", "Quantized"> {
  let exactFloats = 1;
  let summary = "Divides";
  let description = [{
    - Floats: IEEE division.
    - Integers: rounds toward zero and wraps. Division by 0 gives 0.
    - Quantized, 8 bits: negate `x̄` and `ȳ` if `ȳ < 0`. Let `(m, e) = QM(f32(s₁/(s₂·sₒ)))`,
      `c` be the leading zeros of `ȳ` in 32 bits, `h` the most by which `x̄` can
      shift left in 32 bits (31 for 0), and `q = H(x̄·2^h, RECIP(ȳ·2^(c−1)))`. The
      result is `sat(zₒ + R(H(q, m), max(31 − c + h − e, 0)))`. For `ȳ = 0` it is
      the type's end on the side of `x̄`, or `zₒ` if `x̄` is 0 too.
  }];
}

def LW_FloorDivOp : LW_BinaryOp<"floor_div", "Float | Integer"> {
  let exactFloats = 1;
  let summary = "Divides and rounds down";
  let description = [{
    Floats: the floor of `f64(x/y)`, rounded to the result's type. So 1 over `f32`'s 0.1,
    which is a little more than a tenth, gives 9. Integers: the floor of the exact
    quotient, wrapped. Integer division by 0 gives 0.
  }];
}

def LW_RemOp : LW_BinaryOp<"rem", "Float"> {
  let exactFloats = 1;
  let summary = "What a division toward zero leaves over";
  let description = [{
    C's `fmod`, which is exact and has the sign of `x`. It is NaN if `y` is 0 or `x` is
    infinite, and `x` if only `y` is infinite.
  }];
}

def LW_MinOp : LW_BinaryOp<"min", "Float | Integer | Quantized"> {
  let exactFloats = 1;
  let summary = "The smaller operand";
  let description = "Compares stored values. NaN propagates.";
}

def LW_MaxOp : LW_BinaryOp<"max", "Float | Integer | Quantized"> {
  let exactFloats = 1;
  let summary = "The larger operand";
  let description = "Compares stored values. NaN propagates.";
}

def LW_SquaredDifferenceOp
    : LW_BinaryOp<"squared_difference", "Float | Integer | Quantized", "Quantized"> {
  let exactFloats = 1;
  let summary = "The square of the difference";
  let description = [{
    Floats and integers: `(x − y)·(x − y)`, where integers wrap. Quantized:
    `u`, `v` and `t` as in `lw.add`, with `L` = 7 if both operands have 8 bits and
    else 0. The result is `sat(zₒ + S(min((u − v)², 2³¹ − 1); f64(t²/(4^L·sₒ))))`.
  }];
}

def LW_PowOp : LW_BinaryOp<"pow", "Float | Integer"> {
  let summary = "Raises to a power";
  let description = [{
    Floats: C's `pow`, special cases included, within the bound for
    transcendentals. Integers: the exact power, wrapped. A negative exponent
    gives 0, unless the base is 1 or −1.
  }];
}

def LW_PReluOp : LW_BinaryOp<"prelu", "Float | Integer | Quantized", "Quantized"> {
  let exactFloats = 1;
  let summary = "Multiplies negative values by a tensor of slopes";
  let description = [{
    Floats and integers: `x >= 0 ? x : x·y`, where integers wrap. Quantized:
    `sat(zₒ + (x̄ >= 0 ? S(x̄; f32(s₁/sₒ)) : S(x̄·ȳ; f32(s₁·s₂/sₒ))))`.
  }];
}

def LW_AndOp : LW_BinaryOp<"and", "Bool | Integer"> {
  let summary = "Logical or bitwise and";
}

def LW_OrOp : LW_BinaryOp<"or", "Bool | Integer"> {
  let summary = "Logical or bitwise or";
}

def LW_XorOp : LW_BinaryOp<"xor", "Bool | Integer"> {
  let summary = "Logical or bitwise exclusive or";
}

def LW_ShiftLeftOp : LW_BinaryOp<"shift_left", "Integer"> {
  let summary = "Shifts bits left";
  let description = [{
    `x·2^y`, wrapped. `y` is read as unsigned, so a negative or large count gives 0.
  }];
}

def LW_ShiftRightOp : LW_BinaryOp<"shift_right", "Integer", "0",
    (ins UnitAttr:$round), "(`round` $round^)?"> {
  let summary = "Shifts bits right";
  let description = [{
    `x/2^y` rounded down, or with `round` to nearest with ties up. `y` is read as
    unsigned and may exceed the width. The shift is logical on unsigned types.
  }];
}

def LW_CompareOp : LW_PointwiseOp<"compare"> {
  let summary = "Compares";
  let description = [{
    With a NaN only `ne` holds. Two quantized 8-bit operands compare
    `S(x̄·2⁸; s₁)` with `S(ȳ·2⁸; s₂)`, as LiteRT does. Other quantized operands
    compare their dequantized `f32` values.

    - (C1) The operands have one element type, or are both quantized per tensor.
    - (C2) The result's elements are `i1`.
  }];
  let arguments = (ins LW_Predicate:$predicate, LW_Tensor:$lhs, LW_Tensor:$rhs);
  let assemblyFormat = LW_Syntax<"$predicate $lhs `,` $rhs">.text;
}

def LW_SelectOp : LW_PointwiseOp<"select"> {
  let exactFloats = 1;
  let summary = "Chooses between two operands";
  let description = [{
    All three operands broadcast.

    - (C1) The condition's elements are `i1`.
    - (C2) The other operands and the result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$condition, LW_Tensor:$on_true, LW_Tensor:$on_false);
  let assemblyFormat = LW_Syntax<"$condition `,` $on_true `,` $on_false">.text;
}

#endif // LANEWISE_DIALECT_LW_BINARYOPS_TD
