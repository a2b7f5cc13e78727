//===- StructuredOps.cpp - From a linalg op to a nest ---------------------===//

#include "StructuredOps.h"

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/Linearity.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

namespace {

/// How the results of a linalg op with reduction loops accumulate.
struct Accumulation {
  lwk::Combiner combiner = lwk::Combiner::Add;
  /// For each result, the op that joins the accumulator and the term.
  SmallVector<Operation *> joins;
  SmallVector<Value> terms;
};

/// Copies scalar values of a linalg op's body into a nest.
class BodyCopier {
public:
  BodyCopier(linalg::LinalgOp op, TensorTable &table, OpBuilder &builder,
             AffineMap loops)
      : op(op), table(table), builder(builder), loops(loops) {}

  Value copy(Value value);

private:
  Value copyExtract(tensor::ExtractOp extract);
  AffineExpr asLinear(Value index, SmallVectorImpl<Value> &symbols);
  bool broadcastsNothing(arith::SelectOp select);

  linalg::LinalgOp op;
  TensorTable &table;
  OpBuilder &builder;
  AffineMap loops;
  IRMapping copies;
};

} // namespace

Value BodyCopier::copy(Value value) {
  if (Value known = copies.lookupOrNull(value))
    return known;
  Operation *source = value.getDefiningOp();
  Value result;
  if (!op->isAncestor(value.getParentBlock()->getParentOp()) &&
      (value.getType().isIndex() || !source || source->getNumRegions() > 0))
    result = table.getScalar(value);
  // Such a scalar is the same at all points, and is computed ahead of the nest.
  if (result) {
    copies.map(value, result);
    return result;
  }
  if (!source) {
    OpOperand *operand = op.getMatchingOpOperand(cast<BlockArgument>(value));
    result = isa<TensorType>(operand->get().getType())
                 ? table.lookup(operand->get())
                       .load(builder, op.getLoc(),
                             op.getMatchingIndexingMap(operand).compose(loops))
                 : copy(operand->get());
  } else if (auto index = dyn_cast<linalg::IndexOp>(source)) {
    result = lwk::IndexOp::create(builder, index.getLoc(),
                                  loops.getSubMap(index.getDim()));
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(source)) {
    result = copyExtract(extract);
  } else {
    for (Value operand : source->getOperands())
      copy(operand);
    builder.clone(*source, copies);
    return copies.lookup(value);
  }
  copies.map(value, result);
  return result;
}

/// Whether `select` is `n == 1 ? 0 : i`, for the index `i` of a loop of `n`
/// steps. That is how torch-mlir reads an open axis that might broadcast.
bool BodyCopier::broadcastsNothing(arith::SelectOp select) {
  auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
  auto loop = select.getFalseValue().getDefiningOp<linalg::IndexOp>();
  Value operand;
  unsigned axis = 0;
  if (!test || !loop || test.getPredicate() != arith::CmpIPredicate::eq ||
      !isOneInteger(test.getRhs()) || !isZeroInteger(select.getTrueValue()) ||
      failed(op.mapIterationSpaceDimToOperandDim(loop.getDim(), operand, axis)))
    return false;
  std::optional<Size> size = table.getSizes().read(test.getLhs());
  return size && table.getSizes().provesEqual(
                     *size, table.read(table.lookup(operand).shape[axis]));
}

/// `index` as a linear expression of the loops' indices. Each part that is not
/// linear becomes a symbol.
AffineExpr BodyCopier::asLinear(Value index, SmallVectorImpl<Value> &symbols) {
  Operation *source = index.getDefiningOp();
  if (std::optional<int64_t> number = getConstantIntValue(index))
    return builder.getAffineConstantExpr(*number);
  if (auto loop = dyn_cast_or_null<linalg::IndexOp>(source))
    return loops.getResult(loop.getDim());
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(source)) {
    AffineExpr lhs = asLinear(source->getOperand(0), symbols);
    AffineExpr rhs = asLinear(source->getOperand(1), symbols);
    return isa<arith::AddIOp>(source) ? lhs + rhs : lhs - rhs;
  }
  if (auto product = dyn_cast_or_null<arith::MulIOp>(source))
    if (std::optional<int64_t> factor = getConstantIntValue(product.getRhs()))
      return asLinear(product.getLhs(), symbols) * *factor;
  if (auto select = dyn_cast_or_null<arith::SelectOp>(source);
      select && broadcastsNothing(select))
    return asLinear(select.getFalseValue(), symbols);
  symbols.push_back(copy(index));
  return builder.getAffineSymbolExpr(symbols.size() - 1);
}

Value BodyCopier::copyExtract(tensor::ExtractOp extract) {
  SmallVector<Value> symbols;
  SmallVector<AffineExpr> indices;
  for (Value index : extract.getIndices())
    indices.push_back(asLinear(index, symbols));
  return table.lookup(extract.getTensor())
      .load(builder, extract.getLoc(),
            AffineMap::get(loops.getNumDims(), symbols.size(), indices,
                           builder.getContext()),
            symbols);
}

