//===- LaneBuilder.cpp - Writes arithmetic as formulas --------------------===//

#include "lanewise/Dialect/Kernel/LaneBuilder.h"

#include "lanewise/Dialect/Kernel/ScalarSemantics.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace lanewise;

unsigned lanewise::getLaneWidth(Type type) {
  Type lane = getElementTypeOrSelf(type);
  return lane.isIndex() ? 64 : lane.getIntOrFloatBitWidth();
}

Type lanewise::withLaneType(Type type, Type lane) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(lane);
  return lane;
}

Type lanewise::withLaneWidth(Type type, unsigned width) {
  return withLaneType(type, IntegerType::get(type.getContext(), width));
}

std::optional<int64_t> lanewise::matchInteger(Value value) {
  APInt number;
  if (!matchPattern(value, m_ConstantInt(&number)))
    return std::nullopt;
  return number.getSExtValue();
}

std::optional<double> lanewise::matchFloat(Value value) {
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return std::nullopt;
  return number.convertToDouble();
}

void lanewise::applyRewrites(Operation *root, RewritePatternSet &&patterns) {
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // Each step is valid by itself, so stopping short of a fixed point is too.
  (void)applyPatternsGreedily(root, std::move(patterns), config);
}

static bool isFloat(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

Value LaneBuilder::get(Type type, Operand operand) {
  if (auto *value = std::get_if<Value>(&operand))
    return *value;
  Type lane = getElementTypeOrSelf(type);
  auto *integer = std::get_if<int64_t>(&operand);
  TypedAttr attr;
  if (auto *constant = std::get_if<TypedAttr>(&operand))
    attr = *constant;
  else if (isa<FloatType>(lane))
    attr = getFloatAttr(lane, integer ? *integer : std::get<double>(operand));
  else
    attr =
        getIntegerAttr(lane, lwk::scalar::wrap(*integer, getLaneWidth(lane)));
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, attr);
  return arith::ConstantOp::create(*this, attr);
}

Value LaneBuilder::add(Value a, Operand b) {
  return isFloat(a) ? binary<arith::AddFOp>(a, b) : binary<arith::AddIOp>(a, b);
}

Value LaneBuilder::sub(Value a, Operand b) {
  return isFloat(a) ? binary<arith::SubFOp>(a, b) : binary<arith::SubIOp>(a, b);
}

Value LaneBuilder::mul(Value a, Operand b) {
  return isFloat(a) ? binary<arith::MulFOp>(a, b) : binary<arith::MulIOp>(a, b);
}

Value LaneBuilder::neg(Value a) {
  return isFloat(a) ? createOrFold<arith::NegFOp>(a)
                    : sub(get(a.getType(), 0), a);
}

static Value compare(LaneBuilder &builder, Value a, LaneBuilder::Operand b,
                     arith::CmpIPredicate onIntegers,
                     arith::CmpFPredicate onFloats) {
  Value other = builder.get(a.getType(), b);
  return isFloat(a) ? builder.createOrFold<arith::CmpFOp>(onFloats, a, other)
                    : builder.createOrFold<arith::CmpIOp>(onIntegers, a, other);
}

Value LaneBuilder::less(Value a, Operand b) {
  return compare(*this, a, b, arith::CmpIPredicate::slt,
                 arith::CmpFPredicate::OLT);
}

Value LaneBuilder::greater(Value a, Operand b) {
  return compare(*this, a, b, arith::CmpIPredicate::sgt,
                 arith::CmpFPredicate::OGT);
}

Value LaneBuilder::equal(Value a, Operand b) {
  return compare(*this, a, b, arith::CmpIPredicate::eq,
                 arith::CmpFPredicate::OEQ);
}

Value LaneBuilder::select(Value condition, Value a, Operand b) {
  return createOrFold<arith::SelectOp>(condition, a, get(a.getType(), b));
}

Value LaneBuilder::min(Value a, Operand b, bool isUnsigned) {
  return isUnsigned ? binary<arith::MinUIOp>(a, b)
                    : binary<arith::MinSIOp>(a, b);
}

Value LaneBuilder::max(Value a, Operand b, bool isUnsigned) {
  return isUnsigned ? binary<arith::MaxUIOp>(a, b)
                    : binary<arith::MaxSIOp>(a, b);
}

Value LaneBuilder::shr(Value a, Operand b, bool isUnsigned) {
  return isUnsigned ? binary<arith::ShRUIOp>(a, b)
                    : binary<arith::ShRSIOp>(a, b);
}

Value LaneBuilder::resize(Value a, unsigned width, bool isUnsigned) {
  Type type = withLaneWidth(a.getType(), width);
  if (width == getLaneWidth(a))
    return a;
  if (width < getLaneWidth(a)) {
    Operation *op = a.getDefiningOp();
    if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op))
      return resize(op->getOperand(0), width, isa<arith::ExtUIOp>(op));
    return createOrFold<arith::TruncIOp>(type, a);
  }
  return isUnsigned ? createOrFold<arith::ExtUIOp>(type, a)
                    : createOrFold<arith::ExtSIOp>(type, a);
}

Value LaneBuilder::resizeFloat(Value a, Type lane) {
  Type type = withLaneType(a.getType(), lane);
  if (type == a.getType())
    return a;
  return getLaneWidth(lane) < getLaneWidth(a)
             ? createOrFold<arith::TruncFOp>(type, a)
             : createOrFold<arith::ExtFOp>(type, a);
}

Value LaneBuilder::bitcast(Value a, Type lane) {
  return createOrFold<arith::BitcastOp>(withLaneType(a.getType(), lane), a);
}

Value LaneBuilder::narrow(Value a, unsigned width, bool isUnsigned) {
  if (width == getLaneWidth(a))
    return isUnsigned ? max(a, 0) : a;
  return createOrFold<lwk::NarrowOp>(withLaneWidth(a.getType(), width), a,
                                     isUnsigned);
}

Value LaneBuilder::join(Value high, Operand low) {
  Type type = high.getType();
  return createOrFold<lwk::JoinOp>(withLaneWidth(type, 2 * getLaneWidth(type)),
                                   high, get(type, low));
}

Value LaneBuilder::lookup(Value index, DenseElementsAttr table) {
  return createOrFold<lwk::LookupOp>(
      withLaneType(index.getType(), table.getElementType()), index, table);
}
