//===- Windows.h - The windows of pools and convolutions --------*- C++ -*-===//

#ifndef LANEWISE_LIB_DIALECT_LW_WINDOWS_H
#define LANEWISE_LIB_DIALECT_LW_WINDOWS_H

#include "Verification.h"

namespace lanewise::lw {

constexpr int64_t kMaxWindowEntry = INT32_MAX;

template <typename OpType>
mlir::LogicalResult verifyWindow(OpType op, llvm::ArrayRef<int64_t> sizes,
                                 int64_t lowestPad = 0) {
  auto verifyList = [&](llvm::StringRef name,
                        std::optional<llvm::ArrayRef<int64_t>> values,
                        size_t count, int64_t lowest) {
    return !values || (mlir::succeeded(verifyCount(op, name, *values, count)) &&
                       mlir::succeeded(verifyRange(op, name, *values, lowest,
                                                   kMaxWindowEntry)));
  };
  size_t count = sizes.size();
  if (!verifyList("its window", sizes, count, 1) ||
      !verifyList("strides", op.getStrides(), count, 1) ||
      !verifyList("dilations", op.getDilations(), count, 1) ||
      !verifyList("pads", op.getPads(), 2 * count, lowestPad))
    return mlir::failure();
  for (const WindowAxis &window : op.getWindowAxes()) {
    if (window.span() > kMaxWindowEntry)
      return op.emitOpError() << "has a window that spans " << window.span()
                              << " cells; the limit is " << kMaxWindowEntry;
  }
  return mlir::success();
}

template <typename OpType>
llvm::SmallVector<WindowAxis> collectWindowAxes(OpType op,
                                                llvm::ArrayRef<int64_t> sizes) {
  auto entry = [](std::optional<llvm::ArrayRef<int64_t>> values, size_t index,
                  int64_t fallback) {
    return values ? (*values)[index] : fallback;
  };
  unsigned first = op.getLayout() == Layout::ChannelsFirst ? 2 : 1;
  llvm::SmallVector<WindowAxis> axes;
  for (unsigned i = 0; i < sizes.size(); ++i)
    axes.push_back({first + i, sizes[i], entry(op.getStrides(), i, 1),
                    entry(op.getDilations(), i, 1), entry(op.getPads(), i, 0),
                    entry(op.getPads(), sizes.size() + i, 0)});
  return axes;
}

/// Replaces each spatial size by its count of windows.
inline mlir::FailureOr<Shape> countWindows(mlir::Operation *op, Shape shape,
                                           llvm::ArrayRef<WindowAxis> windows,
                                           SizeRounding rounding) {
  for (const WindowAxis &window : windows) {
    int64_t size = shape[window.axis];
    if (mlir::ShapedType::isDynamic(size))
      continue;
    int64_t padded = size + window.padBegin + window.padEnd;
    int64_t room = padded - window.span();
    int64_t count = llvm::divideFloorSigned(room, window.stride) + 1;
    if (rounding == SizeRounding::Ceil) {
      count = llvm::divideCeilSigned(room, window.stride) + 1;
      if ((count - 1) * window.stride >= size + window.padBegin)
        --count;
    }
    if (count < 0)
      return op->emitOpError() << "has a window that spans " << window.span()
                               << " cells, but axis " << window.axis << " has "
                               << padded << " with its padding";
    shape[window.axis] = count;
  }
  return shape;
}

} // namespace lanewise::lw

#endif // LANEWISE_LIB_DIALECT_LW_WINDOWS_H
