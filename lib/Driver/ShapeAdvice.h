//===- ShapeAdvice.h - Finds sizes that a refused model takes ---*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_SHAPEADVICE_H
#define LANEWISE_LIB_DRIVER_SHAPEADVICE_H

#include "lanewise/Driver/Model.h"

namespace lanewise {

/// What it takes to read one file with various options.
struct ModelReader {
  llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>(const ImportOptions &)>
      import;
  llvm::function_ref<mlir::FailureOr<DeclaredInputs>()> listInputs;
  /// Whether an open input that no flag pins has a shape from the file.
  bool storesShapes;
  size_t fileBytes;
  mlir::Location file;
};

/// Imports a model. If that fails and the model has open dimensions, tries
/// other sizes for them, and names in the error the first that the model takes.
mlir::OwningOpRef<mlir::ModuleOp>
importWithShapeAdvice(const ModelReader &reader, const ImportOptions &options);

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_SHAPEADVICE_H
