//===- SignalOps.cpp - ONNX's Fourier transforms and windows --------------===//

#include "NodeBuilder.h"

#include <numbers>

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// The last axis holds a real part, and perhaps an imaginary one.
lw::Complex readParts(NodeBuilder &n, Tensor x) {
  int64_t last = x.rank() - 1, parts = x.dim(-1);
  if (last < 1 || parts < 1 || parts > 2)
    return {n.fail("needs a signal whose last axis has 1 or 2 parts")};
  return {x.slice(last, 0, 1).dropAxis(last),
          parts == 2 ? x.slice(last, 1, 1).dropAxis(last) : Tensor()};
}

Tensor joinParts(NodeBuilder &n, lw::Complex x) {
  return n.make<lw::StackOp>(x.real.element(), ValueRange{x.real, x.imaginary},
                             x.real.rank());
}

/// The real signal of `length` whose first bins are `x`, times that length.
Tensor invertOneSided(NodeBuilder &n, lw::Complex x, int64_t length) {
  int64_t last = x.real.rank() - 1, bins = length / 2 + 1;
  // Each bin but the first and the middle one also stands for its mirror image.
  SmallVector<double> counts(bins, 2);
  counts.front() = 1;
  counts.back() -= length % 2 == 0;
  Tensor weights = n.numbers(bins, x.real.element(), counts);
  x = x.map([&](Tensor part) {
    return fitLength(fitLength(part, last, bins) * weights, last, length);
  });
  return transformFourier(x, length, /*isInverse=*/true).real;
}

Tensor dft(NodeBuilder &n) {
  Tensor input = n.input(0);
  lw::Complex x = readParts(n, input);
  int64_t axis = n.resolveAxis(n.getInt("axis", n.opset() < 20 ? 1 : -2),
                               input.rank()),
          last = input.rank() - 2;
  if (n.hasFailed() || axis > last)
    return n.fail("DFT's axis must not be the last");
  bool isInverse = n.getInt("inverse", 0), isOneSided = n.getInt("onesided", 0);
  int64_t length = n.has("dft_length")       ? n.getInt("dft_length")
                   : isInverse && isOneSided ? 2 * (input.dim(axis) - 1)
                                             : input.dim(axis);
  if (length < 1 || length > lw::kMaxExpandedElements)
    return n.fail("a Fourier transform cannot have length " + Twine(length));
  x = x.map([&](Tensor part) { return part.moveAxis(axis, last); });
  Tensor result;
  if (isInverse && isOneSided) {
    result = invertOneSided(n, x, length).addAxis(last + 1);
  } else {
    x = x.map([&](Tensor part) { return fitLength(part, last, length); });
    result =
        joinParts(n, transformFourier(x, isOneSided ? length / 2 + 1 : length,
                                      isInverse));
  }
  return (isInverse ? result / double(length) : result).moveAxis(last, axis);
}

Tensor stft(NodeBuilder &n) {
  Tensor signal = n.input(0).rank() == 2 ? n.input(0).addAxis(2) : n.input(0),
         window = n.input(2);
  int64_t step = n.getInt("frame_step");
  int64_t length = n.has("frame_length") ? n.getInt("frame_length")
                   : window              ? window.dim(0)
                                         : signal.dim(1);
  if (signal.rank() != 3 || step < 1 || length < 1 ||
      !n.requireNonNegative(signal.extent(1) - length) ||
      (window && window.shape() != Shape{length}))
    return n.fail("STFT needs a batch of signals, a positive 'frame_step', and "
                  "a frame that fits its window and the signals");
  Size frames = floorDivide(signal.extent(1) - length, step) + 1;
  Tensor samples =
      n.iota(n.getI32Type(), frames).alongAxis(0, 2) * double(step) +
      n.iota(n.getI32Type(), length);
  lw::Complex x = readParts(n, signal).map([&](Tensor part) {
    part = part.apply<lw::GatherOp>(samples, 1);
    return window ? part * window : part;
  });
  return joinParts(
      n,
      transformFourier(x, n.getInt("onesided", 1) ? length / 2 + 1 : length));
}

/// `a - b·cos(t) + c·cos(2t)` over one period.
Tensor makeWindow(NodeBuilder &n, double a, double b, double c) {
  int64_t size = n.getInt("size"), period = size - !n.getInt("periodic", 1);
  if (size < 0 || size > lw::kMaxExpandedElements)
    return n.fail("a window cannot have size " + Twine(size));
  SmallVector<double> values;
  for (int64_t i : llvm::seq(size)) {
    double angle = 2 * std::numbers::pi * double(i) / double(period);
    values.push_back(a - b * std::cos(angle) + c * std::cos(2 * angle));
  }
  return n.numbers(size, n.getElementType("output_datatype", n.getF32Type()),
                   values);
}

Tensor blackman(NodeBuilder &n) { return makeWindow(n, 0.42, 0.5, 0.08); }
Tensor hamming(NodeBuilder &n) {
  if (n.opset() < 29)
    return makeWindow(n, 25.0 / 46, 21.0 / 46, 0);
  return makeWindow(n, n.getFloat("alpha", 0.54F), n.getFloat("beta", 0.46F),
                    0);
}
Tensor hann(NodeBuilder &n) { return makeWindow(n, 0.5, 0.5, 0); }

constexpr Operator kOperators[] = {
    {"BlackmanWindow", blackman, Int, "size!", "output_datatype periodic"},
    {"DFT", inF32<dft>, Float, "input dft_length!? axis!?",
     "axis inverse onesided"},
    {"HammingWindow", hamming, Int, "size!",
     "alpha beta output_datatype periodic"},
    {"HannWindow", hann, Int, "size!", "output_datatype periodic"},
    {"STFT", inF32<stft>, Float, "signal frame_step! window? frame_length!?",
     "onesided"},
};

} // namespace

ArrayRef<Operator> getSignalOperators() { return kOperators; }

} // namespace lanewise::onnx
