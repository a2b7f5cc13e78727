//===- lanewise-opt.cpp - Runs passes on MLIR files -----------------------===//

#include "lanewise/Driver/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  lanewise::registerDialects(registry);
  lanewise::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Lanewise pass driver\n", registry));
}
