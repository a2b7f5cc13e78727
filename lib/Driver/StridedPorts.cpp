//===- StridedPorts.cpp - Which strides the caller chooses ----------------===//

#include "StridedPorts.h"

#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/LW/LWOps.h"

#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;

namespace lanewise {

/// Pairs of an image's width and its number of channels.
using ImageLines = std::set<std::pair<int64_t, int64_t>>;

/// The width and channels of each channels-last tensor that a pool or a
/// convolution reads or writes.
static ImageLines findImageLines(func::FuncOp graph) {
  ImageLines lines;
  auto add = [&](auto op) {
    for (Value image : {op->getOperand(0), Value(op->getResult(0))})
      if (ArrayRef<int64_t> shape =
              cast<ShapedType>(image.getType()).getShape();
          op.getLayout() == lw::Layout::ChannelsLast)
        lines.emplace(shape.end()[-2], shape.back());
  };
  graph.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<lw::PoolOp, lw::ConvOp, lw::ConvTransposeOp>(add);
  });
  return lines;
}

/// How many leading axes get a stride from the caller: all those before a row.
/// A row is the last axis, or in an image the last two (width and channels).
/// docs/c-interface.md says what counts as an image.
static int64_t countAxesBeforeRow(const Port &port, const ImageLines &lines) {
  constexpr int64_t maxColours = 4, maxPixelBytes = 64;
  ArrayRef<int64_t> shape = port.type.getShape();
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  auto rank = int64_t(shape.size());
  auto isAtMost = [](int64_t extent, int64_t bound) {
    return ShapedType::isStatic(extent) && extent <= bound;
  };
  bool pixels =
      rank - llvm::count(shape, 1) > 2 &&
      (isAtMost(shape.back(), maxColours) ||
       lines.contains({shape.end()[-2], shape.back()}) ||
       (isAtMost(shape.back(), maxPixelBytes / port.getStorage().bytes) &&
        !isAtMost(shape.end()[-3], maxColours)));
  return std::max<int64_t>(rank - (pixels ? 2 : 1), 0);
}

LogicalResult markStridedPorts(func::FuncOp entry, const Model &model,
                               const CallOptions &options) {
  std::vector<Port> ports = model.signature.inputs;
  llvm::append_range(ports, model.signature.outputs);
  ImageLines lines =
      options.strided ? findImageLines(model.getEntry()) : ImageLines();
  auto counts = llvm::map_to_vector(ports, [&](const Port &port) {
    return options.strided ? countAxesBeforeRow(port, lines) : 0;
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
    size_t inputs = model.signature.inputs.size();
    if (index < inputs)
      entry.setArgAttr(index, stridedAttrName, value);
    else
      entry.setResultAttr(index - inputs, stridedAttrName, value);
  }
  return success();
}

} // namespace lanewise
