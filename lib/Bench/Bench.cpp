//===- Bench.cpp - The bench subcommand -----------------------------------===//

#include "lanewise/Bench/Bench.h"

#include "Kernels.h"
#include "Stopwatch.h"
#include "lanewise/Driver/Diagnostics.h"
#include "lanewise/Driver/Files.h"
#include "lanewise/Driver/Progress.h"
#include "lanewise/Driver/Verify.h"

using namespace mlir;

namespace lanewise {

/// Scheduling takes microseconds an instruction, and a model has up to 10^9.
static constexpr uint64_t instructionsPerSample = 200'000;

static llvm::Error runOnRandomInputs(const CompiledModel &model,
                                     const Target &target,
                                     const RunOptions &options) {
  std::vector<TensorValue> inputs =
      makeRandomInputs(model.interface.signature.inputs);
  return runCompiled(model, target, inputs, options).takeError();
}

static LogicalResult diagnose(llvm::Error error, Location location) {
  if (error)
    return emitError(location, toString(std::move(error)));
  return success();
}

static func::FuncOp getEntry(const Compilation &compilation) {
  return compilation.getModule().lookupSymbol<func::FuncOp>("main");
}

static LogicalResult measureTimes(const Model &model,
                                  const CompileOptions &options,
                                  Report &report) {
  auto stopwatch =
      diagnose(Stopwatch::create(report.kernels.size()), model.file);
  Compilation compilation(model, options);
  if (failed(stopwatch) || failed(compilation.lowerTo(Stage::Vector)))
    return failure();
  stopwatch->instrument(getEntry(compilation));
  FailureOr<CompiledModel> compiled = compilation.emitObject();
  if (failed(compiled))
    return failure();
  options.onStep("measuring");
  if (failed(diagnose(
          runOnRandomInputs(*compiled, options.target, {GuardSide::Start}),
          model.file)))
    return failure();
  stopwatch->read(report);
  return success();
}

/// The runner's linker reaches other objects through four moves and a `br x16`,
/// which a real program has no need of.
static bool isVeneer(Stretch stretch) {
  return stretch.size() == 5 && stretch.back() == 0xD61F0200;
}

static llvm::Error modelTimes(const CompiledModel &model,
                              const CompileOptions &options, Report &report) {
  options.onStep("tracing");
  auto trace = Trace::record([&](std::vector<std::string> arguments) {
    return runOnRandomInputs(model, options.target,
                             {GuardSide::Start, std::move(arguments)});
  });
  if (!trace)
    return trace.takeError();
  llvm::erase_if(trace->regions.front(), isVeneer);
  // A sole kernel is part of the entry.
  Path call = trace->regions.front();
  std::vector<Path> paths =
      report.kernels.size() == 1
          ? std::vector{call}
          : splitAtCallees(call, model.interface.entry.isExtended() ? 2 : 1);
  if (paths.size() != report.kernels.size())
    return llvm::createStringError("the trace has %zu calls for %zu kernels",
                                   paths.size(), report.kernels.size());

  options.onStep("modelling");
  auto modelled = modelCycles(paths, report.core->name, instructionsPerSample);
  if (!modelled)
    return modelled.takeError();
  for (auto [kernel, part] : llvm::zip_equal(report.kernels, *modelled)) {
    for (Cost *cost : {&kernel.cost, &report.total}) {
      cost->modelled.instructions += part.instructions;
      cost->modelled.cycles += part.cycles;
      cost->modelled.sampled |= part.sampled;
      cost->time.median =
          cost->modelled.cycles / (report.core->gigahertz * 1e9);
    }
  }
  return llvm::Error::success();
}

static llvm::Expected<Report::ModelledCore>
chooseCore(const Target &target, const BenchArguments &arguments) {
  double gigahertz =
      arguments.gigahertz.value_or(BenchArguments::defaultGigahertz);
  if (!(gigahertz >= 0.001 && gigahertz <= 100))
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
  return Report::ModelledCore{name, gigahertz};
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
  if (llvm::Error error = chooseCore(target, arguments).moveInto(report.core))
    return error;
  return report;
}

static LogicalResult checkIsStatic(const Model &model) {
  for (const Port &port : model.signature.inputs)
    if (!port.type.hasStaticShape())
      return emitError(model.file)
             << "input '" << port.name << "' has the open shape "
             << formatShape(port.type.getShape()) << "; pin it with --shape "
             << port.name << "=...";
  return success();
}

static LogicalResult fillReport(const Model &model, CompileOptions options,
                                Report &report) {
  Progress progress(*model.file.getContext());
  options.onStep = [&](StringRef step) { progress.setStep(step); };
  Compilation compilation(model, options);
  if (failed(compilation.lowerTo(Stage::Kernels)))
    return failure();
  describeKernels(model.getEntry(), getEntry(compilation), report);
  FailureOr<CompiledModel> compiled = compilation.emitObject();
  if (failed(compiled))
    return failure();
  report.workspaceBytes = compiled->interface.entry.workspace.front().factor;
  report.constantBytes = compiled->object.constantBytes;
  report.codeBytes = compiled->object.codeBytes;
  if (report.kernels.empty())
    return success();
  if (report.core)
    return diagnose(modelTimes(*compiled, options, report), model.file);
  return measureTimes(model, options, report);
}

LogicalResult benchmark(const Command &command, const BenchArguments &arguments,
                        raw_ostream &out) {
  Location file = getPathLocation(command.model.path, command.context);
  FailureOr<CompileOptions> options = getCompileOptions(command.code, file);
  if (failed(options))
    return failure();
  auto report =
      diagnose(startReport(command, options->target, arguments), file);
  if (failed(report))
    return failure();
  if (report->core) {
    // Only Linux code runs under QEMU; the other systems get the same kernels.
    report->target = Target::defaultName;
    options->target = cantFail(Target::get(report->target, report->cpu));
  }
  FailureOr<Model> model = loadModel(command.model, command.context);
  if (failed(model) || failed(checkIsStatic(*model)) ||
      failed(fillReport(*model, *options, *report)))
    return failure();

  if (!arguments.htmlPath.empty()) {
    OutputFile page = {arguments.htmlPath};
    llvm::raw_string_ostream text(page.bytes);
    printHTML(*report, text);
    if (failed(writeFiles(page, command.model.path, command.context)))
      return failure();
  }
  if (arguments.htmlPath != "-")
    (arguments.json ? printJSON : printTable)(*report, out);
  return success();
}

} // namespace lanewise
