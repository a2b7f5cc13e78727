//===- HalfFunctions.cpp - Functions of an f16 that stay in f16 -----------===//
//
// A sigmoid of an f16 widens it, takes an exponential, divides and narrows:
//
//   %y = arith.truncf (1 / (1 + exp(-(arith.extf %x))))
//
// A cubic in f16 comes within one step of that. Two bits for each input, from a
// table, then give the very same result:
//
//   %c0, ..., %c3 = lwk.lookup %piece
//   %near = ((%c3 * %t + %c2) * %t + %c1) * %t + %c0
//   %y = bits(%near) + two bits of (lwk.lookup bits(%x))
//
//===----------------------------------------------------------------------===//

#include "Body.h"
#include "Cone.h"
#include "lanewise/Codegen/Arithmetic/CubicSearch.h"
#include "lanewise/Codegen/Arithmetic/Half.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace lanewise;

/// A function of fewer ops costs less than the cubics do.
static constexpr size_t minOps = 16;
/// Fewer points would not repay fetching the corrections from memory.
static constexpr int64_t minPoints = 2048;
static constexpr size_t maxCorrectionBytes = 12 << 10;

/// The one f16 that `root` is computed from in wider floats, if there is one.
static Value findInput(arith::TruncFOp root) {
  SetVector<Value> values;
  values.insert(root.getIn());
  Value input;
  for (size_t i = 0; i < values.size(); ++i) {
    Value value = values[i];
    if (matchPattern(value, m_Constant()))
      continue;
    if (value.getType().isF16() && !input)
      input = value;
    else if (value.getType().isF16() || !isEvaluable(value.getDefiningOp()))
      return {};
    else
      values.insert_range(value.getDefiningOp()->getOperands());
  }
  return input;
}

static bool hasManyPoints(Operation *op) {
  SmallVector<int64_t> domain = lwk::getDomain(op);
  return ShapedType::isDynamicShape(domain) ||
         llvm::product_of(domain) >= minPoints;
}

/// Evaluates the pieces at `x`, which must be positive if the function is odd.
static Value buildCubics(LaneBuilder &b, Value x, const CubicPieces &pieces) {
  if (!pieces.isOdd)
    x = b.binary<arith::MaximumFOp>(x, pieces.low);
  x = b.binary<arith::MinimumFOp>(x, pieces.high);
  // Adding `rounder` rounds x to the middle of its piece, and leaves the
  // piece's number in the low bits.
  double rounder = (1024 - pieces.first) * pieces.width;
  Value rounded = b.add(x, rounder);
  Value offset = b.sub(x, b.sub(rounded, rounder));
  Value index = b.resize(b.bits(rounded), 8), sum;
  for (const Column &column : llvm::reverse(pieces.coefficients)) {
    Value coefficient = b.bitcast(
        b.lookup(index, toAttribute(column, b.getI16Type())), x.getType());
    sum = sum ? math::FmaOp::create(b, sum, offset, coefficient) : coefficient;
  }
  return sum;
}

/// Packs each input's error in two bits, at the place that its key names.
static std::optional<Column>
packErrors(const Column &keys, const Column &wanted, const Column &given) {
  Column bytes;
  for (auto [key, want, got] : llvm::zip_equal(keys, wanted, given)) {
    if (want == got || std::isnan(fromHalf(want)))
      continue;
    size_t byte = uint16_t(key) / 4;
    if (byte >= maxCorrectionBytes)
      return std::nullopt;
    bytes.resize(std::max(bytes.size(), byte + 1));
    bytes[byte] =
        int8_t(bytes[byte] | ((want - got) & 3) << (6 - (key & 3) * 2));
  }
  return bytes;
}

static Value buildCorrection(LaneBuilder &b, Value key, const Column &errors) {
  Value byte = b.lookup(b.shr(key, 2, /*isUnsigned=*/true),
                        toAttribute(errors, b.getI8Type()));
  Value place = b.bitAnd(b.shl(b.resize(key, 8), 1), 6);
  return b.resize(b.shr(b.shl(byte, place), 6), 16);
}

static void rewriteHalfFunction(Body &body, arith::TruncFOp op) {
  Value x = op.getType().isF16() ? findInput(op) : nullptr;
  std::optional<Cone> cone = x ? Cone::of(op, x) : std::nullopt;
  if (!cone || cone->getOps().size() < minOps || !hasManyPoints(op))
    return;
  Column ends = evaluate(
      op, x, {{toHalf(-HUGE_VAL), toHalf(-64), toHalf(HUGE_VAL), toHalf(64)}});
  if (ends[0] != ends[1] || ends[2] != ends[3] ||
      !std::isfinite(fromHalf(ends[0]) + fromHalf(ends[2])))
    return;

  std::vector<Column> inputs(1);
  for (int bits = 0; bits <= UINT16_MAX; ++bits)
    inputs.front().push_back(int16_t(bits));
  Column wanted = evaluate(op, x, inputs);
  auto [known, isNew] = body.budget.cubics.try_emplace(wanted);
  if (isNew)
    known->second = findCubicPieces(wanted);
  const std::optional<CubicPieces> &pieces = known->second;
  if (!pieces)
    return;

  LaneBuilder b(op);
  Value size = pieces->isOdd ? b.createOrFold<math::AbsFOp>(x) : x;
  Value cubics = b.bits(buildCubics(b, size, *pieces));
  auto restoreSign = [&](Value bits) {
    return pieces->isOdd ? b.bitXor(bits, b.bitAnd(b.bits(x), halfSignBit))
                         : bits;
  };
  Value candidate = restoreSign(cubics);
  if (!body.options.fast) {
    // With the sign as its lowest bit, the keys of small inputs lie together.
    Value key = b.bits(size);
    if (!pieces->isOdd)
      key = b.bitOr(b.shl(key, 1), b.shr(key, 15, /*isUnsigned=*/true));
    std::optional<Column> errors = packErrors(evaluate(key, x, inputs), wanted,
                                              evaluate(candidate, x, inputs));
    if (!errors)
      return;
    // The look-up comes first, so that the cubics can fill its waits.
    if (!errors->empty())
      candidate = restoreSign(b.add(buildCorrection(b, key, *errors), cubics));
  }
  auto isNear = [&](int64_t want, int64_t got) {
    return std::isnan(fromHalf(want))
               ? std::isnan(fromHalf(got))
               : std::abs(want - got) <= (body.options.fast ? 1 : 0);
  };
  if (!std::ranges::equal(wanted, evaluate(candidate, x, inputs), isNear))
    return;
  body.note("f16 cubics");
  body.note(body.options.fast ? "within one step" : "corrected");
  body.replace(op, b.bitcast(candidate, op.getType()));
}

void lanewise::searchHalfFunctions(Body &body) {
  if (body.options.neon && body.options.halfFloat)
    body.forEachOf(rewriteHalfFunction);
}
