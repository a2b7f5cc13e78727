//===- BodyRaiser.h - From the scalars of a body to tensors -----*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_LINALGTOLW_BODYRAISER_H
#define LANEWISE_LIB_CONVERSION_LINALGTOLW_BODYRAISER_H

#include "Raising.h"

namespace lanewise::from_linalg {

/// Constants that vary along one axis of the result at most.
struct Numbers {
  llvm::SmallVector<double> values;
  int64_t axis = 0;
};

/// A scalar that is held between constants.
struct Clamped {
  mlir::Value inner;
  double low = -HUGE_VAL, high = HUGE_VAL;
};

/// Gives each scalar of a body a tensor that broadcasts to the op's result.
class BodyRaiser {
public:
  BodyRaiser(GraphBuilder &builder, mlir::linalg::LinalgOp op,
             mlir::AffineMap toLoops)
      : builder(builder), op(op), toLoops(toLoops),
        shape(op.getShape(op.getDpsInitOperand(0))) {}

  Tensor raise(mlir::Value scalar);

private:
  Tensor refuse() { return builder.fail("no lw op stands for this"); }
  Tensor raiseOperand(mlir::OpOperand &operand);
  Tensor raiseOp(mlir::Operation *scalar);
  Tensor raiseBinary(mlir::Operation *scalar);
  Tensor raiseComparison(mlir::arith::CmpFOp test);
  Tensor raiseSelect(mlir::arith::SelectOp select);
  Tensor raiseReversal(mlir::tensor::ExtractOp extract);
  Tensor raiseSigmoid(mlir::arith::DivFOp quotient);
  Tensor raiseDequantize(mlir::arith::MulFOp product);
  Tensor raiseQuantize(mlir::Operation *conversion);
  Tensor raiseRescale(mlir::Value scaled, mlir::Type to);
  /// What an extension widens, as signed or unsigned integers.
  Tensor raiseNarrow(mlir::Value wide);

  std::optional<Numbers> getNumbers(mlir::Value scalar);
  std::optional<double> getNumber(mlir::Value scalar);
  Clamped peelBounds(mlir::Value scalar);
  /// The constant that an `Op` has on its right, or 0 if there is no such op.
  /// `scalar` moves on to the left operand.
  template <typename Op>
  Numbers peelOffset(mlir::Value &scalar);

  GraphBuilder &builder;
  mlir::linalg::LinalgOp op;
  /// From the result's axes to the loops.
  mlir::AffineMap toLoops;
  Shape shape;
  llvm::DenseMap<mlir::Value, mlir::Value> raised;
};

} // namespace lanewise::from_linalg

#endif // LANEWISE_LIB_CONVERSION_LINALGTOLW_BODYRAISER_H
