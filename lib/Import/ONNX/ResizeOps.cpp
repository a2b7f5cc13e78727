//===- ResizeOps.cpp - ONNX's resizes, as gathers along each axis ---------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// How one axis is resized.
struct ResizedAxis {
  int64_t axis, from, to;
  /// If set, `to` is `from * scale`, rounded. Otherwise the scale is exactly
  /// `to / from`.
  std::optional<float> scale;
  /// The region of interest, from 0 to 1.
  double start = 0, end = 1;

  double unscale(double position) const {
    // ONNX Runtime divides in `f32`, which decides on which side of a cell's
    // border a position falls.
    return scale ? float(position) / *scale
                 : position * double(from) / double(to);
  }
  double getScaledSize() const {
    return scale ? std::min(*scale * float(from), float(lw::kMaxElements))
                 : double(to);
  }
};

/// The same, where a size is open.
struct OpenAxis {
  int64_t axis;
  Size from, to;
  std::optional<float> scale;
};

/// Where element `index` of the result lies in the input.
double locate(StringRef mode, const ResizedAxis &axis, double index) {
  auto last = double(axis.from - 1);
  if (mode == "asymmetric")
    return axis.unscale(index);
  if (mode == "tf_half_pixel_for_nn")
    return axis.unscale(index + 0.5);
  if (mode == "align_corners")
    return axis.to > 1 ? index * last / double(axis.to - 1) : 0;
  if (mode == "tf_crop_and_resize")
    return axis.to > 1 ? axis.start * last + index * (axis.end - axis.start) *
                                                 last / double(axis.to - 1)
                       : (axis.start + axis.end) * last / 2;
  if (mode == "pytorch_half_pixel" && axis.to == 1)
    return 0;
  // Measure from the centres of both axes, so that those coincide exactly.
  if (mode == "half_pixel_symmetric")
    return last / 2 + axis.unscale(index - double(axis.to - 1) / 2);
  return axis.unscale(index + 0.5) - 0.5;
}

/// `locate` with ONNX Runtime's roundings, which decide the nearest cell where
/// a position is on a border.
double locateRounded(StringRef mode, ResizedAxis axis, double index) {
  auto from = float(axis.from), to = float(axis.to);
  float scale = axis.scale.emplace(axis.scale.value_or(to / from));
  if (mode != "half_pixel_symmetric")
    return locate(mode, axis, index);
  float offset = from / 2 * (1 - to / (scale * from));
  return float(offset + (index + 0.5) / scale - 0.5);
}

/// Above this fraction, a position rounds up. ONNX Runtime takes what is
/// within a millionth of a half for a tie.
float getFractionThatRoundsUp(StringRef rule) {
  return rule == "round_prefer_ceil" ? 0.499999F : 0.500001F;
}

double roundToCell(StringRef rule, double position) {
  if (rule == "ceil")
    return std::ceil(position);
  double below = std::floor(position);
  return below +
         (rule != "floor" && position - below > getFractionThatRoundsUp(rule));
}

int64_t clampToAxis(double cell, const ResizedAxis &axis) {
  return int64_t(std::clamp(cell, 0.0, double(axis.from - 1)));
}

/// Keys' cubic convolution kernel.
double getCubicWeight(double distance, double a) {
  if (distance <= 1)
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return a * (((distance - 5) * distance + 8) * distance - 4);
}

StringRef getMode(NodeBuilder &n) {
  return n.getString("coordinate_transformation_mode",
                     n.opset() < 11 ? "asymmetric" : "half_pixel");
}

StringRef getRoundingRule(NodeBuilder &n, bool shrinks) {
  StringRef oldRule = shrinks ? "ceil" : "floor";
  return n.opset() < 11 ? oldRule
                        : n.getString("nearest_mode", "round_prefer_floor");
}

/// What weighs the cells around a position.
struct Filter {
  double getRadius() const { return isCubic ? 2 : 1; }
  int64_t countTaps() const {
    return int64_t(std::ceil(2 * getRadius() * stretch));
  }

  bool isCubic;
  double cubicCoefficient;
  /// Against aliasing, the filter is so many times as wide.
  double stretch;
};

Filter getFilter(NodeBuilder &n, double stretch = 1) {
  return {n.getString("mode", "") == "cubic",
          n.getFloat("cubic_coeff_a", -0.75), stretch};
}

