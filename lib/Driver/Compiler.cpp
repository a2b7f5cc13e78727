//===- Compiler.cpp - From a model to an object ---------------------------===//

#include "lanewise/Driver/Compiler.h"

#include "StridedPorts.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Driver/SourceIndex.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Target/Descriptor.h"
#include "lanewise/Target/EntryPoints.h"
#include "lanewise/Target/Variants.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

namespace lanewise {

namespace {

struct StepReporter : PassInstrumentation {
  explicit StepReporter(const CompileOptions &options) : options(options) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (options.onStep && !pass->getArgument().empty())
      options.onStep(pass->getArgument());
  }

  void runAfterPass(Pass *, Operation *op) override {
    auto function = dyn_cast<func::FuncOp>(op);
    if (options.onChange && (!function || function.isPublic()))
      options.onChange(cast<ModuleOp>(function ? op->getParentOp() : op));
  }

  const CompileOptions &options;
};

} // namespace

struct Compilation::Translation {
  std::unique_ptr<llvm::Module> code;
  ModelInterface interface;
  /// For each variant, the bytes of constants that it adds.
  std::vector<uint64_t> addedConstants;
};

Compilation::Compilation(const Model &model, const CompileOptions &options)
    : model(model), options(options), module(model.module.get().clone()) {}

/// Names each kernel like `model_3_conv_add`, so that a debugger or a profiler
/// tells it from those of other models and ops.
static void nameKernels(const SourceIndex &index, StringRef model,
                        ModuleOp kernels) {
  constexpr size_t maxOps = 4;
  DenseMap<StringAttr, StringAttr> names;
  for (auto kernel : kernels.getOps<func::FuncOp>()) {
    if (kernel.isPublic() || kernel.isExternal())
      continue;
    llvm::SetVector<StringRef> ops;
    std::vector<SourceOp> sources = index.lookup(kernel.getLoc());
    for (const SourceOp &source : sources)
      ops.insert_range(source.ops);
    StringAttr old = kernel.getNameAttr();
    kernel.setName(
        (model + "_" + Twine(names.size()) + "_" +
         (ops.empty() ? "copy"
                      : llvm::join(ops.getArrayRef().take_front(maxOps), "_")))
            .str());
    names[old] = kernel.getNameAttr();
  }
  kernels.walk([&](func::CallOp call) {
    if (StringAttr name = names.lookup(call.getCalleeAttr().getAttr()))
      call.setCallee(name);
  });
}

/// Names each kernel call after the ops that it was made from.
static void nameEvents(const SourceIndex &index, ModuleOp kernels) {
  kernels.walk([&](func::CallOp call) {
    auto names = llvm::map_to_vector(
        index.lookup(call.getLoc()), [](const SourceOp &op) {
          return llvm::join(op.ops, "+") + " (" + makePrintable(op.name) + ")";
        });
    std::string name = names.empty() ? "copy" : llvm::join(names, ", ");
    call->setAttr(eventAttrName, StringAttr::get(call.getContext(), name));
  });
}

/// Drops all but `lw` attributes from the module, the entry and its ports.
/// Later stages would act on the others: `llvm` attributes add symbols and
/// code, and `lwk` attributes are trusted as proven facts.
static void keepOnlyGraphAttributes(ModuleOp module, func::FuncOp entry) {
  auto filter = [](ArrayRef<NamedAttribute> attributes) {
    return llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
      return attribute.getName().strref().starts_with("lw.");
    });
  };
  for (Operation *op : {module.getOperation(), entry.getOperation()})
    op->setDiscardableAttrs(
        filter(op->getDiscardableAttrDictionary().getValue()));
  // Replace the attributes of all ports at once. Setting them one by one would
  // copy the whole list each time.
  auto filterPorts = [&](ArrayAttr ports) {
    return ArrayAttr::get(
        module.getContext(),
        llvm::map_to_vector(ports, [&](Attribute port) -> Attribute {
          return DictionaryAttr::get(
              module.getContext(),
              filter(cast<DictionaryAttr>(port).getValue()));
        }));
  };
  if (ArrayAttr ports = entry.getArgAttrsAttr())
    entry.setArgAttrsAttr(filterPorts(ports));
  if (ArrayAttr ports = entry.getResAttrsAttr())
    entry.setResAttrsAttr(filterPorts(ports));
}

LogicalResult Compilation::lowerTo(Stage stage) {
  if (reached < Stage::Kernels && Stage::Kernels <= stage) {
    if (failed(runPasses(Stage::Linalg)))
      return failure();
    auto entry = module->lookupSymbol<func::FuncOp>("main");
    keepOnlyGraphAttributes(*module, entry);
    if (failed(markStridedPorts(entry, model, options.call)) ||
        failed(runPasses(Stage::Kernels)))
      return failure();
    SourceIndex index(model.getEntry());
    nameKernels(index, options.name, *module);
    if (options.call.profile)
      nameEvents(index, *module);
  }
  return runPasses(stage);
}

LogicalResult Compilation::runPasses(Stage stage) {
  if (stage == reached)
    return success();
  CodegenOptions codegen = options.target.getCodegenOptions();
  codegen.fast = options.fast;
  codegen.halfPrecision = options.halfPrecision;
  codegen.fusion = options.fusion;
  codegen.threads = options.call.threads;
  codegen.profile = options.call.profile;
  codegen.inPlace = options.call.inPlace;
  codegen.attachTo(*module);
  if (options.machine)
    module.get()->setAttr(lwk::machineAttrName, options.machine);

  PassManager passes(module->getContext(), ModuleOp::getOperationName());
  passes.addInstrumentation(std::make_unique<StepReporter>(options));
  buildPipeline(passes, std::exchange(reached, stage), stage);
  return passes.run(*module);
}

