//===- Formulas.h - What several formats have as one op ---------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_FORMULAS_H
#define LANEWISE_IMPORT_FORMULAS_H

#include "lanewise/Import/GraphBuilder.h"

namespace lanewise::lw {

using Combine = llvm::function_ref<Tensor(Tensor, Tensor)>;

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

inline Tensor isNegative(Tensor x) {
  return x.compare(Predicate::Lt, x.scalar(0));
}
inline Tensor exceeds(Tensor x, double bound) {
  return x.compare(Predicate::Gt, x.scalar(bound));
}

/// -1 or 1. Zeros and NaN are returned as they are.
Tensor sign(Tensor x);
/// `magnitude`, negated where `x` is negative. Both hold floats, and
/// `magnitude` is not negative.
Tensor withSignOf(Tensor magnitude, Tensor x);
/// The remainder that has the divisor's sign.
Tensor floorModulo(Tensor x, Tensor y);

/// These are for `f32`. The first two stay accurate for a small `x`.
Tensor logOfOnePlus(Tensor x);
Tensor expMinusOne(Tensor x);
Tensor logSoftmax(Tensor x, int64_t axis);
/// The angle of the point `(x, y)`, from -π to π.
Tensor arcTangent(Tensor y, Tensor x);

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

/// A running total: combines each element with all before it along `axis`, or
/// with all after it if `isReversed`. `isExclusive` leaves the element itself
/// out. The total starts as `identity`.
Tensor cumulate(Tensor x, int64_t axis, Combine combine, double identity,
                bool isExclusive, bool isReversed);

/// For each `i` in order, row `rows[i]` of `data` becomes `updates[i]`, or what
/// `combine` makes of the two. `rows` holds `i64`, and one outside the data is
/// clamped.
Tensor scatterRows(Tensor data, Tensor rows, Tensor updates,
                   Combine combine = nullptr);
/// Like `scatterRows`, where the last axis of `indices` holds coordinates along
/// `data`'s first axes. `known` has the indices' values if they are constants.
Tensor scatter(Tensor data, Tensor indices, Tensor updates, Combine combine,
               const std::optional<Shape> &known);
/// Counts a negative index from the end, and clamps the rest, as `lw.gather`
/// does.
Tensor resolveIndices(Tensor indices, const Size &size);

/// Gathers one element for each index. The index is its coordinate along
/// `axis`, and the index's own position gives the other coordinates.
Tensor pickElements(Tensor x, int64_t axis, Tensor indices);
/// For each index `i` of axis `batch`, reverses the first `lengths[i]` elements
/// along axis `time`.
Tensor reversePrefixes(Tensor x, int64_t batch, int64_t time, Tensor lengths);

/// A one-hot mask: whether each index equals its position along a new `axis` of
/// size `depth`.
Tensor markIndices(Tensor indices, const Size &depth, int64_t axis);

/// Gathers along `axis` at `cells`, which are whole numbers in `f32`. They are
/// clamped to the axis.
Tensor pickCells(Tensor x, int64_t axis, Tensor cells);
/// Like `pickCells`, but interpolates linearly at fractional `positions`. The
/// result is `f32`.
Tensor blendCells(Tensor x, int64_t axis, Tensor positions);

//===----------------------------------------------------------------------===//
// Selection
//===----------------------------------------------------------------------===//

/// The row-major positions, as `i32`, of the elements that are not zero. The
/// list's length depends on the data.
Tensor findTrue(Tensor mask);
/// The same as `i64` coordinates, stacked along `axis`, which is 0 or 1.
Tensor findTrueCoordinates(Tensor mask, int64_t axis);

/// Along the last axis, the `i32` index of the largest of the `keys` for which
/// `alive` is true. The first wins a tie. If none is alive, the index is 0.
Tensor findBest(Tensor keys, Tensor alive);

/// Along `axis`, the `i32` indices of the `count` largest elements, or the
/// smallest, in order. Equal elements keep their order. NaN counts as infinity.
Tensor findTop(Tensor x, int64_t axis, const Size &count,
               bool isLargest = true);

/// The integers that `x` was dequantized from, or else `x`.
Tensor getQuantizedSource(Tensor x);
/// The values of a float or a quantized tensor, in `f32`.
Tensor getRealValues(Tensor x);

/// Non-maximum suppression of one class.
struct Suppression {
  /// Two opposite corners of each box: both coordinates of the first, and then
  /// both of the second.
  using Corners = std::array<Tensor, 4>;
  using Decoder = llvm::function_ref<Corners(Tensor indices)>;
  struct Kept {
    /// `limit` indices as `i32`, the best box's first, and then zeros.
    Tensor indices;
    /// An `i32` of rank 0.
    Tensor count;
  };

  /// `scores` is a list, and may be quantized. `decode` gives the corners of
  /// the boxes at some indices. It is asked only for those that pass the
  /// threshold.
  Kept apply(Tensor scores, Decoder decode) const;
  /// The same for the boxes that `mask` marks, ranked by plain `keys`.
  Kept applyAmong(Tensor mask, Tensor keys, Decoder decode) const;

  /// The most boxes to keep, which is at least 1.
  Size limit;
  /// Each is an `f32` of rank 0. Without a `scoreThreshold`, all scores but NaN
  /// pass.
  Tensor overlapThreshold, scoreThreshold;
  /// How a score that passes, and an overlap that suppresses, compare with
  /// their thresholds.
  Predicate passes = Predicate::Gt, suppresses = Predicate::Gt;
};

/// The rows of `boxes` at `indices`, with the lower corner first.
Suppression::Corners pickCorners(Tensor boxes, Tensor indices);

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// What an op that slides a window takes the padding to hold: zeros, the lowest
/// value as in a max pool, or cells that an average does not count.
enum class Border : uint8_t { Zeros, Lowest, Ignored };

/// "SAME" padding: the pads before and after `axis` that give it `ceil(size /
/// stride)` windows. An odd cell goes to the far end if `isUpper`. Pads that
/// depend on an open size are applied to `x` instead, and zeros are returned.
/// With an `Ignored` border that is impossible, and the builder fails.
std::pair<int64_t, int64_t> padToSame(Tensor &x, int64_t axis, int64_t span,
                                      int64_t stride, bool isUpper,
                                      Border border);

/// One term of an interpolation: the offset of an input cell, and its weight.
struct Tap {
  int64_t offset;
  double weight;
};

/// Enlarges `axis` by the factor `phases.size()`. Element `i * factor + p` is
/// the sum of the taps `phases[p]` around input cell `i`. Cells beyond the ends
/// are clamped. If a phase has more than one tap, the result is `f32`.
Tensor enlargeByPhases(Tensor x, int64_t axis,
                       llvm::ArrayRef<llvm::SmallVector<Tap>> phases);

//===----------------------------------------------------------------------===//
// Signals
//===----------------------------------------------------------------------===//

struct Complex {
  Complex map(llvm::function_ref<Tensor(Tensor)> change) const {
    return {change(real), imaginary ? change(imaginary) : imaginary};
  }

  /// A null `imaginary` is 0.
  Tensor real, imaginary = {};
};

/// The first `count` bins of the discrete Fourier transform along the last
/// axis, in `f32`. The inverse one has the other sign, and is not yet divided
/// by the length.
Complex transformFourier(Complex x, int64_t count, bool isInverse = false);

/// Cuts `axis` to `length`, or fills it up with zeros.
Tensor fitLength(Tensor x, int64_t axis, const Size &length);

} // namespace lanewise::lw

#endif // LANEWISE_IMPORT_FORMULAS_H
