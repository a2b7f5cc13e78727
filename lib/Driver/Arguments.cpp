//===- Arguments.cpp - What the commands' flags mean ----------------------===//

#include "lanewise/Driver/Arguments.h"

#include "Calls.h"
#include "Chain.h"
#include "TensorArguments.h"
#include "lanewise/Import/GraphSizes.h"
#include "lanewise/Import/Survey.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Target/Header.h"

using namespace mlir;

namespace lanewise {

static LogicalResult addShape(StringRef argument, ImportOptions &options,
                              Location model) {
  auto [name, extents] = argument.rsplit('=');
  SmallVector<int64_t> shape;
  auto addExtent = [&](StringRef extent) {
    shape.push_back(ShapedType::kDynamic);
    if (auto [low, high] = extent.split(".."); extent.contains("..")) {
      Interval &range = options.bounds[name.str()][shape.size() - 1];
      if (!llvm::to_integer(low, range.low, 10) ||
          !llvm::to_integer(high, range.high, 10))
        return false;
      if (range.low == range.high)
        shape.back() = range.low;
      return range.low >= 0 && !range.empty() && range.high <= lw::kMaxElements;
    }
    return extent == "?" ||
           (llvm::to_integer(extent, shape.back(), 10) && shape.back() >= 0);
  };
  if (!argument.contains('=') ||
      !(extents.empty() || llvm::all_of(llvm::split(extents, 'x'), addExtent)))
    return emitError(model) << "--shape " << argument
                            << " must have the form NAME=1x224x224x3, where a "
                               "size may also be ? or a range such as 1..512";
  if (!getTensorBytes(shape, 1))
    return emitError(model) << "--shape " << argument << " is too large";
  if (!options.shapes.try_emplace(name.str(), shape).second)
    return emitError(model) << "--shape names '" << name << "' twice";
  return success();
}

/// Splits "A=B" at its last '='.
static FailureOr<std::pair<std::string, std::string>>
splitPair(StringRef argument, StringRef flag, StringRef form, Location model) {
  auto [first, second] = argument.rsplit('=');
  if (first.empty() || second.empty())
    return emitError(model)
           << flag << " " << argument << " must have the form " << form;
  return std::pair(first.str(), second.str());
}

static LogicalResult addBindings(const ModelArguments &arguments,
                                 ImportOptions &options, Location model) {
  for (StringRef argument : arguments.states) {
    auto pair = splitPair(argument, "--state", "INPUT=OUTPUT", model);
    if (failed(pair))
      return failure();
    options.states.push_back(*pair);
  }
  for (StringRef argument : arguments.customOps) {
    auto pair = splitPair(argument, "--custom-op", "OP=FUNCTION", model);
    if (failed(pair))
      return failure();
    if (makeIdentifier(pair->second) != pair->second ||
        isReserved(pair->second))
      return emitError(model) << "--custom-op: '" << pair->second
                              << "' cannot name a C function";
    if (!options.customOps.insert(*pair).second)
      return emitError(model)
             << "--custom-op names '" << pair->first << "' twice";
  }
  return success();
}

std::vector<std::string> ModelArguments::getPaths() const {
  std::vector<std::string> paths{path};
  for (const Later &later : laterModels)
    paths.push_back(later.path);
  return paths;
}

static FailureOr<ModelChain> openModels(const ModelArguments &arguments,
                                        MLIRContext &context) {
  Location model = getPathLocation(arguments.path, context);
  ImportOptions options = {.entry = arguments.entry,
                           .inputs = arguments.cutInputs,
                           .outputs = arguments.cutOutputs,
                           .match = arguments.match,
                           .fast = arguments.fast,
                           .functions = arguments.functions};
  for (StringRef shape : arguments.shapes)
    if (failed(addShape(shape, options, model)))
      return failure();
  if (failed(addBindings(arguments, options, model)))
    return failure();
  return ModelChain::open(arguments, options, context);
}

FailureOr<Model> loadModel(const ModelArguments &arguments,
                           MLIRContext &context) {
  FailureOr<ModelChain> chain = openModels(arguments, context);
  if (failed(chain))
    return failure();
  FailureOr<Model> first =
      chain->getFirst().file.load(chain->getFirst().options);
  if (failed(first))
    return failure();
  return chain->complete(std::move(*first));
}

FailureOr<Survey> surveyModel(const ModelArguments &arguments,
                              MLIRContext &context) {
  if (!arguments.laterModels.empty())
    return emitError(getPathLocation(arguments.path, context),
                     "nodes are listed for one model, not for a chain");
  FailureOr<ModelChain> chain = openModels(arguments, context);
  if (failed(chain))
    return failure();
  return chain->getFirst().file.survey(chain->getFirst().options);
}

/// Shows the diagnostics only if the model loads.
static FailureOr<Model> tryLoading(const ModelChain::Link &link,
                                   MLIRContext &context) {
  FailureOr<Model> model = failure();
  std::vector<Diagnostic> held =
      holdBack(&context, [&] { model = link.file.load(link.options); });
  if (succeeded(model))
    release(&context, std::move(held));
  return model;
}

FailureOr<ModelWithInputs> loadModelWithInputs(const ModelArguments &arguments,
                                               ArrayRef<std::string> inputFiles,
                                               MLIRContext &context,
                                               bool calls) {
  FailureOr<ModelChain> chain = openModels(arguments, context);
  if (failed(chain))
    return failure();
  ModelChain::Link &first = chain->getFirst();
  ImportOptions &options = first.options;
  Location location = getPathLocation(arguments.path, context);
  FailureOr<DeclaredInputs> declared = chain->listInputs();
  if (failed(declared))
    return failure();
  FailureOr<std::vector<Port>> ports = getPorts(declared->inputs, location);
  if (failed(ports))
    return failure();
  auto paths = assignFiles(inputFiles, getNames(*ports), "-i",
                           /*requireAll=*/true, location);
  if (failed(paths))
    return failure();

  decltype(options.shapes) fileShapes;
  // The small inputs that reach a branch or a loop are in `controls` as well as
  // in `inputs`. `dataInputs` has the rest.
  std::vector<TensorValue> inputs, dataInputs;
  std::map<std::string, DenseElementsAttr> controls;
  for (auto [port, path, input] : llvm::zip(*ports, *paths, declared->inputs)) {
    bool isFrame = chain->isFrame(port.name);
    if (auto pinned = options.shapes.find(port.name);
        pinned != options.shapes.end() && !isFrame)
      port.type = port.type.clone(pinned->second);
    if (StringRef format = chain->getFrameFormat(port.name); !format.empty())
      port.framing = {format.str()};
    FailureOr<TensorValue> value =
        readTensor(path, calls ? addCallAxis(port) : port, "input");
    if (failed(value))
      return failure();
    if (input.decidesShape && calls)
      return emitError(location)
             << "input '" << port.name
             << "' decides a shape, so with --calls it needs --constant";
    if (input.decidesShape) {
      options.constants[port.name] = toConstant(*value);
      continue;
    }
    if (!declared->mayStayOpen && !isFrame)
      fileShapes[port.name].assign(
          value->type.getShape().drop_front(calls ? 1 : 0));
    if (input.reachesControlFlow && !calls &&
        value->type.getNumElements() <= lw::GraphSizes::maxElements)
      controls[port.name] = toConstant(*value);
    else
      dataInputs.push_back(*value);
    inputs.push_back(std::move(*value));
  }

  FailureOr<Model> model = failure();
  // If `--shape` leaves a size open, first try without the files' shapes. They
  // would also fix that size wherever another input shares it.
  if (llvm::any_of(llvm::make_second_range(options.shapes),
                   ShapedType::isDynamicShape))
    model = tryLoading(first, context);
  options.shapes.merge(fileShapes);
  // Prefer to leave branches and loops to run time. If that fails, make
  // constants of the small inputs that reach them.
  if (failed(model) && !controls.empty() &&
      failed(model = tryLoading(first, context))) {
    options.constants.merge(controls);
    inputs = std::move(dataInputs);
  }
  if (failed(model))
    model = first.file.load(options);
  if (failed(model) || failed(model = chain->complete(std::move(*model))))
    return failure();
  // An importer may find an input's quantization only in the ops that read it.
  for (auto [value, port] : llvm::zip_equal(inputs, model->signature.inputs))
    value.type = port.type.clone(value.type.getShape());
  return ModelWithInputs{std::move(*model), std::move(inputs)};
}

FailureOr<CompileOptions> getCompileOptions(const CodeArguments &arguments,
                                            Location model) {
  auto target = diagnose(Target::get(arguments.target, arguments.cpu), model);
  if (failed(target))
    return failure();
  if (!arguments.variant.empty() &&
      failed(diagnose(target->getVariant(arguments.variant), model)))
    return failure();
  CompileOptions options = {.target = *target,
                            .fast = arguments.fast,
                            .fusion = arguments.fusion,
                            .call = arguments.call,
                            .halfPrecision = arguments.halfPrecision};
  for (const Target &variant : target->getVariants().empty()
                                   ? ArrayRef(*target)
                                   : target->getVariants())
    if (const CodegenOptions &machine = variant.getCodegenOptions();
        options.halfPrecision && !options.fast && machine.neon &&
        !machine.halfFloat)
      emitWarning(model)
          << "the CPU '" << machine.cpu
          << "' has no f16 arithmetic, so f16 is emulated and slow; "
          << "choose a core such as cortex-a55, or add --numerics fast";
  if (!arguments.name.empty())
    options.name = arguments.name;
  if (makeIdentifier(options.name) != options.name)
    return emitError(model)
           << "--name '" << options.name << "' is not a C identifier";
  return options;
}

} // namespace lanewise
