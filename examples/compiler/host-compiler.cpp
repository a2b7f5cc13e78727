//===- host-compiler.cpp - A compiler that gives Lanewise its share -------===//

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Pipeline.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Offload/Offload.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// This compiler's own step: its additions of tensors become `lw` ops.
static void selectAdditions(ModuleOp module) {
  module.walk([](Operation *op) {
    if (op->getName().getStringRef() == "arith.addf" &&
        isa<RankedTensorType>(op->getResult(0).getType()))
      IRRewriter(op).replaceOpWithNewOp<lanewise::lw::AddOp>(
          op, op->getResultTypes(), op->getOperands());
  });
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: host-compiler FILE.mlir\n";
    return 1;
  }
  DialectRegistry registry;
  lanewise::registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<lanewise::lw::LWDialect>();

  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler printer(sources, &context);
  auto module = parseSourceFile<ModuleOp>(argv[1], sources, &context);
  if (!module)
    return 1;
  selectAdditions(*module);

  PassManager passes(&context);
  lanewise::buildOffloadPipeline(passes, {.cpu = "cortex-a55", .report = true});
  if (failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
