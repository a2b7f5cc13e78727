//===- Sampling.h - Which pixels make each of the input ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_IMAGE_SAMPLING_H
#define LANEWISE_LIB_IMPORT_IMAGE_SAMPLING_H

#include "Colour.h"

namespace lanewise::image {

/// One term of a filter. For each position of the input, it has a row or column
/// of the frame, and a weight.
struct Tap {
  /// `i32` indices inside the frame.
  Tensor pixels;
  /// `i16` fractions of 2^15. Null for the first tap, whose weight is 1 less
  /// the others'.
  Tensor weights;
};

/// How the input samples one axis of the frame.
struct AxisSampling {
  llvm::SmallVector<Tap, 2> taps;
  /// False under a letterbox's bars. Null if there are none.
  Tensor isInside;
};

/// The sampling of the frame's rows, and then of its columns. Each tensor is a
/// list along one axis of the input; the axes are swapped if the framing
/// transposes. With an affine region, each is a matrix of the input's size.
using Sampling = std::array<AxisSampling, 2>;

/// `region` is null if the frame has none.
Sampling findSampling(lw::GraphBuilder &builder, const ImageOptions &options,
                      const Size &height, const Size &width, Tensor region);

} // namespace lanewise::image

#endif // LANEWISE_LIB_IMPORT_IMAGE_SAMPLING_H
