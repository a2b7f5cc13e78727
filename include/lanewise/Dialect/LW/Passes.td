//===- Passes.td - Passes on lw graphs ---------------------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_PASSES_TD
#define LANEWISE_DIALECT_LW_PASSES_TD

include "mlir/Pass/PassBase.td"

def SimplifyPass : Pass<"lw-simplify"> {
  let summary = "Folds constants, and removes ops that others can absorb";
  let description = [{
    Changes no result, except that with fast numerics a scale and shift per
    channel, such as a batch normalization, fold into the weights before them.
    Ops of other dialects are left alone.
  }];
  let dependentDialects = ["::lanewise::lw::LWDialect"];
}

def ChannelsLastPass : Pass<"lw-channels-last"> {
  let summary = "Turns convolutions channels-last, and cancels transposes";
  let description = [{
    A transpose moves toward the results, through each op that can work in the
    other order, until it meets its inverse.
  }];
  let dependentDialects = ["::lanewise::lw::LWDialect"];
}

#endif // LANEWISE_DIALECT_LW_PASSES_TD
