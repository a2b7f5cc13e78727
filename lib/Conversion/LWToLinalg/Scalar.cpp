//===- Scalar.cpp - Formulas that emit scalar ops -------------------------===//

#include "Scalar.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::arith;

namespace lanewise::lw {

Scalar Operand::materialize(Builder &builder, Type type) const {
  if (const auto *scalar = std::get_if<Scalar>(&content))
    return *scalar;
  const auto *integer = std::get_if<int64_t>(&content);
  TypedAttr number;
  if (isa<FloatType>(type))
    number = builder.getFloatAttr(type, integer ? static_cast<double>(*integer)
                                                : std::get<double>(content));
  else
    number = builder.getIntegerAttr(type, std::get<int64_t>(content));
  return {builder, arith::ConstantOp::create(builder, number)};
}

Scalar Scalar::like(Operand operand) const {
  return operand.materialize(*builder, getType());
}

Scalar Scalar::toInteger(unsigned bits, bool isUnsigned) const {
  Type type = builder->getIntegerType(bits);
  if (getType().isIndex())
    return emit<IndexCastOp>(type, value);
  if (bits == getBits())
    return *this;
  if (bits < getBits())
    return emit<TruncIOp>(type, value);
  return isUnsigned ? emit<ExtUIOp>(type, value) : emit<ExtSIOp>(type, value);
}

Scalar Scalar::toIndex() const {
  return emit<IndexCastOp>(builder->getIndexType(), value);
}

Scalar Scalar::toFloat(Type type, bool isUnsigned) const {
  if (type == getType())
    return *this;
  if (!isFloat())
    return isUnsigned ? emit<UIToFPOp>(type, value)
                      : emit<SIToFPOp>(type, value);
  return type.getIntOrFloatBitWidth() < getBits() ? emit<TruncFOp>(type, value)
                                                  : emit<ExtFOp>(type, value);
}

template <typename IntegerOp, typename FloatOp = IntegerOp>
static Scalar binary(Scalar a, Operand b) {
  Value lhs = a.getValue(), rhs = a.like(b).getValue();
  return a.isFloat() ? a.emit<FloatOp>(lhs, rhs) : a.emit<IntegerOp>(lhs, rhs);
}

Scalar operator+(Scalar a, Operand b) { return binary<AddIOp, AddFOp>(a, b); }
Scalar operator-(Scalar a, Operand b) { return binary<SubIOp, SubFOp>(a, b); }
Scalar operator*(Scalar a, Operand b) { return binary<MulIOp, MulFOp>(a, b); }
Scalar operator/(Scalar a, Operand b) { return binary<DivFOp>(a, b); }
Scalar operator&(Scalar a, Operand b) { return binary<AndIOp>(a, b); }
Scalar operator|(Scalar a, Operand b) { return binary<OrIOp>(a, b); }
Scalar operator^(Scalar a, Operand b) { return binary<XOrIOp>(a, b); }
Scalar operator<<(Scalar a, Operand count) { return binary<ShLIOp>(a, count); }
Scalar operator>>(Scalar a, Operand count) { return binary<ShRSIOp>(a, count); }

Scalar operator-(Scalar a) {
  return a.isFloat() ? a.apply<NegFOp>() : a.like(0) - a;
}

static Scalar compare(Scalar a, Operand b, CmpIPredicate onIntegers,
                      CmpFPredicate onFloats) {
  Value lhs = a.getValue(), rhs = a.like(b).getValue();
  return a.isFloat() ? a.emit<CmpFOp>(onFloats, lhs, rhs)
                     : a.emit<CmpIOp>(onIntegers, lhs, rhs);
}

Scalar equal(Scalar a, Operand b) {
  return compare(a, b, CmpIPredicate::eq, CmpFPredicate::OEQ);
}

Scalar notEqual(Scalar a, Operand b) {
  return compare(a, b, CmpIPredicate::ne, CmpFPredicate::UNE);
}

Scalar less(Scalar a, Operand b, bool isUnsigned) {
  return compare(a, b, isUnsigned ? CmpIPredicate::ult : CmpIPredicate::slt,
                 CmpFPredicate::OLT);
}

Scalar lessOrEqual(Scalar a, Operand b, bool isUnsigned) {
  return compare(a, b, isUnsigned ? CmpIPredicate::ule : CmpIPredicate::sle,
                 CmpFPredicate::OLE);
}

Scalar minimum(Scalar a, Operand b, bool isUnsigned) {
  return isUnsigned ? binary<MinUIOp>(a, b) : binary<MinSIOp, MinimumFOp>(a, b);
}

Scalar maximum(Scalar a, Operand b, bool isUnsigned) {
  return isUnsigned ? binary<MaxUIOp>(a, b) : binary<MaxSIOp, MaximumFOp>(a, b);
}

Scalar absolute(Scalar a) {
  return a.isFloat() ? a.apply<math::AbsFOp>() : maximum(a, -a);
}

Scalar countLeadingZeros(Scalar a) {
  return a.apply<math::CountLeadingZerosOp>();
}

Scalar select(Scalar condition, Operand onTrue, Scalar onFalse) {
  return condition.emit<SelectOp>(condition.getValue(),
                                  onFalse.like(onTrue).getValue(),
                                  onFalse.getValue());
}

} // namespace lanewise::lw
