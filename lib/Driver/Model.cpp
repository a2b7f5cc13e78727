//===- Model.cpp - Reading a model of any format --------------------------===//

#include "lanewise/Driver/Model.h"

#include "ShapeAdvice.h"
#include "lanewise/Import/ImportedFunction.h"
#include "lanewise/Import/MLIRLimits.h"
#include "lanewise/Import/ReadTosa.h"
#include "lanewise/Import/Survey.h"
#include "lanewise/Limits.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace lanewise {

func::FuncOp Model::getEntry() const {
  return module.get().lookupSymbol<func::FuncOp>("main");
}

/// Goes by the file's magic number if it has one, and otherwise by its name.
static std::optional<ModelFile::Format>
detectFormat(llvm::MemoryBufferRef file) {
  using Format = ModelFile::Format;
  if (file.getBuffer().substr(4, 4) == "TFL3")
    return Format::TFLite;
  // The reader of MLIR also takes TOSA's FlatBuffer.
  if (isBytecode(file) || isTosaFile(file))
    return Format::MLIR;
  return StringSwitch<std::optional<Format>>(
             llvm::sys::path::extension(file.getBufferIdentifier()))
      .CasesLower({".mlir", ".mlirbc"}, Format::MLIR)
      .CaseLower(".tflite", Format::TFLite)
      .CaseLower(".onnx", Format::ONNX)
      .Default(std::nullopt);
}

FailureOr<ModelFile> ModelFile::open(StringRef path, MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      readFile(path, context, lw::kMaxFileBytes);
  if (!buffer)
    return failure();
  return open(std::move(buffer), context);
}

FailureOr<ModelFile> ModelFile::open(std::unique_ptr<llvm::MemoryBuffer> buffer,
                                     MLIRContext &context) {
  Location location = getPathLocation(buffer->getBufferIdentifier(), context);
  if (failed(checkFileSize(buffer->getBufferSize(), lw::kMaxFileBytes,
                           location)) ||
      failed(checkIsDownloaded(*buffer, location)))
    return failure();
  std::optional<Format> format = detectFormat(*buffer);
  if (!format)
    return emitError(location, "the model's format is not recognized; its name "
                               "must end in .tflite, .onnx, .tosa or .mlir");
  return ModelFile(std::move(buffer), *format, location);
}

FailureOr<DeclaredInputs>
ModelFile::listInputs(const ImportOptions &options) const {
  MLIRContext &context = *location.getContext();
  if (format == Format::MLIR)
    return listMLIRInputs(*buffer, context, options);
  auto list = format == Format::TFLite ? listTFLiteInputs : listONNXInputs;
  FailureOr<std::vector<ModelInput>> inputs = list(*buffer, context, options);
  if (failed(inputs))
    return failure();
  return DeclaredInputs{std::move(*inputs)};
}

/// Applies `lw`'s limit on elements to the tensors of every dialect, so that
/// later products of extents and sums of sizes cannot overflow.
static LogicalResult checkSizes(func::FuncOp entry) {
  auto isTooLarge = [](Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || getTensorBytes(type.getShape(), 1).value_or(INT64_MAX) <=
                     lw::kMaxElements)
      return false;
    emitError(value.getLoc())
        << "a tensor of shape " << formatShape(type.getShape())
        << " is too large: it has more than 2^40 elements";
    return true;
  };
  if (llvm::any_of(entry.getArguments(), isTooLarge))
    return failure();
  WalkResult result = entry.walk([&](Operation *op) {
    return WalkResult(failure(llvm::any_of(op->getResults(), isTooLarge)));
  });
  return failure(result.wasInterrupted());
}

LogicalResult Model::check() {
  func::FuncOp entry = getEntry();
  if (failed(checkFileCount(entry.getNumArguments(), lw::kMaxPorts, "inputs",
                            file)) ||
      failed(checkFileCount(entry.getNumResults(), lw::kMaxPorts, "outputs",
                            file)) ||
      failed(checkOpCount(entry)) || failed(checkSizes(entry)))
    return failure();
  FailureOr<Signature> read = Signature::read(entry);
  if (failed(read))
    return failure();
  signature = std::move(*read);
  return success();
}

FailureOr<Model> ModelFile::load(const ImportOptions &options) const {
  auto import = format == Format::TFLite ? importTFLite
                : format == Format::ONNX ? importONNX
                                         : importMLIR;
  auto importAny = [&](const ImportOptions &any) {
    return import(*buffer, *location.getContext(), any);
  };
  Model model = {
      importWithShapeAdvice({importAny, [&] { return listInputs(options); },
                             /*storesShapes=*/format == Format::TFLite,
                             buffer->getBufferSize(), location},
                            options),
      {},
      location};
  if (!model.module || failed(tieStates(model.getEntry(), options, location)) ||
      failed(model.check()))
    return failure();
  return model;
}

FailureOr<Survey> ModelFile::survey(const ImportOptions &options) const {
  if (format == Format::TFLite)
    return surveyTFLite(*buffer, *location.getContext(), options);
  if (format == Format::ONNX)
    return surveyONNX(*buffer, *location.getContext(), options);
  return emitError(location, "only TFLite and ONNX models have nodes to list");
}

} // namespace lanewise
