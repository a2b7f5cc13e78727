//===- ModelInterface.cpp - How compiled code is called -------------------===//

#include "lanewise/Target/ModelInterface.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Support/SizeFacts.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace lanewise {

static int64_t evaluate(const SizeProduct &product, ArrayRef<int64_t> sizes) {
  return product.getSize().evaluate(sizes).value_or(INT64_MAX);
}

SmallVector<int64_t> evaluateShape(ArrayRef<SizeProduct> shape,
                                   ArrayRef<int64_t> sizes) {
  return map_to_vector(
      shape, [&](const SizeProduct &p) { return evaluate(p, sizes); });
}

int64_t ModelInterface::getWorkspaceBytes(ArrayRef<int64_t> sizes) const {
  uint64_t bytes = 0;
  for (const SizeProduct &term : entry.workspace)
    bytes = SaturatingAdd<uint64_t>(bytes, evaluate(term, sizes));
  return std::min<uint64_t>(bytes, INT64_MAX);
}

std::optional<int64_t> ModelInterface::getLargestWorkspace() const {
  SizeFacts facts;
  while (facts.countSymbols() < entry.numSizes)
    facts.addSymbol();
  for (const SizeCondition &condition : entry.conditions)
    (void)facts.requireNonNegative(condition.size);
  int64_t bytes = 0;
  for (const SizeProduct &term : entry.workspace) {
    std::optional<int64_t> most = facts.findUpperBound(term.getSize());
    if (!most || AddOverflow(bytes, *most, bytes))
      return std::nullopt;
  }
  return bytes;
}

std::vector<std::string> ModelInterface::getSizeNames() const {
  std::vector<std::string> names;
  for (auto [input, axis] : getSizeSources())
    names.push_back(signature.inputs[input].name + ".shape[" +
                    std::to_string(axis) + "]");
  return names;
}

std::vector<ModelInterface::StateRun> ModelInterface::getStateRuns() const {
  std::vector<StateRun> runs;
  auto add = [&](int64_t bytes, std::string pattern) {
    if (bytes == 0)
      return;
    if (all_equal(pattern))
      pattern.resize(1);
    if (!runs.empty() && pattern.size() == 1 && runs.back().pattern == pattern)
      runs.back().bytes += bytes;
    else
      runs.push_back({runs.empty() ? 0 : runs.back().offset + runs.back().bytes,
                      bytes, pattern});
  };
  int64_t end = 0;
  for (auto [offset, initial] : entry.state) {
    add(offset - end, std::string(1, '\0'));
    auto type = cast<mlir::RankedTensorType>(initial.getType());
    std::optional<lw::ConstantBytes> pattern = lw::ConstantBytes::get(
        initial.isSplat() ? initial.resizeSplat(type.clone({1})) : initial);
    add(lw::getByteSize(type),
        {pattern->bytes().begin(), pattern->bytes().end()});
    end = offset + lw::getByteSize(type);
  }
  return runs;
}

std::vector<lanewise_input_dimension> ModelInterface::getSizeSources() const {
  std::vector<lanewise_input_dimension> sources(entry.numSizes);
  for (uint32_t input = entry.inputShapes.size(); input-- > 0;)
    for (uint32_t axis = entry.inputShapes[input].size(); axis-- > 0;)
      for (unsigned size : entry.inputShapes[input][axis].sizes)
        sources[size] = {input, axis};
  return sources;
}

} // namespace lanewise
