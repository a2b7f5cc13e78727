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

/// The operands have been read.
std::optional<Size> SizeValues::readOp(Operation *op) {
  std::optional<Size> lhs = sizes.lookup(op->getOperand(0)),
                      rhs = sizes.lookup(op->getOperand(1));
  if ((!lhs || !rhs) && isa<arith::MinSIOp>(op) && op->hasAttr(countAttrName))
    return readCount(op);
  if (!lhs || !rhs ||
      (isa<arith::FloorDivSIOp>(op) && !requireNonNegative(*rhs - 1)))
    return std::nullopt;
  Size size =
      llvm::TypeSwitch<Operation *, Size>(op)
          .Case([&](arith::AddIOp) { return *lhs + *rhs; })
          .Case([&](arith::SubIOp) { return *lhs - *rhs; })
          .Case([&](arith::MulIOp) { return *lhs * *rhs; })
          .Case([&](arith::MinSIOp) { return minimum(*lhs, *rhs); })
          .Case([&](arith::MaxSIOp) { return maximum(*lhs, *rhs); })
          .Default([&](Operation *) { return floorDivide(*lhs, *rhs); });
  if (!size.isValid())
    return std::nullopt;
  return isa<arith::MinSIOp, arith::MaxSIOp>(op) ? simplify(size) : size;
}

std::optional<Size> SizeValues::read(OpFoldResult size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return *number;
  // A chain of ops may be longer than the stack is deep.
  SmallVector<Value> pending{cast<Value>(size)};
  while (!pending.empty()) {
    Value value = pending.back();
    Operation *op = value.getDefiningOp();
    if (sizes.contains(value)) {
      pending.pop_back();
    } else if (std::optional<int64_t> number = getConstantIntValue(value)) {
      sizes[value] = *number;
    } else if (!value.getType().isIndex() ||
               !isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                                arith::FloorDivSIOp, arith::MinSIOp,
                                arith::MaxSIOp>(op)) {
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
  if (!known) {
    if (!test ||
        !llvm::is_contained({eq, sge, sgt, sle, slt}, test.getPredicate()))
      return op.emitOpError("may only compare two sizes, by eq, sge, sgt, sle "
                            "or slt");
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
