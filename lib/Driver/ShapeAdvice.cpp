//===- ShapeAdvice.cpp - Finds sizes that a refused model takes -----------===//

#include "ShapeAdvice.h"

#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Support/Diagnostics.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise {

using Shapes = decltype(ImportOptions::shapes);

/// Sides of images, lengths of sequences and a second of sound, likeliest
/// first.
static constexpr int64_t usualSizes[] = {
    224, 256, 320, 640, 128, 64, 512, 192, 96, 32, 16000, 16, 8, 4, 3, 2, 1};

/// Each trial reads the file again, so a large one gets fewer.
static constexpr size_t maxBytesRead = size_t(1) << 28, fewestTrials = 2;

/// Whether the errors list an op that is unsupported whatever the shapes are.
static bool hasUnsupportedOp(MutableArrayRef<Diagnostic> errors) {
  return llvm::any_of(errors, [](Diagnostic &error) {
    return UnsupportedOps::getFirstUnfit(error) == StringRef();
  });
}

/// Gives a batch the size `batch`, and other open axes `size`. An image whose
/// axes are all open gets 3 channels on `channelAxis`.
static Shapes fillIn(ArrayRef<ModelInput> inputs, int64_t batch, int64_t size,
                     size_t channelAxis) {
  Shapes shapes;
  for (const ModelInput &input : inputs) {
    SmallVector<int64_t> shape(input.type.getShape());
    if (shape.size() == 4 &&
        llvm::all_of(llvm::drop_begin(shape), ShapedType::isDynamic))
      shape[channelAxis] = 3;
    if (ShapedType::isDynamic(shape.front()))
      shape.front() = batch;
    // A recurrent layer's state has its batch after its directions or layers.
    else if (shape.size() == 3 && shape[0] > 1 &&
             ShapedType::isDynamic(shape[1]) && ShapedType::isStatic(shape[2]))
      shape[1] = batch;
    llvm::replace(shape, ShapedType::kDynamic, size);
    shapes[input.name] = shape;
  }
  return shapes;
}

static std::vector<Shapes> listTrials(ArrayRef<ModelInput> inputs,
                                      const Shapes &pinned) {
  // Sizes that the user gave to other inputs are the likeliest to fit.
  llvm::SetVector<int64_t> sizes;
  int64_t batch = 1;
  for (ArrayRef<int64_t> shape : llvm::make_second_range(pinned)) {
    if (shape.empty())
      continue;
    batch = shape.front();
    sizes.insert_range(shape.drop_front());
  }
  sizes.insert_range(usualSizes);
  std::vector<Shapes> trials;
  // The first axis may be no batch, so the second round varies it too.
  for (bool hasBatch : {true, false})
    for (int64_t size : sizes)
      for (size_t channelAxis : {1, 3})
        if (Shapes trial =
                fillIn(inputs, hasBatch ? batch : size, size, channelAxis);
            !llvm::is_contained(trials, trial))
          trials.push_back(trial);
  return trials;
}

static std::optional<Shapes> readInputShapes(ModuleOp module) {
  FailureOr<Signature> signature =
      Signature::read(module.lookupSymbol<func::FuncOp>("main"));
  if (failed(signature))
    return std::nullopt;
  Shapes shapes;
  for (const Port &port : signature->inputs)
    shapes[port.name].assign(port.type.getShape());
  return shapes;
}

/// Shapes for `inputs` with which the model imports, given the other options.
static std::optional<Shapes> findShapes(const ModelReader &reader,
                                        ArrayRef<ModelInput> inputs,
                                        ImportOptions options) {
  for (const ModelInput &input : inputs)
    options.shapes.erase(input.name);
  std::vector<Shapes> trials = listTrials(inputs, options.shapes);
  if (reader.storesShapes)
    trials.insert(trials.begin(), Shapes());
  size_t count = std::max(fewestTrials, maxBytesRead / reader.fileBytes);
  for (const Shapes &trial : ArrayRef(trials).take_front(count)) {
    ImportOptions pinned = options;
    pinned.shapes.insert(trial.begin(), trial.end());
    std::optional<Shapes> taken;
    std::vector<Diagnostic> errors = holdBack(reader.file.getContext(), [&] {
      if (OwningOpRef<ModuleOp> module = reader.import(pinned))
        taken = readInputShapes(*module);
    });
    if (taken)
      return taken;
    if (hasUnsupportedOp(errors))
      break;
  }
  return std::nullopt;
}

