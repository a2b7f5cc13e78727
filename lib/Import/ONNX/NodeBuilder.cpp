//===- NodeBuilder.cpp - Reads a node's inputs and parameters -------------===//

#include "NodeBuilder.h"

#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Reference/Interpreter.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lanewise::onnx {

Shape getAxisRange(int64_t first, int64_t end) {
  return llvm::to_vector(llvm::seq(std::min(first, end), end));
}

Tensor NodeBuilder::refuse(const Twine &reason) {
  if (!hasFailed())
    refusal = reason.str();
  return abandon();
}

/// Folds ops on single elements at once, since a converter may need the value
/// of a count or a condition that it has just built.
Value NodeBuilder::finishOp(Value result) {
  auto isTiny = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && tensor.getNumElements() == 1 &&
           !lw::isQuantized(type);
  };
  Operation *op = result.getDefiningOp();
  if (!isTiny(result.getType()) ||
      !llvm::all_of(op->getOperandTypes(), isTiny) || isa<lw::PoolOp>(op))
    return result;
  return foldWithInterpreter(*this, result);
}

bool NodeBuilder::requireRoomFor(int64_t elements) {
  if (!surroundings.hasRoomFor(elements))
    fail(kTooManyConstants);
  return !hasFailed();
}

void NodeBuilder::requireOneType(size_t first) {
  for (Tensor other : llvm::drop_begin(inputs, first))
    if (other && other.element() != inputs[first].element())
      fail(llvm::formatv("{0} has inputs of both {1} and {2}", row->name,
                         inputs[first].element(), other.element()));
}

const AttributeValue *NodeBuilder::findAttribute(StringRef name) const {
  auto found = node.attributes.find(std::string_view(name));
  return found == node.attributes.end() ? nullptr : &found->second;
}

Tensor NodeBuilder::findInput(StringRef name) {
  for (auto [declared, given] : llvm::zip(row->getInputs(), inputs))
    if (declared.name == name)
      return given;
  return {*this, nullptr};
}

bool NodeBuilder::has(StringRef name) {
  return findAttribute(name) || findInput(name);
}

template <typename T>
SmallVector<T> NodeBuilder::getList(StringRef name, ArrayRef<T> fallback,
                                    StringRef kind) {
  std::optional<SmallVector<T>> values;
  if (const AttributeValue *attribute = findAttribute(name)) {
    if (const auto *one = std::get_if<T>(attribute))
      values = {*one};
    else if (const auto *many = std::get_if<SmallVector<T>>(attribute))
      values = *many;
  } else if (Tensor input = findInput(name)) {
    if constexpr (std::is_integral_v<T>) {
      if (std::optional<Sizes> elements = input.getElements())
        values = llvm::map_to_vector(
            *elements, [&](const Size &size) { return getFixed(size); });
    } else {
      values = input.getFloats();
      if (surroundings.sizes.followsFromShapes(input))
        refuse("its input " + quoteName(name) + " depends on an open size");
    }
  } else {
    values.emplace(fallback);
  }
  if (!values)
    fail(row->name + "'s " + quoteName(name) + " must hold " + kind);
  return values.value_or(SmallVector<T>(fallback));
}

Shape NodeBuilder::getInts(StringRef name, ArrayRef<int64_t> fallback) {
  return getList(name, fallback, "integers");
}

Sizes NodeBuilder::getSizes(StringRef name) {
  if (std::optional<Sizes> elements = findInput(name).getElements())
    return *elements;
  return llvm::to_vector_of<Size, 4>(getInts(name));
}

SmallVector<float> NodeBuilder::getFloats(StringRef name,
                                          ArrayRef<float> fallback) {
  return getList(name, fallback, "floats");
}

int64_t NodeBuilder::getInt(StringRef name, std::optional<int64_t> fallback) {
  Shape values = getInts(name, fallback ? Shape{*fallback} : Shape{});
  if (values.size() == 1)
    return values.front();
  fail(row->name + " needs one integer as " + quoteName(name));
  return fallback.value_or(1);
}

float NodeBuilder::getFloat(StringRef name, float fallback) {
  SmallVector<float> values = getFloats(name, fallback);
  if (values.size() == 1)
    return values.front();
  fail(row->name + " needs one float as " + quoteName(name));
  return fallback;
}

