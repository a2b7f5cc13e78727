//===- TrigonometricOps.cpp - ONNX's functions of angles, and their kin ---===//

#include "NodeBuilder.h"

#include <numbers>

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// Beyond this, `x² ± 1` is `x²` in `f32`.
constexpr double kLarge = 1 << 14;

Tensor abs(Tensor x) { return x.apply<lw::AbsOp>(); }

/// `sqrt(1 - x²)`.
Tensor getOtherLeg(Tensor x) {
  return ((x.scalar(1) - x) * (x + 1)).apply<lw::SqrtOp>();
}

/// `e^|x| / 2`. It is computed from its square root, so that it does not
/// overflow where only `e^|x|` would.
Tensor getHalfExponential(Tensor x) {
  Tensor root = (abs(x) * 0.5).apply<lw::ExpOp>();
  return root * 0.5 * root;
}

Tensor logOfDouble(Tensor x) {
  return x.apply<lw::LogOp>() + std::numbers::ln2;
}

Tensor tan(Tensor x) { return x.apply<lw::SinOp>() / x.apply<lw::CosOp>(); }
Tensor asin(Tensor x) { return arcTangent(x, getOtherLeg(x)); }
Tensor acos(Tensor x) { return arcTangent(getOtherLeg(x), x); }
Tensor atan(Tensor x) { return arcTangent(x, x.scalar(1)); }

Tensor sinh(Tensor x) {
  Tensor lost = (abs(x) * -2).apply<lw::EluOp>(APFloat(1.0F));
  return withSignOf(getHalfExponential(x) * abs(lost), x);
}

Tensor cosh(Tensor x) {
  Tensor half = getHalfExponential(x);
  return half + x.scalar(0.25) / half;
}

Tensor asinh(Tensor x) {
  Tensor a = abs(x), square = a * a;
  Tensor usual =
      logOfOnePlus(a + square / ((square + 1).apply<lw::SqrtOp>() + 1));
  return withSignOf(exceeds(a, kLarge).select(logOfDouble(a), usual), x);
}

Tensor acosh(Tensor x) {
  Tensor excess = x - 1;
  Tensor usual = logOfOnePlus(excess + excess.apply<lw::SqrtOp>() *
                                           (x + 1).apply<lw::SqrtOp>());
  return exceeds(x, kLarge).select(logOfDouble(x), usual);
}

Tensor atanh(Tensor x) {
  Tensor a = abs(x);
  return withSignOf(logOfOnePlus((a + a) / (x.scalar(1) - a)) * 0.5, x);
}

template <Tensor (*function)(Tensor)>
Tensor apply(NodeBuilder &n) {
  return function(n.input(0).cast(n.getF32Type())).cast(n.input(0).element());
}

constexpr Operator kOperators[] = {
    {"Acos", apply<acos>, Float, "input"},
    {"Acosh", apply<acosh>, Float, "input"},
    {"Asin", apply<asin>, Float, "input"},
    {"Asinh", apply<asinh>, Float, "input"},
    {"Atan", apply<atan>, Float, "input"},
    {"Atanh", apply<atanh>, Float, "input"},
    {"Cosh", apply<cosh>, Float, "input"},
    {"Expm1", apply<lw::expMinusOne>, Float, "input"},
    {"Log1p", apply<lw::logOfOnePlus>, Float, "input"},
    {"Sinh", apply<sinh>, Float, "input"},
    {"Tan", apply<tan>, Float, "input"},
};

} // namespace

ArrayRef<Operator> getTrigonometricOperators() { return kOperators; }

} // namespace lanewise::onnx
