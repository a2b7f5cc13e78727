//===- program.cpp - Uses the C++ headers of release 0.1 ------------------===//

#include "lanewise/Driver/Diagnostics.h"
#include "lanewise/Driver/Files.h"
#include "lanewise/Driver/MLIRLimits.h"
#include "lanewise/Driver/Model.h"
#include "lanewise/Driver/Npy.h"
#include "lanewise/Driver/Progress.h"
#include "lanewise/Driver/Registration.h"

using namespace lanewise;

int main() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry);
  DiagnosticPrinter printer(context, "m.mlir", DiagnosticPrinter::Errors::All,
                            llvm::errs());
  Progress progress(context);

  llvm::MemoryBufferRef text("func.func @main(%x: tensor<2xi8>) -> "
                             "tensor<2xi8> { return %x : tensor<2xi8> }",
                             "m.mlir");
  auto module = importMLIR(text, context, {});
  if (!module || failed(checkNesting(*module)))
    return 1;

  TensorValue tensor = {listMLIRInputs(text, context, {})->inputs.front().type,
                        {3, 4}};
  if (failed(writeFiles({{"x.npy", formatNpy(tensor)}}, "m.mlir", context)))
    return 2;
  auto file = readFile("x.npy", context);
  TensorValue read = llvm::cantFail(parseNpy(file->getBuffer(), context));
  if (read.bytes != tensor.bytes || formatShape(read.type.getShape()) != "[2]")
    return 3;
  llvm::outs() << "passed\n";
}
