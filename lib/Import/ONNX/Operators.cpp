//===- Operators.cpp - Matches a node to its row of the table -------------===//

#include "Operators.h"

#include "lanewise/Import/SourceGraph.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise::onnx {

static SmallVector<StringRef> splitWords(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return words;
}

/// The rows of each name, from the oldest opset on.
static const std::map<StringRef, SmallVector<const Operator *>> &getTable() {
  static const auto table = [] {
    std::map<StringRef, SmallVector<const Operator *>> rows;
    for (ArrayRef<Operator> family :
         {getAttentionOperators(),   getBlockOperators(),
          getConstantOperators(),    getContractionOperators(),
          getControlOperators(),     getEinsumOperators(),
          getElementwiseOperators(), getIndexingOperators(),
          getLossOperators(),        getNormalizationOperators(),
          getQLinearOperators(),     getQuantizationOperators(),
          getRecurrentOperators(),   getReductionOperators(),
          getResizeOperators(),      getSelectionOperators(),
          getSequenceOperators(),    getShapeOperators(),
          getSignalOperators(),      getTrigonometricOperators(),
          getWarpOperators()})
      for (const Operator &row : family)
        rows[row.name].push_back(&row);
    return rows;
  }();
  return table;
}

SmallVector<Operator::Input> Operator::getInputs() const {
  return llvm::map_to_vector(splitWords(inputs), [](StringRef word) {
    return Input{word.rtrim("!?*^@"), word.contains('?'), word.contains('!'),
                 word.contains('*'),  word.contains('^'), word.contains('@')};
  });
}

static std::string findInputMismatch(const Node &node,
                                     ArrayRef<Operator::Input> inputs) {
  bool repeats = !inputs.empty() && inputs.back().isRepeated;
  if (node.inputs.size() > inputs.size() && !repeats)
    return llvm::formatv("it has {0} inputs, but takes at most {1}",
                         node.inputs.size(), inputs.size());
  for (size_t i : llvm::seq(std::max(inputs.size(), node.inputs.size()))) {
    const Operator::Input &input = inputs[std::min(i, inputs.size() - 1)];
    if (!input.isOptional &&
        (i >= node.inputs.size() || node.inputs[i].empty()))
      return "it lacks input " + quoteName(input.name);
  }
  return "";
}

std::string Operator::findMismatch(const Node &node) const {
  llvm::StringMap<StringRef> allowed;
  for (StringRef word : splitWords(attributes))
    allowed.insert(word.split('='));
  for (const auto &[key, value] : node.attributes) {
    auto choices = allowed.find(key);
    if (choices == allowed.end())
      return "attribute " + quoteName(key) + " is not understood";
    std::string given;
    if (const auto *text = std::get_if<std::string>(&value))
      given = *text;
    else if (const auto *number = std::get_if<int64_t>(&value))
      given = std::to_string(*number);
    // ONNX Runtime reads an empty `auto_pad` as the default.
    if (key == "auto_pad" && std::holds_alternative<std::string>(value) &&
        given.empty())
      continue;
    if (!choices->second.empty() &&
        !llvm::is_contained(llvm::split(choices->second, '|'), given))
      return "attribute " + quoteName(key) + " is " + quoteName(given);
  }
  return findInputMismatch(node, getInputs());
}

const Operator &getOperator(StringRef name) {
  return *getTable().at(name).back();
}

std::variant<const Operator *, std::string> findOperator(const Node &node) {
  auto rows = getTable().find(node.type);
  if (rows == getTable().end())
    return StringRef(node.type).contains('.') ? kBindCustomOp.str() : "";
  for (const Operator *row : llvm::reverse(rows->second)) {
    if (row->since > node.opset)
      continue;
    std::string mismatch = row->findMismatch(node);
    if (mismatch.empty())
      return row;
    return mismatch;
  }
  return llvm::formatv("opset {0} is older than {1}", node.opset,
                       rows->second.front()->since)
      .str();
}

} // namespace lanewise::onnx

std::vector<lanewise::SupportedOp> lanewise::getSupportedONNXOps() {
  std::vector<SupportedOp> ops;
  for (const auto &[name, rows] : onnx::getTable())
    ops.push_back({name, rows.back()->types, rows.back()->notes});
  return ops;
}
