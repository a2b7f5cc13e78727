//===- Verify.cpp - Shows that a compiled model is right ------------------===//

#include "lanewise/Driver/Verify.h"

#include "Calls.h"
#include "Seams.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/State.h"
#include "lanewise/Driver/Counts.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"
#include "lanewise/Support/SizeValues.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace mlir;

namespace lanewise {

static const llvm::fltSemantics &getSemantics(RankedTensorType type) {
  return cast<FloatType>(type.getElementType()).getFloatSemantics();
}

static TensorValue makeRandom(RankedTensorType type, std::mt19937_64 &random) {
  TensorValue value = {type, std::vector<char>(lw::getByteSize(type))};
  unsigned width = lw::getElementBytes(type);
  for (size_t at = 0; at < value.bytes.size(); at += width) {
    uint64_t bits = random();
    if (lw::isBool(type)) {
      bits &= 1;
    } else if (lw::isFloat(type)) {
      APFloat real(std::ldexp(double(int64_t(bits)), -63));
      bool inexact;
      real.convert(getSemantics(type), APFloat::rmTowardZero, &inexact);
      bits = real.bitcastToAPInt().getZExtValue();
    }
    std::memcpy(&value.bytes[at], &bits, width);
  }
  return value;
}

std::vector<TensorValue> makeRandomInputs(ArrayRef<Port> ports) {
  std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<TensorValue> inputs;
  for (const Port &port : ports)
    inputs.push_back(makeRandom(port.type, random));
  return inputs;
}

static FailureOr<ModelWithInputs> loadWithRandomInputs(const Command &command) {
  constexpr int64_t randomCalls = 16;
  FailureOr<Model> model = loadModel(command.model, command.context);
  if (failed(model))
    return failure();
  for (const Port &port : model->signature.inputs)
    if (!port.type.hasStaticShape())
      return emitError(model->file)
             << "input '" << port.name << "' has open dimensions; give inputs "
             << "with -i, or "
             << (port.framing ? "the frame's size with --image"
                              : "pin them with --shape");
  std::vector<Port> ports = model->signature.inputs;
  if (command.code.calls)
    for (Port &port : ports)
      port.type =
          RankedTensorType::Builder(port.type).insertDim(randomCalls, 0);
  std::vector<TensorValue> inputs = makeRandomInputs(ports);
  return ModelWithInputs{std::move(*model), std::move(inputs)};
}

long double getElement(const TensorValue &value, size_t index) {
  unsigned width = lw::getElementBytes(value.type);
  uint64_t bits = 0;
  std::memcpy(&bits, &value.bytes[index * width], width);
  if (lw::isFloat(value.type))
    return APFloat(getSemantics(value.type), APInt(8 * width, bits))
        .convertToDouble();
  return lw::isUnsigned(value.type) ? int64_t(bits)
                                    : llvm::SignExtend64(bits, 8 * width);
}

/// Says how many elements differ and which is the first, if any do.
static std::optional<std::string> findDifference(const TensorValue &got,
                                                 const TensorValue &want,
                                                 Tolerance tolerance) {
  ArrayRef<int64_t> shape = got.type.getShape();
  if (shape != want.type.getShape())
    return "its shape is " + formatShape(shape) + ", not " +
           formatShape(want.type.getShape());
  if (got.bytes == want.bytes)
    return std::nullopt;
  bool isFloat = lw::isFloat(got.type);
  int64_t count = 0, first = 0;
  for (int64_t i = got.type.getNumElements(); i-- > 0;) {
    long double a = getElement(got, i), b = getElement(want, i);
    long double limit =
        isFloat ? tolerance.relative * (1 + std::abs(b)) : tolerance.steps;
    if (std::isfinite(b) ? !(std::abs(a - b) <= limit)
                         : a != b && !(std::isnan(a) && std::isnan(b))) {
      ++count;
      first = i;
    }
  }
  if (count == 0)
    return std::nullopt;
  auto show = [&](const TensorValue &value) {
    long double element = getElement(value, first);
    return isFloat ? formatFloat(element) : std::to_string(int64_t(element));
  };
  return llvm::formatv("{0} of {1} elements differ; at {2} it is {3}, not {4}",
                       count, got.type.getNumElements(),
                       formatShape(delinearize(first, computeStrides(shape))),
                       show(got), show(want));
}

/// Describes the largest and the root-mean-square error of an f16 result.
/// Elements whose expected value is not finite are left out.
static std::string describeError(const TensorValue &got,
                                 const TensorValue &want) {
  double largest = 0, squares = 0, expectedSquares = 0;
  for (int64_t i : llvm::seq(got.type.getNumElements())) {
    auto expected = double(getElement(want, i));
    if (!std::isfinite(expected))
      continue;
    double error = std::abs(double(getElement(got, i)) - expected);
    if (error > largest || std::isnan(error))
      largest = error;
    squares += error * error;
    expectedSquares += expected * expected;
  }
  std::string text =
      llvm::formatv("f16 gives an error of at most {0:e1}", largest);
  if (expectedSquares > 0 && std::isfinite(squares))
    text += llvm::formatv(", and of {0:P} in the root mean square,",
                          std::sqrt(squares / expectedSquares));
  return text;
}

/// Whether `--precision f16` has any effect. It changes only compiled lw ops on
/// floats.
static bool computesInHalf(const Model &model, const CodeArguments &code) {
  return code.halfPrecision && code.target != CodeArguments::reference &&
         llvm::any_of(model.getEntry().getOps<lw::GraphOp>(),
                      [](Operation *op) {
                        return llvm::any_of(op->getResultTypes(), lw::isFloat);
                      });
}

/// An op that the reference interpreter cannot run, if there is one. An op with
/// a region is preferred: naming a `linalg.generic` says more than naming the
/// `tensor.empty` before it.
static Operation *findForeignOp(const Model &model) {
  auto foreign = llvm::make_filter_range(
      model.getEntry().front().without_terminator(), [](Operation &op) {
        return !lw::isLW(&op) && !lw::computesSizes(&op) &&
               !op.hasTrait<OpTrait::ConstantLike>();
      });
  for (Operation &op : foreign)
    if (op.getNumRegions())
      return &op;
  return foreign.empty() ? nullptr : &*foreign.begin();
}

namespace {

class Verifier {
public:
  Verifier(const Command &command, const VerifyArguments &arguments,
           const ModelWithInputs &loaded)
      : command(command), arguments(arguments), model(loaded.model),
        inputs(loaded.inputs), code(command.code),
        isHalf(computesInHalf(model, code)),
        tolerance(isHalf ? arguments.halfTolerance : arguments.tolerance) {}

