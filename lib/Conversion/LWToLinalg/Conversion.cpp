//===- Conversion.cpp - Lowers the ops that change element types ----------===//

#include "Lowerings.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::lw {
namespace {

/// An elementwise generic that also reads a parameter for each channel.
class PerChannel : public Generic {
public:
  /// Without an axis, the whole tensor is one channel.
  PerChannel(Builder &builder, Value input, std::optional<unsigned> axis)
      : Generic(builder, getShape(input)), builder(&builder),
        channel(axis ? getLoop(*axis) : builder.getAffineConstantExpr(0)),
        count(axis ? getShape(input)[*axis] : 1) {
    read(input);
  }

  template <typename Function>
  void readParameter(Function ofChannel) {
    read(createList(*builder,
                    ArrayRef(llvm::map_to_vector(llvm::seq(count), ofChannel))),
         channel);
  }

  void readScales(Type type) {
    readParameter([&](int64_t c) { return getScale(type, c); });
  }

  void readZeroPoints(Type type) {
    readParameter(
        [&](int64_t c) { return static_cast<int32_t>(getZeroPoint(type, c)); });
  }

private:
  Builder *builder;
  AffineExpr channel;
  int64_t count;
};

} // namespace

static Value lowerQuantize(Builder &builder, QuantizeOp op,
                           ValueRange operands) {
  Type type = op.getType();
  PerChannel generic(builder, operands[0], getQuantizedAxis(type));
  generic.readScales(type);
  generic.readZeroPoints(type);
  return generic.map([&](Point x) {
    return storeRounded(x[0].toF32() / x[1], op.getRounding(), type, x[2]);
  });
}

static Value lowerDequantize(Builder &builder, DequantizeOp op,
                             ValueRange operands) {
  Type type = op.getInput().getType();
  PerChannel generic(builder, operands[0], getQuantizedAxis(type));
  generic.readScales(type);
  generic.readZeroPoints(type);
  return generic.map([&](Point x) {
    return (center(x[0], type, x[2]).toF32() * x[1])
        .toFloat(getStorageType(op.getType()));
  });
}

static Value lowerRequantize(Builder &builder, RequantizeOp op,
                             ValueRange operands) {
  Type from = op.getInput().getType(), to = op.getType();
  std::optional<unsigned> axis =
      getQuantizedAxis(from) ? getQuantizedAxis(from) : getQuantizedAxis(to);
  auto getMultiplier = [&](int64_t channel) {
    return Multiplier::get(double{getScale(from, channel)} /
                           getScale(to, channel));
  };
  if (!axis)
    return mapElements(builder, operands[0], [&](Scalar x) {
      return store(
          rescale(center(x, from), getMagnitude(from), getMultiplier(0)), to);
    });

  PerChannel generic(builder, operands[0], axis);
  int maxExponent = INT_MIN;
  generic.readZeroPoints(from);
  generic.readZeroPoints(to);
  generic.readParameter([&](int64_t c) { return getMultiplier(c).mantissa; });
  generic.readParameter([&](int64_t c) {
    maxExponent = std::max(maxExponent, getMultiplier(c).exponent);
    return getMultiplier(c).exponent;
  });
  return generic.map([&](Point x) {
    int64_t magnitude = int64_t{1} << getStorageBits(from);
    return store(
        rescale(center(x[0], from, x[1]), magnitude, x[3], x[4], maxExponent),
        to, x[2]);
  });
}

static Scalar lowerCast(CastOp op, Scalar x) {
  Type from = op.getInput().getType(), to = op.getType();
  if (isBool(to))
    return storeBool(notEqual(x, 0));
  if (isBool(from))
    x = storeBool(loadBool(x));
  // Going through f32 cannot round twice: an integer that f32 rounds is
  // infinite in f16 anyway.
  if (isFloat(to))
    return x.toF32(isUnsigned(from)).toFloat(getStorageType(to));
  if (isFloat(from))
    return saturate(getStorageMax(to) > INT32_MAX
                        ? roundToInteger64(x.toF32(), op.getRounding())
                        : roundToInteger(x.toF32(), op.getRounding()).value,
                    to);
  if (op.getOverflow() == Overflow::Wrap)
    return widen(x, from, getStorageBits(to));
  if (!isUnsigned(from))
    return saturate(x, to);
  if (getStorageMax(to) < getStorageMax(from))
    x = minimum(x, getStorageMax(to), /*isUnsigned=*/true);
  return widen(x, from, getStorageBits(to));
}

static Value lowerBitcast(Builder &, BitcastOp, ValueRange operands) {
  return operands[0];
}

