//===- Compiler.cpp - The compiler's C API --------------------------------===//

#include "lanewise/compiler.h"

#include "Containment.h"
#include "SavedObject.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Arguments.h"
#include "lanewise/Driver/ConstantSweeper.h"
#include "lanewise/Driver/Packaging.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Import/MLIRLimits.h"
#include "lanewise/Import/Survey.h"
#include "lanewise/Runner/Linker.h"
#include "lanewise/Support/Diagnostics.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <mutex>

using namespace lanewise;
using namespace mlir;

struct lanewise_compiler {
  lanewise_diagnostic_handler *handler;
  void *state;
  ModelArguments model;
  CodeArguments code;
  std::optional<Stage> emit;
  bool archive = false, shared = false;
};

struct lanewise_artifact {
  std::optional<std::string> object, header, text;
  /// Empty unless the object is for the host.
  std::string descriptorSymbol;
  /// By output and axis.
  std::map<std::pair<int64_t, int64_t>, int32_t> counts;
  std::mutex loading;
  std::unique_ptr<LoadedObject> loaded;
};

//===----------------------------------------------------------------------===//
// Diagnostics
//===----------------------------------------------------------------------===//

namespace {

/// Keeps a context's diagnostics until they can be told on the caller's thread.
class DiagnosticLog {
public:
  /// `file` is blamed where a location names none.
  explicit DiagnosticLog(StringRef file) : file(file) {}

  /// Runs `step`, and keeps what `context` hears meanwhile.
  LogicalResult record(MLIRContext &context,
                       function_ref<LogicalResult()> step) {
    std::string text;
    llvm::raw_string_ostream out(text);
    DiagnosticPrinter printer(context, file, DiagnosticPrinter::Errors::All,
                              out);
    // The newer handler hears first, and then leaves the text to the printer.
    SmallVector<size_t> starts;
    ScopedDiagnosticHandler listener(&context, [&](Diagnostic &diagnostic) {
      starts.push_back(text.size());
      add(diagnostic);
      return failure();
    });
    LogicalResult result = step();
    starts.push_back(text.size());
    for (auto [index, entry] : llvm::enumerate(entries))
      entry.text =
          StringRef(text).slice(starts[index], starts[index + 1]).rtrim('\n');
    return result;
  }

  bool hasError() const {
    return llvm::any_of(entries, [](const Entry &entry) {
      return entry.severity == LANEWISE_SEVERITY_ERROR;
    });
  }

  void tell(const lanewise_compiler &compiler) const {
    if (!compiler.handler)
      return;
    for (const Entry &entry : entries) {
      // What was cut short never got its text.
      if (entry.text.empty())
        continue;
      lanewise_diagnostic diagnostic = {
          entry.severity,     entry.line,         entry.column,
          entry.file.c_str(), entry.name.c_str(), entry.message.c_str(),
          entry.text.c_str()};
      compiler.handler(compiler.state, &diagnostic);
    }
  }

private:
  struct Entry {
    lanewise_severity severity = LANEWISE_SEVERITY_NOTE;
    uint32_t line = 0, column = 0;
    std::string file, name, message, text;
  };

  void add(const Diagnostic &diagnostic) {
    Entry entry = {.file = file.str(), .message = diagnostic.str()};
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      entry.severity = LANEWISE_SEVERITY_ERROR;
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      entry.severity = LANEWISE_SEVERITY_WARNING;
    LocationAttr location = diagnostic.getLocation();
    if (auto place = location.findInstanceOf<FileLineColLoc>()) {
      entry.file = place.getFilename().str();
      entry.line = place.getLine();
      entry.column = place.getColumn();
    }
    if (auto name = location.findInstanceOf<NameLoc>())
      entry.name = name.getName().str();
    entries.push_back(std::move(entry));
  }

  StringRef file;
  std::vector<Entry> entries;
};

} // namespace

/// Reports an error that has no place in a model. Takes no heap.
static lanewise_compiler_status fail(const lanewise_compiler *compiler,
                                     lanewise_compiler_status status,
                                     const char *message) {
  lanewise_diagnostic diagnostic = {
      LANEWISE_SEVERITY_ERROR, 0, 0, "", "", message, message};
  if (compiler && compiler->handler)
    compiler->handler(compiler->state, &diagnostic);
  return status;
}

