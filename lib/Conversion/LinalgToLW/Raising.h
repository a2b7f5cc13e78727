//===- Raising.h - From one linalg op to lw ops -----------------*- C++ -*-===//
//
// Each `raise` function gives a null tensor if the op is not of its kind. Its
// operands and its result have static shapes, and elements that `lw` has.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_CONVERSION_LINALGTOLW_RAISING_H
#define LANEWISE_LIB_CONVERSION_LINALGTOLW_RAISING_H

#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Import/GraphBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"

namespace lanewise::from_linalg {

using lw::GraphBuilder;
using lw::Shape;
using lw::Tensor;

/// Fuses the generics that together quantize or dequantize a tensor. Leaves the
/// old ones unused.
void joinConversions(mlir::Block &block);

Tensor raiseElementwise(GraphBuilder &builder, mlir::linalg::LinalgOp op);
Tensor raiseContraction(GraphBuilder &builder, mlir::linalg::LinalgOp op);
/// Of whole axes, or of windows.
Tensor raiseReduction(GraphBuilder &builder, mlir::linalg::LinalgOp op);

/// Replaces the floats between a contraction's integer sums and their
/// `lw.quantize` by integers. Leaves the old ops unused.
void quantizeSumsInIntegers(mlir::Block &block);

/// Whether an `lw` op on such elements means what the `arith` op does.
bool isRaisable(mlir::Type element);

/// Reshapes what an earlier reshape started from, so that the two may cancel.
Tensor reshapeSource(Tensor x, llvm::ArrayRef<int64_t> shape);

/// The number in a constant scalar, or in all elements of a constant tensor.
std::optional<double> getSplat(mlir::Value value);

/// The op of the body that joins the accumulator and `term`, or null.
mlir::Operation *matchJoin(mlir::linalg::LinalgOp op, mlir::Value &term);

/// An axis that is read at `position * stride + offset * dilation`.
struct Window {
  /// The parallel and the reduction loop.
  unsigned position, offset;
  int64_t stride = 1, dilation = 1;
};

/// How an op's loops read a tensor.
struct Reading {
  /// Nothing unless each axis has a loop of its own, or is a window.
  static std::optional<Reading> get(mlir::linalg::LinalgOp op,
                                    mlir::OpOperand &operand);

  /// The loop of each axis; for a window, its `position`.
  llvm::SmallVector<unsigned> loops;
  llvm::SmallVector<Window> windows;
};

/// The attributes that `lw`'s pools and convolutions share.
struct WindowAttributes {
  WindowAttributes(llvm::ArrayRef<Window> windows, bool isChannelsFirst);

  /// Takes over the padding of `x`, if that holds `fill` and lies around the
  /// windows' axes alone. Returns what was padded, or else `x`.
  Tensor absorbPad(Tensor x, double fill);

  Shape strides, dilations, pads;
  lw::Layout layout;
  /// The first axis that has windows.
  unsigned first;
};

} // namespace lanewise::from_linalg

#endif // LANEWISE_LIB_CONVERSION_LINALGTOLW_RAISING_H
