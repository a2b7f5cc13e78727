//===- SizeValues.cpp - Sizes as index arithmetic in a function -----------===//

#include "lanewise/Support/SizeValues.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise {

Value createCount(OpBuilder &builder, Location loc, Value value, Value bound) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  auto count = arith::MinSIOp::create(
      builder, loc, arith::MaxSIOp::create(builder, loc, value, zero), bound);
  count->setDiscardableAttr(countAttrName, builder.getUnitAttr());
  return count;
}

Size SizeValues::bindSymbol(Value value) {
  if (symbolValues.size() == countSymbols())
    addSymbol();
  Size symbol = Size::symbol(symbolValues.size());
  symbolValues.push_back(value);
  sizes[value] = symbol;
  return symbol;
}

std::optional<Size> SizeValues::readCount(Operation *op) {
  bool isLimitFirst = sizes.lookup(op->getOperand(0)).has_value();
  std::optional<Size> limit = sizes.lookup(op->getOperand(!isLimitFirst));
  auto raised = op->getOperand(isLimitFirst).getDefiningOp<arith::MaxSIOp>();
  if (!limit || !raised || !isZeroInteger(raised.getRhs()) ||
      !requireNonNegative(*limit))
    return std::nullopt;
  if (symbolValues.size() == countSymbols())
    addCount(*limit);
  lastOfCount[symbolValues.size()] = op->getResult(0);
  return bindSymbol(op->getResult(0));
}

/// 1 if `size` is not negative, and otherwise 0.
static Size isNonNegative(const Size &size) {
  return minimum(maximum(size + 1, 0), 1);
}

/// 1 if the predicate holds, and otherwise 0. Unsigned predicates are read as
/// signed ones, so neither operand may be negative.
static Size compare(arith::CmpIPredicate predicate, const Size &lhs,
                    const Size &rhs) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case eq:
    return minimum(isNonNegative(lhs - rhs), isNonNegative(rhs - lhs));
  case sge:
  case uge:
    return isNonNegative(lhs - rhs);
  case sle:
  case ule:
    return isNonNegative(rhs - lhs);
  default:
    return 1 - compare(arith::invertPredicate(predicate), lhs, rhs);
  }
}

static bool isUnsigned(Operation *op) {
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return test.getPredicate() >= arith::CmpIPredicate::ult;
  return isa<arith::DivUIOp, arith::IndexCastUIOp, arith::MaxUIOp,
             arith::MinUIOp, arith::RemUIOp>(op);
}

static bool isDivision(Operation *op) {
  return isa<arith::CeilDivSIOp, arith::DivSIOp, arith::DivUIOp,
             arith::FloorDivSIOp, arith::RemSIOp, arith::RemUIOp>(op);
}

