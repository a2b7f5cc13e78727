//===- OutlineKernels.cpp - One function for each distinct nest -----------===//

#include "lanewise/Codegen/Passes.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Transforms/RegionUtils.h"

#include <unordered_map>

namespace lanewise {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// A detached function that runs `nest`. Its arguments are `operands`: each
/// root buffer once, so that no two overlap, and the open sizes.
static func::FuncOp buildKernel(lwk::NestOp nest,
                                SmallVectorImpl<Value> &operands) {
  OpBuilder builder(nest.getContext());
  auto kernel = func::FuncOp::create(nest.getLoc(), "kernel",
                                     builder.getFunctionType({}, {}));
  kernel.setPrivate();
  Block *body = kernel.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  IRMapping inside;
  auto import = [&](auto &&self, Value value) -> void {
    if (inside.contains(value))
      return;
    Operation *source = value.getDefiningOp();
    if (source && (isa<lwk::ViewOp>(source) ||
                   source->hasTrait<OpTrait::ConstantLike>())) {
      for (Value operand : source->getOperands())
        self(self, operand);
      builder.clone(*source, inside);
      return;
    }
    operands.push_back(value);
    inside.map(value, body->addArgument(value.getType(), value.getLoc()));
  };
  llvm::SetVector<Value> used(nest->operand_begin(), nest->operand_end());
  getUsedValuesDefinedAbove(nest.getRegion(), used);
  for (Value value : used)
    import(import, value);

  builder.clone(*nest, inside);
  func::ReturnOp::create(builder, nest.getLoc());
  kernel.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  return kernel;
}

static size_t hashBody(func::FuncOp kernel) {
  llvm::hash_code hash = llvm::hash_value(0);
  kernel.getBody().walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

namespace {
struct OutlineKernelsPass
    : lanewise::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  void runOnOperation() override {
    SmallVector<lwk::NestOp> nests;
    getOperation().walk([&](lwk::NestOp nest) { nests.push_back(nest); });

    SymbolTable symbols(getOperation());
    std::unordered_multimap<size_t, func::FuncOp> kernels;
    for (lwk::NestOp nest : nests) {
      SmallVector<Value> operands;
      func::FuncOp kernel = buildKernel(nest, operands);
      size_t hash = hashBody(kernel);
      auto [begin, end] = kernels.equal_range(hash);
      auto twin = std::find_if(begin, end, [&](auto &entry) {
        return OperationEquivalence::isRegionEquivalentTo(
            &entry.second.getBody(), &kernel.getBody(),
            OperationEquivalence::IgnoreLocations);
      });
      if (twin != end) {
        kernel.erase();
        kernel = twin->second;
      } else {
        kernel.setName("kernel_" + std::to_string(kernels.size()));
        symbols.insert(kernel);
        kernels.emplace(hash, kernel);
      }
      OpBuilder builder(nest);
      func::CallOp::create(builder, nest.getLoc(), kernel, operands);
      nest.erase();
    }
  }
};
} // namespace
