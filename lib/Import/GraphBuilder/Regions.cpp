//===- Regions.cpp - Builds branches, loops and calls ---------------------===//

#include "lanewise/Import/GraphBuilder.h"

#include "lanewise/Dialect/LW/Values.h"

using namespace mlir;

namespace lanewise::lw {

static Sizes withFirst(const Size &first, Sizes rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

/// Gives `tensor` the type of `like`, or fails if their sizes may differ.
/// `what` names the two in the error.
static Tensor conform(Tensor tensor, Tensor like, StringRef what) {
  GraphBuilder &builder = tensor.getBuilder();
  if (builder.hasFailed())
    return tensor;
  if (!haveSameElements(tensor.element(), like.element()) ||
      !llvm::equal(tensor.sizes(), like.sizes(),
                   [&](const Size &a, const Size &b) {
                     return builder.provesEqual(a, b);
                   }))
    return builder.fail(llvm::formatv(
        "{0} must agree, but have {1} of shape {2} and {3} of shape {4}", what,
        like.element(), builder.format(like.sizes()), tensor.element(),
        builder.format(tensor.sizes())));
  RankedTensorType type = getTensorType(like);
  if (Value(tensor).getType() == type)
    return tensor;
  SmallVector<Value> open;
  for (auto [size, extent] : llvm::zip(like.sizes(), type.getShape()))
    if (ShapedType::isDynamic(extent))
      open.push_back(builder.index(size));
  return {builder, DynamicReshapeOp::create(builder, builder.getLoc(), type,
                                            tensor, open)};
}

/// Records that each of `values` has the sizes of the matching one of `likes`.
static Tensors adoptSizes(GraphBuilder &builder, ValueRange values,
                          ArrayRef<Tensor> likes) {
  Tensors tensors;
  for (auto [value, like] : llvm::zip_equal(values, likes)) {
    if (!getTensorType(value).hasStaticShape())
      builder.getOpenSizes()->setSizes(value, like.sizes());
    tensors.emplace_back(builder, value);
  }
  return tensors;
}

static SmallVector<Value> getValues(ArrayRef<Tensor> tensors) {
  return llvm::to_vector_of<Value>(tensors);
}

/// Parks a region in a dummy op after a failure. It cannot be freed yet, since
/// the importer may still hold values that it defines.
static void discard(GraphBuilder &builder, Region &region) {
  OperationState state(builder.getLoc(), IfOp::getOperationName());
  state.addRegion()->takeBody(region);
  builder.create(state);
}

Tensors GraphBuilder::branch(Tensor condition,
                             function_ref<Tensors(bool)> build) {
  condition = condition.reshape({}).cast(getI1Type());
  if (failed)
    return {};
  if (std::optional<Sizes> known = condition.getElements();
      known && known->front().getConstant())
    return build(known->front() != 0);

  std::array<Region, 2> regions;
  Tensors first;
  for (auto [index, region] : llvm::enumerate(regions)) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(&region.emplaceBlock());
    Tensors results = failed ? Tensors() : build(index == 0);
    if (index == 0)
      first = results;
    if (results.size() != first.size())
      fail("its branches give different numbers of tensors");
    for (auto [result, like] : llvm::zip(results, first))
      result = conform(result, like, "what its branches give");
    if (!failed)
      YieldOp::create(*this, loc, getValues(results));
  }
  if (failed) {
    for (Region &region : regions)
      discard(*this, region);
    return {};
  }
  auto op = IfOp::create(*this, loc, ValueRange(getValues(first)).getTypes(),
                         condition);
  for (auto [own, built] : llvm::zip(op->getRegions(), regions))
    own.takeBody(built);
  return adoptSizes(*this, op.getResults(), first);
}

static bool isTrue(Tensor flag) { return flag.getIntegers() == Shape{1}; }

Tensors GraphBuilder::repeat(const std::variant<Size, Value> &count,
                             Tensors inits, LoopBody body, bool isConditional) {
  if (failed)
    return {};
  const Size *turns = std::get_if<Size>(&count);
  size_t carriedCount = inits.size();
  if (turns && *turns == 1 && (!isConditional || isTrue(inits.front()))) {
    Tensors results = body(index(0), inits);
    for (Tensor &stacked :
         llvm::drop_begin(results, std::min(carriedCount, results.size())))
      stacked = stacked.addAxis(0);
    return failed ? Tensors() : results;
  }

  Region region;
  Block &block = region.emplaceBlock();
  Value turn = block.addArgument(getIndexType(), loc);
  auto carry = [&](Tensor init) {
    return adoptSizes(*this, block.addArgument(Value(init).getType(), loc),
                      init)
        .front();
  };
  Tensors carried = llvm::map_to_vector(inits, carry);
  InsertPoint outside = saveInsertionPoint();
  setInsertionPointToEnd(&block);
  Tensors results = body(turn, carried);
  if (results.size() < carriedCount)
    fail("its body gives fewer tensors than the loop carries");
  if (!failed && isConditional && isTrue(inits.front()) &&
      (isTrue(results.front()) || Value(results.front()) == carried.front()))
    isConditional = false;
  if (results.size() > carriedCount && (isConditional || !turns))
    fail("it stacks a tensor from each turn, but the number of turns is known "
         "only at run time");
  for (size_t i = 0; i < results.size() && !failed; ++i) {
    if (i < carriedCount) {
      results[i] =
          conform(results[i], inits[i], "a tensor before and after a turn");
      continue;
    }
    restoreInsertionPoint(outside);
    Tensor zero = integers({}, results[i].element(), 0);
    inits.push_back(
        zero.broadcastTo(withFirst(maximum(*turns, 0), results[i].sizes())));
    setInsertionPointToEnd(&block);
    // With no turns the stack is empty, and has no row to update.
    if (!failed)
      results[i] = inits[i].extent(0) == 0
                       ? carry(inits[i])
                       : carry(inits[i]).update(0, turn, results[i]);
  }
  if (!failed)
    YieldOp::create(*this, loc, getValues(results));
  restoreInsertionPoint(outside);
  if (failed) {
    discard(*this, region);
    return {};
  }
  SmallVector<Value> values = getValues(inits);
  auto op = LoopOp::create(*this, loc, ValueRange(values).getTypes(),
                           turns ? index(*turns) : std::get<Value>(count),
                           values, isConditional);
  op.getRegion().takeBody(region);
  return adoptSizes(*this, op.getResults(), inits);
}

Tensors GraphBuilder::call(StringRef function, ArrayRef<Tensor> inputs,
                           TypeRange results, StringRef options) {
  SmallVector<Value> operands;
  for (Tensor input : inputs)
    operands.push_back(input.reshape(input.shape()));
  if (failed)
    return {};
  auto op = CallOp::create(*this, loc, results, function, operands, options);
  if (mlir::failed(op.verifyInvariants())) {
    abandon();
    return {};
  }
  return llvm::map_to_vector(
      op.getResults(), [&](Value result) { return Tensor(*this, result); });
}

} // namespace lanewise::lw