/// The cells around a position, with their weights.
SmallVector<lw::Tap> listTaps(const Filter &filter, double position) {
  auto [isCubic, a, stretch] = filter;
  double radius = filter.getRadius();
  SmallVector<lw::Tap> taps;
  double before = std::floor(position - radius * stretch);
  for (int64_t offset : llvm::seq(filter.countTaps())) {
    double cell = before + 1 + double(offset),
           distance = std::min(std::abs(position - cell) / stretch, radius);
    taps.push_back(
        {int64_t(std::clamp<double>(cell, -lw::kMaxElements, lw::kMaxElements)),
         isCubic ? getCubicWeight(distance, a) : 1 - distance});
  }
  return taps;
}

Tensor pickNearest(NodeBuilder &n, Tensor x, const ResizedAxis &axis,
                   ArrayRef<double> positions) {
  StringRef rule = getRoundingRule(n, axis.to < axis.from);
  return x.gather(axis.axis,
                  llvm::map_to_vector(positions, [&](double position) {
                    return clampToAxis(roundToCell(rule, position), axis);
                  }));
}

/// The sum of each tap's cells times its weights, in `type`.
Tensor sumTaps(NodeBuilder &n, Tensor x, const ResizedAxis &axis,
               ArrayRef<Shape> cells, ArrayRef<SmallVector<double>> weights,
               Type type) {
  constexpr size_t maxUnrolledTaps = 24;
  auto weigh = [&](ArrayRef<int64_t> own, ArrayRef<double> factors) {
    return x.gather(axis.axis, own).cast(type) *
           n.numbers(std::ssize(own), type, factors)
               .alongAxis(axis.axis, x.rank());
  };
  if (cells.size() > maxUnrolledTaps) {
    Shape allCells;
    SmallVector<double> allWeights;
    for (auto [own, factors] : llvm::zip(cells, weights)) {
      allCells.append(own);
      allWeights.append(factors);
    }
    Sizes sizes = x.sizes();
    sizes[axis.axis] = axis.to;
    sizes.insert(sizes.begin() + axis.axis, std::ssize(cells));
    return weigh(allCells, allWeights)
        .reshapeTo(sizes)
        .reduce(lw::ReduceKind::Sum, axis.axis)
        .dropAxis(axis.axis);
  }
  Tensor sum;
  for (auto [own, factors] : llvm::zip(cells, weights))
    sum = sum ? sum + weigh(own, factors) : weigh(own, factors);
  return sum;
}

/// Against aliasing, the filter widens as the axis shrinks.
double getStretch(NodeBuilder &n, const ResizedAxis &axis) {
  if (!n.getInt("antialias", 0) || axis.to == 0)
    return 1;
  double stretch = std::max(axis.unscale(1), 1.0);
  if (stretch <= 2 * double(axis.from))
    return stretch;
  n.refuse("its filter is wider than its input");
  return 1;
}

Tensor interpolate(NodeBuilder &n, Tensor x, const ResizedAxis &axis,
                   const Filter &filter, ArrayRef<double> positions) {
  bool excludesOutside = n.getInt("exclude_outside", 0);
  size_t taps = filter.countTaps();
  SmallVector<Shape> cells(taps);
  SmallVector<SmallVector<double>> weights(taps);
  for (double position : positions) {
    double total = 0;
    for (auto [tap, own] : llvm::enumerate(listTaps(filter, position))) {
      cells[tap].push_back(clampToAxis(double(own.offset), axis));
      weights[tap].push_back(
          excludesOutside && cells[tap].back() != own.offset ? 0 : own.weight);
      total += weights[tap].back();
    }
    if ((excludesOutside || filter.stretch > 1) && total != 0)
      for (SmallVector<double> &weight : weights)
        weight.back() /= total;
  }
  return sumTaps(n, x, axis, cells, weights, n.getF32Type());
}

