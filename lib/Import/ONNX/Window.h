//===- Window.h - The attributes of ONNX's sliding windows ------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_ONNX_WINDOW_H
#define LANEWISE_LIB_IMPORT_ONNX_WINDOW_H

#include "NodeBuilder.h"

namespace lanewise::onnx {

/// Has an entry for each spatial axis of the node's first input, unless the
/// builder has failed.
struct Window {
  /// Reads `strides`, `dilations` and `pads`, and leaves `auto_pad` aside.
  static Window read(NodeBuilder &n, llvm::ArrayRef<int64_t> sizes);
  /// Reads the window of a pool or a convolution, with `auto_pad` applied. `x`
  /// and `border` are as for `lw::padToSame`.
  static Window readPadded(NodeBuilder &n, llvm::ArrayRef<int64_t> sizes,
                           Tensor &x, lw::Border border);

  int64_t getSpan(size_t axis) const {
    return (sizes[axis] - 1) * dilations[axis] + 1;
  }
  /// Splits `total` over both ends. `upper` gives the odd cell to the far one.
  void setPadding(size_t axis, int64_t total, bool upper);

  Shape sizes, strides, dilations, pads;
};

} // namespace lanewise::onnx

#endif // LANEWISE_LIB_IMPORT_ONNX_WINDOW_H