/// Lanewise has polynomials for f32 only.
static bool needsLibraryInF64(Operation *op) {
  return isa<arith::RemFOp, math::AcosOp, math::AcoshOp, math::AsinOp,
             math::AsinhOp, math::AtanOp, math::Atan2Op, math::AtanhOp,
             math::CbrtOp, math::CosOp, math::CoshOp, math::ErfOp, math::ErfcOp,
             math::ExpOp, math::Exp2Op, math::ExpM1Op, math::LogOp,
             math::Log10Op, math::Log1pOp, math::Log2Op, math::SinOp,
             math::SinhOp, math::TanOp, math::TanhOp>(op);
}

static LogicalResult checkStructure(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return op.emitOpError("must work on tensors, not on buffers");
  for (Operation &inner : op.getBlock()->without_terminator()) {
    bool scalar = inner.getNumResults() == 1 &&
                  inner.getResult(0).getType().isIntOrIndexOrFloat();
    if (!scalar ||
        !(OpTrait::hasElementwiseMappableTraits(&inner) ||
          isa<arith::ConstantOp, linalg::IndexOp, tensor::ExtractOp>(inner)))
      return inner.emitOpError("cannot be vectorized in a kernel's body");
    if (inner.getResult(0).getType().isF64() && needsLibraryInF64(&inner))
      return inner.emitOpError("is not supported on f64");
  }
  for (AffineMap map : op.getIndexingMapsArray())
    if (map.getNumSymbols() || !llvm::all_of(map.getResults(), lwk::isLinear))
      return op.emitOpError("has an indexing map that is not linear");

  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  for (OpOperand &init : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&init);
    ArrayRef<int64_t> shape = op.getShape(&init);
    SmallVector<unsigned> written;
    bool whole = true;
    for (auto [index, extent] : llvm::zip(map.getResults(), shape)) {
      if (auto dim = dyn_cast<AffineDimExpr>(index))
        written.push_back(dim.getPosition());
      else
        whole &= index == 0 && extent == 1;
    }
    if (!whole || !std::ranges::is_permutation(written, parallel))
      return op.emitOpError("must index each result by exactly its parallel "
                            "loops");
  }
  return success();
}

static FailureOr<Accumulation> matchAccumulation(linalg::LinalgOp op) {
  Accumulation match;
  for (auto [accumulator, yielded] :
       llvm::zip(op.getRegionOutputArgs(),
                 op.getBlock()->getTerminator()->getOperands())) {
    Operation *join = yielded.getDefiningOp();
    std::optional<lwk::Combiner> combiner;
    if (join && join->hasOneUse() && accumulator.hasOneUse() &&
        llvm::is_contained(join->getOperands(), accumulator))
      for (unsigned i = 0; i <= lwk::getMaxEnumValForCombiner(); ++i)
        if (lwk::getCombiningOpName(lwk::Combiner(i), yielded.getType()) ==
            join->getName().getStringRef())
          combiner = lwk::Combiner(i);
    if (!combiner || (!match.joins.empty() && *combiner != match.combiner))
      return op.emitOpError("must reduce all its results by one of add, mul, "
                            "max and min");
    match.combiner = *combiner;
    match.joins.push_back(join);
    match.terms.push_back(
        join->getOperand(join->getOperand(0) == accumulator ? 1 : 0));
  }
  return match;
}

static FailureOr<SmallVector<OpFoldResult>> getLoopExtents(linalg::LinalgOp op,
                                                           TensorTable &table) {
  SmallVector<OpFoldResult> extents(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    StoredTensor stored = table.lookup(operand.get());
    for (auto [index, size] : llvm::zip(
             op.getMatchingIndexingMap(&operand).getResults(), stored.shape)) {
      auto dim = dyn_cast<AffineDimExpr>(index);
      if (!dim)
        continue;
      OpFoldResult &extent = extents[dim.getPosition()];
      FailureOr<OpFoldResult> joined =
          extent ? table.equate(op, extent, size) : size;
      if (failed(joined))
        return failure();
      extent = *joined;
    }
  }
  return extents;
}