static Value lowerRescale(Builder &builder, RescaleOp op, ValueRange operands) {
  Type from = op.getInput().getType(), to = op.getType();
  ArrayRef<int32_t> multipliers = op.getMultipliers(), shifts = op.getShifts();
  PerChannel generic(builder, operands[0],
                     multipliers.size() == 1
                         ? std::nullopt
                         : std::optional(getShape(operands[0]).size() - 1));
  generic.readParameter([&](int64_t c) { return multipliers[c]; });
  generic.readParameter([&](int64_t c) { return shifts[c]; });

  int64_t inputZero = op.getInputZeroPoint();
  bool fits32 = getStorageMax(to) <= INT32_MAX &&
                (getStorageBits(from) < 32 ||
                 (getStorageMax(from) == INT32_MAX && inputZero == 0)) &&
                (getStorageBits(to) < 32 || op.getOutputZeroPoint() == 0);
  auto roundsTwice = [&](int32_t shift) {
    return op.getDoubleRound() && shift > 31;
  };
  return generic.map([&](Point x) {
    bool allTwice = llvm::all_of(shifts, roundsTwice),
         anyTwice = llvm::any_of(shifts, roundsTwice);
    bool narrow = fits32 && allTwice == anyTwice;
    Scalar stored = widen(x[0], from, narrow ? 32 : 64);
    Scalar value = stored - inputZero;
    if (narrow && allTwice) {
      value = rescale(value, INT32_MAX, x[1], x[2].like(31) - x[2], -1).value;
    } else if (!anyTwice && (narrow || getStorageBits(from) < 32)) {
      value = rescaleOnce(value, x[1], x[2]);
    } else {
      // The sum wraps, its rounding term included.
      Scalar shift = x[2].toInteger(64), nudge = value.like(1) << (shift - 1);
      if (anyTwice) {
        Scalar away =
            select(less(stored, inputZero), -(1 << 30), value.like(1 << 30));
        nudge = nudge + select(less(shift, 32), 0, away);
      }
      value = (value * x[1].toInteger(64) + nudge) >> shift;
    }
    return saturate(addSaturating(value, op.getOutputZeroPoint()), to);
  });
}

static Value lowerTable(Builder &builder, TableOp op, ValueRange operands) {
  Type input = op.getInput().getType(), entryType = op.getTable().getType();
  std::optional<ConstantBytes> constant = ConstantBytes::get(operands[1]);
  Generic generic(builder, op.getType().getShape());
  return generic.read(operands[0]).map([&](Point x) {
    auto extract = [&](Scalar index) {
      return x.extract(operands[1], index.toIndex());
    };
    if (getStorageBits(input) == 16) {
      Scalar position = x[0].toInteger(32) + 32768, index = position >> 7;
      Scalar begin = extract(index).toInteger(32);
      Scalar rise = extract(index + 1).toInteger(32) - begin;
      rise = rise * (position & 127);
      return (begin << 7) + rise;
    }
    if (!constant || getStorageBits(entryType) > 32)
      return extract(widen(x[0], input) + (isUnsigned(input) ? 0 : 128));
    // lwk.lookup reads its index as unsigned.
    SmallVector<char> bytes(constant->bytes());
    if (!isUnsigned(input))
      std::ranges::rotate(bytes, bytes.begin() + bytes.size() / 2);
    return x[0].emit<lwk::LookupOp>(
        getStorageType(entryType), x[0].getValue(),
        getStorageAttr(op.getTable().getType(), bytes));
  });
}

static Scalar lowerZeroPoint(ZeroPointOp op, Scalar low, Scalar high) {
  Type f64 = low.getBuilder().getF64Type();
  Scalar scale = (high - low).toFloat(f64) / 255;
  Scalar a = low.toFloat(f64) / scale, b = high.toFloat(f64) / scale;
  Scalar fromHigh = b.like(127) - b, fromLow = a.like(-128) - a;
  Scalar lowError = absolute(a) + 128, highError = absolute(b) + 127;
  return store(
      roundToInteger(select(less(lowError, highError), fromLow, fromHigh),
                     Rounding::TiesAway),
      op.getType());
}

void addConversionLowerings(Lowerings &lowerings) {
  lowerings.add(lowerQuantize);
  lowerings.add(lowerDequantize);
  lowerings.add(lowerRequantize);
  lowerings.add(lowerCast);
  lowerings.add(lowerBitcast);
  lowerings.add(lowerRescale);
  lowerings.add(lowerTable);
  lowerings.add(lowerZeroPoint);
}

} // namespace lanewise::lw
