//===- Compiler.h - From a model to an object -------------------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_COMPILER_H
#define LANEWISE_DRIVER_COMPILER_H

#include "lanewise/Dialect/Kernel/KernelAttrs.h"
#include "lanewise/Driver/Model.h"
#include "lanewise/Driver/Pipeline.h"
#include "lanewise/Target/ObjectFile.h"
#include "lanewise/Target/Target.h"

#include <functional>

namespace lanewise {

/// What the generated call supports, beyond running on dense tensors that do
/// not overlap.
struct CallOptions {
  bool threads = false;
  bool profile = false;
  bool inPlace = false;
  /// Whether the caller chooses the strides between each tensor's rows.
  bool strided = false;
  /// Each is "NAME=COUNT": the caller chooses the strides of that tensor's
  /// first COUNT axes, whatever `strided` says.
  std::vector<std::string> stridedAxes;
};

struct CompileOptions {
  Target target;
  /// The C identifier that exported symbols begin with.
  std::string name = "model";
  bool fast = false;
  bool fusion = true;
  /// If set, is told of each step as it begins.
  std::function<void(llvm::StringRef)> onStep;
  CallOptions call;
  /// If set, takes the place of the CPU's own description, as for a chip with
  /// other caches. It must not claim a feature that `target` lacks.
  lwk::MachineAttr machine;
  /// `--precision f16`.
  bool halfPrecision = false;
  /// If set, is called with the module after each pass over the whole graph,
  /// and with null once the module has become LLVM IR. The callback may free
  /// constants that the module no longer uses, so no pass may keep a clone of
  /// it while it runs other passes.
  std::function<void(mlir::ModuleOp)> onChange;
};

/// Lowers a copy of a model, stage by stage. All failures come with an error.
/// If the target has variants, each `emit` lowers a new copy for each variant.
class Compilation {
public:
  /// Both must outlive the compilation.
  Compilation(const Model &model, const CompileOptions &options);

  /// Runs the passes up to `stage`, which must not be an earlier stage than the
  /// module has reached.
  mlir::LogicalResult lowerTo(Stage stage);
  mlir::ModuleOp getModule() const { return *module; }

  /// Each lowers as far as it needs. The text of `Stage::LLVM` is LLVM IR.
  mlir::FailureOr<std::string> emitText(Stage stage);
  mlir::FailureOr<CompiledModel> emitObject();

private:
  struct Translation;

  mlir::LogicalResult runPasses(Stage stage);
  CompileOptions getVariantOptions(const Target &variant) const;
  mlir::FailureOr<Translation> translateVariants(llvm::LLVMContext &context);
  mlir::FailureOr<Translation> translateOne(llvm::LLVMContext &context);
  mlir::FailureOr<Translation> translate(llvm::LLVMContext &context);

  const Model &model;
  const CompileOptions &options;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Stage reached = Stage::LW;
};

} // namespace lanewise

#endif // LANEWISE_DRIVER_COMPILER_H
