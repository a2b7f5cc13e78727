//===- ShapeOps.td - Constants, and ops that move data -----*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_SHAPEOPS_TD
#define LANEWISE_DIALECT_LW_SHAPEOPS_TD

include "lanewise/Dialect/LW/LWBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def LW_ConstantOp : LW_Op<"constant", [ConstantLike]> {
  let exactFloats = 1;
  let summary = "A constant of any element type";
  let description = [{
    `value` holds stored values, as `dense` or `dense_resource`. If the result has
    another type, that follows an arrow:
    `lw.constant dense<[1, 2]> : tensor<2xi8> -> tensor<2x!quant.uniform<i8:f32, 0.5>>`.

    - (C1) `value` has the result's shape and storage type, signedness aside.
    - (C2) A resource holds exactly the tensor's bytes.
  }];
  let arguments = (ins ElementsAttr:$value);
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
}

def LW_StackOp : LW_Op<"stack"> {
  let exactFloats = 1;
  let summary = "Joins tensors along a new axis";
  let description = [{
    Slice `i` of the result along `axis` is `inputs[i]`. A quantized input whose
    type is not the result's is dequantized to `f32`, then quantized with ties away.

    - (C1) There is at least one input, and all inputs have one shape.
    - (C2) `axis` is an axis of the result.
    - (C3) Each input has the result's element type, or both are quantized per tensor.
  }];
  let arguments = (ins Variadic<LW_Tensor>:$inputs, LW_IntAttr:$axis);
  let assemblyFormat = LW_Syntax<"$inputs `axis` `=` $axis">.text;
  let declarations = "unsigned getPositiveAxis();";
}

def LW_ConcatOp : LW_Op<"concat"> {
  let exactFloats = 1;
  let summary = "Joins tensors along an axis that they have";
  let description = [{
    A quantized input whose type is not the result's is converted as in `lw.stack`,
    unless both are stored as `ui8`. Then, as in LiteRT, `k = f32(s·f32(1/sₒ))`,
    `b = f32(−z·k)`, and the result is `sat(zₒ + rnd(fma(x, k, b)))`.

    - (C1) There is at least one input, and the shapes differ only along `axis`.
    - (C2) `axis` is an axis of the inputs.
    - (C3) Each input has the result's element type, or both are quantized per tensor.
  }];
  let arguments = (ins Variadic<LW_Tensor>:$inputs, LW_IntAttr:$axis);
  let assemblyFormat = LW_Syntax<"$inputs `axis` `=` $axis">.text;
  let declarations = "unsigned getPositiveAxis();";
  let hasFolder = 1;
}

def LW_ReshapeOp : LW_Op<"reshape"> {
  let exactFloats = 1;
  let summary = "Gives the same elements the result's shape";
  let description = [{
    Also serves for flatten, squeeze and expand.

    - (C1) Input and result have equally many elements. Both may have one `?`, the
      result's being a whole multiple of the input's. With more, the shapes differ only
      in axes of size 1.
    - (C2) They have one element type. The axis of a type quantized per axis moves
      to the one that indexes the same elements.
  }];
  let arguments = (ins LW_Tensor:$input);
  let assemblyFormat = LW_Syntax<"$input">.text;
  let hasFolder = 1;
}

def LW_TransposeOp : LW_Op<"transpose"> {
  let exactFloats = 1;
  let summary = "Reorders axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the input.

    - (C1) `permutation` lists each of `0 .. rank − 1` once.
    - (C2) Input and result have one element type. The axis of a type quantized
      per axis moves with its data.
  }];
  let arguments = (ins LW_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = LW_Syntax<"$input `permutation` `=` $permutation">.text;
  let hasFolder = 1;
}

