//===- Offload.cpp - Compiles the linalg in a larger module ---------------===//

#include "lanewise/Offload/Offload.h"

#include "Partition.h"
#include "lanewise/Codegen/NormalizeLinalg.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Codegen/Pipeline.h"
#include "lanewise/Conversion/Attempt.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace lanewise;

/// A view is taken only together with an op that computes something.
static bool isView(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp, tensor::ReshapeOp>(op);
}

namespace {
class OffloadLinalg
    : public PassWrapper<OffloadLinalg, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OffloadLinalg)

  explicit OffloadLinalg(const OffloadOptions &options) {
    targetName = options.target;
    cpu = options.cpu;
    report = options.report;
    trial.addNestedPass<func::FuncOp>(createNormalizeLinalgPass());
    trial.addNestedPass<func::FuncOp>(createFormKernelsPass());
    buildKernelPipeline(whole);
    buildVectorPipeline(whole);
    buildLLVMPipeline(whole);
  }
  /// The pass manager copies the options' values by itself.
  OffloadLinalg(const OffloadLinalg &other)
      : PassWrapper(other), trial(other.trial), whole(other.whole) {}

  StringRef getArgument() const override { return "lw-offload-linalg"; }
  StringRef getDescription() const override {
    return "Replaces the linalg that can be compiled by calls of its code";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    whole.getDependentDialects(registry);
  }
  void runOnOperation() override;

private:
  void offloadWithin(Operation *parent);
  void offload(ArrayRef<Operation *> run);
  OwningOpRef<ModuleOp> outline(const Partition &partition);
  std::optional<std::string> tryPasses(OpPassManager &passes, ModuleOp module);
  std::optional<std::string> tryAlone(Operation *op);
  std::string takeName();
  void leave(Operation *op, StringRef reason = {});

  Option<std::string> targetName{*this, "target",
                                 llvm::cl::desc("An AArch64 triple, or host")};
  Option<std::string> cpu{*this, "cpu",
                          llvm::cl::desc("LLVM's name of a core")};
  Option<bool> report{*this, "report",
                      llvm::cl::desc("Remark on each op that stays")};

  OpPassManager trial{ModuleOp::getOperationName()};
  OpPassManager whole{ModuleOp::getOperationName()};
  CodegenOptions codegen;
  std::string features;
  std::optional<SymbolTable> symbols;
  unsigned nextNumber = 0;
};
} // namespace

void OffloadLinalg::leave(Operation *op, StringRef reason) {
  if (report)
    emitRemark(op->getLoc()) << "left '" << op->getName() << "'"
                             << (reason.empty() ? "" : ": ") << reason;
}

/// The new module is nested in this pass's own, since `runPipeline` needs that.
OwningOpRef<ModuleOp> OffloadLinalg::outline(const Partition &partition) {
  auto builder = OpBuilder::atBlockEnd(getOperation().getBody());
  auto module = ModuleOp::create(builder, getOperation().getLoc());
  codegen.attachTo(module);
  partition.outlineInto(module);
  return module;
}

std::optional<std::string> OffloadLinalg::tryPasses(OpPassManager &passes,
                                                    ModuleOp module) {
  return findObstacle(&getContext(),
                      [&] { return runPipeline(passes, module); });
}

/// Gives the reason if `op` cannot be taken. It is empty for an op of a kind
/// that is never taken.
std::optional<std::string> OffloadLinalg::tryAlone(Operation *op) {
  if (!isView(op) &&
      !isa<linalg::LinalgOp, tensor::ConcatOp, tensor::PadOp>(op))
    return "";
  // Our code cannot stop half way, so it would ignore an assertion.
  if (op->walk([](cf::AssertOp) {
          return WalkResult::interrupt();
        }).wasInterrupted())
    return "it holds an assertion";
  auto isNumeric = [](Type type) {
    return getElementTypeOrSelf(type).isIntOrFloat();
  };
  Partition partition(op);
  if (!partition.hasPlainInputs() ||
      !llvm::all_of(op->getResultTypes(), isNumeric))
    return "it needs a value that is no integer, float, or tensor of them";
  return tryPasses(trial, *outline(partition));
}

/// A name that no symbol begins with.
std::string OffloadLinalg::takeName() {
  std::string name;
  auto clashes = [&](SymbolOpInterface symbol) {
    return symbol.getNameAttr() && symbol.getName().starts_with(name);
  };
  do {
    name = "lanewise_" + std::to_string(nextNumber++);
  } while (llvm::any_of(getOperation().getOps<SymbolOpInterface>(), clashes));
  return name;
}

void OffloadLinalg::offload(ArrayRef<Operation *> run) {
  std::optional<std::string> obstacle = "it computes nothing";
  if (!llvm::all_of(run, isView)) {
    Partition partition(run);
    OwningOpRef<ModuleOp> module = outline(partition);
    obstacle = tryPasses(whole, *module);
    if (!obstacle) {
      if (codegen.neon)
        for (auto function : module->getOps<LLVM::LLVMFuncOp>())
          function.setTargetFeaturesAttr(
              LLVM::TargetFeaturesAttr::get(&getContext(), features));
      return partition.replaceByCall(*module, takeName(), *symbols);
    }
  }
  for (Operation *op : run)
    leave(op, *obstacle);
}

void OffloadLinalg::offloadWithin(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Block &block : region) {
      // In a block that never runs, an op may use its own result.
      if (!block.isEntryBlock() && !region.front().isReachable(&block))
        continue;
      SmallVector<Operation *> run;
      // Offloading erases only ops that come before the one in hand.
      for (Operation &op : block) {
        if (isCheapToCopy(&op))
          continue;
        std::optional<std::string> obstacle = tryAlone(&op);
        if (!obstacle) {
          run.push_back(&op);
          continue;
        }
        offload(std::exchange(run, {}));
        if (!op.hasTrait<OpTrait::IsTerminator>())
          leave(&op, *obstacle);
        // Other regions, and loops with a mapping, may run on a GPU, which
        // cannot call our code.
        if (isa<RegionBranchOpInterface>(op) && !op.hasAttr("mapping"))
          offloadWithin(&op);
      }
    }
  }
}

void OffloadLinalg::runOnOperation() {
  ModuleOp module = getOperation();
  llvm::Expected<Target> target = Target::get(targetName, cpu);
  if (!target) {
    emitError(module.getLoc(), llvm::toString(target.takeError()));
    return signalPassFailure();
  }
  if (!target->getVariants().empty()) {
    emitError(module.getLoc(), "offloading takes one CPU, not a list");
    return signalPassFailure();
  }
  CodegenOptions stated = CodegenOptions::lookup(module);
  codegen = target->getCodegenOptions();
  codegen.fast = stated.fast;
  codegen.fusion = stated.fusion;
  features = target->createMachine()->getTargetFeatureString();
  symbols.emplace(module);
  nextNumber = 0;
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(module.getOps()))) {
    if (isa<func::FuncOp>(op))
      offloadWithin(op);
    else if (llvm::any_of(op->getRegions(),
                          [](Region &region) { return !region.empty(); }))
      leave(op, "it is no func.func");
  }
}

std::unique_ptr<Pass>
lanewise::createOffloadLinalgPass(const OffloadOptions &options) {
  return std::make_unique<OffloadLinalg>(options);
}