static std::string formatFlags(ArrayRef<ModelInput> inputs,
                               const std::optional<Shapes> &shapes) {
  auto format = [&](const ModelInput &input) {
    return formatShapeFlag(input.name, shapes ? shapes->at(input.name)
                                              : input.type.getShape());
  };
  return llvm::join(llvm::map_to_vector(inputs, format), " ");
}

static void askForShapes(ArrayRef<ModelInput> inputs,
                         const std::optional<Shapes> &found, Location file) {
  InFlightDiagnostic error = emitError(file);
  const ModelInput &first = inputs.front();
  error << "input " << quoteName(first.name) << " " << kHasOpenDimensions
        << " (" << formatFlagShape(first.type.getShape()) << ")";
  if (inputs.size() > 1)
    error << ", and is not the only one";
  error << "; pin them with " << formatFlags(inputs, found)
        << (found ? " or other sizes that the model takes"
                  : ", with a size for each N");
}

static void blameShapes(Diagnostic &first, ArrayRef<ModelInput> inputs,
                        const Shapes &found) {
  std::optional<StringRef> unfit = UnsupportedOps::getFirstUnfit(first);
  emitError(first.getLocation())
      << "the inputs' shapes do not fit the model: "
      << (unfit ? unfit->str() : first.str()) << "\nit does take "
      << formatFlags(inputs, found);
}

/// Replaces the errors that are due to the inputs' shapes by one that says
/// which `--shape` flags would work.
static void advise(const ModelReader &reader, const ImportOptions &options,
                   std::vector<Diagnostic> &errors) {
  FailureOr<DeclaredInputs> declared;
  holdBack(reader.file.getContext(), [&] { declared = reader.listInputs(); });
  if (failed(declared) || declared->mayStayOpen)
    return;
  std::vector<ModelInput> open, unpinned;
  bool mayImport = !hasUnsupportedOp(errors);
  for (const ModelInput &input : declared->inputs) {
    if (options.constants.contains(input.name))
      continue;
    mayImport &= !input.decidesShape;
    auto pinned = options.shapes.find(input.name);
    if (pinned != options.shapes.end() &&
        failed(verifyCompatibleShape(pinned->second, input.type.getShape())))
      return; // That error says what to do.
    if (input.type.hasStaticShape())
      continue;
    open.push_back(input);
    if (!reader.storesShapes && pinned == options.shapes.end())
      unpinned.push_back(input);
  }
  if (open.empty())
    return;
  std::optional<Shapes> found;
  if (mayImport)
    found = findShapes(reader, unpinned.empty() ? open : unpinned, options);

  auto isAboutOpenSizes = [](const Diagnostic &error) {
    return StringRef(error.str()).contains(kHasOpenDimensions);
  };
  if (!unpinned.empty() && llvm::any_of(errors, isAboutOpenSizes)) {
    askForShapes(unpinned, found, reader.file);
    llvm::erase_if(errors, isAboutOpenSizes);
  } else if (unpinned.empty() && found) {
    blameShapes(errors.front(), open, *found);
    errors.clear();
  }
}

OwningOpRef<ModuleOp> importWithShapeAdvice(const ModelReader &reader,
                                            const ImportOptions &options) {
  MLIRContext *context = reader.file.getContext();
  OwningOpRef<ModuleOp> module;
  std::vector<Diagnostic> diagnostics =
      holdBack(context, [&] { module = reader.import(options); });
  // Give no advice if `--shape` has a `?`: the user wants that size open.
  if (!module && !diagnostics.empty() &&
      llvm::none_of(llvm::make_second_range(options.shapes),
                    ShapedType::isDynamicShape))
    advise(reader, options, diagnostics);
  release(context, std::move(diagnostics));
  return module;
}

} // namespace lanewise