StringRef NodeBuilder::getString(StringRef name, StringRef fallback) {
  // The row lists the choices, so an attribute that is there is one of them.
  const auto *text = std::get_if<std::string>(findAttribute(name));
  return text && !text->empty() ? StringRef(*text) : fallback;
}

std::vector<std::string> NodeBuilder::getStrings(StringRef name) {
  const AttributeValue *attribute = findAttribute(name);
  if (const auto *texts = std::get_if<std::vector<std::string>>(attribute))
    return *texts;
  if (attribute)
    fail(row->name + "'s " + quoteName(name) + " must hold strings");
  return {};
}

Tensor NodeBuilder::getTensor(StringRef name) {
  const AttributeValue *attribute = findAttribute(name);
  if (!attribute)
    return {*this, nullptr};
  if (const auto *tensor = std::get_if<StoredTensor>(attribute))
    return read(*tensor, "attribute " + quoteName(name));
  return fail(row->name + "'s " + quoteName(name) + " must hold a tensor");
}

Type NodeBuilder::getElementType(StringRef name, Type fallback) {
  int64_t code = getInt(name, 0);
  if (code == 0)
    return fallback;
  if (Type type = onnx::getElementType(code, *getContext()))
    return type;
  refuse("attribute " + quoteName(name) + " asks for element type " +
         getElementTypeName(code));
  return fallback;
}

Tensor NodeBuilder::read(StoredTensor tensor, const Twine &what,
                         bool mayBePacked, SmallVector<double> *unrounded) {
  if (!onnx::getElementType(tensor.elementType, *getContext()) &&
      !tensor.holdsDoubles() && !(mayBePacked && tensor.getPackedBits()))
    return refuse(what + " has element type " +
                  getElementTypeName(tensor.elementType));
  llvm::Expected<Tensor> constant =
      readTensor(tensor, surroundings.model.path, *this, unrounded);
  if (!constant)
    return fail("cannot read " + what + ": " + toString(constant.takeError()));
  if (tensor.getPackedBits())
    packed.push_back(*constant);
  return *constant;
}

std::optional<Shape> NodeBuilder::evaluateIntegers(Tensor x) {
  if (std::optional<Shape> known = x.getIntegers();
      known || !x || lw::isFloat(x.element()))
    return known;
  std::optional<TensorValue> value = evaluateConstant(x);
  return value ? constant(x.shape(), x.element(), value->bytes).getIntegers()
               : std::nullopt;
}

Tensors NodeBuilder::importGraph(StringRef name, ArrayRef<Tensor> arguments) {
  const auto *graph =
      std::get_if<std::shared_ptr<const Graph>>(findAttribute(name));
  if (!graph || (*graph)->inputs.size() != arguments.size())
    fail(row->name + " needs a graph of " + Twine(arguments.size()) +
         " inputs as " + quoteName(name));
  return hasFailed() ? Tensors()
                     : surroundings.importGraph(**graph, arguments, *this);
}

Tensor NodeBuilder::convertAs(StringRef type, ArrayRef<Tensor> operands) {
  if (hasFailed())
    return abandon();
  llvm::SaveAndRestore ownRow(row, &getOperator(type));
  llvm::SaveAndRestore ownInputs(inputs, Tensors(operands));
  return row->convert(*this);
}

Tensor NodeBuilder::giveAll(ArrayRef<Tensor> results) {
  if (hasFailed() || results.empty())
    return fail(row->name + " has no outputs");
  laterOutputs.assign(results.drop_front());
  return results.front();
}

int64_t NodeBuilder::resolveAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  fail(llvm::formatv("{0}'s axis {1} is outside a tensor of rank {2}",
                     row->name, axis, rank));
  return 0;
}

Shape NodeBuilder::getAxes(int64_t rank, ArrayRef<int64_t> fallback) {
  Shape axes;
  for (int64_t given : getInts("axes", fallback)) {
    int64_t axis = resolveAxis(given, rank);
    if (llvm::is_contained(axes, axis))
      fail(row->name + " names axis " + Twine(axis) + " twice");
    if (hasFailed())
      return {};
    axes.push_back(axis);
  }
  return axes;
}

Shape NodeBuilder::getAxisSet(int64_t rank) {
  Shape axes = llvm::map_to_vector(
      getInts("axes"), [&](int64_t axis) { return resolveAxis(axis, rank); });
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  return hasFailed() ? Shape() : axes;
}

} // namespace lanewise::onnx