/// Against aliasing, ONNX Runtime sums bytes in fixed point, and rounds them
/// after each axis. It finds the weights in `f32`, which decides the ties.
Tensor interpolateBytes(NodeBuilder &n, Tensor x, const ResizedAxis &axis,
                        const Filter &filter, ArrayRef<double> positions) {
  constexpr int weightBits = 22;
  bool excludesOutside = n.getInt("exclude_outside", 0);
  float scale = axis.scale.value_or(float(axis.to) / float(axis.from)),
        slope = std::min(1 / (1 / scale), 1.0F);
  size_t taps = filter.countTaps();
  SmallVector<Shape> cells(taps);
  SmallVector<SmallVector<double>> weights(taps);
  for (double position : positions) {
    float centre = float(position) + 0.5F, total = 0;
    std::map<int64_t, float> sums;
    std::map<int64_t, SmallVector<float>> beyond;
    for (lw::Tap tap : listTaps(filter, position)) {
      float distance = (float(tap.offset) - centre + 0.5F) * slope,
            weight = std::max(1 - std::abs(distance), 0.0F);
      int64_t cell = clampToAxis(double(tap.offset), axis);
      if (cell != tap.offset && excludesOutside)
        continue;
      total += weight;
      sums[cell] += cell == tap.offset ? weight : 0;
      if (cell != tap.offset)
        beyond[cell].push_back(weight);
    }
    auto next = sums.begin();
    for (size_t tap : llvm::seq(taps)) {
      auto [cell, weight] = next != sums.end()
                                ? std::pair<int64_t, float>(*next++)
                                : std::pair(clampToAxis(position, axis), 0.0F);
      for (float folded : std::exchange(beyond[cell], {}))
        weight += folded;
      cells[tap].push_back(cell);
      weights[tap].push_back(std::round(
          std::ldexp(total == 0 ? 0 : weight * (1 / total), weightBits)));
    }
  }
  Tensor sum = sumTaps(n, x, axis, cells, weights, n.getI32Type()) +
               (1 << (weightBits - 1));
  return n.make<lw::CastOp>(
      x.element(), sum.apply<lw::ShiftRightOp>(sum.scalar(weightBits)));
}

bool roundsEachAxis(NodeBuilder &n) {
  return n.getInt("antialias", 0) && !lw::isFloat(n.input(0).element());
}

Tensor resizeAxis(NodeBuilder &n, Tensor x, const ResizedAxis &axis) {
  StringRef mode = getMode(n);
  SmallVector<double> positions;
  bool isNearest = n.getString("mode", "nearest") == "nearest";
  bool isRounded = isNearest || roundsEachAxis(n);
  for (int64_t index : llvm::seq(axis.to))
    positions.push_back(isRounded ? locateRounded(mode, axis, double(index))
                                  : locate(mode, axis, double(index)));
  if (llvm::equal(positions, llvm::seq(axis.from)))
    return x;
  if (isNearest)
    return pickNearest(n, x, axis, positions);
  Filter filter = getFilter(n, getStretch(n, axis));
  // Each tap has a cell and a weight at each position.
  if (!n.requireRoomFor(2 * filter.countTaps() * axis.to))
    return n.abandon();
  return (roundsEachAxis(n) ? interpolateBytes
                            : interpolate)(n, x, axis, filter, positions);
}

/// The rounding error of `quotient`, which is `dividend / divisor` in `f32`.
/// Each factor is split into halves of 12 bits, whose products are exact.
Tensor getDivisionError(Tensor dividend, Tensor divisor, Tensor quotient) {
  auto split = [](Tensor x) {
    Tensor spread = x * 4097, high = spread - (spread - x);
    return std::array{high, x - high};
  };
  for (Tensor a : split(quotient))
    for (Tensor b : split(divisor))
      dividend = dividend - a * b;
  return dividend / divisor;
}

/// `locateRounded`, for each element of the result.
Tensor locateAtRunTime(NodeBuilder &n, const OpenAxis &axis) {
  Tensor index = n.iota(n.getI32Type(), axis.to).cast(n.getF32Type()),
         from = n.floatFromSize(axis.from), to = n.floatFromSize(axis.to);
  Tensor scale = axis.scale ? index.scalar(*axis.scale) : to / from;
  StringRef mode = getMode(n);
  if (mode == "asymmetric")
    return index / scale;
  if (mode == "tf_half_pixel_for_nn")
    return (index + 0.5) / scale;
  if (mode == "align_corners")
    return index * (from - 1) / (to - 1).clamp(1, std::nullopt);
  Tensor middle = index + 0.5, unscaled = middle / scale,
         centred = unscaled - 0.5;
  if (mode == "half_pixel_symmetric")
    return centred + (from * -0.5 * (to / (scale * from) - 1) +
                      getDivisionError(middle, scale, unscaled));
  return mode == "pytorch_half_pixel" ? exceeds(to, 1).select(centred, index)
                                      : centred;
}

