//===- Counts.cpp - Files of outputs that have counts ---------------------===//

#include "lanewise/Driver/Counts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lanewise {

FailureOr<std::vector<std::string>>
assignOutputFiles(ArrayRef<std::string> files, const Signature &signature,
                  Location model) {
  std::vector<std::string> names = getNames(signature.outputs);
  size_t own = signature.countOwnOutputs();
  if (files.size() <= own && llvm::none_of(files, [&](StringRef file) {
        return llvm::is_contained(ArrayRef(names).drop_front(own),
                                  file.split('=').first);
      }))
    names.resize(own);
  return assignFiles(files, names, "-o", /*requireAll=*/false, model);
}

/// Cuts or pads each axis to `shape`. The padding is the zero point.
static TensorValue resize(const TensorValue &value, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> old = value.type.getShape();
  if (old == shape)
    return value;
  TensorValue result{value.type.clone(shape), {}};
  int64_t width = lw::getElementBytes(value.type),
          zero = lw::getZeroPoint(value.type);
  SmallVector<int64_t> from = computeStrides(old), to = computeStrides(shape);
  result.bytes.resize(result.type.getNumElements() * width);
  for (int64_t element : llvm::seq(result.type.getNumElements())) {
    SmallVector<int64_t> place = delinearize(element, to);
    const void *source = &zero;
    if (llvm::equal(place, old, std::less()))
      source = &value.bytes[linearize(place, from) * width];
    std::memcpy(&result.bytes[element * width], source, width);
  }
  return result;
}

TensorValue cutToCounts(ArrayRef<TensorValue> outputs, size_t index,
                        const Signature &signature) {
  SmallVector<int64_t> shape(outputs[index].type.getShape());
  for (auto [axis, output] : signature.outputs[index].counts) {
    int64_t count = 0;
    std::memcpy(&count, outputs[output].bytes.data(), sizeof(count));
    shape[axis] = std::clamp<int64_t>(count, 0, shape[axis]);
  }
  return resize(outputs[index], shape);
}

LogicalResult padToBounds(std::vector<TensorValue> &theirs, ArrayRef<Port> ours,
                          Location model) {
  theirs.resize(ours.size());
  for (auto [value, port] : llvm::zip(theirs, ours)) {
    SmallVector<int64_t> shape(value.type.getShape());
    for (auto [axis, output] : port.counts) {
      int64_t count = std::exchange(shape[axis], port.type.getDimSize(axis));
      if (count > shape[axis])
        return emitError(model) << "output '" << port.name << "' has at most "
                                << shape[axis] << " entries along axis " << axis
                                << ", but the saved one has " << count;
      theirs[output] = {ours[output].type, std::vector<char>(sizeof(count))};
      std::memcpy(theirs[output].bytes.data(), &count, sizeof(count));
    }
    value = resize(value, shape);
  }
  return success();
}

} // namespace lanewise
