//===- Model.h - Reading a model of any format ------------------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_MODEL_H
#define LANEWISE_DRIVER_MODEL_H

#include "lanewise/Import/ImportMLIR.h"
#include "lanewise/Target/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace lanewise {

struct Survey;

/// A verified module of one function, `@main`, with no call and no TOSA left.
struct Model {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Signature signature;
  /// The location of the whole file.
  mlir::Location file;

  mlir::func::FuncOp getEntry() const;
  /// Checks the module against the limits, and reads `signature` from it.
  mlir::LogicalResult check();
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

  /// Reports which nodes are supported. Fails unless the file is TFLite or
  /// ONNX.
  mlir::FailureOr<Survey> survey(const ImportOptions &options) const;

private:
  ModelFile(std::unique_ptr<llvm::MemoryBuffer> buffer, Format format,
            mlir::Location location)
      : buffer(std::move(buffer)), format(format), location(location) {}

  std::unique_ptr<llvm::MemoryBuffer> buffer;
  Format format;
  mlir::Location location;
};

} // namespace lanewise

#endif // LANEWISE_DRIVER_MODEL_H