Tensor resizeOpenAxis(NodeBuilder &n, Tensor x, const OpenAxis &axis) {
  constexpr int64_t maxPhases = 16;
  StringRef mode = getMode(n), kind = n.getString("mode", "nearest");
  StringRef rule = getRoundingRule(n, axis.scale < 1);
  std::optional<int64_t> factor =
      axis.to.divideExactly(axis.from).value_or(0).getConstant();
  if (factor == 1 && mode != "tf_half_pixel_for_nn")
    return x;
  // With a whole factor, the same taps repeat at every input cell.
  if (factor >= 1 && factor <= maxPhases && mode != "align_corners" &&
      !n.getInt("exclude_outside", 0)) {
    SmallVector<SmallVector<lw::Tap>> phases;
    for (int64_t phase : llvm::seq(*factor)) {
      double position = locate(mode, {axis.axis, 1, *factor}, double(phase));
      phases.push_back(
          kind == "nearest"
              ? SmallVector<lw::Tap>{{int64_t(roundToCell(rule, position)), 1}}
              : listTaps(getFilter(n), position));
    }
    return enlargeByPhases(x, axis.axis, phases);
  }
  if (kind != "nearest" && n.getInt("antialias", 0))
    return n.refuse("'antialias' needs the resized axes to have fixed sizes");
  if (kind == "cubic")
    return n.refuse(
        "a cubic resize of an open axis must enlarge it by a whole factor");
  Tensor positions = locateAtRunTime(n, axis);
  if (kind == "linear")
    return blendCells(x, axis.axis, positions);
  Tensor below = positions.apply<lw::FloorOp>(),
         above = positions.apply<lw::CeilOp>();
  if (!rule.starts_with("round"))
    return pickCells(x, axis.axis, rule == "floor" ? below : above);
  Tensor roundsUp = exceeds(positions - below, getFractionThatRoundsUp(rule));
  return pickCells(x, axis.axis, roundsUp.select(above, below));
}

/// Gives `extrapolation_value` to what a crop takes from outside the input.
Tensor extrapolate(NodeBuilder &n, Tensor x, const ResizedAxis &axis) {
  Shape isOutside;
  for (int64_t index : llvm::seq(axis.to)) {
    double position = locate("tf_crop_and_resize", axis, double(index));
    isOutside.push_back(position < 0 || position > double(axis.from - 1));
  }
  if (!llvm::is_contained(isOutside, 1))
    return x;
  return n.integers(axis.to, n.getI1Type(), isOutside)
      .alongAxis(axis.axis, x.rank())
      .select(x.scalar(n.getFloat("extrapolation_value", 0)), x);
}

/// Gives all axes one scale, if `keep_aspect_ratio_policy` asks for that.
void keepAspectRatio(NodeBuilder &n, MutableArrayRef<ResizedAxis> axes) {
  StringRef policy = n.getString("keep_aspect_ratio_policy", "stretch");
  if (policy == "stretch" || axes.empty())
    return;
  auto ratios = llvm::map_to_vector(axes, [](const ResizedAxis &axis) {
    return float(axis.to) / float(axis.from);
  });
  float scale = policy == "not_larger" ? *llvm::min_element(ratios)
                                       : *llvm::max_element(ratios);
  for (ResizedAxis &axis : axes) {
    axis.scale = scale;
    axis.to = std::llround(axis.getScaledSize());
  }
}

/// `floor(from * scale)`, as `f32` has it.
Size scaleOpenSize(NodeBuilder &n, const Size &from, float scale) {
  Tensor real = n.fromSizes(n.getI64Type(), from).cast(n.getF32Type());
  if (scale == std::floor(scale))
    return from * int64_t(scale);
  if (std::optional<Sizes> scaled =
          (real * scale).cast(n.getI64Type()).getElements())
    return scaled->front();
  n.refuse("an open axis can be scaled only by a short binary fraction, such "
           "as 0.75");
  return 1;
}

