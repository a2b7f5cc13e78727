//===- SignalOps.cpp - Rules for TFLite's Fourier transform ---------------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

static Tensor convertRealTransform(Node &n) {
  Tensor x = n.inputs[0];
  Shape lengths = n.getIntegers(1, 2);
  int64_t rows = x.rank() - 2, columns = x.rank() - 1;
  if (rows < 0 || *llvm::min_element(lengths) < 1)
    return n.fail("it needs an input of rank 2 or more, and positive lengths");
  lw::Complex spectrum =
      transformFourier(lw::Complex{fitLength(fitLength(x, rows, lengths[0]),
                                             columns, lengths[1])},
                       lengths[1] / 2 + 1);
  auto turn = [&](Tensor part) { return part.moveAxis(rows, columns); };
  if (lengths[0] > 1)
    spectrum = transformFourier(spectrum.map(turn), lengths[0]).map(turn);
  n.imaginary = spectrum.imaginary;
  return spectrum.real;
}

static Tensor convertImaginary(Node &n) {
  return std::exchange(n.imaginary, {});
}

static Tensor convertReal(Node &n) {
  n.imaginary = {};
  return n.inputs[0];
}

static Tensor convertMagnitude(Node &n) {
  Tensor real = n.inputs[0], imaginary = convertImaginary(n);
  return (real * real + imaginary * imaginary).apply<lw::SqrtOp>();
}

std::vector<Rule> getSignalRules() {
  using enum schema::Opcode;
  using enum Role;
  // clang-format off
  return {
    {RFFT2D, convertRealTransform, F32, {Data, Shape}, {},
     "the result may be reshaped, sliced or transposed, and then taken apart"},
    {REAL, convertReal, F32, {Complex}},
    {IMAG, convertImaginary, F32, {Complex}},
    {COMPLEX_ABS, convertMagnitude, F32, {Complex}, {}, "its square must fit an f32"},
  };
  // clang-format on
}

} // namespace lanewise::tflite
