//===- IntegerEpilogues.cpp - Quantizes a layer's sums without floats -----===//
//
// A layer with a float bias ends in
//
//   quantize(clamp(float(sums) * step + bias), scale)
//
// Conversions to and from floats are slow. The sums seldom fill 32 bits, so the
// bias can join them as a number with k bits of fraction:
//
//   clamp(rescale(sums * 2^k + round(bias / step * 2^k), step / scale / 2^k))
//
// That is done only where it is as close to the real numbers as floats are.
//
//===----------------------------------------------------------------------===//

#include "Raising.h"

#include "lanewise/Dialect/LW/ChannelAxes.h"
#include "lanewise/Dialect/LW/SumBounds.h"

using namespace mlir;

namespace lanewise::from_linalg {
namespace {

struct Epilogue {
  static std::optional<Epilogue> match(GraphBuilder &builder,
                                       lw::QuantizeOp op);

  /// How many bits of fraction the sums have room for.
  int countSpareBits() const;

  Value sums;
  lw::ChannelAxes axes;
  /// For each channel.
  SmallVector<float> steps, biases;
  float low = -HUGE_VALF, high = HUGE_VALF;
};

} // namespace

/// A finite number for each index along `axis` of `like`, if `constant` varies
/// along no other.
static std::optional<SmallVector<float>>
getByChannel(Tensor constant, Value like, int64_t axis) {
  int64_t fromEnd = axis - lw::getRank(like),
          channels = lw::getShape(like)[axis];
  if (constant.dim(fromEnd) != constant.size())
    return std::nullopt;
  while (auto reshape = Value(constant).getDefiningOp<lw::ReshapeOp>())
    constant = {constant.getBuilder(), reshape.getInput()};
  std::optional<SmallVector<float>> numbers = constant.getFloats();
  if (!numbers ||
      !llvm::all_of(*numbers, [](float x) { return std::isfinite(x); }))
    return std::nullopt;
  numbers->resize(channels, numbers->front());
  return numbers;
}

std::optional<Epilogue> Epilogue::match(GraphBuilder &builder,
                                        lw::QuantizeOp op) {
  Epilogue found;
  Value real = op.getInput();
  while (auto clamp = real.getDefiningOp<lw::ClampOp>()) {
    auto low = float(clamp.getLowerBound()),
         high = float(clamp.getUpperBound());
    std::tie(found.low, found.high) =
        std::pair(std::clamp(low, found.low, found.high),
                  std::clamp(high, found.low, found.high));
    real = clamp.getInput();
  }
  auto sum = real.getDefiningOp<lw::AddOp>();
  auto product = (sum ? sum.getLhs() : real).getDefiningOp<lw::MulOp>();
  auto conversion =
      product ? product.getLhs().getDefiningOp<lw::CastOp>() : nullptr;
  if (!conversion ||
      !getElementTypeOrSelf(conversion.getInput()).isInteger(32) ||
      conversion.getType() != real.getType() ||
      !conversion.getType().hasStaticShape())
    return std::nullopt;
  found.sums = conversion.getInput();
  std::optional<lw::ChannelAxes> axes =
      lw::getChannelAxes(found.sums.getDefiningOp());
  if (!axes || lw::getShape(real)[axes->result] > lw::kMaxExpandedElements)
    return std::nullopt;
  found.axes = *axes;

  auto steps = getByChannel({builder, product.getRhs()}, real, axes->result);
  auto biases = sum ? getByChannel({builder, sum.getRhs()}, real, axes->result)
                    : SmallVector<float>(lw::getShape(real)[axes->result], 0);
  if (!steps || !biases || *llvm::min_element(*steps) <= 0)
    return std::nullopt;
  found.steps = *steps;
  found.biases = *biases;
  return found;
}

int Epilogue::countSpareBits() const {
  Operation *layer = sums.getDefiningOp();
  double bias = 0;
  for (auto [own, step] : llvm::zip(biases, steps))
    bias = std::max(bias, std::abs(double{own} / step));
  double most = lw::boundSums(layer->getOperand(0), layer->getOperand(1),
                              layer->getNumOperands() > 2 ? layer->getOperand(2)
                                                          : nullptr,
                              axes.weights)
                    .withBias +
                bias + 1;
  return 30 - std::ilogb(most);
}

/// The stored values, or null if floats must stay.
static Tensor buildInIntegers(GraphBuilder &builder, const Epilogue &epilogue,
                              Type type) {
  // A float that counts up to 256 steps has 16 bits of fraction. With 17, the
  // upper half of a product is the result and one more bit.
  constexpr int leastFraction = 15, usualFraction = 17;
  float scale = lw::getScale(type);
  double largest = double{*llvm::max_element(epilogue.steps)} / scale;
  int spare = epilogue.countSpareBits(),
      fraction = std::min(usualFraction, spare - std::ilogb(largest) - 1);
  if (spare < 0 || fraction < leastFraction)
    return {};
  SmallVector<int32_t> multipliers, shifts;
  SmallVector<double> raises, biases;
  for (auto [step, bias] : llvm::zip(epilogue.steps, epilogue.biases)) {
    double ratio = double{step} / scale;
    // With a short binary fraction, exact ties are common. Those go to the even
    // number, and a rescale would round them up.
    if (std::fmod(std::ldexp(ratio, 20), 1) == 0)
      return {};
    int raise = std::max(fraction + std::ilogb(ratio) + 1, 0);
    raises.push_back(raise);
    biases.push_back(std::round(std::ldexp(double{bias} / step, raise)));
    shifts.push_back(31 + fraction);
    multipliers.push_back(int32_t(std::min<double>(
        std::round(std::ldexp(ratio, shifts.back() - raise)), INT32_MAX)));
  }

  Tensor sums(builder, epilogue.sums);
  int64_t last = sums.rank() - 1, zeroPoint = lw::getZeroPoint(type);
  auto byChannel = [&](ArrayRef<double> numbers) {
    return builder.numbers(std::ssize(numbers), sums.element(), numbers);
  };
  Tensor biased = sums.moveAxis(epilogue.axes.result, last)
                      .apply<lw::ShiftLeftOp>(byChannel(raises)) +
                  byChannel(biases);
  Tensor stored = builder.make<lw::RescaleOp>(
      lw::getPlainType(type), biased, multipliers, shifts,
      /*input_zero_point=*/0, zeroPoint);
  // Quantizing keeps order, so the clamp may follow it.
  auto quantize = [&](float bound) {
    return std::clamp(double{std::nearbyint(bound / scale)} + double(zeroPoint),
                      double(lw::getStorageMin(type)),
                      double(lw::getStorageMax(type)));
  };
  if (std::isfinite(epilogue.low) || std::isfinite(epilogue.high))
    stored = stored.clamp(quantize(epilogue.low), quantize(epilogue.high));
  return stored.moveAxis(last, epilogue.axes.result).bitcast(type);
}

void quantizeSumsInIntegers(Block &block) {
  for (auto op : block.getOps<lw::QuantizeOp>()) {
    Type type = op.getType().getElementType();
    GraphBuilder builder(OpBuilder(op), op.getLoc());
    if (lw::getStorageBits(type) != 8 || lw::getQuantizedAxis(type))
      continue;
    if (std::optional<Epilogue> epilogue = Epilogue::match(builder, op))
      if (Tensor stored = buildInIntegers(builder, *epilogue, type))
        op.replaceAllUsesWith(Value(stored));
  }
}

} // namespace lanewise::from_linalg
