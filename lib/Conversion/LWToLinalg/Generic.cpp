//===- Generic.cpp - Builds one linalg.generic ----------------------------===//

#include "Generic.h"

#include "Tensors.h"
#include "lanewise/Dialect/Kernel/Hints.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::lw {

static SmallVector<Value> getValues(ArrayRef<Scalar> scalars) {
  return llvm::map_to_vector(scalars,
                             [](Scalar scalar) { return scalar.getValue(); });
}

Scalar Point::getIndex(unsigned loop) const {
  return {*builder, linalg::IndexOp::create(*builder, loop)};
}

template <typename T>
static Scalar lookUpPosition(Scalar position, Type type, ArrayRef<T> table) {
  auto entries = DenseElementsAttr::get(
      RankedTensorType::get(std::ssize(table), type), table);
  return position.like(
      position.getBuilder().lookup(position.toInteger(32), entries));
}

Scalar Point::lookUp(unsigned loop, ArrayRef<int32_t> table) const {
  return lookUpPosition(getIndex(loop), builder->getI32Type(), table);
}

Scalar Point::lookUp(unsigned loop, ArrayRef<float> table) const {
  return lookUpPosition(getIndex(loop), builder->getF32Type(), table);
}

Scalar Point::extract(Value tensor, ArrayRef<Scalar> indices) const {
  auto read = tensor::ExtractOp::create(*builder, tensor, getValues(indices));
  return {*builder, lwk::markInBounds(read)};
}

static Scalar combine(Combiner combiner, Scalar accumulator, Scalar term) {
  Builder &builder = accumulator.getBuilder();
  StringRef name = lwk::getCombiningOpName(combiner, term.getType());
  Operation *op = builder.OpBuilder::create(
      builder.getLoc(), builder.getStringAttr(name),
      {accumulator.getValue(), term.getValue()}, term.getType());
  return {builder, op->getResult(0)};
}

Generic::Generic(Builder &builder, ArrayRef<int64_t> resultShape)
    : builder(&builder), rank(resultShape.size()), extents(resultShape),
      dynamicExtents(rank) {}

Generic::Generic(Builder &builder, ArrayRef<int64_t> resultShape,
                 ValueRange sizes)
    : Generic(builder, resultShape) {
  auto next = sizes.begin();
  for (auto [loop, extent] : llvm::enumerate(resultShape))
    if (ShapedType::isDynamic(extent))
      setExtent(loop, *next++);
}

AffineExpr Generic::getLoop(unsigned loop) const {
  return builder->getAffineDimExpr(loop);
}

SmallVector<AffineExpr> Generic::getResultLoops() const {
  return llvm::to_vector(builder->getMultiDimIdentityMap(rank).getResults());
}

AffineExpr Generic::addReduction(int64_t extent) {
  extents.push_back(extent);
  return getLoop(extents.size() - 1);
}

void Generic::takeExtent(unsigned loop, Value tensor, unsigned axis) {
  if (loop < rank && ShapedType::isDynamic(extents[loop]) &&
      !dynamicExtents[loop])
    dynamicExtents[loop] = tensor::DimOp::create(*builder, tensor, axis);
}

void Generic::takeExtents(Value tensor) {
  for (unsigned axis : llvm::seq(getShape(tensor).size()))
    takeExtent(axis, tensor, axis);
}

Generic &Generic::read(Value tensor, ArrayRef<AffineExpr> indices) {
  for (auto [axis, index] : llvm::enumerate(indices))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      takeExtent(loop.getPosition(), tensor, axis);
  accesses.push_back({tensor, llvm::to_vector(indices)});
  return *this;
}

SmallVector<AffineExpr> Generic::getBroadcastIndices(ArrayRef<int64_t> shape,
                                                     unsigned end) const {
  SmallVector<AffineExpr> indices;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    unsigned loop = end - shape.size() + axis;
    indices.push_back(size == extents[loop]
                          ? getLoop(loop)
                          : builder->getAffineConstantExpr(0));
  }
  return indices;
}

Generic &Generic::read(Value tensor) {
  return read(tensor, getBroadcastIndices(getShape(tensor), rank));
}