static lanewise_compiler_status
refuseArgument(const lanewise_compiler *compiler, const char *message) {
  return fail(compiler, LANEWISE_COMPILER_INVALID_ARGUMENT, message);
}

static lanewise_compiler_status finish(const lanewise_compiler *compiler,
                                       const Outcome &outcome) {
  return outcome.cause[0] ? fail(compiler, outcome.status, outcome.cause.data())
                          : outcome.status;
}

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

template <typename T>
static llvm::Error choose(T &field, StringRef value,
                          ArrayRef<std::pair<StringRef, std::decay_t<T>>> all) {
  for (auto [spelling, meaning] : all) {
    if (spelling == value) {
      field = meaning;
      return llvm::Error::success();
    }
  }
  return llvm::createStringError("'" + value + "' is not one of " +
                                 llvm::join(llvm::make_first_range(all), ", "));
}

static llvm::Error setOption(lanewise_compiler &compiler, StringRef name,
                             StringRef value) {
  ModelArguments &model = compiler.model;
  CodeArguments &code = compiler.code;
  if (name == "numerics")
    return choose(code.fast, value, {{"exact", false}, {"fast", true}});
  if (name == "precision")
    return choose(code.halfPrecision, value, {{"f32", false}, {"f16", true}});
  if (name == "no-fusion")
    return choose(code.fusion, value, {{"true", false}, {"false", true}});
  if (bool *flag = StringSwitch<bool *>(name)
                       .Case("threads", &code.call.threads)
                       .Case("profile", &code.call.profile)
                       .Case("in-place", &code.call.inPlace)
                       .Case("strided", &code.call.strided)
                       .Case("archive", &compiler.archive)
                       .Case("shared", &compiler.shared)
                       .Default(nullptr))
    return choose(*flag, value, {{"true", true}, {"false", false}});
  if (name == "match")
    return choose(model.match, value,
                  {{"tflite-2.19", MatchedRuntime::TFLite219},
                   {"litert-2", MatchedRuntime::LiteRT2}});
  if (name == "emit")
    return choose(compiler.emit, value,
                  {{"lw", Stage::LW},
                   {"linalg", Stage::Linalg},
                   {"kernels", Stage::Kernels},
                   {"vector", Stage::Vector},
                   {"llvm", Stage::LLVM},
                   {"asm", Stage::Assembly}});

  if (name == "target")
    code.target = value;
  else if (name == "cpu")
    code.cpu = value;
  else if (name == "name")
    code.name = value;
  else if (name == "entry")
    model.entry = value;
  else if (name == "shape")
    model.shapes.emplace_back(value);
  else if (name == "constant")
    model.constants.emplace_back(value);
  else if (name == "image")
    model.images.emplace_back(value);
  else if (name == "state")
    model.states.emplace_back(value);
  else if (name == "custom-op")
    model.customOps.emplace_back(value);
  else if (name == "strided-axes")
    code.call.stridedAxes.emplace_back(value);
  else if (name == "inputs")
    model.cutInputs.emplace_back(value);
  else if (name == "outputs")
    model.cutOutputs.emplace_back(value);
  else
    return llvm::createStringError("there is no such option");
  return llvm::Error::success();
}

const char *lanewise_compiler_version() { return LANEWISE_VERSION; }

lanewise_compiler *
lanewise_compiler_create(lanewise_diagnostic_handler *handler, void *state) {
  lanewise_compiler *compiler = nullptr;
  runCatching([&] {
    compiler = new lanewise_compiler{handler, state};
    return LANEWISE_COMPILER_OK;
  });
  return compiler;
}

void lanewise_compiler_destroy(lanewise_compiler *compiler) { delete compiler; }

