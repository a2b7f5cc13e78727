//===- Commands.cpp - The subcommands of the lanewise tool ----------------===//

#include "lanewise/Driver/Commands.h"

#include "Calls.h"
#include "Summary.h"
#include "lanewise/Driver/ConstantSweeper.h"
#include "lanewise/Driver/Counts.h"
#include "lanewise/Driver/Packaging.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"
#include "lanewise/Support/Npy.h"
#include "lanewise/Support/Progress.h"
#include "lanewise/Target/Header.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lanewise {

static FailureOr<CompiledModel> compileWithProgress(const Model &model,
                                                    CompileOptions options) {
  Progress progress(*model.file.getContext());
  options.onStep = [&](StringRef step) { progress.setStep(step); };
  return Compilation(model, options).emitObject();
}

/// Gives "m.so" for "m.so.1.2", and any other path as it is.
static StringRef dropLibraryVersion(StringRef path) {
  StringRef rest = path.rtrim("0123456789.");
  return rest.ends_with(".so") && path.substr(rest.size()).starts_with(".")
             ? rest
             : path;
}

static Container chooseContainer(StringRef path) {
  if (path.ends_with(".a") || path.ends_with(".lib"))
    return Container::StaticLibrary;
  if (dropLibraryVersion(path).ends_with(".so"))
    return Container::SharedLibrary;
  return Container::Object;
}

static FailureOr<std::vector<OutputFile>>
emitTextFile(const Model &model, const CompileOptions &options, Stage stage,
             StringRef output) {
  FailureOr<std::string> text = Compilation(model, options).emitText(stage);
  if (failed(text))
    return failure();
  std::vector<OutputFile> files;
  files.push_back({output.str(), std::move(*text)});
  return files;
}

/// The object or library, and its header unless `output` is a stream.
static FailureOr<std::vector<OutputFile>>
emitPackageFiles(const Model &model, const CompileOptions &options,
                 StringRef output) {
  FailureOr<CompiledModel> compiled = compileWithProgress(model, options);
  if (failed(compiled))
    return failure();
  FailureOr<Package> package =
      diagnose(makePackage(*compiled, options.target, chooseContainer(output)),
               model.file);
  if (failed(package))
    return failure();
  std::vector<OutputFile> files;
  if (!isStream(output)) {
    SmallString<256> header = dropLibraryVersion(output);
    llvm::sys::path::replace_extension(header, "h");
    files.push_back({std::string(header), std::move(package->header)});
  }
  files.push_back({output.str(), std::move(package->binary)});
  return files;
}

/// Loads the command's model, and calls `compileOnce` with it. The compilation
/// frees the model's constants as it goes, so it cannot be repeated.
static LogicalResult
withModel(const Command &command, const CodeArguments &code,
          function_ref<LogicalResult(const Model &, const CompileOptions &)>
              compileOnce) {
  FailureOr<CompileOptions> options = getCompileOptions(
      code, getPathLocation(command.model.path, command.context));
  if (failed(options))
    return failure();
  ConstantSweeper sweeper(command.context);
  FailureOr<Model> model = loadModel(command.model, command.context);
  if (failed(model))
    return failure();
  sweeper.consume(*model, *options);
  return compileOnce(*model, *options);
}

LogicalResult Command::compile(StringRef output,
                               std::optional<Stage> emit) const {
  Location file = getPathLocation(model.path, context);
  if (output.empty() && !emit)
    return emitError(file, "-o must name the object file to write");
  if (output.ends_with(".dylib") && !emit)
    return emitError(file, "shared libraries are made for Linux and Android "
                           "only; link a .o for macOS with Apple's tools");
  if (output.ends_with(".dll") && !emit)
    return emitError(file, "shared libraries are made for Linux and Android "
                           "only; link a .obj for Windows with its tools");
  if (output.empty())
    output = "-";
  CodeArguments named = code;
  if (named.name.empty() && !isStream(output))
    named.name =
        makeIdentifier(llvm::sys::path::stem(dropLibraryVersion(output)));
  return withModel(
      *this, named, [&](const Model &loaded, const CompileOptions &options) {
        auto files = emit ? emitTextFile(loaded, options, *emit, output)
                          : emitPackageFiles(loaded, options, output);
        if (failed(files))
          return failure();
        return writeFilesFrom(model.getPaths(), *files, context);
      });
}

