//===- Attributes.cpp - An op's options, as MLIR's attributes -------------===//

#include "Attributes.h"

#include "Elements.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/STLForwardCompat.h"

using namespace mlir;

namespace lanewise::tosa_file {
namespace {

/// Reports the first fault, and goes on without that attribute.
class AttributeReader {
public:
  explicit AttributeReader(OperationState &state)
      : state(state), builder(state.getContext()) {}

  LogicalResult read(const schema::Operator &op);

private:
  void read(const schema::Axis &options) { addAxis(options.axis()); }
  void read(const schema::Nan &options) { addNanMode(options.nan_mode()); }
  void read(const schema::Shift &options) { addFlag("round", options.round()); }
  void read(const schema::AveragePool &options);
  void read(const schema::AxisAndNan &options);
  void read(const schema::Cast &options);
  void read(const schema::Clamp &options);
  void read(const schema::Convolution &options);
  void read(const schema::MaxPool &options);
  void read(const schema::Rescale &options);
  void read(const schema::Resize &options);
  void read(const schema::Transpose &options);
  void read(const schema::TransposedConvolution &options);

  template <typename Options>
  LogicalResult readAs(const schema::Operator &op) {
    read(*static_cast<const Options *>(op.options()));
    return success(isValid);
  }

  void refuse(const Twine &reason) {
    if (std::exchange(isValid, false))
      emitError(state.location) << "'" << state.name << "' " << reason;
  }
  void addAxis(int32_t axis) {
    state.addAttribute("axis", builder.getI32IntegerAttr(axis));
  }
  void addFlag(StringRef name, bool flag) {
    state.addAttribute(name, builder.getBoolAttr(flag));
  }
  template <typename T = int64_t>
  void addList(StringRef name, const flatbuffers::Vector<int32_t> *list);
  void addAccumulator(schema::ElementType type);
  void addBound(StringRef name, const flatbuffers::Vector<uint8_t> *bytes);
  void addNanMode(schema::NanMode mode);