lanewise_compiler_status
lanewise_compiler_set_option(lanewise_compiler *compiler, const char *name,
                             const char *value) {
  if (!compiler || !name || !value)
    return refuseArgument(compiler, "an option's name or value is NULL");
  auto set = [&] {
    llvm::Error error = setOption(*compiler, name, value);
    if (!error)
      return LANEWISE_COMPILER_OK;
    std::string message =
        "option '" + std::string(name) + "': " + toString(std::move(error));
    return refuseArgument(compiler, makePrintable(message).c_str());
  };
  return finish(compiler, runCatching(set));
}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

/// Runs `step`, contained and with a fresh context, and tells its diagnostics.
static lanewise_compiler_status
runInContext(const lanewise_compiler &compiler, StringRef file,
             function_ref<LogicalResult(MLIRContext &)> step) {
  DiagnosticLog log(file);
  Outcome outcome = runContained([&] {
    DialectRegistry registry;
    registerDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    return succeeded(log.record(context, [&] { return step(context); }))
               ? LANEWISE_COMPILER_OK
               : LANEWISE_COMPILER_REFUSED;
  });
  log.tell(compiler);
  if (outcome.status == LANEWISE_COMPILER_REFUSED && !log.hasError())
    return fail(&compiler, LANEWISE_COMPILER_INTERNAL_ERROR,
                "the compiler failed without a reason; this is a bug");
  return finish(&compiler, outcome);
}

static StringRef inventFileName(StringRef bytes) {
  if (bytes.substr(4, 4) == "TFL3")
    return "model.tflite";
  // The tag of ONNX's first field, its version, is no character of a text.
  return bytes.starts_with("\x08") ? "model.onnx" : "model.mlir";
}

static ModelArguments getModelArguments(const lanewise_compiler &compiler,
                                        StringRef file, StringRef bytes) {
  ModelArguments arguments = compiler.model;
  arguments.path = file;
  arguments.contents = bytes;
  arguments.fast = compiler.code.fast;
  return arguments;
}

static LogicalResult compile(const lanewise_compiler &compiler, StringRef file,
                             StringRef bytes, MLIRContext &context,
                             lanewise_artifact &artifact) {
  FailureOr<CompileOptions> options =
      getCompileOptions(compiler.code, getPathLocation(file, context));
  if (failed(options))
    return failure();
  ConstantSweeper sweeper(context);
  FailureOr<Model> model =
      loadModel(getModelArguments(compiler, file, bytes), context);
  if (failed(model))
    return failure();
  sweeper.consume(*model, *options);

  Compilation compilation(*model, *options);
  if (compiler.emit) {
    artifact.text = compilation.emitText(*compiler.emit);
    return success(artifact.text.has_value());
  }
  FailureOr<CompiledModel> compiled = compilation.emitObject();
  if (failed(compiled))
    return failure();
  Container container = compiler.shared    ? Container::SharedLibrary
                        : compiler.archive ? Container::StaticLibrary
                                           : Container::Object;
  FailureOr<Package> package =
      diagnose(makePackage(*compiled, options->target, container), model->file);
  if (failed(package))
    return failure();
  for (auto [output, port] : llvm::enumerate(model->signature.outputs))
    for (auto [axis, count] : port.counts)
      artifact.counts[{output, axis}] = int32_t(count);
  artifact.header = std::move(package->header);
  artifact.object = std::move(package->binary);
  if (options->target.isHost() && container == Container::Object)
    artifact.descriptorSymbol = compiled->interface.getDescriptorSymbol();
  return success();
}

lanewise_compiler_status
lanewise_compiler_append_model(lanewise_compiler *compiler,
                               const char *file_name, const void *bytes,
                               size_t size) {
  if (!compiler || (size && !bytes))
    return refuseArgument(compiler, "the model is NULL");
  StringRef contents(static_cast<const char *>(bytes), size);
  return finish(compiler, runCatching([&] {
                  compiler->model.laterModels.push_back(
                      {file_name ? file_name : inventFileName(contents).str(),
                       contents.str()});
                  return LANEWISE_COMPILER_OK;
                }));
}

lanewise_compiler_status
lanewise_compiler_define_function(lanewise_compiler *compiler, const char *name,
                                  const void *bytes, size_t size) {
  if (!compiler || !name || (size && !bytes))
    return refuseArgument(compiler, "the function's name or model is NULL");
  return finish(compiler, runCatching([&] {
                  compiler->model.functions[name] =
                      StringRef(static_cast<const char *>(bytes), size);
                  return LANEWISE_COMPILER_OK;
                }));
}

