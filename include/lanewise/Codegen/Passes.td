//===- Passes.td - The code generator's structural passes --*- tablegen -*-===//

#ifndef LANEWISE_CODEGEN_PASSES_TD
#define LANEWISE_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def FormKernelsPass : Pass<"lw-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Turns linalg and tensor ops into nests over buffers";
  let description = [{
    Each op that computes or moves elements becomes an `lwk.nest` that writes a
    new buffer, and a reshape becomes a view. Buffers have no unit dimensions.
    Open sizes that are equal become one value, and what the ops need of them
    stands at the front as `cf.assert`. Branches and loops keep their form, and
    leave their results in buffers.
  }];
  let dependentDialects = [
    "::lanewise::lwk::KernelDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"];
}

def FuseKernelsPass : Pass<"lw-fuse-kernels", "::mlir::func::FuncOp"> {
  let summary = "Joins nests, so that fewer values pass through memory";
  let description = [{
    Pads, slices, broadcasts and other copies are absorbed by their readers.
    Then, unless fusion is off, nests that meet point for point are merged, and
    producers are recomputed in their readers where that is cheaper.
  }];
}

def AllowInPlacePass : Pass<"lw-allow-in-place", "::mlir::func::FuncOp"> {
  let summary = "Finds the results that may take the place of an argument";
  let description = [{
    With the option `in_place`, each result gets `lwk.may_alias`, and the nests
    that may then overwrite what they read get `lwk.in_place`.
  }];
}

def ApplyStridesPass : Pass<"lw-apply-strides", "::mlir::func::FuncOp"> {
  let summary = "Makes nests follow the caller's strides";
  let description = [{
    `lwk.strided` on an argument or a result counts its first axes whose strides
    the caller chooses. Nests reach such a tensor through strided views. Only if
    one sees it under a shape that cuts across its rows is it copied.
  }];
}

def ShareKernelsPass : Pass<"lw-share-kernels", "::mlir::func::FuncOp"> {
  let summary = "Chooses the nests that threads share, and along which dimension";
  let description = [{
    With the option `threads`, a nest with work enough for two threads, or of
    open size, gets a range from `lwk.share`.
  }];
}

def CollapseLoopsPass : Pass<"lw-collapse-loops", "::mlir::func::FuncOp"> {
  let summary = "Flattens buffers and joins loops that run on from each other";
}

def SeparateWindowsPass : Pass<"lw-separate-windows", "::mlir::func::FuncOp"> {
  let summary = "Reduces the columns of large windows first, and then their rows";
  let description = [{
    It takes maxima, minima and integer sums, which no order changes.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
}

def PackContractionsPass : Pass<"lw-pack-contractions", "::mlir::func::FuncOp"> {
  let summary = "Chooses each contraction's tile, and lays its weights out for it";
  let description = [{
    The tile is a row of the table in `Tiles.cpp`, and is recorded as
    `lwk.tile`. Constant weights are copied into panels, in the order that the
    kernel reads them. Other weights get a nest that does the same at run time,
    if enough rows use them. In integer sums the zero points move out of the
    loop. Constants that fit four bits are stored two to a byte.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
}

def RunInStripsPass : Pass<"lw-run-in-strips", "::mlir::func::FuncOp"> {
  let summary = "Runs chains of nests depth first, through rolling buffers";
  let description = [{
    Where the cost model finds that it pays, nests that follow each other move
    into a loop, and each runs a strip of its outermost dimension at a time. A
    buffer between them shrinks to the part that a strip touches. It runs after
    `lw-collapse-loops`, and not if fusion is off.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"];
}

def PlanWorkspacePass : Pass<"lw-plan-workspace", "::mlir::func::FuncOp"> {
  let summary = "Places intermediate buffers in one workspace";
  let description = [{
    A nest writes over an input that dies with it where it can. Each buffer of
    constant size that remains gets an `lwk.offset`, apart from all the buffers
    that are alive with it.
  }];
}

def OutlineKernelsPass : Pass<"lw-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Moves each nest into a function, shared by identical nests";
}

def PlanKernelsPass : Pass<"lw-plan-kernels", "::mlir::func::FuncOp"> {
  let summary = "Chooses each nest's loops, tile and lanes";
  let description = [{
    Vectorizes a nest in several ways, estimates the cycles of each, and records
    the best as `lwk.plan`. A nest that has a plan keeps it.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

def VectorizeKernelsPass : Pass<"lw-vectorize-kernels", "::mlir::func::FuncOp"> {
  let summary = "Carries out each nest's plan as loops over vectors";
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

def FormPointersPass : Pass<"lw-form-pointers", "::mlir::func::FuncOp"> {
  let summary = "Turns the accesses of flat memrefs into pointer code";
  let description = [{
    Each addition in an index becomes one step from a pointer, so the pointers
    are those that the vectorizer chose.
  }];
  let dependentDialects = [
    "::lanewise::lwk::KernelDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::arith::ArithDialect", "::mlir::vector::VectorDialect"];
}

def StepPointersPass : Pass<"lw-step-pointers", "::mlir::func::FuncOp"> {
  let summary = "Makes loops step their pointers and count down to zero";
  let dependentDialects = ["::mlir::scf::SCFDialect"];
}

def LowerABIPass : Pass<"lw-lower-abi", "::mlir::ModuleOp"> {
  let summary = "Gives the entry its C signature, and makes buffers pointers";
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect"];
}

def InsertHooksPass : Pass<"lw-insert-hooks", "::mlir::ModuleOp"> {
  let summary = "Calls the application's parallel-for and profiler";
  let description = [{
    With the option `threads` or `profile`, the entry gains two last arguments,
    a `lanewise_parallel` and a `lanewise_profiler`, either of which may be
    null. It runs after `lw-lower-abi`.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect"];
}

#endif // LANEWISE_CODEGEN_PASSES_TD
