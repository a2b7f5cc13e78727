//===- Draw.h - Random sizes, types and tensors -----------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_DRAW_H
#define LANEWISE_TEST_RANDOMGRAPHS_DRAW_H

#include "lanewise/Reference/Interpreter.h"

#include <random>

namespace lanewise::search {

/// Ordinary draws keep real values within a few units of zero, so that they
/// still vary after many ops. A seed also decides how often draws are extreme.
class Draw {
public:
  Draw(uint64_t seed, mlir::MLIRContext &context);

  /// Both ends are included.
  int64_t between(int64_t low, int64_t high);
  double real(double low, double high);
  bool chance(double probability) { return real(0, 1) < probability; }
  bool extreme() { return chance(wildness); }

  template <typename Range>
  auto among(const Range &choices) {
    return std::begin(choices)[between(0, std::ssize(choices) - 1)];
  }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return among(llvm::ArrayRef<T>(choices));
  }
  void shuffle(llvm::MutableArrayRef<int64_t> values);

  /// Favours the small, and the neighbours of vector widths.
  int64_t size(int64_t limit);

  mlir::Type floatType();
  mlir::Type integerType(unsigned bits = 0);
  mlir::Type boolType() { return builder.getI1Type(); }
  mlir::Type plainType();
  mlir::Type anyType();
  /// Spans about `magnitude` to either side of its middle.
  mlir::Type quantizedType(unsigned bits = 0, double magnitude = 4);
  /// Usually with the storage of `type`.
  mlir::Type quantizedLike(mlir::Type type, double magnitude = 4);
  /// Gives each of `channels` a scale near that of `type`.
  mlir::Type perAxis(mlir::Type type, unsigned axis, int64_t channels);

  /// A float for an attribute: mostly ordinary, and of either sign.
  float coefficient();
  TensorValue tensor(mlir::RankedTensorType type);
  /// Integers from `low` to `high`, as far as the type holds them.
  TensorValue integers(mlir::RankedTensorType type, int64_t low, int64_t high);

private:
  mlir::Type quantized(unsigned bits, bool isSigned, double magnitude);
  float anyFloat(bool half);
  TensorValue floats(mlir::RankedTensorType type);

  std::mt19937_64 random;
  mlir::Builder builder;
  double wildness;
  bool allowsEmpty;
};

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_DRAW_H
