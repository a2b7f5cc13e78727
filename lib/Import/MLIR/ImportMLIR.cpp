//===- ImportMLIR.cpp - Makes a model of any MLIR file --------------------===//

#include "lanewise/Import/ImportMLIR.h"

#include "lanewise/Conversion/LinalgToLW.h"
#include "lanewise/Conversion/TosaToLW.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/GraphSizes.h"
#include "lanewise/Import/MLIRLimits.h"
#include "lanewise/Import/ReadTosa.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Target/Signature.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace lanewise {

/// A type with a NaN scale does not equal itself, which the parser reports as a
/// mismatch of two types that look alike. This names the cause instead.
static LogicalResult explainBadScale(Diagnostic &diagnostic) {
  for (const DiagnosticArgument &argument : diagnostic.getArguments()) {
    if (argument.getKind() != DiagnosticArgument::DiagnosticArgumentKind::Type)
      continue;
    Type element = getElementTypeOrSelf(argument.getAsType());
    SmallVector<double> scales;
    if (auto type = dyn_cast<quant::UniformQuantizedType>(element))
      scales.push_back(type.getScale());
    if (auto type = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
      llvm::append_range(scales, type.getScales());
    if (llvm::any_of(scales, [](double scale) { return std::isnan(scale); })) {
      emitError(
          diagnostic.getLocation(),
          "a type has scale nan, but a scale must be positive and finite");
      return success();
    }
  }
  return failure();
}

/// The text from the start of the line that `place` names.
static StringRef findLine(FileLineColLoc place, llvm::SourceMgr &sources) {
  const llvm::MemoryBuffer &text = *sources.getMemoryBuffer(1);
  if (!place || place.getFilename() != text.getBufferIdentifier())
    return {};
  // Given the column, LLVM would stop at a lone CR, which ends no line.
  const char *line =
      sources.FindLocForLineAndColumn(1, place.getLine(), 1).getPointer();
  return line ? text.getBuffer().substr(line - text.getBufferStart()) : "";
}

/// The syntax of upstream's ops changes between releases, and their generic
/// form does not.
static void suggestGenericForm(Diagnostic &error, llvm::SourceMgr &sources) {
  StringRef line =
      findLine(dyn_cast<FileLineColLoc>(error.getLocation()), sources)
          .take_until([](char c) { return c == '\n'; });
  llvm::Regex upstreamOp("(^|=)[ \t]*(affine|arith|cf|linalg|math|quant|scf|"
                         "tensor|tosa)\\.[a-z]");
  std::string message = error.str();
  bool isAboutValues = StringRef(message).starts_with("use of ") ||
                       StringRef(message).starts_with("redefinition of ");
  if (!isAboutValues && upstreamOp.match(line))
    error.attachNote()
        << "Lanewise reads the text of MLIR " << LLVM_VERSION_MAJOR
        << "; if a later MLIR wrote this file, print it in generic form with "
           "that version's tool: mlir-opt --mlir-print-op-generic";
}

static OwningOpRef<ModuleOp> parseModule(llvm::SourceMgr &sources,
                                         MLIRContext &context) {
  ScopedDiagnosticHandler handler(&context, explainBadScale);
  OwningOpRef<ModuleOp> module;
  {
    ScopedDiagnosticHandler adviser(&context, [&](Diagnostic &diagnostic) {
      suggestGenericForm(diagnostic, sources);
      return failure();
    });
    module = parseSourceFile<ModuleOp>(
        sources, ParserConfig(&context, /*verifyAfterParse=*/false));
  }
  if (!module || failed(checkNesting(*module)) || failed(verify(*module)))
    return {};
  return module;
}

/// Leaves `@main` as the only public function, and returns it.
static func::FuncOp selectEntry(ModuleOp module, StringRef wanted,
                                Location file) {
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  auto candidates = llvm::filter_to_vector(functions, [](func::FuncOp f) {
    return f.isPublic() && !f.isExternal();
  });
  auto entry =
      module.lookupSymbol<func::FuncOp>(wanted.empty() ? "main" : wanted);
  if (!entry && wanted.empty() && candidates.size() == 1)
    entry = candidates.front();
  if (!entry || entry.isExternal()) {
    InFlightDiagnostic error = emitError(file);
    error << "there is no function @" << (wanted.empty() ? "main" : wanted);
    if (!candidates.empty()) {
      error << "; choose one with --entry: ";
      llvm::interleaveComma(candidates, error,
                            [&](func::FuncOp f) { error << f.getName(); });
    }
    return {};
  }

  for (func::FuncOp function : functions)
    function.setPrivate();
  entry.setPublic();
  SymbolTable symbols(module);
  if (Operation *other = symbols.lookup("main"); other && other != entry)
    (void)symbols.renameToUnique(other, {});
  (void)symbols.rename(entry, "main");
  return entry;
}

/// Names each nameless argument as the text does: `%image` becomes "image".
static void nameArguments(func::FuncOp entry, llvm::SourceMgr &sources) {
  for (BlockArgument argument : entry.getArguments()) {
    auto place = dyn_cast<FileLineColLoc>(argument.getLoc());
    if (!place ||
        entry.getArgAttr(argument.getArgNumber(), Signature::nameAttr))
      continue;
    StringRef rest = findLine(place, sources).substr(place.getColumn() - 1);
    if (!rest.consume_front("%"))
      continue;
    StringRef name =
        rest.take_until([](char c) { return c == ':' || llvm::isSpace(c); });
    if (!llvm::all_of(name, llvm::isDigit))
      entry.setArgAttr(argument.getArgNumber(), Signature::nameAttr,
                       StringAttr::get(entry.getContext(), name));
  }
}

static LogicalResult inlineCalls(ModuleOp module, func::FuncOp entry) {
  PassManager passes(module.getContext());
  // Only what the entry reaches has been counted.
  passes.addPass(createSymbolDCEPass());
  // The graph stays as written, since the reference interpreter reads it.
  passes.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  passes.addPass(createSymbolDCEPass());
  if (failed(checkOpCount(entry)) ||
      (!llvm::hasSingleElement(*module.getBody()) &&
       failed(passes.run(module))))
    return failure();
  WalkResult calls = entry.walk([](CallOpInterface call) -> WalkResult {
    return call.emitError("this call cannot be inlined");
  });
  if (calls.wasInterrupted())
    return failure();
  if (!entry.getBody().hasOneBlock())
    return entry.emitError("control flow is not supported");
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (&op != entry)
      return op.emitError() << "'" << op.getName()
                            << "' is not supported beside the entry function";
  return success();
}

/// Gives a value a static type. Ops that cannot infer theirs see the old one.
static void refine(Value value, RankedTensorType type) {
  Type old = value.getType();
  value.setType(type);
  auto keepsOld = [](OpOperand &use) {
    return !isa<lw::GraphOp, func::ReturnOp, tosa::TosaOp>(use.getOwner());
  };
  if (old == type || llvm::none_of(value.getUses(), keepsOld))
    return;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto cast = tensor::CastOp::create(builder, value.getLoc(), old, value);
  value.replaceUsesWithIf(cast, [&](OpOperand &use) {
    return use.getOwner() != cast && keepsOld(use);
  });
}

static bool holdsTosa(func::FuncOp entry) {
  return !entry.getOps<tosa::TosaOp>().empty();
}

static void updateType(func::FuncOp entry) {
  Block &body = entry.front();
  entry.setType(FunctionType::get(entry.getContext(), body.getArgumentTypes(),
                                  body.getTerminator()->getOperandTypes()));
}

/// Fills in the sizes that `op` states as open, now that its input has them.
static void pinStatedSizes(Operation *op) {
  if (!isa<lw::BroadcastOp, lw::ReshapeOp, lw::ResizeOp, lw::SliceOp>(op))
    return;
  auto input = cast<RankedTensorType>(op->getOperand(0).getType());
  auto result = cast<RankedTensorType>(op->getResult(0).getType());
  lw::Shape shape(result.getShape());
  if (auto slice = dyn_cast<lw::SliceOp>(op)) {
    shape.assign(slice.getSizes());
    for (auto [size, extent] : llvm::zip(shape, input.getShape()))
      if (size == -1 && ShapedType::isStatic(extent))
        size = extent;
    slice.setSizes(shape);
    return;
  }
  if (!isa<lw::ReshapeOp>(op)) {
    for (auto [size, extent] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(input.getShape())))
      if (ShapedType::isDynamic(size))
        size = extent;
  } else if (input.hasStaticShape() && !result.hasStaticShape()) {
    int64_t &open = *llvm::find(shape, ShapedType::kDynamic);
    open = 1;
    open = input.getNumElements() / ShapedType::getNumElements(shape);
  }
  refine(op->getResult(0), result.clone(shape));
}

