//===- lanewise-plugin.cpp - The dialects and passes, for mlir-opt --------===//

#include "lanewise/Driver/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

// Loading the dialects brings the passes too, so one flag is enough.
extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Lanewise", LANEWISE_VERSION,
          [](mlir::DialectRegistry *registry) {
            lanewise::registerDialects(*registry);
            lanewise::registerPasses();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Lanewise", LANEWISE_VERSION,
          lanewise::registerPasses};
}
