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

def FormRingsPass : Pass<"lw-form-rings"> {
  let summary = "Keeps a sliding history in a ring";
  let description = [{
    A state that each call extends at its end and shortens at its front becomes a
    ring and a position, if that moves fewer bytes.
  }];
}

def WinogradPass : Pass<"lw-winograd"> {
  let summary = "Computes 3x3 convolutions with fewer multiplications";
  let description = [{
    Only with fast numerics, and only where the estimate says that it pays.
  }];
  let dependentDialects = ["::lanewise::lw::LWDialect"];
}

def LowerPrecisionPass : Pass<"lw-lower-precision"> {
  let summary = "Turns f32 ops into f16 ones, under `--precision f16`";
  let description = [{
    Arguments and results keep their types. Values that are likely to leave the
    range of f16 stay in f32 until they reach a convolution or a matrix product.
  }];
  let dependentDialects = ["::lanewise::lw::LWDialect"];
}

def TieWeightsPass : Pass<"lw-tie-weights"> {
  let summary = "Keeps one of the large constants that are equal, or each other's transpose";
  let dependentDialects = ["::lanewise::lw::LWDialect"];
}

#endif // LANEWISE_DIALECT_LW_PASSES_TD
