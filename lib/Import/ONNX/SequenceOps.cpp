//===- SequenceOps.cpp - ONNX's sequences, where their length is known ----===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {

Tensor makeSequence(lw::GraphBuilder &builder, ArrayRef<Tensor> elements) {
  if (builder.hasFailed())
    return {builder, nullptr};
  return {builder, UnrealizedConversionCastOp::create(
                       builder, builder.getLoc(), builder.getNoneType(),
                       llvm::to_vector_of<Value>(elements))
                       .getResult(0)};
}

bool isSequence(Value value) { return value && isa<NoneType>(value.getType()); }

namespace {

/// Longer ones would make too much code.
constexpr int64_t kMaxLength = 4096;

Tensors getElements(NodeBuilder &n) {
  if (!isSequence(n.input(0))) {
    n.fail("needs a sequence as its first input");
    return {};
  }
  return llvm::map_to_vector(Value(n.input(0)).getDefiningOp()->getOperands(),
                             [&](Value element) { return Tensor(n, element); });
}

/// With `mayBeEnd`, the position after the last element is one too.
int64_t getPosition(NodeBuilder &n, int64_t length, bool mayBeEnd) {
  int64_t position = n.getInt("position", mayBeEnd ? length : -1);
  if (position < -length || position >= length + mayBeEnd)
    n.fail(llvm::formatv("position {0} is outside a sequence of {1} tensors",
                         position, length));
  return position < 0 ? position + length : position;
}

Tensor construct(NodeBuilder &n) { return makeSequence(n, n.inputs); }

Tensor length(NodeBuilder &n) {
  return n.integers({}, n.getI64Type(), std::ssize(getElements(n)));
}

Tensor at(NodeBuilder &n) {
  Tensors elements = getElements(n);
  int64_t position = getPosition(n, std::ssize(elements), /*mayBeEnd=*/false);
  return n.hasFailed() ? n.abandon() : elements[position];
}

Tensor insert(NodeBuilder &n) {
  Tensors elements = getElements(n);
  int64_t position = getPosition(n, std::ssize(elements), /*mayBeEnd=*/true);
  if (std::ssize(elements) >= kMaxLength)
    return n.refuse("its sequence would have more than " + Twine(kMaxLength) +
                    " tensors");
  if (!n.hasFailed())
    elements.insert(elements.begin() + position, n.input(1));
  return makeSequence(n, elements);
}

Tensor erase(NodeBuilder &n) {
  Tensors elements = getElements(n);
  int64_t position = getPosition(n, std::ssize(elements), /*mayBeEnd=*/false);
  if (!n.hasFailed())
    elements.erase(elements.begin() + position);
  return makeSequence(n, elements);
}

Tensor concat(NodeBuilder &n) {
  Tensors elements = getElements(n);
  if (elements.empty())
    return n.fail("ConcatFromSequence's sequence is empty");
  bool stacks = n.getInt("new_axis", 0);
  int64_t axis =
      n.resolveAxis(n.getInt("axis"), elements.front().rank() + stacks);
  return stacks ? n.make<lw::StackOp>(elements.front().element(),
                                      llvm::to_vector_of<Value>(elements), axis)
                : n.concatenate(elements, axis);
}

Tensor split(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis", 0), x.rank());
  Sizes sizes = n.getSizes("split");
  if (n.input(1).rank() == 0) {
    int64_t each = n.getInt("split", 1), whole = x.dim(axis);
    if (each < 1)
      return n.fail("SplitToSequence needs a positive 'split'");
    if (whole / each > kMaxLength)
      return n.refuse("its sequence would have more than " + Twine(kMaxLength) +
                      " tensors");
    sizes.assign(whole / each, each);
    if (whole % each)
      sizes.push_back(whole % each);
  }
  std::optional<Tensors> parts = x.split(axis, sizes);
  if (!parts)
    return n.fail("SplitToSequence's parts do not make an axis of size " +
                  n.format(x.extent(axis)));
  if (!n.input(1) && !n.getInt("keepdims", 1))
    for (Tensor &part : *parts)
      part = part.dropAxis(axis);
  return makeSequence(n, *parts);
}

constexpr StringLiteral kNote =
    "no sequence is an input or an output of the model";

constexpr Operator kOperators[] = {
    {"ConcatFromSequence", concat, kPlain, "input_sequence@", "axis new_axis",
     kNote},
    {"SequenceAt", at, kPlain, "input_sequence@ position!", "", kNote},
    {"SequenceConstruct", construct, kPlain, "inputs*", "", kNote},
    {"SequenceEmpty", construct, kPlain, "", "dtype", kNote},
    {"SequenceErase", erase, kPlain, "input_sequence@ position!?", "", kNote},
    {"SequenceInsert", insert, kPlain, "input_sequence@ tensor position!?", "",
     kNote},
    {"SequenceLength", length, kPlain, "input_sequence@", "", kNote},
    {"SplitToSequence", split, kPlain, "input split!?", "axis keepdims", kNote},
};

} // namespace

ArrayRef<Operator> getSequenceOperators() { return kOperators; }

} // namespace lanewise::onnx
