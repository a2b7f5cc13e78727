//===- Bench.cpp - The bench subcommand -----------------------------------===//

#include "lanewise/Bench/Bench.h"

#include "Kernels.h"
#include "Stopwatch.h"
#include "lanewise/Bench/Trace.h"
#include "lanewise/Driver/Counts.h"
#include "lanewise/Driver/Verify.h"
#include "lanewise/Runner/CallArena.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"
#include "lanewise/Support/Npy.h"
#include "lanewise/Support/Progress.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace lanewise {

static func::FuncOp getEntry(const Compilation &compilation) {
  return compilation.getModule().lookupSymbol<func::FuncOp>("main");
}

static FailureOr<std::vector<TensorValue>>
measureTimes(const ModelWithInputs &loaded, const CompileOptions &options,
             Report &report) {
  Location file = loaded.model.file;
  auto stopwatch = diagnose(Stopwatch::create(report.kernels.size()), file);
  Compilation compilation(loaded.model, options);
  if (failed(stopwatch) || failed(compilation.lowerTo(Stage::Vector)))
    return failure();
  stopwatch->instrument(getEntry(compilation));
  FailureOr<CompiledModel> compiled = compilation.emitObject();
  if (failed(compiled))
    return failure();
  options.onStep("measuring");
  auto outputs = diagnose(
      runCompiled(*compiled, options.target, loaded.inputs, {GuardSide::Start}),
      file);
  if (succeeded(outputs))
    stopwatch->read(report);
  return outputs;
}

/// Puts a marker before each call, so that the trace tells the kernels apart
/// whatever they are named, and however LLVM inlines or repeats them. Returns
/// the bytes that this adds. A sole call that runs once needs no marker.
static uint64_t markKernels(func::FuncOp entry) {
  SmallVector<func::CallOp> calls = getKernelCalls(entry);
  if (calls.size() == 1 && calls.front()->getParentOp() == entry)
    return 0;
  entry.getContext()->loadDialect<LLVM::LLVMDialect>();
  for (auto [index, call] : llvm::enumerate(calls)) {
    OpBuilder builder(call);
    LLVM::InlineAsmOp::create(
        builder, call.getLoc(), TypeRange(), ValueRange(),
        ".inst " + std::to_string(getPartMarker(index)), /*constraints=*/"",
        /*has_side_effects=*/true, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
        /*operand_attrs=*/nullptr);
  }
  return calls.size() * sizeof(uint32_t);
}

static FailureOr<std::vector<TensorValue>>
modelTimes(const ModelWithInputs &loaded, const CompiledModel &compiled,
           const CompileOptions &options, bool isMarked, Report &report) {
  options.onStep("modelling");
  auto call = diagnose(traceCall(compiled, options.target, loaded.inputs,
                                 *report.core->board, report.kernels.size()),
                       loaded.model.file);
  if (failed(call))
    return failure();
  auto add = [&](Cost &cost, const ModelledCycles &part) {
    cost.modelled += part;
    cost.time.median = cost.modelled.cycles / (report.core->gigahertz * 1e9);
  };
  for (auto [kernel, part] : llvm::zip_equal(report.kernels, call->parts)) {
    add(kernel.cost, part.cost);
    add(report.total, part.cost);
    if (isMarked)
      kernel.calls = part.entries;
  }
  return std::move(call->outputs);
}

static llvm::Expected<Report::ModelledCore>
chooseCore(const Target &target, const BenchArguments &arguments) {
  std::optional<double> gigahertz = arguments.gigahertz;
  if (gigahertz && !(*gigahertz >= 0.001 && *gigahertz <= 100))
    return llvm::createStringError("--ghz must be between 0.001 and 100");
  const std::string &cpu = target.getCodegenOptions().cpu;
  std::string name = !arguments.core.empty() ? arguments.core
                     : cpu == "generic"      ? "cortex-a53"
                                             : cpu;
  llvm::Expected<Target> core = Target::get(Target::defaultName, name);
  if (!core)
    return core.takeError();
  if (target.getRequiredFeatures() & ~core->getRequiredFeatures())
    return llvm::createStringError("code for " + cpu + " cannot run on " +
                                   name);
  const Board &board = getNearestBoard(core->getCodegenOptions().cpu);
  return Report::ModelledCore{name, gigahertz.value_or(board.gigahertz),
                              &board};
}

