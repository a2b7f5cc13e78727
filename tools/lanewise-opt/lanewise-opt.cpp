//===- lanewise-opt.cpp - Runs passes on MLIR files -----------------------===//

#include "lanewise/Driver/Registration.h"
#include "lanewise/Import/MLIRLimits.h"
#include "lanewise/Support/Diagnostics.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
using namespace lanewise;

static FailureOr<llvm::MemoryBufferRef> screen(llvm::MemoryBufferRef file) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(context, file.getBufferIdentifier(),
                            DiagnosticPrinter::Errors::All, llvm::errs());
  return screenMLIR(file, context, OpLimit::Ignored);
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "Lanewise pass driver\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // Open the files here, so that `screen` checks the input before it is parsed.
  // The overload of MlirOptMain above would parse it directly.
  llvm::InitLLVM init(argc, argv);
  std::string error;
  auto input = openInputFile(inputPath, &error);
  auto output = input ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << "\n";
    return 1;
  }
  FailureOr<llvm::MemoryBufferRef> contents = screen(*input);
  if (failed(contents) ||
      failed(MlirOptMain(output->os(),
                         llvm::MemoryBuffer::getMemBuffer(*contents), registry,
                         config)))
    return 1;
  output->keep();
  return 0;
}
