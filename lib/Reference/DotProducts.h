//===- DotProducts.h - The sums inside contractions -------------*- C++ -*-===//

#ifndef LANEWISE_LIB_REFERENCE_DOTPRODUCTS_H
#define LANEWISE_LIB_REFERENCE_DOTPRODUCTS_H

#include "Tensor.h"

namespace lanewise::reference {

/// Evenly spaced positions in a tensor.
struct Run {
  int64_t first, stride;
};

/// Sums products of two tensors' elements, in the order given: floats in `f32`,
/// and centered integers modulo 2^64.
class DotProducts {
public:
  DotProducts(const Tensor &lhs, const Tensor &rhs);

  void reset();
  void add(Run lhs, Run rhs, int64_t length);
  /// Multiplies by zeros, which makes NaN of a float that is not finite.
  void addPadding(Run rhs, int64_t length);

  float floatSum = 0;
  int64_t integerSum = 0;

private:
  std::vector<float> lhsFloats, rhsFloats;
  std::vector<uint64_t> lhsIntegers, rhsIntegers;
};

} // namespace lanewise::reference

#endif // LANEWISE_LIB_REFERENCE_DOTPRODUCTS_H
