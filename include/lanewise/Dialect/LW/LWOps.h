//===- LWOps.h - The lw dialect and its ops ---------------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_LWOPS_H
#define LANEWISE_DIALECT_LW_LWOPS_H

#include "lanewise/Dialect/LW/Types.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "lanewise/Dialect/LW/LWOpsDialect.h.inc"
#include "lanewise/Dialect/LW/LWOpsEnums.h.inc"

namespace lanewise::lw {

/// How a window slides along one spatial axis, with defaults filled in.
struct WindowAxis {
  /// The axis of the input and of the result.
  unsigned axis;
  int64_t size, stride, dilation, padBegin, padEnd;

  /// The distance from the first cell to just past the last.
  int64_t span() const { return (size - 1) * dilation + 1; }

  /// How many windows fit an axis of open `length`. `Length` is a type that
  /// computes with open sizes, such as `Size`.
  template <typename Length>
  Length countOpen(const Length &length, SizeRounding rounding) const {
    Length room = length + (padBegin + padEnd - span());
    if (rounding == SizeRounding::Floor)
      return floorDivide(room, stride) + 1;
    // A last window that would start in the end padding is dropped.
    Length steps = floorDivide(room + (stride - 1), stride);
    return minimum(
        steps + 1,
        maximum(steps, floorDivide(length + (padBegin + stride - 1), stride)));
  }

  /// The length that a transposed convolution makes of `length`.
  template <typename Length>
  Length spread(const Length &length) const {
    return (length - 1) * stride + (span() - padBegin - padEnd);
  }
};

/// The channel axis of a tensor of rank `rank`.
inline unsigned getChannelAxis(Layout layout, unsigned rank) {
  return layout == Layout::ChannelsFirst ? 1 : rank - 1;
}

/// Marks ops whose result elements each depend only on the same element of the
/// broadcast operands.
template <typename ConcreteType>
class Pointwise : public mlir::OpTrait::TraitBase<ConcreteType, Pointwise> {};

/// Marks ops whose last operands are the `?` sizes of their result.
template <typename ConcreteType>
class Sized : public mlir::OpTrait::TraitBase<ConcreteType, Sized> {};

/// Marks ops that define every bit of a float result.
template <typename ConcreteType>
class ExactFloats : public mlir::OpTrait::TraitBase<ConcreteType, ExactFloats> {
};

/// The bits of a set of element types. Quantized ones are so per tensor.
enum ElementKind : uint8_t {
  Float = 1,
  Integer = 2,
  Bool = 4,
  Quantized8 = 8,
  Quantized16 = 16,
  Quantized = Quantized8 | Quantized16,
};

namespace detail {
mlir::LogicalResult verifyGraphOp(mlir::Operation *op);
mlir::FailureOr<Shape> inferBroadcastShape(mlir::Operation *op);
mlir::FailureOr<Shape> inferSizedShape(mlir::Operation *op, size_t sizes);
mlir::LogicalResult verifyElementKinds(mlir::Operation *op, unsigned domain,
                                       unsigned mixed);
mlir::FailureOr<mlir::Value> inferAndVerify(mlir::Operation *op);
} // namespace detail
} // namespace lanewise::lw

#include "lanewise/Dialect/LW/LWInterfaces.h.inc"

#define GET_OP_CLASSES
#include "lanewise/Dialect/LW/LWOps.h.inc"

namespace lanewise::lw {

/// Creates and verifies an op. If `type` is an element type, the result's shape
/// is inferred. An invalid op is reported at `loc` and erased.
template <typename OpType, typename... Args>
mlir::FailureOr<mlir::Value> createChecked(mlir::OpBuilder &builder,
                                           mlir::Location loc, mlir::Type type,
                                           Args &&...args) {
  return detail::inferAndVerify(
      OpType::create(builder, loc, type, std::forward<Args>(args)...));
}

inline bool isLW(mlir::Operation *op) {
  return llvm::isa_and_present<LWDialect>(op->getDialect());
}

/// Whether `op` is one of upstream's with which a graph computes and compares
/// sizes.
bool computesSizes(mlir::Operation *op);

/// Checks every argument and result with `verifyTensorType`, used or not.
mlir::LogicalResult verifySignature(mlir::FunctionOpInterface function);

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_LWOPS_H