SmallVector<ResizedAxis> getResizedAxes(NodeBuilder &n, bool crops,
                                        SmallVectorImpl<OpenAxis> &open) {
  Tensor x = n.input(0);
  Shape axes = n.getAxes(x.rank(), {});
  Sizes sizes = n.getSizes("sizes");
  if (axes.empty())
    axes = getAxisRange(0, x.rank());
  SmallVector<float> scales = n.getFloats("scales");
  SmallVector<float> region = crops ? n.getFloats("roi") : SmallVector<float>();
  auto isPositive = [](auto value) {
    return value > 0 && value < lw::kMaxElements;
  };
  if (sizes.size() + scales.size() != axes.size() ||
      (!sizes.empty() && !scales.empty()) ||
      !llvm::all_of(sizes,
                    [&](const Size &size) {
                      return isPositive(size.getConstant().value_or(1));
                    }) ||
      !llvm::all_of(scales, isPositive))
    n.fail("needs either positive 'scales' or 'sizes', one for each axis");
  if (crops &&
      (region.size() != 2 * axes.size() ||
       !llvm::all_of(region, [](float end) { return std::isfinite(end); })))
    n.fail("needs a 'roi' with a finite start and end for each axis");
  if (x.count() == 0)
    n.refuse("its input is empty");
  if (n.hasFailed())
    return {};

  SmallVector<ResizedAxis> resized;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    bool stretches = !crops && n.getString("keep_aspect_ratio_policy",
                                           "stretch") == "stretch";
    if (Size from = x.extent(axis);
        !from.getConstant() || (!sizes.empty() && !sizes[i].getConstant())) {
      // Exporters list an open batch axis too, with a scale of 1.
      bool isKept =
          sizes.empty() && scales[i] == 1 &&
          (!crops || (region[i] == 0 && region[i + axes.size()] == 1));
      if (stretches || isKept) {
        open.push_back(sizes.empty()
                           ? OpenAxis{axis, from,
                                      scaleOpenSize(n, from, scales[i]),
                                      scales[i]}
                           : OpenAxis{axis, from, sizes[i], {}});
        continue;
      }
    }
    ResizedAxis &entry =
        resized.emplace_back(ResizedAxis{axis, x.dim(axis), 0});
    if (sizes.empty()) {
      entry.scale = scales[i];
      entry.to = int64_t(entry.getScaledSize());
    } else {
      entry.to = n.getFixed(sizes[i]);
    }
    if (crops) {
      entry.start = region[i];
      entry.end = region[i + axes.size()];
    }
  }
  if (!sizes.empty())
    keepAspectRatio(n, resized);
  return resized;
}

Tensor resize(NodeBuilder &n) {
  Tensor x = n.input(0);
  Type type = x.element();
  if (StringRef mode = n.getString("mode", "nearest");
      !lw::isFloat(type) && mode != "nearest" &&
      (mode == "cubic" || lw::getStorageBits(type) != 8 || lw::isBool(type)))
    return n.refuse(
        "only floats are interpolated, and 8-bit integers linearly");
  bool crops =
      n.getString("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  SmallVector<OpenAxis, 0> open;
  SmallVector<ResizedAxis> axes = getResizedAxes(n, crops, open);
  // Inner axes cost more to gather, so resize them while the tensor is
  // smallest: shrink from the outside in, and then enlarge from the inside out.
  // Bytes that are rounded after each axis keep ONNX Runtime's order, inside
  // out.
  auto getTurn = [&](const ResizedAxis &axis) {
    return axis.to < axis.from && !roundsEachAxis(n)
               ? axis.axis
               : 2 * lw::kMaxRank - axis.axis;
  };
  llvm::sort(axes, [&](const ResizedAxis &a, const ResizedAxis &b) {
    return getTurn(a) < getTurn(b);
  });
  for (const ResizedAxis &axis : axes) {
    if (std::max(axis.from, axis.to) > lw::kMaxExpandedElements)
      return n.refuse("an axis has more than " +
                      Twine(lw::kMaxExpandedElements) + " elements");
    x = resizeAxis(n, x, axis);
  }
  for (const OpenAxis &axis : llvm::reverse(open)) {
    if (axis.to != axis.from && !n.requireNonNegative(axis.from - 1))
      return n.refuse("its input is empty");
    x = resizeOpenAxis(n, x, axis);
  }
  if (crops)
    for (const ResizedAxis &axis : axes)
      x = extrapolate(n, x, axis);
  return x.cast(type);
}

constexpr Operator kOperators[] = {
    {"Resize", resize, kPlain, "X scales!", "mode=nearest|linear", "", 10},
    {"Resize", resize, kPlain, "X roi!? scales!? sizes!?",
     "antialias axes cubic_coeff_a exclude_outside extrapolation_value "
     "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|"
     "pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn|"
     "tf_crop_and_resize "
     "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
     "mode=nearest|linear|cubic "
     "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
     "integers take `nearest`, and with 8 bits `linear`; `antialias` needs "
     "fixed sizes",
     11},
    {"Upsample", resize, kPlain, "X scales!?", "mode=nearest|linear scales",
     "integers take `nearest`, and with 8 bits `linear`", 7},
};

} // namespace

ArrayRef<Operator> getResizeOperators() { return kOperators; }

} // namespace lanewise::onnx
