//===- Doubles.cpp - The tensors that a file has as float64 ---------------===//

#include "Doubles.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;

namespace lanewise::onnx {

using Function = double (*)(double, double);

/// The op as a function of doubles, or null if it is not one that is evaluated
/// here. A function of one operand ignores the second.
static Function findFunction(StringRef type) {
  return llvm::StringSwitch<Function>(type)
      .Cases(
          {"Cast", "CastLike", "Identity", "Reshape", "Squeeze", "Unsqueeze"},
          [](double x, double) { return x; })
      .Case("Add", [](double x, double y) { return x + y; })
      .Case("Sub", [](double x, double y) { return x - y; })
      .Case("Mul", [](double x, double y) { return x * y; })
      .Case("Div", [](double x, double y) { return x / y; })
      .Case("Pow", [](double x, double y) { return std::pow(x, y); })
      .Case("Min", [](double x, double y) { return std::min(x, y); })
      .Case("Max", [](double x, double y) { return std::max(x, y); })
      .Case("Neg", [](double x, double) { return -x; })
      .Case("Reciprocal", [](double x, double) { return 1 / x; })
      .Case("Sqrt", [](double x, double) { return std::sqrt(x); })
      .Case("Floor", [](double x, double) { return std::floor(x); })
      .Case("Ceil", [](double x, double) { return std::ceil(x); })
      .Case("Round", [](double x, double) { return std::nearbyint(x); })
      .Default(nullptr);
}

void Doubles::addConstant(StringRef name, ArrayRef<double> values) {
  tensors[name] = std::ssize(values) <= lw::GraphSizes::maxElements
                      ? std::optional(Values(values))
                      : std::nullopt;
}

std::optional<Doubles::Values>
Doubles::evaluate(const Node &node, NodeBuilder &n, Tensor result) const {
  Function function = findFunction(node.type);
  std::optional<int64_t> count = result.count().getConstant();
  if (!function || !count || count > lw::GraphSizes::maxElements ||
      node.inputs.size() > 2)
    return std::nullopt;
  bool isBinary = llvm::is_contained(
      {"Add", "Sub", "Mul", "Div", "Pow", "Min", "Max"}, node.type);
  SmallVector<Values, 2> operands;
  for (auto [name, input] : llvm::zip(
           ArrayRef(node.inputs).take_front(isBinary ? 2 : 1), n.inputs)) {
    std::optional<Values> values;
    if (contains(name))
      values = tensors.lookup(name);
    else if (auto floats = input.getFloats())
      values = llvm::to_vector_of<double>(*floats);
    else if (auto integers = input.getIntegers())
      values = llvm::to_vector_of<double>(*integers);
    if (!values || (values->size() != 1 && std::ssize(*values) != count))
      return std::nullopt;
    values->resize(*count, values->empty() ? 0 : values->front());
    operands.push_back(*values);
  }
  Values results;
  for (auto [x, y] : llvm::zip(operands.front(), operands.back()))
    results.push_back(function(x, y));
  return results;
}

/// Whether the node's float outputs are doubles.
static bool givesDoubles(const Node &node, NodeBuilder &n,
                         const Doubles &doubles) {
  if (node.type == "Cast")
    return n.getInt("to") == kDoubleType;
  if (node.type == "CastLike")
    return doubles.contains(node.inputs.back());
  if (auto value = node.attributes.find("value");
      value != node.attributes.end())
    if (const auto *tensor = std::get_if<StoredTensor>(&value->second))
      return tensor->holdsDoubles();
  for (auto [name, input] : llvm::zip(node.inputs, n.inputs))
    if (input && (isSequence(input) || lw::isFloat(input.element())))
      return doubles.contains(name);
  return false;
}

void Doubles::follow(const Node &node, NodeBuilder &n, Tensor &result) {
  bool isDouble = givesDoubles(node, n, *this);
  bool isCast = node.type == "Cast" || node.type == "CastLike";
  if (!isDouble && !(isCast && contains(node.inputs.front())))
    return;
  auto mark = [&](const std::string &name, Tensor output) {
    if (output && (isSequence(output) || lw::isFloat(output.element())))
      tensors[name] = std::nullopt;
  };
  if (isDouble && !node.outputs.empty()) {
    mark(node.outputs.front(), result);
    for (auto [name, output] :
         llvm::zip(llvm::drop_begin(node.outputs), n.laterOutputs))
      mark(name, output);
  }
  if (isSequence(result) || node.outputs.empty())
    return;
  std::optional<Values> exact = evaluate(node, n, result);
  if (exact && !lw::isBool(result.element())) {
    result = n.numbers(result.shape(), result.element(), *exact);
    if (isDouble)
      addConstant(node.outputs.front(), *exact);
    return;
  }
  // A result that has a formula of open sizes is exact, and so is allowed.
  if (isCast && lw::isPlainInteger(result.element()) && !result.getElements())
    n.refuse("it cuts a double to an integer, but doubles are computed as f32");
}

} // namespace lanewise::onnx