/// Makes it a condition that each window stays inside its tensor. The verifier
/// has checked that only where all sizes are static.
static LogicalResult keepWindowsInside(linalg::LinalgOp op,
                                       ArrayRef<OpFoldResult> extents,
                                       TensorTable &table) {
  if (llvm::any_of(extents, isZeroInteger))
    return success();
  for (OpOperand *operand : op.getDpsInputOperands()) {
    if (!isa<TensorType>(operand->get().getType()))
      continue;
    for (auto [index, size] :
         llvm::zip(op.getMatchingIndexingMap(operand).getResults(),
                   table.lookup(operand->get()).shape)) {
      if (isa<AffineDimExpr>(index) || !op.hasDynamicShape())
        continue;
      LinearForm form(index, extents.size());
      Size low = form.constant, high = form.constant;
      for (auto [slope, extent] : llvm::zip(form.dims, extents)) {
        Size &end = slope < 0 ? low : high;
        end = end + (table.read(extent) - 1) * slope;
      }
      if (!table.getSizes().requireNonNegative(low) ||
          !table.getSizes().requireNonNegative(table.read(size) - 1 - high))
        return op.emitOpError("always reads outside a tensor");
    }
  }
  return success();
}

static FailureOr<SmallVector<Value>>
formReduction(linalg::LinalgOp op, TensorTable &table, NestBuilder &nest) {
  FailureOr<Accumulation> match = matchAccumulation(op);
  if (failed(match))
    return failure();

  OpBuilder &builder = nest.builder;
  BodyCopier outer(op, table, builder, nest.outerLoops);
  auto results = llvm::map_to_vector(op.getRegionOutputArgs(),
                                     [&](Value v) { return outer.copy(v); });
  if (llvm::any_of(nest.reductionExtents, isZeroInteger))
    return results;

  Location loc = op.getLoc();
  auto [fixed, open] = decomposeMixedValues(nest.reductionExtents);
  auto reduce =
      lwk::ReduceOp::create(builder, loc, ValueRange(results).getTypes(),
                            match->combiner, fixed, open);
  if (Attribute ordered = op->getAttr(orderedAttrName))
    reduce->setAttr(orderedAttrName, ordered);
  auto inside = OpBuilder::atBlockEnd(&reduce.getRegion().emplaceBlock());
  BodyCopier inner(op, table, inside, nest.innerLoops);
  SmallVector<Value> terms;
  for (Value term : match->terms) {
    terms.push_back(inner.copy(term));
    // A sum of products within one op is a contraction, which may round once.
    if (auto product = terms.back().getDefiningOp<arith::MulFOp>();
        product && match->combiner == lwk::Combiner::Add &&
        !op->hasAttr(orderedAttrName))
      product.setFastmath(product.getFastmath() |
                          arith::FastMathFlags::contract);
  }
  lwk::YieldOp::create(inside, loc, terms);
  // The weights may be packed later. Fix the order of the sum now, so that it
  // does not depend on their layout.
  if (std::optional<Contraction> contraction = Contraction::match(reduce);
      contraction && contraction->reusesWeights() && isOrderSensitive(reduce))
    reduce->setAttr(orderedAttrName, builder.getUnitAttr());

  for (auto [result, reduced, join] :
       llvm::zip(results, reduce.getResults(), match->joins)) {
    Attribute start;
    if (matchPattern(result, m_Constant(&start)) &&
        start == lwk::getIdentity(match->combiner, result.getType())) {
      result = reduced;
      continue;
    }
    Operation *joined = builder.clone(*join);
    joined->setOperands({reduced, result});
    result = joined->getResult(0);
  }
  return results;
}

LogicalResult lanewise::formStructuredOp(linalg::LinalgOp op,
                                         TensorTable &table) {
  if (failed(checkStructure(op)))
    return failure();
  FailureOr<SmallVector<OpFoldResult>> extents = getLoopExtents(op, table);
  if (failed(extents) || op->getNumResults() == 0)
    return extents;
  if (failed(keepWindowsInside(op, *extents, table)))
    return failure();

  SmallVector<StoredTensor> outputs;
  for (auto [init, result] : llvm::zip(op.getDpsInits(), op->getResults())) {
    outputs.push_back(table.allocate(op, table.lookup(init).shape,
                                     getElementTypeOrSelf(result)));
    table.bind(result, outputs.back());
  }
  if (outputs.front().isEmpty())
    return success();

  SmallVector<unsigned> parallel;
  for (AffineExpr index :
       op.getIndexingMapMatchingResult(op->getOpResult(0)).getResults())
    if (auto dim = dyn_cast<AffineDimExpr>(index))
      parallel.push_back(dim.getPosition());
  NestBuilder nest(op, *extents, parallel);

  SmallVector<Value> values;
  if (nest.reductionExtents.empty()) {
    BodyCopier copier(op, table, nest.builder, nest.outerLoops);
    for (Value yielded : op.getBlock()->getTerminator()->getOperands())
      values.push_back(copier.copy(yielded));
  } else if (auto reduced = formReduction(op, table, nest);
             succeeded(reduced)) {
    values = *reduced;
  } else {
    return failure();
  }
  for (auto [output, value, result] :
       llvm::zip(outputs, values, op->getOpResults()))
    output.store(
        nest.builder, op.getLoc(), value,
        op.getIndexingMapMatchingResult(result).compose(nest.outerLoops));
  return success();
}
