//===- OutlineKernels.cpp - One function for each distinct nest -----------===//

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/KernelAttrs.h"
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

/// Makes `accesses`, which are all that a nest has of one buffer, index only
/// the part that they reach.
static void narrowToPart(ArrayRef<Access> accesses) {
  Interval reach{std::numeric_limits<int64_t>::max(), 0};
  for (Access access : accesses) {
    MemRefType type = access.getType();
    if (type.getRank() != 1 || !type.hasStaticShape() ||
        !type.getLayout().isIdentity() || access.getMap().getNumSymbols() ||
        !getGuard(access.getOperation()).empty())
      return;
    Interval own =
        access.getOffset().over(lwk::getDomain(access.getOperation()));
    reach = {std::min(reach.low, own.low), std::max(reach.high, own.high)};
  }
  OpBuilder builder(accesses.front().getNest());
  Value root = accesses.front().getRoot();
  Value part = lwk::PartOp::create(
      builder, root.getLoc(),
      MemRefType::get(reach.high - reach.low + 1, getElementTypeOrSelf(root)),
      root, reach.low);
  for (Access access : accesses) {
    LinearForm offset = access.getOffset();
    offset.constant -= reach.low;
    access.redirect(part, AffineMap::get(offset.dims.size(), 0,
                                         offset.toExpr(root.getContext())));
  }
}

/// Where many nests each touch a piece of one buffer, as in a long stack, moves
/// the piece's offset into the call. The nests can then share one kernel.
static void passPieces(ArrayRef<lwk::NestOp> nests) {
  constexpr size_t manyNests = 16;
  llvm::MapVector<Value, SmallVector<SmallVector<Access, 1>, 0>> pieces;
  for (lwk::NestOp nest : nests) {
    for (Access access : getAccesses(nest)) {
      auto &own = pieces[access.getRoot()];
      if (own.empty() || own.back().front().getNest() != nest)
        own.emplace_back();
      own.back().push_back(access);
    }
  }
  for (const auto &own : llvm::make_second_range(pieces))
    if (own.size() > manyNests)
      llvm::for_each(own, narrowToPart);
}

/// Whether a nest, a reduction or a view has `value` for an extent.
static bool isSize(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    auto nest = dyn_cast<lwk::NestOp>(user);
    return nest ? llvm::is_contained(nest.getDynamicExtents(), value)
                : isa<lwk::ReduceOp, lwk::ViewOp>(user);
  });
}

/// A detached function that runs `nest`. Its arguments are `operands`: each
/// root buffer once, so that no two overlap, and the open sizes.
static func::FuncOp buildKernel(lwk::NestOp nest, UsualSizes &usual,
                                SmallVectorImpl<Value> &operands) {
  OpBuilder builder(nest.getContext());
  auto kernel = func::FuncOp::create(nest.getLoc(), "kernel",
                                     builder.getFunctionType({}, {}));
  kernel.setPrivate();
  for (StringRef name : {lwk::machineAttrName, lwk::optionsAttrName})
    if (Attribute own = nest->getParentOfType<func::FuncOp>()->getAttr(name))
      kernel->setAttr(name, own);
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
  for (auto [index, operand] : llvm::enumerate(operands))
    if (operand.getType().isIndex() && isSize(body->getArgument(index)))
      kernel.setArgAttr(index, usualSizeAttrName,
                        builder.getI64IntegerAttr(usual.get(operand)));
    else if (auto window = operand.getDefiningOp<lwk::WindowOp>())
      if (Attribute bytes = window->getAttr(workingSetAttrName))
        kernel.setArgAttr(index, workingSetAttrName, bytes);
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
    SmallVector<lwk::NestOp> nests = getNests(getOperation());
    passPieces(nests);

    SymbolTable symbols(getOperation());
    std::unordered_multimap<size_t, func::FuncOp> kernels;
    std::map<Operation *, UsualSizes> sizes;
    for (lwk::NestOp nest : nests) {
      auto entry = nest->getParentOfType<func::FuncOp>();
      SmallVector<Value> operands;
      func::FuncOp kernel = buildKernel(
          nest, sizes.try_emplace(entry, entry).first->second, operands);
      size_t hash = hashBody(kernel);
      auto [begin, end] = kernels.equal_range(hash);
      auto twin = std::find_if(begin, end, [&](auto &entry) {
        return entry.second->getDiscardableAttrDictionary() ==
                   kernel->getDiscardableAttrDictionary() &&
               OperationEquivalence::isRegionEquivalentTo(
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
