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

/// -1, 1, or else `x` itself.
Tensor sign(Tensor x);
/// Of floats: `magnitude`, which is not negative, negated where `x` is
/// negative.
Tensor withSignOf(Tensor magnitude, Tensor x);
/// The remainder that has the divisor's sign.
Tensor floorModulo(Tensor x, Tensor y);

/// These are for `f32`. The first two keep the digits of a small `x`.
Tensor logOfOnePlus(Tensor x);
Tensor expMinusOne(Tensor x);
Tensor logSoftmax(Tensor x, int64_t axis);
/// The angle of the point `(x, y)`, from -π to π.
Tensor arcTangent(Tensor y, Tensor x);

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

/// Each element combined with all before it along `axis`, or with `isReversed`
/// after it. With `isExclusive` the element itself is left out. `identity`
/// starts the run.
Tensor cumulate(Tensor x, int64_t axis, Combine combine, double identity,
                bool isExclusive, bool isReversed);

/// For each `i` in order, row `rows[i]` of `data` becomes `updates[i]`, or what
/// `combine` makes of the two. `rows` holds `i64`, and one outside the data is
/// clamped.
Tensor scatterRows(Tensor data, Tensor rows, Tensor updates,
                   Combine combine = nullptr);
/// The same, where the last axis of `indices` holds indices into `data`'s first
/// axes. `known` are all of them, if they are constants.
Tensor scatter(Tensor data, Tensor indices, Tensor updates, Combine combine,
               const std::optional<Shape> &known);
/// Counts a negative index from the end, and clamps the rest, as `lw.gather`
/// does.
Tensor resolveIndices(Tensor indices, const Size &size);

/// For each index, the element in its place but along `axis`, where the index
/// counts.
Tensor pickElements(Tensor x, int64_t axis, Tensor indices);
/// Along `time`, reverses as many elements as `lengths` says for each index of
/// `batch`.
Tensor reversePrefixes(Tensor x, int64_t batch, int64_t time, Tensor lengths);

/// Whether each index equals its position along a new `axis` of `depth`.
Tensor markIndices(Tensor indices, const Size &depth, int64_t axis);

/// Along `axis`, the elements at `cells`, which are whole `f32` numbers,
/// clamped.
Tensor pickCells(Tensor x, int64_t axis, Tensor cells);
/// The same between cells, by linear interpolation. The result is `f32`.
Tensor blendCells(Tensor x, int64_t axis, Tensor positions);

//===----------------------------------------------------------------------===//
// Selection
//===----------------------------------------------------------------------===//

/// The `i32` places, in row-major order, of the elements that are not zero. The
/// list's length depends on the data.
Tensor findTrue(Tensor mask);
/// The same as `i64` coordinates, stacked along `axis`, which is 0 or 1.
Tensor findTrueCoordinates(Tensor mask, int64_t axis);

/// Along the last axis, the `i32` index of the first of the largest `keys` that
/// are `alive`. With none alive it is 0.
Tensor findBest(Tensor keys, Tensor alive);

/// Along `axis`, the `i32` indices of the `count` largest elements, or the
/// smallest, in order. Of equal ones the first comes first. NaN counts as
/// infinity.
Tensor findTop(Tensor x, int64_t axis, const Size &count,
               bool isLargest = true);

/// The integers that `x` was dequantized from, or else `x`.
Tensor getQuantizedSource(Tensor x);
/// The values of a float or a quantized tensor, in `f32`.
Tensor getRealValues(Tensor x);

/// Non-maximum suppression of one class.
struct Suppression {
  /// Two opposite corners of each box: along one axis, along the other, and the
  /// same again.
  using Corners = std::array<Tensor, 4>;
  using Decoder = llvm::function_ref<Corners(Tensor indices)>;
  struct Kept {
    /// `limit` indices as `i32`, the best box's first, and then zeros.
    Tensor indices;
    /// An `i32` of rank 0.
    Tensor count;
  };

  /// `scores` is a list, and may be quantized. `decode` sees only the indices
  /// of the boxes that pass the threshold.
  Kept apply(Tensor scores, Decoder decode) const;
  /// The same for the boxes that `mask` marks, ranked by plain `keys`.
  Kept applyAmong(Tensor mask, Tensor keys, Decoder decode) const;

  /// At least 1.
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

/// What lies around an image, for an op that slides a window over it.
enum class Border : uint8_t { Zeros, Lowest, Ignored };

/// The pads before and after `axis` that give it `ceil(size / stride)` windows.
/// An odd cell goes to the far end if `isUpper`. Pads that depend on an open
/// size are applied to `x` instead, which cannot be done for an `Ignored`
/// border.
std::pair<int64_t, int64_t> padToSame(Tensor &x, int64_t axis, int64_t span,
                                      int64_t stride, bool isUpper,
                                      Border border);

/// A tap of an interpolation: the cell so far from the element's own, and its
/// weight.
struct Tap {
  int64_t offset;
  double weight;
};

/// Makes `phases.size()` elements of each along `axis`, from their taps. Cells
/// beyond the ends are clamped. With more than one tap to a phase, the result
/// is `f32`.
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
