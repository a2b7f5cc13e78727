//===- Grower.cpp - A random graph while it is built ----------------------===//

#include "Grower.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"

using namespace mlir;

namespace lanewise::search {

RankedTensorType getDeclaredType(ArrayRef<Extent> extents, Type element) {
  auto shape = llvm::map_to_vector(extents, [](Extent extent) {
    return extent.open ? ShapedType::kDynamic : extent.size;
  });
  return RankedTensorType::get(shape, element);
}

RankedTensorType getActualType(ArrayRef<Extent> extents, Type element) {
  auto shape =
      llvm::map_to_vector(extents, [](Extent extent) { return extent.size; });
  return RankedTensorType::get(shape, element);
}

static bool isOpen(Value value) {
  return !cast<RankedTensorType>(value.getType()).hasStaticShape();
}

/// Whether all of several elements are equal, which would hide earlier faults.
static bool isFlat(const TensorValue &value) {
  size_t width = lw::getElementBytes(value.type);
  return value.type.getNumElements() > 3 &&
         ArrayRef(value.bytes).drop_front(width) ==
             ArrayRef(value.bytes).drop_back(width);
}

Grower::Grower(uint64_t seed, MLIRContext &context)
    : draw(seed, context), graph(Case::createEmpty(context)),
      builder(graph.getEntry().front().getTerminator()),
      isNetwork(draw.chance(0.25)),
      budget(draw.chance(isNetwork ? 0.15 : 0.03) ? (isNetwork ? 60000 : 20000)
             : isNetwork ? draw.among({1500, 4000, 8000})
                         : draw.among({60, 300, 300, 1500, 4000})),
      allowsOpen(!isNetwork && draw.chance(0.15)) {}

Extents Grower::drawExtents(int64_t rank, int64_t elements) {
  lw::Shape sizes;
  while (std::ssize(sizes) < rank) {
    // Leaves room for the other axes to have two elements.
    int64_t others = rank - 1 - std::ssize(sizes);
    sizes.push_back(draw.size(elements >> others));
    elements /= std::max<int64_t>(sizes.back(), 1);
  }
  if (draw.chance(0.5))
    draw.shuffle(sizes);
  Extents extents;
  for (int64_t size : llvm::reverse(sizes))
    extents.push_back(
        {size, allowsOpen && draw.chance(extents.empty() ? 0.7 : 0.2)});
  return extents;
}

Extents Grower::drawBroadcastPartner(Extents extents) {
  if (draw.chance(0.5))
    return extents;
  for (Extent &extent : extents) {
    if (extent == Extent{1} && draw.chance(0.3))
      extent = {draw.size(9), allowsOpen && draw.chance(0.2)};
    else if (draw.chance(0.5))
      extent = {1};
  }
  if (draw.chance(0.4))
    extents.erase(extents.begin(),
                  extents.begin() + draw.between(0, std::ssize(extents)));
  else if (draw.chance(0.1))
    extents.insert(extents.begin(), {draw.size(4)});
  return extents;
}

Extents Grower::getExtents(Value value) {
  Extents extents;
  for (auto [axis, size] : llvm::enumerate(contents[value].type.getShape()))
    extents.push_back(
        {size, cast<RankedTensorType>(value.getType()).isDynamicDim(axis)});
  return extents;
}

Type Grower::drawRelated(Value x) {
  Type element = getElements(x);
  if (lw::isQuantized(element) && draw.chance(0.7))
    return draw.quantizedLike(element);
  if (lw::isPlainInteger(element) && draw.chance(0.25))
    return draw.integerType();
  return element;
}

Value Grower::addLeaf(ArrayRef<Extent> extents, TensorValue value,
                      double constantChance) {
  RankedTensorType type = getDeclaredType(extents, value.type.getElementType());
  Value leaf;
  if (type.hasStaticShape() && draw.chance(constantChance)) {
    if (draw.chance(0.1))
      for (size_t width = lw::getElementBytes(type), at = width;
           at < value.bytes.size(); ++at)
        value.bytes[at] = value.bytes[at - width];
    leaf =
        lw::createConstant(builder, builder.getUnknownLoc(), type, value.bytes);
  } else {
    leaf = graph.addInput(type, value);
  }
  contents[leaf] = std::move(value);
  return leaf;
}

Value Grower::addLeaf(ArrayRef<Extent> extents, Type element,
                      double constantChance) {
  return addLeaf(extents, draw.tensor(getActualType(extents, element)),
                 constantChance);
}

Value Grower::addIndices(ArrayRef<Extent> extents, int64_t size) {
  RankedTensorType type = getActualType(extents, draw.integerType());
  if (draw.chance(0.8))
    return addLeaf(extents, draw.integers(type, -size - 1, size + 1), 0.5);
  // Evenly spaced indices may become a slice.
  int64_t start = draw.between(0, size), step = draw.between(-2, 2);
  auto getIndex = [&](int64_t position) { return start + position * step; };
  return addLeaf(extents, makeTensor(type, getIndex), 1);
}

Value Grower::findOperand(ArrayRef<Extent> extents, Type element) {
  bool mayDiffer = lw::isQuantized(element) && draw.chance(0.6);
  auto fitting = llvm::filter_to_vector(values, [&](Value value) {
    return ArrayRef(getExtents(value)) == extents &&
           (mayDiffer ? lw::isQuantized(value.getType())
                      : getElements(value) == element);
  });
  // One of them is often the op's other operand.
  if (!fitting.empty() && draw.chance(fitting.size() > 1 ? 0.75 : 0.2))
    return draw.among(fitting);
  if (lw::getQuantizedAxis(element))
    element = draw.quantizedType();
  return addLeaf(extents, element, 0.35);
}

Value Grower::addOp(StringRef name, ValueRange operands, Type type) {
  // The compiler cannot require one open size to be a multiple of another.
  if (hasMultiples && llvm::any_of(operands, [&](Value operand) {
        return operand != operands.front() && isOpen(operand);
      }))
    return {};
  OperationState state(builder.getUnknownLoc(), name, operands, type,
                       attributes);
  FailureOr<Value> result = lw::detail::inferAndVerify(builder.create(state));
  if (failed(result))
    return {};
  Operation *op = result->getDefiningOp();
  auto declared = cast<RankedTensorType>(result->getType());
  int64_t limit = 3 * budget, staticElements = 1;
  for (int64_t size : declared.getShape())
    staticElements *= std::max<int64_t>(size, 1);
  FailureOr<TensorValue> value = failure();
  if (declared.getRank() <= maxRank && staticElements <= limit)
    value = evaluateOp(op, llvm::map_to_vector<1>(operands, [&](Value operand) {
                         return contents[operand];
                       }));
  auto isDull = [&] {
    if (value->bytes.empty())
      return !contents[operands.front()].bytes.empty();
    return isFlat(*value) && !isFlat(contents[operands.front()]);
  };
  if (failed(value) || value->type.getNumElements() > limit ||
      (isDull() && draw.chance(0.9))) {
    op->erase();
    return {};
  }
  contents[*result] = std::move(*value);
  values.insert_range(operands);
  values.insert(*result);
  return *result;
}

} // namespace lanewise::search