/// Carries the arguments' shapes through the graph.
static LogicalResult propagateShapes(ModuleOp module, func::FuncOp entry) {
  for (auto op : entry.getOps<lw::GraphOp>()) {
    pinStatedSizes(op);
    auto shapes = op.inferShapes();
    if (failed(shapes))
      return failure();
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
      if (auto type = cast<RankedTensorType>(result.getType());
          !type.hasStaticShape())
        refine(result, type.clone(shape));
  }
  updateType(entry);
  if (failed(verify(module)))
    return failure();

  // Upstream's ops absorb casts, and push them toward the results.
  PassManager passes(module.getContext());
  if (holdsTosa(entry))
    passes.addNestedPass<func::FuncOp>(tosa::createTosaInferShapesPass());
  if (!entry.getOps<tensor::CastOp>().empty())
    passes.addPass(createCanonicalizerPass());
  if (failed(passes.run(module)))
    return failure();
  for (OpOperand &result : entry.front().getTerminator()->getOpOperands()) {
    auto cast = result.get().getDefiningOp<tensor::CastOp>();
    if (!tensor::canFoldIntoConsumerOp(cast))
      continue;
    result.set(cast.getSource());
    if (cast.use_empty())
      cast.erase();
  }
  updateType(entry);
  return success();
}

