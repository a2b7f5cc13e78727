//===- ModelInterface.cpp - How compiled code is called -------------------===//

#include "lanewise/Target/ModelInterface.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace lanewise {

static int64_t evaluate(const SizeProduct &product, ArrayRef<int64_t> sizes) {
  uint64_t value = product.factor;
  for (unsigned size : product.sizes)
    value = SaturatingMultiply<uint64_t>(value, sizes[size]);
  return std::min<uint64_t>(value, INT64_MAX);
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

std::vector<lanewise_input_dimension> ModelInterface::getSizeSources() const {
  std::vector<lanewise_input_dimension> sources(entry.numSizes);
  for (uint32_t input = entry.inputShapes.size(); input-- > 0;)
    for (uint32_t axis = entry.inputShapes[input].size(); axis-- > 0;)
      for (unsigned size : entry.inputShapes[input][axis].sizes)
        sources[size] = {input, axis};
  return sources;
}

} // namespace lanewise