FailureOr<Runnable> Runnable::compile(const Model &model,
                                      const CodeArguments &code) {
  FailureOr<CompileOptions> options = getCompileOptions(code, model.file);
  if (failed(options))
    return failure();
  const Target &target = options->target;
  const llvm::Triple &triple = target.getTriple();
  if (!target.isHost() &&
      (!triple.isAArch64() || !triple.isOSLinux() || triple.isAndroid()))
    return emitError(model.file)
           << "code for target '" << code.target << "' cannot be run here; use "
           << Target::defaultName << ", host or reference";
  FailureOr<CompiledModel> compiled = compileWithProgress(model, *options);
  if (failed(compiled))
    return failure();
  return Runnable{std::move(*compiled), target, model.file, code.calls};
}

FailureOr<std::vector<TensorValue>> Runnable::run(ArrayRef<TensorValue> inputs,
                                                  StringRef variant,
                                                  GuardSide guard) {
  FailureOr<Target> chosen =
      variant.empty() ? target : diagnose(target.getVariant(variant), file);
  if (failed(chosen))
    return failure();
  // Each variant has entry points of its own in the object, under another name.
  std::string &name = compiled.interface.name;
  llvm::SaveAndRestore renamed(name,
                               variant.empty() || target.getVariants().empty()
                                   ? name
                                   : chosen->getVariantName(name));
  std::vector<char> state;
  auto call = [&](ArrayRef<TensorValue> own) {
    return diagnose(
        runCompiled(compiled, *chosen, own, {.guard = guard, .state = &state}),
        file);
  };
  return calls ? makeCalls(inputs, call, file) : call(inputs);
}

FailureOr<std::vector<TensorValue>> execute(const Model &model,
                                            ArrayRef<TensorValue> inputs,
                                            const CodeArguments &code,
                                            GuardSide guard) {
  if (code.target == CodeArguments::reference) {
    std::vector<TensorValue> state;
    auto call = [&](ArrayRef<TensorValue> own) {
      return interpretCall(model.getEntry(), own, state);
    };
    return code.calls ? makeCalls(inputs, call, model.file) : call(inputs);
  }
  FailureOr<Runnable> runnable = Runnable::compile(model, code);
  if (failed(runnable))
    return failure();
  return runnable->run(inputs, code.variant, guard);
}

LogicalResult Command::run(ArrayRef<std::string> inputFiles,
                           ArrayRef<std::string> outputFiles,
                           GuardSide guard) const {
  auto loaded = loadModelWithInputs(model, inputFiles, context, code.calls);
  if (failed(loaded))
    return failure();
  const Signature &signature = loaded->model.signature;
  auto paths = assignOutputFiles(outputFiles, signature, loaded->model.file);
  if (failed(paths))
    return failure();
  auto outputs = execute(loaded->model, loaded->inputs, code, guard);
  if (failed(outputs))
    return failure();
  std::vector<OutputFile> files;
  // With `--calls`, each call has its own counts, so the stacked outputs are
  // not cut.
  for (auto [index, path] : llvm::enumerate(*paths))
    if (!path.empty())
      files.push_back({path, formatNpy(code.calls ? (*outputs)[index]
                                                  : cutToCounts(*outputs, index,
                                                                signature))});
  return writeFilesFrom(model.getPaths(), files, context);
}

LogicalResult Command::check(raw_ostream &out) const {
  return withModel(
      *this, code, [&](const Model &loaded, const CompileOptions &options) {
        FailureOr<CompiledModel> compiled =
            compileWithProgress(loaded, options);
        if (failed(compiled))
          return failure();
        printSummary(model.getPaths(), loaded, *compiled, options.target, out);
        return success();
      });
}

} // namespace lanewise
