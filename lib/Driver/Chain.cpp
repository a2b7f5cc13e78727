//===- Chain.cpp - The models and frames of one command -------------------===//

#include "Chain.h"

#include "Seams.h"
#include "TensorArguments.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Support/Diagnostics.h"

using namespace mlir;

namespace lanewise {

static FailureOr<ModelFile> openFile(StringRef path,
                                     std::optional<StringRef> contents,
                                     MLIRContext &context) {
  // A copy is aligned, and ends in the NUL that MLIR's parser needs.
  return contents ? ModelFile::open(
                        llvm::MemoryBuffer::getMemBufferCopy(*contents, path),
                        context)
                  : ModelFile::open(path, context);
}

/// The inputs that are neither constants nor state.
static FailureOr<DeclaredInputs> listFedInputs(const ModelChain::Link &link) {
  FailureOr<DeclaredInputs> declared = link.file.listInputs(link.options);
  if (succeeded(declared))
    llvm::erase_if(declared->inputs, [&](const ModelInput &input) {
      return link.options.constants.contains(input.name) ||
             llvm::is_contained(llvm::make_first_range(link.options.states),
                                input.name);
    });
  return declared;
}

FailureOr<ModelChain> ModelChain::open(const ModelArguments &arguments,
                                       const ImportOptions &options,
                                       MLIRContext &context) {
  ModelChain chain(getPathLocation(arguments.path, context));
  auto add = [&](StringRef path, std::optional<StringRef> contents) {
    FailureOr<ModelFile> file = openFile(path, contents, context);
    if (succeeded(file))
      chain.links.push_back({path.str(), std::move(*file), {}});
    return succeeded(file);
  };
  if (!add(arguments.path, arguments.contents) ||
      !llvm::all_of(arguments.laterModels,
                    [&](const ModelArguments::Later &later) {
                      return add(later.path, later.contents);
                    }) ||
      failed(chain.dealOutFlags(arguments, options)))
    return failure();
  for (StringRef image : arguments.images)
    if (failed(chain.addImage(image)))
      return failure();
  return chain;
}

/// Gives each model its share of the flags. A flag that names an input goes to
/// the first model that has an input of that name.
LogicalResult ModelChain::dealOutFlags(const ModelArguments &arguments,
                                       const ImportOptions &options) {
  for (Link &link : links)
    link.options = {.match = options.match,
                    .fast = options.fast,
                    .customOps = options.customOps,
                    .functions = options.functions};
  links.front().options.entry = options.entry;
  links.front().options.inputs = options.inputs;
  links.back().options.outputs = options.outputs;

  llvm::StringMap<Link *> owners;
  if (links.size() > 1) {
    for (Link &link : links) {
      // An input may have no rank until `--shape` gives it one.
      ImportOptions ranked = link.options;
      ranked.shapes = options.shapes;
      FailureOr<DeclaredInputs> declared = link.file.listInputs(ranked);
      if (failed(declared))
        return failure();
      for (const ModelInput &input : declared->inputs)
        owners.try_emplace(input.name, &link);
    }
  }
  auto getOwner = [&](StringRef input) -> Link & {
    Link *owner = owners.lookup(input);
    return owner ? *owner : links.front();
  };
  for (const auto &shape : options.shapes)
    getOwner(shape.first).options.shapes.insert(shape);
  for (const auto &bounds : options.bounds)
    getOwner(bounds.first).options.bounds.insert(bounds);
  for (const auto &state : options.states)
    getOwner(state.first).options.states.push_back(state);
  for (Link &link : links) {
    auto constants =
        llvm::filter_to_vector(arguments.constants, [&](StringRef constant) {
          return &getOwner(constant.split('=').first) == &link;
        });
    if (!constants.empty() &&
        failed(
            addConstants(link.file, constants, link.options,
                         getPathLocation(link.path, *location.getContext()))))
      return failure();
  }
  return success();
}

LogicalResult ModelChain::addImage(StringRef argument) {
  FailureOr<ImageOptions> image = ImageOptions::parse(argument, location);
  if (failed(image))
    return failure();
  if (llvm::is_contained(
          llvm::map_range(images, std::mem_fn(&ImageOptions::input)),
          image->input))
    return emitError(location)
           << "--image names " << quoteName(image->input) << " twice";
  FailureOr<DeclaredInputs> declared = listFedInputs(getFirst());
  if (failed(declared))
    return failure();
  auto names =
      llvm::map_to_vector(declared->inputs, std::mem_fn(&ModelInput::name));
  size_t index = llvm::find(names, image->input) - names.begin();
  if (index == names.size())
    return emitError(location)
           << "--image names " << quoteName(image->input)
           << ", but the inputs are: " << llvm::join(names, ", ");
  for (const ModelInput &plane : image->listInputs(*location.getContext()))
    if (plane.name != image->input && llvm::is_contained(names, plane.name))
      return emitError(location)
             << "--image needs the name " << quoteName(plane.name)
             << ", which another input has";

  // A frame makes one picture, so an open batch is 1.
  const ModelInput &input = declared->inputs[index];
  if (SmallVector<int64_t> shape(input.type.getShape());
      shape.size() == 4 && input.type.getNumDynamicDims() == 1 &&
      input.type.isDynamicDim(0)) {
    shape.front() = 1;
    getFirst().options.shapes.try_emplace(input.name, shape);
  }
  // An input of plain integers takes the levels 0 to 255 as they are, whatever
  // normalization the metadata asks for.
  if (!lw::isPlainInteger(input.type.getElementType())) {
    auto &[means, deviations] = image->normalization;
    if (means.empty())
      means = input.normalization.means;
    if (deviations.empty())
      deviations = input.normalization.deviations;
  }
  images.push_back(std::move(*image));
  return success();
}

FailureOr<DeclaredInputs> ModelChain::listInputs() const {
  FailureOr<DeclaredInputs> declared = listFedInputs(links.front());
  if (failed(declared))
    return failure();
  std::vector<ModelInput> &inputs = declared->inputs;
  for (const ImageOptions &image : images) {
    std::vector<ModelInput> planes = image.listInputs(*location.getContext());
    auto place = inputs.erase(llvm::find_if(inputs, [&](const ModelInput &own) {
      return own.name == image.input;
    }));
    inputs.insert(place, planes.begin(), planes.end());
  }
  return declared;
}

bool ModelChain::isFrame(StringRef input) const {
  return llvm::any_of(images, [&](const ImageOptions &image) {
    return llvm::any_of(
        image.listInputs(*location.getContext()),
        [&](const ModelInput &plane) { return plane.name == input; });
  });
}

StringRef ModelChain::getFrameFormat(StringRef input) const {
  for (const ImageOptions &image : images)
    if (image.input == input)
      return image.framing.format;
  return {};
}

/// Loads `link` for the shapes that the model before it gives.
static FailureOr<Model> loadAfter(ArrayRef<Port> given, StringRef giver,
                                  const ModelChain::Link &link,
                                  MLIRContext &context) {
  Location location = getPathLocation(link.path, context);
  FailureOr<DeclaredInputs> declared = listFedInputs(link);
  if (failed(declared))
    return failure();
  FailureOr<std::vector<Port>> taken = getPorts(declared->inputs, location);
  if (failed(taken) ||
      failed(checkSeam(given, giver, *taken, link.path, location)))
    return failure();
  ImportOptions options = link.options;
  for (auto [output, input] : llvm::zip(given, *taken))
    if (!input.type.hasStaticShape())
      options.shapes.try_emplace(input.name, output.type.getShape());
  // Check the seam again, since an importer may learn an input's scale or size
  // only from the ops that read it.
  FailureOr<Model> model = link.file.load(options);
  if (failed(model) || failed(checkSeam(given, giver, model->signature.inputs,
                                        link.path, location)))
    return failure();
  return model;
}

FailureOr<Model> ModelChain::complete(Model first) const {
  for (const ImageOptions &image : images) {
    std::vector<std::string> names = getNames(first.signature.inputs);
    size_t index = llvm::find(names, image.input) - names.begin();
    Model frame{
        buildImageModel(image, first.signature.inputs[index].type, location),
        {},
        location};
    if (!frame.module || failed(frame.check()) ||
        failed(joinModels(std::move(frame), first, index)))
      return failure();
  }
  // An output whose length depends on the data reaches the next model as an
  // open size, so the later outputs have no bound. Find one by also loading
  // each later model at the largest shapes. `bounds` holds the outputs of that
  // load.
  std::vector<Port> bounds;
  MLIRContext &context = *location.getContext();
  for (auto [before, link] : llvm::zip(links, llvm::drop_begin(links))) {
    if (const Signature &own = first.signature;
        bounds.empty() && own.countOwnOutputs() < own.outputs.size())
      bounds = getOwnOutputs(own);
    FailureOr<Model> next =
        loadAfter(getGivenPorts(first.signature), before.path, link, context);
    if (failed(next) || failed(joinModels(std::move(first), *next, 0)))
      return failure();
    first = std::move(*next);
    if (bounds.empty())
      continue;
    FailureOr<Model> largest = loadAfter(bounds, before.path, link, context);
    if (failed(largest))
      return failure();
    bounds = getOwnOutputs(largest->signature);
  }
  if (!bounds.empty()) {
    FailureOr<Model> counter = buildCounter(first, bounds);
    if (failed(counter) || failed(joinModels(std::move(first), *counter, 0)))
      return failure();
    first = std::move(*counter);
  }
  first.file = location;
  return first;
}

} // namespace lanewise
