//===- BinaryOps.cpp - Reference elementwise ops of several operands ------===//

#include "Evaluate.h"

#include "FixedPoint.h"
#include "lanewise/Dialect/LW/Attributes.h"

#include <bit>
#include <cmath>

using namespace mlir;

namespace lanewise::reference {

namespace {
struct Binary {
  const Tensor &x, &y;
  Tensor &out;

  void mapFloats(auto function) const {
    fillReal(out, [&](int64_t i) { return function(x.real(i), y.real(i)); });
  }
  void mapStored(auto function,
                 lw::Overflow overflow = lw::Overflow::Wrap) const {
    fillInteger(out, overflow, [&](int64_t i) {
      return function(Exact(x.stored(i)), Exact(y.stored(i)));
    });
  }
  void mapCentered(auto function) const {
    fillCentered(
        out, [&](int64_t i) { return function(x.centered(i), y.centered(i)); });
  }
  bool hasBytes() const { return x.bits() == 8 && y.bits() == 8; }
};

/// Brings two quantized operands to one scale, `headroom` bits finer than twice
/// the coarser of theirs.
struct CommonScale {
  CommonScale(const Binary &args, int headroom)
      : headroom(headroom),
        coarse(2.0 * std::max(args.x.scale(), args.y.scale())),
        ofX(Multiplier::of(args.x.scale() / coarse)),
        ofY(Multiplier::of(args.y.scale() / coarse)) {}

  double scale() const { return std::ldexp(coarse, -headroom); }
  /// `x + sign·y` in that scale.
  int64_t combine(int64_t x, int sign, int64_t y) const {
    return ofX(x << headroom) + sign * ofY(y << headroom);
  }

  int headroom;
  double coarse;
  Multiplier ofX, ofY;
};
} // namespace

static void addOrSubtract(Binary args, int sign, lw::Overflow overflow,
                          bool powerOfTwo) {
  if (args.out.isFloat())
    return args.mapFloats(
        [&](float x, float y) { return x + float(sign) * y; });
  if (!args.out.isQuantized())
    return args.mapStored([&](Exact x, Exact y) { return x + sign * y; },
                          overflow);
  if (powerOfTwo) {
    auto shiftOf = [&](const Tensor &operand) {
      return int(std::round(std::log2(args.out.scale())) -
                 std::round(std::log2(operand.scale())));
    };
    int xShift = shiftOf(args.x), yShift = shiftOf(args.y);
    return args.mapCentered([&](int64_t x, int64_t y) {
      return roundingShift(x, xShift) + sign * roundingShift(y, yShift);
    });
  }
  CommonScale common(args, args.hasBytes() ? 20 : 15);
  auto rescale = Multiplier::of(common.scale() / args.out.scale());
  args.mapCentered([&](int64_t x, int64_t y) {
    return rescale(common.combine(x, sign, y));
  });
}

static void evaluate(lw::AddOp op, Binary args) {
  addOrSubtract(args, 1, op.getOverflow(), op.getPowerOfTwo());
}

static void evaluate(lw::SubOp op, Binary args) {
  addOrSubtract(args, -1, op.getOverflow(), op.getPowerOfTwo());
}

static Multiplier getProductMultiplier(Operation *op, Binary args) {
  if (op->hasAttr(lw::f64RatioAttrName))
    return Multiplier::of(double{args.x.scale()} * args.y.scale() /
                          args.out.scale());
  return Multiplier::of(args.x.scale() * args.y.scale() / args.out.scale());
}

static void evaluate(lw::MulOp op, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats(std::multiplies());
  if (!args.out.isQuantized())
    return args.mapStored(std::multiplies(), op.getOverflow());
  Multiplier rescale = getProductMultiplier(op, args);
  args.mapCentered([&](int64_t x, int64_t y) { return rescale(x * y); });
}

static int64_t divideQuantized(int64_t x, int64_t y, Multiplier ratio) {
  if (y == 0)
    return x * INT32_MAX;
  if (y < 0)
    return divideQuantized(-x, -y, ratio);
  int zeros = std::countl_zero(uint32_t(y));
  int headroom = std::countl_zero(uint32_t(x < 0 ? ~x : x)) - 1;
  int64_t quotient =
      highProduct(x << headroom, reciprocalOfDouble(y << (zeros - 1)));
  return roundingShift(highProduct(quotient, ratio.mantissa),
                       std::max(31 - zeros + headroom - ratio.exponent, 0));
}

static void evaluate(lw::DivOp, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats(std::divides());
  if (!args.out.isQuantized())
    return args.mapStored([](Exact x, Exact y) { return y == 0 ? 0 : x / y; });
  auto ratio =
      Multiplier::of(args.x.scale() / (args.y.scale() * args.out.scale()));
  args.mapCentered(
      [&](int64_t x, int64_t y) { return divideQuantized(x, y, ratio); });
}

static void evaluate(lw::FloorDivOp, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats(
        [](double x, double y) { return float(std::floor(x / y)); });
  args.mapStored([](Exact x, Exact y) {
    return y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0));
  });
}

static void evaluate(lw::RemOp, Binary args) {
  args.mapFloats([](float x, float y) { return std::fmod(x, y); });
}