int32_t lanewise_artifact_find_count(const lanewise_artifact *artifact,
                                     int32_t output, int32_t axis) {
  if (!artifact)
    return -1;
  auto found = artifact->counts.find({output, axis});
  return found == artifact->counts.end() ? -1 : found->second;
}

lanewise_compiler_status lanewise_compile(const lanewise_compiler *compiler,
                                          const char *file_name,
                                          const void *bytes, size_t size,
                                          lanewise_artifact **artifact) {
  if (artifact)
    *artifact = nullptr;
  if (!compiler || !artifact || (size && !bytes))
    return refuseArgument(compiler,
                          "the model or the artifact's place is NULL");
  StringRef contents(static_cast<const char *>(bytes), size);
  StringRef file = file_name ? file_name : inventFileName(contents);
  std::unique_ptr<lanewise_artifact> made;
  lanewise_compiler_status status =
      runInContext(*compiler, file, [&](MLIRContext &context) {
        made = std::make_unique<lanewise_artifact>();
        return compile(*compiler, file, contents, context, *made);
      });
  if (status == LANEWISE_COMPILER_OK)
    *artifact = made.release();
  return status;
}

lanewise_compiler_status lanewise_list_nodes(const lanewise_compiler *compiler,
                                             const char *file_name,
                                             const void *bytes, size_t size,
                                             lanewise_node_handler *handler,
                                             void *state) {
  if (!compiler || !handler || (size && !bytes))
    return refuseArgument(compiler, "the model or the handler is NULL");
  StringRef contents(static_cast<const char *>(bytes), size);
  StringRef file = file_name ? file_name : inventFileName(contents);
  FailureOr<Survey> survey;
  if (lanewise_compiler_status status =
          runInContext(*compiler, file, [&](MLIRContext &context) {
            survey = surveyModel(getModelArguments(*compiler, file, contents),
                                 context);
            return LogicalResult(survey);
          }))
    return status;
  for (unsigned index : survey->nodes) {
    const SourceGraph::Node &source = survey->graph.nodes[index];
    lanewise_node node = {LANEWISE_NODE_SUPPORTED, index, source.name.c_str(),
                          source.type.c_str(), ""};
    if (auto found = survey->refusals.find(index);
        found != survey->refusals.end()) {
      node.support = found->second.isUndecided ? LANEWISE_NODE_UNDECIDED
                                               : LANEWISE_NODE_UNSUPPORTED;
      node.reason = found->second.reason.c_str();
    }
    handler(state, &node);
  }
  return LANEWISE_COMPILER_OK;
}

static constexpr StringLiteral opFile = "op.mlir";

