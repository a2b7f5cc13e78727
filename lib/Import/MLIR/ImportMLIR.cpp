//===- ImportMLIR.cpp - Makes a model of any MLIR file --------------------===//

#include "lanewise/Import/ImportMLIR.h"

#include "PinShapes.h"
#include "lanewise/Conversion/LinalgToLW.h"
#include "lanewise/Conversion/TosaToLW.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Import/MLIRLimits.h"
#include "lanewise/Import/ReadTosa.h"
#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Target/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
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
