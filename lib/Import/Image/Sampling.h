//===- Sampling.h - Which pixels make each of the input ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_IMAGE_SAMPLING_H
#define LANEWISE_LIB_IMPORT_IMAGE_SAMPLING_H

#include "Colour.h"

namespace lanewise::image {

/// One of the frame's rows or columns, for each position of the input.
struct Tap {
  /// `i32` indices inside the frame.
  Tensor pixels;
  /// An `i16` fraction of 2^15. The first tap has none, and takes what is left.
  Tensor weights;
};

/// How the input samples one axis of the frame.
struct AxisSampling {
  llvm::SmallVector<Tap, 2> taps;
  /// False under a letterbox's bars. Null if there are none.
  Tensor isInside;
};

/// The frame's rows, and then its columns. Each tensor is a list, which runs
/// along the input's columns if the framing transposes. With an affine region,
/// each has the input's rows and columns.
using Sampling = std::array<AxisSampling, 2>;

/// `region` is null if the frame has none.
Sampling findSampling(lw::GraphBuilder &builder, const ImageOptions &options,
                      const Size &height, const Size &width, Tensor region);

} // namespace lanewise::image

#endif // LANEWISE_LIB_IMPORT_IMAGE_SAMPLING_H
