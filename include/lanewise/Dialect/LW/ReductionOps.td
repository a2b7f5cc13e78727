//===- ReductionOps.td - Pools and reductions --------------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_REDUCTIONOPS_TD
#define LANEWISE_DIALECT_LW_REDUCTIONOPS_TD

include "lanewise/Dialect/LW/LWBase.td"

def LW_PoolOp : LW_Op<"pool"> {
  let summary = "Reduces sliding windows";
  let description = [{
    The input is `[batch, spatial…, channels]`, or with `layout = channels_first`
    `[batch, channels, spatial…]`. Strides and dilations default to 1. `pads` lists
    all the beginnings, then all the ends, and defaults to 0.

    An axis of size `n` has `(n + pads − ((window − 1)·dilation + 1))/stride + 1` windows,
    rounded down. `rounding = ceil` rounds up, then drops a last window that would
    start in the end padding.

    `N` counts a window's cells inside the input. With `count_padding` it also counts
    those in the padding, as real zeros, but never those beyond it. A window with no
    cell inside the input gives real zero.

    - `max`: the largest cell inside the input. NaN propagates.
    - `average`: `Σx/N`. For integers and quantized types it is `rnd(Σx/N)` of the stored values.
    - `l2`: `sqrt(Σx²/N)`.
    - `sum`: `Σx`. It takes floats only.

    A quantized pool that is `l2`, or whose result has another type, dequantizes to
    `f32`, pools in row-major order, and quantizes with ties away. Constraints:

    - (C1) `window` has 1 to 3 entries, and the input has two more axes.
    - (C2) `strides` and `dilations` have an entry per spatial axis, and `pads` two.
    - (C3) Window sizes, strides and dilations are positive, and pads are not negative.
      Each is below 2³¹, as are a window's span and its count of cells.
    - (C4) No count of windows is negative, and no spatial `?` is 0.
    - (C5) Input and result have one element type, or are both quantized per tensor.
      Plain integers take `max`, and up to 32 bits `average`.
  }];
  let arguments = (ins LW_PoolKind:$kind, LW_Tensor:$input, DenseI64ArrayAttr:$window,
      OptionalAttr<DenseI64ArrayAttr>:$strides, OptionalAttr<DenseI64ArrayAttr>:$dilations,
      OptionalAttr<DenseI64ArrayAttr>:$pads,
      DefaultValuedAttr<LW_Layout, "Layout::ChannelsLast">:$layout,
      DefaultValuedAttr<LW_SizeRounding, "SizeRounding::Floor">:$rounding,
      UnitAttr:$count_padding);
  let assemblyFormat = LW_Syntax<[{
    $kind $input `window` `=` $window
    oilist(`strides` `=` custom<List>($strides) | `dilations` `=` custom<List>($dilations)
           | `pads` `=` custom<List>($pads)
           | `layout` `=` $layout | `rounding` `=` $rounding | `count_padding` $count_padding)
  }]>.text;
  let declarations = [{
    ::llvm::SmallVector<WindowAxis> getWindowAxes();
    bool hasExactFloats() { return getKind() == PoolKind::Max; }
  }];
}

