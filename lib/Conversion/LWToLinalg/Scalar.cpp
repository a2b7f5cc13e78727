//===- Scalar.cpp - Formulas that emit scalar ops -------------------------===//

#include "Scalar.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::arith;

namespace lanewise::lw {

Scalar Scalar::like(Operand operand) const {
  return {*builder, builder->get(getType(), operand)};
}

Scalar Scalar::toInteger(unsigned bits, bool isUnsigned) const {
  if (getType().isIndex())
    return emit<IndexCastOp>(builder->getIntegerType(bits), value);
  return like(builder->resize(value, bits, isUnsigned));
}

Scalar Scalar::toIndex() const {
  return emit<IndexCastOp>(builder->getIndexType(), value);
}

Scalar Scalar::toFloat(Type type, bool isUnsigned) const {
  if (isFloat())
    return like(builder->resizeFloat(value, type));
  return isUnsigned ? emit<UIToFPOp>(type, value) : emit<SIToFPOp>(type, value);
}

template <typename Op>
static Scalar binary(Scalar a, Operand b) {
  return a.like(a.getBuilder().binary<Op>(a, b));
}

template <Value (Builder::*build)(Value, Operand)>
static Scalar binary(Scalar a, Operand b) {
  return a.like((a.getBuilder().*build)(a, b));
}

Scalar operator+(Scalar a, Operand b) { return binary<&Builder::add>(a, b); }
Scalar operator-(Scalar a, Operand b) { return binary<&Builder::sub>(a, b); }
Scalar operator*(Scalar a, Operand b) { return binary<&Builder::mul>(a, b); }
Scalar operator/(Scalar a, Operand b) { return binary<DivFOp>(a, b); }
Scalar operator&(Scalar a, Operand b) { return binary<AndIOp>(a, b); }
Scalar operator|(Scalar a, Operand b) { return binary<OrIOp>(a, b); }
Scalar operator^(Scalar a, Operand b) { return binary<XOrIOp>(a, b); }
Scalar operator<<(Scalar a, Operand count) { return binary<ShLIOp>(a, count); }
Scalar operator>>(Scalar a, Operand count) { return binary<ShRSIOp>(a, count); }
Scalar floorDivide(Scalar a, int64_t b) {
  return a.like(a.getBuilder().binary<arith::FloorDivSIOp>(a, b));
}

Scalar operator-(Scalar a) { return a.like(a.getBuilder().neg(a)); }

static Scalar compare(Scalar a, Operand b, CmpIPredicate onIntegers,
                      CmpFPredicate onFloats) {
  Value lhs = a.getValue(), rhs = a.like(b).getValue();
  return a.isFloat() ? a.emit<CmpFOp>(onFloats, lhs, rhs)
                     : a.emit<CmpIOp>(onIntegers, lhs, rhs);
}

Scalar equal(Scalar a, Operand b) { return binary<&Builder::equal>(a, b); }

Scalar notEqual(Scalar a, Operand b) {
  return compare(a, b, CmpIPredicate::ne, CmpFPredicate::UNE);
}

Scalar less(Scalar a, Operand b, bool isUnsigned) {
  return isUnsigned ? compare(a, b, CmpIPredicate::ult, CmpFPredicate::OLT)
                    : binary<&Builder::less>(a, b);
}

Scalar lessOrEqual(Scalar a, Operand b, bool isUnsigned) {
  return compare(a, b, isUnsigned ? CmpIPredicate::ule : CmpIPredicate::sle,
                 CmpFPredicate::OLE);
}

Scalar minimum(Scalar a, Operand b, bool isUnsigned) {
  return a.isFloat() ? binary<MinimumFOp>(a, b)
                     : a.like(a.getBuilder().min(a, b, isUnsigned));
}

Scalar maximum(Scalar a, Operand b, bool isUnsigned) {
  return a.isFloat() ? binary<MaximumFOp>(a, b)
                     : a.like(a.getBuilder().max(a, b, isUnsigned));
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