Value Generic::createResult(Type elementType) {
  SmallVector<Value> sizes;
  llvm::copy_if(dynamicExtents, std::back_inserter(sizes),
                [](Value size) { return size != nullptr; });
  return tensor::EmptyOp::create(*builder, ArrayRef(extents).take_front(rank),
                                 elementType, sizes);
}

/// Linalg takes a loop's extent from an operand that the loop alone indexes.
/// Where there is none, this adds one that the body ignores.
void Generic::readWindow() {
  SmallVector<AffineExpr> loops;
  SmallVector<int64_t> shape;
  for (unsigned loop = rank; loop < extents.size(); ++loop) {
    if (llvm::any_of(accesses, [&](const Access &access) {
          return llvm::is_contained(access.indices, getLoop(loop));
        }))
      continue;
    loops.push_back(getLoop(loop));
    shape.push_back(extents[loop]);
  }
  if (!loops.empty())
    read(tensor::EmptyOp::create(*builder, shape, builder->getI8Type()), loops);
}

ValueRange Generic::create(std::unique_ptr<Block> body, ValueRange results) {
  auto getMap = [&](ArrayRef<AffineExpr> indices) {
    return AffineMap::get(extents.size(), 0, indices, builder->getContext());
  };
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (const Access &access : accesses) {
    inputs.push_back(access.tensor);
    maps.push_back(getMap(access.indices));
  }
  maps.append(results.size(), getMap(getResultLoops()));
  SmallVector<utils::IteratorType> kinds(rank, utils::IteratorType::parallel);
  kinds.resize(extents.size(), utils::IteratorType::reduction);

  // Formulas leave unused constants behind as they fold.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  auto generic = linalg::GenericOp::create(*builder, results.getTypes(), inputs,
                                           results, maps, kinds);
  generic.getRegion().push_back(body.release());
  return generic.getResults();
}

Value Generic::map(function_ref<Scalar(Point)> body) {
  auto block = std::make_unique<Block>();
  Location loc = builder->getLoc();
  Builder inner(loc, loc.getContext());
  inner.setInsertionPointToEnd(block.get());

  // Turn a splat into a constant inside the body, where formulas can fold it.
  SmallVector<Scalar> elements;
  for (Access &access : std::exchange(accesses, {})) {
    if (TypedAttr splat = getSplat(access.tensor)) {
      elements.emplace_back(inner, arith::ConstantOp::create(inner, splat));
      continue;
    }
    elements.emplace_back(
        inner, block->addArgument(getElementTypeOrSelf(access.tensor), loc));
    accesses.push_back(std::move(access));
  }
  Scalar result = body(Point(inner, elements));
  block->addArgument(result.getType(), loc);
  linalg::YieldOp::create(inner, result.getValue());
  return create(std::move(block), createResult(result.getType())).front();
}

SmallVector<Value>
Generic::reduceAll(Combiner combiner,
                   function_ref<SmallVector<Scalar>(Point)> body) {
  bool hasTerms = !llvm::is_contained(extents, 0);
  if (hasTerms)
    readWindow();
  auto block = std::make_unique<Block>();
  Location loc = builder->getLoc();
  Builder inner(loc, loc.getContext());
  inner.setInsertionPointToEnd(block.get());

  SmallVector<Scalar> elements, updated;
  for (const Access &access : accesses)
    elements.emplace_back(
        inner, block->addArgument(getElementTypeOrSelf(access.tensor), loc));
  SmallVector<Value> results;
  for (Scalar term : body(Point(inner, elements))) {
    Type type = term.getType();
    updated.push_back(
        combine(combiner, Scalar(inner, block->addArgument(type, loc)), term));
    results.push_back(
        fill(*builder, createResult(type), getIdentity(combiner, type)));
  }
  linalg::YieldOp::create(inner, getValues(updated));
  return hasTerms ? SmallVector<Value>(create(std::move(block), results))
                  : results;
}

Value Generic::reduce(Combiner combiner, function_ref<Scalar(Point)> body) {
  if (extents.size() == rank)
    return map(body);
  return reduceAll(
             combiner,
             [&](Point point) { return SmallVector<Scalar>{body(point)}; })
      .front();
}

Value mapElements(Builder &builder, Value tensor,
                  function_ref<Scalar(Scalar)> body) {
  return Generic(builder, getShape(tensor)).read(tensor).map([&](Point x) {
    return body(x[0]);
  });
}

} // namespace lanewise::lw
