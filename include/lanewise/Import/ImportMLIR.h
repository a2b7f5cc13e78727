//===- ImportMLIR.h - Makes a model of any MLIR file ------------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_IMPORTMLIR_H
#define LANEWISE_IMPORT_IMPORTMLIR_H

#include "lanewise/Import/Import.h"

namespace lanewise {

/// A model's inputs as its file declares them, before any is pinned.
struct DeclaredInputs {
  std::vector<ModelInput> inputs;
  /// Whether open dimensions may stay open, as sizes given at run time.
  bool mayStayOpen = false;
};

/// Reads text or bytecode as the other importers read their formats. The entry
/// is `options.entry`, `@main`, or the only public function. Open dimensions
/// that `options.shapes` leaves stay open.
mlir::OwningOpRef<mlir::ModuleOp> importMLIR(llvm::MemoryBufferRef file,
                                             mlir::MLIRContext &context,
                                             const ImportOptions &options);

mlir::FailureOr<DeclaredInputs> listMLIRInputs(llvm::MemoryBufferRef file,
                                               mlir::MLIRContext &context,
                                               const ImportOptions &options);

} // namespace lanewise

#endif // LANEWISE_IMPORT_IMPORTMLIR_H
