//===- ControlOps.td - Branches, loops and calls -----------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_CONTROLOPS_TD
#define LANEWISE_DIALECT_LW_CONTROLOPS_TD

include "lanewise/Dialect/LW/LWBase.td"

def LW_IfOp : Op<LW_Dialect, "if", [RecursiveMemoryEffects, SingleBlock, NoRegionArguments]> {
  let summary = "Runs one of two graphs";
  let description = [{
    The results are what the first region yields if the condition is true, and else what
    the second yields. Both may use the values around them.

    - (C1) The condition is a `tensor<i1>`.
    - (C2) Both regions yield the results' types. Their `?` sizes are equal.
  }];
  let arguments = (ins LW_Tensor:$condition);
  let results = (outs Variadic<LW_Tensor>:$results);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = LW_Syntax<"$condition $thenRegion `else` $elseRegion">.text;
  let hasRegionVerifier = 1;
}

def LW_LoopOp : Op<LW_Dialect, "loop", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs a graph again and again";
  let description = [{
    The body runs `count` times. Its arguments are the turn's number, an `index` from 0, and
    then the carried tensors. Those start as `inits`, are replaced by what each turn yields,
    and end as the results. With `while`, the loop also ends before any turn at which the
    first of them is false.

    - (C1) `inits`, the body's tensors, what it yields and the results have the same types.
      No turn changes a `?` size.
    - (C2) With `while`, the first carried tensor is a `tensor<i1>`.
  }];
  let arguments = (ins Index:$count, Variadic<LW_Tensor>:$inits, UnitAttr:$conditional);
  let results = (outs Variadic<LW_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      LW_Syntax<"$count (`while` $conditional^)? `inits` `=` `[` $inits `]` $region">.text;
  let hasRegionVerifier = 1;
}

def LW_YieldOp : Op<LW_Dialect, "yield", [Pure, Terminator, ParentOneOf<["IfOp", "LoopOp"]>]> {
  let summary = "Ends a branch, or a turn of a loop";
  let description = [{
    It gives the results of an `lw.if`, or what an `lw.loop` carries on.
  }];
  let arguments = (ins Variadic<LW_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def LW_CallOp : Op<LW_Dialect, "call", [Pure]> {
  let summary = "A custom op, which a C function computes";
  let description = [{
    The object [calls the function](c-interface.md#custom-ops) with the tensors and the
    bytes of `options`. The results must depend on those alone. The reference interpreter
    cannot run this op.

    - (C1) `function` is a C identifier.
    - (C2) No tensor has a `?` size, or is quantized per axis.
  }];
  let arguments = (ins StrAttr:$function, Variadic<LW_Tensor>:$inputs,
                       DefaultValuedStrAttr<StrAttr, "">:$options);
  let results = (outs Variadic<LW_Tensor>:$results);
  let assemblyFormat =
      LW_Syntax<"$function `(` $inputs `)` (`options` `=` $options^)?">.text;
  let hasVerifier = 1;
}

#endif // LANEWISE_DIALECT_LW_CONTROLOPS_TD