/// Whether the graph has sizes that no shape of an operand gives.
static bool statesOwnSizes(func::FuncOp entry) {
  return llvm::any_of(entry.getOps(), [](Operation &op) {
    return op.hasTrait<lw::Sized>() || isa<lw::IfOp, lw::LoopOp>(op);
  });
}

/// Gives `tensor` a type that differs from its own only in what is open.
static Value retype(OpBuilder &builder, Value tensor, RankedTensorType type) {
  if (tensor.getType() == type)
    return tensor;
  SmallVector<Value> sizes;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      sizes.push_back(
          builder.createOrFold<tensor::DimOp>(tensor.getLoc(), tensor, axis));
  return lw::DynamicReshapeOp::create(builder, tensor.getLoc(), type, tensor,
                                      sizes);
}

/// Gives an argument a tighter type, and leaves its users the old one.
static void pinBehindReshape(BlockArgument argument, RankedTensorType type) {
  RankedTensorType old = lw::getTensorType(argument);
  auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
  argument.setType(type);
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  Value loose = retype(builder, argument, old);
  for (OpOperand *use : uses)
    use->set(loose);
}

static LogicalResult pinShapes(ModuleOp module, func::FuncOp entry,
                               const ImportOptions &options, Location file) {
  FailureOr<Signature> signature = Signature::read(entry);
  if (failed(signature))
    return failure();
  std::vector<std::string> names = getNames(signature->inputs);
  module.getContext()->loadDialect<lw::LWDialect>();
  bool keepsTypes = statesOwnSizes(entry);
  for (const std::string &name : llvm::make_first_range(options.shapes)) {
    size_t index = llvm::find(names, name) - names.begin();
    if (index == names.size())
      return emitError(file)
             << "--shape names '" << name
             << "', but the inputs are: " << llvm::join(names, ", ");
    auto type =
        pinInputType(name, signature->inputs[index].type, options, file);
    if (failed(type) || failed(lw::verifyTensorType(*type, [&] {
          return emitError(file) << "input '" << name << "': ";
        })))
      return failure();
    if (keepsTypes)
      pinBehindReshape(entry.getArgument(index), *type);
    else
      refine(entry.getArgument(index), *type);
  }
  updateType(entry);
  if (!keepsTypes && failed(propagateShapes(module, entry)))
    return failure();
  lw::GraphSizes sizes(entry.front());
  for (const auto &[name, bounds] : options.bounds)
    sizes.addInput(entry.getArgument(llvm::find(names, name) - names.begin()),
                   name, bounds);
  sizes.finish();
  return success();
}