  OperationState &state;
  Builder builder;
  bool isValid = true;
};

template <typename T>
void AttributeReader::addList(StringRef name,
                              const flatbuffers::Vector<int32_t> *list) {
  if (list && list->size() > lw::kMaxRank)
    return refuse("has " + Twine(list->size()) + " numbers in its " + name);
  state.addAttribute(
      name, detail::DenseArrayAttrImpl<T>::get(
                builder.getContext(), llvm::to_vector_of<T>(getList(list))));
}

void AttributeReader::addAccumulator(schema::ElementType type) {
  if (!isValid)
    return;
  FailureOr<Type> element = readElementType(type, state.location);
  isValid = succeeded(element);
  if (isValid)
    state.addAttribute("acc_type", TypeAttr::get(*element));
}

void AttributeReader::addBound(StringRef name,
                               const flatbuffers::Vector<uint8_t> *bytes) {
  if (!isValid)
    return;
  auto type = RankedTensorType::get({}, getElementTypeOrSelf(state.types[0]));
  FailureOr<ElementsAttr> bound =
      readElements(type, getBytes(bytes), state.location);
  isValid = succeeded(bound);
  if (isValid)
    state.addAttribute(name, *bound->value_begin<Attribute>());
}

/// Writers leave the mode out for integers.
void AttributeReader::addNanMode(schema::NanMode mode) {
  if (mode > schema::NanMode::IGNORE)
    return refuse("has an unknown NaN mode");
  state.addAttribute("nan_mode",
                     builder.getAttr<tosa::NanPropagationModeAttr>(
                         mode == schema::NanMode::IGNORE
                             ? tosa::NanPropagationMode::IGNORE
                             : tosa::NanPropagationMode::PROPAGATE));
}

void AttributeReader::read(const schema::AveragePool &options) {
  addList("kernel", options.kernel());
  addList("stride", options.stride());
  addList("pad", options.pad());
  addAccumulator(options.accumulator());
}

void AttributeReader::read(const schema::AxisAndNan &options) {
  addAxis(options.axis());
  addNanMode(options.nan_mode());
}

void AttributeReader::read(const schema::Cast &options) {
  if (options.input_unsigned())
    refuse("is not supported: TOSA 1.0 has no cast of unsigned integers");
}

void AttributeReader::read(const schema::Clamp &options) {
  addBound("min_val", options.low());
  addBound("max_val", options.high());
  addNanMode(options.nan_mode());
}

void AttributeReader::read(const schema::Convolution &options) {
  addList("pad", options.pad());
  addList("stride", options.stride());
  addList("dilation", options.dilation());
  addAccumulator(options.accumulator());
}

void AttributeReader::read(const schema::MaxPool &options) {
  addList("kernel", options.kernel());
  addList("stride", options.stride());
  addList("pad", options.pad());
  addNanMode(options.nan_mode());
}

void AttributeReader::read(const schema::Rescale &options) {
  std::optional<tosa::RoundingMode> mode = tosa::symbolizeRoundingMode(
      schema::EnumNameRoundingMode(options.rounding_mode()));
  if (!mode)
    return refuse("has an unknown rounding mode");
  state.addAttribute("rounding_mode",
                     builder.getAttr<tosa::RoundingModeAttr>(*mode));
  addFlag("scale32", options.scale32());
  addFlag("per_channel", options.per_channel());
  addFlag("input_unsigned", options.input_unsigned());
  addFlag("output_unsigned", options.output_unsigned());
}

void AttributeReader::read(const schema::Resize &options) {
  using enum schema::ResizeMode;
  if (options.mode() != NEAREST && options.mode() != BILINEAR)
    return refuse("has an unknown mode");
  state.addAttribute("mode", builder.getAttr<tosa::ResizeModeAttr>(
                                 options.mode() == NEAREST
                                     ? tosa::ResizeMode::NEAREST_NEIGHBOR
                                     : tosa::ResizeMode::BILINEAR));
}

void AttributeReader::read(const schema::Transpose &options) {
  addList<int32_t>("perms", options.permutation());
}

void AttributeReader::read(const schema::TransposedConvolution &options) {
  addList("out_pad", options.out_pad());
  addList("stride", options.stride());
  addAccumulator(options.accumulator());
}

LogicalResult AttributeReader::read(const schema::Operator &op) {
  using enum schema::Options;
  // The op's verifier names an attribute that it needs and lacks.
  if (op.options_type() == NONE || !op.options())
    return success();
  if (llvm::to_underlying(op.options_type()) !=
      llvm::to_underlying(op.opcode())) {
    refuse("has the attributes of another op");
    return failure();
  }
  switch (op.options_type()) {
  case ARGMAX:
  case REDUCE_MAX:
  case REDUCE_MIN:
    return readAs<schema::AxisAndNan>(op);
  case CONCAT:
  case REDUCE_ALL:
  case REDUCE_ANY:
  case REDUCE_PRODUCT:
  case REDUCE_SUM:
  case REVERSE:
    return readAs<schema::Axis>(op);
  case CONV2D:
  case CONV3D:
  case DEPTHWISE_CONV2D:
    return readAs<schema::Convolution>(op);
  case MAXIMUM:
  case MINIMUM:
    return readAs<schema::Nan>(op);
  case ARITHMETIC_RIGHT_SHIFT:
    return readAs<schema::Shift>(op);
  case AVG_POOL2D:
    return readAs<schema::AveragePool>(op);
  case CAST:
    return readAs<schema::Cast>(op);
  case CLAMP:
    return readAs<schema::Clamp>(op);
  case MAX_POOL2D:
    return readAs<schema::MaxPool>(op);
  case RESCALE:
    return readAs<schema::Rescale>(op);
  case RESIZE:
    return readAs<schema::Resize>(op);
  case TRANSPOSE:
    return readAs<schema::Transpose>(op);
  case TRANSPOSE_CONV2D:
    return readAs<schema::TransposedConvolution>(op);
  default:
    return success();
  }
}

} // namespace

LogicalResult readAttributes(const schema::Operator &op,
                             OperationState &state) {
  return AttributeReader(state).read(op);
}

} // namespace lanewise::tosa_file
