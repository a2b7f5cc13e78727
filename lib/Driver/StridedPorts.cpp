//===- StridedPorts.cpp - Which strides the caller chooses ----------------===//

#include "StridedPorts.h"

#include "lanewise/Codegen/Passes.h"

using namespace mlir;

namespace lanewise {

/// The axes ahead of a row. That is the last axis, or the last two if the last
/// is a pixel's few channels and others are left.
static int64_t countAxesBeforeRow(const Port &port) {
  constexpr int64_t pixelBytes = 64;
  ArrayRef<int64_t> shape = port.type.getShape();
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  auto rank = int64_t(shape.size());
  bool pixels = rank - llvm::count(shape, 1) > 2 &&
                ShapedType::isStatic(shape.back()) &&
                shape.back() * port.getStorage().bytes <= pixelBytes;
  return std::max<int64_t>(rank - (pixels ? 2 : 1), 0);
}

LogicalResult markStridedPorts(func::FuncOp entry, const Model &model,
                               const CallOptions &options) {
  std::vector<Port> ports = model.signature.inputs;
  llvm::append_range(ports, model.signature.outputs);
  auto counts = llvm::map_to_vector(ports, [&](const Port &port) {
    return options.strided ? countAxesBeforeRow(port) : 0;
  });
  for (StringRef choice : options.stridedAxes) {
    auto [name, digits] = choice.rsplit('=');
    unsigned count;
    if (digits.getAsInteger(10, count))
      return emitError(model.file)
             << "--strided-axes '" << choice << "' is not NAME=COUNT";
    bool found = false;
    for (auto [port, own] : llvm::zip_equal(ports, counts)) {
      if (port.name != name)
        continue;
      if (count > port.type.getRank())
        return emitError(model.file)
               << "--strided-axes '" << choice << "' counts more than the "
               << port.type.getRank() << " axes of that tensor";
      own = count;
      found = true;
    }
    if (!found)
      return emitError(model.file)
             << "--strided-axes '" << choice
             << "' names no input or output; the model has '"
             << llvm::join(getNames(ports), "', '") << "'";
  }

  if (llvm::sum_of(counts) == 0)
    return success();
  Builder builder(entry);
  for (auto [index, count] : llvm::enumerate(counts)) {
    Attribute value = builder.getI64IntegerAttr(count);
    if (index < entry.getNumArguments())
      entry.setArgAttr(index, stridedAttrName, value);
    else
      entry.setResultAttr(index - entry.getNumArguments(), stridedAttrName,
                          value);
  }
  return success();
}

} // namespace lanewise
