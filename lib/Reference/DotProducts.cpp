//===- DotProducts.cpp - The sums inside contractions ---------------------===//

#include "DotProducts.h"

namespace lanewise::reference {

static void decode(const Tensor &tensor, std::vector<float> &floats,
                   std::vector<uint64_t> &integers) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.isFloat())
      floats.push_back(tensor.real(i));
    else
      integers.push_back(tensor.stored(i) - tensor.zeroPoint(i));
  }
}

template <typename T>
static T accumulate(T sum, const std::vector<T> &x, Run xRun,
                    const std::vector<T> &y, Run yRun, int64_t length) {
  for (int64_t i = 0; i < length; ++i)
    sum += x[xRun.first + i * xRun.stride] * y[yRun.first + i * yRun.stride];
  return sum;
}

DotProducts::DotProducts(const Tensor &lhs, const Tensor &rhs) {
  decode(lhs, lhsFloats, lhsIntegers);
  decode(rhs, rhsFloats, rhsIntegers);
}

void DotProducts::reset() {
  floatSum = 0;
  integerSum = 0;
}

void DotProducts::add(Run lhs, Run rhs, int64_t length) {
  if (lhsIntegers.empty())
    floatSum = accumulate(floatSum, lhsFloats, lhs, rhsFloats, rhs, length);
  else
    integerSum = int64_t(accumulate<uint64_t>(integerSum, lhsIntegers, lhs,
                                              rhsIntegers, rhs, length));
}

void DotProducts::addPadding(Run rhs, int64_t length) {
  for (int64_t i = 0; i < length && !rhsFloats.empty(); ++i)
    floatSum += 0 * rhsFloats[rhs.first + i * rhs.stride];
}

} // namespace lanewise::reference
