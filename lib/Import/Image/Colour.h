//===- Colour.h - From bytes to the levels of a channel ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_IMAGE_COLOUR_H
#define LANEWISE_LIB_IMPORT_IMAGE_COLOUR_H

#include "lanewise/Import/GraphBuilder.h"
#include "lanewise/Import/Image.h"

namespace lanewise::image {

using lw::Tensor;
using lw::Tensors;

/// A channel of the model's input, computed in 16 bits as a sum of whole
/// multiples of a pixel's bytes. A level is a step on the scale from 0 to 255.
/// Each channel counts in its own fraction of a level, its unit, chosen so that
/// the exact multiples are nearly whole. So no product is shifted or rounded.
class Channel {
public:
  /// In the model's order. `count` is 3, or 1 for grey.
  static llvm::SmallVector<Channel, 3> list(const ImageOptions &options,
                                            int64_t count);

  /// Takes a tensor of bytes for each component. Gives `i16` values that run
  /// from `black` at level 0 to `black + span` at level 255.
  Tensor convert(llvm::ArrayRef<Tensor> components) const;

  int64_t black = 0, span = 0;

private:
  /// The level is `offset` plus the components' products with `weights`.
  Channel(llvm::ArrayRef<double> weights, double offset);

  llvm::SmallVector<int64_t, 3> factors;
  /// The sum at level 0.
  int64_t zero = 0;
};

/// `(level - mean) / deviation` as a value of `element`, where `x` runs from 0
/// to `span` as the level does from 0 to 255.
Tensor normalize(Tensor x, int64_t span, double mean, double deviation,
                 mlir::Type element);

/// The share of the levels that `normalize` gives without saturating.
double measureRange(double mean, double deviation, mlir::Type element);

/// `x * fraction / 2^15` of two `i16` tensors, rounded.
Tensor multiplyByFraction(Tensor x, Tensor fraction);

} // namespace lanewise::image

#endif // LANEWISE_LIB_IMPORT_IMAGE_COLOUR_H
