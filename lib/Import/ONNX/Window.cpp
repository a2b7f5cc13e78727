//===- Window.cpp - The attributes of ONNX's sliding windows --------------===//

#include "Window.h"

using namespace mlir;

namespace lanewise::onnx {

/// Keeps the product of a step and a size far from overflow.
constexpr int64_t kMaxStep = int64_t{1} << 20;

Window Window::read(NodeBuilder &n, ArrayRef<int64_t> sizes) {
  int64_t rank = n.input(0).rank() - 2;
  if (rank < 1 || rank > 3) {
    n.refuse("it takes 1 to 3 spatial axes, but the input has rank " +
             Twine(rank + 2));
    return {};
  }
  auto check = [&](StringRef what, Shape entries, int64_t count, int64_t min,
                   int64_t max) {
    if (std::ssize(entries) != count ||
        llvm::any_of(entries,
                     [&](int64_t entry) { return entry < min || entry > max; }))
      n.fail(llvm::formatv("'{0}' needs {1} entries from {2} to {3}", what,
                           count, min, max));
    return entries;
  };
  auto get = [&](StringRef name, int64_t count, int64_t usual, int64_t max) {
    return check(name, n.getInts(name, Shape(count, usual)), count, usual, max);
  };
  Window window{check("kernel_shape", Shape(sizes), rank, 1, lw::kMaxElements),
                get("strides", rank, 1, kMaxStep),
                get("dilations", rank, 1, kMaxStep),
                get("pads", 2 * rank, 0, lw::kMaxElements)};
  if (n.getInts("kernel_shape", sizes) != window.sizes)
    n.fail("'kernel_shape' is not the shape of the weights");
  if (n.getString("auto_pad", "NOTSET") != "NOTSET" &&
      n.getUnlessAll(window.pads, 0)) {
    // ONNX forbids having both. ONNX Runtime lets `auto_pad` win in a pool, and
    // refuses a convolution. Only a convolution has a second input.
    if (n.input(1))
      n.fail("has both 'auto_pad' and 'pads'");
    llvm::fill(window.pads, 0);
  }
  return n.hasFailed() ? Window() : window;
}

Window Window::readPadded(NodeBuilder &n, ArrayRef<int64_t> sizes, Tensor &x,
                          lw::Border border) {
  Window window = read(n, sizes);
  StringRef mode = n.getString("auto_pad", "NOTSET");
  if (!mode.starts_with("SAME"))
    return window;
  for (auto [axis, stride] : llvm::enumerate(window.strides))
    std::tie(window.pads[axis], window.pads[axis + sizes.size()]) =
        padToSame(x, int64_t(axis) + 2, window.getSpan(axis), stride,
                  mode == "SAME_UPPER", border);
  return window;
}

void Window::setPadding(size_t axis, int64_t total, bool upper) {
  pads[axis] = upper ? total / 2 : total - total / 2;
  pads[axis + sizes.size()] = total - pads[axis];
}

} // namespace lanewise::onnx