def LW_BroadcastOp : LW_Op<"broadcast"> {
  let exactFloats = 1;
  let summary = "Repeats a tensor to fill the result's shape";
  let description = [{
    A tiling is a broadcast between two reshapes.

    - (C1) The input broadcasts to the result's shape, and has each `?` of it.
    - (C2) Input and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input);
  let assemblyFormat = LW_Syntax<"$input">.text;
  let hasFolder = 1;
}

def LW_SliceOp : LW_Op<"slice"> {
  let exactFloats = 1;
  let summary = "Takes evenly spaced elements";
  let description = [{
    Along each axis, index `i < size` of the result is index `start + i·stride` of
    the input. Strides default to 1, and a negative one reverses. Also serves for
    split and unstack.

    - (C1) `starts`, `sizes` and `strides` have an entry for each axis.
    - (C2) No stride is 0, no size is negative, and each index read is inside the input.
    - (C3) A `?` axis is taken whole, with start 0, size −1 and stride 1.
    - (C4) Input and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, DenseI64ArrayAttr:$starts,
                       DenseI64ArrayAttr:$sizes, OptionalAttr<DenseI64ArrayAttr>:$strides);
  let assemblyFormat =
      LW_Syntax<"$input `starts` `=` $starts `sizes` `=` $sizes (`strides` `=` $strides^)?">.text;
  let declarations = "int64_t getStride(unsigned axis);";
  let hasFolder = 1;
}

def LW_PadOp : LW_Op<"pad"> {
  let exactFloats = 1;
  let summary = "Extends or crops each axis at both ends";
  let description = [{
    `pads` lists all the beginnings, then all the ends. Negative amounts crop, before
    any padding. By `mode`, two elements before `a b c` are:

    - `constant`, the default: `value`, or without it real zero
    - `reflect`: `c b`
    - `symmetric`: `b a`
    - `edge`: `a a`
    - `wrap`: `b c`

    The patterns repeat as far as needed. Constraints:

    - (C1) `pads` has two entries for each axis. Those of a `?` are 0, unless `mode` is
      `constant` and they are not negative.
    - (C2) Cropping removes at most the whole axis. Only `constant` extends an empty one.
    - (C3) `value` has rank 0, and only `constant` takes it.
    - (C4) Operands and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, Optional<LW_Tensor>:$value, DenseI64ArrayAttr:$pads,
                       DefaultValuedAttr<LW_PadMode, "PadMode::Constant">:$mode);
  let assemblyFormat =
      LW_Syntax<"$input (`,` $value^)? `pads` `=` $pads (`mode` `=` $mode^)?">.text;
  let hasFolder = 1;
}

def LW_GatherOp : LW_Op<"gather"> {
  let exactFloats = 1;
  let summary = "Picks slices along an axis";
  let description = [{
    `result[b, p, i, q] = input[b, p, indices[b, i], q]`, where `b` stands for the first
    `batch_dims` axes and `p` for the others before `axis`. A negative index counts
    from the end. One that is still outside the axis is clamped to it.

    - (C1) `axis` is an axis of the input, empty only if the result is.
    - (C2) `0 <= batch_dims <= axis`, and the operands agree on those axes.
    - (C3) The indices are plain integers.
    - (C4) Input and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, LW_Tensor:$indices, LW_IntAttr:$axis,
                       DefaultValuedAttr<LW_IntAttr, "0">:$batch_dims);
  let assemblyFormat =
      LW_Syntax<"$input `,` $indices `axis` `=` $axis (`batch_dims` `=` $batch_dims^)?">.text;
  let declarations = "unsigned getPositiveAxis();";
}

def LW_GatherNdOp : LW_Op<"gather_nd"> {
  let exactFloats = 1;
  let summary = "Picks slices by tuples of indices";
  let description = [{
    `result[b, i, q] = input[b, indices[b, i, 0], …, indices[b, i, k − 1], q]`, where `b`
    stands for the first `batch_dims` axes. Indices are read as in `lw.gather`.

    - (C1) The indices' last axis comes after the batch axes, and its size `k` is static.
      The input has `k` axes after its batch axes, empty only if the result is.
    - (C2) The operands agree on the batch axes.
    - (C3) The indices are plain integers.
    - (C4) Input and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, LW_Tensor:$indices,
                       DefaultValuedAttr<LW_IntAttr, "0">:$batch_dims);
  let assemblyFormat = LW_Syntax<"$input `,` $indices (`batch_dims` `=` $batch_dims^)?">.text;
}

def LW_ResizeOp : LW_Op<"resize"> {
  let exactFloats = 1;
  let summary = "Resizes images as LiteRT does";
  let description = [{
    Resizes axes 1 and 2 to the result's sizes, working on stored values. Floats
    are interpolated in `f32` with fused multiply-adds, as is `ui8`; `i8` and `i16` in
    fixed point. Other formats' resizes are gathers by constant indices, and sums of them.

    - (C1) Input and result have rank 4. Axes 1 and 2 have 1 to 2²² elements, and
      the others are equal.
    - (C2) Input and result have one element type, not quantized per axis.
    - (C3) `bilinear` takes floats, or `ui8`, `i8` or `i16` storage, and at most one
      of `align_corners` and `half_pixel`.
  }];
  let arguments = (ins LW_ResizeKind:$kind, LW_Tensor:$input, UnitAttr:$align_corners,
                       UnitAttr:$half_pixel);
  let assemblyFormat =
      LW_Syntax<"$kind $input oilist(`align_corners` $align_corners | `half_pixel` $half_pixel)">.text;
}

#endif // LANEWISE_DIALECT_LW_SHAPEOPS_TD