static bool mayBeEqual(TypeRange declared, TypeRange given) {
  return llvm::equal(declared, given, [](Type a, Type b) {
    return isa<RankedTensorType>(a) && isa<RankedTensorType>(b) &&
           getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
           succeeded(verifyCompatibleShape(a, b));
  });
}

/// Gives the functions that `module` only declares their bodies.
static LogicalResult defineFunctions(ModuleOp module,
                                     const ImportOptions &options) {
  for (const auto &[name, text] : options.functions) {
    auto declared = module.lookupSymbol<func::FuncOp>(name);
    if (!declared || !declared.isExternal())
      continue;
    module.getContext()->loadDialect<lw::LWDialect>();
    OwningOpRef<ModuleOp> other =
        importMLIR({text, name}, *module.getContext(), {});
    if (!other)
      return failure();
    auto body = other->lookupSymbol<func::FuncOp>("main");
    if (!mayBeEqual(declared.getArgumentTypes(), body.getArgumentTypes()) ||
        !mayBeEqual(declared.getResultTypes(), body.getResultTypes()))
      return emitError(declared.getLoc())
             << "@" << name << " is declared as " << declared.getFunctionType()
             << ", but its model is " << body.getFunctionType();
    declared.getBody().takeBody(body.getBody());
    for (auto [argument, type] :
         llvm::zip(declared.getArguments(), declared.getArgumentTypes()))
      pinBehindReshape(argument, cast<RankedTensorType>(type));
    Operation *exit = declared.getBody().back().getTerminator();
    OpBuilder builder(exit);
    for (auto [result, type] :
         llvm::zip(exit->getOpOperands(), declared.getResultTypes()))
      result.set(retype(builder, result.get(), cast<RankedTensorType>(type)));
  }
  return success();
}

/// Gives a module that holds nothing but `@main`.
static OwningOpRef<ModuleOp> parseEntry(llvm::MemoryBufferRef file,
                                        MLIRContext &context,
                                        const ImportOptions &options) {
  Location location = getFileLocation(file, context);
  if (!options.inputs.empty() || !options.outputs.empty() ||
      !options.constants.empty()) {
    emitError(location, "--inputs, --outputs and --constant are for .tflite "
                        "and .onnx models only");
    return {};
  }

  if (isTosaFile(file)) {
    OwningOpRef<ModuleOp> module = readTosaFile(file, context, options.entry);
    if (!module || !selectEntry(*module, options.entry, location))
      return {};
    return module;
  }

  FailureOr<llvm::MemoryBufferRef> contents =
      screenMLIR(file, context, OpLimit::Enforced);
  if (failed(contents))
    return {};
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*contents),
                             SMLoc());
  OwningOpRef<ModuleOp> module = parseModule(sources, context);
  if (!module)
    return {};

  func::FuncOp entry = selectEntry(*module, options.entry, location);
  if (!entry || failed(defineFunctions(*module, options)) ||
      failed(inlineCalls(*module, entry)))
    return {};
  nameArguments(entry, sources);
  return module;
}

FailureOr<DeclaredInputs> listMLIRInputs(llvm::MemoryBufferRef file,
                                         MLIRContext &context,
                                         const ImportOptions &options) {
  OwningOpRef<ModuleOp> module = parseEntry(file, context, options);
  if (!module)
    return failure();
  auto entry = cast<func::FuncOp>(module->getBody()->front());
  FailureOr<Signature> signature = Signature::read(entry);
  if (failed(signature))
    return failure();
  DeclaredInputs declared = {.mayStayOpen = !holdsTosa(entry)};
  for (const Port &port : signature->inputs)
    declared.inputs.push_back({port.name, port.type});
  return declared;
}

OwningOpRef<ModuleOp> importMLIR(llvm::MemoryBufferRef file,
                                 MLIRContext &context,
                                 const ImportOptions &options) {
  OwningOpRef<ModuleOp> module = parseEntry(file, context, options);
  if (!module)
    return {};
  auto entry = cast<func::FuncOp>(module->getBody()->front());
  if (!options.shapes.empty() &&
      failed(
          pinShapes(*module, entry, options, getFileLocation(file, context))))
    return {};
  PassManager passes(&context);
  passes.addPass(createConvertTosaToLWPass());
  passes.addNestedPass<func::FuncOp>(createRaiseLinalgPass());
  if (failed(passes.run(*module)))
    return {};
  return module;
}

} // namespace lanewise