  LogicalResult run(raw_ostream &out);

private:
  FailureOr<std::vector<TensorValue>>
  runReference(const Model &graph, ArrayRef<TensorValue> values) {
    return execute(
        graph, values,
        {.target = CodeArguments::reference.str(), .calls = code.calls});
  }
  FailureOr<std::vector<TensorValue>> getExpected();
  /// `where` names the variant, if there are several.
  LogicalResult compare(const FailureOr<std::vector<TensorValue>> &outputs,
                        ArrayRef<TensorValue> expected, StringRef where,
                        raw_ostream &out);
  LogicalResult writeSelfTest(ArrayRef<TensorValue> expected);
  bool fitsMatch(MatchedRuntime match, ArrayRef<TensorValue> saved);
  void blameSavedOutput(InFlightDiagnostic &error, const TensorValue &got,
                        ArrayRef<TensorValue> saved, size_t index);
  void blameFirstTensor(InFlightDiagnostic &error);

  const Command &command;
  const VerifyArguments &arguments;
  const Model &model;
  ArrayRef<TensorValue> inputs;
  /// A copy, since `run` sets `variant` to each CPU in turn.
  CodeArguments code;
  bool isHalf;
  Tolerance tolerance;
};

} // namespace

FailureOr<std::vector<TensorValue>> Verifier::getExpected() {
  if (arguments.expectedFiles.empty()) {
    if (Operation *op = findForeignOp(model))
      return emitError(op->getLoc())
             << "there is nothing to compare with: the reference interpreter "
             << "runs only lw ops, not '" << op->getName()
             << "'; give inputs with -i, and saved outputs with --expect";
    return runReference(model, inputs);
  }
  std::vector<Port> ports =
      code.calls ? model.signature.outputs : getGivenPorts(model.signature);
  auto paths = assignFiles(arguments.expectedFiles, getNames(ports), "--expect",
                           /*requireAll=*/true, model.file);
  if (failed(paths))
    return failure();
  std::vector<TensorValue> expected;
  for (auto [path, port] : llvm::zip_equal(*paths, ports)) {
    FailureOr<TensorValue> value =
        readTensor(path, code.calls ? addCallAxis(port) : port, "output");
    if (failed(value))
      return failure();
    expected.push_back(std::move(*value));
  }
  if (ports.size() == model.signature.outputs.size())
    return expected;

  // Pad the saved outputs to their bounds. A bound that is open depends on the
  // inputs, so run the model to learn it.
  ports = model.signature.outputs;
  if (llvm::any_of(ports, [](const Port &port) {
        return !port.type.hasStaticShape();
      })) {
    auto outputs = execute(model, inputs, code);
    if (failed(outputs))
      return failure();
    for (auto [port, output] : llvm::zip(ports, *outputs))
      port.type = output.type;
  }
  if (failed(padToBounds(expected, ports, model.file)))
    return failure();
  return expected;
}

LogicalResult Verifier::writeSelfTest(ArrayRef<TensorValue> expected) {
  if (code.calls)
    return emitError(model.file,
                     "a self-test makes one call, so it takes no --calls");
  auto options = getCompileOptions(code, model.file);
  if (failed(options))
    return failure();
  FailureOr<CompiledModel> compiled = Compilation(model, *options).emitObject();
  if (failed(compiled))
    return failure();
  const Target &target = options->target;
  ModelInterface called{options->name};
  if (!code.variant.empty() && !target.getVariants().empty())
    called.name =
        cantFail(target.getVariant(code.variant)).getVariantName(called.name);
  return writeFilesFrom(
      command.model.getPaths(),
      {{arguments.selfTest,
        generateSelfTest(compiled->interface, inputs, expected, tolerance,
                         called.getRunSymbol())}},
      command.context);
}

/// Whether the saved outputs are what the model gives under `match`.
bool Verifier::fitsMatch(MatchedRuntime match, ArrayRef<TensorValue> saved) {
  ScopedDiagnosticHandler quiet(&command.context,
                                [](Diagnostic &) { return success(); });
  ModelArguments changed = command.model;
  changed.match = match;
  FailureOr<ModelWithInputs> other = loadModelWithInputs(
      changed, arguments.inputFiles, command.context, code.calls);
  if (failed(other))
    return false;
  auto outputs = runReference(other->model, other->inputs);
  return succeeded(outputs) &&
         llvm::equal(*outputs, saved, [&](const auto &got, const auto &want) {
           return !findDifference(got, want, tolerance);
         });
}

void Verifier::blameSavedOutput(InFlightDiagnostic &error,
                                const TensorValue &got,
                                ArrayRef<TensorValue> saved, size_t index) {
  if (findForeignOp(model))
    return;
  auto reference = runReference(model, inputs);
  if (failed(reference))
    return;
  if (findDifference(got, (*reference)[index], tolerance))
    return blameFirstTensor(error);
  bool isOlder = command.model.match == MatchedRuntime::TFLite219;
  if (fitsMatch(isOlder ? MatchedRuntime::LiteRT2 : MatchedRuntime::TFLite219,
                saved)) {
    error.attachNote() << "the saved outputs are those of "
                       << (isOlder ? "LiteRT 2" : "TensorFlow Lite 2.19")
                       << ": the model gives them with --match "
                       << (isOlder ? "litert-2" : "tflite-2.19");
    return;
  }
  error.attachNote()
      << "the compiled model agrees with the reference interpreter. If the "
         "saved output is LiteRT's: its default kernels and XNNPACK round "
         "otherwise than its own reference kernels, which Lanewise matches. "
         "Save it with experimental_op_resolver_type=BUILTIN_REF, and for "
         "LiteRT 2 add --match litert-2";
}

/// Adds a note that names the first tensor to differ from the interpreter's. To
/// find it, this compiles a copy of the model that returns every tensor.
void Verifier::blameFirstTensor(InFlightDiagnostic &error) {
  Model exposed = {model.module.get().clone(), model.signature, model.file};
  func::FuncOp entry = exposed.getEntry();
  SmallVector<Value> tensors;
  exposed.signature.outputs.clear();
  bool hasCounts = llvm::any_of(
      entry.front(), [](Operation &op) { return op.hasAttr(countAttrName); });
  for (Operation &op : entry.front()) {
    if (op.hasTrait<OpTrait::ConstantLike>() || lw::computesSizes(&op) ||
        isa<lw::IndexOp>(op))
      continue;
    for (Value result : op.getResults()) {
      // A length that depends on the data cannot be returned.
      if (hasCounts &&
          !cast<RankedTensorType>(result.getType()).hasStaticShape())
        continue;
      tensors.push_back(result);
      exposed.signature.outputs.push_back(
          {"tensor", cast<RankedTensorType>(result.getType())});
    }
  }
  unsigned states = lw::countStates(entry);
  Operation *exit = entry.front().getTerminator();
  exit->setOperands(0, exit->getNumOperands() - states, tensors);
  entry.removeResAttrsAttr();
  entry.setType(FunctionType::get(&command.context, entry.getArgumentTypes(),
                                  exit->getOperandTypes()));
  for (size_t state : llvm::seq(states))
    entry.setResultAttr(tensors.size() + state, lw::stateAttrName,
                        UnitAttr::get(&command.context));

  auto want = runReference(exposed, inputs);
  auto got = execute(exposed, inputs, code);
  if (failed(want) || failed(got))
    return;
  for (auto [tensor, a, b] : llvm::zip_equal(tensors, *got, *want)) {
    if (auto difference = findDifference(a, b, tolerance)) {
      error.attachNote(tensor.getLoc())
          << "the first tensor to differ from the reference interpreter's is "
          << "the result of this " << tensor.getDefiningOp()->getName() << ": "
          << *difference;
      return;
    }
  }
  error.attachNote() << "no tensor differs when all of them are outputs, so "
                        "fusion may be to blame; try --no-fusion";
}

LogicalResult Verifier::run(raw_ostream &out) {
  FailureOr<std::vector<TensorValue>> expected = getExpected();
  if (failed(expected))
    return failure();
  if (!arguments.selfTest.empty())
    return writeSelfTest(*expected);
  if (code.target == CodeArguments::reference)
    return compare(runReference(model, inputs), *expected, "", out);
  FailureOr<Runnable> runnable = Runnable::compile(model, code);
  if (failed(runnable))
    return failure();
  if (!code.variant.empty() || runnable->target.getVariants().empty())
    return compare(runnable->run(inputs, code.variant, GuardSide::Both),
                   *expected, "", out);
  for (const Target &variant : runnable->target.getVariants()) {
    const std::string &cpu = code.variant = variant.getCodegenOptions().cpu;
    if (failed(compare(runnable->run(inputs, cpu, GuardSide::Both), *expected,
                       " on " + cpu, out)))
      return failure();
  }
  return success();
}

LogicalResult
Verifier::compare(const FailureOr<std::vector<TensorValue>> &outputs,
                  ArrayRef<TensorValue> expected, StringRef where,
                  raw_ostream &out) {
  if (failed(outputs))
    return failure();
  bool saved = !arguments.expectedFiles.empty();
  StringRef oracle = saved ? "the saved output" : "the reference interpreter";
  for (auto [index, port, got, want] :
       llvm::enumerate(model.signature.outputs, *outputs, expected)) {
    auto difference = findDifference(got, want, tolerance);
    if (isHalf && got.type == want.type && got.bytes != want.bytes)
      out << makePrintable(port.name) << where << ": "
          << describeError(got, want) << " against " << oracle << "\n";
    else if (!difference)
      out << makePrintable(port.name) << where << ": "
          << (got.bytes == want.bytes ? "identical to "
                                      : "within tolerance of ")
          << oracle << "\n";
    if (!difference)
      continue;
    InFlightDiagnostic error = emitError(model.file)
                               << "output '" << port.name << "'" << where
                               << " differs from " << oracle << ": "
                               << *difference;
    if (isHalf)
      error.attachNote() << "f16 has 3 digits, and overflows at 65504; try "
                            "without --precision f16";
    else if (saved)
      blameSavedOutput(error, got, expected, index);
    else
      blameFirstTensor(error);
    return error;
  }
  return success();
}

LogicalResult verifyModel(const Command &command,
                          const VerifyArguments &arguments, raw_ostream &out) {
  if (double relative = arguments.tolerance.relative;
      std::isnan(relative) || relative < 0)
    return emitError(getPathLocation(command.model.path, command.context),
                     "--tolerance must be 0 or more");
  bool hasFiles =
      !arguments.inputFiles.empty() || !arguments.expectedFiles.empty();
  FailureOr<ModelWithInputs> loaded =
      hasFiles ? loadModelWithInputs(command.model, arguments.inputFiles,
                                     command.context, command.code.calls)
               : loadWithRandomInputs(command);
  if (failed(loaded))
    return failure();
  return Verifier(command, arguments, *loaded).run(out);
}

} // namespace lanewise