/// A variant has the code that it would have alone, so only that is compiled.
static llvm::Expected<Target> chooseVariant(const Target &target,
                                            const Command &command,
                                            const BenchArguments &arguments) {
  if (!command.code.variant.empty())
    return target.getVariant(command.code.variant);
  if (target.getVariants().empty())
    return target;
  if (arguments.core.empty())
    return llvm::createStringError("--cpu lists several CPUs; choose one with "
                                   "--variant, or a core with --core");
  llvm::Expected<Target> core =
      Target::get(Target::defaultName, arguments.core);
  if (!core)
    return core;
  return target.chooseVariant(core->getRequiredFeatures(),
                              core->getCodegenOptions().inOrder);
}

/// Fills in all that the arguments decide.
static llvm::Expected<Report> startReport(const Command &command,
                                          const Target &target,
                                          const BenchArguments &arguments) {
  Report report = {command.model.path, command.code.target,
                   target.getCodegenOptions().cpu, command.code.fast};
  if (target.isHost()) {
    if (!arguments.core.empty() || arguments.gigahertz)
      return llvm::createStringError("--core and --ghz are for modelled "
                                     "targets, but the host is measured");
    return report;
  }
  if (!target.getTriple().isAArch64())
    return llvm::createStringError("only AArch64 cores are modelled; use the "
                                   "target 'host' to measure this machine");
  if (llvm::Error error = chooseCore(target, arguments).moveInto(report.core))
    return error;
  report.total.modelled.bytesMoved.resize(report.core->board->levels.size() -
                                          1);
  return report;
}

static LogicalResult checkIsStatic(const Model &model) {
  for (const Port &port : model.signature.inputs) {
    if (port.type.hasStaticShape())
      continue;
    if (port.framing)
      return emitError(model.file)
             << "the frame of '" << port.name << "' has an open size; give "
             << "its size with --image, or give inputs with -i";
    return emitError(model.file)
           << "input '" << port.name << "' has the open shape "
           << formatShape(port.type.getShape()) << "; pin it with --shape "
           << port.name << "=..., or give inputs with -i";
  }
  return success();
}

static FailureOr<ModelWithInputs> load(const Command &command,
                                       ArrayRef<std::string> inputFiles) {
  if (!inputFiles.empty())
    return loadModelWithInputs(command.model, inputFiles, command.context);
  FailureOr<Model> model = loadModel(command.model, command.context);
  if (failed(model) || failed(checkIsStatic(*model)))
    return failure();
  std::vector<TensorValue> inputs = makeRandomInputs(model->signature.inputs);
  return ModelWithInputs{std::move(*model), std::move(inputs)};
}

static uint64_t countBytes(ArrayRef<TensorValue> tensors) {
  uint64_t bytes = 0;
  for (const TensorValue &tensor : tensors)
    bytes += tensor.bytes.size();
  return bytes;
}

static void findLimits(ArrayRef<TensorValue> inputs,
                       ArrayRef<TensorValue> outputs, uint64_t stateBytes,
                       Report &report) {
  const Board &board = *report.core->board;
  // A model that slices its input reads only a part of it.
  Demand whole{std::min(report.total.bytesRead,
                        countBytes(inputs) + stateBytes + report.constantBytes),
               countBytes(outputs)};
  for (KernelReport &kernel : report.kernels) {
    kernel.limit = findLimit(board, kernel.demand, !kernel.runsInParts);
    uint64_t passes = kernel.runsInParts ? 1 : kernel.calls;
    kernel.limit.cycles *= passes;
    whole.floatMultiplyAdds += kernel.demand.floatMultiplyAdds * passes;
    whole.integerMultiplyAdds += kernel.demand.integerMultiplyAdds * passes;
  }
  report.limit = findLimit(board, whole, /*crossesBuses=*/true);
}

