//===- Compiler.cpp - Compiles and inspects models ------------------------===//

#include "Diagnostics.h"
#include "Handles.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/ConstantSweeper.h"
#include "lanewise/Driver/Packaging.h"
#include "lanewise/Import/MLIRLimits.h"
#include "lanewise/Import/Survey.h"
#include "lanewise/Support/Diagnostics.h"

#include "mlir/Parser/Parser.h"

using namespace lanewise;
using namespace lanewise::capi;
using namespace mlir;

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
