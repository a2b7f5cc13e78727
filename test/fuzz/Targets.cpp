//===- Targets.cpp - What is fuzzed, and what it must do ------------------===//

#include "Targets.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Compiler.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Reference/Interpreter.h"
#include "lanewise/Support/Npy.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace lanewise::fuzz {

static void require(bool condition, const Twine &rule) {
  if (condition)
    return;
  llvm::errs() << "broken: " << rule << "\n";
  std::abort();
}

/// The flags for a file follow from its bytes, so that it alone replays a run.
static Random drawFlags(StringRef file) {
  return Random(llvm::xxh3_64bits(file));
}

//===----------------------------------------------------------------------===//
// Readers
//===----------------------------------------------------------------------===//

/// Pins what is open, as a user would after `lanewise check`.
static void pin(const ModelInput &input, ImportOptions &options,
                Random &random) {
  lw::Shape shape(input.type.getShape());
  llvm::replace(shape, ShapedType::kDynamic, random.between(0, 3));
  if (!input.type.hasStaticShape())
    options.shapes[input.name] = shape;
  if (!input.decidesShape || shape.size() > 1 || llvm::product_of(shape) > 8)
    return;
  auto type = RankedTensorType::get(shape, lw::getStorageType(input.type));
  std::vector<char> bytes(lw::getByteSize(type));
  for (size_t i = 0; i < bytes.size(); i += lw::getElementBytes(type))
    bytes[i] = char(random.between(0, 3));
  options.constants[input.name] =
      DenseElementsAttr::getFromRawBuffer(type, bytes);
}

template <auto listInputs, auto import>
static LogicalResult readModel(StringRef file, MLIRContext &context) {
  Random random = drawFlags(file);
  ImportOptions options;
  options.fast = random.oneIn(2);
  if (random.oneIn(2))
    options.match = MatchedRuntime::LiteRT2;
  // The seeds name their tensors so.
  if (random.oneIn(16))
    (random.oneIn(2) ? options.inputs : options.outputs) = {
        "t" + std::to_string(random.below(3))};

  // There is no such folder, so a model finds no external data.
  llvm::MemoryBufferRef buffer(file, "no folder/model");
  FailureOr<std::vector<ModelInput>> inputs =
      listInputs(buffer, context, options);
  if (failed(inputs))
    return failure();
  for (const ModelInput &input : *inputs)
    pin(input, options, random);
  OwningOpRef<ModuleOp> module = import(buffer, context, options);
  require(!module || succeeded(verify(*module)), "an imported model verifies");
  return success(bool(module));
}

static LogicalResult readTosa(StringRef file, MLIRContext &context) {
  llvm::MemoryBufferRef buffer(file, "model.tosa");
  ImportOptions options;
  FailureOr<DeclaredInputs> declared = listMLIRInputs(buffer, context, options);
  if (failed(declared))
    return failure();
  Random random = drawFlags(file);
  for (const ModelInput &input : declared->inputs)
    pin(input, options, random);
  OwningOpRef<ModuleOp> module = importMLIR(buffer, context, options);
  require(!module || succeeded(verify(*module)), "an imported model verifies");
  return success(bool(module));
}

static LogicalResult readArray(StringRef file, MLIRContext &context) {
  llvm::Expected<TensorValue> array = parseNpy(file, context);
  if (!array)
    return emitError(UnknownLoc::get(&context), toString(array.takeError()));
  TensorValue copy = cantFail(parseNpy(formatNpy(*array), context));
  require(copy.type == array->type && copy.bytes == array->bytes,
          "an array that is written reads back");
  return success();
}

