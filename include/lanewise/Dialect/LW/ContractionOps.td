//===- ContractionOps.td - Sums of products ----------------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_CONTRACTIONOPS_TD
#define LANEWISE_DIALECT_LW_CONTRACTIONOPS_TD

include "lanewise/Dialect/LW/LWBase.td"

class LW_ConvolutionOp<string mnemonic> : LW_Op<mnemonic> {
  let arguments = (ins LW_Tensor:$input, LW_Tensor:$weights, Optional<LW_Tensor>:$bias,
      OptionalAttr<DenseI64ArrayAttr>:$strides, OptionalAttr<DenseI64ArrayAttr>:$dilations,
      OptionalAttr<DenseI64ArrayAttr>:$pads, DefaultValuedAttr<LW_IntAttr, "1">:$groups,
      DefaultValuedAttr<LW_Layout, "Layout::ChannelsLast">:$layout,
      DefaultValuedAttr<LW_Scaling, "Scaling::FixedPoint">:$scaling);
  let assemblyFormat = LW_Syntax<[{
    $input `,` $weights (`,` $bias^)?
    oilist(`strides` `=` custom<List>($strides) | `dilations` `=` custom<List>($dilations)
           | `pads` `=` custom<List>($pads)
           | `groups` `=` $groups | `layout` `=` $layout | `scaling` `=` $scaling)
  }]>.text;
  let declarations = "::llvm::SmallVector<WindowAxis> getWindowAxes();";
}

def LW_ConvOp : LW_ConvolutionOp<"conv"> {
  let summary = "A convolution: plain, grouped or depthwise";
  let description = [{
    Windows slide as in `lw.pool`, and padding is real zero. The weights are
    `[O, window…, I/groups]`, or with `layout = channels_first` `[O, I/groups, window…]`.
    Result channel `o` reads the input channels of group `o/(O/groups)`. A depthwise
    convolution has `groups = I`. Arithmetic and element types are those of `lw.matmul`,
    with weights quantized per tensor or along axis 0.

    - (C1) Input and weights have one rank, from 3 to 5. The weights and the channels are
      static, and no spatial `?` is 0.
    - (C2) `strides`, `dilations` and `pads` are as in `lw.pool`.
    - (C3) `groups` is positive and divides `O`, and the weights have `I/groups` input channels.
    - (C4) The bias has shape `[O]`.
  }];
}

def LW_ConvTransposeOp : LW_ConvolutionOp<"conv_transpose"> {
  let summary = "A transposed convolution";
  let description = [{
    Along each spatial axis, input index `i` and window index `k` contribute to result
    index `i·stride + k·dilation − pad_begin`. An axis of size `n` becomes one of
    `(n − 1)·stride + (window − 1)·dilation + 1 − pads`. Pads may be negative, which adds
    cells that hold only the bias. All else, the weights' layout too, is as in `lw.conv`.
  }];
}

def LW_MatMulOp : LW_Op<"matmul"> {
  let summary = "A batched matrix product, or a fully connected layer";
  let description = [{
    Multiplies `[…, M, K]` by `[…, K, N]`, or with `transpose_rhs` by `[…, N, K]`, and adds
    the bias. The leading axes broadcast.

    Floats are multiplied and summed in `f32`, and the bias comes last. Otherwise
    `acc = bias + Σ x̄·w̄`, where plain integers have zero point 0 and the bias counts as
    stored. A plain integer result is `acc`, wrapped. A quantized one is `sat(zₒ + v)`,
    where `r = f64(s·s_w/sₒ)`, and `v` depends on `scaling`:

    | `scaling` | `v` | Follows |
    |---|---|---|
    | `fixed_point` (default) | `S(acc; r)` | LiteRT's 8-bit signed convolutions, and per-channel layers |
    | `fixed_point_f32` | `S(acc; f64(f32(s·s_w)/sₒ))` | LiteRT's unsigned convolutions, and per-tensor layers |
    | `fixed_point_wide` | `S₆₄(acc; r)` | LiteRT's 16-bit convolutions |
    | `fixed_point_wide_f32` | `S₆₄(acc; f64(f32(s·s_w)/sₒ))` | LiteRT's 16-bit per-tensor layers |
    | `float64` | `rnd(f64(acc·r))` | LiteRT 2's fully connected layers |
    | `float32` | `f32(f32(acc)·f32(s·s_w/sₒ))`, rounded with ties to even | ONNX |

    For a quantized result `acc` has 64 bits with `float32` and the two wide scalings, and
    with `float64` if an operand has more than 8 bits or the bias has 64. Otherwise it wraps
    in 32 bits, as LiteRT's does.

    - (C1) The operands have rank 2 or more, agree on `K`, and their leading axes
      broadcast. With a bias or a quantized result, `N` is static.
    - (C2) The bias has shape `[N]`.
    - (C3) Operands and result have one float type, or none is float or `i1`.
    - (C4) A quantized result needs quantized operands, all of 8 or 16 bits. Only the bias and,
      along `N`, the weights may be quantized per axis. The bias is stored as `i32` or `i64`.
  }];
  let arguments = (ins LW_Tensor:$lhs, LW_Tensor:$rhs, Optional<LW_Tensor>:$bias,
      UnitAttr:$transpose_rhs, DefaultValuedAttr<LW_Scaling, "Scaling::FixedPoint">:$scaling);
  let assemblyFormat = LW_Syntax<[{
    $lhs `,` $rhs (`,` $bias^)? oilist(`transpose_rhs` $transpose_rhs | `scaling` `=` $scaling)
  }]>.text;
}

#endif // LANEWISE_DIALECT_LW_CONTRACTIONOPS_TD