static FailureOr<lw::Shape> inferShape(StringRef operands, StringRef opText,
                                       MLIRContext &context) {
  Location file = getPathLocation(opFile, context);
  // MLIR's generic, quoted syntax could leave out what inference relies on.
  if (!opText.starts_with("lw.") || operands.contains('"'))
    return emitError(file, "expected an op in the syntax of lw");
  std::string text =
      ("func.func @op(" + operands + ") { " + opText + "\nreturn }").str();
  Block parsed;
  ParserConfig unverified(&context, /*verifyAfterParse=*/false);
  if (failed(screenMLIR({text, opFile}, context, OpLimit::Enforced)) ||
      failed(parseSourceString(text, &parsed, unverified, opFile)))
    return failure();
  auto ops = cast<func::FuncOp>(parsed.front()).getOps<lw::GraphOp>();
  Operation *op = llvm::hasSingleElement(ops) ? *ops.begin() : nullptr;
  if (!op || op->getNumResults() != 1 || !op->use_empty())
    return emitError(file, "expected one op with one result");
  if (isa<lw::BroadcastOp, lw::ReshapeOp, lw::ResizeOp>(op) &&
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return emitError(file, "this op's result must state its shape");
  FailureOr<Value> result = lw::detail::inferAndVerify(op);
  if (failed(result))
    return failure();
  return lw::Shape(cast<ShapedType>(result->getType()).getShape());
}

lanewise_compiler_status
lanewise_infer_shape(const lanewise_compiler *compiler, const char *operands,
                     const char *op, int32_t *rank,
                     int64_t shape[LANEWISE_MAX_RANK]) {
  if (!compiler || !operands || !op || !rank || !shape)
    return refuseArgument(compiler, "the op or the shape's place is NULL");
  return runInContext(*compiler, opFile, [&](MLIRContext &context) {
    FailureOr<lw::Shape> sizes = inferShape(operands, op, context);
    if (failed(sizes))
      return failure();
    *rank = sizes->size();
    for (auto [axis, size] : llvm::enumerate(*sizes))
      shape[axis] = std::max<int64_t>(size, LANEWISE_OPEN_DIMENSION);
    return success();
  });
}

//===----------------------------------------------------------------------===//
// Artifacts
//===----------------------------------------------------------------------===//

lanewise_compiler_status
lanewise_artifact_from_object(const lanewise_compiler *compiler,
                              const void *bytes, size_t size,
                              lanewise_artifact **artifact) {
  if (artifact)
    *artifact = nullptr;
  if (!artifact || (size && !bytes))
    return refuseArgument(compiler,
                          "the object or the artifact's place is NULL");
  std::unique_ptr<lanewise_artifact> made;
  std::string error;
  Outcome outcome = runContained([&] {
    made = std::make_unique<lanewise_artifact>();
    made->object.emplace(StringRef(static_cast<const char *>(bytes), size));
    llvm::Expected<SavedObject> saved = SavedObject::load(*made->object);
    if (!saved) {
      error = makePrintable(toString(saved.takeError()));
      return LANEWISE_COMPILER_REFUSED;
    }
    for (auto [output, axis, count] : saved->getCountedAxes())
      made->counts[{output, axis}] = int32_t(count);
    made->descriptorSymbol = std::move(saved->descriptorSymbol);
    made->loaded = std::move(saved->code);
    return LANEWISE_COMPILER_OK;
  });
  if (outcome.status == LANEWISE_COMPILER_OK)
    *artifact = made.release();
  return error.empty() ? finish(compiler, outcome)
                       : fail(compiler, outcome.status, error.c_str());
}

void lanewise_artifact_destroy(lanewise_artifact *artifact) { delete artifact; }

const void *lanewise_artifact_object(const lanewise_artifact *artifact,
                                     size_t *size) {
  bool exists = artifact && artifact->object;
  if (size)
    *size = exists ? artifact->object->size() : 0;
  return exists ? artifact->object->data() : nullptr;
}

const char *lanewise_artifact_header(const lanewise_artifact *artifact) {
  return artifact && artifact->header ? artifact->header->c_str() : nullptr;
}

const char *lanewise_artifact_text(const lanewise_artifact *artifact) {
  return artifact && artifact->text ? artifact->text->c_str() : nullptr;
}

lanewise_compiler_status
lanewise_artifact_load(lanewise_artifact *artifact,
                       const lanewise_compiler *compiler,
                       const lanewise_model **model) {
  if (model)
    *model = nullptr;
  if (!artifact || !model)
    return refuseArgument(compiler,
                          "the artifact or the model's place is NULL");
  if (artifact->descriptorSymbol.empty())
    return refuseArgument(compiler,
                          "only an object for the target 'host' can be loaded");
  std::string error;
  std::unique_lock lock(artifact->loading);
  Outcome outcome = runContained([&] {
    if (!artifact->loaded) {
      auto loaded = LoadedObject::load(*artifact->object);
      if (!loaded) {
        error = toString(loaded.takeError());
        return LANEWISE_COMPILER_INTERNAL_ERROR;
      }
      artifact->loaded = std::move(*loaded);
    }
    *model = static_cast<const lanewise_model *>(
        artifact->loaded->lookup(artifact->descriptorSymbol));
    return LANEWISE_COMPILER_OK;
  });
  lock.unlock();
  return error.empty() ? finish(compiler, outcome)
                       : fail(compiler, outcome.status, error.c_str());
}
