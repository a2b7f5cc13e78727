//===- ResizeOps.cpp - ONNX's resizes, as gathers along each axis ---------===//

#include "NodeBuilder.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// How one axis is resized.
struct ResizedAxis {
  int64_t axis, from, to;
  /// Before rounding, `to` is `from * scale`. Without it, that is exact.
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
  // Measured from the centres, which thus meet exactly.
  if (mode == "half_pixel_symmetric")
    return last / 2 + axis.unscale(index - double(axis.to - 1) / 2);
  return axis.unscale(index + 0.5) - 0.5;
}

double roundToCell(StringRef mode, double position) {
  if (mode == "floor")
    return std::floor(position);
  if (mode == "ceil")
    return std::ceil(position);
  return mode == "round_prefer_ceil" ? std::floor(position + 0.5)
                                     : std::ceil(position - 0.5);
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

Tensor pickNearest(NodeBuilder &n, Tensor x, const ResizedAxis &axis,
                   ArrayRef<double> positions) {
  StringRef oldRule = axis.to < axis.from ? "ceil" : "floor";
  StringRef rule = n.opset() < 11
                       ? oldRule
                       : n.getString("nearest_mode", "round_prefer_floor");
  return x.gather(axis.axis,
                  llvm::map_to_vector(positions, [&](double position) {
                    return clampToAxis(roundToCell(rule, position), axis);
                  }));
}

Tensor interpolate(NodeBuilder &n, Tensor x, const ResizedAxis &axis,
                   ArrayRef<double> positions) {
  bool isCubic = n.getString("mode", "") == "cubic";
  bool excludesOutside = n.getInt("exclude_outside", 0);
  double a = n.getFloat("cubic_coeff_a", -0.75);
  int taps = isCubic ? 4 : 2, before = taps / 2 - 1;
  SmallVector<Shape> cells(taps);
  SmallVector<SmallVector<double>> weights(taps);
  for (double position : positions) {
    double total = 0;
    for (int tap : llvm::seq(taps)) {
      double cell = std::floor(position) - before + tap,
             distance = std::abs(position - cell);
      double weight = isCubic ? getCubicWeight(distance, a) : 1 - distance;
      cells[tap].push_back(clampToAxis(cell, axis));
      weights[tap].push_back(
          excludesOutside && double(cells[tap].back()) != cell ? 0 : weight);
      total += weights[tap].back();
    }
    if (excludesOutside && total != 0)
      for (SmallVector<double> &weight : weights)
        weight.back() /= total;
  }

  Type type = n.getF32Type();
  Tensor sum;
  for (int tap : llvm::seq(taps)) {
    Tensor term =
        x.gather(axis.axis, cells[tap]).cast(type) *
        n.numbers(axis.to, type, weights[tap]).alongAxis(axis.axis, x.rank());
    sum = tap == 0 ? term : sum + term;
  }
  return sum;
}

Tensor resizeAxis(NodeBuilder &n, Tensor x, const ResizedAxis &axis) {
  StringRef mode = n.getString("coordinate_transformation_mode",
                               n.opset() < 11 ? "asymmetric" : "half_pixel");
  SmallVector<double> positions;
  for (int64_t index : llvm::seq(axis.to))
    positions.push_back(locate(mode, axis, double(index)));
  if (llvm::equal(positions, llvm::seq(axis.from)))
    return x;
  bool isNearest = n.getString("mode", "nearest") == "nearest";
  return isNearest ? pickNearest(n, x, axis, positions)
                   : interpolate(n, x, axis, positions);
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

SmallVector<ResizedAxis> getResizedAxes(NodeBuilder &n, bool crops) {
  Tensor x = n.input(0);
  Shape axes = n.getAxes(x.rank(), {}), sizes = n.getInts("sizes");
  if (axes.empty())
    axes = getAxisRange(0, x.rank());
  SmallVector<float> scales = n.getFloats("scales");
  SmallVector<float> region = crops ? n.getFloats("roi") : SmallVector<float>();
  auto isPositive = [](auto value) {
    return value > 0 && value < lw::kMaxElements;
  };
  if (sizes.size() + scales.size() != axes.size() ||
      (!sizes.empty() && !scales.empty()) || !llvm::all_of(sizes, isPositive) ||
      !llvm::all_of(scales, isPositive))
    n.fail("needs either positive 'scales' or 'sizes', one for each axis");
  if (crops &&
      (region.size() != 2 * axes.size() ||
       !llvm::all_of(region, [](float end) { return std::isfinite(end); })))
    n.fail("needs a 'roi' with a finite start and end for each axis");
  if (x.size() == 0)
    n.refuse("its input is empty");
  if (n.hasFailed())
    return {};

  SmallVector<ResizedAxis> resized;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    ResizedAxis &entry =
        resized.emplace_back(ResizedAxis{axis, x.dim(axis), 0});
    if (sizes.empty()) {
      entry.scale = scales[i];
      entry.to = int64_t(entry.getScaledSize());
    } else {
      entry.to = sizes[i];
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
  if (!lw::isFloat(type) && n.getString("mode", "nearest") != "nearest")
    return n.refuse("only floats are interpolated");
  bool crops =
      n.getString("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  SmallVector<ResizedAxis> axes = getResizedAxes(n, crops);
  // Inner axes cost more to gather, so they go while the tensor is smallest.
  auto getTurn = [](const ResizedAxis &axis) {
    return axis.to < axis.from ? axis.axis : 2 * lw::kMaxRank - axis.axis;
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
  if (crops)
    for (const ResizedAxis &axis : axes)
      x = extrapolate(n, x, axis);
  return x.cast(type);
}

constexpr Operator kOperators[] = {
    {"Resize", resize, kPlain, "X scales!", "mode=nearest|linear", "", 10},
    {"Resize", resize, kPlain, "X roi!?~ scales!? sizes!?",
     "antialias=0 axes cubic_coeff_a exclude_outside extrapolation_value "
     "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|"
     "pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn|"
     "tf_crop_and_resize "
     "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
     "mode=nearest|linear|cubic "
     "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
     "integers take `nearest` only; no `antialias`", 11},
    {"Upsample", resize, kPlain, "X scales!?", "mode=nearest|linear scales",
     "integers take `nearest` only", 7},
};

} // namespace

ArrayRef<Operator> getResizeOperators() { return kOperators; }

} // namespace lanewise::onnx
