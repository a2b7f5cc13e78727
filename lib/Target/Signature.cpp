//===- Signature.cpp - A model's inputs and outputs -----------------------===//

#include "lanewise/Target/Signature.h"

#include "lanewise/Dialect/LW/State.h"
#include "lanewise/Dialect/LW/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;

namespace lanewise {

std::string formatFloat(float value) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

const StorageType &Port::getStorage() const {
  return *StorageType::lookup(type.getElementType());
}

RankedTensorType Port::getCountedType() const {
  SmallVector<int64_t> shape(type.getShape());
  for (int64_t axis : llvm::make_first_range(counts))
    shape[axis] = ShapedType::kDynamic;
  return type.clone(shape);
}

Quantization Port::getQuantization() const {
  Type element = type.getElementType();
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element))
    return {{float(uniform.getScale())}, {int32_t(uniform.getZeroPoint())}};
  if (auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
    return {{perAxis.getScales().begin(), perAxis.getScales().end()},
            {perAxis.getZeroPoints().begin(), perAxis.getZeroPoints().end()},
            perAxis.getQuantizedDimension()};
  return {};
}

std::string Port::describeType() const {
  std::string text = getStorage().name.str() + formatShape(type.getShape());
  Quantization quantization = getQuantization();
  if (quantization.axis)
    text += llvm::formatv(", quantized along axis {0}", *quantization.axis);
  else if (!quantization.scales.empty())
    text += llvm::formatv(", scale {0}, zero point {1}",
                          formatFloat(quantization.scales[0]),
                          quantization.zeroPoints[0]);
  return text;
}

std::vector<std::string> getNames(ArrayRef<Port> ports) {
  std::vector<std::string> names;
  for (const Port &port : ports)
    names.push_back(port.name);
  return names;
}

static_assert(LANEWISE_MAX_RANK == lw::kMaxRank);

static FailureOr<std::vector<Port>>
readPorts(StringRef role, TypeRange types, ArrayAttr attrs, Location location) {
  std::vector<Port> ports;
  for (auto [index, type] : llvm::enumerate(types)) {
    StringAttr given;
    if (attrs)
      given = cast<DictionaryAttr>(attrs[index])
                  .getAs<StringAttr>(Signature::nameAttr);
    std::string name =
        given && !given.empty() ? given.str() : (role + Twine(index)).str();
    if (failed(lw::verifyTensorType(type, [&] {
          return emitError(location) << role << " '" << name << "': ";
        })))
      return failure();
    ports.push_back({name, cast<RankedTensorType>(type)});
  }
  return ports;
}

size_t Signature::countOwnOutputs() const {
  size_t own = outputs.size();
  for (const Port &port : outputs)
    for (size_t count : llvm::make_second_range(port.counts))
      own = std::min(own, count);
  return own;
}

static LogicalResult readFramings(func::FuncOp function,
                                  MutableArrayRef<Port> inputs) {
  for (auto [index, port] : llvm::enumerate(inputs))
    if (Attribute given = function.getArgAttr(index, lw::Framing::attrName);
        given && !(port.framing = lw::Framing::read(given)))
      return emitError(function.getLoc())
             << "input '" << port.name << "' has an " << lw::Framing::attrName
             << " that --image cannot have written";
  return success();
}

static LogicalResult readCounts(func::FuncOp function,
                                MutableArrayRef<Port> outputs) {
  auto countType =
      RankedTensorType::get({}, IntegerType::get(function.getContext(), 64));
  llvm::BitVector isCount(outputs.size());
  for (auto [index, port] : llvm::enumerate(outputs)) {
    Attribute given = function.getResultAttr(index, lw::countsAttrName);
    if (!given)
      continue;
    auto counts = dyn_cast<DenseI64ArrayAttr>(given);
    if (!counts || counts.size() != port.type.getRank() ||
        !llvm::all_of(counts.asArrayRef(), [&](int64_t count) {
          return count == -1 || (size_t(count) < outputs.size() &&
                                 outputs[count].type == countType);
        }))
      return emitError(function.getLoc())
             << "output '" << port.name << "': " << lw::countsAttrName
             << " must have, for each axis, -1 or the number of a " << countType
             << " result";
    for (auto [axis, count] : llvm::enumerate(counts.asArrayRef()))
      if (count >= 0)
        isCount.set(port.counts[int64_t(axis)] = count);
  }
  if (isCount.any() && isCount.find_first() < isCount.find_last_unset())
    return emitError(function.getLoc(),
                     "the counts must come after all other outputs");
  return success();
}

FailureOr<Signature> Signature::read(func::FuncOp function) {
  if (failed(lw::verifyStates(function)))
    return failure();
  unsigned states = lw::countStates(function);
  auto inputs =
      readPorts("input", function.getArgumentTypes().drop_back(states),
                function.getArgAttrsAttr(), function.getLoc());
  if (failed(inputs))
    return failure();
  auto outputs =
      readPorts("output", function.getResultTypes().drop_back(states),
                function.getResAttrsAttr(), function.getLoc());
  if (failed(outputs) || failed(readFramings(function, *inputs)) ||
      failed(readCounts(function, *outputs)))
    return failure();
  return Signature{std::move(*inputs), std::move(*outputs)};
}

} // namespace lanewise