def LW_ReduceOp : LW_Op<"reduce"> {
  let summary = "Reduces whole axes, and drops them";
  let description = [{
    `N` elements make each result, and `axes` may be empty. For `N = 0` a sum is 0, a
    product 1, a minimum or maximum the far end of the type, and a mean NaN or real zero.

    - Floats: `mean` divides the sum by `N`. NaN propagates through `min` and `max`.
    - Integers: `sum` and `product` wrap. `mean` divides the 64-bit sum, toward zero.
    - `i1`: `min` is "all" and `max` is "any".
    - Quantized: `min` and `max` work on stored values. With `t = Σx̄`, which wraps in 32
      bits, and `(m, e) = QM(f64(s/sₒ))`, `sum` is `sat(zₒ + S(t; m, e))`, and `mean` is
      `sat(zₒ + S(t; ⌊m·2^k/N⌋, e − k))` for `k = min(⌊log₂ N⌋, 32, 31 + e)`.

    Constraints:

    - (C1) `axes` are distinct axes of the input.
    - (C2) Input and result have one element type. For `sum` and `mean` they may be
      any two types quantized per tensor.
    - (C3) `i1` takes only `min` and `max`, and quantized types take no `product`.
  }];
  let arguments = (ins LW_ReduceKind:$kind, LW_Tensor:$input, DenseI64ArrayAttr:$axes);
  let assemblyFormat = LW_Syntax<"$kind $input `axes` `=` $axes">.text;
  let declarations = [{
    bool hasExactFloats() {
      return getKind() == ReduceKind::Min || getKind() == ReduceKind::Max;
    }
    /// The reduced axes, counted from the front, in increasing order.
    ::llvm::SmallVector<int64_t> getSortedAxes();
  }];
}

def LW_ArgReduceOp : LW_Op<"arg_reduce"> {
  let summary = "Finds the smallest or largest element along an axis, and drops the axis";
  let description = [{
    Gives the first such index, or with `last` the last. Stored values are compared.
    NaN counts as the extreme for both `min` and `max`.

    - (C1) `axis` is an axis of the input, with 1 to 2³¹ − 1 elements.
    - (C2) The input is not quantized per axis, and the result's elements are `i32` or `i64`.
  }];
  let arguments = (ins LW_Extremum:$kind, LW_Tensor:$input, LW_IntAttr:$axis, UnitAttr:$last);
  let assemblyFormat = LW_Syntax<"$kind $input `axis` `=` $axis (`last` $last^)?">.text;
  let declarations = "unsigned getPositiveAxis();";
}

def LW_SoftmaxOp : LW_Op<"softmax"> {
  let summary = "Exponentials that sum to one along an axis";
  let description = [{
    Floats: `E = exp((x − max x)·beta)`, and the result is `E/ΣE`. Quantized types use
    LiteRT's fixed-point sequences, in which the result's scale and zero point play no
    part: an 8-bit input spreads 0 to 1 over the result's storage, and a 16-bit one
    over 0 to 32768.

    - (C1) `axis` is an axis of the input.
    - (C2) `beta` is finite, and for quantized types positive.
    - (C3) Input and result have one float type, or are quantized per tensor: 8 bits
      to 8 or 16, or `i16` to `i16`.
  }];
  let arguments = (ins LW_Tensor:$input, LW_IntAttr:$axis,
                       DefaultValuedAttr<F32Attr, "1.0f">:$beta);
  let assemblyFormat = LW_Syntax<"$input `axis` `=` $axis (`beta` `=` $beta^)?">.text;
  let declarations = "unsigned getPositiveAxis();";
}

def LW_L2NormalizeOp : LW_Op<"l2_normalize"> {
  let summary = "Scales vectors along an axis to length one";
  let description = [{
    Floats: `x/max(sqrt(Σx²), epsilon)`, computed in `f32`. Quantized: with
    `(m, e) = RSQRT(Σx̄²)`, the result is `sat(zₒ + S(x̄; m, e + 7))` if its storage is signed,
    and else `sat(zₒ + S(128·x̄; m, e))`. Its scale is taken to be 1/128.

    - (C1) `axis` is an axis of the input.
    - (C2) Input and result have one float type, or are quantized per tensor with 8 bits.
  }];
  let arguments = (ins LW_Tensor:$input, LW_IntAttr:$axis,
                       DefaultValuedAttr<F32Attr, "1e-6f">:$epsilon);
  let assemblyFormat = LW_Syntax<"$input `axis` `=` $axis (`epsilon` `=` $epsilon^)?">.text;
  let declarations = "unsigned getPositiveAxis();";
}

#endif // LANEWISE_DIALECT_LW_REDUCTIONOPS_TD