static void evaluate(lw::MinOp, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats(minimum);
  args.mapStored([](Exact x, Exact y) { return std::min(x, y); });
}

static void evaluate(lw::MaxOp, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats(maximum);
  args.mapStored([](Exact x, Exact y) { return std::max(x, y); });
}

static void evaluate(lw::SquaredDifferenceOp, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats([&](float x, float y) {
      float difference = args.out.roundToElement(x - y);
      return difference * difference;
    });
  if (!args.out.isQuantized())
    return args.mapStored(
        [](Exact x, Exact y) { return uint64_t(x - y) * uint64_t(x - y); });
  CommonScale common(args, args.hasBytes() ? 7 : 0);
  auto rescale =
      Multiplier::of(common.scale() * common.scale() / args.out.scale());
  args.mapCentered([&](int64_t x, int64_t y) {
    int64_t difference = common.combine(x, -1, y);
    return rescale(difference * difference);
  });
}

static Exact integerPower(Exact base, Exact exponent) {
  if (exponent < 0 && base != 1 && base != -1)
    return 0;
  uint64_t power = 1, square = base;
  for (uint64_t bits = exponent; bits != 0; bits /= 2, square *= square)
    if (bits % 2 != 0)
      power *= square;
  return power;
}

static void evaluate(lw::PowOp, Binary args) {
  if (args.out.isFloat())
    return args.mapFloats(
        [](double x, double y) { return float(std::pow(x, y)); });
  args.mapStored(integerPower);
}

static void evaluate(lw::PReluOp op, Binary args) {
  auto prelu = [](auto x, auto slope) { return x >= 0 ? x : x * slope; };
  if (args.out.isFloat())
    return args.mapFloats(prelu);
  if (!args.out.isQuantized())
    return args.mapStored(prelu);
  float from = args.x.scale(), to = args.out.scale();
  auto positive = Multiplier::of(
      op->hasAttr(lw::f64RatioAttrName) ? double{from} / to : from / to);
  Multiplier negative = getProductMultiplier(op, args);
  args.mapCentered([&](int64_t x, int64_t slope) {
    return x >= 0 ? positive(x) : negative(x * slope);
  });
}

static void evaluate(lw::AndOp, Binary args) { args.mapStored(std::bit_and()); }
static void evaluate(lw::OrOp, Binary args) { args.mapStored(std::bit_or()); }
static void evaluate(lw::XorOp, Binary args) { args.mapStored(std::bit_xor()); }

/// From 65 on, no bit of any stored integer is left, even to round with.
static int getShiftCount(Exact count) {
  return count < 0 || count > 65 ? 65 : int(count);
}

static void evaluate(lw::ShiftLeftOp, Binary args) {
  args.mapStored([](Exact x, Exact y) { return x << getShiftCount(y); });
}

static void evaluate(lw::ShiftRightOp op, Binary args) {
  bool round = op.getRound();
  args.mapStored([&](Exact x, Exact y) {
    int count = getShiftCount(y);
    return (x + (round ? (Exact(1) << count) / 2 : 0)) >> count;
  });
}

static bool holds(lw::Predicate predicate, std::partial_ordering order) {
  switch (predicate) {
  case lw::Predicate::Eq:
    return std::is_eq(order);
  case lw::Predicate::Ne:
    return std::is_neq(order);
  case lw::Predicate::Lt:
    return std::is_lt(order);
  case lw::Predicate::Le:
    return std::is_lteq(order);
  case lw::Predicate::Gt:
    return std::is_gt(order);
  case lw::Predicate::Ge:
    return std::is_gteq(order);
  }
  llvm_unreachable("every predicate is handled");
}

static void evaluate(lw::CompareOp op, Binary args) {
  const Tensor &x = args.x, &y = args.y;
  auto ofX = Multiplier::of(x.scale()), ofY = Multiplier::of(y.scale());
  auto order = [&](int64_t i) -> std::partial_ordering {
    if (x.isQuantized() && args.hasBytes())
      return ofX(x.centered(i) * 256) <=> ofY(y.centered(i) * 256);
    if (x.isQuantized() || x.isFloat())
      return x.real(i) <=> y.real(i);
    return x.stored(i) <=> y.stored(i);
  };
  lw::Predicate predicate = op.getPredicate();
  fillWrapped(args.out, [&](int64_t i) { return holds(predicate, order(i)); });
}

static void select(Operands operands, Tensor &out) {
  for (int64_t i = 0; i < out.size(); ++i)
    out.copy(i, *operands[operands[0]->stored(i) != 0 ? 1 : 2], i);
}

bool evaluateBinary(Operation *op, Operands operands, Results results) {
  return dispatch<lw::AddOp, lw::SubOp, lw::MulOp, lw::DivOp, lw::FloorDivOp,
                  lw::RemOp, lw::MinOp, lw::MaxOp, lw::SquaredDifferenceOp,
                  lw::PowOp, lw::PReluOp, lw::AndOp, lw::OrOp, lw::XorOp,
                  lw::ShiftLeftOp, lw::ShiftRightOp, lw::CompareOp>(
             op,
             [&](auto op) {
               evaluate(op, {*operands[0], *operands[1], results[0]});
             }) ||
         dispatch<lw::SelectOp>(op,
                                [&](auto) { select(operands, results[0]); });
}

} // namespace lanewise::reference