/// Whether `op` gives a size, or a boolean as 0 or 1, when its operands are
/// sizes or booleans.
static bool computesSize(Operation *op) {
  auto isWide = [](Type type) {
    return type.isIndex() || type.isInteger(32) || type.isInteger(64);
  };
  if (isa_and_present<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return op->getResult(0).getType().isInteger(1);
  if (isa_and_present<arith::CmpIOp>(op))
    return isWide(op->getOperand(0).getType());
  return op &&
         (isDivision(op) || isUnsigned(op) ||
          isa<arith::AddIOp, arith::ExtSIOp, arith::IndexCastOp, arith::MaxSIOp,
              arith::MinSIOp, arith::MulIOp, arith::SelectOp, arith::SubIOp,
              arith::TruncIOp>(op)) &&
         isWide(op->getResult(0).getType()) &&
         isWide(op->getOperands().back().getType());
}

/// Reads `select(a < b, a, b)` and its variants as a minimum or a maximum, and
/// any other select as `second + condition * (first - second)`.
static Size readSelect(arith::SelectOp select, ArrayRef<Size> operands) {
  using enum arith::CmpIPredicate;
  const Size &first = operands[1], &second = operands[2];
  if (auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
      test && !llvm::is_contained({eq, ne}, test.getPredicate()) &&
      std::ranges::is_permutation(
          std::array{test.getLhs(), test.getRhs()},
          std::array{select.getTrueValue(), select.getFalseValue()})) {
    bool isGreater =
        llvm::is_contained({sge, sgt, uge, ugt}, test.getPredicate());
    return isGreater == (test.getLhs() == select.getTrueValue())
               ? maximum(first, second)
               : minimum(first, second);
  }
  return second + operands[0] * (first - second);
}

/// The operands must already be in `sizes`.
std::optional<Size> SizeValues::readOp(Operation *op) {
  Sizes operands;
  for (Value operand : op->getOperands())
    if (std::optional<Size> size = sizes.lookup(operand))
      operands.push_back(*size);
  if (operands.size() < op->getNumOperands())
    return isa<arith::MinSIOp>(op) && op->hasAttr(countAttrName) ? readCount(op)
                                                                 : std::nullopt;
  const Size &lhs = operands.front(), &rhs = operands.back();
  if ((isUnsigned(op) && !(provesNonNegative(lhs) && provesNonNegative(rhs))) ||
      (isDivision(op) && !requireNonNegative(rhs - 1)))
    return std::nullopt;
  auto divideTowardZero = [&] {
    return simplify(floorDivide(simplify(maximum(lhs, 0)), rhs) -
                    floorDivide(simplify(maximum(0 - lhs, 0)), rhs));
  };
  Size size =
      llvm::TypeSwitch<Operation *, Size>(op)
          .Case([&](arith::AddIOp) { return lhs + rhs; })
          .Case([&](arith::SubIOp) { return lhs - rhs; })
          .Case([&](arith::MulIOp) { return lhs * rhs; })
          .Case([&](arith::FloorDivSIOp) { return floorDivide(lhs, rhs); })
          .Case([&](arith::CeilDivSIOp) { return ceilDivide(lhs, rhs); })
          .Case<arith::DivSIOp, arith::DivUIOp>(
              [&](auto) { return divideTowardZero(); })
          .Case<arith::RemSIOp, arith::RemUIOp>(
              [&](auto) { return lhs - divideTowardZero() * rhs; })
          .Case<arith::AndIOp, arith::MinSIOp, arith::MinUIOp>(
              [&](auto) { return simplify(minimum(lhs, rhs)); })
          .Case<arith::MaxSIOp, arith::MaxUIOp, arith::OrIOp>(
              [&](auto) { return simplify(maximum(lhs, rhs)); })
          .Case([&](arith::XOrIOp) { return lhs + rhs - lhs * rhs * 2; })
          .Case([&](arith::CmpIOp test) {
            return simplify(compare(test.getPredicate(), lhs, rhs));
          })
          .Case([&](arith::SelectOp select) {
            return simplify(readSelect(select, operands));
          })
          .Default(lhs);
  if (!size.isValid() || (op->getResult(0).getType().isInteger(32) &&
                          !(requireNonNegative(INT32_MAX - size) &&
                            requireNonNegative(size - INT32_MIN))))
    return std::nullopt;
  return size;
}

std::optional<Size> SizeValues::read(OpFoldResult size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return *number;
  // Use a worklist, since a long chain of ops would overflow the stack.
  SmallVector<Value> pending{cast<Value>(size)};
  while (!pending.empty()) {
    Value value = pending.back();
    Operation *op = value.getDefiningOp();
    if (sizes.contains(value)) {
      pending.pop_back();
    } else if (std::optional<int64_t> number = getConstantIntValue(value)) {
      sizes[value] = value.getType().isInteger(1) ? *number & 1 : *number;
    } else if (!computesSize(op)) {
      sizes[value] = std::nullopt;
    } else if (llvm::all_of(op->getOperands(),
                            [&](Value v) { return sizes.contains(v); })) {
      std::optional<Size> result = readOp(op);
      sizes[value] = result;
    } else {
      llvm::append_range(pending, op->getOperands());
    }
  }
  if (std::optional<Size> known = sizes.lookup(cast<Value>(size)))
    return simplify(*known);
  return std::nullopt;
}

static Value createOp(OpBuilder &builder, Size::Op op, Value lhs, Value rhs) {
  Location loc = lhs.getLoc();
  switch (op) {
  case Size::Op::Add:
    return arith::AddIOp::create(builder, loc, lhs, rhs);
  case Size::Op::Multiply:
    return arith::MulIOp::create(builder, loc, lhs, rhs);
  case Size::Op::Divide:
    return arith::FloorDivSIOp::create(builder, loc, lhs, rhs);
  case Size::Op::Minimum:
    return arith::MinSIOp::create(builder, loc, lhs, rhs);
  case Size::Op::Maximum:
    return arith::MaxSIOp::create(builder, loc, lhs, rhs);
  }
  llvm_unreachable("unknown op");
}

Value SizeValues::buildAsWritten(OpBuilder &builder, const Size &size) {
  // Each part is built once, when its formula is first met.
  auto remember = [&](const Size &part, function_ref<Value()> create) {
    auto [entry, isNew] = values.try_emplace(part);
    if (isNew) {
      entry->second = create();
      sizes[entry->second] = part;
    }
    return part;
  };
  return values.at(size.fold<Size>(
      [&](int64_t number) {
        return remember(number, [&] {
          return arith::ConstantIndexOp::create(
              builder, builder.getUnknownLoc(), number);
        });
      },
      [&](unsigned symbol) {
        return remember(Size::symbol(symbol),
                        [&] { return symbolValues[symbol]; });
      },
      [&](Size::Op op, const Size &lhs, const Size &rhs) {
        return remember(Size::apply(op, lhs, rhs), [&] {
          std::optional<unsigned> count =
              std::max(findLastCount(lhs), findLastCount(rhs));
          if (!count)
            return createOp(builder, op, values.at(lhs), values.at(rhs));
          OpBuilder late(builder);
          late.setInsertionPointAfterValue(lastOfCount[*count]);
          return lastOfCount[*count] =
                     createOp(late, op, values.at(lhs), values.at(rhs));
        });
      }));
}

OpFoldResult SizeValues::build(OpBuilder &builder, const Size &size) {
  Size simple = simplify(size);
  if (std::optional<int64_t> number = simple.getConstant())
    return builder.getIndexAttr(*number);
  return buildAsWritten(builder, simple);
}

Value SizeValues::buildValue(OpBuilder &builder, const Size &size) {
  return buildAsWritten(builder, simplify(size));
}

LogicalResult SizeValues::assume(Operation *assertion) {
  using enum arith::CmpIPredicate;
  auto op = cast<cf::AssertOp>(assertion);
  auto test = op.getArg().getDefiningOp<arith::CmpIOp>();
  std::optional<int64_t> known = getConstantIntValue(op.getArg());
  bool isPossible = known != 0, isCounted = false;
  if (!known && (!test || !llvm::is_contained({eq, sge, sgt, sle, slt},
                                              test.getPredicate()))) {
    std::optional<Size> holds = read(op.getArg());
    if (!holds)
      return op.emitOpError(
          "may only test sizes that follow from the inputs' dimensions");
    isCounted = dependsOnData(*holds);
    isPossible = requireNonNegative(*holds - 1);
  } else if (!known) {
    std::optional<Size> lhs = read(test.getLhs()), rhs = read(test.getRhs());
    if (!lhs || !rhs)
      return op.emitOpError("has a size that does not follow from the inputs' "
                            "dimensions");
    isCounted = dependsOnData(*lhs - *rhs);
    arith::CmpIPredicate predicate = test.getPredicate();
    if (predicate == sle || predicate == slt)
      std::swap(lhs, rhs);
    int64_t gap = predicate == sgt || predicate == slt ? 1 : 0;
    isPossible = predicate == eq ? requireEqual(*lhs, *rhs)
                                 : requireNonNegative(*lhs - *rhs - gap);
  }
  if (!isPossible)
    return emitError(op.getLoc())
           << (isCounted
                   ? "a length that depends on the data may break a condition: "
                   : "no sizes meet a condition: ")
           << op.getMsg();
  return success();
}

void SizeValues::buildAssertion(OpBuilder &builder,
                                const SizeCondition &condition,
                                ArrayRef<std::string> names) {
  Value size = buildAsWritten(builder, condition.size);
  Value zero = buildAsWritten(builder, 0);
  Location loc = builder.getBlock()->getParentOp()->getLoc();
  cf::AssertOp::create(builder, loc,
                       arith::CmpIOp::create(builder, loc,
                                             condition.isEquality
                                                 ? arith::CmpIPredicate::eq
                                                 : arith::CmpIPredicate::sge,
                                             size, zero),
                       condition.format(names));
}

} // namespace lanewise
