//===- Node.cpp - What the rules for TFLite ops build with ----------------===//

#include "Node.h"

#include "ModelImporter.h"

#include "lanewise/Dialect/LW/Attributes.h"
#include "lanewise/Dialect/LW/Constants.h"

using namespace mlir;

namespace lanewise::tflite {

Node::Node(const OpBuilder &position, Location loc, ModelImporter &model,
           const ModelFile &file, unsigned number, ArrayRef<Output> outputs,
           const void *optionsTable)
    : GraphBuilder(position, loc, &model.function.getSizes()), model(model),
      file(file), number(number), importOptions(model.options),
      tables(model.tables), outputs(outputs), optionsTable(optionsTable) {}

const void *Node::getEmptyTable() {
  static const flatbuffers::DetachedBuffer buffer = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(schema::CreateOpaque(builder));
    return builder.Release();
  }();
  return flatbuffers::GetRoot<schema::Opaque>(buffer.data());
}

Value Node::finishOp(Value result) {
  Operation *op = result.getDefiningOp();
  if (isa<lw::MulOp, lw::AbsOp, lw::ClampOp, lw::LeakyReluOp, lw::PReluOp>(
          op) &&
      importOptions.match == MatchedRuntime::LiteRT2 &&
      lw::isQuantized(result.getType()))
    op->setAttr(lw::f64RatioAttrName, getUnitAttr());
  // A later op quantizes its data at run time, where a difference in the last
  // bit can become a whole step. So add in LiteRT's order.
  if (precedesQuantizing && isa<lw::ConvOp, lw::MatMulOp>(op) &&
      lw::isFloat(result.getType()) &&
      lw::ConstantBytes::get(op->getOperand(1)))
    op->setAttr(lw::orderedAttrName, getUnitAttr());
  return model.folding.fold(*this, result);
}

Sizes Node::getSizes(unsigned input) const {
  // No valid size is this large, and sums of such numbers cannot overflow.
  constexpr int64_t limit = 2 * lw::kMaxElements;
  Sizes sizes = inputs[input].getElements().value_or(Sizes());
  for (Size &size : sizes)
    if (std::optional<int64_t> number = size.getConstant())
      size = std::clamp(*number, -limit, limit);
  return sizes;
}

Sizes Node::getSizes(unsigned input, size_t count) {
  Sizes sizes = getSizes(input);
  if (sizes.size() != count)
    fail(llvm::formatv("input {0} has {1} elements, but needs {2}", input,
                       sizes.size(), count));
  sizes.resize(count);
  return sizes;
}

Shape Node::getIntegers(unsigned input) {
  return getIntegers(input, getSizes(input).size());
}

Shape Node::getIntegers(unsigned input, size_t count) {
  return llvm::map_to_vector(getSizes(input, count),
                             [&](const Size &size) { return getFixed(size); });
}

SmallVector<Value> Node::getStarts(unsigned input, int64_t count) {
  Tensor starts = inputs[input].reshape(count);
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t axis) {
    return starts.slice(0, axis, 1).toIndex();
  });
}

int64_t Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  fail(llvm::formatv("axis {0} is outside [{1}, {2})", axis, -rank, rank));
  return 0;
}

int64_t Node::getAxis(unsigned input, int64_t rank) {
  return resolveAxis(getIntegers(input, 1).front(), rank);
}

void Node::requireRank(unsigned input, int64_t rank) {
  if (inputs[input].rank() != rank)
    fail(llvm::formatv("input {0} has rank {1}, but needs {2}", input,
                       inputs[input].rank(), rank));
}

SmallVector<Tensor> Node::makeOutputs(function_ref<Tensor(int64_t)> part) {
  SmallVector<Tensor> results;
  for (auto [index, output] : llvm::enumerate(outputs)) {
    if (hasFailed())
      break;
    setLoc(output.loc);
    results.push_back(relabel(part(int64_t(index)), output.element));
  }
  return results;
}

Tensor Node::relabel(Tensor x, Type element) {
  Type own = x.element();
  if (own == element || lw::getQuantizedAxis(own))
    return x;
  if (lw::getStorageType(own) != lw::getStorageType(element) ||
      lw::isUnsigned(own) != lw::isUnsigned(element))
    return fail(llvm::formatv("it cannot turn '{0}' into '{1}'", own, element));
  return x.bitcast(element);
}

Tensor Node::dequantize(unsigned input) {
  Tensor real = makeResult<lw::DequantizeOp>(inputs[input]);
  ArrayRef<float> scales = fileScales[input];
  if (llvm::all_of(scales, [](float scale) { return scale > 0; }))
    return real;
  // The input's type has stand-ins for the scales that are not positive.
  auto signs = llvm::map_to_vector(scales, [](float scale) {
    return scale == 0 ? 0.0 : std::copysign(1.0, scale);
  });
  std::optional<unsigned> axis = lw::getQuantizedAxis(inputs[input].element());
  if (!axis)
    return real * signs.front();
  return real * numbers(std::ssize(signs), real.element(), signs)
                    .alongAxis(*axis, real.rank());
}

Tensor Node::activate(Tensor x, schema::Activation activation) {
  switch (activation) {
  case schema::Activation::NONE:
    return x;
  case schema::Activation::RELU:
    return x.clamp(0, std::nullopt, resultElement());
  case schema::Activation::RELU_N1_TO_1:
    return x.clamp(-1, 1, resultElement());
  case schema::Activation::RELU6:
    return x.clamp(0, 6, resultElement());
  default:
    return fail("fused activation " + Twine(static_cast<int>(activation)) +
                " " + quoteName(schema::EnumNameActivation(activation)) +
                " is not understood");
  }
}

} // namespace lanewise::tflite
