//===- Model.h - Reading a model of any format ------------------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_MODEL_H
#define LANEWISE_DRIVER_MODEL_H

#include "lanewise/Import/Import.h"
#include "lanewise/Target/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lanewise {

/// A verified module of one function, `@main`, with no call and no TOSA left.
struct Model {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Signature signature;
  /// The location of the whole file.
  mlir::Location file;

  mlir::func::FuncOp getEntry() const;
};

/// A model's inputs as its file declares them, before any is pinned.
struct DeclaredInputs {
  std::vector<ModelInput> inputs;
  /// Whether open dimensions may stay open, as sizes given at run time.
  bool mayStayOpen = false;
};

/// A `.tflite`, `.onnx` or `.mlir` file. All failures come with an error.
class ModelFile {
public:
  enum class Format { MLIR, TFLite, ONNX };

  static mlir::FailureOr<ModelFile> open(llvm::StringRef path,
                                         mlir::MLIRContext &context);
  /// The same for a file in memory, whose identifier is its path.
  static mlir::FailureOr<ModelFile>
  open(std::unique_ptr<llvm::MemoryBuffer> buffer, mlir::MLIRContext &context);

  mlir::FailureOr<DeclaredInputs>
  listInputs(const ImportOptions &options) const;

  mlir::FailureOr<Model> load(const ImportOptions &options) const;

private:
  ModelFile(std::unique_ptr<llvm::MemoryBuffer> buffer, Format format,
            mlir::Location location)
      : buffer(std::move(buffer)), format(format), location(location) {}

  std::unique_ptr<llvm::MemoryBuffer> buffer;
  Format format;
  mlir::Location location;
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

#endif // LANEWISE_DRIVER_MODEL_H
