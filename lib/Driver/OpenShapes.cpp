//===- OpenShapes.cpp - Importing a model with `?` dimensions -------------===//

#include "OpenShapes.h"

#include "lanewise/Dialect/LW/LWOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace lanewise {

/// Far apart, and coprime, so that little that depends on them agrees by
/// chance.
static constexpr int64_t smallTrial = 2, largeTrial = 1009;
/// Primes, from the greatest that a model's limits may allow.
static constexpr int64_t hugeTrials[] = {1073741827, 1000003, 32771};
/// So many open dimensions are also varied alone, which takes an import each.
static constexpr size_t maxVariedAlone = 16;

static ImportOptions withTrialSize(ImportOptions options, int64_t size) {
  for (auto &shape : llvm::make_second_range(options.shapes))
    llvm::replace(shape, ShapedType::kDynamic, size);
  return options;
}

static bool haveEqualContents(Attribute a, Attribute b) {
  auto first = dyn_cast<DenseResourceElementsAttr>(a);
  auto second = dyn_cast_or_null<DenseResourceElementsAttr>(b);
  return a == b || (first && second && first.getType() == second.getType() &&
                    first.getData() == second.getData());
}

namespace {

/// Changes the ops of one import so that they serve for the other's sizes too.
class Generalizer {
public:
  bool join(Operation *op, Operation *other);

private:
  bool join(Value value, Value other);

  IRMapping twins;
};

} // namespace

bool Generalizer::join(Value value, Value other) {
  twins.map(value, other);
  if (value.getType() == other.getType())
    return true;
  auto type = dyn_cast<RankedTensorType>(value.getType());
  auto otherType = dyn_cast<RankedTensorType>(other.getType());
  if (!type || !otherType || type.getRank() != otherType.getRank() ||
      type.getElementType() != otherType.getElementType())
    return false;
  SmallVector<int64_t> shape(type.getShape());
  for (auto [extent, otherExtent] : llvm::zip(shape, otherType.getShape()))
    if (extent != otherExtent)
      extent = ShapedType::kDynamic;
  value.setType(type.clone(shape));
  return true;
}

/// Says "the whole axis" in a way that does not name its size.
static void openWholeAxes(lw::SliceOp slice, lw::SliceOp other) {
  SmallVector<int64_t> sizes(slice.getSizes()), otherSizes(other.getSizes());
  for (auto [size, otherSize, extent] :
       llvm::zip(sizes, otherSizes,
                 cast<ShapedType>(other.getInput().getType()).getShape()))
    if (size != otherSize && otherSize == extent)
      size = otherSize = -1;
  slice.setSizes(sizes);
  other.setSizes(otherSizes);
}

bool Generalizer::join(Operation *op, Operation *other) {
  if (auto slice = dyn_cast<lw::SliceOp>(op); slice && isa<lw::SliceOp>(other))
    openWholeAxes(slice, cast<lw::SliceOp>(other));
  auto function = dyn_cast<func::FuncOp>(op);
  auto joinValues = [&](Value a, Value b) { return join(a, b); };
  if (op->getName() != other->getName() ||
      op->getNumRegions() != other->getNumRegions() ||
      !llvm::equal(
          op->getOperands(), other->getOperands(),
          [&](Value a, Value b) { return twins.lookupOrNull(a) == b; }) ||
      !llvm::equal(op->getResults(), other->getResults(), joinValues) ||
      !(function ||
        llvm::equal(op->getAttrDictionary(), other->getAttrDictionary(),
                    [](NamedAttribute a, NamedAttribute b) {
                      return a.getName() == b.getName() &&
                             haveEqualContents(a.getValue(), b.getValue());
                    }))) {
    emitError(op->getLoc(),
              "this depends on an open dimension in more than its "
              "shape; pin that with --shape");
    return false;
  }
  for (auto [region, otherRegion] :
       llvm::zip(op->getRegions(), other->getRegions())) {
    for (auto [block, otherBlock] : llvm::zip(region, otherRegion)) {
      for (auto [a, b] :
           llvm::zip(block.getArguments(), otherBlock.getArguments()))
        join(a, b);
      // Blocks of different lengths differ at the shorter one's terminator.
      for (auto [inner, otherInner] : llvm::zip(block, otherBlock))
        if (!join(&inner, &otherInner))
          return false;
    }
  }
  if (function)
    function.setType(
        FunctionType::get(op->getContext(), function.front().getArgumentTypes(),
                          function.front().getTerminator()->getOperandTypes()));
  return true;
}

/// Sizes at which one open dimension differs from all the others, and size 1.
static std::vector<ImportOptions>
listSpecialSizes(const ImportOptions &options) {
  std::vector<ImportOptions> trials;
  for (const auto &[name, shape] : options.shapes)
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (ShapedType::isDynamic(extent) && trials.size() < maxVariedAlone)
        trials.emplace_back(withTrialSize(options, largeTrial))
            .shapes[name][axis] = smallTrial;
  if (trials.size() == 1)
    trials.clear();
  trials.push_back(withTrialSize(options, 1));
  return trials;
}

/// Joins in the imports that show what the first two cannot: a bound beyond
/// both sizes, as in `x[:4096]`, one open dimension that is used for another,
/// as in `x[:len(y)]`, or a squeeze of whatever is 1. A model need not accept
/// these sizes.
static bool joinFurtherTrials(ModuleOp module, Importer import,
                              const ImportOptions &options) {
  auto importQuietly = [&](const ImportOptions &trial) {
    ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
    return import(trial);
  };
  for (const ImportOptions &trial : listSpecialSizes(options))
    if (OwningOpRef<ModuleOp> other = importQuietly(trial);
        other && !Generalizer().join(module, *other))
      return false;
  for (int64_t size : hugeTrials)
    if (OwningOpRef<ModuleOp> other =
            importQuietly(withTrialSize(options, size)))
      return Generalizer().join(module, *other);
  return true;
}

/// Says in each error where a size that the user never gave comes from.
static OwningOpRef<ModuleOp> importAt(int64_t size, Importer import,
                                      const ImportOptions &options,
                                      MLIRContext &context) {
  ScopedDiagnosticHandler explain(&context, [&](Diagnostic &diagnostic) {
    diagnostic << " (with " << size << " for each ?, which must suit any size)";
    return failure();
  });
  return import(withTrialSize(options, size));
}

OwningOpRef<ModuleOp> importWithOpenShapes(Importer import,
                                           MLIRContext &context,
                                           const ImportOptions &options) {
  if (llvm::none_of(llvm::make_second_range(options.shapes),
                    ShapedType::isDynamicShape))
    return import(options);
  OwningOpRef<ModuleOp> module = importAt(smallTrial, import, options, context);
  if (!module)
    return nullptr;
  OwningOpRef<ModuleOp> other = importAt(largeTrial, import, options, context);
  if (!other || !Generalizer().join(*module, *other) ||
      !joinFurtherTrials(*module, import, options) || failed(verify(*module)))
    return nullptr;
  return module;
}

} // namespace lanewise