FailureOr<Compilation::Translation>
Compilation::translateOne(llvm::LLVMContext &context) {
  if (failed(lowerTo(Stage::LLVM)))
    return failure();
  if (options.onStep)
    options.onStep("machine code");
  registerBuiltinDialectTranslation(*module->getContext());
  registerLLVMDialectTranslation(*module->getContext());
  // The target's layout decides the alignment of what the translation creates.
  std::unique_ptr<llvm::TargetMachine> machine = options.target.createMachine();
  module.get()->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(module->getContext(),
                      machine->createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(*module, context, options.name);
  if (!code)
    return failure();

  if (options.onChange)
    options.onChange(nullptr);
  ModelInterface interface{options.name, model.signature,
                           getEntryInfo(*module)};
  llvm::Function &entry = *code->getFunction("main");
  exportRun(entry, interface);
  addDescriptor(entry, interface, options.target.getRequiredFeatures());
  options.target.configure(*code, *machine);
  uint64_t constants = shareConstants(*code);
  return Translation{std::move(code), std::move(interface), {constants}};
}

CompileOptions Compilation::getVariantOptions(const Target &variant) const {
  CompileOptions own = options;
  own.target = variant;
  own.name = variant.getVariantName(options.name);
  return own;
}

FailureOr<Compilation::Translation>
Compilation::translate(llvm::LLVMContext &context) {
  const Target &target = options.target;
  FailureOr<Translation> whole = target.getVariants().empty()
                                     ? translateOne(context)
                                     : translateVariants(context);
  if (failed(whole))
    return failure();
  if (llvm::Error error = nameCustomFunctions(*whole->code, whole->interface))
    return emitError(model.file, llvm::toString(std::move(error)));
  exportReset(*whole->code, whole->interface);
  if (whole->interface.entry.hasState())
    target.configure(*whole->code, *target.createMachine());
  return whole;
}

FailureOr<Compilation::Translation>
Compilation::translateVariants(llvm::LLVMContext &context) {
  const Target &target = options.target;
  Translation whole;
  std::vector<ModelInterface> interfaces;
  for (const Target &variant : target.getVariants()) {
    CompileOptions own = getVariantOptions(variant);
    FailureOr<Translation> part = Compilation(model, own).translateOne(context);
    if (failed(part))
      return failure();
    interfaces.push_back(std::move(part->interface));
    if (!whole.code)
      whole.code = std::move(part->code);
    else if (llvm::Linker::linkModules(*whole.code, std::move(part->code)))
      return emitError(model.file, "cannot join the variants; this is a bug");
    whole.addedConstants.push_back(shareConstants(*whole.code) -
                                   llvm::sum_of(whole.addedConstants));
  }
  whole.interface = joinInterfaces(options.name, interfaces);
  auto entries =
      llvm::map_to_vector(interfaces, [&](const ModelInterface &variant) {
        return whole.code->getFunction(variant.getEntrySymbol());
      });
  llvm::Function &entry = *createDispatcher(entries, whole.interface, target);
  exportRun(entry, whole.interface);
  addDescriptor(entry, whole.interface, target.getRequiredFeatures());
  target.configure(*whole.code, *target.createMachine());
  if (llvm::Error error = shareKernels(*whole.code, target))
    return emitError(model.file, llvm::toString(std::move(error)));
  return whole;
}

FailureOr<std::string> Compilation::emitText(Stage stage) {
  std::string text;
  llvm::raw_string_ostream out(text);
  ArrayRef<Target> variants = options.target.getVariants();
  if (stage < Stage::LLVM && (variants.empty() || stage == Stage::LW)) {
    if (failed(lowerTo(stage)))
      return failure();
    module->print(out);
    return text;
  }
  if (stage < Stage::LLVM) {
    for (const Target &variant : variants) {
      CompileOptions own = getVariantOptions(variant);
      FailureOr<std::string> part = Compilation(model, own).emitText(stage);
      if (failed(part))
        return failure();
      out << (text.empty() ? "" : "\n// -----\n\n") << *part;
    }
    return text;
  }
  llvm::LLVMContext context;
  FailureOr<Translation> translation = translate(context);
  if (failed(translation))
    return failure();
  if (stage == Stage::Assembly)
    return diagnose(emitAssembly(*translation->code, options.target),
                    model.file);
  translation->code->print(out, nullptr);
  return text;
}

FailureOr<CompiledModel> Compilation::emitObject() {
  llvm::LLVMContext context;
  FailureOr<Translation> translation = translate(context);
  if (failed(translation))
    return failure();
  FailureOr<ObjectFile> object = diagnose(
      lanewise::emitObject(*translation->code, options.target), model.file);
  if (failed(object))
    return failure();
  CompiledModel compiled{std::move(translation->interface), std::move(*object)};
  for (auto [variant, constants] :
       llvm::zip(options.target.getVariants(), translation->addedConstants))
    compiled.variants.push_back(
        {measureFunctions(compiled.object,
                          variant.getVariantName(options.name) + "_"),
         constants});
  return compiled;
}

} // namespace lanewise