/// Returns the outputs of the call that was timed.
static FailureOr<std::vector<TensorValue>>
fillReport(const ModelWithInputs &loaded, CompileOptions options,
           Report &report) {
  const Model &model = loaded.model;
  Progress progress(*model.file.getContext());
  options.onStep = [&](StringRef step) { progress.setStep(step); };
  Compilation compilation(model, options);
  if (failed(compilation.lowerTo(Stage::Kernels)))
    return failure();
  auto inputTypes = llvm::map_to_vector(
      loaded.inputs, [](const TensorValue &input) { return input.type; });
  describeKernels(model.getEntry(), getEntry(compilation), inputTypes, report);
  if (failed(compilation.lowerTo(Stage::Vector)))
    return failure();
  uint64_t markerBytes = report.core ? markKernels(getEntry(compilation)) : 0;
  FailureOr<CompiledModel> compiled = compilation.emitObject();
  if (failed(compiled))
    return failure();
  auto arena =
      diagnose(CallArena::create(*compiled, loaded.inputs, GuardSide::Start),
               model.file);
  if (failed(arena))
    return failure();
  report.workspaceBytes = (*arena)->getWorkspace().bytes;
  arena->reset();
  report.constantBytes = compiled->object.constantBytes;
  report.codeBytes = compiled->object.codeBytes - markerBytes;

  if (report.kernels.empty())
    return diagnose(runCompiled(*compiled, options.target, loaded.inputs),
                    model.file);
  auto outputs = report.core ? modelTimes(loaded, *compiled, options,
                                          markerBytes != 0, report)
                             : measureTimes(loaded, options, report);
  for (KernelReport &kernel : report.kernels) {
    uint64_t passes = kernel.runsInParts ? 1 : kernel.calls;
    report.total.bytesRead += kernel.cost.bytesRead *= passes;
    report.total.bytesWritten += kernel.cost.bytesWritten *= passes;
  }
  if (report.core && succeeded(outputs))
    findLimits(loaded.inputs, *outputs, compiled->interface.entry.stateBytes,
               report);
  return outputs;
}

LogicalResult benchmark(const Command &command, const BenchArguments &arguments,
                        raw_ostream &out) {
  Location file = getPathLocation(command.model.path, command.context);
  FailureOr<CompileOptions> options = getCompileOptions(command.code, file);
  if (failed(options))
    return failure();
  if (StringRef(arguments.core).contains(','))
    return emitError(file, "--core takes one core, not a list");
  FailureOr<Target> variant =
      diagnose(chooseVariant(options->target, command, arguments), file);
  if (failed(variant))
    return failure();
  options->target = *variant;
  auto report =
      diagnose(startReport(command, options->target, arguments), file);
  if (failed(report))
    return failure();
  if (report->core) {
    // Only Linux code runs under QEMU; the other systems get the same kernels.
    report->target = Target::defaultName;
    options->target = cantFail(Target::get(report->target, report->cpu));
  }
  FailureOr<ModelWithInputs> loaded = load(command, arguments.inputFiles);
  if (failed(loaded))
    return failure();
  FailureOr<std::vector<std::string>> paths = std::vector<std::string>();
  if (!arguments.outputFiles.empty())
    paths =
        assignOutputFiles(arguments.outputFiles, loaded->model.signature, file);
  if (failed(paths))
    return failure();
  auto outputs = fillReport(*loaded, *options, *report);
  if (failed(outputs))
    return failure();

  std::vector<OutputFile> files;
  for (auto [index, path] : llvm::enumerate(*paths))
    if (!path.empty())
      files.push_back({path, formatNpy(cutToCounts(*outputs, index,
                                                   loaded->model.signature))});
  if (!arguments.htmlPath.empty()) {
    llvm::raw_string_ostream text(files.emplace_back(arguments.htmlPath).bytes);
    printHTML(*report, text);
  }
  if (!files.empty() &&
      failed(writeFilesFrom(command.model.getPaths(), files, command.context)))
    return failure();
  if (arguments.htmlPath != "-")
    (arguments.json ? printJSON : printTable)(*report, out);
  return success();
}

} // namespace lanewise
