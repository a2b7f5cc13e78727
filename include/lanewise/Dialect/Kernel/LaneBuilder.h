//===- LaneBuilder.h - Writes arithmetic as formulas ------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_LANEBUILDER_H
#define LANEWISE_DIALECT_KERNEL_LANEBUILDER_H

#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/PatternMatch.h"

#include <concepts>
#include <optional>
#include <variant>

namespace lanewise {

/// The bits in each lane of a scalar or vector. An index counts as 64.
unsigned getLaneWidth(mlir::Type type);
inline unsigned getLaneWidth(mlir::Value value) {
  return getLaneWidth(value.getType());
}

/// `type`, a scalar or vector, with lanes of another type.
mlir::Type withLaneType(mlir::Type type, mlir::Type lane);
/// The same with integer lanes of `width` bits.
mlir::Type withLaneWidth(mlir::Type type, unsigned width);

/// The signed value of a scalar or splat integer constant.
std::optional<int64_t> matchInteger(mlir::Value value);
/// The value of a scalar or splat float constant.
std::optional<double> matchFloat(mlir::Value value);

/// Builds and folds ops on scalars or vectors alike.
class LaneBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;

  /// A value, a constant, or a number that takes the type of the operand beside
  /// it.
  struct Operand : std::variant<Value, mlir::TypedAttr, int64_t, double> {
    Operand(mlir::TypedAttr constant) : variant(constant) {}
    Operand(std::convertible_to<Value> auto value) : variant(Value(value)) {}
    Operand(std::integral auto number) : variant(int64_t(number)) {}
    Operand(std::floating_point auto number) : variant(double(number)) {}
  };

  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, at its location.
  explicit LaneBuilder(mlir::Operation *op, Listener *listener = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener) {}

  /// `operand` as a value of `type`. An integer wraps.
  Value get(mlir::Type type, Operand operand);

  template <typename Op, typename... Flags>
  Value binary(Value a, Operand b, Flags... flags) {
    return createOrFold<Op>(a, get(a.getType(), b), flags...);
  }

  // These serve integers and floats.
  Value add(Value a, Operand b);
  Value sub(Value a, Operand b);
  Value mul(Value a, Operand b);
  Value neg(Value a);
  Value less(Value a, Operand b);
  Value greater(Value a, Operand b);
  Value equal(Value a, Operand b);
  Value select(Value condition, Value a, Operand b);

  // Integers are signed unless a flag says otherwise.
  Value min(Value a, Operand b, bool isUnsigned = false);
  Value max(Value a, Operand b, bool isUnsigned = false);
  Value shl(Value a, Operand b) { return binary<mlir::arith::ShLIOp>(a, b); }
  Value shr(Value a, Operand b, bool isUnsigned = false);
  Value bitAnd(Value a, Operand b) { return binary<mlir::arith::AndIOp>(a, b); }
  Value bitOr(Value a, Operand b) { return binary<mlir::arith::OrIOp>(a, b); }
  Value bitXor(Value a, Operand b) { return binary<mlir::arith::XOrIOp>(a, b); }
  /// All ones in negative lanes, and zero in the others.
  Value signMask(Value a) { return shr(a, getLaneWidth(a) - 1); }

  /// Extends or truncates an integer.
  Value resize(Value a, unsigned width, bool isUnsigned = false);
  /// Extends or truncates a float.
  Value resizeFloat(Value a, mlir::Type lane);
  Value bitcast(Value a, mlir::Type lane);
  /// The bits of a float.
  Value bits(Value a) { return bitcast(a, getIntegerType(getLaneWidth(a))); }

  Value narrow(Value a, unsigned width, bool isUnsigned = false);
  Value join(Value high, Operand low);
  Value lookup(Value index, mlir::DenseElementsAttr table);
  Value addSat(Value a, Operand b) { return binary<lwk::AddSatOp>(a, b); }
  Value mulHigh(Value a, Operand b, bool rounding) {
    return binary<lwk::MulHighOp>(a, b, rounding);
  }
  Value shiftSat(Value a, Operand count) {
    return binary<lwk::ShiftSatOp>(a, count);
  }
  Value shiftRound(Value a, Operand count) {
    return binary<lwk::ShiftRoundOp>(a, count);
  }
};

/// Adds a pattern that replaces an `Op` by what `rewrite(builder, op)` returns.
/// To decline, that returns null before it has built anything.
template <typename Op, typename Rewrite>
void addRewrite(mlir::RewritePatternSet &patterns, Rewrite rewrite) {
  struct Pattern : mlir::OpRewritePattern<Op> {
    Pattern(mlir::MLIRContext *context, Rewrite rewrite)
        : mlir::OpRewritePattern<Op>(context), rewrite(rewrite) {}
    mlir::LogicalResult
    matchAndRewrite(Op op, mlir::PatternRewriter &rewriter) const override {
      LaneBuilder builder(op, rewriter.getListener());
      mlir::Value result = rewrite(builder, op);
      if (!result)
        return mlir::failure();
      rewriter.replaceOp(op, result);
      return mlir::success();
    }
    Rewrite rewrite;
  };
  patterns.add<Pattern>(patterns.getContext(), rewrite);
}

template <typename Op>
void addRewrite(mlir::RewritePatternSet &patterns,
                mlir::Value (*rewrite)(LaneBuilder &, Op)) {
  addRewrite<Op, decltype(rewrite)>(patterns, rewrite);
}

/// Applies patterns and folders inside `root`, users before their operands.
void applyRewrites(mlir::Operation *root, mlir::RewritePatternSet &&patterns);

} // namespace lanewise

#endif // LANEWISE_DIALECT_KERNEL_LANEBUILDER_H
