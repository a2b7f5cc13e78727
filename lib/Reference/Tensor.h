//===- Tensor.h - Tensors as the interpreter holds them ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_REFERENCE_TENSOR_H
#define LANEWISE_LIB_REFERENCE_TENSOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace lanewise::reference {

/// Holds any sum or product of two stored integers.
using Exact = __int128;

/// Coordinates, one for each axis.
using Index = llvm::SmallVector<int64_t>;

int64_t countElements(llvm::ArrayRef<int64_t> shape);

/// Visits each index of `shape` in row-major order, with its position in it.
void forEachIndex(llvm::ArrayRef<int64_t> shape,
                  llvm::function_ref<void(int64_t, const Index &)> visit);

struct ElementType {
  enum class Kind : uint8_t { Float, Bool, Integer, Quantized };

  Kind kind;
  unsigned bits;
  bool isUnsigned;
  /// The ends of the stored integers.
  int64_t min = 0, max = 0;
  /// One of each, or one for each index along `quantizedAxis`.
  std::vector<float> scales = {1};
  std::vector<int64_t> zeroPoints = {0};
  unsigned quantizedAxis = 0;

  bool operator==(const ElementType &) const = default;
};

/// Elements are addressed by their row-major position.
class Tensor {
public:
  /// Every stored bit is zero.
  Tensor(llvm::ArrayRef<int64_t> shape, ElementType element);

  Index shape;
  ElementType element;
  std::vector<char> bytes;

  int64_t size() const { return count; }
  unsigned rank() const { return shape.size(); }
  unsigned bits() const { return element.bits; }
  bool isFloat() const { return element.kind == ElementType::Kind::Float; }
  bool isBool() const { return element.kind == ElementType::Kind::Bool; }
  bool isQuantized() const {
    return element.kind == ElementType::Kind::Quantized;
  }

  int64_t positionOf(llvm::ArrayRef<int64_t> index) const;
  /// The same for an index of a shape to which this tensor broadcasts.
  int64_t broadcastPositionOf(llvm::ArrayRef<int64_t> index) const;
  Tensor broadcastTo(llvm::ArrayRef<int64_t> newShape) const;

  /// The position matters only for tensors quantized per axis.
  float scale(int64_t position = 0) const;
  int64_t zeroPoint(int64_t position = 0) const;

  int64_t stored(int64_t position) const;
  /// The stored integer less its zero point.
  int64_t centered(int64_t position) const;
  /// A float, or the dequantized value.
  float real(int64_t position) const;
  /// Rounds to `f16` if that is the element type.
  float roundToElement(float value) const;

  void setWrapped(int64_t position, Exact value);
  void setSaturated(int64_t position, Exact value);
  /// Adds the zero point, and saturates.
  void setCentered(int64_t position, Exact value);
  /// Stores a float, or quantizes it with ties away from zero.
  void setReal(int64_t position, float value);
  /// The zero point, even where a narrow range leaves it out.
  void setRealZero(int64_t position);
  /// Copies the bits of an element of the same width.
  void copy(int64_t position, const Tensor &source, int64_t sourcePosition);

private:
  size_t channelOf(int64_t position) const;

  int64_t count;
};

/// Converts a whole number. Larger magnitudes are clamped to 2^65, which is
/// beyond any stored integer. NaN gives 0.
Exact toInteger(double value);

} // namespace lanewise::reference

#endif // LANEWISE_LIB_REFERENCE_TENSOR_H