/// Writes another shape, and the data for it.
static std::string mutateArray(StringRef file, StringRef, Random &random) {
  llvm::Expected<TensorValue> array = parseNpy(file, getContext());
  if (!array) {
    consumeError(array.takeError());
    return file.str();
  }
  lw::Shape shape(array->type.getShape());
  random.changeList(shape, [&](int64_t old) {
    return random.changeInteger(old) & INT64_MAX;
  });
  random.fitData(array->bytes, shape, lw::getElementBytes(array->type));
  std::string text = formatNpy({array->type.clone(shape), array->bytes});
  if (random.oneIn(2))
    text.replace(text.find("False"), 5, "True ");
  if (random.oneIn(2))
    text[text.find_first_of("<|", text.find("descr"))] = '>';
  return text;
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

static void checkPrinting(ModuleOp module) {
  auto print = [](ModuleOp printed) {
    std::string text;
    llvm::raw_string_ostream(text) << printed;
    return text;
  };
  std::string text = print(module);
  auto copy = parseSourceString<ModuleOp>(text, module.getContext());
  require(copy && print(*copy) == text, "a printed graph reads back:\n" + text);
}

static LogicalResult interpretIfSmall(func::FuncOp entry, Random &random) {
  auto isSmall = [](Type type) {
    auto tensor = cast<RankedTensorType>(type);
    return tensor.hasStaticShape() &&
           llvm::all_of(tensor.getShape(),
                        [](int64_t size) { return size <= 600; }) &&
           tensor.getNumElements() <= 2000;
  };
  if (!llvm::all_of(entry.getArgumentTypes(), isSmall) ||
      !llvm::all_of(entry.getOps(), [&](Operation &op) {
        return llvm::all_of(op.getResultTypes(), isSmall);
      }))
    return success();
  if (failed(lw::verifySignature(entry)))
    return failure();
  std::vector<TensorValue> inputs;
  for (Type type : entry.getArgumentTypes()) {
    auto tensor = cast<RankedTensorType>(type);
    std::vector<char> bytes(lw::getByteSize(tensor));
    std::ranges::generate(
        bytes, [&] { return char(random.below(lw::isBool(type) ? 2 : 256)); });
    inputs.push_back({tensor, std::move(bytes)});
  }
  return interpret(entry, inputs);
}

static LogicalResult compileGraph(StringRef file, MLIRContext &context) {
  FailureOr<ModelFile> opened = ModelFile::open(
      llvm::MemoryBuffer::getMemBufferCopy(file, "model.mlir"), context);
  if (failed(opened))
    return failure();
  FailureOr<Model> model = opened->load({});
  if (failed(model))
    return failure();
  checkPrinting(*model->module);

  Random random = drawFlags(file);
  using Machine = lanewise::Target;
  CompileOptions options{cantFail(
      random.oneIn(5)
          ? Machine::get(Machine::hostName, "")
          : Machine::get(Machine::defaultName,
                         random.pick({"", "", "cortex-a55", "neoverse-n1"})))};
  options.fast = random.oneIn(4);
  options.fusion = !random.oneIn(4);
  if (failed(interpretIfSmall(model->getEntry(), random)))
    return failure();
  // The early stages are quick, and are where odd types and sizes do most harm.
  // The random graphs take every graph all the way.
  Compilation compilation(*model, options);
  if (random.oneIn(16))
    return compilation.emitObject();
  return compilation.lowerTo(random.oneIn(4) ? Stage::Kernels : Stage::Linalg);
}

//===----------------------------------------------------------------------===//
// All targets
//===----------------------------------------------------------------------===//

/// A context keeps each large constant after its module is gone.
static size_t countConstantBytes(MLIRContext &context) {
  size_t total = 0;
  DenseResourceElementsHandle::getManagerInterface(&context)
      .getBlobManager()
      .getBlobMap([&](const auto &entries) {
        for (const auto &entry : entries)
          if (const AsmResourceBlob *blob = entry.second.getBlob())
            total += blob->getData().size();
      });
  return total;
}

MLIRContext &getContext() {
  // Earlier files must not count much towards this one's limit on memory.
  constexpr size_t maxKeptBytes = size_t{16} << 20;
  static std::optional<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % 500 == 0 || countConstantBytes(*context) > maxKeptBytes) {
    DialectRegistry registry;
    registerDialects(registry);
    context.emplace(registry, MLIRContext::Threading::DISABLED);
    context->loadDialect<lw::LWDialect, func::FuncDialect>();
    context->printOpOnDiagnostic(false);
  }
  return *context;
}

std::optional<std::string> Target::run(StringRef file) const {
  MLIRContext &context = getContext();
  std::optional<std::string> error;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!error && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error = diagnostic.str();
  });
  if (failed(read(file, context)))
    require(error && !error->empty(), "a refusal has a message");
  else
    require(!error, "a file that is taken has no error: " + error.value_or(""));
  return error;
}

const Target &getTarget(StringRef name) {
  static constexpr Target targets[] = {
      {"tflite", readModel<listTFLiteInputs, importTFLite>, mutateTFLite, 20},
      {"onnx", readModel<listONNXInputs, importONNX>, mutateONNX, 20},
      {"tosa", readTosa, mutateTosa, 20},
      {"npy", readArray, mutateArray, 80},
      // Changed bytes would only test MLIR's parser.
      {"lw", compileGraph, mutateGraph, 0}};
  for (const Target &target : targets)
    if (target.name == name)
      return target;
  llvm::errs() << "the first argument must be tflite, onnx, tosa, npy or lw\n";
  std::exit(2);
}

} // namespace lanewise::fuzz
