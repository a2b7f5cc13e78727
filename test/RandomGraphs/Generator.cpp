//===- Generator.cpp - Makes a valid graph of a seed ----------------------===//

#include "Generator.h"

#include "Grower.h"
#include "lanewise/Dialect/LW/Attributes.h"
#include "lanewise/Dialect/LW/LWOps.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;

namespace lanewise::search {
namespace {

/// Proposes ops. Invalid ones are dropped, so a recipe need not know its op's
/// rules, only come near them often enough.
class Generator : Grower {
public:
  Generator(uint64_t seed, bool isLayers, MLIRContext &context)
      : Grower(seed, context), isLayers(isLayers) {
    if (isLayers)
      budget = 10000;
  }
  Case run() &&;

private:
  /// Proposes an op that reads the given value. Null means that it was invalid.
  using Recipe = std::function<Value(Value)>;
  std::vector<Recipe> listRecipes();
  Extents drawImages();
  Value addLayerInput();

  Value pointwise(RegisteredOperationName name, Value x);
  Type drawPointwiseResult(OperationName name, Value x);
  void drawPointwiseAttribute(StringRef name, Value x, Type result);
  Value table(Value x);
  Value stack(Value x);
  Value concat(Value x);
  Value reshape(Value x);
  Value transpose(Value x);
  Value broadcast(Value x);
  Value slice(Value x);
  Value pad(Value x);
  Value gather(Value x);
  Value gatherNd(Value x);
  Value resize(Value x);
  Value pool(Value x);
  Value reduce(Value x);
  Value argReduce(Value x);
  Value normalize(StringRef name, StringRef parameter, Value x);
  Value convolve(StringRef name, Value x);
  Value matMul(Value x);
  Value contract(StringRef name, Value x, const Extents &weights,
                 unsigned channelAxis, int64_t terms);
  lw::Shape drawWindow(ArrayRef<Extent> image, bool channelsFirst,
                       int64_t lowestPad);
  Value addStoredWeights(const Extents &extents, Type element,
                         double constantChance);
  Value addDequantizedWeights(const Extents &extents, Type element,
                              unsigned channelAxis);
  Value addLayerWeights(const Extents &extents, Type element,
                        unsigned channelAxis);
  Value subtractZeroPoint(Value x);

