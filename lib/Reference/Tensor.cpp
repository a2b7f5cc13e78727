//===- Tensor.cpp - Tensors as the interpreter holds them -----------------===//

#include "Tensor.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <cstring>

namespace lanewise::reference {

int64_t countElements(llvm::ArrayRef<int64_t> shape) {
  return llvm::product_of(shape);
}

void forEachIndex(llvm::ArrayRef<int64_t> shape,
                  llvm::function_ref<void(int64_t, const Index &)> visit) {
  Index index(shape.size(), 0);
  for (int64_t position = 0, end = countElements(shape); position < end;
       ++position) {
    visit(position, index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
}

Exact toInteger(double value) {
  constexpr double limit = 0x1p65;
  return std::isnan(value) ? 0 : Exact(std::clamp(value, -limit, limit));
}

static float halfToFloat(uint16_t bits) {
  return llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(16, bits))
      .convertToFloat();
}

static uint16_t floatToHalf(float value) {
  llvm::APFloat half(value);
  bool inexact = false;
  half.convert(llvm::APFloat::IEEEhalf(), llvm::APFloat::rmNearestTiesToEven,
               &inexact);
  return half.bitcastToAPInt().getZExtValue();
}

template <typename T>
static T load(const std::vector<char> &bytes, int64_t position) {
  T value;
  std::memcpy(&value, &bytes[position * sizeof(T)], sizeof(T));
  return value;
}

template <typename T>
static void store(std::vector<char> &bytes, int64_t position, T value) {
  std::memcpy(&bytes[position * sizeof(T)], &value, sizeof(T));
}

Tensor::Tensor(llvm::ArrayRef<int64_t> shape, ElementType element)
    : shape(shape), element(std::move(element)), count(countElements(shape)) {
  bytes.resize(count * (bits() / 8));
}

int64_t Tensor::positionOf(llvm::ArrayRef<int64_t> index) const {
  int64_t position = 0;
  for (unsigned axis = 0; axis < rank(); ++axis)
    position = position * shape[axis] + index[axis];
  return position;
}

int64_t Tensor::broadcastPositionOf(llvm::ArrayRef<int64_t> index) const {
  index = index.take_back(rank());
  int64_t position = 0;
  for (unsigned axis = 0; axis < rank(); ++axis)
    position = position * shape[axis] + (shape[axis] == 1 ? 0 : index[axis]);
  return position;
}

Tensor Tensor::broadcastTo(llvm::ArrayRef<int64_t> newShape) const {
  Tensor result(newShape, element);
  forEachIndex(newShape, [&](int64_t position, const Index &index) {
    result.copy(position, *this, broadcastPositionOf(index));
  });
  return result;
}

size_t Tensor::channelOf(int64_t position) const {
  if (element.scales.size() == 1)
    return 0;
  int64_t stride = countElements(
      llvm::ArrayRef(shape).drop_front(element.quantizedAxis + 1));
  return position / stride % element.scales.size();
}

float Tensor::scale(int64_t position) const {
  return element.scales[channelOf(position)];
}

int64_t Tensor::zeroPoint(int64_t position) const {
  return element.zeroPoints[channelOf(position)];
}

int64_t Tensor::stored(int64_t position) const {
  uint64_t raw = 0;
  switch (bits()) {
  case 8:
    raw = load<uint8_t>(bytes, position);
    break;
  case 16:
    raw = load<uint16_t>(bytes, position);
    break;
  case 32:
    raw = load<uint32_t>(bytes, position);
    break;
  default:
    return load<int64_t>(bytes, position);
  }
  if (isBool())
    return raw != 0;
  return element.isUnsigned ? int64_t(raw) : llvm::SignExtend64(raw, bits());
}

int64_t Tensor::centered(int64_t position) const {
  int64_t steps = stored(position) - zeroPoint(position);
  return isQuantized() ? std::clamp<int64_t>(steps, INT32_MIN, INT32_MAX)
                       : steps;
}

float Tensor::real(int64_t position) const {
  if (!isFloat())
    return float(centered(position)) * scale(position);
  return bits() == 32 ? load<float>(bytes, position)
                      : halfToFloat(load<uint16_t>(bytes, position));
}

float Tensor::roundToElement(float value) const {
  return isFloat() && bits() == 16 ? halfToFloat(floatToHalf(value)) : value;
}

void Tensor::setWrapped(int64_t position, Exact value) {
  switch (bits()) {
  case 8:
    return store<uint8_t>(bytes, position, isBool() ? value & 1 : value);
  case 16:
    return store<uint16_t>(bytes, position, value);
  case 32:
    return store<uint32_t>(bytes, position, value);
  default:
    return store<uint64_t>(bytes, position, value);
  }
}

void Tensor::setSaturated(int64_t position, Exact value) {
  setWrapped(position, std::clamp<Exact>(value, element.min, element.max));
}

void Tensor::setCentered(int64_t position, Exact value) {
  setSaturated(position, zeroPoint(position) + value);
}

void Tensor::setReal(int64_t position, float value) {
  if (!isFloat())
    setCentered(position, toInteger(std::round(value / scale(position))));
  else if (bits() == 32)
    store(bytes, position, value);
  else
    store(bytes, position, floatToHalf(value));
}

void Tensor::setRealZero(int64_t position) {
  setWrapped(position, zeroPoint(position));
}

void Tensor::copy(int64_t position, const Tensor &source,
                  int64_t sourcePosition) {
  size_t width = bits() / 8;
  std::memcpy(&bytes[position * width], &source.bytes[sourcePosition * width],
              width);
}

} // namespace lanewise::reference
