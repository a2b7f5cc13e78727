//===- UnaryOps.td - Elementwise ops of one operand --------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_UNARYOPS_TD
#define LANEWISE_DIALECT_LW_UNARYOPS_TD

include "lanewise/Dialect/LW/PointwiseBase.td"

class LW_UnaryOp<string mnemonic, string domain, dag attributes = (ins), string syntax = "">
    : LW_PointwiseOp<mnemonic, domain, "Quantized"> {
  let arguments = !con((ins LW_Tensor:$input), attributes);
  let assemblyFormat = LW_Syntax<"$input " # syntax>.text;
}

class LW_FunctionOp<string mnemonic, string brief, string definition,
                    dag attributes = (ins), string syntax = "">
    : LW_UnaryOp<mnemonic, "Float | Quantized", attributes, syntax> {
  let summary = brief;
  let description = definition # " Quantized values go through the function's table.";
}

def LW_ReciprocalOp : LW_FunctionOp<"reciprocal", "One over the operand", "`1/x`."> {
  let exactFloats = 1;
}
def LW_FloorOp : LW_FunctionOp<"floor", "Rounds down", "The largest integer not above `x`."> {
  let exactFloats = 1;
}
def LW_CeilOp : LW_FunctionOp<"ceil", "Rounds up", "The smallest integer not below `x`."> {
  let exactFloats = 1;
}
def LW_RoundOp : LW_FunctionOp<"round", "Rounds to nearest", "Ties go to the even integer."> {
  let exactFloats = 1;
}
def LW_ExpOp : LW_FunctionOp<"exp", "The exponential", "`e^x`, a transcendental.">;
def LW_LogOp : LW_FunctionOp<"log", "The natural logarithm",
    "`ln(x)`, a transcendental. A quantized `x <= 0` gives the lowest value.">;
def LW_ErfOp : LW_FunctionOp<"erf", "The error function", "`erf(x)`, a transcendental.">;
def LW_SinOp : LW_FunctionOp<"sin", "The sine", "`sin(x)`, a transcendental.">;
def LW_CosOp : LW_FunctionOp<"cos", "The cosine", "`cos(x)`, a transcendental.">;
def LW_SigmoidOp : LW_FunctionOp<"sigmoid", "The logistic function",
    "`1/(1 + exp(−x))`, a transcendental.">;
def LW_TanhOp : LW_FunctionOp<"tanh", "The hyperbolic tangent",
    "`tanh(x)`, a transcendental.">;
def LW_EluOp : LW_FunctionOp<"elu", "The exponential linear unit",
    "`x < 0 ? alpha·expm1(x) : x`, a transcendental.",
    (ins DefaultValuedAttr<F32Attr, "1.0f">:$alpha), "(`alpha` `=` $alpha^)?">;
def LW_GeluOp : LW_FunctionOp<"gelu", "The Gaussian error linear unit",
    "`x·erfc(−x/√2)/2`, or with `approximate` "
    "`x·(1 + tanh(√(2/π)·(x + 0.044715·x³)))/2`, a transcendental.",
    (ins UnitAttr:$approximate), "(`approximate` $approximate^)?">;

def LW_SqrtOp : LW_UnaryOp<"sqrt", "Float | Quantized"> {
  let exactFloats = 1;
  let summary = "The square root";
  let description = [{
    Floats: IEEE's. Quantized: `sat(zₒ + f32(sqrt(s·x̄)/sₒ))`, rounded toward zero as
    LiteRT does. A negative value gives `zₒ`.
  }];
}

def LW_RsqrtOp : LW_UnaryOp<"rsqrt", "Float | Quantized"> {
  let exactFloats = 1;
  let summary = "One over the square root";
  let description = [{
    Floats: `1/sqrt(x)`, rounded after each step. A quantized `x <= 0` gives the highest
    value. From 8 bits to 8 bits, with `(m, e) = RSQRT(x̄)` and
    `(m′, e′) = QM(1/f64(f32(sqrt(s)·sₒ)))`, the result is
    `sat(zₒ + S(S(1; m, e + 20); m′, e′ − 20))`. Other quantized values go through the
    function's table.
  }];
}

def LW_AbsOp : LW_UnaryOp<"abs", "Float | Integer | Quantized"> {
  let exactFloats = 1;
  let summary = "The absolute value";
  let description = "Integers wrap. Quantized: `sat(zₒ + S(|x̄|; f32(s/sₒ)))`.";
}

def LW_NegOp : LW_UnaryOp<"neg", "Float | Integer | Quantized"> {
  let exactFloats = 1;
  let summary = "Negates";
  let description = "Integers wrap. Quantized: `sat(zₒ + S(−x̄; f32(s/sₒ)))`.";
}

def LW_NotOp : LW_UnaryOp<"not", "Bool | Integer"> {
  let summary = "Logical or bitwise negation";
}

def LW_ClampOp : LW_UnaryOp<"clamp", "",
    (ins OptionalAttr<F64Attr>:$min, OptionalAttr<F64Attr>:$max),
    "oilist(`min` `=` $min | `max` `=` $max)"> {
  let exactFloats = 1;
  let summary = "Limits values to a range";
  let description = [{
    `min(max(x, min), max)`. The bounds are real values, and either may be absent.

    - Floats: the bounds are rounded to the element type. NaN propagates.
    - Integers: the bounds are `ceil(min)` and `floor(max)`, saturated to the type.
    - Quantized: a bound `b` is `sat(zₒ + rnd(f32(b/sₒ)))`. If the result's type
      differs, the value is first rescaled to `zₒ + S(x̄; f32(s/sₒ))`, as LiteRT's RELU does.

    Constraints:

    - (C1) No bound is NaN, and `min <= max`.
  }];
  let declarations = [{
    /// `min` and `max`, or the infinities where they are absent.
    double getLowerBound();
    double getUpperBound();
  }];
  let hasFolder = 1;
}

def LW_LeakyReluOp : LW_UnaryOp<"leaky_relu", "Float | Quantized",
    (ins F32Attr:$alpha, UnitAttr:$negate_last),
    "`alpha` `=` $alpha (`negate_last` $negate_last^)?"> {
  let exactFloats = 1;
  let summary = "Multiplies negative values by a slope";
  let description = [{
    Floats: `x > 0 ? x : x·alpha`. Quantized:
    `sat(zₒ + (x̄ >= 0 ? S(x̄; f32(s/sₒ)) : S(x̄; f32(s·alpha/sₒ))))`. With
    `negate_last` and a negative slope, the last term is `−S(x̄; f32(s·|alpha|/sₒ))`,
    as in LiteRT 2.
  }];
}

def LW_HardSwishOp : LW_UnaryOp<"hard_swish", "Float | Quantized"> {
  let exactFloats = 1;
  let summary = "A piecewise polynomial swish";
  let description = [{
    Floats: `(x·min(6, max(0, x + 3)))/6`. From 8 bits to 8 bits with
    `s/128 < sₒ`, LiteRT's 16-bit sequence. Other quantized values go through
    the function's table.
  }];
}

#endif // LANEWISE_DIALECT_LW_UNARYOPS_TD