  bool isLayers;
};

} // namespace

static int64_t countElements(ArrayRef<Extent> extents) {
  int64_t count = 1;
  for (Extent extent : extents)
    count *= extent.size;
  return count;
}

static int64_t getRank(Value value) {
  return cast<RankedTensorType>(value.getType()).getRank();
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

Type Generator::drawPointwiseResult(OperationName name, Value x) {
  auto drawQuantized = [&](unsigned bits) {
    Type type = draw.quantizedType(bits);
    if (getRank(x) == 0 || draw.chance(0.85))
      return type;
    int64_t axis = draw.between(0, getRank(x) - 1);
    return draw.perAxis(type, axis, getExtents(x)[axis].size);
  };
  StringRef op = name.stripDialect();
  if (op == "quantize" || op == "requantize")
    return drawQuantized(draw.chance(0.1) ? 32 : 0);
  if (op == "bitcast") {
    unsigned bits = lw::getStorageBits(x.getType());
    return bits < 64 && draw.chance(0.5) ? drawQuantized(bits)
                                         : draw.integerType(bits);
  }
  if (op == "dequantize")
    return draw.floatType();
  if (op == "cast")
    return draw.plainType();
  if (op == "zero_point")
    return builder.getI8Type();
  if (op == "rescale")
    return draw.integerType();
  return op == "compare" ? draw.boolType() : drawRelated(x);
}

void Generator::drawPointwiseAttribute(StringRef name, Value x, Type result) {
  if (name == "overflow") {
    drawEnum(name, lw::getMaxEnumValForOverflow());
  } else if (name == "rounding") {
    drawEnum(name, lw::getMaxEnumValForRounding());
  } else if (name == "predicate") {
    drawEnum(name, lw::getMaxEnumValForPredicate());
  } else if (name == "alpha") {
    set(name, builder.getF32FloatAttr(draw.coefficient()));
  } else if (name == "min" || name == "max") {
    double stretch = lw::isPlainInteger(result) ? draw.among({1, 40}) : 1;
    if (draw.chance(0.75))
      set(name, builder.getF64FloatAttr(draw.coefficient() * stretch));
  } else if (name == "input_zero_point" || name == "output_zero_point") {
    Type type = name.starts_with("input") ? x.getType() : result;
    if (lw::isPlainInteger(type) && draw.chance(0.6))
      setInteger(name, draw.extreme() ? draw.between(lw::getStorageMin(type),
                                                     lw::getStorageMax(type))
                                      : draw.between(-128, 127));
  } else if (name == "multipliers") {
    int64_t count =
        getRank(x) > 0 && draw.chance(0.4) ? getExtents(x).back().size : 1;
    SmallVector<int32_t> multipliers(count), shifts(count);
    for (auto [multiplier, shift] : llvm::zip(multipliers, shifts)) {
      multiplier = draw.between(draw.extreme() ? 0 : 1 << 30, INT32_MAX);
      shift = draw.extreme() ? draw.between(1, 62) : draw.between(28, 40);
    }
    set(name, builder.getDenseI32ArrayAttr(multipliers));
    set("shifts", builder.getDenseI32ArrayAttr(shifts));
  } else if (name != "shifts") {
    drawFlag(name);
  }
}

Value Generator::pointwise(RegisteredOperationName name, Value x) {
  auto drawPartner = [&](Type element) {
    // A value of any shape may happen to broadcast.
    if (draw.chance(0.3))
      return draw.among(values);
    return findOperand(drawBroadcastPartner(getExtents(x)), element);
  };
  SmallVector<Value> operands = {x};
  if (!name.hasTrait<OpTrait::OneOperand>())
    operands.push_back(drawPartner(drawRelated(x)));
  if (draw.chance(0.4))
    std::swap(operands.front(), operands.back());
  if (name.hasTrait<OpTrait::NOperands<3>::Impl>())
    operands.insert(operands.begin(), drawPartner(draw.boolType()));
  Type result = drawPointwiseResult(name, x);
  for (StringAttr attribute : name.getAttributeNames())
    drawPointwiseAttribute(attribute, x, result);
  if (lw::isQuantized(result) &&
      llvm::is_contained({"mul", "abs", "clamp", "leaky_relu", "prelu"},
                         name.stripDialect()))
    drawFlag(lw::f64RatioAttrName, 0.2);
  return addOp(name.getStringRef(), operands, result);
}

Value Generator::table(Value x) {
  if (lw::getStorageBits(x.getType()) == 16)
    return addOp("lw.table",
                 {x, addLeaf(Extent{513}, builder.getI16Type(), 0.8)},
                 builder.getI32Type());
  Type element = draw.anyType();
  return addOp("lw.table", {x, addLeaf(Extent{256}, element, 0.8)}, element);
}

//===----------------------------------------------------------------------===//
// Ops that move data
//===----------------------------------------------------------------------===//

Value Generator::stack(Value x) {
  bool mixes = draw.chance(0.3);
  auto drawElement = [&] { return mixes ? drawRelated(x) : getElements(x); };
  SmallVector<Value> inputs = {x};
  for (int more = draw.among({0, 1, 1, 1, 2, 2, 3, 3, 4, 7}); more > 0; --more)
    inputs.push_back(findOperand(getExtents(x), drawElement()));
  std::swap(inputs.front(), inputs[draw.between(0, std::ssize(inputs) - 1)]);
  setInteger("axis", draw.chance(0.3) ? -1 : drawAxis(getRank(x) + 1));
  return addOp("lw.stack", inputs, drawElement());
}

Value Generator::concat(Value x) {
  if (getRank(x) == 0)
    return {};
  bool mixes = draw.chance(0.3);
  auto drawElement = [&] { return mixes ? drawRelated(x) : getElements(x); };
  int64_t axis = drawAxis(getRank(x));
  SmallVector<Value> inputs = {x};
  for (int more = draw.among({0, 1, 1, 1, 2, 2, 3}); more > 0; --more) {
    Extents extents = getExtents(x);
    if (Extent &along = extents[axis < 0 ? axis + getRank(x) : axis];
        draw.chance(0.6))
      along = {draw.size(along.size + 3)};
    inputs.push_back(findOperand(extents, drawElement()));
  }
  std::swap(inputs.front(), inputs[draw.between(0, std::ssize(inputs) - 1)]);
  setInteger("axis", axis);
  return addOp("lw.concat", inputs, drawElement());
}

Value Generator::reshape(Value x) {
  Extents extents = getExtents(x);
  for (int changes = draw.between(1, 4); changes > 0; --changes) {
    auto *place = extents.begin() + draw.between(0, std::ssize(extents));
    if (place == extents.end() || draw.chance(0.15)) {
      extents.insert(place, {1});
    } else if (place != extents.begin() && draw.chance(0.55)) {
      place[-1] = {place[-1].size * place->size, place[-1].open || place->open};
      extents.erase(place);
    } else if (*place == Extent{1}) {
      extents.erase(place);
    } else {
      int64_t factor = draw.between(1, std::max<int64_t>(place->size, 1));
      while (place->size % factor != 0)
        --factor;
      place->size /= factor;
      extents.insert(place + draw.between(0, 1), {factor});
    }
  }
  Type element = getElements(x);
  if (lw::getQuantizedAxis(element))
    element = lw::withQuantizedAxis(element, draw.between(0, maxRank - 1));
  Value result = addOp("lw.reshape", x, getDeclaredType(extents, element));
  auto multiplyStaticSizes = [](Value value) {
    return llvm::product_of(llvm::make_filter_range(
        cast<ShapedType>(value.getType()).getShape(), ShapedType::isStatic));
  };
  hasMultiples |=
      result && multiplyStaticSizes(result) != multiplyStaticSizes(x);
  return result;
}

Value Generator::transpose(Value x) {
  lw::Shape order = llvm::to_vector(llvm::seq(getRank(x)));
  draw.shuffle(order);
  setList("permutation", order);
  Type element = getElements(x);
  if (std::optional<unsigned> axis = lw::getQuantizedAxis(element))
    element = lw::withQuantizedAxis(element,
                                    llvm::find(order, *axis) - order.begin());
  return addOp("lw.transpose", x, element);
}

Value Generator::broadcast(Value x) {
  Extents extents = getExtents(x);
  while (draw.chance(0.4))
    extents.insert(extents.begin(), {1});
  for (Extent &extent : extents)
    if (extent == Extent{1} && draw.chance(0.8))
      extent = {draw.size(17)};
  return addOp("lw.broadcast", x, getDeclaredType(extents, getElements(x)));
}

Value Generator::slice(Value x) {
  lw::Shape starts, sizes, strides;
  for (auto [size, open] : getExtents(x)) {
    int64_t start = 0, count = open ? -1 : size, stride = 1;
    if (!open && size > 0 && draw.chance(0.6)) {
      stride = draw.among({1, 1, 1, 1, 2, 2, 3, 4, 5, -1, -1, -2, -3});
      start = draw.between(0, draw.chance(0.7) ? (size - 1) / 3 : size - 1);
      count = (size - 1 - start) / std::abs(stride) + 1;
      if (draw.chance(0.4))
        count = draw.size(count);
      if (stride < 0)
        start = size - 1 - start;
    }
    starts.push_back(start);
    sizes.push_back(count);
    strides.push_back(stride);
  }
  setList("starts", starts);
  setList("sizes", sizes);
  if (llvm::count(strides, 1) < getRank(x))
    setList("strides", strides);
  return addOp("lw.slice", x, getElements(x));
}

Value Generator::pad(Value x) {
  lw::Shape pads(2 * getRank(x));
  for (auto [axis, extent] : llvm::enumerate(getExtents(x)))
    if (!extent.open && draw.chance(0.55))
      for (size_t at : {axis, axis + getRank(x)})
        pads[at] = draw.among({0, 0, 1, 1, 1, 2, 2, 3, 7, 16, -1, -2});
  setList("pads", pads);
  SmallVector<Value> operands = {x};
  if (draw.chance(0.4))
    drawEnum("mode", lw::getMaxEnumValForPadMode());
  else if (draw.chance(0.5))
    operands.push_back(findOperand({}, getElements(x)));
  return addOp("lw.pad", operands, getElements(x));
}

Value Generator::gather(Value x) {
  Extents extents = getExtents(x);
  if (extents.empty())
    return {};
  int64_t axis = draw.between(0, getRank(x) - 1);
  int64_t batch = draw.chance(0.3) ? draw.between(0, axis) : 0;
  Extents shape(ArrayRef(extents).take_front(batch));
  shape.append(drawExtents(draw.among({0, 1, 1, 1, 2}), 20));
  // Computed indices, as an arg_reduce gives, or any other integers.
  Value indices = draw.chance(0.3) ? draw.among(values)
                                   : addIndices(shape, extents[axis].size);
  setInteger("axis", draw.chance(0.3) ? axis - getRank(x) : axis);
  setInteger("batch_dims", batch);
  return addOp("lw.gather", {x, indices}, getElements(x));
}

Value Generator::gatherNd(Value x) {
  Extents extents = getExtents(x);
  int64_t batch = draw.chance(0.3) ? draw.between(0, getRank(x)) : 0;
  int64_t depth = draw.between(0, getRank(x) - batch);
  Extents shape(ArrayRef(extents).take_front(batch));
  shape.append(drawExtents(draw.between(0, 2), 20));
  shape.push_back({depth});
  setInteger("batch_dims", batch);
  return addOp("lw.gather_nd",
               {x, addIndices(shape, depth ? extents[batch].size : 1)},
               getElements(x));
}

Value Generator::resize(Value x) {
  Extents extents = getExtents(x);
  if (extents.size() != 4)
    return {};
  for (Extent &extent : MutableArrayRef(extents).slice(1, 2))
    extent = {draw.chance(0.4) ? extent.size * draw.between(1, 3)
                               : draw.size(2 * extent.size + 2)};
  drawEnum("kind", lw::getMaxEnumValForResizeKind());
  drawFlag("align_corners");
  drawFlag("half_pixel");
  return addOp("lw.resize", x, getDeclaredType(extents, getElements(x)));
}

//===----------------------------------------------------------------------===//
// Ops that reduce
//===----------------------------------------------------------------------===//

/// Sets how the window moves, and returns its sizes.
lw::Shape Generator::drawWindow(ArrayRef<Extent> image, bool channelsFirst,
                                int64_t lowestPad) {
  lw::Shape sizes, strides, dilations, begins, ends;
  bool same = draw.chance(0.4);
  for (Extent extent : image.slice(channelsFirst ? 2 : 1, image.size() - 2)) {
    int64_t size = draw.among({1, 1, 2, 2, 3, 3, 3, 4, 5, 7});
    if (draw.chance(0.1) || (!same && size > extent.size))
      size = std::max<int64_t>(extent.size, 1);
    sizes.push_back(size);
    strides.push_back(draw.among<int64_t>({1, 1, 1, 2, 2, 3, size}));
    dilations.push_back(draw.between(1, 3));
    begins.push_back(same ? (size - 1) / 2 : draw.between(lowestPad, 3));
    ends.push_back(same ? size / 2 : draw.between(lowestPad, 3));
  }
  begins.append(ends);
  if (draw.chance(0.65))
    setList("strides", strides);
  if (draw.chance(0.2))
    setList("dilations", dilations);
  if (same || draw.chance(0.4))
    setList("pads", begins);
  if (channelsFirst)
    set("layout",
        lw::LayoutAttr::get(builder.getContext(), lw::Layout::ChannelsFirst));
  return sizes;
}

Value Generator::pool(Value x) {
  if (getRank(x) < 3)
    return {};
  setList("window", drawWindow(getExtents(x), draw.chance(0.3), 0));
  drawEnum("kind", draw.chance(0.5) ? unsigned(lw::PoolKind::Average)
                                    : lw::getMaxEnumValForPoolKind());
  drawEnum("rounding", lw::getMaxEnumValForSizeRounding());
  drawFlag("count_padding");
  return addOp("lw.pool", x,
               draw.chance(0.3) ? drawRelated(x) : getElements(x));
}

Value Generator::reduce(Value x) {
  lw::Shape axes = llvm::to_vector(llvm::seq(getRank(x)));
  draw.shuffle(axes);
  axes.truncate(std::min<size_t>(
      axes.size(), draw.among<int64_t>({0, 1, 1, 1, 1, 2, 2, 2, 3, maxRank})));
  for (int64_t &axis : axes)
    axis -= draw.chance(0.2) ? getRank(x) : 0;
  setList("axes", axes);
  drawEnum("kind", lw::getMaxEnumValForReduceKind());
  return addOp("lw.reduce", x,
               draw.chance(0.6) ? drawRelated(x) : getElements(x));
}

Value Generator::argReduce(Value x) {
  setInteger("axis", drawAxis(getRank(x)));
  drawEnum("kind", lw::getMaxEnumValForExtremum());
  drawFlag("last");
  return addOp("lw.arg_reduce", x,
               builder.getIntegerType(draw.among({32, 64})));
}

Value Generator::normalize(StringRef name, StringRef parameter, Value x) {
  setInteger("axis", draw.chance(0.4) ? -1 : drawAxis(getRank(x)));
  if (draw.chance(0.4))
    set(parameter, builder.getF32FloatAttr(draw.coefficient()));
  return addOp(name, x, drawRelated(x));
}

/// Integers that often fit four bits.
Value Generator::addStoredWeights(const Extents &extents, Type element,
                                  double constantChance) {
  if (lw::isFloat(element) || draw.chance(0.6))
    return addLeaf(extents, element, constantChance);
  int64_t low = lw::isUnsigned(element) || draw.chance(0.2) ? 0 : -8;
  if (draw.chance(0.4))
    low = std::clamp(lw::getZeroPoint(element) - 8, lw::getStorageMin(element),
                     lw::getStorageMax(element) - 15);
  return addLeaf(extents,
                 makeTensor(getActualType(extents, element),
                            [&](int64_t) { return low + draw.between(0, 15); }),
                 constantChance);
}

/// Bytes with a scale for each channel, or for each block of the last axis.
Value Generator::addDequantizedWeights(const Extents &extents, Type element,
                                       unsigned channelAxis) {
  int64_t block = draw.among({2, 8, 16, 32});
  if (extents.back().size % block || draw.chance(0.3)) {
    Type stored = draw.perAxis(draw.quantizedType(8), channelAxis,
                               extents[channelAxis].size);
    return addOp("lw.dequantize", addStoredWeights(extents, stored, 1),
                 element);
  }
  Extents blocks = extents;
  blocks.back().size /= block;
  blocks.push_back({block});
  Value weights = addOp(
      "lw.cast", addStoredWeights(blocks, draw.integerType(8), 1), element);
  blocks.back() = {1};
  if (weights && draw.chance(0.4))
    weights = addOp("lw.sub", {weights, addLeaf(blocks, element, 1)}, element);
  if (weights)
    weights = addOp("lw.mul", {weights, addLeaf(blocks, element, 1)}, element);
  return weights
             ? addOp("lw.reshape", weights, getDeclaredType(extents, element))
             : weights;
}

Value Generator::addLayerWeights(const Extents &extents, Type element,
                                 unsigned channelAxis) {
  // The attributes are meant for the contraction.
  llvm::SaveAndRestore own(attributes, {});
  Value weights = lw::isFloat(element) && draw.chance(0.7)
                      ? addDequantizedWeights(extents, element, channelAxis)
                      : nullptr;
  return weights ? weights : addStoredWeights(extents, element, 0.65);
}

/// The zero point is known only at run time, as after a dynamic quantization.
Value Generator::subtractZeroPoint(Value x) {
  Type wide = builder.getIntegerType(draw.among({16, 32}));
  if (!lw::isPlainInteger(x.getType()) || lw::getStorageBits(x.getType()) != 8)
    return {};
  Value zero = addOp("lw.cast", addLeaf({}, getElements(x), 0), wide);
  Value data = addOp("lw.cast", x, wide);
  return zero && data ? addOp("lw.sub", {data, zero}, wide) : nullptr;
}

/// Adds weights of the given extents, perhaps a bias, and the op.
Value Generator::contract(StringRef name, Value x, const Extents &weights,
                          unsigned channelAxis, int64_t terms) {
  // The interpreter takes about a second for so many.
  constexpr int64_t maxProducts = 20'000'000;
  int64_t channels = weights[channelAxis].size;
  if (countElements(weights) > 8 * budget ||
      contents[x].type.getNumElements() * countElements(weights) >
          maxProducts * std::max<int64_t>(getExtents(x).back().size, 1))
    return {};
  Type element = getElements(x), bias = element, result = element;
  double magnitude = 1 / std::sqrt(double(std::max<int64_t>(terms, 1)));
  // Only sums of 32 bits get the tiles for bytes.
  bool staysNarrow = isLayers && !lw::isFloat(element) && draw.chance(0.8);
  if (staysNarrow) {
    if (lw::isQuantized(element))
      element = draw.quantizedType(8, magnitude);
    else if (lw::getStorageBits(element) != 8 || draw.chance(0.3))
      element = draw.integerType(8);
    result = lw::isQuantized(element) && draw.chance(0.5)
                 ? draw.quantizedType(8)
                 : builder.getI32Type();
    if (lw::isQuantized(element) && draw.chance(0.3))
      element = draw.perAxis(element, channelAxis, channels);
  } else if (lw::isQuantized(element)) {
    element = draw.chance(0.6) ? draw.quantizedType(8, magnitude)
                               : draw.quantizedLike(element, magnitude);
    if (draw.chance(0.4))
      element = draw.perAxis(element, channelAxis, channels);
    result = draw.chance(0.1) ? draw.integerType() : draw.quantizedLike(result);
    if (draw.chance(0.7))
      drawEnum("scaling", lw::getMaxEnumValForScaling());
  } else if (lw::isPlainInteger(element)) {
    element = drawRelated(x);
    result = draw.chance(0.5) ? builder.getI32Type() : draw.integerType();
  }
  SmallVector<Value> operands = {
      x, isLayers ? addLayerWeights(weights, element, channelAxis)
         : draw.chance(0.15) && !lw::getQuantizedAxis(element)
             ? findOperand(weights, element)
             : addLeaf(weights, element, 0.8)};
  if (draw.chance(0.4))
    return addOp(name, operands, result);
  if (lw::isFloat(bias)) {
    operands.push_back(addLeaf(Extent{channels}, bias, 0.8));
  } else {
    bias = draw.among<Type>(
        {builder.getI32Type(), builder.getI64Type(), draw.quantizedType(32),
         draw.perAxis(draw.quantizedType(32), 0, channels)});
    if (staysNarrow)
      bias = builder.getI32Type();
    int64_t limit = draw.extreme() ? INT32_MAX : 2000;
    operands.push_back(addLeaf(
        Extent{channels},
        draw.integers(RankedTensorType::get(channels, bias), -limit, limit),
        0.8));
  }
  return addOp(name, operands, result);
}

Value Generator::convolve(StringRef name, Value x) {
  Extents image = getExtents(x);
  if (image.size() < 3)
    return {};
  bool channelsFirst = draw.chance(0.3);
  int64_t inputs = (channelsFirst ? image[1] : image.back()).size;
  int64_t groups =
      std::max<int64_t>(draw.among<int64_t>({1, 1, 1, inputs, inputs,
                                             draw.between(1, inputs + 1)}),
                        1);
  while (inputs % groups != 0)
    --groups;
  setInteger("groups", groups);
  int64_t outputs = groups * (groups == 1        ? draw.size(40)
                              : draw.chance(0.6) ? 1
                                                 : draw.size(8));
  Extents weights;
  for (int64_t size :
       drawWindow(image, channelsFirst, name == "lw.conv" ? 0 : -2))
    weights.push_back({size});
  weights.insert(channelsFirst ? weights.begin() : weights.end(),
                 {inputs / groups});
  int64_t terms = countElements(weights);
  weights.insert(weights.begin(), {outputs});
  return contract(name, x, weights, 0, terms);
}

Value Generator::matMul(Value x) {
  Extents lhs = getExtents(x), weights;
  if (lhs.size() < 2)
    return {};
  if (draw.chance(0.35))
    weights = drawBroadcastPartner(Extents(ArrayRef(lhs).drop_back(2)));
  Extent depth = lhs.back(), columns = {draw.size(isLayers ? 200 : 70)};
  drawFlag("transpose_rhs", 0.5);
  bool transposed = bool(attributes.get("transpose_rhs"));
  weights.append({transposed ? columns : depth, transposed ? depth : columns});
  return contract("lw.matmul", x, weights,
                  weights.size() - (transposed ? 2 : 1), depth.size);
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

/// A recipe stands in the list as often as it is to be chosen.
std::vector<Generator::Recipe> Generator::listRecipes() {
  std::vector<Recipe> recipes;
  auto add = [&](int weight, auto recipe, auto... arguments) {
    recipes.insert(recipes.end(), weight,
                   std::bind_front(recipe, this, arguments...));
  };
  auto find = [&](StringRef name) {
    return *RegisteredOperationName::lookup(name, builder.getContext());
  };
  if (isLayers) {
    add(12, &Generator::matMul);
    add(12, &Generator::convolve, "lw.conv");
    add(1, &Generator::convolve, "lw.conv_transpose");
    add(4, &Generator::subtractZeroPoint);
    add(2, &Generator::gather);
    for (auto neighbour : {&Generator::pad, &Generator::slice,
                           &Generator::transpose, &Generator::reshape})
      add(1, neighbour);
    add(2, &Generator::pointwise, find("lw.add"));
    return recipes;
  }
  for (RegisteredOperationName name :
       builder.getContext()->getRegisteredOperations()) {
    bool common = llvm::is_contained({"add", "sub", "mul", "clamp", "cast",
                                      "quantize", "dequantize", "requantize"},
                                     name.stripDialect());
    if (name.hasTrait<lw::Pointwise>())
      add(common ? 4 : 1, &Generator::pointwise, name);
  }
  add(1, &Generator::table);
  add(5, &Generator::stack);
  add(5, &Generator::concat);
  add(6, &Generator::reshape);
  add(6, &Generator::transpose);
  add(2, &Generator::broadcast);
  add(6, &Generator::slice);
  add(6, &Generator::pad);
  add(2, &Generator::gather);
  add(1, &Generator::gatherNd);
  add(3, &Generator::resize);
  add(9, &Generator::pool);
  add(5, &Generator::reduce);
  add(1, &Generator::argReduce);
  add(2, &Generator::normalize, "lw.softmax", "beta");
  add(1, &Generator::normalize, "lw.l2_normalize", "epsilon");
  add(7, &Generator::convolve, "lw.conv");
  add(3, &Generator::convolve, "lw.conv_transpose");
  add(4, &Generator::matMul);
  if (isNetwork) {
    add(70, &Generator::pool);
    add(50, &Generator::convolve, "lw.conv");
    add(20, &Generator::normalize, "lw.softmax", "beta");
    add(10, &Generator::concat);
    add(10, &Generator::matMul);
    add(25, &Generator::pointwise, find("lw.add"));
  }
  return recipes;
}

/// Some images, each much higher than it is wide.
Extents Generator::drawImages() {
  int64_t batch = draw.among({1, 1, 1, 2, 3}), channels = draw.between(1, 20);
  int64_t pixels = budget / batch / channels;
  int64_t width = draw.between(1, int64_t(std::sqrt(double(pixels))));
  return {{batch}, {pixels / width}, {width}, {channels}};
}

/// Rows or an image, often deep and tall enough for any tile.
Value Generator::addLayerInput() {
  int64_t depth =
      draw.chance(0.75)
          ? draw.among({3, 16, 27, 30, 32, 33, 61, 64, 96, 128, 130, 257})
          : draw.size(100);
  Extents extents = {{draw.among({1, 1, 2, 3}), draw.chance(0.15)}};
  if (draw.chance(0.4))
    extents.append({{draw.between(1, 7)}, {draw.between(1, 7)}});
  else if (draw.chance(0.6))
    extents.push_back({draw.among({2, 3, 5, 16, 17, 24}), draw.chance(0.15)});
  extents.push_back({depth});
  return addLeaf(extents,
                 draw.chance(0.5)   ? draw.quantizedType(8)
                 : draw.chance(0.5) ? draw.floatType()
                                    : draw.integerType(8),
                 0.05);
}

Case Generator::run() && {
  constexpr int triesOfRecipe = 6, maxRecipes = 1000;
  std::vector<Recipe> recipes = listRecipes();
  int64_t rank =
      draw.among({0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5, 5, 6});
  if (isLayers)
    values.insert(addLayerInput());
  else if (isNetwork)
    values.insert(addLeaf(
        drawImages(),
        draw.chance(0.5) ? draw.floatType() : draw.quantizedType(8), 0));
  else
    values.insert(addLeaf(drawExtents(rank, budget), draw.anyType(), 0.02));

  size_t count = draw.between(1, isLayers ? 3 : draw.chance(0.15) ? 30 : 8);
  SmallVector<Value> made;
  for (int turn = 0; turn < maxRecipes && made.size() < count; ++turn) {
    Recipe recipe = draw.among(recipes);
    for (int attempt = 0; attempt < triesOfRecipe; ++attempt) {
      attributes.clear();
      if (Value result =
              recipe(draw.chance(0.75) ? values.back() : draw.among(values))) {
        made.push_back(result);
        break;
      }
    }
  }

  double shown = draw.among({0.0, 0.0, 0.1, 0.4});
  SmallVector<Value> results;
  for (Value value : made)
    if (value.use_empty() || draw.chance(shown))
      results.push_back(value);
  // An input, a constant, or a result for the second time.
  if (draw.chance(0.05))
    results.push_back(draw.among(values));
  graph.setResults(results);
  graph.prune();
  return std::move(graph);
}

Case generateCase(uint64_t seed, bool isLayers, MLIRContext &context) {
  ScopedDiagnosticHandler ignoreRejections(&context, [](Diagnostic &) {});
  return Generator(seed, isLayers, context).run();
}

} // namespace lanewise::search
