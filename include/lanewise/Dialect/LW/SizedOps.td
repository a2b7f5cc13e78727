//===- SizedOps.td - Ops that take sizes at run time -------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_SIZEDOPS_TD
#define LANEWISE_DIALECT_LW_SIZEDOPS_TD

include "lanewise/Dialect/LW/LWBase.td"

// `sizes` are the last operands, one for each `?` of the result.
class LW_SizedOp<string mnemonic, list<Trait> traits = []>
    : LW_Op<mnemonic, [LW_Sized] # traits> {
  let exactFloats = 1;
  let extraClassDefinition = [{
    ::mlir::FailureOr<Shape> $cppClass::inferShape() {
      return detail::inferSizedShape(*this, getSizes().size());
    }
  }];
}

def LW_DynamicReshapeOp : LW_SizedOp<"dynamic_reshape"> {
  let summary = "A reshape to sizes that are computed at run time";
  let description = [{
    - (C1) `sizes` has a [size](dialect.md#open-sizes) for each `?` of the result.
    - (C2) Input and result have equally many elements.
    - (C3) They have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, Variadic<Index>:$sizes);
  let assemblyFormat = LW_Syntax<"$input `sizes` `=` `[` $sizes `]`">.text;
}

def LW_DynamicBroadcastOp : LW_SizedOp<"dynamic_broadcast"> {
  let summary = "A broadcast to sizes that are computed at run time";
  let description = [{
    - (C1) `sizes` has a size for each `?` of the result.
    - (C2) The input broadcasts to the result's shape. Its own `?` axes keep their sizes.
    - (C3) Input and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, Variadic<Index>:$sizes);
  let assemblyFormat = LW_Syntax<"$input `sizes` `=` `[` $sizes `]`">.text;
}

def LW_DynamicSliceOp : LW_SizedOp<"dynamic_slice", [AttrSizedOperandSegments]> {
  let summary = "A slice whose starts and sizes are computed at run time";
  let description = [{
    Along each axis, index `i` of the result is index `start + i·stride` of the input.
    Strides default to 1. A start that would leave the input moves just far enough to
    stay inside, so it may depend on the data.

    - (C1) `sizes` has a size for each `?` of the result, which has the input's rank.
    - (C2) `starts` and `strides` have an entry for each axis, and no stride is 0.
    - (C3) The slice fits into the input.
    - (C4) Input and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, Variadic<Index>:$starts, Variadic<Index>:$sizes,
                       OptionalAttr<DenseI64ArrayAttr>:$strides);
  let assemblyFormat = LW_Syntax<[{
    $input `starts` `=` `[` $starts `]` `sizes` `=` `[` $sizes `]` (`strides` `=` $strides^)?
  }]>.text;
  let declarations = "int64_t getStride(unsigned axis);";
}

def LW_DynamicUpdateOp : LW_Op<"dynamic_update"> {
  let exactFloats = 1;
  let summary = "Replaces a part of a tensor";
  let description = [{
    The result is the input, with `part` in the place that begins at `starts`. A start
    moves as in `lw.dynamic_slice`. If nothing reads the input afterwards, compiled code
    writes only the part.

    - (C1) `part` has the input's rank, and fits into it.
    - (C2) `starts` has an entry for each axis.
    - (C3) Operands and result have one element type, not quantized per axis.
  }];
  let arguments = (ins LW_Tensor:$input, LW_Tensor:$part, Variadic<Index>:$starts);
  let assemblyFormat = LW_Syntax<"$input `,` $part `starts` `=` `[` $starts `]`">.text;
}

def LW_IotaOp : LW_SizedOp<"iota"> {
  let summary = "Counts up from an index";
  let description = [{
    Element `i` is `start + i`, wrapped. With rank 0, this turns an index into a tensor.

    - (C1) `sizes` has a size for each `?` of the result.
    - (C2) The result has rank 0 or 1, and its elements are `i32` or `i64`.
  }];
  let arguments = (ins Index:$start, Variadic<Index>:$sizes);
  let assemblyFormat = LW_Syntax<"$start `sizes` `=` `[` $sizes `]`">.text;
}

def LW_IndexOp : Op<LW_Dialect, "index", [Pure]> {
  let summary = "Turns a tensor's one element into an index";
  let description = [{
    The index depends on the data. So it may be a start or a count of turns, but not a size.

    - (C1) The input has rank 0, and its element is an `i32` or an `i64`.
  }];
  let arguments = (ins LW_Tensor:$input);
  let results = (outs Index:$result);
  let assemblyFormat = LW_Syntax<"$input">.text;
  let hasVerifier = 1;
}

#endif // LANEWISE_DIALECT_LW_SIZEDOPS_TD
