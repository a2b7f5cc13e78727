//===- ExpandScalarOps.cpp - Leaves only ops that have instructions -------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace lanewise {
#define GEN_PASS_DEF_EXPANDSCALAROPSPASS
#include "lanewise/Codegen/Arithmetic/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {
struct ExpandScalarOps
    : lanewise::impl::ExpandScalarOpsPassBase<ExpandScalarOps> {
  void runOnOperation() override {
    expandTranscendentals(getOperation());

    TablePool pool(getOperation());
    RewritePatternSet patterns(&getContext());
    populateScalarExpansions(patterns);
    populateFloatEmulation(patterns, CodegenOptions::lookup(getOperation()));
    addRewrite<lwk::LookupOp>(patterns, [&](LaneBuilder &b, lwk::LookupOp op) {
      return lookUpInMemory(b, op, pool);
    });
    applyRewrites(getOperation(), std::move(patterns));
    workAroundLLVM(getOperation());
  }
};
} // namespace
