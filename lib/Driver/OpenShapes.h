//===- OpenShapes.h - Importing a model with `?` dimensions -----*- C++ -*-===//

#ifndef LANEWISE_DRIVER_OPENSHAPES_H
#define LANEWISE_DRIVER_OPENSHAPES_H

#include "lanewise/Import/Import.h"

namespace lanewise {

using Importer = llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>(
    const ImportOptions &)>;

/// Imports a model whose `options.shapes` may hold `?`. Importers work out
/// shapes as numbers, so this imports it at several sizes, and leaves open what
/// differs. It gives null, after an error, if more than shapes differ.
mlir::OwningOpRef<mlir::ModuleOp>
importWithOpenShapes(Importer import, mlir::MLIRContext &context,
                     const ImportOptions &options);

} // namespace lanewise

#endif // LANEWISE_DRIVER_OPENSHAPES_H
