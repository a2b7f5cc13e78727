//===- Scalar.h - Formulas that emit scalar ops -----------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_LWTOLINALG_SCALAR_H
#define LANEWISE_LIB_CONVERSION_LWTOLINALG_SCALAR_H

#include "lanewise/Dialect/Kernel/LaneBuilder.h"

namespace lanewise::lw {

using Builder = LaneBuilder;
using Operand = LaneBuilder::Operand;

/// A value that knows its builder, so that formulas can use operators.
/// Integers are signed and wrap, unless a name says otherwise.
class Scalar {
public:
  Scalar(Builder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  Builder &getBuilder() const { return *builder; }
  mlir::Value getValue() const { return value; }
  operator mlir::Value() const { return value; }
  mlir::Type getType() const { return value.getType(); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(getType()); }
  unsigned getBits() const { return getType().getIntOrFloatBitWidth(); }

  /// Emits any op into the same body.
  template <typename OpType, typename... Args>
  Scalar emit(Args &&...args) const {
    return {*builder,
            builder->createOrFold<OpType>(std::forward<Args>(args)...)};
  }
  /// Emits an op of this value alone.
  template <typename OpType>
  Scalar apply() const {
    return emit<OpType>(value);
  }

  /// `operand` itself, or a constant of this value's type.
  Scalar like(Operand operand) const;

  /// Extends or truncates an integer or an index.
  Scalar toInteger(unsigned bits, bool isUnsigned = false) const;
  Scalar toIndex() const;
  /// Converts a float or an integer.
  Scalar toFloat(mlir::Type type, bool isUnsigned = false) const;
  Scalar toF32(bool isUnsigned = false) const {
    return toFloat(builder->getF32Type(), isUnsigned);
  }

private:
  Builder *builder;
  mlir::Value value;
};

Scalar operator+(Scalar a, Operand b);
Scalar operator-(Scalar a, Operand b);
Scalar operator*(Scalar a, Operand b);
/// Of floats only.
Scalar operator/(Scalar a, Operand b);
/// Of indices, by a positive number.
Scalar floorDivide(Scalar a, int64_t b);
Scalar operator-(Scalar a);
Scalar operator&(Scalar a, Operand b);
Scalar operator|(Scalar a, Operand b);
Scalar operator^(Scalar a, Operand b);
Scalar operator<<(Scalar a, Operand count);
Scalar operator>>(Scalar a, Operand count);

/// These give an `i1`. With a NaN only `notEqual` holds.
Scalar equal(Scalar a, Operand b);
Scalar notEqual(Scalar a, Operand b);
Scalar less(Scalar a, Operand b, bool isUnsigned = false);
Scalar lessOrEqual(Scalar a, Operand b, bool isUnsigned = false);
inline Scalar greater(Scalar a, Operand b, bool isUnsigned = false) {
  return less(a.like(b), a, isUnsigned);
}
inline Scalar isNaN(Scalar a) { return notEqual(a, a); }

/// NaN propagates.
Scalar minimum(Scalar a, Operand b, bool isUnsigned = false);
Scalar maximum(Scalar a, Operand b, bool isUnsigned = false);
inline Scalar clamp(Scalar a, Operand low, Operand high) {
  return minimum(maximum(a, low), high);
}
Scalar absolute(Scalar a);
Scalar countLeadingZeros(Scalar a);
Scalar select(Scalar condition, Operand onTrue, Scalar onFalse);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_CONVERSION_LWTOLINALG_SCALAR_H
