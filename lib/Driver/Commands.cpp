//===- Commands.cpp - The subcommands of the lanewise tool ----------------===//

#include "lanewise/Driver/Commands.h"

#include "Calls.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/ConstantSweeper.h"
#include "lanewise/Driver/Counts.h"
#include "lanewise/Driver/Packaging.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"
#include "lanewise/Support/Npy.h"
#include "lanewise/Support/Progress.h"
#include "lanewise/Target/Header.h"

#include "llvm/Support/FormatVariadic.h"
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
  FailureOr<CompileOptions> options = getCompileOptions(named, file);
  if (failed(options))
    return failure();
  ConstantSweeper sweeper(context);
  FailureOr<Model> loaded = loadModel(model, context);
  if (failed(loaded))
    return failure();
  sweeper.consume(*loaded, *options);

  if (emit) {
    auto text = Compilation(*loaded, *options).emitText(*emit);
    if (failed(text))
      return failure();
    return writeFilesFrom(model.getPaths(), {{output.str(), std::move(*text)}},
                          context);
  }
  FailureOr<CompiledModel> compiled = compileWithProgress(*loaded, *options);
  if (failed(compiled))
    return failure();
  FailureOr<Package> package = diagnose(
      makePackage(*compiled, options->target, chooseContainer(output)), file);
  if (failed(package))
    return failure();
  std::vector<OutputFile> files;
  if (!isStream(output)) {
    SmallString<256> header = dropLibraryVersion(output);
    llvm::sys::path::replace_extension(header, "h");
    files.push_back({std::string(header), std::move(package->header)});
  }
  files.push_back({output.str(), std::move(package->binary)});
  return writeFilesFrom(model.getPaths(), files, context);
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

static void printRow(raw_ostream &out, StringRef label, const Twine &text) {
  out << llvm::formatv("{0,-11}{1}\n", label, makePrintable(text.str()));
}

static std::string countOps(func::FuncOp entry) {
  std::map<StringRef, unsigned> counts;
  entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>() &&
        !op->hasTrait<OpTrait::IsTerminator>() && !lw::computesSizes(op))
      ++counts[op->getName().getStringRef()];
    return lw::isLW(op) ? WalkResult::advance() : WalkResult::skip();
  });
  auto items = llvm::map_range(counts, [](const auto &count) {
    return (count.first + " " + Twine(count.second)).str();
  });
  return counts.empty() ? "none" : llvm::join(items, ", ");
}

LogicalResult Command::check(raw_ostream &out) const {
  auto options = getCompileOptions(code, getPathLocation(model.path, context));
  if (failed(options))
    return failure();
  ConstantSweeper sweeper(context);
  FailureOr<Model> loaded = loadModel(model, context);
  if (failed(loaded))
    return failure();
  sweeper.consume(*loaded, *options);
  FailureOr<CompiledModel> compiled = compileWithProgress(*loaded, *options);
  if (failed(compiled))
    return failure();

  out << makePrintable(llvm::join(model.getPaths(), ", "))
      << ": every op is supported\n";
  for (const Port &port : loaded->signature.inputs)
    printRow(out, "input", port.name + ": " + port.describeType());
  for (const Port &port : loaded->signature.outputs) {
    std::string text = port.name + ": " + port.describeType();
    for (auto [axis, count] : port.counts)
      text += llvm::formatv(", of which {0} are used along axis {1}",
                            loaded->signature.outputs[count].name, axis);
    printRow(out, "output", text);
  }
  printRow(out, "ops", countOps(loaded->getEntry()));
  const ModelInterface &interface = compiled->interface;
  for (const SizeCondition &condition : interface.entry.conditions)
    printRow(out, "needs", condition.format(interface.getSizeNames()));
  std::optional<int64_t> largest = interface.getLargestWorkspace();
  printRow(out, "workspace",
           Twine(largest.value_or(interface.entry.workspace.front().factor)) +
               " bytes" +
               (!largest ? ", and more with the open dimensions"
                : interface.entry.workspace.size() > 1 ? " at most"
                                                       : ""));
  if (interface.entry.hasState())
    printRow(out, "state", Twine(interface.entry.stateBytes) + " bytes");
  printRow(out, "constants", Twine(compiled->object.constantBytes) + " bytes");
  printRow(out, "code", Twine(compiled->object.codeBytes) + " bytes");
  printRow(out, "stack", Twine(compiled->object.stackBytes) + " bytes");
  const Target &target = options->target;
  for (auto [index, variant, size] :
       llvm::enumerate(target.getVariants(), compiled->variants)) {
    StringRef remark = !llvm::is_contained(target.rankVariants(), index)
                           ? "; it runs only when called by name, since an "
                             "earlier one suits the same CPUs"
                       : target.isForLittleCores(index)
                           ? "; it is chosen on in-order cores"
                           : "";
    uint32_t needs = variant.getRequiredFeatures();
    printRow(
        out, "variant",
        llvm::formatv(
            "{0} adds {1} bytes of code and {2} of constants, and needs {3}{4}",
            variant.getCodegenOptions().cpu, size.codeBytes, size.constantBytes,
            needs ? describeExtensions(needs) : "no extension", remark));
  }
  return success();
}

} // namespace lanewise
